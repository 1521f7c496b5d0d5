// A driver takes longer to allocate a storage than to fill it. So the storage of a dead texture is kept as a
// spare for the next texture of its format and size. Thread: GPU.
#pragma once

#include "gpu/texture/lookup/state.h"

// Returns a spare storage of this description, or zero.
txs_object txs_spare_take(struct txs_finder *finder, struct txs_storage_desc desc);

// Keeps a group's storage if there is room, and otherwise destroys it.
void txs_spare_keep(struct txs_finder *finder, const struct txs_group *group, txs_object storage);

// Destroys the oldest spares until they take at most `most_B`.
void txs_spares_trim(struct txs_finder *finder, uint64_t most_B);

// Destroys a few of the spares that have gone unused for long. It is called once in a frame.
void txs_spares_expire(struct txs_finder *finder);
