// The upload, readback, alias and guest-write rows. Each is written once, and played by both sides with a
// real guest thread that takes real faults. Every round starts with an idle GPU.
#include "side.h"

#include <string.h>

enum {
    WARM_UPS = 3,
    FIRST_READS = 9, // Rounds of readback/4-bytes. Each needs a target that has never been read.
    TEXEL_B = 4,
};

struct player {
    struct side *side;
    uint8_t *expected; // What its guest memory must hold.
    uint8_t *rows;     // Room for one image, twice.
    GLuint source;     // What draws copy from.
    uint32_t rounds;
};

enum contender {
    TEXSYNC,
    TEXSYNC_BY_WORKER,
    FLOOR,
};

struct workload {
    double (*round)(struct player *player);
    uint32_t width_px;
    uint32_t height_px;
    uint32_t image_count;
    enum contender contender;
};

struct match {
    const struct workload *workload;
    struct player ours;
    struct player plain;
};

// Something that the guest does to a range of its memory, and the time that this took.
struct access {
    const struct player *player;
    struct txs_range range;
    double elapsed_ns;
};

static struct txs_range image_range(const struct player *player, uint32_t first, uint32_t count)
{
    uint64_t image_B = player->side->images->layout.size_B;
    return (struct txs_range){first * image_B, count * image_B};
}

static struct txs_range all_memory(const struct player *player)
{
    return image_range(player, 0, player->side->images->count);
}

static void check_result(const struct player *player, const void *got, const void *expected, size_t size_B,
                         const char *where)
{
    check(player->side->trial, memcmp(got, expected, size_B) == 0, "%s left wrong bytes in %s",
          player->side->name, where);
}

static void store_expected(void *user)
{
    struct access *access = user;
    const struct player *player = access->player;
    double start_ns = now_ns();
    opaque_memcpy(player->side->guest + access->range.address, player->expected + access->range.address,
                  access->range.size_B);
    access->elapsed_ns = now_ns() - start_ns;
}

// One load from each page takes all the faults and little else. The bytes are compared afterwards.
static void load_and_compare(void *user)
{
    struct access *access = user;
    const struct player *player = access->player;
    const uint8_t *bytes = player->side->guest + access->range.address;
    double start_ns = now_ns();
    for (uint64_t at = 0; at < access->range.size_B; at += TXS_GUEST_PAGE_B)
        (void)*(const volatile uint8_t *)(bytes + at);
    access->elapsed_ns = now_ns() - start_ns;
    check_result(player, bytes, player->expected + access->range.address, access->range.size_B,
                 "guest memory");
}

static double time_guest(const struct player *player, void (*run)(void *access), struct txs_range range)
{
    struct access access = {player, range, 0};
    player->side->run_guest(player->side, run, &access);
    return access.elapsed_ns;
}

static double store_new_bytes(const struct player *player, struct txs_range range)
{
    fill_random(player->expected + range.address, range.size_B);
    return time_guest(player, store_expected, range);
}

static void check_texture(const struct player *player, GLuint texture, uint32_t image, GLenum format,
                          GLenum type)
{
    const struct images *images = player->side->images;
    size_t size_B = image_rows_B(images);
    untile_image(images, player->rows, player->expected + image_range(player, image, 1).address);
    memset(player->rows + size_B, 0, size_B);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glGetTextureImage(texture, 0, format, type, (GLsizei)size_B, player->rows + size_B);
    check_result(player, player->rows + size_B, player->rows, size_B, "a host texture");
}

static void check_textures(const struct player *player)
{
    struct side *side = player->side;
    for (uint32_t i = 0; i < side->images->count; i++)
        check_texture(player, side->sample(side, i), i, GL_RGBA, GL_UNSIGNED_BYTE);
}

static double time_binding(const struct player *player, bool until_gpu_is_done)
{
    struct side *side = player->side;
    double start_ns = now_ns();
    for (uint32_t i = 0; i < side->images->count; i++)
        side->sample(side, i);
    if (until_gpu_is_done)
        glFinish();
    double elapsed_ns = now_ns() - start_ns;
    side->signal(side);
    return elapsed_ns;
}

static double upload_rewritten(struct player *player)
{
    store_new_bytes(player, all_memory(player));
    return time_binding(player, false);
}

static double upload_one_page(struct player *player)
{
    uint64_t page = g_random_int() % (all_memory(player).size_B / TXS_GUEST_PAGE_B);
    double guest_ns = store_new_bytes(player, (struct txs_range){page * TXS_GUEST_PAGE_B, TXS_GUEST_PAGE_B});
    return guest_ns + time_binding(player, false);
}

// Here and in the next row the clock starts after the guest's stores, which guest-write/8mib times.
static double upload_same_bytes(struct player *player)
{
    time_guest(player, store_expected, all_memory(player));
    return time_binding(player, true);
}

static double upload_small(struct player *player)
{
    store_new_bytes(player, all_memory(player));
    return time_binding(player, true);
}

static double overwrite_tracked(struct player *player)
{
    double guest_ns = store_new_bytes(player, all_memory(player));
    time_binding(player, false);
    return guest_ns;
}

// Fills an image with new texels. They reach the GPU beforehand, so the draw itself is a short copy.
static void draw(const struct player *player, uint32_t image)
{
    struct side *side = player->side;
    GLsizei width_px = (GLsizei)side->images->layout.desc.width_px;
    GLsizei height_px = (GLsizei)side->images->layout.desc.height_px;
    fill_random(player->rows, image_rows_B(side->images));
    tile_image(side->images, player->expected + image_range(player, image, 1).address, player->rows);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    glTextureSubImage2D(player->source, 0, 0, 0, width_px, height_px, GL_RGBA, GL_UNSIGNED_BYTE,
                        player->rows);
    glFinish();
    glCopyImageSubData(player->source, GL_TEXTURE_2D, 0, 0, 0, 0, side->overwrite(side, image), GL_TEXTURE_2D,
                       0, 0, 0, 0, width_px, height_px, 1);
}

