// The texel cache done the obvious way, sharing no code with the library: each read loads its bytes at once.
#ifndef TESTS_LINE_CACHE_NAIVE_H
#define TESTS_LINE_CACHE_NAIVE_H

#include <texsync/line_cache.h>

#define NAIVE_MAX_LINE_B 256U
#define NAIVE_MAX_LINES 1024U // In a footprint.

struct naive_position {
    uint32_t level, column, band;
};

struct naive_line {
    bool filled;
    struct naive_position at;
    uint8_t bytes[NAIVE_MAX_LINE_B];
};

struct naive {
    struct txs_line_geometry geometry;
    uint8_t *memory;
    uint64_t size_B;
    struct naive_line sets[16][4]; // The most recently used first.
};

// A primitive's pixels (half-open), and the coordinates and levels that it samples at (both ends included).
struct naive_box {
    uint32_t x_px[2], y_px[2];
    int32_t u[2], v[2];
    uint32_t first_level, last_level;
    uint32_t flags;
};

struct naive_box naive_box_of(const struct txs_line_draw *draw, const struct txs_line_vertex *corners);

// Lists the lines that a primitive reads, in order, and returns how many.
uint32_t naive_footprint(const struct naive *naive, const struct txs_line_texture *texture,
                         const struct naive_box *primitive, struct naive_position *lines);

// The address of a byte of a line. For DXT, of the block that it is decoded from.
uint64_t naive_address(const struct naive *naive, const struct txs_line_texture *texture,
                       struct naive_position at, uint32_t byte);

// A line as `memory` holds it, and as the cache serves it.
void naive_load(const struct naive *naive, const struct txs_line_texture *texture, struct naive_position at,
                uint8_t *bytes);
const uint8_t *naive_read(struct naive *naive, const struct txs_line_texture *texture,
                          struct naive_position at);

uint32_t naive_fetch(struct naive *naive, const struct txs_line_texture *texture, uint32_t flags,
                     uint32_t level, int32_t x_px, int32_t y_px);

#endif
