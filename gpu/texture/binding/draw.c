// A draw resolves its attachments first, then its stages, and last marks its writes, which cannot be undone.
#include "gpu/descriptors/fit_texture.h"
#include "gpu/texture/binding/array.h"
#include "gpu/texture/binding/stages.h"
#include "gpu/texture/device/fence.h"
#include "gpu/texture/lookup/attach.h"
#include "gpu/texture/lookup/find.h"
#include "gpu/texture/lookup/scale.h"
#include "gpu/texture/transfer/refresh.h"

// Each kind starts here among a channel's attachments.
enum {
    DEPTH_SLOT,
    FIRST_COLOR_SLOT,
    FIRST_IMAGE_SLOT = FIRST_COLOR_SLOT + TXS_MAX_COLOR_TARGETS,
};

static bool are_same(const struct txs_attachment_state *states, const struct txs_attachment *attachments,
                     uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (!TXS_IS_SAME(&states[i].attachment, &attachments[i]))
            return false;
    return true;
}

// Says whether no texture, pool or mapping has changed since the channel's last draw began.
static bool is_quiet(const struct txs_channel *channel)
{
    return channel->epoch == atomic_load_explicit(&channel->binder->ownership->epoch, memory_order_acquire) &&
           channel->mapping_generation ==
               atomic_load_explicit(&txs_space_head(channel->space)->generation, memory_order_acquire);
}

static bool has_same_attachments(const struct txs_channel *channel, const struct txs_draw *draw)
{
    return draw->color_count == channel->color_count && draw->image_count == channel->image_count &&
           (draw->depth != NULL) == channel->has_depth &&
           are_same(&channel->attachments[DEPTH_SLOT], draw->depth, channel->has_depth) &&
           are_same(&channel->attachments[FIRST_COLOR_SLOT], draw->colors, draw->color_count) &&
           are_same(&channel->attachments[FIRST_IMAGE_SLOT], draw->images, draw->image_count);
}

// Leaves `range` as it is for a buffer texture.
static enum txs_status resolve_attachment(struct txs_channel *channel, struct txs_attachment_state *state,
                                          bool image, struct txs_subresource *range,
                                          struct txs_binding *binding)
{
    struct txs_attachment fitted = state->attachment;
    if (fitted.reserved || fitted.reserved_end || !txs_shader_type_is_valid(fitted.type))
        return txs_fail(channel->binder->context->log, TXS_ERR_ARGUMENT,
                        "an attachment has reserved bits or an unknown type");
    TXS_TRY(txs_channel_describe(channel, &fitted));
    if (!image && fitted.desc.target == TXS_TARGET_BUFFER)
        return txs_fail(channel->binder->context->log, TXS_ERR_LAYOUT,
                        "a buffer texture cannot be a render target");
    const struct txs_texture_desc guest = fitted.desc;
    bool is_raw = false;
    if (image)
        TXS_TRY(txs_fit_image(&fitted, &is_raw, channel->binder->context->log));
    if (image && guest.target == TXS_TARGET_BUFFER && fitted.type.shape == TXS_SHAPE_ANY)
        TXS_TRY(txs_bind_buffer(channel->binder, &fitted.desc, binding));
    else
        TXS_TRY(
            txs_view_attach(channel->binder->finder, channel->space, &fitted, &state->view, range, binding));
    binding->guest_format = guest.format;
    binding->flags = (is_raw ? TXS_BINDING_RAW_IMAGE : 0) |
                     (fitted.flags & TXS_ATTACHMENT_PADDED_ALPHA ? TXS_BINDING_PADDED_ALPHA : 0);
    memcpy(binding->outputs, image ? guest.swizzle : fitted.outputs, sizeof binding->outputs);
    return TXS_OK;
}

// Says whether two attachments of one texture give the same binding. How a draw writes its target plays no
// part in that, and games change it from draw to draw.
static bool binds_alike(const struct txs_attachment *a, const struct txs_attachment *b)
{
    const uint32_t write_flags = TXS_ATTACHMENT_READ_ONLY | TXS_ATTACHMENT_OVERWRITES |
                                 TXS_ATTACHMENT_KEEPS_DEPTH | TXS_ATTACHMENT_KEEPS_STENCIL;
    return a->level == b->level && a->layer == b->layer && a->layer_count == b->layer_count &&
           !((a->flags ^ b->flags) & ~write_flags) && TXS_IS_SAME(&a->type, &b->type) &&
           TXS_IS_SAME(&a->outputs, &b->outputs) && !b->reserved && !b->reserved_end;
}

