#include "gpu/texture/lookup/evict.h"

#include "gpu/texture/flush/flush.h"
#include "gpu/texture/flush/readback.h"
#include "gpu/texture/flush/signal.h"
#include "gpu/texture/lookup/retire.h"
#include "gpu/texture/lookup/spares.h"

// Each victim is the best of this many groups, taken in turn. That comes close to the best of all, and costs
// the same however many there are.
#define CANDIDATES 16

// Any cache needs some staging and bookkeeping, so only what goes beyond this counts against the budget.
#define FREE_OVERHEAD_B (64 * TXS_MIB)

// A group is kept this many times as long if it would have to be read back, or decoded again.
#define MODIFIED_WEIGHT 8
#define DECODED_WEIGHT 2

// These are the frames after which a readback is freed, and an unused stale group destroyed.
#define READBACK_FRAMES 4
#define STALE_FRAMES 30

// The garbage collector looks at this many groups in a frame, and this share of all.
#define COLLECTED_LEAST 16
#define COLLECTED_DIVISOR 64

static uint64_t excess_overhead_B(const struct txs_finder *finder)
{
    uint64_t overhead_B = txs_counter(finder->context, TXS_COUNT_OVERHEAD_B);
    return overhead_B - txs_min64(overhead_B, FREE_OVERHEAD_B);
}

static uint64_t used_B(const struct txs_finder *finder)
{
    return txs_live_B(finder) + excess_overhead_B(finder);
}

enum txs_status txs_group_write_back(struct txs_finder *finder, struct txs_group *group,
                                     bool keeps_unsignalled)
{
    for (struct txs_slice *slice = group->slices;
         group->rendered && slice < group->slices + group->slice_count; slice++) {
        txs_lock(finder->context);
        bool is_modified = txs_handle_is_modified(&slice->handle);
        txs_unlock(finder->context);
        if (!is_modified ||
            (keeps_unsignalled && !group->storage && txs_slice_is_unsignalled(finder->groups, slice)))
            continue;
        TXS_TRY(txs_signal_barrier(finder->flush));
        TXS_TRY(txs_flush_slice(finder->flush, slice, TXS_STALL_EVICTION, keeps_unsignalled));
    }
    return TXS_OK;
}

static enum txs_status evict(struct txs_finder *finder, struct txs_group *group)
{
    uint64_t staged_B =
        txs_counter(finder->context, TXS_COUNT_OVERHEAD_B) + (group->storage ? group->size_B : 0);
    TXS_TRY(txs_group_write_back(finder, group, staged_B <= FREE_OVERHEAD_B));
    txs_count(finder->context, TXS_COUNT_GROUPS_EVICTED, group->storage != 0);
    txs_group_retire(finder, group);
    if (!txs_group_try_destroy(finder, group))
        txs_group_drop_storage(finder, group);
    return TXS_OK;
}

// The group with the highest score goes first.
static uint64_t score_locked(const struct txs_finder *finder, const struct txs_group *group)
{
    bool is_modified = group->watch.owned_B && group->storage;
    if (group->traits.size_B > finder->context->params.budget_B ||
        (!is_modified && (group->role == TXS_GROUP_RETIRED || !group->views)))
        return UINT64_MAX;
    uint64_t age = (finder->groups->tick - txs_group_last_use(finder->groups, group)) * MODIFIED_WEIGHT;
    if (is_modified)
        return age / MODIFIED_WEIGHT;
    return group->traits.flags & TXS_STORAGE_DECODED ? age / DECODED_WEIGHT : age;
}

static bool is_over(struct txs_finder *finder, uint64_t target_B, bool counts_overhead)
{
    if (counts_overhead && used_B(finder) > target_B && excess_overhead_B(finder))
        txs_spares_trim(finder, finder->spare_B - txs_min64(finder->spare_B, excess_overhead_B(finder)));
    if (counts_overhead && used_B(finder) > target_B && excess_overhead_B(finder))
        txs_staging_shrink(finder->device, excess_overhead_B(finder));
    return (counts_overhead ? used_B(finder) : txs_live_B(finder)) > target_B;
}

