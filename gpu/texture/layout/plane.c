#include "gpu/texture/layout/plane.h"

#include "gpu/texture/layout/gob.h"

#define PART_SIZE_B (16 * TXS_MIB)

// This is the fewest GOB columns that hold whole elements of any size, 12 bytes included.
#define PART_COLUMN_UNIT 3U

uint64_t txs_plane_offset_B(const struct txs_plane *plane, uint32_t x_B, uint32_t y_el)
{
    if (!plane->block_stride_B)
        return y_el * plane->row_stride_B + x_B;
    return txs_gob_offset_B(plane, x_B, y_el) + txs_offset_in_gob_B(x_B, y_el);
}

static uint64_t block_size_B(const struct txs_plane *plane)
{
    return (uint64_t)TXS_GOB_SIZE_B << plane->block_height_log2;
}

struct txs_rect txs_rect_union(struct txs_rect a, struct txs_rect b)
{
    if (!txs_rect_size_B(a) || !txs_rect_size_B(b))
        return txs_rect_size_B(a) ? a : b;
    uint32_t x_B = txs_min32(a.x_B, b.x_B);
    uint32_t y_el = txs_min32(a.y_el, b.y_el);
    return (struct txs_rect){x_B, y_el, txs_max32(a.x_B + a.width_B, b.x_B + b.width_B) - x_B,
                             txs_max32(a.y_el + a.height_el, b.y_el + b.height_el) - y_el};
}

struct txs_window txs_plane_window(const struct txs_plane *plane, struct txs_rect rect)
{
    struct txs_window window = {.plane = *plane, .rect = rect};
    window.rect.x_B = plane->block_stride_B ? rect.x_B % TXS_GOB_WIDTH_B : 0;
    window.rect.y_el = rect.y_el & (txs_band_height_el(plane) - 1);
    window.plane.width_B = window.rect.x_B + rect.width_B;
    window.plane.height_el = window.rect.y_el + rect.height_el;
    window.offset_B = txs_plane_offset_B(plane, rect.x_B - window.rect.x_B, rect.y_el - window.rect.y_el);
    window.size_B = txs_plane_offset_B(plane, window.plane.width_B - 1, window.plane.height_el - 1) + 1;
    return window;
}

struct txs_rect txs_plane_bounds(const struct txs_plane *plane, struct txs_range offsets, uint32_t el_size_B)
{
    uint64_t last_B = txs_range_end(offsets) - 1;
    uint64_t first_band = offsets.address / plane->row_stride_B;
    uint64_t last_band = last_B / plane->row_stride_B;
    uint64_t left_B = 0;
    uint64_t right_B = plane->width_B;
    if (first_band == last_band && (plane->block_stride_B || plane->height_el == 1)) {
        uint64_t column_stride_B = plane->block_stride_B ? plane->block_stride_B : TXS_GOB_WIDTH_B;
        left_B = offsets.address % plane->row_stride_B / column_stride_B * TXS_GOB_WIDTH_B;
        right_B = (last_B % plane->row_stride_B / column_stride_B + 1) * TXS_GOB_WIDTH_B;
        left_B = txs_round_down(left_B, el_size_B);
        right_B = txs_min64(txs_round_up(right_B, el_size_B), plane->width_B);
    }
    uint64_t top_el = first_band * txs_band_height_el(plane);
    uint64_t bottom_el = txs_min64((last_band + 1) * txs_band_height_el(plane), plane->height_el);
    return (struct txs_rect){(uint32_t)left_B, (uint32_t)top_el, (uint32_t)(right_B - left_B),
                             (uint32_t)(bottom_el - top_el)};
}

struct txs_rect txs_plane_bands(const struct txs_plane *plane, uint32_t y_el, uint64_t size_B)
{
    uint32_t band_el = txs_band_height_el(plane);
    uint64_t height_el = txs_round_up(size_B / plane->width_B + 1, band_el);
    uint64_t end_el = txs_round_up(plane->height_el, band_el);
    uint32_t top_el =
        (uint32_t)txs_min64(txs_round_down(y_el, band_el), end_el - txs_min64(height_el, end_el));
    return (struct txs_rect){0, top_el, plane->width_B,
                             (uint32_t)txs_min64(height_el, plane->height_el - top_el)};
}

