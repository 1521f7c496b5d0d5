// A texture group is one host storage with all its views. It owns a handle for each of its slices. Thread:
// GPU, unless a field says otherwise.
#pragma once

#include "gpu/texture/context/context.h"
#include "gpu/texture/layout/plane.h"
#include "gpu/texture/ownership/watch.h"
#include "support/slabs.h"

#define TXS_RELOADING UINT64_MAX

struct txs_groups {
    struct txs_context *context;
    struct txs_ownership *ownership;

    uint64_t tick;       // This counts operations. A group that has the present one's tick is in use.
    uint64_t array_tick; // The last tick at which a draw used an array. It counts for every group in one.
    struct txs_slabs summaries;
    struct txs_slice *unsignalled; // These slices have been written since the last signal.
    uint64_t latest_write;         // This is the sync number of the last of those writes.
    struct txs_group *scaled;      // These groups are not native.
};

// A slice keeps these so that scissored draws need not change the ownership every time.
struct txs_partial_writes {
    struct txs_rect owned; // While the slice is exclusive, it owns at least this.
    // Within that, these have been written since the last signal, and their runs do not show it yet.
    struct txs_rects unrecorded;
};

struct txs_slice {
    struct txs_handle handle;
    struct txs_group *group;
    uint64_t offset_B; // Its plane starts here in the group.
    uint32_t level;
    uint32_t index; // This counts layers, or z slices.

    // The storage holds all writes up to this generation, and its pages have been watched since. It is zero
    // at first.
    uint64_t current_gen;
    struct txs_hashes *hashes;
    struct txs_rect moved; // A remap has changed this part since then.
    struct txs_slice *prev, *next;

    bool is_listed;    // The present refresh has listed it.
    uint64_t observed; // This is the observer's.

    // The state lock guards the rest. The GPU thread reads without it the fields that only it changes.
    bool is_partly_served;              // An early access has flushed some of its runs since its last signal.
    uint8_t prefetches;                 // There have been so many since the last trial of its interest.
    struct txs_partial_writes *partial; // This is NULL until a write leaves a part out.
    struct txs_readback *readback;      // This is its latest copy in staging, if any.
    struct txs_rect interest;           // The guest has been reading this part.
    _Atomic uint16_t interest_signals;  // That part is prefetched at this many more signals.
    _Atomic uint16_t unread_signals;    // This counts its signals since the guest last read it.
    _Atomic uint16_t signals_before_read; // This was that count at the guest's last read.
};

enum txs_group_role {
    TXS_GROUP_SHARED,   // Other descriptions may view it, and it may be merged.
    TXS_GROUP_SNAPSHOT, // It is a copy for a feedback loop.
    TXS_GROUP_RETIRED,  // It was merged or evicted, and lives only until it owns nothing.
};

struct txs_group {
    bool rendered; // It has been a target.
    // It has holes or maps a page twice. After a write, its storage then differs from what the guest sees.
    bool irregular;
    enum txs_group_role role;
    struct txs_watch watch;
    struct txs_storage_traits traits;
    struct txs_texture_desc desc;
    uint64_t layer_stride_B;
    uint64_t size_B;
    uint32_t collected_tick; // The garbage collector last saw these low bits of its used_tick.
    uint32_t idle_since;     // They have not changed since this frame.
    uint32_t search;         // This search was the last to come across it.

    txs_object storage;       // After eviction this is zero, and readbacks hold what it still owns.
    uint64_t invalidated_gen; // At this generation its slices became stale without a write that says so.
    // These change whenever its depth, or its stencil, may have. No two groups have the same ones.
    uint64_t aspect_versions[2];
    uint64_t loaded_gen;    // At this generation some of it was last loaded or written.
    struct txs_view *views; // The oldest comes first.
    uint32_t view_count;
    uint32_t el_size_B;
    uint32_t slice_count;

    // These are for transfer/dynamic.c.
    uint32_t reloaded_frame;
    int8_t rewritten_frames; // It has been reloaded whole in so many frames in a row.
    bool is_unwatched;

    uint32_t scale;         // The storage has this, in 4096ths.
    uint32_t allowed_scale; // Once the policy has been asked, the scale stays between native and this.
    uint32_t asked_uses;    // This has a bit for each enum txs_scale_use that the policy has answered.
    bool wants_scale;
    _Atomic bool has_detail; // It is enlarged, and has been written since it was last loaded whole.
    struct txs_group *prev_scaled, *next_scaled;

