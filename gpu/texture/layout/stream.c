// An ordinary store first fetches its line of the destination. When the CPU will not soon read the result,
// stores that bypass the cache avoid that fetch, which is a third of the traffic to memory.
#include "gpu/texture/layout/gob.h"
#include "gpu/texture/layout/plane.h"
#include "gpu/texture/layout/tiling.h"

#ifdef __SSE2__
#include <emmintrin.h>

// The processor's prefetcher cannot follow a walk across the blocks, so it is told of the GOB this far ahead.
#define GOBS_AHEAD 8

// Rows that do not start on a line pass through a piece of memory that stays in the nearest cache. A narrow
// row would have too few whole lines for that to pay.
#define WIDEST_PIECE_B 2048U
#define NARROWEST_PIECE_B 512U

static inline void stream_run(uint8_t *to, const uint8_t *from)
{
    _mm_stream_si128((void *)to, _mm_loadu_si128((const void *)from));
}

// Only whole lines can bypass the cache.
static void stream_bytes(uint8_t *to, const uint8_t *from, size_t size_B)
{
    size_t head_B = txs_min64((0 - (uintptr_t)to) % TXS_CACHE_LINE_B, size_B);
    size_t tail_B = (size_B - head_B) % TXS_CACHE_LINE_B;
    memcpy(to, from, head_B);
#pragma GCC unroll 4
    for (size_t at_B = head_B; at_B < size_B - tail_B; at_B += TXS_GOB_RUN_B)
        stream_run(to + at_B, from + at_B);
    memcpy(to + size_B - tail_B, from + size_B - tail_B, tail_B);
}

// A scout goes over the GOBs of a rectangle row by row, and fetches them.
struct scout {
    const uint8_t *tiled;
    const struct txs_plane *plane;
    struct txs_rect rest; // It starts with the present row of GOBs.
    uint32_t x_B;
};

static inline void scout_on(struct scout *scout, uint32_t gobs)
{
    for (; gobs && scout->rest.height_el; gobs--) {
        const uint8_t *gob =
            scout->tiled + txs_gob_offset_B(scout->plane, scout->rest.x_B + scout->x_B, scout->rest.y_el);
#pragma GCC unroll 8
        for (uint32_t line_B = 0; line_B < TXS_GOB_SIZE_B; line_B += TXS_CACHE_LINE_B)
            __builtin_prefetch(gob + line_B, 0, 2);
        scout->x_B += TXS_GOB_WIDTH_B;
        if (scout->x_B >= scout->rest.width_B) {
            scout->x_B = 0;
            scout->rest.y_el += TXS_GOB_HEIGHT_EL;
            scout->rest.height_el -= txs_min32(scout->rest.height_el, TXS_GOB_HEIGHT_EL);
        }
    }
}

// The lines at a row's ends take ordinary stores, and all later stores would queue behind their misses.
static void prefetch_ends(const uint8_t *rows, int64_t pitch_B, struct txs_rect part)
{
    for (uint32_t row = 0; row < part.height_el; row++) {
        __builtin_prefetch(rows + row * pitch_B, 1);
        __builtin_prefetch(rows + row * pitch_B + part.width_B - 1, 1);
    }
}

// The next piece is fetched while this one is streamed.
static void untile_in_pieces(uint8_t *rows, int64_t pitch_B, const uint8_t *tiled,
                             const struct txs_plane *plane, struct txs_rect rect)
{
    _Alignas(TXS_CACHE_LINE_B) uint8_t piece[WIDEST_PIECE_B * TXS_GOB_HEIGHT_EL];
    bool has_ragged_ends = ((uintptr_t)rows | (uint64_t)pitch_B | rect.width_B) % TXS_CACHE_LINE_B;
    struct scout scout = {tiled, plane, rect, 0};
    scout_on(&scout, txs_min32(rect.width_B, WIDEST_PIECE_B) / TXS_GOB_WIDTH_B);
    for (uint32_t y_el = 0; y_el < rect.height_el; y_el += TXS_GOB_HEIGHT_EL) {
        for (uint32_t x_B = 0; x_B < rect.width_B; x_B += WIDEST_PIECE_B) {
            struct txs_rect part = txs_rect_intersect(
                rect, (struct txs_rect){rect.x_B + x_B, rect.y_el + y_el, WIDEST_PIECE_B, TXS_GOB_HEIGHT_EL});
            uint32_t gobs = txs_div_up32(part.width_B, TXS_GOB_WIDTH_B);
            if (has_ragged_ends)
                prefetch_ends(rows + y_el * pitch_B + x_B, pitch_B, part);
            txs_untile(piece, WIDEST_PIECE_B, tiled, plane, &part);
            for (uint32_t row = 0; row < part.height_el; row++) {
                scout_on(&scout, (gobs + row) / TXS_GOB_HEIGHT_EL);
                stream_bytes(rows + (y_el + row) * pitch_B + x_B, piece + row * WIDEST_PIECE_B, part.width_B);
            }
        }
    }
}

