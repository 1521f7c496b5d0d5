#include "gpu/engines/dispatch.h"

#include "gpu/engines/kernel.h"
#include "gpu/engines/scatter.h"
#include "gpu/engines/texture_blit.h"
#include "gpu/texture/layout/extents.h"
#include "gpu/texture/lookup/compatible_overlap.h"
#include "gpu/texture/transfer/plan.h"
#include "gpu/texture/transfer/transfer.h"

#include <inttypes.h>

// The CPU makes its output in parts of about this size, so that they stay in its cache.
#define PART_B (512 * TXS_KIB)
// The CPU makes a smaller output sooner than the host GPU could start on it.
#define LEAST_UPLOADED_B (64 * TXS_KIB)

// OpenGL promises a shader 2^27 bytes of a buffer. This leaves room for alignment.
#define MAX_DEVICE_WINDOW_B (127 * TXS_MIB)
#define SHORT_LINE_B (64 * TXS_KIB)
// A long linear copy is treated as an image with rows of this size, which every driver allows.
#define FOLDED_ROW_B 16384U

// Lines, and where they lie in guest memory. A source may instead be tight rows in the host's memory, or
// nothing at all.
struct side {
    const struct txs_lines *lines;
    const uint8_t *pixels;
    struct txs_extents extents;
    struct txs_surface surface;
};

static const struct txs_extent *find_hole(const struct txs_extents *extents)
{
    TXS_EACH (extent, extents)
        if (extent->address == TXS_UNMAPPED)
            return extent;
    return NULL;
}

static enum txs_status report_holes(const struct txs_channel *channel, const struct side *side)
{
    if (!side->lines->role || !find_hole(&side->extents))
        return TXS_OK;
    struct txs_extents footprint = {0};
    enum txs_status status = txs_surface_footprint(&side->surface, &footprint);
    const struct txs_extent *hole = find_hole(&footprint);
    if (hole)
        txs_fail(txs_channel_log(channel), TXS_ERR_ADDRESS,
                 "%s runs outside its mapping at %#" PRIx64
                 "; unmapped bytes read as zero and take no writes",
                 side->lines->role, side->lines->address + hole->offset_B);
    free(footprint.items);
    return status;
}

// The caller frees the side's extents, even after a failure.
static enum txs_status locate(struct txs_channel *channel, const struct txs_lines *lines, struct side *side)
{
    side->lines = lines;
    TXS_TRY(txs_surface_locate(channel->space, lines->address, &lines->plane, lines->rect, &side->extents,
                               &side->surface));
    return report_holes(channel, side);
}

enum txs_status txs_allocate_rows(const struct txs_channel *channel, uint64_t size_B, uint8_t **rows)
{
    *rows = malloc(size_B);
    if (*rows)
        return TXS_OK;
    txs_fail(txs_channel_log(channel), TXS_ERR_NO_MEMORY, "no memory for %" PRIu64 " bytes of a copy",
             size_B);
    return TXS_ERR_NO_MEMORY;
}

// Reads the latest bytes of a side into tightly packed rows, which the caller frees.
static enum txs_status gather_rows(struct txs_channel *channel, const struct side *side, uint8_t **rows)
{
    TXS_TRY(txs_allocate_rows(channel, txs_rect_size_B(side->surface.rect), rows));
    return txs_transfer_to_rows(&txs_cache_of(channel)->transfer, *rows, side->surface.rect.width_B,
                                &side->surface);
}

// Narrows a resample to one rectangle of its output.
static struct txs_resample cut(struct txs_resample resample, struct txs_area part)
{
    resample.x += part.x_el * resample.step_x;
    resample.y += part.y_el * resample.step_y;
    resample.operation.pattern_x += (uint8_t)part.x_el;
    resample.operation.pattern_y += (uint8_t)part.y_el;
    resample.width_el = part.width_el;
    resample.height_el = part.height_el;
    return resample;
}

