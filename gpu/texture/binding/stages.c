#include "gpu/texture/binding/stages.h"

#include "gpu/texture/binding/resolve.h"

// This stands in place of a guard's counter when no guard blocks.
#define CLEAN TXS_COUNTER_COUNT

// Returns the stages of a bank that a draw uses.
static uint64_t enabled_stages(const struct txs_draw *draw, uint32_t bank)
{
    uint32_t count = txs_min32(draw->stage_count - bank * TXS_BANK_SLOTS, TXS_BANK_SLOTS);
    return UINT64_MAX >> (TXS_BANK_SLOTS - count) &
           ~(bank ? draw->later_disabled_stages[bank - 1] : draw->disabled_stages);
}

static uint64_t *changed_stages(struct txs_bindings *bindings, uint32_t bank)
{
    return bank ? &bindings->later_changed_stages[bank - 1] : &bindings->changed_stages;
}

// Returns the first slot of a set.
static uint32_t first_slot(uint32_t bank, uint64_t slots)
{
    return bank * TXS_BANK_SLOTS + (uint32_t)__builtin_ctzll(slots);
}

// Says whether a stage points to other descriptions than those that its slot was bound with.
static bool is_redescribed(const struct txs_channel *channel, uint32_t slot, const struct txs_stage *stage)
{
    return (stage->desc && !TXS_IS_SAME(stage->desc, &channel->stage_descs[slot])) ||
           (stage->sampler && !TXS_IS_SAME(stage->sampler, &channel->stage_samplers[slot]));
}

static uint64_t redescribed_stages(const struct txs_channel *channel, const struct txs_draw *draw,
                                   uint32_t bank)
{
    uint64_t different = 0;
    for (uint64_t rest = channel->banks[bank].described; rest; rest &= rest - 1)
        if (is_redescribed(channel, first_slot(bank, rest), &draw->stages[first_slot(bank, rest)]))
            different |= rest & -rest;
    return different;
}

bool txs_channel_has_stages(const struct txs_channel *channel, const struct txs_draw *draw)
{
    if (draw->stage_count != channel->stage_count ||
        (draw->stage_count &&
         memcmp(draw->stages, channel->stages, draw->stage_count * sizeof *draw->stages) != 0))
        return false;
    for (uint32_t bank = 0; bank * TXS_BANK_SLOTS < draw->stage_count; bank++)
        if (enabled_stages(draw, bank) != channel->banks[bank].enabled ||
            redescribed_stages(channel, draw, bank))
            return false;
    return true;
}

static bool has_same_state(const struct txs_channel *channel, uint32_t slot, const struct txs_stage *stage)
{
    const struct txs_stage *old = &channel->slots[slot].stage;
    return !old->desc == !stage->desc && !old->sampler == !stage->sampler &&
           (stage->desc || old->header_index == stage->header_index) &&
           (stage->sampler || old->sampler_index == stage->sampler_index) &&
           TXS_IS_SAME(&old->type, &stage->type) && !is_redescribed(channel, slot, stage);
}

// Says whether a pool entry has the same bytes in the same place as when the stage was bound.
static bool has_same_entry(struct txs_channel *channel, struct txs_slot *state, enum txs_pool_kind kind,
                           uint32_t index)
{
    struct txs_pool_entry *entry;
    if (state->pool_versions[kind] == channel->pools[kind].version)
        return true;
    if (index >= channel->pools[kind].count || txs_channel_entry(channel, kind, index, &entry) != TXS_OK ||
        entry->changed_version > state->pool_versions[kind])
        return false;
    state->pool_versions[kind] = channel->pools[kind].version;
    return true;
}

static bool has_same_descriptors(struct txs_channel *channel, uint32_t slot)
{
    struct txs_slot *state = &channel->slots[slot];
    if (!state->stage.desc && !has_same_entry(channel, state, TXS_POOL_HEADERS, state->stage.header_index))
        return false;
    if (state->sampler_serial != channel->binder->sampler_serial)
        return false;
    if (!txs_uses_sampler_pool(channel, &state->stage))
        return state->stage.sampler || !channel->bindings.lookups[slot].sampler;
    return has_same_entry(channel, state, TXS_POOL_SAMPLERS, state->stage.sampler_index);
}

