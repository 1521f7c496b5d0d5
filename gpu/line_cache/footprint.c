#include "gpu/line_cache/footprint.h"

uint32_t txs_line_texel(int64_t coordinate_px, uint32_t size_px, bool wrap)
{
    if (coordinate_px >= 0 && coordinate_px < size_px)
        return (uint32_t)coordinate_px;
    if (wrap)
        return (uint32_t)((coordinate_px % size_px + size_px) % size_px);
    return coordinate_px < 0 ? 0 : size_px - 1;
}

// Both ends are included.
struct interval {
    int64_t low;
    int64_t high;
};

static struct interval spanning(int64_t a, int64_t b, int64_t c)
{
    struct interval two = a < b ? (struct interval){a, b} : (struct interval){b, a};
    return (struct interval){c < two.low ? c : two.low, c > two.high ? c : two.high};
}

static int64_t divide_down(int64_t value, int64_t by)
{
    return value / by - (value % by && (value < 0) != (by < 0));
}

static int64_t position(const struct txs_line_vertex *vertex, uint32_t axis)
{
    return axis ? vertex->y : vertex->x;
}

static int64_t coordinate(const struct txs_line_vertex *vertex, uint32_t axis)
{
    return axis ? vertex->v : vertex->u;
}

// How many of the pixels have their centres before a position.
static uint32_t pixels_before(int64_t edge, uint32_t size_px)
{
    return edge < 0 ? 0
                    : txs_min32((uint32_t)(edge + TXS_LINE_SUBPIXELS / 2 - 1) / TXS_LINE_SUBPIXELS, size_px);
}

struct txs_line_pixels txs_line_pixels_of(const struct txs_line_primitive *primitive)
{
    const struct txs_line_vertex *corners = primitive->corners;
    struct txs_line_pixels pixels;
    for (uint32_t axis = 0; axis < 2; axis++) {
        struct interval box =
            spanning(position(&corners[0], axis), position(&corners[1], axis), position(&corners[2], axis));
        uint32_t size_px = axis ? primitive->height_px : primitive->width_px;
        pixels.first[axis] = pixels_before(box.low, size_px);
        pixels.count[axis] = pixels_before(box.high, size_px) - pixels.first[axis];
    }
    return pixels;
}

static int64_t sprite_coordinate(const struct txs_line_vertex corners[2], uint32_t axis, int64_t pixel)
{
    int64_t from_corner = pixel * TXS_LINE_SUBPIXELS + TXS_LINE_SUBPIXELS / 2 - position(&corners[0], axis);
    return coordinate(&corners[0], axis) +
           divide_down(from_corner * (coordinate(&corners[1], axis) - coordinate(&corners[0], axis)),
                       position(&corners[1], axis) - position(&corners[0], axis));
}

// The coordinates that a primitive with pixels samples at. A sprite's are known exactly. A triangle's lie
// between its corners', and stop short of the greatest as its pixels stop short of its far edges.
static struct interval sampled(const struct txs_line_primitive *primitive,
                               const struct txs_line_pixels *pixels, uint32_t axis)
{
    const struct txs_line_vertex *corners = primitive->corners;
    if (primitive->flags & TXS_LINE_SPRITES) {
        int64_t last = sprite_coordinate(corners, axis, pixels->first[axis] + pixels->count[axis] - 1);
        return spanning(sprite_coordinate(corners, axis, pixels->first[axis]), last, last);
    }
    struct interval box =
        spanning(coordinate(&corners[0], axis), coordinate(&corners[1], axis), coordinate(&corners[2], axis));
    return (struct interval){box.low, box.high - (box.high > box.low)};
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
static int64_t first_texel(int64_t sample, const struct direction *along)
{
    int64_t texel = (int64_t)along->base_size_px * TXS_LINE_SUBTEXELS;
    return divide_down(sample * along->size_px - (along->bilinear ? texel / 2 : 0), texel);
}

static struct txs_line_axis axis_of(struct interval samples, const struct direction *along)
{
    int64_t low = first_texel(samples.low, along);
    int64_t high = first_texel(samples.high, along) + along->bilinear;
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
    footprint->line_count = 0;
    struct txs_line_pixels pixels = txs_line_pixels_of(primitive);
    if (!pixels.count[0] || !pixels.count[1])
        return;
    const struct txs_line_vertex *corners = primitive->corners;
    struct interval read = spanning(corners[0].level, corners[1].level, corners[2].level);
    uint32_t smallest = grid->texture.level_count - 1U;
    footprint->first_level = txs_min32((uint32_t)read.low, smallest);
    footprint->last_level =
        (uint32_t)txs_min64((uint64_t)read.high + !!(primitive->flags & TXS_LINE_TWO_LEVELS), smallest);

    const struct txs_line_level *levels = grid->texture.levels;
    bool bilinear = primitive->flags & TXS_LINE_BILINEAR;
    struct interval u = sampled(primitive, &pixels, 0), v = sampled(primitive, &pixels, 1);
    for (uint32_t level = footprint->first_level; level <= footprint->last_level; level++) {
        struct direction across = {levels->width_px, levels[level].width_px, txs_line_width_px(grid),
                                   primitive->flags & TXS_LINE_WRAP_U, bilinear};
        struct direction down = {levels->height_px, levels[level].height_px, grid->geometry.line_rows,
                                 primitive->flags & TXS_LINE_WRAP_V, bilinear};
        footprint->levels[level].columns = axis_of(u, &across);
        footprint->levels[level].bands = axis_of(v, &down);
        footprint->line_count +=
            footprint->levels[level].columns.count * footprint->levels[level].bands.count;
    }
}

static uint16_t along_axis(const struct txs_line_axis *axis, uint32_t step)
{
    uint32_t line = axis->first + step;
    return (uint16_t)(line < axis->total ? line : line - axis->total);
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
    struct txs_line_tag corner = txs_line_tag_at(grid, level, size->width_px - 1U, size->height_px - 1U);
    struct txs_line_area last = txs_line_source(grid, corner);
    return txs_range_between(txs_line_address(size->address), txs_range_end(txs_line_area_span(&last)));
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
