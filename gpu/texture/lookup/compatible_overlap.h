// These rules say when a new description fits into a group that exists, and what becomes of the groups under
// a new one. They are only shortcuts. Overlaps that they reject stay coherent through
// clear_stale_writers_locked and the transfer routine. Thread: GPU.
#pragma once

#include "gpu/texture/group/slice.h"
#include "gpu/texture/lookup/state.h"

// Returns the traits that a group's storage would have in another format. They are zero if it could not be
// made so.
struct txs_storage_traits txs_traits_as(struct txs_finder *finder, const struct txs_group *group,
                                        enum txs_format format);

// Finds a group that has all of a layout among its slices. `attached` allows one slice of a volume.
bool txs_overlap_find_parent(struct txs_finder *finder, const struct txs_layout *layout,
                             const struct txs_extents *extents, bool attached, struct txs_subresource *range);

// Finds a slice of one sample that holds a surface in whole elements, and in a format of its own, which a
// `format` other than TXS_FORMAT_NONE must be able to view.
bool txs_overlap_find_patch(struct txs_finder *finder, const struct txs_surface *surface,
                            enum txs_format format, struct txs_patch *patch);

// Does the same among the storages that the other leaves out, since an engine cannot write them in place.
bool txs_overlap_find_unwritable_patch(struct txs_finder *finder, const struct txs_surface *surface,
                                       struct txs_patch *patch);

// Finds the most recently used slice that starts at a backing address and has the rows of a layout's first
// level, though perhaps another width. Returns NULL if there is none.
const struct txs_slice *txs_overlap_find_rows(struct txs_finder *finder, const struct txs_layout *layout,
                                              uint64_t address);

// Merges into a new group those that fit into it, and drops aliases that have died.
void txs_overlap_absorb(struct txs_finder *finder, struct txs_group *group);
