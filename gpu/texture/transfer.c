#include "gpu/texture/plan.h"

#include <string.h>

// Reading the clock twice would show in a small upload, so only one in so many of those is timed.
#define SMALL_UPLOAD_B (64 * TXS_KIB)
#define SMALL_UPLOADS_PER_SAMPLE 16

enum txs_status txs_transfer_whereabouts(struct txs_cache *cache, const struct txs_surface *surface,
                                         enum txs_whereabouts *whereabouts)
{
    struct txs_plan plan;
    enum txs_status status = txs_plan_make(cache, surface, &plan);
    *whereabouts = txs_plan_whereabouts(cache, &plan);
    txs_plan_destroy(cache, &plan);
    return status;
}

enum txs_status txs_transfer_to_rows(struct txs_cache *cache, uint8_t *rows, int64_t pitch_B,
                                     const struct txs_surface *from)
{
    for (struct txs_surface part = {0}; txs_surface_next_part(from, &part);) {
        struct txs_plan plan;
        enum txs_status status = txs_plan_make(cache, &part, &plan);
        if (status == TXS_OK)
            status = txs_gather_rows(cache, &plan, rows + txs_rows_offset_B(from->rect, part.rect, pitch_B),
                                     pitch_B);
        txs_plan_destroy(cache, &plan);
        TXS_TRY(status);
    }
    return TXS_OK;
}

enum txs_status txs_transfer_to_device(struct txs_cache *cache, struct txs_staging *staging,
                                       struct txs_buffer_place *place, const struct txs_surface *from)
{
    struct txs_plan plan;
    *staging = (struct txs_staging){0};
    enum txs_status status = txs_plan_make(cache, from, &plan);
    if (status == TXS_OK)
        status = txs_gather_on_device(cache, &plan, staging, place);
    txs_plan_destroy(cache, &plan);
    return status;
}

enum txs_status txs_transfer_to_buffer(struct txs_cache *cache, txs_object buffer, uint64_t offset_B,
                                       const struct txs_surface *from)
{
    struct txs_plan plan;
    enum txs_status status = txs_plan_make(cache, from, &plan);
    if (status == TXS_OK)
        status = txs_gather_into_buffer(cache, &plan, buffer, offset_B);
    txs_plan_destroy(cache, &plan);
    return status;
}

static bool can_copy(const struct txs_cache *cache, struct txs_patch to, struct txs_patch from)
{
    const struct txs_group *ours = to.slice->group;
    const struct txs_group *theirs = from.slice->group;
    return txs_uses(cache, TXS_SHORTCUT_IMAGE_COPIES) && to.slice != from.slice && ours->traits.copy_class &&
           ours->traits.copy_class == theirs->traits.copy_class &&
           !(ours->traits.flags & TXS_STORAGE_DECODED) && ours->desc.samples == theirs->desc.samples &&
           (ours->desc.samples == 1 || (txs_patch_is_whole(to) && txs_patch_is_whole(from)));
}

static enum txs_status copy_image(struct txs_cache *cache, struct txs_patch to, struct txs_patch from)
{
    struct txs_region to_region = txs_slice_region(to.slice, to.rect);
    struct txs_region from_region = txs_slice_region(from.slice, from.rect);
    txs_count(cache, TXS_COUNT_IMAGE_COPIES, 1);
    txs_count(cache, TXS_COUNT_IMAGE_COPIED_B, txs_rect_size_B(to.rect));
    return TXS_BACKEND(cache, copy, &to_region, &from_region);
}

// Untiles into staging, and counts that.
static enum txs_status fill_staging(struct txs_cache *cache, struct txs_plan *plan, uint8_t *rows)
{
    uint64_t size_B = txs_rect_size_B(plan->surface.rect);
    uint64_t weight = 1;
    if (size_B < SMALL_UPLOAD_B)
        weight = txs_cache_counter(cache, TXS_COUNT_UPLOADS) % SMALL_UPLOADS_PER_SAMPLE
                     ? 0
                     : SMALL_UPLOADS_PER_SAMPLE;
    uint64_t start_ns = weight ? txs_now_ns() : 0;
    TXS_TRY(txs_gather_rows(cache, plan, rows, plan->surface.rect.width_B));
    txs_count(cache, TXS_COUNT_UPLOADS, 1);
    txs_count(cache, TXS_COUNT_UPLOADED_B, size_B);
    if (weight)
        txs_count(cache, TXS_COUNT_UPLOAD_NS, (txs_now_ns() - start_ns) * weight);
    return TXS_OK;
}

