// Decodes blocks into a storage: ASTC by our kernel or by libastcenc, BC1 to BC3 by our kernel, and the rest,
// which OpenGL 4.5 has in 2D at least, by sampling a temporary texture.
#include "gpu/backend_gl/decode.h"

#include "decode_astc.comp.h"
#include "decode_s3tc.comp.h"
#include "decode_sampled.comp.h"
#include "shims/astc_codec.h"

#include <stdio.h>
#include <stdlib.h>

// Bounds the temporary memory of an upload, and keeps its blocks within any driver's storage-buffer size.
#define MAX_BAND_TEXELS (8U << 20)

// As in decode.glsl and decode_sampled.comp.
#define WORKGROUP_SIZE_EL 8
enum uniform {
    UNIFORM_ORIGIN,
    UNIFORM_SIZE_PX,
    UNIFORM_SIZE_EL,
    UNIFORM_FOOTPRINT,
    UNIFORM_FIRST,
};
enum packing {
    PACK_UNORM8,
    PACK_UNORM16,
    PACK_SNORM16,
    PACK_HALF,
};

// Rows of blocks of one slice, or the same rows of several. The size in pixels ends at the level's edge.
struct band {
    struct txs_gl_storage *storage;
    uint32_t level;
    uint32_t slice;
    uint32_t slice_count;
    uint32_t x_px;
    uint32_t y_px;
    uint32_t width_px;
    uint32_t height_px;
    uint32_t width_el;
    uint32_t height_el;
    GLuint buffer;
    struct txs_range blocks;
};

enum txs_format txs_gl_decoded_format(enum txs_format format)
{
    // Drivers interpolate BC4 and BC5 to more than 8 bits, and EAC has 11.
    switch (format) {
    case TXS_FORMAT_BC4_UNORM:
    case TXS_FORMAT_EAC_R11_UNORM:
        return TXS_FORMAT_R16_UNORM;
    case TXS_FORMAT_BC4_SNORM:
    case TXS_FORMAT_EAC_R11_SNORM:
        return TXS_FORMAT_R16_SNORM;
    case TXS_FORMAT_BC5_UNORM:
    case TXS_FORMAT_EAC_R11G11_UNORM:
        return TXS_FORMAT_R16G16_UNORM;
    case TXS_FORMAT_BC5_SNORM:
    case TXS_FORMAT_EAC_R11G11_SNORM:
        return TXS_FORMAT_R16G16_SNORM;
    case TXS_FORMAT_BC6H_UFLOAT:
    case TXS_FORMAT_BC6H_SFLOAT:
        return TXS_FORMAT_R16G16B16A16_SFLOAT;
    default:
        return txs_describe_format(format)->numeric == TXS_NUMERIC_SRGB ? TXS_FORMAT_R8G8B8A8_SRGB
                                                                        : TXS_FORMAT_R8G8B8A8_UNORM;
    }
}

static enum txs_status run_kernel(struct txs_gl_queue *queue, const struct band *band, const char *source,
                                  uint32_t first_B, uint32_t variant)
{
    struct txs_gl_storage *storage = band->storage;
    GLenum target = txs_gl_raw_target(storage);
    const char *image = target == GL_TEXTURE_1D_ARRAY ? "1DArray"
                        : target == GL_TEXTURE_3D     ? "3D"
                                                      : "2DArray";
    char defines[128];
    snprintf(defines, sizeof defines, "#define IMAGE uimage%s\n#define PLACE %s\n#define VARIANT %uu", image,
             target == GL_TEXTURE_1D_ARRAY ? "xz" : "xyz", variant);
    TXS_TRY(txs_gl_use_kernel(queue, source, defines));
    glBindImageTexture(0, txs_gl_raw_view(queue->gl, storage), (GLint)band->level, GL_TRUE, 0, GL_WRITE_ONLY,
                       txs_gl_raw_format(storage->plan.host_el_size_B).internal_format);
    queue->changed_state |= TXS_GL_STATE_IMAGES;
    glUniform3ui(UNIFORM_ORIGIN, band->x_px, band->y_px, band->slice);
    glUniform2ui(UNIFORM_SIZE_PX, band->width_px, band->height_px);
    glUniform2ui(UNIFORM_SIZE_EL, band->width_el, band->height_el);
    glUniform2ui(UNIFORM_FOOTPRINT, storage->info->block_width_px, storage->info->block_height_px);
    glUniform1ui(UNIFORM_FIRST, first_B);
    txs_gl_dispatch(txs_div_up32(band->width_el, WORKGROUP_SIZE_EL),
                    txs_div_up32(band->height_el, WORKGROUP_SIZE_EL), band->slice_count);
    return TXS_OK;
}

