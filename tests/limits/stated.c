// Each limit of docs/limits.md refuses what is just past it, and what is far past it, within the caps.
#include "cage.h"
#include "trace/trace.h"

#include <string.h>

TestSuite(stated, .init = open_cage, .fini = close_cage);

Test(stated, textures)
{
    const struct txs_texture_desc descs[] = {
        {.width_px = TXS_MAX_SIZE_PX + 1, .height_px = 1},
        {.width_px = 1, .height_px = TXS_MAX_SIZE_PX + 1},
        {.width_px = UINT32_MAX, .height_px = UINT32_MAX},
        {.target = TXS_TARGET_3D, .width_px = 1, .height_px = 1, .depth_px = TXS_MAX_SIZE_PX + 1},
        {.target = TXS_TARGET_2D_ARRAY, .width_px = 1, .height_px = 1, .layers = TXS_MAX_LAYERS + 1},
        {.target = TXS_TARGET_2D_ARRAY, .width_px = 1, .height_px = 1, .layers = UINT32_MAX},
        {.width_px = 1, .height_px = 1, .samples = 2 * TXS_MAX_SAMPLES},
        {.width_px = TXS_MAX_SIZE_PX, .height_px = TXS_MAX_TEXTURE_SIZE_B / TXS_MAX_SIZE_PX / 4 + 1},
        {.target = TXS_TARGET_3D, .width_px = 65536, .height_px = 65536, .depth_px = 65536},
        {.width_px = 1, .height_px = 1, .block_height_log2 = TXS_MAX_BLOCK_LOG2 + 1},
    };
    for (size_t i = 0; i < TXS_LENGTH(descs); i++) {
        struct txs_texture_desc desc = descs[i];
        desc.format = TXS_FORMAT_R8G8B8A8_UNORM;
        enum txs_status expected = desc.block_height_log2 ? TXS_ERR_LAYOUT : TXS_ERR_EXTENT;
        cr_expect_eq(sample(desc), expected, "texture %zu", i);
        cr_expect_eq(draw_to(desc), expected, "target %zu", i);
    }
    cr_expect_eq(sample(rgba8(TXS_SPACE_B, 1, 1)), TXS_ERR_ADDRESS);
    cr_expect_eq(counter(TXS_COUNT_GROUPS_CREATED), 0);
    OK(sample(rgba8(0, TXS_MAX_SIZE_PX, 1)));
}

Test(stated, draws_and_pools)
{
    const struct txs_stage stage = {0};
    const struct txs_attachment target = {0};
    const struct txs_draw draws[] = {
        {.stages = &stage, .stage_count = TXS_MAX_STAGES + 1},
        {.stages = &stage, .stage_count = UINT32_MAX},
        {.images = &target, .image_count = TXS_MAX_IMAGES + 1},
        {.colors = &target, .color_count = TXS_MAX_COLOR_TARGETS + 1},
    };
    const struct txs_bindings *bindings;
    for (size_t i = 0; i < TXS_LENGTH(draws); i++)
        cr_expect_eq(txs_prepare_draw(machine.channel, &draws[i], &bindings), TXS_ERR_LIMIT, "draw %zu", i);
    for (enum txs_pool_kind kind = TXS_POOL_HEADERS; kind <= TXS_POOL_SAMPLERS; kind++) {
        cr_expect_eq(txs_channel_set_pool(machine.channel, kind, 0, TXS_MAX_POOL_ENTRIES + 1), TXS_ERR_LIMIT);
        OK(txs_channel_set_pool(machine.channel, kind, 0, TXS_MAX_POOL_ENTRIES));
    }
    cr_expect_eq(sample_entry(TXS_MAX_POOL_ENTRIES, TXS_NO_SAMPLER), TXS_ERR_INDEX);
}

Test(stated, frames_syncpoints_and_threads)
{
    const struct txs_texture_desc desc = rgba8(0, 16, 16);
    struct txs_frame frame;
    for (uint32_t i = 0; i < 16; i++)
        OK(txs_frame_acquire(machine.cache, &desc, &frame));
    cr_expect_eq(txs_frame_acquire(machine.cache, &desc, &frame), TXS_ERR_LIMIT);

    OK(txs_syncpoint_increment(machine.cache, TXS_SYNCPOINT_COUNT - 1));
    cr_expect_eq(txs_syncpoint_increment(machine.cache, TXS_SYNCPOINT_COUNT), TXS_ERR_INDEX);

    struct txs_cache *cache;
    const struct txs_cache_params params = {
        .memory = machine.memory, .backend = &machine.backend, .tiling_threads = 65};
    cr_expect_eq(txs_cache_create(&params, &cache), TXS_ERR_ARGUMENT);
}

static bool protect_nothing(void *user, const struct txs_protection *requests, uint32_t count)
{
    (void)user;
    (void)requests;
    (void)count;
    return true;
}

