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

enum txs_status txs_sampler_object(struct txs_cache *cache, const struct txs_sampler_desc *desc,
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

static bool is_valid(const struct txs_sampler_desc *desc)
{
    for (size_t axis = 0; axis < TXS_LENGTH(desc->wrap); axis++)
        if ((uint32_t)desc->wrap[axis] > TXS_WRAP_MIRROR_CLAMP)
            return false;
    return (uint32_t)desc->min_filter <= TXS_FILTER_LINEAR &&
           (uint32_t)desc->mag_filter <= TXS_FILTER_LINEAR && (uint32_t)desc->mip_filter <= TXS_MIP_LINEAR &&
           (uint32_t)desc->compare <= TXS_COMPARE_ALWAYS && (uint32_t)desc->reduction <= TXS_REDUCTION_MAX &&
           !desc->reserved;
}

enum txs_status txs_find_sampler(struct txs_cache *cache, const struct txs_sampler_desc *desc,
                                 txs_object *sampler)
{
    TXS_TRY(desc && sampler ? txs_cache_status(cache) : TXS_ERR_ARGUMENT);
    if (!is_valid(desc))
        return txs_fail(&cache->params.log, TXS_ERR_ARGUMENT,
                        "a sampler has a value that is none of its enum's");
    return txs_cache_end(cache, txs_sampler_object(cache, desc, sampler));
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
