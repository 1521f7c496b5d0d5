// The fake GPU's IDs, queues and waits, and the ways in which a test can upset them.
#include "fake_device.h"
#include "support/wait.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    MAX_IDS = 1 << 14,
    MAX_HOST_BUFFERS = 4,
    POLLS_PER_PASS = 16
};

#define GATE_PATIENCE_NS (20 * TXS_SECOND_NS)

enum gate {
    GATE_OPEN,
    GATE_CLOSED,
    GATE_HOLDING
};

struct fake {
    struct command_gpu base;
    pthread_mutex_t lock; // Guards all that follows.
    pthread_cond_t changed;
    struct fake_device device;
    struct fake_stats stats;
    uint64_t random;
    uint64_t serials;
    uint64_t polls;
    struct fake_object *objects[MAX_IDS];
    struct fake_object *host_buffers[MAX_HOST_BUFFERS];
    struct fake_work *queues[2];
    uint32_t queued_downloads; // Of the main queue. Spans into a mapped buffer count too.
    uint64_t latest_fence;
    uint64_t stall_fence;
    bool has_main_thread;
    pthread_t threads[2];
    bool worker_entered;
    uint32_t fail_in;
    enum txs_status failure;
    enum gate gate;
    enum call gate_call;
    enum txs_queue gate_queue;
};

static struct fake_object *find(struct fake *fake, txs_object id)
{
    if (id & TXS_HOST_BUFFER)
        return fake->host_buffers[id % MAX_HOST_BUFFERS];
    return id < MAX_IDS ? fake->objects[id] : NULL;
}

static void release(struct fake_object *object)
{
    while (object && --object->references == 0) {
        struct fake_object *storage = object->own == object ? NULL : object->own;
        free(object->stores);
        free(object->bytes);
        free(object);
        object = storage;
    }
}

static struct fake_object *new_object(struct fake *fake, enum call made_by, uint64_t size_B)
{
    struct fake_object *object = ref_alloc(sizeof *object);
    *object = (struct fake_object){made_by, ++fake->serials, .references = 1, .size_B = size_B};
    object->bytes = ref_garbage(size_B);
    return object;
}

static enum txs_status create_storage(struct fake *fake, struct fake_work *work)
{
    const struct txs_storage_desc *desc = &work->command.storage;
    struct txs_storage_traits traits;
    TXS_TRY(fake_describe(&fake->device.params, desc, &traits));
    if (fake->device.params.limit_B && fake->stats.storage_B + traits.size_B > fake->device.params.limit_B)
        return TXS_ERR_NO_GPU_MEMORY;
    fake->stats.storage_B += traits.size_B;
    struct fake_object *object =
        new_object(fake, CALL_CREATE_STORAGE, fake_level_offset_B(desc, desc->levels));
    object->own = object;
    object->stores = ref_alloc((size_t)desc->levels * desc->slices * sizeof *object->stores);
    object->storage = *desc;
    object->traits = traits;
    object->view =
        (struct txs_view_desc){work->command.id, desc->format, desc->target, .level_count = desc->levels,
                               .layer_count = desc->target == TXS_TARGET_3D ? 1 : desc->slices};
    work->to = object;
    return TXS_OK;
}

static enum txs_status create(struct fake *fake, struct fake_work *work)
{
    const struct command *command = &work->command;
    if (!verdict_check(fake->device.verdict, command->id < MAX_IDS, "fake: ID %u is not small", command->id))
        return TXS_ERR_BACKEND;
    if (command->call == CALL_CREATE_STORAGE)
        TXS_TRY(create_storage(fake, work));
    else
        work->to = new_object(fake, command->call, command->call == CALL_CREATE_BUFFER ? command->number : 0);
    struct fake_object *object = fake->objects[command->id] = work->to;
    fake->stats.objects++;
    if (work->from) { // Only a view is made from something.
        object->view = command->view;
        object->own = work->from;
        object->own->references++;
    } else if (command->call == CALL_CREATE_SAMPLER) {
        object->sampler = command->sampler;
    } else if (command->call == CALL_CREATE_BUFFER) {
        object->exists = true;
        object->kind = command->buffer.kind;
        fake->stats.buffer_B += object->size_B;
        if (object->kind != TXS_BUFFER_DEVICE)
            *command->buffer.mapping = object->bytes;
    }
    return TXS_OK;
}

