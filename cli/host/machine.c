// A machine's objects, and its guest thread.
#include "guest_memory.h"

#include <glib.h>
#include <pthread.h>
#include <time.h>

// The lock guards the fields after `changed`. These are POSIX threads because ThreadSanitizer sees them.
struct guest_thread {
    pthread_t handle;
    bool started;
    bool needs_pump;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void (*run)(void *user); // NULL while idle.
    void *user;
    bool pump_wanted;
    bool quit;
};

static void *guest_main(void *argument)
{
    struct guest_thread *thread = argument;
    pthread_mutex_lock(&thread->lock);
    while (!thread->quit) {
        if (!thread->run) {
            pthread_cond_wait(&thread->changed, &thread->lock);
            continue;
        }
        pthread_mutex_unlock(&thread->lock);
        thread->run(thread->user);
        pthread_mutex_lock(&thread->lock);
        thread->run = NULL;
        pthread_cond_broadcast(&thread->changed);
    }
    pthread_mutex_unlock(&thread->lock);
    return NULL;
}

static void raise_flag(struct guest_thread *thread, bool *flag)
{
    pthread_mutex_lock(&thread->lock);
    *flag = true;
    pthread_cond_broadcast(&thread->changed);
    pthread_mutex_unlock(&thread->lock);
}

static void wake_gpu_thread(void *user)
{
    struct guest_thread *thread = ((struct machine *)user)->thread;
    raise_flag(thread, &thread->pump_wanted);
}

void machine_run_guest(struct machine *machine, void (*run)(void *user), void *user)
{
    const struct timespec poll_interval = {.tv_nsec = 50000};
    struct guest_thread *thread = machine->thread;
    txs_set_idle(machine->cache, !machine->plays_busy);
    pthread_mutex_lock(&thread->lock);
    thread->run = run;
    thread->user = user;
    thread->pump_wanted = thread->needs_pump;
    pthread_cond_broadcast(&thread->changed);
    while (thread->run) {
        if (!thread->pump_wanted) {
            pthread_cond_wait(&thread->changed, &thread->lock);
            continue;
        }
        thread->pump_wanted = false;
        pthread_mutex_unlock(&thread->lock);
        bool actions_remain = txs_pump(machine->cache) == TXS_BLOCKED;
        if (actions_remain)
            nanosleep(&poll_interval, NULL);
        pthread_mutex_lock(&thread->lock);
        thread->pump_wanted |= actions_remain;
    }
    pthread_mutex_unlock(&thread->lock);
    txs_set_idle(machine->cache, false);
}

static enum txs_status start_machine(struct machine *machine, struct host *host,
                                     const struct machine_params *params)
{
    enum txs_status status = guest_memory_create(machine, params);
    if (status != TXS_OK)
        return status;
    struct txs_cache_params cache = params->cache;
    cache.struct_size = sizeof cache;
    cache.memory = machine->memory;
    if (!cache.backend)
        cache.backend = txs_gl_backend(host_gl(host));

    struct guest_thread *thread = machine->thread;
    thread->needs_pump = !cache.backend->ops.enter_worker || cache.backend->flags & TXS_BACKEND_PREFERS_PUMP;
    cache.callbacks.user = machine;
    cache.callbacks.wake = wake_gpu_thread;
    status = txs_cache_create(&cache, &machine->cache);
    if (status == TXS_OK)
        status = txs_space_create(machine->memory, &machine->space);
    if (status == TXS_OK)
        status = txs_channel_create(machine->cache, machine->space, &machine->channel);
    if (status != TXS_OK)
        return status;
    thread->started = pthread_create(&thread->handle, NULL, guest_main, thread) == 0;
    return thread->started ? TXS_OK : TXS_ERR_SYSTEM;
}

enum txs_status machine_create(struct host *host, const struct machine_params *params,
                               struct machine **machine)
{
    *machine = g_new0(struct machine, 1);
    struct guest_thread *thread = (*machine)->thread = g_new0(struct guest_thread, 1);
    pthread_mutex_init(&thread->lock, NULL);
    pthread_cond_init(&thread->changed, NULL);
    (*machine)->user = params->cache.callbacks.user;
    enum txs_status status = start_machine(*machine, host, params);
    if (status != TXS_OK)
        machine_destroy(machine);
    return status;
}

void machine_destroy(struct machine **machine)
{
    if (!*machine)
        return;
    struct guest_thread *thread = (*machine)->thread;
    if (thread->started) {
        raise_flag(thread, &thread->quit);
        pthread_join(thread->handle, NULL);
    }
    txs_channel_destroy(&(*machine)->channel);
    txs_cache_destroy(&(*machine)->cache);
    txs_space_destroy(&(*machine)->space);
    guest_memory_destroy(*machine);
    pthread_cond_destroy(&thread->changed);
    pthread_mutex_destroy(&thread->lock);
    g_free(thread);
    g_free(*machine);
    *machine = NULL;
}
