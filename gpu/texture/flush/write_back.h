// A write-back tiles the bytes of a readback into guest memory, which then owns them.
#pragma once

#include "gpu/texture/flush/readback.h"

// Thread: any. Writes the bytes in a rectangle of a landed readback that some of its slices still own. Those
// written up to `gen` then belong to guest memory, and later ones stay the slice's.
enum txs_status txs_write_back_drops_lock(struct txs_flush *flush, struct txs_slice *first, uint32_t count,
                                          const struct txs_readback *readback, struct txs_rect rect,
                                          uint64_t gen);

// Widens a write-back to the neighbours that can go whole with the slice, up to `most_B` in all. It moves
// `first` down, and returns their number.
uint32_t txs_write_back_widen_locked(struct txs_slice **first, const struct txs_readback *readback,
                                     uint64_t gen, uint64_t most_B);

// Waits until no thread is writing back bytes of a range.
static inline void txs_await_write_back_drops_lock(struct txs_flush *flush, struct txs_range range)
{
    while (txs_range_intersect(flush->writing_back, range).size_B)
        txs_wait_drops_lock(flush->context);
}
