// Both ASTC routes, against libastcenc and against values worked out from the specification.
#include "rig.h"

#include <astc_codec.h>

#define BY_COMPUTE "no-native-astc,astc-compute"
#define BY_LIBRARY "no-native-astc,no-astc-compute"

#define ERROR_COLOUR 0xffff00ffU

enum {
    BLOCK_MODES = 2048,
};

struct block {
    uint64_t low;
    uint64_t high;
};

static uint64_t random64(void)
{
    uint64_t high = g_random_int();
    return high << 32 | g_random_int();
}

// Random but for the `mask` bits. Most such blocks are illegal, so it tries several times for one that is
// not.
static struct block roll(struct txs_astc_codec *codec, uint64_t mask, uint64_t bits, int tries, bool *legal)
{
    struct block block;
    uint32_t texel;
    do {
        block = (struct block){(random64() & ~mask) | bits, random64()};
        cr_assert(txs_astc_decode(codec, &texel, 1, 1, &block, sizeof block));
    } while (texel == ERROR_COLOUR && --tries > 0);
    *legal = texel != ERROR_COLOUR;
    return block;
}

static struct block *legal_blocks(struct txs_astc_codec *codec, size_t count)
{
    struct block *blocks = g_new(struct block, count);
    bool legal;
    for (size_t i = 0; i < count; i++)
        blocks[i] = roll(codec, 0, 0, INT_MAX, &legal);
    return blocks;
}

static void expect_level(struct rig *rig, struct txs_astc_codec *codec, uint32_t index,
                         const struct block *blocks)
{
    struct level level = rig_level(rig, index);
    uint32_t *got = rig_read(rig, index, GL_UNSIGNED_BYTE);
    uint32_t *expected = g_new(uint32_t, level.slice_px);
    for (uint32_t slice = 0; slice < level.all.slice_count; slice++) {
        cr_assert(txs_astc_decode(codec, expected, level.width_px, level.height_px,
                                  blocks + slice * level.slice_B / sizeof *blocks, level.slice_B));
        const uint32_t *ours = got + slice * level.slice_px;
        size_t i = 0;
        while (i + 1 < level.slice_px && ours[i] == expected[i])
            i++;
        cr_assert_eq(ours[i], expected[i], "%s, target %d, level %u, slice %u, texel %zu,%zu: %08x, not %08x",
                     rig->info->name, rig->desc.target, index, slice, i % level.width_px, i / level.width_px,
                     ours[i], expected[i]);
    }
    g_free(expected);
    g_free(got);
}

// Rows of 64 blocks: each block mode, legal if it can be; legal blocks with each number of partitions; void
// extents of every kind; and noise.
enum {
    MIX_WIDTH_EL = 64,
    MIX_LEGAL = BLOCK_MODES + 3072,
    MIX_VOID = MIX_LEGAL + 256,
    MIX_COUNT = MIX_VOID + 256,
};

static struct block *mixed_blocks(struct txs_astc_codec *codec)
{
    struct block *blocks = g_new(struct block, MIX_COUNT);
    size_t legal_count = 0;
    for (uint64_t i = 0; i < MIX_COUNT; i++) {
        bool legal;
        uint64_t no_extent = i % 4 == 0 ? ~UINT64_C(0xfff) : 0;
        if (i < BLOCK_MODES)
            blocks[i] = roll(codec, BLOCK_MODES - 1, i, 8, &legal);
        else if (i < MIX_LEGAL)
            blocks[i] = roll(codec, 3 << 11, i % 4 << 11, 1000, &legal);
        else if (i < MIX_VOID)
            blocks[i] = roll(codec, no_extent | 0x1ff, no_extent | 0x1fc, i % 2 ? 1 : 100, &legal);
        else
            blocks[i] = roll(codec, 0, 0, 1, &legal);
        legal_count += legal;
    }
    cr_assert(legal_count > MIX_COUNT / 2 && legal_count < MIX_COUNT);
    return blocks;
}

