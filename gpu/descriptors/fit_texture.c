#include "gpu/descriptors/fit_texture.h"

#include "gpu/descriptors/format.h"
#include "support/base.h"

enum txs_target txs_shape_target(enum txs_shape shape)
{
    static const enum txs_target targets[TXS_SHAPE_BUFFER + 1] = {
        [TXS_SHAPE_1D] = TXS_TARGET_1D,
        [TXS_SHAPE_1D_ARRAY] = TXS_TARGET_1D_ARRAY,
        [TXS_SHAPE_2D_ARRAY] = TXS_TARGET_2D_ARRAY,
        [TXS_SHAPE_2D_MULTISAMPLE_ARRAY] = TXS_TARGET_2D_ARRAY,
        [TXS_SHAPE_3D] = TXS_TARGET_3D,
        [TXS_SHAPE_CUBE] = TXS_TARGET_CUBE,
        [TXS_SHAPE_CUBE_ARRAY] = TXS_TARGET_CUBE_ARRAY,
        [TXS_SHAPE_BUFFER] = TXS_TARGET_BUFFER,
    };
    return targets[shape];
}

bool txs_shape_is_multisampled(enum txs_shape shape)
{
    return shape == TXS_SHAPE_2D_MULTISAMPLE || shape == TXS_SHAPE_2D_MULTISAMPLE_ARRAY;
}

bool txs_shader_type_is_valid(struct txs_shader_type type)
{
    return type.shape <= TXS_SHAPE_BUFFER && type.number <= TXS_NUMBER_SINT && !type.reserved &&
           type.flags <= TXS_TYPE_ONLY_FILTERS &&
           (!type.format || (txs_describe_format(type.format) &&
                             txs_describe_format(type.format)->family == TXS_FAMILY_COLOR));
}

enum txs_number txs_number_of(const struct txs_texture_desc *desc)
{
    enum txs_numeric numeric = txs_describe_format(desc->format)->numeric;
    if (numeric == TXS_NUMERIC_UINT || desc->flags & TXS_TEXTURE_SAMPLE_STENCIL)
        return TXS_NUMBER_UINT;
    return numeric == TXS_NUMERIC_SINT ? TXS_NUMBER_SINT : TXS_NUMBER_FLOAT;
}

// Returns the format that has its components in the same places, but as other numbers. There may be none.
static enum txs_format sibling(enum txs_format format, enum txs_numeric numeric)
{
    const struct txs_format_info *ours = txs_describe_format(format);
    for (enum txs_format other = TXS_FORMAT_NONE + 1; other < TXS_FORMAT_COUNT; other++) {
        const struct txs_format_info *theirs = txs_describe_format(other);
        if (theirs->family == TXS_FAMILY_COLOR && theirs->numeric == numeric &&
            theirs->el_size_B == ours->el_size_B &&
            !memcmp(theirs->components, ours->components, sizeof ours->components))
            return other;
    }
    return TXS_FORMAT_NONE;
}

static void remove_srgb(struct txs_texture_desc *desc)
{
    const struct txs_format_info *info = txs_describe_format(desc->format);
    if (info->numeric != TXS_NUMERIC_SRGB)
        return;
    if (desc->format != TXS_FORMAT_R8A8_SRGB) {
        // Each compressed sRGB format follows its linear one.
        desc->format =
            info->family == TXS_FAMILY_COLOR ? sibling(desc->format, TXS_NUMERIC_UNORM) : desc->format - 1;
        return;
    }
    static const uint8_t renamed[] = {0,
                                      TXS_SWIZZLE_R,
                                      TXS_SWIZZLE_ZERO,
                                      TXS_SWIZZLE_ZERO,
                                      TXS_SWIZZLE_G,
                                      TXS_SWIZZLE_ZERO,
                                      TXS_SWIZZLE_ONE};
    for (uint32_t i = 0; i < TXS_LENGTH(desc->swizzle); i++)
        desc->swizzle[i] = renamed[txs_swizzle_source(desc, i)];
    desc->format = TXS_FORMAT_R8G8_UNORM;
}

static enum txs_status fit_number(struct txs_texture_desc *desc, enum txs_number number,
                                  const struct txs_log *log)
{
    if (number == TXS_NUMBER_ANY || number == txs_number_of(desc))
        return TXS_OK;
    const struct txs_format_info *info = txs_describe_format(desc->format);
    enum txs_numeric numeric = number == TXS_NUMBER_UINT ? TXS_NUMERIC_UINT : TXS_NUMERIC_SINT;
    if (number == TXS_NUMBER_FLOAT)
        numeric = info->components[0].bits == 32 ? TXS_NUMERIC_SFLOAT : TXS_NUMERIC_UNORM;
    desc->format = sibling(desc->format, numeric);
    return desc->format
               ? TXS_OK
               : txs_fail(log, TXS_ERR_FORMAT, "a shader reads %s as numbers of another kind", info->name);
}

