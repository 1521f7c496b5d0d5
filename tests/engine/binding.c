// Pools and the clean-stage shortcut.
#include "scene.h"

#include <string.h>

#define SUBJECT rgba8(0, 64, 64)
#define OTHER rgba8(TXS_MIB, 64, 64)
#define FAR (2 * TXS_MIB)

// Binds the stage beside one that differs each time, so that the stage loop is entered.
static void bind_beside_a_change(struct ref_stage stage)
{
    static uint64_t turn;
    draw_with(
        (struct ref_draw){.stages = {stage, {rgba8(FAR + turn++ % 2 * PAGE_B, 8, 8)}}, .stage_count = 2});
}

// Leaves the counters showing one bind of a stage that has settled.
static void settle(struct ref_stage stage)
{
    for (int i = 0; i < 3; i++) {
        start_counting();
        bind_beside_a_change(stage);
    }
}

static void settle_clean(struct ref_stage stage)
{
    guest_writes(bytes_at(0, FAR));
    settle(stage);
    ASSERT_COST(STAGE_CHECKS, ==, 2);
    ASSERT_COST(STAGES_ELIGIBLE, ==, 1);
}

// The stage beside the subject always fails the first guard.
static void assert_rejected_by(enum txs_counter guard, struct ref_stage stage)
{
    start_counting();
    bind_beside_a_change(stage);
    ASSERT_COST(STAGES_ELIGIBLE, ==, 0);
    for (enum txs_counter other = TXS_COUNT_GUARD_STATE; other <= TXS_COUNT_GUARD_OVERLAP; other++)
        cr_assert_eq(cost(other), (uint64_t)(other == guard) + (other == TXS_COUNT_GUARD_STATE),
                     "%s is %" PRIu64, txs_counter_name(other), cost(other));
}

static struct ref_stage pooled(uint32_t index, struct txs_texture_desc desc)
{
    set_pool();
    write_header(POOL_AT + index * TXS_DESCRIPTOR_SIZE_B, desc);
    return (struct ref_stage){.header_index = index};
}

SCENE(binding, an_unchanged_draw_does_not_enter_the_stage_loop)
{
    struct ref_draw same = {
        {{SUBJECT}, pooled(1, OTHER)}, {corner(rgba8(FAR, 64, 64))}, .stage_count = 2, .output_count = 1};
    draw_with(same);
    draw_with(same);
    start_counting();
    draw_with(same);
    ASSERT_COST(DRAWS, ==, 1);
    ASSERT_COST(SLOW_BINDS, ==, 0);
    cr_assert_eq(rig.bindings->changed_stages | rig.bindings->changed_targets, 0);
}

SCENE(binding, a_clean_stage_keeps_its_binding)
{
    settle_clean((struct ref_stage){SUBJECT});
    ASSERT_COST(STAGES_SKIPPED, ==, 1);
    ASSERT_COST(HASHED_B, ==, 0);
    assert_nothing_moved();
    cr_assert_eq(rig.bindings->changed_stages, 2);
}

SCENE(binding, the_policy_takes_effect_at_the_next_bind)
{
    settle_clean((struct ref_stage){SUBJECT});
    ASSERT_OK(txs_set_clean_stage_policy(rig.cache, TXS_CLEAN_STAGE_DISABLED));
    start_counting();
    bind_beside_a_change((struct ref_stage){SUBJECT});
    ASSERT_COST(STAGES_FORCED, ==, 1);
    ASSERT_COST(STAGES_SKIPPED, ==, 0);
    cr_assert_eq(rig.bindings->changed_stages, 2);
    ASSERT_OK(txs_set_clean_stage_policy(rig.cache, TXS_CLEAN_STAGE_AUTO));
    bind_beside_a_change((struct ref_stage){SUBJECT});
    ASSERT_COST(STAGES_SKIPPED, ==, 1);
    ASSERT_COST(STAGES_ELIGIBLE, ==, 2);
}

SCENE(guards, another_description)
{
    settle_clean((struct ref_stage){SUBJECT});
    assert_rejected_by(TXS_COUNT_GUARD_STATE, (struct ref_stage){OTHER});
}

SCENE(guards, a_dummy)
{
    set_pool();
    settle((struct ref_stage){.header_index = 1});
    assert_rejected_by(TXS_COUNT_GUARD_DUMMY, (struct ref_stage){.header_index = 1});
}

