#include "gpu/engines/scatter.h"
#include "gpu/descriptors/format.h"
#include "gpu/texture/device/objects.h"
#include "gpu/texture/flush/signal.h"
#include "gpu/texture/flush/write_back.h"
#include "gpu/texture/group/detail.h"
#include "gpu/texture/layout/extents.h"
#include "gpu/texture/layout/rows.h"
#include "gpu/texture/lookup/compatible_overlap.h"
#include "gpu/texture/lookup/create.h"
#include "gpu/texture/transfer/refresh.h"
#include "gpu/texture/transfer/transfer.h"

// A reload keeps the detail of texels that turn out the same, so those that an engine overwrites lose it now.
// Their slice no longer owns them, and a failure leaves only that detail behind.
static void drop_detail(struct txs_cache *cache, struct txs_patch patch)
{
    txs_hashes_forget(patch.slice);
    (void)txs_clear_to_zero(&cache->device, txs_slice_region(patch.slice, patch.rect),
                            patch.slice->group->el_size_B);
}

// Takes a surface's bytes from their owners. That comes before they are stored, since until then a flush may
// still write there. On success the caller stores them, and then calls txs_guest_leave.
static enum txs_status begin_memory_write(struct txs_cache *cache, const struct txs_surface *surface,
                                          const struct txs_extents *footprint)
{
    TXS_TRY(txs_signal_barrier(&cache->flush));
    struct txs_detail detail;
    bool has_detail = cache->groups.scaled && txs_find_detail(&cache->groups, surface, 0, NULL, &detail);
    txs_lock(&cache->context);
    txs_await_write_back_drops_lock(&cache->flush, txs_extents_hull(footprint));
    enum txs_status status = txs_cache_health(cache);
    if (status == TXS_OK)
        status = txs_ownership_overwrite_locked(&cache->ownership, footprint);
    if (status == TXS_OK)
        txs_report_extents_locked(&cache->context, cache->context.params.callbacks.gpu_wrote, footprint);
    txs_unlock(&cache->context);
    if (status == TXS_OK && has_detail && detail.patch.slice->group->desc.samples == 1)
        drop_detail(cache, detail.patch);
    return status == TXS_OK ? txs_guest_enter(&cache->context) : status;
}

enum txs_status txs_write_line(struct txs_cache *cache, struct txs_range to, const uint8_t *bytes)
{
    const struct txs_extents extents = txs_one_extent(&(struct txs_extent){0, to.address, to.size_B});
    const struct txs_surface line = txs_linear_surface(&extents, 0, (uint32_t)to.size_B);
    TXS_TRY(begin_memory_write(cache, &line, &extents));
    memcpy(cache->context.guest + to.address, bytes, to.size_B);
    TXS_OBSERVE(&cache->context, TXS_EVENT_STORED, .subject = &line, .bytes = bytes);
    txs_guest_leave(&cache->context);
    return TXS_OK;
}

enum txs_status txs_write_rows(struct txs_cache *cache, const struct txs_surface *to, const uint8_t *rows,
                               int64_t pitch_B)
{
    TXS_SCOPED struct txs_extents footprint = {0};
    TXS_TRY(txs_surface_footprint(to, &footprint));
    TXS_TRY(begin_memory_write(cache, to, &footprint));
    txs_surface_tile(cache->context.threads, cache->context.guest, to, rows, pitch_B);
    TXS_OBSERVE(&cache->context, TXS_EVENT_STORED, .subject = to, .bytes = rows, .pitch_B = pitch_B);
    txs_guest_leave(&cache->context);
    return TXS_OK;
}

// Returns the integer format with the largest elements that a rectangle holds whole, or `preferred` if it
// does that.
static enum txs_format format_for(struct txs_rect rect, enum txs_format preferred)
{
    const enum txs_format formats[] = {preferred, TXS_FORMAT_R32G32B32A32_UINT, TXS_FORMAT_R32G32_UINT,
                                       TXS_FORMAT_R32_UINT, TXS_FORMAT_R16_UINT};
    for (size_t i = 0; i < TXS_LENGTH(formats); i++) {
        const struct txs_format_info *info = txs_describe_format(formats[i]);
        if (info && info->block_width_px == 1 && rect.x_B % info->el_size_B == 0 &&
            rect.width_B % info->el_size_B == 0)
            return formats[i];
    }
    return TXS_FORMAT_R8_UINT;
}

