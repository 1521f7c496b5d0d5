// Where lines are: which ones a primitive reads, and which guest bytes each comes from. Pure functions.
#ifndef TXS_LINE_CACHE_FOOTPRINT_H
#define TXS_LINE_CACHE_FOOTPRINT_H

#include "support/base.h"

#include <texsync/line_cache.h>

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

// `count` columns or bands from `first`, going round after `total`.
struct txs_line_axis {
    uint32_t first;
    uint32_t count;
    uint32_t total;
};

// The lines that a primitive reads, in order: by level, then by band, then by column; each of them once.
struct txs_footprint {
    uint32_t line_count;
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

// Addresses past any guest memory all read as zero, so one may stand for them, and sums cannot overflow.
static inline uint64_t txs_line_address(uint64_t address)
{
    return txs_min64(address, TXS_MAX_MEMORY_B);
}

// The least range that holds both. The first may be empty.
static inline struct txs_range txs_line_hull(struct txs_range a, struct txs_range b)
{
    return a.size_B ? txs_range_between(txs_min64(a.address, b.address),
                                        txs_max64(txs_range_end(a), txs_range_end(b)))
                    : b;
}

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

// The bytes under a primitive's pixels, or under all the draw's for NULL.
struct txs_line_targets txs_line_targets_of(const struct txs_line_draw *draw,
                                            const struct txs_line_primitive *primitive);

struct txs_range txs_line_area_span(const struct txs_line_area *area);

// Exact to the byte. It takes a step for each row of `source`.
bool txs_line_areas_overlap(const struct txs_line_area *source, const struct txs_line_area *area);

static inline bool txs_line_is_target(const struct txs_line_area *source,
                                      const struct txs_line_targets *targets)
{
    return txs_line_areas_overlap(source, &targets->colour) ||
           txs_line_areas_overlap(source, &targets->depth);
}

#endif
