#include "gpu/line_cache/lines.h"

#include <stdlib.h>
#include <string.h>

enum txs_status txs_lines_init(struct txs_lines *lines, const struct txs_line_cache_params *host)
{
    const struct txs_line_geometry *geometry = host->geometry;
    lines->host = *host;
    lines->grid.geometry = *geometry;
    lines->host.geometry = &lines->grid.geometry;
    lines->line_count = geometry->sets * geometry->ways;
    lines->line_B = geometry->line_width_B * geometry->line_rows;
    lines->lines = calloc(lines->line_count, sizeof *lines->lines);
    lines->copies = calloc(lines->line_count, lines->line_B);
    return lines->lines && lines->copies ? TXS_OK : TXS_ERR_NO_MEMORY;
}

void txs_lines_free(struct txs_lines *lines)
{
    free(lines->lines);
    free(lines->copies);
}

void txs_lines_flush(struct txs_lines *lines)
{
    lines->flushed = lines->clock;
    lines->suspects = 0;
    lines->log_count = 0;
    lines->sources = (struct txs_range){0};
}

static bool is_filled(const struct txs_lines *lines, const struct txs_line *line)
{
    return line->used > lines->flushed;
}

static void set_state(struct txs_lines *lines, struct txs_line *line, enum txs_line_state state)
{
    lines->suspects -= is_filled(lines, line) && line->state != TXS_LINE_CURRENT;
    lines->suspects += state != TXS_LINE_CURRENT;
    line->state = state;
}

static void make_current(struct txs_lines *lines, struct txs_line *line, struct txs_line_tag tag)
{
    set_state(lines, line, TXS_LINE_CURRENT);
    line->tag = tag;
    line->format = lines->grid.texture.format;
    line->source = txs_line_source(&lines->grid, tag);
}

// The line of its set that has the tag, or else the one that it would replace.
static struct txs_line *find(struct txs_lines *lines, struct txs_line_tag tag, bool *hit)
{
    const struct txs_line_geometry *geometry = &lines->grid.geometry;
    uint32_t column_bits = geometry->column_bits[txs_line_cached_format(&lines->grid)];
    uint32_t set = ((uint32_t)tag.band << column_bits | (tag.column & ((1U << column_bits) - 1)));
    struct txs_line *ways = &lines->lines[(set & (geometry->sets - 1)) * geometry->ways];
    struct txs_line *oldest = ways;
    for (struct txs_line *line = ways; line < ways + geometry->ways; line++) {
        *hit = is_filled(lines, line) && !memcmp(&line->tag, &tag, sizeof tag);
        if (*hit)
            return line;
        oldest = line->used < oldest->used ? line : oldest;
    }
    *hit = false;
    return oldest;
}

struct txs_line *txs_lines_read(struct txs_lines *lines, struct txs_line_tag tag)
{
    bool hit;
    struct txs_line *line = find(lines, tag, &hit);
    if (!hit)
        make_current(lines, line, tag);
    line->used = ++lines->clock;
    return line;
}

// A set ends up with its most recently read lines, whatever came before them. So the log is read backwards,
// and only until every way has a line from it.
void txs_lines_replay(struct txs_lines *lines)
{
    if (!lines->log_count)
        return;
    lines->counters.log_replays++;
    uint64_t start = lines->clock;
    uint32_t ways_left = lines->line_count;
    lines->clock += ways_left;
    for (uint32_t entry = lines->log_count; entry && ways_left; entry--) {
        struct txs_footprint footprint;
        txs_footprint_of(&lines->grid, &lines->log[entry - 1], &footprint);
        for (uint32_t index = footprint.line_count; index && ways_left; index--) {
            struct txs_line_tag tag = txs_footprint_line(&footprint, index - 1);
            bool hit;
            struct txs_line *line = find(lines, tag, &hit);
            if (line->used > start)
                continue;
            make_current(lines, line, tag);
            line->used = start + ways_left--;
        }
    }
    lines->log_count = 0;
}

void txs_lines_log(struct txs_lines *lines, const struct txs_line_draw *draw,
                   const struct txs_line_vertex *vertices, uint32_t count)
{
    lines->counters.logged_primitives += count;
    const struct txs_line_draw shared = *draw; // A copy, which stores to the log cannot change.
    for (uint32_t done = 0; done < count;) {
        if (lines->log_count == TXS_LINE_LOG_PRIMITIVES)
            txs_lines_replay(lines);
        uint32_t part = txs_min32(count - done, TXS_LINE_LOG_PRIMITIVES - lines->log_count);
        struct txs_line_primitive *entries = &lines->log[lines->log_count];
        for (uint32_t i = 0; i < part; i++)
            txs_line_gather(&shared, vertices, done + i, &entries[i]);
        lines->log_count += part;
        done += part;
    }
}

static void change_texture(struct txs_lines *lines, const struct txs_line_texture *texture)
{
    txs_lines_replay(lines);
    for (uint32_t i = 0; lines->clock > lines->flushed && i < lines->line_count; i++)
        if (is_filled(lines, &lines->lines[i]) && lines->lines[i].state == TXS_LINE_CURRENT)
            set_state(lines, &lines->lines[i], TXS_LINE_FOREIGN);
    lines->grid.texture = *texture;
    for (uint32_t level = 0; level < texture->level_count; level++)
        lines->spans[level] = txs_line_level_span(&lines->grid, level);
}

