#include "gpu/texture/flush/write_back.h"

#include "gpu/texture/group/write.h"
#include "gpu/texture/layout/extents.h"
#include "gpu/texture/layout/rows.h"

// Tiling more than this would keep other threads from the state lock for too long.
#define LOCKED_TILING_B (64 * TXS_KIB)

// Keeps only the spans that the slice owns, up to some write. Returns whether that is all of them.
static bool keep_own(struct txs_spans *spans, const struct txs_slice *slice, uint64_t newest_gen)
{
    uint32_t count = spans->count;
    spans->count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (txs_span_is_own(&spans->items[i], slice) && spans->items[i].gen <= newest_gen)
            spans->items[spans->count++] = spans->items[i];
    return spans->count == count;
}

static enum txs_status store(struct txs_flush *flush, const struct txs_slice *slice,
                             const struct txs_readback *readback, struct txs_rect part,
                             const struct txs_spans *spans, bool whole)
{
    struct txs_surface surface = txs_slice_surface(slice, part);
    if (whole) {
        txs_surface_tile(flush->context->threads, flush->context->guest, &surface,
                         txs_readback_rows(readback, slice, part), readback->rect.width_B);
        return TXS_OK;
    }
    struct txs_window window = txs_plane_window(&surface.plane, part);
    uint8_t *tiled = txs_readback_tile(flush, readback, slice, part);
    if (!tiled)
        return TXS_ERR_NO_MEMORY;

    TXS_EACH (span, spans)
        memcpy(flush->context->guest + span->extent.address,
               tiled + (span->extent.offset_B - window.offset_B), span->extent.size_B);
    free(tiled);
    return TXS_OK;
}

// These bracket the storing of many bytes without the lock. Others wait for `writing_back` before they store
// to those bytes or hand them to the guest.
static void begin_storing_unlocked(struct txs_flush *flush, struct txs_range range)
{
    flush->writing_back = range;
    txs_unlock(flush->context);
}

static void end_storing_unlocked(struct txs_flush *flush)
{
    txs_lock(flush->context);
    flush->writing_back = (struct txs_range){0};
    pthread_cond_broadcast(&flush->context->changed);
}

static enum txs_status store_drops_lock(struct txs_flush *flush, const struct txs_slice *slice,
                                        const struct txs_readback *readback, struct txs_rect part,
                                        const struct txs_spans *spans, bool whole)
{
    if (txs_rect_size_B(part) <= LOCKED_TILING_B)
        return store(flush, slice, readback, part, spans, whole);
    struct txs_range hull = {0};
    TXS_EACH (span, spans)
        hull = txs_range_hull(hull, txs_extent_range(&span->extent));
    begin_storing_unlocked(flush, hull);
    enum txs_status status = store(flush, slice, readback, part, spans, whole);
    end_storing_unlocked(flush);
    return status;
}

static enum txs_status find_spans_locked(struct txs_flush *flush, struct txs_slice *slice,
                                         const struct txs_extents *footprint, struct txs_spans *spans)
{
    spans->count = 0;
    TXS_TRY(txs_record_partial_writes_locked(flush->groups, slice));
    return txs_ownership_query_locked(flush->ownership, footprint, 0, spans);
}

// Returns the newest write whose bytes may be replaced by the readback's.
static uint64_t newest_storable_gen(const struct txs_flush *flush, const struct txs_slice *slice,
                                    const struct txs_readback *readback, uint64_t gen)
{
    // A racing access may get the last signal's bytes in place of later ones, but never those of an older
    // signal.
    if (readback->gen < slice->handle.signalled.gen)
        return readback->gen;
    // The worker may have read what was written after a wait-for-idle, which the guest would take for a
    // signal.
    return !readback->number && flush->barrier_gen > flush->ownership->signal_gen ? gen : UINT64_MAX;
}