static enum txs_status create_window(struct txs_cache *cache, const struct txs_surface *surface,
                                     enum txs_format preferred, struct txs_patch *patch)
{
    struct txs_window window = txs_plane_window(&surface->plane, surface->rect);
    enum txs_format format = format_for(window.rect, preferred);
    uint32_t width_px = window.plane.width_B / txs_describe_format(format)->el_size_B;
    if (width_px > TXS_MAX_SIZE_PX || window.plane.height_el > TXS_MAX_SIZE_PX ||
        window.size_B > TXS_MAX_TEXTURE_SIZE_B)
        return TXS_ERR_UNSUPPORTED;
    struct txs_layout layout;
    layout.desc = (struct txs_texture_desc){.format = format,
                                            .width_px = width_px,
                                            .height_px = window.plane.height_el,
                                            .depth_px = 1,
                                            .layers = 1,
                                            .levels = 1,
                                            .samples = 1,
                                            .level_count = 1};
    layout.size_B = layout.layer_stride_B = window.size_B;
    layout.levels[0] = (struct txs_level_layout){.size_B = window.size_B,
                                                 .plane = window.plane,
                                                 .width_px = width_px,
                                                 .height_px = window.plane.height_el,
                                                 .slices = 1};

    TXS_SCOPED struct txs_extents extents = {0};
    struct txs_group *group;
    TXS_TRY(txs_surface_extents(surface, &extents));
    TXS_TRY(txs_group_create(&cache->finder, &layout, &extents, TXS_GROUP_SHARED, &group));
    txs_overlap_absorb(&cache->finder, group);
    *patch = (struct txs_patch){group->slices, window.rect};
    return TXS_OK;
}

// Creates a patch in a group that covers all of an unwritable slice. With windows, an atlas would get a group
// for each of its tiles.
static enum txs_status cover_slice(struct txs_cache *cache, struct txs_patch unwritable,
                                   enum txs_format preferred, struct txs_patch *patch)
{
    uint32_t el_size_B = unwritable.slice->group->el_size_B;
    const struct txs_format_info *info = txs_describe_format(preferred);
    enum txs_format format = info && info->block_width_px == 1 ? preferred : txs_integer_format(el_size_B);
    if (el_size_B % txs_describe_format(format)->el_size_B)
        return TXS_ERR_UNSUPPORTED;
    const struct txs_surface whole = txs_slice_surface(unwritable.slice, txs_slice_rect(unwritable.slice));
    TXS_TRY(create_window(cache, &whole, format, patch));
    patch->rect = txs_rect_follow(patch->rect, whole.rect, unwritable.rect);
    return TXS_OK;
}

enum txs_status txs_create_patch(struct txs_cache *cache, const struct txs_surface *surface,
                                 enum txs_format preferred, struct txs_patch *patch)
{
    struct txs_patch unwritable;
    enum txs_status status = txs_overlap_find_unwritable_patch(&cache->finder, surface, &unwritable)
                                 ? cover_slice(cache, unwritable, preferred, patch)
                                 : TXS_ERR_UNSUPPORTED;
    return status == TXS_ERR_UNSUPPORTED ? create_window(cache, surface, preferred, patch) : status;
}

// Finds or creates the patch for a surface, and begins to write it.
static enum txs_status begin_patch(struct txs_cache *cache, const struct txs_surface *surface,
                                   enum txs_format preferred, struct txs_patch *patch)
{
    if (!txs_overlap_find_patch(&cache->finder, surface, TXS_FORMAT_NONE, patch))
        TXS_TRY(txs_create_patch(cache, surface, preferred, patch));
    if (patch->slice->group->scale < TXS_SCALE_ONE) // It would lose some of the bytes.
        return TXS_ERR_UNSUPPORTED;
    txs_group_use(&cache->groups, patch->slice->group);
    return txs_patch_begin_write(&cache->transfer, *patch, true);
}

