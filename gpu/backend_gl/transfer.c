// Chooses how a region's bits travel between a storage and a buffer, or between two storages.
//
// Guest bits become host bits by txs_gl_convert, for the few formats where they differ. Host bits cross into
// or out of the texture by a shader, which takes any plane, or by a pixel transfer, which takes tight rows.
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/private.h"

// Bounds the scratch buffers, and keeps a band's offsets within what a shader can address.
#define BAND_SIZE_B (32 * TXS_MIB)
// GL counts a transfer's bytes in a signed 32-bit integer.
#define MAX_TRANSFER_SIZE_B (1024 * TXS_MIB)

bool txs_gl_next_band(const struct txs_gl_storage *storage, const struct txs_region *region,
                      uint64_t row_span_B, struct txs_region *band)
{
    uint32_t end_y_el = region->y_el + region->height_el;
    if (!band->slice_count) {
        *band = *region;
        band->slice_count = 1;
    } else if (band->y_el + band->height_el < end_y_el) {
        band->y_el += band->height_el;
    } else {
        band->y_el = region->y_el;
        band->slice++;
    }
    // A twin's rows are as wide as the level's.
    uint64_t level_row_B = txs_gl_level(storage, region->level).width_el * storage->info->el_size_B;
    uint64_t rows = txs_max64(BAND_SIZE_B / txs_max64(row_span_B, level_row_B), 1);
    band->height_el = (uint32_t)txs_min64(rows, end_y_el - band->y_el);
    return band->slice < region->slice + region->slice_count;
}

struct txs_gl_place txs_gl_place_band(const struct txs_gl_place *place, const struct txs_region *region,
                                      const struct txs_region *band)
{
    struct txs_gl_place moved = *place;
    moved.y_el += band->y_el - region->y_el;
    if (!moved.plane.block_stride_B) {
        uint64_t rows = (uint64_t)(band->slice - region->slice) * region->height_el + moved.y_el;
        moved.offset_B += rows * moved.plane.row_stride_B + moved.x_B;
        moved.x_B = moved.y_el = 0;
    }
    return moved;
}

// How much of a buffer one row takes up, on average.
static uint64_t row_span_B(const struct txs_plane *plane)
{
    return plane->block_stride_B ? plane->row_stride_B / TXS_GOB_HEIGHT_EL >> plane->block_height_log2
                                 : plane->row_stride_B;
}

// Whether a pixel transfer can use the place.
static bool is_tight(const struct txs_gl_place *place, const struct txs_gl_storage *storage,
                     const struct txs_region *region)
{
    uint32_t el_size_B = storage->plan.decoded ? storage->info->el_size_B : storage->plan.host_el_size_B;
    return !place->plane.block_stride_B && !place->x_B && !place->y_el &&
           place->plane.row_stride_B == region->width_el * el_size_B && place->offset_B % el_size_B == 0;
}

static bool can_use_shader(const struct txs_gl *gl, const struct txs_gl_storage *storage, bool writes)
{
    const struct txs_gl_plan *plan = &storage->plan;
    if (plan->decoded || !plan->format.transfer_format)
        return false;
    if (txs_gl_has_raw_bits(&plan->format))
        return !writes || txs_gl_is_image(storage);
    if (storage->info->numeric == TXS_NUMERIC_SFLOAT && !storage->twin)
        return false; // Only pixel transfers are known to keep any float.
    if (storage->info->components[0].bits == 24)
        return gl->routes[TXS_GL_DEPTH24_SHADERS];
    return gl->routes[TXS_GL_SHADER_TRANSFERS];
}

// Copy engines are best at crossing the bus, and shaders at everything on the device. But NVIDIA's driver
// moves depth with stencil, and packed colours, on the CPU: ten times slower, and only once the GPU is idle.
static bool uses_shader(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                        const struct txs_region *region, const struct txs_gl_place *place, bool writes)
{
    const struct txs_gl_format *format = &storage->plan.format;
    if (storage->plan.samples > 1)
        return true;
    bool suits_copy_engine = txs_gl_has_raw_bits(format) || format->transfer_format == GL_DEPTH_COMPONENT;
    bool pays = gl->routes[TXS_GL_DEVICE_ROUTE] && (!place->mapping || !suits_copy_engine);
    return (pays || !is_tight(place, storage, region)) && can_use_shader(gl, storage, writes);
}

