// This is the address arithmetic of block-linear planes (Tegra X1 TRM, "Tiling Formats").
#pragma once

#include <texsync/layout.h>

// This is the longest run of a row's bytes that stay together in a GOB.
#define TXS_GOB_RUN_B 16U

// Returns where the GOB that holds a byte starts.
static inline uint64_t txs_gob_offset_B(const struct txs_plane *plane, uint32_t x_B, uint32_t y_el)
{
    uint32_t y_gob = y_el / TXS_GOB_HEIGHT_EL;
    uint32_t gob_in_block = y_gob & ((1U << plane->block_height_log2) - 1);
    return (y_gob >> plane->block_height_log2) * plane->row_stride_B +
           (uint64_t)(x_B / TXS_GOB_WIDTH_B) * plane->block_stride_B + gob_in_block * TXS_GOB_SIZE_B;
}

// From the highest bit down, an offset in a GOB is x5 y2 y1 x4 y0 x3 x2 x1 x0.
static inline uint32_t txs_offset_in_gob_B(uint32_t x_B, uint32_t y_el)
{
    return (x_B & 32) << 3 | (y_el & 6) << 5 | (x_B & 16) << 1 | (y_el & 1) << 4 | (x_B & 15);
}

// These return the row, and the byte of it, that an offset in a GOB holds.
static inline uint32_t txs_gob_y_el(uint32_t offset_B)
{
    return (offset_B >> 5 & 6) | (offset_B >> 4 & 1);
}

static inline uint32_t txs_gob_x_B(uint32_t offset_B)
{
    return (offset_B >> 3 & 32) | (offset_B >> 1 & 16) | (offset_B & 15);
}
