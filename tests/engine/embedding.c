// What an emulator needs besides draws: its buffer cache, its compositor, save states, and errors for misuse.
#include "scene.h"

#include <stdlib.h>
#include <string.h>
#include <texsync/host.h>

#define TARGET rgba8(0, 64, 64)

static struct txs_explanation explain(uint64_t address)
{
    struct txs_explanation explanation;
    ASSERT_OK(txs_explain(rig.cache, address, &explanation));
    return explanation;
}

SCENE(embedding, an_explanation_follows_a_byte, .guest_thread = true)
{
    struct txs_texture_desc array = with_slices(TARGET, TXS_TARGET_2D_ARRAY, 2, 3);
    uint64_t address = ref_slice_box(&array, 1, 1).address - REF_BASE, number;
    draw_to(whole(array, 1, 1));
    struct txs_explanation drawn = explain(address);
    cr_assert(drawn.owned_by_texture && drawn.last_writer == TXS_WRITER_TEXTURE && !drawn.signalled);
    cr_assert(drawn.level == 1 && drawn.slice == 1 && drawn.texture.address == array.address);
    cr_assert_not(explain(0).owned_by_texture);

    ASSERT_OK(txs_signal(rig.cache, &number));
    signal_guest();
    struct txs_explanation signalled = explain(address);
    cr_assert(signalled.signalled && signalled.sync_number == number && signalled.trap == TXS_TRAP_ALL);

    guest_reads(bytes_at(address, 4));
    struct txs_explanation flushed = explain(address);
    cr_assert(!flushed.owned_by_texture && flushed.last_stall.cause == TXS_STALL_GUEST_READ);
    guest_writes(bytes_at(address, 4));
    cr_assert_eq(explain(address).last_writer, TXS_WRITER_CPU);
    gpu_writes(bytes_at(address, 4));
    cr_assert_eq(explain(address).last_writer, TXS_WRITER_BUFFER);
}

SCENE(embedding, a_flush_needs_no_signal)
{
    struct txs_texture_desc padded = rgba8(0, 4, 8);
    draw(padded);
    cr_assert(txs_is_newer_on_gpu(rig.cache, bytes_at(0, 1)));
    cr_assert_not(txs_is_newer_on_gpu(rig.cache, bytes_at(256, PAGE_B)));
    ASSERT_OK(txs_flush(rig.cache, span(padded)));
    cr_assert_arr_eq(rig.guest.bytes, rig.model.memory.bytes, PAGE_B);
    cr_assert_not(txs_is_newer_on_gpu(rig.cache, span(padded)));
}

SCENE(embedding, a_reset_forgets_and_writes_nothing)
{
    sample(rgba8(TXS_MIB, 64, 64));
    draw(TARGET);
    signal_guest();
    ASSERT_OK(txs_cache_reset(rig.cache));
    ASSERT_COST(LIVE_GROUPS, ==, 0);
    // Loading a state fills memory behind the cache's back.
    ref_fill(rig.guest.bytes, rig.guest.size_B, 1);
    ref_fill(rig.model.memory.bytes, rig.guest.size_B, 1);
    check_all_memory();
    sample(TARGET);
    sample(rgba8(TXS_MIB, 64, 64));
    ASSERT_COST(READBACKS, ==, 0);
}

static struct txs_frame acquire(struct txs_texture_desc desc)
{
    struct txs_frame frame;
    struct ref_box box = ref_slice_box(&desc, 0, 0);
    desc.address -= REF_BASE;
    ASSERT_OK(txs_frame_acquire(rig.cache, &desc, &frame));
    cr_assert(frame.width_px == desc.width_px && frame.height_px == desc.height_px);
    rig_shade(&rig,
              (struct shader_job){SHADING_SAMPLE, frame.texture,
                                  .rect = {frame.x_px * 4, frame.y_px, box.rect.width_B, box.rect.height_el},
                                  .rows = ref_load(&rig.model.memory, &box)},
              "frame", 0);
    return frame;
}

SCENE_EVERYWHERE(embedding, frames_are_presented_without_a_readback)
{
    guest_writes(bytes_at(0, 2 * TXS_MIB));
    draw(rgba8(0, 128, 128));
    const struct txs_frame frames[] = {acquire(rgba8(0, 128, 128)), acquire(rgba8(0, 120, 100)),
                                       acquire(pitch_rgba8(TXS_MIB, 64, 64))};
    ASSERT_COST(READBACKS, ==, 0);
    ASSERT_OK(txs_cache_set_budget(rig.cache, 1));
    for (size_t i = 0; i < REF_LENGTH(frames); i++) {
        cr_assert(!rig.fake || fake_serial(rig.fake, frames[i].texture.object));
        ASSERT_OK(txs_frame_release(rig.cache, frames[i].handle));
        ASSERT_STATUS(txs_frame_release(rig.cache, frames[i].handle), TXS_ERR_HANDLE);
    }
}

