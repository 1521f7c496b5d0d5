#include "gpu/texture/transfer/transfer.h"

#include "gpu/texture/device/objects.h"
#include "gpu/texture/group/detail.h"
#include "gpu/texture/layout/rows.h"
#include "gpu/texture/transfer/gather_cpu.h"
#include "gpu/texture/transfer/gather_device.h"

#include <texsync/scale.h>

// A smaller hole is uploaded like anything else.
#define LEAST_CLEARED_HOLE_B (64 * TXS_KIB)

enum txs_status txs_transfer_location(struct txs_transfer *transfer, const struct txs_surface *surface,
                                      enum txs_location *location)
{
    TXS_SCOPED_PLAN plan;
    TXS_TRY(txs_plan_make(transfer, surface, &plan));
    *location = txs_plan_location(transfer, &plan);
    return TXS_OK;
}

enum txs_status txs_transfer_to_rows(struct txs_transfer *transfer, uint8_t *rows, int64_t pitch_B,
                                     const struct txs_surface *from)
{
    for (struct txs_surface part = {0}; txs_surface_next_part(from, &part);) {
        TXS_SCOPED_PLAN plan;
        TXS_TRY(txs_plan_make(transfer, &part, &plan));
        TXS_TRY(txs_gather_rows(transfer, &plan, rows + txs_rows_offset_B(from->rect, part.rect, pitch_B),
                                pitch_B));
    }
    TXS_OBSERVE(transfer->context, TXS_EVENT_GATHERED, .subject = from, .bytes = rows);
    return TXS_OK;
}

// Rows that a GPU will fetch need not pass through the CPU's cache.
static enum txs_status untile_into_staging(struct txs_transfer *transfer, struct txs_plan *plan, bool streams,
                                           struct txs_staging *staging)
{
    struct txs_context *context = transfer->context;
    struct txs_rect rect = plan->surface.rect;
    TXS_TRY(txs_staging_acquire(transfer->device, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD, txs_rect_size_B(rect),
                                staging));
    uint64_t start_ns = txs_now_ns();
    if (streams && txs_plan_is_in_memory(plan)) {
        TXS_TRY(txs_guest_enter(context));
        txs_surface_stream(context->threads, staging->bytes, context->guest, &plan->surface);
        txs_guest_leave(context);
    } else {
        TXS_TRY(txs_gather_rows(transfer, plan, staging->bytes, rect.width_B));
    }
    txs_count(context, TXS_COUNT_UPLOADS, 1);
    txs_count(context, TXS_COUNT_UPLOADED_B, txs_rect_size_B(rect));
    txs_count(context, TXS_COUNT_UPLOAD_NS, txs_now_ns() - start_ns);
    return TXS_OK;
}

enum txs_status txs_transfer_to_device(struct txs_transfer *transfer, struct txs_staging *staging,
                                       struct txs_buffer_place *place, const struct txs_surface *from)
{
    *staging = (struct txs_staging){0};
    TXS_SCOPED_PLAN plan;
    TXS_TRY(txs_plan_make(transfer, from, &plan));
    if (!txs_plan_is_in_memory(&plan))
        return txs_gather_on_device(transfer, &plan, staging, place);
    struct txs_staging rows = {0};
    enum txs_status status = untile_into_staging(transfer, &plan, true, &rows);
    if (status == TXS_OK)
        status = txs_staging_forward(transfer->device, staging, &rows, txs_rect_size_B(from->rect));
    txs_staging_release(transfer->device, &rows);
    *place = txs_rows_place(staging, from->rect);
    return status;
}

static bool can_copy(const struct txs_transfer *transfer, struct txs_patch to, struct txs_patch from)
{
    const struct txs_group *ours = to.slice->group;
    const struct txs_group *theirs = from.slice->group;
    if (!txs_uses(transfer->context, TXS_SHORTCUT_IMAGE_COPIES) || to.slice == from.slice)
        return false;
    if (ours->scale != TXS_SCALE_ONE && theirs->scale != TXS_SCALE_ONE)
        return ours->el_size_B == theirs->el_size_B;
    return ours->traits.copy_class && ours->traits.copy_class == theirs->traits.copy_class &&
           !(ours->traits.flags & TXS_STORAGE_DECODED) && ours->desc.samples == theirs->desc.samples &&
           (ours->desc.samples == 1 || (txs_patch_is_whole(to) && txs_patch_is_whole(from)));
}

