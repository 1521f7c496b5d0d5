// The copy engine and inline data, by plain calls.
#include "console.h"

#include <stdlib.h>

static uint32_t side_offset(const struct txs_engine_image *image, uint32_t el_size_B, uint32_t origin_x_el,
                            uint32_t origin_y_el, uint32_t x_B, uint32_t y_el)
{
    uint32_t start_B = (uint32_t)(image->address - BASE);
    if (image->tiling == TXS_TILING_PITCH)
        return start_B + y_el * image->pitch_B + x_B;
    struct blocks blocks = {image->width_el * el_size_B, image->height_el, image->block_height_log2,
                            image->block_depth_log2};
    return start_B + tiled_offset(blocks, origin_x_el * el_size_B + x_B, origin_y_el + y_el, image->slice);
}

// A byte at a time, from a snapshot.
static void copy_flat(struct console *console, const struct txs_copy_desc *copy)
{
    static uint8_t before[MEMORY_B];
    memcpy(before, console->flat, MEMORY_B);
    struct txs_remap remap =
        copy->remap.component_size_B ? copy->remap : (struct txs_remap){1, 1, 1, .sources = {TXS_REMAP_X}};
    uint32_t size_B = remap.component_size_B;
    uint32_t from_B = size_B * remap.from_components;
    uint32_t to_B = size_B * remap.to_components;
    for (uint32_t y = 0; y < copy->height_el; y++) {
        for (uint32_t x_B = 0; x_B < copy->width_el * to_B; x_B++) {
            uint32_t source = remap.sources[x_B % to_B / size_B];
            uint32_t from_x_B = x_B / to_B * from_B + source * size_B + x_B % size_B;
            uint8_t *out = &console->flat[side_offset(&copy->to, to_B, copy->to_x_el, copy->to_y_el, x_B, y)];
            if (source < remap.from_components)
                *out =
                    before[side_offset(&copy->from, from_B, copy->from_x_el, copy->from_y_el, from_x_B, y)];
            else if (source <= TXS_REMAP_W)
                *out = 0;
            else if (source != TXS_REMAP_KEEP)
                *out = ((const uint8_t *)&remap.constants[source - TXS_REMAP_CONSTANT_A])[x_B % size_B];
        }
    }
}

static void copy_both(struct console *console, struct txs_copy_desc copy)
{
    cr_assert_eq(txs_copy(console->channel, &copy), TXS_OK);
    copy_flat(console, &copy);
}

static struct txs_copy_desc texel_copy(struct txs_remap remap)
{
    return (struct txs_copy_desc){tiled_image(FROM, IMAGE_EL), tiled_image(TO, IMAGE_EL),
                                  .width_el = IMAGE_EL, .height_el = IMAGE_EL, .remap = remap};
}

static void expect_no_trip(const struct console *console)
{
    if (console->path == PATH_MEMORY)
        cr_assert_eq(counter(console, TXS_COUNT_GROUPS_CREATED), 0);
    if (console->path == PATH_DEVICE)
        cr_assert_eq(counter(console, TXS_COUNT_READBACKS), 0);
}

PATHS_TEST(copy, the_tiles_of_a_compressed_atlas_share_one_group)
{
    struct txs_texture_desc atlas = image_desc(SPARE);
    atlas.format = TXS_FORMAT_BC1_RGBA_UNORM;
    atlas.width_px = IMAGE_ROW_B / 8 * 4;
    atlas.height_px = IMAGE_EL * 4;
    const struct txs_stage stage = {&atlas, .sampler_index = TXS_NO_SAMPLER};
    const struct txs_draw draw = {.stages = &stage, .stage_count = 1};
    const struct txs_bindings *bindings;
    cr_assert_eq(txs_prepare_draw(console->channel, &draw, &bindings), TXS_OK);
    uint64_t groups = counter(console, TXS_COUNT_GROUPS_CREATED);
    for (uint32_t tile = 0; tile < 8; tile++) {
        copy_both(console,
                  (struct txs_copy_desc){tiled_image(FROM, IMAGE_ROW_B), tiled_image(SPARE, IMAGE_ROW_B),
                                         .to_x_el = tile % 4 * 64 + 8, .to_y_el = tile / 4 * 32 + 3,
                                         .width_el = 48, .height_el = 20});
        cr_assert_eq(txs_prepare_draw(console->channel, &draw, &bindings), TXS_OK);
    }
    cr_assert_leq(counter(console, TXS_COUNT_GROUPS_CREATED), groups + 1);
    if (console->path == PATH_DEVICE)
        cr_assert_eq(counter(console, TXS_COUNT_READBACKS), 0);
}

