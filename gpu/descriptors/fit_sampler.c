#include "gpu/descriptors/fit_sampler.h"

#include "gpu/descriptors/fit_texture.h"
#include "gpu/descriptors/format.h"
#include "support/base.h"

#include <math.h>

#define SAMPLER_FLAGS                                                                                        \
    (TXS_SAMPLER_SKIP_SRGB | TXS_SAMPLER_SEAMLESS_CUBE | TXS_SAMPLER_UNNORMALIZED | TXS_SAMPLER_CLAMP_CUBE)

#define FLOAT_ONE_BITS 0x3f800000U

bool txs_sampler_is_valid(const struct txs_sampler_desc *sampler)
{
    for (size_t axis = 0; axis < TXS_LENGTH(sampler->wrap); axis++)
        if ((uint32_t)sampler->wrap[axis] > TXS_WRAP_MIRROR_CLAMP)
            return false;
    return (uint32_t)sampler->min_filter <= TXS_FILTER_LINEAR &&
           (uint32_t)sampler->mag_filter <= TXS_FILTER_LINEAR &&
           (uint32_t)sampler->mip_filter <= TXS_MIP_LINEAR &&
           (uint32_t)sampler->compare <= TXS_COMPARE_ALWAYS &&
           (uint32_t)sampler->reduction <= TXS_REDUCTION_MAX && !sampler->reserved &&
           !(sampler->flags & ~(uint32_t)SAMPLER_FLAGS);
}

static bool can_reach_border(const struct txs_sampler_desc *sampler)
{
    for (size_t axis = 0; axis < TXS_LENGTH(sampler->wrap); axis++)
        if (sampler->wrap[axis] >= TXS_WRAP_CLAMP_TO_BORDER &&
            sampler->wrap[axis] != TXS_WRAP_MIRROR_CLAMP_TO_EDGE)
            return true;
    return false;
}

static bool samples_depth(const struct txs_texture_desc *desc)
{
    return txs_describe_format(desc->format)->family == TXS_FAMILY_DEPTH_STENCIL &&
           txs_number_of(desc) == TXS_NUMBER_FLOAT && desc->target != TXS_TARGET_3D;
}

uint8_t txs_texture_mismatches(const struct txs_texture_desc *desc, uint32_t storage_flags)
{
    bool has_settings = desc->max_anisotropy || desc->lod_bias != 0 || desc->min_lod != 0;
    bool changes_border =
        storage_flags & TXS_STORAGE_SWAPS_RED_AND_BLUE || !txs_has_component(desc->format, 3);
    for (uint32_t i = 0; i < TXS_LENGTH(desc->swizzle); i++)
        changes_border |= txs_swizzle_source(desc, i) != TXS_SWIZZLE_R + i;
    bool takes_anisotropy = desc->level_count > 1 && txs_target_dimensions(desc->target) == 2 &&
                            txs_number_of(desc) == TXS_NUMBER_FLOAT && !samples_depth(desc) &&
                            !(desc->flags & TXS_TEXTURE_UNNORMALIZED);
    return (has_settings ? TXS_MISMATCH_ALWAYS : 0) | (takes_anisotropy ? TXS_MISMATCH_ANISOTROPY : 0) |
           (changes_border ? TXS_MISMATCH_BORDER : 0) |
           (txs_number_of(desc) != TXS_NUMBER_FLOAT ? TXS_MISMATCH_FILTER : 0) |
           (txs_target_is_cube(desc->target) ? TXS_MISMATCH_CUBE : 0) |
           (desc->flags & TXS_TEXTURE_UNNORMALIZED ? TXS_MISMATCH_UNNORMALIZED : 0) |
           (samples_depth(desc) ? 0 : TXS_MISMATCH_COMPARE);
}

uint8_t txs_sampler_mismatches(const struct txs_sampler_desc *sampler, uint32_t forced_anisotropy)
{
    bool takes_anisotropy = (float)forced_anisotropy > fmaxf(sampler->max_anisotropy, 1) &&
                            sampler->min_filter && sampler->mag_filter && sampler->mip_filter &&
                            sampler->max_lod > sampler->min_lod && !sampler->compare_enabled &&
                            !sampler->reduction && !(sampler->flags & TXS_SAMPLER_UNNORMALIZED);
    bool filters = sampler->min_filter || sampler->mag_filter || sampler->mip_filter == TXS_MIP_LINEAR ||
                   sampler->max_anisotropy > 1 || (!sampler->mip_filter && sampler->max_lod > 0);
    return TXS_MISMATCH_ALWAYS | (takes_anisotropy ? TXS_MISMATCH_ANISOTROPY : 0) |
           (filters ? TXS_MISMATCH_FILTER : 0) | (sampler->compare_enabled ? TXS_MISMATCH_COMPARE : 0) |
           (can_reach_border(sampler) ? TXS_MISMATCH_BORDER : 0) |
           (sampler->flags & TXS_SAMPLER_CLAMP_CUBE ? TXS_MISMATCH_CUBE : 0);
}

