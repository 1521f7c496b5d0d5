// Turns a resample's formats and positions into what the kernel runs.
#include "gpu/engines/kernel.h"

_Static_assert(KIND_SRGB == TXS_NUMERIC_SRGB && KIND_SINT == TXS_NUMERIC_SINT, "kinds extend numerics");

#define ALPHA 3U

Field txs_format_field(enum txs_format format, uint32_t index)
{
    const struct txs_format_info *info = txs_describe_format(format);
    Field field = {info->components[index].shift, info->components[index].bits, info->numeric};
    if (format == TXS_FORMAT_E5B9G9R9_UFLOAT)
        return (Field){field.shift, index == ALPHA ? 0 : field.bits, KIND_SHARED_EXPONENT};
    if (info->family == TXS_FAMILY_DEPTH_STENCIL && index == TXS_STENCIL)
        field.kind = KIND_UINT;
    if (field.kind == KIND_SRGB && index == ALPHA)
        field.kind = KIND_UNORM;
    return field;
}

static Lane plan_lane(const struct txs_resample *resample, uint32_t index)
{
    Lane lane = {.to = txs_format_field(resample->to_format, index)};
    uint32_t swizzle = resample->swizzle[index];
    bool is_one = swizzle == TXS_SWIZZLE_ONE;
    if (swizzle <= TXS_SWIZZLE_A) {
        uint32_t source = swizzle == TXS_SWIZZLE_IDENTITY ? index : swizzle - TXS_SWIZZLE_R;
        lane.from = txs_format_field(resample->from_format, source);
        is_one = source == ALPHA;
    }
    if (is_one && lane.to.bits)
        lane.constant = encode_field(is_integer_kind(lane.to.kind) ? 1 : FLOAT_ONE, lane.to);
    return lane;
}

// A filter's positions count from the elements' centres, and are rounded to the nearest weight.
static Axis plan_axis(int64_t start, int64_t step, uint32_t size_el, bool filters)
{
    uint64_t first = (uint64_t)start + (filters ? (uint64_t)TXS_FILTER_BIAS : 0);
    return (Axis){
        .start_low = (uint32_t)first,
        .start_high = (uint32_t)(first >> 32),
        .step_low = (uint32_t)step,
        .step_high = (uint32_t)((uint64_t)step >> 32),
        .last = size_el - 1,
        .weight_mask = filters ? WEIGHT_ONE - 1 : 0,
    };
}

struct txs_resample_plan txs_plan_resample(const struct txs_resample *resample)
{
    bool filters = resample->mode == TXS_RESAMPLE_BILINEAR;
    struct txs_resample_plan plan = {
        .x = plan_axis(resample->x, resample->step_x, resample->from_width_el, filters),
        .y = plan_axis(resample->y, resample->step_y, resample->from_height_el, filters),
    };
    for (uint32_t i = 0; i < 4 && resample->mode != TXS_RESAMPLE_BYTES; i++)
        plan.lanes[i] = plan_lane(resample, i);
    return plan;
}

static bool is_unswizzled(const struct txs_resample *resample)
{
    for (uint32_t i = 0; i < 4; i++)
        if (resample->swizzle[i] != TXS_SWIZZLE_IDENTITY && resample->swizzle[i] != TXS_SWIZZLE_R + i)
            return false;
    return true;
}

// If converting the nearest element only moves and sets whole bytes, fills in `byte_sources` and `constant`.
static bool find_byte_sources(struct txs_resample *resample)
{
    memset(resample->byte_sources, TXS_BYTE_CONSTANT, sizeof resample->byte_sources);
    Words constant = {{0}};
    for (uint32_t i = 0; i < 4; i++) {
        Lane lane = plan_lane(resample, i);
        if (!lane.to.bits)
            continue;
        if ((lane.from.shift | lane.to.shift | lane.to.bits) % 8 || (lane.from.bits && !is_direct(lane)))
            return false;
        constant = with_field(constant, lane.to, lane.constant);
        for (uint32_t byte = 0; byte < lane.from.bits / 8; byte++)
            resample->byte_sources[lane.to.shift / 8 + byte] = (uint8_t)(lane.from.shift / 8 + byte);
    }
    memcpy(resample->constant, &constant, sizeof constant);
    return true;
}

static bool has_weights(Axis axis, uint32_t count)
{
    return axis.start_low >> 24 || (axis.step_low && count > 1);
}

void txs_simplify_resample(struct txs_resample *resample)
{
    if (resample->mode == TXS_RESAMPLE_BILINEAR) {
        struct txs_resample_plan plan = txs_plan_resample(resample);
        if (!has_weights(plan.x, resample->width_el) && !has_weights(plan.y, resample->height_el))
            resample->mode = TXS_RESAMPLE_NEAREST;
    }
    if (resample->mode != TXS_RESAMPLE_NEAREST)
        return;
    if (resample->from_format == resample->to_format && is_unswizzled(resample)) {
        for (uint8_t i = 0; i < TXS_MAX_EL_SIZE_B; i++)
            resample->byte_sources[i] = i;
        resample->mode = TXS_RESAMPLE_BYTES;
    } else if (find_byte_sources(resample)) {
        resample->mode = TXS_RESAMPLE_BYTES;
    }
}

bool txs_resample_is_identity(const struct txs_resample *resample)
{
    for (uint32_t i = 0; i < resample->to_el_size_B; i++)
        if (resample->byte_sources[i] != i)
            return false;
    return resample->from_el_size_B == resample->to_el_size_B;
}

bool txs_resample_reads(const struct txs_resample *resample)
{
    for (uint32_t i = 0; i < resample->to_el_size_B; i++)
        if (resample->byte_sources[i] < TXS_MAX_EL_SIZE_B)
            return true;
    return resample->mode != TXS_RESAMPLE_BYTES;
}

bool txs_resample_keeps(const struct txs_resample *resample)
{
    return resample->mode == TXS_RESAMPLE_BYTES &&
           memchr(resample->byte_sources, TXS_BYTE_KEEP, resample->to_el_size_B);
}
