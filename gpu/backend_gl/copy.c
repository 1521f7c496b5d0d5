// Copies between storages: by a compute shader, by glCopyImageSubData, or else through a buffer.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

// On NVIDIA an image copy starts three times as fast as a kernel, and runs twenty times as slowly.
#define SMALL_COPY_B (128 * TXS_KIB)
#define CACHED_BAND_B (512 * TXS_KIB)

bool txs_gl_allows_image_copies(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                const struct txs_region *region)
{
    // An image copy would miss a twin buffer, and drivers disagree on where it finds a 1D array's layers.
    if ((storage->twin && txs_gl_needs_conversion(storage)) || storage->target == GL_TEXTURE_1D_ARRAY ||
        !txs_gl_has_whole_pixels(storage, region))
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

// Says whether glCopyImageSubData accepts the two formats, and leaves the guest's bits unchanged.
static bool have_same_bits(const struct txs_gl_storage *a, const struct txs_gl_storage *b)
{
    const struct txs_gl_format *format_a = &a->plan.format;
    const struct txs_gl_format *format_b = &b->plan.format;
    if (a->plan.samples != b->plan.samples || format_a->conversion != format_b->conversion)
        return false;
    // A conversion puts each component where its format says, so two formats may convert differently.
    if (format_a->conversion && a->desc.format != b->desc.format)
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
    if (by_kernel && txs_gl_joins(TXS_GL_MOVE, txs_gl_shape_of(from.storage), txs_gl_shape_of(to.storage)))
        return txs_gl_move(queue, to, from, width_B, from.region->height_el);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_REGION, width_B, from.region->height_el, &rows));
    TXS_TRY(txs_gl_read_region(queue, &rows, from.storage, from.region));
    return txs_gl_write_region(queue, to.storage, to.region, &rows);
}

// A software renderer copies through a buffer fastest in bands that stay in the CPU's cache. Rows that count
// as longer give such bands. But no band must cost a read of the whole level, or a wait for zink's queue.
static uint64_t copy_row_span_B(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                const struct txs_region *from)
{
    bool suits_cache = gl->limits.is_software && !gl->limits.is_zink && !gl->routes[TXS_GL_DEVICE_ROUTE] &&
                       !gl->routes[TXS_GL_WHOLE_LEVEL_READS] && !gl->routes[TXS_GL_WHOLE_LEVEL_DEPTH_READS];
    return suits_cache ? from->width_el * storage->info->el_size_B * (TXS_GL_BAND_B / CACHED_BAND_B) : 0;
}

enum txs_status txs_gl_copy_region(struct txs_gl_queue *queue, struct txs_gl_storage *to_storage,
                                   const struct txs_region *to, struct txs_gl_storage *from_storage,
                                   const struct txs_region *from)
{
    const struct txs_gl *gl = queue->gl;
    TXS_TRY(txs_gl_place_storage(queue, to_storage));
    bool by_kernel = gl->routes[TXS_GL_DEVICE_ROUTE] && txs_gl_is_image(to_storage) &&
                     (from_storage->plan.samples > 1 || txs_gl_can_use_shader(gl, from_storage, false)) &&
                     !to_storage->plan.format.conversion && !txs_gl_needs_conversion(from_storage);
    bool is_small =
        (uint64_t)from->width_el * from->height_el * from_storage->info->el_size_B <= SMALL_COPY_B;
    if ((is_small || !by_kernel) && have_same_bits(to_storage, from_storage) &&
        txs_gl_allows_image_copies(gl, to_storage, to) &&
        txs_gl_allows_image_copies(gl, from_storage, from)) {
        txs_gl_collect_errors(queue);
        txs_gl_copy_pixels(queue, to_storage, to, from_storage, from);
        if (!txs_gl_was_refused(queue))
            return TXS_OK;
    }
    uint64_t row_span_B = copy_row_span_B(gl, from_storage, from);
    for (struct txs_region band = {0}; txs_gl_next_band(from_storage, from, row_span_B, &band);) {
        struct txs_region target = {to->storage,
                                    to->level,
                                    to->x_el,
                                    to->y_el + band.y_el - from->y_el,
                                    to->slice + band.slice - from->slice,
                                    band.width_el,
                                    band.height_el,
                                    1};
        TXS_TRY(copy_band(queue, txs_gl_in_texture(to_storage, &target),
                          txs_gl_in_texture(from_storage, &band), by_kernel));
    }
    txs_gl_start_kernels(gl);
    return TXS_OK;
}
