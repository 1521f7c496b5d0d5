// Decodes blocks into a storage: ASTC by our kernel or by libastcenc, BC1 to BC3 by our kernel, and the rest,
// which OpenGL 4.5 has in 2D at least, by sampling a temporary texture. On request recompress.c takes
// ASTC instead.
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include "shims/astc_codec.h"

#include <stdlib.h>

// Bounds the temporary memory of an upload, and keeps its blocks within any driver's storage-buffer size.
#define MAX_BAND_TEXELS (8U << 20)

// A workgroup takes a tile. A large one, of so many blocks each way, keeps all its invocations busy.
#define LARGE_TILE_EL 8
// Small tiles spread a small band over the whole GPU, which is then done sooner. recompress_astc.comp knows
// no other size.
#define SMALL_TILE_WIDTH_PX 32
#define SMALL_TILE_HEIGHT_PX 8
#define SMALL_BAND_TEXELS (512 * 512)

// As in tile.glsl.
struct arguments {
    GLuint origin_px[3];
    GLuint first_B;
    GLuint size_px[2];
    GLuint size_el[2];
    GLuint footprint_px[2];
    GLuint tile_size_px[2];
    GLuint variant;
    GLuint first_output_B;
    GLuint first_tile_row; // These two count the rows of workgroups in a dispatch of several levels.
    GLuint end_tile_row;
};

// As in decode_sampled.comp.
enum packing {
    PACK_UNORM8,
    PACK_UNORM16,
    PACK_SNORM16,
    PACK_HALF,
};

static enum txs_format plain_format(enum txs_format format)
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

enum txs_format txs_gl_decoded_format(const struct txs_gl *gl, const struct txs_storage_desc *desc)
{
    const struct txs_format_info *info = txs_describe_format(desc->format);
    enum txs_format bc7 = info->numeric == TXS_NUMERIC_SRGB ? TXS_FORMAT_BC7_SRGB : TXS_FORMAT_BC7_UNORM;
    bool recompresses = gl->routes[TXS_GL_RECOMPRESS_ASTC] && info->family == TXS_FAMILY_ASTC &&
                        txs_gl_is_native(gl, bc7, desc->target) && !(desc->flags & TXS_STORAGE_DESC_OFF_GRID);
    return recompresses ? bc7 : plain_format(desc->format);
}

static struct arguments arguments_of(const struct txs_gl_band *band, struct txs_gl_decode_job job,
                                     bool has_small_tiles)
{
    const struct txs_format_info *info = band->storage->info;
    return (struct arguments){
        .origin_px = {band->x_px, band->y_px, band->slice},
        .first_B = job.first_B,
        .size_px = {band->width_px, band->height_px},
        .size_el = {band->width_el, band->height_el},
        .footprint_px = {info->block_width_px, info->block_height_px},
        .tile_size_px = {has_small_tiles ? SMALL_TILE_WIDTH_PX : LARGE_TILE_EL * info->block_width_px,
                         has_small_tiles ? SMALL_TILE_HEIGHT_PX : LARGE_TILE_EL * info->block_height_px},
        .variant = job.variant,
        .first_output_B = job.first_output_B,
    };
}

// The bands have the same number of slices.
static void dispatch(struct txs_gl_queue *queue, struct arguments *bands, uint32_t count,
                     uint32_t slice_count)
{
    uint32_t columns = 0;
    uint32_t rows = 0;
    for (struct arguments *band = bands; band < bands + count; band++) {
        columns = txs_max32(columns, txs_div_up32(band->size_px[0], band->tile_size_px[0]));
        band->first_tile_row = rows;
        band->end_tile_row = rows += txs_div_up32(band->size_px[1], band->tile_size_px[1]);
    }
    // Shader stores are not ordered after earlier reads, such as the host's sampling of the old texels.
    if (!queue->decoding.is_under_way)
        glMemoryBarrier(GL_SHADER_IMAGE_ACCESS_BARRIER_BIT | GL_SHADER_STORAGE_BARRIER_BIT);
    queue->decoding.is_under_way = true;
    glUniform4uiv(0, (GLsizei)(count * sizeof *bands / sizeof(GLuint[4])), (const GLuint *)bands);
    glDispatchCompute(columns, rows, slice_count);
}

