// Tiling on every instruction set that this processor has, against a formula for single bytes.
#include "gpu/texture/layout/tiling.h"

#include <criterion/criterion.h>
#include <glib.h>

#define GUARD_B 96

// The formula of the Tegra X1 reference manual.
static size_t tiled_offset_B(const struct txs_plane *plane, size_t x, size_t y)
{
    if (!plane->block_stride_B)
        return y * plane->row_stride_B + x;
    size_t block_rows = 8U << plane->block_height_log2;
    size_t gob =
        y / block_rows * plane->row_stride_B + x / 64 * plane->block_stride_B + y % block_rows / 8 * 512;
    return gob + x % 64 / 32 * 256 + y % 8 / 2 * 64 + x % 32 / 16 * 32 + y % 2 * 16 + x % 16;
}

struct buffer {
    uint8_t *bytes;
    uint8_t *expected;
    size_t size_B;
    size_t start_B; // After guard bytes, at any alignment.
};

static struct buffer random_buffer(GRand *random, size_t size_B)
{
    struct buffer buffer = {.start_B = GUARD_B + g_rand_int_range(random, 0, 64)};
    buffer.size_B = buffer.start_B + size_B + GUARD_B;
    buffer.bytes = g_malloc(buffer.size_B);
    uint32_t state = g_rand_int(random);
    for (size_t i = 0; i < buffer.size_B; i++) {
        state = state * 1664525 + 1013904223;
        buffer.bytes[i] = state >> 24;
    }
    buffer.expected = g_memdup2(buffer.bytes, buffer.size_B);
    return buffer;
}

static bool release_as_expected(struct buffer buffer)
{
    bool same = memcmp(buffer.bytes, buffer.expected, buffer.size_B) == 0;
    g_free(buffer.bytes);
    g_free(buffer.expected);
    return same;
}

static struct txs_layout random_layout(GRand *random)
{
    struct txs_texture_desc desc = {
        .format = TXS_FORMAT_R8_UINT,
        .width_px = g_rand_int_range(random, 1, g_rand_int_range(random, 0, 8) ? 400 : 2500),
        .height_px = g_rand_int_range(random, 1, 90),
        .block_height_log2 = g_rand_int_range(random, 0, 6),
        .block_depth_log2 = g_rand_int_range(random, 0, 2),
    };
    if (g_rand_int_range(random, 0, 8) == 0)
        desc.pitch_B = desc.width_px + g_rand_int_range(random, 0, 9);
    struct txs_layout layout;
    cr_assert(txs_layout_init(&layout, &desc, NULL) == TXS_OK);
    return layout;
}

// All of the plane, or any part, which may be empty.
static struct txs_rect random_rect(GRand *random, const struct txs_plane *plane)
{
    if (g_rand_int_range(random, 0, 4) == 0)
        return (struct txs_rect){0, 0, plane->width_B, plane->height_el};
    struct txs_rect rect = {.x_B = g_rand_int_range(random, 0, (int)plane->width_B),
                            .y_el = g_rand_int_range(random, 0, (int)plane->height_el)};
    rect.width_B = g_rand_int_range(random, 0, (int)(plane->width_B - rect.x_B + 1));
    rect.height_el = g_rand_int_range(random, 0, (int)(plane->height_el - rect.y_el + 1));
    return rect;
}

static bool copies_exactly(const struct txs_tiler *tiler, bool to_tiled, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct txs_layout layout = random_layout(random);
    const struct txs_plane *plane = &layout.levels[0].plane;
    struct txs_rect rect = random_rect(random, plane);
    int64_t pitch_B = rect.width_B + g_rand_int_range(random, 0, 3) * g_rand_int_range(random, 0, 40);
    struct buffer tiled = random_buffer(random, layout.size_B);
    struct buffer rows = random_buffer(random, pitch_B * rect.height_el);
    if (rect.height_el && g_rand_boolean(random)) {
        rows.start_B += pitch_B * (rect.height_el - 1);
        pitch_B = -pitch_B;
    }

    bool offsets_agree = true;
    for (uint32_t y = 0; y < rect.height_el; y++) {
        for (uint32_t x = 0; x < rect.width_B; x++) {
            size_t offset_B = tiled_offset_B(plane, rect.x_B + x, rect.y_el + y);
            offsets_agree &= offset_B == txs_plane_offset_B(plane, rect.x_B + x, rect.y_el + y);
            uint8_t *in_tiled = tiled.expected + tiled.start_B + offset_B;
            uint8_t *in_rows = rows.expected + rows.start_B + y * pitch_B + x;
            *(to_tiled ? in_tiled : in_rows) = *(to_tiled ? in_rows : in_tiled);
        }
    }
    if (to_tiled)
        tiler->tile(tiled.bytes + tiled.start_B, plane, &rect, rows.bytes + rows.start_B, pitch_B);
    else
        tiler->untile(rows.bytes + rows.start_B, pitch_B, tiled.bytes + tiled.start_B, plane, &rect);
    bool tiled_is_right = release_as_expected(tiled);
    return release_as_expected(rows) && tiled_is_right && offsets_agree;
}

