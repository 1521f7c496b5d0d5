#include "gpu/texture/layout/rows.h"

#include "gpu/texture/layout/extents.h"
#include "gpu/texture/layout/tiling.h"

// Untiling jumps from GOB to GOB. Up to this size, the processor's prefetcher would learn that too late.
#define PREFETCH_LIMIT_B (64 * TXS_KIB)

struct job {
    const struct txs_surface *surface;
    bool untiles;
    bool streams;
    uint8_t *to;
    const uint8_t *from;
    int64_t pitch_B;
    uint32_t part_height_el;
};

// `offsets` are the rectangle's in the plane, and `address` is that of the first.
static void move_piece(const struct job *job, struct txs_rect rect, struct txs_range offsets,
                       uint64_t address)
{
    const struct txs_plane *plane = &job->surface->plane;
    int64_t rows_B = txs_rows_offset_B(job->surface->rect, rect, job->pitch_B);
    if (address == TXS_UNMAPPED) {
        for (uint32_t y = 0; job->untiles && y < rect.height_el; y++)
            memset(job->to + rows_B + y * job->pitch_B, 0, rect.width_B);
        return;
    }
    // The plane's start may lie before the memory's, so it is never formed as a pointer by us.
    uintptr_t start_B = (uintptr_t)(address - offsets.address);
    if (!job->untiles) {
        (job->streams ? txs_tile_past_cache : txs_tile)((void *)((uintptr_t)job->to + start_B), plane, &rect,
                                                        job->from + rows_B, job->pitch_B);
        return;
    }
    if (offsets.size_B <= txs_min64(PREFETCH_LIMIT_B, 2 * txs_rect_size_B(rect)))
        for (uint64_t at_B = 0; at_B < offsets.size_B; at_B += TXS_CACHE_LINE_B)
            __builtin_prefetch(job->from + address + at_B, 0, 2);
    (job->streams ? txs_untile_past_cache : txs_untile)(
        job->to + rows_B, job->pitch_B, (const void *)((uintptr_t)job->from + start_B), plane, &rect);
}

// Cuts [first, first + count) at its most aligned number, so that blocks and pages stay whole.
static uint32_t cut_at(uint32_t first, uint32_t count)
{
    uint32_t last = first + count - 1;
    return last & UINT32_MAX << txs_log2_down(first ^ last);
}

// Cuts a rectangle until each piece lies in one extent: into bands, then columns, then rows, then bytes.
static void move(const struct job *job, struct txs_rect rect)
{
    const struct txs_plane *plane = &job->surface->plane;
    uint32_t last_x_B = rect.x_B + rect.width_B - 1;
    uint32_t last_y_el = rect.y_el + rect.height_el - 1;
    struct txs_range offsets = txs_range_between(txs_plane_offset_B(plane, rect.x_B, rect.y_el),
                                                 txs_plane_offset_B(plane, last_x_B, last_y_el) + 1);
    struct txs_extent extent =
        txs_extents_at(job->surface->extents, job->surface->offset_B + offsets.address);
    if (extent.size_B >= offsets.size_B) {
        move_piece(job, rect, offsets, extent.address);
        return;
    }
    struct txs_rect rest = rect;
    bool one_band = (rect.y_el ^ last_y_el) < txs_band_height_el(plane);
    bool one_column = (rect.x_B ^ last_x_B) < TXS_GOB_WIDTH_B;
    if (!one_band || (one_column && rect.height_el > 1)) {
        rest.y_el = cut_at(rect.y_el, rect.height_el);
        rect.height_el = rest.y_el - rect.y_el;
        rest.height_el -= rect.height_el;
    } else {
        rest.x_B = cut_at(rect.x_B, rect.width_B);
        rect.width_B = rest.x_B - rect.x_B;
        rest.width_B -= rect.width_B;
    }
    move(job, rect);
    move(job, rest);
}

static void move_part(void *argument, uint32_t part)
{
    const struct job *job = argument;
    struct txs_rect rect = job->surface->rect;
    uint32_t skipped_el = part * job->part_height_el;
    rect.y_el += skipped_el;
    rect.height_el = txs_min32(rect.height_el - skipped_el, job->part_height_el);
    move(job, rect);
}

static void run(struct txs_thread_pool *threads, struct job job)
{
    struct txs_rect rect = job.surface->rect;
    uint32_t parts = threads ? txs_thread_pool_parts(txs_rect_size_B(rect)) : 1;
    if (parts == 1) {
        move(&job, rect);
        return;
    }
    job.part_height_el = (uint32_t)txs_round_up(txs_div_up32(rect.height_el, parts), TXS_GOB_HEIGHT_EL);
    txs_thread_pool_run(threads, &(struct txs_shared_job){job.untiles ? TXS_WORK_UNTILING : TXS_WORK_TILING,
                                                          txs_div_up32(rect.height_el, job.part_height_el),
                                                          txs_rect_size_B(rect), move_part, &job});
}

void txs_surface_untile(struct txs_thread_pool *threads, uint8_t *rows, int64_t pitch_B,
                        const uint8_t *memory, const struct txs_surface *from)
{
    run(threads,
        (struct job){.surface = from, .untiles = true, .to = rows, .from = memory, .pitch_B = pitch_B});
}

void txs_surface_stream(struct txs_thread_pool *threads, uint8_t *rows, const uint8_t *memory,
                        const struct txs_surface *from)
{
    run(threads, (struct job){from, .untiles = true, .streams = true, .to = rows, .from = memory,
                              .pitch_B = from->rect.width_B});
}

void txs_surface_tile(struct txs_thread_pool *threads, uint8_t *memory, const struct txs_surface *to,
                      const uint8_t *rows, int64_t pitch_B)
{
    run(threads, (struct job){to, .streams = txs_rect_size_B(to->rect) >= TXS_LEAST_UNCACHED_B, .to = memory,
                              .from = rows, .pitch_B = pitch_B});
}

void txs_window_untile(struct txs_thread_pool *threads, uint8_t *rows, int64_t pitch_B, const uint8_t *bytes,
                       const struct txs_window *from)
{
    const struct txs_extents extents = txs_one_extent(&(struct txs_extent){.size_B = from->size_B});
    txs_surface_untile(threads, rows, pitch_B, bytes,
                       &(struct txs_surface){&extents, 0, from->plane, from->rect});
}

void txs_window_tile(struct txs_thread_pool *threads, uint8_t *bytes, const struct txs_window *to,
                     const uint8_t *rows, int64_t pitch_B)
{
    const struct txs_extents extents = txs_one_extent(&(struct txs_extent){.size_B = to->size_B});
    txs_surface_tile(threads, bytes, &(struct txs_surface){&extents, 0, to->plane, to->rect}, rows, pitch_B);
}
