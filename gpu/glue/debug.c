// Lists and dumps textures. It only reads the cache's state, and begins no operation.
#include "gpu/texture/cache.h"
#include "gpu/texture/device/objects.h"
#include "gpu/texture/group/slice.h"
#include "gpu/texture/layout/rows.h"

#include <texsync/debug.h>
#include <texsync/scale.h>

static uint32_t flags_of(const struct txs_group *group)
{
    return (group->rendered ? TXS_INFO_TARGET : 0) |
           (group->traits.flags & TXS_STORAGE_DECODED ? TXS_INFO_DECODED : 0) |
           (group->role == TXS_GROUP_SNAPSHOT ? TXS_INFO_SNAPSHOT : 0) |
           (group->role == TXS_GROUP_RETIRED ? TXS_INFO_RETIRED : 0);
}

static struct txs_texture_info describe(struct txs_cache *cache, const struct txs_group *group)
{
    uint64_t last_use = txs_group_last_use(&cache->groups, group);
    struct txs_texture_info info = {
        .desc = group->desc,
        .backing = txs_group_address(group),
        .guest_size_B = group->size_B,
        .host_size_B = group->traits.size_B,
        .last_use = last_use,
        .idle_frames =
            group->collected_tick == (uint32_t)last_use ? cache->context.frame - group->idle_since : 0,
        .slice_count = group->slice_count,
        .view_count = group->view_count,
        .storage = group->storage,
        .flags = flags_of(group),
        .scale = (float)group->scale / TXS_SCALE_ONE,
    };
    txs_lock(&cache->context);
    info.modified_B = group->watch.owned_B;
    for (uint32_t i = 0; info.modified_B && i < group->slice_count; i++)
        info.modified_slice_count += txs_handle_is_modified(&group->slices[i].handle);
    txs_unlock(&cache->context);
    return info;
}

// A group that has been evicted may linger without its storage, and is no texture any more.
enum txs_status txs_cache_list(struct txs_cache *cache, struct txs_texture_info *textures, uint32_t capacity,
                               uint32_t *count)
{
    TXS_TRY(count && (textures || !capacity) ? txs_cache_health(cache) : TXS_ERR_ARGUMENT);
    *count = 0;
    for (const struct txs_group *group = cache->finder.all_groups; group; group = group->next) {
        if (group->storage && *count < capacity)
            textures[*count] = describe(cache, group);
        *count += group->storage != 0;
    }
    return TXS_OK;
}

// IDs are used again, so the description must match too.
static enum txs_status find_slice(struct txs_cache *cache, const struct txs_texture_info *texture,
                                  uint32_t level, uint32_t index, const struct txs_slice **slice)
{
    TXS_TRY(texture ? txs_cache_health(cache) : TXS_ERR_ARGUMENT);
    const struct txs_group *group;
    DL_SEARCH_SCALAR(cache->finder.all_groups, group, storage, texture->storage);
    if (!group || !group->storage || !TXS_IS_SAME(&group->desc, &texture->desc)) {
        txs_fail(cache->context.log, TXS_ERR_HANDLE, "the texture that was listed at 0x%" PRIx64 " is gone",
                 texture->desc.address);
        return TXS_ERR_HANDLE;
    }
    if (level >= group->desc.levels || index >= group->levels[level].slices)
        return TXS_ERR_INDEX;
    *slice = txs_group_slice(group, level, index);
    return TXS_OK;
}

static bool is_loaded(const struct txs_slice *slice)
{
    return slice->current_gen || slice->handle.written.gen || slice->group->is_unwatched;
}

enum txs_status txs_describe_slice(struct txs_cache *cache, const struct txs_texture_info *texture,
                                   uint32_t level, uint32_t slice, struct txs_slice_info *info)
{
    const struct txs_slice *found;
    TXS_TRY(info ? find_slice(cache, texture, level, slice, &found) : TXS_ERR_ARGUMENT);
    const struct txs_group *group = found->group;
    const struct txs_level_layout *layout = &group->levels[level];
    bool has_samples = group->desc.samples > 1;
    *info = (struct txs_slice_info){
        .width_px = has_samples ? layout->plane.width_B / group->el_size_B : layout->width_px,
        .height_px = has_samples ? layout->plane.height_el : layout->height_px,
        .size_B = txs_rect_size_B(txs_slice_rect(found)),
        .is_loaded = is_loaded(found),
        .may_be_stale = found->current_gen < txs_watch_gen(&group->watch),
    };
    txs_lock(&cache->context);
    info->modified_B = found->handle.owned_B;
    txs_unlock(&cache->context);
    return TXS_OK;
}

static enum txs_status untile_guest_memory(struct txs_context *context, const struct txs_slice *slice,
                                           void *rows)
{
    const struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    TXS_TRY(txs_guest_enter(context));
    txs_surface_untile(context->threads, rows, surface.rect.width_B, context->guest, &surface);
    txs_guest_leave(context);
    return TXS_OK;
}

// The barrier stays pending, since the host may have yet to issue the draw that it is for.
static enum txs_status download(struct txs_device *device, const struct txs_slice *slice, txs_object buffer)
{
    struct txs_rect rect = txs_slice_rect(slice);
    const struct txs_region region = txs_slice_region(slice, rect);
    const struct txs_buffer_place place = {.buffer = buffer, .plane = txs_rows_plane(rect)};
    if (device->stores_pending)
        TXS_TRY(device->backend.ops.barrier(device->backend.user));
    TXS_TRY(TXS_BACKEND(device, download, TXS_QUEUE_MAIN, &place, &region));
    return txs_timeline_finish(&device->context->timeline, TXS_QUEUE_MAIN);
}

// The buffer is the dump's own, since the cache's staging counts against its budget.
static enum txs_status read_host_texture(struct txs_device *device, const struct txs_slice *slice, void *rows)
{
    uint64_t size_B = txs_rect_size_B(txs_slice_rect(slice));
    txs_object buffer = 0;
    void *mapping = NULL;
    TXS_TRY(txs_buffer_create(device, TXS_QUEUE_MAIN, TXS_BUFFER_DOWNLOAD, size_B, &buffer, &mapping));
    enum txs_status status = download(device, slice, buffer);
    if (status == TXS_OK)
        memcpy(rows, mapping, size_B);
    txs_object_destroy(device, &buffer);
    return status;
}

enum txs_status txs_dump_slice(struct txs_cache *cache, const struct txs_texture_info *texture,
                               uint32_t level, uint32_t slice, enum txs_dump_source source, void *rows,
                               uint64_t size_B)
{
    const struct txs_slice *found;
    TXS_TRY(rows && (uint32_t)source <= TXS_DUMP_GUEST_MEMORY
                ? find_slice(cache, texture, level, slice, &found)
                : TXS_ERR_ARGUMENT);
    uint64_t needed_B = txs_rect_size_B(txs_slice_rect(found));
    if (size_B < needed_B)
        return txs_fail(cache->context.log, TXS_ERR_EXTENT,
                        "a dump needs %" PRIu64 " bytes, and has room for %" PRIu64, needed_B, size_B);
    bool has_guest_bits = is_loaded(found) && !(found->group->traits.flags & TXS_STORAGE_DECODED);
    return txs_cache_end(cache, source == TXS_DUMP_HOST && has_guest_bits
                                    ? read_host_texture(&cache->device, found, rows)
                                    : untile_guest_memory(&cache->context, found, rows));
}
