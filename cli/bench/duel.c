#include "duel.h"

#include "reference/basics.h"
#include "reference/surface.h"

#include <texsync/gl_bind.h>

#include <math.h>

// A store takes its bytes from a random place in noise that is this much longer than it.
#define NOISE_MARGIN_B (1U << 20)
#define LARGEST_EL_B 16

// The CPU time is read so long after the work, so that it includes the threads that have yet to fall asleep.
#define SETTLE_US 200

struct duel {
    struct renderer renderer;
    uint8_t *noise;
    struct player players[SIDE_COUNT];
};

uint32_t player_random(struct player *player, uint64_t limit)
{
    return ref_below(&player->random, limit);
}

void player_store(struct player *player, struct txs_range range)
{
    side_store(&player->side, range,
               player->noise + player_random(player, NOISE_MARGIN_B / LARGEST_EL_B) * LARGEST_EL_B);
}

void player_add_texture(struct player *player, uint32_t texture, struct txs_texture_desc desc,
                        uint64_t address)
{
    desc.address = address;
    side_describe(&player->side, texture, &desc);
    player_store(player, (struct txs_range){address, ref_texture_size_B(&desc)});
}

void player_load_everything(struct player *player)
{
    player->side.ops->signal(&player->side);
    side_load(&player->side, (struct txs_range){FIRST_ADDRESS, player->scenario->memory_B}, TXS_GUEST_PAGE_B);
}

// Random bits would make NaNs of floats, and of most ASTC blocks errors that cost nothing to decode.
static uint8_t *make_noise(const struct scenario *scenario)
{
    const uint32_t astc_header_bits = 0x1ffff;
    const uint32_t astc_header = 0x10042; // 4x4 weights of two bits, and one pair of RGB endpoints.
    size_t size_B = scenario->largest_store_B + NOISE_MARGIN_B;
    uint32_t *words = (void *)random_pages(size_B);
    const struct txs_format_info *info = txs_describe_format(scenario->stored_format);
    for (size_t i = 0; info && info->numeric == TXS_NUMERIC_SFLOAT && i < size_B / sizeof *words; i++)
        words[i] = (words[i] & 0x0bff0bff) | 0x30003000;
    for (size_t i = 0; info && info->family == TXS_FAMILY_ASTC && i < size_B / sizeof *words; i += 4)
        words[i] = (words[i] & ~astc_header_bits) | astc_header;
    return (uint8_t *)words;
}

static void run_step(struct player *player, void (*step)(struct player *player))
{
    struct side *side = &player->side;
    if (!step || side->trial->failure)
        return;
    if (side->ops->set_busy)
        side->ops->set_busy(side, true);
    step(player);
    side_run_guest(side);
    if (step == player->scenario->work)
        side->ops->end_frame(side);
    if (side->ops->set_busy)
        side->ops->set_busy(side, false);
    if (!player->scenario->ends_in_load)
        glFinish();
}

// The sides share one context, so each turn starts from a known state.
static void take_turn(struct player *player, void (*step)(struct player *player))
{
    GLenum error = glGetError();
    check(player->side.trial, error == GL_NO_ERROR, "OpenGL reports the error 0x%x", error);
    txs_gl_take_changed_state(host_gl(player->side.trial->host));
    txs_gl_forget_bindings(host_gl(player->side.trial->host), UINT32_MAX);
    renderer_restore(player->side.renderer, UINT32_MAX);
    host_reset_transfers();
    glBindFramebuffer(GL_READ_FRAMEBUFFER, 0); // NVIDIA's driver looks at it again at each change of targets.
    run_step(player, step);
    glFinish();
}

static uint32_t warm_ups(const struct scenario *scenario)
{
    return scenario->warm_ups ? scenario->warm_ups : 3;
}

struct cost duel_play_round(struct duel *duel, uint32_t side)
{
    struct player *player = &duel->players[side];
    const struct scenario *scenario = player->scenario;
    take_turn(player, scenario->prepare);
    uint64_t deleted_before = player->side.renderer->deleted_textures;
    double cpu_start_ns = cpu_time_ns();
    double start_ns = now_ns();
    run_step(player, scenario->work);
    double elapsed_ns = now_ns() - start_ns;
    g_usleep(SETTLE_US);
    const struct cost cost = {elapsed_ns / MAX(scenario->items, 1), cpu_time_ns() - cpu_start_ns};
    if (player->round++ >= warm_ups(scenario)) {
        player->cpu_ns += cost.cpu_ns;
        player->deleted_textures += player->side.renderer->deleted_textures - deleted_before;
    }
    return cost;
}

