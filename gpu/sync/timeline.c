#include "gpu/sync/timeline.h"

#include <sched.h>
#include <stdlib.h>
#include <utlist.h>

// A wait on the host GPU is cut into slices, between which we look for shutdown and for more urgent jobs.
#define SLICE_NS 250000

// Most jobs take less than a sleep and a wake-up would add, so both sides stay awake for a while.
#define LINGER_NS 400000

static void note_passed(struct txs_timeline *timeline, uint64_t number)
{
    uint64_t passed = timeline->passed;
    while (passed < number && !atomic_compare_exchange_weak(&timeline->passed, &passed, number))
        continue;
}

// Waits for a fence, or with number 0 for the queue's downloads.
static enum txs_status wait_in_slices(struct txs_timeline *timeline, enum txs_queue queue, uint64_t number,
                                      uint64_t timeout_ns)
{
    const struct txs_backend *backend = timeline->backend;
    uint64_t slice_ns = txs_min64(timeout_ns, SLICE_NS);
    uint64_t deadline_ns = txs_deadline_ns(timeout_ns);
    enum txs_status status;
    do {
        TXS_TRY(timeline->halt);
        status = number ? backend->ops.wait(backend->user, queue, number, slice_ns)
                        : backend->ops.finish(backend->user, queue, slice_ns);
    } while (status == TXS_ERR_TIMEOUT && txs_now_ns() < deadline_ns);
    return status;
}

enum txs_status txs_timeline_reach(struct txs_timeline *timeline, enum txs_queue queue, uint64_t number,
                                   uint64_t timeout_ns)
{
    if (timeline->passed >= number)
        return TXS_OK;
    TXS_TRY(wait_in_slices(timeline, queue, number, timeout_ns));
    note_passed(timeline, number);
    return TXS_OK;
}

enum txs_status txs_timeline_finish(struct txs_timeline *timeline, enum txs_queue queue)
{
    return wait_in_slices(timeline, queue, 0, timeline->params->timeout_ns);
}

enum txs_status txs_timeline_close(struct txs_timeline *timeline)
{
    uint64_t number = txs_timeline_open(timeline);
    TXS_TRY(timeline->backend->ops.fence(timeline->backend->user, number));
    atomic_store_explicit(&timeline->closed, number, memory_order_release);
    return TXS_OK;
}

// Lock held.
static void unqueue(struct txs_timeline *timeline, struct txs_job *job)
{
    DL_DELETE(timeline->jobs, job);
    job->queued = false;
}

// Ends the first job, running it unless `status` says why not. Lock held; released meanwhile.
static void end_first_job(struct txs_timeline *timeline, enum txs_queue queue, enum txs_status status)
{
    struct txs_job *job = timeline->jobs;
    unqueue(timeline, job);
    pthread_mutex_unlock(&timeline->lock);
    if (job->action.run) {
        job->action.run(job->action.user, status);
        free(job);
        pthread_mutex_lock(&timeline->lock);
        return;
    }
    job->status = status == TXS_OK && job->run ? job->run(job, queue) : status;
    pthread_mutex_lock(&timeline->lock);
    job->finished = true;
    pthread_cond_broadcast(&timeline->finished);
}

// Ends the first job if it is ready, else waits a little for `number` and returns how that went.
// Lock held; released meanwhile.
static enum txs_status serve(struct txs_timeline *timeline, enum txs_queue queue, uint64_t number,
                             uint64_t timeout_ns)
{
    if (timeline->jobs && timeline->jobs->after <= timeline->passed) {
        end_first_job(timeline, queue, timeline->halt);
        return TXS_OK;
    }
    pthread_mutex_unlock(&timeline->lock);
    enum txs_status status = txs_timeline_reach(timeline, queue, number, timeout_ns);
    pthread_mutex_lock(&timeline->lock);
    if (status == TXS_OK || status == TXS_ERR_TIMEOUT)
        return status;
    timeline->expected = 0;
    // A deferred action outlasts a passing failure, since it may be a syncpoint's increment.
    if (timeline->jobs && (!timeline->jobs->action.run || status == TXS_ERR_CONTEXT_LOST))
        end_first_job(timeline, queue, status);
    return status;
}

// The number to wait for next, or zero. Lock held.
static uint64_t wanted_number(const struct txs_timeline *timeline)
{
    if (timeline->jobs)
        return txs_max64(timeline->jobs->after, 1);
    return timeline->expected > timeline->passed ? timeline->expected : 0;
}