uint32_t txs_sampler_lookup_flags(const struct txs_sampler_desc *sampler, uint32_t backend_flags)
{
    uint32_t flags = sampler->flags & TXS_SAMPLER_UNNORMALIZED ? TXS_LOOKUP_UNNORMALIZED : 0;
    if (sampler->flags & TXS_SAMPLER_SEAMLESS_CUBE && backend_flags & TXS_BACKEND_LACKS_SEAMLESS_SAMPLERS)
        flags |= TXS_LOOKUP_SEAMLESS_CUBE;
    if (sampler->reduction && backend_flags & TXS_BACKEND_LACKS_REDUCTION)
        flags |= TXS_LOOKUP_REDUCTION;
    for (size_t axis = 0; axis < TXS_LENGTH(sampler->wrap); axis++)
        if ((sampler->wrap[axis] == TXS_WRAP_CLAMP && backend_flags & TXS_BACKEND_LACKS_CLAMP) ||
            (sampler->wrap[axis] > TXS_WRAP_MIRROR_CLAMP_TO_EDGE &&
             backend_flags & TXS_BACKEND_LACKS_MIRROR_CLAMP))
            flags |= TXS_LOOKUP_WRAP;
    return flags;
}

// OpenGL passes the border through the texture's swizzle and Maxwell does not, so this undoes the swizzle
// beforehand. Returns whether every component of the border comes through.
static bool unswizzle_border(uint32_t border[4], const struct txs_texture_desc *desc, uint32_t storage_flags)
{
    const uint32_t one = txs_number_of(desc) == TXS_NUMBER_FLOAT ? FLOAT_ONE_BITS : 1;
    uint32_t host[4] = {0};
    bool is_set[4] = {false};
    bool is_exact = true;
    for (uint32_t output = 0; output < 4; output++) {
        enum txs_swizzle source = txs_swizzle_source(desc, output);
        uint32_t channel = source - TXS_SWIZZLE_R;
        if (source > TXS_SWIZZLE_A || !txs_has_component(desc->format, channel)) {
            is_exact &= border[output] == (source == TXS_SWIZZLE_ONE || source == TXS_SWIZZLE_A ? one : 0);
            continue;
        }
        if (storage_flags & TXS_STORAGE_SWAPS_RED_AND_BLUE && channel % 2 == 0)
            channel = 2 - channel;
        if (!is_set[channel])
            host[channel] = border[output];
        is_set[channel] = true;
        is_exact &= host[channel] == border[output];
    }
    // A texture may be held with an alpha that its format lacks.
    host[3] = txs_has_component(desc->format, 3) ? host[3] : one;
    memcpy(border, host, sizeof host);
    return is_exact;
}

static uint8_t level_at(float lod)
{
    return (uint8_t)(lod >= 1 ? fminf(lod, TXS_MAX_LEVELS - 1) : 0);
}

// OpenGL leaves the result open if the clamps cross.
uint8_t txs_first_filtered_level(const struct txs_sampler_desc *sampler)
{
    if (!sampler->mip_filter || sampler->flags & TXS_SAMPLER_UNNORMALIZED ||
        !(sampler->min_lod <= sampler->max_lod))
        return TXS_IGNORES_LOD;
    return level_at(sampler->min_lod);
}

uint8_t txs_unreachable_levels(const struct txs_texture_desc *desc, uint8_t first_filtered_level)
{
    if (first_filtered_level == TXS_IGNORES_LOD || desc->flags & TXS_TEXTURE_UNNORMALIZED)
        return 0;
    return (uint8_t)txs_max32(first_filtered_level, level_at(desc->min_lod));
}

uint32_t txs_fit_sampler(struct txs_sampler_desc *sampler, const struct txs_texture_desc *desc,
                         uint32_t storage_flags, bool compares)
{
    uint32_t flags = compares && !samples_depth(desc) ? TXS_LOOKUP_COMPARE : 0;
    sampler->compare_enabled = compares && samples_depth(desc);
    sampler->lod_bias += desc->lod_bias;
    if (desc->min_lod > 0) {
        sampler->min_lod = fmaxf(sampler->min_lod, desc->min_lod);
        sampler->max_lod = fmaxf(sampler->max_lod, desc->min_lod);
    }
    if (desc->max_anisotropy)
        sampler->max_anisotropy = desc->max_anisotropy;
    // To OpenGL, integers under a filter are an incomplete texture, which reads as zero even when fetched.
    if (txs_number_of(desc) != TXS_NUMBER_FLOAT) {
        sampler->min_filter = sampler->mag_filter = TXS_FILTER_NEAREST;
        sampler->mip_filter = sampler->mip_filter ? TXS_MIP_NEAREST : TXS_MIP_NONE;
        sampler->max_anisotropy = 1;
        // Mesa gives integers a mip filter even if the sampler has none.
        if (!sampler->mip_filter)
            sampler->min_lod = sampler->max_lod = 0;
    }
    if (sampler->flags & TXS_SAMPLER_CLAMP_CUBE && txs_target_is_cube(desc->target))
        sampler->wrap[0] = sampler->wrap[1] = sampler->wrap[2] = TXS_WRAP_CLAMP_TO_EDGE;
    if (can_reach_border(sampler) && !unswizzle_border(sampler->border_bits, desc, storage_flags) &&
        !compares)
        flags |= TXS_LOOKUP_INEXACT_BORDER;
    return flags;
}
