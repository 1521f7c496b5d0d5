#include "gpu/texture/binding/resolve.h"

#include "gpu/descriptors/fit_sampler.h"
#include "gpu/descriptors/fit_texture.h"
#include "gpu/texture/binding/dummy.h"
#include "gpu/texture/lookup/find.h"
#include "gpu/texture/lookup/scale.h"
#include "gpu/texture/transfer/refresh.h"

#include <math.h>
#include <texsync/maxwell.h>

static enum txs_status find_sampler(struct txs_channel *channel, const struct txs_stage *stage,
                                    struct txs_sampler **sampler)
{
    struct txs_binder *binder = channel->binder;
    if (!txs_uses_sampler_pool(channel, stage))
        return stage->sampler ? txs_sampler_find(binder, stage->sampler, sampler) : TXS_OK;
    struct txs_pool_entry *entry;
    TXS_TRY(txs_channel_entry(channel, TXS_POOL_SAMPLERS, stage->sampler_index, &entry));
    if (!entry->sampler || entry->serial != binder->sampler_serial) {
        struct txs_sampler_desc desc;
        txs_maxwell_decode_sampler(entry->bytes, &desc);
        TXS_TRY(txs_sampler_find(binder, &desc, &entry->sampler));
        entry->serial = binder->sampler_serial;
    }
    *sampler = entry->sampler;
    return TXS_OK;
}

enum txs_status txs_make_request(struct txs_channel *channel, const struct txs_stage *stage,
                                 struct txs_request *request)
{
    *request = (struct txs_request){.stage = stage, .first_level = TXS_IGNORES_LOD};
    struct txs_shader_type type = stage->type;
    if (type.shape > TXS_SHAPE_BUFFER || type.number > TXS_NUMBER_SINT || type.format || type.reserved ||
        type.flags > TXS_TYPE_ONLY_FILTERS)
        return txs_fail(channel->binder->context->log, TXS_ERR_ARGUMENT,
                        "a stage has reserved bits or an unknown type");
    request->type = type;
    TXS_TRY(find_sampler(channel, stage, &request->sampler));
    if (request->sampler) {
        request->type.shadow |= type.shape == TXS_SHAPE_ANY && request->sampler->desc.compare_enabled;
        request->skips_srgb = request->sampler->desc.flags & TXS_SAMPLER_SKIP_SRGB;
        if (type.flags & TXS_TYPE_ONLY_FILTERS)
            request->first_level = txs_first_filtered_level(&request->sampler->desc);
    }
    request->variant = (uint16_t)(type.shape | type.number << 4 | request->type.shadow << 6 |
                                  request->skips_srgb << 7 | (TXS_IGNORES_LOD - request->first_level) << 8);
    return TXS_OK;
}

// Leaves `view` NULL for a buffer texture that is left to the host, and fills `other` instead.
static enum txs_status resolve_desc(struct txs_channel *channel, const struct txs_request *request,
                                    const struct txs_texture_desc *desc, struct txs_view **view,
                                    struct txs_binding *other)
{
    struct txs_view_key key = {.desc = *desc, .use = TXS_VIEW_SAMPLED};
    *view = NULL;
    if (request->variant)
        TXS_TRY(
            txs_fit_texture(&key.desc, request->type, request->skips_srgb, channel->binder->context->log));
    if (desc->target == TXS_TARGET_BUFFER && request->type.shape == TXS_SHAPE_ANY)
        return txs_bind_buffer(channel->binder, &key.desc, other);
    key.guest_format = key.desc.format == desc->format ? TXS_FORMAT_NONE : (uint16_t)desc->format;
    key.skipped_levels = txs_unreachable_levels(&key.desc, request->first_level);
    return txs_view_find(channel->binder->finder, channel->space, &key, view);
}

