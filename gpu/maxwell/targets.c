// The 3D class's render targets and clears (clb197.h).
#include "gpu/maxwell/descriptor.h"
#include "gpu/maxwell/engines.h"

enum method {
    SET_COLOR_TARGET = 0x800,
    SET_VIEWPORT_CLIP = 0xc00,
    SET_CLEAR_RECT = 0xd6c,
    SET_COLOR_CLEAR_VALUE = 0xd80,
    SET_Z_CLEAR_VALUE = 0xd90,
    SET_STENCIL_CLEAR_VALUE = 0xda0,
    SET_SCISSOR_ENABLE = 0xe00,
    SET_SCISSOR = 0xe04,
    SET_ZT_ADDRESS = 0xfe0,
    SET_ZT_FORMAT = 0xfe8,
    SET_ZT_BLOCK_SIZE = 0xfec,
    SET_ZT_ARRAY_PITCH = 0xff0,
    SET_SURFACE_CLIP = 0xff4,
    SET_CLEAR_SURFACE_CONTROL = 0x10f8,
    SET_CT_SELECT = 0x121c,
    SET_ZT_WIDTH = 0x1228,
    SET_ZT_HEIGHT = 0x122c,
    SET_ZT_THIRD_DIMENSION = 0x1230,
    SET_STENCIL_MASK = 0x139c,
    SET_ZT_SELECT = 0x1538,
    SET_ANTI_ALIAS = 0x15d0,
    SET_ZT_LAYER = 0x179c,
    SET_RENDER_ENABLE_OVERRIDE = 0x1944,
};

// A colour target's registers, from its address.
enum color_register {
    COLOR_WIDTH = 0x08,
    COLOR_HEIGHT = 0x0c,
    COLOR_FORMAT = 0x10,
    COLOR_MEMORY = 0x14,
    COLOR_THIRD_DIMENSION = 0x18,
    COLOR_ARRAY_PITCH = 0x1c,
    COLOR_LAYER = 0x20,
    COLOR_STRIDE = 0x40,
};

// Bits of SET_COLOR_TARGET_MEMORY, and of SET_CLEAR_SURFACE_CONTROL.
enum {
    MEMORY_IS_PITCH = 12,
    MEMORY_IS_3D = 16,
    RESPECT_STENCIL_MASK = 0,
    USE_CLEAR_RECT = 4,
    USE_SCISSOR = 8,
    USE_VIEWPORT_CLIP = 12,
};

// From a rectangle's horizontal register.
enum direction {
    HORIZONTAL = 0,
    VERTICAL = 4,
};

#define WIDEST_CLIP 0xffff0000U

// What colour and zeta targets have alike. Sizes count samples; a pitch target's width is its pitch.
struct target {
    uint64_t address;
    enum txs_format format;
    uint32_t width;
    uint32_t height_el;
    uint32_t memory;
    uint32_t slices; // From slice 0, whichever is the first that is drawn to.
    uint32_t first_slice;
    uint32_t array_pitch; // In words.
};

// Until the guest sets them, rectangles cut nothing and masks hide nothing.
void txs_reset_targets(struct txs_engine *three_d)
{
    static const uint32_t rectangles[] = {SET_SURFACE_CLIP, SET_VIEWPORT_CLIP, SET_SCISSOR, SET_CLEAR_RECT};
    for (uint32_t i = 0; i < TXS_LENGTH(rectangles); i++) {
        txs_set_register(three_d, rectangles[i] + HORIZONTAL, WIDEST_CLIP);
        txs_set_register(three_d, rectangles[i] + VERTICAL, WIDEST_CLIP);
    }
    txs_set_register(three_d, SET_STENCIL_MASK, UINT8_MAX);
}

// Pixels from a register with a start and a size, and from one with a start and an end.
static struct txs_range sized_span(const struct txs_engine *engine, uint32_t offset_B)
{
    uint32_t value = txs_register(engine, offset_B);
    return (struct txs_range){txs_bits(value, 15, 0), txs_bits(value, 31, 16)};
}

