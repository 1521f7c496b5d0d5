#include "gpu/texture/lookup/compatible_overlap.h"

#include "gpu/descriptors/format.h"
#include "gpu/texture/layout/extents.h"
#include "gpu/texture/lookup/retire.h"

// This many idle groups may lie under a new one. Transient targets come back in turn and are worth keeping,
// but a texture whose memory the guest has refilled hardly ever does.
#define MAX_ALIASES 64
#define MAX_REPLACED_ALIASES 2

// A shape is a texture's layout in its memory, whether it has a group yet or not.
struct shape {
    const struct txs_texture_desc *desc;
    const struct txs_level_layout *levels;
    uint64_t layer_stride_B;
    uint64_t size_B;
    const struct txs_extents *extents;
};

// Finds the offset in a group at which something starts, given one of its mapped extents.
static bool find_start(const struct txs_group *group, struct txs_extent mapped, uint64_t *start_B)
{
    return txs_extents_locate(&group->watch.extents, mapped, start_B) && *start_B < group->size_B;
}

static const struct txs_slice *slice_starting_at(const struct txs_group *group, uint64_t offset_B)
{
    for (uint32_t level = 0; level < group->desc.levels; level++) {
        uint32_t count = txs_group_slices_up_to(group, level, offset_B);
        if (count && txs_group_slice(group, level, count - 1)->offset_B == offset_B)
            return txs_group_slice(group, level, count - 1);
    }
    return NULL;
}

struct txs_storage_traits txs_traits_as(struct txs_finder *finder, const struct txs_group *group,
                                        enum txs_format format)
{
    if (format == group->desc.format)
        return group->traits;
    struct txs_storage_desc desc = txs_storage_desc(&group->desc, group->levels);
    struct txs_storage_traits traits;
    desc.format = format;
    return TXS_BACKEND(finder->device, describe, &desc, &traits) == TXS_OK ? traits
                                                                           : (struct txs_storage_traits){0};
}

static bool can_view_as(struct txs_finder *finder, const struct txs_group *group, enum txs_format format)
{
    struct txs_storage_traits traits = txs_traits_as(finder, group, format);
    return format == group->desc.format ||
           (traits.view_class && traits.view_class == group->traits.view_class &&
            !((traits.flags | group->traits.flags) & TXS_STORAGE_DECODED));
}

// The last levels of any array are square, but a host makes cubes only from a storage that could be cubes
// itself.
static bool can_view_as_cubes(struct txs_finder *finder, const struct txs_group *group)
{
    struct txs_storage_desc desc = txs_storage_desc(&group->desc, group->levels);
    struct txs_storage_traits traits;
    desc.target = TXS_TARGET_CUBE;
    desc.slices = TXS_CUBE_FACES;
    return desc.width_px == desc.height_px && TXS_BACKEND(finder->device, describe, &desc, &traits) == TXS_OK;
}

static bool levels_line_up(const struct shape *child, const struct txs_group *parent,
                           const struct txs_slice *first)
{
    bool volume = child->desc->target == TXS_TARGET_3D;
    if (first->level + child->desc->levels > parent->desc.levels ||
        (child->desc->layers > 1 && child->layer_stride_B != parent->layer_stride_B))
        return false;
    for (uint32_t level = 0; level < child->desc->levels; level++) {
        const struct txs_level_layout *ours = &child->levels[level];
        const struct txs_level_layout *theirs = &parent->levels[first->level + level];
        if (memcmp(&ours->plane, &theirs->plane, sizeof ours->plane) != 0 ||
            ours->width_px != theirs->width_px || ours->height_px != theirs->height_px ||
            first->index + ours->slices > theirs->slices ||
            ours->offset_B != theirs->offset_B - parent->levels[first->level].offset_B ||
            (volume &&
             (ours->slices != theirs->slices || ours->block_depth_log2 != theirs->block_depth_log2)))
            return false;
    }
    return true;
}

// Returns the slice of `parent` at which `child` starts, if all of it fits.
static const struct txs_slice *fit(struct txs_finder *finder, const struct shape *child,
                                   const struct txs_group *parent, bool attached)
{
    bool slice_of_volume = attached && parent->desc.target == TXS_TARGET_3D &&
                           child->desc->target == TXS_TARGET_2D && child->desc->levels == 1;
    struct txs_extent mapped;
    uint64_t start_B;
    bool has_buffer = child->desc->target == TXS_TARGET_BUFFER || parent->desc.target == TXS_TARGET_BUFFER;
    if (child->desc->samples != parent->desc.samples ||
        (has_buffer &&
         (child->desc->target != parent->desc.target || child->desc->format != parent->desc.format)) ||
        (txs_target_dimensions(child->desc->target) != txs_target_dimensions(parent->desc.target) &&
         !slice_of_volume) ||
        !txs_extents_first_mapped(child->extents, 0, &mapped) || !find_start(parent, mapped, &start_B))
        return NULL;
    const struct txs_slice *first = slice_starting_at(parent, start_B);
    // The child's own padding may reach past the parent's end.
    uint64_t shared_B = txs_min64(child->size_B, parent->size_B - start_B);
    return first && levels_line_up(child, parent, first) &&
                   txs_extents_equal(child->extents, 0, &parent->watch.extents, start_B, shared_B) &&
                   can_view_as(finder, parent, child->desc->format) &&
                   (!txs_target_is_cube(child->desc->target) || can_view_as_cubes(finder, parent))
               ? first
               : NULL;
}