PATHS_TEST(copy, short_lines_into_a_texture_that_the_guest_just_changed)
{
    expect_sampled(console, TO);
    guest_store(console, TO + 90, console->flat, 300);
    copy_both(console, (struct txs_copy_desc){pitch_image(FROM, 100), pitch_image(TO, 128), .width_el = 100,
                                              .height_el = 20});
}

PATHS_TEST(copy, one_slice_of_a_volume)
{
    struct txs_engine_image volume = {BASE + TO,       TXS_TILING_BLOCK_LINEAR, .width_el = 128,
                                      .height_el = 16, .block_height_log2 = 1,  .block_depth_log2 = 1,
                                      .slice = 3};
    copy_both(console,
              (struct txs_copy_desc){pitch_image(FROM, 128), volume, .width_el = 128, .height_el = 16});
}

PATHS_TEST(copy, remap_swaps_red_and_blue_where_the_data_is)
{
    copy_both(console, texel_copy((struct txs_remap){
                           1, 4, 4, .sources = {TXS_REMAP_Z, TXS_REMAP_Y, TXS_REMAP_X, TXS_REMAP_W}}));
    expect_no_trip(console);
}

PATHS_TEST(copy, a_fill_ignores_its_source_and_keeps_components)
{
    struct txs_copy_desc fill = texel_copy(
        (struct txs_remap){2, 1, 2, .sources = {TXS_REMAP_KEEP, TXS_REMAP_CONSTANT_B}, {1, 0x12345678}});
    fill.from = (struct txs_engine_image){UINT64_MAX, .tiling = TXS_TILING_BLOCK_LINEAR};
    copy_both(console, fill);
    expect_no_trip(console);
    fill.remap.sources[0] = TXS_REMAP_CONSTANT_A;
    fill.height_el = 9;
    copy_both(console, fill);
}

PATHS_TEST(copy, a_pitch_side_ignores_its_origin_and_may_run_backwards)
{
    copy_both(console, (struct txs_copy_desc){tiled_image(FROM, IMAGE_ROW_B),
                                              pitch_image(SPARE + 63 * 256, -256), .to_x_el = 16,
                                              .to_y_el = 16, .width_el = IMAGE_ROW_B, .height_el = IMAGE_EL});
    expect_no_trip(console);
    cr_assert_eq(console->flat[SPARE], console->flat[FROM + image_offset(0, 63)]);
}

PATHS_TEST(copy, between_textures_stays_where_the_data_is)
{
    copy_both(console, (struct txs_copy_desc){tiled_image(FROM, IMAGE_ROW_B), tiled_image(TO, IMAGE_ROW_B), 8,
                                              3, 20, 11, .width_el = 100, .height_el = 40});
    expect_no_trip(console);
}

PATHS_TEST(copy, a_line_wider_than_any_texture_stays_where_the_data_is)
{
    enum {
        SIZE_B = 0x10001
    };
    cr_assert_eq(txs_copy_linear(console->channel, BASE + TO + 3, BASE + 1, SIZE_B), TXS_OK);
    expect_no_trip(console);
    memcpy(console->flat + TO + 3, console->flat + 1, SIZE_B);
}

