#include "gpu/texture/samplers.h"

#include "support/table.h"

struct txs_sampler {
    struct txs_sampler_desc desc;
    txs_object object;
    UT_hash_handle hh;
};

static enum txs_status add(struct txs_cache *cache, struct txs_sampler *sampler)
{
    TXS_TRY(txs_object_reserve(cache, &sampler->object));
    TXS_TRY(txs_object_created(cache, &sampler->object,
                               TXS_BACKEND(cache, create_sampler, sampler->object, &sampler->desc)));
    HASH_ADD(hh, cache->samplers, desc, sizeof sampler->desc, sampler);
    if (!TXS_WAS_ADDED(sampler)) {
        txs_object_destroy(cache, &sampler->object);
        return TXS_ERR_NO_MEMORY;
    }
    cache->sampler_count++;
    return TXS_OK;
}

enum txs_status txs_sampler_find(struct txs_cache *cache, const struct txs_sampler_desc *desc,
                                 txs_object *object)
{
    struct txs_sampler *sampler;
    HASH_FIND(hh, cache->samplers, desc, sizeof *desc, sampler);
    if (!sampler) {
        sampler = malloc(sizeof *sampler);
        if (!sampler)
            return TXS_ERR_NO_MEMORY;
        sampler->desc = *desc;
        enum txs_status status = add(cache, sampler);
        if (status != TXS_OK) {
            free(sampler);
            return status;
        }
    }
    *object = sampler->object;
    return TXS_OK;
}

void txs_samplers_clear(struct txs_cache *cache)
{
    struct txs_sampler *sampler = cache->samplers;
    HASH_CLEAR(hh, cache->samplers);
    while (sampler) {
        struct txs_sampler *next = sampler->hh.next;
        txs_object_destroy(cache, &sampler->object);
        free(sampler);
        sampler = next;
    }
    cache->sampler_count = 0;
    cache->sampler_serial++;
    cache->ownership.epoch++;
}
