// A draw is recorded as the slots that differ from the last draw's, the draw itself, and checks of the texels
// that it reads. Each slot has what the host asked for, and the binding that it got.
#include "gpu/glue/array.h"
#include "gpu/record/recorder.h"

#include <texsync/array.h>

// These are the places of the attachments in a channel.
#define FIRST_COLOR_SLOT 1U
#define FIRST_IMAGE_SLOT (FIRST_COLOR_SLOT + TXS_MAX_COLOR_TARGETS)

static const struct txs_binding unbound;

// This is one attachment of a draw.
struct target {
    uint32_t slot;
    struct txs_recorded_texels place;
    const struct txs_attachment *attachment;
    const struct txs_binding *binding;
};

// Lists a draw's attachments in the order of their writes, and returns how many there are.
static uint32_t list_targets(const struct txs_draw *draw, const struct txs_bindings *bindings,
                             struct target targets[TXS_MAX_ATTACHMENTS])
{
    uint32_t count = 0;
    if (draw->depth)
        targets[count++] = (struct target){0, {.use = TXS_BOUND_AS_DEPTH}, draw->depth, &bindings->depth};
    for (uint32_t i = 0; i < draw->color_count; i++)
        targets[count++] = (struct target){FIRST_COLOR_SLOT + i,
                                           {.use = TXS_BOUND_AS_COLOR, .index = i},
                                           &draw->colors[i],
                                           &bindings->colors[i]};
    for (uint32_t i = 0; i < draw->image_count; i++)
        targets[count++] = (struct target){FIRST_IMAGE_SLOT + i,
                                           {.use = TXS_BOUND_AS_IMAGE, .index = i},
                                           &draw->images[i],
                                           &bindings->images[i]};
    return count;
}

static bool is_enabled(const struct txs_draw *draw, uint32_t slot)
{
    return !((slot < 64 ? draw->disabled_stages : draw->later_disabled_stages[slot / 64 - 1]) >> slot % 64 &
             1);
}

// `binding` and `lookup` are what the stage has got.
static struct txs_recorded_stage describe_stage(const struct txs_channel *channel,
                                                const struct txs_stage *stage,
                                                const struct txs_binding *binding,
                                                const struct txs_lookup *lookup)
{
    struct txs_recorded_stage recorded = {
        .header_index = stage->header_index,
        .sampler_index = stage->sampler_index,
        .type = stage->type,
        .gives_desc = stage->desc,
        .gives_sampler = stage->sampler,
        .binding = txs_record_binding(binding, lookup),
    };
    const struct txs_pool *pool = &channel->pools[TXS_POOL_HEADERS];
    if (stage->desc) {
        recorded.desc = *stage->desc;
    } else if (stage->header_index < pool->usable) {
        memcpy(recorded.header, pool->entries[stage->header_index].bytes, sizeof recorded.header);
        if (txs_maxwell_decode_header(recorded.header, &recorded.desc, NULL) != TXS_OK)
            recorded.desc = (struct txs_texture_desc){0};
    }
    if (stage->sampler || lookup->sampler)
        recorded.sampler = *(stage->sampler ? stage->sampler : lookup->sampler);
    return recorded;
}

static void put_if_changed(struct txs_recorder *recorder, enum txs_record_kind kind, void *known,
                           const void *fields, size_t fields_B)
{
    if (memcmp(known, fields, fields_B) != 0)
        txs_record_put(recorder,
                       (struct txs_record){kind, memcpy(known, fields, fields_B), .fields_B = fields_B});
}

static void record_stages(struct txs_recorder *recorder, const struct txs_event *event)
{
    const struct txs_draw *draw = event->subject;
    const struct txs_bindings *bindings = &event->channel->bindings;
    for (uint32_t slot = 0; slot < draw->stage_count; slot++) {
        if (!is_enabled(draw, slot))
            continue;
        struct txs_recorded_stage stage =
            event->status == TXS_OK
                ? describe_stage(event->channel, &draw->stages[slot], bindings->textures[slot],
                                 &bindings->lookups[slot])
                : describe_stage(event->channel, &draw->stages[slot], &unbound, &(struct txs_lookup){0});
        stage.index = slot;
        put_if_changed(recorder, TXS_RECORD_STAGE, &recorder->stages[slot], &stage, sizeof stage);
    }
}

static void record_target(struct txs_recorder *recorder, const struct target *target, bool is_bound)
{
    const struct txs_recorded_attachment attachment = {
        target->place.use, target->place.index, *target->attachment,
        txs_record_binding(is_bound ? target->binding : &unbound, NULL)};
    put_if_changed(recorder, TXS_RECORD_ATTACHMENT, &recorder->attachments[target->slot], &attachment,
                   sizeof attachment);
}

static void check_view(struct txs_recorder *recorder, struct txs_recorded_texels place, struct txs_view *view)
{
    const struct txs_subresource loaded = txs_view_loaded_range(view);
    const struct txs_group *group = loaded.group;
    uint64_t version = group->loaded_gen + group->aspect_versions[0] + group->aspect_versions[1];
    // A snapshot of depth and stencil may be out of date in the aspect that is not sampled.
    bool is_partial = view->key.use == TXS_VIEW_SNAPSHOT &&
                      txs_describe_format(group->desc.format)->family == TXS_FAMILY_DEPTH_STENCIL;
    place.level = loaded.first_level - view->range.first_level;
    if (view->observed != version && !is_partial)
        txs_check_slices(recorder, place, &loaded, view->binding.format);
    view->observed = version;
}

