#include "reference/family.h"

#include "reference/basics.h"
#include "reference/surface.h"

enum {
    MAX_TEXTURE_B = 40 * 1024,
    PITCH_UNIT_B = 32,
    FACES = 6,
    // OpenGL 4.5 promises no larger textures, so a driver may refuse them.
    MAX_SIDE_PX = 16384,
    MAX_VOLUME_SIDE_PX = 2048
};

// Half of all textures get one of these, so that descriptions often agree and can be written as a pool's
// header.
static const enum txs_format common_formats[] = {
    TXS_FORMAT_R8G8B8A8_UNORM,    TXS_FORMAT_R8G8B8A8_UNORM,
    TXS_FORMAT_R32_UINT,          TXS_FORMAT_R32_SFLOAT,
    TXS_FORMAT_R8_UNORM,          TXS_FORMAT_R16_UNORM,
    TXS_FORMAT_R32G32_UINT,       TXS_FORMAT_R16G16B16A16_SFLOAT,
    TXS_FORMAT_R32G32B32A32_UINT, TXS_FORMAT_BC7_UNORM,
    TXS_FORMAT_D24_UNORM_S8_UINT, TXS_FORMAT_BC1_RGBA_UNORM,
    TXS_FORMAT_B8G8R8A8_UNORM,
};

static enum txs_format any_format(uint64_t *random)
{
    if (ref_one_in(random, 2))
        return REF_PICK(random, common_formats);
    // ASTC's many formats differ little, so they are picked less often.
    return ref_between(random, 1, ref_one_in(random, 3) ? TXS_FORMAT_COUNT - 1 : TXS_FORMAT_BC1_RGBA_SRGB);
}

static bool is_cube(enum txs_target target)
{
    return target == TXS_TARGET_CUBE || target == TXS_TARGET_CUBE_ARRAY;
}

static bool is_line(enum txs_target target)
{
    return target == TXS_TARGET_1D || target == TXS_TARGET_1D_ARRAY;
}

// Whether a guest could use the description.
static bool is_valid(const struct txs_texture_desc *desc)
{
    struct ref_format format = ref_format(desc->format);
    bool plain = desc->target == TXS_TARGET_2D;
    bool single = plain || desc->target == TXS_TARGET_1D || desc->target == TXS_TARGET_3D;
    if (!desc->width_px || !desc->height_px || desc->first_level >= ref_level_count(desc))
        return false;
    if (REF_MAX(desc->width_px, desc->height_px) >
        (desc->target == TXS_TARGET_3D ? MAX_VOLUME_SIDE_PX : MAX_SIDE_PX))
        return false;
    if (single ? desc->layers != 1 : !desc->layers || desc->block_depth_log2)
        return false;
    if (desc->target != TXS_TARGET_3D &&
        (desc->depth_px != 1 || (desc->block_depth_log2 && desc->levels > 1)))
        return false;
    if (is_cube(desc->target) && (desc->width_px != desc->height_px || desc->layers % FACES))
        return false;
    if (desc->target == TXS_TARGET_CUBE && desc->layers != FACES)
        return false;
    if (is_line(desc->target) && (desc->height_px != 1 || format.compressed || desc->block_depth_log2))
        return false;
    if (desc->target == TXS_TARGET_3D && format.depth_stencil)
        return false;
    if (desc->samples > 1 && (!(plain || desc->target == TXS_TARGET_2D_ARRAY) || desc->levels > 1 ||
                              format.compressed || desc->pitch_B || format.el_size_B == 12))
        return false;
    if (desc->pitch_B)
        return plain && desc->levels == 1 && ref_slice_box(desc, 0, 0).rect.width_B <= desc->pitch_B;
    struct txs_texture_desc natural = *desc;
    natural.layer_stride_B = 0;
    return desc->address % TXS_GOB_SIZE_B == 0 && ref_layer_stride_B(desc) >= ref_layer_stride_B(&natural);
}

static uint32_t any_size(uint64_t *random, uint32_t most)
{
    uint32_t size = ref_between(random, 1, most);
    if (ref_one_in(random, 2))
        while (size & (size - 1))
            size++;
    return size;
}

