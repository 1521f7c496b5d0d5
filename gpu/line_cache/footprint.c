#include "gpu/line_cache/footprint.h"

uint32_t txs_line_texel(int64_t coordinate_px, uint32_t size_px, bool wrap)
{
    if (coordinate_px >= 0 && coordinate_px < size_px)
        return (uint32_t)coordinate_px;
    if (wrap)
        return (uint32_t)((coordinate_px % size_px + size_px) % size_px);
    return coordinate_px < 0 ? 0 : size_px - 1;
}

// One direction of one level.
struct direction {
    uint32_t base_size_px; // Level 0's, which coordinates count in.
    uint32_t size_px;
    uint32_t line_px;
    bool wrap;
    bool bilinear;
};

// The first texel that a sample reads. A bilinear one starts half a texel earlier, and reads the next too.
static int64_t first_texel(int32_t coordinate, const struct direction *along)
{
    int64_t texel = (int64_t)along->base_size_px * TXS_LINE_SUBTEXELS;
    int64_t scaled = (int64_t)coordinate * along->size_px - (along->bilinear ? texel / 2 : 0);
    return scaled / texel - (scaled % texel < 0);
}

static struct txs_line_axis axis_of(const int32_t extremes[2], const struct direction *along)
{
    bool reversed = extremes[0] > extremes[1];
    int64_t low = first_texel(extremes[reversed], along);
    int64_t high = first_texel(extremes[!reversed], along) + along->bilinear;
    uint32_t begin = txs_line_texel(low, along->size_px, along->wrap);
    uint32_t first = begin / along->line_px;
    uint32_t last = txs_line_texel(high, along->size_px, along->wrap) / along->line_px;
    uint32_t total = txs_div_up32(along->size_px, along->line_px);
    if (along->wrap && begin + (high - low) >= along->size_px)
        last += high - low >= along->size_px ? 2 * total : total;
    return (struct txs_line_axis){first, txs_min32(last - first + 1, total), total};
}

void txs_footprint_of(const struct txs_line_grid *grid, const struct txs_line_primitive *primitive,
                      struct txs_footprint *footprint)
{
    const struct txs_line_level *levels = grid->texture.levels;
    bool bilinear = primitive->flags & TXS_LINE_BILINEAR;
    footprint->first_level = txs_min32(primitive->first_level, grid->texture.level_count - 1U);
    footprint->last_level =
        txs_max32(footprint->first_level, txs_min32(primitive->last_level, grid->texture.level_count - 1U));
    footprint->line_count = 0;
    for (uint32_t level = footprint->first_level; level <= footprint->last_level; level++) {
        struct direction across = {levels->width_px, levels[level].width_px, txs_line_width_px(grid),
                                   primitive->flags & TXS_LINE_WRAP_U, bilinear};
        struct direction down = {levels->height_px, levels[level].height_px, grid->geometry.line_rows,
                                 primitive->flags & TXS_LINE_WRAP_V, bilinear};
        footprint->levels[level].columns = axis_of(primitive->u, &across);
        footprint->levels[level].bands = axis_of(primitive->v, &down);
        footprint->line_count +=
            footprint->levels[level].columns.count * footprint->levels[level].bands.count;
    }
}

static uint16_t along_axis(const struct txs_line_axis *axis, uint32_t step)
{
    uint32_t position = axis->first + step;
    return (uint16_t)(position < axis->total ? position : position - axis->total);
}

struct txs_line_tag txs_footprint_line(const struct txs_footprint *footprint, uint32_t index)
{
    for (uint32_t level = footprint->first_level;; level++) {
        const struct txs_line_axis *columns = &footprint->levels[level].columns;
        const struct txs_line_axis *bands = &footprint->levels[level].bands;
        if (index < columns->count * bands->count)
            return (struct txs_line_tag){along_axis(columns, index % columns->count),
                                         along_axis(bands, index / columns->count), level};
        index -= columns->count * bands->count;
    }
}

struct txs_line_area txs_line_source(const struct txs_line_grid *grid, struct txs_line_tag tag)
{
    const struct txs_line_level *level = &grid->texture.levels[tag.level];
    struct txs_line_area source = {
        .width_B = grid->geometry.line_width_B, .pitch_B = level->pitch_B, .rows = grid->geometry.line_rows};
    uint64_t column_B = source.width_B;
    if (txs_line_is_dxt(grid->texture.format)) {
        column_B = source.width_B = source.width_B / TXS_DXT_ROW_B * txs_dxt_block_B(grid->texture.format);
        source.rows /= TXS_DXT_SIDE_PX;
    } else if (grid->texture.swizzled) {
        column_B *= source.rows;
        source.pitch_B = source.width_B;
    }
    source.address = txs_line_address(level->address) + (uint64_t)tag.band * source.rows * level->pitch_B +
                     tag.column * column_B;
    return source;
}

struct txs_range txs_line_level_span(const struct txs_line_grid *grid, uint32_t level)
{
    const struct txs_line_level *size = &grid->texture.levels[level];
    struct txs_line_tag corner = {(uint16_t)((size->width_px - 1U) / txs_line_width_px(grid)),
                                  (uint16_t)((size->height_px - 1U) / grid->geometry.line_rows), level};
    struct txs_line_area last = txs_line_source(grid, corner);
    return txs_range_between(txs_line_address(size->address), txs_range_end(txs_line_area_span(&last)));
}

static struct txs_range clip(const uint16_t *bounds_px, uint32_t size_px)
{
    return txs_range_between(bounds_px ? bounds_px[0] : 0,
                             bounds_px ? txs_min32(bounds_px[1], size_px) : size_px);
}

static struct txs_line_area area_of(const struct txs_line_surface *surface, struct txs_range x,
                                    struct txs_range y)
{
    return (struct txs_line_area){
        .address =
            txs_line_address(surface->address) + y.address * surface->pitch_B + x.address * surface->pixel_B,
        .width_B = (uint32_t)x.size_B * surface->pixel_B,
        .pitch_B = surface->pitch_B,
        .rows = (uint32_t)y.size_B,
    };
}

struct txs_line_targets txs_line_targets_of(const struct txs_line_draw *draw,
                                            const struct txs_line_primitive *primitive)
{
    struct txs_range x = clip(primitive ? primitive->x_px : NULL, draw->width_px);
    struct txs_range y = clip(primitive ? primitive->y_px : NULL, draw->height_px);
    return (struct txs_line_targets){area_of(&draw->colour, x, y), area_of(&draw->depth, x, y)};
}

struct txs_range txs_line_area_span(const struct txs_line_area *area)
{
    if (!area->rows || !area->width_B)
        return (struct txs_range){0};
    uint64_t size_B = (uint64_t)(area->rows - 1) * area->pitch_B + area->width_B;
    return (struct txs_range){area->address, txs_min64(size_B, UINT64_MAX - area->address)};
}

bool txs_line_areas_overlap(const struct txs_line_area *source, const struct txs_line_area *area)
{
    struct txs_range span = txs_line_area_span(area);
    if (!txs_range_intersect(txs_line_area_span(source), span).size_B)
        return false;
    for (uint64_t row = 0; row < source->rows; row++) {
        struct txs_range bytes = {source->address + row * source->pitch_B, source->width_B};
        bytes = txs_range_intersect(bytes, span);
        if (!bytes.size_B)
            continue;
        if (area->pitch_B <= area->width_B)
            return true;
        // It starts within a row of the area, or runs on into the next.
        uint64_t x_B = (bytes.address - area->address) % area->pitch_B;
        if (x_B < area->width_B || x_B + bytes.size_B > area->pitch_B)
            return true;
    }
    return false;
}
