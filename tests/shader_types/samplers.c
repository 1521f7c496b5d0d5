// What Maxwell's texture unit makes of a header and a sampler together.
#include "rig.h"

#include <glib.h>
#include <string.h>

TestSuite(samplers, .init = open_console, .fini = close_console);

enum {
    ZERO,
    R = 2,
    G,
    B,
    A,
    ONE_INT,
    ONE
};
enum {
    UNORM = 2,
    UINT = 4,
    FLOAT = 7
};
enum {
    CLAMP = 0x92,
    BORDER = 0xdb,
    COMPARE_LEQUAL = 1 << 9 | 3 << 10,
    SRGB = 1 << 13,
    POINT = 0x51,
    LINEAR = 0x62
};

#define assert_near(value, right)                                                                            \
    do {                                                                                                     \
        double got = (value);                                                                                \
        cr_assert_float_eq(got, right, 0.01, "got %g, expected %g", got, (double)(right));                   \
    } while (0)

static void fill(uint8_t value, size_t size_B)
{
    uint8_t *bytes = g_malloc(size_B);
    memset(bytes, value, size_B);
    store(TEXELS_AT, bytes, size_B);
    g_free(bytes);
}

static double centre(uint32_t header, uint32_t sampler, char component)
{
    g_autofree char *lookup = g_strdup_printf("textureLod(t, vec2(0.5), 0).%c", component);
    return look_up((struct txs_stage){.header_index = header, .sampler_index = sampler}, "sampler2D", lookup);
}

static void assert_border(struct txs_stage stage, const float border[4])
{
    for (int i = 0; i < 4; i++) {
        g_autofree char *lookup = g_strdup_printf("textureLod(t, vec2(9), 0)[%d]", i);
        assert_near(look_up(stage, "sampler2D", lookup), border[i]);
    }
    cr_assert_eq(bound->lookups[0].flags, 0);
}

