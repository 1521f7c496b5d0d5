// The trace's text on its way to the host. Thread: GPU.
#ifndef TXS_RECORD_TEXT_H
#define TXS_RECORD_TEXT_H

#include "support/array.h"
#include "support/base.h"

#include <texsync/record.h>

#include <inttypes.h>

// The most data in one statement, well within the longest line that a trace may have.
#define TXS_STATEMENT_DATA_B (4 * TXS_MIB)

struct txs_text {
    TXS_ARRAY(char);
    uint32_t whole_B; // The lines that have ended.
    uint32_t line_count;
    uint64_t sent_B;
    enum txs_status status; // Once it is a failure, nothing is added.
    struct txs_record_params params;
    const struct txs_log *log;
};

// Ends the recording, unless `status` is TXS_OK. Returns whether it goes on.
bool txs_text_check(struct txs_text *text, enum txs_status status, const char *doing);

// These add to the present line. A newline at the end of `format` ends it.
__attribute__((format(printf, 2, 3))) void txs_text_print(struct txs_text *text, const char *format, ...);
void txs_text_hex(struct txs_text *text, const uint8_t *bytes, size_t size_B);

// These end the line with its data.
void txs_text_rows(struct txs_text *text, const uint8_t *rows, int64_t pitch_B, struct txs_rect rect);
void txs_text_hash(struct txs_text *text, uint64_t hash);

// Statements of the form `KEYWORD ADDRESS SIZE hex=...`, as many as the bytes need.
void txs_text_bytes(struct txs_text *text, const char *keyword, struct txs_range range, const uint8_t *bytes);

// No lock held. Hands the whole lines to the host.
void txs_text_send(struct txs_text *text);

// Steps through a rectangle in pieces that fit a statement, row after row. `piece` starts zeroed.
bool txs_next_piece(struct txs_rect whole, struct txs_rect *piece);

#endif
