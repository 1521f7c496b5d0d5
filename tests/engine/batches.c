// Small slices that load together, and ahead of their use.
#include "crowd.h"
#include "scene.h"

#include <stdlib.h>

#define CROWD 16
#define MEMBER_B 0x4000
#define MEMBER(index) rgba8((uint64_t)(index)*MEMBER_B, 64, 64)
#define ALL_MEMBERS bytes_at(0, CROWD *MEMBER_B)

static uint64_t calls(enum call call)
{
    return fake_stats(rig.fake).calls[call];
}

static void play_frames(int count, uint32_t sampled)
{
    for (int frame = 0; frame < count; frame++) {
        guest_writes(ALL_MEMBERS);
        for (uint32_t i = 0; i < sampled; i++)
            sample(MEMBER(i));
        RUN(REF_FRAME);
    }
}

SCENE(batches, textures_that_were_rewritten_together_share_one_upload, .fake.device_route = true)
{
    play_frames(2, CROWD);
    uint64_t before = calls(CALL_UPLOAD);
    start_counting();
    play_frames(1, CROWD);
    cr_assert_eq(calls(CALL_UPLOAD) - before, 1);
    ASSERT_COST(UPLOADED_B, ==, CROWD * MEMBER_B);
    ASSERT_COST(PAGE_TESTS, ==, 1);
}

SCENE(batches, loading_ahead_can_be_switched_off, .cache.disabled_shortcuts = TXS_SHORTCUT_LOAD_AHEAD)
{
    play_frames(2, CROWD);
    start_counting();
    play_frames(1, 1);
    ASSERT_COST(UPLOADED_B, ==, MEMBER_B);
}

SCENE(batches, loading_ahead_stops_with_the_use)
{
    play_frames(2, CROWD);
    play_frames(1, 1);
    start_counting();
    play_frames(3, 1);
    ASSERT_COST(UPLOADED_B, ==, 3 * MEMBER_B);
}

SCENE(batches, a_texture_is_loaded_ahead_once_in_a_frame)
{
    play_frames(2, CROWD);
    start_counting();
    for (uint32_t i = 0; i < CROWD; i++) {
        guest_writes(ALL_MEMBERS);
        sample(MEMBER(i));
    }
    ASSERT_COST(UPLOADED_B, <, 2 * CROWD * MEMBER_B);
}

SCENE(batches, loading_ahead_reads_nothing_back)
{
    play_frames(2, CROWD);
    guest_writes(ALL_MEMBERS);
    draw(rgba8(MEMBER_B, 16, 16));
    start_counting();
    sample(MEMBER(0));
    ASSERT_COST(READBACKS, ==, 0);
    sample(MEMBER(1));
}

SCENE(batches, a_full_gpu_needs_no_carrier, .fake.device_route = true, .fake.limit_B = 2 * CROWD * MEMBER_B)
{
    play_frames(4, CROWD);
    cr_assert_eq(calls(CALL_COPY), 0);
    ASSERT_COST(GROUPS_EVICTED, ==, 0);
}

SCENE(batches, an_idle_carrier_is_freed, .fake.device_route = true)
{
    play_frames(3, CROWD);
    cr_assert_gt(fake_stats(rig.fake).storage_B, txs_cache_counter(rig.cache, TXS_COUNT_LIVE_HOST_B));
    RUN(REF_FRAME, .source = 200);
    gpu_reads(ALL_MEMBERS);
    draw(MEMBER(0));
    check_all_memory();
    cr_assert_eq(fake_stats(rig.fake).storage_B, txs_cache_counter(rig.cache, TXS_COUNT_LIVE_HOST_B));
}

SCENE(batches, a_volume_reloads_only_what_it_lost)
{
    struct txs_texture_desc volume = with_slices(rgba8(0, 64, 64), TXS_TARGET_3D, 16, 1);
    volume.block_height_log2 = 0;
    volume.block_depth_log2 = 4;
    sample(volume);
    gpu_writes(bytes_at(PAGE_B, 4));
    start_counting();
    sample(volume);
    ASSERT_COST(UPLOADED_B, ==, PAGE_B);
}

// A batch takes the narrowest levels first. On NVIDIA that needs the backend's top-level-first.
SCENE_EVERYWHERE(batches, small_levels_may_load_before_the_top_one)
{
    struct txs_texture_desc array = with_slices(rgba8(0, 128, 128), TXS_TARGET_2D_ARRAY, 5, 3);
    guest_writes(span(array));
    sample(array);
}

// More than one batch, on several threads.
SCENE_EVERYWHERE(batches, a_large_array_of_small_layers, .memory_B = 8 * TXS_MIB, .cache.tiling_threads = 3)
{
    struct txs_texture_desc array = with_slices(rgba8(0, 128, 128), TXS_TARGET_2D_ARRAY, 70, 2);
    guest_writes(span(array));
    draw(slice_as(array, 0, 33, TXS_FORMAT_R32_UINT));
    sample(array);
}

static void play_crowds(void)
{
    for (uint64_t seed = 1; (double)seed <= 40 * test_scale(); seed++) {
        struct ref_program program = crowd_generate(seed);
        for (const struct ref_step *step = program.steps; step < program.steps + program.count; step++)
            if (ref_is_defined(&rig.model, step))
                run(*step);
        free(program.steps);
        ASSERT_OK(txs_cache_flush_all(rig.cache));
        ASSERT_OK(txs_cache_reset(rig.cache));
    }
}

SCENE_AGAIN(batches, random_crowds, play_crowds, .fake.decodes = true)
SCENE_AGAIN(batches, random_crowds_on_the_device, play_crowds, .fake.device_route = true, .fake.seed = 1)

Test(batches_gl, random_crowds)
{
    // A software renderer would take no carriers.
    setenv("TEXSYNC_TEST_ROUTES", "device-route", false);
    scene_run(&(struct setup){.name = "random_crowds", .gl = true}, play_crowds);
}
