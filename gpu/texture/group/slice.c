#include "gpu/texture/group/slice.h"

// Layers are aligned to a block. A wider gap may hold levels that the group leaves out.
#define WIDEST_LAYER_GAP_B (16 * TXS_KIB)

bool txs_find_intact_patch_locked(const struct txs_groups *groups, const struct txs_surface *surface,
                                  struct txs_patch *patch, struct txs_span *first)
{
    uint64_t first_B = txs_plane_offset_B(&surface->plane, surface->rect.x_B, surface->rect.y_el);
    uint64_t address = txs_extents_at(surface->extents, surface->offset_B + first_B).address;
    if (address == TXS_UNMAPPED ||
        !txs_ownership_find_locked(groups->ownership, (struct txs_range){address, 1}, false, first))
        return false;
    first->extent.offset_B = first_B;
    struct txs_slice *owner = patch->slice = txs_slice_of(first->owner);
    return txs_slice_is_intact_locked(owner) &&
           txs_plane_find_rect(txs_slice_plane(owner), first->owner_offset_B, &surface->plane, surface->rect,
                               &patch->rect) &&
           txs_patch_has_whole_elements(*patch) &&
           txs_extents_equal(surface->extents, surface->offset_B + first_B, &owner->group->watch.extents,
                             owner->offset_B + first->owner_offset_B,
                             txs_range_end(txs_surface_offsets(surface)) - first_B);
}

struct txs_range txs_layer_gap(const struct txs_slice *last)
{
    const struct txs_group *group = last->group;
    if (last->level + 1 < group->desc.levels || last->index + 1 >= group->desc.layers)
        return (struct txs_range){0};
    struct txs_range gap = txs_range_between(txs_range_end(txs_slice_offsets(last)) - 1,
                                             txs_group_slice(group, 0, last->index + 1)->offset_B + 1);
    return gap.size_B > TXS_GUEST_PAGE_B && gap.size_B <= WIDEST_LAYER_GAP_B ? gap : (struct txs_range){0};
}

void txs_slice_watch_locked(struct txs_groups *groups, const struct txs_slice *slice)
{
    struct txs_range offsets = txs_range_hull(txs_layer_gap(slice), txs_slice_offsets(slice));
    TXS_EACH_MAPPED (range, &slice->group->watch.extents, offsets)
        txs_ownership_watch_pages_locked(groups->ownership, range);
}

void txs_slice_drop_dormant_locked(struct txs_groups *groups, struct txs_slice *slice)
{
    if (!slice->handle.dormant_B)
        return;
    TXS_EACH_MAPPED (range, &slice->group->watch.extents, txs_slice_offsets(slice))
        txs_ownership_drop_dormant_locked(groups->ownership, range, &slice->handle);
    assert(!slice->handle.dormant_B);
}

void txs_hashes_forget(struct txs_slice *slice)
{
    free(slice->hashes);
    slice->hashes = NULL;
}

enum txs_status txs_select_own_spans_locked(struct txs_groups *groups, const struct txs_slice *slice,
                                            const struct txs_spans *spans, uint64_t after_gen,
                                            uint64_t last_gen, struct txs_extents *selected)
{
    selected->count = 0;
    TXS_EACH (span, spans)
        if (txs_span_is_own(span, slice) && span->gen > after_gen && span->gen <= last_gen)
            TXS_TRY(TXS_PUSH(selected, span->extent));
    txs_ownership_begin_locked(groups->ownership);
    return txs_ownership_reserve_locked(groups->ownership, selected);
}

enum txs_status txs_find_writes(struct txs_groups *groups, const struct txs_surface *surface,
                                uint64_t since_gen, struct txs_spans *spans)
{
    TXS_SCOPED struct txs_extents footprint = {0};
    spans->count = 0;
    TXS_TRY(txs_surface_footprint(surface, &footprint));
    txs_lock(groups->context);
    enum txs_status status = txs_ownership_query_locked(groups->ownership, &footprint, since_gen, spans);
    txs_unlock(groups->context);
    return status;
}
