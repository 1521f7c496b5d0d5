// The PSP GE's behaviour, and the model's costs, with worked-out values.
#include "scene.h"

#include <string.h>

#define OTHER 0x40000U // A second texture's address.

TestSuite(psp, .init = start_plain, .fini = stop_plain);
TestSuite(costs, .init = start_plain, .fini = stop_plain);
TestSuite(input, .init = start_plain, .fini = stop_plain);

static void cpu_fills(uint8_t value)
{
    txs_line_cache_before_cpu(cache);
    memset(memory, value, MEMORY_B);
}

static void start_again(void)
{
    txs_line_cache_flush(cache);
    cpu_fills(1);
}

static uint32_t word_in(const struct txs_line_verdict *verdict, uint32_t level, uint32_t x_px, uint32_t y_px)
{
    cr_assert_eq(verdict->route, TXS_LINE_ALONE);
    uint32_t word;
    memcpy(&word, verdict->levels[level].bytes + y_px * verdict->levels[level].pitch_B + x_px * 4, 4);
    return word;
}

Test(psp, a_line_is_16_bytes_by_8_rows)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    start_again();
    read_line(&texture, 0, 0);
    cpu_fills(2);
    struct txs_line_verdict verdict = read_box((struct txs_line_draw){.texture = &texture}, 0, 0, 1024, 2048);
    cr_expect_eq(word_in(&verdict, 0, 3, 7), 0x01010101);
    cr_expect_eq(word_in(&verdict, 0, 4, 7), 0x02020202);
    cr_expect_eq(word_in(&verdict, 0, 3, 8), 0x02020202);
}

Test(psp, holds_64_lines)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    start_again();
    for (uint32_t i = 0; i < 65; i++)
        read_line(&texture, i % 8, i / 8);
    cpu_fills(2);
    for (uint32_t i = 1; i < 65; i++)
        cr_expect_eq(read_line(&texture, i % 8, i / 8), 1);
    cr_expect_eq(read_line(&texture, 0, 0), 2);
}

Test(psp, drops_the_least_recently_used_of_4_ways)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    start_again();
    const uint32_t columns[] = {0, 8, 16, 24, 0, 32};
    for (uint32_t i = 0; i < 6; i++)
        read_line(&texture, columns[i], 0);
    cpu_fills(2);
    cr_expect_eq(read_line(&texture, 0, 0), 1);
    cr_expect_eq(read_line(&texture, 16, 0), 1);
    cr_expect_eq(read_line(&texture, 8, 0), 2);
}

// Whether four lines, so many columns and bands apart, push out the line at the origin.
static bool evicts(enum txs_line_format format, uint32_t columns, uint32_t bands)
{
    struct txs_line_texture texture = texture_at(0, format);
    texture.levels[0].width_px = texture.levels[0].height_px = 512;
    start_again();
    for (uint32_t i = 0; i < 5; i++)
        read_line(&texture, i * columns, i * bands);
    cpu_fills(2);
    return read_line(&texture, 0, 0) == 2;
}

Test(psp, sets_repeat_by_texel_size)
{
    const uint32_t periods[][3] = {
        {TXS_LINE_32_BIT, 8, 2}, {TXS_LINE_16_BIT, 4, 4}, {TXS_LINE_8_BIT, 4, 4}, {TXS_LINE_4_BIT, 2, 8}};
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t *period = periods[i];
        cr_expect(evicts(period[0], period[1], 0) && !evicts(period[0], period[1] / 2, 0), "columns, case %u",
                  i);
        cr_expect(evicts(period[0], 0, period[2]) && !evicts(period[0], 0, period[2] / 2), "bands, case %u",
                  i);
    }
}

