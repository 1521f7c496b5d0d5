#include "gpu/sync/syncpoints.h"

#include <stdlib.h>
#include <utlist.h>

struct txs_notice {
    uint32_t threshold;
    struct txs_action action;
    struct txs_notice *prev, *next;
};

void txs_syncpoints_init(struct txs_syncpoints *set)
{
    *set = (struct txs_syncpoints){0};
    pthread_mutex_init(&set->lock, NULL);
    txs_condition_init(&set->changed);
    for (uint32_t id = 0; id < TXS_SYNCPOINT_COUNT; id++)
        set->points[id].set = set;
}

void txs_syncpoints_destroy(struct txs_syncpoints *set)
{
    txs_syncpoints_halt(set, TXS_ERR_STOPPED);
    pthread_cond_destroy(&set->changed);
    pthread_mutex_destroy(&set->lock);
}

// Wakes the waiters and runs the notices that are due.
static void announce(struct txs_syncpoint *point)
{
    struct txs_notice *due = NULL;
    struct txs_notice *notice;
    struct txs_notice *next;
    pthread_mutex_lock(&point->set->lock);
    enum txs_status halt = point->set->halt;
    uint32_t value = point->value;
    struct txs_notice *all = point->notices;
    point->notices = NULL;
    DL_FOREACH_SAFE (all, notice, next) {
        if (halt == TXS_OK && !txs_has_reached(value, notice->threshold)) {
            DL_APPEND(point->notices, notice);
            continue;
        }
        DL_APPEND(due, notice);
        point->watchers--;
    }
    pthread_cond_broadcast(&point->set->changed);
    pthread_mutex_unlock(&point->set->lock);

    DL_FOREACH_SAFE (due, notice, next) {
        notice->action.run(notice->action.user, txs_has_reached(value, notice->threshold) ? TXS_OK : halt);
        free(notice);
    }
}

void txs_syncpoints_halt(struct txs_syncpoints *set, enum txs_status reason)
{
    pthread_mutex_lock(&set->lock);
    set->halt = reason;
    pthread_mutex_unlock(&set->lock);
    for (uint32_t id = 0; id < TXS_SYNCPOINT_COUNT; id++)
        if (set->points[id].watchers)
            announce(&set->points[id]);
}

void txs_syncpoint_advance(struct txs_syncpoint *point, uint32_t steps)
{
    // A watcher counts itself before it reads the value, so one of the two sees the other.
    point->value += steps;
    if (point->watchers)
        announce(point);
}

enum txs_status txs_syncpoint_await(struct txs_syncpoint *point, uint32_t threshold, uint64_t deadline_ns)
{
    struct txs_syncpoints *set = point->set;

    pthread_mutex_lock(&set->lock);
    point->watchers++;
    while (set->halt == TXS_OK && !txs_has_reached(point->value, threshold) &&
           txs_condition_wait(&set->changed, &set->lock, deadline_ns))
        continue;
    point->watchers--;
    enum txs_status failure = set->halt == TXS_OK ? TXS_ERR_TIMEOUT : set->halt;
    pthread_mutex_unlock(&set->lock);
    return txs_has_reached(point->value, threshold) ? TXS_OK : failure;
}

enum txs_status txs_syncpoint_watch(struct txs_syncpoint *point, uint32_t threshold, struct txs_action action)
{
    struct txs_notice *notice = malloc(sizeof *notice);
    if (!notice)
        return TXS_ERR_NO_MEMORY;
    *notice = (struct txs_notice){.threshold = threshold, .action = action};
    pthread_mutex_lock(&point->set->lock);
    DL_APPEND(point->notices, notice);
    point->watchers++;
    bool due = point->set->halt != TXS_OK || txs_has_reached(point->value, threshold);
    pthread_mutex_unlock(&point->set->lock);
    if (due)
        announce(point);
    return TXS_OK;
}