PATHS_TEST(copy, whole_images_with_equal_and_unequal_blocks)
{
    for (uint32_t i = 0; i < 3; i++) {
        struct txs_copy_desc copy = {tiled_image(FROM, 512), tiled_image(TO, 512), .from_y_el = 32,
                                     .width_el = 512, .height_el = 64};
        copy.from.height_el = 128;
        copy.to.block_height_log2 = 2 + i % 2;
        copy.to.width_el <<= i / 2;
        copy_both(console, copy);
        expect_memory(console);
    }
}

PATHS_TEST(copy, lines_far_apart_cost_no_more_than_their_bytes)
{
    struct txs_copy_desc copy = {tiled_image(FROM, IMAGE_ROW_B), pitch_image(SPARE, 0x70000001),
                                 .width_el = 64, .height_el = IMAGE_EL};
    cr_assert_eq(txs_copy(console->channel, &copy), TXS_OK);
    expect_refusal(console, console->logged, TXS_ERR_ADDRESS);
    copy.height_el = 1;
    copy_flat(console, &copy);

    copy = (struct txs_copy_desc){pitch_image(FROM, 0x70000001), pitch_image(TO, 64), .width_el = 64,
                                  .height_el = 100};
    cr_assert_eq(txs_copy(console->channel, &copy), TXS_OK);
    expect_refusal(console, console->logged, TXS_ERR_ADDRESS);
    memset(console->flat + TO, 0, 6400);
    memcpy(console->flat + TO, console->flat + FROM, 64);
}

PATHS_TEST(copy, overlapping_sides_read_before_they_write)
{
    copy_both(console, (struct txs_copy_desc){tiled_image(TO, IMAGE_ROW_B), tiled_image(TO, IMAGE_ROW_B), 0,
                                              0, 4, 1, .width_el = 200, .height_el = 60});
    copy_both(console, (struct txs_copy_desc){pitch_image(FROM, 256), pitch_image(FROM + 31 * 256, -256),
                                              .width_el = 256, .height_el = 32});
    cr_assert_eq(txs_copy_linear(console->channel, BASE + TO + 7, BASE + TO, 9000), TXS_OK);
    memmove(console->flat + TO + 7, console->flat + TO, 9000);
}

PATHS_TEST(copy, overlapping_lines_show_through_the_bytes_that_later_ones_keep)
{
    for (int32_t pitch_B = -9; pitch_B <= 9; pitch_B++) {
        struct txs_copy_desc copy = {
            pitch_image(FROM, 100), pitch_image(SPARE + 0x400 * (pitch_B + 10), pitch_B), .width_el = 20,
            .height_el = 30,
            .remap = {1, 4, 4, .sources = {TXS_REMAP_KEEP, TXS_REMAP_KEEP, TXS_REMAP_X, TXS_REMAP_KEEP}}};
        copy_both(console, copy);
    }
}

static struct txs_engine_image random_side(uint64_t *seed, uint32_t width_B, uint32_t el_size_B)
{
    uint32_t offset_B = next_random(seed) % 2 ? FROM : TO;
    if (next_random(seed) % 2)
        return pitch_image(offset_B + next_random(seed) % 999,
                           (int32_t)(next_random(seed) % (4 * width_B + 1) - 2 * width_B));
    struct txs_engine_image image =
        tiled_image(offset_B, (IMAGE_ROW_B + next_random(seed) % 2 * 100) / el_size_B + 16);
    image.block_height_log2 = next_random(seed) % 4;
    image.block_depth_log2 = next_random(seed) % 2;
    image.slice = next_random(seed) % 2;
    return image;
}

