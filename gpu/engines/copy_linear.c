// The copy engine's one-line copy. Between pages of different kinds, it reorders the bytes of each GOB.
#include "gpu/engines/dispatch.h"
#include "gpu/engines/kernel.h"

#include <stdlib.h>

// Through a mapping of the other page kind, memory looks like a block-linear image that is one GOB wide, with
// 64 consecutive bytes in each row. This returns the rows that a range touches, or just the range if it lies
// within one row.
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

// Writes `bytes` to guest memory, or reads them from it. A range that is reordered takes up to three steps:
// the end of its first 64-byte row, the whole rows, and the start of its last row.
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
        TXS_TRY(writes ? txs_dispatch_upload(channel, &piece, rows, piece.width_B)
                       : txs_dispatch_download(channel, rows, &piece));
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
        return txs_dispatch_resample(channel, &to, &from, txs_plain_resample(to.width_B, to.height_el, 1));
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
    return txs_dispatch_resample(channel, &to_lines, &from_lines, txs_plain_resample(to_lines.width_B, 1, 1));
}

enum txs_status txs_copy_linear(struct txs_channel *channel, uint64_t to, uint64_t from, uint64_t size_B)
{
    TXS_TRY(txs_channel_begin(channel));
    struct txs_event event = {.kind = TXS_EVENT_COPY_LINEAR, .range = {to, size_B}, .number = from};
    return size_B ? txs_channel_end(channel, run_linear(channel, to, from, size_B), &event) : TXS_OK;
}
