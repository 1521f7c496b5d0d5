// txs_tile and txs_untile have one pair of routines for each instruction set.
#pragma once

#include <texsync/layout.h>

struct txs_tiler {
    const char *name;
    void (*untile)(void *rows, int64_t pitch_B, const void *tiled, const struct txs_plane *plane,
                   const struct txs_rect *rect);
    void (*tile)(void *tiled, const struct txs_plane *plane, const struct txs_rect *rect, const void *rows,
                 int64_t pitch_B);
};

// Lists those that this processor can run, the fastest first. Past the last it returns NULL.
const struct txs_tiler *txs_tiler(uint32_t index);

// These do what txs_untile and txs_tile do, for a result that the CPU will not read soon.
void txs_untile_past_cache(void *rows, int64_t pitch_B, const void *tiled, const struct txs_plane *plane,
                           const struct txs_rect *rect);
void txs_tile_past_cache(void *tiled, const struct txs_plane *plane, const struct txs_rect *rect,
                         const void *rows, int64_t pitch_B);
