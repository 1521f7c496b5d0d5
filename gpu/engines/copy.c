// The copy engine and inline data.
#include "gpu/engines/kernel.h"
#include "gpu/engines/route.h"

#define MAX_COMPONENTS 4U

static enum txs_status check_remap(const struct txs_remap *remap, const struct txs_log *log)
{
    if (remap->component_size_B > sizeof *remap->constants || remap->from_components - 1U >= MAX_COMPONENTS ||
        remap->to_components - 1U >= MAX_COMPONENTS || remap->reserved)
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
    return txs_route_resample(channel, &to, &from, resample);
}

enum txs_status txs_copy(struct txs_channel *channel, const struct txs_copy_desc *copy)
{
    TXS_TRY(copy ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    return txs_channel_end(channel, run_copy(channel, copy),
                           (struct txs_event){.kind = TXS_EVENT_COPY, .copy = copy});
}

enum txs_status txs_upload(struct txs_channel *channel, const struct txs_engine_image *to,
                           const struct txs_rect *rect, const void *rows, int64_t pitch_B)
{
    TXS_TRY(to && rect && rows ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    if (!rect->width_B || !rect->height_el)
        return TXS_OK;
    struct txs_lines lines;
    TXS_TRY(txs_find_upload_lines(&lines, to, rect, txs_channel_log(channel)));
    return txs_channel_end(
        channel, txs_route_upload(channel, &lines, rows, pitch_B),
        (struct txs_event){
            .kind = TXS_EVENT_UPLOAD, .bytes = rows, .image = to, .rect = rect, .pitch_B = pitch_B});
}

// Seen through the other page kind, bytes lie as in an image one GOB wide, whose rows are their 64-byte runs.
// This gives the runs that a range of them touches; or its part, if it lies within one.
static struct txs_lines gob_lines(const struct txs_lines *linear, struct txs_range range)
{
    uint32_t x_B = (uint32_t)(range.address % TXS_GOB_WIDTH_B);
    uint32_t height_el = txs_div_up32(x_B + (uint32_t)range.size_B, TXS_GOB_WIDTH_B);
    uint32_t y_el = (uint32_t)(range.address % TXS_GOB_SIZE_B / TXS_GOB_WIDTH_B);
    struct txs_rect rect = {height_el > 1 ? 0 : x_B, y_el,
                            height_el > 1 ? TXS_GOB_WIDTH_B : (uint32_t)range.size_B, height_el};
    return (struct txs_lines){
        .role = linear->role,
        .address = txs_round_down(range.address, TXS_GOB_SIZE_B),
        .plane = {TXS_GOB_WIDTH_B, y_el + height_el, 0, TXS_GOB_SIZE_B, TXS_GOB_SIZE_B},
        .rect = rect,
        .width_B = rect.width_B,
        .height_el = height_el,
        .pitch_B = rect.width_B,
    };
}

// Moves `bytes` from or to lines: at once if they are plain, else as a part of a run, whole runs and a part.
static enum txs_status move_bytes(struct txs_channel *channel, const struct txs_lines *linear,
                                  bool is_in_gobs, uint8_t *bytes, bool writes)
{
    uint64_t end = linear->address + linear->width_B;
    for (uint64_t at = linear->address; at < end;) {
        uint64_t stop =
            at % TXS_GOB_WIDTH_B ? txs_round_up(at, TXS_GOB_WIDTH_B) : txs_round_down(end, TXS_GOB_WIDTH_B);
        stop = is_in_gobs && stop > at && stop < end ? stop : end;
        struct txs_lines piece = is_in_gobs ? gob_lines(linear, txs_range_between(at, stop)) : *linear;
        uint8_t *rows = bytes + (at - linear->address);
        TXS_TRY(writes ? txs_route_upload(channel, &piece, rows, piece.width_B)
                       : txs_route_download(channel, rows, &piece));
        at = stop;
    }
    return TXS_OK;
}

static enum txs_status copy_between_kinds(struct txs_channel *channel, struct txs_lines to,
                                          struct txs_lines from, bool writes_gobs)
{
    struct txs_lines *gobs = writes_gobs ? &to : &from;
    struct txs_lines *plain = writes_gobs ? &from : &to;
    if ((gobs->address | gobs->width_B) % TXS_GOB_WIDTH_B == 0) {
        *gobs = gob_lines(gobs, (struct txs_range){gobs->address, gobs->width_B});
        plain->rect = (struct txs_rect){0, 0, gobs->width_B, gobs->height_el};
        plain->plane = txs_rows_plane(plain->rect);
        plain->pitch_B = plain->width_B = gobs->width_B;
        plain->height_el = gobs->height_el;
        return txs_route_resample(channel, &to, &from, txs_plain_resample(to.width_B, to.height_el, 1));
    }
    uint8_t *bytes = NULL;
    TXS_TRY(txs_allocate_rows(channel, to.width_B, &bytes));
    enum txs_status status = move_bytes(channel, &from, !writes_gobs, bytes, false);
    if (status == TXS_OK)
        status = move_bytes(channel, &to, writes_gobs, bytes, true);
    free(bytes);
    return status;
}

static enum txs_status run_linear(struct txs_channel *channel, uint64_t to, uint64_t from, uint64_t size_B)
{
    const struct txs_log *log = txs_channel_log(channel);
    struct txs_lines to_lines;
    struct txs_lines from_lines;
    TXS_TRY(txs_find_linear_lines(&to_lines, "a copy's destination", (struct txs_range){to, size_B}, log));
    TXS_TRY(txs_find_linear_lines(&from_lines, "a copy's source", (struct txs_range){from, size_B}, log));
    struct txs_range backing;
    enum txs_page_kind to_kind;
    enum txs_page_kind from_kind;
    if (txs_space_lookup(channel->space, to, &backing, &to_kind) == TXS_OK &&
        txs_space_lookup(channel->space, from, &backing, &from_kind) == TXS_OK && to_kind != from_kind)
        return copy_between_kinds(channel, to_lines, from_lines, to_kind == TXS_KIND_BLOCK_LINEAR);
    return txs_route_resample(channel, &to_lines, &from_lines, txs_plain_resample(to_lines.width_B, 1, 1));
}

enum txs_status txs_copy_linear(struct txs_channel *channel, uint64_t to, uint64_t from, uint64_t size_B)
{
    TXS_TRY(txs_channel_begin(channel));
    const struct txs_event event = {.kind = TXS_EVENT_COPY_LINEAR, .range = {to, size_B}, .from = from};
    return size_B ? txs_channel_end(channel, run_linear(channel, to, from, size_B), event) : TXS_OK;
}