static enum txs_status resolve_header(struct txs_channel *channel, const struct txs_request *request,
                                      struct txs_view **view, struct txs_binding *other)
{
    struct txs_pool_entry *entry;
    TXS_TRY(txs_channel_entry(channel, TXS_POOL_HEADERS, request->stage->header_index, &entry));
    if (entry->variant == request->variant) {
        TXS_TRY(entry->junk);
        *view = txs_view_deref((struct txs_view_ref){entry->view, entry->serial});
        if (*view && txs_view_is_mapped(*view, channel->space)) {
            txs_group_use(channel->binder->groups, (*view)->range.group);
            return TXS_OK;
        }
    }
    struct txs_texture_desc desc;
    enum txs_status status = txs_channel_decode(channel, entry, &desc);
    if (status == TXS_OK)
        status = resolve_desc(channel, request, &desc, view, other);
    entry->variant = request->variant;
    // A later mapping may cure a bad address.
    entry->junk = txs_is_bad_description(status) && status != TXS_ERR_ADDRESS ? (uint8_t)status : TXS_OK;
    entry->view = status == TXS_OK ? *view : NULL;
    entry->serial = entry->view ? entry->view->serial : 0;
    return status;
}

static enum txs_status find_view(struct txs_channel *channel, const struct txs_request *request,
                                 struct txs_view **view, struct txs_binding *other)
{
    return request->stage->desc ? resolve_desc(channel, request, request->stage->desc, view, other)
                                : resolve_header(channel, request, view, other);
}

void txs_foresee_stage(struct txs_channel *channel, const struct txs_stage *stage)
{
    struct txs_request request;
    struct txs_view *view;
    struct txs_binding other;
    if (txs_make_request(channel, stage, &request) == TXS_OK)
        (void)find_view(channel, &request, &view, &other);
}

static bool ranges_meet(uint32_t a, uint32_t a_count, uint32_t b, uint32_t b_count)
{
    return a < b + b_count && b < a + a_count;
}

// Any other overlap than this lies in another storage, which the draw cannot change.
static bool share_slices(const struct txs_subresource *a, const struct txs_subresource *b)
{
    return a->group == b->group &&
           ranges_meet(a->first_level, a->level_count, b->first_level, b->level_count) &&
           ranges_meet(a->first_slice, a->slice_count, b->first_slice, b->slice_count);
}

static enum txs_status refresh_view(struct txs_binder *binder, struct txs_view *view)
{
    if (view->current_gen && view->current_gen >= txs_watch_gen(&view->range.group->watch))
        return TXS_OK;
    if (txs_is_scaling(binder->finder))
        TXS_TRY(txs_scale_for_use(binder->finder, &view->range, 1, TXS_USE_SAMPLED));
    const struct txs_subresource loaded = txs_view_loaded_range(view);
    return txs_refresh(binder->transfer, &loaded, &view->current_gen);
}

// A snapshot is one more alias of the same memory, so it reloads just the slices that have been written. If
// the draws have left the sampled aspect alone, it reloads nothing.
static enum txs_status take_snapshot(struct txs_channel *channel, const struct txs_write *write,
                                     struct txs_view **view)
{
    struct txs_view *source = *view;
    struct txs_view_key key = source->key;
    uint32_t aspect = key.desc.flags & TXS_TEXTURE_SAMPLE_STENCIL ? 1 : 0;
    bool keeps_aspect = write->keeps_aspect[aspect] &&
                        txs_describe_format(key.desc.format)->family == TXS_FAMILY_DEPTH_STENCIL;
    key.use = TXS_VIEW_SNAPSHOT;
    TXS_TRY(txs_view_find(channel->binder->finder, channel->space, &key, view));
    txs_count(channel->binder->context, TXS_COUNT_FEEDBACK_SNAPSHOTS, 1);
    if (keeps_aspect)
        TXS_TRY(refresh_view(channel->binder, source));
    uint64_t version = keeps_aspect ? source->range.group->aspect_versions[aspect] : UINT64_MAX;
    if (keeps_aspect && (*view)->current_gen && (*view)->aspect_version == version)
        channel->keeps_snapshot = true;
    else
        TXS_TRY(refresh_view(channel->binder, *view));
    (*view)->aspect_version = version;
    return TXS_OK;
}

static enum txs_status load(struct txs_channel *channel, struct txs_view **view)
{
    const struct txs_subresource *sampled = &(*view)->range;
    for (uint32_t i = 0; sampled->group->rendered && i < channel->write_count; i++)
        if (share_slices(&channel->writes[i].slices, sampled))
            return take_snapshot(channel, &channel->writes[i], view);
    for (uint32_t i = 0; i < channel->used_count; i++)
        channel->is_unordered |= share_slices(&channel->used[i], sampled);
    return refresh_view(channel->binder, *view);
}

