// This layer decides which textures exist. It finds or creates them, merges them, and evicts them. Thread:
// GPU.
#pragma once

#include "gpu/texture/flush/state.h"

#include <texsync/scale.h>

struct txs_finder {
    struct txs_context *context;
    struct txs_ownership *ownership;
    struct txs_device *device;
    struct txs_groups *groups;
    struct txs_flush *flush;

    struct txs_group *all_groups;
    struct txs_spare *spares;
    uint64_t spare_B;
    uint32_t spare_count;
    uint32_t spares_wanted_until_frame;
    uint32_t search;    // This counts the searches for overlapping groups.
    uint64_t refused_B; // The driver had no room for a storage of this size.
    uint32_t refused_until_frame;
    struct txs_view *views;         // This is a hash table.
    struct txs_view *retired_views; // The present operation still uses these.
    struct txs_slabs view_slabs;
    uint32_t scale; // The host has set this, in 4096ths.
    struct txs_scale_policy scale_policy;
};

static inline uint64_t txs_live_B(const struct txs_finder *finder)
{
    return txs_counter(finder->context, TXS_COUNT_LIVE_HOST_B);
}
