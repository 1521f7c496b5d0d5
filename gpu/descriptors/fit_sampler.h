// OpenGL and Maxwell treat some pairs of a sampler and a texture differently. These pure functions rewrite
// the sampler so that OpenGL gives Maxwell's result.
#pragma once

#include <texsync/layout.h>
#include <texsync/sampler.h>

bool txs_sampler_is_valid(const struct txs_sampler_desc *sampler);

// A sampler may have to change for a texture in these ways. Each of the two has a set of these bits, and a
// pair with none in common needs no fitting.
enum txs_mismatch {
    TXS_MISMATCH_ALWAYS = 1 << 0, // The texture has sampling settings of its own.
    TXS_MISMATCH_FILTER = 1 << 1,
    TXS_MISMATCH_BORDER = 1 << 2,
    TXS_MISMATCH_CUBE = 1 << 3,
    TXS_MISMATCH_COMPARE = 1 << 4,
    TXS_MISMATCH_UNNORMALIZED = 1 << 5, // Only a texture has this. It changes only the lookup flags.
    TXS_MISMATCH_ANISOTROPY = 1 << 6,   // Forced anisotropy does the pair no harm.
};

uint8_t txs_texture_mismatches(const struct txs_texture_desc *desc, uint32_t storage_flags);

uint8_t txs_sampler_mismatches(const struct txs_sampler_desc *sampler, uint32_t forced_anisotropy);

// Returns the enum txs_lookup_flags that a sampler needs on a backend, whatever the texture.
uint32_t txs_sampler_lookup_flags(const struct txs_sampler_desc *sampler, uint32_t backend_flags);

// Returns the first level that a filtered lookup with a sampler can reach, if that follows from its clamps.
#define TXS_IGNORES_LOD TXS_MAX_LEVELS
uint8_t txs_first_filtered_level(const struct txs_sampler_desc *sampler);

// Returns how many of a texture's first levels such lookups never reach. That may be more than it has.
uint8_t txs_unreachable_levels(const struct txs_texture_desc *desc, uint8_t first_filtered_level);

// Rewrites a sampler for a fitted texture, and returns further enum txs_lookup_flags.
uint32_t txs_fit_sampler(struct txs_sampler_desc *sampler, const struct txs_texture_desc *desc,
                         uint32_t storage_flags, bool compares);
