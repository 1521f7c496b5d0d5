// A pulse is the little that a draw must touch of a group that has not changed. Pulses lie close together, so
// that those of ten thousand textures fit in the processor's cache, and their memory lasts as long as the
// texture cache, so that a stale pointer to one is harmless.
#ifndef TXS_TEXTURE_PULSE_H
#define TXS_TEXTURE_PULSE_H

#include <texsync/base.h>

#include <stdatomic.h>

struct txs_pulse {
    _Atomic uint32_t beat; // Goes up, on any thread, after anything has happened to the group or its views.
    union {
        uint64_t used_tick; // The GPU thread's latest operation that used it.
        struct txs_pulse *next_spare;
    };
};

struct txs_pulses {
    struct txs_pulse_slab *slabs;
    struct txs_pulse *spare;
};

// Thread: GPU, for all of these. NULL without memory.
struct txs_pulse *txs_pulse_create(struct txs_pulses *pulses);
void txs_pulse_destroy(struct txs_pulses *pulses, struct txs_pulse *pulse);
void txs_pulses_destroy(struct txs_pulses *pulses);

#endif
