// GPU address spaces, for the rest of the library. Thread: any. A space's own lock is the innermost one.
#ifndef TXS_MEMORY_TRACKING_SPACE_H
#define TXS_MEMORY_TRACKING_SPACE_H

#include "support/array.h"

#include <texsync/memory.h>

#include <stdatomic.h>

// As an extent's address: a hole.
#define TXS_UNMAPPED UINT64_MAX

// Bytes that start at `offset_B` of something (a range, a texture, a plane) and are contiguous in guest
// memory.
struct txs_extent {
    uint64_t offset_B;
    uint64_t address; // A backing address, or TXS_UNMAPPED.
    uint64_t size_B;
};

// In order of offset, with neighbours joined where they can be.
struct txs_extents {
    TXS_ARRAY(struct txs_extent);
};

// The first member of a space.
struct txs_space_head {
    struct txs_memory *memory;
    uint64_t serial;             // Never the same for two spaces over one memory.
    _Atomic uint64_t generation; // From 1. Goes up, under the space's lock, when a mapping changes.
};

static inline const struct txs_space_head *txs_space_head(const struct txs_space *space)
{
    return (const struct txs_space_head *)(const void *)space;
}

// Takes a reference, which txs_space_destroy gives back.
struct txs_space *txs_space_retain(struct txs_space *space);

// Replaces `extents` with the whole of a range, holes included, as it was mapped at one instant. Page kinds
// are ignored. TXS_ERR_ADDRESS, not logged, if the range leaves the address space.
enum txs_status txs_space_translate(struct txs_space *space, struct txs_range range,
                                    struct txs_extents *extents);

// Whether txs_space_translate would give these extents again. Allocates nothing.
bool txs_space_matches(struct txs_space *space, struct txs_range range, const struct txs_extents *extents);

#endif