static void check_tiler(const struct txs_tiler *tiler)
{
    for (uint32_t seed = 0; seed < 600; seed++) {
        cr_assert(copies_exactly(tiler, false, seed), "untile, %s, seed %u", tiler->name, seed);
        cr_assert(copies_exactly(tiler, true, seed), "tile, %s, seed %u", tiler->name, seed);
    }
}

Test(tiling, every_instruction_set_copies_the_rectangle_and_nothing_else)
{
    cr_assert_not_null(txs_tiler(0));
    for (uint32_t i = 0; txs_tiler(i); i++)
        check_tiler(txs_tiler(i));
}

Test(tiling, the_public_functions_do_too)
{
    check_tiler(&(struct txs_tiler){"public", txs_untile, txs_tile});
}

Test(tiling, stores_past_the_cache_do_too)
{
    check_tiler(&(struct txs_tiler){"past the cache", txs_untile_past_cache, txs_tile_past_cache});
}

// The rectangles start with a whole GOB in an aligned plane, and end anywhere.
Test(tiling, tiling_past_the_cache_gives_the_same_plane)
{
    for (uint32_t seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct txs_layout layout = random_layout(random);
        const struct txs_plane *plane = &layout.levels[0].plane;
        struct txs_rect rect = random_rect(random, plane);
        rect.x_B &= -TXS_GOB_WIDTH_B;
        rect.y_el &= -TXS_GOB_HEIGHT_EL;
        struct buffer rows = random_buffer(random, (int64_t)rect.width_B * rect.height_el);
        uint8_t *tiled = g_aligned_alloc0(2, layout.size_B, TXS_GOB_SIZE_B);
        txs_tile_past_cache(tiled, plane, &rect, rows.bytes + rows.start_B, rect.width_B);
        txs_tile(tiled + layout.size_B, plane, &rect, rows.bytes + rows.start_B, rect.width_B);
        cr_assert_arr_eq(tiled, tiled + layout.size_B, layout.size_B, "seed %u", seed);
        cr_assert(release_as_expected(rows));
        g_aligned_free(tiled);
    }
}

// Whole GOBs into aligned rows take stores that bypass the cache.
Test(tiling, untiling_past_the_cache_gives_the_same_rows)
{
    for (uint32_t seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct txs_layout layout = random_layout(random);
        const struct txs_plane *plane = &layout.levels[0].plane;
        struct txs_rect any = random_rect(random, plane);
        struct txs_rect rect = {any.x_B & -TXS_GOB_WIDTH_B, any.y_el & -TXS_GOB_HEIGHT_EL,
                                any.width_B & -TXS_GOB_WIDTH_B, any.height_el & -TXS_GOB_HEIGHT_EL};
        struct buffer tiled = random_buffer(random, layout.size_B);
        size_t size_B = (size_t)rect.width_B * rect.height_el;
        uint8_t *rows = g_aligned_alloc0(2, size_B + TXS_GOB_WIDTH_B, TXS_GOB_WIDTH_B);
        uint8_t *expected = rows + size_B + TXS_GOB_WIDTH_B;
        txs_untile_past_cache(rows, rect.width_B, tiled.bytes + tiled.start_B, plane, &rect);
        txs_untile(expected, rect.width_B, tiled.bytes + tiled.start_B, plane, &rect);
        cr_assert_arr_eq(rows, expected, size_B + TXS_GOB_WIDTH_B, "seed %u", seed);
        cr_assert(release_as_expected(tiled));
        g_aligned_free(rows);
    }
}