    // The state lock guards these.
    uint32_t ref_count;        // Readbacks that are under way, and held frames, keep its storage alive.
    uint32_t readbacks;        // This counts its slices that have a readback.
    uint32_t accesses;         // This counts guest accesses that flushed it since its last signal.
    uint64_t accessed_address; // The latest of them went here.
    uint64_t flush_credit_B;   // Together they have cost about as much as a readback of this size.
    uint64_t reloaded; // Our latest reload into a slice that needed a flush has this sync number. It is
                       // TXS_RELOADING meanwhile.

    struct txs_group *prev, *next;
    struct txs_slice *slices; // They lie level by level.
    struct txs_level_layout levels[];
};

// A subresource is some slices of each of some levels of a group.
struct txs_subresource {
    struct txs_group *group;
    uint32_t first_level;
    uint32_t level_count;
    uint32_t first_slice;
    uint32_t slice_count; // A level with fewer gives those that it has.
};

static inline struct txs_slice *txs_group_slice(const struct txs_group *group, uint32_t level, uint32_t index)
{
    for (uint32_t above = 0; above < level; above++)
        index += group->levels[above].slices;
    return &group->slices[index];
}

// Steps through a subresource. It returns the first slice after NULL, and NULL after the last.
static inline struct txs_slice *txs_next_slice(const struct txs_subresource *range,
                                               const struct txs_slice *slice)
{
    const struct txs_group *group = range->group;
    if (slice && slice->index + 1 <
                     txs_min32(range->first_slice + range->slice_count, group->levels[slice->level].slices))
        return &group->slices[slice - group->slices + 1];
    uint32_t level = slice ? slice->level + 1 : range->first_level;
    return level < range->first_level + range->level_count ? txs_group_slice(group, level, range->first_slice)
                                                           : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `slice` is declared.
#define TXS_EACH_SLICE(slice, range)                                                                         \
    for (struct txs_slice *slice = txs_next_slice(range, NULL); slice; slice = txs_next_slice(range, slice))
// NOLINTEND(bugprone-macro-parentheses)

static inline struct txs_storage_desc txs_storage_desc(const struct txs_texture_desc *desc,
                                                       const struct txs_level_layout *levels)
{
    return (struct txs_storage_desc){.format = desc->format,
                                     .target = desc->target,
                                     .width_px = desc->width_px,
                                     .height_px = desc->height_px,
                                     .slices = levels[0].slices,
                                     .levels = desc->levels,
                                     .samples = desc->samples,
                                     // A pitch image is reloaded by single rows, not by GOBs.
                                     .flags = desc->pitch_B ? TXS_STORAGE_DESC_OFF_GRID : 0,
                                     .address = desc->address};
}

// Keeps a group from being evicted or destroyed during the present operation.
static inline void txs_group_use(struct txs_groups *groups, struct txs_group *group)
{
    group->watch.summary->used_tick = groups->tick;
}

static inline uint64_t txs_group_last_use(const struct txs_groups *groups, const struct txs_group *group)
{
    const struct txs_summary *summary = group->watch.summary;
    return txs_max64(summary->used_tick, summary->array_count ? groups->array_tick : 0);
}

static inline bool txs_group_is_in_use(const struct txs_groups *groups, const struct txs_group *group)
{
    return txs_group_last_use(groups, group) == groups->tick;
}

// Tells the group's own views that they must look at its slices again.
static inline void txs_group_invalidate_views_locked(struct txs_groups *groups, struct txs_group *group)
{
    group->watch.overlap_gen = group->invalidated_gen = groups->ownership->clock;
    txs_watch_invalidate_bindings(groups->ownership, &group->watch);
}

// Returns NULL if the link is a pool's.
static inline struct txs_group *txs_group_of(const struct txs_link *link)
{
    return link->watch->summary ? TXS_CONTAINER(link->watch, struct txs_group, watch) : NULL;
}

// Returns how many slices of a level start at or before an offset.
uint32_t txs_group_slices_up_to(const struct txs_group *group, uint32_t level, uint64_t offset_B);

// Returns the slices of a level that may have bytes among some offsets of their group.
struct txs_subresource txs_group_slices_in(struct txs_group *group, uint32_t level, struct txs_range offsets);

// Makes a group without a storage, and marks it as in use. It copies the extents, which cover the layout.
enum txs_status txs_group_allocate(struct txs_groups *groups, const struct txs_layout *layout,
                                   const struct txs_extents *extents, struct txs_group **group);

// Notes the scale of a group's new storage.
void txs_group_set_scale(struct txs_groups *groups, struct txs_group *group, uint32_t scale);

// Frees a group that has no storage, no views and no readbacks left.
void txs_group_free(struct txs_groups *groups, struct txs_group *group);

// Returns the address of its first byte in guest memory, or TXS_UNMAPPED.
uint64_t txs_group_address(const struct txs_group *group);
