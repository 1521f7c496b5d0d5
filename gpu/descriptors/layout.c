// Checks a texture's description, and works out where its levels and layers lie.
#include "gpu/descriptors/layout.h"

#include "gpu/descriptors/format.h"
#include "support/base.h"

#include <texsync/memory.h>

// This is what NVIDIA's drivers report for Maxwell.
#define MAX_BUFFER_TEXELS (1U << 27)

static uint32_t log2_up(uint32_t value)
{
    return value > 1 ? txs_log2_down(value - 1) + 1 : 0;
}

// Returns how many units of a power of two cover the value.
static uint64_t shift_up(uint64_t value, uint32_t unit_log2)
{
    return (value + (UINT64_C(1) << unit_log2) - 1) >> unit_log2;
}

static uint64_t align_up(uint64_t value, uint32_t unit_log2)
{
    return shift_up(value, unit_log2) << unit_log2;
}

static void fill_defaults(struct txs_texture_desc *desc)
{
    desc->depth_px = txs_max32(desc->depth_px, 1);
    if (!desc->layers)
        desc->layers = txs_target_is_cube(desc->target) ? TXS_CUBE_FACES : 1;
    if (!desc->levels)
        desc->levels = 1;
    if (!desc->samples)
        desc->samples = 1;
    for (uint32_t i = 0; i < TXS_LENGTH(desc->swizzle); i++)
        if (desc->swizzle[i] == TXS_SWIZZLE_R + i)
            desc->swizzle[i] = TXS_SWIZZLE_IDENTITY;
}

static enum txs_status check_format(const struct txs_texture_desc *desc, const struct txs_format_info *format,
                                    const struct txs_log *log)
{
    if ((desc->flags & TXS_TEXTURE_SAMPLE_STENCIL) &&
        (format->family != TXS_FAMILY_DEPTH_STENCIL || !format->components[1].bits))
        return txs_fail(log, TXS_ERR_FORMAT, "%s has no stencil to sample", format->name);
    if (desc->samples > 1 && format->block_width_px > 1)
        return txs_fail(log, TXS_ERR_FORMAT, "%s is compressed, so it cannot have %u samples", format->name,
                        desc->samples);
    return TXS_OK;
}

static enum txs_status check_size(const struct txs_texture_desc *desc, const struct txs_log *log)
{
    const char *fault = NULL;
    if (!desc->width_px || !desc->height_px)
        fault = "is empty";
    else if (txs_max32(txs_max32(desc->width_px, desc->height_px), desc->depth_px) > TXS_MAX_SIZE_PX)
        fault = "is too large";
    else if (desc->depth_px > 1 && desc->target != TXS_TARGET_3D)
        fault = "has a depth, but the texture is not 3D";
    else if (desc->height_px > 1 && txs_target_dimensions(desc->target) == 1)
        fault = "has a height, but the texture is 1D";
    else if (desc->width_px != desc->height_px && txs_target_is_cube(desc->target))
        fault = "is not square, as a cube's faces must be";
    if (fault)
        return txs_fail(log, TXS_ERR_EXTENT, "the size %ux%ux%u %s", desc->width_px, desc->height_px,
                        desc->depth_px, fault);
    return TXS_OK;
}

static enum txs_status check_slices(const struct txs_texture_desc *desc, const struct txs_log *log)
{
    if (desc->layers > TXS_MAX_LAYERS)
        return txs_fail(log, TXS_ERR_EXTENT, "%u layers are more than %u", desc->layers, TXS_MAX_LAYERS);
    if (desc->layers > 1 && !txs_target_is_layered(desc->target))
        return txs_fail(log, TXS_ERR_EXTENT, "%u layers need an array or a cube as the target", desc->layers);
    if (txs_target_is_cube(desc->target) && desc->layers % TXS_CUBE_FACES)
        return txs_fail(log, TXS_ERR_EXTENT, "%u layers are no whole number of cubes", desc->layers);
    if (desc->target == TXS_TARGET_CUBE && desc->layers != TXS_CUBE_FACES)
        return txs_fail(log, TXS_ERR_EXTENT, "%u layers are more than one cube", desc->layers);
    if (desc->first_level >= desc->levels)
        return txs_fail(log, TXS_ERR_EXTENT, "the first level, %u, is past the texture's %u levels",
                        desc->first_level, desc->levels);
    return TXS_OK;
}