static enum txs_status decode_by_kernel(struct txs_gl_queue *queue, const struct band *band,
                                        const char *source, uint32_t variant)
{
    uint32_t first_B = 0;
    TXS_TRY(txs_gl_bind_bytes(queue, 0, band->buffer, band->blocks, &first_B));
    return run_kernel(queue, band, source, first_B, variant);
}

static enum packing packing_of(enum txs_format format)
{
    const struct txs_format_info *host = txs_describe_format(txs_gl_decoded_format(format));
    if (host->numeric == TXS_NUMERIC_SFLOAT)
        return PACK_HALF;
    if (host->numeric == TXS_NUMERIC_SNORM)
        return PACK_SNORM16;
    return host->components[0].bits == 16 ? PACK_UNORM16 : PACK_UNORM8;
}

static enum txs_status decode_by_driver(struct txs_gl_queue *queue, const struct band *band)
{
    // Texels must stay sRGB-encoded, so they are sampled as the linear twin, which is one format earlier.
    const struct txs_format_info *info = band->storage->info;
    enum txs_format format = band->storage->desc.format - (info->numeric == TXS_NUMERIC_SRGB);
    GLenum internal_format = txs_gl_format(format, TXS_TARGET_2D).internal_format;
    GLsizei width_px = (GLsizei)(band->width_el * info->block_width_px);
    GLsizei height_px = (GLsizei)(band->height_el * info->block_height_px * band->slice_count);

    GLuint texture = 0;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, internal_format, width_px, height_px);
    txs_gl_set_unpack(queue, band->buffer);
    glCompressedTextureSubImage2D(texture, 0, 0, 0, width_px, height_px, internal_format,
                                  (GLsizei)band->blocks.size_B,
                                  (const void *)(uintptr_t)band->blocks.address);
    txs_gl_bind_texture(queue, 0, texture);
    enum txs_status status = run_kernel(queue, band, decode_sampled_comp, 0, packing_of(format));
    glDeleteTextures(1, &texture);
    return status;
}

#ifdef TXS_HAVE_ASTCENC

struct txs_gl_decoder {
    struct txs_astc_codec *codecs[TXS_FORMAT_COUNT]; // Each is opened on first use.
};

static struct txs_astc_codec *find_codec(struct txs_gl *gl, enum txs_format format)
{
    if (!gl->decoder)
        gl->decoder = calloc(1, sizeof *gl->decoder);
    if (!gl->decoder)
        return NULL;
    if (!gl->decoder->codecs[format])
        gl->decoder->codecs[format] = txs_astc_open(txs_describe_format(format), false);
    return gl->decoder->codecs[format];
}

static void write_texels(struct txs_gl_queue *queue, const struct band *band, const uint32_t *texels)
{
    GLuint view = txs_gl_raw_view(queue->gl, band->storage);
    txs_gl_set_unpack(queue, 0);
    if (txs_gl_raw_target(band->storage) == GL_TEXTURE_1D_ARRAY)
        glTextureSubImage2D(view, (GLint)band->level, (GLint)band->x_px, (GLint)band->slice,
                            (GLsizei)band->width_px, 1, GL_RED_INTEGER, GL_UNSIGNED_INT, texels);
    else
        glTextureSubImage3D(view, (GLint)band->level, (GLint)band->x_px, (GLint)band->y_px,
                            (GLint)band->slice, (GLsizei)band->width_px, (GLsizei)band->height_px, 1,
                            GL_RED_INTEGER, GL_UNSIGNED_INT, texels);
}

