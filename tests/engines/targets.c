// Render targets and clears.
#include "console.h"

#define RGBA8 0xd5
#define ALL_COLORS 0x3c

static void bind_image(struct console *console, uint32_t format, uint32_t width_el)
{
    METHODS(3D, 0x800, AT(TO), width_el, IMAGE_EL, format, IMAGE_BLOCK_LOG2 << 4, 1, 0, 0);
    METHODS(3D, 0xd80, 0x3f800000, 0x3e4ccccd, 0, 0x3ecccccd);
}

// 1, 0.2, 0 and 0.4.
static const uint8_t color[] = {255, 51, 0, 102};

static void fill_flat(struct console *console, struct txs_rect rect, const uint8_t *element, uint32_t size_B)
{
    for (uint32_t y = rect.y_el; y < rect.y_el + rect.height_el; y++)
        for (uint32_t x_B = rect.x_B; x_B < rect.x_B + rect.width_B; x_B++)
            console->flat[TO + image_offset(x_B, y)] = element[x_B % size_B];
}

ROUTED_TEST(clear, obeys_each_rectangle_that_its_control_names)
{
    bind_image(console, RGBA8, IMAGE_EL);
    METHODS(3D, 0xff4, 50 << 16 | 2, 60 << 16 | 1);
    METHODS(3D, 0xe00, 1, 10 << 16, 4 << 16);
    METHODS(3D, 0xc00, 100 << 16 | 40, 2 << 16 | 10);
    METHODS(3D, 0xd6c, 25 << 16 | 20, 99 << 16 | 55);
    static const struct txs_rect rects[] = {{80, 55, 20, 6}, {8, 1, 32, 3}, {160, 10, 48, 2}};
    for (uint32_t i = 0; i < 3; i++) {
        METHODS(3D, 0x10f8, 0x10 << 4 * i);
        METHODS(3D, 0x19d0, ALL_COLORS);
        fill_flat(console, rects[i], color, 4);
    }
    METHODS(3D, 0x10f8, 0x1110);
    METHODS(3D, 0x19d0, ALL_COLORS);
}

ROUTED_TEST(clear, reaches_every_sample_of_its_pixels)
{
    bind_image(console, RGBA8, IMAGE_EL);
    METHODS(3D, 0x15d0, 3);
    METHODS(3D, 0xff4, 3 << 16 | 2, 5 << 16 | 1);
    METHODS(3D, 0x19d0, ALL_COLORS);
    fill_flat(console, (struct txs_rect){32, 2, 48, 10}, color, 4);
}

ROUTED_TEST(clear, counts_slices_from_the_layer_offset)
{
    bind_image(console, RGBA8, IMAGE_EL);
    METHODS(3D, 0x808, 16, 8, RGBA8, 0x10200, 8, 0, 2);
    METHODS(3D, 0x19d0, ALL_COLORS | 3 << 10);
    METHODS(3D, 0x19d0, ALL_COLORS | 6 << 10);
    // One slice, by its address, keeps its volume's blocks.
    METHODS(3D, 0x800, AT(TO + 0x2200), 32, 8, RGBA8, 0x10200, 1, 0, 0);
    METHODS(3D, 0x19d0, ALL_COLORS);
    for (uint32_t i = 0; i < 512; i++)
        console->flat[TO + 5 * 512 + i] = console->flat[TO + 0x2200 + i] = console->flat[TO + 0x2a00 + i] =
            color[i % 4];
}

ROUTED_TEST(clear, routes_alpha_and_padding)
{
    static const struct {
        uint32_t format;
        uint32_t size_B;
        uint8_t element[4];
    } cases[] = {
        {0xf7, 1, {102}},              // A8
        {0x43, 2, {255, 102}},         // A8R8
        {0x47, 4, {102, 255, 51, 0}},  // B8G8R8A8
        {0xfd, 4, {0, 51, 255, 0}},    // Z8R8G8B8
        {0xfc, 2, {0xc0, 0xfc}},       // O1R5G5B5
        {0xd6, 4, {255, 124, 0, 102}}, // A8BL8GL8RL8
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        bind_image(console, cases[i].format, IMAGE_ROW_B / cases[i].size_B);
        METHODS(3D, 0xff8, 2 << 16 | 2 * i);
        METHODS(3D, 0x19d0, ALL_COLORS);
        fill_flat(console, (struct txs_rect){0, 2 * i, IMAGE_ROW_B, 2}, cases[i].element, cases[i].size_B);
    }
    bind_image(console, 0xf7, IMAGE_ROW_B);
    METHODS(3D, 0x19d0, 0x1c);
}

