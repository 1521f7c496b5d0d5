// On the Linux tracker, the cache learns of CPU writes by itself.
#include "scene.h"

#include <texsync/tracker.h>

static struct txs_tracker *tracker;

static void start_tracked(void)
{
    cr_assert_eq(txs_tracker_create(&(struct txs_tracker_params){.size_B = MEMORY_B}, &tracker), TXS_OK);
    memory = txs_tracker_host_view(tracker);
    struct txs_line_cache_params params = {.memory = txs_tracker_memory(tracker)};
    cr_assert_eq(txs_line_cache_create(&params, &cache), TXS_OK);
}

static void stop_tracked(void)
{
    txs_line_cache_destroy(&cache);
    cr_expect_eq(txs_memory_trap(txs_tracker_memory(tracker), 0), TXS_TRAP_NONE);
    txs_tracker_destroy(&tracker);
}

Test(tracked, a_store_leaves_the_line_as_it_was, .init = start_tracked, .fini = stop_tracked)
{
    volatile uint8_t *guest = txs_tracker_guest_view(tracker);
    struct txs_line_texture texture = texture_at(0, TXS_LINE_32_BIT);
    for (uint8_t frame = 0; frame < 3; frame++) {
        cr_expect_eq(read_line(&texture, 0, 0), frame);
        guest[0] = frame + 1;
        cr_expect_eq(read_line(&texture, 0, 0), frame);
        txs_line_cache_flush(cache);
    }
}
