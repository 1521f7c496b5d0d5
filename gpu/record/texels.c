// This file records checks of the texels that the host reads, and the pixels that it draws.
#include "gpu/record/recorder.h"

#define LEAST_NORMAL_FLOAT 0x00800000U
#define FLOAT_ONE 0x3f800000U

// Each stretch of so many rows has its own rectangle around the pixels that a draw has changed.
#define STRIP_HEIGHT_EL 64U

struct txs_drawn_patch {
    struct txs_recorded_texels place;
    struct txs_patch patch;
    enum txs_format format;
    uint8_t *before; // These are its texels, if it is enough to record those that change.
};

// Says whether there are bits that a shader can neither see nor write: a float depth outside 0 to 1, or those
// that follow its stencil.
static bool has_hidden_bits(enum txs_format format, const uint8_t *texels, uint64_t size_B)
{
    if (format != TXS_FORMAT_D32_SFLOAT && format != TXS_FORMAT_D32_SFLOAT_S8_UINT)
        return false;
    uint32_t el_size_B = txs_describe_format(format)->el_size_B;
    for (uint64_t at = 0; at < size_B; at += el_size_B) {
        uint32_t words[2] = {0};
        memcpy(words, texels + at, el_size_B);
        if ((words[0] && (words[0] < LEAST_NORMAL_FLOAT || words[0] > FLOAT_ONE)) || words[1] > UINT8_MAX)
            return true;
    }
    return false;
}

// Texels that lie in guest memory are hashed there. That needs no wait, and gives the right value even if the
// host GPU holds another.
static bool hash_patch(struct txs_recorder *recorder, struct txs_patch patch, enum txs_format format,
                       uint64_t *hash)
{
    const struct txs_surface surface = txs_slice_surface(patch.slice, patch.rect);
    if (!txs_surface_is_known(recorder, &surface))
        return false;
    uint64_t size_B = txs_rect_size_B(patch.rect);
    uint8_t *rows = malloc(size_B);
    const uint8_t *texels = rows;
    if (rows && !txs_load_surface(recorder, &surface, rows))
        texels = recorder->step.is_unknown || txs_is_reduced(patch.slice->group) ||
                         txs_describe_format(format)->block_width_px > 1
                     ? NULL
                     : txs_download_patch(recorder, patch);
    bool is_known = texels && !has_hidden_bits(format, texels, size_B);
    *hash = is_known ? XXH3_64bits(texels, size_B) : 0;
    free(rows);
    return is_known;
}

void txs_check_patch(struct txs_recorder *recorder, struct txs_recorded_texels place, struct txs_patch patch,
                     enum txs_format format)
{
    bool is_known = hash_patch(recorder, patch, format, &place.hash);
    place.rect = (struct txs_rect){0, 0, patch.rect.width_B, patch.rect.height_el};
    txs_record_put(recorder, (struct txs_record){TXS_RECORD_CHECK_TEXELS, &place, sizeof place,
                                                 .flags = is_known ? 0 : TXS_RECORD_UNKNOWN});
}

static struct txs_recorded_texels place_of(struct txs_recorded_texels place, const struct txs_slice *slice,
                                           const struct txs_subresource *slices)
{
    place.level += slice->level - slices->first_level;
    place.layer = slice->index - slices->first_slice;
    return place;
}

void txs_check_slices(struct txs_recorder *recorder, struct txs_recorded_texels place,
                      const struct txs_subresource *slices, enum txs_format format)
{
    TXS_EACH_SLICE (slice, slices) {
        if (slice->observed != slice->current_gen || slice->group->is_unwatched)
            txs_check_patch(recorder, place_of(place, slice, slices),
                            (struct txs_patch){slice, txs_slice_rect(slice)}, format);
        slice->observed = slice->current_gen;
    }
}

// Returns NULL if there is no memory to spare for them.
static uint8_t *copy_texels(struct txs_recorder *recorder, struct txs_patch patch)
{
    const uint8_t *texels = txs_download_patch(recorder, patch);
    uint8_t *copy = texels ? malloc(txs_rect_size_B(patch.rect)) : NULL;
    return copy ? memcpy(copy, texels, txs_rect_size_B(patch.rect)) : NULL;
}

