#include "gpu/texture/lookup/find.h"

#include "gpu/descriptors/fit_sampler.h"
#include "gpu/descriptors/fit_texture.h"
#include "gpu/descriptors/format.h"
#include "gpu/descriptors/layout.h"
#include "gpu/texture/device/objects.h"
#include "gpu/texture/group/remap.h"
#include "gpu/texture/layout/extents.h"
#include "gpu/texture/lookup/compatible_overlap.h"
#include "gpu/texture/lookup/create.h"
#include "gpu/texture/lookup/evict.h"

// A view is not told when its addresses are unmapped or its space is destroyed, so the number of a group's
// views is limited, by a constant plus a share for each slice.
#define MAX_VIEWS 1024
#define MAX_VIEWS_PER_SLICE 8

// A sampled texture of this size that lies wholly in a hole is a leftover header, and not worth an eviction.
#define JUNK_TEXTURE_B (128 * TXS_MIB)

static enum txs_status translate(struct txs_view *view, struct txs_space *space, uint64_t size_B)
{
    view->mapping_generation = txs_space_head(space)->generation;
    return txs_space_translate(space, (struct txs_range){view->key.desc.address, size_B}, &view->extents);
}

static enum txs_status find_group(struct txs_finder *finder, struct txs_view *view,
                                  const struct txs_layout *layout)
{
    bool snapshot = view->key.use == TXS_VIEW_SNAPSHOT;
    if (!snapshot && txs_overlap_find_parent(finder, layout, &view->extents,
                                             view->key.use == TXS_VIEW_ATTACHED, &view->range))
        return TXS_OK;
    if (view->key.use == TXS_VIEW_SAMPLED && layout->size_B >= JUNK_TEXTURE_B &&
        txs_live_B(finder) + layout->size_B > finder->context->params.budget_B &&
        !txs_extents_hull(&view->extents).size_B)
        return txs_fail(finder->context->log, TXS_ERR_ADDRESS,
                        "no part of the %ux%u texture at 0x%" PRIx64 " is mapped", layout->desc.width_px,
                        layout->desc.height_px, layout->desc.address);
    struct txs_group *group;
    enum txs_status status = txs_group_create(finder, layout, &view->extents,
                                              snapshot ? TXS_GROUP_SNAPSHOT : TXS_GROUP_SHARED, &group);
    if (status == TXS_ERR_UNSUPPORTED)
        return txs_fail(finder->context->log, status,
                        "the driver has no %s texture of %ux%u with %u slices and %u samples",
                        txs_describe_format(layout->desc.format)->name, layout->desc.width_px,
                        layout->desc.height_px, layout->levels[0].slices, layout->desc.samples);
    TXS_TRY(status);
    txs_overlap_absorb(finder, group);
    txs_view_drop_extents(view);
    view->range = (struct txs_subresource){group, 0, layout->desc.levels, 0, layout->levels[0].slices};
    return TXS_OK;
}

// Describes the host view that a description needs. An attachment names its level and layer when it is bound,
// so it takes as much of the storage as it can, which is mostly the storage itself.
static struct txs_view_desc host_view(const struct txs_view *view, const struct txs_texture_desc *desc)
{
    const struct txs_group *group = view->range.group;
    bool volume = group->desc.target == TXS_TARGET_3D;
    struct txs_view_desc host = {
        .storage = group->storage,
        .format = desc->format,
        .target = desc->target,
        .first_level = view->range.first_level,
        .level_count = view->range.level_count,
        .first_layer = volume ? 0 : view->range.first_slice,
        .layer_count = volume ? 1 : view->range.slice_count,
        .flags = desc->flags & TXS_TEXTURE_SAMPLE_STENCIL,
    };
    memcpy(host.swizzle, desc->swizzle, sizeof host.swizzle);
    if (view->key.use != TXS_VIEW_ATTACHED)
        return host;
    host.first_level = 0;
    host.level_count = group->desc.levels;
    if (view->key.layer_count) {
        host.target = txs_target_is_cube(desc->target) && view->key.layer_count % TXS_CUBE_FACES
                          ? TXS_TARGET_2D_ARRAY
                          : desc->target;
        host.first_layer += view->key.first_layer;
        host.layer_count = view->key.layer_count;
    } else if (desc->target == TXS_TARGET_2D && (volume || desc->format == group->desc.format)) {
        host.target = group->desc.target;
        host.first_layer = 0;
        host.layer_count = group->desc.layers;
    }
    return host;
}

// Headers spell out that a missing colour is zero and a missing alpha one, as they are without a swizzle. But
// a host may hold depths, and sRGB texels of a few components, in a wider format.
static bool needs_swizzle(const struct txs_view_desc *host)
{
    const struct txs_format_info *info = txs_describe_format(host->format);
    bool may_be_wider = info->family == TXS_FAMILY_DEPTH_STENCIL ||
                        (info->family == TXS_FAMILY_COLOR && info->numeric == TXS_NUMERIC_SRGB);
    for (uint32_t i = 0; i < TXS_LENGTH(host->swizzle); i++) {
        bool is_default = !may_be_wider && !txs_has_component(host->format, i) &&
                          host->swizzle[i] == (i == 3 ? TXS_SWIZZLE_ONE : TXS_SWIZZLE_ZERO);
        if (host->swizzle[i] != TXS_SWIZZLE_IDENTITY && host->swizzle[i] != TXS_SWIZZLE_R + i && !is_default)
            return true;
    }
    return false;
}

static bool is_whole_storage(const struct txs_view_desc *host, const struct txs_group *group)
{
    return host->format == group->desc.format && host->target == group->desc.target &&
           host->level_count == group->desc.levels && host->layer_count == group->desc.layers &&
           !host->flags && !needs_swizzle(host);
}

