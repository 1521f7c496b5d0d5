#include "band.h"

// The most texels in one band. Its depths and its stencils then fit into the results buffer together.
#define BAND_TEXELS (RESULTS_SIZE_B / 4 / sizeof(struct texel))

enum txs_status band_for_each(struct host *host, const struct txs_binding *binding, struct texel_rect rect,
                              void (*work)(struct band *band, void *user), void *user)
{
    struct band band = {host,
                        binding,
                        .guest_format = binding->format,
                        .format = txs_describe_format(binding->format),
                        .flags = binding->flags,
                        .rect = rect};
    enum txs_status status = txs_gl_describe_texture(host->gl, binding->object, &band.texture);
    if (status != TXS_OK)
        return status;
    codec_init(&band.codec, band.format, &band.texture);
    band.rect.level += binding->level;
    band.rect.layer += binding->layer;
    for (uint32_t end_el = rect.y_el + rect.height_el; band.rect.y_el < end_el;) {
        band.rect.height_el = MIN((uint32_t)BAND_TEXELS / rect.width_el, end_el - band.rect.y_el);
        band.texel_count = (size_t)rect.width_el * band.rect.height_el;
        work(&band, user);
        band.rect.y_el += band.rect.height_el;
        band.first_texel += band.texel_count;
    }
    return host_check_gl(host);
}

struct shader_run band_describe_run(const struct band *band, enum shader_job job, GLenum target)
{
    return (struct shader_run){job, target, band->rect, .samples = band->texture.samples};
}

GLuint band_make_view(const struct band *band, GLenum *target)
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

GLuint band_make_framebuffer(const struct band *band, GLenum attachment, GLuint *view)
{
    GLenum target = band->texture.target;
    bool is_direct = band->rect.direct && band->codec.internal_format == band->texture.internal_format;
    *view = is_direct ? 0 : band_make_view(band, &target);
    GLuint texture = is_direct ? band->texture.name : *view;
    GLint level = is_direct ? (GLint)band->rect.level : 0;
    GLuint framebuffer;
    glCreateFramebuffers(1, &framebuffer);
    if (target == GL_TEXTURE_1D || target == GL_TEXTURE_2D || target == GL_TEXTURE_2D_MULTISAMPLE)
        glNamedFramebufferTexture(framebuffer, attachment, texture, level);
    else
        glNamedFramebufferTextureLayer(framebuffer, attachment, texture, level, (GLint)band->rect.layer);
    return framebuffer;
}

GLuint band_make_staging(const struct band *band)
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