bool txs_plane_find_rect(const struct txs_plane *to, uint64_t offset_B, const struct txs_plane *from,
                         struct txs_rect rect, struct txs_rect *found)
{
    uint64_t y_el = offset_B / to->row_stride_B * txs_band_height_el(to);
    uint64_t x_B = offset_B % to->row_stride_B;
    if (to->block_stride_B != from->block_stride_B || txs_band_height_el(to) != txs_band_height_el(from))
        return false;
    if (to->block_stride_B) {
        uint32_t in_block_B = (uint32_t)(x_B % to->block_stride_B);
        if (in_block_B !=
            txs_plane_offset_B(from, rect.x_B, rect.y_el) % from->row_stride_B % from->block_stride_B)
            return false;
        x_B = x_B / to->block_stride_B * TXS_GOB_WIDTH_B + rect.x_B % TXS_GOB_WIDTH_B;
        y_el += rect.y_el % txs_band_height_el(from);
    }
    bool one_band = rect.y_el % txs_band_height_el(from) + rect.height_el <= txs_band_height_el(from);
    if ((!one_band && to->row_stride_B != from->row_stride_B) || x_B >= to->width_B || y_el >= to->height_el)
        return false;
    *found = (struct txs_rect){(uint32_t)x_B, (uint32_t)y_el, rect.width_B, rect.height_el};
    return txs_rect_contains(txs_plane_rect(to), *found);
}

bool txs_plane_next_part(const struct txs_plane *plane, struct txs_rect rect, struct txs_rect *part)
{
    uint32_t right_B = rect.x_B + rect.width_B;
    uint32_t bottom_el = rect.y_el + rect.height_el;
    if (!part->width_B) {
        *part = rect;
    } else if (part->x_B + part->width_B < right_B) {
        part->x_B += part->width_B;
    } else {
        part->x_B = rect.x_B;
        part->y_el += part->height_el;
    }
    if (!rect.width_B || part->y_el >= bottom_el)
        return false;

    uint64_t bands = txs_max64(PART_SIZE_B / txs_max64(plane->row_stride_B, rect.width_B), 1);
    uint64_t height_el = bands * txs_band_height_el(plane) - (part->y_el & (txs_band_height_el(plane) - 1));
    part->height_el = (uint32_t)txs_min64(height_el, bottom_el - part->y_el);
    part->width_B = right_B - part->x_B;
    if (bands == 1) {
        uint64_t columns = PART_SIZE_B / txs_max32(plane->block_stride_B, TXS_GOB_WIDTH_B);
        columns = txs_max64(txs_round_down(columns, PART_COLUMN_UNIT), PART_COLUMN_UNIT);
        part->width_B = (uint32_t)txs_min64(part->width_B, columns * TXS_GOB_WIDTH_B);
    }
    return true;
}

struct walk {
    enum txs_status (*visit)(void *user, struct txs_range offsets);
    void *user;
    struct txs_range pending;
    enum txs_status status;
};

static void emit(struct walk *walk, uint64_t offset_B, uint64_t size_B)
{
    if (offset_B == txs_range_end(walk->pending)) {
        walk->pending.size_B += size_B;
        return;
    }
    if (walk->pending.size_B && walk->status == TXS_OK)
        walk->status = walk->visit(walk->user, walk->pending);
    walk->pending = (struct txs_range){offset_B, size_B};
}

// `columns` and `rows` are what the rectangle covers of the GOB.
static void walk_gob(struct walk *walk, uint64_t gob_B, struct txs_range columns, struct txs_range rows)
{
    if (columns.size_B == TXS_GOB_WIDTH_B && rows.size_B == TXS_GOB_HEIGHT_EL) {
        emit(walk, gob_B, TXS_GOB_SIZE_B);
        return;
    }
    for (uint32_t sector_B = 0; sector_B < TXS_GOB_SIZE_B; sector_B += TXS_GOB_RUN_B) {
        struct txs_range part =
            txs_range_intersect(columns, (struct txs_range){txs_gob_x_B(sector_B), TXS_GOB_RUN_B});
        if (part.size_B && txs_gob_y_el(sector_B) - rows.address < rows.size_B)
            emit(walk, gob_B + sector_B + part.address % TXS_GOB_RUN_B, part.size_B);
    }
}

// Returns what a range covers of cell number `index`, counted from the cell's start.
static struct txs_range within(struct txs_range range, uint64_t index, uint64_t cell_size)
{
    struct txs_range part = txs_range_intersect(range, (struct txs_range){index * cell_size, cell_size});
    return (struct txs_range){part.address - index * cell_size, part.size_B};
}

