// The host's own GL calls, which put exact bits into a bound texture and read them back.
//
// Drivers may convert in colour pixel transfers (NVIDIA does, for NaNs and SNORM), so colours travel as
// integers. Reads go through the very object that texsync bound, nearly always by a shader.
#include "codec.h"

#include <math.h>

// The most texels in one pass, which keeps the shaders' buffer at the 16 MiB that every driver allows.
#define BAND_TEXELS (1U << 20)

// A band of rows in one slice of a GL texture.
struct slice {
    struct host *host;
    struct txs_gl_texture texture;
    struct codec codec;
    struct texel_rect rect;
    size_t texel_count;
    struct texel *texels; // Room for each.
    const uint8_t *from;
    uint8_t *to;
};

// A view of just the slice, or of its level if that is a volume. The caller deletes it.
static GLuint make_view(const struct slice *slice, GLenum *target)
{
    GLenum whole = slice->texture.target;
    bool is_1d = whole == GL_TEXTURE_1D || whole == GL_TEXTURE_1D_ARRAY;
    *target = whole == GL_TEXTURE_3D       ? GL_TEXTURE_3D
              : is_1d                      ? GL_TEXTURE_1D
              : slice->texture.samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE
                                           : GL_TEXTURE_2D;
    GLuint view;
    glGenTextures(1, &view);
    glTextureView(view, *target, slice->texture.name, slice->codec.internal_format, slice->rect.level, 1,
                  whole == GL_TEXTURE_3D ? 0 : slice->rect.layer, 1);
    glTextureParameteriv(view, GL_TEXTURE_SWIZZLE_RGBA, (const GLint[]){GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA});
    return view;
}

static struct shader_run describe_run(const struct slice *slice, enum shader_job job, GLenum target)
{
    return (struct shader_run){job, target, slice->rect, .samples = slice->texture.samples};
}

