#include "gpu/texture/transfer/gather_cpu.h"

#include "gpu/texture/device/fence.h"
#include "gpu/texture/layout/rows.h"

static uint8_t *place_of(const struct txs_plan *plan, uint8_t *window_bytes, const struct txs_extent *extent)
{
    return window_bytes + (extent->offset_B - plan->window.offset_B);
}

static enum txs_status gather_memory(struct txs_transfer *transfer, const struct txs_plan *plan,
                                     uint8_t *window_bytes)
{
    TXS_TRY(txs_guest_enter(transfer->context));
    TXS_EACH (extent, &plan->in_memory) {
        if (extent->address == TXS_UNMAPPED)
            memset(place_of(plan, window_bytes, extent), 0, extent->size_B);
        else
            memcpy(place_of(plan, window_bytes, extent), transfer->context->guest + extent->address,
                   extent->size_B);
    }
    txs_guest_leave(transfer->context);
    return TXS_OK;
}

static enum txs_status gather_source(struct txs_transfer *transfer, const struct txs_plan *plan,
                                     const struct txs_source *source, uint8_t *window_bytes)
{
    TXS_TRY(txs_readback_await(transfer->flush, source->slice, source->readback, TXS_STALL_GPU_READ));
    struct txs_window window = txs_plane_window(txs_slice_plane(source->slice), source->rect);
    uint8_t *tiled = txs_readback_tile(transfer->flush, source->readback, source->slice, source->rect);
    if (!tiled)
        return TXS_ERR_NO_MEMORY;

    for (const struct txs_span *span = source->spans; span < source->spans + source->span_count; span++)
        memcpy(place_of(plan, window_bytes, &span->extent), tiled + (span->owner_offset_B - window.offset_B),
               span->extent.size_B);
    free(tiled);
    return TXS_OK;
}

static enum txs_status gather_buffers(struct txs_transfer *transfer, const struct txs_plan *plan,
                                      uint8_t *window_bytes, struct txs_staging *staging)
{
    TXS_TRY(txs_staging_acquire(transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_DOWNLOAD, plan->window.size_B,
                                staging));
    TXS_TRY(txs_gather_buffers(transfer, plan, staging->buffer, staging->offset_B));
    txs_count(transfer->context, TXS_COUNT_GPU_STALLS, 1);
    TXS_TRY(txs_stall_until(transfer->device, txs_timeline_open(&transfer->context->timeline),
                            TXS_STALL_GPU_READ, plan->in_buffers.items[0].extent.address));
    TXS_EACH (source, &plan->in_buffers)
        memcpy(place_of(plan, window_bytes, &source->extent), place_of(plan, staging->bytes, &source->extent),
               source->extent.size_B);
    return TXS_OK;
}

enum txs_status txs_gather_on_cpu(struct txs_transfer *transfer, struct txs_plan *plan, uint8_t *window_bytes)
{
    TXS_TRY(txs_plan_itemize(plan));
    // All downloads go out first, so that one wait serves them.
    TXS_EACH (source, &plan->sources)
        TXS_TRY(txs_readback_latest(transfer->flush, source->slice, 1, source->rect, &source->readback));
    TXS_TRY(gather_memory(transfer, plan, window_bytes));
    TXS_EACH (source, &plan->sources)
        TXS_TRY(gather_source(transfer, plan, source, window_bytes));
    if (!plan->in_buffers.count)
        return TXS_OK;
    struct txs_staging staging = {0};
    enum txs_status status = gather_buffers(transfer, plan, window_bytes, &staging);
    txs_staging_release(transfer->device, &staging);
    return status;
}

// The owner's rows are the very rows that are wanted.
static enum txs_status copy_rows(struct txs_transfer *transfer, struct txs_source *source,
                                 struct txs_rect rect, uint8_t *rows, int64_t pitch_B)
{
    TXS_TRY(txs_readback_latest(transfer->flush, source->slice, 1, source->rect, &source->readback));
    TXS_TRY(txs_readback_await(transfer->flush, source->slice, source->readback, TXS_STALL_GPU_READ));
    struct txs_plane in_staging = txs_rows_plane(source->readback->rect);
    struct txs_window window =
        txs_plane_window(&in_staging, (struct txs_rect){0, 0, rect.width_B, rect.height_el});
    txs_window_untile(transfer->context->threads, rows, pitch_B,
                      txs_readback_rows(source->readback, source->slice, rect), &window);
    return TXS_OK;
}

enum txs_status txs_gather_rows(struct txs_transfer *transfer, struct txs_plan *plan, uint8_t *rows,
                                int64_t pitch_B)
{
    struct txs_patch patch;
    if (txs_plan_is_in_memory(plan)) {
        TXS_TRY(txs_guest_enter(transfer->context));
        txs_surface_untile(transfer->context->threads, rows, pitch_B, transfer->context->guest,
                           &plan->surface);
        txs_guest_leave(transfer->context);
        return TXS_OK;
    }
    if (txs_uses(transfer->context, TXS_SHORTCUT_IMAGE_COPIES) && txs_plan_as_patch(plan, &patch))
        return copy_rows(transfer, plan->sources.items, patch.rect, rows, pitch_B);
    if (txs_window_is_rows(&plan->window, pitch_B))
        return txs_gather_on_cpu(transfer, plan, rows);
    uint8_t *gathered = malloc(plan->window.size_B);
    enum txs_status status = gathered ? txs_gather_on_cpu(transfer, plan, gathered) : TXS_ERR_NO_MEMORY;
    if (status == TXS_OK)
        txs_window_untile(transfer->context->threads, rows, pitch_B, gathered, &plan->window);
    free(gathered);
    return status;
}
