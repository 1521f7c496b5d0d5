// The cache's contents: sets of lines that remember their sources, and a log of reads not yet applied to
// them.
#ifndef TXS_LINE_CACHE_LINES_H
#define TXS_LINE_CACHE_LINES_H

#include "gpu/line_cache/footprint.h"

#define TXS_LINE_MAX_WIDTH_B 64U
#define TXS_LINE_MAX_ROWS 32U
#define TXS_LINE_MAX_B (TXS_LINE_MAX_WIDTH_B * TXS_LINE_MAX_ROWS)
#define TXS_LINE_LOG_PRIMITIVES 4096U

enum txs_line_state {
    TXS_LINE_CURRENT, // Its bytes are those that the bound texture has in memory at its tag.
    TXS_LINE_FOREIGN, // Its bytes are still at its source, in a texture that was bound earlier.
    TXS_LINE_COPIED,
};

struct txs_line {
    struct txs_line_tag tag;
    uint64_t used; // By the clock. A line that was last used before the flush is empty.
    enum txs_line_state state;
    enum txs_line_format format; // Of its source.
    struct txs_line_area source;
};

struct txs_lines {
    struct txs_line_cache_params host; // With the view and size of tracked memory filled in.
    struct txs_line_grid grid;         // The bound texture.
    struct txs_range spans[TXS_LINE_MAX_LEVELS];
    struct txs_range sources; // Holds the sources of all lines and logged reads that are not copied.

    uint32_t line_count;
    uint32_t line_B;
    struct txs_line *lines; // Set after set.
    uint8_t *copies;        // Each line's rows, packed.
    uint32_t suspects;      // Lines that are not current. Reads are logged only while there are none.
    uint64_t clock;
    uint64_t flushed;

    uint32_t log_count;
    struct txs_line_primitive log[TXS_LINE_LOG_PRIMITIVES];
    struct txs_line_counters counters;
};

// `lines` is zeroed. The geometry must be possible.
enum txs_status txs_lines_init(struct txs_lines *lines, const struct txs_line_cache_params *host);
void txs_lines_free(struct txs_lines *lines);

void txs_lines_flush(struct txs_lines *lines);

// Makes a valid texture the one that reads go to. Returns whether it is another than before.
bool txs_lines_bind(struct txs_lines *lines, const struct txs_line_texture *texture);

// Reads that can meet no stale line, because there are no suspects.
void txs_lines_log(struct txs_lines *lines, const struct txs_line_draw *draw,
                   const struct txs_line_vertex *vertices, uint32_t count);
void txs_lines_replay(struct txs_lines *lines);

// Reads a line of the bound texture as the hardware does. The log must be empty.
struct txs_line *txs_lines_read(struct txs_lines *lines, struct txs_line_tag tag);

// Whether a line's bytes differ from the bound texture's in memory. If not, the line becomes current.
bool txs_lines_is_stale(struct txs_lines *lines, struct txs_line *line);

// A line's packed rows, from its copy or by way of `scratch`.
const uint8_t *txs_lines_bytes(const struct txs_lines *lines, const struct txs_line *line, uint8_t *scratch);

// What the bound texture has in memory at a tag.
void txs_lines_load(const struct txs_lines *lines, struct txs_line_tag tag, uint8_t *rows, size_t pitch_B);

void txs_lines_copy(struct txs_lines *lines, struct txs_line *line);

// Copies the lines whose sources are about to change: in an area, or anywhere for NULL.
void txs_lines_preserve(struct txs_lines *lines, const struct txs_line_area *area);
void txs_lines_preserve_targets(struct txs_lines *lines, const struct txs_line_targets *targets);

// Bytes outside guest memory read as zero.
void txs_lines_read_guest(const struct txs_lines *lines, struct txs_range range, void *bytes);

#endif
