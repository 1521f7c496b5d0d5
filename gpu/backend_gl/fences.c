// Sends work to the GPU, and keeps numbered fences on the main queue, which either queue may wait for.
#include "gpu/backend_gl/context.h"

#include <string.h>

// A flush takes some microseconds, so uploads ask for one only this often. What it gains is at the end of a
// burst, so the gaps grow while one lasts.
#define LEAST_SUBMIT_GAP_NS 100000U
#define LONGEST_SUBMIT_GAP_NS 2000000U
#define GAP_GROWTH_DIVISOR 8U
#define GAPS_IN_A_PAUSE 4U

void txs_gl_submit(struct txs_gl_queue *queue)
{
    glFlush();
    queue->submitted_ns = txs_now_ns();
}

// NVIDIA's driver keeps a whole burst of uploads to itself, while the GPU may have nothing to do.
void txs_gl_submit_uploads(struct txs_gl_queue *queue)
{
    uint64_t waited_ns = queue->gl->routes[TXS_GL_EARLY_UPLOADS] ? txs_now_ns() - queue->submitted_ns : 0;
    uint64_t gap_ns = txs_max64(queue->submit_gap_ns, LEAST_SUBMIT_GAP_NS);
    if (waited_ns < gap_ns)
        return;
    bool starts_burst = waited_ns > GAPS_IN_A_PAUSE * gap_ns;
    queue->submit_gap_ns =
        starts_burst ? 0 : txs_min64(gap_ns + gap_ns / GAP_GROWTH_DIVISOR, LONGEST_SUBMIT_GAP_NS);
    txs_gl_submit(queue);
}

// On zink (Mesa 22.3) a fence with no work since the last flush passes at once, though earlier work is still
// running. The driver may flush by itself just as a fence is made, but never for two in a row.
static GLsync fence_after_work(struct txs_gl_queue *queue)
{
    struct txs_gl_place place;
    if (txs_gl_scratch(queue, TXS_GL_SCRATCH_JUNK, 8, 1, &place) == TXS_OK)
        glCopyNamedBufferSubData(place.buffer, place.buffer, 0, 4, 4);
    return glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
}

static struct txs_gl_sync make_fence(struct txs_gl_queue *queue)
{
    struct txs_gl_sync sync = {0};
    if (queue->gl->routes[TXS_GL_DOUBLE_FENCES]) {
        sync.first = fence_after_work(queue);
        sync.second = fence_after_work(queue);
    } else {
        sync.first = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    }
    txs_gl_submit(queue); // Only the context that made a fence can submit it.
    return sync;
}

void txs_gl_delete_sync(struct txs_gl_sync *sync)
{
    glDeleteSync(sync->first);
    glDeleteSync(sync->second);
    *sync = (struct txs_gl_sync){0};
}

static bool is_signaled(GLsync sync)
{
    GLint state = GL_SIGNALED;
    if (sync)
        glGetSynciv(sync, GL_SYNC_STATUS, 1, NULL, &state);
    return state == GL_SIGNALED;
}

void txs_gl_init_fences(struct txs_gl_fences *fences)
{
    pthread_mutex_init(&fences->lock, NULL);
    txs_condition_init(&fences->created);
}

static void drop_oldest(struct txs_gl_fences *fences, uint32_t count)
{
    if (!count)
        return;
    for (uint32_t i = 0; i < count; i++) {
        if (fences->pending.items[i].sync.first == fences->awaited)
            fences->awaited = NULL; // The worker is waiting on it, and will delete it.
        else
            txs_gl_delete_sync(&fences->pending.items[i].sync);
    }
    fences->pending.count -= count;
    memmove(fences->pending.items, fences->pending.items + count,
            fences->pending.count * sizeof *fences->pending.items);
}

static void forget_all(struct txs_gl_fences *fences)
{
    drop_oldest(fences, fences->pending.count);
    fences->passed = fences->latest = 0;
    fences->abandoned = false;
}

// Notes that a worker has come or gone. The next cache numbers its fences from 1 again, and its worker must
// not take the old cache's fences for its own.
void txs_gl_note_worker(struct txs_gl_fences *fences, bool enters)
{
    pthread_mutex_lock(&fences->lock);
    if (enters && fences->abandoned)
        forget_all(fences);
    fences->abandoned = !enters && fences->latest;
    pthread_mutex_unlock(&fences->lock);
}

void txs_gl_release_fences(struct txs_gl_fences *fences)
{
    drop_oldest(fences, fences->pending.count);
    free(fences->pending.items);
    pthread_cond_destroy(&fences->created);
    pthread_mutex_destroy(&fences->lock);
}

