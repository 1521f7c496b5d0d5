// The 2D engine's blit: which part of the source it reads, and how.
#include "gpu/engines/dispatch.h"
#include "gpu/engines/operation.h"

#include <inttypes.h>

// Positions stay this far from overflow, whatever is added to them on the way.
#define MAX_POSITION (TXS_FIXED_ONE << 29)

// The elements that a blit reads along one axis.
struct span {
    uint32_t first_el;
    uint32_t size_el;
};

static enum txs_status check_formats(const struct txs_blit_desc *blit, const struct txs_log *log)
{
    const struct txs_format_info *from = txs_describe_format(blit->from_format);
    const struct txs_format_info *to = txs_describe_format(blit->to_format);
    if (!from || !to)
        return txs_fail(log, TXS_ERR_FORMAT, "a blit has the unknown format %u",
                        (uint32_t)(from ? blit->to_format : blit->from_format));
    bool is_swizzled = false;
    for (uint32_t i = 0; i < TXS_LENGTH(blit->swizzle); i++) {
        if (blit->swizzle[i] > TXS_SWIZZLE_ONE)
            return txs_fail(log, TXS_ERR_ARGUMENT, "unknown swizzle %u for component %u", blit->swizzle[i],
                            i);
        is_swizzled |= blit->swizzle[i] != TXS_SWIZZLE_IDENTITY;
    }
    bool fits = from->family == TXS_FAMILY_COLOR
                    ? is_integer_kind(from->numeric) == is_integer_kind(to->numeric)
                    : from->family == TXS_FAMILY_DEPTH_STENCIL && !is_swizzled;
    if (!fits || from->family != to->family)
        return txs_fail(log, TXS_ERR_FORMAT, "a blit cannot convert %s to %s%s", from->name, to->name,
                        is_swizzled ? " with a swizzle" : "");
    return TXS_OK;
}

static uint32_t element_at(int64_t position, uint32_t size_el)
{
    return position < 0 ? 0 : (uint32_t)txs_min64((uint64_t)position >> 32, size_el - 1);
}

static bool is_near(int64_t position)
{
    return position >= -MAX_POSITION && position <= MAX_POSITION;
}

static enum txs_status check_steps(int64_t start, int64_t step, uint32_t count, const struct txs_log *log)
{
    int64_t end = 0;
    if (__builtin_mul_overflow(step, count - 1, &end) || __builtin_add_overflow(start, end, &end) ||
        !is_near(start) || !is_near(end) || !is_near(step))
        return txs_fail(log, TXS_ERR_EXTENT,
                        "a blit's %u steps of %#" PRIx64 " from %#" PRIx64 " lie beyond any image", count,
                        (uint64_t)step, (uint64_t)start);
    return TXS_OK;
}

// With `runs_on`, positions past the far edge are not clamped, but read what follows it in memory.
static enum txs_status find_span(struct span *span, int64_t start, int64_t step, uint32_t count,
                                 uint32_t size_el, bool filters, bool runs_on, const struct txs_log *log)
{
    TXS_TRY(check_steps(start, step, count, log));
    int64_t end = start + step * (count - 1);
    int64_t low = start < end ? start : end;
    int64_t high = start < end ? end : start;
    if (runs_on)
        size_el = txs_max32(size_el, element_at(high, UINT32_MAX) + 1);
    if (filters) {
        low += TXS_FILTER_BIAS;
        high += TXS_FILTER_BIAS + TXS_FIXED_ONE - TXS_FIXED_ONE / WEIGHT_ONE;
    }
    span->first_el = element_at(low, size_el);
    span->size_el = element_at(high, size_el) - span->first_el + 1;
    return TXS_OK;
}

// Finds the source lines that the blit reads, and makes the resample's positions relative to the first.
static enum txs_status find_source(struct txs_lines *from, struct txs_resample *resample,
                                   const struct txs_blit_desc *blit, const struct txs_log *log)
{
    struct span x = {0};
    struct span y = {0};
    bool is_pitch = blit->from.tiling == TXS_TILING_PITCH;
    TXS_TRY(find_span(&x, blit->from_x, blit->step_x, resample->width_el, blit->from.width_el, blit->bilinear,
                      is_pitch, log));
    TXS_TRY(find_span(&y, blit->from_y, blit->step_y, resample->height_el, blit->from.height_el,
                      blit->bilinear, false, log));
    resample->x = blit->from_x - x.first_el * TXS_FIXED_ONE;
    resample->y = blit->from_y - y.first_el * TXS_FIXED_ONE;
    resample->from_width_el = x.size_el;
    resample->from_height_el = y.size_el;
    struct txs_area area = {x.first_el, y.first_el, x.size_el, y.size_el, resample->from_el_size_B};
    return txs_find_lines(from, "a blit's source", &blit->from, area, log);
}

