// Chooses how a region's bits travel between a storage and a buffer.
//
// Guest bits become host bits by txs_gl_convert, for the few formats where they differ. Host bits cross into
// or out of the texture by a shader, which takes any plane, or by a pixel transfer, which takes tight rows.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/resample.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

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
    // The limit must also hold for a twin, whose rows are as wide as the level, and for host bits that are
    // wider than the guest's.
    uint64_t level_row_B = txs_gl_level(storage, region->level).width_el *
                           txs_max32(storage->info->el_size_B, storage->plan.host_el_size_B);
    uint64_t rows = txs_max64(TXS_GL_BAND_B / txs_max64(row_span_B, level_row_B), 1);
    if (txs_gl_is_recompressed(&storage->plan))
        rows = txs_round_up(rows, TXS_UPLOAD_GRID_EL);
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

bool txs_gl_can_use_shader(const struct txs_gl *gl, const struct txs_gl_storage *storage, bool writes)
{
    const struct txs_gl_plan *plan = &storage->plan;
    if (plan->decoded || !plan->format.transfer_format)
        return false;
    if (txs_gl_has_raw_bits(&plan->format))
        return !writes || txs_gl_is_image(storage);
    if (storage->info->numeric == TXS_NUMERIC_SFLOAT && !storage->twin)
        return !writes && gl->routes[TXS_GL_FLOAT_DEPTH_SHADERS]; // A draw would clamp the depths.
    if (storage->info->components[0].bits == 24)
        return gl->routes[TXS_GL_DEPTH24_SHADERS];
    return gl->routes[TXS_GL_SHADER_TRANSFERS];
}

// The GPU's copy engines are fastest across the bus, and shaders within video memory. But NVIDIA's pixel
// transfers move depth with stencil, and packed colours, on the CPU. That is ten times slower, and waits
// until the GPU is idle.
static bool uses_shader(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                        const struct txs_region *region, const struct txs_gl_place *place, bool writes)
{
    const struct txs_gl_format *format = &storage->plan.format;
    if (storage->plan.samples > 1)
        return true;
    bool suits_copy_engine =
        txs_gl_has_raw_bits(format) || txs_gl_has_depth(format) != txs_gl_has_stencil(format);
    bool pays = gl->routes[TXS_GL_DEVICE_ROUTE] && (!place->mapping || !suits_copy_engine);
    return (pays || !is_tight(place, storage, region)) && txs_gl_can_use_shader(gl, storage, writes);
}

static bool is_one_transfer(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                            const struct txs_region *region, const struct txs_gl_place *place, bool writes)
{
    uint64_t size_B = place->plane.row_stride_B * region->height_el * region->slice_count;
    // The rows of a device buffer may have to pass through client memory.
    uint64_t most_B = place->mapping ? MAX_TRANSFER_SIZE_B : TXS_GL_BAND_B;
    return !txs_gl_needs_conversion(storage) && is_tight(place, storage, region) && size_B <= most_B &&
           !uses_shader(gl, storage, region, place, writes);
}

static enum txs_status write_rows(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                  const struct txs_region *to, const struct txs_gl_place *from)
{
    if (storage->plan.decoded)
        return txs_gl_decode(queue, storage, to, from);
    return txs_gl_write_pixels(queue, storage, to, from);
}

static enum txs_status write_host_bits(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                       const struct txs_region *to, const struct txs_gl_place *from)
{
    const struct txs_gl_plan *plan = &storage->plan;
    uint32_t width_B = to->width_el * (plan->decoded ? storage->info->el_size_B : plan->host_el_size_B);
    if (uses_shader(queue->gl, storage, to, from, true))
        return txs_gl_is_image(storage) ? txs_gl_move(queue, txs_gl_in_texture(storage, to),
                                                      txs_gl_in_plane(from), width_B, to->height_el)
                                        : txs_gl_draw(queue, storage, to, from);
    if (is_tight(from, storage, to))
        return write_rows(queue, storage, to, from);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_ROWS, width_B, to->height_el, &rows));
    TXS_TRY(txs_gl_move(queue, txs_gl_in_plane(&rows), txs_gl_in_plane(from), width_B, to->height_el));
    return write_rows(queue, storage, to, &rows);
}

