// A copy or a blit goes from texture to texture if one slice holds each side in elements of the right size.
// Only that keeps the detail of a scaled source. Thread: GPU.
#pragma once

#include "gpu/texture/cache.h"

struct txs_texture_blit {
    const struct txs_surface *to;
    const struct txs_surface *from;
    struct txs_resample resample;
    int row_order; // This is 1 if the output is the source unchanged, -1 if it is upside down, and else 0.
};

// All return TXS_ERR_UNSUPPORTED, without a message and with nothing written, if the byte route must serve.

// This one needs a scaled source, and a destination that is scaled or can be.
enum txs_status txs_blit_scaled(struct txs_cache *cache, struct txs_texture_blit blit);

// This one is a shortcut past the device route, whose results it has at any scale.
enum txs_status txs_blit_owner(struct txs_cache *cache, struct txs_texture_blit blit);

// This one is too, for a source in guest memory. It loads that like a texture, so an unchanged one is
// uploaded once.
enum txs_status txs_blit_loaded(struct txs_cache *cache, struct txs_texture_blit blit);
