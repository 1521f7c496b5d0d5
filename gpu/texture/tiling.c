// Copies rectangles between block-linear planes and rows.
//
// The walk goes across strips of one GOB's height, and writes each 64-byte line of the destination whole.
// Going by blocks instead would make the rows of a power-of-two pitch evict each other from the cache.
// It is written once, and inlined into an entry point for each direction and instruction set.
#include "gpu/texture/tiling.h"

#include "gpu/texture/gob.h"
#include "support/base.h"

#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 8")

typedef uint64_t one_run __attribute__((vector_size(TXS_GOB_RUN_B), aligned(1), may_alias));
typedef uint64_t two_runs __attribute__((vector_size(2 * TXS_GOB_RUN_B), aligned(1), may_alias));

// A place on both sides of the copy. `to_tiled` and `wide` are constants in each entry point.
struct cursor {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t pitch_B;
    bool to_tiled;
    bool wide; // Whether a register holds two runs.
};

INLINE struct cursor advance(struct cursor at, uint64_t tiled_B, uint32_t x_B, uint32_t y_el)
{
    ptrdiff_t rows_B = (ptrdiff_t)y_el * at.pitch_B + (ptrdiff_t)x_B;
    at.to += at.to_tiled ? (ptrdiff_t)tiled_B : rows_B;
    at.from += at.to_tiled ? rows_B : (ptrdiff_t)tiled_B;
    return at;
}

// Writes two runs side by side.
INLINE void join_runs(uint8_t *to, const uint8_t *first, const uint8_t *second, bool wide)
{
    one_run low = *(const one_run *)first;
    one_run high = *(const one_run *)second;
    if (wide) {
        *(two_runs *)to = __builtin_shufflevector(low, high, 0, 1, 2, 3);
    } else {
        *(one_run *)to = low;
        *(one_run *)(to + TXS_GOB_RUN_B) = high;
    }
}

INLINE void copy_gob(struct cursor at)
{
    UNROLL
    for (uint32_t y = 0; y < TXS_GOB_HEIGHT_EL; y += at.to_tiled ? 2 : 1) {
        UNROLL
        for (uint32_t x = 0; x < TXS_GOB_WIDTH_B; x += at.to_tiled ? TXS_GOB_RUN_B : 2 * TXS_GOB_RUN_B) {
            // In a GOB, a run is followed by the one below it, and then by its right-hand neighbour.
            struct cursor run = advance(at, txs_offset_in_gob_B(x, y), x, y);
            ptrdiff_t next_B = at.to_tiled ? at.pitch_B : 2 * (ptrdiff_t)TXS_GOB_RUN_B;
            join_runs(run.to, run.from, run.from + next_B, at.wide);
        }
    }
}

// The rows of a GOB that a strip covers. The cursor is at the first of them among the rows, and at the GOB's
// top on the tiled side.
struct strip {
    uint32_t first_el;
    uint32_t height_el;
};

INLINE void copy_rows_of_gob(struct cursor at, struct strip strip)
{
    for (uint32_t y = 0; y < strip.height_el; y++) {
        struct cursor row = advance(at, txs_offset_in_gob_B(0, strip.first_el + y), 0, y);
        UNROLL
        for (uint32_t x = 0; x < TXS_GOB_WIDTH_B; x += TXS_GOB_RUN_B) {
            struct cursor run = advance(row, txs_offset_in_gob_B(x, 0), x, 0);
            memcpy(run.to, run.from, TXS_GOB_RUN_B);
        }
    }
}

// Copies from `unit_B` to twice as many bytes of each row, by two moves that may overlap.
INLINE void copy_column_by(struct cursor at, struct strip strip, uint32_t width_B, uint32_t unit_B)
{
    UNROLL
    for (uint32_t y = 0; y < strip.height_el; y++) {
        struct cursor run = advance(at, txs_offset_in_gob_B(0, strip.first_el + y), 0, y);
        memcpy(run.to, run.from, unit_B);
        if (width_B > unit_B)
            memcpy(run.to + width_B - unit_B, run.from + width_B - unit_B, unit_B);
    }
}

// A column is at most one run wide.
INLINE void copy_column(struct cursor at, struct strip strip, uint32_t width_B)
{
    if (width_B == TXS_GOB_RUN_B)
        copy_column_by(at, strip, TXS_GOB_RUN_B, TXS_GOB_RUN_B);
    else if (width_B >= 8)
        copy_column_by(at, strip, width_B, 8);
    else if (width_B >= 4)
        copy_column_by(at, strip, width_B, 4);
    else if (width_B >= 2)
        copy_column_by(at, strip, width_B, 2);
    else
        copy_column_by(at, strip, 1, 1);
}

