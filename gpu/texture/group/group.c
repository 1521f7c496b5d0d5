#include "gpu/texture/group/group.h"

#include "gpu/texture/group/slice.h"
#include "gpu/texture/layout/extents.h"

#include <texsync/scale.h>

uint32_t txs_group_slices_up_to(const struct txs_group *group, uint32_t level, uint64_t offset_B)
{
    const struct txs_slice *slices = txs_group_slice(group, level, 0);
    uint32_t low = 0;
    for (uint32_t high = group->levels[level].slices; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (slices[middle].offset_B <= offset_B)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct txs_subresource txs_group_slices_in(struct txs_group *group, uint32_t level, struct txs_range offsets)
{
    // The slices of one block interleave, so any of them may hold the first byte.
    uint32_t first = txs_group_slices_up_to(group, level, offsets.address);
    first -= txs_min32(first, 1U << group->levels[level].block_depth_log2);
    uint32_t end = txs_group_slices_up_to(group, level, txs_range_end(offsets) - 1);
    return (struct txs_subresource){group, level, end > first, first, end - first};
}

static uint64_t bookkeeping_B(const struct txs_group *group)
{
    return sizeof *group + group->desc.levels * sizeof *group->levels +
           group->slice_count * sizeof *group->slices +
           (group->size_B / TXS_CHUNK_B + 1) * sizeof(struct txs_link);
}

static enum txs_status allocate(const struct txs_layout *layout, struct txs_group **group)
{
    uint32_t level_count = layout->desc.levels;
    uint32_t slice_count = 0;
    for (uint32_t level = 0; level < level_count; level++)
        slice_count += layout->levels[level].slices;
    size_t head_B = sizeof(struct txs_group) + level_count * sizeof(struct txs_level_layout);
    struct txs_group *made = malloc(head_B + slice_count * sizeof(struct txs_slice));
    if (!made)
        return TXS_ERR_NO_MEMORY;

    *made = (struct txs_group){
        .desc = layout->desc,
        .layer_stride_B = layout->layer_stride_B,
        .size_B = layout->size_B,
        .el_size_B = txs_describe_format(layout->desc.format)->el_size_B,
        .scale = TXS_SCALE_ONE,
        .slices = (struct txs_slice *)(void *)&made->levels[level_count],
    };
    for (uint32_t level = 0; level < level_count; level++) {
        made->levels[level] = layout->levels[level];
        for (uint32_t index = 0; index < layout->levels[level].slices; index++)
            made->slices[made->slice_count++] = (struct txs_slice){
                .handle.watch = &made->watch,
                .group = made,
                .offset_B = txs_layout_slice_offset_B(layout, level, index),
                .level = level,
                .index = index,
            };
    }
    *group = made;
    return TXS_OK;
}

enum txs_status txs_group_allocate(struct txs_groups *groups, const struct txs_layout *layout,
                                   const struct txs_extents *extents, struct txs_group **group)
{
    TXS_TRY(allocate(layout, group));
    struct txs_watch *watch = &(*group)->watch;
    txs_count_overhead(groups->context, bookkeeping_B(*group));
    watch->summary = txs_slabs_take(&groups->summaries, sizeof *watch->summary);
    enum txs_status status = watch->summary ? txs_extents_copy(&watch->extents, extents) : TXS_ERR_NO_MEMORY;
    if (status == TXS_OK)
        status = txs_extents_irregular(extents, &(*group)->irregular);
    if (status == TXS_OK) {
        txs_group_use(groups, *group);
        txs_lock(groups->context);
        status = txs_watch_link_locked(groups->ownership, watch);
        txs_unlock(groups->context);
    }
    if (status != TXS_OK)
        txs_group_free(groups, *group);
    return status;
}

void txs_group_set_scale(struct txs_groups *groups, struct txs_group *group, uint32_t scale)
{
    if (group->scale != TXS_SCALE_ONE)
        DL_DELETE2(groups->scaled, group, prev_scaled, next_scaled);
    if (scale != TXS_SCALE_ONE)
        DL_APPEND2(groups->scaled, group, prev_scaled, next_scaled);
    txs_count(groups->context, TXS_COUNT_LIVE_SCALED_GROUPS,
              (uint64_t)(scale != TXS_SCALE_ONE) - (group->scale != TXS_SCALE_ONE));
    group->scale = scale;
    group->has_detail = scale > TXS_SCALE_ONE && group->rendered;
}

void txs_group_free(struct txs_groups *groups, struct txs_group *group)
{
    assert(!group->storage && !group->views && !group->readbacks && !group->ref_count);
    txs_group_set_scale(groups, group, TXS_SCALE_ONE);
    txs_lock(groups->context);
    for (struct txs_slice *slice = group->slices; slice < group->slices + group->slice_count; slice++) {
        if (txs_slice_is_unsignalled(groups, slice))
            DL_DELETE(groups->unsignalled, slice);
        txs_slice_drop_dormant_locked(groups, slice);
        free(slice->hashes);
        free(slice->partial ? slice->partial->unrecorded.items : NULL);
        free(slice->partial);
    }
    txs_watch_unlink_locked(groups->ownership, &group->watch, false);
    // This only opens pages. If it fails, they open when they fault.
    (void)txs_memory_commit_locked(groups->context->memory);
    txs_unlock(groups->context);
    txs_count_overhead(groups->context, 0 - bookkeeping_B(group));
    if (group->watch.summary) {
        group->watch.summary->version++;
        txs_slabs_give_back(&groups->summaries, group->watch.summary);
    }
    free(group->watch.extents.items);
    free(group);
}

uint64_t txs_group_address(const struct txs_group *group)
{
    struct txs_extent first;
    return txs_extents_first_mapped(&group->watch.extents, 0, &first) ? first.address : TXS_UNMAPPED;
}
