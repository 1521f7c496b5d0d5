// Which host format holds each guest format, and what follows from that for a storage.
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"

// The classes of table 8.22 in the OpenGL 4.5 specification, and those of EXT_texture_compression_s3tc.
enum view_class {
    NO_VIEWS,
    BITS_8,
    BITS_16,
    BITS_32,
    BITS_64,
    BITS_96,
    BITS_128,
    DXT1_RGB,
    DXT1_RGBA,
    DXT3,
    DXT5,
    RGTC1,
    RGTC2,
    BPTC_FLOAT,
    BPTC_UNORM,
    VIEW_CLASS_COUNT,
};

#define PLAIN(internal, format, type, class)                                                                 \
    {                                                                                                        \
        GL_##internal, GL_##format, GL_##type, class, 0, false                                               \
    }
// GL has no storage with blue first, so the bits stay where they are and sampling swizzles them.
#define SWAPPED(internal, type)                                                                              \
    {                                                                                                        \
        GL_##internal, GL_RGBA, GL_##type, BITS_32, 0, true                                                  \
    }
#define CONVERTED(internal, format, type, class, how)                                                        \
    {                                                                                                        \
        GL_##internal, GL_##format, GL_##type, class, TXS_GL_CONVERT_##how, false                            \
    }
#define BLOCKS(internal, class)                                                                              \
    {                                                                                                        \
        GL_COMPRESSED_##internal, 0, 0, class, 0, false                                                      \
    }