static struct txs_range bounded_span(const struct txs_engine *engine, uint32_t offset_B)
{
    struct txs_range bounds = sized_span(engine, offset_B);
    return txs_range_between(bounds.address, bounds.size_B);
}

// The register's width is padded, and the surface clip holds the image's own. That one is taken if it gives
// the same layout, so that the target shares a storage with the image's texture header.
static uint32_t visible_width_px(const struct txs_engine *engine, const struct target *target,
                                 uint32_t pixel_B, uint32_t width_px)
{
    uint64_t clip_px = txs_range_end(sized_span(engine, SET_SURFACE_CLIP + HORIZONTAL));
    bool same_layout = txs_bit(target->memory, MEMORY_IS_PITCH) ||
                       txs_round_up(clip_px * pixel_B, TXS_GOB_WIDTH_B) >= (uint64_t)width_px * pixel_B;
    return clip_px && clip_px < width_px && same_layout ? (uint32_t)clip_px : width_px;
}

static enum txs_status describe_slices(const struct txs_maxwell *maxwell, const struct target *target,
                                       struct txs_attachment *attachment)
{
    struct txs_texture_desc *desc = &attachment->desc;
    if (txs_bits(target->memory, 3, 0) || target->array_pitch > UINT32_MAX / 4)
        return txs_fail(
            maxwell->log, TXS_ERR_LAYOUT,
            "a render target has wide blocks or too large an array pitch: memory=%#x array_pitch=%#x",
            target->memory, target->array_pitch);
    desc->block_height_log2 = (uint8_t)txs_bits(target->memory, 7, 4);
    desc->block_depth_log2 = (uint8_t)txs_bits(target->memory, 11, 8);
    uint32_t slices = txs_max32(target->slices, target->first_slice + 1);
    if (slices > 1 && txs_bit(target->memory, MEMORY_IS_3D)) {
        desc->target = TXS_TARGET_3D;
        desc->depth_px = slices;
    } else if (slices > 1 && target->array_pitch) {
        desc->target = TXS_TARGET_2D_ARRAY;
        desc->layers = slices;
        desc->layer_stride_B = 4 * target->array_pitch;
    } else {
        return TXS_OK;
    }
    attachment->layer = target->first_slice;
    attachment->layer_count = slices - target->first_slice;
    return TXS_OK;
}

static enum txs_status describe(const struct txs_maxwell *maxwell, const struct target *target,
                                struct txs_attachment *attachment)
{
    uint32_t mode = txs_bits(txs_register(&maxwell->three_d, SET_ANTI_ALIAS), 3, 0);
    uint8_t samples = txs_samples_of_mode(mode);
    if (!samples)
        return txs_fail(maxwell->log, TXS_ERR_LAYOUT, "unknown multisample mode %u", mode);
    bool is_pitch = txs_bit(target->memory, MEMORY_IS_PITCH);
    uint32_t samples_y = 1U << __builtin_ctz(samples) / 2;
    uint32_t samples_x = samples / samples_y;
    uint32_t pixel_B = txs_describe_format(target->format)->el_size_B * samples_x;
    uint32_t width_px = target->width / (is_pitch ? pixel_B : samples_x);
    *attachment = (struct txs_attachment){
        .desc.address = target->address,
        .desc.format = target->format,
        .desc.width_px = visible_width_px(&maxwell->three_d, target, pixel_B, width_px),
        .desc.height_px = target->height_el / samples_y,
        .desc.pitch_B = is_pitch ? target->width : 0,
        .desc.samples = samples,
        .layer_count = 1,
    };
    return is_pitch ? TXS_OK : describe_slices(maxwell, target, attachment);
}

static uint32_t color_format_code(const struct txs_engine *engine, uint32_t index)
{
    return txs_bits(txs_register(engine, SET_COLOR_TARGET + index * COLOR_STRIDE + COLOR_FORMAT), 7, 0);
}

