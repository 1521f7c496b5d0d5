// Signals: the points at which the guest learns that the GPU has written, and may look.
#ifndef TEXSYNC_SYNC_H
#define TEXSYNC_SYNC_H

#include <texsync/cache.h>

#define TXS_SYNCPOINT_COUNT 192U

// An action runs once, on any thread, with no lock held. `status` is TXS_OK, or else says why the awaited
// event will never come. It may call only those functions of this header that never block and suit any
// thread.
struct txs_action {
    void (*run)(void *user, enum txs_status status);
    void *user;
};

// Thread: GPU. Makes all earlier GPU writes visible to the guest's CPU. Call it before you advance a fence of
// your own. `number`, if not NULL, receives the sync number that covers those writes.
TXS_API enum txs_status txs_signal(struct txs_cache *cache, uint64_t *number);

// Thread: any. Blocks until the host GPU has passed a sync number. A timeout of zero polls.
TXS_API enum txs_status txs_sync_wait(struct txs_cache *cache, uint64_t number, uint64_t timeout_ns);

// Thread: any. Runs the action when the host GPU has passed a sync number: at once, if it has.
TXS_API enum txs_status txs_sync_defer(struct txs_cache *cache, uint64_t number, struct txs_action action);

// Thread: GPU. For a backend without a worker: serves the threads that wait. Call it after each `wake`, and
// while the GPU thread is idle or waits for the guest. TXS_BLOCKED means that deferred actions remain.
TXS_API enum txs_status txs_pump(struct txs_cache *cache);

// Thread: GPU. Optional. While it is busy, the GPU thread promises to keep running the guest's commands and
// to wait for no guest thread. Signals then share host fences: one is made when a guest needs it, about once
// a millisecond, and when the thread stops being busy. txs_set_idle also ends the busy state.
TXS_API enum txs_status txs_set_busy(struct txs_cache *cache, bool busy);

// Thread: GPU. Optional. Call it with true before a sleep that `wake` ends, and with false afterwards. In
// between, even a cache that has a worker calls `wake`, since txs_pump answers a small readback sooner. The
// worker takes over if no pump follows.
TXS_API enum txs_status txs_set_idle(struct txs_cache *cache, bool idle);

// Thread: GPU. Signals, then increments a syncpoint, in the cache's fence style.
TXS_API enum txs_status txs_syncpoint_increment(struct txs_cache *cache, uint32_t id);

// Thread: GPU. Restores a value from a save state. The syncpoint has that value once its deferred increments
// have run.
TXS_API enum txs_status txs_syncpoint_set(struct txs_cache *cache, uint32_t id, uint32_t value);

// Thread: any. Values wrap around. Once the cache has stopped or lost its context, `value` is still set, and
// includes the increments that were deferred, so that a new cache can go on from it.
TXS_API enum txs_status txs_syncpoint_read(struct txs_cache *cache, uint32_t id, uint32_t *value);

// Thread: any. Blocks until the syncpoint has reached `value`, which means that it is at `value` or less than
// 2^31 past it. A timeout of zero polls.
TXS_API enum txs_status txs_syncpoint_wait(struct txs_cache *cache, uint32_t id, uint32_t value,
                                           uint64_t timeout_ns);

// Thread: any. Runs the action when the syncpoint has reached `value`: at once, if it has.
TXS_API enum txs_status txs_syncpoint_notify(struct txs_cache *cache, uint32_t id, uint32_t value,
                                             struct txs_action action);

// Thread: GPU. This is the guest GPU's wait for a syncpoint. It returns TXS_BLOCKED unless increments up to
// `value` have been issued.
TXS_API enum txs_status txs_syncpoint_acquire(struct txs_cache *cache, uint32_t id, uint32_t value);

// Thread: GPU. The guest's wait-for-idle, texture barrier or texel cache invalidation. It creates no fence by
// itself, but the data that texsync writes for the guest after it counts as a signal. It orders textures and
// images only: the host needs its own barrier for what its shaders write to storage buffers.
TXS_API enum txs_status txs_barrier(struct txs_cache *cache);

#endif
