// The copy engine's rectangles, and inline data.
#include "gpu/engines/dispatch.h"
#include "gpu/engines/kernel.h"
#include "gpu/engines/scatter.h"

#define MAX_COMPONENTS 4U

static enum txs_status check_remap(const struct txs_remap *remap, const struct txs_log *log)
{
    if (remap->component_size_B > sizeof *remap->constants || remap->from_components - 1U >= MAX_COMPONENTS ||
        remap->to_components - 1U >= MAX_COMPONENTS)
        return txs_fail(log, TXS_ERR_ARGUMENT,
                        "a remap from %u to %u components of %u bytes: each must be 1 to 4",
                        remap->from_components, remap->to_components, remap->component_size_B);
    for (uint32_t i = 0; i < remap->to_components; i++)
        if (remap->sources[i] > TXS_REMAP_KEEP)
            return txs_fail(log, TXS_ERR_ARGUMENT, "a remap has the unknown source %u for component %u",
                            remap->sources[i], i);
    return TXS_OK;
}

static void apply_remap(struct txs_resample *resample, const struct txs_remap *remap)
{
    uint32_t size_B = remap->component_size_B;
    resample->from_el_size_B = size_B * remap->from_components;
    resample->to_el_size_B = size_B * remap->to_components;
    for (uint32_t i = 0; i < resample->to_el_size_B; i++) {
        uint32_t source = remap->sources[i / size_B];
        uint32_t byte = i % size_B;
        if (source < remap->from_components)
            resample->byte_sources[i] = (uint8_t)(source * size_B + byte);
        else
            resample->byte_sources[i] = source == TXS_REMAP_KEEP ? TXS_BYTE_KEEP : TXS_BYTE_CONSTANT;
        if (source == TXS_REMAP_CONSTANT_A || source == TXS_REMAP_CONSTANT_B)
            resample->constant[i] = (uint8_t)(remap->constants[source - TXS_REMAP_CONSTANT_A] >> 8 * byte);
    }
}

static enum txs_status run_copy(struct txs_channel *channel, const struct txs_copy_desc *copy)
{
    const struct txs_log *log = txs_channel_log(channel);
    TXS_CHECK_RESERVED(log, copy->from.reserved);
    TXS_CHECK_RESERVED(log, copy->to.reserved);
    TXS_CHECK_RESERVED(log, copy->remap.reserved);
    struct txs_resample resample = txs_plain_resample(copy->width_el, copy->height_el, 1);
    if (copy->remap.component_size_B) {
        TXS_TRY(check_remap(&copy->remap, log));
        apply_remap(&resample, &copy->remap);
    }
    if (!copy->width_el || !copy->height_el)
        return TXS_OK;
    struct txs_area to_area = {copy->to_x_el, copy->to_y_el, copy->width_el, copy->height_el,
                               resample.to_el_size_B};
    struct txs_area from_area = {copy->from_x_el, copy->from_y_el, copy->width_el, copy->height_el,
                                 resample.from_el_size_B};
    struct txs_lines to;
    struct txs_lines from = {0};
    TXS_TRY(txs_find_copy_lines(&to, "a copy's destination", &copy->to, to_area, log));
    if (txs_resample_reads(&resample))
        TXS_TRY(txs_find_copy_lines(&from, "a copy's source", &copy->from, from_area, log));
    return txs_dispatch_resample(channel, &to, &from, resample);
}

enum txs_status txs_copy(struct txs_channel *channel, const struct txs_copy_desc *copy)
{
    TXS_TRY(copy ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    return txs_channel_end(channel, run_copy(channel, copy),
                           &(struct txs_event){TXS_EVENT_COPY, .subject = copy});
}

enum txs_status txs_upload(struct txs_channel *channel, const struct txs_engine_image *to,
                           const struct txs_rect *rect, const void *rows, int64_t pitch_B)
{
    TXS_TRY(to && rect && rows ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    TXS_CHECK_RESERVED(txs_channel_log(channel), to->reserved);
    if (!rect->width_B || !rect->height_el)
        return TXS_OK;
    struct txs_lines lines;
    struct txs_range backing;
    bool is_short = to->tiling == TXS_TILING_PITCH && rect->height_el == 1 &&
                    txs_find_short_line(channel, (struct txs_range){to->address, rect->width_B}, &backing);
    TXS_TRY(is_short ? TXS_OK : txs_find_upload_lines(&lines, to, rect, txs_channel_log(channel)));
    enum txs_status status = is_short ? txs_write_line(txs_cache_of(channel), backing, rows)
                                      : txs_dispatch_upload(channel, &lines, rows, pitch_B);
    return txs_channel_end(channel, status,
                           &(struct txs_event){TXS_EVENT_UPLOAD, .subject = to, .detail = rect, .bytes = rows,
                                               .pitch_B = pitch_B});
}
