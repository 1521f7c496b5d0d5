// Scaled storages, and blits between storages.
//
// A scaled storage is a plain one of the host's size, and the other files treat it so. This file turns the
// guest's regions into the host's, and moves elements between the two by the resampling kernel. The kernel
// reaches a texture by itself where it can, and else through rows in a scratch buffer.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/resample.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"
#include "gpu/engines/kernel.h"

#include <texsync/copy.h>

#include <math.h>

// A band of a blit reads at most so many rows of the source beside those that the guest's filter would.
#define MOST_MARGIN_ROWS 32
// This moves a position that falls exactly between two elements clear of rounding errors.
#define TIE_BREAK (TXS_FIXED_ONE >> 20)

// Returns a storage's blocks along x or y, for some of the guest's elements. Below a scale of 1, an element's
// fixed one may lie beside all their blocks, and a reader needs it too.
static struct txs_gl_blocks find_blocks(struct txs_gl_end end, bool is_y, bool reads)
{
    uint32_t first_el = is_y ? end.region->y_el : end.region->x_el;
    uint32_t size_el = is_y ? end.region->height_el : end.region->width_el;
    if (!end.storage || !end.storage->desc.scale)
        return (struct txs_gl_blocks){1, 1, 1, first_el, first_el, size_el};

    const struct txs_storage_desc *desc = &end.storage->desc;
    uint32_t size_px = is_y ? desc->height_px : desc->width_px;
    uint32_t pixel_el = is_y ? txs_gl_samples_y(desc->samples) : txs_gl_samples_x(desc->samples);
    struct txs_ratio ratio = txs_level_ratio(desc->scale, size_px, end.region->level);
    uint32_t first_px = first_el / pixel_el;
    uint32_t end_px = txs_div_up32(first_el + size_el, pixel_el);
    uint32_t start = txs_block_start(ratio, first_px);
    uint32_t stop = txs_block_start(ratio, end_px);
    if (reads) {
        uint32_t last = txs_host_size(desc->scale, size_px, end.region->level) - 1;
        start = txs_min32(start, txs_min32(txs_fixed_pixel(ratio, first_px), last));
        stop = txs_max32(stop, txs_min32(txs_fixed_pixel(ratio, end_px - 1), last) + 1);
    }
    return (struct txs_gl_blocks){ratio.host, ratio.guest,      pixel_el,
                                  first_el,   start * pixel_el, (stop - start) * pixel_el};
}

static struct txs_gl_side find_side(struct txs_gl_end end, bool reads)
{
    struct txs_gl_side side = {find_blocks(end, false, reads), find_blocks(end, true, reads), *end.region};
    side.host.x_el = side.x.first_host_el;
    side.host.y_el = side.y.first_host_el;
    side.host.width_el = side.x.host_size_el;
    side.host.height_el = side.y.host_size_el;
    return side;
}

static bool is_empty(const struct txs_region *region)
{
    return !region->width_el || !region->height_el;
}

static bool has_whole_pixels(const struct txs_gl_side *side, const struct txs_region *region)
{
    return (region->x_el | region->width_el) % side->x.pixel_el == 0 &&
           (region->y_el | region->height_el) % side->y.pixel_el == 0;
}

static bool is_enlarged(struct txs_gl_end end)
{
    return end.storage && end.storage->desc.scale > TXS_SCALE_ONE;
}

static double factor(const struct txs_gl_blocks *blocks)
{
    return (double)blocks->host / blocks->guest;
}

