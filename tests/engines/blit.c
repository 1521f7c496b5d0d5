// The 2D engine, by plain calls and by methods.
#include "console.h"

#define ONE TXS_FIXED_ONE

static struct txs_blit_desc whole_blit(void)
{
    return (struct txs_blit_desc){tiled_image(FROM, IMAGE_EL),
                                  tiled_image(TO, IMAGE_EL),
                                  TXS_FORMAT_R8G8B8A8_UNORM,
                                  TXS_FORMAT_R8G8B8A8_UNORM,
                                  .width_el = IMAGE_EL,
                                  .height_el = IMAGE_EL,
                                  .from_x = ONE / 2,
                                  .from_y = ONE / 2,
                                  .step_x = ONE,
                                  .step_y = ONE};
}

static uint8_t *texel(struct console *console, uint32_t image_B, uint32_t x_el, uint32_t y_el)
{
    return console->flat + image_B + image_offset(4 * x_el, y_el);
}

static void blit(struct console *console, const struct txs_blit_desc *description)
{
    cr_assert_eq(txs_blit(console->channel, description), TXS_OK);
    if (console->route == ROUTE_DEVICE)
        cr_assert_eq(counter(console, TXS_COUNT_READBACKS), 0);
}

// Compressed blocks travel as float texels, NaNs and denormals among them.
ROUTED_TEST(blit, as_memcpy_keeps_every_bit)
{
    struct txs_blit_desc move = whole_blit();
    move.from_format = move.to_format = TXS_FORMAT_R16G16B16A16_SFLOAT;
    move.from.width_el = move.to.width_el = move.width_el = IMAGE_EL / 2;
    move.bilinear = true;
    blit(console, &move);
    cr_assert_eq(counter(console, TXS_COUNT_GROUPS_CREATED) == 0, console->route == ROUTE_MEMORY);
    memcpy(console->flat + TO, console->flat + FROM, IMAGE_B);
}

ROUTED_TEST(blit, an_overrun_comes_from_the_next_row)
{
    struct txs_blit_desc overrun = whole_blit();
    overrun.from = pitch_image(FROM, IMAGE_ROW_B);
    overrun.from_x += 32 * ONE;
    blit(console, &overrun);
    for (uint32_t i = 0; i < IMAGE_EL * IMAGE_EL; i++)
        memcpy(texel(console, TO, i % IMAGE_EL, i / IMAGE_EL), console->flat + FROM + 4 * (i + 32), 4);
}

ROUTED_TEST(blit, clamps_to_the_source_and_cuts_to_the_destination)
{
    struct txs_blit_desc flipped = whole_blit();
    flipped.x_el = 10;
    flipped.from_x = 70 * ONE + ONE / 2;
    flipped.step_x = -2 * ONE;
    flipped.from_y = -3 * ONE;
    flipped.height_el = UINT32_MAX;
    blit(console, &flipped);
    for (int y = 0; y < 64; y++)
        for (int x = 0; x < 54; x++)
            memcpy(texel(console, TO, x + 10, y),
                   texel(console, FROM,
                         x < 4    ? 63
                         : x > 35 ? 0
                                  : 70 - 2 * x,
                         y < 3 ? 0 : y - 3),
                   4);
}

ROUTED_TEST(blit, moves_depth_and_stencil_between_their_orders)
{
    struct txs_blit_desc depth = whole_blit();
    depth.from_format = TXS_FORMAT_D24_UNORM_S8_UINT;
    depth.to_format = TXS_FORMAT_S8_UINT_D24_UNORM;
    blit(console, &depth);
    for (uint32_t i = 0; i < IMAGE_B; i++)
        console->flat[TO + i] = console->flat[FROM + i / 4 * 4 + (i + 1) % 4];
}

// Lines that overlap are made one at a time, and the last one here blends nothing.
ROUTED_TEST(blit, a_filter_drops_padding_however_it_is_cut)
{
    struct txs_blit_desc depth = whole_blit();
    depth.from_format = depth.to_format = TXS_FORMAT_X8_D24_UNORM;
    depth.to = pitch_image(SPARE, 0);
    depth.height_el = 3;
    depth.step_y = ONE / 2;
    depth.bilinear = true;
    cr_assert_eq(txs_blit(console->channel, &depth), TXS_OK);
    for (uint32_t x_B = 0; x_B < IMAGE_ROW_B; x_B++)
        console->flat[SPARE + x_B] = x_B % 4 == 3 ? 0 : console->flat[FROM + image_offset(x_B, 1)];
}

ROUTED_TEST(blit, bad_blits_are_refused_and_touch_nothing)
{
    static const enum txs_format formats[] = {TXS_FORMAT_NONE, TXS_FORMAT_BC1_RGB_UNORM, TXS_FORMAT_R32_UINT,
                                              TXS_FORMAT_D32_SFLOAT};
    for (uint32_t i = 0; i < 4; i++) {
        struct txs_blit_desc bad = whole_blit();
        bad.from_format = formats[i];
        expect_refusal(console, txs_blit(console->channel, &bad), TXS_ERR_FORMAT);
    }
    struct txs_blit_desc bad = whole_blit();
    bad.step_y = INT64_MAX;
    expect_refusal(console, txs_blit(console->channel, &bad), TXS_ERR_EXTENT);
    bad = whole_blit();
    bad.from.height_el = 0;
    expect_refusal(console, txs_blit(console->channel, &bad), TXS_ERR_EXTENT);
    bad.from = pitch_image(FROM, -256);
    expect_refusal(console, txs_blit(console->channel, &bad), TXS_ERR_LAYOUT);
}