// Returns the first guard that keeps a stage from being clean. A guest's store marks every texture on its
// page as dirty, so checking one of them leaves the others dirty.
static enum txs_counter blocking_guard(struct txs_channel *channel, uint32_t slot,
                                       const struct txs_stage *stage)
{
    const struct txs_slot *state = &channel->slots[slot];
    if (state->outcome == TXS_SLOT_UNBOUND || !has_same_state(channel, slot, stage))
        return TXS_COUNT_GUARD_STATE;
    if (state->outcome == TXS_SLOT_OTHER)
        return TXS_COUNT_GUARD_DUMMY;
    if (!has_same_descriptors(channel, slot))
        return TXS_COUNT_GUARD_DESCRIPTOR;
    struct txs_view *view = txs_view_deref(state->view);
    if (state->outcome == TXS_SLOT_FAILED || !view || !view->current_gen)
        return TXS_COUNT_GUARD_ENTRY_DIRTY;
    if (!txs_view_is_mapped(view, channel->space))
        return TXS_COUNT_GUARD_MAPPING;
    const struct txs_group *group = view->range.group;
    if (group->rendered)
        return TXS_COUNT_GUARD_RENDER_TARGET;
    if (atomic_load_explicit(&group->watch.memory_gen, memory_order_relaxed) > view->current_gen)
        return TXS_COUNT_GUARD_PAGES;
    if (atomic_load_explicit(&group->watch.overlap_gen, memory_order_relaxed) > view->current_gen)
        return TXS_COUNT_GUARD_OVERLAP;
    return CLEAN;
}

// Puts a stage's texture into the bindings, and returns whether it has changed.
static bool publish_texture(struct txs_channel *channel, uint32_t slot, struct txs_view_ref view,
                            const struct txs_binding *binding, txs_object object)
{
    bool changed =
        channel->bindings.textures[slot] != binding || channel->slots[slot].view.serial != view.serial;
    channel->bindings.textures[slot] = binding;
    channel->bindings.objects[slot] = object;
    channel->slots[slot].view = view;
    return changed;
}

// Puts all of a stage's choice into the bindings. `other` is that of a dummy or a buffer texture.
static void publish(struct txs_channel *channel, uint32_t slot, const struct txs_choice *choice,
                    const struct txs_binding *other)
{
    struct txs_slot *state = &channel->slots[slot];
    struct txs_bindings *bindings = &channel->bindings;
    const struct txs_binding *binding = other ? &channel->other_bindings[slot] : &choice->view.view->binding;
    bool changed =
        publish_texture(channel, slot, choice->view, binding, other ? other->object : choice->object) ||
        bindings->samplers[slot] != choice->sampler ||
        bindings->lookups[slot].sampler != choice->lookup.sampler ||
        bindings->lookups[slot].flags != choice->lookup.flags ||
        state->sampler_serial != channel->binder->sampler_serial || (other && !TXS_IS_SAME(binding, other));
    if (other)
        channel->other_bindings[slot] = *other;
    bindings->samplers[slot] = choice->sampler;
    bindings->lookups[slot] = choice->lookup;
    *changed_stages(bindings, slot / TXS_BANK_SLOTS) |= (uint64_t)changed << slot % TXS_BANK_SLOTS;
    channel->banks[slot / TXS_BANK_SLOTS].plain |= (uint64_t)choice->plain << slot % TXS_BANK_SLOTS;
    state->summary = choice->summary;
    state->sampler_serial = channel->binder->sampler_serial;
    state->outcome = other ? TXS_SLOT_OTHER : TXS_SLOT_TEXTURE;
    state->is_fitted = choice->is_fitted;
    state->mismatches = choice->mismatches;
}

