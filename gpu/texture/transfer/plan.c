#include "gpu/texture/transfer/plan.h"

#include "gpu/texture/layout/extents.h"

static int by_owner(const void *a, const void *b)
{
    const struct txs_span *first = a;
    const struct txs_span *second = b;
    if (first->owner != second->owner)
        return (uintptr_t)first->owner < (uintptr_t)second->owner ? -1 : 1;
    return (first->extent.offset_B > second->extent.offset_B) -
           (first->extent.offset_B < second->extent.offset_B);
}

static enum txs_status add_unowned(struct txs_transfer *transfer, struct txs_plan *plan,
                                   struct txs_extent extent)
{
    const struct txs_cache_callbacks *callbacks = &transfer->context->params.callbacks;
    struct txs_buffer_source source = {.extent = extent};
    if (extent.address == TXS_UNMAPPED)
        return TXS_PUSH(&plan->in_memory, extent);
    struct txs_range range = txs_extent_range(&extent);
    bool is_in_buffer =
        callbacks->make_current && callbacks->make_current(callbacks->user, range, &source.buffer);
    if (is_in_buffer)
        TXS_CHECK_RESERVED(transfer->context->log, source.buffer.reserved);
    return is_in_buffer ? TXS_PUSH(&plan->in_buffers, source) : TXS_PUSH(&plan->in_memory, extent);
}

static enum txs_status find_sources(struct txs_plan *plan)
{
    for (uint32_t i = 1; i < plan->owned.count; i++) {
        if (plan->owned.items[i].owner != plan->owned.items[0].owner) {
            qsort(plan->owned.items, plan->owned.count, sizeof *plan->owned.items, by_owner);
            break;
        }
    }
    struct txs_source *source = NULL;
    TXS_EACH (span, &plan->owned) {
        if (!source || &source->slice->handle != span->owner) {
            TXS_TRY(TXS_PUSH(&plan->sources,
                             (struct txs_source){.slice = txs_slice_of(span->owner), .spans = span}));
            source = &plan->sources.items[plan->sources.count - 1];
        }
        source->rect = txs_rect_union(source->rect, txs_span_bounds(span));
        source->span_count++;
    }
    return TXS_OK;
}

// Someone is about to depend on a span's bytes, so their next write must be announced.
static void note_reader_locked(const struct txs_span *span)
{
    if (span->owner)
        atomic_store_explicit(&span->owner->exclusive, false, memory_order_relaxed);
}

// Replaces the plan's spans with those of its whole footprint.
static enum txs_status list_spans(struct txs_plan *plan)
{
    struct txs_transfer *transfer = plan->transfer;
    plan->is_outline = false;
    plan->owned.count = plan->sources.count = plan->in_memory.count = plan->in_buffers.count = 0;
    TXS_TRY(txs_surface_footprint(&plan->surface, &plan->footprint));
    txs_lock(transfer->context);
    enum txs_status status =
        txs_ownership_query_locked(transfer->ownership, &plan->footprint, 0, &plan->owned);
    TXS_EACH (span, &plan->owned)
        note_reader_locked(span);
    txs_unlock(transfer->context);
    TXS_TRY(status);

    uint32_t count = plan->owned.count;
    plan->owned.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct txs_span span = plan->owned.items[i];
        if (span.owner)
            plan->owned.items[plan->owned.count++] = span;
        else
            TXS_TRY(add_unowned(transfer, plan, span.extent));
    }
    TXS_OBSERVE(transfer->context, TXS_EVENT_PLANNED, .subject = plan);
    return find_sources(plan);
}

static enum txs_status outline_intact_patch(struct txs_plan *plan)
{
    struct txs_patch patch;
    struct txs_span first;
    txs_lock(plan->transfer->context);
    plan->is_outline = txs_find_intact_patch_locked(plan->transfer->groups, &plan->surface, &patch, &first);
    if (plan->is_outline)
        note_reader_locked(&first);
    txs_unlock(plan->transfer->context);
    if (!plan->is_outline)
        return TXS_OK;
    TXS_TRY(TXS_PUSH(&plan->owned, first));
    return TXS_PUSH(&plan->sources, (struct txs_source){patch.slice, patch.rect, plan->owned.items, 1, NULL});
}

bool txs_window_has_owner(struct txs_transfer *transfer, const struct txs_surface *surface)
{
    struct txs_span span;
    bool found = false;
    txs_lock(transfer->context);
    TXS_EACH_STRETCH (range, surface)
        found = found || txs_ownership_find_locked(transfer->ownership, range, false, &span);
    txs_unlock(transfer->context);
    return found;
}

