#include "gpu/texture/write.h"

#include "gpu/texture/refresh.h"

#include <utlist.h>

// A patch that is about to take its bytes from their owners.
struct taking {
    struct txs_patch patch;
    struct txs_extents footprint;
};

struct takings {
    TXS_ARRAY(struct taking);
};

static bool is_exclusive(const struct txs_slice *slice)
{
    return atomic_load_explicit(&slice->owner.exclusive, memory_order_relaxed);
}

// Tells the group's own views that they must look at its slices again. State lock held.
static void unsettle(struct txs_cache *cache, struct txs_group *group)
{
    group->watch.overlap_gen = cache->ownership.clock;
    txs_watch_disturb(&cache->ownership, &group->watch);
}

// Gives a slice's write its generation and sync number. State lock held.
static uint64_t note_write(struct txs_cache *cache, struct txs_slice *slice)
{
    if (!txs_slice_is_unsignalled(cache, slice))
        DL_APPEND(cache->unsignalled, slice);
    slice->owner.written = cache->latest_write = txs_timeline_open(&cache->timeline);
    slice->group->loaded_gen = slice->write_gen = ++cache->ownership.clock;
    return slice->write_gen;
}

// All that can fail. State lock held.
__attribute__((noinline)) static enum txs_status
prepare_taking(struct txs_cache *cache, struct txs_patch patch, struct takings *takings)
{
    txs_group_mark_rendered(cache, patch.slice->group);
    if (!takings->count)
        txs_ownership_begin(&cache->ownership);
    TXS_TRY(TXS_PUSH(takings, (struct taking){.patch = patch}));
    struct txs_extents *footprint = &takings->items[takings->count - 1].footprint;
    struct txs_surface surface = txs_slice_surface(patch.slice, patch.rect);
    TXS_TRY(txs_surface_footprint(&surface, footprint));
    TXS_TRY(txs_ownership_reserve(&cache->ownership, footprint));
    txs_slice_watch(cache, patch.slice);
    return TXS_OK;
}

// State lock held.
static void take(struct txs_cache *cache, const struct taking *taking)
{
    struct txs_slice *slice = taking->patch.slice;
    struct txs_group *group = slice->group;
    bool whole = txs_patch_is_whole(taking->patch);
    bool current = whole || slice->current_gen >= txs_watch_gen(&group->watch);
    uint64_t gen = note_write(cache, slice);
    txs_ownership_take(&cache->ownership, &taking->footprint, &slice->owner);
    txs_report(cache, cache->params.callbacks.gpu_wrote, &taking->footprint);
    TXS_TELL(cache, moved, TXS_MOVE_TAKEN, &taking->footprint);
    txs_hashes_forget(slice);
    if (whole) {
        slice->owner.whole_gen = gen;
        slice->moved = (struct txs_rect){0};
    }
    if (current)
        slice->current_gen = group->irregular ? gen - 1 : gen;
    if (group->irregular)
        unsettle(cache, group);
    atomic_store_explicit(&slice->owner.exclusive, whole && !group->irregular, memory_order_relaxed);
}

// Carries out the takings, unless `status` says that preparing them failed. State lock held.
__attribute__((noinline)) static enum txs_status
finish_takings(struct txs_cache *cache, struct takings *takings, enum txs_status status)
{
    TXS_EACH (taking, takings) {
        if (status == TXS_OK)
            take(cache, taking);
        free(taking->footprint.items);
    }
    // Whatever this fails to close stays queued, and the next signal reports it.
    if (takings->count)
        (void)txs_memory_commit(cache->params.memory);
    free(takings->items);
    return status;
}

static struct txs_slice *first_slice(const struct txs_subresource *target)
{
    return txs_group_slice(target->group, target->first_level, target->first_slice);
}

// Whether a write needs only its numbers: the slice owns all its bytes, unread, and its pages are watched.
static bool is_rewrite(const struct txs_slice *slice)
{
    return is_exclusive(slice) && slice->current_gen >= txs_watch_gen(&slice->group->watch);
}

static enum txs_status stamp_slices(struct txs_cache *cache, const struct txs_subresource *targets,
                                    uint32_t count)
{
    struct takings takings = {0};
    enum txs_status status = TXS_OK;
    // A rewrite need not wait to see whether the rest fails: stamping it for nothing loses no byte.
    for (const struct txs_subresource *target = targets; target < targets + count; target++) {
        struct txs_slice *first = first_slice(target);
        for (struct txs_slice *slice = first; slice < first + target->slice_count; slice++) {
            if (is_rewrite(slice))
                slice->owner.whole_gen = slice->current_gen = note_write(cache, slice);
            else if (status == TXS_OK)
                status = prepare_taking(cache, (struct txs_patch){slice, txs_slice_rect(slice)}, &takings);
        }
    }
    if (status == TXS_OK && takings.count)
        status = txs_memory_commit(cache->params.memory);
    return takings.items ? finish_takings(cache, &takings, status) : status;
}

static bool are_stamped(const struct txs_cache *cache, const struct txs_subresource *targets, uint32_t count)
{
    uint64_t open = txs_timeline_open(&cache->timeline);
    for (const struct txs_subresource *target = targets; target < targets + count; target++) {
        const struct txs_slice *first = first_slice(target);
        for (const struct txs_slice *slice = first; slice < first + target->slice_count; slice++)
            if (slice->owner.written != open || !is_exclusive(slice))
                return false;
    }
    return true;
}

enum txs_status txs_stamp(struct txs_cache *cache, const struct txs_subresource *targets, uint32_t count)
{
    if (are_stamped(cache, targets, count))
        return TXS_OK;

    txs_lock(cache);
    enum txs_status status = stamp_slices(cache, targets, count);
    txs_unlock(cache);
    return status;
}

enum txs_status txs_patch_begin_write(struct txs_cache *cache, struct txs_patch patch, bool overwrites)
{
    return overwrites && txs_patch_is_whole(patch) ? TXS_OK : txs_slice_refresh(cache, patch.slice);
}

enum txs_status txs_patch_end_write(struct txs_cache *cache, struct txs_patch patch, enum txs_status status)
{
    struct takings takings = {0};
    txs_lock(cache);
    if (status == TXS_OK)
        status = prepare_taking(cache, patch, &takings);
    if (status == TXS_OK)
        status = txs_memory_commit(cache->params.memory);
    status = finish_takings(cache, &takings, status);
    // The storage may now hold bytes of a write that did not happen.
    if (status != TXS_OK) {
        patch.slice->current_gen = 0;
        txs_hashes_forget(patch.slice);
        cache->ownership.clock++;
        unsettle(cache, patch.slice->group);
    }
    txs_unlock(cache);
    return status;
}