static void set_surfaces(struct console *console, uint32_t from_format, uint32_t from_width_el,
                         uint32_t to_format)
{
    METHODS(2D, 0x200, to_format, 0, IMAGE_BLOCK_LOG2 << 4, 1, 0, 0, IMAGE_EL, IMAGE_EL, AT(TO));
    METHODS(2D, 0x230, from_format, 0, IMAGE_BLOCK_LOG2 << 4, 1, 0, 0, from_width_el, IMAGE_EL, AT(FROM));
}

static enum txs_status blit_one_to_one(struct console *console, int32_t x, int32_t y, uint32_t width,
                                       uint32_t height)
{
    return TRY_METHODS(2D, 0x8b0, x, y, width, height, 0, 1, 0, 1, 0, 0, 0, 0);
}

// As deko3d sends it: a filter, the origin at the centre, and a start half way between the first two samples.
ROUTED_TEST(two_d, resolves_four_samples)
{
    set_surfaces(console, 0xd5, IMAGE_EL, 0xd5);
    METHODS(2D, 0x88c, 0x10);
    METHODS(2D, 0x8b0, 0, 0, 32, 32, 0, 2, 0, 2, 0x80000000, 0, 0x80000000, 0);
    for (uint32_t i = 0; i < 32 * 32 * 4; i++) {
        uint32_t x = i / 4 % 32;
        uint32_t y = i / 4 / 32;
        uint32_t sum = 2;
        for (uint32_t sample = 0; sample < 4; sample++)
            sum += texel(console, FROM, 2 * x + sample % 2, 2 * y + sample / 2)[i % 4];
        texel(console, TO, x, y)[i % 4] = sum / 4;
    }
}

ROUTED_TEST(two_d, clips_its_rectangle)
{
    set_surfaces(console, 0xd5, IMAGE_EL, 0xd5);
    METHODS(2D, 0x280, 0, 5, 7, 100, 1);
    cr_assert_eq(blit_one_to_one(console, -2, 3, 20, 10), TXS_OK);
    for (uint32_t y = 5; y < 13; y++)
        for (uint32_t x = 0; x < 7; x++)
            memcpy(texel(console, TO, x, y), texel(console, FROM, x + 2, y - 3), 4);
}

ROUTED_TEST(two_d, padded_gray_and_alpha_formats)
{
    enum {
        ZERO = -1,
        FULL = -2
    };
    static const struct {
        uint32_t from;
        uint32_t from_size_B;
        uint32_t to;
        int bytes[4];
    } cases[] = {
        {0xe6, 4, 0xd5, {2, 1, 0, FULL}},       // X8R8G8B8 to A8B8G8R8
        {0xe6, 4, 0xe6, {0, 1, 2, 3}},          // X8R8G8B8 to itself
        {0xd5, 4, 0xfd, {2, 1, 0, ZERO}},       // to Z8R8G8B8
        {0xd5, 4, 0xfe, {2, 1, 0, FULL}},       // to O8R8G8B8
        {0xf7, 1, 0xd5, {ZERO, ZERO, ZERO, 0}}, // A8
        {0xf3, 1, 0xd5, {0, 0, 0, FULL}},       // Y8
        {0x1d, 1, 0xd5, {0, 0, 0, 0}},          // AY8
        {0xea, 2, 0xcf, {ZERO, 1, 0, FULL}},    // G8R8 to A8R8G8B8
        {0xf3, 1, 0xda, {0, 0, 0, 0}},          // Y8 to R16_G16: 257 times the value
    };
    for (uint32_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_surfaces(console, cases[i].from, IMAGE_ROW_B / cases[i].from_size_B, cases[i].to);
        cr_assert_eq(blit_one_to_one(console, 0, i, IMAGE_EL, 1), TXS_OK);
        for (uint32_t x_B = 0; x_B < IMAGE_ROW_B; x_B++) {
            int byte = cases[i].bytes[x_B % 4];
            const uint8_t *from = console->flat + FROM + image_offset(x_B / 4 * cases[i].from_size_B, 0);
            console->flat[TO + image_offset(x_B, i)] = byte == ZERO ? 0 : byte == FULL ? 0xff : from[byte];
        }
    }
}

ROUTED_TEST(two_d, refuses_what_it_cannot_do)
{
    set_surfaces(console, 0x1c, IMAGE_EL, 0xd5);
    expect_refusal(console, blit_one_to_one(console, 0, 0, 8, 8), TXS_ERR_FORMAT);
    set_surfaces(console, 0xd5, IMAGE_EL, 0xd5);
    METHODS(2D, 0x2ac, 2);
    expect_refusal(console, blit_one_to_one(console, 0, 0, 8, 8), TXS_ERR_UNSUPPORTED);
}