// No shader sees compressed blocks, and NVIDIA's driver takes them to a device buffer by way of the CPU. An
// image copy turns them into integers on the GPU.
static enum txs_status read_blocks(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                   const struct txs_gl_storage *storage, const struct txs_region *from)
{
    uint32_t el_size_B = storage->info->el_size_B;
    enum txs_format format = el_size_B == 8 ? TXS_FORMAT_R32G32_UINT : TXS_FORMAT_R32G32B32A32_UINT;
    struct txs_storage_desc desc = {format, TXS_TARGET_2D, from->width_el, from->height_el, 1,
                                    1,      .samples = 1};
    struct txs_gl_object integers;
    TXS_TRY(txs_gl_make_storage(queue, &desc, &integers));
    struct txs_region all = txs_gl_level(integers.storage, 0);
    txs_gl_copy_pixels(queue, integers.storage, &all, storage, from);
    enum txs_status status =
        txs_gl_move(queue, txs_gl_in_plane(to), txs_gl_in_texture(integers.storage, &all),
                    all.width_el * el_size_B, all.height_el);
    txs_gl_delete_texture(&integers);
    return status;
}

static enum txs_status read_host_bits(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                      struct txs_gl_storage *storage, const struct txs_region *from)
{
    uint32_t width_B = from->width_el * storage->plan.host_el_size_B;
    if (uses_shader(queue->gl, storage, from, to, false))
        return txs_gl_move(queue, txs_gl_in_plane(to), txs_gl_in_texture(storage, from), width_B,
                           from->height_el);
    if (storage->info->family == TXS_FAMILY_BC && queue->gl->routes[TXS_GL_DEVICE_ROUTE] &&
        txs_gl_allows_image_copies(queue->gl, storage, from))
        return read_blocks(queue, to, storage, from);
    if (is_tight(to, storage, from))
        return txs_gl_read_pixels(queue, to, storage, from);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_ROWS, width_B, from->height_el, &rows));
    TXS_TRY(txs_gl_read_pixels(queue, &rows, storage, from));
    return txs_gl_move(queue, txs_gl_in_plane(to), txs_gl_in_plane(&rows), width_B, from->height_el);
}

static enum txs_status host_scratch(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                                    const struct txs_region *band, struct txs_gl_place *rows)
{
    return txs_gl_scratch(queue, TXS_GL_SCRATCH_HOST, band->width_el * storage->plan.host_el_size_B,
                          band->height_el, rows);
}

static struct txs_region widen_to_pixels(const struct txs_gl_plan *plan, const struct txs_region *region)
{
    struct txs_region wider = *region;
    wider.x_el -= region->x_el % plan->samples_x;
    wider.y_el -= region->y_el % plan->samples_y;
    wider.width_el = (uint32_t)txs_round_up(region->x_el + region->width_el, plan->samples_x) - wider.x_el;
    wider.height_el = (uint32_t)txs_round_up(region->y_el + region->height_el, plan->samples_y) - wider.y_el;
    return wider;
}

// Gives whole pixels the stand-in for depths above 1, and then draws every other depth over it.
static enum txs_status write_high_depths(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                         const struct txs_region *to, const struct txs_gl_place *from)
{
    struct txs_region pixels = widen_to_pixels(&storage->plan, to);
    struct txs_gl_place host;
    TXS_TRY(host_scratch(queue, storage, &pixels, &host));
    if (!txs_gl_has_whole_pixels(storage, to))
        TXS_TRY(read_host_bits(queue, &host, storage, &pixels));
    struct txs_gl_place inner = txs_gl_place_band(&host, &pixels, to);
    inner.offset_B += (to->x_el - pixels.x_el) * storage->plan.host_el_size_B;
    TXS_TRY(txs_gl_convert(queue, storage, to, from, &inner, true));
    TXS_TRY(txs_gl_fill_with_high_stand_in(queue, storage, &pixels));
    return txs_gl_draw(queue, storage, &pixels, &host);
}

static enum txs_status write_band(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                  const struct txs_region *to, const struct txs_gl_place *from)
{
    if (!txs_gl_needs_conversion(storage))
        return write_host_bits(queue, storage, to, from);
    if (storage->twin && queue->gl->routes[TXS_GL_UNCLAMPED_DEPTH_CLEARS] &&
        txs_gl_may_have_high_depths(storage, to, from))
        return write_high_depths(queue, storage, to, from);
    struct txs_gl_place host;
    TXS_TRY(host_scratch(queue, storage, to, &host));
    TXS_TRY(txs_gl_convert(queue, storage, to, from, &host, true));
    return write_host_bits(queue, storage, to, &host);
}

