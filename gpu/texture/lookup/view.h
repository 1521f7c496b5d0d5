// A view is what a description resolves to in one address space: some slices of a group, and a host object.
// Thread: GPU.
#pragma once

#include "gpu/texture/lookup/state.h"
#include "support/table.h"

enum txs_view_use {
    TXS_VIEW_SAMPLED,
    TXS_VIEW_ATTACHED, // It is bound by level and layer, so it may be one slice of a volume.
    TXS_VIEW_SNAPSHOT,
};

struct txs_view_key {
    struct txs_texture_desc desc;
    uint64_t space_serial;
    uint8_t use;            // enum txs_view_use
    uint8_t skipped_levels; // No lookup reaches so many of its first levels, so they are not loaded.
    uint16_t guest_format;  // This is the guest's enum txs_format, if the description was fitted to a shader.
    uint16_t first_layer;   // An attachment of several layers has an object with just those.
    uint16_t layer_count;
};

// Its memory is only ever reused for another view, so a pointer with a serial is a weak reference.
struct txs_view {
    uint32_t serial;
    txs_object own_object;       // It is zero if the group's storage serves.
    uint8_t mismatches;          // enum txs_mismatch
    uint8_t storage_flags;       // These enum txs_storage_flags hold for the view's own format.
    uint64_t mapping_generation; // At this generation of the space, `extents` still held.
    uint64_t current_gen;        // Its loaded slices are current up to this one. It is zero before a load.
    uint64_t aspect_version; // A snapshot has the aspect that it samples as of this version of its source.
    struct txs_subresource range;
    struct txs_view_key key;
    UT_hash_handle hh;
    struct txs_binding binding;
    struct txs_extents extents;   // They are empty if they are just its group's.
    uint64_t observed;            // This is the observer's.
    struct txs_view *prev, *next; // It is linked in its group, or among the retired ones.
};

struct txs_view_ref {
    struct txs_view *view;
    uint32_t serial;
};

static inline struct txs_view_ref txs_view_ref(struct txs_view *view)
{
    return (struct txs_view_ref){view, view->serial};
}

static inline struct txs_subresource txs_view_loaded_range(const struct txs_view *view)
{
    struct txs_subresource loaded = view->range;
    uint32_t skipped = txs_min32(view->key.skipped_levels, loaded.level_count - 1);
    loaded.first_level += skipped;
    loaded.level_count -= skipped;
    return loaded;
}

static inline const struct txs_extents *txs_view_extents(const struct txs_view *view)
{
    return view->extents.count ? &view->extents : &view->range.group->watch.extents;
}

// Returns NULL if the view is gone.
static inline struct txs_view *txs_view_deref(struct txs_view_ref ref)
{
    return ref.view && ref.view->serial == ref.serial ? ref.view : NULL;
}

static inline struct txs_binding txs_sized_binding(uint32_t width_px, uint32_t height_px)
{
    return (struct txs_binding){.width_px = width_px,
                                .height_px = height_px,
                                .host_width_px = width_px,
                                .host_height_px = height_px,
                                .scale = 1,
                                .layer_count = 1,
                                .level_count = 1,
                                .samples = 1,
                                .host_samples = 1,
                                .scale_x = {1, 1},
                                .scale_y = {1, 1}};
}

// Gives a binding the sizes and the scale of one level of a group.
static inline void txs_bind_level(struct txs_binding *binding, const struct txs_group *group, uint32_t level)
{
    binding->width_px = binding->host_width_px = group->levels[level].width_px;
    binding->height_px = binding->host_height_px = group->levels[level].height_px;
    if (group->scale == TXS_SCALE_ONE)
        return;
    binding->host_width_px = txs_host_size(group->scale, group->desc.width_px, level);
    binding->host_height_px = txs_host_size(group->scale, group->desc.height_px, level);
    binding->scale = (float)group->scale / TXS_SCALE_ONE;
    binding->scale_x = txs_level_ratio(group->scale, group->desc.width_px, level);
    binding->scale_y = txs_level_ratio(group->scale, group->desc.height_px, level);
}

static inline struct txs_binding txs_level_binding(const struct txs_group *group, uint32_t level)
{
    struct txs_binding binding = txs_sized_binding(0, 0);
    txs_bind_level(&binding, group, level);
    return binding;
}

bool txs_view_check_mapping(struct txs_view *view, struct txs_space *space);

// Says whether its addresses still lead to the same guest memory.
static inline bool txs_view_is_mapped(struct txs_view *view, struct txs_space *space)
{
    return view->mapping_generation ==
               atomic_load_explicit(&txs_space_head(space)->generation, memory_order_acquire) ||
           txs_view_check_mapping(view, space);
}

// Takes it out of every lookup. Its host object lasts for as long as the present operation uses its group.
void txs_view_retire(struct txs_finder *finder, struct txs_view *view);

// Destroys its host object. The next lookup that finds the view makes another.
void txs_view_drop_object(struct txs_finder *finder, struct txs_view *view);

// Destroys a view that no lookup can find, and keeps its memory for the next.
void txs_view_recycle(struct txs_finder *finder, struct txs_view *view);

// Destroys the views that were retired while in use.
void txs_views_collect(struct txs_finder *finder);

// The budget counts this for a view that has a host object, which is about what drivers take.
#define TXS_HOST_VIEW_B 2048

static inline void txs_view_drop_extents(struct txs_view *view)
{
    free(view->extents.items);
    view->extents = (struct txs_extents){0};
}
