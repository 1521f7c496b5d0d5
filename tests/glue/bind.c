// txs_gl_bind_draw gives shaders the right objects, and makes no call that it can spare.
#include "rig.h"

#define STAGES 12U

static struct txs_stage stages[TXS_MAX_STAGES];
static struct txs_draw draw;

static struct calls {
    uint32_t texture_calls;
    uint32_t textures;
    uint32_t samplers;
    uint32_t images;
    uint32_t framebuffers;
} calls;

static PFNGLBINDTEXTURESPROC real_bind_textures;
static PFNGLBINDSAMPLERSPROC real_bind_samplers;
static PFNGLBINDIMAGETEXTUREPROC real_bind_image;
static PFNGLBINDFRAMEBUFFERPROC real_bind_framebuffer;

static void GLAPIENTRY count_textures(GLuint first, GLsizei count, const GLuint *names)
{
    calls.texture_calls++;
    calls.textures += count;
    real_bind_textures(first, count, names);
}

static void GLAPIENTRY count_samplers(GLuint first, GLsizei count, const GLuint *names)
{
    calls.samplers += count;
    real_bind_samplers(first, count, names);
}

static void GLAPIENTRY count_image(GLuint unit, GLuint name, GLint level, GLboolean is_layered, GLint layer,
                                   GLenum access, GLenum format)
{
    calls.images++;
    real_bind_image(unit, name, level, is_layered, layer, access, format);
}

static void GLAPIENTRY count_framebuffer(GLenum target, GLuint name)
{
    calls.framebuffers++;
    real_bind_framebuffer(target, name);
}

static void start(void)
{
    open_console_with("no-shared-framebuffer");
    for (uint32_t i = 0; i < 2 * TXS_MAX_STAGES; i++) {
        paint(i, TILE_COLOR(i));
        set_header(i, tile(i));
    }
    for (uint32_t i = 0; i < TXS_MAX_STAGES; i++)
        stages[i].header_index = i;
    draw = (struct txs_draw){stages, .stage_count = STAGES};
    real_bind_textures = glBindTextures, glBindTextures = count_textures;
    real_bind_samplers = glBindSamplers, glBindSamplers = count_samplers;
    real_bind_image = glBindImageTexture, glBindImageTexture = count_image;
    real_bind_framebuffer = glBindFramebuffer, glBindFramebuffer = count_framebuffer;
}

TestSuite(bind, .init = start, .fini = close_console);

// An error that is pending beforehand must still be so afterwards, which shows that nobody has asked for it.
static void expect_calls(struct calls wanted)
{
    OK(txs_prepare_draw(machine->channel, &draw, &bound));
    calls = (struct calls){0};
    glEnable(GL_NONE);
    OK(txs_gl_bind_draw(gl, &draw, bound, NULL));
    cr_assert_eq(glGetError(), GL_INVALID_ENUM);
    cr_assert_arr_eq(&calls, &wanted, sizeof calls,
                     "%u calls for %u textures; %u samplers, %u images, %u targets", calls.texture_calls,
                     calls.textures, calls.samplers, calls.images, calls.framebuffers);
}

static void expect_stages(const uint32_t *units)
{
    for (uint32_t i = 0; i < draw.stage_count; i++)
        cr_assert_eq(sample_unit(units ? units[i] : i), TILE_COLOR(stages[i].header_index), "stage %u", i);
}

Test(bind, calls_opengl_only_for_what_has_changed)
{
    struct txs_attachment image = {tile(400)};
    struct txs_attachment color = {tile(401)};
    // On some drivers, making a texture takes a shader and its units. So all are made before calls are
    // counted.
    struct txs_attachment later_image = {tile(402)};
    bind_draw(&(struct txs_draw){stages, &later_image, .stage_count = 23, .image_count = 1}, NULL);
    draw = (struct txs_draw){stages, &image, &color, NULL, STAGES, 1, 1};
    bind_draw(&draw, NULL);
    expect_calls((struct calls){0});
    stages[3].header_index = 20, stages[4].header_index = 21, stages[9].header_index = 22;
    expect_calls((struct calls){2, 3});
    stages[5].sampler = &(struct txs_sampler_desc){.mag_filter = TXS_FILTER_LINEAR};
    expect_calls((struct calls){.samplers = 1});
    image.desc = tile(402);
    expect_calls((struct calls){.images = 1});
    color.desc = tile(403);
    bind_draw(&draw, NULL);
    color.desc = tile(401);
    expect_calls((struct calls){.framebuffers = 1});
    draw.color_count = 0;
    bind_draw(&draw, NULL);
    draw.color_count = 1;
    expect_calls((struct calls){.framebuffers = 1});
    paint(0, TILE_COLOR(0));
    expect_calls((struct calls){0});
    expect_stages(NULL);
}

Test(bind, fills_all_the_units_that_the_driver_has)
{
    GLint units = 0;
    glGetIntegerv(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS, &units);
    draw.stage_count = MIN((uint32_t)units, TXS_MAX_STAGES);
    bind_draw(&draw, NULL);
    expect_stages(NULL);
    EXPECT(txs_gl_bind_textures(gl, units, 1, bound->objects, NULL), TXS_ERR_LIMIT);
    EXPECT(txs_gl_bind_textures(gl, UINT32_MAX, 2, bound->objects, NULL), TXS_ERR_LIMIT);
    EXPECT(txs_gl_bind_textures(gl, 0, 1, bound->samplers, NULL), TXS_ERR_HANDLE);
}

