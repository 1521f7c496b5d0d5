#include "gpu/texture/flush/signal.h"

#include "gpu/texture/device/fence.h"
#include "gpu/texture/flush/flush.h"
#include "gpu/texture/flush/interest.h"
#include "gpu/texture/flush/readback.h"

// While the GPU thread is busy, signals share a fence, but none waits for it much longer than this.
#define SHARED_FENCE_NS 1000000

// Copies to staging what the guest has been reading of a slice. Whatever cannot be prefetched is read when
// the guest asks for it.
static bool prefetch_slice(struct txs_flush *flush, struct txs_slice *slice)
{
    struct txs_slice *first = slice;
    txs_lock(flush->context);
    struct txs_rect rect = txs_interest_spend_locked(slice);
    bool wanted = txs_handle_is_modified(&slice->handle) &&
                  !txs_readback_serves(slice->readback, slice->handle.written.gen, rect);
    uint32_t count = wanted ? txs_readback_widen_locked(flush, &first, rect, TXS_READ_PREFETCHED) : 1;
    txs_unlock(flush->context);
    struct txs_readback *readback;
    if (!wanted || txs_readback_latest(flush, first, count, rect, &readback) != TXS_OK)
        return false;
    flush->groups->latest_write = readback->number;
    txs_count(flush->context, TXS_COUNT_PREFETCHES, 1);
    txs_lock(flush->context);
    txs_slice_set_readback_locked(flush, slice, readback);
    txs_readback_share_locked(flush, readback, TXS_READ_PREFETCHED);
    txs_readback_release_locked(flush, readback);
    txs_unlock(flush->context);
    return true;
}

static bool prefetch(struct txs_flush *flush)
{
    bool has_prefetched = false;
    struct txs_slice *slice;
    DL_FOREACH (flush->groups->unsignalled, slice)
        if (txs_interest_is_due(slice) && txs_uses(flush->context, TXS_SHORTCUT_PREFETCH))
            has_prefetched |= prefetch_slice(flush, slice);
    return has_prefetched;
}

// In a last band that the image does not fill, pages of texels alternate with pages of padding. At 1920x1080
// that makes 240 kernel mappings, which take longer to split and join than the image takes to tile.
static void bridge_padding_locked(struct txs_flush *flush, const struct txs_slice *slice)
{
    const struct txs_plane *plane = txs_slice_plane(slice);
    uint32_t rows_el = plane->height_el & (txs_band_height_el(plane) - 1);
    if (!rows_el || slice->group->levels[slice->level].block_depth_log2 ||
        plane->block_stride_B <= TXS_GUEST_PAGE_B)
        return;
    struct txs_surface band =
        txs_slice_surface(slice, (struct txs_rect){0, plane->height_el - rows_el, plane->width_B, rows_el});
    TXS_EACH_STRETCH (range, &band)
        txs_memory_bridge_locked(flush->context->memory, range);
}

static void bridge_layer_gap_locked(struct txs_flush *flush, const struct txs_slice *last)
{
    TXS_EACH_MAPPED (range, &last->group->watch.extents, txs_layer_gap(last))
        txs_memory_bridge_locked(flush->context->memory, range);
}

// Returns whether the slice's pages need new protection.
static bool mark_signalled_locked(struct txs_flush *flush, struct txs_slice *slice)
{
    bool needed_flush = txs_handle_needs_flush(&slice->handle) && !slice->is_partly_served;
    bool has_unrecorded = slice->partial && slice->partial->unrecorded.count;
    txs_handle_mark_signalled_locked(&slice->handle, has_unrecorded);
    // If it has been flushed already, its next draw must not look as if this signal had covered it.
    if (!txs_handle_is_modified(&slice->handle))
        txs_handle_mark_flushed_locked(&slice->handle);
    if (has_unrecorded)
        slice->partial->unrecorded.count = 0;
    slice->is_partly_served = false;
    atomic_store_explicit(&slice->unread_signals, (uint16_t)txs_min32(slice->unread_signals + 1U, UINT16_MAX),
                          memory_order_relaxed);
    slice->group->accesses = 0;
    if (slice->readback && slice->readback->gen < slice->handle.written.gen)
        txs_slice_set_readback_locked(flush, slice, NULL);
    // The pages of a target that nobody reads still trap from its last signal.
    return !needed_flush && txs_handle_is_modified(&slice->handle);
}

// The slices of a volume lie between each other, so they are protected together, from `first` to `last`.
static void protect_slices_locked(struct txs_flush *flush, const struct txs_slice *first,
                                  const struct txs_slice *last)
{
    TXS_EACH_MAPPED (range, &last->group->watch.extents,
                     txs_slices_offsets(first, last, txs_slice_rect(last)))
        txs_memory_update_locked(flush->context->memory, range);
    bridge_padding_locked(flush, last);
    // A gap between layers can be bridged once the slices on both sides trap, so each of the two tries.
    const struct txs_group *group = last->group;
    bridge_layer_gap_locked(flush, last);
    if (!last->level && last->index && group->desc.layers > 1)
        bridge_layer_gap_locked(flush, txs_group_slice(group, group->desc.levels - 1, last->index - 1));
}

// Says whether a slice has pages that a signal must not protect, because the host holds them open or an
// overtaken guest is waiting for them.
static bool is_in_demand_locked(const struct txs_flush *flush, const struct txs_slice *slice)
{
    struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    TXS_EACH_STRETCH (range, &surface) {
        for (const struct txs_overtaken *guest = flush->overtaken; guest; guest = guest->next)
            if (txs_range_intersect(guest->pages, range).size_B)
                return true;
        TXS_EACH_CHUNK (chunk, range)
            if (txs_memory_held_locked(flush->context->memory, chunk).reads & txs_chunk_pages(chunk, range))
                return true;
    }
    return false;
}