static enum txs_status decode_by_library(struct txs_gl_queue *queue, const struct band *band)
{
    struct txs_astc_codec *codec = find_codec(queue->gl, band->storage->desc.format);
    size_t count = (size_t)band->width_px * band->height_px;
    uint32_t *texels = codec ? malloc(count * sizeof *texels + band->blocks.size_B) : NULL;
    if (!texels)
        return txs_fail(&queue->gl->params.log, TXS_ERR_NO_MEMORY, "no memory to decode %ux%u texels of %s",
                        band->width_px, band->height_px, band->storage->info->name);
    // Not through the buffer's mapping, which would miss earlier commands that write the buffer.
    void *blocks = texels + count;
    glGetNamedBufferSubData(band->buffer, (GLintptr)band->blocks.address, (GLsizeiptr)band->blocks.size_B,
                            blocks);
    enum txs_status status = TXS_OK;
    if (txs_astc_decode(codec, texels, band->width_px, band->height_px, blocks, band->blocks.size_B))
        write_texels(queue, band, texels);
    else
        status = txs_fail(&queue->gl->params.log, TXS_ERR_BACKEND, "libastcenc refused %ux%u texels of %s",
                          band->width_px, band->height_px, band->storage->info->name);
    free(texels);
    return status;
}

#endif

void txs_gl_decoder_destroy(struct txs_gl *gl)
{
#ifdef TXS_HAVE_ASTCENC
    for (size_t i = 0; gl->decoder && i < TXS_LENGTH(gl->decoder->codecs); i++)
        txs_astc_close(gl->decoder->codecs[i]);
#endif
    free(gl->decoder);
    gl->decoder = NULL;
}

static bool uses_library(const struct txs_gl *gl, const struct txs_format_info *info)
{
    return info->family == TXS_FAMILY_ASTC && !gl->routes[TXS_GL_ASTC_COMPUTE];
}

static enum txs_status decode_band(struct txs_gl_queue *queue, const struct band *band)
{
    enum txs_format format = band->storage->desc.format;
    const struct txs_format_info *info = band->storage->info;
    if (format >= TXS_FORMAT_BC1_RGB_UNORM && format <= TXS_FORMAT_BC3_SRGB)
        return decode_by_kernel(queue, band, decode_s3tc_comp, (format - TXS_FORMAT_BC1_RGB_UNORM) / 2);
    if (info->family != TXS_FAMILY_ASTC)
        return decode_by_driver(queue, band);
#ifdef TXS_HAVE_ASTCENC
    if (uses_library(queue->gl, info))
        return decode_by_library(queue, band);
#endif
    return decode_by_kernel(queue, band, decode_astc_comp, info->numeric == TXS_NUMERIC_SRGB);
}

// The texels of `count` blocks from the texel `first_px` on, along one axis of a level.
static uint32_t span_px(uint32_t first_px, uint32_t count, uint32_t block_px, uint32_t base_px,
                        uint32_t level)
{
    return txs_min32(count * block_px, txs_max32(base_px >> level, 1) - first_px);
}

enum txs_status txs_gl_decode(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                              const struct txs_region *to, const struct txs_gl_place *from)
{
    const struct txs_format_info *info = storage->info;
    uint32_t band_height_el = MAX_BAND_TEXELS / (to->width_el * info->block_width_px * info->block_height_px);
    // Small slices go together, one below the other, since a dispatch costs more than one of them.
    uint32_t stack_height_el = txs_min32(band_height_el, queue->gl->limits.size_px / info->block_height_px);
    uint32_t most_slices = uses_library(queue->gl, info) ? 1 : txs_max32(stack_height_el / to->height_el, 1);
    struct band band = {
        .storage = storage,
        .level = to->level,
        .x_px = to->x_el * info->block_width_px,
        .width_el = to->width_el,
        .buffer = from->buffer,
        .blocks.address = from->offset_B,
    };
    band.width_px =
        span_px(band.x_px, band.width_el, info->block_width_px, storage->desc.width_px, to->level);
    for (band.slice = to->slice; band.slice < to->slice + to->slice_count; band.slice += band.slice_count) {
        band.slice_count = txs_min32(most_slices, to->slice + to->slice_count - band.slice);
        for (uint32_t row = 0; row < to->height_el; row += band.height_el) {
            band.y_px = (to->y_el + row) * info->block_height_px;
            band.height_el = txs_min32(band_height_el, to->height_el - row);
            band.height_px =
                span_px(band.y_px, band.height_el, info->block_height_px, storage->desc.height_px, to->level);
            band.blocks.size_B =
                (uint64_t)band.width_el * band.height_el * band.slice_count * info->el_size_B;
            TXS_TRY(decode_band(queue, &band));
            band.blocks.address += band.blocks.size_B;
        }
    }
    return TXS_OK;
}