Test(astc, compute_decodes_every_mode_of_every_footprint)
{
    struct rig rig = rig_open(BY_COMPUTE);
    for (enum txs_format format = TXS_FORMAT_ASTC_4X4_UNORM; format <= TXS_FORMAT_ASTC_12X12_SRGB; format++) {
        const struct txs_format_info *info = txs_describe_format(format);
        rig_create(&rig, (struct txs_storage_desc){format, TXS_TARGET_2D, MIX_WIDTH_EL * info->block_width_px,
                                                   MIX_COUNT / MIX_WIDTH_EL * info->block_height_px, 1,
                                                   .levels = 1});
        struct txs_astc_codec *codec = txs_astc_open(info, false);
        struct block *blocks = mixed_blocks(codec);
        rig_upload(&rig, rig_level(&rig, 0).all, (const uint8_t *)blocks, TXS_BUFFER_UPLOAD);
        expect_level(&rig, codec, 0, blocks);
        g_free(blocks);
        txs_astc_close(codec);
    }
    rig_close(&rig);
}

// Gives new blocks to all but the first column, row and slice of a level, where it has several.
static void replace_part(struct rig *rig, struct txs_astc_codec *codec, struct txs_region all,
                         struct block *blocks)
{
    struct txs_region part = all;
    part.width_el -= part.x_el = all.width_el > 1;
    part.height_el -= part.y_el = all.height_el > 1;
    part.slice_count -= part.slice = all.slice_count > 1;
    struct block *fresh = legal_blocks(codec, part.width_el * part.height_el * part.slice_count);
    const struct block *row = fresh;
    for (uint32_t z = part.slice; z < all.slice_count; z++)
        for (uint32_t y = part.y_el; y < all.height_el; y++, row += part.width_el)
            memcpy(&blocks[(z * all.height_el + y) * all.width_el + part.x_el], row,
                   part.width_el * sizeof *row);
    rig_upload(rig, part, (const uint8_t *)fresh, all.level % 2 ? TXS_BUFFER_UPLOAD : TXS_BUFFER_DEVICE);
    g_free(fresh);
}

static void check_shapes(const char *routes)
{
    const enum txs_format formats[] = {TXS_FORMAT_ASTC_5X4_SRGB, TXS_FORMAT_ASTC_12X10_UNORM};
    struct rig rig = rig_open(routes);
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
        struct txs_astc_codec *codec = txs_astc_open(txs_describe_format(formats[f]), false);
        for (size_t shape = 0; shape < RIG_SHAPES; shape++) {
            rig_create(&rig, rig_shape(formats[f], shape));
            for (uint32_t level = 0; level < rig.desc.levels; level++) {
                struct txs_region all = rig_level(&rig, level).all;
                struct block *blocks = legal_blocks(codec, all.width_el * all.height_el * all.slice_count);
                rig_upload(&rig, all, (const uint8_t *)blocks, TXS_BUFFER_UPLOAD);
                replace_part(&rig, codec, all, blocks);
                expect_level(&rig, codec, level, blocks);
                g_free(blocks);
            }
        }
        txs_astc_close(codec);
    }
    rig_close(&rig);
}

Test(astc, compute_fills_parts_of_every_target_and_level)
{
    check_shapes(BY_COMPUTE);
}

Test(astc, library_fills_parts_of_every_target_and_level)
{
    check_shapes(BY_LIBRARY);
}

static void check_chain(struct rig *rig, struct txs_storage_desc desc)
{
    rig_create(rig, desc);
    struct txs_astc_codec *codec = txs_astc_open(rig->info, false);
    uint8_t *blocks[TXS_MAX_LEVELS];
    for (uint32_t level = 0; level < rig->desc.levels; level++) {
        struct txs_region all = rig_level(rig, level).all;
        blocks[level] = (uint8_t *)legal_blocks(codec, all.width_el * all.height_el * all.slice_count);
    }
    rig_upload_levels(rig, blocks);
    for (uint32_t level = 0; level < rig->desc.levels; level++) {
        expect_level(rig, codec, level, (const struct block *)blocks[level]);
        g_free(blocks[level]);
    }
    txs_astc_close(codec);
}

Test(astc, compute_fills_all_levels_in_one_command)
{
    struct rig rig = rig_open(BY_COMPUTE);
    check_chain(&rig, (struct txs_storage_desc){TXS_FORMAT_ASTC_6X5_SRGB, TXS_TARGET_2D_ARRAY, 109, 53, 2,
                                                .levels = 7});
    rig_close(&rig);
}

static PFNGLDISPATCHCOMPUTEPROC real_dispatch;
static uint32_t dispatches;