// Turns the start and the step of one axis of a resample into those between the host's elements.
static void enlarge_axis(int64_t *start, int64_t *step, const struct txs_gl_blocks *to,
                         const struct txs_gl_blocks *from, bool filters)
{
    double guest_step = (double)*step / TXS_FIXED_ONE;
    double position = (double)*start / TXS_FIXED_ONE;
    // A copy may name any point of its source's element, but means the centre.
    if (!filters && llabs(*step) == TXS_FIXED_ONE)
        position = floor(position) + 0.5;
    double origin = from->first_el + position - (to->first_el + 0.5) * guest_step;
    // A resolve picks its samples by their place in a pixel, which is the same at any scale.
    double host_origin = origin * factor(from);
    if (from->pixel_el > 1 && llabs(*step) == from->pixel_el * TXS_FIXED_ONE) {
        double pixels = round(origin / from->pixel_el);
        host_origin = origin + (round(pixels * factor(from)) - pixels) * from->pixel_el;
    }
    double host_step = guest_step * factor(from) / factor(to);
    double first = host_origin + (to->first_host_el + 0.5) * host_step - from->first_host_el;
    // Positions this far out are clamped to the source's edge all the same.
    const double reach = 1 << 29;
    *start = llround(fmin(fmax(first, -reach), reach) * TXS_FIXED_ONE) + TIE_BREAK;
    *step = llround(fmin(fmax(host_step, -reach), reach) * TXS_FIXED_ONE);
}

static void plan_detail(struct txs_gl_scaling *scaling, struct txs_resample host)
{
    bool filters = host.mode == TXS_RESAMPLE_BILINEAR;
    enlarge_axis(&host.x, &host.step_x, &scaling->to.x, &scaling->from.x, filters);
    enlarge_axis(&host.y, &host.step_y, &scaling->to.y, &scaling->from.y, filters);
    host.from_width_el = scaling->from.host.width_el;
    host.from_height_el = scaling->from.host.height_el;
    scaling->host = host;
    scaling->rules |= TXS_GL_KEEP_DETAIL;
}

// Gives the shape in which a kernel could take an end. On a software renderer, a pixel transfer takes less
// time than compiling one more variant of the kernel.
static enum txs_gl_shape reachable_shape(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                         bool writes)
{
    bool reaches = storage && gl->routes[TXS_GL_DEVICE_ROUTE] && !txs_gl_needs_conversion(storage) &&
                   (writes ? txs_gl_is_image(storage)
                           : storage->plan.samples > 1 || txs_gl_can_use_shader(gl, storage, false));
    return reaches ? txs_gl_shape_of(storage) : TXS_GL_PLANE;
}

// Makes a plane of as few ends as it must for the shader to join them.
static void fit_shapes(enum txs_gl_shader shader, enum txs_gl_shape *from, enum txs_gl_shape *to)
{
    if (txs_gl_joins(shader, *from, *to))
        return;
    if (txs_gl_joins(shader, TXS_GL_PLANE, *to)) {
        *from = TXS_GL_PLANE;
        return;
    }
    *to = TXS_GL_PLANE;
    if (!txs_gl_joins(shader, *from, *to))
        *from = TXS_GL_PLANE;
}

static enum txs_status make_rows(struct txs_gl_queue *queue, enum txs_gl_scratch which, struct txs_gl_end end,
                                 bool loads, struct txs_gl_place *rows)
{
    TXS_TRY(txs_gl_scratch(queue, which, end.region->width_el * end.storage->info->el_size_B,
                           end.region->height_el, rows));
    return loads ? txs_gl_read_region(queue, rows, end.storage, end.region) : TXS_OK;
}

static enum txs_status resample_band(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                     const struct txs_resample *resample, uint32_t rules)
{
    struct txs_gl_scaling scaling = {find_side(to, false), find_side(from, true), .rules = rules};
    if (is_empty(&scaling.to.host))
        return TXS_OK;
    if (is_enlarged(to) && is_enlarged(from))
        plan_detail(&scaling, *resample);
    bool keeps = txs_resample_keeps(resample) || rules & (TXS_GL_ONLY_IF_EQUAL | TXS_GL_ONLY_IF_DIFFERENT) ||
                 !has_whole_pixels(&scaling.to, to.region);
    to.region = &scaling.to.host;
    from.region = &scaling.from.host;

    enum txs_gl_shape from_shape = reachable_shape(queue->gl, from.storage, false);
    enum txs_gl_shape to_shape = keeps ? TXS_GL_PLANE : reachable_shape(queue->gl, to.storage, true);
    fit_shapes(txs_gl_resampling_shader(resample), &from_shape, &to_shape);