static void destroy(struct fake *fake, txs_object id)
{
    struct fake_object *object = fake->objects[id];
    fake->stats.objects--;
    fake->stats.storage_B -= object->traits.size_B;
    fake->stats.buffer_B -= object->made_by == CALL_CREATE_BUFFER ? object->size_B : 0;
    fake->objects[id] = NULL;
    release(object);
}

static bool is_main_download(const struct fake_work *work)
{
    return work->command.queue == TXS_QUEUE_MAIN && work->command.call > CALL_DESTROY && work->to &&
           work->to->made_by == CALL_CREATE_BUFFER && work->to->kind == TXS_BUFFER_DOWNLOAD;
}

// Counts a piece of work in or out of what waits for it.
static void count_work(struct fake *fake, const struct fake_work *work, uint32_t change)
{
    fake->queued_downloads += is_main_download(work) ? change : 0;
    if (work->command.queue == TXS_QUEUE_WORKER && work->to && work->from) {
        work->to->worker_uses += change;
        work->from->worker_uses += change;
    }
}

static void enqueue(struct fake *fake, const struct fake_work *given)
{
    struct fake_work *work = memcpy(ref_alloc(sizeof *work), given, sizeof *work);
    command_keep(&work->command);
    if (work->to)
        work->to->references++;
    if (work->from)
        work->from->references++;
    count_work(fake, work, 1);
    DL_APPEND(fake->queues[work->command.queue], work);
}

static void dequeue(struct fake *fake, enum txs_queue queue)
{
    struct fake_work *work = fake->queues[queue];
    DL_DELETE(fake->queues[queue], work);
    count_work(fake, work, (uint32_t)-1);
    if (work->command.call == CALL_SHADE)
        shader_job_free(work->command.job);
    command_release(&work->command);
    release(work->to);
    release(work->from);
    free(work);
}

// Runs a queue's oldest command, if it has one that may run.
static bool run_one(struct fake *fake, enum txs_queue queue)
{
    const struct fake_work *work = fake->queues[queue];
    if (!work || (queue == TXS_QUEUE_MAIN && fake->stats.passed_fence >= fake->stall_fence))
        return false;
    if (!fake->device.is_lost && queue == TXS_QUEUE_WORKER)
        fake_execute_beside(&fake->device, work, fake->queues[TXS_QUEUE_MAIN]);
    else if (!fake->device.is_lost)
        fake_execute(&fake->device, work);
    if (work->command.call == CALL_FENCE)
        fake->stats.passed_fence = work->command.number;
    dequeue(fake, queue);
    return true;
}

static bool by_chance(struct fake *fake, uint32_t odds)
{
    return fake->device.params.seed && ref_one_in(&fake->random, odds);
}

static bool is_over(const struct fake *fake, const struct command *wait)
{
    if (wait->call == CALL_WAIT)
        return fake->stats.passed_fence >= wait->number;
    return wait->queue == TXS_QUEUE_MAIN ? !fake->queued_downloads : !fake->queues[TXS_QUEUE_WORKER];
}

static enum txs_status wait_for(struct fake *fake, const struct command *wait)
{
    if (!wait->timeout_ns && !by_chance(fake, 3) && ++fake->polls % POLLS_PER_PASS)
        return is_over(fake, wait) ? TXS_OK : TXS_ERR_TIMEOUT;
    uint64_t deadline_ns = txs_deadline_ns(wait->timeout_ns);
    while (!is_over(fake, wait)) {
        bool exists = wait->call == CALL_FINISH || wait->number <= fake->latest_fence;
        if (exists && run_one(fake, wait->call == CALL_WAIT ? TXS_QUEUE_MAIN : wait->queue))
            continue;
        if (!txs_condition_wait(&fake->changed, &fake->lock, deadline_ns))
            return TXS_ERR_TIMEOUT;
    }
    return TXS_OK;
}

static void check_thread(struct fake *fake, const struct command *command)
{
    bool *known = command->queue == TXS_QUEUE_MAIN ? &fake->has_main_thread : &fake->worker_entered;
    if (!*known && (command->queue == TXS_QUEUE_MAIN || command->call == CALL_ENTER_WORKER)) {
        *known = true;
        fake->threads[command->queue] = pthread_self();
    }
    verdict_check(fake->device.verdict,
                  *known && pthread_equal(fake->threads[command->queue], pthread_self()),
                  "fake: call %d of queue %d comes from the wrong thread", command->call, command->queue);
    if (command->call == CALL_LEAVE_WORKER)
        *known = false;
}

