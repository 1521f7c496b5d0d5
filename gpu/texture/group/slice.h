// These functions say where a slice lies, in guest memory and in its storage.
#pragma once

#include "gpu/texture/group/group.h"
#include "gpu/texture/layout/surface.h"

static inline struct txs_slice *txs_slice_of(struct txs_handle *owner)
{
    return TXS_CONTAINER(owner, struct txs_slice, handle);
}

static inline const struct txs_plane *txs_slice_plane(const struct txs_slice *slice)
{
    return &slice->group->levels[slice->level].plane;
}

static inline struct txs_rect txs_slice_rect(const struct txs_slice *slice)
{
    return txs_plane_rect(txs_slice_plane(slice));
}

static inline struct txs_surface txs_slice_surface(const struct txs_slice *slice, struct txs_rect rect)
{
    return (struct txs_surface){&slice->group->watch.extents, slice->offset_B, *txs_slice_plane(slice), rect};
}

// Returns the offsets in their group from a rectangle's first byte in one slice to its last in a later one of
// the same level.
static inline struct txs_range txs_slices_offsets(const struct txs_slice *first, const struct txs_slice *last,
                                                  struct txs_rect rect)
{
    struct txs_window window = txs_plane_window(txs_slice_plane(first), rect);
    return txs_range_between(first->offset_B + window.offset_B,
                             last->offset_B + window.offset_B + window.size_B);
}

// Returns the offsets in its group from its first byte to its last.
static inline struct txs_range txs_slice_offsets(const struct txs_slice *slice)
{
    return txs_slices_offsets(slice, slice, txs_slice_rect(slice));
}

// A slice with padding, or one that interleaves with others of its volume, has a great many pieces. This
// gives the one stretch from its first byte to its last, whose owners are quicker to look up. It fails for
// any other slice, and for a group that may own bytes.
static inline bool txs_slice_in_slab(const struct txs_slice *slice, struct txs_surface *slab)
{
    const struct txs_group *group = slice->group;
    uint64_t size_B = txs_slice_offsets(slice).size_B;
    *slab = txs_linear_surface(&group->watch.extents, slice->offset_B, (uint32_t)size_B);
    return !group->rendered && size_B > txs_rect_size_B(txs_slice_rect(slice)) && size_B <= UINT32_MAX;
}

static inline struct txs_region txs_slice_region(const struct txs_slice *slice, struct txs_rect rect)
{
    uint32_t el_size_B = slice->group->el_size_B;
    return (struct txs_region){slice->group->storage, slice->level,
                               rect.x_B / el_size_B,  rect.y_el,
                               slice->index,          rect.width_B / el_size_B,
                               rect.height_el,        1};
}

// A slice is intact while it owns every one of its bytes, as a render target usually does. Padding and the
// other slices of a volume cut those into a great many runs, none of which then needs a look.
static inline bool txs_slice_is_intact_locked(const struct txs_slice *slice)
{
    return !slice->group->irregular && slice->handle.owned_B == txs_rect_size_B(txs_slice_rect(slice));
}

// Says whether it has been written since the last signal.
static inline bool txs_slice_is_unsignalled(const struct txs_groups *groups, const struct txs_slice *slice)
{
    return slice->handle.written.gen > groups->ownership->signal_gen;
}

// Returns the blocks of its owner that hold a span.
static inline struct txs_rect txs_span_bounds(const struct txs_span *span)
{
    const struct txs_slice *owner = txs_slice_of(span->owner);
    return txs_plane_bounds(txs_slice_plane(owner),
                            (struct txs_range){span->owner_offset_B, span->extent.size_B},
                            owner->group->el_size_B);
}

// Says whether a span of a slice's footprint is that slice's own, and at that very place. With one page
// mapped twice, the slice may own it at another place.
static inline bool txs_span_is_own(const struct txs_span *span, const struct txs_slice *slice)
{
    return span->owner == &slice->handle && span->owner_offset_B == span->extent.offset_B;
}

// A patch is a rectangle of a slice, in whole elements.
struct txs_patch {
    struct txs_slice *slice;
    struct txs_rect rect;
};

static inline bool txs_patch_is_whole(struct txs_patch patch)
{
    return txs_rect_contains(patch.rect, txs_slice_rect(patch.slice));
}

static inline bool txs_patch_has_whole_elements(struct txs_patch patch)
{
    uint32_t el_size_B = patch.slice->group->el_size_B;
    return patch.rect.x_B % el_size_B == 0 && patch.rect.width_B % el_size_B == 0;
}

// Finds the patch of an intact slice that has exactly the bytes of a surface, in the same order. `first` is
// the span of the first of them.
bool txs_find_intact_patch_locked(const struct txs_groups *groups, const struct txs_surface *surface,
                                  struct txs_patch *patch, struct txs_span *first);

// Returns the offsets in its group of the padding between a layer's last slice and the next layer, with one
// byte of each. They are empty for any other slice. Such a gap is protected like the layers, since it would
// otherwise cost the host a request and two mappings.
struct txs_range txs_layer_gap(const struct txs_slice *last);

// Makes guest stores to a slice's pages trap, once that is committed.
void txs_slice_watch_locked(struct txs_groups *groups, const struct txs_slice *slice);

// Removes a slice's runs if they are dormant.
void txs_slice_drop_dormant_locked(struct txs_groups *groups, struct txs_slice *slice);

void txs_hashes_forget(struct txs_slice *slice);

// Lists the slice's own spans whose generations lie in (after_gen, last_gen], and reserves room to change
// them.
enum txs_status txs_select_own_spans_locked(struct txs_groups *groups, const struct txs_slice *slice,
                                            const struct txs_spans *spans, uint64_t after_gen,
                                            uint64_t last_gen, struct txs_extents *selected);

// Replaces `spans` with those of a surface. A nonzero `since_gen` leaves out those that are not newer.
enum txs_status txs_find_writes(struct txs_groups *groups, const struct txs_surface *surface,
                                uint64_t since_gen, struct txs_spans *spans);