// These two leave the attachment as it is if the target is disabled.
static enum txs_status describe_color(const struct txs_maxwell *maxwell, uint32_t index,
                                      struct txs_attachment *attachment)
{
    const struct txs_engine *engine = &maxwell->three_d;
    uint32_t base_B = SET_COLOR_TARGET + index * COLOR_STRIDE;
    uint32_t code = color_format_code(engine, index);
    const struct txs_surface_format *format = txs_surface_format(code);
    if (!format)
        return code ? txs_fail(maxwell->log, TXS_ERR_FORMAT, "colour target %u has the unknown format %#x",
                               index, code)
                    : TXS_OK;
    struct target target = {
        .address = txs_register_address(engine, base_B),
        .format = format->format,
        .width = txs_bits(txs_register(engine, base_B + COLOR_WIDTH), 27, 0),
        .height_el = txs_bits(txs_register(engine, base_B + COLOR_HEIGHT), 16, 0),
        .memory = txs_register(engine, base_B + COLOR_MEMORY),
        .slices = txs_bits(txs_register(engine, base_B + COLOR_THIRD_DIMENSION), 27, 0),
        .first_slice = txs_bits(txs_register(engine, base_B + COLOR_LAYER), 15, 0),
        .array_pitch = txs_register(engine, base_B + COLOR_ARRAY_PITCH),
    };
    return describe(maxwell, &target, attachment);
}

static enum txs_status describe_zeta(const struct txs_maxwell *maxwell, struct txs_attachment *attachment)
{
    const struct txs_engine *engine = &maxwell->three_d;
    if (!txs_bit(txs_register(engine, SET_ZT_SELECT), 0))
        return TXS_OK;
    uint32_t code = txs_bits(txs_register(engine, SET_ZT_FORMAT), 4, 0);
    uint32_t third = txs_register(engine, SET_ZT_THIRD_DIMENSION);
    struct target target = {
        .address = txs_register_address(engine, SET_ZT_ADDRESS),
        .format = txs_zeta_format(code),
        .width = txs_bits(txs_register(engine, SET_ZT_WIDTH), 27, 0),
        .height_el = txs_bits(txs_register(engine, SET_ZT_HEIGHT), 16, 0),
        .memory = txs_bits(txs_register(engine, SET_ZT_BLOCK_SIZE), 11, 0),
        .slices = txs_bit(third, 16) ? 1 : txs_bits(third, 15, 0),
        .first_slice = txs_bits(txs_register(engine, SET_ZT_LAYER), 15, 0),
        .array_pitch = txs_register(engine, SET_ZT_ARRAY_PITCH),
    };
    if (!target.format)
        return txs_fail(maxwell->log, TXS_ERR_FORMAT, "the zeta target has the unknown format %#x", code);
    return describe(maxwell, &target, attachment);
}

enum txs_status txs_maxwell_targets(const struct txs_maxwell *maxwell,
                                    struct txs_attachment colors[TXS_MAX_COLOR_TARGETS],
                                    struct txs_attachment *depth)
{
    if (!maxwell || !colors || !depth)
        return TXS_ERR_ARGUMENT;
    memset(colors, 0, TXS_MAX_COLOR_TARGETS * sizeof *colors);
    *depth = (struct txs_attachment){0};
    uint32_t select = txs_register(&maxwell->three_d, SET_CT_SELECT);
    for (uint32_t i = 0; i < txs_min32(txs_bits(select, 3, 0), TXS_MAX_COLOR_TARGETS); i++)
        TXS_TRY(describe_color(maxwell, txs_bits(select, 3 * i + 6, 3 * i + 4), &colors[i]));
    return describe_zeta(maxwell, depth);
}

static struct txs_range clear_span(const struct txs_engine *engine, enum direction direction,
                                   uint32_t size_px)
{
    uint32_t control = txs_register(engine, SET_CLEAR_SURFACE_CONTROL);
    struct txs_range span =
        txs_range_intersect((struct txs_range){0, size_px}, sized_span(engine, SET_SURFACE_CLIP + direction));
    if (txs_bit(control, USE_CLEAR_RECT))
        span = txs_range_intersect(span, bounded_span(engine, SET_CLEAR_RECT + direction));
    if (txs_bit(control, USE_SCISSOR) && txs_bit(txs_register(engine, SET_SCISSOR_ENABLE), 0))
        span = txs_range_intersect(span, bounded_span(engine, SET_SCISSOR + direction));
    if (txs_bit(control, USE_VIEWPORT_CLIP))
        span = txs_range_intersect(span, sized_span(engine, SET_VIEWPORT_CLIP + direction));
    return span;
}

