// Host samplers, one for each distinct description. Thread: GPU.
#ifndef TXS_TEXTURE_SAMPLERS_H
#define TXS_TEXTURE_SAMPLERS_H

#include "gpu/texture/cache.h"

// Far more than a title uses, so the table is simply emptied between operations when it has this many.
#define TXS_MANY_SAMPLERS 4096

static inline bool txs_samplers_are_many(const struct txs_cache *cache)
{
    return cache->sampler_count >= TXS_MANY_SAMPLERS;
}

// The object lasts while the cache's sampler_serial stays the same.
enum txs_status txs_sampler_object(struct txs_cache *cache, const struct txs_sampler_desc *desc,
                                   txs_object *object);

void txs_samplers_clear(struct txs_cache *cache);

#endif