PATHS_TEST(copy, seeded_rectangles_and_remaps)
{
    uint64_t seed = 7;
    for (uint32_t i = 0; i < 150; i++) {
        struct txs_copy_desc copy = {.width_el = 1 + next_random(&seed) % 20,
                                     .height_el = 1 + next_random(&seed) % 40};
        struct txs_remap remap = {1 + next_random(&seed) % 4, .from_components = 1 + next_random(&seed) % 4,
                                  .to_components = 1 + next_random(&seed) % 4};
        for (uint32_t c = 0; c < 4; c++)
            remap.sources[c] = next_random(&seed) % 7;
        fill_random(&seed, remap.constants, sizeof remap.constants);
        uint32_t from_B = i % 3 ? remap.component_size_B * remap.from_components : 1;
        uint32_t to_B = i % 3 ? remap.component_size_B * remap.to_components : 1;
        if (i % 3)
            copy.remap = remap;
        copy.from = random_side(&seed, copy.width_el * from_B, from_B);
        copy.to = random_side(&seed, copy.width_el * to_B, to_B);
        copy.from_x_el = next_random(&seed) % 12;
        copy.from_y_el = next_random(&seed) % 24;
        copy.to_x_el = next_random(&seed) % 12;
        copy.to_y_el = next_random(&seed) % 24;
        copy_both(console, copy);
    }
}

static uint32_t in_gob_order(uint32_t offset_B)
{
    return tiled_offset((struct blocks){64, 8, 0, 0}, offset_B % 64, offset_B / 64, 0);
}

PATHS_TEST(copy, page_kinds_reorder_bytes_within_gobs)
{
    static const struct txs_range ranges[] = {
        {0, 512}, {0x1040, 0x880}, {0x2003, 700}, {0x3005, 9}, {0x3440, 17}};
    for (const struct txs_range *range = ranges; range < ranges + 5; range++) {
        cr_assert_eq(txs_copy_linear(console->channel, PITCH_BASE + SPARE + 1, BASE + FROM + range->address,
                                     range->size_B),
                     TXS_OK);
        cr_assert_eq(
            txs_copy_linear(console->channel, BASE + TO + range->address, PITCH_BASE + FROM, range->size_B),
            TXS_OK);
        for (uint32_t i = 0; i < range->size_B; i++) {
            console->flat[SPARE + 1 + i] = console->flat[in_gob_order(FROM + range->address + i)];
            console->flat[in_gob_order(TO + range->address + i)] = console->flat[FROM + i];
        }
        expect_memory(console);
    }
    cr_assert_eq(txs_copy_linear(console->channel, PITCH_BASE + TO, PITCH_BASE + FROM, 512), TXS_OK);
    memcpy(console->flat + TO, console->flat + FROM, 512);
}

PATHS_TEST(copy, holes_are_logged_read_zero_and_drop_writes)
{
    uint32_t hole_B = SPARE + 0x1000;
    cr_assert_eq(txs_space_unmap(console->machine->space, (struct txs_range){BASE + hole_B, 0x1000}), TXS_OK);
    cr_assert_eq(txs_copy_linear(console->channel, BASE + SPARE, BASE + FROM, 0x3000), TXS_OK);
    expect_refusal(console, console->logged, TXS_ERR_ADDRESS);
    memcpy(console->flat + SPARE, console->flat + FROM, 0x1000);
    memcpy(console->flat + SPARE + 0x2000, console->flat + FROM + 0x2000, 0x1000);

    cr_assert_eq(txs_copy_linear(console->channel, BASE + TO, BASE + hole_B - 16, 32), TXS_OK);
    expect_refusal(console, console->logged, TXS_ERR_ADDRESS);
    memcpy(console->flat + TO, console->flat + hole_B - 16, 16);
    memset(console->flat + TO + 16, 0, 16);

    // Lines that step over the hole are no news.
    copy_both(console, (struct txs_copy_desc){pitch_image(FROM, 64), pitch_image(SPARE, 0x2000),
                                              .width_el = 64, .height_el = 2});
}