static void *work(void *argument)
{
    struct txs_timeline *timeline = argument;
    const struct txs_backend *backend = timeline->backend;
    enum txs_status status = backend->ops.enter_worker(backend->user);

    pthread_mutex_lock(&timeline->lock);
    timeline->worker_status = status;
    timeline->worker_reported = true;
    pthread_cond_broadcast(&timeline->finished);
    while (status == TXS_OK && timeline->halt == TXS_OK) {
        uint64_t number = wanted_number(timeline);
        if (!number) {
            pthread_cond_wait(&timeline->queued, &timeline->lock);
            continue;
        }
        enum txs_status served = serve(timeline, TXS_QUEUE_WORKER, number, SLICE_NS);
        // A wait that fails takes no time, so pause before the next try.
        if (served != TXS_OK && served != TXS_ERR_TIMEOUT)
            txs_condition_wait(&timeline->queued, &timeline->lock, txs_deadline_ns(SLICE_NS));
    }
    pthread_mutex_unlock(&timeline->lock);

    if (status == TXS_OK && backend->ops.leave_worker)
        backend->ops.leave_worker(backend->user);
    return NULL;
}

// Lock held.
static bool has_waiter(const struct txs_timeline *timeline)
{
    const struct txs_job *job = timeline->jobs;
    while (job && job->action.run)
        job = job->next;
    return job;
}

// A GPU takes longer to change contexts than to read a little back, so the main one is the better choice
// while it is free, and while the readback would not queue behind later frames there. Lock held.
static bool suits_idle_thread(const struct txs_timeline *timeline, const struct txs_job *job)
{
    return timeline->idle && job->run && txs_max64(job->after, timeline->passed) >= timeline->idle_after;
}

// Takes the readbacks that need no long wait, and leaves the rest to the worker.
static enum txs_status pump_beside_worker(struct txs_timeline *timeline)
{
    enum txs_status status = TXS_OK;
    pthread_mutex_lock(&timeline->lock);
    while (status == TXS_OK && timeline->jobs && suits_idle_thread(timeline, timeline->jobs))
        status = serve(timeline, TXS_QUEUE_MAIN, timeline->jobs->after, 0);
    if (timeline->jobs)
        pthread_cond_signal(&timeline->queued);
    pthread_mutex_unlock(&timeline->lock);
    return status == TXS_ERR_CONTEXT_LOST ? status : timeline->halt;
}

void txs_timeline_set_idle(struct txs_timeline *timeline, bool idle, uint64_t latest_write)
{
    pthread_mutex_lock(&timeline->lock);
    bool was_idle = timeline->idle;
    timeline->idle = idle;
    timeline->idle_after = latest_write;
    if (was_idle && timeline->jobs)
        pthread_cond_signal(&timeline->queued);
    pthread_mutex_unlock(&timeline->lock);
}

enum txs_status txs_timeline_pump(struct txs_timeline *timeline)
{
    if (timeline->has_worker)
        return pump_beside_worker(timeline);
    uint64_t deadline_ns = txs_deadline_ns(timeline->params->timeout_ns);
    enum txs_status status = TXS_OK;
    pthread_mutex_lock(&timeline->lock);
    for (uint64_t number; status != TXS_ERR_CONTEXT_LOST && (number = wanted_number(timeline));) {
        // Only a waiting thread is worth stalling the GPU thread for.
        bool waited = has_waiter(timeline);
        status = serve(timeline, TXS_QUEUE_MAIN, number, waited ? SLICE_NS : 0);
        if (status != TXS_OK && (!waited || txs_now_ns() >= deadline_ns))
            break;
    }
    bool more = timeline->jobs;
    pthread_mutex_unlock(&timeline->lock);
    TXS_TRY(timeline->halt);
    if (status == TXS_ERR_CONTEXT_LOST)
        return status;
    return more ? TXS_BLOCKED : TXS_OK;
}

static enum txs_status submit(struct txs_timeline *timeline, struct txs_job *job)
{
    pthread_mutex_lock(&timeline->lock);
    enum txs_status status = timeline->halt;
    bool for_worker = timeline->has_worker && (timeline->jobs || !suits_idle_thread(timeline, job));
    if (status == TXS_OK) {
        struct txs_job *before = timeline->jobs ? timeline->jobs->prev : NULL;
        while (before && before->after > job->after)
            before = before == timeline->jobs ? NULL : before->prev;
        DL_APPEND_ELEM(timeline->jobs, before, job);
        job->queued = true;
    }
    pthread_mutex_unlock(&timeline->lock);
    TXS_TRY(status);

    const struct txs_cache_callbacks *callbacks = &timeline->params->callbacks;
    if (for_worker)
        pthread_cond_signal(&timeline->queued);
    else if (callbacks->wake)
        callbacks->wake(callbacks->user);
    return TXS_OK;
}