SCENE(guards, a_rewritten_header)
{
    struct ref_stage stage = pooled(1, SUBJECT);
    settle_clean(stage);
    write_header(POOL_AT + TXS_DESCRIPTOR_SIZE_B, OTHER);
    assert_rejected_by(TXS_COUNT_GUARD_DESCRIPTOR, stage);
}

SCENE(guards, a_pool_that_moved_behind_its_address)
{
    struct ref_stage stage = pooled(0, SUBJECT);
    write_header(POOL_AT + PAGE_B, OTHER);
    settle_clean(stage);
    remap(bytes_at(POOL_AT, PAGE_B), POOL_AT + PAGE_B);
    assert_rejected_by(TXS_COUNT_GUARD_DESCRIPTOR, stage);
}

SCENE(guards, a_rewritten_sampler)
{
    enum {
        CLAMP_U_TO_EDGE = 2
    };
    ASSERT_OK(txs_channel_set_pool(rig.channel, TXS_POOL_SAMPLERS, REF_BASE + POOL_AT, 1));
    rig.sampler_index = 0;
    settle_clean((struct ref_stage){SUBJECT});
    cr_assert_eq(fake_sampler(rig.fake, rig.bindings->samplers[0]).wrap[0], TXS_WRAP_REPEAT);
    RUN(REF_GUEST_WRITE, .range = {POOL_AT, 1}, .is_literal = true, .literal = {CLAMP_U_TO_EDGE});
    assert_rejected_by(TXS_COUNT_GUARD_DESCRIPTOR, (struct ref_stage){SUBJECT});
    cr_assert_eq(fake_sampler(rig.fake, rig.bindings->samplers[0]).wrap[0], TXS_WRAP_CLAMP_TO_EDGE);
    cr_assert(rig.bindings->changed_stages & 1);
}

SCENE(guards, texels_that_moved_behind_their_address)
{
    settle_clean((struct ref_stage){SUBJECT});
    remap(bytes_at(PAGE_B, PAGE_B), TXS_MIB);
    assert_rejected_by(TXS_COUNT_GUARD_MAPPING, (struct ref_stage){SUBJECT});
}

SCENE(guards, dirty_pages)
{
    settle_clean((struct ref_stage){SUBJECT});
    guest_writes(bytes_at(PAGE_B, 4));
    assert_rejected_by(TXS_COUNT_GUARD_PAGES, (struct ref_stage){SUBJECT});
}

// Leaves the first channel's bindings as they are.
static void on_another_channel(void (*use)(struct txs_texture_desc desc), struct txs_texture_desc desc)
{
    struct txs_channel *first = rig.channel;
    uint64_t bound[REF_LENGTH(rig.bound)];
    memcpy(bound, rig.bound, sizeof bound);
    memset(rig.bound, 0, sizeof bound);
    ASSERT_OK(txs_channel_create(rig.cache, rig.space, &rig.channel));
    use(desc);
    txs_channel_destroy(&rig.channel);
    rig.channel = first;
    memcpy(rig.bound, bound, sizeof bound);
}

SCENE(guards, dirty_pages_that_another_texture_has_tested)
{
    settle_clean((struct ref_stage){SUBJECT});
    guest_writes(bytes_at(PAGE_B, 4));
    on_another_channel(sample, texture(0, TXS_FORMAT_R8_UNORM, 256, 64));
    assert_rejected_by(TXS_COUNT_GUARD_PAGES, (struct ref_stage){SUBJECT});
}

SCENE(guards, an_entry_whose_upload_failed)
{
    settle_clean((struct ref_stage){SUBJECT});
    guest_writes(span(SUBJECT));
    fake_fail_call(rig.fake, 1, TXS_ERR_BACKEND);
    ASSERT_STATUS(rig_try(&rig, &(struct ref_step){REF_DRAW, .draw = {{{SUBJECT}}, .stage_count = 1}}),
                  TXS_ERR_BACKEND);
    ASSERT_COST(BIND_FAILURES, ==, 1);
    assert_rejected_by(TXS_COUNT_GUARD_ENTRY_DIRTY, (struct ref_stage){SUBJECT});
}

SCENE(guards, a_render_target)
{
    draw(SUBJECT);
    settle((struct ref_stage){SUBJECT});
    assert_rejected_by(TXS_COUNT_GUARD_RENDER_TARGET, (struct ref_stage){SUBJECT});
}