// Narrows a texture to one of its levels, which becomes a texture of its own with `format` as its elements.
static enum txs_status select_level(struct txs_texture_desc *desc, uint32_t index, enum txs_format format,
                                    const struct txs_log *log)
{
    struct txs_layout layout;
    TXS_TRY(txs_layout_init(&layout, desc, log));
    if (index >= layout.desc.levels)
        return txs_fail(log, TXS_ERR_EXTENT, "level %u of a texture with %u levels", index,
                        layout.desc.levels);
    const struct txs_level_layout *level = &layout.levels[index];
    const struct txs_plane *plane = &level->plane;
    bool keeps_pixels = format == desc->format;
    desc->address += level->offset_B;
    desc->format = format;
    desc->width_px = keeps_pixels ? level->width_px : plane->width_B / txs_describe_format(format)->el_size_B;
    desc->height_px = keeps_pixels ? level->height_px : plane->height_el;
    desc->samples = keeps_pixels ? desc->samples : 1;
    desc->depth_px = desc->target == TXS_TARGET_3D ? level->slices : 1;
    desc->layer_stride_B = layout.desc.layers > 1 ? (uint32_t)layout.layer_stride_B : 0;
    desc->levels = desc->level_count = 1;
    desc->first_level = 0;
    desc->block_height_log2 = (uint8_t)plane->block_height_log2;
    desc->block_depth_log2 = (uint8_t)level->block_depth_log2;
    if (plane->row_stride_B ==
        (uint64_t)txs_div_up32(plane->width_B, TXS_GOB_WIDTH_B) * plane->block_stride_B)
        desc->tile_width_log2 = 0;
    desc->flags |= TXS_TEXTURE_KEEP_BLOCKS;
    return TXS_OK;
}

// A coordinate that the shader lacks is zero, and one that the texture lacks is clamped away.
static enum txs_status fit_target(struct txs_texture_desc *desc, enum txs_target target,
                                  const struct txs_log *log)
{
    if (desc->target == target)
        return TXS_OK;
    if (desc->target == TXS_TARGET_BUFFER || target == TXS_TARGET_BUFFER)
        return txs_fail(log, TXS_ERR_LAYOUT,
                        "a shader and the texture at 0x%" PRIx64 " disagree on whether it is a buffer",
                        desc->address);
    if (!desc->layers && txs_target_is_cube(desc->target))
        desc->layers = TXS_CUBE_FACES;
    if (txs_target_is_layered(desc->target))
        desc->block_depth_log2 = 0;
    uint32_t dimensions = txs_target_dimensions(target);
    bool drops_rows = dimensions == 1 && desc->height_px > 1;
    if (drops_rows || (dimensions < 3 && (desc->depth_px > 1 || desc->block_depth_log2)))
        TXS_TRY(select_level(desc, desc->first_level, desc->format, log));

    desc->target = target;
    desc->height_px = drops_rows ? 1 : desc->height_px;
    desc->depth_px = 1;
    if (!txs_target_is_layered(target) || !desc->layers)
        desc->layers = 1;
    else if (txs_target_is_cube(target) && desc->layers > TXS_CUBE_FACES)
        desc->layers =
            target == TXS_TARGET_CUBE ? TXS_CUBE_FACES : desc->layers - desc->layers % TXS_CUBE_FACES;
    return TXS_OK;
}

static enum txs_status fit_shape(struct txs_texture_desc *desc, enum txs_shape shape,
                                 const struct txs_log *log)
{
    // Maxwell fetches from a buffer with its 1D instructions.
    if (shape == TXS_SHAPE_ANY || (shape == TXS_SHAPE_1D && desc->target == TXS_TARGET_BUFFER))
        return TXS_OK;
    return fit_target(desc, txs_shape_target(shape), log);
}

// Only multisample instructions heed a header's sample mode. To all others its size counts samples, and
// Mesa's driver writes it so.
static void fit_samples(struct txs_texture_desc *desc, enum txs_shape shape)
{
    if (shape == TXS_SHAPE_ANY || txs_shape_is_multisampled(shape) || desc->samples <= 1)
        return;
    desc->samples = 1;
    // Maxwell resolves 8 samples with an anisotropic footprint. OpenGL's would reach into the next pixel.
    desc->max_anisotropy = desc->max_anisotropy != 0;
}

// These are the formats of table 8.16 in the OpenGL 4.5 specification. Compressed ones are refused later.
bool txs_is_buffer_format(enum txs_format format)
{
    const struct txs_format_info *info = txs_describe_format(format);
    return info->block_width_px > 1 ||
           (info->family == TXS_FAMILY_COLOR && info->numeric != TXS_NUMERIC_SRGB &&
            info->numeric != TXS_NUMERIC_SNORM && info->components[0].bits % 8 == 0 &&
            !info->components[0].shift);
}

