// The rows that start from what the GPU has drawn: readback, alias and blit.
#include "duel.h"

#include "reference/surface.h"

// An alias or a blit is made so often in a round, each time after another tiny draw to its source.
#define REPEATS 4

enum {
    SOURCE,
    DESTINATION,
};

struct job {
    struct txs_texture_desc desc;
    uint32_t count;                  // Of targets that are read back in a round. Default: 1.
    uint32_t loaded_B;               // Of each. Default: the guest touches every page.
    struct txs_texture_desc becomes; // The alias, or a blit's destination.
    bool is_stored;                  // The guest fills a blit's source, where otherwise the GPU draws it.
};

static uint64_t address_of(const struct job *job, uint32_t target)
{
    return FIRST_ADDRESS + target * paged_size_B(&job->desc);
}

static void add_targets(struct player *player)
{
    const struct job *job = player->job;
    for (uint32_t i = 0; i < MAX(job->count, 1); i++)
        player_add_texture(player, i, job->desc, address_of(job, i));
}

static void draw_to_targets(struct player *player, enum shader shader)
{
    const struct job *job = player->job;
    for (uint32_t i = 0; i < MAX(job->count, 1); i++) {
        struct txs_attachment slice = {player->side.textures[i], .layer_count = 1};
        bool is_depth = ref_format(job->desc.format).depth_stencil;
        struct txs_draw draw = {
            .colors = &slice, .depth = is_depth ? &slice : NULL, .color_count = !is_depth};
        for (; slice.level < ref_level_count(&job->desc); slice.level++)
            for (slice.layer = 0; slice.layer < ref_slice_count(&job->desc, slice.level); slice.layer++)
                side_submit(&player->side, shader, &draw);
    }
}

static void cover_targets(struct player *player)
{
    draw_to_targets(player, SHADER_COVER);
}

// The draws are timed too, since the plain route protects a target's pages there, and texsync at the signal.
static void read_back(struct player *player)
{
    const struct job *job = player->job;
    const struct txs_plane plane = ref_slice_box(&job->desc, 0, 0).plane;
    draw_to_targets(player, SHADER_TOUCH);
    player->side.ops->signal(&player->side);
    for (uint32_t i = 0; i < MAX(job->count, 1); i++) {
        struct txs_range range = {address_of(job, i), paged_size_B(&job->desc)};
        if (job->loaded_B)
            range = (struct txs_range){
                range.address +
                    txs_plane_offset_B(&plane,
                                       player_random(player, plane.width_B / job->loaded_B) * job->loaded_B,
                                       player_random(player, plane.height_el)),
                job->loaded_B};
        side_load(&player->side, range, TXS_MAX_EL_SIZE_B);
    }
}

static void run_readback(struct trial *trial, const void *argument)
{
    const struct job *job = argument;
    run_duel(trial, &(struct scenario){.job = job,
                                       .memory_B = MAX(job->count, 1) * paged_size_B(&job->desc),
                                       .largest_store_B = paged_size_B(&job->desc),
                                       .stored_format = job->desc.format,
                                       .set_up = add_targets,
                                       .work = read_back,
                                       .observe = player_load_everything,
                                       .items = job->count,
                                       .ends_in_load = true});
}

static void add_pair(struct player *player)
{
    add_targets(player);
    side_describe(&player->side, DESTINATION, &((const struct job *)player->job)->becomes);
}

// A draw samples the result, so no side can leave the work for later.
static void derive_and_sample(struct player *player)
{
    struct side *side = &player->side;
    const struct txs_texture_desc *from = &side->textures[SOURCE], *to = &side->textures[DESTINATION];
    for (uint32_t i = 0; i < player->scenario->items; i++) {
        if (!((const struct job *)player->job)->is_stored)
            side_draw(side, SHADER_TOUCH, LIST(SOURCE), NOTHING);
        if (to->address != from->address)
            side_blit(side, ref_slice_image(to, 0, 0), to->format, ref_slice_image(from, 0, 0), from->format);
        side_draw(side, SHADER_SAMPLE, LIST(CANVAS), LIST(DESTINATION));
    }
}

static void observe_destination(struct player *player)
{
    side_read_canvas(&player->side);
    side_inspect(&player->side, DESTINATION);
}

