// How a recording starts and ends.
#include "host.h"

Test(recording, starts_in_the_middle_of_a_game)
{
    open_machine(false);
    store(0, IMAGE_B, 1);
    store_header(IMAGE_B, 0);
    OK(SEND(TXS_CLASS_3D, 0x1574, REF_BASE >> 32, IMAGE_B, 0));
    OK(SEND(TXS_CLASS_COPY, 0x400, REF_BASE >> 32, 0, REF_BASE >> 32, 2 * IMAGE_B, 0, 0, 100));
    OK(txs_syncpoint_increment(machine->cache, 5));
    size_t state_B;
    OK(txs_maxwell_save(maxwell, NULL, 0, &state_B));
    g_autofree uint8_t *state = g_malloc(state_B);
    OK(txs_maxwell_save(maxwell, state, state_B, &state_B));
    draw_all(2 * IMAGE_B, SIDE_PX, 2);
    for (uint32_t round = 0; round < 2; round++) {
        const struct txs_bindings *bound;
        if (tape)
            g_string_free(tape, true);
        tape = start_tape(machine->cache);
        OK(SEND(TXS_CLASS_HOST, 0x70, 1, 5 << 8));
        if (round) {
            OK(SEND(TXS_CLASS_COPY, 0x418, 200));
            OK(txs_maxwell_load(maxwell, state, state_B));
        }
        OK(SEND(TXS_CLASS_COPY, 0x300, 0x182));
        OK(txs_prepare_draw(
            machine->channel,
            &(struct txs_draw){&(struct txs_stage){.sampler_index = TXS_NO_SAMPLER}, .stage_count = 1},
            &bound));
        sample(2 * IMAGE_B);
        assert_checks_all(stop_and_replay());
        cr_assert_eq(count(TXS_RECORD_CHECK_TEXELS), 2);
    }
}

static bool fill_the_disk(void *user, const char *bytes, size_t size_B)
{
    uint32_t *refusals = user;
    bool fits = tape->len + size_B < 3 * IMAGE_B;
    if (fits)
        g_string_append_len(tape, bytes, (gssize)size_B);
    *refusals += !fits;
    return fits;
}

Test(recording, ends_when_a_write_fails)
{
    uint32_t refusals = 0;
    open_machine(false);
    tape = g_string_new(NULL);
    OK(txs_record_start(machine->cache,
                        &(struct txs_record_params){.write = fill_the_disk, .user = &refusals}));
    for (uint64_t frame = 0; frame < 4; frame++)
        play_a_frame(2 * frame);
    cr_assert(refusals == 1 && message_count == 1);
    assert_has(latest_message, "the recording ends");
    cr_assert_eq(txs_record_pixels(machine->cache, 1), TXS_ERR_SYSTEM);
    cr_assert_eq(txs_record_stop(machine->cache), TXS_ERR_SYSTEM);
    const char *output = replay_tape(0, tape, "");
    assert_has(output, "note: the recording is cut short after record");
    assert_has(output, " 2 frames");
}

Test(recording, has_all_that_a_host_did_before_it_crashed_in_a_frame_with_pixels)
{
    start(false);
    play_a_frame(1);
    cr_assert_eq(count(TXS_RECORD_FRAME), 1);
    OK(txs_record_pixels(machine->cache, 1));
    sample(0);
    assert_has(replay_tape(0, tape, ""), "1 frames, 3 draws");
}

Test(recording, refuses_misuse_and_ends_with_its_cache)
{
    const struct txs_record_params params = {.write = fill_the_disk};
    open_machine(false);
    cr_assert_eq(txs_record_start(NULL, &params), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_record_start(machine->cache, NULL), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_record_start(machine->cache, &(struct txs_record_params){0}), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_record_stop(NULL), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_record_stop(machine->cache), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_record_pixels(NULL, 1), TXS_ERR_ARGUMENT);
    cr_assert_eq(txs_record_pixels(machine->cache, 1), TXS_ERR_ARGUMENT);
    tape = start_tape(machine->cache);
    OK(txs_record_pixels(machine->cache, 2));
    cr_assert_eq(txs_record_start(machine->cache, &params), TXS_ERR_ARGUMENT);
    play_a_frame(1);
    draw_all(0, SIDE_PX, 3);
    txs_cache_stop(machine->cache);
    cr_assert_eq(txs_memory_trap(machine->memory, IMAGE_B), TXS_TRAP_NONE);
    cr_assert_eq(txs_record_start(machine->cache, &params), TXS_ERR_STOPPED);
    machine_destroy(&machine);
    cr_assert_eq(count(TXS_RECORD_END), 1);
    replay_tape(0, tape, "");
}
