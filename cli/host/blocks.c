#include "blocks.h"

#include <texsync/scale.h>

static struct block_axis find_axis(struct txs_ratio ratio, uint32_t size_px, uint32_t host_size_px,
                                   uint32_t level, uint32_t pixel_el)
{
    host_size_px = MAX(host_size_px >> level, 1);
    if (level)
        ratio = (struct txs_ratio){(uint16_t)host_size_px, (uint16_t)MAX(size_px >> level, 1)};
    return (struct block_axis){ratio, pixel_el, host_size_px};
}

static uint32_t fixed_element(const struct block_axis *axis, uint32_t guest_el)
{
    uint32_t pixel = MIN(txs_fixed_pixel(axis->ratio, guest_el / axis->pixel_el), axis->host_size_px - 1);
    return pixel * axis->pixel_el + guest_el % axis->pixel_el;
}

// A block's elements lie a pixel apart, from this one to the next pixel's.
static uint32_t first_element(const struct block_axis *axis, uint32_t guest_el)
{
    return txs_block_start(axis->ratio, guest_el / axis->pixel_el) * axis->pixel_el +
           guest_el % axis->pixel_el;
}

static void cover(const struct block_axis *axis, uint32_t *start_el, uint32_t *size_el)
{
    uint32_t first = *start_el - *start_el % axis->pixel_el;
    uint32_t last = (*start_el + *size_el - 1) / axis->pixel_el * axis->pixel_el;
    *start_el = MIN(first_element(axis, first), fixed_element(axis, first));
    *size_el = MAX(first_element(axis, last + axis->pixel_el), fixed_element(axis, last) + axis->pixel_el) -
               *start_el;
}

bool blocks_find(struct blocks *blocks, const struct txs_binding *binding, struct texel_rect rect,
                 size_t texel_size_B)
{
    if (binding->scale == 0 || binding->scale == 1)
        return false;
    *blocks = (struct blocks){
        rect,
        rect,
        find_axis(binding->scale_x, binding->width_px, binding->host_width_px, rect.level,
                  host_samples_across(binding->samples)),
        find_axis(binding->scale_y, binding->height_px, binding->host_height_px, rect.level,
                  host_samples_down(binding->samples)),
        texel_size_B,
    };
    cover(&blocks->x, &blocks->host.x_el, &blocks->host.width_el);
    cover(&blocks->y, &blocks->host.y_el, &blocks->host.height_el);
    return true;
}

size_t blocks_host_size_B(const struct blocks *blocks)
{
    return blocks->texel_size_B * blocks->host.width_el * blocks->host.height_el;
}

static size_t offset_B(const struct blocks *blocks, const struct texel_rect *rect, uint32_t x_el,
                       uint32_t y_el)
{
    return ((size_t)(y_el - rect->y_el) * rect->width_el + (x_el - rect->x_el)) * blocks->texel_size_B;
}

// Copies each guest texel to all of its block, or the reverse, and the fixed texel first.
static void walk(const struct blocks *blocks, uint8_t *to, const uint8_t *from, bool spreads)
{
    const struct texel_rect *guest = &blocks->guest;
    size_t size_B = blocks->texel_size_B;
    for (uint32_t y = guest->y_el; y < guest->y_el + guest->height_el; y++) {
        uint32_t rows[] = {first_element(&blocks->y, y), first_element(&blocks->y, y + blocks->y.pixel_el)};
        uint32_t fixed_row = fixed_element(&blocks->y, y);
        for (uint32_t x = guest->x_el; x < guest->x_el + guest->width_el; x++) {
            uint32_t columns[] = {first_element(&blocks->x, x),
                                  first_element(&blocks->x, x + blocks->x.pixel_el)};
            size_t guest_B = offset_B(blocks, guest, x, y);
            size_t fixed_B = offset_B(blocks, &blocks->host, fixed_element(&blocks->x, x), fixed_row);
            memcpy(to + (spreads ? fixed_B : guest_B), from + (spreads ? guest_B : fixed_B), size_B);
            for (uint32_t row = rows[0]; row < rows[1]; row += blocks->y.pixel_el) {
                for (uint32_t column = columns[0]; column < columns[1]; column += blocks->x.pixel_el) {
                    size_t host_B = offset_B(blocks, &blocks->host, column, row);
                    if (spreads)
                        memcpy(to + host_B, from + guest_B, size_B);
                    else if (memcmp(from + host_B, from + fixed_B, size_B) != 0)
                        memcpy(to + guest_B, from + host_B, size_B);
                }
            }
        }
    }
}

void blocks_spread(const struct blocks *blocks, uint8_t *host_texels, const uint8_t *guest_texels)
{
    walk(blocks, host_texels, guest_texels, true);
}

struct run {
    uint32_t start_el;
    uint32_t size_el;
};

// Finds the runs of host elements, along one axis, that belong to a run of the guest's.
static GArray *find_runs(const struct block_axis *axis, struct run guest, struct run host)
{
    bool *belongs = g_new0(bool, host.size_el);
    for (uint32_t el = guest.start_el; el < guest.start_el + guest.size_el; el++) {
        belongs[fixed_element(axis, el) - host.start_el] = true;
        uint32_t end_el = first_element(axis, el + axis->pixel_el);
        for (uint32_t at = first_element(axis, el); at < end_el; at += axis->pixel_el)
            belongs[at - host.start_el] = true;
    }
    GArray *runs = g_array_new(false, false, sizeof(struct run));
    for (uint32_t i = 0; i < host.size_el; i++) {
        if (belongs[i] && i && belongs[i - 1])
            g_array_index(runs, struct run, runs->len - 1).size_el++;
        else if (belongs[i])
            g_array_append_vals(runs, &(struct run){host.start_el + i, 1}, 1);
    }
    g_free(belongs);
    return runs;
}

GArray *blocks_list_parts(const struct blocks *blocks)
{
    const struct texel_rect *guest = &blocks->guest, *host = &blocks->host;
    g_autoptr(GArray) columns = find_runs(&blocks->x, (struct run){guest->x_el, guest->width_el},
                                          (struct run){host->x_el, host->width_el});
    g_autoptr(GArray) rows = find_runs(&blocks->y, (struct run){guest->y_el, guest->height_el},
                                       (struct run){host->y_el, host->height_el});
    GArray *parts = g_array_new(false, false, sizeof(struct texel_rect));
    for (guint i = 0; i < rows->len * columns->len; i++) {
        struct run x = g_array_index(columns, struct run, i % columns->len);
        struct run y = g_array_index(rows, struct run, i / columns->len);
        struct texel_rect part = {host->level, host->layer, x.start_el,  y.start_el,
                                  x.size_el,   y.size_el,   host->direct};
        g_array_append_val(parts, part);
    }
    return parts;
}

uint8_t *blocks_crop(const struct blocks *blocks, const uint8_t *host_texels, const struct texel_rect *part)
{
    size_t row_B = blocks->texel_size_B * part->width_el;
    uint8_t *texels = g_malloc(row_B * part->height_el);
    for (uint32_t y = 0; y < part->height_el; y++)
        memcpy(texels + y * row_B, host_texels + offset_B(blocks, &blocks->host, part->x_el, part->y_el + y),
               row_B);
    return texels;
}

void blocks_gather(const struct blocks *blocks, uint8_t *guest_texels, const uint8_t *host_texels)
{
    walk(blocks, guest_texels, host_texels, false);
}
