#include "gpu/texture/flush.h"

#include "gpu/texture/rows.h"

#include <string.h>

// An access of this size is a sweep.
#define LARGE_ACCESS_B (256 * TXS_KIB)

static void update_protection(struct txs_cache *cache, struct txs_range range)
{
    txs_memory_update(cache->params.memory, range);
}

void txs_slice_reprotect(struct txs_cache *cache, const struct txs_slice *slice)
{
    struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    txs_surface_visit(&surface, update_protection, cache);
}

struct txs_rect txs_slice_rect_in(struct txs_cache *cache, const struct txs_slice *slice,
                                  struct txs_range range)
{
    if (range.size_B >= LARGE_ACCESS_B || !txs_uses(cache, TXS_SHORTCUT_PARTIAL))
        return txs_slice_rect(slice);
    struct txs_rect rect = {0};
    for (struct txs_span span; txs_ownership_find(&cache->ownership, range, false, &span);) {
        if (span.owner == &slice->owner)
            rect = txs_rect_union(rect, txs_span_bounds(&span));
        range = txs_range_between(span.extent.address + span.extent.size_B, txs_range_end(range));
    }
    return rect;
}

// The lists that writing back one part needs.
struct lists {
    struct txs_extents extents;
    struct txs_spans spans;
};

// Keeps the spans that a readback may be written to: those that the slice owns at their place. Returns
// whether that is all of them.
static bool keep_own(struct txs_spans *spans, const struct txs_slice *slice,
                     const struct txs_readback *readback)
{
    // An early access gets the last signal's bytes in place of later ones, but never those of an older
    // signal.
    uint64_t newest_gen = readback->gen >= slice->signalled_gen ? UINT64_MAX : readback->gen;
    uint32_t count = spans->count;
    spans->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (txs_span_is_home(&spans->items[i], slice) && spans->items[i].gen <= newest_gen)
            spans->items[spans->count++] = spans->items[i];
    return spans->count == count;
}

static enum txs_status store(struct txs_cache *cache, const struct txs_slice *slice,
                             const struct txs_readback *readback, struct txs_rect part,
                             const struct txs_spans *spans, bool whole)
{
    struct txs_surface surface = txs_slice_surface(slice, part);
    if (whole) {
        txs_surface_tile(cache->crew, cache->guest, &surface, txs_readback_rows(readback, slice, part),
                         readback->rect.width_B);
        return TXS_OK;
    }
    struct txs_window window = txs_plane_window(&surface.plane, part);
    uint8_t *tiled = txs_readback_tile(cache, readback, slice, part);
    if (!tiled)
        return TXS_ERR_NO_MEMORY;

    TXS_EACH (span, spans)
        memcpy(cache->guest + span->extent.address, tiled + (span->extent.offset_B - window.offset_B),
               span->extent.size_B);
    free(tiled);
    return TXS_OK;
}

static enum txs_status write_back_part(struct txs_cache *cache, struct txs_slice *slice,
                                       const struct txs_readback *readback, struct txs_rect part,
                                       uint64_t gen, struct lists *lists)
{
    struct txs_ownership *ownership = &cache->ownership;
    struct txs_surface surface = txs_slice_surface(slice, part);
    lists->spans.count = 0;
    TXS_TRY(txs_surface_footprint(&surface, &lists->extents));
    TXS_TRY(txs_ownership_query(ownership, &lists->extents, 0, &lists->spans));
    bool whole = keep_own(&lists->spans, slice, readback);
    if (!lists->spans.count)
        return TXS_OK;
    TXS_TRY(store(cache, slice, readback, part, &lists->spans, whole));

    lists->extents.count = 0;
    TXS_EACH (span, &lists->spans) {
        txs_count(cache, TXS_COUNT_WRITTEN_BACK_B, span->extent.size_B);
        if (span->gen <= gen)
            TXS_TRY(TXS_PUSH(&lists->extents, span->extent));
    }
    txs_ownership_begin(ownership);
    TXS_TRY(txs_ownership_reserve(ownership, &lists->extents));
    txs_ownership_release(ownership, &lists->extents);
    txs_report(cache, cache->params.callbacks.wrote_back, &lists->extents);
    TXS_TELL(cache, moved, gen <= ownership->signal_gen ? TXS_MOVE_SIGNALLED : TXS_MOVE_FLUSHED,
             &lists->extents);
    return TXS_OK;
}