SCENE(guards, an_overlapping_writer, .fake.device_route = true)
{
    settle_clean((struct ref_stage){SUBJECT});
    on_another_channel(draw, texture(PAGE_B, TXS_FORMAT_R8_UNORM, 64, 8));
    assert_rejected_by(TXS_COUNT_GUARD_OVERLAP, (struct ref_stage){SUBJECT});
}

static void test_pages_once(void)
{
    settle_clean((struct ref_stage){SUBJECT});
    uint64_t for_the_neighbour = cost(TXS_COUNT_PAGE_TESTS);
    guest_writes(bytes_at(0, 4));
    start_counting();
    bind_beside_a_change((struct ref_stage){SUBJECT});
    ASSERT_COST(PAGE_TESTS, ==, for_the_neighbour + 1);
    ASSERT_COST(UPLOADS, ==, 1);
}

SCENE_AGAIN(binding, dirty_pages_are_tested_once, test_pages_once)
SCENE_AGAIN(binding, and_once_under_the_disabled_policy, test_pages_once, .policy = TXS_CLEAN_STAGE_DISABLED)

SCENE(binding, a_disabled_stage_keeps_its_dirtiness)
{
    struct ref_draw both = {{{SUBJECT}, {OTHER}}, .stage_count = 2};
    draw_with(both);
    guest_writes(span(SUBJECT));
    start_counting();
    both.disabled_stages = 1;
    draw_with(both);
    draw_with(both);
    ASSERT_COST(UPLOADS, ==, 0);
    both.disabled_stages = 0;
    draw_with(both);
    ASSERT_COST(UPLOADED_B, ==, span(SUBJECT).size_B);
}

SCENE_EVERYWHERE(binding, red_turns_green_behind_an_unchanged_handle)
{
    struct ref_stage stage = pooled(1, rgba8(0, 1, 1));
    RUN(REF_GUEST_WRITE, .range = {0, 4}, .is_literal = true, .literal = {255, 0, 0, 255});
    settle(stage);
    txs_object red = rig.bindings->textures[0]->object;
    RUN(REF_GUEST_WRITE, .range = {0, 4}, .is_literal = true, .literal = {0, 255, 0, 255});
    bind_beside_a_change(stage);
    cr_assert_eq(rig.bindings->textures[0]->object, red);
}

SCENE_EVERYWHERE(binding, a_slot_that_sat_out_a_draw_follows_the_pool)
{
    guest_writes(bytes_at(0, FAR));
    struct ref_draw both = {{pooled(1, SUBJECT), pooled(2, OTHER)}, .stage_count = 2};
    write_header(POOL_AT + PAGE_B + TXS_DESCRIPTOR_SIZE_B, rgba8(0x10000, 32, 32));
    write_header(POOL_AT + PAGE_B + 2 * TXS_DESCRIPTOR_SIZE_B, rgba8(0x20000, 16, 16));
    draw_with(both);
    RUN(REF_SET_POOL, .range = {REF_BASE + POOL_AT + PAGE_B, PAGE_B});
    draw_with((struct ref_draw){{both.stages[0]}, .stage_count = 1});
    draw_with(both);
}

// Entries that are not bound keep their cached bindings while other pages of the pool are written. This pool
// starts in the middle of a page, so each page of entries lies on two of memory.
SCENE(binding, an_unbound_entry_follows_each_write_to_its_page)
{
    const uint64_t pool_at = POOL_AT + PAGE_B / 2;
    const uint32_t indices[] = {0, 63, 64, 127, 128, 300, 1000};
    uint32_t widths_px[TXS_LENGTH(indices)];
    RUN(REF_SET_POOL, .range = {REF_BASE + pool_at, 1024 * TXS_DESCRIPTOR_SIZE_B});
    for (uint32_t turn = 0; turn < 3 * TXS_LENGTH(indices); turn++) {
        uint32_t written = turn % TXS_LENGTH(indices);
        widths_px[written] = 16 + turn;
        write_header(pool_at + indices[written] * TXS_DESCRIPTOR_SIZE_B,
                     rgba8(turn * 4 * PAGE_B, widths_px[written], 16));
        for (uint32_t i = 0; i <= turn && i < TXS_LENGTH(indices); i++)
            cr_assert_eq(bind_unchecked(NULL, indices[i])->width_px, widths_px[i]);
    }
}

