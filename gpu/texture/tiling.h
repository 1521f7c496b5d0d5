// The tiling routines behind txs_tile and txs_untile, one pair for each instruction set.
#ifndef TXS_TEXTURE_TILING_H
#define TXS_TEXTURE_TILING_H

#include <texsync/layout.h>

struct txs_tiler {
    const char *name;
    void (*untile)(void *rows, int64_t pitch_B, const void *tiled, const struct txs_plane *plane,
                   const struct txs_rect *rect);
    void (*tile)(void *tiled, const struct txs_plane *plane, const struct txs_rect *rect, const void *rows,
                 int64_t pitch_B);
};

// Those that this processor can run, the fastest first. NULL past the last.
const struct txs_tiler *txs_tiler(uint32_t index);

#endif
