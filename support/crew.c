#include "support/crew.h"

#include "support/base.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

// Jobs come in bursts, and waking a thread takes about as long as its share of one.
#define LINGER_NS 300000
// Below the first, calling the crew costs more than it saves. The second is a thread's share at a time.
#define LEAST_JOB_B (384 * TXS_KIB)
#define PART_B (96 * TXS_KIB)

struct txs_crew {
    pthread_mutex_t leader; // Held by the thread whose job runs.
    pthread_mutex_t lock;   // For sleeping.
    pthread_cond_t called;
    void (*work)(void *job, uint32_t part); // Valid for whoever has taken a part.
    void *job;
    _Atomic uint32_t untaken;
    _Atomic uint32_t unfinished;
    _Atomic bool dismissed;
    uint32_t thread_count;
    pthread_t threads[];
};

static void work_off(struct txs_crew *crew)
{
    uint32_t untaken = crew->untaken;
    while (untaken) {
        if (!atomic_compare_exchange_weak(&crew->untaken, &untaken, untaken - 1))
            continue;
        crew->work(crew->job, untaken - 1);
        crew->unfinished--;
        untaken = crew->untaken;
    }
}

static bool is_idle(const struct txs_crew *crew)
{
    return !crew->untaken && !crew->dismissed;
}

static void *serve(void *argument)
{
    struct txs_crew *crew = argument;
    while (!crew->dismissed) {
        work_off(crew);
        for (uint64_t until_ns = txs_deadline_ns(LINGER_NS); is_idle(crew) && txs_now_ns() < until_ns;)
            sched_yield();
        if (!is_idle(crew))
            continue;
        pthread_mutex_lock(&crew->lock);
        while (is_idle(crew))
            pthread_cond_wait(&crew->called, &crew->lock);
        pthread_mutex_unlock(&crew->lock);
    }
    return NULL;
}

static void call(struct txs_crew *crew)
{
    // Passing through the lock ensures that no thread is between its check and its sleep.
    pthread_mutex_lock(&crew->lock);
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->called);
}

enum txs_status txs_crew_create(uint32_t size, struct txs_crew **crew)
{
    *crew = NULL;
    if (size <= 1)
        return TXS_OK;
    struct txs_crew *made = calloc(1, sizeof *made + size * sizeof(pthread_t));
    if (!made)
        return TXS_ERR_NO_MEMORY;
    pthread_mutex_init(&made->leader, NULL);
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->called, NULL);
    for (; made->thread_count < size - 1; made->thread_count++) {
        if (pthread_create(&made->threads[made->thread_count], NULL, serve, made)) {
            txs_crew_destroy(&made);
            return TXS_ERR_SYSTEM;
        }
    }
    *crew = made;
    return TXS_OK;
}

void txs_crew_destroy(struct txs_crew **crew)
{
    struct txs_crew *old = *crew;
    if (!old)
        return;
    old->dismissed = true;
    call(old);
    for (uint32_t i = 0; i < old->thread_count; i++)
        pthread_join(old->threads[i], NULL);
    pthread_cond_destroy(&old->called);
    pthread_mutex_destroy(&old->lock);
    pthread_mutex_destroy(&old->leader);
    free(old);
    *crew = NULL;
}

uint32_t txs_crew_parts(uint64_t size_B)
{
    return size_B < LEAST_JOB_B ? 1 : (uint32_t)(size_B / PART_B);
}

void txs_crew_run(struct txs_crew *crew, uint32_t parts, void (*work)(void *job, uint32_t part), void *job)
{
    if (!crew || parts <= 1 || pthread_mutex_trylock(&crew->leader)) {
        for (uint32_t part = 0; part < parts; part++)
            work(job, part);
        return;
    }
    crew->work = work;
    crew->job = job;
    crew->unfinished = parts;
    crew->untaken = parts;
    call(crew);
    work_off(crew);
    while (crew->unfinished)
        sched_yield();
    pthread_mutex_unlock(&crew->leader);
}
