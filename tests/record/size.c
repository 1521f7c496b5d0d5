// A recording holds no more than it needs, however large its data is.
#include "host.h"

Test(recording, holds_only_what_changes_and_is_used)
{
    start_with_pixels(false);
    store(TXS_MIB, TXS_MIB, 1);
    sample(0);
    store(100, 8, 2);
    sample(0);
    store(100, 8, 2);
    sample(0);
    draw(image(0, SIDE_PX), (struct texel_rect){0, 0, 5, 6, 2, 1}, 3);
    stop_and_replay();
    cr_assert_eq(count(TXS_RECORD_STORE), 1);
    assert_has(run(0, "texsync inspect t.trace"),
               "pixels of=color index=0 x-bytes=20 y=6 width-bytes=8 height=1 data=");
    cr_assert_lt(tape->len, 1000);
}

Test(recording, holds_each_piece_of_data_once_and_protects_no_page)
{
    const uint64_t size_B = 64 * TXS_KIB;
    g_autofree uint8_t *zeros = g_malloc0(TXS_GUEST_PAGE_B - 4);
    start(false);
    for (uint64_t round = 0; round < 2; round++) {
        for (uint64_t seed = 0; seed < 4; seed++) {
            store((round + seed) * size_B, size_B, seed << 32);
            gpu_read(machine->channel, (round + seed) * size_B, size_B);
        }
        // This goes further than zstd looks back.
        for (uint64_t done_B = 0; !round && done_B < 1U << TXS_RECORDING_WINDOW_LOG2;
             done_B += TXS_GUEST_PAGE_B - 4)
            OK(txs_gpu_write(machine->channel, (struct txs_range){REF_BASE + TXS_MIB, TXS_GUEST_PAGE_B - 4},
                             zeros));
    }
    cr_assert(txs_memory_trap(machine->memory, 0) == TXS_TRAP_NONE &&
              txs_memory_trap(machine->memory, TXS_MIB) == TXS_TRAP_NONE);
    assert_checks_all(stop_and_replay());
    cr_assert(tape->len > 4 * size_B && tape->len < 4 * size_B + size_B / 2, "%zu bytes", tape->len);
}

Test(recording, takes_data_that_spans_many_blocks)
{
    enum {
        LARGE_PX = 1100
    };
    const uint64_t size_B = 4UL * LARGE_PX * LARGE_PX;
    g_autofree uint8_t *bytes = seeded(size_B, 1);
    const struct txs_engine_image upside_down = {REF_BASE + 40 * TXS_MIB, .pitch_B = -4 * LARGE_PX};
    start_with_pixels(false);
    draw_all(0, LARGE_PX - 4, 2);
    OK(txs_gpu_write(machine->channel, (struct txs_range){REF_BASE + 8 * TXS_MIB, size_B}, bytes));
    OK(txs_upload(machine->channel, &upside_down, &(struct txs_rect){0, 0, 4 * LARGE_PX, LARGE_PX}, bytes,
                  4L * LARGE_PX));
    gpu_read(machine->channel, 0, 41 * TXS_MIB);
    assert_checks_all(stop_and_replay());
    cr_assert_eq(count(TXS_RECORD_GPU_READ), 1);
}