Test(psp, a_swizzled_line_is_128_contiguous_bytes)
{
    struct txs_line_texture swizzled = texture_at(0, TXS_LINE_32_BIT),
                            other = texture_at(OTHER, TXS_LINE_32_BIT);
    swizzled.swizzled = 1;
    for (uint32_t i = 0; i < 128; i++)
        memory[8 * 1024 + 2 * 128 + i] = (uint8_t)i;
    read_texel(&swizzled, 8, 8);
    struct txs_line_verdict verdict = read_texel(&other, 8, 8);
    cr_expect_eq(word_in(&verdict, 0, 8, 9), 0x13121110);
    cr_expect_eq(word_in(&verdict, 0, 11, 15), 0x7f7e7d7c);
}

Test(psp, the_tag_has_no_address_or_format_but_a_level)
{
    struct txs_line_texture first = texture_at(0, TXS_LINE_32_BIT),
                            second = texture_at(OTHER, TXS_LINE_8_BIT);
    second.level_count = 2;
    second.levels[1] = second.levels[0];
    memset(memory, 1, OTHER);
    read_line(&first, 1, 0);
    cr_expect_eq(read_line(&second, 1, 0), 1);
    cr_expect_eq(read_line(&second, 2, 0), 0);
    struct txs_line_draw draw = {
        .texture = &second, .width_px = 1, .height_px = 1, .flags = TXS_LINE_SPRITES};
    struct txs_line_vertex at_level_1[] = {{16 * 256, 0, 0, 0, 1}, {16 * 256, 0, 16, 16, 1}};
    cr_expect_eq(submit(&draw, at_level_1).route, TXS_LINE_FROM_MEMORY);
}

Test(psp, only_a_flush_invalidates)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    start_again();
    for (uint32_t column = 0; column < 3; column++)
        read_line(&texture, column, 0);
    read_box((struct txs_line_draw){.colour = {0, 1024, 4}}, 0, 0, 0, 0);
    memory[0] = 2;
    txs_line_cache_before_write(cache, &(struct txs_line_area){.address = 16, .width_B = 1, .rows = 1});
    memory[16] = 2;
    cr_expect_eq(counters().copied_lines, 2, "only the lines that were about to change");
    cpu_fills(2);
    for (uint32_t column = 0; column < 4; column++)
        cr_expect_eq(read_line(&texture, column, 0), column < 3 ? 1 : 2);
    txs_line_cache_flush(cache);
    cr_expect_eq(read_line(&texture, 0, 0), 2);
}

Test(psp, dxt_lines_are_decoded_and_share_tags_with_32_bit_lines)
{
    struct txs_line_texture plain = texture_at(OTHER, TXS_LINE_32_BIT);
    for (enum txs_line_format format = TXS_LINE_DXT1; format <= TXS_LINE_DXT5; format++) {
        struct txs_line_texture dxt = texture_at(0, format);
        start_again();
        cpu_fills(0);
        memory[3 * 1024 + (format == TXS_LINE_DXT1 ? 8 : 16)] = 0x40; // The block at (4, 12).
        read_texel(&dxt, 4, 8);
        struct txs_line_verdict verdict = read_texel(&plain, 4, 8);
        cr_expect_eq(word_in(&verdict, 0, 6, 13), 0x100 * format + 0x46);

        read_line(&plain, 2, 1);
        verdict = read_box((struct txs_line_draw){.texture = &dxt}, 2048, 2048, 3072, 2048);
        cr_expect_eq(word_in(&verdict, 0, 9, 8), 0);
        cr_expect_eq(word_in(&verdict, 0, 13, 8), 0x100 * format + 1);
    }
}

Test(psp, a_sprite_samples_at_its_pixels_centres)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    struct txs_line_draw draw = {
        .texture = &texture, .width_px = 2, .height_px = 1, .flags = TXS_LINE_SPRITES};
    start_again();
    // Eight texels to a pixel, and the third pixel is clipped: the samples are texels 4 and 12.
    submit(&draw, (struct txs_line_vertex[]){{0}, {.u = 24 * 256, .x = 3 * 16, .y = 16}});
    cpu_fills(2);
    const uint8_t expected[] = {2, 1, 1, 1, 2};
    for (uint32_t column = 0; column < 5; column++)
        cr_expect_eq(read_line(&texture, column, 0), expected[column]);
}