static void GLAPIENTRY count_dispatch(GLuint x, GLuint y, GLuint z)
{
    dispatches++;
    real_dispatch(x, y, z);
}

Test(astc, the_level_kernel_decodes_up_to_eight_small_levels_at_once)
{
    struct rig rig = rig_open(BY_COMPUTE ",level-kernel");
    if (strstr((const char *)glGetString(GL_RENDERER), "zink"))
        cr_skip_test("zink cannot take the route level-kernel");
    rig.is_in_order = true;
    for (size_t shape = 0; shape < RIG_SHAPES; shape++)
        check_chain(&rig,
                    rig_shape(shape % 2 ? TXS_FORMAT_ASTC_5X4_SRGB : TXS_FORMAT_ASTC_12X10_UNORM, shape));
    real_dispatch = glDispatchCompute, glDispatchCompute = count_dispatch;
    check_chain(&rig, (struct txs_storage_desc){TXS_FORMAT_ASTC_8X6_UNORM, TXS_TARGET_2D, 1100, 290, 1,
                                                .levels = 11});
    cr_expect_eq(dispatches, 3, "one is for the large level, one for eight more, and one for the last two");
    rig_close(&rig);
}

// More texels than are decoded at once.
Test(astc, large_upload_goes_in_bands)
{
    struct rig rig = rig_open(BY_LIBRARY);
    rig_create(&rig, (struct txs_storage_desc){TXS_FORMAT_ASTC_12X12_SRGB, TXS_TARGET_2D, 4096, 2101, 1,
                                               .levels = 1});
    struct txs_astc_codec *codec = txs_astc_open(rig.info, false);
    struct txs_region all = rig_level(&rig, 0).all;
    struct block *blocks = legal_blocks(codec, all.width_el * all.height_el);
    rig_upload(&rig, all, (const uint8_t *)blocks, TXS_BUFFER_UPLOAD);
    expect_level(&rig, codec, 0, blocks);
    g_free(blocks);
    txs_astc_close(codec);
    rig_close(&rig);
}

// One partition with a 4x4 grid of 2-bit weights, which leaves 8 bits for each colour value.
#define PLAIN_BLOCK(endpoint_mode) (UINT64_C(0x42) | (endpoint_mode) << 13)

static void check_known_colours(const char *routes)
{
    static const struct {
        const char *name;
        struct block block;
        uint32_t colour;
    } cases[] = {
        {"constant colour", {0xfffffffffffffdfc, 0x7878565634341212}, 0x78563412},
        {"HDR constant colour", {0xfffffffffffffffc, 0x3c003c003c003c00}, ERROR_COLOUR},
        {"empty void extent", {0xdfc, 0x7878565634341212}, ERROR_COLOUR},
        {"reserved mode", {0, 0}, ERROR_COLOUR},
        {"luminance 16 to 208 at weight 21",
         {PLAIN_BLOCK(0) | 16 << 17 | UINT64_C(208) << 25, 0xaaaaaaaaULL << 32},
         0xff4f4f4f},
        {"HDR endpoints", {PLAIN_BLOCK(2), 0}, ERROR_COLOUR},
        {"nearly the error colour", {0xfffffffffffffdfc, 0xfefefefe0000fefe}, 0xfefe00fe},
    };
    struct rig rig = rig_open(routes);
    for (enum txs_format format = TXS_FORMAT_ASTC_4X4_UNORM; format <= TXS_FORMAT_ASTC_4X4_SRGB; format++) {
        rig_create(&rig, (struct txs_storage_desc){format, TXS_TARGET_2D, 4, 4, 1, .levels = 1});
        for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
            rig_upload(&rig, rig_level(&rig, 0).all, (const uint8_t *)&cases[i].block, TXS_BUFFER_UPLOAD);
            g_autofree uint32_t *got = rig_read(&rig, 0, GL_UNSIGNED_BYTE);
            for (size_t texel = 0; texel < 16; texel++)
                cr_assert_eq(got[texel], cases[i].colour, "%s, %s: %08x", rig.info->name, cases[i].name,
                             got[texel]);
        }
    }
    rig_close(&rig);
}

Test(astc, compute_gives_known_colours)
{
    check_known_colours(BY_COMPUTE);
}

Test(astc, library_gives_known_colours)
{
    check_known_colours(BY_LIBRARY);
}