// Lines with a negative pitch are stored in the order of their addresses, so this flips the resample to
// match. Only copies have such lines, and a copy never filters.
static void follow_reversal(struct txs_resample *resample, const struct txs_lines *to,
                            const struct txs_lines *from)
{
    if (from && from->is_reversed) {
        resample->y = resample->from_height_el * TXS_FIXED_ONE - 1 - resample->y;
        resample->step_y = -resample->step_y;
    }
    if (to->is_reversed) {
        resample->y += (resample->height_el - 1) * resample->step_y;
        resample->step_y = -resample->step_y;
    }
}

// Whether the positions along an axis visit each element once, from the first to the last.
static bool is_in_order(int64_t start, int64_t step, uint32_t count, uint32_t size_el)
{
    return count == size_el && (count == 1 || (step == TXS_FIXED_ONE && start >= 0 && start < TXS_FIXED_ONE));
}

// Returns 1 if the output is the source unchanged, -1 if it is the source upside down, and else 0.
static int row_order(const struct txs_resample *resample)
{
    if (resample->mode != TXS_RESAMPLE_BYTES || !txs_resample_is_identity(resample) ||
        !is_in_order(resample->x, resample->step_x, resample->width_el, resample->from_width_el))
        return 0;
    if (is_in_order(resample->y, resample->step_y, resample->height_el, resample->from_height_el))
        return 1;
    int64_t last_y = resample->y + (resample->height_el - 1) * resample->step_y;
    return is_in_order(last_y, -resample->step_y, resample->height_el, resample->from_height_el) ? -1 : 0;
}

// Returns the part of a line that later, overlapping lines do not overwrite, so that the rest can be skipped.
// If a remap leaves some bytes of each element alone, a byte can survive a few later lines, though never more
// than an element has bytes. An operation may depend on any earlier result, so it skips nothing.
static struct txs_area visible_part(const struct txs_lines *lines, const struct txs_resample *resample,
                                    uint32_t line)
{
    uint32_t depth = txs_resample_keeps(resample) ? resample->to_el_size_B : 1;
    uint32_t width_el = resample->width_el;
    if (line + depth < resample->height_el && !txs_resample_operates(resample))
        width_el = txs_min32(width_el, depth > 1 ? lines->pitch_B
                                                 : txs_div_up32(lines->pitch_B, resample->to_el_size_B));
    if (lines->is_reversed)
        return (struct txs_area){resample->width_el - width_el, resample->height_el - 1 - line, width_el, 1,
                                 resample->to_el_size_B};
    return (struct txs_area){0, line, width_el, 1, resample->to_el_size_B};
}

// Writes lines that overlap each other. They go into one buffer in the guest's order, so later lines win.
static enum txs_status write_overlapping(struct txs_channel *channel, const struct side *to,
                                         const uint8_t *rows, int64_t pitch_B,
                                         const struct txs_resample *resample)
{
    uint8_t *span = NULL;
    enum txs_status status = txs_resample_keeps(resample)
                                 ? gather_rows(channel, to, &span)
                                 : txs_allocate_rows(channel, to->surface.rect.width_B, &span);
    for (uint32_t line = 0; line < resample->height_el && status == TXS_OK; line++) {
        struct txs_area area = visible_part(to->lines, resample, line);
        struct txs_resample part = cut(*resample, area);
        uint8_t *start = span + (size_t)area.y_el * to->lines->pitch_B + (size_t)area.x_el * area.el_size_B;
        if (area.width_el)
            txs_run_resample(NULL, start, 0, rows, pitch_B, &part);
    }
    if (status == TXS_OK)
        status = txs_write_rows(txs_cache_of(channel), &to->surface, span, to->surface.rect.width_B);
    free(span);
    return status;
}

