// Wrong calls get an error, and lose nothing.
#include "scene.h"

#include <texsync/host.h>

#define TARGET rgba8(0, 64, 64)

static void ignore(void *user, enum txs_status status)
{
    (void)user;
    (void)status;
}

// Makes every call that takes a cache or a channel, with good arguments otherwise.
static void assert_all_calls_give(enum txs_status status, struct txs_cache *cache,
                                  struct txs_channel *channel)
{
    struct txs_texture_desc desc = TARGET;
    struct txs_engine_image image = ref_slice_image(&desc, 0, 0);
    struct txs_range range = {REF_BASE, 4};
    struct txs_action action = {ignore, NULL};
    const struct txs_binding *binding;
    struct txs_channel *second;
    uint32_t word = 0;
    const enum txs_status results[] = {
        txs_cache_end_frame(cache),
        txs_cache_set_budget(cache, 1),
        txs_cache_flush_all(cache),
        txs_cache_reset(cache),
        txs_signal(cache, NULL),
        txs_sync_wait(cache, 1, 0),
        txs_sync_defer(cache, 1, action),
        txs_pump(cache),
        txs_set_idle(cache, true),
        txs_syncpoint_increment(cache, 0),
        txs_syncpoint_read(cache, 0, &word),
        txs_syncpoint_wait(cache, 0, 1, 0),
        txs_syncpoint_notify(cache, 0, 1, action),
        txs_syncpoint_acquire(cache, 0, 1),
        txs_barrier(cache),
        txs_set_clean_stage_policy(cache, TXS_CLEAN_STAGE_AUTO),
        txs_flush(cache, bytes_at(0, 4)),
        txs_copy_to_buffer(cache, bytes_at(0, 4), &(struct txs_host_buffer){.buffer = TXS_HOST_BUFFER | 1}),
        txs_frame_acquire(cache, &desc, &(struct txs_frame){0}),
        txs_frame_release(cache, 1),
        txs_explain(cache, 0, &(struct txs_explanation){0}),
        txs_channel_create(cache, rig.space, &second),
        txs_channel_set_space(channel, rig.space),
        txs_channel_set_pool(channel, TXS_POOL_HEADERS, REF_BASE, 1),
        txs_channel_peek(channel, 0, &(struct txs_texture_desc){0}),
        txs_prepare_draw(channel, &(struct txs_draw){0}, &rig.bindings),
        txs_find_texture(channel, &desc, &binding),
        txs_gpu_read(channel, range, &word),
        txs_gpu_write(channel, range, &word),
        txs_clear(channel, &(struct txs_clear_desc){{desc}, .width_px = 1, .height_px = 1}),
        txs_copy(channel, &(struct txs_copy_desc){image, image, .width_el = 1, .height_el = 1}),
        txs_copy_linear(channel, REF_BASE, REF_BASE + 4, 4),
        txs_upload(channel, &image, &(struct txs_rect){0, 0, 4, 1}, &word, 4),
        txs_blit(channel, &(struct txs_blit_desc){image, image, desc.format, desc.format, .width_el = 1,
                                                  .height_el = 1}),
        txs_semaphore_release(channel, &(struct txs_release){.address = REF_BASE}),
        txs_semaphore_acquire(channel, REF_BASE, TXS_ACQUIRE_EQUAL, 0),
    };
    for (size_t i = 0; i < REF_LENGTH(results); i++)
        cr_expect_eq(results[i], status, "call %zu gave '%s'", i, txs_status_text(results[i]));
}

SCENE(misuse, a_null_cache_or_channel)
{
    assert_all_calls_give(TXS_ERR_ARGUMENT, NULL, NULL);
    txs_cache_stop(NULL);
    txs_cache_destroy(NULL);
    txs_channel_destroy(NULL);
    cr_assert_eq(txs_cache_counter(NULL, TXS_COUNT_DRAWS), 0);
    cr_assert_not(txs_is_newer_on_gpu(NULL, bytes_at(0, 1)));
}

SCENE(misuse, calls_after_stop)
{
    draw(TARGET);
    txs_cache_stop(rig.cache);
    txs_cache_stop(rig.cache);
    assert_all_calls_give(TXS_ERR_STOPPED, rig.cache, rig.channel);
    txs_channel_destroy(&rig.channel);
    txs_cache_destroy(&rig.cache);
    static const uint8_t untouched[64 * 64 * 4];
    cr_assert_arr_eq(rig.guest.bytes, untouched, sizeof untouched);
}