void txs_gl_dispatch_band(struct txs_gl_queue *queue, const struct txs_gl_band *band,
                          struct txs_gl_decode_job job)
{
    bool has_small_tiles = txs_gl_is_recompressed(&band->storage->plan) ||
                           band->width_px * band->height_px * band->slice_count <= SMALL_BAND_TEXELS;
    struct arguments arguments = arguments_of(band, job, has_small_tiles);
    dispatch(queue, &arguments, 1, band->slice_count);
}

// A barrier makes the GPU wait for the kernel, and even for one block that takes 15 µs (NVIDIA H100). So the
// levels of a texture share one.
enum txs_status txs_gl_finish_decoding(struct txs_gl_queue *queue)
{
    if (!queue->decoding.is_under_way)
        return TXS_OK;
    queue->decoding.is_under_way = false;
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return txs_gl_store_recompressed(queue);
}

static enum txs_status store_texels(struct txs_gl_queue *queue, const struct txs_gl_band *band,
                                    enum txs_gl_shader shader, struct txs_gl_decode_job job)
{
    struct txs_gl_storage *storage = band->storage;
    TXS_TRY(txs_gl_use_program(queue, (struct txs_gl_variant){shader, .to = txs_gl_shape_of(storage)}));
    txs_gl_bind_output(queue, 0, storage, band->level);
    txs_gl_dispatch_band(queue, band, job);
    return TXS_OK;
}

static enum txs_status decode_by_kernel(struct txs_gl_queue *queue, const struct txs_gl_band *band,
                                        enum txs_gl_shader shader, uint32_t variant)
{
    struct txs_gl_decode_job job = {.variant = variant};
    TXS_TRY(txs_gl_bind_bytes(queue, 0, band->buffer, band->blocks, &job.first_B));
    return store_texels(queue, band, shader, job);
}

static enum packing packing_of(enum txs_format format)
{
    const struct txs_format_info *host = txs_describe_format(plain_format(format));
    if (host->numeric == TXS_NUMERIC_SFLOAT)
        return PACK_HALF;
    if (host->numeric == TXS_NUMERIC_SNORM)
        return PACK_SNORM16;
    return host->components[0].bits == 16 ? PACK_UNORM16 : PACK_UNORM8;
}