static enum txs_status write_part(struct txs_cache *cache, const struct txs_surface *to, uint8_t *buffer,
                                  const uint8_t *rows, int64_t pitch_B, const struct txs_resample *resample)
{
    if (txs_resample_keeps(resample))
        TXS_TRY(txs_transfer_to_rows(&cache->transfer, buffer, to->rect.width_B, to));
    txs_run_resample(cache->context.threads, buffer, to->rect.width_B, rows, pitch_B, resample);
    return txs_write_rows(cache, to, buffer, to->rect.width_B);
}

// Resamples and writes the output a part at a time. A part is some rows of blocks, or a stretch of a single
// long line.
static enum txs_status write_in_parts(struct txs_channel *channel, const struct txs_surface *to,
                                      const uint8_t *rows, int64_t pitch_B,
                                      const struct txs_resample *resample)
{
    uint32_t el_size_B = resample->to_el_size_B;
    uint32_t width_el = resample->height_el > 1 ? resample->width_el
                                                : txs_min32(resample->width_el, (uint32_t)PART_B / el_size_B);
    uint32_t height_el =
        (uint32_t)txs_round_up(PART_B / to->rect.width_B + 1, txs_band_height_el(&to->plane));
    uint8_t *buffer = NULL;
    enum txs_status status = txs_allocate_rows(
        channel, (uint64_t)width_el * el_size_B * txs_min32(height_el, resample->height_el), &buffer);
    for (uint32_t y = 0; y < resample->height_el && status == TXS_OK; y += height_el) {
        for (uint32_t x = 0; x < resample->width_el && status == TXS_OK; x += width_el) {
            struct txs_area area = {x, y, txs_min32(width_el, resample->width_el - x),
                                    txs_min32(height_el, resample->height_el - y), el_size_B};
            struct txs_resample part = cut(*resample, area);
            struct txs_surface surface =
                txs_surface_part(to, (struct txs_rect){to->rect.x_B + x * el_size_B, to->rect.y_el + y,
                                                       area.width_el * el_size_B, area.height_el});
            status = write_part(txs_cache_of(channel), &surface, buffer, rows, pitch_B, &part);
        }
    }
    free(buffer);
    return status;
}

static enum txs_status write_from_rows(struct txs_channel *channel, const struct side *to,
                                       const uint8_t *rows, int64_t pitch_B,
                                       const struct txs_resample *resample)
{
    if (txs_lines_overlap(to->lines))
        return write_overlapping(channel, to, rows, pitch_B, resample);
    int order = row_order(resample);
    if (!order)
        return write_in_parts(channel, &to->surface, rows, pitch_B, resample);
    return txs_write_rows(txs_cache_of(channel), &to->surface,
                          order > 0 ? rows : rows + (resample->height_el - 1) * pitch_B, order * pitch_B);
}

static struct txs_rect source_rect(const struct txs_resample *resample)
{
    return (struct txs_rect){0, 0, resample->from_width_el * resample->from_el_size_B,
                             resample->from_height_el};
}

static enum txs_status run_on_cpu(struct txs_channel *channel, const struct side *to, const struct side *from,
                                  const struct txs_resample *resample)
{
    if (from->pixels)
        return write_from_rows(channel, to, from->pixels, source_rect(resample).width_B, resample);
    if (!from->lines)
        return write_from_rows(channel, to, resample->constant, 0, resample);
    uint8_t *rows = NULL;
    enum txs_status status = gather_rows(channel, from, &rows);
    if (status == TXS_OK)
        status = write_from_rows(channel, to, rows, from->lines->pitch_B, resample);
    free(rows);
    return status;
}

// Puts rows of the host's memory into a device buffer. The caller releases `staging`, even after a failure.
static enum txs_status send_pixels(struct txs_cache *cache, struct txs_staging *staging,
                                   struct txs_buffer_place *place, const uint8_t *pixels,
                                   struct txs_rect rect)
{
    uint64_t size_B = txs_rect_size_B(rect);
    struct txs_staging upload = {0};
    TXS_TRY(txs_staging_acquire(&cache->device, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD, size_B, &upload));
    memcpy(upload.bytes, pixels, size_B);
    enum txs_status status = txs_staging_forward(&cache->device, staging, &upload, size_B);
    txs_staging_release(&cache->device, &upload);
    *place = txs_rows_place(staging, rect);
    return status;
}

