#include "support/thread_pool.h"

#include "support/staffing.h"
#include "support/wait.h"

// Waking a thread can cost as much as copying one part, so each helper must get several.
#define PART_B (512 * TXS_KIB)
#define PARTS_PER_THREAD 4U

// In a wide image, parts of that size would be so few rows that they all read the same pages. So beyond this
// many, parts grow rather than multiply, up to the following size.
#define MANY_PARTS 32U
#define LARGE_PART_B TXS_MIB

// Waking a helper and letting it fall asleep again takes about this much CPU time in a virtual machine.
#define WAKING_NS 50000U

// Jobs of one kind whose sizes have the same logarithm share a record. The last one takes all from 2 GiB on.
#define SIZE_CLASSES 32U

struct txs_thread_pool {
    pthread_mutex_t leader; // The thread whose job runs holds this.
    sem_t called;           // Each post calls one helper.
    sem_t finished;         // A helper posts this if it does the last part.
    const struct txs_shared_job *job;
    _Atomic uint32_t untaken;
    _Atomic uint32_t unfinished;
    _Atomic uint64_t cost_ns; // All threads together have spent this on the job.
    _Atomic bool is_dismissed;
    struct txs_staffing staffing[TXS_WORK_KINDS][SIZE_CLASSES]; // Only the leader uses this.
    uint32_t thread_count;
    pthread_t threads[];
};

// Returns whether this thread has finished the job's last part.
static bool take_parts(struct txs_thread_pool *pool)
{
    for (uint32_t untaken = pool->untaken; untaken;) {
        if (!atomic_compare_exchange_weak(&pool->untaken, &untaken, untaken - 1))
            continue;
        uint64_t start_ns = txs_now_ns();
        pool->job->work(pool->job->user, untaken - 1);
        pool->cost_ns += txs_now_ns() - start_ns;
        if (--pool->unfinished == 0)
            return true;
        untaken = pool->untaken;
    }
    return false;
}

static void *help(void *argument)
{
    struct txs_thread_pool *pool = argument;
    while (!pool->is_dismissed)
        if (sem_wait(&pool->called) == 0 && take_parts(pool))
            sem_post(&pool->finished);
    return NULL;
}

enum txs_status txs_thread_pool_create(uint32_t size, struct txs_thread_pool **pool)
{
    *pool = NULL;
    if (size <= 1)
        return TXS_OK;
    struct txs_thread_pool *made = calloc(1, sizeof *made + size * sizeof(pthread_t));
    if (!made)
        return TXS_ERR_NO_MEMORY;
    pthread_mutex_init(&made->leader, NULL);
    sem_init(&made->called, 0, 0);
    sem_init(&made->finished, 0, 0);
    for (; made->thread_count < size - 1; made->thread_count++) {
        if (pthread_create(&made->threads[made->thread_count], NULL, help, made)) {
            txs_thread_pool_destroy(&made);
            return TXS_ERR_SYSTEM;
        }
    }
    *pool = made;
    return TXS_OK;
}

void txs_thread_pool_destroy(struct txs_thread_pool **pool)
{
    struct txs_thread_pool *old = *pool;
    if (!old)
        return;
    old->is_dismissed = true;
    for (uint32_t i = 0; i < old->thread_count; i++)
        sem_post(&old->called);
    for (uint32_t i = 0; i < old->thread_count; i++)
        pthread_join(old->threads[i], NULL);
    sem_destroy(&old->called);
    sem_destroy(&old->finished);
    pthread_mutex_destroy(&old->leader);
    free(old);
    *pool = NULL;
}

uint32_t txs_thread_pool_parts(uint64_t size_B)
{
    if (size_B < PART_B * PARTS_PER_THREAD * 2)
        return 1;
    return (uint32_t)txs_max64(txs_min64(size_B / PART_B, MANY_PARTS), size_B / LARGE_PART_B);
}

// Returns the time that the job has cost all threads together.
static uint64_t work_with(struct txs_thread_pool *pool, const struct txs_shared_job *job, uint32_t helpers)
{
    pool->job = job;
    pool->cost_ns = (uint64_t)helpers * WAKING_NS;
    pool->unfinished = job->parts;
    pool->untaken = job->parts;
    for (uint32_t i = 0; i < helpers; i++)
        sem_post(&pool->called);
    if (!take_parts(pool))
        while (sem_wait(&pool->finished) != 0)
            continue;
    return pool->cost_ns;
}

void txs_thread_pool_run(struct txs_thread_pool *pool, const struct txs_shared_job *job)
{
    if (!pool || job->parts < PARTS_PER_THREAD * 2 || pthread_mutex_trylock(&pool->leader)) {
        for (uint32_t part = 0; part < job->parts; part++)
            job->work(job->user, part);
        return;
    }
    struct txs_staffing *staffing =
        &pool->staffing[job->kind][txs_log2_down((uint32_t)txs_min64(job->size_B, UINT32_MAX))];
    uint32_t helpers =
        txs_staffing_choose(staffing, txs_min32(job->parts / PARTS_PER_THREAD - 1, pool->thread_count));
    txs_staffing_learn(staffing, helpers, work_with(pool, job, helpers) * TXS_MIB / job->size_B);
    pthread_mutex_unlock(&pool->leader);
}