static void read_texture(const struct slice *slice, GLuint texture, const struct shader_run *run,
                         struct texel *texels)
{
    struct host *host = slice->host;
    if (!host->nearest_sampler) {
        glCreateSamplers(1, &host->nearest_sampler);
        glSamplerParameteri(host->nearest_sampler, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
        glSamplerParameteri(host->nearest_sampler, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        if (GLEW_EXT_texture_sRGB_decode)
            glSamplerParameteri(host->nearest_sampler, GL_TEXTURE_SRGB_DECODE_EXT, GL_SKIP_DECODE_EXT);
    }
    glBindTextureUnit(0, texture);
    glBindSampler(0, host->nearest_sampler);
    host_run_shader(host, run, texels);
    glBindSampler(0, 0);
    glBindTextureUnit(0, 0);
}

static void fetch(const struct slice *slice, enum shader_job job, GLint aspect, struct texel *texels)
{
    GLenum target;
    GLuint view = make_view(slice, &target);
    glTextureParameteri(view, GL_DEPTH_STENCIL_TEXTURE_MODE, aspect);
    struct shader_run run = describe_run(slice, job, target);
    read_texture(slice, view, &run, texels);
    glDeleteTextures(1, &view);
}

// Returns a framebuffer with the slice attached. The caller deletes it, and `view`.
static GLuint attach_slice(const struct slice *slice, GLenum attachment, GLuint *view)
{
    GLenum target;
    GLuint framebuffer;
    *view = make_view(slice, &target);
    glCreateFramebuffers(1, &framebuffer);
    if (target == GL_TEXTURE_3D)
        glNamedFramebufferTextureLayer(framebuffer, attachment, *view, 0, (GLint)slice->rect.layer);
    else
        glNamedFramebufferTexture(framebuffer, attachment, *view, 0);
    return framebuffer;
}

// A plain texture as large as the band. The caller deletes it.
static GLuint make_staging(const struct slice *slice)
{
    GLuint staging;
    glCreateTextures(GL_TEXTURE_2D, 1, &staging);
    glTextureStorage2D(staging, 1, slice->codec.internal_format, (GLsizei)slice->rect.width_el,
                       (GLsizei)slice->rect.height_el);
    glTextureParameteri(staging, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(staging, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    host_reset_transfers();
    glDisable(GL_SCISSOR_TEST);
    return staging;
}

// A fetch gives a float, which llvmpipe rounds too coarsely for 24 bits, and NVIDIA can download the wrong
// layer from a depth view. A blit has neither fault.
static void download_depth24(const struct slice *slice)
{
    GLuint textures[2] = {0, make_staging(slice)};
    GLuint framebuffers[2] = {attach_slice(slice, GL_DEPTH_STENCIL_ATTACHMENT, &textures[0])};
    glCreateFramebuffers(1, &framebuffers[1]);
    glNamedFramebufferTexture(framebuffers[1], GL_DEPTH_STENCIL_ATTACHMENT, textures[1], 0);
    GLint x = (GLint)slice->rect.x_el;
    GLint y = (GLint)slice->rect.y_el;
    GLint width = (GLint)slice->rect.width_el;
    GLint height = (GLint)slice->rect.height_el;
    glBlitNamedFramebuffer(framebuffers[0], framebuffers[1], x, y, x + width, y + height, 0, 0, width, height,
                           GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT, GL_NEAREST);

    g_autofree uint32_t *words = g_new0(uint32_t, slice->texel_count);
    glGetTextureImage(textures[1], 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8,
                      (GLsizei)(slice->texel_count * sizeof *words), words);
    for (size_t i = 0; i < slice->texel_count; i++)
        codec_pack_depth24(&slice->codec, words[i], slice->to + i * sizeof *words);
    glDeleteFramebuffers(2, framebuffers);
    glDeleteTextures(2, textures);
}

static void sample_band(const struct slice *slice)
{
    const struct codec *codec = &slice->codec;
    if (codec->transfer_type == GL_UNSIGNED_INT_24_8 && slice->texture.samples <= 1) {
        download_depth24(slice);
        return;
    }
    if (codec->transfer_format != GL_STENCIL_INDEX)
        fetch(slice, codec->kind == CODEC_WORDS ? SHADER_FETCH_WORDS : SHADER_FETCH_FLOATS,
              GL_DEPTH_COMPONENT, slice->texels);
    if (codec->kind == CODEC_DEPTH_STENCIL && codec->channels[1].bits) {
        g_autofree struct texel *stencil = g_new0(struct texel, slice->texel_count);
        fetch(slice, SHADER_FETCH_WORDS, GL_STENCIL_INDEX, stencil);
        for (size_t i = 0; i < slice->texel_count; i++)
            slice->texels[i].words[1] = stencil[i].words[0];
    }
    for (size_t i = 0; i < slice->texel_count; i++)
        codec_pack(codec, slice->texels[i], slice->to + i * codec->el_size_B);
}

static float encode_srgb(float linear)
{
    return linear <= 0.0031308F ? linear * 12.92F : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
}

static void sample_rgba8_band(const struct slice *slice)
{
    struct shader_run run = describe_run(slice, SHADER_SAMPLE, slice->texture.target);
    static const GLenum sizes[] = {GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        glGetTextureLevelParameteriv(slice->texture.name, (GLint)slice->rect.level, sizes[i],
                                     &run.size_px[i]);
    read_texture(slice, slice->texture.name, &run, slice->texels);

    // Samples can only be fetched, and a fetch always decodes.
    bool decoded = slice->texture.samples > 1 && slice->texture.internal_format == GL_SRGB8_ALPHA8;
    g_assert(slice->to);
    for (size_t i = 0; i < 4 * slice->texel_count; i++) {
        float value = fminf(fmaxf(slice->texels[i / 4].floats[i % 4], 0), 1);
        slice->to[i] = (uint8_t)lroundf((decoded && i % 4 < 3 ? encode_srgb(value) : value) * UINT8_MAX);
    }
}

static void run_with_elements(const struct slice *slice, const struct shader_run *run)
{
    for (size_t i = 0; i < slice->texel_count; i++)
        slice->texels[i] = codec_unpack(&slice->codec, slice->from + i * slice->codec.el_size_B);
    host_run_shader(slice->host, run, slice->texels);
}

static void store_band(const struct slice *slice)
{
    GLenum target;
    GLuint view = make_view(slice, &target);
    glBindImageTexture(0, view, 0, target == GL_TEXTURE_3D, 0, GL_WRITE_ONLY, slice->codec.internal_format);
    struct shader_run run = describe_run(slice, SHADER_STORE, target);
    run_with_elements(slice, &run);
    glBindImageTexture(0, 0, 0, false, 0, GL_READ_ONLY, GL_R8);
    glDeleteTextures(1, &view);
}

// A shader cannot write stencil without an extension, but it can discard: one pass for each bit, after one
// with every bit, which clears.
static void render_stencil(const struct slice *slice)
{
    struct shader_run run = describe_run(slice, SHADER_RENDER_WORDS, 0);
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_REPLACE, GL_REPLACE, GL_REPLACE);
    glStencilFunc(GL_ALWAYS, 0, UINT8_MAX);
    glStencilMask(UINT8_MAX);
    run_with_elements(slice, &run);
    glStencilFunc(GL_ALWAYS, UINT8_MAX, UINT8_MAX);
    for (run.job = SHADER_RENDER_STENCIL_BIT; run.stencil_bit < 8; run.stencil_bit++) {
        glStencilMask(1U << run.stencil_bit);
        host_run_shader(slice->host, &run, slice->texels);
    }
    glStencilMask(UINT8_MAX);
    glDisable(GL_STENCIL_TEST);
}

static void render_depth_stencil(const struct slice *slice)
{
    if (slice->codec.channels[1].bits)
        render_stencil(slice);
    if (!slice->codec.channels[0].bits)
        return;
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(true);
    struct shader_run run = describe_run(slice, SHADER_RENDER_DEPTH, 0);
    run_with_elements(slice, &run);
    glDisable(GL_DEPTH_TEST);
}

// The backend may leave fixed-function state as its own draws need it.
static void reset_draw_state(const struct slice *slice)
{
    static const GLenum unwanted[] = {GL_BLEND,        GL_DITHER,      GL_SCISSOR_TEST,    GL_DEPTH_TEST,
                                      GL_STENCIL_TEST, GL_SAMPLE_MASK, GL_FRAMEBUFFER_SRGB};
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        glDisable(unwanted[i]);
    glEnable(GL_MULTISAMPLE);
    glColorMask(true, true, true, true);
    glViewport(0, 0, (GLsizei)(slice->rect.x_el + slice->rect.width_el),
               (GLsizei)(slice->rect.y_el + slice->rect.height_el));
}

static void render_band(const struct slice *slice)
{
    const struct codec *codec = &slice->codec;
    GLenum attachment = codec->kind != CODEC_DEPTH_STENCIL           ? GL_COLOR_ATTACHMENT0
                        : codec->transfer_format == GL_DEPTH_STENCIL ? GL_DEPTH_STENCIL_ATTACHMENT
                        : codec->transfer_format == GL_STENCIL_INDEX ? GL_STENCIL_ATTACHMENT
                                                                     : GL_DEPTH_ATTACHMENT;
    GLuint view;
    GLuint framebuffer = attach_slice(slice, attachment, &view);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    reset_draw_state(slice);

    struct shader_run run =
        describe_run(slice, codec->kind == CODEC_WORDS ? SHADER_RENDER_WORDS : SHADER_RENDER_FLOATS, 0);
    if (codec->kind == CODEC_DEPTH_STENCIL)
        render_depth_stencil(slice);
    else
        run_with_elements(slice, &run);
    glDeleteFramebuffers(1, &framebuffer);
    glDeleteTextures(1, &view);
}

void host_reset_transfers(void)
{
    static const GLenum zeroed[] = {GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
                                    GL_UNPACK_SKIP_ROWS,  GL_UNPACK_SKIP_IMAGES,  GL_PACK_ROW_LENGTH,
                                    GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS,    GL_PACK_SKIP_ROWS,
                                    GL_PACK_SKIP_IMAGES};
    for (size_t i = 0; i < G_N_ELEMENTS(zeroed); i++)
        glPixelStorei(zeroed[i], 0);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
}

static void upload_depth_stencil(const struct slice *slice)
{
    const struct codec *codec = &slice->codec;
    uint8_t *bytes = (uint8_t *)slice->texels;
    for (size_t at = 0; at < slice->texel_count * codec->el_size_B; at += codec->el_size_B)
        codec_pack_transfer(codec, slice->from + at, bytes + at);

    GLuint name = slice->texture.name;
    GLenum target = slice->texture.target;
    GLint level = (GLint)slice->rect.level;
    GLint x = (GLint)slice->rect.x_el;
    GLint y = (GLint)(target == GL_TEXTURE_1D_ARRAY ? slice->rect.layer : slice->rect.y_el);
    GLsizei width = (GLsizei)slice->rect.width_el;
    GLsizei height = (GLsizei)slice->rect.height_el;
    host_reset_transfers();
    if (target == GL_TEXTURE_1D)
        glTextureSubImage1D(name, level, x, width, codec->transfer_format, codec->transfer_type, bytes);
    else if (target == GL_TEXTURE_2D || target == GL_TEXTURE_1D_ARRAY)
        glTextureSubImage2D(name, level, x, y, width, height, codec->transfer_format, codec->transfer_type,
                            bytes);
    else
        glTextureSubImage3D(name, level, x, y, (GLint)slice->rect.layer, width, height, 1,
                            codec->transfer_format, codec->transfer_type, bytes);
}

// An image copy reaches the formats that cannot be rendered to as well.
static void copy_words(const struct slice *slice)
{
    const struct codec *codec = &slice->codec;
    const struct texel_rect *rect = &slice->rect;
    GLsizei width = (GLsizei)rect->width_el;
    GLsizei height = (GLsizei)rect->height_el;
    GLuint staging = make_staging(slice);
    glTextureSubImage2D(staging, 0, 0, 0, width, height, codec->transfer_format, codec->transfer_type,
                        slice->from);
    glCopyImageSubData(staging, GL_TEXTURE_2D, 0, 0, 0, 0, slice->texture.name, slice->texture.target,
                       (GLint)rect->level, (GLint)rect->x_el, (GLint)rect->y_el, (GLint)rect->layer, width,
                       height, 1);
    glDeleteTextures(1, &staging);
}

static void draw_band(const struct slice *slice)
{
    if (slice->texture.samples > 1 || slice->codec.kind == CODEC_CHANNELS)
        render_band(slice);
    else if (slice->codec.kind == CODEC_DEPTH_STENCIL)
        upload_depth_stencil(slice);
    else
        copy_words(slice);
}

static enum txs_status check_gl(const struct host *host)
{
    GLenum error = glGetError();
    if (error == GL_NO_ERROR)
        return TXS_OK;
    enum txs_status status = error == GL_OUT_OF_MEMORY ? TXS_ERR_NO_GPU_MEMORY : TXS_ERR_BACKEND;
    g_autofree char *message = g_strdup_printf("the host's own calls raised GL error 0x%04x", error);
    host->log.write(host->log.user, status, message);
    return status;
}

static enum txs_status in_bands(struct slice slice, const struct txs_binding *binding,
                                void (*work)(const struct slice *slice))
{
    enum txs_status status = txs_gl_describe_texture(slice.host->gl, binding->object, &slice.texture);
    if (status != TXS_OK)
        return status;
    codec_init(&slice.codec, txs_describe_format(binding->format), &slice.texture);
    // llvmpipe can let a read overtake a draw. Elsewhere this wait could hide a missing barrier.
    if (slice.to && g_str_has_prefix((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        glFinish();
    struct texel_rect *rect = &slice.rect;
    rect->level += binding->level;
    rect->layer += binding->layer;
    uint32_t end_el = rect->y_el + rect->height_el;
    uint32_t band_el = MIN(rect->height_el, BAND_TEXELS / rect->width_el);
    size_t band_B =
        (size_t)band_el * rect->width_el * (work == sample_rgba8_band ? 4 : slice.codec.el_size_B);
    slice.texels = g_new(struct texel, (size_t)band_el * rect->width_el);
    for (; rect->y_el < end_el; rect->y_el += band_el) {
        rect->height_el = MIN(band_el, end_el - rect->y_el);
        slice.texel_count = (size_t)rect->width_el * rect->height_el;
        work(&slice);
        if (slice.from)
            slice.from += band_B;
        else
            slice.to += band_B;
    }
    g_free(slice.texels);
    return check_gl(slice.host);
}

enum txs_status host_draw(struct host *host, const struct txs_binding *target, struct texel_rect rect,
                          const void *bits)
{
    return in_bands((struct slice){host, .rect = rect, .from = bits}, target, draw_band);
}

enum txs_status host_store(struct host *host, const struct txs_binding *image, struct texel_rect rect,
                           const void *bits)
{
    return in_bands((struct slice){host, .rect = rect, .from = bits}, image, store_band);
}

enum txs_status host_sample(struct host *host, const struct txs_binding *texture, struct texel_rect rect,
                            void *bits)
{
    enum txs_status status = in_bands((struct slice){host, .rect = rect, .to = bits}, texture, sample_band);
    if (status == TXS_OK)
        host_drop_unused_bytes(texture->format, bits,
                               (size_t)txs_describe_format(texture->format)->el_size_B * rect.width_el *
                                   rect.height_el);
    return status;
}

enum txs_status host_sample_rgba8(struct host *host, const struct txs_binding *texture,
                                  struct texel_rect rect, uint8_t *rgba)
{
    return in_bands((struct slice){host, .rect = rect, .to = rgba}, texture, sample_rgba8_band);
}