static enum txs_status resolve_target(struct txs_channel *channel, struct txs_attachment_state *state,
                                      const struct txs_attachment *target, struct txs_subresource *range,
                                      struct txs_binding *binding)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    struct txs_known_target *known =
        &channel->known_targets[target->desc.address * golden_ratio >> (64 - TXS_KNOWN_TARGETS_LOG2)];
    struct txs_view *view = txs_view_deref(known->view);
    bool has_view = view && TXS_IS_SAME(&known->attachment.desc, &target->desc) &&
                    txs_view_is_mapped(view, channel->space) &&
                    txs_uses(channel->binder->context, TXS_SHORTCUT_CACHED_BINDINGS);
    if (has_view) {
        state->view = known->view;
    } else if (channel->unforeseen) {
        // A new target is often a level of the mip chain that the draw samples, and then needs no storage.
        txs_channel_foresee_stages(channel, channel->unforeseen);
        channel->unforeseen = NULL;
    }
    if (!has_view || !binds_alike(&known->attachment, target)) {
        TXS_TRY(resolve_attachment(channel, state, false, range, binding));
        *known = (struct txs_known_target){*target, state->view, *range, *binding};
        return TXS_OK;
    }
    txs_group_use(channel->binder->groups, known->range.group);
    *range = known->range;
    *binding = known->binding;
    return TXS_OK;
}

// `write` comes with its slices. Returns whether the draw may write any of them.
static bool describe_write(const struct txs_attachment *attachment, const struct txs_binding *binding,
                           struct txs_write *write)
{
    const struct txs_group *group = write->slices.group;
    const struct txs_level_layout *level = &group->levels[write->slices.first_level];
    bool keeps_depth = write->keeps_aspect[0] = attachment->flags & TXS_ATTACHMENT_KEEPS_DEPTH;
    bool keeps_stencil = write->keeps_aspect[1] = attachment->flags & TXS_ATTACHMENT_KEEPS_STENCIL;
    write->rect = txs_plane_rect(&level->plane);
    write->is_whole = true;
    // A rectangle counts the guest's pixels, which an image of another element size does not have.
    struct txs_pixel_rect rect = attachment->rect;
    if (rect.width_px && rect.height_px &&
        txs_describe_format(binding->guest_format)->el_size_B == group->el_size_B) {
        rect.width_px = txs_min32(rect.width_px, level->width_px - txs_min32(rect.x_px, level->width_px));
        rect.height_px = txs_min32(rect.height_px, level->height_px - txs_min32(rect.y_px, level->height_px));
        write->rect = txs_level_rect(level, rect);
        write->is_whole = rect.width_px == level->width_px && rect.height_px == level->height_px;
    }
    return !(attachment->flags & TXS_ATTACHMENT_READ_ONLY) && !(keeps_depth && keeps_stencil) &&
           txs_rect_size_B(write->rect);
}

static enum txs_scale_use image_use(const struct txs_binding *binding, bool is_written)
{
    bool takes_atomics = (binding->format == TXS_FORMAT_R32_UINT || binding->format == TXS_FORMAT_R32_SINT) &&
                         !(binding->flags & TXS_BINDING_RAW_IMAGE);
    return !is_written ? TXS_USE_SAMPLED : takes_atomics ? TXS_USE_ATOMIC_IMAGE : TXS_USE_IMAGE;
}

// Notes what the draw does to an attachment's slices.
static enum txs_status use_attachment(struct txs_channel *channel, struct txs_attachment_state *state,
                                      const struct txs_binding *binding, bool image,
                                      struct txs_subresource range)
{
    struct txs_binder *binder = channel->binder;
    struct txs_write *write = &channel->writes[channel->write_count];
    write->slices = range;
    state->is_written = describe_write(&state->attachment, binding, write);
    if (state->is_written) {
        TXS_TRY(range.group->rendered ? TXS_OK : txs_announce_writes(binder->transfer, range.group));
        channel->write_count++;
    }
    bool overwrites = state->attachment.flags & TXS_ATTACHMENT_OVERWRITES && state->is_written &&
                      write->is_whole && !write->keeps_aspect[0] && !write->keeps_aspect[1];
    channel->overwritten |= (uint64_t)overwrites << channel->used_count;
    channel->used[channel->used_count++] = range;
    if (state->attachment.flags & TXS_ATTACHMENT_NATIVE)
        txs_forbid_scale(range.group);
    return image && txs_is_scaling(binder->finder)
               ? txs_scale_for_use(binder->finder, &range, 1, image_use(binding, state->is_written))
               : TXS_OK;
}