Test(psp, bilinear_borders_clamp_or_wrap)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    for (uint32_t wrap = 0; wrap <= TXS_LINE_WRAP_U; wrap += TXS_LINE_WRAP_U) {
        start_again();
        read_box((struct txs_line_draw){.texture = &texture, .flags = TXS_LINE_BILINEAR | wrap}, 0, 0,
                 3 * 256 + 128, 0);
        cpu_fills(2);
        cr_expect(read_line(&texture, 1, 0) == 1 && read_line(&texture, 2, 0) == 2);
        cr_expect_eq(read_line(&texture, 63, 0), wrap ? 1 : 2);
    }
}

// Each pixel is its number from 1. One of them also loads the first line, and counts the pixels in it.
struct probe {
    uint32_t at_px;
    uint32_t shaded;
    uint32_t landed_px;
};

static bool count_landed(void *user, struct txs_line_reader *reader, uint32_t x_px, uint32_t y_px,
                         uint32_t *pixel)
{
    struct probe *probe = user;
    cr_expect_eq(y_px * 16 + x_px, probe->shaded, "rows go left to right and top to bottom");
    for (int32_t x = 0; probe->shaded == probe->at_px && x < 4; x++)
        probe->landed_px += txs_line_fetch(reader, 0, x, 0) == (uint32_t)x + 1;
    *pixel = ++probe->shaded;
    return true;
}

Test(psp, a_block_lands_one_pixel_after_the_next_starts_or_four_with_bilinear)
{
    const struct {
        enum txs_line_format format;
        uint16_t flags;
        uint32_t first_to_see_it_px;
    } cases[] = {{TXS_LINE_32_BIT, 0, 4 + 1},
                 {TXS_LINE_32_BIT, TXS_LINE_BILINEAR, 4 + 4},
                 {TXS_LINE_16_BIT, 0, 8 + 1}};
    for (uint32_t i = 0; i < 6; i++) {
        struct txs_line_texture texture = texture_at(0, cases[i / 2].format);
        struct txs_line_draw draw = {.texture = &texture,
                                     .colour = {0, 1024, 1U << (texture.format - 1)},
                                     .width_px = 16,
                                     .height_px = 2};
        struct txs_line_vertex sprite[3] = {{0}, {.x = 999, .y = 999}};
        struct probe probe = {.at_px = cases[i / 2].first_to_see_it_px - i % 2};
        start_again();
        cr_expect_eq(submit(&draw, sprite).route, TXS_LINE_ALONE);
        start_again();
        draw.flags = TXS_LINE_SPRITES | cases[i / 2].flags;
        cr_expect_eq(submit(&draw, sprite).route, TXS_LINE_BY_PIXEL);
        txs_line_cache_draw_sprite(cache, &draw, sprite, &(struct txs_line_shader){count_landed, &probe});
        cr_expect_eq(probe.landed_px, i % 2 ? 0 : 4, "case %u", i);
        cr_expect_eq(memory[1024 + 15 * draw.colour.pixel_B], 32);
    }
}

Test(costs, flushed_textures_only_log)
{
    for (uint32_t i = 0; i < 100; i++) {
        struct txs_line_texture texture = texture_at(i * 64, TXS_LINE_32_BIT);
        struct txs_line_draw draw = {.texture = &texture, .colour = {0x70000, 256, 4}};
        txs_line_cache_flush(cache);
        for (int32_t x = 0; x < 10; x++)
            read_box(draw, 0, 0, x * 256, 0);
    }
    cr_expect_arr_eq((struct txs_line_counters[]){counters()},
                     &(struct txs_line_counters){.logged_primitives = 1000},
                     sizeof(struct txs_line_counters));
}

