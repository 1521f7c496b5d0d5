#include "gpu/texture/evict.h"

#include "gpu/texture/flush.h"

#include <utlist.h>

// Choosing looks at every group, so each round frees this share of the budget more than it must.
#define HEADROOM_DIVISOR 16

// How many times as long a group is kept if it would have to be read back, or decoded again.
#define MODIFIED_WEIGHT 8
#define DECODED_WEIGHT 2

// After so many frames without use, a group loses its staged copies; and, if it is stale, its life.
#define STAGED_FRAMES 4
#define STALE_FRAMES 30

// A sweep looks at this many groups, and this share of all.
#define SWEEP_LEAST 256
#define SWEEP_DIVISOR 64

// Writes back what the group owns. Unsignalled bytes stay its own, held in staging, so that even a guest
// that races finds the GPU winning.
static enum txs_status write_back(struct txs_cache *cache, struct txs_group *group)
{
    for (struct txs_slice *slice = group->slices;
         group->rendered && slice < group->slices + group->slice_count; slice++) {
        txs_lock(cache);
        bool needed = slice->owner.owned_B && (group->storage || !txs_slice_is_unsignalled(cache, slice));
        txs_unlock(cache);
        if (needed)
            TXS_TRY(txs_flush_slice(cache, slice, TXS_STALL_EVICTION));
    }
    return TXS_OK;
}

static enum txs_status evict(struct txs_cache *cache, struct txs_group *group)
{
    TXS_TRY(write_back(cache, group));
    txs_count(cache, TXS_COUNT_GROUPS_EVICTED, group->storage != 0);
    txs_group_retire(cache, group);
    if (!txs_group_try_destroy(cache, group))
        txs_group_drop_storage(cache, group);
    return TXS_OK;
}

struct candidate {
    struct txs_group *group;
    uint64_t score; // The highest goes first.
};

static int by_score(const void *a, const void *b)
{
    uint64_t first = ((const struct candidate *)a)->score;
    uint64_t second = ((const struct candidate *)b)->score;
    return (first < second) - (first > second);
}

// State lock held.
static uint64_t score(const struct txs_cache *cache, const struct txs_group *group)
{
    bool modified = group->watch.owned_B && group->storage;
    if (!modified && (group->role == TXS_GROUP_RETIRED || !group->views))
        return UINT64_MAX;
    uint64_t age = (cache->tick - group->watch.pulse->used_tick) * MODIFIED_WEIGHT;
    if (modified)
        return age / MODIFIED_WEIGHT;
    return group->traits.flags & TXS_STORAGE_DECODED ? age / DECODED_WEIGHT : age;
}

enum txs_status txs_evict_down_to(struct txs_cache *cache, uint64_t target_B)
{
    if (txs_live_B(cache) <= target_B)
        return TXS_OK;
    struct candidate *candidates =
        malloc(txs_cache_counter(cache, TXS_COUNT_LIVE_GROUPS) * sizeof *candidates);
    if (!candidates)
        return TXS_ERR_NO_MEMORY;
    size_t count = 0;
    struct txs_group *group;
    txs_lock(cache);
    DL_FOREACH (cache->groups, group)
        if (!txs_group_is_in_use(cache, group) && !group->pins)
            candidates[count++] = (struct candidate){group, score(cache, group)};
    txs_unlock(cache);
    qsort(candidates, count, sizeof *candidates, by_score);

    enum txs_status status = TXS_OK;
    for (size_t i = 0; i < count && status == TXS_OK && txs_live_B(cache) > target_B; i++)
        status = evict(cache, candidates[i].group);
    free(candidates);
    return status;
}

enum txs_status txs_evict_for(struct txs_cache *cache, uint64_t size_B)
{
    if (txs_live_B(cache) + size_B <= cache->budget_B)
        return TXS_OK;
    uint64_t needed_B = size_B + cache->budget_B / HEADROOM_DIVISOR;
    return txs_evict_down_to(cache, cache->budget_B - txs_min64(needed_B, cache->budget_B));
}

static enum txs_status sweep_group(struct txs_cache *cache, struct txs_group *group)
{
    if (group->swept_tick != (uint32_t)group->watch.pulse->used_tick) {
        group->swept_tick = (uint32_t)group->watch.pulse->used_tick;
        group->idle_since = cache->frame;
    }
    uint32_t idle_frames = cache->frame - group->idle_since;
    if (!group->storage) {
        TXS_TRY(write_back(cache, group));
    } else if (group->rendered && idle_frames >= STAGED_FRAMES) {
        txs_lock(cache);
        for (uint32_t i = 0; group->readbacks && i < group->slice_count; i++)
            txs_slice_set_readback(cache, &group->slices[i], NULL);
        txs_unlock(cache);
    }
    bool useless = !group->views || group->role == TXS_GROUP_SNAPSHOT ||
                   txs_watch_gen(&group->watch) > group->loaded_gen;
    if (group->role == TXS_GROUP_RETIRED || (useless && idle_frames >= STALE_FRAMES))
        txs_group_try_destroy(cache, group);
    return TXS_OK;
}

enum txs_status txs_sweep(struct txs_cache *cache)
{
    uint64_t live = txs_cache_counter(cache, TXS_COUNT_LIVE_GROUPS);
    for (uint64_t left = txs_min64(live, SWEEP_LEAST + live / SWEEP_DIVISOR); left; left--) {
        struct txs_group *group = cache->groups;
        DL_DELETE(cache->groups, group);
        DL_APPEND(cache->groups, group);
        TXS_TRY(sweep_group(cache, group));
    }
    return TXS_OK;
}
