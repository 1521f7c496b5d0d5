#include "gpu/line_cache/sprite.h"

#include <string.h>

// Holds a block of one-byte pixels, and those drawn during its delay.
#define QUEUE_PIXELS 256U
_Static_assert(QUEUE_PIXELS > TXS_LINE_MAX_BLOCK_B + TXS_LINE_MAX_DELAY_PX, "pixels would be lost");

struct txs_line_reader {
    struct txs_lines *lines;
    uint32_t flags;
    struct txs_line_targets targets;
    // Neighbouring samples mostly share a line, which is then still the most recently used.
    struct txs_line_tag tag;
    const uint8_t *bytes;
    uint8_t scratch[TXS_LINE_MAX_B];
};

// Pixels that are shaded but not in memory yet. The three positions count pixels, and only grow.
struct write_queue {
    struct {
        uint64_t address;
        uint64_t due; // The number of the first pixel whose samples find it in memory.
        uint32_t value;
    } pixels[QUEUE_PIXELS];
    uint64_t landed;
    uint64_t closed; // Up to here their blocks are complete, and `due` is set.
    uint64_t added;
};

static const uint8_t *read_line(struct txs_line_reader *reader, struct txs_line_tag tag)
{
    if (reader->bytes && !memcmp(&tag, &reader->tag, sizeof tag))
        return reader->bytes;
    struct txs_line *line = txs_lines_read(reader->lines, tag);
    if (line->state != TXS_LINE_COPIED && txs_line_is_target(&line->source, &reader->targets))
        txs_lines_copy(reader->lines, line);
    reader->tag = tag;
    reader->bytes = txs_lines_bytes(reader->lines, line, reader->scratch);
    return reader->bytes;
}

uint32_t txs_line_fetch(struct txs_line_reader *reader, uint32_t level, int32_t x_px, int32_t y_px)
{
    if (!reader)
        return 0;
    const struct txs_line_grid *grid = &reader->lines->grid;
    level = txs_min32(level, grid->texture.level_count - 1U);
    uint32_t x = txs_line_texel(x_px, grid->texture.levels[level].width_px, reader->flags & TXS_LINE_WRAP_U);
    uint32_t y = txs_line_texel(y_px, grid->texture.levels[level].height_px, reader->flags & TXS_LINE_WRAP_V);
    const uint8_t *line = read_line(reader, txs_line_tag_at(grid, level, x, y));

    uint32_t width_px = txs_line_width_px(grid), bits = txs_line_texel_bits(grid);
    uint32_t first_bit = ((y & (grid->geometry.line_rows - 1)) * width_px + (x & (width_px - 1))) * bits;
    uint32_t word;
    memcpy(&word, line + first_bit / 32 * sizeof word, sizeof word);
    return word >> first_bit % 32 & UINT32_MAX >> (32 - bits);
}

static void close_block(struct write_queue *queue, uint64_t due)
{
    for (; queue->closed < queue->added; queue->closed++)
        queue->pixels[queue->closed % QUEUE_PIXELS].due = due;
}

// Bytes outside guest memory are dropped.
static void land_pixels(struct write_queue *queue, const struct txs_line_cache_params *host, uint32_t pixel_B,
                        uint64_t now)
{
    for (; queue->landed < queue->closed; queue->landed++) {
        uint64_t slot = queue->landed % QUEUE_PIXELS, address = queue->pixels[slot].address;
        if (queue->pixels[slot].due > now)
            return;
        if (address < host->size_B)
            memcpy((uint8_t *)host->view + address, &queue->pixels[slot].value,
                   txs_min64(pixel_B, host->size_B - address));
    }
}

void txs_line_sprite_draw(struct txs_lines *lines, const struct txs_line_draw *draw,
                          const struct txs_line_vertex *corners, const struct txs_line_shader *shader)
{
    struct txs_line_primitive sprite;
    txs_line_gather(draw, corners, 0, &sprite);
    struct txs_line_pixels pixels = txs_line_pixels_of(&sprite);
    struct txs_line_reader reader = {
        .lines = lines, .flags = draw->flags, .targets = txs_line_targets_of(draw, pixels)};
    txs_lines_replay(lines);
    txs_lines_preserve_targets(lines, &reader.targets);

    const struct txs_line_area *colour = &reader.targets.colour;
    const struct txs_line_geometry *geometry = &lines->grid.geometry;
    uint32_t delay_px = draw->flags & TXS_LINE_BILINEAR ? geometry->bilinear_delay_px : geometry->delay_px;
    uint32_t pixel_B = draw->colour.pixel_B;
    struct write_queue queue = {0};
    uint64_t now = 0;
    for (uint32_t row = 0; row < colour->rows; row++) {
        uint64_t address = colour->address + (uint64_t)row * colour->pitch_B;
        for (uint32_t x = 0; x < pixels.count[0]; x++, now++, address += pixel_B) {
            if (x == 0 || (address & (geometry->block_B - 1)) < pixel_B)
                close_block(&queue, now + delay_px);
            land_pixels(&queue, &lines->host, pixel_B, now);
            uint32_t pixel = 0;
            txs_lines_read_guest(lines, (struct txs_range){address, pixel_B}, &pixel);
            if (!shader->shade(shader->user, &reader, pixels.first[0] + x, pixels.first[1] + row, &pixel))
                continue;
            queue.pixels[queue.added % QUEUE_PIXELS].address = address;
            queue.pixels[queue.added++ % QUEUE_PIXELS].value = pixel;
        }
    }
    close_block(&queue, now);
    land_pixels(&queue, &lines->host, pixel_B, UINT64_MAX);
}