SCENE_EVERYWHERE(binding, a_pool_may_be_filled_by_the_gpu)
{
    guest_writes(bytes_at(0, FAR));
    struct ref_stage stage = pooled(0, SUBJECT);
    write_header(FAR, OTHER);
    bind_beside_a_change(stage);
    // A draw to another row leaves the new header in a texture, so that the copy starts on the GPU.
    struct txs_texture_desc staging = pitch_rgba8(FAR, 16, 2);
    draw_to((struct ref_output){.target = {staging}, .rect = {0, 1, 4, 1}});
    copy_slice(pitch_rgba8(POOL_AT, 16, 2), staging);
    bind_beside_a_change(stage);
}

SCENE(binding, junk_gives_a_dummy_and_a_reason)
{
    set_pool();
    write_header(POOL_AT, SUBJECT);
    RUN(REF_GUEST_WRITE, .range = {POOL_AT, 1}, .is_literal = true, .literal = {0x7f});
    draw_with((struct ref_draw){
        {{.header_index = 0}, {.header_index = 1}, {.header_index = POOL_ENTRIES}, {SUBJECT}},
        .stage_count = 4});
    cr_assert_eq(rig.bindings->textures[0]->reason, TXS_ERR_FORMAT);
    cr_assert_eq(rig.bindings->textures[2]->reason, TXS_ERR_INDEX);
    cr_assert(rig.logged[TXS_ERR_FORMAT] && rig.logged[TXS_ERR_INDEX]);
}

SCENE_EVERYWHERE(binding, excess_levels_and_address_zero_are_tolerated)
{
    guest_writes(bytes_at(0, FAR));
    struct txs_texture_desc nowhere = SUBJECT;
    nowhere.address = 0;
    struct ref_stage stage = pooled(1, with_slices(SUBJECT, TXS_TARGET_2D, 1, 12));
    draw_with((struct ref_draw){{stage}, .stage_count = 1});
    write_header(POOL_AT + TXS_DESCRIPTOR_SIZE_B, nowhere);
    cr_assert(bind_unchecked(NULL, 1)->object);
}

SCENE(binding, a_buffer_texture_is_a_range_and_a_format)
{
    struct txs_texture_desc buffer = {REF_BASE + 4, TXS_FORMAT_R32_SFLOAT, TXS_TARGET_BUFFER,
                                      .width_px = 100000, .height_px = 1};
    for (int again = 0; again < 2; again++, buffer.address += TXS_MIB) {
        const struct txs_binding *binding = bind_unchecked(&buffer, 0);
        cr_assert(!binding->object && binding->reason == TXS_OK && binding->format == buffer.format);
        cr_assert(binding->buffer.address == buffer.address && binding->buffer.size_B == 400000);
        cr_assert_eq(rig.bindings->changed_stages, 1);
    }
    ASSERT_COST(GROUPS_CREATED, ==, 0);
}

SCENE(binding, a_view_has_the_descriptions_swizzle)
{
    static const uint8_t swizzle[] = {TXS_SWIZZLE_B, TXS_SWIZZLE_ONE, TXS_SWIZZLE_R, TXS_SWIZZLE_ZERO};
    struct txs_texture_desc swizzled = SUBJECT;
    memcpy(swizzled.swizzle, swizzle, sizeof swizzle);
    draw(SUBJECT);
    draw_with((struct ref_draw){{{SUBJECT}, {swizzled}}, .stage_count = 2});
    cr_assert_arr_eq(fake_view(rig.fake, rig.bindings->textures[1]->object).swizzle, swizzle, sizeof swizzle);
    cr_assert_neq(rig.bindings->textures[0]->object, rig.bindings->textures[1]->object);
    assert_nothing_moved();
}

