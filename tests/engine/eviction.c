// Budgets, and a driver that runs out of memory.
#include "scene.h"

#define SMALL_B (16 * TXS_KIB)

static struct txs_texture_desc small(uint64_t index)
{
    return rgba8(index * SMALL_B, 64, 64);
}

static void assert_holds_at_most(uint64_t size_B)
{
    cr_assert_leq(txs_cache_counter(rig.cache, TXS_COUNT_LIVE_HOST_B), size_B);
    if (rig.fake)
        cr_assert_leq(fake_stats(rig.fake).storage_B, size_B);
}

SCENE_EVERYWHERE(eviction, the_only_copy_outlives_its_texture, .cache.budget_B = 5 * TXS_MIB / 4)
{
    struct txs_texture_desc volume = with_slices(rgba8(0, 64, 64), TXS_TARGET_3D, 64, 1);
    draw_to((struct ref_output){.target = {volume, .flags = TXS_ATTACHMENT_OVERWRITES}, .is_image = true});
    for (uint64_t i = 0; i < 3000; i++)
        sample(rgba8(TXS_MIB + i * TXS_KIB, 16, 16));
    ASSERT_COST(GROUPS_EVICTED, >, 0);
    ASSERT_OK(txs_cache_set_budget(rig.cache, 1));
    ASSERT_COST(WRITTEN_BACK_B, ==, span(volume).size_B);
    sample(volume);
}

SCENE_EVERYWHERE(eviction, what_a_draw_uses_stays, .cache.budget_B = 9 * SMALL_B)
{
    guest_writes(bytes_at(0, TXS_MIB));
    for (uint64_t first = 0; first < 30; first += 10) {
        struct ref_draw crowded = {.outputs = {corner(small(60))}, .stage_count = 16, .output_count = 1};
        for (uint32_t i = 0; i < crowded.stage_count; i++)
            crowded.stages[i].desc = small(first + i);
        draw_with(crowded);
    }
    ASSERT_COST(GROUPS_EVICTED, >, 0);
    check_all_memory();
}

// Each image takes 16 KiB of guest memory and 256 KiB once decoded.
SCENE(eviction, decoded_textures_count_at_their_host_size, .fake.decodes = true,
      .cache.budget_B = 2 * TXS_MIB)
{
    struct txs_texture_desc always = texture(0, TXS_FORMAT_ASTC_8X8_UNORM, 256, 256), streamed = always;
    for (int i = 0; i < 200; i++) {
        streamed.address += SMALL_B;
        draw_with((struct ref_draw){{{always}, {streamed}}, .stage_count = 2});
        RUN(REF_FRAME);
        assert_holds_at_most(2 * TXS_MIB);
    }
    ASSERT_COST(UPLOADED_B, ==, 201 * SMALL_B);
}

SCENE(eviction, dead_entries_keep_nothing_alive)
{
    set_pool();
    uint64_t region_B = span(rgba8(0, 128, 128)).size_B;
    for (uint32_t i = 0; i < 1000; i++) {
        guest_writes(bytes_at(0, region_B));
        write_header(POOL_AT + i % POOL_ENTRIES * TXS_DESCRIPTOR_SIZE_B,
                     rgba8(0, 128 - i % 32, 128 - i / 32));
        draw_with((struct ref_draw){{{.header_index = i % POOL_ENTRIES}}, .stage_count = 1});
        RUN(REF_FRAME);
        assert_holds_at_most(16 * region_B);
    }
}

// Each texture lies a little off the one before, in memory that the guest has refilled.
static uint64_t stream_through_one_place(void)
{
    for (uint32_t i = 0; i < 100; i++) {
        guest_writes(bytes_at(0, 2 * SMALL_B));
        sample(rgba8(i % 20 * 512, 64, 64));
        RUN(REF_FRAME);
    }
    return fake_stats(rig.fake).calls[CALL_CREATE_STORAGE];
}

SCENE(eviction, a_dead_textures_storage_serves_the_next)
{
    cr_assert_leq(stream_through_one_place(), 10);
    for (uint32_t i = 0; i < 200; i++)
        RUN(REF_FRAME);
    assert_holds_at_most(txs_cache_counter(rig.cache, TXS_COUNT_LIVE_HOST_B));
}

SCENE(eviction, spares_wait_longer_once_one_was_missed)
{
    for (uint32_t i = 0; i < 40; i++) {
        guest_writes(bytes_at(0, 2 * SMALL_B));
        sample(rgba8(i % 20 * 512, 64, 64));
        for (uint32_t frame = 0; frame < 20; frame++)
            RUN(REF_FRAME);
    }
    cr_assert_leq(fake_stats(rig.fake).calls[CALL_CREATE_STORAGE], 10);
}

SCENE(eviction, spares_that_died_together_are_freed_in_turn)
{
    for (uint32_t i = 0; i < 20; i++) {
        guest_writes(bytes_at(0, SMALL_B));
        sample(rgba8(0, 64 - i, 64));
    }
    uint32_t first_count = fake_stats(rig.fake).objects;
    for (uint32_t frame = 0; frame < 100; frame++) {
        uint32_t count = fake_stats(rig.fake).objects;
        RUN(REF_FRAME);
        cr_assert_leq(count, fake_stats(rig.fake).objects + 1);
    }
    cr_assert_leq(fake_stats(rig.fake).objects + 15, first_count);
}