static struct txs_texture_desc any_texture(uint64_t *random, struct txs_range starts, uint32_t scale)
{
    struct txs_texture_desc desc = {
        .address = starts.address + ref_below(random, starts.size_B),
        .format = any_format(random),
        .target = ref_one_in(random, 3) ? TXS_TARGET_2D : ref_below(random, TXS_TARGET_BUFFER),
        .depth_px = 1,
        .layers = 1,
        .levels = (uint8_t)(ref_one_in(random, 2) ? 1 : ref_between(random, 2, 7)),
        .samples = (uint8_t)(ref_one_in(random, 6) ? 2 << ref_below(random, 4) : 1),
        .block_height_log2 = (uint8_t)ref_below(random, 5),
    };
    struct ref_format format = ref_format(desc.format);
    desc.address -= desc.address % (ref_one_in(random, 2) ? TXS_GUEST_PAGE_B : TXS_GOB_SIZE_B);
    desc.width_px = any_size(random, 256 * scale / format.el_size_B * format.width_px);
    desc.height_px = is_line(desc.target) ? 1 : any_size(random, 48 * scale * format.height_px);
    if (is_cube(desc.target)) {
        desc.width_px = desc.height_px = REF_MIN(desc.width_px, desc.height_px);
        desc.layers = desc.target == TXS_TARGET_CUBE ? FACES : FACES * ref_between(random, 1, 2);
    } else if (desc.target == TXS_TARGET_3D) {
        desc.depth_px = ref_between(random, 1, 9);
        desc.block_depth_log2 = (uint8_t)ref_below(random, 4);
    } else if (desc.target == TXS_TARGET_2D_ARRAY || desc.target == TXS_TARGET_1D_ARRAY) {
        desc.layers = ref_between(random, 1, 6);
    } else if (desc.target == TXS_TARGET_2D && ref_one_in(random, 3)) {
        uint32_t width_B = ref_slice_box(&desc, 0, 0).rect.width_B;
        desc.pitch_B = REF_ROUND_UP(width_B, PITCH_UNIT_B) * ref_between(random, 1, 2);
        desc.address += ref_below(random, 4) * PITCH_UNIT_B;
        desc.levels = 1;
        desc.block_height_log2 = 0;
    }
    return desc;
}

// One slice as a texture of its own, perhaps with the levels below it.
static void take_slice(struct txs_texture_desc *desc, uint64_t *random)
{
    uint32_t level = ref_below(random, ref_level_count(desc));
    uint32_t slice = ref_below(random, ref_slice_count(desc, level));
    struct txs_engine_image image = ref_slice_image(desc, level, slice);
    desc->address = ref_slice_box(desc, level, slice).address;
    desc->width_px = ref_minify(desc->width_px, level);
    desc->height_px = ref_minify(desc->height_px, level);
    desc->target = is_line(desc->target) ? TXS_TARGET_1D : TXS_TARGET_2D;
    desc->depth_px = desc->layers = 1;
    desc->layer_stride_B = 0;
    desc->levels = (uint8_t)(ref_one_in(random, 2) ? 1 : desc->levels - level);
    desc->block_depth_log2 = image.block_depth_log2;
    if (ref_one_in(random, 2) && !desc->pitch_B)
        desc->block_height_log2 = image.block_height_log2;
}

// One level of all the slices, as a layered render target names it.
static void take_level(struct txs_texture_desc *desc, uint64_t *random)
{
    uint32_t level = ref_below(random, ref_level_count(desc));
    if (desc->layers > 1)
        desc->layer_stride_B = (uint32_t)ref_layer_stride_B(desc);
    desc->address = ref_slice_image(desc, level, 0).address;
    desc->width_px = ref_minify(desc->width_px, level);
    desc->height_px = ref_minify(desc->height_px, level);
    desc->depth_px = ref_minify(desc->depth_px, level);
    desc->levels = 1;
    if (desc->target == TXS_TARGET_2D_ARRAY && desc->layers == FACES && desc->width_px == desc->height_px)
        desc->target = TXS_TARGET_CUBE;
}

// Other layers of the same array: fewer, or more, as of a parent.
static void move_layers(struct txs_texture_desc *desc, uint64_t *random)
{
    static const enum txs_target targets[] = {TXS_TARGET_2D_ARRAY, TXS_TARGET_2D_ARRAY, TXS_TARGET_CUBE,
                                              TXS_TARGET_CUBE_ARRAY};
    desc->address += (ref_below(random, desc->layers + 1) - UINT64_C(1)) * ref_layer_stride_B(desc);
    desc->target = is_line(desc->target) ? TXS_TARGET_1D_ARRAY : REF_PICK(random, targets);
    desc->layers = is_cube(desc->target) ? FACES : ref_between(random, 1, 7);
}

// The same rows of bytes in another format, mostly one with elements of the same size.
static void change_format(struct txs_texture_desc *desc, uint64_t *random)
{
    struct ref_format from = ref_format(desc->format), to;
    bool same_size = !ref_one_in(random, 3);
    do {
        desc->format = any_format(random);
        to = ref_format(desc->format);
    } while (same_size && to.el_size_B != from.el_size_B);
    desc->width_px = REF_DIV_UP(desc->width_px, from.width_px) * from.el_size_B / to.el_size_B * to.width_px;
    desc->height_px = REF_DIV_UP(desc->height_px, from.height_px) * to.height_px;
}