// Flushes what has been written since the last signal: all of it, or just the slices with such pages.
static enum txs_status flush_unsignalled(struct txs_flush *flush, bool takes_all)
{
    struct txs_slice *slice;
    DL_FOREACH (flush->groups->unsignalled, slice) {
        txs_lock(flush->context);
        bool is_wanted =
            txs_handle_is_modified(&slice->handle) && (takes_all || is_in_demand_locked(flush, slice));
        txs_unlock(flush->context);
        if (is_wanted)
            TXS_TRY(txs_flush_slice(flush, slice, TXS_STALL_FLUSH, false));
    }
    return TXS_OK;
}

// Says whether the next slice that was written is the next one in the same blocks of a volume.
static bool interleaves_with_next(const struct txs_slice *slice)
{
    return slice->next == slice + 1 && slice->next->group == slice->group &&
           slice->next->index % (1U << slice->group->levels[slice->level].block_depth_log2);
}

static enum txs_status protect_writes_drops_lock(struct txs_flush *flush)
{
    for (uint64_t checked = UINT64_MAX;
         (flush->overtaken || txs_memory_has_holds_locked(flush->context->memory)) &&
         checked != flush->exact_accesses;) {
        checked = flush->exact_accesses;
        txs_unlock(flush->context);
        enum txs_status status = flush_unsignalled(flush, false);
        txs_lock(flush->context);
        TXS_TRY(status);
    }
    const struct txs_slice *first = NULL;
    struct txs_slice *slice;
    DL_FOREACH (flush->groups->unsignalled, slice) {
        if (mark_signalled_locked(flush, slice) && !first)
            first = slice;
        if (first && !interleaves_with_next(slice)) {
            protect_slices_locked(flush, first, slice);
            first = NULL;
        }
    }
    flush->groups->unsignalled = NULL;
    flush->ownership->signal_gen = flush->ownership->clock;
    return txs_memory_commit_locked(flush->context->memory);
}

// A GPU thread that is busy, or that pumps, will soon be back to make a fence that somebody needs, so it may
// leave this one out.
static enum txs_status fence_writes(struct txs_flush *flush, bool is_needed)
{
    const struct txs_timeline *timeline = &flush->context->timeline;
    if (flush->groups->latest_write <= timeline->closed)
        return TXS_OK;
    if ((flush->is_busy || !timeline->has_worker) && !is_needed && timeline->demanded <= timeline->closed) {
        if (txs_now_ns() - flush->fenced_ns < SHARED_FENCE_NS)
            return TXS_OK;
        flush->fenced_ns = txs_now_ns();
    }
    return txs_fence_up_to(flush->device, flush->groups->latest_write);
}

// If the worker's downloads could block on the GPU thread, this flushes everything so that it needs none.
static enum txs_status spare_worker(struct txs_flush *flush)
{
    const struct txs_timeline *timeline = &flush->context->timeline;
    bool could_block = timeline->backend->flags & TXS_BACKEND_PREFERS_PUMP && timeline->has_worker;
    return could_block ? flush_unsignalled(flush, true) : TXS_OK;
}

enum txs_status txs_arm_flushes(struct txs_flush *flush)
{
    TXS_TRY(txs_await_image_stores(flush->device));
    TXS_TRY(spare_worker(flush));
    bool has_prefetched = prefetch(flush);
    flush->armed_number = flush->groups->latest_write;
    TXS_TRY(fence_writes(flush, has_prefetched));
    if (has_prefetched)
        txs_timeline_expect(&flush->context->timeline, flush->groups->latest_write);
    txs_lock(flush->context);
    enum txs_status status = protect_writes_drops_lock(flush);
    txs_unlock(flush->context);
    return status;
}

enum txs_status txs_signal_barrier(struct txs_flush *flush)
{
    return flush->barrier_gen > flush->ownership->signal_gen ? txs_arm_flushes(flush) : TXS_OK;
}

enum txs_status txs_signal_copy(struct txs_flush *flush)
{
    return flush->follows_barrier ? txs_arm_flushes(flush) : TXS_OK;
}

enum txs_status txs_flush_signal(struct txs_flush *flush, uint64_t *number)
{
    TXS_TRY(txs_arm_flushes(flush));
    flush->follows_barrier = false;
    txs_count(flush->context, TXS_COUNT_SIGNALS, 1);
    atomic_store_explicit(&flush->signalled_number, flush->groups->latest_write, memory_order_release);
    if (number)
        *number = flush->groups->latest_write;
    return TXS_OK;
}

void txs_note_barrier(struct txs_flush *flush)
{
    if (flush->groups->unsignalled && flush->barrier_gen <= flush->ownership->signal_gen) {
        txs_lock(flush->context);
        flush->barrier_gen = flush->ownership->clock;
        txs_unlock(flush->context);
    }
    flush->follows_barrier = true;
}

enum txs_status txs_flush_set_busy(struct txs_flush *flush, bool busy)
{
    if (busy && !flush->is_busy)
        flush->fenced_ns = txs_now_ns();
    // After a failure the thread stays busy, so that the next call tries again.
    if (flush->is_busy && !busy)
        TXS_TRY(txs_fence_up_to(flush->device, flush->armed_number));
    flush->is_busy = busy;
    return TXS_OK;
}
