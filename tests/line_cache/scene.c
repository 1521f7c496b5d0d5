#include "scene.h"

#include <stdlib.h>
#include <string.h>

struct txs_line_cache *cache;
uint8_t *memory;

void start_plain(void)
{
    memory = calloc(MEMORY_B, 1);
    struct txs_line_cache_params params = {.view = memory, .size_B = MEMORY_B, .decode = toy_decode};
    cr_assert_eq(txs_line_cache_create(&params, &cache), TXS_OK);
}

void stop_plain(void)
{
    txs_line_cache_destroy(&cache);
    free(memory);
}

void toy_decode(void *user, enum txs_line_format format, const uint8_t *block, uint32_t texels[16])
{
    (void)user;
    uint32_t word;
    memcpy(&word, block, sizeof word);
    for (uint32_t i = 0; i < 16; i++)
        texels[i] = word + i + 0x100 * format + ((uint32_t)block[format == TXS_LINE_DXT1 ? 7 : 15] << 24);
}

struct txs_line_texture texture_at(uint64_t address, enum txs_line_format format)
{
    return (struct txs_line_texture){
        .format = format, .level_count = 1, .levels = {{address, 1024, 256, 256}}};
}

struct txs_line_verdict submit(const struct txs_line_draw *draw, const struct txs_line_vertex *corners)
{
    struct txs_line_verdict verdict;
    if (txs_line_cache_draw(cache, draw, corners, 1, &verdict) != TXS_OK || verdict.count != 1)
        cr_assert_fail("the primitive was not taken");
    return verdict;
}

struct txs_line_verdict read_box(struct txs_line_draw draw, int32_t u0, int32_t v0, int32_t u1, int32_t v1)
{
    draw.width_px = draw.height_px = 64;
    return submit(
        &draw, (struct txs_line_vertex[]){{u0, v0, 0, 0, 0}, {u1 + 1, v0, 24, 0, 0}, {u0, v1 + 1, 0, 24, 0}});
}

struct txs_line_verdict read_texel(const struct txs_line_texture *texture, int32_t x_px, int32_t y_px)
{
    return read_box((struct txs_line_draw){.texture = texture}, x_px * 256, y_px * 256, x_px * 256,
                    y_px * 256);
}

uint8_t read_line(const struct txs_line_texture *texture, uint32_t column, uint32_t band)
{
    uint32_t line_px = texture->format < TXS_LINE_32_BIT ? 32U >> texture->format : 4;
    struct txs_line_verdict verdict = read_texel(texture, (int32_t)(column * line_px), (int32_t)band * 8);
    if (verdict.route == TXS_LINE_ALONE)
        return verdict.levels[0].bytes[band * 8 * verdict.levels[0].pitch_B + column * 16];
    return memory[texture->levels[0].address + band * 8 * texture->levels[0].pitch_B + column * 16];
}

struct txs_line_counters counters(void)
{
    struct txs_line_counters now;
    cr_assert_eq(txs_line_cache_counters(cache, &now), TXS_OK);
    return now;
}