static enum txs_status copy_image(struct txs_transfer *transfer, struct txs_patch to, struct txs_patch from)
{
    struct txs_region to_region = txs_slice_region(to.slice, to.rect);
    struct txs_region from_region = txs_slice_region(from.slice, from.rect);
    txs_count(transfer->context, TXS_COUNT_IMAGE_COPIES, 1);
    txs_count(transfer->context, TXS_COUNT_IMAGE_COPIED_B, txs_rect_size_B(to.rect));
    return TXS_BACKEND(transfer->device, copy, &to_region, &from_region);
}

// A junk header can describe gibibytes of unmapped memory, whose zeros need not pass through staging.
static bool is_worth_clearing(struct txs_patch to, const struct txs_plan *plan)
{
    const struct txs_group *group = to.slice->group;
    return txs_rect_size_B(to.rect) >= LEAST_CLEARED_HOLE_B && txs_plan_is_unmapped(plan) &&
           group->desc.samples == 1 && txs_describe_format(group->desc.format)->family == TXS_FAMILY_COLOR &&
           !(group->traits.flags & TXS_STORAGE_DECODED);
}

// The byte route is native, so a scaled patch then borrows whatever detail another slice has for its texels.
static enum txs_status restore_detail(struct txs_transfer *transfer, struct txs_patch to,
                                      const struct txs_surface *from)
{
    struct txs_detail detail;
    uint32_t el_size_B = to.slice->group->el_size_B;
    if (!txs_find_detail(transfer->groups, from, el_size_B, to.slice, &detail))
        return TXS_OK;
    struct txs_rect part = txs_rect_follow(detail.part, detail.patch.rect, detail.valid);
    struct txs_region to_region = txs_slice_region(to.slice, txs_rect_follow(to.rect, from->rect, part));
    struct txs_region from_region = txs_slice_region(detail.patch.slice, detail.valid);
    return (part.x_B - from->rect.x_B) % el_size_B
               ? TXS_OK
               : TXS_BACKEND(transfer->device, copy_detail, &to_region, &from_region);
}

static enum txs_status load(struct txs_transfer *transfer, struct txs_patch to, struct txs_plan *plan,
                            bool keeps_detail)
{
    struct txs_patch from;
    struct txs_region region = txs_slice_region(to.slice, to.rect);
    if (txs_plan_as_patch(plan, &from) && can_copy(transfer, to, from))
        return copy_image(transfer, to, from);
    if (is_worth_clearing(to, plan))
        return txs_clear_to_zero(transfer->device, region, to.slice->group->el_size_B);

    bool on_device = !txs_plan_is_in_memory(plan) && txs_has_device_route(transfer, to.slice->group) &&
                     txs_plan_location(transfer, plan) != TXS_GPU_NEEDS_READBACK;
    bool streams = txs_upload_streams(to.slice->group, txs_rect_size_B(to.rect));
    struct txs_staging staging = {0};
    struct txs_buffer_place place;
    enum txs_status status = on_device ? txs_gather_on_device(transfer, plan, &staging, &place)
                                       : untile_into_staging(transfer, plan, streams, &staging);
    if (!on_device)
        place = txs_rows_place(&staging, to.rect);
    if (status == TXS_OK)
        status = keeps_detail ? TXS_BACKEND(transfer->device, update, &region, &place)
                              : TXS_BACKEND(transfer->device, upload, &region, &place);
    txs_staging_release(transfer->device, &staging);
    return status == TXS_OK && to.slice->group->scale > TXS_SCALE_ONE
               ? restore_detail(transfer, to, &plan->surface)
               : status;
}

enum txs_status txs_transfer_to_patch(struct txs_transfer *transfer, struct txs_patch to,
                                      const struct txs_surface *from, bool keeps_detail)
{
    for (struct txs_surface part = {0}; txs_surface_next_part(from, &part);) {
        TXS_SCOPED_PLAN plan;
        TXS_TRY(txs_plan_make(transfer, &part, &plan));
        TXS_TRY(load(transfer, (struct txs_patch){to.slice, txs_rect_follow(to.rect, from->rect, part.rect)},
                     &plan, keeps_detail));
    }
    return TXS_OK;
}
