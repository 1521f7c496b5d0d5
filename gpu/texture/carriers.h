// A carrier is a tall storage that takes the rows of many small slices in one upload, to be copied on from
// there. On a GPU, such a copy costs a fifth of an upload. Thread: GPU.
#ifndef TXS_TEXTURE_CARRIERS_H
#define TXS_TEXTURE_CARRIERS_H

#include "support/base.h"

#include <texsync/backend.h>

#define TXS_MAX_CARRIERS 16

struct txs_cache;
struct txs_slice;

struct txs_carrier {
    txs_object storage; // Zero: the slot is free.
    enum txs_format format;
    uint32_t width_px;
    uint32_t used_frame;
};

bool txs_can_be_carried(const struct txs_cache *cache, const struct txs_slice *slice);

// How many rows of this width a carrier holds.
uint32_t txs_carrier_height_el(uint32_t width_B);

// The carrier for a slice's rows, which lasts until the frame ends. Zero if there is no room for another.
txs_object txs_carrier_for(struct txs_cache *cache, const struct txs_slice *slice);

// Frees those that have gone unused for so many frames.
void txs_carriers_trim(struct txs_cache *cache, uint32_t idle_frames);

#endif
