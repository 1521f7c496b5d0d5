// Clears texels to exact bits, with or without a mask.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include <string.h>

// A clear in the terms of glClearBuffer. Colours are cleared through their integer view.
struct attachment_clear {
    bool has_color;
    GLuint color[4];
    bool has_depth;
    float depth;
    GLint stencil;
    bool has_stencil;
};

static uint64_t load_element(const uint8_t *bytes, uint32_t el_size_B)
{
    uint64_t element = 0;
    for (uint32_t i = 0; i < el_size_B; i++)
        element |= (uint64_t)bytes[i] << 8 * i;
    return element;
}

static bool is_all(const uint8_t *mask, uint32_t el_size_B, uint8_t value)
{
    for (uint32_t i = 0; i < el_size_B; i++) {
        if (mask[i] != value)
            return false;
    }
    return true;
}

// Only the depths 0 and 1 are sure to stay exact, since a driver may clear by drawing through its viewport
// transform.
static bool to_exact_float(const struct txs_format_info *info, uint32_t bits, float *depth)
{
    const uint32_t float_one = 0x3f800000;
    *depth = bits ? 1 : 0;
    return bits == 0 ||
           bits == (info->numeric == TXS_NUMERIC_SFLOAT ? float_one : (1U << info->components[0].bits) - 1);
}

static bool to_depth_stencil_clear(const struct txs_gl_storage *storage, uint64_t bits, uint64_t mask,
                                   struct attachment_clear *clear)
{
    const struct txs_gl_format *format = &storage->plan.format;
    struct txs_component depth = storage->info->components[0];
    uint64_t depth_field = ((UINT64_C(1) << depth.bits) - 1) << depth.shift;
    // The stencil is the byte beside the depth, even where the guest calls it unused.
    uint32_t stencil_shift = depth.shift ? 0 : depth.bits;
    uint64_t stencil_field = txs_gl_has_stencil(format) ? UINT64_C(0xff) << stencil_shift : 0;
    *clear = (struct attachment_clear){
        .has_depth = mask & depth_field,
        .stencil = (GLint)((bits & stencil_field) >> stencil_shift),
        .has_stencil = mask & stencil_field,
    };
    // zink (Mesa 22.3) clears stencil bits that the write mask should protect.
    if ((bits & mask & ~(depth_field | stencil_field)) || (clear->has_stencil && (~mask & stencil_field)))
        return false;
    return !clear->has_depth ||
           to_exact_float(storage->info, (uint32_t)((bits & depth_field) >> depth.shift), &clear->depth);
}

static void clear_attachment(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                             const struct txs_region *region, const struct attachment_clear *clear)
{
    if (queue->gl->routes[TXS_GL_DIRECT_DEPTH_CLEARS] && clear->has_depth &&
        clear->has_stencil == txs_gl_has_stencil(&storage->plan.format)) {
        txs_gl_clear_depth_pixels(queue, storage, region, clear->depth, (uint32_t)clear->stencil);
        return;
    }
    for (struct txs_region slice = *region; slice.slice < region->slice + region->slice_count;
         slice.slice++) {
        txs_gl_attach_for_good(queue, storage, &slice);
        if (clear->has_color)
            glClearBufferuiv(GL_COLOR, 0, clear->color);
        else if (clear->has_depth && clear->has_stencil)
            glClearBufferfi(GL_DEPTH_STENCIL, 0, clear->depth, clear->stencil);
        else if (clear->has_depth)
            glClearBufferfv(GL_DEPTH, 0, &clear->depth);
        else
            glClearBufferiv(GL_STENCIL, 0, &clear->stencil);
    }
    // zink puts a clear off, and then runs it under the host's next conditional rendering.
    if (queue->gl->limits.is_zink)
        glFlush();
}

// Says whether glClearBuffer gives exactly these bits, and fills in its arguments. glClearTexSubImage is of
// no use for colours, since Mesa converts a view's value through floats (quirk/clear-through-view).
static bool to_attachment_clear(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                const uint8_t *bits, const uint8_t *mask, struct attachment_clear *clear)
{
    const struct txs_gl_format *format = &storage->plan.format;
    uint32_t el_size_B = storage->info->el_size_B;
    if (txs_gl_has_depth(format) || txs_gl_has_stencil(format))
        return to_depth_stencil_clear(storage, load_element(bits, el_size_B), load_element(mask, el_size_B),
                                      clear);
    *clear = (struct attachment_clear){.has_color = true};
    memcpy(clear->color, bits, el_size_B);
    return is_all(mask, el_size_B, 0xff) && gl->routes[TXS_GL_FORMAT_VIEWS] && !format->conversion &&
           txs_gl_has_raw_bits(format) && txs_gl_is_renderable(format);
}

// Fills rows with the guest bits that the band has after the clear.
static enum txs_status fill_rows(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                 const struct txs_region *band, const uint8_t *bits, const uint8_t *mask,
                                 struct txs_gl_place *rows)
{
    uint32_t el_size_B = storage->info->el_size_B;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_REGION, band->width_el * el_size_B, band->height_el, rows));
    if (!is_all(mask, el_size_B, 0xff))
        TXS_TRY(txs_gl_read_region(queue, rows, storage, band));
    return txs_gl_fill(queue, txs_gl_in_plane(rows), el_size_B, band->width_el, band->height_el, bits, mask);
}

static bool can_fill(const struct txs_gl_storage *storage)
{
    return txs_gl_is_image(storage) && !storage->plan.format.conversion;
}

// With `only_twin` this clears just the twin buffer (see twin.c), and the caller clears the texture.
static enum txs_status clear_band(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                  const struct txs_region *band, const uint8_t *bits, const uint8_t *mask,
                                  bool only_twin)
{
    if (can_fill(storage) && is_all(mask, storage->info->el_size_B, 0xff) &&
        txs_gl_joins(TXS_GL_FILL, TXS_GL_PLANE, txs_gl_shape_of(storage)))
        return txs_gl_fill(queue, txs_gl_in_texture(storage, band), storage->info->el_size_B, band->width_el,
                           band->height_el, bits, mask);
    struct txs_gl_place rows;
    TXS_TRY(fill_rows(queue, storage, band, bits, mask, &rows));
    return only_twin ? txs_gl_convert(queue, storage, band, &rows, &rows, true)
                     : txs_gl_write_region(queue, storage, band, &rows);
}

enum txs_status txs_gl_clear_region(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *region, const uint8_t *bits, const uint8_t *mask)
{
    TXS_TRY(txs_gl_take_notice(queue, storage));
    if (is_all(mask, storage->info->el_size_B, 0))
        return TXS_OK;
    // On a GPU a compute shader is as fast as a clear, and changes less of the host's state.
    struct attachment_clear clear;
    bool by_attachment = !(can_fill(storage) && queue->gl->routes[TXS_GL_DEVICE_ROUTE]) &&
                         txs_gl_has_whole_pixels(storage, region) &&
                         to_attachment_clear(queue->gl, storage, bits, mask, &clear);
    // A download takes a texel's padding from the twin only if their depth and stencil agree, so the twin
    // must be cleared too.
    if (!by_attachment || (storage->twin_in_use && txs_gl_has_stencil(&storage->plan.format))) {
        for (struct txs_region band = {0}; txs_gl_next_band(storage, region, 0, &band);)
            TXS_TRY(clear_band(queue, storage, &band, bits, mask, by_attachment));
    }
    if (by_attachment)
        clear_attachment(queue, storage, region, &clear);
    if (is_all(mask, storage->info->el_size_B, 0xff))
        txs_gl_note_clear(queue->gl, storage, region, bits);
    return TXS_OK;
}
