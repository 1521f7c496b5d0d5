// What both sides share, and the side that goes through texsync.
#include "side.h"

GLuint create_texture(GLenum internal_format, uint32_t width_px, uint32_t height_px)
{
    GLuint texture;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, 1, internal_format, (GLsizei)width_px, (GLsizei)height_px);
    glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    return texture;
}

static struct txs_rect whole_image(const struct images *images)
{
    const struct txs_plane *plane = &images->layout.levels[0].plane;
    return (struct txs_rect){0, 0, plane->width_B, plane->height_el};
}

size_t image_rows_B(const struct images *images)
{
    struct txs_rect all = whole_image(images);
    return (size_t)all.width_B * all.height_el;
}

void untile_image(const struct images *images, void *rows, const void *tiled)
{
    struct txs_rect all = whole_image(images);
    txs_untile(rows, all.width_B, tiled, &images->layout.levels[0].plane, &all);
}

void tile_image(const struct images *images, void *tiled, const void *rows)
{
    struct txs_rect all = whole_image(images);
    txs_tile(tiled, &images->layout.levels[0].plane, &all, rows, all.width_B);
}

struct texsync_side {
    struct side side;
    struct machine *machine;
};

static struct machine *machine_of(struct side *side)
{
    return ((struct texsync_side *)side)->machine;
}

static struct txs_texture_desc desc_of(const struct side *side, uint32_t image)
{
    struct txs_texture_desc desc = side->images->layout.desc;
    desc.address = image * side->images->layout.size_B;
    return desc;
}

// The draw has one stage or one target.
static GLuint prepare(struct side *side, const struct txs_draw *draw)
{
    const struct txs_bindings *bindings;
    if (!check_status(side->trial, txs_prepare_draw(machine_of(side)->channel, draw, &bindings), "a draw"))
        return 0;
    const struct txs_binding *binding = draw->stage_count ? bindings->textures[0] : &bindings->colors[0];
    if (!check_status(side->trial, binding->reason, "a texture"))
        return 0;
    return txs_gl_name(host_gl(side->trial->host), binding->object);
}

static GLuint sample_desc(struct side *side, struct txs_texture_desc desc)
{
    struct txs_stage stage = {.desc = &desc, .sampler_index = TXS_NO_SAMPLER};
    return prepare(side, &(struct txs_draw){.stages = &stage, .stage_count = 1});
}

static GLuint sample(struct side *side, uint32_t image)
{
    return sample_desc(side, desc_of(side, image));
}

static GLuint sample_as_rg32(struct side *side, uint32_t image)
{
    struct txs_texture_desc desc = desc_of(side, image);
    desc.format = TXS_FORMAT_R32G32_UINT;
    desc.width_px /= 2;
    return sample_desc(side, desc);
}

static GLuint overwrite(struct side *side, uint32_t image)
{
    struct txs_attachment target = {.desc = desc_of(side, image), .flags = TXS_ATTACHMENT_OVERWRITES};
    return prepare(side, &(struct txs_draw){.colors = &target, .color_count = 1});
}

static void signal_guest(struct side *side)
{
    check_status(side->trial, txs_syncpoint_increment(machine_of(side)->cache, 0), "a signal");
    check_status(side->trial, txs_cache_end_frame(machine_of(side)->cache), "the frame's end");
}

static void run_guest(struct side *side, void (*run)(void *user), void *user)
{
    machine_run_guest(machine_of(side), run, user);
}

static void close_side(struct side *side)
{
    machine_destroy(&((struct texsync_side *)side)->machine);
    g_free(side);
}

struct side *open_texsync_side(struct trial *trial, const struct images *images)
{
    struct txs_range all = {0, images->count * images->layout.size_B};
    struct machine *machine;
    if (!check_status(trial,
                      machine_create(trial->host, &(struct machine_params){.size_B = all.size_B}, &machine),
                      "the machine"))
        return NULL;
    if (!check(trial, machine->tracker, "this build has no tracker to take faults") ||
        !check_status(trial, txs_space_map(machine->space, all, 0, TXS_KIND_BLOCK_LINEAR), "the mapping")) {
        machine_destroy(&machine);
        return NULL;
    }
    struct texsync_side *ours = g_new(struct texsync_side, 1);
    ours->side = (struct side){
        .name = "texsync",
        .trial = trial,
        .images = images,
        .guest = machine->guest,
        .sample = sample,
        .sample_as_rg32 = sample_as_rg32,
        .overwrite = overwrite,
        .signal = signal_guest,
        .run_guest = run_guest,
        .close = close_side,
    };
    ours->machine = machine;
    machine->plays_busy = images->gpu_thread_is_busy;
    return &ours->side;
}