// Returns the next group in a chunk's list that takes views and has a given page.
static struct txs_group *next_candidate_locked(const struct txs_link **link, uint64_t address)
{
    txs_page_mask page = txs_chunk_pages(address / TXS_CHUNK_B, (struct txs_range){address, 1});
    while (*link) {
        struct txs_group *group = (*link)->pages & page ? txs_group_of(*link) : NULL;
        *link = (*link)->next;
        if (group && group->role == TXS_GROUP_SHARED)
            return group;
    }
    return NULL;
}

bool txs_overlap_find_parent(struct txs_finder *finder, const struct txs_layout *layout,
                             const struct txs_extents *extents, bool attached, struct txs_subresource *range)
{
    struct txs_extent mapped;
    if (!txs_extents_first_mapped(extents, 0, &mapped))
        return false;
    const struct shape child = {&layout->desc, layout->levels, layout->layer_stride_B, layout->size_B,
                                extents};
    const struct txs_slice *first = NULL;
    txs_lock(finder->context);
    const struct txs_link *link = txs_ownership_links_locked(finder->ownership, mapped.address / TXS_CHUNK_B);
    for (const struct txs_group *parent; !first && (parent = next_candidate_locked(&link, mapped.address));) {
        // Without views, only another description of the same texture shares its group.
        if (txs_uses(finder->context, TXS_SHORTCUT_VIEWS) ||
            (parent->desc.format == layout->desc.format && parent->desc.target == layout->desc.target &&
             parent->desc.levels == layout->desc.levels &&
             parent->levels[0].slices == layout->levels[0].slices))
            first = fit(finder, &child, parent, attached);
    }
    txs_unlock(finder->context);
    if (first)
        *range = (struct txs_subresource){first->group, first->level, layout->desc.levels, first->index,
                                          layout->levels[0].slices};
    return first;
}

static bool has_rows_of(const struct txs_slice *slice, const struct txs_layout *layout)
{
    struct txs_plane plane = *txs_slice_plane(slice);
    plane.width_B = layout->levels[0].plane.width_B;
    return !memcmp(&plane, &layout->levels[0].plane, sizeof plane) &&
           slice->group->desc.samples == layout->desc.samples &&
           slice->group->el_size_B == txs_describe_format(layout->desc.format)->el_size_B;
}

const struct txs_slice *txs_overlap_find_rows(struct txs_finder *finder, const struct txs_layout *layout,
                                              uint64_t address)
{
    const struct txs_slice *latest = NULL;
    txs_lock(finder->context);
    const struct txs_link *link = txs_ownership_links_locked(finder->ownership, address / TXS_CHUNK_B);
    for (const struct txs_group *group; (group = next_candidate_locked(&link, address));) {
        uint64_t start_B;
        if ((latest && group->watch.summary->used_tick <= latest->group->watch.summary->used_tick) ||
            !find_start(group, (struct txs_extent){.address = address}, &start_B))
            continue;
        const struct txs_slice *slice = slice_starting_at(group, start_B);
        if (slice && has_rows_of(slice, layout))
            latest = slice;
    }
    txs_unlock(finder->context);
    return latest;
}

// `start_B` is where the window starts in the group.
static bool find_window(const struct txs_group *group, uint64_t start_B, const struct txs_window *window,
                        struct txs_patch *patch)
{
    uint64_t first_B = start_B + txs_plane_offset_B(&window->plane, window->rect.x_B, window->rect.y_el);
    for (uint32_t level = 0; level < group->desc.levels; level++) {
        // The slices of one block interleave, so any of them may hold the first byte.
        uint32_t index = txs_group_slices_up_to(group, level, first_B);
        for (uint32_t tries = 1U << group->levels[level].block_depth_log2; index && tries; tries--) {
            patch->slice = txs_group_slice(group, level, --index);
            if (txs_plane_find_rect(txs_slice_plane(patch->slice), first_B - patch->slice->offset_B,
                                    &window->plane, window->rect, &patch->rect))
                return patch->rect.x_B % group->el_size_B == 0 && patch->rect.width_B % group->el_size_B == 0;
        }
    }
    return false;
}

static bool is_writable(const struct txs_group *group)
{
    return !(group->traits.flags & (TXS_STORAGE_DECODED | TXS_STORAGE_ONLY_LOADED));
}