// The host's buffer cache: one range that is newer there than in guest memory, and what it has been told.
static struct {
    struct txs_range newer;
    txs_object buffer;
    uint64_t written_B;
    uint64_t written_back_B;
} host;

static bool make_current(void *user, struct txs_range range, struct txs_host_buffer *source)
{
    (void)user;
    struct txs_range part = txs_range_intersect(range, host.newer);
    *source = (struct txs_host_buffer){host.buffer, .offset_B = range.address};
    if (host.buffer && part.size_B == range.size_B)
        return true;
    memcpy(rig.guest.bytes + part.address, rig.model.memory.bytes + part.address, part.size_B);
    return false;
}

static void gpu_wrote(void *user, struct txs_range range)
{
    (void)user;
    host.written_B += range.size_B;
}

static void wrote_back(void *user, struct txs_range range)
{
    (void)user;
    host.written_back_B += range.size_B;
}

#define WITH_BUFFER_CACHE                                                                                    \
    .cache.callbacks = {.make_current = make_current, .gpu_wrote = gpu_wrote, .wrote_back = wrote_back}

static void write_in_buffer_cache(bool offers_buffer)
{
    draw(TARGET);
    host.newer = bytes_at(0, TXS_MIB);
    host.buffer = offers_buffer ? fake_host_buffer(rig.fake, TXS_MIB, 5) : 0;
    ref_fill(rig.model.memory.bytes, TXS_MIB, 5);
    ASSERT_OK(txs_memory_invalidate(rig.guest.memory, host.newer));
    sample(TARGET);
    ASSERT_COST(READBACKS, ==, 0);
}

SCENE(embedding, newer_buffer_data_comes_through_memory, WITH_BUFFER_CACHE)
{
    write_in_buffer_cache(false);
    gpu_reads(bytes_at(TXS_MIB - 100, 200));
}

SCENE(embedding, or_stays_on_the_gpu, WITH_BUFFER_CACHE, .fake.device_route = true)
{
    write_in_buffer_cache(true);
    ASSERT_COST(UPLOADS, ==, 0);
    gpu_reads(bytes_at(100, 200));
}

SCENE(embedding, or_is_read_back_if_it_must, WITH_BUFFER_CACHE)
{
    host.newer = bytes_at(0, TXS_MIB);
    host.buffer = fake_host_buffer(rig.fake, TXS_MIB, 5);
    ref_fill(rig.model.memory.bytes, TXS_MIB, 5);
    sample(TARGET);
}

SCENE(embedding, the_buffer_cache_hears_of_writes_and_write_backs, WITH_BUFFER_CACHE)
{
    draw(TARGET);
    draw(TARGET);
    cr_assert_eq(host.written_B, span(TARGET).size_B);
    ASSERT_OK(txs_flush(rig.cache, span(TARGET)));
    cr_assert_eq(host.written_back_B, span(TARGET).size_B);
    draw(TARGET);
    gpu_writes(bytes_at(TXS_MIB, 100));
    cr_assert_eq(host.written_B, 2 * span(TARGET).size_B + 100);
}

static void copy_to_host_buffer(void)
{
    struct txs_range range = {1001, 20000};
    struct txs_host_buffer buffer = {fake_host_buffer(rig.fake, TXS_MIB, 1), .offset_B = 7};
    guest_writes(bytes_at(0, TXS_MIB));
    draw(rgba8(0, 60, 64));
    ASSERT_OK(txs_copy_to_buffer(rig.cache, range, &buffer));
    if (rig.setup.fake.device_route)
        ASSERT_COST(READBACKS, ==, 0);
    uint8_t *expected = ref_alloc(TXS_MIB);
    ref_fill(expected, TXS_MIB, 1);
    memcpy(expected + buffer.offset_B, rig.model.memory.bytes + range.address, range.size_B);
    verdict_compare(&rig.verdict, "the buffer", fake_host_bytes(rig.fake, buffer.buffer), expected, TXS_MIB,
                    TXS_MIB);
    free(expected);
}

SCENE_AGAIN(embedding, a_host_buffer_gets_the_latest_bytes, copy_to_host_buffer)
SCENE_AGAIN(embedding, and_on_the_device_without_a_readback, copy_to_host_buffer, .fake.device_route = true)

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
    for (uint64_t at = 0; at < span(TARGET).size_B; at++)
        cr_assert_eq(rig.guest.bytes[at], 0);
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