// `rows` are what the rectangle covers of the band.
static void walk_band(struct walk *walk, const struct txs_plane *plane, uint64_t band_B,
                      struct txs_range columns, struct txs_range rows)
{
    uint64_t last_column = (txs_range_end(columns) - 1) / TXS_GOB_WIDTH_B;
    for (uint64_t column = columns.address / TXS_GOB_WIDTH_B; column <= last_column; column++) {
        uint64_t block_B = band_B + column * plane->block_stride_B;
        struct txs_range gob_columns = within(columns, column, TXS_GOB_WIDTH_B);
        if (gob_columns.size_B == TXS_GOB_WIDTH_B && rows.size_B == txs_band_height_el(plane)) {
            uint64_t whole = txs_range_end(columns) / TXS_GOB_WIDTH_B - column;
            uint64_t blocks = plane->block_stride_B == block_size_B(plane) ? whole : 1;
            emit(walk, block_B, blocks * block_size_B(plane));
            column += blocks - 1;
            continue;
        }
        for (uint64_t gob = rows.address / TXS_GOB_HEIGHT_EL; gob * TXS_GOB_HEIGHT_EL < txs_range_end(rows);
             gob++)
            walk_gob(walk, block_B + gob * TXS_GOB_SIZE_B, gob_columns, within(rows, gob, TXS_GOB_HEIGHT_EL));
    }
}

enum txs_status txs_plane_walk(const struct txs_plane *plane, struct txs_rect rect,
                               enum txs_status (*visit)(void *user, struct txs_range offsets), void *user)
{
    struct walk walk = {.visit = visit, .user = user};
    struct txs_range columns = {rect.x_B, rect.width_B};
    struct txs_range rows = {rect.y_el, rect.height_el};
    uint64_t height_el = txs_band_height_el(plane);
    if (!plane->block_stride_B && plane->row_stride_B == rect.width_B)
        return visit(
            user, (struct txs_range){txs_plane_offset_B(plane, rect.x_B, rect.y_el), txs_rect_size_B(rect)});
    for (uint64_t band = rows.address / height_el; band * height_el < txs_range_end(rows); band++) {
        if (plane->block_stride_B)
            walk_band(&walk, plane, band * plane->row_stride_B, columns, within(rows, band, height_el));
        else
            emit(&walk, band * plane->row_stride_B + rect.x_B, rect.width_B);
    }
    emit(&walk, UINT64_MAX, 0);
    return walk.status;
}

static bool continues(struct txs_rect upper, struct txs_rect lower)
{
    return upper.x_B == lower.x_B && upper.width_B == lower.width_B &&
           upper.y_el + upper.height_el == lower.y_el;
}

enum txs_status txs_rects_append(struct txs_rects *rects, struct txs_rect rect)
{
    if (!rects->count || !continues(rects->items[rects->count - 1], rect))
        return TXS_PUSH(rects, rect);
    rects->items[rects->count - 1].height_el += rect.height_el;
    return TXS_OK;
}

struct txs_rect txs_rect_intersect(struct txs_rect a, struct txs_rect b)
{
    struct txs_range x =
        txs_range_intersect((struct txs_range){a.x_B, a.width_B}, (struct txs_range){b.x_B, b.width_B});
    struct txs_range y =
        txs_range_intersect((struct txs_range){a.y_el, a.height_el}, (struct txs_range){b.y_el, b.height_el});
    return (struct txs_rect){(uint32_t)x.address, (uint32_t)y.address, (uint32_t)x.size_B,
                             (uint32_t)y.size_B};
}

bool txs_plane_overlap(const struct txs_plane *plane, struct txs_rect rect, const struct txs_plane *other,
                       int64_t start_B, struct txs_rect *part, struct txs_rect *found)
{
    uint64_t distance_B = (uint64_t)(start_B < 0 ? -start_B : start_B);
    uint64_t x_B = distance_B % plane->row_stride_B;
    uint64_t y_el = distance_B / plane->row_stride_B * txs_band_height_el(plane);
    uint32_t block_B = plane->block_stride_B;
    if (plane->row_stride_B != other->row_stride_B || block_B != other->block_stride_B ||
        txs_band_height_el(plane) != txs_band_height_el(other) || y_el > INT32_MAX ||
        (block_B && x_B % block_B))
        return false;
    // Both rectangles are placed in whichever plane starts first.
    struct txs_rect theirs = txs_plane_rect(other);
    struct txs_rect ours = rect;
    struct txs_rect *later = start_B < 0 ? &theirs : &ours;
    later->x_B += (uint32_t)(block_B ? x_B / block_B * TXS_GOB_WIDTH_B : x_B);
    later->y_el += (uint32_t)y_el;
    struct txs_rect both = txs_rect_intersect(ours, theirs);
    *part = txs_rect_follow(rect, ours, both);
    *found = txs_rect_follow(txs_plane_rect(other), theirs, both);
    return txs_rect_size_B(both);
}