static bool find_patch(struct txs_finder *finder, const struct txs_surface *surface, enum txs_format format,
                       bool writable, struct txs_patch *patch)
{
    struct txs_window window = txs_plane_window(&surface->plane, surface->rect);
    uint64_t window_B = surface->offset_B + window.offset_B;
    struct txs_extent mapped;
    if (!txs_extents_first_mapped(surface->extents, window_B, &mapped))
        return false;
    mapped.offset_B -= window_B;

    patch->slice = NULL;
    txs_lock(finder->context);
    const struct txs_link *link = txs_ownership_links_locked(finder->ownership, mapped.address / TXS_CHUNK_B);
    for (const struct txs_group *group; (group = next_candidate_locked(&link, mapped.address));) {
        struct txs_patch found;
        uint64_t start_B;
        if (group->desc.samples == 1 && group->desc.target != TXS_TARGET_BUFFER &&
            is_writable(group) == writable &&
            (!patch->slice ||
             group->watch.summary->used_tick > patch->slice->group->watch.summary->used_tick) &&
            find_start(group, mapped, &start_B) && find_window(group, start_B, &window, &found) &&
            txs_extents_equal(surface->extents, window_B, &group->watch.extents, start_B, window.size_B) &&
            (!format ||
             (txs_target_dimensions(group->desc.target) == 2 && can_view_as(finder, group, format))))
            *patch = found;
    }
    txs_unlock(finder->context);
    return patch->slice;
}

bool txs_overlap_find_patch(struct txs_finder *finder, const struct txs_surface *surface,
                            enum txs_format format, struct txs_patch *patch)
{
    return find_patch(finder, surface, format, true, patch);
}

bool txs_overlap_find_unwritable_patch(struct txs_finder *finder, const struct txs_surface *surface,
                                       struct txs_patch *patch)
{
    return find_patch(finder, surface, TXS_FORMAT_NONE, false, patch);
}

struct neighbours {
    TXS_ARRAY(struct txs_group *);
};

// Lists the groups that share bytes with one. Without memory the list is short, which only loses a shortcut.
static void find_neighbours(struct txs_finder *finder, struct txs_group *group, struct neighbours *neighbours)
{
    struct txs_range hull = txs_extents_hull(&group->watch.extents);
    group->search = ++finder->search;
    txs_lock(finder->context);
    for (const struct txs_link *ours = group->watch.links;
         ours < group->watch.links + group->watch.link_count; ours++) {
        const struct txs_link *link;
        DL_FOREACH (txs_ownership_links_locked(finder->ownership, ours->chunk), link) {
            struct txs_group *other = link->pages & ours->pages ? txs_group_of(link) : NULL;
            if (!other || other->search == finder->search)
                continue;
            other->search = finder->search;
            if (txs_range_intersect(hull, txs_extents_hull(&other->watch.extents)).size_B)
                (void)TXS_PUSH(neighbours, other);
        }
    }
    txs_unlock(finder->context);
}

// This counts some groups, and tracks the least recently used of them.
struct oldest {
    struct txs_group *group;
    uint32_t count;
};

// A group that owns bytes cannot go, and must not shield the younger ones that can.
static void consider(struct txs_finder *finder, struct oldest *oldest, struct txs_group *group)
{
    oldest->count++;
    if (oldest->group && group->watch.summary->used_tick >= oldest->group->watch.summary->used_tick)
        return;
    txs_lock(finder->context);
    if (!group->watch.owned_B)
        oldest->group = group;
    txs_unlock(finder->context);
}

void txs_overlap_absorb(struct txs_finder *finder, struct txs_group *group)
{
    TXS_SCOPED struct neighbours neighbours = {0};
    struct oldest replaced = {0};
    struct oldest idle = {0};
    find_neighbours(finder, group, &neighbours);
    TXS_EACH (each, &neighbours) {
        struct txs_group *other = *each;
        const struct shape child = {&other->desc, other->levels, other->layer_stride_B, other->size_B,
                                    &other->watch.extents};
        // A merge moves no bytes: the old group keeps what it owns, and the new one loads that when it is
        // used.
        if (txs_uses(finder->context, TXS_SHORTCUT_VIEWS) && group->role == TXS_GROUP_SHARED &&
            other->role == TXS_GROUP_SHARED && fit(finder, &child, group, true)) {
            txs_group_retire(finder, other);
            txs_count(finder->context, TXS_COUNT_GROUPS_MERGED, 1);
        }
        if (other->role == TXS_GROUP_RETIRED) {
            txs_group_try_destroy(finder, other);
        } else if (!other->rendered && (!other->views || other->watch.memory_gen > other->loaded_gen)) {
            consider(finder, &replaced, other);
        } else if (!other->rendered || txs_watch_gen(&other->watch) > other->loaded_gen) {
            consider(finder, &idle, other);
        }
    }
    if (replaced.count > MAX_REPLACED_ALIASES)
        txs_group_try_destroy(finder, replaced.group);
    if (idle.count > MAX_ALIASES && idle.group)
        txs_group_try_destroy(finder, idle.group);
}
