#include "gpu/record/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define LONGEST_PRINT_B 256U

bool txs_text_check(struct txs_text *text, enum txs_status status, const char *doing)
{
    if (text->status == TXS_OK && status != TXS_OK) {
        text->status = status;
        if (status != TXS_ERR_STOPPED)
            txs_fail(text->log, status, "the recording ends after %u statements: cannot %s", text->line_count,
                     doing);
    }
    return text->status == TXS_OK;
}

static char *make_room(struct txs_text *text, size_t size_B)
{
    return text->status == TXS_OK &&
                   txs_text_check(text, TXS_RESERVE(text, (uint64_t)text->count + size_B), "hold its text")
               ? text->items + text->count
               : NULL;
}

static void end_line(struct txs_text *text)
{
    bool fits =
        text->sent_B + text->count <= TXS_MAX_RECORDING_B && text->line_count < TXS_MAX_RECORDED_STATEMENTS;
    if (!txs_text_check(text, fits ? TXS_OK : TXS_ERR_LIMIT, "replay a longer trace"))
        return;
    text->whole_B = text->count;
    text->line_count++;
}

void txs_text_print(struct txs_text *text, const char *format, ...)
{
    char *room = make_room(text, LONGEST_PRINT_B);
    if (!room)
        return;
    va_list arguments;
    va_start(arguments, format);
    text->count += (uint32_t)vsnprintf(room, LONGEST_PRINT_B, format, arguments);
    va_end(arguments);
    if (text->items[text->count - 1] == '\n')
        end_line(text);
}

void txs_text_hex(struct txs_text *text, const uint8_t *bytes, size_t size_B)
{
    static const char digits[] = "0123456789abcdef";
    char *room = make_room(text, 2 * size_B);
    if (!room)
        return;
    for (size_t i = 0; i < size_B; i++) {
        room[2 * i] = digits[bytes[i] / 16];
        room[2 * i + 1] = digits[bytes[i] % 16];
    }
    text->count += (uint32_t)(2 * size_B);
}

void txs_text_rows(struct txs_text *text, const uint8_t *rows, int64_t pitch_B, struct txs_rect rect)
{
    txs_text_print(text, " hex=");
    for (uint32_t row = 0; row < rect.height_el; row++)
        txs_text_hex(text, rows + (rect.y_el + row) * pitch_B + rect.x_B, rect.width_B);
    txs_text_print(text, "\n");
}

void txs_text_hash(struct txs_text *text, uint64_t hash)
{
    txs_text_print(text, " xxh3=%016" PRIx64 "\n", hash);
}

void txs_text_bytes(struct txs_text *text, const char *keyword, struct txs_range range, const uint8_t *bytes)
{
    const struct txs_rect whole = {0, 0, (uint32_t)range.size_B, 1};
    for (struct txs_rect piece = {0}; range.size_B && txs_next_piece(whole, &piece);) {
        txs_text_print(text, "%s 0x%" PRIx64 " %u", keyword, range.address + piece.x_B, piece.width_B);
        txs_text_rows(text, bytes, 0, piece);
    }
}

void txs_text_send(struct txs_text *text)
{
    if (text->whole_B && !text->params.write(text->params.user, text->items, text->whole_B))
        txs_text_check(text, TXS_ERR_SYSTEM, "write them");
    text->sent_B += text->whole_B;
    text->count = text->whole_B = 0;
}

bool txs_next_piece(struct txs_rect whole, struct txs_rect *piece)
{
    uint32_t end_B = whole.x_B + whole.width_B;
    uint32_t end_el = whole.y_el + whole.height_el;
    uint32_t x_B = piece->width_B ? piece->x_B + piece->width_B : whole.x_B;
    uint32_t y_el = piece->width_B ? piece->y_el : whole.y_el;
    if (x_B == end_B) {
        x_B = whole.x_B;
        y_el += piece->height_el;
    }
    uint32_t rows = txs_max32((uint32_t)(TXS_STATEMENT_DATA_B / whole.width_B), 1);
    *piece = (struct txs_rect){x_B, y_el, (uint32_t)txs_min64(end_B - x_B, TXS_STATEMENT_DATA_B),
                               txs_min32(end_el - y_el, rows)};
    return y_el < end_el;
}