// Binds one slot to an attachment, or with NULL to nothing, and sets `bit` in `changed` if that differs.
static enum txs_status bind_attachment(struct txs_channel *channel, uint32_t slot,
                                       const struct txs_attachment *attachment, struct txs_binding *binding,
                                       uint32_t *changed, uint32_t bit)
{
    struct txs_attachment_state *state = &channel->attachments[slot];
    struct txs_view_ref before = state->view;
    struct txs_binding fresh = {0};
    struct txs_subresource range = {0};
    bool image = slot >= FIRST_IMAGE_SLOT;
    bool from_pool = attachment && attachment->flags & TXS_ATTACHMENT_FROM_POOL;
    enum txs_status status = TXS_OK;
    if (attachment)
        state->attachment = *attachment;
    if (from_pool || (attachment && attachment->desc.format))
        status = image || from_pool ? resolve_attachment(channel, state, image, &range, &fresh)
                                    : resolve_target(channel, state, attachment, &range, &fresh);
    // Guests leave junk in their pools.
    bool junk = from_pool && txs_is_bad_description(status);
    if (status == TXS_OK && range.group)
        status = use_attachment(channel, state, &fresh, image, range);
    channel->stores |= image && fresh.format && !(attachment->flags & TXS_ATTACHMENT_READ_ONLY);
    if (status != TXS_OK) {
        txs_count(channel->binder->context, TXS_COUNT_BIND_FAILURES, status != TXS_BLOCKED);
        fresh = (struct txs_binding){.reason = status};
    }
    // IDs are used again, so the same one may name another object.
    if (!TXS_IS_SAME(binding, &fresh) || before.view != state->view.view ||
        before.serial != state->view.serial)
        *changed |= 1U << bit;
    *binding = fresh;
    return junk ? TXS_OK : status;
}

static enum txs_status bind_attachments(struct txs_channel *channel, const struct txs_draw *draw)
{
    struct txs_bindings *bindings = &channel->bindings;
    channel->write_count = channel->used_count = 0;
    channel->overwritten = 0;
    channel->stores = false;
    channel->unforeseen = draw;
    // Until all are bound, the counts cover the old slots as well, so that those are emptied after a failure
    // too.
    channel->has_depth |= draw->depth != NULL;
    channel->color_count = txs_max32(channel->color_count, draw->color_count);
    channel->image_count = txs_max32(channel->image_count, draw->image_count);
    if (channel->has_depth)
        TXS_TRY(bind_attachment(channel, DEPTH_SLOT, draw->depth, &bindings->depth,
                                &bindings->changed_targets, TXS_MAX_COLOR_TARGETS));
    for (uint32_t i = 0; i < channel->color_count; i++)
        TXS_TRY(bind_attachment(channel, FIRST_COLOR_SLOT + i,
                                i < draw->color_count ? &draw->colors[i] : NULL, &bindings->colors[i],
                                &bindings->changed_targets, i));
    if (txs_is_scaling(channel->binder->finder))
        TXS_TRY(
            txs_scale_for_use(channel->binder->finder, channel->used, channel->used_count, TXS_USE_TARGET));
    for (uint32_t i = 0; i < channel->image_count; i++)
        TXS_TRY(bind_attachment(channel, FIRST_IMAGE_SLOT + i,
                                i < draw->image_count ? &draw->images[i] : NULL, &bindings->images[i],
                                &bindings->changed_images, i));
    channel->has_depth = draw->depth;
    channel->color_count = draw->color_count;
    channel->image_count = draw->image_count;
    return TXS_OK;
}

// This waits until the scales are settled, since a load into a native storage would drop detail.
static enum txs_status load_attachments(struct txs_channel *channel)
{
    enum txs_status status = TXS_OK;
    for (uint32_t i = 0; status == TXS_OK && i < channel->used_count; i++)
        if (!(channel->overwritten >> i & 1))
            status = txs_refresh(channel->binder->transfer, &channel->used[i], NULL);
    if (status != TXS_OK)
        txs_count(channel->binder->context, TXS_COUNT_BIND_FAILURES, 1);
    return status;
}

