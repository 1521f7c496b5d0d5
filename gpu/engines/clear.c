// Clears. They run on the host GPU, where the draws that follow will want the target.
#include "gpu/engines/dispatch.h"
#include "gpu/engines/kernel.h"
#include "gpu/texture/lookup/attach.h"
#include "gpu/texture/transfer/refresh.h"

enum txs_status txs_clear_set_value(struct txs_clear_desc *clear, const union txs_components *value,
                                    uint32_t component_mask)
{
    if (!clear || !value)
        return TXS_ERR_ARGUMENT;
    const struct txs_format_info *info = txs_describe_format(clear->target.desc.format);
    if (!info || info->family > TXS_FAMILY_DEPTH_STENCIL)
        return TXS_ERR_FORMAT;

    Lane lanes[4] = {0};
    Words encoded = {{0}};
    Words written = {{0}};
    bool writes_all = true;
    for (uint32_t i = 0; i < 4; i++) {
        Field field = lanes[i].to = txs_format_field(clear->target.desc.format, i);
        if (!field.bits)
            continue;
        bool is_stencil = info->family == TXS_FAMILY_DEPTH_STENCIL && i == TXS_STENCIL;
        encoded.at[i] = encode_field(is_stencil ? value->u[i] & UINT8_MAX : value->u[i], field);
        if (component_mask >> i & 1)
            written = with_field(written, field, low_bits(field.bits));
        else
            writes_all = false;
    }
    Words element = pack_element(encoded, lanes);
    for (uint32_t i = 0; i < 4; i++)
        written.at[i] = writes_all ? 0 : ~written.at[i];
    memcpy(clear->bits, &element, sizeof clear->bits);
    memcpy(clear->keep, &written, sizeof clear->keep);
    return TXS_OK;
}

// What a clear does to each element.
struct effect {
    Words mask;
    bool writes;
    bool overwrites;
};

static enum txs_status find_effect(struct effect *effect, const struct txs_clear_desc *clear,
                                   enum txs_format format, const struct txs_log *log)
{
    const struct txs_format_info *info = txs_describe_format(format);
    if (!info || info->family > TXS_FAMILY_DEPTH_STENCIL)
        return txs_fail(log, TXS_ERR_FORMAT, "a clear's format, %u, is compressed or unknown",
                        (uint32_t)format);
    uint8_t mask[TXS_MAX_EL_SIZE_B] = {0};
    effect->overwrites = true;
    for (uint32_t i = 0; i < info->el_size_B; i++) {
        mask[i] = (uint8_t)~clear->keep[i];
        effect->writes |= mask[i] != 0;
        effect->overwrites &= !clear->keep[i];
    }
    memcpy(&effect->mask, mask, sizeof mask);
    for (uint32_t i = 0; i < 4; i++) {
        Field field = txs_format_field(format, i);
        uint32_t written = field_bits(effect->mask, field);
        bool is_stencil = info->family == TXS_FAMILY_DEPTH_STENCIL && i == TXS_STENCIL;
        if (written && written != low_bits(field.bits) && !is_stencil)
            return txs_fail(log, TXS_ERR_ARGUMENT, "a clear keeps only some bits of component %u of %s", i,
                            info->name);
    }
    return TXS_OK;
}

static enum txs_status clear_slice(struct txs_cache *cache, struct txs_slice *slice,
                                   const struct txs_clear_desc *clear, const struct effect *effect)
{
    const struct txs_level_layout *level = &slice->group->levels[slice->level];
    uint32_t pixel_B = level->plane.width_B / level->width_px;
    uint32_t pixel_el = level->plane.height_el / level->height_px;
    struct txs_patch patch = {slice,
                              {clear->x_px * pixel_B, clear->y_px * pixel_el, clear->width_px * pixel_B,
                               clear->height_px * pixel_el}};
    TXS_TRY(txs_patch_begin_write(&cache->transfer, patch, effect->overwrites));
    TXS_OBSERVE(&cache->context, TXS_EVENT_CLEARING, .subject = &patch, .number = !effect->overwrites);
    struct txs_region region = txs_slice_region(slice, patch.rect);
    return txs_patch_end_write(
        &cache->groups, patch,
        TXS_BACKEND(&cache->device, clear, &region, clear->bits, (const uint8_t *)&effect->mask));
}

static enum txs_status run_clear(struct txs_channel *channel, const struct txs_clear_desc *clear)
{
    const struct txs_log *log = txs_channel_log(channel);
    struct effect effect = {0};
    struct txs_attachment target = clear->target;
    TXS_CHECK_RESERVED(log, target.reserved);
    TXS_CHECK_RESERVED(log, target.reserved_end);
    TXS_CHECK_RESERVED(log, target.type.reserved);
    TXS_TRY(txs_channel_describe(channel, &target));
    TXS_TRY(find_effect(&effect, clear, target.desc.format, log));
    if (!effect.writes || !clear->width_px || !clear->height_px)
        return TXS_OK;

    struct txs_view_ref view = {0};
    struct txs_subresource slices;
    struct txs_binding binding;
    TXS_TRY(
        txs_view_attach(&txs_cache_of(channel)->finder, channel->space, &target, &view, &slices, &binding));
    if (!txs_rect_contains((struct txs_rect){0, 0, binding.width_px, binding.height_px},
                           (struct txs_rect){clear->x_px, clear->y_px, clear->width_px, clear->height_px}))
        return txs_fail(log, TXS_ERR_EXTENT, "a clear of %ux%u at %u,%u leaves its target of %ux%u",
                        clear->width_px, clear->height_px, clear->x_px, clear->y_px, binding.width_px,
                        binding.height_px);
    for (struct txs_slice *slice = NULL; (slice = txs_next_slice(&slices, slice));)
        TXS_TRY(clear_slice(txs_cache_of(channel), slice, clear, &effect));
    return TXS_OK;
}

enum txs_status txs_clear(struct txs_channel *channel, const struct txs_clear_desc *clear)
{
    TXS_TRY(clear ? txs_channel_begin(channel) : TXS_ERR_ARGUMENT);
    return txs_channel_end(channel, run_clear(channel, clear),
                           &(struct txs_event){TXS_EVENT_CLEAR, .subject = clear});
}