INLINE void copy_columns_of_gob(struct cursor at, struct strip strip, uint32_t first_B, uint32_t width_B)
{
    for (uint32_t x = 0; x < width_B;) {
        uint32_t column_B = txs_min32(width_B - x, TXS_GOB_RUN_B - (first_B + x) % TXS_GOB_RUN_B);
        copy_column(advance(at, txs_offset_in_gob_B(first_B + x, 0), x, 0), strip, column_B);
        x += column_B;
    }
}

// How a rectangle's width falls on GOBs: the end of one, some whole ones, and the start of another.
struct span {
    uint32_t first_B; // Within its GOB.
    uint32_t head_B;
    uint32_t gobs;
    uint32_t tail_B;
    uint32_t gob_stride_B;
};

INLINE void copy_strip(struct cursor at, struct span span, struct strip strip)
{
    if (span.head_B) {
        copy_columns_of_gob(at, strip, span.first_B, span.head_B);
        at = advance(at, span.gob_stride_B, span.head_B, 0);
    }
    for (uint32_t i = 0; i < span.gobs; i++) {
        if (strip.height_el == TXS_GOB_HEIGHT_EL)
            copy_gob(at);
        else
            copy_rows_of_gob(at, strip);
        at = advance(at, span.gob_stride_B, TXS_GOB_WIDTH_B, 0);
    }
    copy_columns_of_gob(at, strip, 0, span.tail_B);
}

INLINE void copy_pitch_rows(struct cursor at, struct txs_plane plane, struct txs_rect rect)
{
    for (uint32_t y = 0; y < rect.height_el; y++) {
        struct cursor row = advance(at, txs_plane_offset_B(&plane, rect.x_B, rect.y_el + y), 0, y);
        memcpy(row.to, row.from, rect.width_B);
    }
}

INLINE void copy_rect(struct cursor at, struct txs_plane plane, struct txs_rect rect)
{
    if (!plane.block_stride_B) {
        copy_pitch_rows(at, plane, rect);
        return;
    }
    struct span span = {.first_B = rect.x_B % TXS_GOB_WIDTH_B, .gob_stride_B = plane.block_stride_B};
    span.head_B = span.first_B ? txs_min32(rect.width_B, TXS_GOB_WIDTH_B - span.first_B) : 0;
    span.gobs = (rect.width_B - span.head_B) / TXS_GOB_WIDTH_B;
    span.tail_B = (rect.width_B - span.head_B) % TXS_GOB_WIDTH_B;
    for (uint32_t y = 0; y < rect.height_el;) {
        struct strip strip = {.first_el = (rect.y_el + y) % TXS_GOB_HEIGHT_EL};
        strip.height_el = txs_min32(rect.height_el - y, TXS_GOB_HEIGHT_EL - strip.first_el);
        struct cursor start = advance(at, txs_gob_offset_B(&plane, rect.x_B, rect.y_el + y), 0, y);
        // Whole strips get a copy of their own, in which all loops over rows are unrolled.
        if (strip.height_el == TXS_GOB_HEIGHT_EL)
            copy_strip(start, span, (struct strip){0, TXS_GOB_HEIGHT_EL});
        else
            copy_strip(start, span, strip);
        y += strip.height_el;
    }
}

#define DEFINE_TILER(name, wide, ...)                                                                        \
    __attribute__((__VA_ARGS__)) static void untile_##name(void *rows, int64_t pitch_B, const void *tiled,   \
                                                           const struct txs_plane *plane,                    \
                                                           const struct txs_rect *rect)                      \
    {                                                                                                        \
        copy_rect((struct cursor){rows, tiled, (ptrdiff_t)pitch_B, false, wide}, *plane, *rect);             \
    }                                                                                                        \
    __attribute__((__VA_ARGS__)) static void tile_##name(void *tiled, const struct txs_plane *plane,         \
                                                         const struct txs_rect *rect, const void *rows,      \
                                                         int64_t pitch_B)                                    \
    {                                                                                                        \
        copy_rect((struct cursor){tiled, rows, (ptrdiff_t)pitch_B, true, wide}, *plane, *rect);              \
    }                                                                                                        \
    static const struct txs_tiler name = {#name, untile_##name, tile_##name}

// SSE2 or NEON, which every x86-64 or AArch64 processor has.
DEFINE_TILER(baseline, false, noinline);
#ifdef __x86_64__
DEFINE_TILER(avx2, true, target("avx2"));
#endif

const struct txs_tiler *txs_tiler(uint32_t index)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && index-- == 0)
        return &avx2;
#endif
    return index == 0 ? &baseline : NULL;
}

void txs_untile(void *rows, int64_t pitch_B, const void *tiled, const struct txs_plane *plane,
                const struct txs_rect *rect)
{
    txs_tiler(0)->untile(rows, pitch_B, tiled, plane, rect);
}

void txs_tile(void *tiled, const struct txs_plane *plane, const struct txs_rect *rect, const void *rows,
              int64_t pitch_B)
{
    txs_tiler(0)->tile(tiled, plane, rect, rows, pitch_B);
}
