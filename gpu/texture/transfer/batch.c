#include "gpu/texture/transfer/batch.h"

#include "gpu/texture/layout/extents.h"
#include "gpu/texture/layout/rows.h"
#include "gpu/texture/transfer/transfer.h"

// The host GPU fetches one batch while the next is untiled.
#define BATCH_B (16 * TXS_MIB)
#define BATCH_SLICES 256

// One plan serves all the slices if the stretch of memory around them is at most this many times their size.
#define SPREAD_FACTOR 8

struct batch {
    const uint8_t *guest;
    struct txs_slice *const *slices;
    uint32_t count;
    uint32_t share_count; // The batch is cut into this many shares for the threads.
    uint64_t size_B;
    struct txs_staging staging;
    uint64_t offsets_B[BATCH_SLICES]; // Each slice's rows start here in staging.
};

static uint64_t slice_size_B(const struct txs_slice *slice)
{
    return txs_rect_size_B(txs_slice_rect(slice));
}

static uint64_t level_size_B(const struct txs_slice *slice)
{
    return slice_size_B(slice) * slice->group->levels[slice->level].slices;
}

// One upload takes neighbouring slices of a level.
static bool continues_upload(const struct batch *batch, uint32_t index)
{
    return index && batch->slices[index] == batch->slices[index - 1] + 1 && batch->slices[index]->index;
}

// Returns the row of a slice at which a share starts.
static uint32_t first_row(const struct batch *batch, uint32_t index, uint32_t share)
{
    const struct txs_plane *plane = txs_slice_plane(batch->slices[index]);
    if (!share || share == batch->share_count)
        return share ? plane->height_el : 0;
    uint64_t before_B =
        txs_range_between(batch->offsets_B[index], batch->size_B * share / batch->share_count).size_B;
    return (uint32_t)txs_min64(txs_round_up(before_B / plane->width_B, TXS_GOB_HEIGHT_EL), plane->height_el);
}

static void untile_share(void *argument, uint32_t share)
{
    const struct batch *batch = argument;
    for (uint32_t i = 0; i < batch->count; i++) {
        struct txs_rect rect = txs_slice_rect(batch->slices[i]);
        rect.y_el = first_row(batch, i, share);
        rect.height_el = first_row(batch, i, share + 1) - rect.y_el;
        struct txs_surface surface = txs_slice_surface(batch->slices[i], rect);
        uint8_t *rows = batch->staging.bytes + batch->offsets_B[i] + (uint64_t)rect.y_el * rect.width_B;
        if (rect.height_el && txs_upload_streams(batch->slices[i]->group, level_size_B(batch->slices[i])))
            txs_surface_stream(NULL, rows, batch->guest, &surface);
        else if (rect.height_el)
            txs_surface_untile(NULL, rows, rect.width_B, batch->guest, &surface);
    }
}

static enum txs_status upload(struct txs_device *device, const struct batch *batch)
{
    struct txs_upload_part parts[BATCH_SLICES];
    uint32_t count = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        struct txs_rect rect = txs_slice_rect(batch->slices[i]);
        txs_count(device->context, TXS_COUNT_UPLOADED_B, txs_rect_size_B(rect));
        if (continues_upload(batch, i)) {
            parts[count - 1].to.slice_count++;
            continue;
        }
        parts[count] = (struct txs_upload_part){txs_slice_region(batch->slices[i], rect),
                                                txs_rows_place(&batch->staging, rect)};
        parts[count++].from.offset_B += batch->offsets_B[i];
    }
    if (device->backend.ops.upload_parts)
        return TXS_BACKEND(device, upload_parts, parts, count);
    for (uint32_t i = 0; i < count; i++)
        TXS_TRY(TXS_BACKEND(device, upload, &parts[i].to, &parts[i].from));
    return TXS_OK;
}

static enum txs_status send(struct txs_transfer *transfer, struct batch *batch)
{
    struct txs_context *context = transfer->context;
    TXS_TRY(txs_staging_acquire(transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD, batch->size_B,
                                &batch->staging));
    uint64_t start_ns = txs_now_ns();
    enum txs_status status = txs_guest_enter(context);
    if (status == TXS_OK) {
        batch->guest = context->guest;
        batch->share_count = txs_thread_pool_parts(batch->size_B);
        txs_thread_pool_run(context->threads, &(struct txs_shared_job){TXS_WORK_UNTILING, batch->share_count,
                                                                       batch->size_B, untile_share, batch});
        txs_guest_leave(context);
        txs_count(context, TXS_COUNT_UPLOAD_NS, txs_now_ns() - start_ns);
        txs_count(context, TXS_COUNT_UPLOADS, batch->count);
        status = upload(transfer->device, batch);
    }
    txs_staging_release(transfer->device, &batch->staging);
    return status;
}

// Says whether guest memory has all the bytes of the slices, which belong to one group.
static enum txs_status are_in_memory(struct txs_transfer *transfer, const struct txs_slices *slices,
                                     bool *in_memory)
{
    struct txs_range offsets = {0};
    uint64_t size_B = TXS_CHUNK_B;
    TXS_EACH (slice, slices) {
        offsets = txs_range_hull(offsets, txs_slice_offsets(*slice));
        size_B += slice_size_B(*slice);
    }
    if (offsets.size_B > txs_min64(size_B * SPREAD_FACTOR, UINT32_MAX))
        return TXS_OK;
    struct txs_surface all = txs_linear_surface(&slices->items[0]->group->watch.extents, offsets.address,
                                                (uint32_t)offsets.size_B);
    // A plan would list every span of an owner, and a padded target has a great many.
    if (txs_window_has_owner(transfer, &all))
        return TXS_OK;
    TXS_SCOPED_PLAN plan;
    TXS_TRY(txs_plan_make(transfer, &all, &plan));
    *in_memory = txs_plan_is_in_memory(&plan) && !txs_plan_is_unmapped(&plan);
    return TXS_OK;
}

enum txs_status txs_batch_load(struct txs_transfer *transfer, const struct txs_slices *slices)
{
    bool in_memory = false;
    if (slices->count && txs_uses(transfer->context, TXS_SHORTCUT_BATCHES))
        TXS_TRY(are_in_memory(transfer, slices, &in_memory));
    struct batch batch;
    for (uint32_t done = 0; done < slices->count; done += txs_max32(batch.count, 1)) {
        batch.slices = slices->items + done;
        batch.size_B = batch.count = 0;
        while (in_memory && batch.count < txs_min32(slices->count - done, BATCH_SLICES) &&
               batch.size_B + slice_size_B(batch.slices[batch.count]) <= BATCH_B) {
            if (!continues_upload(&batch, batch.count))
                batch.size_B = txs_round_up(batch.size_B, TXS_STAGING_ALIGNMENT_B);
            batch.offsets_B[batch.count] = batch.size_B;
            batch.size_B += slice_size_B(batch.slices[batch.count++]);
        }
        struct txs_surface first = txs_slice_surface(batch.slices[0], txs_slice_rect(batch.slices[0]));
        TXS_TRY(batch.count ? send(transfer, &batch)
                            : txs_transfer_to_patch(transfer, (struct txs_patch){batch.slices[0], first.rect},
                                                    &first, false));
    }
    return TXS_OK;
}