// Most changes from draw to draw give a stage another header and keep its sampler. This binds those of some
// stages whose new header has a cached binding, and returns them.
static uint64_t swap_textures(struct txs_channel *channel, const struct txs_draw *draw, uint32_t bank,
                              uint64_t stages)
{
    const struct txs_pool *headers = &channel->pools[TXS_POOL_HEADERS];
    uint64_t swapped = 0;
    uint64_t changed = 0;
    for (uint64_t rest = stages & ~channel->banks[bank].described; rest; rest &= rest - 1) {
        uint32_t slot = first_slot(bank, rest);
        const struct txs_stage *stage = &draw->stages[slot];
        struct txs_slot *state = &channel->slots[slot];
        const struct txs_cached_binding *cached = txs_pool_cached_binding(headers, stage->header_index);
        if (!cached || !cached->plain || stage->header_index == state->stage.header_index ||
            state->stage.desc || state->stage.sampler || state->outcome != TXS_SLOT_TEXTURE ||
            state->is_fitted || stage->sampler_index != state->stage.sampler_index ||
            !TXS_IS_SAME(&stage->type, &state->stage.type) || cached->variant != state->variant ||
            cached->mismatches != state->mismatches ||
            state->sampler_serial != channel->binder->sampler_serial ||
            state->pool_versions[TXS_POOL_SAMPLERS] != channel->pools[TXS_POOL_SAMPLERS].version)
            continue;
        state->stage.header_index = stage->header_index;
        state->pool_versions[TXS_POOL_HEADERS] = headers->version;
        state->summary = cached->summary;
        state->summary->used_tick = channel->binder->groups->tick;
        swapped |= rest & -rest;
        if (publish_texture(channel, slot, (struct txs_view_ref){cached->view, cached->view_serial},
                            &cached->view->binding, cached->object))
            changed |= rest & -rest;
    }
    *changed_stages(&channel->bindings, bank) |= changed;
    txs_count(channel->binder->context, TXS_COUNT_GUARD_STATE, (uint64_t)__builtin_popcountll(swapped));
    return swapped;
}

static enum txs_status bind(struct txs_channel *channel, uint32_t slot, const struct txs_stage *stage,
                            bool may_use_cache)
{
    struct txs_slot *state = &channel->slots[slot];
    state->stage = *stage;
    if (stage->desc)
        channel->stage_descs[slot] = *stage->desc;
    if (stage->sampler)
        channel->stage_samplers[slot] = *stage->sampler;
    for (size_t kind = 0; kind < TXS_LENGTH(channel->pools); kind++)
        state->pool_versions[kind] = channel->pools[kind].version;

    struct txs_request request;
    struct txs_choice choice;
    struct txs_binding other;
    enum txs_status status = txs_make_request(channel, stage, &request);
    const struct txs_cached_binding *cached =
        stage->desc ? NULL : txs_pool_cached_binding(&channel->pools[TXS_POOL_HEADERS], stage->header_index);
    // Most textures that the GPU has written are no target of the draw, which then needs no snapshot of them.
    if (status == TXS_OK && cached && cached->variant == request.variant && may_use_cache &&
        (cached->plain || !txs_channel_attaches(channel, cached->summary))) {
        choice = (struct txs_choice){.view = {cached->view, cached->view_serial},
                                     .summary = cached->summary,
                                     .object = cached->object,
                                     .mismatches = cached->mismatches,
                                     .plain = cached->plain};
        cached->summary->used_tick = channel->binder->groups->tick;
        status = txs_choose_sampler(channel->binder, &request, &choice);
    } else {
        status = txs_resolve_stage(channel, &request, status, &choice, &other);
    }
    state->variant = request.variant;
    if (status == TXS_OK)
        publish(channel, slot, &choice, choice.view.view ? NULL : &other);
    else
        state->outcome = TXS_SLOT_FAILED;
    return status;
}

// Records a bank's stages, and returns those that differ from the last draw's.
static uint64_t take_state(struct txs_channel *channel, const struct txs_draw *draw, uint32_t bank)
{
    const struct txs_pool *pool = &channel->pools[TXS_POOL_HEADERS];
    uint64_t different = 0;
    uint64_t described = 0;
    for (uint32_t slot = bank * TXS_BANK_SLOTS;
         slot < txs_min32(draw->stage_count, (bank + 1) * TXS_BANK_SLOTS); slot++) {
        const struct txs_stage *stage = &draw->stages[slot];
        described |= (uint64_t)(stage->desc || stage->sampler) << slot % TXS_BANK_SLOTS;
        if (TXS_IS_SAME(stage, &channel->stages[slot]))
            continue;
        different |= UINT64_C(1) << slot % TXS_BANK_SLOTS;
        channel->stages[slot] = *stage;
        // Among many textures, each cached binding and each summary is a cache miss. This overlaps the
        // misses.
        if (stage->header_index < pool->usable)
            __builtin_prefetch(pool->cached_bindings[stage->header_index].summary);
    }
    channel->banks[bank].enabled = enabled_stages(draw, bank);
    channel->banks[bank].described = described & channel->banks[bank].enabled;
    return different | redescribed_stages(channel, draw, bank);
}

