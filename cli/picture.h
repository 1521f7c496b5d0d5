// Texels as PNG, for people to look at.
#ifndef CLI_PICTURE_H
#define CLI_PICTURE_H

#include <texsync/format.h>

#include <glib.h>

struct picture {
    enum txs_format format; // Uncompressed.
    uint32_t width_el;
    uint32_t height_el;
    const uint8_t *texels; // Rows, tightly packed.
};

// Floats are clamped to [0, 1]; integers and depth show their top 8 bits. NULL if libpng fails.
GBytes *picture_to_png(const struct picture *picture);

#endif
