// The GPU's buffer accesses, copies, blits and clears, as plain calls. Addresses are the channel's.
// Thread, for every call here: GPU. A call that is refused touches nothing.
#ifndef TEXSYNC_COPY_H
#define TEXSYNC_COPY_H

#include <texsync/draw.h>

// Reads the latest bytes, wherever they are; holes read as zero. Blocks if they are on the host GPU.
TXS_API enum txs_status txs_gpu_read(struct txs_channel *channel, struct txs_range range, void *bytes);

// Writes bytes as the guest's GPU; what falls into holes vanishes. `bytes` is not in a tracked mapping.
TXS_API enum txs_status txs_gpu_write(struct txs_channel *channel, struct txs_range range, const void *bytes);

// Pixels of some slices of a target.
struct txs_clear {
    struct txs_attachment target;
    uint32_t x_px;
    uint32_t y_px;
    uint32_t width_px;
    uint32_t height_px;
    uint8_t bits[TXS_MAX_EL_SIZE_B]; // An element, in the target's format.
    uint8_t keep[TXS_MAX_EL_SIZE_B]; // The bits to leave alone: whole components, or any stencil bits.
};

TXS_API enum txs_status txs_clear(struct txs_channel *channel, const struct txs_clear *clear);

#endif