static void count_eligible(struct txs_binder *binder, uint64_t count, bool skipped)
{
    txs_count(binder->context, TXS_COUNT_STAGES_ELIGIBLE, count);
    txs_count(binder->context, skipped ? TXS_COUNT_STAGES_SKIPPED : TXS_COUNT_STAGES_FORCED, count);
}

// When nothing else has happened, the guards' verdict on a stage that is the same still stands. This leaves
// just those stages as the bank's plain ones, and marks their textures before a lookup can evict them.
static void keep_unchanged(struct txs_channel *channel, const struct txs_draw *draw, uint32_t index,
                           bool quiet, bool skip)
{
    struct txs_bank *bank = &channel->banks[index];
    uint64_t different = take_state(channel, draw, index);
    bank->plain = quiet ? bank->plain & bank->enabled & ~different : 0;
    for (uint64_t rest = bank->plain; rest; rest &= rest - 1)
        channel->slots[first_slot(index, rest)].summary->used_tick = channel->binder->groups->tick;
    txs_count(channel->binder->context, TXS_COUNT_STAGE_CHECKS,
              (uint64_t)__builtin_popcountll(bank->enabled));
    count_eligible(channel->binder, (uint64_t)__builtin_popcountll(bank->plain), skip);
}

static enum txs_status bind_bank(struct txs_channel *channel, const struct txs_draw *draw, uint32_t index,
                                 bool skip)
{
    struct txs_binder *binder = channel->binder;
    struct txs_bank *bank = &channel->banks[index];
    uint64_t proven = bank->plain;
    bank->plain = skip ? proven | swap_textures(channel, draw, index, bank->enabled & ~proven) : 0;
    for (uint64_t rest = bank->enabled & ~bank->plain; rest; rest &= rest - 1) {
        uint32_t slot = first_slot(index, rest);
        if (!(proven & rest & -rest)) {
            enum txs_counter guard = blocking_guard(channel, slot, &draw->stages[slot]);
            if (guard == CLEAN)
                count_eligible(binder, 1, skip);
            else
                txs_count(binder->context, guard, 1);
            if (guard == CLEAN && skip) {
                channel->slots[slot].summary->used_tick = binder->groups->tick;
                bank->plain |= rest & -rest;
                continue;
            }
        }
        TXS_TRY(bind(channel, slot, &draw->stages[slot], skip));
    }
    uint64_t *changed = changed_stages(&channel->bindings, index);
    uint64_t all_changed = *changed | bank->unreported;
    bank->unreported = all_changed & ~bank->enabled;
    *changed = all_changed & bank->enabled;
    return TXS_OK;
}

void txs_channel_foresee_stages(struct txs_channel *channel, const struct txs_draw *draw)
{
    for (uint32_t bank = 0; bank * TXS_BANK_SLOTS < draw->stage_count; bank++)
        for (uint64_t rest = enabled_stages(draw, bank); rest; rest &= rest - 1)
            txs_foresee_stage(channel, &draw->stages[first_slot(bank, rest)]);
}

enum txs_status txs_channel_bind_stages(struct txs_channel *channel, const struct txs_draw *draw, bool quiet)
{
    bool skip = atomic_load_explicit(&channel->binder->policy, memory_order_relaxed) == TXS_CLEAN_STAGE_AUTO;
    uint32_t bank_count = txs_div_up32(draw->stage_count, TXS_BANK_SLOTS);
    channel->stage_count = draw->stage_count;
    for (uint32_t bank = 0; bank < bank_count; bank++)
        keep_unchanged(channel, draw, bank, quiet, skip);
    for (uint32_t bank = bank_count; bank < TXS_LENGTH(channel->banks); bank++) {
        channel->banks[bank] = (struct txs_bank){.unreported = channel->banks[bank].unreported |
                                                               *changed_stages(&channel->bindings, bank)};
        *changed_stages(&channel->bindings, bank) = 0;
    }
    for (uint32_t bank = 0; bank < bank_count; bank++)
        TXS_TRY(bind_bank(channel, draw, bank, skip));
    return TXS_OK;
}