static enum txs_status read_band(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                 struct txs_gl_storage *storage, const struct txs_region *from)
{
    if (!txs_gl_needs_conversion(storage))
        return read_host_bits(queue, to, storage, from);
    struct txs_gl_place host;
    TXS_TRY(host_scratch(queue, storage, from, &host));
    TXS_TRY(read_host_bits(queue, &host, storage, from));
    return txs_gl_convert(queue, storage, from, to, &host, false);
}

// A transfer moves a region of the host's elements, or of the guest's if it `scales`.
struct transfer {
    struct txs_gl_storage *storage;
    bool writes;
    bool scales;
    uint32_t rules; // enum txs_gl_rules
};

static enum txs_status move_band(struct txs_gl_queue *queue, struct transfer transfer,
                                 const struct txs_region *band, const struct txs_gl_place *place)
{
    if (!transfer.scales)
        return transfer.writes ? write_band(queue, transfer.storage, band, place)
                               : read_band(queue, place, transfer.storage, band);
    const struct txs_gl_end texture = txs_gl_in_texture(transfer.storage, band);
    const struct txs_gl_end plane = {.place = place, .region = band};
    return txs_gl_move_blocks(queue, transfer.writes ? texture : plane, transfer.writes ? plane : texture,
                              transfer.rules);
}

// Shaders are slow across the bus unless they take each word once and in order, so on a GPU the rows of a
// mapped buffer are copied to or from the device in one piece.
static enum txs_status transfer_band(struct txs_gl_queue *queue, struct transfer transfer,
                                     const struct txs_region *band, const struct txs_gl_place *place)
{
    if (!place->mapping || !queue->gl->routes[TXS_GL_DEVICE_ROUTE])
        return move_band(queue, transfer, band, place);
    uint32_t width_B = band->width_el * transfer.storage->info->el_size_B;
    GLsizeiptr size_B = (GLsizeiptr)width_B * band->height_el;
    struct txs_gl_place stage;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_STAGE, width_B, band->height_el, &stage));
    if (transfer.writes) {
        glCopyNamedBufferSubData(place->buffer, stage.buffer, (GLintptr)place->offset_B, 0, size_B);
        return move_band(queue, transfer, band, &stage);
    }
    TXS_TRY(move_band(queue, transfer, band, &stage));
    glCopyNamedBufferSubData(stage.buffer, place->buffer, 0, (GLintptr)place->offset_B, size_B);
    return TXS_OK;
}

static enum txs_status transfer_bands(struct txs_gl_queue *queue, struct transfer transfer,
                                      const struct txs_region *region, const struct txs_gl_place *place)
{
    for (struct txs_region band = {0};
         txs_gl_next_band(transfer.storage, region, row_span_B(&place->plane), &band);) {
        struct txs_gl_place part = txs_gl_place_band(place, region, &band);
        TXS_TRY(transfer_band(queue, transfer, &band, &part));
    }
    return TXS_OK;
}

enum txs_status txs_gl_transfer_scaled(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                       const struct txs_region *region, const struct txs_gl_place *place,
                                       bool writes, uint32_t rules)
{
    return transfer_bands(queue, (struct transfer){storage, writes, true, rules}, region, place);
}

enum txs_status txs_gl_write_region(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *to, const struct txs_gl_place *from)
{
    if (storage->texel_buffer)
        return txs_gl_transfer_buffer_texture(storage, to, from, true);
    txs_gl_note_upload(queue->gl, storage, to, from);
    bool is_direct = is_one_transfer(queue->gl, storage, to, from, true);
    TXS_TRY(is_direct ? txs_gl_place_for(queue, storage, to) : txs_gl_place_storage(queue, storage));
    return is_direct ? write_rows(queue, storage, to, from)
                     : transfer_bands(queue, (struct transfer){storage, .writes = true}, to, from);
}

enum txs_status txs_gl_read_region(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                   struct txs_gl_storage *storage, const struct txs_region *from)
{
    if (storage->texel_buffer)
        return txs_gl_transfer_buffer_texture(storage, from, to, false);
    if (is_one_transfer(queue->gl, storage, from, to, false))
        return txs_gl_read_pixels(queue, to, storage, from);
    return transfer_bands(queue, (struct transfer){storage, .writes = false}, from, to);
}