Test(samplers, no_swizzle_applies_to_the_border)
{
    static const struct {
        uint32_t format;
        float border[4];
    } cases[] = {
        {FORMAT(0x08, UNORM, A, R, G, B), {0.1F, 0.3F, 0.5F, 0.7F}},
        {FORMAT(0x15, UNORM, B, G, R, ONE), {1, 0.5F, 0, 1}},
        {FORMAT(0x18, UNORM, R, R, R, G), {0.2F, 0.2F, 0.2F, 0.6F}},
        {FORMAT(0x1d, UNORM, ZERO, ZERO, ZERO, R), {0, 0, 0, 0.4F}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        set_header(0, cases[i].format, false);
        set_sampler(0, BORDER | SRGB, POINT, cases[i].border);
        assert_border((struct txs_stage){0}, cases[i].border);
    }
    const struct txs_texture_desc bgra = {
        .address = GPU_BASE + TEXELS_AT, .format = TXS_FORMAT_B8G8R8A8_UNORM, .width_px = 8, .height_px = 8};
    struct txs_sampler_desc sampler = {.wrap = {TXS_WRAP_CLAMP_TO_BORDER, TXS_WRAP_CLAMP_TO_BORDER}};
    memcpy(sampler.border_bits, cases[0].border, sizeof sampler.border_bits);
    assert_border((struct txs_stage){.desc = &bgra, .sampler = &sampler}, cases[0].border);

    set_sampler(0, BORDER | SRGB, POINT, cases[0].border);
    centre(0, 0, 'a');
    cr_assert_eq(bound->lookups[0].flags, TXS_LOOKUP_INEXACT_BORDER);
}

Test(samplers, integers_and_stencil_survive_a_linear_sampler)
{
    fill(42, 512);
    set_header(0, FORMAT(0x1d, UINT, R, ZERO, ZERO, ONE_INT), false);
    set_header(1, FORMAT(0x29, UINT, R, R, R, R), false);
    set_sampler(0, CLAMP | SRGB | 4 << 20, LINEAR | 3 << 6, NULL);
    cr_assert_eq(look_up((struct txs_stage){0}, "usampler2D", "texelFetch(t, ivec2(3), 0).r"), 42);
    cr_assert_eq(look_up((struct txs_stage){.header_index = 1}, "usampler2D", "texelFetch(t, ivec2(3), 0).r"),
                 42);
    cr_assert(bound->textures[0]->flags & TXS_BINDING_STENCIL &&
              bound->textures[0]->number == TXS_NUMBER_UINT);
}

Test(samplers, srgb_is_decoded_only_if_header_and_sampler_both_ask)
{
    fill(0x80, 512);
    set_sampler(0, CLAMP | SRGB, POINT, NULL);
    set_sampler(1, CLAMP, POINT, NULL);
    static const uint32_t formats[] = {FORMAT(0x08, UNORM, R, G, B, A), FORMAT(0x18, UNORM, R, R, R, G),
                                       FORMAT(0x18, UNORM, R, G, ZERO, ONE),
                                       FORMAT(0x1d, UNORM, R, R, R, ONE)};
    for (uint32_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        set_header(i, formats[i], true);
        for (uint32_t sampler = 0; sampler < 2; sampler++) {
            assert_near(centre(i, sampler, 'g'), sampler ? 0.502 : 0.216);
            assert_near(centre(i, sampler, 'a'), i < 2 ? 0.502 : 1);
        }
    }
}

Test(samplers, a_colour_header_is_compared_like_a_depth)
{
    set_sampler(0, CLAMP | COMPARE_LEQUAL, POINT, NULL);
    set_header(0, FORMAT(0x1b, UNORM, R, R, R, ONE), false);
    set_header(1, FORMAT(0x0f, FLOAT, R, R, R, ONE), false);
    for (uint32_t header = 0; header < 2; header++) {
        STORE(TEXELS_AT, header ? 0x3f000000 : 0x8000);
        const struct txs_stage stage = {.header_index = header};
        cr_assert_eq(look_up(stage, "sampler2DShadow", "textureLod(t, vec3(0, 0, 0.25), 0)"), 1);
        cr_assert_eq(look_up(stage, "sampler2DShadow", "textureLod(t, vec3(0, 0, 0.75), 0)"), 0);
    }
    // An instruction that does not compare gets the texel, whatever the sampler says.
    set_header(2, FORMAT(0x2f, FLOAT, R, R, R, ONE), false);
    assert_near(look_up((struct txs_stage){.header_index = 2, .type.shape = TXS_SHAPE_2D}, "sampler2D",
                        "textureLod(t, vec2(0), 0).r"),
                0.5);
    set_header(3, FORMAT(0x1d, UNORM, R, R, R, ONE), false);
    centre(3, 0, 'r');
    cr_assert(bound->lookups[0].flags == TXS_LOOKUP_COMPARE &&
              bound->lookups[0].sampler->compare == TXS_COMPARE_LEQUAL);
}

Test(samplers, the_sampler_says_what_happens_at_a_cubes_edge)
{
    const struct txs_texture_desc cube = {.address = GPU_BASE + TEXELS_AT,
                                          .format = TXS_FORMAT_R8_UNORM,
                                          .target = TXS_TARGET_CUBE,
                                          .width_px = 4,
                                          .height_px = 4};
    fill(0xff, 512);
    // With mode 0 the wrap modes apply, which OpenGL leaves to the driver.
    static const double at_edge[] = {[1] = 1, 0.5, 0.5};
    for (uint32_t mode = 1; mode < 4; mode++) {
        set_sampler(0, BORDER, LINEAR | mode << 8, (float[]){0.2F, 0, 0, 1});
        assert_near(look_up((struct txs_stage){.desc = &cube}, "samplerCube",
                            "textureLod(t, vec3(1, 0, 0.999), 0).r"),
                    at_edge[mode]);
    }
}

Test(samplers, a_headers_levels_of_detail_join_the_samplers)
{
    struct txs_texture_desc desc = {.address = GPU_BASE + TEXELS_AT,
                                    .format = TXS_FORMAT_R32_UINT,
                                    .width_px = 16,
                                    .height_px = 16,
                                    .levels = 5,
                                    .lod_bias = 1};
    fill_with_positions(&desc);
    const struct txs_sampler_desc sampler = {.mip_filter = TXS_MIP_NEAREST, .max_lod = 9, .lod_bias = 1};
    const struct txs_stage stage = {.desc = &desc, .sampler = &sampler};
    cr_assert_eq(look_up(stage, "usampler2D", "textureLod(t, vec2(0), 0).r"), texel_at(0, 0, 0, 2));
    desc.min_lod = 3;
    cr_assert_eq(look_up(stage, "usampler2D", "textureLod(t, vec2(0), 0).r"), texel_at(0, 0, 0, 3));
}

Test(samplers, either_descriptor_can_ask_for_unnormalized_coordinates)
{
    set_header(0, FORMAT(0x08, UNORM, R, G, B, A), false);
    set_sampler(0, CLAMP, POINT, NULL);
    set_sampler(1, CLAMP, POINT | 1 << 25, NULL);
    for (uint32_t i = 0; i < 3; i++) {
        if (i == 2)
            STORE(20, 7);
        centre(0, i % 2, 'r');
        cr_assert_eq(bound->lookups[0].flags, i ? TXS_LOOKUP_UNNORMALIZED : 0);
    }
}

static const struct txs_texture_desc mip_chain = {GPU_BASE + TEXELS_AT, TXS_FORMAT_R32_UINT, .width_px = 64,
                                                  .height_px = 64, .levels = 4};

// Returns how many bytes were uploaded for a lookup at LOD 0, which must give the first texel of a level.
static uint64_t upload_for(const struct txs_texture_desc *desc, const struct txs_sampler_desc *sampler,
                           uint16_t flags, uint32_t level)
{
    uint64_t before_B = txs_cache_counter(machine->cache, TXS_COUNT_UPLOADED_B);
    const struct txs_stage stage = {desc, .sampler = sampler, .type.flags = flags};
    double texel = look_up(stage, "usampler2D", "textureLod(t, vec2(0.001), 0).r");
    cr_assert_eq(texel, texel_at(0, 0, 0, level), "level %u gave %#x", level, (uint32_t)texel);
    return txs_cache_counter(machine->cache, TXS_COUNT_UPLOADED_B) - before_B;
}

Test(samplers, a_shader_that_only_filters_loads_no_level_below_the_lod_clamp)
{
    struct txs_sampler_desc sampler = {.mip_filter = TXS_MIP_NEAREST, .min_lod = 2.25F, .max_lod = 9};
    fill_with_positions(&mip_chain);
    cr_expect_eq(upload_for(&mip_chain, &sampler, TXS_TYPE_ONLY_FILTERS, 2), (16 * 16 + 8 * 8) * 4);
    sampler.min_lod = 1;
    cr_expect_eq(upload_for(&mip_chain, &sampler, TXS_TYPE_ONLY_FILTERS, 1), 32 * 32 * 4);
    cr_expect_eq(upload_for(&mip_chain, &sampler, 0, 1), 64 * 64 * 4);
}

Test(samplers, the_lod_clamp_of_a_header_counts_too_unless_the_sampler_ignores_mips)
{
    struct txs_texture_desc clamped = mip_chain;
    struct txs_sampler_desc sampler = {.mip_filter = TXS_MIP_NEAREST, .max_lod = 9};
    clamped.min_lod = 7;
    fill_with_positions(&mip_chain);
    cr_expect_eq(upload_for(&clamped, &sampler, TXS_TYPE_ONLY_FILTERS, 3), 8 * 8 * 4);
    sampler.mip_filter = TXS_MIP_NONE;
    cr_expect_eq(upload_for(&clamped, &sampler, TXS_TYPE_ONLY_FILTERS, 0), (64 * 64 + 32 * 32 + 16 * 16) * 4);
}

Test(samplers, a_pool_entry_loads_more_levels_when_its_sampler_reaches_them)
{
    const uint32_t last_level = mip_chain.levels - 1U;
    STORE(0, FORMAT(0x0f, UINT, R, ZERO, ZERO, ONE_INT), GPU_BASE + TEXELS_AT, 3 << 21, last_level << 28,
          63 | 1 << 23, 63 | 1U << 31, 0, last_level << 4);
    fill_with_positions(&mip_chain);
    for (uint32_t level = mip_chain.levels; level--;) {
        const struct txs_sampler_desc sampler = {
            .mip_filter = TXS_MIP_NEAREST, .min_lod = (float)level, .max_lod = 9};
        cr_expect_eq(upload_for(NULL, &sampler, TXS_TYPE_ONLY_FILTERS, level), 64U * 64 * 4 >> 2 * level);
    }
}