// Runs a clear that has its target and value, on the command's slice.
static enum txs_status run_clear(struct txs_maxwell *maxwell, struct txs_clear_desc *clear, uint32_t command)
{
    uint32_t slice = txs_bits(command, 25, 10);
    struct txs_range x = clear_span(&maxwell->three_d, HORIZONTAL, clear->target.desc.width_px);
    struct txs_range y = clear_span(&maxwell->three_d, VERTICAL, clear->target.desc.height_px);
    if (!x.size_B || !y.size_B || slice >= clear->target.layer_count)
        return TXS_OK;
    clear->target.layer += slice;
    clear->target.layer_count = 1;
    clear->x_px = (uint32_t)x.address;
    clear->y_px = (uint32_t)y.address;
    clear->width_px = (uint32_t)x.size_B;
    clear->height_px = (uint32_t)y.size_B;
    return txs_clear(maxwell->channel, clear);
}

static enum txs_status clear_color(struct txs_maxwell *maxwell, uint32_t command)
{
    uint32_t index = txs_bits(command, 9, 6);
    uint32_t enabled = txs_bits(command, 5, 2);
    struct txs_clear_desc clear = {0};
    if (enabled && index < TXS_MAX_COLOR_TARGETS)
        TXS_TRY(describe_color(maxwell, index, &clear.target));
    if (!clear.target.desc.format)
        return TXS_OK;

    const struct txs_surface_format *format = txs_surface_format(color_format_code(&maxwell->three_d, index));
    union txs_components value;
    uint32_t mask = 0;
    for (uint32_t i = 0; i < 4; i++) {
        enum txs_swizzle written = txs_surface_written(format, i);
        uint32_t color = txs_min32(written, TXS_SWIZZLE_A) - TXS_SWIZZLE_R;
        value.u[i] = txs_register(&maxwell->three_d, SET_COLOR_CLEAR_VALUE + 4 * color);
        if (written > TXS_SWIZZLE_A)
            value.f[i] = written == TXS_SWIZZLE_ONE ? 1.0F : 0.0F;
        mask |= (uint32_t)txs_bit(enabled, color) << i;
    }
    TXS_TRY(txs_clear_set_value(&clear, &value, mask));
    return run_clear(maxwell, &clear, command);
}

static enum txs_status clear_zeta(struct txs_maxwell *maxwell, uint32_t command)
{
    const struct txs_engine *engine = &maxwell->three_d;
    uint32_t enabled = txs_bits(command, 1, 0);
    struct txs_clear_desc clear = {0};
    if (enabled)
        TXS_TRY(describe_zeta(maxwell, &clear.target));
    if (!clear.target.desc.format)
        return TXS_OK;

    union txs_components value = {
        .u = {txs_register(engine, SET_Z_CLEAR_VALUE), txs_register(engine, SET_STENCIL_CLEAR_VALUE)}};
    TXS_TRY(txs_clear_set_value(&clear, &value, enabled));
    struct txs_component stencil = txs_describe_format(clear.target.desc.format)->components[1];
    if (stencil.bits && txs_bit(txs_register(engine, SET_CLEAR_SURFACE_CONTROL), RESPECT_STENCIL_MASK))
        clear.keep[stencil.shift / 8] |= (uint8_t)~txs_register(engine, SET_STENCIL_MASK);
    return run_clear(maxwell, &clear, command);
}

enum txs_status txs_clear_surface(struct txs_maxwell *maxwell, uint32_t command)
{
    bool is_enabled = false;
    TXS_TRY(txs_is_rendering(maxwell, &maxwell->three_d, TXS_METHOD_3D_RENDER_ENABLE,
                             txs_register(&maxwell->three_d, SET_RENDER_ENABLE_OVERRIDE), &is_enabled));
    if (!is_enabled)
        return TXS_OK;
    enum txs_status color = clear_color(maxwell, command);
    enum txs_status zeta = clear_zeta(maxwell, command);
    return color != TXS_OK ? color : zeta;
}
