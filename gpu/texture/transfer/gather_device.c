#include "gpu/texture/transfer/gather_device.h"

#include "gpu/texture/transfer/gather_cpu.h"

// This says where a gather goes, and has room for the spans of one copy.
struct gather {
    struct txs_transfer *transfer;
    struct txs_plan *plan;
    txs_object buffer;
    uint64_t base_B; // The plane starts here.
    struct {
        TXS_ARRAY(struct txs_buffer_span);
    } spans;
    struct txs_staging staging;
};

static enum txs_status add_span(struct gather *gather, uint64_t from_B, const struct txs_extent *to)
{
    return TXS_PUSH(&gather->spans,
                    (struct txs_buffer_span){from_B, gather->base_B + to->offset_B, to->size_B});
}

// Copies the spans that were added from staging, or as zeros if there is none, and gives that back.
static enum txs_status copy_spans(struct gather *gather)
{
    enum txs_status status = TXS_OK;
    if (gather->spans.count)
        status = TXS_BACKEND(gather->transfer->device, copy_spans, gather->buffer, gather->staging.buffer,
                             gather->spans.items, gather->spans.count);
    gather->spans.count = 0;
    txs_staging_release(gather->transfer->device, &gather->staging);
    return status;
}

static struct txs_buffer_place place_of(const struct txs_staging *staging, uint64_t offset_B,
                                        const struct txs_window *window)
{
    return (struct txs_buffer_place){.buffer = staging->buffer,
                                     .x_B = window->rect.x_B,
                                     .y_el = window->rect.y_el,
                                     .offset_B = staging->offset_B + offset_B,
                                     .plane = window->plane};
}

static enum txs_status download(struct txs_transfer *transfer, const struct txs_source *source,
                                struct txs_buffer_place place)
{
    struct txs_region region = txs_slice_region(source->slice, source->rect);
    return TXS_BACKEND(transfer->device, download, TXS_QUEUE_MAIN, &place, &region);
}

static enum txs_status gather_source(struct gather *gather, const struct txs_source *source)
{
    struct txs_window window = txs_plane_window(txs_slice_plane(source->slice), source->rect);
    TXS_TRY(txs_staging_acquire(gather->transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_DEVICE, window.size_B,
                                &gather->staging));
    TXS_TRY(download(gather->transfer, source, place_of(&gather->staging, 0, &window)));
    for (const struct txs_span *span = source->spans; span < source->spans + source->span_count; span++)
        TXS_TRY(add_span(gather, gather->staging.offset_B + (span->owner_offset_B - window.offset_B),
                         &span->extent));
    return copy_spans(gather);
}

static enum txs_status gather_memory(struct gather *gather)
{
    struct txs_transfer *transfer = gather->transfer;
    const struct txs_extents *extents = &gather->plan->in_memory;
    // Each span keeps its alignment in staging, so that the copy can move whole words.
    const uint64_t word_B = 16;
    uint64_t size_B = 0;
    TXS_EACH (extent, extents) {
        if (extent->address == TXS_UNMAPPED)
            TXS_TRY(add_span(gather, 0, extent));
        else
            size_B += extent->size_B + word_B;
    }
    TXS_TRY(copy_spans(gather));
    if (!size_B)
        return TXS_OK;

    TXS_TRY(TXS_RESERVE(&gather->spans, extents->count));
    TXS_TRY(
        txs_staging_acquire(transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD, size_B, &gather->staging));
    TXS_TRY(txs_guest_enter(transfer->context));
    uint64_t used_B = 0;
    TXS_EACH (extent, extents) {
        if (extent->address == TXS_UNMAPPED)
            continue;
        used_B += (gather->base_B + extent->offset_B - used_B) % word_B;
        memcpy(gather->staging.bytes + used_B, transfer->context->guest + extent->address, extent->size_B);
        (void)add_span(gather, gather->staging.offset_B + used_B, extent);
        used_B += extent->size_B;
    }
    txs_guest_leave(transfer->context);
    txs_count(transfer->context, TXS_COUNT_UPLOADS, 1);
    txs_count(transfer->context, TXS_COUNT_UPLOADED_B, used_B);
    return copy_spans(gather);
}

static enum txs_status gather_through_cpu(struct gather *gather)
{
    struct txs_plan *plan = gather->plan;
    TXS_TRY(txs_staging_acquire(gather->transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD,
                                plan->window.size_B, &gather->staging));
    TXS_TRY(txs_gather_on_cpu(gather->transfer, plan, gather->staging.bytes));
    TXS_EACH (extent, &plan->footprint)
        TXS_TRY(
            add_span(gather, gather->staging.offset_B + (extent->offset_B - plan->window.offset_B), extent));
    return copy_spans(gather);
}

static enum txs_status gather_all(struct gather *gather)
{
    struct txs_plan *plan = gather->plan;
    TXS_TRY(txs_plan_itemize(plan));
    if (txs_plan_location(gather->transfer, plan) == TXS_GPU_NEEDS_READBACK)
        return gather_through_cpu(gather);
    TXS_EACH (source, &plan->sources)
        TXS_TRY(gather_source(gather, source));
    TXS_TRY(gather_memory(gather));
    return txs_gather_buffers(gather->transfer, plan, gather->buffer, gather->base_B + plan->window.offset_B);
}

enum txs_status txs_gather_into_buffer(struct txs_transfer *transfer, struct txs_plan *plan,
                                       txs_object buffer, uint64_t offset_B)
{
    struct gather gather = {
        .transfer = transfer, .plan = plan, .buffer = buffer, .base_B = offset_B - plan->window.offset_B};
    enum txs_status status = gather_all(&gather);
    txs_staging_release(transfer->device, &gather.staging);
    free(gather.spans.items);
    return status;
}

enum txs_status txs_gather_on_device(struct txs_transfer *transfer, struct txs_plan *plan,
                                     struct txs_staging *staging, struct txs_buffer_place *place)
{
    txs_count(transfer->context, TXS_COUNT_DEVICE_ROUTES, 1);
    txs_count(transfer->context, TXS_COUNT_DEVICE_ROUTED_B, txs_rect_size_B(plan->surface.rect));
    uint64_t shift_B;
    if (txs_plan_location(transfer, plan) != TXS_GPU_DIRECT || !txs_plan_shift(plan, &shift_B)) {
        TXS_TRY(txs_staging_acquire(transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_DEVICE, plan->window.size_B,
                                    staging));
        *place = place_of(staging, 0, &plan->window);
        return txs_gather_into_buffer(transfer, plan, staging->buffer, staging->offset_B);
    }

    // With one owner, its own download already has every byte in order, so the two windows are laid over each
    // other.
    const struct txs_source *source = plan->sources.items;
    struct txs_window theirs = txs_plane_window(txs_slice_plane(source->slice), source->rect);
    int64_t lead_B = (int64_t)(plan->window.offset_B + shift_B - theirs.offset_B);
    uint64_t ours_B = lead_B > 0 ? (uint64_t)lead_B : 0;
    uint64_t theirs_B = lead_B < 0 ? (uint64_t)-lead_B : 0;
    TXS_TRY(txs_staging_acquire(transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_DEVICE,
                                txs_max64(ours_B + plan->window.size_B, theirs_B + theirs.size_B), staging));
    *place = place_of(staging, ours_B, &plan->window);
    return download(transfer, source, place_of(staging, theirs_B, &theirs));
}