enum txs_status txs_write_from_device(struct txs_cache *cache, const struct txs_surface *to,
                                      const struct txs_buffer_place *from)
{
    struct txs_patch patch;
    TXS_TRY(begin_patch(cache, to, TXS_FORMAT_NONE, &patch));
    if (!txs_has_device_route(&cache->transfer, patch.slice->group))
        return TXS_ERR_UNSUPPORTED;
    struct txs_region region = txs_slice_region(patch.slice, patch.rect);
    TXS_TRY(txs_patch_end_write(&cache->groups, patch, TXS_BACKEND(&cache->device, upload, &region, from)));
    return txs_signal_copy(&cache->flush);
}

static enum txs_status copy_through_rows(struct txs_cache *cache, const struct txs_surface *to,
                                         const struct txs_surface *from)
{
    uint8_t *rows = malloc(txs_rect_size_B(from->rect));
    enum txs_status status =
        rows ? txs_transfer_to_rows(&cache->transfer, rows, from->rect.width_B, from) : TXS_ERR_NO_MEMORY;
    if (status == TXS_OK)
        status = txs_write_rows(cache, to, rows, from->rect.width_B);
    free(rows);
    return status;
}

// Returns the first byte of a surface that is rows in one piece of guest memory, or else NULL.
static uint8_t *as_rows(const struct txs_cache *cache, const struct txs_surface *surface)
{
    uint64_t address = surface->plane.block_stride_B ? TXS_UNMAPPED : txs_surface_address(surface);
    return address == TXS_UNMAPPED ? NULL : cache->context.guest + address;
}

// This takes one pass if either side is rows.
static enum txs_status copy_in_memory(struct txs_cache *cache, const struct txs_surface *to,
                                      const struct txs_surface *from)
{
    uint8_t *rows = as_rows(cache, from);
    if (rows)
        return txs_write_rows(cache, to, rows, (int64_t)from->plane.row_stride_B);
    // An observer needs the rows in private memory, where the guest cannot store over them.
    rows = as_rows(cache, to);
    if (!rows || cache->context.observer)
        return copy_through_rows(cache, to, from);
    TXS_SCOPED struct txs_extents footprint = {0};
    TXS_TRY(txs_surface_footprint(to, &footprint));
    TXS_TRY(begin_memory_write(cache, to, &footprint));
    txs_surface_untile(cache->context.threads, rows, (int64_t)to->plane.row_stride_B, cache->context.guest,
                       from);
    txs_guest_leave(&cache->context);
    return TXS_OK;
}

static bool is_one_part(const struct txs_surface *surface)
{
    struct txs_rect part = {0};
    return txs_plane_next_part(&surface->plane, surface->rect, &part) &&
           txs_rect_contains(part, surface->rect);
}

enum txs_status txs_write_copy(struct txs_cache *cache, const struct txs_surface *to,
                               const struct txs_surface *from)
{
    TXS_SCOPED_PLAN plan;
    TXS_TRY(txs_plan_make(&cache->transfer, from, &plan));
    bool in_memory = txs_plan_is_in_memory(&plan);
    struct txs_group *source = plan.sources.count ? plan.sources.items[0].slice->group : NULL;

    bool overlap = txs_range_intersect(txs_extents_hull(to->extents), txs_extents_hull(from->extents)).size_B;
    if (in_memory && !overlap)
        return copy_in_memory(cache, to, from);
    // A later part would read what an earlier one has written.
    if (!source || (overlap && !is_one_part(from)))
        return copy_through_rows(cache, to, from);

    struct txs_patch patch;
    txs_group_use(&cache->groups, source);
    enum txs_status status = begin_patch(cache, to, source->desc.format, &patch);
    if (status == TXS_ERR_UNSUPPORTED)
        return copy_through_rows(cache, to, from);
    TXS_TRY(status);
    TXS_TRY(txs_patch_end_write(&cache->groups, patch,
                                txs_transfer_to_patch(&cache->transfer, patch, from, false)));
    return txs_signal_copy(&cache->flush);
}