static double read_frame(struct player *player)
{
    draw(player, 0);
    player->side->signal(player->side);
    return time_guest(player, load_and_compare, all_memory(player));
}

static double read_one_texel(struct player *player)
{
    uint32_t image = player->rounds++;
    const struct txs_plane *plane = &player->side->images->layout.levels[0].plane;
    uint64_t offset_B = txs_plane_offset_B(plane, g_random_int() % (plane->width_B / TEXEL_B) * TEXEL_B,
                                           g_random_int() % plane->height_el);
    draw(player, image);
    player->side->signal(player->side);
    glFinish();
    return time_guest(player, load_and_compare,
                      (struct txs_range){image_range(player, image, 1).address + offset_B, TEXEL_B});
}

static double sample_alias(struct player *player)
{
    draw(player, 0);
    glFinish();
    double start_ns = now_ns();
    GLuint alias = player->side->sample_as_rg32(player->side, 0);
    glFinish();
    double elapsed_ns = now_ns() - start_ns;
    check_texture(player, alias, 0, GL_RG_INTEGER, GL_UNSIGNED_INT);
    player->side->signal(player->side);
    return elapsed_ns;
}

static double play_ours(void *user)
{
    struct match *match = user;
    glFinish();
    return match->workload->round(&match->ours);
}

static double play_plain(void *user)
{
    struct match *match = user;
    glFinish();
    return match->workload->round(&match->plain);
}

// Every image starts with random texels, in guest memory and on the GPU.
static struct player seat_player(struct side *side)
{
    const struct txs_texture_desc *desc = &side->images->layout.desc;
    struct player player = {
        .side = side,
        .rows = random_pages(2 * image_rows_B(side->images)),
        .source = create_texture(GL_RGBA8, desc->width_px, desc->height_px),
    };
    player.expected = random_pages(all_memory(&player).size_B);
    time_guest(&player, store_expected, all_memory(&player));
    time_binding(&player, true);
    return player;
}

static void dismiss_player(struct player *player)
{
    check_textures(player);
    glDeleteTextures(1, &player->source);
    g_aligned_free(player->expected);
    g_aligned_free(player->rows);
}

static void play(struct trial *trial, const struct workload *workload, struct side *ours, struct side *plain)
{
    struct match match = {.workload = workload, .ours = seat_player(ours)};
    match.plain = seat_player(plain);
    struct medians medians =
        run_contest(trial, &(struct contest){
                               .ours = play_ours,
                               .baseline = play_plain,
                               .user = &match,
                               .warm_ups = WARM_UPS,
                               .budget_ms = 600,
                               .max_rounds = workload->round == read_one_texel ? FIRST_READS : 0,
                           });
    trial->value = medians.baseline_ns / medians.ours_ns;
    dismiss_player(&match.ours);
    dismiss_player(&match.plain);
}

static void run(struct trial *trial, const void *argument)
{
    const struct workload *workload = argument;
    struct images images = {.count = workload->image_count,
                            .read_every_frame = workload->round == read_frame,
                            .gpu_thread_is_busy = workload->contender == TEXSYNC_BY_WORKER};
    struct txs_texture_desc desc = {
        .format = TXS_FORMAT_R8G8B8A8_UNORM,
        .width_px = workload->width_px,
        .height_px = workload->height_px,
        .block_height_log2 = 4,
    };
    if (!check_status(trial, txs_layout_init(&images.layout, &desc, NULL), "the layout"))
        return;
    struct side *ours = (workload->contender == FLOOR ? open_floor_side : open_texsync_side)(trial, &images);
    if (!ours)
        return;
    struct side *plain = open_plain_side(trial, &images);
    if (plain) {
        play(trial, workload, ours, plain);
        plain->close(plain);
    }
    ours->close(ours);
}

const struct row transfer_rows[] = {
    {"upload/1080p", UNIT_SPEEDUP, 2, run, &(struct workload){upload_rewritten, 1920, 1080, 1, TEXSYNC}},
    {"upload/one-page", UNIT_SPEEDUP, 50, run, &(struct workload){upload_one_page, 2048, 2048, 1, TEXSYNC}},
    {"upload/one-page-floor", UNIT_SPEEDUP, 0, run,
     &(struct workload){upload_one_page, 2048, 2048, 1, FLOOR}},
    {"upload/same-bytes", UNIT_SPEEDUP, 2, run,
     &(struct workload){upload_same_bytes, 2048, 2048, 1, TEXSYNC}},
    {"upload/small", UNIT_SPEEDUP, 2, run, &(struct workload){upload_small, 64, 64, 1000, TEXSYNC}},
    {"readback/1080p", UNIT_SPEEDUP, 2, run, &(struct workload){read_frame, 1920, 1080, 1, TEXSYNC}},
    {"readback/4-bytes", UNIT_SPEEDUP, 10, run,
     &(struct workload){read_one_texel, 1920, 1080, WARM_UPS + FIRST_READS, TEXSYNC}},
    {"readback/4-bytes-by-worker", UNIT_SPEEDUP, 0, run,
     &(struct workload){read_one_texel, 1920, 1080, WARM_UPS + FIRST_READS, TEXSYNC_BY_WORKER}},
    {"alias/1080p", UNIT_SPEEDUP, 10, run, &(struct workload){sample_alias, 1920, 1080, 1, TEXSYNC}},
    {"guest-write/8mib", UNIT_SPEEDUP, 0.9, run,
     &(struct workload){overwrite_tracked, 2048, 1024, 1, TEXSYNC}},
    {0},
};
