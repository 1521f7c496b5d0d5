// Recordings of whole programs, and the benchmark that plays them.
#include "host.h"

// A frame draws a level of a mip chain by itself and then samples the chain, as games do.
static void play_a_game_frame(uint64_t frame)
{
    const struct txs_texture_desc chain = {REF_BASE + TXS_MIB, TXS_FORMAT_B8G8R8A8_SRGB, .width_px = 32,
                                           .height_px = 32, .levels = 3};
    const struct txs_texture_desc blocks = {REF_BASE + 2 * TXS_MIB, TXS_FORMAT_BC2_UNORM, .width_px = 32,
                                            .height_px = 32};
    const struct txs_stage stages[] = {
        {&chain, 0, TXS_NO_SAMPLER}, {&blocks, 0, TXS_NO_SAMPLER}, {NULL, 0, TXS_NO_SAMPLER}};
    struct txs_attachment level = {chain};
    const struct txs_attachment stored = {image(3 * TXS_MIB, 16)};
    const struct txs_bindings *bound;
    level.desc.levels = 1;
    OK(txs_clear(machine->channel, &(struct txs_clear_desc){level, 1, 2, 8, 8, {9}}));
    store(4 * TXS_MIB, 1024, frame);
    OK(txs_copy_linear(machine->channel, blocks.address, REF_BASE + 4 * TXS_MIB, 1024));
    OK(txs_gpu_write(machine->channel, (struct txs_range){blocks.address, 8}, &frame));
    OK(txs_prepare_draw(machine->channel,
                        &(struct txs_draw){stages, &stored, .stage_count = 3, .image_count = 1}, &bound));
    OK(txs_barrier(machine->cache));
    play_a_frame(2 * frame);
}

Test(recording, of_a_game_is_a_row_of_the_benchmark)
{
#ifdef __SANITIZE_THREAD__
    cr_skip_test("the plain route's threads meet through GLib, whose locks ThreadSanitizer cannot see");
#endif
    start(false);
    if (!machine->tracker)
        cr_skip_test("this build has no tracker");
    store_header(5 * TXS_MIB, IMAGE_B);
    OK(txs_channel_set_pool(machine->channel, TXS_POOL_HEADERS, REF_BASE + 5 * TXS_MIB, 1));
    for (uint64_t frame = 0; frame < 6; frame++)
        play_a_game_frame(frame);
    stop_and_replay();
    const char *output = run(0, "texsync bench game/t.trace");
    assert_has(output, " x CPU  target >= 2 ");
    assert_has(output, " ours_load_ns=");
    assert_has(output, " loading_frames=3 later_frames=3 draws=18 left_out=0");
    assert_has(run(1, "head -c 200 t.trace >cut && texsync bench game/cut"), "the recording has 0 frames");
    assert_has(run(2, "texsync bench game/missing"), "there is no file 'missing'");
}

#ifdef EMULATOR
Test(recording, of_the_sample_emulator_replays)
{
    need_driver(&(struct setup){0});
    run(0, "SDL_VIDEODRIVER=offscreen '" EMULATOR "' --frames=2 --page-size=16384 --record=e.trace");
    assert_has(run(0, "texsync replay e.trace"), "2 frames, 8 draws");
}
#endif