bool txs_lines_bind(struct txs_lines *lines, const struct txs_line_texture *texture)
{
    size_t used_B =
        offsetof(struct txs_line_texture, levels) + texture->level_count * sizeof *texture->levels;
    bool changed = memcmp(&lines->grid.texture, texture, used_B) != 0;
    if (changed)
        change_texture(lines, texture);
    if (changed || !lines->sources.size_B)
        for (uint32_t level = 0; level < texture->level_count; level++)
            lines->sources = txs_range_hull(lines->sources, lines->spans[level]);
    return changed;
}

void txs_lines_read_guest(const struct txs_lines *lines, struct txs_range range, void *bytes)
{
    uint64_t inside_B = txs_range_intersect(range, (struct txs_range){0, lines->host.size_B}).size_B;
    if (inside_B)
        memcpy(bytes, (const uint8_t *)lines->host.view + range.address, inside_B);
    if (inside_B < range.size_B)
        memset((uint8_t *)bytes + inside_B, 0, range.size_B - inside_B);
}

// A block that starts outside guest memory is zero texels, whatever a decoder would make of zero bytes.
static void decode_block(const struct txs_lines *lines, enum txs_line_format format, uint64_t address,
                         uint8_t *rows, size_t pitch_B)
{
    uint32_t texels[TXS_DXT_SIDE_PX * TXS_DXT_SIDE_PX] = {0};
    if (address < lines->host.size_B) {
        _Alignas(uint64_t) uint8_t block[16];
        txs_lines_read_guest(lines, (struct txs_range){address, txs_dxt_block_B(format)}, block);
        lines->host.decode(lines->host.user, format, block, texels);
    }
    for (size_t row = 0; row < TXS_DXT_SIDE_PX; row++)
        memcpy(rows + row * pitch_B, &texels[row * TXS_DXT_SIDE_PX], TXS_DXT_ROW_B);
}

static void load(const struct txs_lines *lines, enum txs_line_format format,
                 const struct txs_line_area *source, uint8_t *rows, size_t pitch_B)
{
    for (size_t row = 0; row < source->rows; row++) {
        uint64_t address = source->address + row * source->pitch_B;
        if (!txs_line_is_dxt(format)) {
            txs_lines_read_guest(lines, (struct txs_range){address, source->width_B}, rows + row * pitch_B);
            continue;
        }
        for (size_t block = 0; block * txs_dxt_block_B(format) < source->width_B; block++)
            decode_block(lines, format, address + block * txs_dxt_block_B(format),
                         rows + row * TXS_DXT_SIDE_PX * pitch_B + block * TXS_DXT_ROW_B, pitch_B);
    }
}

void txs_lines_load(const struct txs_lines *lines, struct txs_line_tag tag, uint8_t *rows, size_t pitch_B)
{
    struct txs_line_area source = txs_line_source(&lines->grid, tag);
    load(lines, lines->grid.texture.format, &source, rows, pitch_B);
}

static uint8_t *copy_of(const struct txs_lines *lines, const struct txs_line *line)
{
    return lines->copies + (size_t)(line - lines->lines) * lines->line_B;
}

const uint8_t *txs_lines_bytes(const struct txs_lines *lines, const struct txs_line *line, uint8_t *scratch)
{
    if (line->state == TXS_LINE_COPIED)
        return copy_of(lines, line);
    load(lines, line->format, &line->source, scratch, lines->grid.geometry.line_width_B);
    return scratch;
}

bool txs_lines_is_stale(struct txs_lines *lines, struct txs_line *line)
{
    if (line->state == TXS_LINE_CURRENT)
        return false;
    uint8_t scratch[TXS_LINE_MAX_B], in_memory[TXS_LINE_MAX_B];
    txs_lines_load(lines, line->tag, in_memory, lines->grid.geometry.line_width_B);
    if (memcmp(txs_lines_bytes(lines, line, scratch), in_memory, lines->line_B) != 0)
        return true;
    make_current(lines, line, line->tag);
    return false;
}

void txs_lines_copy(struct txs_lines *lines, struct txs_line *line)
{
    if (line->state == TXS_LINE_COPIED)
        return;
    txs_lines_bytes(lines, line, copy_of(lines, line));
    set_state(lines, line, TXS_LINE_COPIED);
    lines->counters.copied_lines++;
}

void txs_lines_preserve(struct txs_lines *lines, const struct txs_line_area *area)
{
    if (area && !txs_range_intersect(lines->sources, txs_line_area_span(area)).size_B)
        return;
    txs_lines_replay(lines);
    for (struct txs_line *line = lines->lines; line < lines->lines + lines->line_count; line++)
        if (is_filled(lines, line) && line->state != TXS_LINE_COPIED &&
            (!area || txs_line_areas_overlap(&line->source, area)))
            txs_lines_copy(lines, line);
}

void txs_lines_preserve_targets(struct txs_lines *lines, const struct txs_line_targets *targets)
{
    txs_lines_preserve(lines, &targets->colour);
    txs_lines_preserve(lines, &targets->depth);
}