static enum txs_status create_object(struct txs_finder *finder, struct txs_view *view,
                                     const struct txs_texture_desc *desc)
{
    const struct txs_group *group = view->range.group;
    struct txs_view_desc host = host_view(view, desc);
    bool is_buffer = desc->target == TXS_TARGET_BUFFER;
    if (!is_buffer && !is_whole_storage(&host, group)) {
        TXS_TRY(TXS_CREATE_OBJECT(finder->device, create_view, &view->own_object, &host));
        txs_count(finder->context, TXS_COUNT_VIEWS_CREATED, 1);
        txs_count_overhead(finder->context, TXS_HOST_VIEW_B);
    }
    view->binding = txs_level_binding(group, view->range.first_level);
    view->binding.object = view->own_object ? view->own_object : group->storage;
    view->binding.format = host.format;
    view->binding.guest_format = view->key.guest_format ? view->key.guest_format : host.format;
    view->binding.flags = host.flags ? TXS_BINDING_STENCIL : 0;
    if (is_buffer) {
        view->binding.buffer = (struct txs_range){desc->address, group->size_B};
        view->binding.flags = !txs_is_buffer_format(view->binding.guest_format) ? TXS_BINDING_RAW_IMAGE : 0;
        memcpy(view->binding.outputs, desc->swizzle, sizeof desc->swizzle);
    }
    view->binding.layer_count = view->range.slice_count;
    view->binding.level_count = (uint8_t)view->range.level_count;
    view->binding.number = (uint8_t)txs_number_of(desc);
    view->binding.samples = desc->samples;
    view->binding.host_samples = group->traits.flags & TXS_STORAGE_SAMPLES_AS_TEXELS ? 1 : desc->samples;
    view->storage_flags = (uint8_t)txs_traits_as(finder, group, desc->format).flags;
    if (view->storage_flags & TXS_STORAGE_SPREADS_ALPHA && txs_has_only_alpha(desc))
        view->binding.flags |= TXS_BINDING_ALPHA_ONLY;
    view->mismatches = txs_texture_mismatches(desc, view->storage_flags);
    view->binding.target = host.target;
    view->binding.level = view->range.first_level - host.first_level;
    view->binding.layer = view->range.first_slice - host.first_layer;
    return TXS_OK;
}

static enum txs_status resolve(struct txs_finder *finder, struct txs_space *space, struct txs_view *view)
{
    struct txs_layout layout;
    TXS_TRY((view->key.desc.target == TXS_TARGET_BUFFER ? txs_buffer_layout_init : txs_layout_init)(
        &layout, &view->key.desc, finder->context->log));
    TXS_TRY(translate(view, space, layout.size_B));
    TXS_TRY(find_group(finder, view, &layout));
    txs_group_use(finder->groups, view->range.group);
    view->range.first_level += layout.desc.first_level;
    view->range.level_count = layout.desc.level_count;
    view->range.slice_count = layout.levels[layout.desc.first_level].slices;
    return create_object(finder, view, &layout.desc);
}

static enum txs_status create(struct txs_finder *finder, struct txs_space *space,
                              const struct txs_view_key *key, unsigned hash, struct txs_view **view)
{
    struct txs_view *made = txs_slabs_take(&finder->view_slabs, sizeof *made);
    if (!made)
        return TXS_ERR_NO_MEMORY;
    *made = (struct txs_view){.serial = made->serial, .key = *key};
    txs_count_overhead(finder->context, sizeof *made);
    enum txs_status status = resolve(finder, space, made);
    if (status == TXS_OK && made->own_object)
        status = txs_evict_for(finder, 0);
    if (status == TXS_OK) {
        HASH_ADD_BYHASHVALUE(hh, finder->views, key, sizeof *key, hash, made);
        status = TXS_WAS_ADDED(made) ? TXS_OK : TXS_ERR_NO_MEMORY;
    }
    if (status != TXS_OK) {
        txs_view_recycle(finder, made);
        return status;
    }
    struct txs_group *group = made->range.group;
    DL_APPEND(group->views, made);
    if (++group->view_count > MAX_VIEWS + MAX_VIEWS_PER_SLICE * group->slice_count)
        txs_view_retire(finder, group->views);
    *view = made;
    return TXS_OK;
}

// The view's group has a new storage.
__attribute__((cold)) static enum txs_status renew_object(struct txs_finder *finder, struct txs_view *view)
{
    struct txs_layout layout;
    TXS_TRY(txs_layout_init(&layout, &view->key.desc, finder->context->log));
    return create_object(finder, view, &layout.desc);
}

static bool follow_remap(struct txs_finder *finder, struct txs_space *space, struct txs_view *view)
{
    struct txs_group *group = view->range.group;
    if (view->extents.count || !txs_group_can_move(finder->groups, group))
        return false;
    bool moved = translate(view, space, group->size_B) == TXS_OK &&
                 txs_group_move(finder->groups, group, &view->extents) == TXS_OK;
    txs_view_drop_extents(view);
    return moved;
}

enum txs_status txs_view_find(struct txs_finder *finder, struct txs_space *space, struct txs_view_key *key,
                              struct txs_view **view)
{
    key->space_serial = txs_space_head(space)->serial;
    unsigned hash;
    struct txs_view *found;
    HASH_VALUE(key, sizeof *key, hash);
    HASH_FIND_BYHASHVALUE(hh, finder->views, key, sizeof *key, hash, found);
    if (found && (txs_view_is_mapped(found, space) || follow_remap(finder, space, found))) {
        txs_group_use(finder->groups, found->range.group);
        *view = found;
        return found->binding.object ? TXS_OK : renew_object(finder, found);
    }
    if (found)
        txs_view_retire(finder, found);
    return create(finder, space, key, hash, view);
}