PATHS_TEST(copy, bad_copies_are_refused_and_touch_nothing)
{
    const struct txs_engine_image rows = pitch_image(FROM, 256);
    const struct txs_engine_image tiled = tiled_image(TO, IMAGE_ROW_B);
    const struct {
        struct txs_copy_desc copy;
        enum txs_status status;
    } cases[] = {
        {{rows, tiled, .to_x_el = 1, .width_el = 256, .height_el = 1}, TXS_ERR_EXTENT},
        {{rows, tiled, .to_y_el = UINT32_MAX, .width_el = 1, .height_el = 2}, TXS_ERR_EXTENT},
        {{rows, rows, .width_el = UINT32_MAX, .height_el = UINT32_MAX}, TXS_ERR_LIMIT},
        {{rows, rows, .width_el = 1, .height_el = TXS_MAX_COPY_LINES + 1}, TXS_ERR_LIMIT},
        {{pitch_image(FROM, INT32_MIN), tiled, .width_el = 1, .height_el = 64}, TXS_ERR_ADDRESS},
        {{rows, {.address = UINT64_MAX - 3}, .width_el = 8, .height_el = 1}, TXS_ERR_ADDRESS},
        {{rows, {BASE, TXS_TILING_BLOCK_LINEAR, .block_height_log2 = 6}, .width_el = 1, .height_el = 1},
         TXS_ERR_LAYOUT},
        {{rows, rows, .width_el = 1, .height_el = 1, .remap = {4, 5, .to_components = 1}}, TXS_ERR_ARGUMENT},
        {{rows, rows, .width_el = 1, .height_el = 1, .remap = {4, 1, 1, .sources = {7}}}, TXS_ERR_ARGUMENT},
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(console, txs_copy(console->channel, &cases[i].copy), cases[i].status);
    expect_refusal(console, txs_copy_linear(console->channel, BASE, BASE, UINT64_MAX), TXS_ERR_LIMIT);
    cr_assert_eq(txs_copy(console->channel, NULL), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_copy(NULL, &cases[0].copy), TXS_ERR_ARGUMENT);
}

PATHS_TEST(copy, uploads_take_the_hosts_rows)
{
    static const int32_t pitches_B[] = {128, -128, 30, 0};
    for (uint32_t i = 0; i < 4; i++) {
        struct txs_copy_desc copy = {pitch_image(SPARE, 104),
                                     pitch_image(TO + 0x1000 * (i + 1), pitches_B[i]), .width_el = 100,
                                     .height_el = 9};
        cr_assert_eq(txs_upload(console->channel, &copy.to, &(struct txs_rect){16, 16, 100, 9},
                                console->flat + SPARE, 104),
                     TXS_OK);
        copy_flat(console, &copy);
    }
}

// Larger than the parts in which the CPU works.
Test(copy, long_fills_and_remaps_have_no_seams)
{
    enum {
        SIZE_B = 6 << 20,
        ROW_B = 3 * 1024
    };
    struct host *host = open_host();
    struct machine *machine;
    cr_assert_eq(machine_create(host, &(struct machine_params){.size_B = SIZE_B}, &machine), TXS_OK);
    cr_assert_eq(txs_space_map(machine->space, (struct txs_range){BASE, SIZE_B}, 0, TXS_KIND_PITCH), TXS_OK);
    uint8_t *before = malloc(SIZE_B);
    cr_assert(before);
    fill_random(&(uint64_t){3}, before, SIZE_B);
    for (uint32_t pass = 0; pass < 2; pass++) {
        uint32_t width_B = pass ? SIZE_B : ROW_B;
        struct txs_copy_desc copy = {
            pitch_image(0, ROW_B), pitch_image(0, ROW_B), .width_el = width_B / 3,
            .height_el = SIZE_B / width_B,
            .remap = {1, 3, 3, .sources = {TXS_REMAP_Z, TXS_REMAP_CONSTANT_A, TXS_REMAP_X}, {0x5a}}};
        cr_assert_eq(txs_gpu_write(machine->channel, (struct txs_range){BASE, SIZE_B}, before), TXS_OK);
        cr_assert_eq(txs_copy(machine->channel, &copy), TXS_OK);
        for (uint32_t i = 0; i < SIZE_B; i += 3)
            if (memcmp(machine->guest + i, (uint8_t[]){before[i + 2], 0x5a, before[i]}, 3) != 0)
                cr_assert_fail("lines of %u bytes: wrong at %#x", width_B, i);
    }
    free(before);
    machine_destroy(&machine);
    host_close(&host);
}