static enum txs_status decode_by_driver(struct txs_gl_queue *queue, const struct txs_gl_band *band)
{
    // Texels must stay sRGB-encoded, so they are sampled in the linear format, which comes just before in the
    // enum.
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
    enum txs_status status = store_texels(queue, band, TXS_GL_DECODE_SAMPLED,
                                          (struct txs_gl_decode_job){.variant = packing_of(format)});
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

static void write_texels(struct txs_gl_queue *queue, const struct txs_gl_band *band, const uint32_t *texels)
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

static enum txs_status decode_by_library(struct txs_gl_queue *queue, const struct txs_gl_band *band)
{
    struct txs_astc_codec *codec = find_codec(queue->gl, band->storage->desc.format);
    size_t count = (size_t)band->width_px * band->height_px;
    uint32_t *texels = codec ? malloc(count * sizeof *texels + band->blocks.size_B) : NULL;
    if (!texels)
        return txs_fail(&queue->gl->params.log, TXS_ERR_NO_MEMORY, "no memory to decode %ux%u texels of %s",
                        band->width_px, band->height_px, band->storage->info->name);
    // The blocks are fetched by a GL call. The buffer's mapping would miss queued commands that write it.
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

static bool uses_library(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    return storage->info->family == TXS_FAMILY_ASTC && !gl->routes[TXS_GL_ASTC_COMPUTE] &&
           !txs_gl_is_recompressed(&storage->plan);
}

static enum txs_status decode_band(struct txs_gl_queue *queue, const struct txs_gl_band *band)
{
    enum txs_format format = band->storage->desc.format;
    const struct txs_format_info *info = band->storage->info;
    if (format >= TXS_FORMAT_BC1_RGB_UNORM && format <= TXS_FORMAT_BC3_SRGB)
        return decode_by_kernel(queue, band, TXS_GL_DECODE_S3TC, (format - TXS_FORMAT_BC1_RGB_UNORM) / 2);
    if (info->family != TXS_FAMILY_ASTC)
        return decode_by_driver(queue, band);
    if (txs_gl_is_recompressed(&band->storage->plan))
        return txs_gl_recompress(queue, band);
#ifdef TXS_HAVE_ASTCENC
    if (uses_library(queue->gl, band->storage))
        return decode_by_library(queue, band);
#endif
    return decode_by_kernel(queue, band, TXS_GL_DECODE_ASTC, info->numeric == TXS_NUMERIC_SRGB);
}

// Counts the texels that `count` blocks cover from the texel `first_px` on, along one axis of a level.
static uint32_t span_px(uint32_t first_px, uint32_t count, uint32_t block_px, uint32_t base_px,
                        uint32_t level)
{
    return txs_min32(count * block_px, txs_max32(base_px >> level, 1) - first_px);
}

static struct txs_gl_band whole_band(struct txs_gl_storage *storage, const struct txs_region *to,
                                     const struct txs_gl_place *from)
{
    const struct txs_format_info *info = storage->info;
    uint32_t x_px = to->x_el * info->block_width_px;
    uint32_t y_px = to->y_el * info->block_height_px;
    return (struct txs_gl_band){
        .storage = storage,
        .level = to->level,
        .slice = to->slice,
        .slice_count = to->slice_count,
        .x_px = x_px,
        .y_px = y_px,
        .width_px = span_px(x_px, to->width_el, info->block_width_px, storage->desc.width_px, to->level),
        .height_px = span_px(y_px, to->height_el, info->block_height_px, storage->desc.height_px, to->level),
        .width_el = to->width_el,
        .height_el = to->height_el,
        .buffer = from->buffer,
        .blocks = {from->offset_B,
                   (uint64_t)to->width_el * to->height_el * to->slice_count * info->el_size_B},
    };
}

bool txs_gl_can_decode_with_others(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                   const struct txs_region *to)
{
    const struct txs_format_info *info = storage->info;
    return storage->plan.decoded && info->family == TXS_FAMILY_ASTC && gl->routes[TXS_GL_ASTC_COMPUTE] &&
           !txs_gl_is_recompressed(&storage->plan) && txs_gl_shape_of(storage) == TXS_GL_2D_ARRAY &&
           (uint64_t)to->width_el * info->block_width_px * to->height_el * info->block_height_px *
                   to->slice_count <=
               SMALL_BAND_TEXELS;
}

void txs_gl_dispatch_levels(struct txs_gl_queue *queue, const struct txs_gl_levels *levels,
                            const uint32_t *firsts_B)
{
    struct arguments bands[TXS_GL_MOST_LEVELS_AT_ONCE];
    for (uint32_t i = 0; i < levels->count; i++) {
        const struct txs_gl_band band = whole_band(levels->storage, &levels->regions[i], &levels->places[i]);
        const struct txs_gl_decode_job job = {firsts_B[i],
                                              .variant = band.storage->info->numeric == TXS_NUMERIC_SRGB};
        bands[i] = arguments_of(&band, job, true);
    }
    dispatch(queue, bands, levels->count, levels->regions[0].slice_count);
}

static enum txs_status decode_bands(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *to, const struct txs_gl_place *from)
{
    const struct txs_format_info *info = storage->info;
    uint32_t row_texels = to->width_el * info->block_width_px * info->block_height_px;
    uint32_t band_height_el = (uint32_t)txs_round_down(MAX_BAND_TEXELS / row_texels, TXS_UPLOAD_GRID_EL);
    // Small slices are stacked in one dispatch, since a dispatch costs more than such a slice.
    uint32_t stack_height_el = txs_min32(band_height_el, queue->gl->limits.size_px / info->block_height_px);
    uint32_t most_slices =
        uses_library(queue->gl, storage) ? 1 : txs_max32(stack_height_el / to->height_el, 1);
    struct txs_gl_band band = whole_band(storage, to, from);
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

enum txs_status txs_gl_decode(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                              const struct txs_region *to, const struct txs_gl_place *from)
{
    if (txs_gl_is_recompressed(&storage->plan))
        TXS_TRY(txs_gl_check_bc7_edges(queue->gl, storage, to));
    enum txs_status status = decode_bands(queue, storage, to, from);
    // A device buffer may be scratch memory that is about to be written again.
    enum txs_status finished = from->mapping ? TXS_OK : txs_gl_finish_decoding(queue);
    return status == TXS_OK ? finished : status;
}