static void check_stages(struct txs_recorder *recorder, const struct txs_channel *channel,
                         const struct txs_draw *draw)
{
    for (uint32_t slot = 0; slot < draw->stage_count; slot++)
        if (is_enabled(draw, slot) && channel->slots[slot].outcome == TXS_SLOT_TEXTURE)
            check_view(recorder, (struct txs_recorded_texels){.use = TXS_BOUND_AS_STAGE, .index = slot},
                       channel->slots[slot].view.view);
}

// Checks the elements that the draw has changed.
static void check_array(struct txs_recorder *recorder, struct txs_texture_array *array, uint32_t number)
{
    const struct txs_array_bindings *bindings = txs_array_get_bindings(array);
    bool is_new = recorder->arrays[number].is_new;
    recorder->arrays[number].is_new = false;
    for (uint32_t i = 0; i < (is_new ? bindings->count : bindings->changed_count); i++) {
        uint32_t index = is_new ? i : bindings->changed[i];
        const struct txs_stage stage = txs_array_stage(array, index);
        struct txs_binding binding;
        struct txs_lookup lookup;
        if (txs_array_describe(array, index, &binding, &lookup) != TXS_OK)
            continue;
        struct txs_recorded_stage element =
            describe_stage(txs_array_head(array)->channel, &stage, &binding, &lookup);
        element.array = number;
        element.index = index;
        txs_record_put(recorder,
                       (struct txs_record){TXS_RECORD_CHECK_ELEMENT, &element, .fields_B = sizeof element});
        if (txs_array_view(array, index))
            check_view(recorder, (struct txs_recorded_texels){.use = TXS_BOUND_AS_ELEMENT},
                       txs_array_view(array, index));
    }
}

static void check_unwritten_target(struct txs_recorder *recorder, const struct txs_channel *channel,
                                   const struct target *target)
{
    const struct txs_view *view = channel->attachments[target->slot].view.view;
    const struct txs_subresource slices = {
        view->range.group, view->range.first_level + target->binding->level - view->binding.level, 1,
        view->range.first_slice + target->attachment->layer, target->binding->layer_count};
    txs_check_slices(recorder, target->place, &slices, target->binding->format);
}

// A draw whose pixels are not kept makes its rectangle unknown.
static void spoil(struct txs_recorder *recorder, const struct txs_channel *channel, uint32_t slot,
                  const struct txs_write *write)
{
    struct txs_spoiled *known = &recorder->spoiled[slot];
    const struct txs_spoiled now = {channel->attachments[slot].view, write->slices, write->rect,
                                    recorder->shadow.learned_count};
    recorder->step.has_written = true;
    if (known->view.view == now.view.view && known->view.serial == now.view.serial &&
        TXS_IS_SAME(&known->slices, &now.slices) && txs_rect_contains(known->rect, now.rect) &&
        known->learned_count == now.learned_count)
        return;
    *known = now;
    TXS_EACH_SLICE (slice, &write->slices) {
        const struct txs_surface surface = txs_slice_surface(slice, write->rect);
        txs_mark_surface(recorder, &surface, false);
    }
}

static void follow_writes(struct txs_recorder *recorder, const struct txs_channel *channel,
                          const struct target *targets, uint32_t count, bool keeps_pixels)
{
    const struct txs_write *write = channel->writes;
    for (const struct target *target = targets; target < targets + count; target++) {
        if (!target->binding->object || !channel->attachments[target->slot].is_written)
            continue;
        if (keeps_pixels && !txs_is_reduced(write->slices.group))
            txs_await_pixels(recorder, target->place, write, target->attachment, target->binding->format);
        else
            spoil(recorder, channel, target->slot, write);
        TXS_EACH_SLICE (slice, &write->slices)
            slice->observed = 0;
        write++;
    }
}

void txs_record_draw(struct txs_recorder *recorder, const struct txs_event *event)
{
    const struct txs_draw *draw = event->subject;
    const struct txs_channel *channel = event->channel;
    struct target targets[TXS_MAX_ATTACHMENTS];
    uint32_t count = list_targets(draw, &channel->bindings, targets);
    bool has_moved = txs_spaces_have_moved(&recorder->spaces, channel->space);
    recorder->step.is_unknown = txs_step_has_raced(recorder);

    uint32_t arrays[TXS_RECORDING_OBJECTS];
    if (!txs_select_arrays(recorder, channel, draw, arrays))
        return;
    record_stages(recorder, event);
    for (uint32_t i = 0; i < count; i++)
        record_target(recorder, &targets[i], event->status == TXS_OK);
    txs_record_put(recorder,
                   (struct txs_record){TXS_RECORD_DRAW,
                                       TXS_FIELDS(draw, draw->stage_count, draw->color_count,
                                                  draw->depth != NULL, draw->image_count,
                                                  {draw->disabled_stages, draw->later_disabled_stages[0],
                                                   draw->later_disabled_stages[1]}),
                                       arrays, draw->array_count * sizeof *arrays, .status = event->status,
                                       .flags = has_moved ? TXS_RECORD_UNKNOWN : 0});
    if (event->status != TXS_OK)
        return;
    if (!has_moved) {
        check_stages(recorder, channel, draw);
        for (uint32_t i = 0; i < draw->array_count; i++)
            check_array(recorder, draw->arrays[i], arrays[i]);
        for (uint32_t i = 0; i < count; i++)
            if (targets[i].binding->object && !channel->attachments[targets[i].slot].is_written)
                check_unwritten_target(recorder, channel, &targets[i]);
    }
    follow_writes(recorder, channel, targets, count, recorder->pixel_frames && !has_moved);
}
