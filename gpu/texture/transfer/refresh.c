#include "gpu/texture/transfer/refresh.h"

#include "gpu/texture/device/fence.h"
#include "gpu/texture/group/detail.h"
#include "gpu/texture/group/write.h"
#include "gpu/texture/transfer/batch.h"
#include "gpu/texture/transfer/dynamic.h"
#include "gpu/texture/transfer/hashes.h"
#include "gpu/texture/transfer/transfer.h"

#include <texsync/scale.h>

// With more slices than this, it is quicker to look for the chunks that have changed than at each slice.
#define MANY_SLICES 32

// One more reload costs about as much as this many more bytes in another.
#define RELOAD_COST_B (256 * TXS_KIB)

// Says whether two rectangles are best reloaded as one. The second starts in no earlier band than the first.
static bool belong_together(struct txs_rect first, struct txs_rect second)
{
    return second.y_el < first.y_el + first.height_el &&
           txs_rect_size_B(txs_rect_union(first, second)) <=
               txs_rect_size_B(first) + txs_rect_size_B(second) + RELOAD_COST_B;
}

// Makes rectangles around the lost bytes of each band, and joins those that line up.
static enum txs_status bound_losses(const struct txs_slice *slice, const struct txs_spans *spans,
                                    struct txs_rects *rects)
{
    // A write leaves texels in the holes, which must read as zero again.
    bool holes_lost = slice->handle.written.gen > slice->current_gen;
    struct txs_rect pending = {0};
    TXS_EACH (span, spans) {
        if (txs_span_is_own(span, slice) || (span->extent.address == TXS_UNMAPPED && !holes_lost))
            continue;
        struct txs_rect rect = txs_plane_bounds(
            txs_slice_plane(slice), (struct txs_range){span->extent.offset_B, span->extent.size_B},
            slice->group->el_size_B);
        if (pending.height_el && !belong_together(pending, rect)) {
            TXS_TRY(txs_rects_append(rects, pending));
            pending.height_el = 0;
        }
        pending = txs_rect_union(pending, rect);
    }
    return pending.height_el ? txs_rects_append(rects, pending) : TXS_OK;
}

// Says whether the writes that were found are all into guest memory, and leave out no byte of the surface.
static bool is_rewritten(const struct txs_surface *surface, const struct txs_spans *spans)
{
    uint64_t size_B = 0;
    TXS_EACH (span, spans)
        size_B += span->owner || span->extent.address == TXS_UNMAPPED ? 0 : span->extent.size_B;
    return size_B == txs_rect_size_B(surface->rect);
}

// Says whether an intact slice of another storage has rewritten all of a slice since that was current.
static bool is_overdrawn(struct txs_transfer *transfer, const struct txs_slice *slice,
                         const struct txs_surface *surface)
{
    struct txs_patch patch;
    struct txs_span first;
    if (slice->current_gen >= atomic_load_explicit(&slice->group->watch.overlap_gen, memory_order_relaxed))
        return false;
    txs_lock(transfer->context);
    bool is_intact = txs_find_intact_patch_locked(transfer->groups, surface, &patch, &first);
    txs_unlock(transfer->context);
    return is_intact && patch.slice != slice && patch.slice->handle.whole_gen > slice->current_gen;
}

static enum txs_status find_stale(struct txs_transfer *transfer, struct txs_slice *slice,
                                  struct txs_rects *stale)
{
    struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    struct txs_surface slab;
    TXS_SCOPED struct txs_spans spans = {0};
    if (!slice->current_gen || txs_rect_contains(slice->moved, surface.rect) ||
        is_overdrawn(transfer, slice, &surface))
        return TXS_PUSH(stale, surface.rect);
    if (txs_slice_in_slab(slice, &slab)) {
        TXS_TRY(txs_find_writes(transfer->groups, &slab, slice->current_gen, &spans));
        if (is_rewritten(&slab, &spans))
            return TXS_PUSH(stale, surface.rect);
    }
    TXS_TRY(txs_find_writes(transfer->groups, &surface, slice->current_gen, &spans));
    TXS_TRY(bound_losses(slice, &spans, stale));
    if (slice->moved.height_el)
        TXS_TRY(TXS_PUSH(stale, slice->moved));
    if (stale->count && !txs_uses(transfer->context, TXS_SHORTCUT_PARTIAL)) {
        stale->items[0] = surface.rect;
        stale->count = 1;
    }
    return TXS_OK;
}

