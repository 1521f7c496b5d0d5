// Bugs in draws, clears and shaders.
#include "quirks.h"
#include "trace/trace.h"

#include <math.h>

static const GLuint some_bits[4] = {0x80402010};

// Binds one slice as the target, through a view.
static void bind_slice(struct trial *trial, struct plain_texture *texture, GLenum attachment,
                       GLenum view_format)
{
    plain_bind_target(trial, attachment, plain_view(trial, texture, view_format, LEVEL, SLICE));
}

// Clears one slice through a framebuffer. `bits` is what each of its texels then should hold.
static void render(struct trial *trial, struct plain_texture *texture, GLenum view_format, const void *bits)
{
    bind_slice(trial, texture, GL_COLOR_ATTACHMENT0, view_format);
    if (view_format == GL_R32UI)
        glClearBufferuiv(GL_COLOR, 0, bits);
    else
        glClearBufferfv(GL_COLOR, 0, (const GLfloat[]){1, 0, 0, 0});
    plain_fill_expected(texture, LEVEL, SLICE, bits);
    plain_expect_level(trial, texture, LEVEL);
}

static void render_to_view(struct trial *trial)
{
    render(trial, plain_create_array(trial, &plain_rgba8), GL_R32UI, some_bits);
}

static void shared_exponent_view(struct trial *trial)
{
    render(trial, plain_create_array(trial, &plain_rgb9e5), GL_R32UI, some_bits);
}

// texsync keeps BGRA in RGBA storage and swizzles, which holds only if red is where GL says it is.
static void channel_order(struct trial *trial)
{
    struct plain_texture *texture = plain_create_array(trial, &plain_rgba8);
    render(trial, texture, GL_RGBA8, (const uint8_t[]){0xff, 0, 0, 0});
    plain_copy_slice(trial, texture, LEVEL, false);
    render(trial, plain_create_array(trial, &plain_rgb565), GL_RGB565, (const uint8_t[]){0x1f, 0});
}

static void clear_through_view(struct trial *trial)
{
    static const GLuint signalling_nans[2] = {0x7c017c01, 0xfd55fd55};
    struct plain_texture *texture = plain_create_array(trial, &plain_half4);
    GLuint view = plain_view(trial, texture, GL_RG32UI, LEVEL, SLICE);
    glClearTexImage(view, 0, GL_RG_INTEGER, GL_UNSIGNED_INT, signalling_nans);
    plain_fill_expected(texture, LEVEL, SLICE, signalling_nans);
    glGetTextureImage(view, 0, GL_RG_INTEGER, GL_UNSIGNED_INT, sizeof trial->found, trial->found);
    plain_expect_found(trial, texture, LEVEL, SLICE, 1);
}

// Each clear has another mask and another value.
static void stencil_clear_mask(struct trial *trial)
{
    struct plain_texture *texture = plain_create_array(trial, &plain_d24s8);
    uint8_t *texels = plain_slice(texture, LEVEL, SLICE);
    uint8_t settings[8][2];
    trace_seed_bytes(settings[0], sizeof settings, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        uint8_t mask = settings[i][0];
        uint8_t value = settings[i][1];
        bind_slice(trial, texture, GL_DEPTH_STENCIL_ATTACHMENT, plain_d24s8.internal_format);
        glStencilMask(mask);
        glClearBufferiv(GL_STENCIL, 0, &(GLint){value});
        for (GLsizei at = 0; at < plain_slice_size_B(texture, LEVEL); at += 4)
            texels[at] = (uint8_t)((texels[at] & ~mask) | (value & mask));
        plain_expect_level(trial, texture, LEVEL);
    }
    glStencilMask(UINT8_MAX);
}

// The query counts no sample, so the draw is dropped. The clear came before the condition.
static void clear_obeys_later_condition(struct trial *trial)
{
    struct plain_texture *texture = plain_create_array(trial, &plain_rgba8);
    GLuint query;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glEndQuery(GL_SAMPLES_PASSED);
    plain_use_fragment(trial, "out uvec4 color; void main() { color = uvec4(0); }");
    bind_slice(trial, texture, GL_COLOR_ATTACHMENT0, GL_R32UI);
    glEnable(GL_SCISSOR_TEST);
    for (GLint half = plain_size_px(LEVEL) / 2, x = 0; x <= half; x += half) {
        glScissor(x, 0, half, 2 * half);
        glClearBufferuiv(GL_COLOR, 0, some_bits);
    }
    glDisable(GL_SCISSOR_TEST);
    glBeginConditionalRender(query, GL_QUERY_WAIT);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    glFlush();
    glEndConditionalRender();
    glDeleteQueries(1, &query);
    plain_fill_expected(texture, LEVEL, SLICE, some_bits);
    plain_expect_level(trial, texture, LEVEL);
}