enum txs_status txs_fit_texture(struct txs_texture_desc *desc, struct txs_shader_type type, bool skips_srgb,
                                const struct txs_log *log)
{
    TXS_TRY(txs_check_desc(desc, log));
    if (skips_srgb)
        remove_srgb(desc);
    TXS_TRY(fit_number(desc, type.number, log));
    fit_samples(desc, type.shape);
    TXS_TRY(fit_shape(desc, type.shape, log));
    if (desc->target == TXS_TARGET_BUFFER && type.shape != TXS_SHAPE_ANY &&
        !txs_is_buffer_format(desc->format))
        desc->format = txs_integer_format(txs_describe_format(desc->format)->el_size_B);
    // Maxwell compares the first component of any format, but OpenGL only a depth.
    if (type.shadow && desc->target != TXS_TARGET_BUFFER && desc->format == TXS_FORMAT_R16_UNORM)
        desc->format = TXS_FORMAT_D16_UNORM;
    if (type.shadow && desc->target != TXS_TARGET_BUFFER && desc->format == TXS_FORMAT_R32_SFLOAT)
        desc->format = TXS_FORMAT_D32_SFLOAT;
    return TXS_OK;
}

// These are the formats of table 8.26 in the OpenGL 4.5 specification.
static bool is_image_format(enum txs_format format)
{
    const struct txs_format_info *info = txs_describe_format(format);
    return info->family == TXS_FAMILY_COLOR && info->numeric != TXS_NUMERIC_SRGB &&
           info->components[0].bits >= 8 && info->el_size_B != 12 && format != TXS_FORMAT_E5B9G9R9_UFLOAT;
}

static enum txs_status fit_image_format(struct txs_attachment *image, bool *is_raw, const struct txs_log *log)
{
    struct txs_texture_desc *desc = &image->desc;
    struct txs_texture_desc wanted = *desc;
    if (image->type.format)
        wanted.format = image->type.format;
    remove_srgb(&wanted);
    bool is_buffer = desc->target == TXS_TARGET_BUFFER && image->type.shape;
    *is_raw = (image->type.shape || image->type.format) &&
              (!is_image_format(wanted.format) || (is_buffer && !txs_is_buffer_format(wanted.format)));
    if (*is_raw)
        wanted.format = txs_integer_format(txs_describe_format(wanted.format)->el_size_B);
    else
        TXS_TRY(fit_number(&wanted, image->type.number, log));

    const struct txs_format_info *from = txs_describe_format(desc->format);
    const struct txs_format_info *to = txs_describe_format(wanted.format);
    if (from->el_size_B == to->el_size_B && from->block_width_px == to->block_width_px) {
        *desc = wanted;
    } else if (desc->target == TXS_TARGET_BUFFER) {
        wanted.width_px =
            (uint32_t)txs_min64((uint64_t)desc->width_px * from->el_size_B / to->el_size_B, UINT32_MAX);
        *desc = wanted;
    } else {
        TXS_TRY(select_level(desc, image->level, wanted.format, log));
        desc->target = txs_target_is_cube(desc->target) ? TXS_TARGET_2D_ARRAY : desc->target;
        image->level = 0;
        image->rect = (struct txs_pixel_rect){0};
    }
    return TXS_OK;
}

enum txs_status txs_fit_image(struct txs_attachment *image, bool *is_raw, const struct txs_log *log)
{
    struct txs_texture_desc *desc = &image->desc;
    enum txs_shape shape = image->type.shape;
    TXS_TRY(txs_check_desc(desc, log));
    if (!desc->layers && txs_target_is_cube(desc->target))
        desc->layers = TXS_CUBE_FACES;
    fit_samples(desc, shape);
    TXS_TRY(fit_image_format(image, is_raw, log));

    // An image unit can take a single slice of a layered texture or of a volume.
    enum txs_target target = txs_shape_target(shape);
    uint32_t dimensions = txs_target_dimensions(desc->target);
    bool takes_slice = shape != TXS_SHAPE_ANY && (target == TXS_TARGET_1D || target == TXS_TARGET_2D);
    if (takes_slice)
        image->layer_count = 1;
    if (takes_slice && desc->target != TXS_TARGET_BUFFER && (dimensions == 1) == (target == TXS_TARGET_1D))
        return TXS_OK;
    desc->first_level = (uint8_t)txs_min32(image->level, UINT8_MAX);
    TXS_TRY(fit_shape(desc, shape, log));
    image->level = desc->first_level;
    return TXS_OK;
}

// A depth or stencil texture reads as R, 0, 0, 1 before its swizzle, so G and B count as zero.
bool txs_has_only_alpha(const struct txs_texture_desc *desc)
{
    bool only_alpha = desc->swizzle[3] == TXS_SWIZZLE_R;
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t source = desc->swizzle[i] ? desc->swizzle[i] : TXS_SWIZZLE_R + i;
        only_alpha &= source == TXS_SWIZZLE_G || source == TXS_SWIZZLE_B || source == TXS_SWIZZLE_ZERO;
    }
    return only_alpha;
}