// A window with a little padding has many pieces, which need no look if guest memory has the whole of it.
static enum txs_status outline_guest_memory(struct txs_plan *plan)
{
    struct txs_transfer *transfer = plan->transfer;
    uint64_t size_B = txs_rect_size_B(plan->surface.rect);
    if (plan->window.size_B == size_B || plan->window.size_B > 2 * size_B)
        return TXS_OK;
    struct txs_extent window = {plan->window.offset_B, txs_surface_address(&plan->surface),
                                plan->window.size_B};
    bool is_unowned = window.address != TXS_UNMAPPED && !txs_window_has_owner(transfer, &plan->surface);
    TXS_TRY(is_unowned ? add_unowned(transfer, plan, window) : TXS_OK);
    plan->is_outline = plan->in_memory.count;
    return TXS_OK;
}

enum txs_status txs_plan_make(struct txs_transfer *transfer, const struct txs_surface *surface,
                              struct txs_plan *plan)
{
    *plan = (struct txs_plan){transfer, .surface = *surface,
                              .window = txs_plane_window(&surface->plane, surface->rect)};
    // An observer wants to hear of every span.
    if (transfer->context->observer || !txs_uses(transfer->context, TXS_SHORTCUT_IMAGE_COPIES))
        return list_spans(plan);
    TXS_TRY(outline_intact_patch(plan));
    TXS_TRY(plan->is_outline ? TXS_OK : outline_guest_memory(plan));
    return plan->is_outline ? TXS_OK : list_spans(plan);
}

enum txs_status txs_plan_itemize(struct txs_plan *plan)
{
    return plan->is_outline ? list_spans(plan) : TXS_OK;
}

void txs_plan_destroy(struct txs_plan *plan)
{
    struct txs_transfer *transfer = plan->transfer;
    TXS_EACH (source, &plan->sources) {
        if (!source->readback)
            continue;
        txs_lock(transfer->context);
        txs_readback_release_locked(transfer->flush, source->readback);
        txs_unlock(transfer->context);
    }
    free(plan->footprint.items);
    free(plan->in_memory.items);
    free(plan->owned.items);
    free(plan->sources.items);
    free(plan->in_buffers.items);
}

const uint8_t *txs_plan_guest_bytes(const struct txs_transfer *transfer, const struct txs_plan *plan)
{
    uint64_t address = txs_plan_is_in_memory(plan) ? txs_surface_address(&plan->surface) : TXS_UNMAPPED;
    return address == TXS_UNMAPPED ? NULL : transfer->context->guest + address;
}

bool txs_plan_shift(const struct txs_plan *plan, uint64_t *shift_B)
{
    if (plan->sources.count != 1 || plan->in_memory.count || plan->in_buffers.count)
        return false;
    *shift_B = plan->owned.items[0].owner_offset_B - plan->owned.items[0].extent.offset_B;
    TXS_EACH (span, &plan->owned)
        if (span->owner_offset_B - span->extent.offset_B != *shift_B)
            return false;
    return true;
}

bool txs_plan_as_patch(const struct txs_plan *plan, struct txs_patch *patch)
{
    const struct txs_surface *surface = &plan->surface;
    uint64_t shift_B;
    if (!txs_plan_shift(plan, &shift_B))
        return false;
    patch->slice = plan->sources.items[0].slice;
    uint64_t first_B = txs_plane_offset_B(&surface->plane, surface->rect.x_B, surface->rect.y_el) + shift_B;
    return patch->slice->group->storage &&
           txs_plane_find_rect(txs_slice_plane(patch->slice), first_B, &surface->plane, surface->rect,
                               &patch->rect) &&
           txs_patch_has_whole_elements(*patch);
}

enum txs_location txs_plan_location(const struct txs_transfer *transfer, const struct txs_plan *plan)
{
    TXS_EACH (source, &plan->sources)
        if (!txs_has_device_route(transfer, source->slice->group))
            return TXS_GPU_NEEDS_READBACK;
    return plan->sources.count ? TXS_GPU_DIRECT : TXS_IN_MEMORY;
}

enum txs_status txs_gather_buffers(struct txs_transfer *transfer, const struct txs_plan *plan,
                                   txs_object buffer, uint64_t offset_B)
{
    TXS_EACH (source, &plan->in_buffers) {
        const struct txs_buffer_span span = {source->buffer.offset_B,
                                             offset_B + (source->extent.offset_B - plan->window.offset_B),
                                             source->extent.size_B};
        TXS_TRY(TXS_BACKEND(transfer->device, copy_spans, buffer, source->buffer.buffer, &span, 1));
    }
    return TXS_OK;
}