SCENE(misuse, other_null_arguments)
{
    struct txs_texture_desc desc = TARGET;
    struct txs_cache *cache;
    struct txs_channel *channel;
    const struct txs_binding *binding;
    const enum txs_status results[] = {
        txs_cache_create(NULL, &cache),
        txs_cache_create(&(struct txs_cache_params){.memory = rig.guest.memory}, &cache),
        txs_cache_create(&(struct txs_cache_params){.backend = &rig.gpu->backend}, &cache),
        txs_channel_create(rig.cache, NULL, &channel),
        txs_channel_create(rig.cache, rig.space, NULL),
        txs_channel_set_space(rig.channel, NULL),
        txs_channel_peek(rig.channel, 0, NULL),
        txs_prepare_draw(rig.channel, NULL, &rig.bindings),
        txs_prepare_draw(rig.channel, &(struct txs_draw){0}, NULL),
        txs_prepare_draw(rig.channel, &(struct txs_draw){.stage_count = 1}, &rig.bindings),
        txs_prepare_draw(rig.channel, &(struct txs_draw){.image_count = 1}, &rig.bindings),
        txs_prepare_draw(rig.channel, &(struct txs_draw){.color_count = 1}, &rig.bindings),
        txs_find_texture(rig.channel, NULL, &binding),
        txs_find_texture(rig.channel, &desc, NULL),
        txs_gpu_read(rig.channel, bytes_at(REF_BASE, 4), NULL),
        txs_gpu_write(rig.channel, bytes_at(REF_BASE, 4), NULL),
        txs_clear(rig.channel, NULL),
        txs_sync_defer(rig.cache, 0, (struct txs_action){0}),
        txs_syncpoint_notify(rig.cache, 0, 0, (struct txs_action){0}),
        txs_syncpoint_read(rig.cache, 0, NULL),
        txs_copy_to_buffer(rig.cache, bytes_at(0, 4), NULL),
        txs_frame_acquire(rig.cache, NULL, &(struct txs_frame){0}),
        txs_frame_acquire(rig.cache, &desc, NULL),
        txs_explain(rig.cache, 0, NULL),
    };
    for (size_t i = 0; i < REF_LENGTH(results); i++)
        cr_expect_eq(results[i], TXS_ERR_ARGUMENT, "call %zu gave '%s'", i, txs_status_text(results[i]));
}

SCENE(misuse, a_second_cache_on_one_memory)
{
    struct txs_cache *second = NULL;
    struct gpu *gpu = fake_gpu(fake_open(&rig.setup.fake, true, &rig.verdict));
    ASSERT_STATUS(
        txs_cache_create(&(struct txs_cache_params){.memory = rig.guest.memory, .backend = &gpu->backend},
                         &second),
        TXS_ERR_ARGUMENT);
    gpu->close(gpu);
    draw(TARGET);
    check_all_memory();
}

SCENE(misuse, impossible_targets_are_refused_and_lose_nothing)
{
    struct txs_texture_desc overflowing = TARGET, crooked = pitch_rgba8(0, 64, 64);
    overflowing.address = UINT64_MAX - 511;
    crooked.pitch_B = 32;
    const struct {
        struct txs_attachment target;
        enum txs_status reason;
    } cases[] = {
        {{rgba8(0, 0, 64)}, TXS_ERR_EXTENT},
        {{rgba8(0, UINT32_MAX, 64)}, TXS_ERR_EXTENT},
        {{overflowing}, TXS_ERR_ADDRESS},
        {{crooked}, TXS_ERR_LAYOUT},
        {{TARGET, .level = 1}, TXS_ERR_EXTENT},
        {{TARGET, .layer = 1}, TXS_ERR_EXTENT},
        {{TARGET, .layer_count = 2}, TXS_ERR_EXTENT},
        {{texture(0, TXS_FORMAT_BC7_UNORM, 64, 64)}, TXS_ERR_FORMAT},
    };
    draw(TARGET);
    for (size_t i = 0; i < REF_LENGTH(cases); i++) {
        uint32_t logged = rig.logged[cases[i].reason];
        enum txs_status status = txs_prepare_draw(
            rig.channel, &(struct txs_draw){.colors = &cases[i].target, .color_count = 1}, &rig.bindings);
        if (status == TXS_OK && !rig.bindings->colors[0].object)
            status = rig.bindings->colors[0].reason;
        cr_expect_eq(status, cases[i].reason, "case %zu gave '%s'", i, txs_status_text(status));
        cr_expect_gt(rig.logged[cases[i].reason], logged, "case %zu logged nothing", i);
    }
    check_all_memory();
}

Test(misuse, every_counter_has_a_name_of_its_own)
{
    for (enum txs_counter counter = 0; counter < TXS_COUNTER_COUNT; counter++)
        for (enum txs_counter other = 0; other < counter; other++)
            cr_assert_str_neq(txs_counter_name(counter), txs_counter_name(other));
    cr_assert_null(txs_counter_name(TXS_COUNTER_COUNT));
}
