// What the host sees when it binds the names that it is given, and what it leaves when it draws.
#include "rig.h"

#include <math.h>
#include <stdio.h>

static const char cover[] = "#version 450\nvoid main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, "
                            "gl_VertexID == 2 ? 3 : -1, 0, 1); }";

static void start(void)
{
    rig_start("native-multisample");
}

TestSuite(host, .init = start, .fini = rig_stop);

// Evaluates a uvec4 expression of the texture `t`, of the given sampler type.
static void evaluate(txs_object texture, const char *type, const char *expression, void *result)
{
    char source[512];
    snprintf(source, sizeof source,
             "#version 450\nlayout(local_size_x = 1) in; layout(binding = 3) uniform %s t;\n"
             "layout(std430, binding = 5) buffer Out { uvec4 result; };\nvoid main() { result = %s; }",
             type, expression);
    GLuint program = use_program(NULL, source);
    glBindTextureUnit(3, txs_gl_name(rig.gl, texture));
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 5, txs_gl_name(rig.gl, DOWNLOAD_BUFFER));
    glDispatchCompute(1, 1, 1);
    rig_drain();
    glDeleteProgram(program);
    memcpy(result, rig.download, 4 * sizeof(uint32_t));
}

static txs_object make_view(struct txs_view_desc desc)
{
    desc.level_count = txs_max32(desc.level_count, 1);
    desc.layer_count = txs_max32(desc.layer_count, 1);
    OK(CALL(create_view, rig.next_id, &desc));
    return rig.next_id++;
}

static uint32_t component_at(const struct image *image, struct txs_region texel, int index)
{
    struct txs_component component = image->info->components[index];
    uint64_t bits = 0;
    memcpy(&bits, image_element(image, &texel, 0, 0, 0), image->info->el_size_B);
    return (bits >> component.shift) & ((UINT64_C(1) << component.bits) - 1);
}

Test(host, samples_each_component_from_its_own_bits)
{
    for (enum txs_format format = TXS_FORMAT_NONE + 1; format < TXS_FORMAT_BC1_RGB_UNORM; format++) {
        if (txs_describe_format(format)->numeric != TXS_NUMERIC_UNORM)
            continue;
        struct image image = image_create(format, TXS_TARGET_2D, 1);
        float seen[4];
        evaluate(image.id, "sampler2D", "floatBitsToUint(texelFetch(t, ivec2(3, 2), 1))", seen);
        for (int i = 0; i < (image.info->family == TXS_FAMILY_COLOR ? 4 : 1); i++) {
            float largest = (float)((1U << image.info->components[i].bits) - 1);
            float wanted =
                largest > 0
                    ? (float)component_at(&image, (struct txs_region){0, 1, 3, 2, 0, 1, 1, 1}, i) / largest
                    : (float)(i == 3);
            cr_expect(fabsf(seen[i] - wanted) < 0.005F, "%s: component %d is %f, not %f", rig.subject, i,
                      seen[i], wanted);
        }
        image_destroy(&image);
    }
}

Test(host, views_choose_levels_layers_format_and_swizzle)
{
    struct image image = image_create(TXS_FORMAT_B8G8R8A8_UNORM, TXS_TARGET_CUBE, 1);
    const uint8_t *bytes = image_element(&image, &(struct txs_region){0, 2, 1, 2, 4, 1, 1, 1}, 0, 0, 0);
    struct txs_view_desc desc = {image.id, TXS_FORMAT_R8G8B8A8_UINT, TXS_TARGET_2D, 1, 2, 4, 1, 0, {0}};
    uint32_t seen[4];
    evaluate(make_view(desc), "usampler2D", "texelFetch(t, ivec2(1, 2), 1)", seen);
    cr_expect_arr_eq(seen, ((uint32_t[]){bytes[0], bytes[1], bytes[2], bytes[3]}), sizeof seen);

    desc.format = TXS_FORMAT_B8G8R8A8_UNORM;
    memcpy(desc.swizzle, (uint8_t[]){TXS_SWIZZLE_A, TXS_SWIZZLE_R, TXS_SWIZZLE_IDENTITY, TXS_SWIZZLE_ONE}, 4);
    evaluate(make_view(desc), "sampler2D", "uvec4(round(texelFetch(t, ivec2(1, 2), 1) * 255))", seen);
    cr_expect_arr_eq(seen, ((uint32_t[]){bytes[3], bytes[2], bytes[0], 255}), sizeof seen);
    image_destroy(&image);
}

