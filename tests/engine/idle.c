// An idle GPU thread that serves readbacks beside the worker.
#include "scene.h"

#define TARGET pitch_rgba8(0, 32, 32)
#define OTHER rgba8(TXS_MIB, 8, 8)

static enum txs_status load_status;

static void load_target(void *bytes)
{
    load_status = guest_load(&rig.guest, span(TARGET), REF_BY_FAULT, bytes);
}

// Has a guest read the target while this thread does not pump. Returns whether it was asked to.
static bool is_woken_by_a_read(void)
{
    static uint8_t bytes[PAGE_B];
    struct runner *guest = runner_create();
    rig.woken = false;
    runner_post(guest, load_target, bytes);
    runner_destroy(guest);
    ASSERT_OK(load_status);
    cr_assert_arr_eq(bytes, rig.model.memory.bytes, PAGE_B);
    return rig.woken;
}

SCENE(idle, the_worker_steps_in_for_a_pump_that_never_comes)
{
    draw(TARGET);
    signal_guest();
    ASSERT_OK(txs_set_idle(rig.cache, true));
    cr_assert(is_woken_by_a_read());
}

SCENE(idle, a_busy_thread_is_left_alone)
{
    draw(TARGET);
    signal_guest();
    ASSERT_OK(txs_set_idle(rig.cache, true));
    ASSERT_OK(txs_set_idle(rig.cache, false));
    cr_assert_not(is_woken_by_a_read());
}

SCENE(idle, a_readback_does_not_queue_behind_a_later_frame)
{
    draw(TARGET);
    signal_guest();
    draw(OTHER);
    signal_guest();
    fake_stall_after(rig.fake, 1);
    ASSERT_OK(txs_set_idle(rig.cache, true));
    cr_assert_not(is_woken_by_a_read());
    fake_stall_after(rig.fake, FAKE_NO_STALL);
}

// The worker takes over after a while, so the pump is given many chances to come first.
SCENE(idle, the_pump_reads_back_in_the_main_queue, .guest_thread = true, .idles = true,
      .cache.disabled_shortcuts = TXS_SHORTCUT_PREFETCH)
{
    while (!fake_stats(rig.fake).main_downloads) {
        draw(TARGET);
        uint64_t number;
        signal_guest();
        ASSERT_OK(txs_signal(rig.cache, &number));
        ASSERT_OK(txs_sync_wait(rig.cache, number, TXS_SECOND_NS));
        guest_reads(span(TARGET));
    }
    ASSERT_COST(GPU_STALLS, ==, 0);
}