static bool is_one_transfer(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                            const struct txs_region *region, const struct txs_gl_place *place, bool writes)
{
    uint64_t size_B = place->plane.row_stride_B * region->height_el * region->slice_count;
    return !storage->plan.format.conversion && is_tight(place, storage, region) &&
           size_B <= MAX_TRANSFER_SIZE_B && !uses_shader(gl, storage, region, place, writes);
}

static enum txs_status write_rows(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                  const struct txs_region *to, const struct txs_gl_place *from)
{
    if (storage->plan.decoded)
        return txs_gl_decode(queue, storage, to, from);
    return txs_gl_write_pixels(queue, storage, to, from);
}

static struct txs_gl_end in_plane(const struct txs_gl_place *place)
{
    return (struct txs_gl_end){.place = place};
}

static struct txs_gl_end in_texture(struct txs_gl_storage *storage, const struct txs_region *region)
{
    return (struct txs_gl_end){.storage = storage, .region = region};
}

static enum txs_status write_host_bits(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                       const struct txs_region *to, const struct txs_gl_place *from)
{
    const struct txs_gl_plan *plan = &storage->plan;
    uint32_t width_B = to->width_el * (plan->decoded ? storage->info->el_size_B : plan->host_el_size_B);
    if (uses_shader(queue->gl, storage, to, from, true))
        return txs_gl_is_image(storage)
                   ? txs_gl_move(queue, in_texture(storage, to), in_plane(from), width_B, to->height_el)
                   : txs_gl_draw(queue, storage, to, from);
    if (is_tight(from, storage, to))
        return write_rows(queue, storage, to, from);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_ROWS, width_B, to->height_el, &rows));
    TXS_TRY(txs_gl_move(queue, in_plane(&rows), in_plane(from), width_B, to->height_el));
    return write_rows(queue, storage, to, &rows);
}

static enum txs_status read_host_bits(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                      struct txs_gl_storage *storage, const struct txs_region *from)
{
    uint32_t width_B = from->width_el * storage->plan.host_el_size_B;
    if (uses_shader(queue->gl, storage, from, to, false))
        return txs_gl_move(queue, in_plane(to), in_texture(storage, from), width_B, from->height_el);
    if (is_tight(to, storage, from))
        return txs_gl_read_pixels(queue, to, storage, from);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_ROWS, width_B, from->height_el, &rows));
    TXS_TRY(txs_gl_read_pixels(queue, &rows, storage, from));
    return txs_gl_move(queue, in_plane(to), in_plane(&rows), width_B, from->height_el);
}

static enum txs_status host_scratch(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                                    const struct txs_region *band, struct txs_gl_place *rows)
{
    return txs_gl_scratch(queue, TXS_GL_SCRATCH_HOST, band->width_el * storage->plan.host_el_size_B,
                          band->height_el, rows);
}

static enum txs_status write_band(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                  const struct txs_region *to, const struct txs_gl_place *from)
{
    if (!storage->plan.format.conversion)
        return write_host_bits(queue, storage, to, from);
    struct txs_gl_place host;
    TXS_TRY(host_scratch(queue, storage, to, &host));
    storage->twin_in_use = storage->twin != 0;
    TXS_TRY(txs_gl_convert(queue, storage, to, from, &host, true));
    return write_host_bits(queue, storage, to, &host);
}

static enum txs_status read_band(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                 struct txs_gl_storage *storage, const struct txs_region *from)
{
    if (!storage->plan.format.conversion)
        return read_host_bits(queue, to, storage, from);
    struct txs_gl_place host;
    TXS_TRY(host_scratch(queue, storage, from, &host));
    TXS_TRY(read_host_bits(queue, &host, storage, from));
    return txs_gl_convert(queue, storage, from, to, &host, false);
}

enum txs_status txs_gl_write_region(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *to, const struct txs_gl_place *from)
{
    if (is_one_transfer(queue->gl, storage, to, from, true))
        return write_rows(queue, storage, to, from);
    for (struct txs_region band = {0}; txs_gl_next_band(storage, to, row_span_B(&from->plane), &band);) {
        struct txs_gl_place place = txs_gl_place_band(from, to, &band);
        TXS_TRY(write_band(queue, storage, &band, &place));
    }
    return TXS_OK;
}

