// A large blit that converts or filters guest memory into a texture runs on the GPU. The model knows no such
// blit, so each is made a second time into bare memory, which the CPU does, and the two results are compared.
#include "scene.h"

#include <stdlib.h>

#define BY_CPU_AT TXS_MIB
#define BY_GPU_AT (2 * TXS_MIB)

struct conversion {
    struct txs_texture_desc from;
    enum txs_format to_format;
    uint32_t divisor;
    uint32_t skipped_el; // The blit leaves out so many columns and rows at the source's corner.
};

static struct txs_texture_desc output(struct conversion conversion, uint64_t at)
{
    return texture(at, conversion.to_format,
                   (conversion.from.width_px - conversion.skipped_el) / conversion.divisor,
                   (conversion.from.height_px - conversion.skipped_el) / conversion.divisor);
}

static void convert_into(struct conversion conversion, struct txs_texture_desc to)
{
    struct txs_blit_desc blit = {ref_slice_image(&conversion.from, 0, 0),
                                 ref_slice_image(&to, 0, 0),
                                 conversion.from.format,
                                 to.format,
                                 .width_el = to.width_px,
                                 .height_el = to.height_px};
    blit.step_x = blit.step_y = conversion.divisor * TXS_FIXED_ONE;
    blit.from_x = blit.from_y = conversion.skipped_el * TXS_FIXED_ONE + blit.step_x / 2;
    blit.bilinear = conversion.divisor > 1;
    ASSERT_OK(txs_blit(rig.channel, &blit));
}

static void convert_both_ways(struct conversion conversion)
{
    const struct txs_range by_cpu = span(output(conversion, BY_CPU_AT)),
                           by_gpu = span(output(conversion, BY_GPU_AT));
    convert_into(conversion, output(conversion, BY_CPU_AT));
    convert_into(conversion, output(conversion, BY_GPU_AT));
    cr_assert(!txs_is_newer_on_gpu(rig.cache, by_cpu) && txs_is_newer_on_gpu(rig.cache, by_gpu));
    ASSERT_OK(txs_flush(rig.cache, by_gpu));
    cr_assert_arr_eq(rig.guest.bytes + BY_CPU_AT, rig.guest.bytes + BY_GPU_AT, by_cpu.size_B);
}

// This also brings the model up to date.
static void fill_outputs_alike(void)
{
    RUN(REF_GUEST_WRITE, .range = bytes_at(BY_CPU_AT, TXS_MIB / 2), .seed = 1);
    RUN(REF_GUEST_WRITE, .range = bytes_at(BY_GPU_AT, TXS_MIB / 2), .seed = 1);
}

static void begin(struct conversion conversion)
{
    guest_writes(span(conversion.from));
    fill_outputs_alike();
    sample(output(conversion, BY_GPU_AT));
    start_counting();
}

static void follow_the_source(void)
{
    const struct conversion conversions[] = {
        {rgba8(0, 128, 128), TXS_FORMAT_R16G16B16A16_SFLOAT, 1, 0},
        {rgba8(0, 330, 250), TXS_FORMAT_R8G8B8A8_UNORM, 2, 0},
        {rgba8(0, 330, 250), TXS_FORMAT_A2B10G10R10_UNORM, 2, 20},
        {texture(0, TXS_FORMAT_R5G6B5_UNORM, 200, 150), TXS_FORMAT_R8G8B8A8_UNORM, 1, 0},
        {texture(0, TXS_FORMAT_R16G16B16A16_UNORM, 150, 150), TXS_FORMAT_R8G8B8A8_SRGB, 1, 0},
        {pitch_rgba8(0, 160, 120), TXS_FORMAT_R16G16_UNORM, 1, 0},
    };
    for (const struct conversion *each = conversions; each < conversions + TXS_LENGTH(conversions); each++) {
        begin(*each);
        convert_both_ways(*each);
        guest_writes(bytes_at(span(each->from).size_B / 3, 100));
        convert_both_ways(*each);
        gpu_writes(bytes_at(span(each->from).size_B / 2, 100));
        sample(each->from);
        signal_guest();
        convert_both_ways(*each);
        // So many rewrites make it a dynamic texture, whose pages are not watched.
        for (uint32_t frame = 0; frame < 6; frame++) {
            RUN(REF_FRAME);
            guest_writes(span(each->from));
            convert_both_ways(*each);
        }
    }
    fill_outputs_alike();
}

SCENE_AGAIN(conversions, follow_their_source, follow_the_source, .fake.device_route = true)

Test(conversions_gl, follow_their_source)
{
    setenv("TEXSYNC_TEST_ROUTES", "device-route", false);
    scene_run(&(struct setup){.name = "follow_their_source", .gl = true}, follow_the_source);
}

SCENE(conversions, an_unchanged_image_is_uploaded_once, .fake.device_route = true)
{
    const struct conversion conversion = {rgba8(0, 128, 128), TXS_FORMAT_R16G16B16A16_SFLOAT, 1, 0};
    begin(conversion);
    for (uint32_t i = 0; i < 3; i++)
        convert_both_ways(conversion);
    ASSERT_COST(UPLOADED_B, ==, span(conversion.from).size_B);
    fill_outputs_alike();
}

SCENE(conversions, rows_and_inner_parts_make_no_texture, .fake.device_route = true)
{
    const struct conversion conversions[] = {{pitch_rgba8(0, 128, 128), TXS_FORMAT_R16G16B16A16_SFLOAT, 1, 0},
                                             {rgba8(0, 144, 144), TXS_FORMAT_R16G16B16A16_SFLOAT, 1, 16}};
    for (size_t i = 0; i < TXS_LENGTH(conversions); i++) {
        begin(conversions[i]);
        convert_both_ways(conversions[i]);
        ASSERT_COST(GROUPS_CREATED, ==, 0);
    }
    fill_outputs_alike();
}