// The caller releases `stagings`, of which the first holds the source and the second the output.
static enum txs_status resample_on_device(struct txs_cache *cache, struct txs_staging stagings[2],
                                          const struct side *to, const struct side *from,
                                          const struct txs_resample *resample)
{
    struct txs_buffer_place output = {.plane = txs_rows_plane(to->surface.rect)};
    if (txs_resample_keeps(resample)) {
        TXS_TRY(txs_transfer_to_device(&cache->transfer, &stagings[1], &output, &to->surface));
    } else {
        TXS_TRY(txs_staging_acquire(&cache->device, TXS_QUEUE_MAIN, TXS_BUFFER_DEVICE,
                                    txs_rect_size_B(to->surface.rect), &stagings[1]));
        output.buffer = stagings[1].buffer;
        output.offset_B = stagings[1].offset_B;
    }
    struct txs_buffer_place source = output; // A fill uses none of it.
    if (from->pixels)
        TXS_TRY(send_pixels(cache, &stagings[0], &source, from->pixels, source_rect(resample)));
    if (from->lines) {
        TXS_TRY(txs_transfer_to_device(&cache->transfer, &stagings[0], &source, &from->surface));
        if (txs_lines_overlap(from->lines))
            source.plane = (struct txs_plane){from->lines->width_B, from->lines->height_el,
                                              .row_stride_B = from->lines->pitch_B};
    }
    TXS_TRY(TXS_BACKEND(&cache->device, resample, &output, &source, resample));
    return txs_write_from_device(cache, &to->surface, &output);
}

static struct txs_texture_blit as_texture_blit(const struct side *to, const struct side *from,
                                               const struct txs_resample *resample)
{
    return (struct txs_texture_blit){&to->surface, &from->surface, *resample, row_order(resample)};
}

// A source in guest memory becomes a texture only if it looks like one. Rows in a staging buffer, and a part
// that scrolls, would get another for each position.
static bool is_texture(const struct txs_lines *lines)
{
    return lines->plane.block_stride_B && !lines->rect.x_B && !lines->rect.y_el;
}

static enum txs_status run_in_buffers(struct txs_cache *cache, const struct side *to, const struct side *from,
                                      const struct txs_resample *resample)
{
    struct txs_staging stagings[2] = {0};
    enum txs_status status = resample_on_device(cache, stagings, to, from, resample);
    txs_staging_release(&cache->device, &stagings[0]);
    txs_staging_release(&cache->device, &stagings[1]);
    return status;
}

// Views part of the memory under a surface as pitch-linear rows, whatever its real layout.
static struct txs_surface window_rows(const struct txs_surface *surface, uint32_t offset_B, uint32_t width_B,
                                      uint32_t height_el)
{
    struct txs_rect rect = {0, 0, width_B, height_el};
    uint64_t window_B = surface->offset_B + txs_plane_window(&surface->plane, surface->rect).offset_B;
    return (struct txs_surface){surface->extents, window_B + offset_B, txs_rows_plane(rect), rect};
}

static enum txs_status copy_as_rows(struct txs_cache *cache, const struct txs_surface *to,
                                    const struct txs_surface *from, uint32_t offset_B, uint32_t width_B,
                                    uint32_t height_el)
{
    struct txs_surface to_rows = window_rows(to, offset_B, width_B, height_el);
    struct txs_surface from_rows = window_rows(from, offset_B, width_B, height_el);
    return width_B ? txs_write_copy(cache, &to_rows, &from_rows) : TXS_OK;
}

