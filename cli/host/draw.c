// Puts exact bits into a bound texture, as the emulator's draws and image stores would.
#include "band.h"
#include "blocks.h"

#include <texsync/gl_bind.h>

static const uint8_t *first_element(const struct band *band, const uint8_t *bits)
{
    return bits + band->first_texel * band->codec.el_size_B;
}

static struct texel *unpack(const struct band *band, const uint8_t *bits)
{
    struct texel *texels = g_new(struct texel, band->texel_count);
    for (size_t i = 0; i < band->texel_count; i++)
        texels[i] = codec_unpack(&band->codec, first_element(band, bits) + i * band->codec.el_size_B);
    return texels;
}

static void store_band(struct band *band, void *bits)
{
    GLenum target;
    GLuint view = band_make_view(band, &target);
    glBindImageTexture(0, view, 0, target == GL_TEXTURE_3D, 0, GL_WRITE_ONLY, band->codec.internal_format);
    struct shader_run run = band_describe_run(band, SHADER_STORE, target);
    g_autofree struct texel *texels = unpack(band, bits);
    host_run_writer(band->host, &run, texels);
    glBindImageTexture(0, 0, 0, false, 0, GL_READ_ONLY, GL_R8);
    glDeleteTextures(1, &view);
}

// Without an extension a shader cannot write stencil, but it can discard. So a first pass clears the stencil,
// and then one pass for each bit discards the samples that lack it.
static void render_stencil(const struct band *band, const struct texel *texels)
{
    struct shader_run run = band_describe_run(band, SHADER_RENDER_WORDS, 0);
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_REPLACE, GL_REPLACE, GL_REPLACE);
    glStencilFunc(GL_ALWAYS, 0, UINT8_MAX);
    glStencilMask(UINT8_MAX);
    host_run_writer(band->host, &run, texels);
    glStencilFunc(GL_ALWAYS, UINT8_MAX, UINT8_MAX);
    for (run.job = SHADER_RENDER_STENCIL_BIT; run.stencil_bit < 8; run.stencil_bit++) {
        glStencilMask(1U << run.stencil_bit);
        host_run_writer(band->host, &run, texels);
    }
    glStencilMask(UINT8_MAX);
    glDisable(GL_STENCIL_TEST);
}

static void render_depth_stencil(const struct band *band, const struct texel *texels)
{
    if (band->codec.channels[STENCIL].bits)
        render_stencil(band, texels);
    if (!band->codec.channels[DEPTH].bits)
        return;
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthMask(true);
    struct shader_run run = band_describe_run(band, SHADER_RENDER_DEPTH, 0);
    host_run_writer(band->host, &run, texels);
    glDisable(GL_DEPTH_TEST);
}

void host_reset_draw_state(void)
{
    static const GLenum unwanted[] = {GL_BLEND,        GL_DITHER,      GL_SCISSOR_TEST,    GL_DEPTH_TEST,
                                      GL_STENCIL_TEST, GL_SAMPLE_MASK, GL_FRAMEBUFFER_SRGB};
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        glDisable(unwanted[i]);
    glEnable(GL_MULTISAMPLE);
    glColorMask(true, true, true, true);
    glStencilMask(UINT8_MAX);
}

// Binds the slice as a renderer would, by the backend's framebuffers.
static bool bind_as_target(const struct band *band)
{
    struct txs_binding target = *band->binding;
    target.level = band->rect.level;
    target.layer = band->rect.layer;
    target.layer_count = 1;
    bool is_depth = band->codec.kind == CODEC_DEPTH_STENCIL;
    return band->rect.direct && band->texture.samples == 1 &&
           band->codec.internal_format == band->texture.internal_format &&
           txs_gl_bind_targets(band->host->gl, &target, !is_depth, is_depth ? &target : NULL, NULL) == TXS_OK;
}