static enum txs_status stage_rows(struct txs_cache *cache, struct txs_plan *plan, struct txs_staging *staging,
                                  struct txs_buffer_place *place)
{
    TXS_TRY(txs_staging_acquire(cache, TXS_QUEUE_MAIN, TXS_BUFFER_UPLOAD, txs_rect_size_B(plan->surface.rect),
                                staging));
    *place = txs_rows_place(staging, plan->surface.rect);
    return fill_staging(cache, plan, staging->bytes);
}

static bool is_all_hole(const struct txs_plan *plan)
{
    TXS_EACH (extent, &plan->footprint)
        if (extent->address != TXS_UNMAPPED)
            return false;
    return true;
}

// A junk header can describe gibibytes of unmapped memory, whose zeros need not pass through staging.
static bool is_worth_clearing(struct txs_patch to, const struct txs_plan *plan)
{
    const struct txs_group *group = to.slice->group;
    return txs_rect_size_B(to.rect) >= SMALL_UPLOAD_B && is_all_hole(plan) && group->desc.samples == 1 &&
           txs_describe_format(group->desc.format)->family == TXS_FAMILY_COLOR &&
           !(group->traits.flags & TXS_STORAGE_DECODED);
}

static enum txs_status clear_to_zero(struct txs_cache *cache, struct txs_patch patch)
{
    const uint8_t zero[TXS_MAX_EL_SIZE_B] = {0};
    uint8_t mask[TXS_MAX_EL_SIZE_B] = {0};
    memset(mask, UINT8_MAX, patch.slice->group->el_size_B);
    struct txs_region region = txs_slice_region(patch.slice, patch.rect);
    return TXS_BACKEND(cache, clear, &region, zero, mask);
}

static enum txs_status load(struct txs_cache *cache, struct txs_patch to, struct txs_plan *plan)
{
    struct txs_patch from;
    if (txs_plan_as_patch(plan, &from) && can_copy(cache, to, from))
        return copy_image(cache, to, from);
    if (is_worth_clearing(to, plan))
        return clear_to_zero(cache, to);

    bool on_device = (plan->sources.count || plan->supplies.count) &&
                     txs_has_device_route(cache, to.slice->group) &&
                     txs_plan_whereabouts(cache, plan) != TXS_ON_GPU;
    struct txs_staging staging = {0};
    struct txs_buffer_place place;
    struct txs_region region = txs_slice_region(to.slice, to.rect);
    enum txs_status status = on_device ? txs_gather_on_device(cache, plan, &staging, &place)
                                       : stage_rows(cache, plan, &staging, &place);
    if (status == TXS_OK)
        status = TXS_BACKEND(cache, upload, &region, &place);
    txs_staging_release(cache, &staging);
    return status;
}

enum txs_status txs_transfer_to_patch(struct txs_cache *cache, struct txs_patch to,
                                      const struct txs_surface *from)
{
    for (struct txs_surface part = {0}; txs_surface_next_part(from, &part);) {
        struct txs_plan plan;
        enum txs_status status = txs_plan_make(cache, &part, &plan);
        if (status == TXS_OK)
            status = load(
                cache, (struct txs_patch){to.slice, txs_rect_follow(to.rect, from->rect, part.rect)}, &plan);
        txs_plan_destroy(cache, &plan);
        TXS_TRY(status);
    }
    return TXS_OK;
}

static enum txs_status check_untiling(struct txs_cache *cache, struct txs_patch to,
                                      const struct txs_surface *from, bool *only_untiles)
{
    struct txs_plan plan;
    enum txs_status status = txs_plan_make(cache, from, &plan);
    *only_untiles = status == TXS_OK && txs_plan_is_in_memory(&plan) && !is_worth_clearing(to, &plan);
    txs_plan_destroy(cache, &plan);
    return status;
}

enum txs_status txs_transfer_only_untiles(struct txs_cache *cache, struct txs_slice *slice,
                                          bool *only_untiles)
{
    struct txs_patch all = {slice, txs_slice_rect(slice)};
    struct txs_surface surface;
    if (txs_slice_in_slab(slice, &surface)) {
        TXS_TRY(check_untiling(cache, all, &surface, only_untiles));
        if (*only_untiles)
            return TXS_OK;
    }
    surface = txs_slice_surface(slice, all.rect);
    return check_untiling(cache, all, &surface, only_untiles);
}
