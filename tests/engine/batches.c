// Small slices that load together.
#include "crowd.h"
#include "scene.h"

#include <stdlib.h>

#define ARRAY with_slices(rgba8(0, 64, 64), TXS_TARGET_2D_ARRAY, 16, 1)

SCENE(batches, neighbouring_layers_share_one_upload)
{
    sample(ARRAY);
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_UPLOAD], 1);
}

static uint32_t parts_taken;

static enum txs_status count_parts(void *user, const struct txs_upload_part *parts, uint32_t count)
{
    (void)user;
    (void)parts;
    parts_taken += count;
    return TXS_OK;
}

// Loads a mip chain through a second cache, and returns how many parts came by `upload_parts`.
static uint32_t count_parts_through(const struct txs_backend *backend)
{
    struct txs_cache_params params = {
        .struct_size = sizeof params, .memory = rig.guest.memory, .backend = backend};
    txs_channel_destroy(&rig.channel);
    txs_cache_destroy(&rig.cache);
    ASSERT_OK(txs_cache_create(&params, &rig.cache));
    ASSERT_OK(txs_channel_create(rig.cache, rig.space, &rig.channel));
    struct txs_texture_desc chain = with_slices(rgba8(0, 64, 64), TXS_TARGET_2D, 1, 4);
    parts_taken = 0;
    bind_unchecked(&chain, 0);
    return parts_taken;
}

SCENE(batches, a_copied_table_goes_without_the_later_commands, .one_context = true)
{
    struct txs_backend table = rig.gpu->backend;
    table.ops.upload_parts = count_parts;
    table.ops.origin = &table.ops;
    struct txs_backend copy = table;
    cr_assert_eq(count_parts_through(&table), 4);
    cr_assert_eq(count_parts_through(&copy), 0);
    copy.ops.origin = NULL;
    cr_assert_eq(count_parts_through(&copy), 4);
}

SCENE(batches, can_be_switched_off, .cache.disabled_shortcuts = TXS_SHORTCUT_BATCHES)
{
    sample(ARRAY);
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_UPLOAD], ARRAY.layers);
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

SCENE_EVERYWHERE(batches, small_levels_may_load_before_the_top_one)
{
    struct txs_texture_desc array = with_slices(rgba8(0, 128, 128), TXS_TARGET_2D_ARRAY, 5, 3);
    guest_writes(span(array));
    sample(array);
}

// More than one batch.
SCENE_EVERYWHERE(batches, a_large_array_of_small_layers, .memory_B = 8 * TXS_MIB, .cache.tiling_threads = 3)
{
    struct txs_texture_desc array = with_slices(rgba8(0, 128, 128), TXS_TARGET_2D_ARRAY, 70, 2);
    guest_writes(span(array));
    draw(slice_as(array, 0, 33, TXS_FORMAT_R32_UINT));
    sample(array);
}

// The helpers share a batch of a whole chain, and then a reload of most of its top level.
SCENE_EVERYWHERE(batches, a_large_texture_is_untiled_by_several_threads, .memory_B = 16 * TXS_MIB,
                 .cache.tiling_threads = 3)
{
    struct txs_texture_desc chain = with_slices(rgba8(0, 1500, 1100), TXS_TARGET_2D, 1, 3);
    guest_writes(span(chain));
    sample(chain);
    gpu_writes(bytes_at(TXS_MIB, 5 * TXS_MIB));
    sample(chain);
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
    // A software renderer would not take the device route by itself.
    setenv("TEXSYNC_TEST_ROUTES", "device-route", false);
    scene_run(&(struct setup){.name = "random_crowds", .gl = true}, play_crowds);
}