    struct txs_gl_place from_rows;
    if (from.storage && from_shape == TXS_GL_PLANE) {
        TXS_TRY(make_rows(queue, TXS_GL_SCRATCH_SOURCE, from, true, &from_rows));
        from = txs_gl_in_plane(&from_rows);
    }
    if (to.storage)
        TXS_TRY(txs_gl_place_storage(queue, to.storage));
    if (!to.storage || to_shape != TXS_GL_PLANE)
        return txs_gl_run_resample(queue, to, from, resample, &scaling);
    struct txs_gl_place to_rows;
    TXS_TRY(make_rows(queue, TXS_GL_SCRATCH_OUTPUT, to, keeps, &to_rows));
    TXS_TRY(txs_gl_run_resample(queue, txs_gl_in_plane(&to_rows), from, resample, &scaling));
    return txs_gl_write_region(queue, to.storage, to.region, &to_rows);
}

// Returns how many bytes of the host's rows one of the guest's takes, at most.
static uint64_t host_row_B(struct txs_gl_end end)
{
    if (!end.storage)
        return 0;
    struct txs_gl_side side = find_side(end, true);
    return (uint64_t)side.host.width_el * end.storage->info->el_size_B *
           txs_div_up32(side.y.host, side.y.guest);
}

static uint32_t source_row(const struct txs_resample *resample, int64_t position, int64_t margin)
{
    int64_t row = position / TXS_FIXED_ONE + margin;
    return row < 0 ? 0 : (uint32_t)txs_min64((uint64_t)row, resample->from_height_el - 1);
}

// Narrows a resample to some rows of its output, and to the rows of its source that those need.
static void cut_rows(struct txs_resample *resample, uint32_t first_row, uint32_t rows, int64_t margin,
                     struct txs_region *from)
{
    resample->y += first_row * resample->step_y;
    resample->operation.pattern_y += (uint8_t)first_row;
    resample->height_el = rows;
    int64_t last = resample->y + (rows - 1) * resample->step_y;
    uint32_t top = source_row(resample, last < resample->y ? last : resample->y, -margin);
    uint32_t bottom = source_row(resample, last < resample->y ? resample->y : last, margin);
    resample->y -= top * TXS_FIXED_ONE;
    resample->from_height_el = from->height_el = bottom - top + 1;
    from->y_el += top;
}

// Both ends have a region, of which a plane's gives only the size.
static enum txs_status resample_ends(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                     const struct txs_resample *resample, uint32_t rules)
{
    uint64_t step_rows = txs_min64((uint64_t)llabs(resample->step_y) / TXS_FIXED_ONE + 1, TXS_MAX_SIZE_PX);
    uint64_t row_B = txs_max64(host_row_B(to), host_row_B(from) * step_rows);
    int64_t margin = from.storage ? (int64_t)txs_min64(step_rows + 1, MOST_MARGIN_ROWS) : 0;
    const struct txs_gl_storage *storage = to.storage ? to.storage : from.storage;
    for (struct txs_region band = {0}; txs_gl_next_band(storage, to.region, row_B, &band);) {
        struct txs_resample part = *resample;
        struct txs_region source = *from.region;
        cut_rows(&part, band.y_el - to.region->y_el, band.height_el, margin, &source);
        source.slice += band.slice - to.region->slice;
        source.slice_count = 1;
        struct txs_gl_place place = {0};
        if (to.place || from.place)
            place = txs_gl_place_band(to.place ? to.place : from.place, to.region, &band);
        TXS_TRY(resample_band(queue, (struct txs_gl_end){&place, to.storage, &band},
                              (struct txs_gl_end){&place, from.storage, &source}, &part, rules));
    }
    txs_gl_trim_scratch(queue, TXS_GL_SCRATCH_SOURCE);
    txs_gl_trim_scratch(queue, TXS_GL_SCRATCH_OUTPUT);
    return TXS_OK;
}