static double play_ours(void *duel)
{
    return duel_play_round(duel, OURS).wall_ns;
}

static double play_plain(void *duel)
{
    return duel_play_round(duel, PLAIN).wall_ns;
}

static void compare_sides(const struct side *ours, const struct side *plain, float tolerance)
{
    struct trial *trial = ours->trial;
    check(trial, ours->loads_hash || ours->pixels->len, "the row has observed nothing");
    check(trial, ours->loads_hash == plain->loads_hash, "the guests of the two sides loaded different bytes");
    for (uint32_t i = 0; !trial->failure && i < ours->pixels->len; i++) {
        float got = g_array_index(ours->pixels, float, i);
        float expected = g_array_index(plain->pixels, float, i);
        check(trial, fabsf(got - expected) <= tolerance,
              "pixel %u of picture %u is %.9g, but %.9g by the plain route", i / 4 % (CANVAS_PX * CANVAS_PX),
              i / 4 / (CANVAS_PX * CANVAS_PX), got, expected);
    }
}

// CPU time is a mean, since some systems count it only in ticks of many milliseconds.
static void report_costs(struct trial *trial, const struct scenario *scenario, const struct player players[2])
{
    double items = (double)(players[OURS].round - warm_ups(scenario)) * MAX(scenario->items, 1);
    if (players[PLAIN].cpu_ns >= least_cpu_time_ns)
        trial->cpu_ratio = players[OURS].cpu_ns / players[PLAIN].cpu_ns;
    add_detail(trial, "ours_cpu_ns", players[OURS].cpu_ns / items);
    add_detail(trial, "baseline_cpu_ns", players[PLAIN].cpu_ns / items);
    if (players[OURS].deleted_textures || players[PLAIN].deleted_textures) {
        add_detail(trial, "ours_deletions", (double)players[OURS].deleted_textures / items);
        add_detail(trial, "baseline_deletions", (double)players[PLAIN].deleted_textures / items);
    }
}

static void play(struct trial *trial, const struct scenario *scenario, struct duel *duel)
{
    struct timings times = run_contest(trial, &(struct contest){.ours = play_ours,
                                                                .baseline = play_plain,
                                                                .user = duel,
                                                                .warm_ups = warm_ups(scenario),
                                                                .min_rounds = scenario->min_rounds,
                                                                .max_rounds = scenario->max_rounds,
                                                                .shows_tails = scenario->judges_tail});
    trial->value = times.baseline_ns / times.ours_ns;
    if (scenario->judges_tail)
        trial->value = MIN(trial->value, times.baseline_p99_ns / times.ours_p99_ns);
    report_costs(trial, scenario, duel->players);
}

struct duel *duel_open(struct trial *trial, const struct scenario *scenario)
{
    struct duel *duel = g_new0(struct duel, 1);
    renderer_open(&duel->renderer);
    duel->noise = make_noise(scenario);
    uint64_t seed = g_random_int();
    struct player *players = duel->players;
    for (struct player *player = players; player < players + 2; player++) {
        player->scenario = scenario;
        player->job = scenario->job;
        player->random = seed;
        player->noise = duel->noise;
        player->side.trial = trial;
        player->side.renderer = &duel->renderer;
        player->side.memory_B = FIRST_ADDRESS + REF_ROUND_UP(scenario->memory_B, TXS_GUEST_PAGE_B);
        player->side.budget_B = scenario->budget_B;
        player->side.may_use_handles = scenario->may_use_handles;
        side_open(&player->side, player == &players[OURS] ? open_texsync : open_plain);
    }
    for (uint32_t i = 0; i < SIDE_COUNT && !trial->failure; i++)
        take_turn(&players[i], scenario->set_up);
    return duel;
}

void duel_close(struct duel *duel)
{
    struct player *players = duel->players;
    const struct scenario *scenario = players->scenario;
    for (uint32_t i = 0; i < SIDE_COUNT && !players->side.trial->failure; i++)
        take_turn(&players[i], scenario->observe);
    compare_sides(&players[OURS].side, &players[PLAIN].side, scenario->tolerance);
    side_close(&players[PLAIN].side);
    side_close(&players[OURS].side);
    g_aligned_free(duel->noise);
    renderer_close(&duel->renderer);
    g_free(duel);
}

void run_duel(struct trial *trial, const struct scenario *scenario)
{
    struct duel *duel = duel_open(trial, scenario);
    if (!trial->failure)
        play(trial, scenario, duel);
    duel_close(duel);
}
