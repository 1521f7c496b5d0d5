// Recordings beside others who use guest memory: the guest's threads and the host's buffer cache.
#include "host.h"

#include <GL/glew.h>
#include <stdatomic.h>

Test(recording, survives_saving_and_loading_a_state)
{
    start_with_pixels(true);
    draw_all(0, SIDE_PX, 1);
    OK(txs_cache_flush_all(machine->cache));
    draw_all(0, SIDE_PX, 2);
    OK(txs_cache_reset(machine->cache));
    OK(txs_cache_end_frame(machine->cache));
    memset(machine->guest, 7, IMAGE_B / 2);
    sample(0);
    assert_checks_all(stop_and_replay());
    cr_assert(count(TXS_RECORD_FLUSH) && count(TXS_RECORD_CHECK_MEMORY) && count(TXS_RECORD_RESET) &&
              count(TXS_RECORD_CHECK_TEXELS));
}

Test(recording, does_not_check_a_load_that_races)
{
    uint8_t byte;
    start_with_pixels(false);
    draw_all(0, SIDE_PX, 1);
    OK(txs_signal(machine->cache, NULL));
    draw_all(0, SIDE_PX, 2);
    OK(machine_load(machine, (struct txs_range){0, 1}, &byte));
    stop_and_replay();
    cr_assert(count(TXS_RECORD_ACCESS) == 1 && count(TXS_RECORD_CHECK_LOAD) == 0);
}

Test(recording, takes_what_the_buffer_cache_supplies)
{
    start(true);
    cached_range = (struct txs_range){0, IMAGE_B};
    for (uint64_t seed = 0; seed < 2; seed++) {
        draw_all(0, SIDE_PX, 9);
        trace_seed_bytes(cached_bytes, IMAGE_B, seed);
        if (seed) {
            glCreateBuffers(1, &cached_buffer);
            glNamedBufferStorage(cached_buffer, IMAGE_B, cached_bytes, 0);
        }
        OK(txs_memory_invalidate(machine->memory, cached_range));
        sample(0);
    }
    assert_checks_all(stop_and_replay());
    cr_assert_eq(count(TXS_RECORD_CHECK_TEXELS), 2);
}

static atomic_bool is_over;

static void *scribble(void *user)
{
    for (uint64_t i = 0; !is_over; i++, g_usleep(50)) {
        machine_store(machine, (struct txs_range){2 * IMAGE_B + i * 1000 % (IMAGE_B - sizeof i), sizeof i},
                      &i);
        txs_space_map(machine->space, (struct txs_range){REF_BASE + MEMORY_B, IMAGE_B},
                      i / 64 % 2 * IMAGE_B + IMAGE_B, TXS_KIND_PITCH);
    }
    return user;
}

Test(recording, replays_beside_a_guest_that_never_waits)
{
    start(false);
    if (!machine->tracker)
        cr_skip_test("this build has no tracker");
    GThread *guest = g_thread_new(NULL, scribble, NULL);
    for (uint64_t frame = 0; frame < 40; frame++) {
        OK(txs_record_pixels(machine->cache, frame / 10 % 2));
        OK(txs_copy_linear(machine->channel, REF_BASE + 4 * IMAGE_B, REF_BASE + 2 * IMAGE_B, IMAGE_B));
        sample(4 * IMAGE_B);
        sample(2 * IMAGE_B);
        sample(MEMORY_B);
        gpu_read(machine->channel, 2 * IMAGE_B, IMAGE_B);
        draw(image(2 * IMAGE_B + IMAGE_B, SIDE_PX), (struct texel_rect){0, 0, 1, 1, 4, 4}, frame);
        play_a_frame(2 * frame);
    }
    is_over = true;
    g_thread_join(guest);
    sample(2 * IMAGE_B);
    stop_and_replay();
}