static enum txs_status bind_all(struct txs_channel *channel, const struct txs_draw *draw,
                                bool keep_attachments)
{
    struct txs_binder *binder = channel->binder;
    // These are read first, so that any change from here on sends the next draw this way again.
    uint64_t epoch = binder->ownership->epoch;
    uint64_t generation = txs_space_head(channel->space)->generation;
    if (draw->array_count)
        binder->groups->array_tick = binder->groups->tick;
    if (keep_attachments && is_quiet(channel)) {
        for (uint32_t i = 0; i < channel->used_count; i++)
            txs_group_use(binder->groups, channel->used[i].group);
    } else {
        for (size_t kind = 0; kind < TXS_LENGTH(channel->pools); kind++)
            TXS_TRY(txs_pool_check(binder, channel->space, &channel->pools[kind]));
        TXS_TRY(bind_attachments(channel, draw));
        TXS_TRY(load_attachments(channel));
    }
    channel->keeps_snapshot = false;
    channel->is_unordered =
        draw->image_count || (draw->array_count && channel->used_count > channel->write_count);
    TXS_TRY(txs_channel_bind_stages(channel, draw, is_quiet(channel)));
    for (uint32_t i = 0; i < draw->array_count; i++) {
        if (!draw->arrays[i] || txs_array_head(draw->arrays[i])->channel != channel)
            return txs_fail(binder->context->log, TXS_ERR_ARGUMENT,
                            "a draw uses an array of another channel");
        TXS_TRY(txs_array_head(draw->arrays[i])->update(draw->arrays[i]));
    }
    // A write by another channel to a kept snapshot's aspect would not change the epoch.
    channel->epoch = channel->keeps_snapshot ? 0 : epoch;
    channel->mapping_generation = generation;
    return TXS_OK;
}

// A storage that changes its scale voids what has been bound so far.
static enum txs_status rebind(struct txs_channel *channel, const struct txs_draw *draw, bool keep_attachments)
{
    TXS_TRY(txs_begin_operation(channel->binder));
    txs_count(channel->binder->context, TXS_COUNT_SLOW_BINDS, 1);
    enum txs_status status;
    while ((status = bind_all(channel, draw, keep_attachments)) == TXS_BLOCKED)
        channel->epoch = 0;
    return status;
}

static bool is_well_formed(const struct txs_draw *draw)
{
    return (draw->stages || !draw->stage_count) && (draw->images || !draw->image_count) &&
           (draw->colors || !draw->color_count) && (draw->arrays || !draw->array_count);
}

static enum txs_status prepare(struct txs_channel *channel, const struct txs_draw *draw)
{
    struct txs_binder *binder = channel->binder;
    bool keep_attachments = is_quiet(channel) && has_same_attachments(channel, draw);
    enum txs_status status = keep_attachments && !draw->array_count && txs_channel_has_stages(channel, draw)
                                 ? TXS_OK
                                 : rebind(channel, draw, keep_attachments);
    if (status == TXS_OK && channel->is_unordered)
        status = txs_begin_unordered_draw(binder->device);
    if (status == TXS_OK && channel->write_count)
        status = txs_mark_written(binder->groups, channel->writes, channel->write_count);
    channel->reported = status == TXS_OK;
    if (status != TXS_OK) {
        channel->epoch = 0;
        return txs_halt_if_lost(binder->flush, status);
    }
    for (uint32_t i = 0; i < draw->array_count; i++)
        txs_array_head(draw->arrays[i])->mark_reported(draw->arrays[i]);
    if (channel->stores)
        txs_note_image_stores(binder->device);
    return TXS_OK;
}

__attribute__((cold, noinline)) static enum txs_status prepare_observed(struct txs_channel *channel,
                                                                        const struct txs_draw *draw)
{
    TXS_OBSERVE(channel->binder->context, TXS_EVENT_BEGIN, .channel = channel);
    return txs_channel_end(channel, prepare(channel, draw),
                           &(struct txs_event){TXS_EVENT_DRAW, .subject = draw});
}

enum txs_status txs_prepare_draw(struct txs_channel *channel, const struct txs_draw *draw,
                                 const struct txs_bindings **bindings)
{
    if (!channel || !draw || !bindings || !is_well_formed(draw))
        return TXS_ERR_ARGUMENT;
    struct txs_binder *binder = channel->binder;
    if (draw->stage_count > TXS_MAX_STAGES || draw->image_count > TXS_MAX_IMAGES ||
        draw->color_count > TXS_MAX_COLOR_TARGETS)
        return txs_fail(binder->context->log, TXS_ERR_LIMIT,
                        "a draw with %u stages, %u images and %u colour targets", draw->stage_count,
                        draw->image_count, draw->color_count);
    if (draw->reserved || draw->reserved_end)
        return txs_fail(binder->context->log, TXS_ERR_ARGUMENT, "a draw has reserved bits");
    TXS_TRY(
        txs_halt_if_lost(binder->flush, txs_fence_up_to(binder->device, binder->context->timeline.demanded)));
    txs_count(binder->context, TXS_COUNT_DRAWS, 1);
    *bindings = &channel->bindings;
    if (channel->reported)
        memset(&channel->bindings, 0, offsetof(struct txs_bindings, textures));
    return binder->context->observer ? prepare_observed(channel, draw) : prepare(channel, draw);
}