enum txs_status txs_timeline_run(struct txs_timeline *timeline, struct txs_job *job, uint64_t timeout_ns)
{
    if (!job->run && job->after <= timeline->passed)
        return TXS_OK;
    // The GPU thread leaves readbacks to a worker if there is one, as it may have faulted inside the driver.
    if (txs_timeline_is_pumped_here(timeline)) {
        TXS_TRY(txs_timeline_reach(timeline, TXS_QUEUE_MAIN, job->after, timeout_ns));
        return job->run ? job->run(job, TXS_QUEUE_MAIN) : TXS_OK;
    }

    uint64_t deadline_ns = txs_deadline_ns(timeout_ns);
    TXS_TRY(submit(timeline, job));
    for (uint64_t until_ns = txs_deadline_ns(txs_min64(LINGER_NS, timeout_ns));
         !job->finished && txs_now_ns() < until_ns;)
        sched_yield();

    pthread_mutex_lock(&timeline->lock);
    // An idle GPU thread that has not come by now may be blocked.
    if (job->queued && timeline->idle)
        pthread_cond_signal(&timeline->queued);
    while (job->queued && txs_condition_wait(&timeline->finished, &timeline->lock, deadline_ns))
        continue;
    bool timed_out = job->queued;
    if (timed_out) {
        unqueue(timeline, job);
        // Keep watching for its number, or a thread that only polls would never see it pass.
        timeline->expected = txs_max64(timeline->expected, job->after);
    }
    // A job that has started has a time limit of its own.
    while (!timed_out && !job->finished)
        pthread_cond_wait(&timeline->finished, &timeline->lock);
    pthread_mutex_unlock(&timeline->lock);
    return timed_out ? TXS_ERR_TIMEOUT : job->status;
}

enum txs_status txs_timeline_defer(struct txs_timeline *timeline, uint64_t number, struct txs_action action)
{
    TXS_TRY(timeline->halt);
    if (number <= timeline->passed) {
        action.run(action.user, TXS_OK);
        return TXS_OK;
    }
    struct txs_job *job = malloc(sizeof *job);
    if (!job)
        return TXS_ERR_NO_MEMORY;
    *job = (struct txs_job){.after = number, .action = action};
    enum txs_status status = submit(timeline, job);
    if (status != TXS_OK)
        free(job);
    return status;
}

void txs_timeline_expect(struct txs_timeline *timeline, uint64_t number)
{
    pthread_mutex_lock(&timeline->lock);
    timeline->expected = txs_max64(timeline->expected, number);
    pthread_mutex_unlock(&timeline->lock);
    pthread_cond_signal(&timeline->queued);
}

void txs_timeline_halt(struct txs_timeline *timeline, enum txs_status reason)
{
    pthread_mutex_lock(&timeline->lock);
    if (timeline->halt != TXS_ERR_STOPPED)
        timeline->halt = reason;
    pthread_cond_signal(&timeline->queued);
    while (timeline->jobs)
        end_first_job(timeline, TXS_QUEUE_MAIN, reason);
    pthread_mutex_unlock(&timeline->lock);
}

enum txs_status txs_timeline_init(struct txs_timeline *timeline, const struct txs_backend *backend,
                                  const struct txs_cache_params *params)
{
    *timeline = (struct txs_timeline){.backend = backend, .params = params, .gpu_thread = pthread_self()};
    pthread_mutex_init(&timeline->lock, NULL);
    txs_condition_init(&timeline->queued);
    txs_condition_init(&timeline->finished);
    if (!backend->ops.enter_worker || (backend->flags & TXS_BACKEND_PREFERS_PUMP && params->callbacks.wake))
        return TXS_OK;

    if (pthread_create(&timeline->worker, NULL, work, timeline))
        return txs_fail(&params->log, TXS_ERR_SYSTEM, "cannot start the flush worker");
    timeline->has_worker = true;
    pthread_mutex_lock(&timeline->lock);
    while (!timeline->worker_reported)
        pthread_cond_wait(&timeline->finished, &timeline->lock);
    pthread_mutex_unlock(&timeline->lock);
    return timeline->worker_status;
}

void txs_timeline_destroy(struct txs_timeline *timeline)
{
    txs_timeline_halt(timeline, TXS_ERR_STOPPED);
    if (timeline->has_worker)
        pthread_join(timeline->worker, NULL);
    pthread_cond_destroy(&timeline->finished);
    pthread_cond_destroy(&timeline->queued);
    pthread_mutex_destroy(&timeline->lock);
}
