// The host's own GL calls, which put exact bits into a bound texture and read them back.
//
// Drivers may convert in colour pixel transfers (NVIDIA does, for NaNs and SNORM), so colours travel as
// integers. Reads go through the very object that texsync bound, nearly always by a shader.
#include "codec.h"

#include <math.h>

// The most texels in one pass, which keeps the shaders' buffer at the 16 MiB that every driver allows.
#define BAND_TEXELS (1U << 20)

// A band of rows in one slice of a GL texture.
struct band {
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
static GLuint make_view(const struct band *band, GLenum *target)
{
    GLenum whole = band->texture.target;
    bool is_1d = whole == GL_TEXTURE_1D || whole == GL_TEXTURE_1D_ARRAY;
    *target = whole == GL_TEXTURE_3D      ? GL_TEXTURE_3D
              : is_1d                     ? GL_TEXTURE_1D
              : band->texture.samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE
                                          : GL_TEXTURE_2D;
    GLuint view;
    glGenTextures(1, &view);
    glTextureView(view, *target, band->texture.name, band->codec.internal_format, band->rect.level, 1,
                  whole == GL_TEXTURE_3D ? 0 : band->rect.layer, 1);
    glTextureParameteriv(view, GL_TEXTURE_SWIZZLE_RGBA, (const GLint[]){GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA});
    return view;
}

static struct shader_run describe_run(const struct band *band, enum shader_job job, GLenum target)
{
    return (struct shader_run){job, target, band->rect, .samples = band->texture.samples};
}

static void read_texture(const struct band *band, GLuint texture, const struct shader_run *run,
                         struct texel *texels)
{
    struct host *host = band->host;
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

static void fetch(const struct band *band, enum shader_job job, GLint aspect, struct texel *texels)
{
    GLenum target;
    GLuint view = make_view(band, &target);
    glTextureParameteri(view, GL_DEPTH_STENCIL_TEXTURE_MODE, aspect);
    struct shader_run run = describe_run(band, job, target);
    read_texture(band, view, &run, texels);
    glDeleteTextures(1, &view);
}

// Returns a framebuffer with the slice attached. The caller deletes it, and `view`.
static GLuint attach_slice(const struct band *band, GLenum attachment, GLuint *view)
{
    GLenum target;
    GLuint framebuffer;
    *view = make_view(band, &target);
    glCreateFramebuffers(1, &framebuffer);
    if (target == GL_TEXTURE_3D)
        glNamedFramebufferTextureLayer(framebuffer, attachment, *view, 0, (GLint)band->rect.layer);
    else
        glNamedFramebufferTexture(framebuffer, attachment, *view, 0);
    return framebuffer;
}

// A plain texture as large as the band. The caller deletes it.
static GLuint make_staging(const struct band *band)
{
    GLuint staging;
    glCreateTextures(GL_TEXTURE_2D, 1, &staging);
    glTextureStorage2D(staging, 1, band->codec.internal_format, (GLsizei)band->rect.width_el,
                       (GLsizei)band->rect.height_el);
    glTextureParameteri(staging, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(staging, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    host_reset_transfers();
    glDisable(GL_SCISSOR_TEST);
    return staging;
}

// A fetch gives a float, which llvmpipe rounds too coarsely for 24 bits, and NVIDIA can download the wrong
// layer from a depth view. A blit has neither fault.
static void download_depth24(const struct band *band)
{
    GLuint textures[2] = {0, make_staging(band)};
    GLuint framebuffers[2] = {attach_slice(band, GL_DEPTH_STENCIL_ATTACHMENT, &textures[0])};
    glCreateFramebuffers(1, &framebuffers[1]);
    glNamedFramebufferTexture(framebuffers[1], GL_DEPTH_STENCIL_ATTACHMENT, textures[1], 0);
    GLint x = (GLint)band->rect.x_el;
    GLint y = (GLint)band->rect.y_el;
    GLint width = (GLint)band->rect.width_el;
    GLint height = (GLint)band->rect.height_el;
    glBlitNamedFramebuffer(framebuffers[0], framebuffers[1], x, y, x + width, y + height, 0, 0, width, height,
                           GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT, GL_NEAREST);

    g_autofree uint32_t *words = g_new0(uint32_t, band->texel_count);
    glGetTextureImage(textures[1], 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8,
                      (GLsizei)(band->texel_count * sizeof *words), words);
    for (size_t i = 0; i < band->texel_count; i++)
        codec_pack_depth24(&band->codec, words[i], band->to + i * sizeof *words);
    glDeleteFramebuffers(2, framebuffers);
    glDeleteTextures(2, textures);
}

static void sample_band(const struct band *band)
{
    const struct codec *codec = &band->codec;
    if (codec->transfer_type == GL_UNSIGNED_INT_24_8 && band->texture.samples <= 1) {
        download_depth24(band);
        return;
    }
    if (codec->transfer_format != GL_STENCIL_INDEX)
        fetch(band, codec->kind == CODEC_WORDS ? SHADER_FETCH_WORDS : SHADER_FETCH_FLOATS, GL_DEPTH_COMPONENT,
              band->texels);
    if (codec->kind == CODEC_DEPTH_STENCIL && codec->channels[STENCIL].bits) {
        g_autofree struct texel *stencil = g_new0(struct texel, band->texel_count);
        fetch(band, SHADER_FETCH_WORDS, GL_STENCIL_INDEX, stencil);
        for (size_t i = 0; i < band->texel_count; i++)
            band->texels[i].words[STENCIL] = stencil[i].words[0];
    }
    for (size_t i = 0; i < band->texel_count; i++)
        codec_pack(codec, band->texels[i], band->to + i * codec->el_size_B);
}

static float encode_srgb(float linear)
{
    return linear <= 0.0031308F ? linear * 12.92F : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
}

static void sample_rgba8_band(const struct band *band)
{
    struct shader_run run = describe_run(band, SHADER_SAMPLE, band->texture.target);
    static const GLenum sizes[] = {GL_TEXTURE_WIDTH, GL_TEXTURE_HEIGHT, GL_TEXTURE_DEPTH};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        glGetTextureLevelParameteriv(band->texture.name, (GLint)band->rect.level, sizes[i], &run.size_px[i]);
    read_texture(band, band->texture.name, &run, band->texels);

    // Samples can only be fetched, and a fetch always decodes. That spares alpha, wherever it is swizzled to.
    bool decoded = band->texture.samples > 1 && band->texture.internal_format == GL_SRGB8_ALPHA8;
    GLint swizzle[4];
    glGetTextureParameteriv(band->texture.name, GL_TEXTURE_SWIZZLE_RGBA, swizzle);
    g_assert(band->to);
    for (size_t i = 0; i < 4 * band->texel_count; i++) {
        float value = fminf(fmaxf(band->texels[i / 4].floats[i % 4], 0), 1);
        if (decoded && swizzle[i % 4] != GL_ALPHA)
            value = encode_srgb(value);
        band->to[i] = (uint8_t)lroundf(value * UINT8_MAX);
    }
}

static void run_with_elements(const struct band *band, const struct shader_run *run)
{
    for (size_t i = 0; i < band->texel_count; i++)
        band->texels[i] = codec_unpack(&band->codec, band->from + i * band->codec.el_size_B);
    host_run_shader(band->host, run, band->texels);
}

static void store_band(const struct band *band)
{
    GLenum target;
    GLuint view = make_view(band, &target);
    glBindImageTexture(0, view, 0, target == GL_TEXTURE_3D, 0, GL_WRITE_ONLY, band->codec.internal_format);
    struct shader_run run = describe_run(band, SHADER_STORE, target);
    run_with_elements(band, &run);
    glBindImageTexture(0, 0, 0, false, 0, GL_READ_ONLY, GL_R8);
    glDeleteTextures(1, &view);
}

// A shader cannot write stencil without an extension, but it can discard: one pass for each bit, after one
// with every bit, which clears.
static void render_stencil(const struct band *band)
{
    struct shader_run run = describe_run(band, SHADER_RENDER_WORDS, 0);
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_REPLACE, GL_REPLACE, GL_REPLACE);
    glStencilFunc(GL_ALWAYS, 0, UINT8_MAX);
    glStencilMask(UINT8_MAX);
    run_with_elements(band, &run);
    glStencilFunc(GL_ALWAYS, UINT8_MAX, UINT8_MAX);
    for (run.job = SHADER_RENDER_STENCIL_BIT; run.stencil_bit < 8; run.stencil_bit++) {
        glStencilMask(1U << run.stencil_bit);
        host_run_shader(band->host, &run, band->texels);
    }
    glStencilMask(UINT8_MAX);
    glDisable(GL_STENCIL_TEST);
}

static void render_depth_stencil(const struct band *band)
{
    if (band->codec.channels[STENCIL].bits)
        render_stencil(band);
    if (!band->codec.channels[DEPTH].bits)
        return;
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(true);
    struct shader_run run = describe_run(band, SHADER_RENDER_DEPTH, 0);
    run_with_elements(band, &run);
    glDisable(GL_DEPTH_TEST);
}

// The backend may leave fixed-function state as its own draws need it.
static void reset_draw_state(const struct band *band)
{
    static const GLenum unwanted[] = {GL_BLEND,        GL_DITHER,      GL_SCISSOR_TEST,    GL_DEPTH_TEST,
                                      GL_STENCIL_TEST, GL_SAMPLE_MASK, GL_FRAMEBUFFER_SRGB};
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        glDisable(unwanted[i]);
    glEnable(GL_MULTISAMPLE);
    glColorMask(true, true, true, true);
    glViewport(0, 0, (GLsizei)(band->rect.x_el + band->rect.width_el),
               (GLsizei)(band->rect.y_el + band->rect.height_el));
}

static void render_band(const struct band *band)
{
    const struct codec *codec = &band->codec;
    GLenum attachment = codec->kind != CODEC_DEPTH_STENCIL           ? GL_COLOR_ATTACHMENT0
                        : codec->transfer_format == GL_DEPTH_STENCIL ? GL_DEPTH_STENCIL_ATTACHMENT
                        : codec->transfer_format == GL_STENCIL_INDEX ? GL_STENCIL_ATTACHMENT
                                                                     : GL_DEPTH_ATTACHMENT;
    GLuint view;
    GLuint framebuffer = attach_slice(band, attachment, &view);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
    reset_draw_state(band);

    struct shader_run run =
        describe_run(band, codec->kind == CODEC_WORDS ? SHADER_RENDER_WORDS : SHADER_RENDER_FLOATS, 0);
    if (codec->kind == CODEC_DEPTH_STENCIL)
        render_depth_stencil(band);
    else
        run_with_elements(band, &run);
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

static void upload_depth_stencil(const struct band *band)
{
    const struct codec *codec = &band->codec;
    uint8_t *bytes = (uint8_t *)band->texels;
    for (size_t at = 0; at < band->texel_count * codec->el_size_B; at += codec->el_size_B)
        codec_pack_transfer(codec, band->from + at, bytes + at);

    GLuint name = band->texture.name;
    GLenum target = band->texture.target;
    GLint level = (GLint)band->rect.level;
    GLint x = (GLint)band->rect.x_el;
    GLint y = (GLint)(target == GL_TEXTURE_1D_ARRAY ? band->rect.layer : band->rect.y_el);
    GLsizei width = (GLsizei)band->rect.width_el;
    GLsizei height = (GLsizei)band->rect.height_el;
    host_reset_transfers();
    if (target == GL_TEXTURE_1D)
        glTextureSubImage1D(name, level, x, width, codec->transfer_format, codec->transfer_type, bytes);
    else if (target == GL_TEXTURE_2D || target == GL_TEXTURE_1D_ARRAY)
        glTextureSubImage2D(name, level, x, y, width, height, codec->transfer_format, codec->transfer_type,
                            bytes);
    else
        glTextureSubImage3D(name, level, x, y, (GLint)band->rect.layer, width, height, 1,
                            codec->transfer_format, codec->transfer_type, bytes);
}

// An image copy reaches the formats that cannot be rendered to as well.
static void copy_words(const struct band *band)
{
    const struct codec *codec = &band->codec;
    const struct texel_rect *rect = &band->rect;
    GLsizei width = (GLsizei)rect->width_el;
    GLsizei height = (GLsizei)rect->height_el;
    GLuint staging = make_staging(band);
    glTextureSubImage2D(staging, 0, 0, 0, width, height, codec->transfer_format, codec->transfer_type,
                        band->from);
    glCopyImageSubData(staging, GL_TEXTURE_2D, 0, 0, 0, 0, band->texture.name, band->texture.target,
                       (GLint)rect->level, (GLint)rect->x_el, (GLint)rect->y_el, (GLint)rect->layer, width,
                       height, 1);
    glDeleteTextures(1, &staging);
}

static void draw_band(const struct band *band)
{
    if (band->texture.samples > 1 || band->codec.kind == CODEC_CHANNELS)
        render_band(band);
    else if (band->codec.kind == CODEC_DEPTH_STENCIL)
        upload_depth_stencil(band);
    else
        copy_words(band);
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

static enum txs_status in_bands(struct band band, const struct txs_binding *binding,
                                void (*work)(const struct band *band))
{
    enum txs_status status = txs_gl_describe_texture(band.host->gl, binding->object, &band.texture);
    if (status != TXS_OK)
        return status;
    codec_init(&band.codec, txs_describe_format(binding->format), &band.texture);
    // llvmpipe can let a read overtake a draw. Elsewhere this wait could hide a missing barrier.
    if (band.to && g_str_has_prefix((const char *)glGetString(GL_RENDERER), "llvmpipe"))
        glFinish();
    struct texel_rect *rect = &band.rect;
    rect->level += binding->level;
    rect->layer += binding->layer;
    uint32_t end_el = rect->y_el + rect->height_el;
    uint32_t band_el = MIN(rect->height_el, BAND_TEXELS / rect->width_el);
    size_t band_B = (size_t)band_el * rect->width_el * (work == sample_rgba8_band ? 4 : band.codec.el_size_B);
    band.texels = g_new(struct texel, (size_t)band_el * rect->width_el);
    for (; rect->y_el < end_el; rect->y_el += band_el) {
        rect->height_el = MIN(band_el, end_el - rect->y_el);
        band.texel_count = (size_t)rect->width_el * rect->height_el;
        work(&band);
        if (band.from)
            band.from += band_B;
        else
            band.to += band_B;
    }
    g_free(band.texels);
    return check_gl(band.host);
}

enum txs_status host_draw(struct host *host, const struct txs_binding *target, struct texel_rect rect,
                          const void *bits)
{
    return in_bands((struct band){host, .rect = rect, .from = bits}, target, draw_band);
}

enum txs_status host_store(struct host *host, const struct txs_binding *image, struct texel_rect rect,
                           const void *bits)
{
    return in_bands((struct band){host, .rect = rect, .from = bits}, image, store_band);
}

enum txs_status host_sample(struct host *host, const struct txs_binding *texture, struct texel_rect rect,
                            void *bits)
{
    enum txs_status status = in_bands((struct band){host, .rect = rect, .to = bits}, texture, sample_band);
    if (status == TXS_OK)
        host_drop_unused_bytes(texture->format, bits,
                               (size_t)txs_describe_format(texture->format)->el_size_B * rect.width_el *
                                   rect.height_el);
    return status;
}

enum txs_status host_sample_rgba8(struct host *host, const struct txs_binding *texture,
                                  struct texel_rect rect, uint8_t *rgba)
{
    return in_bands((struct band){host, .rect = rect, .to = rgba}, texture, sample_rgba8_band);
}
