// Host1x's syncpoints: counters that the GPU increments and that anyone may wait for.
#ifndef TXS_SYNC_SYNCPOINTS_H
#define TXS_SYNC_SYNCPOINTS_H

#include "support/base.h"

#include <texsync/sync.h>

#include <stdatomic.h>

struct txs_syncpoints;

struct txs_syncpoint {
    struct txs_syncpoints *set;
    _Atomic uint32_t value;
    _Atomic uint32_t watchers;  // Waiting threads and notices. With none, an increment takes no lock.
    uint32_t issued;            // The GPU thread's: the value once all deferred increments are done.
    struct txs_notice *notices; // Under the lock.
};

struct txs_syncpoints {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum txs_status halt;
    struct txs_syncpoint points[TXS_SYNCPOINT_COUNT];
};

static inline bool txs_has_reached(uint32_t value, uint32_t threshold)
{
    return value - threshold < UINT32_C(1) << 31;
}

// Thread: any, for all of these.
void txs_syncpoints_init(struct txs_syncpoints *set);
void txs_syncpoints_destroy(struct txs_syncpoints *set);

// Ends every wait and notice, now and later, with `reason`.
void txs_syncpoints_halt(struct txs_syncpoints *set, enum txs_status reason);

void txs_syncpoint_advance(struct txs_syncpoint *point, uint32_t steps);
enum txs_status txs_syncpoint_await(struct txs_syncpoint *point, uint32_t threshold, uint64_t deadline_ns);
enum txs_status txs_syncpoint_watch(struct txs_syncpoint *point, uint32_t threshold,
                                    struct txs_action action);

#endif
