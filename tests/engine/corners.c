// Interleavings, failures and habits of a guest that the random programs do not reach.
#include "gpu/texture/cache.h"
#include "rig/runner.h"
#include "scene.h"

#include <semaphore.h>
#include <string.h>

#define ONE_PAGE pitch_rgba8(0, 32, 32)

static uint64_t signal_a_draw(void)
{
    uint64_t number;
    draw(ONE_PAGE);
    ASSERT_OK(txs_signal(rig.cache, &number));
    return number;
}

static void read_first_page(void *bytes)
{
    verdict_check(&rig.verdict, guest_load(&rig.guest, span(ONE_PAGE), REF_BY_FAULT, bytes) == TXS_OK,
                  "the guest's read failed");
}

SCENE(corners, a_late_flush_does_not_bring_back_older_bytes)
{
    static uint8_t seen[PAGE_B], signalled[PAGE_B];
    struct runner *guest = runner_create();
    draw(ONE_PAGE);
    signal_guest();
    rig.guest.is_alone = false;
    fake_close_gate(rig.fake, CALL_FINISH, TXS_QUEUE_WORKER);
    runner_post(guest, read_first_page, seen);
    fake_await_gate(rig.fake);

    draw(ONE_PAGE);
    signal_guest();
    RUN(REF_FLUSH_ALL);
    memcpy(signalled, rig.model.memory.bytes, PAGE_B);
    draw(ONE_PAGE);
    fake_open_gate(rig.fake);
    runner_destroy(guest);
    cr_assert(!memcmp(seen, signalled, PAGE_B) || !memcmp(seen, rig.model.memory.bytes, PAGE_B));
    check_all_memory();
}

// Makes the worker and the GPU thread take turns.
static struct {
    enum txs_status (*finish)(void *user, enum txs_queue queue, uint64_t timeout_ns);
    sem_t gpu_thread, worker;
    atomic_bool guest_is_done;
} turns;

static enum txs_status finish_a_frame_later(void *user, enum txs_queue queue, uint64_t timeout_ns)
{
    sem_post(&turns.gpu_thread);
    sem_wait(&turns.worker);
    return turns.finish(user, queue, timeout_ns);
}

static void read_and_tell(void *bytes)
{
    read_first_page(bytes);
    turns.guest_is_done = true;
    sem_post(&turns.gpu_thread);
}

// So it goes when the host GPU runs a frame behind. The guest may only want its own data on that page.
SCENE(corners, a_guest_gets_a_page_that_is_drawn_again_during_each_flush,
      .cache.disabled_shortcuts = TXS_SHORTCUT_PREFETCH)
{
    static uint8_t seen[PAGE_B];
    struct runner *guest = runner_create();
    sem_init(&turns.gpu_thread, 0, 0);
    sem_init(&turns.worker, 0, 0);
    turns.finish = rig.cache->backend.ops.finish;
    rig.cache->backend.ops.finish = finish_a_frame_later;
    rig.guest.is_alone = false;
    for (int frame = 0; !turns.guest_is_done; frame++) {
        cr_assert_lt(frame, 8, "the guest starves");
        draw(rgba8(0, 16, 16));
        draw(rgba8(PAGE_B / 2, 16, 16));
        signal_guest();
        if (frame)
            sem_post(&turns.worker);
        else
            runner_post(guest, read_and_tell, seen);
        sem_wait(&turns.gpu_thread);
    }
    runner_destroy(guest);
    rig.cache->backend.ops.finish = turns.finish;
    check_all_memory();
}

// With one context the fake's waits end at once, so none of them is over even this limit.
SCENE(corners, the_time_limit_is_not_for_a_whole_access, .one_context = true, .cache.timeout_ns = 1)
{
    for (uint64_t page = 0; page < 8; page++)
        draw(pitch_rgba8(page * PAGE_B, 32, 32));
    signal_guest();
    RUN(REF_GUEST_READ, REF_BY_BRACKET, {0, 8 * PAGE_B});
}

struct poll {
    uint64_t number;
    enum txs_status status;
};

static void poll_once(void *user)
{
    struct poll *poll = user;
    poll->status = txs_sync_wait(rig.cache, poll->number, 0);
}

SCENE(corners, the_pump_serves_a_thread_that_only_polls, .one_context = true)
{
    struct poll poll = {signal_a_draw(), TXS_ERR_TIMEOUT};
    struct runner *guest = runner_create();
    for (int round = 0; round < 1000 && poll.status == TXS_ERR_TIMEOUT; round++) {
        runner_post(guest, poll_once, &poll);
        runner_drain(guest);
        ASSERT_OK(txs_pump(rig.cache));
    }
    runner_destroy(guest);
    ASSERT_OK(poll.status);
}

