// Recordings of copies, blits, semaphores and their channels.
#include "host.h"

Test(recording, follows_a_semaphore_that_is_drawn_timed_or_awaited)
{
    g_autofree uint32_t *drawn = (uint32_t *)seeded(4, 1);
    start(false);
    draw_all(0, SIDE_PX, 1);
    OK(SEND(TXS_CLASS_HOST, 0x10, REF_BASE >> 32, 0, *drawn, 1));
    OK(SEND(TXS_CLASS_HOST, 0x10, REF_BASE >> 32, IMAGE_B, 7, 2));
    gpu_read(machine->channel, IMAGE_B, 64);
    OK(SEND(TXS_CLASS_HOST, 0x18, 8));
    for (uint32_t i = 0; i < 100; i++)
        cr_assert_eq(SEND(TXS_CLASS_HOST, 0x1c, 1), TXS_BLOCKED);
    OK(machine_store(machine, (struct txs_range){IMAGE_B, 4}, &(uint32_t){8}));
    OK(SEND(TXS_CLASS_HOST, 0x1c, 1));
    stop_and_replay();
    cr_assert(count(TXS_RECORD_METHODS) == 11 && count_unknown(TXS_RECORD_GPU_READ) == 1);
}

Test(recording, keeps_every_argument_of_the_engines)
{
    const struct txs_engine_image tiled = {REF_BASE, TXS_TILING_BLOCK_LINEAR, 0, 32, 32, 1, 1, 1};
    const struct txs_engine_image rows = {REF_BASE + 4 * IMAGE_B, TXS_TILING_PITCH, 256, 32, 32};
    const struct txs_remap remap = {2,
                                    2,
                                    4,
                                    0,
                                    {TXS_REMAP_Y, TXS_REMAP_CONSTANT_B, TXS_REMAP_KEEP, TXS_REMAP_CONSTANT_A},
                                    {0x1234, 0x5678}};
    const struct txs_blit_desc blit = {tiled,
                                       rows,
                                       TXS_FORMAT_R8G8B8A8_UNORM,
                                       TXS_FORMAT_R16G16_UNORM,
                                       1,
                                       12,
                                       20,
                                       9,
                                       .from_x = -TXS_FIXED_ONE / 3,
                                       .from_y = 20 * TXS_FIXED_ONE,
                                       .step_x = TXS_FIXED_ONE / 3,
                                       .step_y = -TXS_FIXED_ONE * 3 / 2,
                                       .swizzle = {TXS_SWIZZLE_B, TXS_SWIZZLE_ONE},
                                       .bilinear = true};
    // The copy engine's OFFSET_IN, OFFSET_OUT, both pitches and LINE_LENGTH_IN; then LAUNCH_DMA, pitch to
    // pitch.
    const uint32_t values[] = {REF_BASE >> 32, 0, REF_BASE >> 32, 6 * IMAGE_B, 0, 0, 100, 0x182};
    struct txs_methods methods[] = {{TXS_CLASS_COPY, 0x400, values, 7, 4},
                                    {TXS_CLASS_COPY, 0x300, values + 7, 1, 4}};
    start(false);
    store(0, 8 * IMAGE_B, 1);
    OK(txs_space_map(machine->space, (struct txs_range){REF_BASE + 7 * IMAGE_B, IMAGE_B}, 7 * IMAGE_B,
                     TXS_KIND_PITCH));
    OK(txs_copy(machine->channel, &(struct txs_copy_desc){tiled, rows, 3, 2, 0, 0, 11, 7, remap}));
    OK(txs_blit(machine->channel, &blit));
    for (uint32_t kind = 0; kind <= TXS_OPERATION_BLEND_PREMULTIPLIED; kind++) {
        struct txs_blit_desc operated = blit;
        operated.y_el = 2U * kind;
        operated.height_el = 2;
        operated.from_y = 0;
        operated.from.width_el = 3;
        operated.from.height_el = 1;
        operated.pixels = (const uint32_t[]){0x11220044, 0x55667788, 0x99aabbcc};
        operated.swizzle[1] = TXS_SWIZZLE_R;
        operated.operation = (struct txs_operation){kind,
                                                    0x96,
                                                    TXS_SWIZZLE_G,
                                                    200,
                                                    {10, 90},
                                                    kind % 4 / 2 * 2,
                                                    TXS_PATTERN_64X1,
                                                    3,
                                                    1,
                                                    true,
                                                    .required_bits = 3,
                                                    .key_mask = 12,
                                                    .key = 4,
                                                    .pattern = {[9] = 0x1234, 0x5678}};
        OK(txs_blit(machine->channel, &operated));
    }
    OK(txs_copy_linear(machine->channel, REF_BASE + 7 * IMAGE_B, REF_BASE, 1024));
    OK(txs_semaphore_release(
        machine->channel, &(struct txs_release){REF_BASE + 16, 77, 5, TXS_RELEASE_ADD, .four_words = true}));
    OK(txs_maxwell_create(machine->channel, &maxwell));
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        OK(txs_maxwell_run(maxwell, &methods[i]));
    gpu_read(machine->channel, 0, 8 * IMAGE_B);
    assert_checks_all(stop_and_replay());
    cr_assert(count(TXS_RECORD_GPU_READ) == 2 && count(TXS_RECORD_COPY_LINEAR) == 1 &&
              count_records(tape, TXS_RECORD_COPY_LINEAR, TXS_RECORD_DECODED) == 1);
    assert_has(replay_tampered(TXS_RECORD_METHODS, 8, 1), "gpu-read: the 131072 bytes");
}

Test(recording, follows_more_spaces_and_channels_than_it_has_numbers_for)
{
    start(false);
    store(0, 2 * TXS_MIB, 1);
    for (uint64_t i = 0; i < TXS_RECORDING_OBJECTS + 6; i++) {
        struct txs_space *space;
        struct txs_channel *channel;
        OK(txs_space_create(machine->memory, &space));
        OK(txs_space_map(space, (struct txs_range){REF_BASE + i % 3 * TXS_GUEST_PAGE_B, TXS_GUEST_PAGE_B},
                         i * TXS_GUEST_PAGE_B, TXS_KIND_BLOCK_LINEAR));
        OK(txs_channel_create(machine->cache, space, &channel));
        gpu_read(channel, 0, IMAGE_B);
        gpu_read(machine->channel, 0, 16);
        txs_channel_destroy(&channel);
        txs_space_destroy(&space);
    }
    stop_and_replay();
    cr_assert_eq(count(TXS_RECORD_GPU_READ), 2 * (TXS_RECORDING_OBJECTS + 6));
}