static void render_band(const struct band *band, const uint8_t *bits)
{
    const struct codec *codec = &band->codec;
    GLenum attachment = codec->kind != CODEC_DEPTH_STENCIL           ? GL_COLOR_ATTACHMENT0
                        : codec->transfer_format == GL_DEPTH_STENCIL ? GL_DEPTH_STENCIL_ATTACHMENT
                        : codec->transfer_format == GL_STENCIL_INDEX ? GL_STENCIL_ATTACHMENT
                                                                     : GL_DEPTH_ATTACHMENT;
    GLuint view = 0;
    GLuint framebuffer = 0;
    if (!bind_as_target(band)) {
        framebuffer = band_make_framebuffer(band, attachment, &view);
        glBindFramebuffer(GL_DRAW_FRAMEBUFFER, framebuffer);
        txs_gl_forget_bindings(band->host->gl, TXS_GL_STATE_DRAW);
    }
    host_reset_draw_state();
    glViewport(0, 0, (GLsizei)(band->rect.x_el + band->rect.width_el),
               (GLsizei)(band->rect.y_el + band->rect.height_el));

    struct texel *texels = unpack(band, bits);
    struct shader_run run =
        band_describe_run(band, codec->kind == CODEC_WORDS ? SHADER_RENDER_WORDS : SHADER_RENDER_FLOATS, 0);
    if (codec->kind == CODEC_DEPTH_STENCIL)
        render_depth_stencil(band, texels);
    else
        host_run_writer(band->host, &run, texels);
    g_free(texels);
    glDeleteFramebuffers(1, &framebuffer);
    glDeleteTextures(1, &view);
}

static void upload_depth_stencil(const struct band *band, const uint8_t *bits)
{
    const struct codec *codec = &band->codec;
    g_autofree uint8_t *bytes = g_malloc(band->texel_count * codec->el_size_B);
    for (size_t at = 0; at < band->texel_count * codec->el_size_B; at += codec->el_size_B)
        codec_pack_transfer(codec, first_element(band, bits) + at, bytes + at);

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

// This uses an image copy, which also works for formats that cannot be rendered to.
static void copy_words(const struct band *band, const uint8_t *bits)
{
    const struct codec *codec = &band->codec;
    const struct texel_rect *rect = &band->rect;
    GLsizei width = (GLsizei)rect->width_el;
    GLsizei height = (GLsizei)rect->height_el;
    GLuint staging = band_make_staging(band);
    glTextureSubImage2D(staging, 0, 0, 0, width, height, codec->transfer_format, codec->transfer_type,
                        first_element(band, bits));
    glCopyImageSubData(staging, GL_TEXTURE_2D, 0, 0, 0, 0, band->texture.name, band->texture.target,
                       (GLint)rect->level, (GLint)rect->x_el, (GLint)rect->y_el, (GLint)rect->layer, width,
                       height, 1);
    glDeleteTextures(1, &staging);
}

// Whether a fragment shader can give the bound object any of the band's texels. 24-bit depths may be rounded.
static bool renders_exactly(const struct band *band)
{
    const struct codec *codec = &band->codec;
    return codec->internal_format == band->texture.internal_format && codec->el_size_B != 12 &&
           codec->transfer_type != GL_UNSIGNED_INT_24_8;
}

static void draw_band(struct band *band, void *bits)
{
    if (band->rect.direct && codec_suits_floats(band->format))
        codec_init_channels(&band->codec, band->format, &band->texture);
    if (band->texture.samples > 1 || band->codec.kind == CODEC_CHANNELS ||
        (band->rect.direct && renders_exactly(band)))
        render_band(band, bits);
    else if (band->codec.kind == CODEC_DEPTH_STENCIL)
        upload_depth_stencil(band, bits);
    else
        copy_words(band, bits);
}

static enum txs_status write_texels(struct host *host, const struct txs_binding *binding,
                                    struct texel_rect rect, void (*write_band)(struct band *band, void *bits),
                                    const void *bits)
{
    struct blocks blocks;
    if (!blocks_find(&blocks, binding, rect, txs_describe_format(binding->format)->el_size_B))
        return band_for_each(host, binding, rect, write_band, (void *)(uintptr_t)bits);
    g_autofree uint8_t *texels = g_malloc(blocks_host_size_B(&blocks));
    blocks_spread(&blocks, texels, bits);
    g_autoptr(GArray) parts = blocks_list_parts(&blocks);
    enum txs_status status = TXS_OK;
    for (guint i = 0; i < parts->len && status == TXS_OK; i++) {
        struct texel_rect part = g_array_index(parts, struct texel_rect, i);
        g_autofree uint8_t *cropped = blocks_crop(&blocks, texels, &part);
        status = band_for_each(host, binding, part, write_band, cropped);
    }
    return status;
}

enum txs_status host_draw(struct host *host, const struct txs_binding *target, struct texel_rect rect,
                          const void *bits)
{
    return write_texels(host, target, rect, draw_band, bits);
}

enum txs_status host_store(struct host *host, const struct txs_binding *image, struct texel_rect rect,
                           const void *bits)
{
    return write_texels(host, image, rect, store_band, bits);
}
