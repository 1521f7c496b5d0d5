// What a cache tells the one observer that may be attached to it.
#ifndef TXS_TEXTURE_OBSERVER_H
#define TXS_TEXTURE_OBSERVER_H

#include "memory_tracking/space.h"

#include <texsync/copy.h>

enum txs_event_kind {
    // A call is about to act. The host has issued its last draw, whose textures are still pinned.
    TXS_EVENT_BEGIN, // It may come more than once for a call; with `channel` first, if the call has one.
    TXS_EVENT_SIGNAL,
    TXS_EVENT_SYNCPOINT, // syncpoint
    TXS_EVENT_BARRIER,
    TXS_EVENT_FRAME,
    TXS_EVENT_FLUSH, // range
    // Within a call: bytes that no slice owns are about to be read, from guest memory or from the host.
    TXS_EVENT_FETCH, // range, supply
    // A call on `channel` has succeeded.
    TXS_EVENT_DRAW,        // The channel's state says what it binds.
    TXS_EVENT_CLEAR,       // clear, desc
    TXS_EVENT_COPY,        // copy
    TXS_EVENT_COPY_LINEAR, // range, from
    TXS_EVENT_BLIT,        // blit
    TXS_EVENT_UPLOAD,      // image, rect, bytes, pitch_B
    TXS_EVENT_READ,        // range, bytes
    TXS_EVENT_WRITE,       // range, bytes
};

struct txs_event {
    enum txs_event_kind kind;
    struct txs_channel *channel;
    struct txs_range range;
    const void *bytes;
    union {
        uint32_t syncpoint;
        const struct txs_host_buffer *supply; // NULL: guest memory.
        const struct txs_clear_desc *clear;
        const struct txs_copy_desc *copy;
        uint64_t from;
        const struct txs_blit_desc *blit;
        const struct txs_engine_image *image;
    };
    const struct txs_texture_desc *desc;
    const struct txs_rect *rect;
    int64_t pitch_B;
};

// What the GPU's side does to bytes of guest memory.
enum txs_move {
    TXS_MOVE_TAKEN,     // A slice has taken them.
    TXS_MOVE_STORING,   // The GPU thread is about to store them,
    TXS_MOVE_STORED,    // and has done so.
    TXS_MOVE_SIGNALLED, // They have been written back, and the guest may read them.
    TXS_MOVE_FLUSHED,   // They have been written back, signalled or not.
};

struct txs_observer {
    // GPU thread, no lock held.
    void (*event)(struct txs_observer *observer, const struct txs_event *event);
    // Any thread, state lock held. The extents may include holes.
    void (*moved)(struct txs_observer *observer, enum txs_move move, const struct txs_extents *extents);
    // Any thread, state lock held. Guest memory is no longer to be touched or protected.
    void (*halt)(struct txs_observer *observer);
    // From txs_cache_destroy, while the backend's objects still exist.
    void (*destroy)(struct txs_observer *observer);
};

// Calls one of the observer's functions, if there is an observer.
#define TXS_TELL(cache, function, ...)                                                                       \
    (__builtin_expect((cache)->observer != NULL, 0)                                                          \
         ? (cache)->observer->function((cache)->observer, __VA_ARGS__)                                       \
         : (void)0)

// Takes an event's initializer.
#define TXS_OBSERVE(cache, ...) TXS_TELL(cache, event, &(struct txs_event){__VA_ARGS__})

#endif
