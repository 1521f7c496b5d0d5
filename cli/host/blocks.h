// The host's draws and samples work on the guest's texels. In a scaled binding, each of those is a block.
#ifndef CLI_HOST_BLOCKS_H
#define CLI_HOST_BLOCKS_H

#include "internal.h"

struct blocks {
    struct texel_rect guest;
    struct texel_rect host; // It covers their blocks and their fixed texels.
    struct block_axis {
        struct txs_ratio ratio;
        uint32_t pixel_el;
        uint32_t host_size_px;
    } x, y;
    size_t texel_size_B;
};

// Returns false for a binding that is not scaled.
bool blocks_find(struct blocks *blocks, const struct txs_binding *binding, struct texel_rect rect,
                 size_t texel_size_B);

size_t blocks_host_size_B(const struct blocks *blocks);

// Fills each block with its guest texel.
void blocks_spread(const struct blocks *blocks, uint8_t *host_texels, const uint8_t *guest_texels);

// Returns the rectangles of host texels that `blocks_spread` fills. There are several if the guest's
// rectangle has only some samples of a pixel, since the other samples then lie between them.
GArray *blocks_list_parts(const struct blocks *blocks);

// Returns a copy of one part's texels, which the caller frees.
uint8_t *blocks_crop(const struct blocks *blocks, const uint8_t *host_texels, const struct texel_rect *part);

// Gives each guest texel its fixed one. The host's own draws leave no detail, so a block that has some is
// wrong, and gives a texel that differs from its fixed one instead.
void blocks_gather(const struct blocks *blocks, uint8_t *guest_texels, const uint8_t *host_texels);

#endif