Test(host, samples_stencil)
{
    static const enum txs_format formats[] = {TXS_FORMAT_S8_UINT, TXS_FORMAT_D24_UNORM_S8_UINT,
                                              TXS_FORMAT_S8_UINT_D24_UNORM, TXS_FORMAT_D32_SFLOAT_S8_UINT};
    for (size_t i = 0; i < TXS_LENGTH(formats); i++) {
        struct image image = image_create(formats[i], TXS_TARGET_2D, 1);
        uint32_t seen[4];
        evaluate(make_view((struct txs_view_desc){
                     .storage = image.id, .format = formats[i], .flags = TXS_TEXTURE_SAMPLE_STENCIL}),
                 "usampler2D", "texelFetch(t, ivec2(5, 6), 0)", seen);
        cr_expect_eq(seen[0], component_at(&image, (struct txs_region){0, 0, 5, 6, 0, 1, 1, 1}, 1), "%s",
                     rig.subject);
        image_destroy(&image);
    }
}

// Where nvc0_screen.c of Mesa 22.3 puts the first 8 samples.
static const uint32_t sample_places[8][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {2, 0}, {3, 0}, {2, 1}, {3, 1}};

static void check_sample_order(uint32_t samples)
{
    struct image image = image_create(TXS_FORMAT_R32_UINT, TXS_TARGET_2D, samples);
    struct txs_gl_texture texture;
    OK(txs_gl_describe_texture(rig.gl, image.id, &texture));
    for (uint32_t i = 0; texture.samples == samples && i < samples; i++) {
        char expression[64];
        uint32_t seen[4];
        snprintf(expression, sizeof expression, "texelFetch(t, ivec2(3, 1), %u)", i);
        evaluate(image.id, "usampler2DMS", expression, seen);
        struct txs_region element = {.x_el = 3 * samples / 2 + sample_places[i][0],
                                     .y_el = 2 + sample_places[i][1]};
        cr_expect_eq(seen[0], component_at(&image, element, 0), "sample %u", i);
    }
    image_destroy(&image);
    if (texture.samples != samples)
        cr_skip_test("the driver lacks %u samples", samples);
}

Test(host, finds_4_samples_in_maxwells_order)
{
    check_sample_order(4);
}

Test(host, finds_8_samples_in_maxwells_order)
{
    check_sample_order(8);
}

Test(host, samplers_wrap_and_filter)
{
    struct image image = image_create(TXS_FORMAT_R32_SFLOAT, TXS_TARGET_1D, 1);
    image_upload_bytes(&image, &(struct txs_region){image.id, 0, 0, 0, 0, 2, 1, 1}, (float[]){1, 3});
    struct txs_sampler_desc desc = {.mag_filter = TXS_FILTER_LINEAR,
                                    .min_filter = TXS_FILTER_LINEAR,
                                    .wrap = {TXS_WRAP_CLAMP_TO_BORDER},
                                    .max_anisotropy = 1};
    memcpy(desc.border_bits, (float[]){0.5F, 0, 0, 1}, sizeof desc.border_bits);
    OK(CALL(create_sampler, rig.next_id, &desc));
    glBindSampler(3, txs_gl_name(rig.gl, rig.next_id++));
    float seen[4];
    evaluate(image.id, "sampler1D",
             "floatBitsToUint(vec4(textureLod(t, 1.0 / 37, 0).r, textureLod(t, -1, 0).r, 0, 0))", seen);
    cr_expect_float_eq(seen[0], 2, 0.02);
    cr_expect_float_eq(seen[1], 0.5, 0);

    for (enum txs_wrap wrap = 0; wrap <= TXS_WRAP_MIRROR_CLAMP; wrap++)
        OK(CALL(create_sampler, rig.next_id++,
                &(struct txs_sampler_desc){.wrap = {wrap, wrap, wrap},
                                           .mip_filter = wrap % 3,
                                           .compare_enabled = 1,
                                           .compare = (enum txs_compare)wrap,
                                           .reduction = wrap % 3,
                                           .max_anisotropy = 64}));
    image_destroy(&image);
}