// Whether both surfaces are contiguous in memory and tiled alike, so that one can be copied to the other as
// plain bytes.
static bool have_same_order(const struct txs_surface *a, const struct txs_surface *b)
{
    uint64_t size_B = txs_rect_size_B(a->rect);
    return a->plane.block_stride_B == b->plane.block_stride_B &&
           a->plane.block_height_log2 == b->plane.block_height_log2 &&
           txs_plane_window(&a->plane, a->rect).size_B == size_B &&
           txs_plane_window(&b->plane, b->rect).size_B == size_B;
}

// Copies bytes unchanged, with two shortcuts for large, contiguous surfaces. In guest memory they are copied
// as one run, without untiling. On the GPU, a single line that is wider than any texture is copied as an
// image and a remainder.
static enum txs_status copy_unchanged(struct txs_cache *cache, const struct txs_surface *to,
                                      const struct txs_surface *from)
{
    uint32_t size_B = (uint32_t)txs_rect_size_B(to->rect);
    if (size_B <= FOLDED_ROW_B || !have_same_order(to, from))
        return txs_write_copy(cache, to, from);
    enum txs_location location = TXS_IN_MEMORY;
    TXS_TRY(txs_transfer_location(&cache->transfer, from, &location));
    if (location == TXS_IN_MEMORY)
        return copy_as_rows(cache, to, from, 0, size_B, 1);
    if (to->rect.height_el > 1 ||
        txs_range_intersect(txs_extents_hull(to->extents), txs_extents_hull(from->extents)).size_B)
        return txs_write_copy(cache, to, from);
    uint32_t rest_B = size_B % FOLDED_ROW_B;
    TXS_TRY(copy_as_rows(cache, to, from, 0, FOLDED_ROW_B, size_B / FOLDED_ROW_B));
    return copy_as_rows(cache, to, from, size_B - rest_B, rest_B, 1);
}

// Updates `worst` to the hardest place to read any input from. An input that is too large for a shader counts
// as needing a readback.
static enum txs_status add_whereabouts(struct txs_cache *cache, const struct txs_surface *input,
                                       enum txs_location *worst)
{
    enum txs_location location = TXS_GPU_NEEDS_READBACK;
    if (txs_plane_window(&input->plane, input->rect).size_B <= MAX_DEVICE_WINDOW_B)
        TXS_TRY(txs_transfer_location(&cache->transfer, input, &location));
    *worst = location > *worst ? location : *worst;
    return TXS_OK;
}

// A large conversion or filter costs the CPU more than an upload of its source does. It goes to the device if
// a texture there is waiting for the result.
static bool is_worth_uploading(struct txs_cache *cache, const struct txs_surface *to,
                               const struct txs_resample *resample)
{
    struct txs_patch patch;
    return resample->mode != TXS_RESAMPLE_BYTES && txs_rect_size_B(to->rect) >= LEAST_UPLOADED_B &&
           txs_overlap_find_patch(&cache->finder, to, TXS_FORMAT_NONE, &patch) &&
           txs_has_device_route(&cache->transfer, patch.slice->group);
}

static enum txs_status run(struct txs_channel *channel, const struct side *to, const struct side *from,
                           const struct txs_resample *resample)
{
    struct txs_cache *cache = txs_cache_of(channel);
    if (txs_lines_overlap(to->lines))
        return run_on_cpu(channel, to, from, resample);
    bool has_image_source = from->lines && !txs_lines_overlap(from->lines);
    if (has_image_source && cache->groups.scaled) {
        enum txs_status status = txs_blit_scaled(cache, as_texture_blit(to, from, resample));
        if (status != TXS_ERR_UNSUPPORTED)
            return status;
    }
    if (has_image_source && row_order(resample) > 0)
        return copy_unchanged(cache, &to->surface, &from->surface);

    enum txs_location inputs = TXS_IN_MEMORY;
    if (from->lines)
        TXS_TRY(add_whereabouts(cache, &from->surface, &inputs));
    if (txs_resample_keeps(resample))
        TXS_TRY(add_whereabouts(cache, &to->surface, &inputs));
    bool uploads =
        inputs == TXS_IN_MEMORY && has_image_source && is_worth_uploading(cache, &to->surface, resample);
    if ((uploads || inputs == TXS_GPU_DIRECT) && txs_rect_size_B(to->surface.rect) <= MAX_DEVICE_WINDOW_B) {
        enum txs_status status = TXS_ERR_UNSUPPORTED;
        if (uploads && is_texture(from->lines))
            status = txs_blit_loaded(cache, as_texture_blit(to, from, resample));
        else if (has_image_source)
            status = txs_blit_owner(cache, as_texture_blit(to, from, resample));
        if (status == TXS_ERR_UNSUPPORTED)
            status = run_in_buffers(cache, to, from, resample);
        if (status != TXS_ERR_UNSUPPORTED)
            return status;
    }
    return run_on_cpu(channel, to, from, resample);
}

