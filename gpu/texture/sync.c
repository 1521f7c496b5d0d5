// This file implements texsync/sync.h. Every signal arms the flushes first, and only then lets the guest see
// its syncpoint move.
#include "gpu/texture/cache.h"
#include "gpu/texture/device/fence.h"
#include "gpu/texture/flush/signal.h"

enum txs_status txs_signal(struct txs_cache *cache, uint64_t *number)
{
    TXS_TRY(txs_cache_health(cache));
    TXS_OBSERVE(&cache->context, TXS_EVENT_SIGNAL);
    return txs_cache_end(cache, txs_flush_signal(&cache->flush, number));
}

enum txs_status txs_barrier(struct txs_cache *cache)
{
    TXS_TRY(txs_cache_health(cache));
    TXS_OBSERVE(&cache->context, TXS_EVENT_BARRIER);
    txs_note_barrier(&cache->flush);
    return txs_cache_end(cache, txs_request_barrier(&cache->device));
}

static enum txs_status check_number(struct txs_cache *cache, uint64_t number)
{
    TXS_TRY(txs_cache_health(cache));
    if (number > cache->context.timeline.closed && number > cache->flush.signalled_number)
        return txs_fail(cache->context.log, TXS_ERR_ARGUMENT, "no signal has given sync number %" PRIu64,
                        number);
    return TXS_OK;
}

enum txs_status txs_sync_wait(struct txs_cache *cache, uint64_t number, uint64_t timeout_ns)
{
    TXS_TRY(check_number(cache, number));
    return txs_cache_end(
        cache, txs_timeline_run(&cache->context.timeline, &(struct txs_job){.after = number}, timeout_ns));
}

enum txs_status txs_sync_defer(struct txs_cache *cache, uint64_t number, struct txs_action action)
{
    TXS_TRY(check_number(cache, number));
    return action.run ? txs_timeline_defer(&cache->context.timeline, number, action) : TXS_ERR_ARGUMENT;
}

enum txs_status txs_pump(struct txs_cache *cache)
{
    TXS_TRY(txs_cache_health(cache));
    enum txs_status status =
        txs_fence_up_to(&cache->device, cache->flush.is_busy ? 0 : cache->flush.signalled_number);
    return txs_cache_end(cache, status == TXS_OK ? txs_timeline_pump(&cache->context.timeline) : status);
}

enum txs_status txs_set_busy(struct txs_cache *cache, bool busy)
{
    TXS_TRY(txs_cache_health(cache));
    return txs_cache_end(cache, txs_flush_set_busy(&cache->flush, busy));
}

enum txs_status txs_set_idle(struct txs_cache *cache, bool idle)
{
    TXS_TRY(txs_cache_health(cache));
    if (!cache->context.params.callbacks.wake)
        return txs_fail(cache->context.log, TXS_ERR_ARGUMENT, "an idle GPU thread needs the wake callback");
    if (idle)
        TXS_TRY(txs_set_busy(cache, false));
    txs_timeline_set_idle(&cache->context.timeline, idle, cache->groups.latest_write);
    return TXS_OK;
}

static enum txs_status check_syncpoint(struct txs_cache *cache, uint32_t id)
{
    TXS_TRY(txs_cache_health(cache));
    if (id >= TXS_SYNCPOINT_COUNT)
        return txs_fail(cache->context.log, TXS_ERR_INDEX, "syncpoint %u: there are %u", id,
                        TXS_SYNCPOINT_COUNT);
    return TXS_OK;
}

static void advance_on_completion(void *argument, enum txs_status status)
{
    struct txs_syncpoint *point = argument;
    if (status == TXS_OK)
        txs_syncpoint_advance(point, 1);
    else
        txs_syncpoints_halt(point->set, status);
}