// One thread writes back at a time.
static enum txs_status await_turn_drops_lock(struct txs_flush *flush)
{
    txs_await_write_back_drops_lock(flush, (struct txs_range){0, TXS_MAX_MEMORY_B});
    return txs_health(flush->context);
}

static enum txs_status write_back_part_drops_lock(struct txs_flush *flush, struct txs_slice *slice,
                                                  const struct txs_readback *readback, struct txs_rect part,
                                                  uint64_t gen)
{
    struct txs_ownership *ownership = flush->ownership;
    struct txs_surface surface = txs_slice_surface(slice, part);
    TXS_SCOPED struct txs_extents extents = {0};
    TXS_SCOPED struct txs_spans spans = {0};
    TXS_TRY(await_turn_drops_lock(flush));
    TXS_TRY(txs_surface_footprint(&surface, &extents));
    TXS_TRY(find_spans_locked(flush, slice, &extents, &spans));
    uint64_t clock = ownership->clock;
    uint64_t newest_gen = newest_storable_gen(flush, slice, readback, gen);
    bool whole = keep_own(&spans, slice, newest_gen);
    TXS_EACH (span, &spans)
        txs_count(flush->context, TXS_COUNT_WRITTEN_BACK_B, span->extent.size_B);
    if (spans.count)
        TXS_TRY(store_drops_lock(flush, slice, readback, part, &spans, whole));
    if (ownership->clock != clock || newest_gen != UINT64_MAX)
        TXS_TRY(find_spans_locked(flush, slice, &extents, &spans));

    TXS_TRY(txs_select_own_spans_locked(flush->groups, slice, &spans, 0, gen, &extents));
    TXS_TELL(flush->context, wrote_back, &extents, gen);
    txs_ownership_release_locked(ownership, &extents);
    txs_report_extents_locked(flush->context, flush->context->params.callbacks.wrote_back, &extents);
    if (readback->gen < slice->handle.signalled.gen || !txs_handle_needs_flush(&slice->handle))
        return TXS_OK;

    // What it still owns here is of a write that has had no signal, and that signal will protect it again.
    TXS_TRY(txs_select_own_spans_locked(flush->groups, slice, &spans, gen, UINT64_MAX, &extents));
    txs_ownership_renew_locked(ownership, &extents, &slice->handle, true);
    slice->is_partly_served |= extents.count > 0;
    return TXS_OK;
}

// Says whether some slices are intact, and a readback has all their bytes as the guest may see them.
static bool go_whole_locked(const struct txs_slice *first, uint32_t count,
                            const struct txs_readback *readback, uint64_t gen)
{
    for (const struct txs_slice *slice = first; slice < first + count; slice++)
        if (!txs_slice_is_intact_locked(slice) || slice->handle.written.gen > gen ||
            !txs_readback_serves(readback, slice->handle.written.gen, txs_slice_rect(slice)))
            return false;
    return true;
}

uint32_t txs_write_back_widen_locked(struct txs_slice **first, const struct txs_readback *readback,
                                     uint64_t gen, uint64_t most_B)
{
    struct txs_slice *begin = *first;
    struct txs_slice *end = begin + 1;
    int64_t most =
        go_whole_locked(begin, 1, readback, gen) ? (int64_t)(most_B / txs_rect_size_B(readback->rect)) : 1;
    while (end - begin < most && end != readback->first + readback->slice_count &&
           go_whole_locked(end, 1, readback, gen))
        end++;
    while (end - begin < most && begin != readback->first && go_whole_locked(begin - 1, 1, readback, gen))
        begin--;
    *first = begin;
    return (uint32_t)(end - begin);
}