// A reload comes in whole blocks, and stores are known only by their pages, so a scaled slice keeps the
// detail of the texels that turn out the same. After a real overwrite, that would leave ghosts of the old
// picture.
static enum txs_status reload_scaled(struct txs_transfer *transfer, struct txs_patch patch,
                                     const struct txs_surface *surface)
{
    struct txs_slice *slice = patch.slice;
    TXS_SCOPED struct txs_spans spans = {0};
    TXS_TRY(txs_find_writes(transfer->groups, surface, slice->current_gen, &spans));
    uint64_t taken_B = 0;
    TXS_EACH (span, &spans)
        taken_B += span->owner && span->owner != &slice->handle ? span->extent.size_B : 0;
    uint64_t size_B = txs_rect_size_B(patch.rect);
    bool is_whole = txs_patch_is_whole(patch);
    bool is_large = size_B >= TXS_LEAST_OVERWRITE_B ||
                    (is_whole && size_B > txs_memory_params(transfer->context->memory)->page_size_B);
    bool is_rewrite = is_large && is_rewritten(surface, &spans);
    if (is_rewrite && is_whole && slice->group->slice_count == 1)
        slice->group->has_detail = false;
    bool replaces = is_rewrite || taken_B > size_B / 2 || !slice->current_gen || slice->moved.height_el;
    return txs_transfer_to_patch(transfer, patch, surface, !replaces);
}

static enum txs_status load_rects(struct txs_transfer *transfer, struct txs_slice *slice,
                                  const struct txs_rects *rects)
{
    TXS_EACH (rect, rects) {
        struct txs_surface surface = txs_slice_surface(slice, *rect);
        struct txs_patch patch = {slice, *rect};
        TXS_TRY(slice->group->scale > TXS_SCALE_ONE
                    ? reload_scaled(transfer, patch, &surface)
                    : txs_transfer_to_patch(transfer, patch, &surface, false));
    }
    return TXS_OK;
}

// The worker may read a modified slice at any time after its signal, so a reload into it is fenced like a
// draw.
static enum txs_status load_modified(struct txs_transfer *transfer, struct txs_slice *slice,
                                     const struct txs_rects *rects)
{
    struct txs_group *group = slice->group;
    txs_lock(transfer->context);
    bool needs_flush = txs_handle_is_modified(&slice->handle) && txs_handle_needs_flush(&slice->handle);
    uint64_t before = group->reloaded;
    group->reloaded = needs_flush ? TXS_RELOADING : before;
    txs_unlock(transfer->context);

    enum txs_status status = load_rects(transfer, slice, rects);
    enum txs_status fenced =
        needs_flush ? txs_fence_up_to(transfer->device, txs_timeline_open(&transfer->context->timeline))
                    : TXS_OK;

    txs_lock(transfer->context);
    group->reloaded = needs_flush ? transfer->context->timeline.closed : before;
    pthread_cond_broadcast(&transfer->context->changed);
    if (!needs_flush && txs_slice_is_unsignalled(transfer->groups, slice)) {
        transfer->groups->latest_write = txs_timeline_open(&transfer->context->timeline);
        txs_handle_mark_reloaded_locked(&slice->handle, transfer->groups->latest_write);
    }
    txs_unlock(transfer->context);
    return status == TXS_OK ? fenced : status;
}

static void note_change(struct txs_group *group)
{
    group->aspect_versions[0]++;
    group->aspect_versions[1]++;
}

// A slice that must be loaded whole is only added to `whole`, so that it can join a batch.
static enum txs_status reload(struct txs_transfer *transfer, struct txs_slice *slice,
                              struct txs_slices *whole)
{
    // A first load is whole, and leaves nothing to compare or to keep.
    if (!slice->group->loaded_gen && slice->group->scale <= TXS_SCALE_ONE) {
        note_change(slice->group);
        return TXS_PUSH(whole, slice);
    }
    TXS_SCOPED struct txs_rects stale = {0};
    TXS_SCOPED struct txs_rects changed = {0};
    TXS_TRY(find_stale(transfer, slice, &stale));
    TXS_EACH (rect, &stale)
        TXS_TRY(txs_hashes_filter(transfer, slice, *rect, &changed));
    if (!changed.count)
        return TXS_OK;
    note_change(slice->group);
    if (slice->handle.written.gen)
        return load_modified(transfer, slice, &changed);
    if (txs_rect_contains(changed.items[0], txs_slice_rect(slice)) && slice->group->scale <= TXS_SCALE_ONE)
        return TXS_PUSH(whole, slice);
    return load_rects(transfer, slice, &changed);
}

static enum txs_status reload_each(struct txs_transfer *transfer, const struct txs_slices *slices)
{
    TXS_SCOPED struct txs_slices whole = {0};
    TXS_TRY(TXS_RESERVE(&whole, slices->count));
    TXS_EACH (slice, slices)
        TXS_TRY(reload(transfer, *slice, &whole));
    if (whole.count < slices->count)
        txs_note_partial_reload(slices->items[0]->group);
    return txs_batch_load(transfer, &whole);
}

// Loads all slices of a group, and leaves them stale.
static enum txs_status reload_unwatched(struct txs_transfer *transfer, const struct txs_slices *slices)
{
    struct txs_group *group = slices->items[0]->group;
    TXS_EACH (slice, slices)
        (*slice)->current_gen = 0;
    txs_lock(transfer->context);
    // A held page counts as written one tick ahead, and the views are about to be current up to that.
    txs_ownership_tick_locked(transfer->ownership);
    group->loaded_gen = txs_ownership_tick_locked(transfer->ownership);
    txs_group_invalidate_views_locked(transfer->groups, group);
    txs_unlock(transfer->context);
    return reload_each(transfer, slices);
}