Test(stated, memory)
{
    struct txs_memory *memory;
    const struct txs_memory_params params = {
        .view = machine.bytes, .size_B = TXS_MAX_MEMORY_B + TXS_GUEST_PAGE_B, .protect = protect_nothing};
    cr_expect_eq(txs_memory_create(&params, &memory), TXS_ERR_LIMIT);

    const struct txs_range page = {0, TXS_GUEST_PAGE_B}, past = {TXS_SPACE_B, TXS_GUEST_PAGE_B};
    cr_expect_eq(txs_space_map(machine.space, past, 0, TXS_KIND_PITCH), TXS_ERR_ADDRESS);
    for (uint32_t i = 0; i < TXS_MAX_OPEN_ACCESSES; i++)
        OK(txs_memory_begin_access(machine.memory, page, TXS_ACCESS_READ));
    cr_expect_eq(txs_memory_begin_access(machine.memory, page, TXS_ACCESS_READ), TXS_ERR_LIMIT);
}

Test(stated, copies)
{
    const enum txs_tiling blocks = TXS_TILING_BLOCK_LINEAR;
    const struct txs_copy_desc copies[] = {
        {.width_el = TXS_MAX_COPY_B + 1, .height_el = 1},
        {.width_el = 1, .height_el = TXS_MAX_COPY_LINES + 1},
        {.width_el = UINT32_MAX, .height_el = UINT32_MAX, .remap = {4, 4, 4}},
        {.to = {0, blocks, .width_el = (1 << 24) + 1, .height_el = 1}, .width_el = 1, .height_el = 1},
        {.to = {0, blocks, .width_el = 1, .height_el = (1 << 20) + 1}, .width_el = 1, .height_el = 1},
        {.from = {0, blocks, .width_el = 1, .height_el = 1, .slice = 65536}, .width_el = 1, .height_el = 1},
    };
    for (size_t i = 0; i < TXS_LENGTH(copies); i++)
        cr_expect_eq(txs_copy(machine.channel, &copies[i]), TXS_ERR_LIMIT, "copy %zu", i);

    uint8_t byte = 0;
    const struct txs_range range = {0, TXS_MAX_COPY_B + 1};
    const struct txs_rect rect = {0, 0, 1, TXS_MAX_COPY_LINES + 1};
    cr_expect_eq(txs_copy_linear(machine.channel, 0, 0, range.size_B), TXS_ERR_LIMIT);
    cr_expect_eq(txs_gpu_read(machine.channel, range, &byte), TXS_ERR_LIMIT);
    cr_expect_eq(txs_gpu_write(machine.channel, range, &byte), TXS_ERR_LIMIT);
    cr_expect_eq(txs_upload(machine.channel, &(struct txs_engine_image){0}, &rect, &byte, 0), TXS_ERR_LIMIT);
}

Test(stated, blits)
{
    const struct txs_engine_image image = {.pitch_B = 65536, .width_el = 65536, .height_el = 65536};
    struct txs_blit_desc blit = {image, image, TXS_FORMAT_R8_UNORM, TXS_FORMAT_R8_UNORM, 0, 0, 65536, 65536};
    cr_expect_eq(txs_blit(machine.channel, &blit), TXS_ERR_LIMIT);
    blit.width_el = blit.height_el = 1;
    blit.from_x = (TXS_FIXED_ONE << 29) + 1;
    cr_expect_eq(txs_blit(machine.channel, &blit), TXS_ERR_EXTENT);
}

// The trace is a preamble, a start, and so many times a filler.
static void expect_refusal(const char *start, const char *filler, size_t count, const char *reason)
{
    g_autoptr(GString) text = g_string_new("texsync-trace 1\n");
    g_string_append(text, start);
    for (size_t i = 0; i < count; i++)
        g_string_append(text, filler);
    struct trace_error error = {0};
    cr_expect_null(trace_parse(text->str, text->len, &error), "%s", start);
    cr_expect(strstr(error.message, reason), "%s: %s", start, error.message);
}

Test(stated, trace_values)
{
    expect_refusal("memory 0x1000000001", "", 0, "to 0x1000000000");
    expect_refusal("memory 0x1000000000\nwrite 0 0x40000001 seed=1", "", 0, "at most 1073741824");
    expect_refusal("channel 64", "", 0, "to 63");
    expect_refusal("channel 0 space=64", "", 0, "to 63");
    g_autofree char *line = g_strdup_printf("texture %0*d size=1x1", TRACE_MAX_NAME_B + 1, 0);
    expect_refusal(line, "", 0, "at most 255 bytes");
    expect_refusal("#", "sixteen letters ", TRACE_MAX_LINE_B / 16, "the line is too long");
}

Test(stated, trace_statements)
{
    expect_refusal("", "frame\n", TRACE_MAX_STATEMENTS + 1, "too many statements");
}