// Deletes fences that have passed. Only the main queue calls it, with the lock held.
static void retire(struct txs_gl_fences *fences)
{
    uint32_t count = 0;
    TXS_EACH (fence, &fences->pending) {
        if (fence->number > fences->passed &&
            !(is_signaled(fence->sync.first) && is_signaled(fence->sync.second)))
            break;
        fences->passed = txs_max64(fences->passed, fence->number);
        count++;
    }
    drop_oldest(fences, count);
}

enum txs_status txs_gl_fence(void *user, uint64_t number)
{
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    struct txs_gl_fences *fences = &queue->gl->fences;
    struct txs_gl_sync sync = make_fence(queue);
    TXS_TRY(txs_gl_check(queue, TXS_OK, "making a fence"));

    pthread_mutex_lock(&fences->lock);
    if (number <= fences->latest) // A new cache has started again from 1.
        forget_all(fences);
    retire(fences);
    enum txs_status status = TXS_PUSH(&fences->pending, (struct txs_gl_fence){sync, number});
    if (status == TXS_OK)
        fences->latest = number;
    else
        txs_gl_delete_sync(&sync);
    pthread_cond_broadcast(&fences->created);
    pthread_mutex_unlock(&fences->lock);
    return status;
}

static GLenum wait_until(GLsync sync, uint64_t deadline_ns)
{
    // A driver adds the time-out to its clock, where a huge one might wrap.
    return glClientWaitSync(sync, 0, txs_min64(txs_time_left_ns(deadline_ns), INT64_MAX / 2));
}

static enum txs_status wait_for(struct txs_gl_queue *queue, struct txs_gl_sync sync, uint64_t deadline_ns)
{
    GLenum result = wait_until(sync.first, deadline_ns);
    if (sync.second && result != GL_TIMEOUT_EXPIRED)
        result = wait_until(sync.second, deadline_ns);
    // After a reset every fence reads as passed.
    if (glGetGraphicsResetStatus() != GL_NO_ERROR)
        queue->error = GL_CONTEXT_LOST;
    TXS_TRY(txs_gl_check(queue, TXS_OK, "waiting for a fence"));
    if (result == GL_WAIT_FAILED)
        return txs_fail(&queue->gl->params.log, TXS_ERR_BACKEND, "the driver failed to wait for a fence");
    return result == GL_TIMEOUT_EXPIRED ? TXS_ERR_TIMEOUT : TXS_OK;
}

// Finds the first fence that covers `number`, or none if that has passed. If the fence is not made yet, the
// worker waits for it here.
static enum txs_status claim(struct txs_gl_fences *fences, bool is_worker, uint64_t number,
                             uint64_t deadline_ns, struct txs_gl_fence *claimed)
{
    pthread_mutex_lock(&fences->lock);
    while (is_worker && number > fences->latest &&
           txs_condition_wait(&fences->created, &fences->lock, deadline_ns))
        continue;
    enum txs_status status = number > fences->latest ? TXS_ERR_TIMEOUT : TXS_OK;
    if (status == TXS_OK && number > fences->passed) {
        const struct txs_gl_fence *fence = fences->pending.items;
        while (fence->number < number)
            fence++;
        *claimed = *fence;
        if (is_worker)
            fences->awaited = fence->sync.first;
    }
    pthread_mutex_unlock(&fences->lock);
    return status;
}

enum txs_status txs_gl_wait(void *user, enum txs_queue queue, uint64_t number, uint64_t timeout_ns)
{
    struct txs_gl *gl = user;
    struct txs_gl_fences *fences = &gl->fences;
    bool is_worker = queue == TXS_QUEUE_WORKER;
    uint64_t deadline_ns = txs_deadline_ns(timeout_ns);
    struct txs_gl_fence fence = {0};
    TXS_TRY(claim(fences, is_worker, number, deadline_ns, &fence));
    if (!fence.sync.first)
        return TXS_OK;

    enum txs_status status = wait_for(txs_gl_begin(gl, queue), fence.sync, deadline_ns);
    pthread_mutex_lock(&fences->lock);
    if (is_worker && !fences->awaited)
        txs_gl_delete_sync(&fence.sync);
    else if (status == TXS_OK)
        fences->passed = txs_max64(fences->passed, fence.number);
    if (is_worker)
        fences->awaited = NULL;
    pthread_mutex_unlock(&fences->lock);
    return status;
}

enum txs_status txs_gl_finish(void *user, enum txs_queue queue, uint64_t timeout_ns)
{
    struct txs_gl_queue *context = txs_gl_begin(user, queue);
    if (context->has_new_downloads || !context->finishing.first) {
        txs_gl_delete_sync(&context->finishing);
        context->finishing = make_fence(context);
        context->has_new_downloads = false;
    }
    TXS_TRY(wait_for(context, context->finishing, txs_deadline_ns(timeout_ns)));
    txs_gl_delete_sync(&context->finishing);
    return TXS_OK;
}
