#include "gpu/engines/texture_blit.h"

#include "gpu/descriptors/format.h"
#include "gpu/engines/kernel.h"
#include "gpu/engines/scatter.h"
#include "gpu/texture/flush/signal.h"
#include "gpu/texture/group/detail.h"
#include "gpu/texture/group/write.h"
#include "gpu/texture/lookup/compatible_overlap.h"
#include "gpu/texture/lookup/scale.h"
#include "gpu/texture/transfer/plan.h"
#include "gpu/texture/transfer/refresh.h"

#include <texsync/copy.h>

static enum txs_status find_owner(struct txs_cache *cache, const struct txs_surface *surface,
                                  struct txs_patch *patch)
{
    TXS_SCOPED_PLAN plan;
    TXS_TRY(txs_plan_make(&cache->transfer, surface, &plan));
    return txs_plan_as_patch(&plan, patch) ? TXS_OK : TXS_ERR_UNSUPPORTED;
}

// A slice with detail serves even if the guest has flushed it or stored to it, once it is up to date.
static enum txs_status find_scaled_source(struct txs_cache *cache, const struct txs_surface *surface,
                                          struct txs_patch *patch)
{
    struct txs_detail detail;
    if (txs_find_detail(&cache->groups, surface, 0, NULL, &detail) &&
        txs_rect_contains(detail.part, surface->rect)) {
        *patch = detail.patch;
        return txs_slice_refresh(&cache->transfer, patch->slice);
    }
    TXS_TRY(cache->finder.scale < TXS_SCALE_ONE ? find_owner(cache, surface, patch) : TXS_ERR_UNSUPPORTED);
    return patch->slice->group->scale < TXS_SCALE_ONE ? TXS_OK : TXS_ERR_UNSUPPORTED;
}

// A plain copy may count in bytes, and is then made to count in the source's elements.
static enum txs_status fit_to_source(struct txs_texture_blit *blit, const struct txs_group *source)
{
    struct txs_resample *resample = &blit->resample;
    if (!blit->row_order)
        return resample->from_el_size_B == source->el_size_B ? TXS_OK : TXS_ERR_UNSUPPORTED;
    *resample = txs_plain_resample(blit->to->rect.width_B / source->el_size_B, resample->height_el,
                                   source->el_size_B);
    resample->to_format = source->desc.format;
    resample->step_y *= blit->row_order;
    resample->y = blit->row_order < 0 ? (resample->height_el - 1) * TXS_FIXED_ONE : 0;
    return TXS_OK;
}

// Finds or creates a patch for a surface, in elements of this size.
static enum txs_status find_patch(struct txs_cache *cache, const struct txs_surface *surface,
                                  enum txs_format format, uint32_t el_size_B, struct txs_patch *patch)
{
    format = format ? format : txs_integer_format(el_size_B);
    const struct txs_format_info *info = txs_describe_format(format);
    if (!info || info->el_size_B != el_size_B || surface->rect.x_B % TXS_GOB_WIDTH_B % el_size_B)
        return TXS_ERR_UNSUPPORTED;
    // The slice that was used last may be an alias with other elements.
    if (!txs_overlap_find_patch(&cache->finder, surface, TXS_FORMAT_NONE, patch) ||
        (patch->slice->group->el_size_B != el_size_B &&
         !txs_overlap_find_patch(&cache->finder, surface, format, patch)))
        TXS_TRY(txs_create_patch(cache, surface, format, patch));
    txs_group_use(&cache->groups, patch->slice->group);
    return patch->slice->group->el_size_B == el_size_B ? TXS_OK : TXS_ERR_UNSUPPORTED;
}

static enum txs_status find_patches(struct txs_cache *cache, struct txs_texture_blit *blit,
                                    struct txs_patch *to, struct txs_patch from)
{
    txs_group_use(&cache->groups, from.slice->group);
    TXS_TRY(fit_to_source(blit, from.slice->group));
    return find_patch(cache, blit->to, blit->resample.to_format, blit->resample.to_el_size_B, to);
}