static void keep_status(void *user, enum txs_status status)
{
    *(enum txs_status *)user = status;
}

SCENE(corners, the_pump_reports_a_lost_context, .one_context = true)
{
    static enum txs_status told;
    ASSERT_OK(txs_sync_defer(rig.cache, signal_a_draw(), (struct txs_action){keep_status, &told}));
    fake_fail_call(rig.fake, 1, TXS_ERR_CONTEXT_LOST);
    ASSERT_STATUS(txs_pump(rig.cache), TXS_ERR_CONTEXT_LOST);
    ASSERT_STATUS(told, TXS_ERR_CONTEXT_LOST);
    cr_assert_eq(txs_memory_trap(rig.guest.memory, 0), TXS_TRAP_NONE);
}

// Inline data lies in guest memory, so the GPU thread can fault in the middle of storing it.
SCENE(corners, the_gpu_thread_may_find_the_context_lost_in_a_fault, .tracker = true)
{
    signal_a_draw();
    fake_fail_call(rig.fake, 1, TXS_ERR_CONTEXT_LOST);
    (void)txs_gpu_write(rig.channel, bytes_at(REF_BASE + TXS_MIB, 64), rig.guest.bytes);
    ASSERT_STATUS(txs_cache_health(rig.cache), TXS_ERR_CONTEXT_LOST);
}

SCENE(corners, a_held_frame_does_not_follow_a_remap)
{
    struct txs_texture_desc desc = ONE_PAGE;
    guest_writes(bytes_at(0, 2 * PAGE_B));
    sample(desc);
    struct ref_box box = ref_slice_box(&desc, 0, 0);
    uint8_t *shown = ref_load(&rig.model.memory, &box);
    struct txs_frame frame;
    desc.address = 0;
    ASSERT_OK(txs_frame_acquire(rig.cache, &desc, &frame));

    remap(span(ONE_PAGE), PAGE_B);
    sample(ONE_PAGE);
    rig_shade(&rig, (struct shader_job){SHADING_SAMPLE, frame.texture, .rect = box.rect, .rows = shown},
              "frame", 0);
    ASSERT_OK(txs_frame_release(rig.cache, frame.handle));
}

SCENE(corners, views_do_not_pile_up_on_a_texture_that_moves_from_address_to_address)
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

// Were it taken for junk, the draw would be stamped on a texture that was never loaded.
SCENE(corners, an_image_from_the_pool_that_cannot_be_loaded_fails_the_draw)
{
    struct txs_texture_desc image = rgba8(0, 64, 64);
    const struct txs_draw stores = {.images = &(struct txs_attachment){.flags = TXS_ATTACHMENT_FROM_POOL},
                                    .image_count = 1};
    set_pool();
    write_header(POOL_AT, image);
    sample(image);
    guest_writes(span(image));
    fake_fail_call(rig.fake, 1, TXS_ERR_UNSUPPORTED);
    ASSERT_STATUS(txs_prepare_draw(rig.channel, &stores, &rig.bindings), TXS_ERR_UNSUPPORTED);
    check_all_memory();
}

// One row of its blocks is more than a transfer stages at once, so the cuts must spare its 12-byte texels.
static void move_a_wide_volume(void)
{
    struct txs_texture_desc volume =
        with_slices(texture(0, TXS_FORMAT_R32G32B32_UINT, 1500, 17), TXS_TARGET_3D, 17, 1);
    volume.block_height_log2 = 2;
    volume.block_depth_log2 = 5;
    struct txs_range across_the_cut = {15 * TXS_MIB, 2 * TXS_MIB};
    guest_writes(across_the_cut);
    draw_to(whole(volume, 0, 3));
    gpu_writes(bytes_at(16 * TXS_MIB - 70000, 100000));
    gpu_reads(across_the_cut);
    sample(volume);
    signal_guest();
    guest_reads(span(volume));
}

SCENE_AGAIN(corners, a_slice_is_moved_in_parts, move_a_wide_volume, .memory_B = 20 * TXS_MIB)
SCENE_AGAIN(corners, also_on_the_device_with_large_pages, move_a_wide_volume, .memory_B = 20 * TXS_MIB,
            .page_size_B = 65536, .fake.device_route = true)
