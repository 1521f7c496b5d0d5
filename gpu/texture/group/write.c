#include "gpu/texture/group/write.h"

#include <texsync/scale.h>

#define MAX_UNRECORDED_RECTS 256

// A claim is a patch that is about to take its bytes from their owners.
struct claim {
    struct txs_patch patch;
    bool has_all; // The patch is a slice whose runs cover it already, so they stay as they are.
    struct txs_extents footprint;
};

struct claims {
    TXS_ARRAY(struct claim);
};

static bool is_exclusive(const struct txs_slice *slice)
{
    return atomic_load_explicit(&slice->handle.exclusive, memory_order_relaxed);
}

// Gives a slice's write its generation and sync number.
static uint64_t note_write_locked(struct txs_groups *groups, struct txs_slice *slice, bool is_whole)
{
    if (!txs_slice_is_unsignalled(groups, slice))
        DL_APPEND(groups->unsignalled, slice);
    groups->latest_write = txs_timeline_open(&groups->context->timeline);
    txs_handle_mark_written_locked(
        &slice->handle,
        (struct txs_write_mark){txs_ownership_tick_locked(groups->ownership), groups->latest_write},
        is_whole);
    if (is_whole && slice->partial)
        slice->partial->unrecorded.count = 0;
    return slice->group->loaded_gen = groups->ownership->clock;
}

static enum txs_status renew_rect_locked(struct txs_groups *groups, struct txs_slice *slice,
                                         struct txs_rect rect)
{
    struct txs_surface surface = txs_slice_surface(slice, rect);
    TXS_SCOPED struct txs_extents extents = {0};
    TXS_SCOPED struct txs_spans spans = {0};
    TXS_TRY(txs_surface_footprint(&surface, &extents));
    TXS_TRY(txs_ownership_query_locked(groups->ownership, &extents, 0, &spans));
    TXS_TRY(txs_select_own_spans_locked(groups, slice, &spans, 0, groups->ownership->signal_gen, &extents));
    txs_ownership_renew_locked(groups->ownership, &extents, &slice->handle, false);
    return TXS_OK;
}

enum txs_status txs_record_partial_writes_locked(struct txs_groups *groups, struct txs_slice *slice)
{
    for (struct txs_partial_writes *partial = slice->partial; partial && partial->unrecorded.count;
         partial->unrecorded.count--)
        TXS_TRY(renew_rect_locked(groups, slice, partial->unrecorded.items[partial->unrecorded.count - 1]));
    return TXS_OK;
}

bool txs_find_owned_locked(struct txs_groups *groups, struct txs_range range, struct txs_span *span)
{
    if (!txs_ownership_find_locked(groups->ownership, range, false, span))
        return false;
    if (txs_record_partial_writes_locked(groups, txs_slice_of(span->owner)) == TXS_OK)
        return txs_ownership_find_locked(groups->ownership, range, false, span);
    span->gen = span->owner->written.gen;
    return true;
}

static bool has_all_runs_locked(const struct txs_slice *slice)
{
    return txs_slice_is_intact_locked(slice) ||
           slice->handle.dormant_B == txs_rect_size_B(txs_slice_rect(slice));
}

static enum txs_status prepare_claim_locked(struct txs_groups *groups, struct txs_patch patch,
                                            struct claims *claims)
{
    assert(patch.slice->group->rendered);
    if (!txs_patch_is_whole(patch) && !patch.slice->partial) {
        patch.slice->partial = calloc(1, sizeof *patch.slice->partial);
        if (!patch.slice->partial)
            return TXS_ERR_NO_MEMORY;
        patch.slice->partial->owned = txs_slice_rect(patch.slice);
    }
    if (!claims->count)
        txs_ownership_begin_locked(groups->ownership);
    // An earlier claim that changes runs might take some of this slice's.
    bool has_all = txs_patch_is_whole(patch) && has_all_runs_locked(patch.slice) &&
                   (!claims->count || claims->items[claims->count - 1].has_all);
    TXS_TRY(TXS_PUSH(claims, (struct claim){patch, .has_all = has_all}));
    struct txs_extents *footprint = &claims->items[claims->count - 1].footprint;
    struct txs_surface surface = txs_slice_surface(patch.slice, patch.rect);
    if (!has_all || groups->context->params.callbacks.gpu_wrote)
        TXS_TRY(txs_surface_footprint(&surface, footprint));
    if (!has_all)
        TXS_TRY(txs_ownership_reserve_locked(groups->ownership, footprint));
    txs_slice_watch_locked(groups, patch.slice);
    return TXS_OK;
}

static void take_bytes_locked(struct txs_groups *groups, const struct claim *claim)
{
    struct txs_handle *handle = &claim->patch.slice->handle;
    struct txs_surface surface = txs_slice_surface(claim->patch.slice, claim->patch.rect);
    if (claim->has_all) {
        txs_handle_wake_locked(handle);
        TXS_EACH_STRETCH (range, &surface)
            txs_ownership_announce_locked(groups->ownership, range, handle);
    } else {
        txs_slice_drop_dormant_locked(groups, claim->patch.slice);
        txs_ownership_take_locked(groups->ownership, &claim->footprint, handle);
    }
}