static void change_size(struct txs_texture_desc *desc, uint64_t *random)
{
    uint32_t *size = desc->target == TXS_TARGET_3D && ref_one_in(random, 2) ? &desc->depth_px
                     : ref_one_in(random, 2)                                ? &desc->width_px
                                                                            : &desc->height_px;
    *size = ref_between(random, *size - *size / 4, *size + *size / 4 + 1);
}

static void change_samples(struct txs_texture_desc *desc, uint64_t *random)
{
    uint8_t samples = (uint8_t)(1 << ref_below(random, 4));
    desc->width_px = desc->width_px * ref_samples_x(desc->samples) / ref_samples_x(samples);
    desc->height_px = desc->height_px * ref_samples_y(desc->samples) / ref_samples_y(samples);
    desc->samples = samples;
}

static void change_levels(struct txs_texture_desc *desc, uint64_t *random)
{
    if (ref_one_in(random, 2))
        desc->levels = (uint8_t)ref_between(random, 1, 7);
    desc->first_level = (uint8_t)ref_below(random, desc->levels);
    desc->level_count = (uint8_t)ref_below(random, desc->levels - desc->first_level + 1U);
}

// The same size at the same address, laid out otherwise.
static void change_layout(struct txs_texture_desc *desc, uint64_t *random)
{
    if (desc->pitch_B)
        desc->pitch_B += PITCH_UNIT_B;
    else if (desc->target == TXS_TARGET_3D && ref_one_in(random, 2))
        desc->block_depth_log2 = (uint8_t)ref_below(random, 4);
    else
        desc->block_height_log2 = (uint8_t)ref_below(random, 3);
}

// Beside a pitch image, within its rows; or straight after a block-linear one.
static void move_aside(struct txs_texture_desc *desc, uint64_t *random)
{
    if (desc->pitch_B)
        desc->address += ref_below(random, 2 * desc->pitch_B / PITCH_UNIT_B) * PITCH_UNIT_B;
    else
        desc->address += ref_one_in(random, 2) ? ref_texture_size_B(desc) : TXS_GOB_SIZE_B;
}

static struct txs_texture_desc any_relative(struct txs_texture_desc desc, uint64_t *random)
{
    static void (*const changes[])(struct txs_texture_desc *, uint64_t *) = {
        take_slice,  take_slice,     take_level,    move_layers,   change_format, change_format,
        change_size, change_samples, change_levels, change_layout, move_aside,
    };
    do {
        desc.first_level = desc.level_count = 0;
        REF_PICK(random, changes)(&desc, random);
    } while (is_valid(&desc) && ref_one_in(random, 4));
    return desc;
}

struct txs_texture_desc ref_make_part(const struct txs_texture_desc *whole, uint64_t *random)
{
    struct txs_texture_desc desc = *whole;
    desc.first_level = desc.level_count = 0;
    take_slice(&desc, random);
    return is_valid(&desc) ? desc : *whole;
}

static uint64_t most_size_B(const struct ref_family *family)
{
    return (uint64_t)MAX_TEXTURE_B * family->scale * family->scale;
}

static bool is_usable(const struct ref_family *family, const struct txs_texture_desc *desc)
{
    return is_valid(desc) && ref_texture_size_B(desc) <= most_size_B(family);
}

// Its levels differ so much in size that a backend may move each in another way.
static struct txs_texture_desc any_chain(const struct ref_family *family, uint64_t *random)
{
    struct txs_texture_desc desc;
    bool is_flat = !ref_one_in(random, 3);
    do {
        desc = any_texture(random, family->starts, 2 * family->scale);
    } while (!is_usable(family, &desc) || ref_level_count(&desc) < 2 ||
             (is_flat && desc.target != TXS_TARGET_2D) ||
             ref_texture_size_B(&desc) < most_size_B(family) / 2);
    return desc;
}

struct txs_texture_desc ref_make_member(const struct ref_family *family, uint64_t *random)
{
    if (family->has_chain && (!family->count || ref_one_in(random, 3)))
        return family->count ? ref_make_part(&family->textures[0], random) : any_chain(family, random);
    // Whether it is related is decided before the retries, so that the kinds which are often invalid do not
    // become rare.
    bool related = family->count && !ref_one_in(random, 4);
    struct txs_texture_desc desc;
    do
        desc = related ? any_relative(family->textures[ref_below(random, family->count)], random)
                       : any_texture(random, family->starts, family->scale);
    while (!is_usable(family, &desc));
    return desc;
}

void ref_make_family(struct ref_family *family, uint64_t *random)
{
    uint32_t count = ref_between(random, 2, REF_MAX_FAMILY);
    for (family->count = 0; family->count < count; family->count++)
        family->textures[family->count] = ref_make_member(family, random);
}
