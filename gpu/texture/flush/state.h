// This layer writes the GPU's results back to guest memory. A signal arms the flushes (signal.c), a guest
// access then flushes a slice (access.c), which is read into staging (readback.c) and tiled (write_back.c).
#pragma once

#include "gpu/texture/device/device.h"
#include "gpu/texture/group/group.h"

// A guest access is overtaken if its pages need another flush by the time that it has flushed them.
struct txs_overtaken {
    struct txs_range pages;
    struct txs_overtaken *prev, *next;
};

struct txs_flush {
    struct txs_context *context;
    struct txs_ownership *ownership;
    struct txs_device *device;
    struct txs_groups *groups;

    // The state lock guards these.
    struct txs_memory_client client;
    bool attached;
    uint32_t guests;         // This counts the guest accesses that are under way.
    uint64_t exact_accesses; // This counts exact accesses, each of which may have begun a hold.
    struct txs_overtaken *overtaken;
    struct txs_range writing_back; // A thread without the lock is writing back bytes within this range.
    uint64_t barrier_gen; // This was the clock at the first wait-for-idle that followed unsignalled writes.

    // These belong to the GPU thread.
    bool follows_barrier;  // The guest has waited for idle since its last signal.
    bool is_busy;          // See txs_set_busy.
    uint64_t fenced_ns;    // At this time a signal last made a fence while the GPU thread was busy.
    uint64_t armed_number; // No flush that has been armed waits for a later sync number.
    _Atomic uint64_t signalled_number; // This is the latest sync number that a signal has given out.
};
