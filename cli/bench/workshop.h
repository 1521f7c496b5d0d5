// What the rows without a target share: a machine on OpenGL, and plain timing beside a memcpy of as many
// bytes.
#ifndef CLI_BENCH_WORKSHOP_H
#define CLI_BENCH_WORKSHOP_H

#include "bench.h"

struct workshop {
    struct trial *trial;
    const void *job;         // The row's argument.
    struct machine *machine; // Twice `size_B` of it is mapped one to one.
    uint64_t size_B;
    const uint8_t *data; // Random, and other bytes in each round.
    uint8_t *scratch;    // Both hold `size_B`.
    // A round prepares, untimed, and then works until the GPU is idle. Only the last is checked.
    void (*prepare)(struct workshop *shop);
    void (*work)(struct workshop *shop);
    void (*check)(struct workshop *shop);
    struct txs_maxwell *maxwell; // On its channel.
};

// Fills in the machine and the buffers, and sets the trial's value in microseconds.
void workshop_run(struct workshop *shop);

// Fails the trial unless the call succeeds.
#define MUST(shop, call) check_status((shop)->trial, call, #call)

// Writes this round's data to guest memory at address 0.
void workshop_store(struct workshop *shop);

// Prepares a draw that samples a texture; or draws that leave all its bytes as they are, but on the GPU.
void workshop_sample(struct workshop *shop, const struct txs_texture_desc *desc);
void workshop_hand_to_gpu(struct workshop *shop, const struct txs_texture_desc *desc);

#endif