static enum txs_status blit_pixels(struct txs_channel *channel, const struct txs_lines *to,
                                   struct txs_resample resample, const struct txs_blit_desc *blit)
{
    const struct txs_log *log = txs_channel_log(channel);
    TXS_TRY(check_steps(blit->from_x, blit->step_x, resample.width_el, log));
    TXS_TRY(check_steps(blit->from_y, blit->step_y, resample.height_el, log));
    resample.x = blit->from_x;
    resample.y = blit->from_y;
    resample.from_width_el = blit->from.width_el;
    resample.from_height_el = blit->from.height_el;
    return txs_dispatch_pixels(channel, to, blit->pixels, resample);
}

static enum txs_status check_image(const char *role, const struct txs_engine_image *image,
                                   const struct txs_log *log)
{
    if (!image->width_el || !image->height_el)
        return txs_fail(log, TXS_ERR_EXTENT, "a blit's %s is empty: %ux%u", role, image->width_el,
                        image->height_el);
    if (image->tiling == TXS_TILING_PITCH && image->pitch_B < 0)
        return txs_fail(log, TXS_ERR_LAYOUT, "a blit's %s has the negative pitch %d", role, image->pitch_B);
    return TXS_OK;
}

static enum txs_status check_blit(const struct txs_blit_desc *blit, const struct txs_log *log)
{
    TXS_CHECK_RESERVED(log, blit->reserved);
    TXS_CHECK_RESERVED(log, blit->reserved_end);
    TXS_CHECK_RESERVED(log, blit->from.reserved);
    TXS_CHECK_RESERVED(log, blit->to.reserved);
    TXS_TRY(check_formats(blit, log));
    TXS_TRY(txs_check_operation(&blit->operation, blit->to_format, log));
    TXS_TRY(check_image("source", &blit->from, log));
    TXS_TRY(check_image("destination", &blit->to, log));
    uint32_t most_el = TXS_MAX_BLIT_PIXELS_B / txs_describe_format(blit->from_format)->el_size_B;
    if (blit->pixels && (uint64_t)blit->from.width_el * blit->from.height_el > most_el)
        return txs_fail(log, TXS_ERR_LIMIT, "a blit's %ux%u pixels take more than %u bytes",
                        blit->from.width_el, blit->from.height_el, TXS_MAX_BLIT_PIXELS_B);
    return TXS_OK;
}

static enum txs_status run_blit(struct txs_channel *channel, const struct txs_blit_desc *blit)
{
    const struct txs_log *log = txs_channel_log(channel);
    TXS_TRY(check_blit(blit, log));
    if (!blit->width_el || !blit->height_el || blit->x_el >= blit->to.width_el ||
        blit->y_el >= blit->to.height_el)
        return TXS_OK;
    struct txs_resample resample = {
        .mode = blit->bilinear ? TXS_RESAMPLE_BILINEAR : TXS_RESAMPLE_NEAREST,
        .from_format = blit->from_format,
        .to_format = blit->to_format,
        .from_el_size_B = txs_describe_format(blit->from_format)->el_size_B,
        .to_el_size_B = txs_describe_format(blit->to_format)->el_size_B,
        .width_el = txs_min32(blit->width_el, blit->to.width_el - blit->x_el),
        .height_el = txs_min32(blit->height_el, blit->to.height_el - blit->y_el),
        .step_x = blit->step_x,
        .step_y = blit->step_y,
        .operation = blit->operation,
    };
    resample.operation.pattern_x += (uint8_t)blit->x_el;
    resample.operation.pattern_y += (uint8_t)blit->y_el;
    memcpy(resample.swizzle, blit->swizzle, sizeof resample.swizzle);
    struct txs_area area = {blit->x_el, blit->y_el, resample.width_el, resample.height_el,
                            resample.to_el_size_B};
    struct txs_lines to;
    struct txs_lines from;
    TXS_TRY(txs_find_lines(&to, "a blit's destination", &blit->to, area, log));
    if (blit->pixels)
        return blit_pixels(channel, &to, resample, blit);
    TXS_TRY(find_source(&from, &resample, blit, log));
    return txs_dispatch_resample(channel, &to, &from, resample);
}

enum txs_status txs_blit(struct txs_channel *channel, const struct txs_blit_desc *blit)
{
    TXS_TRY(blit ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    return txs_channel_end(channel, run_blit(channel, blit),
                           &(struct txs_event){TXS_EVENT_BLIT, .subject = blit});
}