static void store_whole_drops_lock(struct txs_flush *flush, const struct txs_slice *first, uint32_t count,
                                   const struct txs_readback *readback)
{
    bool unlocks = txs_rect_size_B(readback->rect) * count > LOCKED_TILING_B;
    struct txs_range hull = {0};
    TXS_EACH_MAPPED (range, &first->group->watch.extents,
                     txs_slices_offsets(first, first + count - 1, readback->rect))
        hull = txs_range_hull(hull, range);
    txs_count(flush->context, TXS_COUNT_WRITTEN_BACK_B, txs_rect_size_B(readback->rect) * count);
    if (unlocks)
        begin_storing_unlocked(flush, hull);
    for (const struct txs_slice *slice = first; slice < first + count; slice++)
        (void)store(flush, slice, readback, readback->rect, NULL, true);
    if (unlocks)
        end_storing_unlocked(flush);
}

static enum txs_status release_whole_locked(struct txs_flush *flush, struct txs_slice *first, uint32_t count,
                                            uint64_t gen)
{
    struct txs_context *context = flush->context;
    const struct txs_slice *last = first + count - 1;
    TXS_SCOPED struct txs_extents footprint = {0};
    bool is_heard = context->observer || context->params.callbacks.wrote_back;
    for (const struct txs_slice *slice = first; is_heard && slice <= last; slice++) {
        struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
        TXS_TRY(txs_surface_footprint(&surface, &footprint));
        TXS_TELL(context, wrote_back, &footprint, gen);
        txs_report_extents_locked(context, context->params.callbacks.wrote_back, &footprint);
    }
    for (struct txs_slice *slice = first; slice <= last; slice++)
        txs_handle_mark_dormant_locked(&slice->handle);
    TXS_EACH_MAPPED (range, &first->group->watch.extents,
                     txs_slices_offsets(first, last, txs_slice_rect(last)))
        txs_ownership_release_dormant_locked(flush->ownership, range, &first->handle, &last->handle);
    return TXS_OK;
}

// Writes back slices that go whole, without a look at their spans. If another thread gets in between, they
// keep what they own.
static enum txs_status write_back_whole_drops_lock(struct txs_flush *flush, struct txs_slice *first,
                                                   uint32_t count, const struct txs_readback *readback,
                                                   uint64_t gen)
{
    TXS_TRY(await_turn_drops_lock(flush));
    if (go_whole_locked(first, count, readback, gen))
        store_whole_drops_lock(flush, first, count, readback);
    return go_whole_locked(first, count, readback, gen) ? release_whole_locked(flush, first, count, gen)
                                                        : TXS_OK;
}

static enum txs_status write_back_rest_drops_lock(struct txs_flush *flush, struct txs_slice *slice,
                                                  const struct txs_readback *readback, struct txs_rect rect,
                                                  uint64_t gen)
{
    for (struct txs_rect part = {0};
         txs_handle_is_modified(&slice->handle) && txs_plane_next_part(txs_slice_plane(slice), rect, &part);)
        TXS_TRY(write_back_part_drops_lock(flush, slice, readback, part, gen));

    if (!txs_handle_is_modified(&slice->handle) ||
        (readback->gen >= slice->handle.signalled.gen && txs_rect_contains(rect, txs_slice_rect(slice))))
        txs_handle_mark_flushed_locked(&slice->handle);
    // Without a storage, a transfer that the GPU thread has already planned has nothing else to read.
    if (!txs_handle_is_modified(&slice->handle) && slice->group->storage)
        txs_slice_set_readback_locked(flush, slice, NULL);
    return TXS_OK;
}

enum txs_status txs_write_back_drops_lock(struct txs_flush *flush, struct txs_slice *first, uint32_t count,
                                          const struct txs_readback *readback, struct txs_rect rect,
                                          uint64_t gen)
{
    gen = txs_min64(gen, readback->gen);
    if (txs_rect_contains(rect, txs_slice_rect(first)))
        TXS_TRY(write_back_whole_drops_lock(flush, first, count, readback, gen));
    for (struct txs_slice *slice = first; slice < first + count; slice++)
        TXS_TRY(write_back_rest_drops_lock(flush, slice, readback, rect, gen));
    return TXS_OK;
}
