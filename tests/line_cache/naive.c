#include "naive.h"

#include "scene.h"

#include <math.h>
#include <string.h>

static const uint32_t texel_bits[] = {4, 8, 16, 32, 32, 32, 32};

static uint32_t resolve(int32_t texel, int32_t size_px, bool wrap)
{
    while (texel < 0)
        texel = wrap ? texel + size_px : 0;
    while (texel >= size_px)
        texel = wrap ? texel - size_px : size_px - 1;
    return (uint32_t)texel;
}

// Visits every texel along one axis, and lists each line when it is first met.
static uint32_t walk(const int32_t *extremes, uint32_t base_px, uint32_t size_px, uint32_t line_px, bool wrap,
                     bool bilinear, uint32_t *lines)
{
    double low = fmin(extremes[0], extremes[1]) * size_px / (256.0 * base_px) - bilinear * 0.5;
    double high = fmax(extremes[0], extremes[1]) * size_px / (256.0 * base_px) + bilinear * 0.5;
    bool met[256] = {0};
    uint32_t count = 0;
    for (int32_t texel = (int32_t)floor(low); texel <= (int32_t)floor(high); texel++) {
        uint32_t line = resolve(texel, (int32_t)size_px, wrap) / line_px;
        if (!met[line])
            lines[count++] = line;
        met[line] = true;
    }
    return count;
}

// Tries every pixel along one axis. A sprite passes its second corner twice.
static void cover(const double at[3], const double coordinates[3], uint32_t size_px, bool sprite,
                  uint32_t pixels[2], int32_t samples[2])
{
    samples[0] = (int32_t)fmin(fmin(coordinates[0], coordinates[1]), coordinates[2]);
    samples[1] = (int32_t)fmax(fmax(fmax(coordinates[0], coordinates[1]), coordinates[2]) - 1, samples[0]);
    pixels[0] = pixels[1] = 0;
    for (uint32_t pixel = 0; pixel < size_px; pixel++) {
        double centre = pixel * 16 + 8;
        if (centre < fmin(fmin(at[0], at[1]), at[2]) || centre >= fmax(fmax(at[0], at[1]), at[2]))
            continue;
        if (sprite)
            samples[1] =
                (int32_t)(coordinates[0] +
                          floor((centre - at[0]) * (coordinates[1] - coordinates[0]) / (at[1] - at[0])));
        if (!pixels[1]) {
            pixels[0] = pixel;
            samples[0] = samples[sprite];
        }
        pixels[1] = pixel + 1;
    }
}

struct naive_box naive_box_of(const struct txs_line_draw *draw, const struct txs_line_vertex *corners)
{
    bool sprite = draw->flags & TXS_LINE_SPRITES;
    struct txs_line_vertex a = corners[0], b = corners[1], c = corners[sprite ? 1 : 2];
    struct naive_box box = {.flags = draw->flags};
    cover((double[]){a.x, b.x, c.x}, (double[]){a.u, b.u, c.u}, draw->width_px, sprite, box.x_px, box.u);
    cover((double[]){a.y, b.y, c.y}, (double[]){a.v, b.v, c.v}, draw->height_px, sprite, box.y_px, box.v);
    double smallest = draw->texture ? draw->texture->level_count - 1 : 0;
    box.first_level = (uint32_t)fmin(fmin(fmin(a.level, b.level), c.level), smallest);
    box.last_level = (uint32_t)fmin(
        fmax(fmax(a.level, b.level), c.level) + (draw->flags & TXS_LINE_TWO_LEVELS ? 1 : 0), smallest);
    return box;
}

uint32_t naive_footprint(const struct naive *naive, const struct txs_line_texture *texture,
                         const struct naive_box *primitive, struct naive_position *lines)
{
    if (!primitive->x_px[1] || !primitive->y_px[1])
        return 0;
    uint32_t count = 0, columns[256], bands[256];
    const struct txs_line_level *levels = texture->levels;
    bool bilinear = primitive->flags & TXS_LINE_BILINEAR;
    for (uint32_t level = primitive->first_level; level <= primitive->last_level; level++) {
        uint32_t across = walk(primitive->u, levels[0].width_px, levels[level].width_px,
                               naive->geometry.line_width_B * 8 / texel_bits[texture->format],
                               primitive->flags & TXS_LINE_WRAP_U, bilinear, columns);
        uint32_t down = walk(primitive->v, levels[0].height_px, levels[level].height_px,
                             naive->geometry.line_rows, primitive->flags & TXS_LINE_WRAP_V, bilinear, bands);
        for (uint32_t i = 0; i < across * down; i++)
            lines[count++] = (struct naive_position){level, columns[i % across], bands[i / across]};
    }
    return count;
}