static enum txs_status write_patch(struct txs_cache *cache, const struct txs_texture_blit *blit,
                                   struct txs_patch to, struct txs_patch from)
{
    const struct txs_region to_region = txs_slice_region(to.slice, to.rect);
    const struct txs_region from_region = txs_slice_region(from.slice, from.rect);
    bool copies = blit->row_order > 0 && to.slice != from.slice;
    TXS_TRY(txs_patch_begin_write(&cache->transfer, to, !txs_resample_keeps(&blit->resample)));
    TXS_OBSERVE(&cache->context, TXS_EVENT_BLITTING, .subject = &from, .number = !copies);
    if (txs_resample_keeps(&blit->resample))
        TXS_OBSERVE(&cache->context, TXS_EVENT_BLITTING, .subject = &to, .number = true);
    txs_count(&cache->context, copies ? TXS_COUNT_IMAGE_COPIES : TXS_COUNT_IMAGE_BLITS, 1);
    txs_count(&cache->context, TXS_COUNT_IMAGE_COPIED_B, copies ? txs_rect_size_B(to.rect) : 0);
    TXS_TRY(txs_patch_end_write(
        &cache->groups, to,
        copies ? TXS_BACKEND(&cache->device, copy, &to_region, &from_region)
               : TXS_BACKEND(&cache->device, blit, &to_region, &from_region, &blit->resample)));
    return txs_signal_copy(&cache->flush);
}

// A picture that is copied whole stays worth scaling, but an atlas or a small blur level need not be.
static enum txs_scale_use destination_use(const struct txs_resample *resample, struct txs_patch to,
                                          struct txs_patch from)
{
    bool fills_most = txs_rect_size_B(to.rect) > txs_rect_size_B(txs_slice_rect(to.slice)) / 2;
    bool shrinks = llabs(resample->step_x) > TXS_FIXED_ONE || llabs(resample->step_y) > TXS_FIXED_ONE;
    return fills_most && !shrinks && from.slice->group->scale > TXS_SCALE_ONE ? TXS_USE_COPY : TXS_USE_TARGET;
}

enum txs_status txs_blit_scaled(struct txs_cache *cache, struct txs_texture_blit blit)
{
    struct txs_patch to;
    struct txs_patch from;
    enum txs_status status;
    do {
        TXS_TRY(find_scaled_source(cache, blit.from, &from));
        TXS_TRY(find_patches(cache, &blit, &to, from));
        status = txs_scale_slice(&cache->finder, to.slice, destination_use(&blit.resample, to, from));
    } while (status == TXS_BLOCKED);
    TXS_TRY(status);
    return to.slice->group->scale == TXS_SCALE_ONE ? TXS_ERR_UNSUPPORTED
                                                   : write_patch(cache, &blit, to, from);
}

static bool blits_textures(const struct txs_cache *cache)
{
    return cache->device.backend.ops.blit && txs_uses(&cache->context, TXS_SHORTCUT_IMAGE_COPIES);
}

static enum txs_status blit_from(struct txs_cache *cache, struct txs_texture_blit *blit,
                                 struct txs_patch from)
{
    struct txs_patch to;
    TXS_TRY(find_patches(cache, blit, &to, from));
    return txs_has_device_route(&cache->transfer, to.slice->group) && to.slice->group->scale >= TXS_SCALE_ONE
               ? write_patch(cache, blit, to, from)
               : TXS_ERR_UNSUPPORTED;
}

enum txs_status txs_blit_owner(struct txs_cache *cache, struct txs_texture_blit blit)
{
    struct txs_patch from;
    TXS_TRY(blits_textures(cache) ? find_owner(cache, blit.from, &from) : TXS_ERR_UNSUPPORTED);
    return blit_from(cache, &blit, from);
}

enum txs_status txs_blit_loaded(struct txs_cache *cache, struct txs_texture_blit blit)
{
    struct txs_patch from;
    if (!blits_textures(cache))
        return TXS_ERR_UNSUPPORTED;
    TXS_TRY(find_patch(cache, blit.from, blit.resample.from_format, blit.resample.from_el_size_B, &from));
    if (!txs_has_device_route(&cache->transfer, from.slice->group) ||
        from.slice->group->scale != TXS_SCALE_ONE)
        return TXS_ERR_UNSUPPORTED;
    TXS_TRY(txs_slice_refresh(&cache->transfer, from.slice));
    return blit_from(cache, &blit, from);
}