static enum txs_status choose_texture(struct txs_channel *channel, const struct txs_request *request,
                                      struct txs_choice *choice, struct txs_binding *other)
{
    const struct txs_stage *stage = request->stage;
    struct txs_view *view = NULL;
    TXS_TRY(find_view(channel, request, &view, other));
    if (!view)
        return TXS_OK;
    struct txs_summary *summary = view->range.group->watch.summary;
    uint32_t version = summary->version;
    TXS_TRY(load(channel, &view));
    *choice = (struct txs_choice){.view = txs_view_ref(view),
                                  .summary = view->range.group->watch.summary,
                                  .version = version,
                                  .object = view->binding.object,
                                  .mismatches = view->mismatches,
                                  .plain = !view->range.group->rendered};

    struct txs_pool *pool = &channel->pools[TXS_POOL_HEADERS];
    if (!stage->desc && !txs_channel_attaches(channel, summary) &&
        txs_uses(channel->binder->context, TXS_SHORTCUT_CACHED_BINDINGS))
        pool->cached_bindings[stage->header_index] = (struct txs_cached_binding){
            summary,      view,           view->serial,     txs_pool_entry_state(pool, stage->header_index),
            version,      choice->object, request->variant, view->mismatches,
            choice->plain};
    return TXS_OK;
}

static enum txs_status choose_fitted_sampler(struct txs_binder *binder, const struct txs_request *request,
                                             struct txs_choice *choice)
{
    const struct txs_view *view = choice->view.view;
    struct txs_sampler_desc desc = request->sampler->desc;
    struct txs_sampler *fitted;
    choice->is_fitted = true;
    choice->lookup.flags |=
        txs_fit_sampler(&desc, &view->key.desc, view->storage_flags, request->type.shadow);
    if (request->sampler->mismatches & choice->mismatches & TXS_MISMATCH_ANISOTROPY)
        desc.max_anisotropy = fmaxf(desc.max_anisotropy, (float)binder->anisotropy);
    TXS_TRY(txs_sampler_find(binder, &desc, &fitted));
    return txs_sampler_object(binder, fitted, &choice->sampler);
}

enum txs_status txs_choose_sampler(struct txs_binder *binder, const struct txs_request *request,
                                   struct txs_choice *choice)
{
    struct txs_sampler *sampler = request->sampler;
    choice->lookup.flags = choice->mismatches & TXS_MISMATCH_UNNORMALIZED ? TXS_LOOKUP_UNNORMALIZED : 0;
    if (!sampler)
        return TXS_OK;
    choice->lookup = (struct txs_lookup){choice->lookup.flags | sampler->lookup_flags, &sampler->desc};
    if (choice->view.view && (sampler->mismatches & choice->mismatches ||
                              request->type.shadow != (sampler->desc.compare_enabled != 0)))
        return choose_fitted_sampler(binder, request, choice);
    choice->sampler = sampler->object;
    return choice->sampler ? TXS_OK : txs_sampler_object(binder, sampler, &choice->sampler);
}

// A dummy has no sampler, unless the shader compares. That one never passes, so the result is zero too.
static enum txs_status choose_dummy(struct txs_binder *binder, const struct txs_request *request,
                                    enum txs_status reason, struct txs_choice *choice,
                                    struct txs_binding *binding)
{
    *choice = (struct txs_choice){0};
    TXS_TRY(txs_bind_dummy(binder, request->type, reason, binding));
    if (!request->type.shadow)
        return TXS_OK;
    struct txs_sampler *never;
    TXS_TRY(txs_sampler_find(binder, &(struct txs_sampler_desc){.compare_enabled = true}, &never));
    return txs_sampler_object(binder, never, &choice->sampler);
}

enum txs_status txs_resolve_stage(struct txs_channel *channel, const struct txs_request *request,
                                  enum txs_status status, struct txs_choice *choice,
                                  struct txs_binding *other)
{
    *choice = (struct txs_choice){0};
    if (status == TXS_OK)
        status = choose_texture(channel, request, choice, other);
    if (status == TXS_OK)
        status = txs_choose_sampler(channel->binder, request, choice);
    if (status != TXS_OK && status != TXS_BLOCKED)
        txs_count(channel->binder->context, TXS_COUNT_BIND_FAILURES, 1);
    return txs_is_bad_description(status) ? choose_dummy(channel->binder, request, status, choice, other)
                                          : status;
}