static void run_pair(struct trial *trial, struct job job, bool blits)
{
    job.becomes.address = address_of(&job, blits ? DESTINATION : SOURCE);
    run_duel(trial, &(struct scenario){
                        .job = &job,
                        .memory_B = paged_size_B(&job.desc) + (blits ? paged_size_B(&job.becomes) : 0),
                        .largest_store_B = paged_size_B(&job.desc),
                        .stored_format = job.desc.format,
                        .set_up = add_pair,
                        .prepare = job.is_stored ? add_targets : cover_targets,
                        .work = derive_and_sample,
                        .observe = observe_destination,
                        .items = job.is_stored ? 1 : REPEATS,
                        // A driver's blit may round otherwise than Maxwell's, and so may its filters.
                        .tolerance = blits ? 2.5F / 255 : 0});
}

static void run_alias(struct trial *trial, const void *job)
{
    run_pair(trial, *(const struct job *)job, false);
}

static void run_blit(struct trial *trial, const void *job)
{
    run_pair(trial, *(const struct job *)job, true);
}

// clang-format off
#define READBACK(name, target, ...) {"readback/" name, UNIT_SPEEDUP, target, run_readback, &(struct job){.desc = __VA_ARGS__}}
#define ALIAS(name, target, from, to, width, height) \
    {"alias/" name, UNIT_SPEEDUP, target, run_alias, \
     &(struct job){.desc = {IMAGE(from, width, height)}, .becomes = {IMAGE(to, width, height)}}}
#define BLIT(name, to, width, height, divisor, stored) \
    {"blit/" name, UNIT_SPEEDUP, 2, run_blit, \
     &(struct job){.desc = {IMAGE(R8G8B8A8_UNORM, width, height)}, \
                   .becomes = {IMAGE(to, (width) / (divisor), (height) / (divisor))}, .is_stored = (stored)}}
// clang-format on

const struct row target_rows[] = {
    READBACK("rgba8-1080p", 2, {IMAGE(R8G8B8A8_UNORM, 1920, 1080)}),
    // It is to keep its lead over yuzu, which like the plain route reads the whole image: 26 at the least.
    READBACK("16-bytes-of-1080p", 26, {IMAGE(R8G8B8A8_UNORM, 1920, 1080)}, .count = 4, .loaded_B = 16),
    // One wait for the GPU is all that either side has to do.
    READBACK("rgba8-32", 1, {IMAGE(R8G8B8A8_UNORM, 32, 32)}),
    READBACK("rg8-1000x600", 2, {IMAGE(R8G8_UNORM, 1000, 600)}),
    READBACK("cube-rgba16f-128", 2, {CUBE(R16G16B16A16_SFLOAT, 128), .levels = 8}),
    READBACK("array-rgba8-128x24", 2, {ARRAY(R8G8B8A8_UNORM, 128, 24)}),
    READBACK("volume-rgba8-64", 2, {VOLUME(R8G8B8A8_UNORM, 64)}),
    // Both sides, like yuzu, move nothing for these two.
    ALIAS("as-drawn", 1, R8G8B8A8_UNORM, R8G8B8A8_UNORM, 1600, 896),
    ALIAS("rgba8-as-rg16", 1, R8G8B8A8_UNORM, R16G16_UNORM, 1600, 896),
    ALIAS("d32f-as-r32f", 2, D32_SFLOAT, R32_SFLOAT, 1600, 896),
    ALIAS("d32f-as-r32f-1000x600", 2, D32_SFLOAT, R32_SFLOAT, 1000, 600),
    // It is to keep its lead over yuzu, which goes through a pixel buffer as the plain route does: 60 at the
    // least.
    ALIAS("z24s8-as-rgba8", 60, D24_UNORM_S8_UINT, R8G8B8A8_UNORM, 1600, 896),
    BLIT("as-it-is", R8G8B8A8_UNORM, 1600, 896, 1, false),
    BLIT("halved", R8G8B8A8_UNORM, 1600, 896, 2, false),
    BLIT("converted", R16G16B16A16_SFLOAT, 1600, 896, 1, false),
    BLIT("halved-200x120", R8G8B8A8_UNORM, 200, 120, 2, false),
    BLIT("halved-from-memory-1000x600", R8G8B8A8_UNORM, 1000, 600, 2, true),
    {0},
};