uint64_t naive_address(const struct naive *naive, const struct txs_line_texture *texture,
                       struct naive_position at, uint32_t byte)
{
    const struct txs_line_level *level = &texture->levels[at.level];
    uint64_t width_B = naive->geometry.line_width_B, rows = naive->geometry.line_rows;
    uint64_t x_B = at.column * width_B + byte % width_B, y = at.band * rows + byte / width_B;
    if (texture->format >= TXS_LINE_DXT1)
        return level->address + y / 4 * level->pitch_B +
               x_B / 16 * (texture->format == TXS_LINE_DXT1 ? 8 : 16);
    if (texture->swizzled)
        return level->address + at.band * rows * level->pitch_B + at.column * width_B * rows + byte;
    return level->address + y * level->pitch_B + x_B;
}

void naive_load(const struct naive *naive, const struct txs_line_texture *texture, struct naive_position at,
                uint8_t *bytes)
{
    uint32_t width_B = naive->geometry.line_width_B;
    bool dxt = texture->format >= TXS_LINE_DXT1;
    for (uint32_t byte = 0; byte < width_B * naive->geometry.line_rows; byte += dxt ? 16 : 1) {
        uint64_t address = naive_address(naive, texture, at, byte);
        uint8_t source[16] = {0};
        for (uint32_t i = 0; i < (dxt ? 16 : 1) && address + i < naive->size_B; i++)
            source[i] = naive->memory[address + i];
        bytes[byte] = source[0];
        if (dxt) {
            uint32_t texels[16] = {0};
            if (address < naive->size_B)
                toy_decode(NULL, texture->format, source, texels);
            memcpy(bytes + byte, texels + byte / width_B % 4 * 4, 16);
        }
    }
}

const uint8_t *naive_read(struct naive *naive, const struct txs_line_texture *texture,
                          struct naive_position at)
{
    const struct txs_line_geometry *geometry = &naive->geometry;
    uint32_t columns =
        1U << geometry->column_bits[texture->format < TXS_LINE_DXT1 ? texture->format : TXS_LINE_32_BIT];
    struct naive_line *set =
        naive->sets[at.column % columns + at.band % (geometry->sets / columns) * columns];
    uint32_t way = 0;
    while (way < geometry->ways && !(set[way].filled && !memcmp(&set[way].at, &at, sizeof at)))
        way++;
    struct naive_line line = {.filled = true, .at = at};
    if (way < geometry->ways) {
        line = set[way];
    } else {
        naive_load(naive, texture, at, line.bytes);
        way--;
    }
    memmove(set + 1, set, way * sizeof line);
    set[0] = line;
    return set[0].bytes;
}

uint32_t naive_fetch(struct naive *naive, const struct txs_line_texture *texture, uint32_t flags,
                     uint32_t level, int32_t x_px, int32_t y_px)
{
    uint32_t bits = texel_bits[texture->format], width_B = naive->geometry.line_width_B;
    uint32_t x = resolve(x_px, texture->levels[level].width_px, flags & TXS_LINE_WRAP_U);
    uint32_t y = resolve(y_px, texture->levels[level].height_px, flags & TXS_LINE_WRAP_V);
    struct naive_position at = {level, x * bits / 8 / width_B, y / naive->geometry.line_rows};
    const uint8_t *texel =
        naive_read(naive, texture, at) + y % naive->geometry.line_rows * width_B + x * bits / 8 % width_B;
    if (bits == 4)
        return x % 2 ? *texel >> 4 : *texel & 15;
    uint32_t value = 0;
    memcpy(&value, texel, bits / 8);
    return value;
}