enum txs_status txs_gl_move_blocks(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                   uint32_t rules)
{
    const struct txs_gl_storage *storage = to.storage ? to.storage : from.storage;
    const struct txs_resample plain =
        txs_plain_resample(to.region->width_el, to.region->height_el, storage->info->el_size_B);
    return resample_ends(queue, to, from, &plain, rules);
}

// Says whether each block of one end has the size of its counterpart, and its fixed texel in the same place.
static bool line_up(const struct txs_gl_blocks *to, const struct txs_gl_blocks *from)
{
    int64_t shift_el = (int64_t)to->first_el - from->first_el;
    return to->host * from->guest == from->host * to->guest && to->pixel_el == from->pixel_el &&
           shift_el * to->host % ((int64_t)to->guest * to->pixel_el) == 0;
}

enum txs_status txs_gl_copy_scaled(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from)
{
    struct txs_gl_side ours = find_side(to, false);
    struct txs_gl_side theirs = find_side(from, false);
    if (line_up(&ours.x, &theirs.x) && line_up(&ours.y, &theirs.y) && has_whole_pixels(&ours, to.region))
        return is_empty(&ours.host)
                   ? TXS_OK
                   : txs_gl_copy_region(queue, to.storage, &ours.host, from.storage, &theirs.host);
    // Samples that become plain texels, or the reverse, must keep their order so that a filter resolves them.
    bool keeps_fixed = to.storage->desc.samples == from.storage->desc.samples;
    return txs_gl_move_blocks(queue, to, from, keeps_fixed ? TXS_GL_KEEP_FIXED : 0);
}

enum txs_status txs_gl_clear_scaled(struct txs_gl_queue *queue, struct txs_gl_end to, const uint8_t *bits,
                                    const uint8_t *mask)
{
    struct txs_gl_side side = find_side(to, false);
    if (!has_whole_pixels(&side, to.region))
        return txs_fail(&queue->gl->params.log, TXS_ERR_EXTENT, "a scaled clear takes only whole pixels");
    return is_empty(&side.host) ? TXS_OK : txs_gl_clear_region(queue, to.storage, &side.host, bits, mask);
}

// A blit within one slice reads a copy of it.
static enum txs_status blit_through_copy(struct txs_gl_queue *queue, struct txs_gl_end to,
                                         struct txs_gl_end from, const struct txs_resample *resample)
{
    struct txs_storage_desc desc = from.storage->desc;
    desc.levels = from.region->level + 1;
    if (desc.target != TXS_TARGET_3D) {
        desc.target = TXS_TARGET_2D;
        desc.slices = 1;
    }
    struct txs_gl_object copy;
    TXS_TRY(txs_gl_make_storage(queue, &desc, &copy));
    struct txs_region region = *from.region;
    struct txs_region host = find_side(from, true).host;
    struct txs_region copied = host;
    region.slice = copied.slice = 0;
    enum txs_status status = txs_gl_check(queue, TXS_OK, "making a copy for a blit");
    if (status == TXS_OK)
        status = txs_gl_copy_region(queue, copy.storage, &copied, from.storage, &host);
    if (status == TXS_OK)
        status = resample_ends(queue, to, txs_gl_in_texture(copy.storage, &region), resample, 0);
    txs_gl_delete_texture(&copy);
    return status;
}

static bool ranges_meet(uint32_t a, uint32_t a_size, uint32_t b, uint32_t b_size)
{
    return txs_range_intersect((struct txs_range){a, a_size}, (struct txs_range){b, b_size}).size_B;
}

enum txs_status txs_gl_blit_region(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                   const struct txs_resample *resample)
{
    struct txs_resample simple = *resample;
    txs_simplify_resample(&simple);
    const struct txs_region written = find_side(to, false).host;
    const struct txs_region read = find_side(from, true).host;
    bool overlap = to.storage == from.storage && written.level == read.level && written.slice == read.slice &&
                   ranges_meet(written.x_el, written.width_el, read.x_el, read.width_el) &&
                   ranges_meet(written.y_el, written.height_el, read.y_el, read.height_el);
    return overlap ? blit_through_copy(queue, to, from, &simple) : resample_ends(queue, to, from, &simple, 0);
}
