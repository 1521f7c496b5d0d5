// A few threads help whoever has a large job of equal parts. They sleep between jobs.
#pragma once

#include "support/base.h"

struct txs_thread_pool;

enum txs_work_kind {
    TXS_WORK_UNTILING,
    TXS_WORK_TILING,
    TXS_WORK_HASHING,
    TXS_WORK_RESAMPLING,
    TXS_WORK_KINDS,
};

// Jobs of one kind should take about the same time for each byte.
struct txs_shared_job {
    enum txs_work_kind kind;
    uint32_t parts;
    uint64_t size_B; // It is not zero unless `parts` is.
    void (*work)(void *user, uint32_t part);
    void *user;
};

// `size` counts the calling thread. A pool of one is NULL.
enum txs_status txs_thread_pool_create(uint32_t size, struct txs_thread_pool **pool);
void txs_thread_pool_destroy(struct txs_thread_pool **pool);

// Says into how many parts one pass over `size_B` bytes should be cut.
uint32_t txs_thread_pool_parts(uint64_t size_B);

// Thread: any. Calls `work` for each part, and returns when all are done. The caller works too, and works
// alone if the pool is NULL or busy, or if helpers have not been paying for such jobs.
void txs_thread_pool_run(struct txs_thread_pool *pool, const struct txs_shared_job *job);