enum txs_status txs_syncpoint_increment(struct txs_cache *cache, uint32_t id)
{
    TXS_TRY(check_syncpoint(cache, id));
    struct txs_syncpoint *point = &cache->context.syncpoints.points[id];
    uint64_t number = 0;
    TXS_OBSERVE(&cache->context, TXS_EVENT_SYNCPOINT, .number = id);
    TXS_TRY(txs_cache_end(cache, txs_flush_signal(&cache->flush, &number)));
    if (cache->context.params.fence_style == TXS_FENCE_AT_ONCE)
        txs_syncpoint_advance(point, 1);
    else
        TXS_TRY(txs_timeline_defer(&cache->context.timeline, number,
                                   (struct txs_action){advance_on_completion, point}));
    atomic_store_explicit(&point->issued, point->issued + 1, memory_order_relaxed);
    return TXS_OK;
}

enum txs_status txs_syncpoint_set(struct txs_cache *cache, uint32_t id, uint32_t value)
{
    TXS_TRY(check_syncpoint(cache, id));
    struct txs_syncpoint *point = &cache->context.syncpoints.points[id];
    txs_syncpoint_advance(point, value - point->issued);
    point->issued = value;
    TXS_OBSERVE(&cache->context, TXS_EVENT_SYNCPOINT_SET, .number = id);
    return TXS_OK;
}

enum txs_status txs_syncpoint_read(struct txs_cache *cache, uint32_t id, uint32_t *value)
{
    enum txs_status status = value ? check_syncpoint(cache, id) : TXS_ERR_ARGUMENT;
    if (!cache || !value || id >= TXS_SYNCPOINT_COUNT)
        return status;
    // After a halt, deferred increments never run, though the guest has been promised them.
    *value = status == TXS_OK ? cache->context.syncpoints.points[id].value
                              : cache->context.syncpoints.points[id].issued;
    return status == TXS_ERR_CONTEXT_LOST ? TXS_OK : status;
}

// Without a worker, nobody else would run the deferred increments that the GPU thread is waiting for.
static void pump_until(struct txs_cache *cache, const struct txs_syncpoint *point, uint32_t value,
                       uint64_t deadline_ns)
{
    struct txs_timeline *timeline = &cache->context.timeline;
    while (txs_pump(cache) == TXS_BLOCKED && !txs_has_reached(point->value, value) &&
           txs_timeline_reach(timeline, TXS_QUEUE_MAIN, timeline->passed + 1,
                              txs_time_left_ns(deadline_ns)) == TXS_OK)
        continue;
}

enum txs_status txs_syncpoint_wait(struct txs_cache *cache, uint32_t id, uint32_t value, uint64_t timeout_ns)
{
    TXS_TRY(check_syncpoint(cache, id));
    struct txs_syncpoint *point = &cache->context.syncpoints.points[id];
    if (txs_has_reached(point->value, value))
        return TXS_OK;
    uint64_t deadline_ns = txs_deadline_ns(timeout_ns);
    if (pthread_equal(pthread_self(), cache->context.timeline.gpu_thread))
        TXS_TRY(txs_cache_end(cache, txs_fence_up_to(&cache->device, cache->flush.signalled_number)));
    if (txs_timeline_is_pumped_here(&cache->context.timeline))
        pump_until(cache, point, value, deadline_ns);
    return txs_syncpoint_await(point, value, deadline_ns);
}

enum txs_status txs_syncpoint_notify(struct txs_cache *cache, uint32_t id, uint32_t value,
                                     struct txs_action action)
{
    TXS_TRY(action.run ? check_syncpoint(cache, id) : TXS_ERR_ARGUMENT);
    return txs_syncpoint_watch(&cache->context.syncpoints.points[id], value, action);
}

enum txs_status txs_syncpoint_acquire(struct txs_cache *cache, uint32_t id, uint32_t value)
{
    TXS_TRY(check_syncpoint(cache, id));
    return txs_has_reached(cache->context.syncpoints.points[id].issued, value) ? TXS_OK : TXS_BLOCKED;
}
