// The ownership records who owns each byte of guest memory, and since which generation. What is stale, what
// must be flushed and which pages trap are all read from here.
//
// A generation is a tick of one clock, which every write advances. Bytes that a slice owns are kept as exact
// runs; the rest belong to guest memory, and have their page's generation.
#pragma once

#include "gpu/texture/ownership/handle.h"
#include "memory_tracking/memory.h"
#include "memory_tracking/space.h"

// A span is some bytes with one owner and one generation.
struct txs_span {
    struct txs_extent extent;
    struct txs_handle *owner; // It is NULL for guest memory, and for a hole.
    uint64_t owner_offset_B;  // They lie here in the owner's plane.
    uint64_t gen;             // Only owned bytes have one.
};

struct txs_spans {
    TXS_ARRAY(struct txs_span);
};

#define TXS_REMEMBERED_INVALIDATIONS 1024

struct txs_ownership {
    struct txs_memory *memory;
    struct txs_chunk *chunks;
    uint64_t chunk_count;
    uint64_t clock;
    uint64_t signal_gen;    // Writes up to this one have been signalled. Only the GPU thread changes it.
    _Atomic uint64_t epoch; // This changes whenever any binding is invalidated. It is read without the lock.
    uint32_t reservation;
    _Atomic uint64_t *overhead_B; // This counts the host memory that the runs take.
    // This ring has the groups whose bindings were invalidated last. The GPU thread reads it under the lock.
    _Atomic uint64_t invalidation_count;
    struct txs_summary *_Atomic invalidated[TXS_REMEMBERED_INVALIDATIONS];
};

enum txs_status txs_ownership_init(struct txs_ownership *ownership, struct txs_memory *memory,
                                   _Atomic uint64_t *overhead_B);
void txs_ownership_destroy(struct txs_ownership *ownership);

// Returns a new generation. A copy that is made of watched pages from now on is current up to it.
static inline uint64_t txs_ownership_tick_locked(struct txs_ownership *ownership)
{
    assert(txs_holds_state_lock);
    return ++ownership->clock;
}

// All page protection is derived from this one function.
struct txs_page_masks txs_ownership_traps_locked(const struct txs_ownership *ownership, uint64_t chunk);

// Appends the spans of some extents. A nonzero `since_gen` leaves out those that are not newer.
enum txs_status txs_ownership_query_locked(const struct txs_ownership *ownership,
                                           const struct txs_extents *extents, uint64_t since_gen,
                                           struct txs_spans *spans);

// Finds the first owned span in a range, or the first that needs a flush.
bool txs_ownership_find_locked(const struct txs_ownership *ownership, struct txs_range range,
                               bool needs_flush, struct txs_span *span);

// Changing owners takes two steps, so that it cannot fail halfway. Begin, reserve for all the extents that
// will change, and then take or release them.
void txs_ownership_begin_locked(struct txs_ownership *ownership);
enum txs_status txs_ownership_reserve_locked(struct txs_ownership *ownership,
                                             const struct txs_extents *extents);

// Records a write at the clock's present generation. The offsets refer to the owner's plane, and a write into
// guest memory has no owner.
void txs_ownership_take_locked(struct txs_ownership *ownership, const struct txs_extents *extents,
                               struct txs_handle *owner);

// Records a write that covers all that `owner` owns, and no more. Its runs stay, so this only tells the other
// watches on a range around them.
void txs_ownership_announce_locked(struct txs_ownership *ownership, struct txs_range range,
                                   struct txs_handle *owner);

// Raises bytes that `owner` owns already to the generation of its latest write, and notifies nobody. With
// `is_served` they need no flush before its next signal.
void txs_ownership_renew_locked(struct txs_ownership *ownership, const struct txs_extents *extents,
                                struct txs_handle *owner, bool is_served);

// Returns bytes to guest memory after their write-back. That does not count as a write.
void txs_ownership_release_locked(struct txs_ownership *ownership, const struct txs_extents *extents);

// Does the same in a range for handles that have just become dormant. They are those of one array, from
// `first` to `last`.
void txs_ownership_release_dormant_locked(struct txs_ownership *ownership, struct txs_range range,
                                          const struct txs_handle *first, const struct txs_handle *last);

// Removes the runs that a dormant handle has in a range. That changes no owner.
void txs_ownership_drop_dormant_locked(struct txs_ownership *ownership, struct txs_range range,
                                       struct txs_handle *handle);

// Records a whole write into guest memory, from reserving to committing.
enum txs_status txs_ownership_overwrite_locked(struct txs_ownership *ownership,
                                               const struct txs_extents *extents);