enum txs_status txs_gl_read_region(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                   struct txs_gl_storage *storage, const struct txs_region *from)
{
    if (is_one_transfer(queue->gl, storage, from, to, false))
        return txs_gl_read_pixels(queue, to, storage, from);
    for (struct txs_region band = {0}; txs_gl_next_band(storage, from, row_span_B(&to->plane), &band);) {
        struct txs_gl_place place = txs_gl_place_band(to, from, &band);
        TXS_TRY(read_band(queue, &place, storage, &band));
    }
    return TXS_OK;
}

static bool allows_image_copies(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                const struct txs_region *region)
{
    // Drivers disagree on where a 1D array's layers go.
    if (storage->twin || storage->target == GL_TEXTURE_1D_ARRAY || !txs_gl_has_whole_pixels(storage, region))
        return false;
    switch (storage->info->family) {
    case TXS_FAMILY_COLOR:
        return gl->routes[TXS_GL_COLOR_IMAGE_COPIES];
    case TXS_FAMILY_DEPTH_STENCIL:
        return gl->routes[TXS_GL_DEPTH_IMAGE_COPIES];
    case TXS_FAMILY_BC:
        return gl->routes[TXS_GL_COMPRESSED_IMAGE_COPIES];
    default:
        return false; // ETC2 and ASTC may be emulated, with the original blocks kept on the side.
    }
}

// Whether GL copies between the two, and the same host bits mean the same guest bits in both.
static bool have_same_bits(const struct txs_gl_storage *a, const struct txs_gl_storage *b)
{
    const struct txs_gl_format *format_a = &a->plan.format;
    const struct txs_gl_format *format_b = &b->plan.format;
    if (a->plan.samples != b->plan.samples || format_a->conversion != format_b->conversion)
        return false;
    // Mesa would draw between two RGB32 formats, but cannot render to them, and silently does nothing.
    if (format_a->view_class && format_b->view_class && a->info->el_size_B != 12)
        return format_a->view_class == format_b->view_class ||
               txs_gl_has_raw_bits(format_a) != txs_gl_has_raw_bits(format_b);
    return a->desc.format == b->desc.format && format_a->internal_format == format_b->internal_format;
}

static enum txs_status copy_band(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                 bool by_kernel)
{
    uint32_t width_B = from.region->width_el * from.storage->info->el_size_B;
    if (by_kernel)
        return txs_gl_move(queue, to, from, width_B, from.region->height_el);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_REGION, width_B, from.region->height_el, &rows));
    TXS_TRY(txs_gl_read_region(queue, &rows, from.storage, from.region));
    return txs_gl_write_region(queue, to.storage, to.region, &rows);
}

enum txs_status txs_gl_copy_region(struct txs_gl_queue *queue, struct txs_gl_storage *to_storage,
                                   const struct txs_region *to, struct txs_gl_storage *from_storage,
                                   const struct txs_region *from)
{
    const struct txs_gl *gl = queue->gl;
    bool by_kernel = gl->routes[TXS_GL_DEVICE_ROUTE] && txs_gl_is_image(to_storage) &&
                     (from_storage->plan.samples > 1 || can_use_shader(gl, from_storage, false)) &&
                     !to_storage->plan.format.conversion && !from_storage->plan.format.conversion;
    if (!by_kernel && have_same_bits(to_storage, from_storage) && allows_image_copies(gl, to_storage, to) &&
        allows_image_copies(gl, from_storage, from)) {
        txs_gl_collect_errors(queue);
        txs_gl_copy_pixels(queue, to_storage, to, from_storage, from);
        if (!txs_gl_was_refused(queue))
            return TXS_OK;
    }
    for (struct txs_region band = {0}; txs_gl_next_band(from_storage, from, 0, &band);) {
        struct txs_region target = {to->storage,
                                    to->level,
                                    to->x_el,
                                    to->y_el + band.y_el - from->y_el,
                                    to->slice + band.slice - from->slice,
                                    band.width_el,
                                    band.height_el,
                                    1};
        TXS_TRY(
            copy_band(queue, in_texture(to_storage, &target), in_texture(from_storage, &band), by_kernel));
    }
    return TXS_OK;
}