static enum txs_status check_samples(const struct txs_texture_desc *desc, const struct txs_log *log)
{
    if (desc->samples == 1)
        return TXS_OK;
    if (desc->samples > TXS_MAX_SAMPLES || (desc->samples & (desc->samples - 1)))
        return txs_fail(log, TXS_ERR_EXTENT, "%u samples are not 1, 2, 4, 8 or 16", desc->samples);
    if (desc->levels > 1)
        return txs_fail(log, TXS_ERR_EXTENT, "a texture of %u samples cannot have %u levels", desc->samples,
                        desc->levels);
    if (desc->target != TXS_TARGET_2D && desc->target != TXS_TARGET_2D_ARRAY)
        return txs_fail(log, TXS_ERR_EXTENT, "a texture of %u samples must be 2D or a 2D array",
                        desc->samples);
    return TXS_OK;
}

static enum txs_status check_blocks(const struct txs_texture_desc *desc, const struct txs_log *log)
{
    if (desc->block_height_log2 > TXS_MAX_BLOCK_LOG2 || desc->block_depth_log2 > TXS_MAX_BLOCK_LOG2 ||
        desc->tile_width_log2 > TXS_MAX_BLOCK_LOG2)
        return txs_fail(
            log, TXS_ERR_LAYOUT,
            "the log2 of a block's height (%u), its depth (%u) or the tile width (%u) is above %d",
            desc->block_height_log2, desc->block_depth_log2, desc->tile_width_log2, TXS_MAX_BLOCK_LOG2);
    return TXS_OK;
}

// Returns a level's size in pixels, slices, bytes and rows. Where its bytes lie is left open.
static struct txs_level_layout measure_level(const struct txs_texture_desc *desc,
                                             const struct txs_format_info *format, uint32_t index)
{
    uint32_t shift = txs_min32(index, 31);
    struct txs_level_layout level = {
        .width_px = txs_max32(desc->width_px >> shift, 1),
        .height_px = txs_max32(desc->height_px >> shift, 1),
        .slices = desc->target == TXS_TARGET_3D ? txs_max32(desc->depth_px >> shift, 1) : desc->layers,
    };
    uint32_t samples_log2 = txs_log2_down(desc->samples);
    uint32_t width_el = level.width_px << ((samples_log2 + 1) / 2);
    uint32_t height_el = level.height_px << (samples_log2 / 2);
    if (format->block_width_px > 1) {
        width_el = txs_div_up32(width_el, format->block_width_px);
        height_el = txs_div_up32(height_el, format->block_height_px);
    }
    level.plane.width_B = width_el * format->el_size_B;
    level.plane.height_el = height_el;
    return level;
}

static enum txs_status lay_out_pitch(struct txs_layout *layout, const struct txs_format_info *format,
                                     const struct txs_log *log)
{
    struct txs_texture_desc *desc = &layout->desc;
    if (desc->levels > 1 || desc->layers > 1 || desc->target == TXS_TARGET_3D)
        return txs_fail(
            log, TXS_ERR_LAYOUT,
            "a texture with a pitch has one level and one layer and is not 3D: pitch=%u levels=%u "
            "layers=%u depth=%u",
            desc->pitch_B, desc->levels, desc->layers, desc->depth_px);
    struct txs_level_layout *level = &layout->levels[0];
    *level = measure_level(desc, format, 0);
    if (desc->pitch_B < level->plane.width_B)
        return txs_fail(log, TXS_ERR_LAYOUT, "the pitch, %u bytes, is smaller than a row of %u bytes",
                        desc->pitch_B, level->plane.width_B);
    level->plane.row_stride_B = desc->pitch_B;
    level->size_B = (uint64_t)desc->pitch_B * level->plane.height_el;
    layout->layer_stride_B = layout->size_B = level->size_B;
    desc->block_height_log2 = desc->block_depth_log2 = desc->tile_width_log2 = 0;
    return TXS_OK;
}

// Says whether the texture is one slice of a volume, whose blocks it shares with the other slices.
static bool is_volume_slice(const struct txs_texture_desc *desc)
{
    if (desc->target == TXS_TARGET_3D)
        return desc->depth_px == 1 && desc->levels == 1;
    return desc->target == TXS_TARGET_2D || (desc->flags & TXS_TEXTURE_KEEP_BLOCKS && desc->layers == 1);
}

// Returns the depth that a level's blocks hold.
static uint32_t stored_depth_px(const struct txs_texture_desc *desc, const struct txs_level_layout *level)
{
    if (is_volume_slice(desc))
        return 1U << desc->block_depth_log2;
    return desc->target == TXS_TARGET_3D ? level->slices : 1;
}