enum txs_status txs_dispatch_resample(struct txs_channel *channel, const struct txs_lines *to,
                                      const struct txs_lines *from, struct txs_resample resample)
{
    txs_simplify_resample(&resample);
    if (!txs_resample_reads(&resample)) {
        from = NULL;
        resample.from_width_el = resample.from_height_el = 1;
        resample.from_el_size_B = resample.to_el_size_B;
    }
    follow_reversal(&resample, to, from);
    struct side to_side = {0};
    struct side from_side = {0};
    enum txs_status status = from ? locate(channel, from, &from_side) : TXS_OK;
    if (status == TXS_OK)
        status = locate(channel, to, &to_side);
    if (status == TXS_OK)
        status = run(channel, &to_side, &from_side, &resample);
    free(to_side.extents.items);
    free(from_side.extents.items);
    return status;
}

enum txs_status txs_dispatch_pixels(struct txs_channel *channel, const struct txs_lines *to,
                                    const uint8_t *pixels, struct txs_resample resample)
{
    txs_simplify_resample(&resample);
    struct side side = {0};
    enum txs_status status = locate(channel, to, &side);
    if (status == TXS_OK)
        status = run(channel, &side, &(struct side){.pixels = pixels}, &resample);
    free(side.extents.items);
    return status;
}

bool txs_find_short_line(struct txs_channel *channel, struct txs_range line, struct txs_range *backing)
{
    uint64_t page = txs_round_down(line.address, TXS_GUEST_PAGE_B);
    uint64_t generation = txs_space_head(channel->space)->generation;
    struct txs_known_page *known =
        &channel->known_pages[page / TXS_GUEST_PAGE_B % TXS_LENGTH(channel->known_pages)];
    if (known->address != page || known->mapping_generation != generation) {
        if (txs_space_lookup(channel->space, page, &known->backing, NULL) != TXS_OK)
            return false;
        known->address = page;
        known->mapping_generation = generation;
    }
    *backing = (struct txs_range){known->backing.address + (line.address - page), line.size_B};
    return line.size_B <= SHORT_LINE_B && line.address - page + line.size_B <= known->backing.size_B;
}

enum txs_status txs_dispatch_upload(struct txs_channel *channel, const struct txs_lines *to,
                                    const uint8_t *rows, int64_t pitch_B)
{
    struct txs_resample resample = txs_plain_resample(to->width_B, to->height_el, 1);
    follow_reversal(&resample, to, NULL);
    struct side side = {0};
    enum txs_status status = locate(channel, to, &side);
    if (status == TXS_OK)
        status = write_from_rows(channel, &side, rows, pitch_B, &resample);
    free(side.extents.items);
    return status;
}

enum txs_status txs_dispatch_download(struct txs_channel *channel, uint8_t *rows,
                                      const struct txs_lines *from)
{
    struct side side = {0};
    enum txs_status status = locate(channel, from, &side);
    if (status == TXS_OK)
        status = txs_transfer_to_rows(&txs_cache_of(channel)->transfer, rows, from->width_B, &side.surface);
    free(side.extents.items);
    return status;
}