// Each of these two writes a GOB's lines one after the other.
static inline void untile_gob(uint8_t *rows, int64_t pitch_B, const uint8_t *gob)
{
#pragma GCC unroll 32
    for (uint32_t i = 0; i < TXS_GOB_SIZE_B; i += TXS_GOB_RUN_B) {
        uint32_t x_B = i % TXS_GOB_WIDTH_B;
        uint32_t y_el = i / TXS_GOB_WIDTH_B;
        stream_run(rows + y_el * pitch_B + x_B, gob + txs_offset_in_gob_B(x_B, y_el));
    }
}

static inline void tile_gob(uint8_t *gob, const uint8_t *rows, int64_t pitch_B)
{
#pragma GCC unroll 32
    for (uint32_t i = 0; i < TXS_GOB_SIZE_B; i += TXS_GOB_RUN_B)
        stream_run(gob + i, rows + txs_gob_y_el(i) * pitch_B + txs_gob_x_B(i));
}

// Returns the whole GOBs at the top left of a rectangle, if it starts with one.
static struct txs_rect whole_gobs(struct txs_rect rect)
{
    bool starts_gob = rect.x_B % TXS_GOB_WIDTH_B == 0 && rect.y_el % TXS_GOB_HEIGHT_EL == 0;
    rect.width_B = starts_gob ? (uint32_t)txs_round_down(rect.width_B, TXS_GOB_WIDTH_B) : 0;
    rect.height_el = starts_gob ? (uint32_t)txs_round_down(rect.height_el, TXS_GOB_HEIGHT_EL) : 0;
    return rect;
}

static void untile_gobs(uint8_t *rows, int64_t pitch_B, const uint8_t *tiled, const struct txs_plane *plane,
                        struct txs_rect gobs)
{
    struct scout scout = {tiled, plane, gobs, 0};
    scout_on(&scout, GOBS_AHEAD);
    for (uint32_t y_el = 0; y_el < gobs.height_el; y_el += TXS_GOB_HEIGHT_EL) {
        const uint8_t *gob = tiled + txs_gob_offset_B(plane, gobs.x_B, gobs.y_el + y_el);
        for (uint32_t x_B = 0; x_B < gobs.width_B; x_B += TXS_GOB_WIDTH_B, gob += plane->block_stride_B) {
            scout_on(&scout, 1);
            untile_gob(rows + y_el * pitch_B + x_B, pitch_B, gob);
        }
    }
}

// On an AMD EPYC, eight rows at such a pitch stream at half the speed of one row after the other.
static bool rows_collide(int64_t pitch_B)
{
    return pitch_B % 2048 == 0 && __builtin_cpu_is("amd");
}

void txs_untile_past_cache(void *rows, int64_t pitch_B, const void *tiled, const struct txs_plane *plane,
                           const struct txs_rect *rect)
{
    bool has_whole_lines = ((uintptr_t)rows | (uint64_t)pitch_B) % TXS_CACHE_LINE_B == 0;
    if (plane->block_stride_B && has_whole_lines && !rows_collide(pitch_B) &&
        txs_rect_contains(whole_gobs(*rect), *rect))
        untile_gobs(rows, pitch_B, tiled, plane, *rect);
    else if (plane->block_stride_B && rect->width_B >= NARROWEST_PIECE_B)
        untile_in_pieces(rows, pitch_B, tiled, plane, *rect);
    else
        txs_untile(rows, pitch_B, tiled, plane, rect);
    _mm_sfence();
}

void txs_tile_past_cache(void *tiled, const struct txs_plane *plane, const struct txs_rect *rect,
                         const void *rows, int64_t pitch_B)
{
    struct txs_rect gobs = whole_gobs(*rect);
    if (!plane->block_stride_B || (uintptr_t)tiled % TXS_CACHE_LINE_B)
        gobs.width_B = gobs.height_el = 0;
    for (uint32_t y_el = 0; y_el < gobs.height_el; y_el += TXS_GOB_HEIGHT_EL) {
        uint8_t *gob = (uint8_t *)tiled + txs_gob_offset_B(plane, gobs.x_B, gobs.y_el + y_el);
        for (uint32_t x_B = 0; x_B < gobs.width_B; x_B += TXS_GOB_WIDTH_B, gob += plane->block_stride_B)
            tile_gob(gob, (const uint8_t *)rows + y_el * pitch_B + x_B, pitch_B);
    }
    _mm_sfence();
    const struct txs_rect edges[] = {
        {gobs.x_B + gobs.width_B, gobs.y_el, rect->width_B - gobs.width_B, gobs.height_el},
        {gobs.x_B, gobs.y_el + gobs.height_el, rect->width_B, rect->height_el - gobs.height_el}};
    for (const struct txs_rect *edge = edges; edge < edges + TXS_LENGTH(edges); edge++)
        if (txs_rect_size_B(*edge))
            txs_tile(tiled, plane, edge, (const uint8_t *)rows + txs_rows_offset_B(*rect, *edge, pitch_B),
                     pitch_B);
}

#else

void txs_untile_past_cache(void *rows, int64_t pitch_B, const void *tiled, const struct txs_plane *plane,
                           const struct txs_rect *rect)
{
    txs_untile(rows, pitch_B, tiled, plane, rect);
}

void txs_tile_past_cache(void *tiled, const struct txs_plane *plane, const struct txs_rect *rect,
                         const void *rows, int64_t pitch_B)
{
    txs_tile(tiled, plane, rect, rows, pitch_B);
}

#endif