static bool is_doomed(struct fake *fake, enum call call)
{
    if (call == CALL_DESTROY || call == CALL_LEAVE_WORKER || call == CALL_SHADE)
        return false;
    bool is_nth = fake->fail_in && --fake->fail_in == 0;
    fake->stats.has_failed |= is_nth;
    fake->device.is_lost |= is_nth && fake->failure == TXS_ERR_CONTEXT_LOST;
    return is_nth || fake->device.is_lost;
}

static struct fake_work resolve(struct fake *fake, const struct command *command)
{
    txs_object to = command->id | command->to.region.storage | command->to.place.buffer;
    txs_object from = command->from.region.storage | command->from.place.buffer;
    return (struct fake_work){
        .command = *command,
        .to = find(fake, command->call == CALL_SHADE ? command->job->binding.object : to),
        .from = find(fake, command->call == CALL_CREATE_VIEW ? command->view.storage : from),
    };
}

static enum txs_status take(struct fake *fake, const struct command *command)
{
    enum call call = command->call;
    if (call == CALL_WAIT || call == CALL_FINISH)
        return wait_for(fake, command);
    // Releasing a context ends its work, as after a stop that cut a wait short.
    while (call == CALL_LEAVE_WORKER && run_one(fake, TXS_QUEUE_WORKER))
        continue;
    if (call == CALL_ENTER_WORKER || call == CALL_LEAVE_WORKER)
        return TXS_OK;
    struct fake_work work = resolve(fake, command);
    const char *breach = fake_find_breach(&fake->device, &work);
    if (call == CALL_FENCE && command->number != ++fake->latest_fence)
        breach = "a fence out of turn";
    if (!verdict_check(fake->device.verdict, !breach, "fake: call %d %s: %s", call,
                       call == CALL_SHADE ? command->job->name : "", breach)) {
        if (call == CALL_SHADE)
            shader_job_free(command->job);
        return TXS_ERR_BACKEND;
    }
    if (call <= CALL_CREATE_BUFFER)
        TXS_TRY(create(fake, &work));
    if (call == CALL_DESTROY)
        destroy(fake, command->id);
    else if (call != CALL_CREATE_BUFFER)
        enqueue(fake, &work);
    return TXS_OK;
}

static void pass_gate(struct fake *fake, const struct command *command)
{
    if (fake->gate != GATE_CLOSED || command->call != fake->gate_call || command->queue != fake->gate_queue)
        return;
    fake->gate = GATE_HOLDING;
    pthread_cond_broadcast(&fake->changed);
    while (fake->gate == GATE_HOLDING)
        pthread_cond_wait(&fake->changed, &fake->lock);
}

static enum txs_status submit(struct command_gpu *gpu, const struct command *command)
{
    struct fake *fake = (struct fake *)gpu;
    pthread_mutex_lock(&fake->lock);
    fake->stats.calls[command->call]++;
    fake->stats.main_downloads += command->call == CALL_DOWNLOAD && command->queue == TXS_QUEUE_MAIN;
    check_thread(fake, command);
    enum txs_status status = is_doomed(fake, command->call) ? fake->failure : take(fake, command);
    if (by_chance(fake, 16))
        for (uint32_t count = ref_below(&fake->random, 24); count; count--)
            run_one(fake, ref_below(&fake->random, 2));
    pthread_cond_broadcast(&fake->changed);
    pass_gate(fake, command);
    pthread_mutex_unlock(&fake->lock);
    return status;
}

static enum txs_status describe(void *user, const struct txs_storage_desc *desc,
                                struct txs_storage_traits *traits)
{
    return fake_describe(&((struct fake *)user)->device.params, desc, traits);
}

static void close_fake(struct gpu *gpu)
{
    struct fake *fake = (struct fake *)gpu;
    fake->stall_fence = FAKE_NO_STALL;
    while (run_one(fake, TXS_QUEUE_MAIN) || run_one(fake, TXS_QUEUE_WORKER))
        continue;
    verdict_check(fake->device.verdict, !fake->stats.objects, "fake: %u objects leak", fake->stats.objects);
    for (txs_object id = 0; fake->stats.objects; id++)
        if (fake->objects[id])
            destroy(fake, id);
    for (size_t i = 0; i < MAX_HOST_BUFFERS; i++)
        release(fake->host_buffers[i]);
    pthread_cond_destroy(&fake->changed);
    pthread_mutex_destroy(&fake->lock);
    free(fake);
}