#define ASTC(size, footprint)                                                                                \
    [TXS_FORMAT_ASTC_##size##_UNORM] = BLOCKS(RGBA_ASTC_##footprint##_KHR, NO_VIEWS),                        \
    [TXS_FORMAT_ASTC_##size##_SRGB] = BLOCKS(SRGB8_ALPHA8_ASTC_##footprint##_KHR, NO_VIEWS)

static const struct txs_gl_format formats[TXS_FORMAT_COUNT] = {
    [TXS_FORMAT_R8_UNORM] = PLAIN(R8, RED, UNSIGNED_BYTE, BITS_8),
    [TXS_FORMAT_R8_SNORM] = PLAIN(R8_SNORM, RED, BYTE, BITS_8),
    [TXS_FORMAT_R8_UINT] = PLAIN(R8UI, RED_INTEGER, UNSIGNED_BYTE, BITS_8),
    [TXS_FORMAT_R8_SINT] = PLAIN(R8I, RED_INTEGER, BYTE, BITS_8),
    [TXS_FORMAT_R8G8_UNORM] = PLAIN(RG8, RG, UNSIGNED_BYTE, BITS_16),
    [TXS_FORMAT_R8G8_SNORM] = PLAIN(RG8_SNORM, RG, BYTE, BITS_16),
    [TXS_FORMAT_R8G8_UINT] = PLAIN(RG8UI, RG_INTEGER, UNSIGNED_BYTE, BITS_16),
    [TXS_FORMAT_R8G8_SINT] = PLAIN(RG8I, RG_INTEGER, BYTE, BITS_16),
    [TXS_FORMAT_R8G8B8A8_UNORM] = PLAIN(RGBA8, RGBA, UNSIGNED_BYTE, BITS_32),
    [TXS_FORMAT_R8G8B8A8_SNORM] = PLAIN(RGBA8_SNORM, RGBA, BYTE, BITS_32),
    [TXS_FORMAT_R8G8B8A8_UINT] = PLAIN(RGBA8UI, RGBA_INTEGER, UNSIGNED_BYTE, BITS_32),
    [TXS_FORMAT_R8G8B8A8_SINT] = PLAIN(RGBA8I, RGBA_INTEGER, BYTE, BITS_32),
    [TXS_FORMAT_R8G8B8A8_SRGB] = PLAIN(SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, BITS_32),
    // Core OpenGL has sRGB only with three or four components.
    [TXS_FORMAT_R8_SRGB] = CONVERTED(SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, BITS_32, WIDEN),
    [TXS_FORMAT_R8G8_SRGB] = CONVERTED(SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, BITS_32, WIDEN),
    [TXS_FORMAT_R8A8_SRGB] = CONVERTED(SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE, BITS_32, WIDEN),
    [TXS_FORMAT_B8G8R8A8_UNORM] = SWAPPED(RGBA8, UNSIGNED_BYTE),
    [TXS_FORMAT_B8G8R8A8_SRGB] = SWAPPED(SRGB8_ALPHA8, UNSIGNED_BYTE),
    [TXS_FORMAT_R16_UNORM] = PLAIN(R16, RED, UNSIGNED_SHORT, BITS_16),
    [TXS_FORMAT_R16_SNORM] = PLAIN(R16_SNORM, RED, SHORT, BITS_16),
    [TXS_FORMAT_R16_UINT] = PLAIN(R16UI, RED_INTEGER, UNSIGNED_SHORT, BITS_16),
    [TXS_FORMAT_R16_SINT] = PLAIN(R16I, RED_INTEGER, SHORT, BITS_16),
    [TXS_FORMAT_R16_SFLOAT] = PLAIN(R16F, RED, HALF_FLOAT, BITS_16),
    [TXS_FORMAT_R16G16_UNORM] = PLAIN(RG16, RG, UNSIGNED_SHORT, BITS_32),
    [TXS_FORMAT_R16G16_SNORM] = PLAIN(RG16_SNORM, RG, SHORT, BITS_32),
    [TXS_FORMAT_R16G16_UINT] = PLAIN(RG16UI, RG_INTEGER, UNSIGNED_SHORT, BITS_32),
    [TXS_FORMAT_R16G16_SINT] = PLAIN(RG16I, RG_INTEGER, SHORT, BITS_32),
    [TXS_FORMAT_R16G16_SFLOAT] = PLAIN(RG16F, RG, HALF_FLOAT, BITS_32),
    [TXS_FORMAT_R16G16B16A16_UNORM] = PLAIN(RGBA16, RGBA, UNSIGNED_SHORT, BITS_64),
    [TXS_FORMAT_R16G16B16A16_SNORM] = PLAIN(RGBA16_SNORM, RGBA, SHORT, BITS_64),
    [TXS_FORMAT_R16G16B16A16_UINT] = PLAIN(RGBA16UI, RGBA_INTEGER, UNSIGNED_SHORT, BITS_64),
    [TXS_FORMAT_R16G16B16A16_SINT] = PLAIN(RGBA16I, RGBA_INTEGER, SHORT, BITS_64),
    [TXS_FORMAT_R16G16B16A16_SFLOAT] = PLAIN(RGBA16F, RGBA, HALF_FLOAT, BITS_64),
    [TXS_FORMAT_R32_UINT] = PLAIN(R32UI, RED_INTEGER, UNSIGNED_INT, BITS_32),
    [TXS_FORMAT_R32_SINT] = PLAIN(R32I, RED_INTEGER, INT, BITS_32),
    [TXS_FORMAT_R32_SFLOAT] = PLAIN(R32F, RED, FLOAT, BITS_32),
    [TXS_FORMAT_R32G32_UINT] = PLAIN(RG32UI, RG_INTEGER, UNSIGNED_INT, BITS_64),
    [TXS_FORMAT_R32G32_SINT] = PLAIN(RG32I, RG_INTEGER, INT, BITS_64),
    [TXS_FORMAT_R32G32_SFLOAT] = PLAIN(RG32F, RG, FLOAT, BITS_64),
    [TXS_FORMAT_R32G32B32_UINT] = PLAIN(RGB32UI, RGB_INTEGER, UNSIGNED_INT, BITS_96),
    [TXS_FORMAT_R32G32B32_SINT] = PLAIN(RGB32I, RGB_INTEGER, INT, BITS_96),
    [TXS_FORMAT_R32G32B32_SFLOAT] = PLAIN(RGB32F, RGB, FLOAT, BITS_96),
    [TXS_FORMAT_R32G32B32A32_UINT] = PLAIN(RGBA32UI, RGBA_INTEGER, UNSIGNED_INT, BITS_128),
    [TXS_FORMAT_R32G32B32A32_SINT] = PLAIN(RGBA32I, RGBA_INTEGER, INT, BITS_128),
    [TXS_FORMAT_R32G32B32A32_SFLOAT] = PLAIN(RGBA32F, RGBA, FLOAT, BITS_128),
    [TXS_FORMAT_R4G4_UNORM] = CONVERTED(RG8, RG, UNSIGNED_BYTE, BITS_16, NIBBLES),
    [TXS_FORMAT_A4B4G4R4_UNORM] = PLAIN(RGBA4, RGBA, UNSIGNED_SHORT_4_4_4_4_REV, NO_VIEWS),
    [TXS_FORMAT_B5G6R5_UNORM] = PLAIN(RGB565, RGB, UNSIGNED_SHORT_5_6_5_REV, NO_VIEWS),
    [TXS_FORMAT_R5G6B5_UNORM] = PLAIN(RGB565, RGB, UNSIGNED_SHORT_5_6_5, NO_VIEWS),
    [TXS_FORMAT_A1B5G5R5_UNORM] = PLAIN(RGB5_A1, RGBA, UNSIGNED_SHORT_1_5_5_5_REV, NO_VIEWS),
    [TXS_FORMAT_A1R5G5B5_UNORM] = PLAIN(RGB5_A1, BGRA, UNSIGNED_SHORT_1_5_5_5_REV, NO_VIEWS),
    [TXS_FORMAT_R5G5B5A1_UNORM] = PLAIN(RGB5_A1, RGBA, UNSIGNED_SHORT_5_5_5_1, NO_VIEWS),
    [TXS_FORMAT_A2B10G10R10_UNORM] = PLAIN(RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV, BITS_32),
    [TXS_FORMAT_A2B10G10R10_UINT] = PLAIN(RGB10_A2UI, RGBA_INTEGER, UNSIGNED_INT_2_10_10_10_REV, BITS_32),
    [TXS_FORMAT_A2R10G10B10_UNORM] = SWAPPED(RGB10_A2, UNSIGNED_INT_2_10_10_10_REV),
    [TXS_FORMAT_B10G11R11_UFLOAT] = PLAIN(R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV, BITS_32),
    [TXS_FORMAT_E5B9G9R9_UFLOAT] = PLAIN(RGB9_E5, RGB, UNSIGNED_INT_5_9_9_9_REV, BITS_32),
    [TXS_FORMAT_S8_UINT] = PLAIN(STENCIL_INDEX8, STENCIL_INDEX, UNSIGNED_BYTE, NO_VIEWS),
    [TXS_FORMAT_D16_UNORM] = PLAIN(DEPTH_COMPONENT16, DEPTH_COMPONENT, UNSIGNED_SHORT, NO_VIEWS),
    [TXS_FORMAT_D32_SFLOAT] = CONVERTED(DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT, NO_VIEWS, FLOAT_DEPTH),
    [TXS_FORMAT_D24_UNORM_S8_UINT] = PLAIN(DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8, NO_VIEWS),
    [TXS_FORMAT_S8_UINT_D24_UNORM] =
        CONVERTED(DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8, NO_VIEWS, ROTATE),
    // The stencil holds this format's 8 unused bits.
    [TXS_FORMAT_X8_D24_UNORM] =
        CONVERTED(DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8, NO_VIEWS, ROTATE),
    [TXS_FORMAT_D32_SFLOAT_S8_UINT] =
        CONVERTED(DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV, NO_VIEWS, FLOAT_DEPTH),
    [TXS_FORMAT_BC1_RGB_UNORM] = BLOCKS(RGB_S3TC_DXT1_EXT, DXT1_RGB),
    [TXS_FORMAT_BC1_RGB_SRGB] = BLOCKS(SRGB_S3TC_DXT1_EXT, DXT1_RGB),
    [TXS_FORMAT_BC1_RGBA_UNORM] = BLOCKS(RGBA_S3TC_DXT1_EXT, DXT1_RGBA),
    [TXS_FORMAT_BC1_RGBA_SRGB] = BLOCKS(SRGB_ALPHA_S3TC_DXT1_EXT, DXT1_RGBA),
    [TXS_FORMAT_BC2_UNORM] = BLOCKS(RGBA_S3TC_DXT3_EXT, DXT3),
    [TXS_FORMAT_BC2_SRGB] = BLOCKS(SRGB_ALPHA_S3TC_DXT3_EXT, DXT3),
    [TXS_FORMAT_BC3_UNORM] = BLOCKS(RGBA_S3TC_DXT5_EXT, DXT5),
    [TXS_FORMAT_BC3_SRGB] = BLOCKS(SRGB_ALPHA_S3TC_DXT5_EXT, DXT5),
    [TXS_FORMAT_BC4_UNORM] = BLOCKS(RED_RGTC1, RGTC1),
    [TXS_FORMAT_BC4_SNORM] = BLOCKS(SIGNED_RED_RGTC1, RGTC1),
    [TXS_FORMAT_BC5_UNORM] = BLOCKS(RG_RGTC2, RGTC2),
    [TXS_FORMAT_BC5_SNORM] = BLOCKS(SIGNED_RG_RGTC2, RGTC2),
    [TXS_FORMAT_BC6H_UFLOAT] = BLOCKS(RGB_BPTC_UNSIGNED_FLOAT, BPTC_FLOAT),
    [TXS_FORMAT_BC6H_SFLOAT] = BLOCKS(RGB_BPTC_SIGNED_FLOAT, BPTC_FLOAT),
    [TXS_FORMAT_BC7_UNORM] = BLOCKS(RGBA_BPTC_UNORM, BPTC_UNORM),
    [TXS_FORMAT_BC7_SRGB] = BLOCKS(SRGB_ALPHA_BPTC_UNORM, BPTC_UNORM),
    [TXS_FORMAT_ETC2_R8G8B8_UNORM] = BLOCKS(RGB8_ETC2, NO_VIEWS),
    [TXS_FORMAT_ETC2_R8G8B8_SRGB] = BLOCKS(SRGB8_ETC2, NO_VIEWS),
    [TXS_FORMAT_ETC2_R8G8B8A1_UNORM] = BLOCKS(RGB8_PUNCHTHROUGH_ALPHA1_ETC2, NO_VIEWS),
    [TXS_FORMAT_ETC2_R8G8B8A1_SRGB] = BLOCKS(SRGB8_PUNCHTHROUGH_ALPHA1_ETC2, NO_VIEWS),
    [TXS_FORMAT_ETC2_R8G8B8A8_UNORM] = BLOCKS(RGBA8_ETC2_EAC, NO_VIEWS),
    [TXS_FORMAT_ETC2_R8G8B8A8_SRGB] = BLOCKS(SRGB8_ALPHA8_ETC2_EAC, NO_VIEWS),
    [TXS_FORMAT_EAC_R11_UNORM] = BLOCKS(R11_EAC, NO_VIEWS),
    [TXS_FORMAT_EAC_R11_SNORM] = BLOCKS(SIGNED_R11_EAC, NO_VIEWS),
    [TXS_FORMAT_EAC_R11G11_UNORM] = BLOCKS(RG11_EAC, NO_VIEWS),
    [TXS_FORMAT_EAC_R11G11_SNORM] = BLOCKS(SIGNED_RG11_EAC, NO_VIEWS),
    ASTC(4X4, 4x4),
    ASTC(5X4, 5x4),
    ASTC(5X5, 5x5),
    ASTC(6X5, 6x5),
    ASTC(6X6, 6x6),
    ASTC(8X5, 8x5),
    ASTC(8X6, 8x6),
    ASTC(8X8, 8x8),
    ASTC(10X5, 10x5),
    ASTC(10X6, 10x6),
    ASTC(10X8, 10x8),
    ASTC(10X10, 10x10),
    ASTC(12X10, 12x10),
    ASTC(12X12, 12x12),
};

struct txs_gl_format txs_gl_raw_format(uint32_t el_size_B)
{
    static const enum txs_format by_size[TXS_MAX_EL_SIZE_B + 1] = {
        [1] = TXS_FORMAT_R8_UINT,     [2] = TXS_FORMAT_R16_UINT,        [4] = TXS_FORMAT_R32_UINT,
        [8] = TXS_FORMAT_R32G32_UINT, [12] = TXS_FORMAT_R32G32B32_UINT, [16] = TXS_FORMAT_R32G32B32A32_UINT,
    };
    return formats[by_size[el_size_B]];
}

struct txs_gl_format txs_gl_format(enum txs_format format, enum txs_target target)
{
    const struct txs_format_info *info = txs_describe_format(format);
    if (target != TXS_TARGET_3D || info->family != TXS_FAMILY_DEPTH_STENCIL)
        return formats[format];
    // GL has no depth volumes, so these are colours with the same bits.
    if (format == TXS_FORMAT_D16_UNORM)
        return formats[TXS_FORMAT_R16_UNORM];
    if (format == TXS_FORMAT_D32_SFLOAT)
        return formats[TXS_FORMAT_R32_SFLOAT];
    return txs_gl_raw_format(info->el_size_B);
}

bool txs_gl_has_raw_bits(const struct txs_gl_format *format)
{
    return format->view_class >= BITS_8 && format->view_class <= BITS_128;
}

// A driver that claims to render to RGB32 or shared exponents does so in another format.
bool txs_gl_is_renderable(const struct txs_gl_format *format)
{
    return format->transfer_format && format->view_class != BITS_96 && format->internal_format != GL_RGB9_E5;
}

bool txs_gl_has_depth(const struct txs_gl_format *format)
{
    return format->transfer_format == GL_DEPTH_COMPONENT || format->transfer_format == GL_DEPTH_STENCIL;
}

bool txs_gl_has_stencil(const struct txs_gl_format *format)
{
    return format->transfer_format == GL_STENCIL_INDEX || format->transfer_format == GL_DEPTH_STENCIL;
}

static bool is_1d(enum txs_target target)
{
    return target == TXS_TARGET_1D || target == TXS_TARGET_1D_ARRAY;
}

bool txs_gl_is_native(const struct txs_gl *gl, enum txs_format format, enum txs_target target)
{
    enum view_class view_class = formats[format].view_class;
    if (formats[format].transfer_format)
        return true;
    if (is_1d(target))
        return false;
    if (target == TXS_TARGET_3D)
        return view_class >= BPTC_FLOAT && gl->routes[TXS_GL_NATIVE_BPTC_VOLUMES];
    switch (txs_describe_format(format)->family) {
    case TXS_FAMILY_ETC2:
        return gl->routes[TXS_GL_NATIVE_ETC2];
    case TXS_FAMILY_ASTC:
        return gl->routes[TXS_GL_NATIVE_ASTC];
    default:
        return view_class > DXT5 || gl->routes[TXS_GL_NATIVE_S3TC];
    }
}

static uint32_t query_sample_counts(GLenum internal_format)
{
    GLint counts[16] = {0};
    glGetInternalformativ(GL_TEXTURE_2D_MULTISAMPLE_ARRAY, internal_format, GL_SAMPLES, TXS_LENGTH(counts),
                          counts);
    uint32_t mask = 0;
    for (size_t i = 0; i < TXS_LENGTH(counts); i++)
        mask |= counts[i] > 1 && counts[i] < 32 ? 1U << counts[i] : 0;
    return mask;
}

uint32_t txs_gl_query_sample_counts(void)
{
    uint32_t mask = UINT32_MAX;
    for (enum txs_format format = TXS_FORMAT_NONE + 1; format < TXS_FORMAT_COUNT; format++) {
        if (txs_gl_is_renderable(&formats[format]))
            mask &= query_sample_counts(formats[format].internal_format);
    }
    return mask;
}

// The attachments of a framebuffer must have the same sample count. So a count is native either for all
// renderable formats, or for none.
static uint32_t host_samples(const struct txs_gl *gl, const struct txs_storage_desc *desc)
{
    bool has_count = gl->limits.sample_counts >> desc->samples & 1;
    bool is_native = gl->routes[TXS_GL_NATIVE_MULTISAMPLE] && has_count;
    // The samples of a colour format are written by drawing to an integer view.
    return is_native && gl->routes[TXS_GL_FORMAT_VIEWS] && txs_gl_is_renderable(&formats[desc->format])
               ? desc->samples
               : 1;
}

static bool fits(const struct txs_gl_limits *limits, enum txs_target target, const struct txs_gl_plan *plan,
                 uint32_t slices)
{
    uint32_t longest_px = txs_max32(plan->width_px, plan->height_px);
    switch (target) {
    case TXS_TARGET_BUFFER:
        return longest_px <= limits->buffer_size_px && txs_gl_has_raw_bits(&plan->format) && !plan->decoded;
    case TXS_TARGET_3D:
        return txs_max32(longest_px, slices) <= limits->volume_size_px;
    case TXS_TARGET_CUBE:
    case TXS_TARGET_CUBE_ARRAY:
        return longest_px <= limits->cube_size_px && slices <= limits->layers;
    default:
        return longest_px <= limits->size_px && slices <= limits->layers;
    }
}

static bool is_possible(const struct txs_storage_desc *desc)
{
    if (!txs_describe_format(desc->format) || (uint32_t)desc->target > TXS_TARGET_BUFFER)
        return false;
    if (!desc->width_px || !desc->height_px || !desc->slices || !desc->levels ||
        desc->levels > TXS_MAX_LEVELS)
        return false;
    if ((desc->width_px > TXS_MAX_SIZE_PX && desc->target != TXS_TARGET_BUFFER) ||
        desc->height_px > TXS_MAX_SIZE_PX)
        return false;
    if (desc->scale &&
        (desc->scale < TXS_SCALE_ONE / 2 || desc->scale > TXS_SCALE_ONE * 8 || is_1d(desc->target) ||
         desc->target == TXS_TARGET_BUFFER || !formats[desc->format].transfer_format))
        return false;
    bool is_2d = desc->target == TXS_TARGET_2D || desc->target == TXS_TARGET_2D_ARRAY;
    return desc->samples <= 1 || (desc->samples <= 16 && (desc->samples & (desc->samples - 1)) == 0 &&
                                  is_2d && desc->levels == 1 && formats[desc->format].transfer_format);
}

static void plan_samples(const struct txs_gl *gl, const struct txs_storage_desc *desc,
                         struct txs_gl_plan *plan)
{
    plan->samples = host_samples(gl, desc);
    plan->samples_x = txs_gl_samples_x(desc->samples);
    plan->samples_y = txs_gl_samples_y(desc->samples);
    plan->width_px = txs_host_size(desc->scale, desc->width_px, 0);
    plan->height_px = txs_host_size(desc->scale, desc->height_px, 0);
    if (plan->samples == 1) {
        plan->width_px *= plan->samples_x;
        plan->height_px *= plan->samples_y;
        plan->samples_x = plan->samples_y = 1;
    }
}

static void plan_depth(const struct txs_gl *gl, struct txs_gl_plan *plan)
{
    struct txs_gl_format *format = &plan->format;
    // Multisampled depth can be read and written only as floats, and drivers round between floats and 24 bits
    // inexactly.
    if (plan->samples > 1 && format->internal_format == GL_DEPTH24_STENCIL8)
        format->internal_format = GL_DEPTH32F_STENCIL8;
    if (format->conversion != TXS_GL_CONVERT_FLOAT_DEPTH)
        return;
    bool has_stencil = txs_gl_has_stencil(format);
    if (gl->limits.has_unclamped_depth)
        format->internal_format = has_stencil ? GL_DEPTH32F_STENCIL8_NV : GL_DEPTH_COMPONENT32F_NV;
    // Only plain D32F can do without a twin. D32FS8 needs it for its padding, and multisampled depth is
    // written by gl_FragDepth, which every driver clamps.
    if (plan->samples == 1 && !has_stencil && !gl->routes[TXS_GL_DEPTH_TWIN])
        format->conversion = TXS_GL_CONVERT_NONE;
}

enum txs_status txs_gl_plan(const struct txs_gl *gl, const struct txs_storage_desc *desc,
                            struct txs_gl_plan *plan)
{
    if (!is_possible(desc))
        return TXS_ERR_UNSUPPORTED;
    *plan = (struct txs_gl_plan){.decoded = !txs_gl_is_native(gl, desc->format, desc->target)};
    plan->held_format = plan->decoded ? txs_gl_decoded_format(gl, desc) : desc->format;
    plan->format = txs_gl_format(plan->held_format, desc->target);
    plan->host_el_size_B = txs_describe_format(plan->held_format)->el_size_B;
    plan_samples(gl, desc, plan);

    if (plan->format.conversion == TXS_GL_CONVERT_NIBBLES)
        plan->host_el_size_B *= 2;
    if (plan->format.conversion == TXS_GL_CONVERT_WIDEN)
        plan->host_el_size_B = 4;
    plan_depth(gl, plan);
    return fits(&gl->limits, desc->target, plan, desc->slices) ? TXS_OK : TXS_ERR_UNSUPPORTED;
}

struct txs_region txs_gl_level(const struct txs_gl_storage *storage, uint32_t level)
{
    const struct txs_gl_plan *plan = &storage->plan;
    uint32_t slices = storage->desc.slices;
    return (struct txs_region){
        .level = level,
        .width_el = txs_div_up32(txs_gl_minify(plan->width_px, level), storage->info->block_width_px) *
                    plan->samples_x,
        .height_el = txs_div_up32(txs_gl_minify(plan->height_px, level), storage->info->block_height_px) *
                     plan->samples_y,
        .slice_count = storage->desc.target == TXS_TARGET_3D ? txs_gl_minify(slices, level) : slices,
    };
}

struct txs_region txs_gl_guest_level(const struct txs_gl_storage *storage, uint32_t level)
{
    const struct txs_storage_desc *desc = &storage->desc;
    struct txs_region all = txs_gl_level(storage, level);
    if (desc->scale) {
        all.width_el = txs_gl_minify(desc->width_px, level) * txs_gl_samples_x(desc->samples);
        all.height_el = txs_gl_minify(desc->height_px, level) * txs_gl_samples_y(desc->samples);
    }
    return all;
}

enum txs_status txs_gl_describe(void *user, const struct txs_storage_desc *desc,
                                struct txs_storage_traits *traits)
{
    const struct txs_gl *gl = user;
    struct txs_gl_storage storage = {.desc = *desc, .info = txs_describe_format(desc->format)};
    const struct txs_gl_plan *plan = &storage.plan;
    TXS_TRY(txs_gl_plan(gl, desc, &storage.plan));

    bool is_depth_stencil = txs_gl_has_depth(&plan->format) || txs_gl_has_stencil(&plan->format);
    *traits = (struct txs_storage_traits){
        .size_B = txs_gl_footprint_B(gl, &storage),
        .flags =
            TXS_STORAGE_REUSABLE | (txs_gl_wants_notice(gl, &storage) ? TXS_STORAGE_WANTS_NOTICE : 0) |
            (plan->decoded ? TXS_STORAGE_DECODED : 0) |
            (plan->format.swaps_red_and_blue ? TXS_STORAGE_SWAPS_RED_AND_BLUE : 0) |
            (plan->samples < desc->samples ? TXS_STORAGE_SAMPLES_AS_TEXELS : 0) |
            (is_depth_stencil && !gl->routes[TXS_GL_DEPTH_ALPHA_SWIZZLE] ? TXS_STORAGE_SPREADS_ALPHA : 0) |
            (gl->routes[TXS_GL_DEVICE_ROUTE] ? TXS_STORAGE_DEVICE_ROUTE : 0),
    };
    if (plan->decoded || desc->target == TXS_TARGET_BUFFER)
        return TXS_OK;
    if (storage.info->block_width_px > 1 && !gl->routes[TXS_GL_COMPRESSED_DESTINATIONS])
        traits->flags |= TXS_STORAGE_ONLY_LOADED;
    // Any two formats of one element size can be copied, since the bits go through a buffer where GL cannot
    // copy.
    traits->copy_class = storage.info->el_size_B;
    // Mesa cannot render to any view of a shared-exponent texture, so such a storage is not shared.
    if (gl->routes[TXS_GL_FORMAT_VIEWS] && plan->format.view_class && !plan->format.conversion &&
        plan->format.internal_format != GL_RGB9_E5)
        traits->view_class = plan->format.view_class + (plan->samples > 1 ? VIEW_CLASS_COUNT : 0U);
    return TXS_OK;
}