// Returns the next group in turn, and moves it to the end of the list.
static struct txs_group *next_group(struct txs_finder *finder)
{
    struct txs_group *group = finder->all_groups;
    DL_DELETE(finder->all_groups, group);
    DL_APPEND(finder->all_groups, group);
    return group;
}

static struct txs_group *choose_victim(struct txs_finder *finder)
{
    struct txs_group *victim = NULL;
    uint64_t best = 0;
    uint32_t candidates = 0;
    txs_lock(finder->context);
    for (uint64_t left = txs_counter(finder->context, TXS_COUNT_LIVE_GROUPS); left && candidates < CANDIDATES;
         left--) {
        struct txs_group *group = next_group(finder);
        if (txs_group_is_in_use(finder->groups, group) || group->ref_count || group->search == finder->search)
            continue;
        uint64_t score = score_locked(finder, group);
        victim = !candidates++ || score > best ? group : victim;
        best = txs_max64(best, score);
    }
    txs_unlock(finder->context);
    return victim;
}

static enum txs_status evict_down_to(struct txs_finder *finder, uint64_t target_B, bool counts_overhead)
{
    // A victim may survive, so it is marked with this search to be tried only once.
    finder->search++;
    for (struct txs_group *victim;
         is_over(finder, target_B, counts_overhead) && (victim = choose_victim(finder));) {
        victim->search = finder->search;
        TXS_TRY(evict(finder, victim));
    }
    return TXS_OK;
}

enum txs_status txs_evict_down_to(struct txs_finder *finder, uint64_t target_B)
{
    return evict_down_to(finder, target_B, false);
}

enum txs_status txs_evict_for(struct txs_finder *finder, uint64_t size_B)
{
    uint64_t budget_B = finder->context->params.budget_B;
    return evict_down_to(finder, budget_B - txs_min64(size_B, budget_B), true);
}

// Frees old readbacks, and returns how many bytes the group still owns.
static uint64_t age_readbacks(struct txs_finder *finder, struct txs_group *group)
{
    txs_lock(finder->context);
    for (struct txs_slice *slice = group->slices;
         group->storage && group->readbacks && slice < group->slices + group->slice_count; slice++)
        if (slice->readback && finder->context->frame - slice->readback->frame >= READBACK_FRAMES)
            txs_slice_set_readback_locked(finder->flush, slice, NULL);
    uint64_t owned_B = group->watch.owned_B;
    txs_unlock(finder->context);
    return owned_B;
}

static enum txs_status collect_group(struct txs_finder *finder, struct txs_group *group)
{
    uint32_t used_tick = (uint32_t)txs_group_last_use(finder->groups, group);
    if (group->collected_tick != used_tick) {
        group->collected_tick = used_tick;
        group->idle_since = finder->context->frame;
    }
    uint64_t owned_B = group->rendered ? age_readbacks(finder, group) : 0;
    bool is_useless = !group->views || group->role == TXS_GROUP_SNAPSHOT ||
                      txs_watch_gen(&group->watch) > group->loaded_gen;
    bool is_dead = is_useless && finder->context->frame - group->idle_since >= STALE_FRAMES;
    // A target that another has mostly replaced, as under dynamic resolution, is not worth its last few
    // bytes.
    if (!group->storage || (is_dead && owned_B && owned_B <= group->size_B / 2))
        TXS_TRY(txs_group_write_back(finder, group, true));
    if (is_dead || group->role == TXS_GROUP_RETIRED)
        txs_group_try_destroy(finder, group);
    return TXS_OK;
}

enum txs_status txs_collect_garbage(struct txs_finder *finder)
{
    uint64_t live = txs_counter(finder->context, TXS_COUNT_LIVE_GROUPS);
    for (uint64_t left = txs_min64(live, COLLECTED_LEAST + live / COLLECTED_DIVISOR); left; left--)
        TXS_TRY(collect_group(finder, next_group(finder)));
    txs_spares_expire(finder);
    return TXS_OK;
}
