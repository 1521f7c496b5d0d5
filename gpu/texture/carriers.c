#include "gpu/texture/carriers.h"

#include "gpu/texture/plan.h"

#define CARRIER_B TXS_MIB
// With blocks of four rows, the least that OpenGL 4.5 must allow.
#define MAX_HEIGHT_EL 4096
#define LARGEST_SLICE_B (64 * TXS_KIB)

bool txs_can_be_carried(const struct txs_cache *cache, const struct txs_slice *slice)
{
    const struct txs_group *group = slice->group;
    const struct txs_level_layout *level = &group->levels[slice->level];
    const struct txs_format_info *format = txs_describe_format(group->desc.format);
    // Drivers copy other families, and blocks that a level cuts off, slowly if at all.
    return txs_uses(cache, TXS_SHORTCUT_IMAGE_COPIES) && txs_has_device_route(cache, group) &&
           group->traits.copy_class && !(group->traits.flags & TXS_STORAGE_DECODED) &&
           group->desc.samples == 1 &&
           (format->family == TXS_FAMILY_COLOR || format->family == TXS_FAMILY_BC) &&
           level->width_px % format->block_width_px == 0 && level->height_px % format->block_height_px == 0 &&
           txs_rect_size_B(txs_slice_rect(slice)) <= LARGEST_SLICE_B;
}

uint32_t txs_carrier_height_el(uint32_t width_B)
{
    return (uint32_t)txs_min64(CARRIER_B / width_B, MAX_HEIGHT_EL);
}

// Leaves the storage zero after a failure, as the slices can do without it.
static void create(struct txs_cache *cache, struct txs_carrier *carrier, const struct txs_slice *slice)
{
    const struct txs_storage_desc desc = {
        .format = carrier->format,
        .width_px = carrier->width_px,
        .height_px = txs_carrier_height_el(txs_slice_plane(slice)->width_B) *
                     txs_describe_format(carrier->format)->block_height_px,
        .slices = 1,
        .levels = 1,
        .samples = 1,
    };
    struct txs_storage_traits traits;
    if (TXS_BACKEND(cache, describe, &desc, &traits) == TXS_OK &&
        traits.copy_class == slice->group->traits.copy_class &&
        txs_object_reserve(cache, &carrier->storage) == TXS_OK)
        (void)txs_object_created(cache, &carrier->storage,
                                 TXS_BACKEND(cache, create_storage, carrier->storage, &desc));
}

txs_object txs_carrier_for(struct txs_cache *cache, const struct txs_slice *slice)
{
    const struct txs_carrier wanted = {.format = slice->group->desc.format,
                                       .width_px = slice->group->levels[slice->level].width_px,
                                       .used_frame = cache->frame};
    struct txs_carrier *vacant = NULL;
    for (struct txs_carrier *carrier = cache->carriers; carrier < cache->carriers + TXS_MAX_CARRIERS;
         carrier++) {
        if (!carrier->storage) {
            vacant = carrier;
        } else if (carrier->format == wanted.format && carrier->width_px == wanted.width_px) {
            carrier->used_frame = cache->frame;
            return carrier->storage;
        }
    }
    if (!vacant)
        return 0;
    *vacant = wanted;
    create(cache, vacant, slice);
    return vacant->storage;
}

void txs_carriers_trim(struct txs_cache *cache, uint32_t idle_frames)
{
    for (struct txs_carrier *carrier = cache->carriers; carrier < cache->carriers + TXS_MAX_CARRIERS;
         carrier++)
        if (cache->frame - carrier->used_frame >= idle_frames)
            txs_object_destroy(cache, &carrier->storage);
}