static enum txs_status reload_all(struct txs_transfer *transfer, struct txs_slices *slices)
{
    if (txs_reload_is_dynamic(transfer->context, slices))
        return reload_unwatched(transfer, slices);
    // The pages trap before their bytes are read, so a store is either seen or makes the slice stale again.
    txs_lock(transfer->context);
    uint64_t gen = txs_ownership_tick_locked(transfer->ownership);
    TXS_EACH (slice, slices)
        txs_slice_watch_locked(transfer->groups, *slice);
    enum txs_status status = txs_memory_commit_locked(transfer->context->memory);
    txs_unlock(transfer->context);
    txs_count(transfer->context, TXS_COUNT_PAGE_TESTS, 1);
    if (status == TXS_OK)
        status = reload_each(transfer, slices);

    TXS_EACH (each, slices) {
        struct txs_slice *slice = *each;
        // A store between hashing and loading would leave a hash of other bytes than the slice holds.
        if (status != TXS_OK || txs_watch_gen(&slice->group->watch) > gen)
            txs_hashes_forget(slice);
        if (status == TXS_OK) {
            slice->current_gen = slice->group->loaded_gen = gen;
            slice->moved = (struct txs_rect){0};
        }
    }
    return status;
}

static enum txs_status list_older(const struct txs_subresource *range, uint64_t gen,
                                  struct txs_slices *slices)
{
    TXS_EACH_SLICE (slice, range) {
        if (slice->current_gen < gen && !slice->is_listed) {
            TXS_TRY(TXS_RESERVE(slices, range->level_count));
            TXS_TRY(TXS_PUSH(slices, slice));
            slice->is_listed = true;
        }
    }
    return TXS_OK;
}

// Lists just the slices whose chunks have been written since all of them were current.
static enum txs_status list_changed(struct txs_transfer *transfer, const struct txs_subresource *range,
                                    uint64_t since_gen, uint64_t gen, struct txs_slices *slices)
{
    enum txs_status status = TXS_OK;
    txs_lock(transfer->context);
    struct txs_range changed = {0};
    while (status == TXS_OK &&
           (changed = txs_watch_next_change_locked(transfer->ownership, &range->group->watch,
                                                   txs_range_end(changed), since_gen))
               .size_B) {
        for (uint32_t i = 0; status == TXS_OK && i < range->level_count; i++) {
            struct txs_subresource part = txs_group_slices_in(range->group, range->first_level + i, changed);
            struct txs_range common =
                txs_range_intersect((struct txs_range){part.first_slice, part.slice_count},
                                    (struct txs_range){range->first_slice, range->slice_count});
            part.first_slice = (uint32_t)common.address;
            part.slice_count = (uint32_t)common.size_B;
            status = common.size_B ? list_older(&part, gen, slices) : TXS_OK;
        }
    }
    txs_unlock(transfer->context);
    return status;
}

enum txs_status txs_refresh(struct txs_transfer *transfer, const struct txs_subresource *range, uint64_t *gen)
{
    uint64_t needed_gen = txs_max64(txs_watch_gen(&range->group->watch), 1);
    TXS_SCOPED struct txs_slices older = {0};
    bool is_large = range->slice_count * range->level_count > MANY_SLICES;
    enum txs_status status = is_large && gen && *gen > range->group->invalidated_gen
                                 ? list_changed(transfer, range, *gen, needed_gen, &older)
                                 : list_older(range, needed_gen, &older);
    TXS_EACH (slice, &older)
        (*slice)->is_listed = false;
    if (status == TXS_OK && older.count)
        status = reload_all(transfer, &older);
    if (gen)
        *gen = status == TXS_OK ? needed_gen : 0;
    return status;
}

enum txs_status txs_give_notice(struct txs_device *device, const struct txs_group *group, txs_object storage)
{
    static const uint8_t nothing[TXS_MAX_EL_SIZE_B];
    struct txs_region region = txs_slice_region(group->slices, txs_slice_rect(group->slices));
    region.storage = storage;
    return group->traits.flags & TXS_STORAGE_WANTS_NOTICE
               ? TXS_BACKEND(device, clear, &region, nothing, nothing)
               : TXS_OK;
}

enum txs_status txs_announce_writes(struct txs_transfer *transfer, struct txs_group *group)
{
    if (group->rendered)
        return TXS_OK;
    TXS_TRY(txs_give_notice(transfer->device, group, group->storage));
    // Stages that sample a group stop being clean once it is a target.
    txs_watch_invalidate_bindings(transfer->ownership, &group->watch);
    group->rendered = true;
    return TXS_OK;
}

enum txs_status txs_patch_begin_write(struct txs_transfer *transfer, struct txs_patch patch, bool overwrites)
{
    TXS_TRY(txs_announce_writes(transfer, patch.slice->group));
    return overwrites && txs_patch_is_whole(patch) ? TXS_OK : txs_slice_refresh(transfer, patch.slice);
}