ROUTED_TEST(clear, masks_stencil_only_if_its_control_says_so)
{
    METHODS(3D, 0xfe0, AT(TO), 0x16, IMAGE_BLOCK_LOG2 << 4, 0);
    METHODS(3D, 0x1228, IMAGE_EL, IMAGE_EL, 0x10001);
    METHODS(3D, 0x1538, 1);
    METHODS(3D, 0xda0, 0x1a5);
    METHODS(3D, 0x139c, 0x0f);
    METHODS(3D, 0x10f8, 1);
    METHODS(3D, 0x19d0, 2);
    for (uint32_t i = 3; i < IMAGE_B; i += 4)
        console->flat[TO + i] = (console->flat[TO + i] & 0xf0) | 5;
    METHODS(3D, 0x10f8, 0);
    METHODS(3D, 0xd90, 0x3f000000);
    METHODS(3D, 0xff8, 3 << 16);
    METHODS(3D, 0x19d0, 3);
    fill_flat(console, (struct txs_rect){0, 0, IMAGE_ROW_B, 3}, (const uint8_t[]){0, 0, 0x80, 0xa5}, 4);
}

ROUTED_TEST(clear, obeys_the_render_condition)
{
    bind_image(console, RGBA8, IMAGE_EL);
    guest_store(console, SPARE, (const uint64_t[]){7, 1, 7, 2}, 32);
    static const bool renders[] = {false, true, true, true, false};
    for (uint32_t mode = 0; mode < 5; mode++) {
        METHODS(3D, 0x1550, AT(SPARE), mode);
        METHODS(3D, 0xff8, 1 << 16 | mode);
        METHODS(3D, 0x19d0, ALL_COLORS);
        fill_flat(console, (struct txs_rect){0, mode, IMAGE_ROW_B, renders[mode]}, color, 4);
    }
}

ROUTED_TEST(clear, bad_clears_are_refused_and_touch_nothing)
{
    bind_image(console, 0x99, IMAGE_EL);
    expect_refusal(console, TRY_METHODS(3D, 0x19d0, ALL_COLORS), TXS_ERR_FORMAT);
    struct txs_clear_desc clear = {
        .target.desc = image_desc(TO), .x_px = 1, .width_px = IMAGE_EL, .height_px = 1};
    expect_refusal(console, txs_clear(console->channel, &clear), TXS_ERR_EXTENT);
    clear.x_px = 0;
    clear.keep[1] = 0x0f;
    expect_refusal(console, txs_clear(console->channel, &clear), TXS_ERR_ARGUMENT);
}

ROUTED_TEST(targets, share_a_storage_with_the_images_header)
{
    struct txs_attachment colors[TXS_MAX_COLOR_TARGETS];
    struct txs_attachment depth;
    METHODS(3D, 0x8c0, AT(SPARE), 64, 30, RGBA8, 0x20, 1, 0x1234, 0);
    METHODS(3D, 0x840, AT(0), 512, 30, 0xcf, 0x1000, 1, 0, 0);
    METHODS(3D, 0x121c, 2 | 3 << 4 | 1 << 7);
    METHODS(3D, 0xff4, 50 << 16, 30 << 16);
    cr_assert_eq(txs_maxwell_targets(console->maxwell, colors, &depth), TXS_OK);
    cr_assert(colors[1].desc.pitch_B == 512 && colors[1].desc.width_px == 50);
    cr_assert(!colors[2].desc.format && !depth.desc.format);

    struct txs_texture_desc header = image_desc(SPARE);
    header.width_px = 50;
    header.height_px = 30;
    const struct txs_binding *binding;
    cr_assert_eq(txs_find_texture(console->channel, &header, &binding), TXS_OK);
    uint64_t groups = counter(console, TXS_COUNT_GROUPS_CREATED);
    const struct txs_bindings *bindings;
    cr_assert_eq(
        txs_prepare_draw(console->channel, &(struct txs_draw){.colors = colors, .color_count = 1}, &bindings),
        TXS_OK);
    cr_assert_eq(counter(console, TXS_COUNT_GROUPS_CREATED), groups);

    // A narrower clip would move the rows of blocks.
    METHODS(3D, 0xff4, 48 << 16);
    cr_assert_eq(txs_maxwell_targets(console->maxwell, colors, &depth), TXS_OK);
    cr_assert_eq(colors[0].desc.width_px, 64);
}