void txs_await_pixels(struct txs_recorder *recorder, struct txs_recorded_texels place,
                      const struct txs_write *write, const struct txs_attachment *attachment,
                      enum txs_format format)
{
    TXS_EACH_SLICE (slice, &write->slices) {
        struct txs_drawn_patch drawn = {
            place_of(place, slice, &write->slices), {slice, write->rect}, .format = format};
        const struct txs_surface surface = txs_slice_surface(slice, write->rect);
        bool was_known = !recorder->step.is_unknown && txs_surface_is_known(recorder, &surface);
        // A later target may overlap this one, whose bytes are about to count as known.
        recorder->step.is_unknown = !was_known;
        // A replay must not change an aspect that the draw has promised to leave alone.
        bool is_kept = was_known || !(write->keeps_aspect[0] || write->keeps_aspect[1]);
        txs_mark_surface(recorder, &surface, is_kept);
        if (!is_kept)
            continue;
        if (was_known && !(attachment->flags & TXS_ATTACHMENT_OVERWRITES))
            drawn.before = copy_texels(recorder, drawn.patch);
        enum txs_status status = TXS_PUSH(&recorder->drawn, drawn);
        if (status != TXS_OK)
            free(drawn.before);
        txs_stream_check(&recorder->stream, status, "note a draw");
    }
}

// Returns the least rectangle around the texels of a strip that differ. Both count from the patch's corner.
static struct txs_rect find_changes(const struct txs_drawn_patch *drawn, const uint8_t *after,
                                    struct txs_rect strip)
{
    uint32_t el_size_B = drawn->patch.slice->group->el_size_B;
    struct txs_rect changes = {0};
    for (uint32_t y_el = strip.y_el; y_el < strip.y_el + strip.height_el; y_el++) {
        const uint8_t *old = drawn->before + (uint64_t)y_el * strip.width_B;
        const uint8_t *now = after + (uint64_t)y_el * strip.width_B;
        if (!memcmp(old, now, strip.width_B))
            continue;
        uint32_t begin_B = 0;
        uint32_t end_B = strip.width_B;
        while (!memcmp(old + begin_B, now + begin_B, el_size_B))
            begin_B += el_size_B;
        while (!memcmp(old + end_B - el_size_B, now + end_B - el_size_B, el_size_B))
            end_B -= el_size_B;
        changes = txs_rect_union(changes, (struct txs_rect){begin_B, y_el, end_B - begin_B, 1});
    }
    return changes;
}

// Packs the rectangle's rows in place. That overwrites only texels of its own strip.
static void record_rect(struct txs_recorder *recorder, const struct txs_drawn_patch *drawn, uint8_t *texels,
                        struct txs_rect rect)
{
    struct txs_rect whole = drawn->patch.rect;
    uint8_t *rows = texels + (uint64_t)rect.y_el * whole.width_B;
    for (uint64_t y_el = 0; y_el < rect.height_el; y_el++)
        memmove(rows + y_el * rect.width_B, rows + y_el * whole.width_B + rect.x_B, rect.width_B);
    struct txs_recorded_texels place = drawn->place;
    place.rect =
        (struct txs_rect){whole.x_B + rect.x_B, whole.y_el + rect.y_el, rect.width_B, rect.height_el};
    txs_stream_put(&recorder->stream, &(struct txs_record){TXS_RECORD_PIXELS, &place, sizeof place, rows,
                                                           .data_B = txs_rect_size_B(rect)});
}

// Returns whether a replay will have the patch right.
static bool record_patch(struct txs_recorder *recorder, const struct txs_drawn_patch *drawn)
{
    struct txs_rect whole = drawn->patch.rect;
    uint8_t *texels = txs_download_patch(recorder, drawn->patch);
    if (!texels)
        return false;
    bool is_exact = !has_hidden_bits(drawn->format, texels, txs_rect_size_B(whole));
    for (uint32_t y_el = 0; y_el < whole.height_el; y_el += STRIP_HEIGHT_EL) {
        struct txs_rect strip = {0, y_el, whole.width_B, txs_min32(STRIP_HEIGHT_EL, whole.height_el - y_el)};
        struct txs_rect changes = drawn->before ? find_changes(drawn, texels, strip) : strip;
        if (changes.width_B)
            record_rect(recorder, drawn, texels, changes);
    }
    return is_exact;
}

void txs_record_pixels_drawn(struct txs_recorder *recorder)
{
    TXS_EACH (drawn, &recorder->drawn) {
        const struct txs_surface surface = txs_slice_surface(drawn->patch.slice, drawn->patch.rect);
        if (recorder->stream.status == TXS_OK && !record_patch(recorder, drawn))
            txs_mark_surface(recorder, &surface, false);
        free(drawn->before);
    }
    recorder->drawn.count = 0;
}
