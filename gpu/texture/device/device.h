// The device is the host GPU as the cache sees it: the backend's commands, and the objects that they make.
#pragma once

#include "gpu/texture/context/context.h"

#include <texsync/host.h>

struct txs_device {
    struct txs_context *context;
    struct txs_backend backend;
    // These three say what has happened since the host GPU's last barrier.
    bool stores_pending;         // The host has stored to images.
    bool has_unordered_draw;     // The host has made a draw that needs barriers.
    bool owes_barrier;           // The guest has asked for one.
    struct txs_stall last_stall; // The state lock guards this.

    pthread_mutex_t lock; // It guards all that follows.
    txs_object last_id;
    struct {
        TXS_ARRAY(txs_object);
    } free_ids; // It has room for every ID, so that giving one back cannot fail.
    struct txs_block *blocks[TXS_BUFFER_DEVICE + 1];
};

// Calls one of the backend's commands.
#define TXS_BACKEND(device, command, ...) ((device)->backend.ops.command((device)->backend.user, __VA_ARGS__))