// The tile width holds until a level is smaller than one tile in any direction, as in Mesa's NIL.
static uint32_t tile_width_log2(const struct txs_texture_desc *desc, const struct txs_level_layout *level)
{
    bool fills_a_tile = level->plane.width_B >= TXS_GOB_WIDTH_B << desc->tile_width_log2 &&
                        level->plane.height_el >= TXS_GOB_HEIGHT_EL << desc->block_height_log2 &&
                        stored_depth_px(desc, level) >= 1U << desc->block_depth_log2;
    return fills_a_tile ? desc->tile_width_log2 : 0;
}

// A block shrinks until its upper half is no longer empty.
static void tile_level(const struct txs_texture_desc *desc, struct txs_level_layout *level, bool keeps_blocks)
{
    struct txs_plane *plane = &level->plane;
    uint32_t width_gob = txs_div_up32(plane->width_B, TXS_GOB_WIDTH_B);
    uint32_t height_gob = txs_div_up32(plane->height_el, TXS_GOB_HEIGHT_EL);
    uint32_t depth_px = stored_depth_px(desc, level);
    plane->block_height_log2 =
        keeps_blocks ? desc->block_height_log2 : txs_min32(desc->block_height_log2, log2_up(height_gob));
    level->block_depth_log2 = keeps_blocks && desc->target == TXS_TARGET_3D
                                  ? desc->block_depth_log2
                                  : txs_min32(desc->block_depth_log2, log2_up(depth_px));
    plane->block_stride_B = TXS_GOB_SIZE_B << (plane->block_height_log2 + level->block_depth_log2);
    plane->row_stride_B = align_up(width_gob, tile_width_log2(desc, level)) * plane->block_stride_B;
    level->size_B = plane->row_stride_B * shift_up(height_gob, plane->block_height_log2) *
                    shift_up(depth_px, level->block_depth_log2);
}

// Lays out the levels of one layer, drops those that cannot be used, and returns the room that all take.
static uint64_t lay_out_levels(struct txs_layout *layout, const struct txs_format_info *format)
{
    struct txs_texture_desc *desc = &layout->desc;
    uint32_t longest_px = txs_max32(txs_max32(desc->width_px, desc->height_px), desc->depth_px);
    uint32_t usable = txs_min32(txs_min32(desc->levels, txs_log2_down(longest_px) + 1), TXS_MAX_LEVELS);
    uint64_t offset_B = 0;
    for (uint32_t i = 0; i < desc->levels; i++) {
        struct txs_level_layout excess;
        struct txs_level_layout *level = i < usable ? &layout->levels[i] : &excess;
        *level = measure_level(desc, format, i);
        tile_level(desc, level, i == 0 && desc->flags & TXS_TEXTURE_KEEP_BLOCKS);
        level->offset_B = offset_B;
        offset_B += level->size_B;
    }
    desc->levels = (uint8_t)usable;
    return offset_B;
}

// A slice of a volume starts inside the volume's first block, so counting all of its last block would
// run past the volume's end.
static void trim_volume_slice(struct txs_layout *layout)
{
    struct txs_level_layout *last = &layout->levels[layout->desc.levels - 1];
    uint64_t others_B = last->plane.block_stride_B - (TXS_GOB_SIZE_B << last->plane.block_height_log2);
    last->size_B -= others_B;
    layout->size_B -= others_B;
}

static enum txs_status lay_out_blocks(struct txs_layout *layout, const struct txs_format_info *format,
                                      const struct txs_log *log)
{
    const struct txs_texture_desc *desc = &layout->desc;
    TXS_TRY(check_blocks(desc, log));
    uint64_t layer_B = lay_out_levels(layout, format);
    layout->layer_stride_B = layout->size_B = layer_B;
    if (is_volume_slice(desc))
        trim_volume_slice(layout);
    if (!txs_target_is_layered(desc->target))
        return TXS_OK;

    if (desc->layer_stride_B) {
        if (desc->layers > 1 && desc->layer_stride_B < layer_B)
            return txs_fail(log, TXS_ERR_LAYOUT,
                            "the layer stride, %u bytes, is smaller than a layer of %" PRIu64 " bytes",
                            desc->layer_stride_B, layer_B);
        layout->layer_stride_B = txs_max64(desc->layer_stride_B, layer_B);
        layout->size_B += layout->layer_stride_B * (desc->layers - 1);
        return TXS_OK;
    }
    // Layers start on whole tiles of the first level.
    const struct txs_level_layout *top = &layout->levels[0];
    layout->layer_stride_B =
        align_up(layer_B, txs_log2_down(top->plane.block_stride_B) + tile_width_log2(desc, top));
    layout->size_B = layout->layer_stride_B * desc->layers;
    return TXS_OK;
}

