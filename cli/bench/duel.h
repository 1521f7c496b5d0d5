// A row on OpenGL: texsync and the plain route take turns to play the rounds of one scenario.
#ifndef CLI_BENCH_DUEL_H
#define CLI_BENCH_DUEL_H

#include "side.h"

// Both players get the same rounds and the same random numbers, so they must see the same bytes.
struct player {
    struct side side;
    const struct scenario *scenario;
    const void *job; // The scenario's.
    uint32_t round;  // From 0, with those that warm up.
    uint64_t random;
    const uint8_t *noise;
    double cpu_ns;
    uint64_t deleted_textures;
};

struct scenario {
    const void *job;
    uint64_t memory_B; // From FIRST_ADDRESS.
    uint64_t budget_B;
    uint64_t largest_store_B;
    enum txs_format stored_format; // The guest's random bytes are valid texels of it.
    // Each step may be NULL, and ends when the guest and the host GPU are done. `set_up` comes once. A round
    // is `prepare` and then `work`, which is timed with the end of its frame. `observe` follows the last
    // round.
    void (*set_up)(struct player *player);
    void (*prepare)(struct player *player);
    void (*work)(struct player *player);
    void (*observe)(struct player *player);
    uint32_t items;      // So many textures or draws share a round's time. Default: 1.
    uint32_t warm_ups;   // Default: 3.
    uint32_t min_rounds; // As in struct contest.
    uint32_t max_rounds;
    bool ends_in_load; // The guest's last load waits for all of the work, so no glFinish is timed after it.
    bool judges_tail;  // The row's value is the lesser of the speed-ups at p50 and at p99.
    bool may_use_handles; // As in struct side.
    float tolerance;      // By how much the sides' pixels may differ.
};

// Sets the trial's value to texsync's speed-up, and its ratio of CPU time.
void run_duel(struct trial *trial, const struct scenario *scenario);

enum {
    OURS,
    PLAIN,
    SIDE_COUNT,
};

struct cost {
    double wall_ns;
    double cpu_ns; // All threads count.
};

// A row that judges the rounds by itself takes these steps. Opening sets both sides up, and closing compares
// what they observe.
struct duel *duel_open(struct trial *trial, const struct scenario *scenario);
struct cost duel_play_round(struct duel *duel, uint32_t side);
void duel_close(struct duel *duel);

uint32_t player_random(struct player *player, uint64_t limit);

// Has the guest store fresh random bytes, at a multiple of 16.
void player_store(struct player *player, struct txs_range range);

// Describes a texture at an address, and has the guest fill it.
void player_add_texture(struct player *player, uint32_t texture, struct txs_texture_desc desc,
                        uint64_t address);

// Signals, and has the guest load all of the scenario's memory.
void player_load_everything(struct player *player);

#endif