SCENE(eviction, a_few_spares_beside_many_live_textures_stay)
{
    sample(rgba8(TXS_MIB, 512, 512));
    for (uint32_t i = 0; i < 20; i++) {
        guest_writes(bytes_at(0, SMALL_B));
        sample(rgba8(0, 64 - i, 64));
    }
    for (uint32_t frame = 0; frame < 200; frame++)
        RUN(REF_FRAME);
    uint64_t live_B = txs_cache_counter(rig.cache, TXS_COUNT_LIVE_HOST_B);
    cr_assert_gt(fake_stats(rig.fake).storage_B, live_B + live_B / 16);
    assert_holds_at_most(live_B + live_B / 8);
}

SCENE(eviction, a_pause_frees_large_staging_but_keeps_what_small_loads_need, .memory_B = 8 * TXS_MIB)
{
    sample(small(0));
    uint64_t reserve_B = fake_stats(rig.fake).buffer_B;
    draw(rgba8(TXS_MIB, 1024, 1024));
    check_all_memory();
    uint64_t peak_B = fake_stats(rig.fake).buffer_B;
    for (uint32_t i = 0; i < 200; i++)
        RUN(REF_FRAME);
    cr_assert_geq(fake_stats(rig.fake).buffer_B, reserve_B);
    cr_assert_lt(fake_stats(rig.fake).buffer_B, peak_B);
    uint64_t made = fake_stats(rig.fake).calls[CALL_CREATE_BUFFER];
    sample(small(1));
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_CREATE_BUFFER], made);
}

SCENE(eviction, spare_storages_can_be_switched_off, .cache.disabled_shortcuts = TXS_SHORTCUT_SPARE_STORAGES)
{
    cr_assert_eq(stream_through_one_place(), 100);
}

SCENE(eviction, spares_make_way_when_the_driver_is_full, .fake.limit_B = 6 * SMALL_B)
{
    stream_through_one_place();
    sample(rgba8(TXS_MIB, 64, 6 * 64));
}

SCENE(eviction, faces_and_levels_make_no_new_storage)
{
    enum {
        CUBES = 20,
        LEVELS = 7
    };
    struct txs_texture_desc cube = with_slices(rgba8(0, 64, 64), TXS_TARGET_CUBE, 6, LEVELS);
    for (int pass = 0; pass < 2; pass++) {
        start_counting();
        for (uint64_t i = 0; i < CUBES; i++) {
            cube.address = REF_BASE + i * ref_texture_size_B(&cube);
            sample(cube);
            for (uint32_t slice = 0; slice < 6 * LEVELS; slice++)
                draw(slice_as(cube, slice / 6, slice % 6, cube.format));
        }
        ASSERT_COST(GROUPS_CREATED, ==, pass ? 0 : CUBES);
    }
    ASSERT_COST(VIEWS_CREATED, ==, 0);
    assert_nothing_moved();
}

SCENE(eviction, what_is_cheap_to_reload_goes_first)
{
    draw(small(0));
    sample(small(1));
    RUN(REF_FRAME);
    sample_into(small(2), whole(small(3), 0, 0));
    ASSERT_OK(txs_cache_set_budget(rig.cache, 4 * SMALL_B - 1));
    ASSERT_COST(GROUPS_EVICTED, >=, 1);
    ASSERT_COST(READBACKS, ==, 0);
}

SCENE(eviction, a_full_driver_means_evict_and_retry, .fake.limit_B = 3 * SMALL_B)
{
    for (uint64_t i = 0; i < 10; i++)
        draw(small(i));
    ASSERT_COST(GROUPS_EVICTED, >=, 7);
    struct ref_step too_large = {REF_DRAW,
                                 .draw = {.outputs = {corner(rgba8(0, 128, 128))}, .output_count = 1}};
    ASSERT_STATUS(rig_try(&rig, &too_large), TXS_ERR_NO_GPU_MEMORY);
    sample(small(9));
    check_all_memory();
}

SCENE(eviction, frames_leave_memory_flat, .fake.device_route = true)
{
    struct fake_stats early = {0};
    for (int frame = 0; frame < 2000; frame++) {
        guest_writes(span(small(0)));
        sample_into(small(0), whole(small(1), 0, 0));
        sample(texture(SMALL_B, TXS_FORMAT_R8_UNORM, 256, 64));
        signal_guest();
        guest_reads(bytes_at(SMALL_B, 4));
        RUN(REF_FRAME);
        if (frame == 500)
            early = fake_stats(rig.fake);
    }
    struct fake_stats late = fake_stats(rig.fake);
    cr_assert_leq(late.storage_B + late.buffer_B, early.storage_B + early.buffer_B);
}

SCENE(eviction, views_do_not_pile_up_on_a_texture_that_moves_from_address_to_address)
{
    enum {
        ADDRESSES = 4000
    };
    struct txs_texture_desc desc = ONE_PAGE;
    desc.swizzle[0] = TXS_SWIZZLE_ONE;
    guest_writes(span(ONE_PAGE));
    for (uint64_t i = 0; i < ADDRESSES; i++) {
        const struct txs_binding *binding;
        desc.address = (TXS_SPACE_B / 2) + i * PAGE_B;
        ASSERT_OK(txs_space_map(rig.space, bytes_at(desc.address, PAGE_B), 0, TXS_KIND_PITCH));
        ASSERT_OK(txs_find_texture(rig.channel, &desc, &binding));
        ASSERT_OK(txs_space_unmap(rig.space, bytes_at(desc.address, PAGE_B)));
    }
    cr_assert_lt(fake_stats(rig.fake).objects, ADDRESSES / 2);
    sample(ONE_PAGE);
}