static void srgb_image_store(struct trial *trial)
{
    struct plain_texture *texture = plain_create_array(trial, &plain_srgb8);
    plain_use_compute(trial, "layout(rgba8) writeonly uniform image2D image;\n"
                             "void main() { imageStore(image, ivec2(0), vec4(1, 0, 1, 0)); }");
    glBindImageTexture(0, texture->name, LEVEL, false, SLICE, GL_WRITE_ONLY, GL_RGBA8);
    glDispatchCompute(1, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    memcpy(plain_slice(texture, LEVEL, SLICE), (const uint8_t[]){0xff, 0, 0xff, 0}, 4);
    plain_expect_level(trial, texture, LEVEL);
}

// Fetches the first row of a 2D texture.
static void fetch_row(struct trial *trial, const struct plain_texture *texture,
                      float texels[PLAIN_SIZE_PX][4])
{
    const GLsizeiptr size_B = PLAIN_SIZE_PX * sizeof *texels;
    GLuint buffer = plain_buffer(trial, size_B, NULL);
    plain_use_compute(trial,
                      "layout(std430, binding = 0) buffer Out { vec4 texels[]; };\n"
                      "uniform sampler2D source; void main() {\n"
                      "    texels[gl_WorkGroupID.x] = texelFetch(source, ivec2(gl_WorkGroupID), 0); }");
    glBindTextureUnit(0, texture->name);
    glBindSampler(0, 0);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glDispatchCompute(PLAIN_SIZE_PX, 1, 1);
    glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    glGetNamedBufferSubData(buffer, 0, size_B, texels);
}

static void depth_alpha_swizzle(struct trial *trial)
{
    struct plain_texture *texture = plain_create(trial, &plain_d32f, GL_TEXTURE_2D);
    float texels[PLAIN_SIZE_PX][4];
    glTextureParameteriv(texture->name, GL_TEXTURE_SWIZZLE_RGBA,
                         (const GLint[]){GL_ZERO, GL_ZERO, GL_ZERO, GL_RED});
    fetch_row(trial, texture, texels);
    if (texels[0][0] != 0 || texels[0][3] == 0)
        result_fail(trial->result, "red is %g and alpha %g, expected 0 and the depth", texels[0][0],
                    texels[0][3]);
}

static void depth24_rounding(struct trial *trial)
{
    struct plain_texture *texture = plain_create(trial, &plain_d24s8, GL_TEXTURE_2D);
    float texels[PLAIN_SIZE_PX][4];
    fetch_row(trial, texture, texels);
    for (size_t i = 0; i < PLAIN_SIZE_PX; i++) {
        uint32_t bits;
        memcpy(&bits, texture->levels[0] + i * sizeof bits, sizeof bits);
        uint32_t found = (uint32_t)lround((double)texels[i][0] * 0xffffff);
        if (found != bits >> 8)
            result_fail(trial->result, "the depth 0x%x is sampled as 0x%x", bits >> 8, found);
    }
}

// Two programs take turns, and each branches on a uniform.
static void stale_uniforms(struct trial *trial)
{
    enum {
        RUNS = 64
    };
    GLuint programs[2];
    GLuint buffer = plain_buffer(trial, RUNS * sizeof(GLuint), NULL);
    for (GLuint i = 0; i < 2; i++) {
        g_autofree char *source = g_strdup_printf(
            "layout(location = 0) uniform uint run; layout(location = 1) uniform uint choice;\n"
            "layout(std430, binding = 0) buffer Out { uint words[]; };\n"
            "void main() { if (choice == 0u) words[run] = %uu; else atomicExchange(words[run], %uu); }",
            2 * i, 2 * i + 1);
        programs[i] = plain_use_compute(trial, source);
    }
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    uint8_t choices[RUNS];
    GLuint expected[RUNS];
    trace_seed_bytes(choices, sizeof choices, 1);
    for (GLuint run = 0; run < RUNS; run++) {
        expected[run] = choices[run] % 4;
        glUseProgram(programs[expected[run] / 2]);
        glUniform1ui(0, run);
        glUniform1ui(1, expected[run] % 2);
        glDispatchCompute(1, 1, 1);
    }
    plain_expect_words(trial, buffer, expected, RUNS);
}

// Two dispatches write to different buffers, with no buffer for a block that neither touches. That block is
// the second, in the order of declaration and of use.
static void empty_binding_hides_change(struct trial *trial)
{
    GLuint buffers[2];
    plain_use_compute(trial, "layout(std430, binding = 0) buffer Out { uint word; };\n"
                             "layout(std430, binding = 1) buffer Unused { uint unused; };\n"
                             "void main() { word = 1u; if (gl_WorkGroupID.x != 0u) unused = 1u; }");
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 1, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++) {
        buffers[i] = plain_buffer(trial, sizeof(GLuint), &(GLuint){0});
        glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffers[i]);
        glDispatchCompute(1, 1, 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        plain_expect_words(trial, buffers[i], &(GLuint){1}, 1);
}

const struct quirk drawing_quirks[] = {
    {"render-to-view", render_to_view, "rendering to a view of another format is wrong", "no-format-views",
     NULL},
    {"shared-exponent-view", shared_exponent_view, "no view of an RGB9_E5 texture can be rendered to", NULL,
     "other formats never share such a texture"},
    {"channel-order", channel_order, "red and blue change places", NULL, NULL},
    {"clear-through-view", clear_through_view, "glClearTexImage of a view converts its value", NULL,
     "clears go through a framebuffer or a shader"},
    {"stencil-clear-mask", stencil_clear_mask, "a clear ignores the stencil's write mask", NULL,
     "masked clears are done by a shader"},
    {"clear-obeys-later-condition", clear_obeys_later_condition,
     "a clear is dropped with a later conditional draw", NULL, "on zink each clear is flushed"},
    {"srgb-image-store", srgb_image_store, "an sRGB texture is no shader image", NULL,
     "stores go through an integer view"},
    {"depth-alpha-swizzle", depth_alpha_swizzle, "the swizzle 0, 0, 0, R of a depth texture is ignored",
     "no-depth-alpha-swizzle", NULL},
    {"depth24-rounding", depth24_rounding, "a shader sees 24-bit depths inexactly", NULL,
     "a probe keeps shaders from moving them"},
    {"stale-uniforms", stale_uniforms, "a branch sees an earlier value of a uniform", NULL,
     "no shader of the backend's branches on uniforms alone"},
    {"empty-binding-hides-change", empty_binding_hides_change,
     "a dispatch keeps the last one's buffer if another binding is empty", "fill-bindings", NULL},
    {NULL, NULL, NULL, NULL, NULL},
};
