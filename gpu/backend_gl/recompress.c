// Holds ASTC as BC7. No shader can write a compressed texture, so the kernel's blocks pass through a buffer.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/transfers.h"

#define BLOCK_PX 4
#define BLOCK_B 16

// Whether blocks from `first_el` on begin or end inside a BC7 block, along one axis of a level.
static bool splits_a_block(uint32_t first_el, uint32_t count, uint32_t footprint_px, uint32_t level_px)
{
    uint32_t end_px = (first_el + count) * footprint_px;
    return first_el * footprint_px % BLOCK_PX != 0 || (end_px < level_px && end_px % BLOCK_PX != 0);
}

enum txs_status txs_gl_check_bc7_edges(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                       const struct txs_region *region)
{
    const struct txs_format_info *info = storage->info;
    if (splits_a_block(region->x_el, region->width_el, info->block_width_px,
                       txs_gl_minify(storage->desc.width_px, region->level)) ||
        splits_a_block(region->y_el, region->height_el, info->block_height_px,
                       txs_gl_minify(storage->desc.height_px, region->level)))
        return txs_fail(&gl->params.log, TXS_ERR_EXTENT,
                        "%ux%u blocks at %u,%u of a recompressed %s texture would split its BC7 blocks",
                        region->width_el, region->height_el, region->x_el, region->y_el, info->name);
    return TXS_OK;
}

// Finds room after the blocks that wait in the scratch buffer, or else stores those first.
static enum txs_status find_room(struct txs_gl_queue *queue, uint32_t size_B, struct txs_range *room)
{
    const struct txs_gl_decoding *decoding = &queue->decoding;
    if (decoding->bc7_count == TXS_LENGTH(decoding->bc7_regions) ||
        decoding->bc7_size_B + size_B > queue->scratch[TXS_GL_SCRATCH_BC7].size_B) {
        struct txs_gl_place unused;
        TXS_TRY(txs_gl_finish_decoding(queue));
        // The smaller levels that follow take a third as much again.
        TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_BC7, size_B + size_B / 2, 1, &unused));
    }
    *room = (struct txs_range){decoding->bc7_size_B, size_B};
    return TXS_OK;
}

enum txs_status txs_gl_recompress(struct txs_gl_queue *queue, const struct txs_gl_band *band)
{
    const struct txs_region to = {
        .level = band->level,
        .x_el = band->x_px / BLOCK_PX,
        .y_el = band->y_px / BLOCK_PX,
        .slice = band->slice,
        .width_el = txs_div_up32(band->width_px, BLOCK_PX),
        .height_el = txs_div_up32(band->height_px, BLOCK_PX),
        .slice_count = band->slice_count,
    };
    struct txs_gl_decode_job job = {.variant = band->storage->info->numeric == TXS_NUMERIC_SRGB};
    struct txs_range room;
    TXS_TRY(find_room(queue, to.width_el * to.height_el * to.slice_count * BLOCK_B, &room));
    TXS_TRY(txs_gl_bind_bytes(queue, 0, band->buffer, band->blocks, &job.first_B));
    TXS_TRY(txs_gl_bind_bytes(queue, 1, queue->scratch[TXS_GL_SCRATCH_BC7].name, room, &job.first_output_B));
    TXS_TRY(txs_gl_use_program(queue, (struct txs_gl_variant){.shader = TXS_GL_ENCODE_ASTC_AS_BC7}));
    txs_gl_dispatch_band(queue, band, job);

    struct txs_gl_decoding *decoding = &queue->decoding;
    decoding->bc7_regions[decoding->bc7_count++] =
        (struct txs_gl_bc7_region){band->storage, to, room.address};
    decoding->bc7_size_B = txs_range_end(room);
    return TXS_OK;
}

enum txs_status txs_gl_write_bc7(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                                 const struct txs_region *to, const struct txs_gl_place *from)
{
    struct txs_gl_storage as_bc7 = *storage;
    as_bc7.info = txs_describe_format(storage->plan.held_format);
    return txs_gl_write_pixels(queue, &as_bc7, to, from);
}

enum txs_status txs_gl_store_recompressed(struct txs_gl_queue *queue)
{
    struct txs_gl_decoding *decoding = &queue->decoding;
    struct txs_gl_place rows = {.buffer = queue->scratch[TXS_GL_SCRATCH_BC7].name};
    enum txs_status status = TXS_OK;
    for (uint32_t i = 0; i < decoding->bc7_count && status == TXS_OK; i++) {
        const struct txs_gl_bc7_region *region = &decoding->bc7_regions[i];
        rows.offset_B = region->offset_B;
        status = txs_gl_write_bc7(queue, region->storage, &region->to, &rows);
    }
    decoding->bc7_count = 0;
    decoding->bc7_size_B = 0;
    return status;
}
