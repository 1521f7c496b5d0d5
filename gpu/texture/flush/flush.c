#include "gpu/texture/flush/flush.h"

#include "gpu/texture/flush/write_back.h"

// An access of this size reads back whole bands, and a few times as much as it covers.
#define LARGE_ACCESS_B (256 * TXS_KIB)
#define LARGE_ACCESS_FACTOR 8

struct txs_rect txs_flush_rect_locked(struct txs_flush *flush, const struct txs_span *span,
                                      struct txs_range range, uint64_t least_B)
{
    const struct txs_slice *slice = txs_slice_of(span->owner);
    if (!txs_uses(flush->context, TXS_SHORTCUT_PARTIAL))
        return txs_slice_rect(slice);
    if (range.size_B >= LARGE_ACCESS_B)
        least_B = txs_max64(least_B, range.size_B * LARGE_ACCESS_FACTOR);
    if (least_B)
        return txs_plane_bands(txs_slice_plane(slice), txs_span_bounds(span).y_el,
                               txs_min64(least_B, TXS_LARGEST_READBACK_B));
    struct txs_rect rect = {0};
    for (struct txs_span owned; txs_ownership_find_locked(flush->ownership, range, false, &owned);) {
        if (owned.owner == &slice->handle)
            rect = txs_rect_union(rect, txs_span_bounds(&owned));
        range = txs_range_between(owned.extent.address + owned.extent.size_B, txs_range_end(range));
    }
    return rect;
}

static enum txs_status flush_rect(struct txs_flush *flush, struct txs_slice *slice, struct txs_rect rect,
                                  bool takes_neighbours, enum txs_stall_cause cause, uint64_t gen)
{
    struct txs_readback *readback;
    struct txs_slice *first = slice;
    txs_lock(flush->context);
    uint32_t count = takes_neighbours ? txs_readback_widen_locked(flush, &first, rect, TXS_READ_LATEST) : 1;
    txs_unlock(flush->context);
    TXS_TRY(txs_readback_latest(flush, first, count, rect, &readback));
    enum txs_status status = txs_readback_await(flush, slice, readback, cause);
    txs_lock(flush->context);
    if (status == TXS_OK && count > 1)
        txs_readback_share_locked(flush, readback, TXS_READ_LATEST);
    if (status == TXS_OK)
        status = txs_write_back_drops_lock(flush, slice, 1, readback, readback->rect, gen);
    txs_readback_release_locked(flush, readback);
    txs_unlock(flush->context);
    return status;
}

// This is done once for a whole flush, as the pages of a volume would otherwise open in alternate stripes.
static enum txs_status open_flushed_pages(struct txs_flush *flush, enum txs_status status)
{
    txs_lock(flush->context);
    (void)txs_memory_commit_locked(flush->context->memory); // If it fails, they open when they fault.
    txs_unlock(flush->context);
    return status;
}

enum txs_status txs_flush_slice(struct txs_flush *flush, struct txs_slice *slice, enum txs_stall_cause cause,
                                bool keeps_unsignalled)
{
    const struct txs_plane *plane = txs_slice_plane(slice);
    uint64_t gen = keeps_unsignalled ? flush->ownership->signal_gen : UINT64_MAX;
    enum txs_status status = TXS_OK;
    for (uint32_t y_el = 0; status == TXS_OK && y_el < plane->height_el;) {
        struct txs_rect bands = txs_plane_bands(plane, y_el, TXS_LARGEST_READBACK_B);
        status = flush_rect(flush, slice, bands, true, cause, gen);
        y_el = bands.y_el + bands.height_el;
    }
    return open_flushed_pages(flush, status);
}

static enum txs_status flush_owners(struct txs_flush *flush, struct txs_range range)
{
    for (;;) {
        struct txs_span span;
        txs_lock(flush->context);
        bool found = txs_ownership_find_locked(flush->ownership, range, false, &span);
        bool takes_neighbours = found && txs_reaches_neighbours(txs_slice_of(span.owner), range);
        struct txs_rect rect =
            found ? txs_flush_rect_locked(flush, &span, range, takes_neighbours ? range.size_B : 0)
                  : (struct txs_rect){0};
        txs_unlock(flush->context);
        if (!found)
            return TXS_OK;
        TXS_TRY(
            flush_rect(flush, txs_slice_of(span.owner), rect, takes_neighbours, TXS_STALL_FLUSH, UINT64_MAX));
        range = txs_range_between(span.extent.address, txs_range_end(range));
    }
}

enum txs_status txs_flush_range(struct txs_flush *flush, struct txs_range range)
{
    return open_flushed_pages(flush, flush_owners(flush, range));
}
