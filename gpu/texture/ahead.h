// Loading ahead. Guests rewrite small textures in batches, and for one alone, changing protection and calling
// the driver cost more than its bytes. So those nearby that the last frame used are reloaded with it.
#ifndef TXS_TEXTURE_AHEAD_H
#define TXS_TEXTURE_AHEAD_H

#include "gpu/texture/batch.h"

// Thread: GPU, with the state lock held. Appends the slices to reload along with a group's.
enum txs_status txs_list_ahead(struct txs_cache *cache, struct txs_group *group, struct txs_slices *slices);

#endif
