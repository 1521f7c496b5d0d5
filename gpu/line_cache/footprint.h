// Where lines are: which ones a primitive reads, and which guest bytes each comes from. Pure functions.
#ifndef TXS_LINE_CACHE_FOOTPRINT_H
#define TXS_LINE_CACHE_FOOTPRINT_H

#include "support/base.h"

#include <texsync/line_cache.h>

#include <string.h>

#define TXS_DXT_SIDE_PX 4U
#define TXS_DXT_ROW_B 16U // A decoded block's.

// A texture, cut into lines.
struct txs_line_grid {
    struct txs_line_geometry geometry;
    struct txs_line_texture texture;
};

// All that the hardware's tag holds. The fields fill the struct, so that it compares as one word.
struct txs_line_tag {
    uint16_t column;
    uint16_t band;
    uint32_t level;
};

// A primitive as it was submitted. Most are logged and dropped, so nothing is worked out in advance.
struct txs_line_primitive {
    struct txs_line_vertex corners[3]; // A sprite's third repeats its second.
    uint16_t width_px;                 // These three are its draw's.
    uint16_t height_px;
    uint16_t flags;
};

// `count` columns or bands from `first`, going round after `total`.
struct txs_line_axis {
    uint32_t first;
    uint32_t count;
    uint32_t total;
};

// The lines that a primitive reads, in order: by level, then by band, then by column; each of them once.
struct txs_footprint {
    uint32_t line_count; // If zero, the rest is not set.
    uint32_t first_level;
    uint32_t last_level;
    struct {
        struct txs_line_axis columns;
        struct txs_line_axis bands;
    } levels[TXS_LINE_MAX_LEVELS];
};

static inline bool txs_line_is_dxt(enum txs_line_format format)
{
    return format >= TXS_LINE_DXT1;
}

static inline uint32_t txs_dxt_block_B(enum txs_line_format format)
{
    return format == TXS_LINE_DXT1 ? 8 : 16;
}

// The format that lines hold.
static inline enum txs_line_format txs_line_cached_format(const struct txs_line_grid *grid)
{
    return txs_min32(grid->texture.format, TXS_LINE_32_BIT);
}

static inline uint32_t txs_line_texel_bits(const struct txs_line_grid *grid)
{
    return 4U << txs_line_cached_format(grid);
}

static inline uint32_t txs_line_width_px(const struct txs_line_grid *grid)
{
    return grid->geometry.line_width_B * 2 >> txs_line_cached_format(grid);
}

// A line's sides are powers of two.
static inline struct txs_line_tag txs_line_tag_at(const struct txs_line_grid *grid, uint32_t level,
                                                  uint32_t x_px, uint32_t y_px)
{
    return (struct txs_line_tag){(uint16_t)(x_px >> __builtin_ctz(txs_line_width_px(grid))),
                                 (uint16_t)(y_px >> __builtin_ctz(grid->geometry.line_rows)), level};
}

// Addresses past any guest memory all read as zero, so one may stand for them, and sums cannot overflow.
static inline uint64_t txs_line_address(uint64_t address)
{
    return txs_min64(address, TXS_MAX_MEMORY_B);
}

static inline void txs_line_gather(const struct txs_line_draw *draw, const struct txs_line_vertex *vertices,
                                   size_t index, struct txs_line_primitive *primitive)
{
    size_t stride_B = draw->vertex_stride_B ? draw->vertex_stride_B : sizeof *vertices;
    size_t last = draw->flags & TXS_LINE_SPRITES ? 1 : 2;
    const uint8_t *first = (const uint8_t *)vertices + index * (last + 1) * stride_B;
    memcpy(&primitive->corners[0], first, sizeof *vertices);
    memcpy(&primitive->corners[1], first + stride_B, sizeof *vertices);
    memcpy(&primitive->corners[2], first + last * stride_B, sizeof *vertices);
    primitive->width_px = draw->width_px;
    primitive->height_px = draw->height_px;
    primitive->flags = draw->flags;
}

// The columns and rows of pixels whose centres lie in a primitive's bounding box, clipped.
struct txs_line_pixels {
    uint32_t first[2];
    uint32_t count[2];
};

struct txs_line_pixels txs_line_pixels_of(const struct txs_line_primitive *primitive);

// The texel that a coordinate means on an axis of this size.
uint32_t txs_line_texel(int64_t coordinate_px, uint32_t size_px, bool wrap);

void txs_footprint_of(const struct txs_line_grid *grid, const struct txs_line_primitive *primitive,
                      struct txs_footprint *footprint);
struct txs_line_tag txs_footprint_line(const struct txs_footprint *footprint, uint32_t index);

// The guest bytes of one line, and a range that holds those of all the lines of a level.
struct txs_line_area txs_line_source(const struct txs_line_grid *grid, struct txs_line_tag tag);
struct txs_range txs_line_level_span(const struct txs_line_grid *grid, uint32_t level);

struct txs_line_targets {
    struct txs_line_area colour;
    struct txs_line_area depth;
};

static inline struct txs_line_area txs_line_area_of(const struct txs_line_surface *surface,
                                                    struct txs_line_pixels pixels)
{
    return (struct txs_line_area){
        .address = txs_line_address(surface->address) + (uint64_t)pixels.first[1] * surface->pitch_B +
                   pixels.first[0] * surface->pixel_B,
        .width_B = pixels.count[0] * surface->pixel_B,
        .pitch_B = surface->pitch_B,
        .rows = pixels.count[1],
    };
}

static inline struct txs_line_targets txs_line_targets_of(const struct txs_line_draw *draw,
                                                          struct txs_line_pixels pixels)
{
    return (struct txs_line_targets){txs_line_area_of(&draw->colour, pixels),
                                     txs_line_area_of(&draw->depth, pixels)};
}

static inline struct txs_range txs_line_area_span(const struct txs_line_area *area)
{
    if (!area->rows || !area->width_B)
        return (struct txs_range){0};
    uint64_t size_B = (uint64_t)(area->rows - 1) * area->pitch_B + area->width_B;
    return (struct txs_range){area->address, txs_min64(size_B, UINT64_MAX - area->address)};
}

// Exact to the byte. It takes a step for each row of `source`.
bool txs_line_areas_overlap(const struct txs_line_area *source, const struct txs_line_area *area);

static inline bool txs_line_is_target(const struct txs_line_area *source,
                                      const struct txs_line_targets *targets)
{
    return txs_line_areas_overlap(source, &targets->colour) ||
           txs_line_areas_overlap(source, &targets->depth);
}

#endif
