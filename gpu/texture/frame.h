// Frames that the compositor holds.
#ifndef TXS_TEXTURE_FRAME_H
#define TXS_TEXTURE_FRAME_H

#include "gpu/texture/cache.h"

// Thread: GPU.
void txs_frames_release_all(struct txs_cache *cache);

#endif