static enum txs_status check_range(const struct txs_layout *layout, const struct txs_log *log)
{
    const struct txs_texture_desc *desc = &layout->desc;
    if (layout->size_B > TXS_MAX_TEXTURE_SIZE_B)
        return txs_fail(log, TXS_ERR_EXTENT,
                        "a texture of %ux%ux%u with %u layers is too large: %" PRIu64
                        " bytes, above the limit of %" PRIu64,
                        desc->width_px, desc->height_px, desc->depth_px, desc->layers, layout->size_B,
                        TXS_MAX_TEXTURE_SIZE_B);
    if (!txs_range_fits((struct txs_range){desc->address, layout->size_B}, TXS_SPACE_B))
        return txs_fail(log, TXS_ERR_ADDRESS,
                        "a texture of %" PRIu64 " bytes at address %#" PRIx64 " overflows %d address bits",
                        layout->size_B, desc->address, TXS_ADDRESS_BITS);
    return TXS_OK;
}

static void clamp_sampled_levels(struct txs_texture_desc *desc)
{
    desc->first_level = (uint8_t)txs_min32(desc->first_level, desc->levels - 1U);
    uint8_t rest = (uint8_t)(desc->levels - desc->first_level);
    if (!desc->level_count || desc->level_count > rest)
        desc->level_count = rest;
}

enum txs_status txs_layout_init(struct txs_layout *layout, const struct txs_texture_desc *desc,
                                const struct txs_log *log)
{
    if (!layout || !desc)
        return txs_fail(log, TXS_ERR_ARGUMENT, "a layout or a texture description is null");
    const struct txs_format_info *format = txs_describe_format(desc->format);
    struct txs_texture_desc *resolved = &layout->desc;
    *resolved = *desc;
    fill_defaults(resolved);
    if (resolved->target == TXS_TARGET_BUFFER)
        return txs_fail(log, TXS_ERR_LAYOUT, "a buffer texture has no layout");
    TXS_TRY(txs_check_desc(resolved, log));
    TXS_TRY(check_format(resolved, format, log));
    TXS_TRY(check_size(resolved, log));
    TXS_TRY(check_slices(resolved, log));
    TXS_TRY(check_samples(resolved, log));
    TXS_TRY(resolved->pitch_B ? lay_out_pitch(layout, format, log) : lay_out_blocks(layout, format, log));
    clamp_sampled_levels(resolved);
    return check_range(layout, log);
}

enum txs_status txs_buffer_layout_init(struct txs_layout *layout, const struct txs_texture_desc *desc,
                                       const struct txs_log *log)
{
    TXS_TRY(txs_check_desc(desc, log));
    const struct txs_format_info *format = txs_describe_format(desc->format);
    if (format->block_width_px > 1)
        return txs_fail(log, TXS_ERR_FORMAT, "a buffer texture cannot have the format %s", format->name);
    if (!desc->width_px || desc->width_px > MAX_BUFFER_TEXELS)
        return txs_fail(log, TXS_ERR_EXTENT, "a buffer texture cannot have %u texels", desc->width_px);
    layout->desc = (struct txs_texture_desc){desc->address,     desc->format,
                                             TXS_TARGET_BUFFER, desc->width_px,
                                             .height_px = 1,    .pitch_B = desc->width_px * format->el_size_B,
                                             .level_count = 1};
    memcpy(layout->desc.swizzle, desc->swizzle, sizeof desc->swizzle);
    fill_defaults(&layout->desc);
    TXS_TRY(lay_out_pitch(layout, format, log));
    return check_range(layout, log);
}

uint64_t txs_layout_slice_offset_B(const struct txs_layout *layout, uint32_t level, uint32_t slice)
{
    const struct txs_level_layout *at = &layout->levels[level];
    if (layout->desc.target != TXS_TARGET_3D)
        return at->offset_B + slice * layout->layer_stride_B;
    const struct txs_plane *plane = &at->plane;
    uint32_t height_gob = txs_div_up32(plane->height_el, TXS_GOB_HEIGHT_EL);
    uint64_t slab_B = plane->row_stride_B * shift_up(height_gob, plane->block_height_log2);
    uint32_t z_in_block = slice & ((1U << at->block_depth_log2) - 1);
    return at->offset_B + (slice >> at->block_depth_log2) * slab_B +
           z_in_block * ((uint64_t)TXS_GOB_SIZE_B << plane->block_height_log2);
}
