// Loading many whole slices at once, where each is too small to be worth a thread or an upload of its own.
// Thread: GPU, with no lock held.
#ifndef TXS_TEXTURE_BATCH_H
#define TXS_TEXTURE_BATCH_H

#include "gpu/texture/group.h"

struct txs_slices {
    TXS_ARRAY(struct txs_slice *);
};

// Loads each from its own memory, whoever owns that. The list is used up.
enum txs_status txs_batch_load(struct txs_cache *cache, struct txs_slices *slices);

#endif
