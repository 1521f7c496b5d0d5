// What a recording knows of the pixels that draws write, and what a replay then checks.
#include "host.h"

Test(recording, fails_its_replay_once_tampered_with)
{
    start_with_pixels(false);
    play_a_frame(1);
    assert_checks_all(stop_and_replay());
    assert_has(replay_tampered(TXS_RECORD_STORE, STORED_AT + 99, 1), "check-texels: the 16384 bytes have");
    assert_has(replay_tampered(TXS_RECORD_PIXELS, sizeof(struct txs_recorded_texels), 1), "check-load: the ");
}

Test(recording, checks_all_but_what_draws_write_without_pixels)
{
    start(false);
    play_a_frame(1);
    sample(0);
    assert_has(stop_and_replay(), "not checked: 0 results, 0 bindings, 1 slices and 16384 bytes");
    cr_assert(count(TXS_RECORD_PIXELS) == 0 && count(TXS_RECORD_CHECK_TEXELS) == 1 &&
              count(TXS_RECORD_ACCESS) > 0);
    cr_assert_lt(tape->len, IMAGE_B + 1000);
    assert_has(replay_tampered(TXS_RECORD_STORE, STORED_AT, 1), "check-texels: the 16384 bytes have");
    assert_has(replay_tampered(TXS_RECORD_ATTACHMENT,
                               offsetof(struct txs_recorded_attachment, attachment.desc.height_px), 1),
               "colour target 0 has the binding { format=r8g8b8a8_unorm guest-format=r8g8b8a8_unorm width=64 "
               "height=65");
}

Test(recording, follows_unknown_pixels_through_copies_until_they_are_replaced)
{
    start(false);
    draw_all(0, SIDE_PX, 1);
    OK(txs_copy_linear(machine->channel, REF_BASE + IMAGE_B, REF_BASE, IMAGE_B));
    OK(txs_cache_flush_all(machine->cache));
    OK(txs_copy_linear(machine->channel, REF_BASE + 2 * IMAGE_B, REF_BASE + IMAGE_B, IMAGE_B));
    sample(2 * IMAGE_B);
    struct txs_clear_desc clear = {{image(0, SIDE_PX)}, 0, 0, SIDE_PX, SIDE_PX, {1, 2, 3, 4}, .keep = {0xff}};
    OK(txs_clear(machine->channel, &clear));
    sample(0);

    clear.keep[0] = 0;
    OK(txs_clear(machine->channel, &clear));
    sample(0);
    store(2 * IMAGE_B, IMAGE_B, 2);
    sample(2 * IMAGE_B);
    stop_and_replay();
    cr_assert(count_unknown(TXS_RECORD_CHECK_TEXELS) == 2 && count(TXS_RECORD_CHECK_TEXELS) == 2);
    cr_assert_lt(tape->len, IMAGE_B + 1500);
    replay_tape(0, tape, "--no-shortcuts --budget=1");
}

Test(recording, knows_the_bytes_beside_a_draws_rectangle)
{
    const struct txs_attachment target = {image(0, SIDE_PX), .rect = {0, 0, SIDE_PX, SIDE_PX / 2}};
    const struct txs_bindings *bound;
    g_autofree uint8_t *texels = seeded(IMAGE_B / 2, 3);
    start(false);
    for (uint32_t keeps_pixels = 0; keeps_pixels < 2; keeps_pixels++) {
        OK(txs_record_pixels(machine->cache, keeps_pixels));
        OK(txs_prepare_draw(machine->channel, &(struct txs_draw){.colors = &target, .color_count = 1},
                            &bound));
        OK(host_draw(host, bound->colors, (struct texel_rect){.width_el = SIDE_PX, .height_el = SIDE_PX / 2},
                     texels));
        store(IMAGE_B / 2, IMAGE_B / 2, keeps_pixels);
        gpu_read(machine->channel, IMAGE_B / 2, IMAGE_B / 2);
        gpu_read(machine->channel, 0, IMAGE_B);
        texels[0]++;
    }
    stop_and_replay();
    cr_assert(count(TXS_RECORD_GPU_READ) == 3 && count_unknown(TXS_RECORD_GPU_READ) == 1);
}

Test(recording, keeps_the_pixels_of_just_the_frames_that_are_asked_for)
{
    start(false);
    draw_all(2 * IMAGE_B, SIDE_PX, 9);
    for (uint64_t frame = 0; frame < 5; frame++) {
        if (frame == 2) {
            OK(txs_record_pixels(machine->cache, 2));
            sample(2 * IMAGE_B);
        }
        play_a_frame(2 * frame);
    }
    stop_and_replay();
    cr_assert(count(TXS_RECORD_PIXELS) == 2 && count(TXS_RECORD_CHECK_TEXELS) == 6 &&
              !count_unknown(TXS_RECORD_CHECK_TEXELS));
}

Test(recording, checks_just_the_levels_that_a_lod_clamp_lets_a_stage_load)
{
    struct txs_texture_desc chain = image(0, SIDE_PX);
    const struct txs_sampler_desc clamped = {.mip_filter = TXS_MIP_LINEAR, .min_lod = 1, .max_lod = 9};
    const struct txs_stage stage = {&chain, .sampler = &clamped, .type.flags = TXS_TYPE_ONLY_FILTERS};
    const struct txs_bindings *bindings;
    chain.pitch_B = 0;
    chain.levels = 3;
    start_with_pixels(false);
    store(0, 2 * IMAGE_B, 1);
    OK(txs_prepare_draw(machine->channel, &(struct txs_draw){&stage, .stage_count = 1}, &bindings));
    assert_checks_all(stop_and_replay());
    cr_assert_eq(count(TXS_RECORD_CHECK_TEXELS), 2);
}