static void take_locked(struct txs_groups *groups, const struct claim *claim)
{
    struct txs_slice *slice = claim->patch.slice;
    struct txs_group *group = slice->group;
    bool whole = txs_patch_is_whole(claim->patch);
    bool current = whole || slice->current_gen >= txs_watch_gen(&group->watch);
    uint64_t gen = note_write_locked(groups, slice, whole);
    take_bytes_locked(groups, claim);
    txs_report_extents_locked(groups->context, groups->context->params.callbacks.gpu_wrote,
                              &claim->footprint);
    txs_hashes_forget(slice);
    if (group->scale > TXS_SCALE_ONE)
        group->has_detail = true;
    if (whole)
        slice->moved = (struct txs_rect){0};
    if (current)
        slice->current_gen = group->irregular ? gen - 1 : gen;
    if (group->irregular)
        txs_group_invalidate_views_locked(groups, group);
    if (slice->partial &&
        (!is_exclusive(slice) || txs_rect_size_B(claim->patch.rect) > txs_rect_size_B(slice->partial->owned)))
        slice->partial->owned = claim->patch.rect;
    atomic_store_explicit(&slice->handle.exclusive, !group->irregular, memory_order_relaxed);
}

// Carries out the claims, unless `status` says that preparing them has failed.
static enum txs_status finish_claims_locked(struct txs_groups *groups, struct claims *claims,
                                            enum txs_status status)
{
    if (status == TXS_OK)
        status = txs_memory_commit_locked(groups->context->memory);
    TXS_EACH (claim, claims) {
        if (status == TXS_OK)
            take_locked(groups, claim);
        free(claim->footprint.items);
    }
    // Whatever this fails to protect stays queued, and the next signal reports it.
    (void)txs_memory_commit_locked(groups->context->memory);
    free(claims->items);
    return status;
}

// Notes a rectangle in place of changing its runs. Returns false if there is no room for that.
static bool defer_rect(struct txs_slice *slice, struct txs_rect rect)
{
    if (!slice->partial)
        return false;
    struct txs_rects *rects = &slice->partial->unrecorded;
    return (rects->count && txs_rect_contains(rects->items[rects->count - 1], rect)) ||
           (rects->count < MAX_UNRECORDED_RECTS && TXS_PUSH(rects, rect) == TXS_OK);
}

// If a slice owns the bytes already and nothing has read them, a write changes only its generation and sync
// number. That is recorded at once, since it does no harm even if the draw's other writes then fail.
static bool try_rewrite_locked(struct txs_groups *groups, struct txs_slice *slice,
                               const struct txs_write *write)
{
    if (!is_exclusive(slice) || slice->current_gen < txs_watch_gen(&slice->group->watch) ||
        (slice->partial && !txs_rect_contains(slice->partial->owned, write->rect)))
        return false;
    bool is_covered = write->is_whole || slice->handle.whole_gen > groups->ownership->signal_gen;
    if (!is_covered && !defer_rect(slice, write->rect))
        return false;
    slice->current_gen = note_write_locked(groups, slice, is_covered);
    return true;
}

static struct txs_slice *first_slice(const struct txs_write *write)
{
    return txs_group_slice(write->slices.group, write->slices.first_level, write->slices.first_slice);
}

static enum txs_status mark_slices_locked(struct txs_groups *groups, const struct txs_write *writes,
                                          uint32_t count)
{
    struct claims claims = {0};
    enum txs_status status = TXS_OK;
    for (const struct txs_write *write = writes; write < writes + count; write++) {
        struct txs_slice *first = first_slice(write);
        for (struct txs_slice *slice = first; slice < first + write->slices.slice_count; slice++)
            if (!try_rewrite_locked(groups, slice, write) && status == TXS_OK)
                status = prepare_claim_locked(groups, (struct txs_patch){slice, write->rect}, &claims);
    }
    return claims.items ? finish_claims_locked(groups, &claims, status) : status;
}

// Says whether all the slices have been written since the last signal and fence, and nobody has looked since.
static bool is_marked(const struct txs_groups *groups, const struct txs_write *write)
{
    const struct txs_slice *first = first_slice(write);
    for (const struct txs_slice *slice = first; slice < first + write->slices.slice_count; slice++)
        if (slice->handle.written.sync_number != txs_timeline_open(&groups->context->timeline) ||
            slice->handle.whole_gen <= groups->ownership->signal_gen || !is_exclusive(slice) ||
            (slice->partial && !txs_rect_contains(slice->partial->owned, write->rect)))
            return false;
    return true;
}

enum txs_status txs_mark_written(struct txs_groups *groups, const struct txs_write *writes, uint32_t count)
{
    bool are_marked = true;
    for (const struct txs_write *write = writes; write < writes + count; write++) {
        write->slices.group->aspect_versions[0] += !write->keeps_aspect[0];
        write->slices.group->aspect_versions[1] += !write->keeps_aspect[1];
        are_marked &= is_marked(groups, write);
    }
    if (are_marked)
        return TXS_OK;
    txs_lock(groups->context);
    enum txs_status status = mark_slices_locked(groups, writes, count);
    txs_unlock(groups->context);
    return status;
}

enum txs_status txs_patch_end_write(struct txs_groups *groups, struct txs_patch patch, enum txs_status status)
{
    struct txs_slice *slice = patch.slice;
    const struct txs_write write = {.slices = {slice->group, slice->level, 1, slice->index, 1},
                                    .rect = patch.rect,
                                    .is_whole = txs_patch_is_whole(patch)};
    if (status == TXS_OK)
        status = txs_mark_written(groups, &write, 1);
    TXS_OBSERVE(groups->context, TXS_EVENT_WROTE, .status = status, .subject = &patch);
    if (status == TXS_OK)
        return TXS_OK;
    // The storage may now hold bytes of a write that did not happen.
    txs_lock(groups->context);
    slice->current_gen = 0;
    txs_hashes_forget(slice);
    groups->ownership->clock++;
    txs_group_invalidate_views_locked(groups, slice->group);
    txs_unlock(groups->context);
    return status;
}