// Draws one depth, and the stencil 7, over the left 4 columns.
static void draw_depth(const struct image *image, const char *fragment_source)
{
    GLuint framebuffer;
    GLuint vertex_array;
    glCreateFramebuffers(1, &framebuffer);
    glCreateVertexArrays(1, &vertex_array);
    glNamedFramebufferTexture(
        framebuffer, image->info->components[1].bits ? GL_DEPTH_STENCIL_ATTACHMENT : GL_DEPTH_ATTACHMENT,
        txs_gl_name(rig.gl, image->id), 0);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    glBindVertexArray(vertex_array);
    use_program(cover, fragment_source);
    glViewport(0, 0, 4, (GLsizei)image->desc.height_px);
    glDisable(GL_SCISSOR_TEST);
    glEnable(GL_DEPTH_TEST);
    glEnable(GL_STENCIL_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(GL_TRUE);
    glStencilMask(0xff);
    glStencilFunc(GL_ALWAYS, 7, 0xff);
    glStencilOp(GL_REPLACE, GL_REPLACE, GL_REPLACE);
    glDrawArrays(GL_TRIANGLES, 0, 3);
}

// Old depths that a texture cannot hold, and drawn ones near the ends of the range, where stand-ins would
// lie.
static const uint32_t odd_depths[] = {0x40000000, 0xbf800000, 0x7fc00000, 0x80000000, 0x00000001, 0x3f800003};
static const uint32_t drawn_depths[] = {0, 0x3f800000, 0x3f7fffff, 0x00800000, 0x3f7ffffd, 0x00800003};

static void check_partial_draws(enum txs_format format, uint32_t samples)
{
    struct image image = image_create(format, TXS_TARGET_2D, samples);
    struct txs_region all = image_level(&image, 0);
    uint32_t words = image.info->el_size_B / sizeof(uint32_t);
    uint32_t *old = malloc(all.width_el * all.height_el * image.info->el_size_B);
    random_bytes((uint8_t *)old, all.width_el * all.height_el * image.info->el_size_B);
    for (uint32_t i = 0; i < all.width_el * all.height_el; i += 2)
        old[i * words] = odd_depths[random_below(TXS_LENGTH(odd_depths))];
    struct txs_gl_texture texture;
    OK(txs_gl_describe_texture(rig.gl, image.id, &texture));
    uint32_t width_el = texture.samples == 4 ? 8 : 4;
    uint32_t height_el = image.desc.height_px * (texture.samples == 4 ? 2 : 1);

    for (size_t i = 0; i < TXS_LENGTH(drawn_depths); i++) {
        char source[96];
        const uint32_t drawn[2] = {drawn_depths[i], 7};
        snprintf(source, sizeof source, "#version 450\nvoid main() { gl_FragDepth = uintBitsToFloat(%uu); }",
                 drawn[0]);
        image_upload_bytes(&image, &all, old);
        draw_depth(&image, source);
        for (uint32_t texel = 0; texel < width_el * height_el; texel++)
            memcpy(image_element(&image, &all, texel % width_el, texel / width_el, 0), drawn,
                   image.info->el_size_B);
        image_check_all(&image, "a draw");
    }
    const uint32_t depth_only[4] = {~0U};
    image_upload_bytes(&image, &(struct txs_region){image.id, 0, 1, 1, 0, 2, 1, 1},
                       (uint32_t[4]){0x40000000, 0x40400000, 0x40800000});
    image_check_all(&image, "an upload to parts of pixels");
    for (uint32_t i = 0; words == 1 && i < TXS_LENGTH(odd_depths); i++) {
        image_clear(&image, &all, (const uint8_t *)(uint32_t[4]){odd_depths[i]}, (const uint8_t *)depth_only);
        image_check_all(&image, "a clear");
    }
    image_clear(&image, &all, (const uint8_t *)(uint32_t[4]){0x3f800000}, (const uint8_t *)depth_only);
    image_check_all(&image, "a draw and a clear");
    free(old);
    image_destroy(&image);
}

Test(host, any_drawn_depth_comes_back_and_other_texels_keep_their_bits)
{
    for (uint32_t samples = 1; samples <= 4; samples *= 4) {
        check_partial_draws(TXS_FORMAT_D32_SFLOAT, samples);
        check_partial_draws(TXS_FORMAT_D32_SFLOAT_S8_UINT, samples);
    }
}

Test(host, image_stores_are_downloaded_after_a_barrier)
{
    struct image image = image_create(TXS_FORMAT_R32_UINT, TXS_TARGET_2D, 1);
    use_program(NULL, "#version 450\nlayout(local_size_x = 1) in; layout(r32ui) uniform uimage2D image;\n"
                      "void main() { imageStore(image, ivec2(2, 1), uvec4(0x12345678)); }");
    glBindImageTexture(0, txs_gl_name(rig.gl, image.id), 0, GL_FALSE, 0, GL_WRITE_ONLY, GL_R32UI);
    glDispatchCompute(1, 1, 1);
    OK(rig.ops->barrier(rig.user));
    memcpy(image_element(&image, &(struct txs_region){0}, 2, 1, 0), &(uint32_t){0x12345678}, 4);
    image_check_all(&image, "an image store");
    image_destroy(&image);
}

Test(host, hears_of_changed_state_and_deleted_names)
{
    struct image image = image_create(TXS_FORMAT_R8G8B8A8_UNORM, TXS_TARGET_2D, 1);
    struct txs_region all = image_level(&image, 0);
    txs_gl_take_changed_state(rig.gl);
    image_upload(&image, &all);
    cr_expect_eq(txs_gl_take_changed_state(rig.gl), TXS_GL_STATE_PIXEL_STORE);
    cr_expect_eq(txs_gl_take_changed_state(rig.gl), 0);

    const uint8_t red[TXS_MAX_EL_SIZE_B] = {0xff};
    image_clear(&image, &all, red, red);
    // The texels that a masked clear keeps go through a buffer, and on a GPU shaders move them.
    uint32_t moving = rig_route_is_on("device-route") ? TXS_GL_STATE_TEXTURES | TXS_GL_STATE_IMAGES
                                                      : TXS_GL_STATE_PIXEL_STORE;
    cr_expect_eq(txs_gl_take_changed_state(rig.gl),
                 TXS_GL_STATE_PROGRAM | TXS_GL_STATE_STORAGE_BUFFERS | moving);
    rig.hostile = true;
    image_clear(&image, &all, red, red);
    cr_expect(txs_gl_take_changed_state(rig.gl) & TXS_GL_STATE_CONDITIONAL_RENDER);

    uint32_t name = txs_gl_name(rig.gl, image.id);
    image_destroy(&image);
    cr_expect_eq(rig.deleted, name);
    cr_expect_eq(txs_gl_name(rig.gl, image.id), 0);
}

// On zink a texture that is not settled moves at each of these two uses, and its first view can then go
// stale. That takes a certain state of the heap, hence the rounds.
Test(host, a_texture_stays_current_after_its_first_view_and_store)
{
    const char *fetch = "uvec4(packUnorm4x8(texelFetch(t, ivec2(0), 0)))";
    for (uint32_t round = 0; round < 48; round++) {
        struct image image = image_create(TXS_FORMAT_R8G8B8A8_UNORM, TXS_TARGET_2D, 1);
        txs_object view =
            make_view((struct txs_view_desc){image.id, TXS_FORMAT_R8G8B8A8_SNORM, TXS_TARGET_2D});
        uint32_t seen[4];
        evaluate(image.id, "sampler2D", fetch, seen);
        evaluate(0, "sampler2D", fetch, seen);
        for (uint32_t batch = 0; batch <= round % 12; batch++)
            evaluate(view, "sampler2D", fetch, seen);
        glBindImageTexture(3, txs_gl_name(rig.gl, image.id), 0, GL_FALSE, 0, GL_READ_WRITE, GL_R32UI);
        evaluate(0, "layout(r32ui) uimage2D", "uvec4(imageAtomicExchange(t, ivec2(0), 0x80402010u))", seen);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
        evaluate(image.id, "sampler2D", fetch, seen);
        cr_assert_eq(seen[0], 0x80402010, "round %u: %08x", round, seen[0]);
        CALL(destroy, view);
        image_destroy(&image);
    }
}