Test(costs, a_full_log_is_replayed_and_logging_goes_on)
{
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    start_again();
    read_line(&texture, 1, 0);
    static struct txs_line_vertex many[3 * 10000];
    struct txs_line_verdict verdict;
    txs_line_cache_draw(cache, &(struct txs_line_draw){.texture = &texture}, many, 10000, &verdict);
    cr_expect(verdict.count == 10000 && counters().log_replays == 2 && counters().stepped_primitives == 0);
    cpu_fills(2);
    cr_expect_eq(read_line(&texture, 1, 0), 1);
}

Test(input, reads_outside_guest_memory_give_zero)
{
    struct txs_line_texture edge = texture_at(MEMORY_B - 2, TXS_LINE_32_BIT),
                            inside = texture_at(0, TXS_LINE_32_BIT);
    start_again();
    read_line(&edge, 0, 0);
    struct txs_line_verdict verdict = read_texel(&inside, 0, 0);
    cr_expect(word_in(&verdict, 0, 0, 0) == 0x0101 && word_in(&verdict, 0, 0, 1) == 0);

    struct txs_line_texture far = texture_at(UINT64_MAX - 7, TXS_LINE_DXT5);
    far.levels[0].pitch_B = UINT32_MAX;
    submit(&(struct txs_line_draw){.texture = &far,
                                   .width_px = UINT16_MAX,
                                   .height_px = UINT16_MAX,
                                   .flags = TXS_LINE_SPRITES | TXS_LINE_TWO_LEVELS},
           (struct txs_line_vertex[]){{INT32_MIN, INT32_MIN, INT16_MIN, INT16_MIN, 0},
                                      {INT32_MAX, INT32_MAX, INT16_MAX, INT16_MAX, UINT32_MAX}});
    cr_expect_eq(read_line(&inside, 63, 31), 0);
}

Test(input, impossible_geometry_is_refused)
{
    struct txs_line_geometry bad[6];
    for (uint32_t i = 0; i < 6; i++)
        bad[i] = *txs_line_geometry_psp();
    bad[0].sets = 12;
    bad[1].ways = 0;
    bad[2].line_width_B = 128;
    bad[3].column_bits[TXS_LINE_32_BIT] = 5;
    bad[4].block_B = 0;
    bad[5].bilinear_delay_px = 65;
    for (uint32_t i = 0; i < 6; i++) {
        struct txs_line_cache_params params = {.geometry = &bad[i], .view = memory, .size_B = MEMORY_B};
        struct txs_line_cache *refused;
        cr_expect_eq(txs_line_cache_create(&params, &refused), TXS_ERR_LAYOUT, "case %u", i);
    }
}

Test(input, a_bad_draw_is_refused_and_changes_nothing)
{
    struct txs_line_texture good = texture_at(0, TXS_LINE_32_BIT), bad[] = {good, good, good, good};
    bad[0].level_count = 9;
    bad[1].levels[0].width_px = 0;
    bad[2].levels[0].height_px = 4097;
    bad[3].format = 7;
    start_again();
    read_line(&good, 0, 0);
    struct txs_line_vertex corners[3] = {0};
    struct txs_line_verdict verdict;
    for (uint32_t i = 0; i < 4; i++)
        cr_expect_eq(
            txs_line_cache_draw(cache, &(struct txs_line_draw){.texture = &bad[i]}, corners, 1, &verdict),
            i < 3 ? TXS_ERR_EXTENT : TXS_ERR_FORMAT);
    cr_expect_eq(
        txs_line_cache_draw(cache, &(struct txs_line_draw){.depth.pixel_B = 3}, corners, 1, &verdict),
        TXS_ERR_FORMAT);
    cr_expect_eq(txs_line_cache_draw(cache, NULL, corners, 1, &verdict), TXS_ERR_ARGUMENT);
    cpu_fills(2);
    cr_expect_eq(read_line(&good, 0, 0), 1);
}