struct fake *fake_open(const struct fake_params *params, bool has_worker, struct verdict *verdict)
{
    struct fake *fake = ref_alloc(sizeof *fake);
    fake->base = (struct command_gpu){.gpu.close = close_fake, .submit = submit};
    command_gpu_init(&fake->base, has_worker);
    fake->base.gpu.backend.ops.describe = describe;
    fake->base.gpu.backend.flags |= params->prefers_pump ? TXS_BACKEND_PREFERS_PUMP : 0;
    fake->device = (struct fake_device){.params = *params, .verdict = verdict};
    fake->random = params->seed;
    fake->stall_fence = FAKE_NO_STALL;
    pthread_mutex_init(&fake->lock, NULL);
    txs_condition_init(&fake->changed);
    return fake;
}

struct gpu *fake_gpu(struct fake *fake)
{
    return &fake->base.gpu;
}

struct fake_stats fake_stats(struct fake *fake)
{
    pthread_mutex_lock(&fake->lock);
    struct fake_stats stats = fake->stats;
    pthread_mutex_unlock(&fake->lock);
    return stats;
}

static struct fake_object inspect(struct fake *fake, txs_object id)
{
    pthread_mutex_lock(&fake->lock);
    struct fake_object object = find(fake, id) ? *find(fake, id) : (struct fake_object){0};
    pthread_mutex_unlock(&fake->lock);
    return object;
}

uint64_t fake_serial(struct fake *fake, txs_object id)
{
    return inspect(fake, id).serial;
}

struct txs_view_desc fake_view(struct fake *fake, txs_object id)
{
    return inspect(fake, id).view;
}

struct txs_sampler_desc fake_sampler(struct fake *fake, txs_object id)
{
    return inspect(fake, id).sampler;
}

txs_object fake_host_buffer(struct fake *fake, uint64_t size_B, uint64_t seed)
{
    pthread_mutex_lock(&fake->lock);
    txs_object name = 1;
    while (fake->host_buffers[name])
        name++;
    struct fake_object *buffer = fake->host_buffers[name] = new_object(fake, CALL_CREATE_BUFFER, size_B);
    buffer->exists = true;
    buffer->kind = TXS_BUFFER_DEVICE;
    ref_fill(buffer->bytes, size_B, seed);
    pthread_mutex_unlock(&fake->lock);
    return TXS_HOST_BUFFER | name;
}

const uint8_t *fake_host_bytes(struct fake *fake, txs_object id)
{
    pthread_mutex_lock(&fake->lock);
    while (run_one(fake, TXS_QUEUE_MAIN))
        continue;
    pthread_mutex_unlock(&fake->lock);
    return inspect(fake, id).bytes;
}

void fake_stall_after(struct fake *fake, uint64_t fence)
{
    pthread_mutex_lock(&fake->lock);
    fake->stall_fence = fence;
    pthread_cond_broadcast(&fake->changed);
    pthread_mutex_unlock(&fake->lock);
}

void fake_fail_call(struct fake *fake, uint32_t nth, enum txs_status status)
{
    pthread_mutex_lock(&fake->lock);
    fake->stats.has_failed = false;
    fake->fail_in = nth;
    fake->failure = status;
    pthread_mutex_unlock(&fake->lock);
}

void fake_close_gate(struct fake *fake, enum call call, enum txs_queue queue)
{
    pthread_mutex_lock(&fake->lock);
    fake->gate = GATE_CLOSED;
    fake->gate_call = call;
    fake->gate_queue = queue;
    pthread_mutex_unlock(&fake->lock);
}

void fake_await_gate(struct fake *fake)
{
    uint64_t deadline_ns = txs_deadline_ns(GATE_PATIENCE_NS);
    pthread_mutex_lock(&fake->lock);
    while (fake->gate != GATE_HOLDING && txs_condition_wait(&fake->changed, &fake->lock, deadline_ns))
        continue;
    verdict_check(fake->device.verdict, fake->gate == GATE_HOLDING, "fake: no call came to the gate");
    pthread_mutex_unlock(&fake->lock);
}

void fake_open_gate(struct fake *fake)
{
    pthread_mutex_lock(&fake->lock);
    fake->gate = GATE_OPEN;
    pthread_cond_broadcast(&fake->changed);
    pthread_mutex_unlock(&fake->lock);
}