enum txs_status txs_write_back(struct txs_cache *cache, struct txs_slice *slice,
                               const struct txs_readback *readback, uint64_t gen)
{
    struct lists lists = {0};
    enum txs_status status = txs_cache_status(cache);
    gen = txs_min64(gen, readback->gen);
    for (struct txs_rect part = {0};
         status == TXS_OK && txs_plane_next_part(txs_slice_plane(slice), readback->rect, &part);)
        status = write_back_part(cache, slice, readback, part, gen, &lists);
    free(lists.extents.items);
    free(lists.spans.items);
    TXS_TRY(status);

    if (!slice->owner.owned_B) {
        slice->owner.flushed = slice->owner.signalled;
        // Without a storage, a transfer that the GPU thread has already planned has nothing else to read.
        if (slice->group->storage)
            txs_slice_set_readback(cache, slice, NULL);
    } else if (txs_readback_serves(readback, slice->signalled_gen, txs_slice_rect(slice))) {
        // What it still owns is of a write that has had no signal, and that will protect it again.
        slice->owner.flushed = slice->owner.signalled;
        txs_slice_reprotect(cache, slice);
    }
    return TXS_OK;
}

// An empty rectangle is a sweep: the whole slice, read back together with its neighbours.
static enum txs_status flush_rect(struct txs_cache *cache, struct txs_slice *slice, struct txs_rect rect,
                                  enum txs_stall_cause cause)
{
    struct txs_readback *readback;
    struct txs_slice *first = slice;
    txs_lock(cache);
    uint32_t count = rect.height_el ? 1 : txs_readback_widen(cache, &first, TXS_READ_LATEST);
    txs_unlock(cache);
    TXS_TRY(
        txs_readback_latest(cache, first, count, rect.height_el ? rect : txs_slice_rect(slice), &readback));
    enum txs_status status = txs_readback_await(cache, slice, readback, cause);
    txs_lock(cache);
    if (status == TXS_OK && count > 1)
        txs_readback_share(cache, readback, TXS_READ_LATEST);
    if (status == TXS_OK)
        status = txs_write_back(cache, slice, readback,
                                cause == TXS_STALL_EVICTION ? cache->ownership.signal_gen : UINT64_MAX);
    txs_readback_release(cache, readback);
    txs_unlock(cache);
    return status;
}

// Done once for a whole flush, as the pages of a volume would otherwise open in alternate stripes.
static enum txs_status open_flushed_pages(struct txs_cache *cache, enum txs_status status)
{
    txs_lock(cache);
    (void)txs_memory_commit(cache->params.memory); // If it fails, they open when they fault.
    txs_unlock(cache);
    return status;
}

enum txs_status txs_flush_slice(struct txs_cache *cache, struct txs_slice *slice, enum txs_stall_cause cause)
{
    return open_flushed_pages(cache, flush_rect(cache, slice, (struct txs_rect){0}, cause));
}

static enum txs_status flush_owners(struct txs_cache *cache, struct txs_range range)
{
    for (;;) {
        struct txs_span span;
        txs_lock(cache);
        bool found = txs_ownership_find(&cache->ownership, range, false, &span);
        struct txs_rect rect = found && !txs_is_sweep(txs_slice_of(span.owner), range)
                                   ? txs_slice_rect_in(cache, txs_slice_of(span.owner), range)
                                   : (struct txs_rect){0};
        txs_unlock(cache);
        if (!found)
            return TXS_OK;
        TXS_TRY(flush_rect(cache, txs_slice_of(span.owner), rect, TXS_STALL_FLUSH));
        range = txs_range_between(span.extent.address, txs_range_end(range));
    }
}

enum txs_status txs_flush_range(struct txs_cache *cache, struct txs_range range)
{
    return open_flushed_pages(cache, flush_owners(cache, range));
}