Test(bind, follows_the_hosts_units_and_leaves_it_those_that_are_not_used)
{
    static const uint32_t units[STAGES] = {32, 33, 34, 7, 6, 5, 64, 65, 0, 1, 2, 40};
    const struct txs_gl_slots slots = {.stage_units = units};
    bind_draw(&draw, &slots);
    expect_stages(units);

    struct txs_texture_desc buffer = {tile(0).address, TXS_FORMAT_R32_UINT, TXS_TARGET_BUFFER, 16, 1};
    stages[1].header_index = 30;
    draw.disabled_stages = 1 << 1;
    stages[4].desc = &buffer;
    bind_draw(&draw, &slots);
    cr_assert_eq(sample_unit(33), TILE_COLOR(1));
    cr_assert_eq(sample_unit(6), TILE_COLOR(4));
    glBindTextureUnit(6, 0);
    draw.disabled_stages = 0;
    stages[4].desc = NULL;
    bind_draw(&draw, &slots);
    expect_stages(units);
}

Test(bind, restores_what_the_backend_or_the_host_has_disturbed)
{
    const struct txs_attachment image = {tile(400)};
    const struct txs_attachment color = {tile(401)};
    draw = (struct txs_draw){stages, &image, &color, NULL, STAGES, 1, 1};
    bind_draw(&draw, NULL);
    GLint framebuffer = bound_framebuffer();
    txs_gl_take_changed_state(gl);

    // A volume of blocks is decoded through unit 0 into image unit 0, and samples are written by drawing.
    struct txs_texture_desc blocks = layered(TXS_TARGET_3D, 2);
    struct txs_texture_desc samples = layered(TXS_TARGET_2D, 1);
    blocks.format = TXS_FORMAT_BC4_UNORM;
    samples.samples = 4;
    OK(txs_prepare_draw(machine->channel,
                        &(struct txs_draw){(struct txs_stage[]){{&blocks}, {&samples}}, .stage_count = 2},
                        &bound));
    expect_calls((struct calls){1, 2, 2, 1, 1});
    cr_assert_eq(bound_framebuffer(), framebuffer);
    expect_stages(NULL);
    cr_assert(txs_gl_take_changed_state(gl) & TXS_GL_STATE_DRAW, "the host must still hear of it");

    glBindTextureUnit(7, 0);
    txs_gl_forget_bindings(gl, TXS_GL_STATE_TEXTURES);
    expect_calls((struct calls){1, STAGES, STAGES});
    expect_stages(NULL);
}

Test(bind, serves_channels_in_turn_and_draws_that_fail_or_are_skipped)
{
    struct txs_channel *channels[2] = {machine->channel};
    uint64_t seed = 1;
    OK(txs_channel_create(machine->cache, machine->space, &channels[1]));
    OK(txs_channel_set_pool(channels[1], TXS_POOL_HEADERS, GPU_BASE, POOL_ENTRIES));
    draw.stage_count = 3;
    for (uint32_t round = 0; round < 200; round++) {
        struct txs_channel *channel = REF_PICK(&seed, channels);
        const struct txs_attachment missing_level = {tile(400), .level = 3};
        stages[ref_below(&seed, 3)].header_index = ref_below(&seed, 5);
        draw.colors = &missing_level;
        draw.color_count = ref_one_in(&seed, 6);
        if (ref_one_in(&seed, 4)) { // IDs and names are used again after this.
            OK(txs_cache_set_budget(machine->cache, 1));
            OK(txs_cache_set_budget(machine->cache, 0));
        }
        EXPECT(txs_prepare_draw(channel, &draw, &bound), draw.color_count ? TXS_ERR_EXTENT : TXS_OK);
        if (draw.color_count || ref_one_in(&seed, 4))
            continue;
        OK(txs_gl_bind_dispatch(gl, &draw, bound, NULL));
        expect_stages(NULL);
    }
    cr_assert_gt(txs_cache_counter(machine->cache, TXS_COUNT_GROUPS_EVICTED), 50);
    txs_channel_destroy(&channels[1]);
}

Test(bind, gives_images_their_level_and_their_layers)
{
    struct txs_texture_desc array = layered(TXS_TARGET_2D_ARRAY, 5);
    array.levels = 2;
    const struct txs_attachment images[] = {
        {array, .level = 1, .layer = 1, .type.shape = TXS_SHAPE_2D},
        {array, .layer = 2, .layer_count = 2, .type.shape = TXS_SHAPE_2D_ARRAY},
        {array, .layer = 4, .layer_count = 1},
        {tile(7), .flags = TXS_ATTACHMENT_READ_ONLY},
    };
    bind_draw(&(struct txs_draw){.images = images, .image_count = 4},
              &(struct txs_gl_slots){.image_units = (const uint32_t[]){3, 1, 2, 0}});
    run_kernel(
        "layout(binding = 3, rgba8) uniform image2D a; layout(binding = 1, rgba8) uniform image2DArray b;"
        "layout(binding = 2, rgba8) uniform image2D c; layout(binding = 0, rgba8) uniform image2D d;",
        "vec4 v = imageLoad(d, ivec2(0)); imageStore(a, ivec2(0), v); imageStore(b, ivec3(0, 0, 1), v);"
        "imageStore(c, ivec2(0), v)");
    for (uint32_t slice = 0; slice < 10; slice++)
        cr_assert_eq(load_slice(&array, slice / 5, slice % 5),
                     slice == 3 || slice == 4 || slice == 6 ? TILE_COLOR(7) : 0);

    struct txs_attachment packed = {tile(8)};
    packed.desc.format = TXS_FORMAT_R5G6B5_UNORM;
    draw = (struct txs_draw){.images = &packed, .image_count = 1};
    OK(txs_prepare_draw(machine->channel, &draw, &bound));
    EXPECT(txs_gl_bind_dispatch(gl, &draw, bound, NULL), TXS_ERR_FORMAT);
    packed.type.shape = TXS_SHAPE_2D;
    bind_draw(&draw, NULL);
}