SCENE(binding, address_spaces_share_the_cache)
{
    draw(SUBJECT);
    struct txs_space *moved;
    ASSERT_OK(txs_space_create(rig.guest.memory, &moved));
    ASSERT_OK(txs_space_map(moved, bytes_at(REF_BASE, TXS_MIB), TXS_MIB, TXS_KIND_BLOCK_LINEAR));
    ASSERT_OK(txs_space_map(moved, bytes_at(REF_BASE + TXS_MIB, TXS_MIB), 0, TXS_KIND_BLOCK_LINEAR));
    sample(SUBJECT);
    ASSERT_OK(txs_channel_set_space(rig.channel, moved));
    txs_space_destroy(&moved);
    ref_map(&rig.model.memory, bytes_at(REF_BASE, TXS_MIB), TXS_MIB);
    ref_map(&rig.model.memory, bytes_at(REF_BASE + TXS_MIB, TXS_MIB), 0);
    sample(SUBJECT);
    start_counting();
    sample(OTHER);
    ASSERT_COST(GROUPS_CREATED, ==, 0);
    assert_nothing_moved();
}

SCENE(binding, short_writes_follow_the_mapping_and_the_space)
{
    const struct txs_range line = bytes_at(PAGE_B - 8, 16);
    gpu_writes(line);
    remap(bytes_at(PAGE_B, PAGE_B), 5 * PAGE_B);
    gpu_writes(line);
    remap(bytes_at(0, 2 * PAGE_B), 8 * PAGE_B);
    gpu_writes(line);
    // Two new spaces have the same generation.
    for (uint64_t backing = TXS_MIB; backing <= 2 * TXS_MIB; backing += TXS_MIB) {
        struct txs_space *space;
        ASSERT_OK(txs_space_create(rig.guest.memory, &space));
        ASSERT_OK(txs_space_map(space, bytes_at(REF_BASE, TXS_MIB), backing, TXS_KIND_BLOCK_LINEAR));
        ASSERT_OK(txs_channel_set_space(rig.channel, space));
        txs_space_destroy(&space);
        ref_map(&rig.model.memory, bytes_at(REF_BASE, TXS_MIB), backing);
        gpu_writes(line);
    }
    check_all_memory();
}

static float anisotropy_of(struct txs_texture_desc desc, struct txs_sampler_desc sampler)
{
    const struct txs_stage stage = {&desc, .sampler = &sampler};
    ASSERT_OK(txs_prepare_draw(rig.channel, &(struct txs_draw){&stage, .stage_count = 1}, &rig.bindings));
    return fake_sampler(rig.fake, rig.bindings->samplers[0]).max_anisotropy;
}

SCENE(binding, anisotropy_is_forced_only_where_it_is_harmless)
{
    const struct txs_texture_desc mipped = with_slices(rgba8(0, 64, 64), TXS_TARGET_2D, 1, 7);
    const struct txs_sampler_desc trilinear = {.min_filter = TXS_FILTER_LINEAR,
                                               .mag_filter = TXS_FILTER_LINEAR,
                                               .mip_filter = TXS_MIP_LINEAR,
                                               .max_lod = 15,
                                               .max_anisotropy = 2};
    struct txs_sampler_desc nearest = trilinear;
    nearest.mag_filter = TXS_FILTER_NEAREST;
    cr_assert_eq(anisotropy_of(mipped, trilinear), 2);
    ASSERT_OK(txs_set_anisotropy(rig.cache, 16));
    cr_assert_eq(anisotropy_of(mipped, trilinear), 16);
    cr_assert(rig.bindings->changed_stages == 1 && rig.bindings->lookups[0].sampler->max_anisotropy == 2);
    cr_assert_eq(anisotropy_of(mipped, nearest), 2);
    cr_assert_eq(anisotropy_of(rgba8(TXS_MIB, 64, 64), trilinear), 2);
    ASSERT_OK(txs_set_anisotropy(rig.cache, 0));
    cr_assert_eq(anisotropy_of(mipped, trilinear), 2);
    ASSERT_STATUS(txs_set_anisotropy(rig.cache, 17), TXS_ERR_ARGUMENT);
}

SCENE(binding, a_swizzle_that_spells_out_missing_components_needs_no_view)
{
    struct txs_texture_desc desc = texture(0, TXS_FORMAT_BC5_UNORM, 64, 64);
    memcpy(desc.swizzle, (uint8_t[]){TXS_SWIZZLE_R, TXS_SWIZZLE_G, TXS_SWIZZLE_ZERO, TXS_SWIZZLE_ONE}, 4);
    bind_unchecked(&desc, 0);
    ASSERT_COST(VIEWS_CREATED, ==, 0);
    desc.swizzle[3] = TXS_SWIZZLE_ZERO;
    bind_unchecked(&desc, 0);
    ASSERT_COST(VIEWS_CREATED, ==, 1);
}
