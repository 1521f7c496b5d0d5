// Runs the resampling kernel, between planes in buffers or straight between textures.
#include "gpu/backend_gl/resample.h"
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"
#include "gpu/engines/kernel.h"

#define GROUP_WIDTH_EL 32U
#define GROUP_HEIGHT_EL 4U
#define MAX_GROUPS 65535U // The least that OpenGL allows.

// This has the layout of the buffer Job in resample.comp.
struct job {
    struct txs_resample_plan plan;
    uint32_t four; // See FOUR in kernel.inc.
    uint32_t from_size_B;
    uint32_t to_size_B;
    uint32_t width_el;
    uint32_t height_el;
    struct txs_gl_side to;
    struct txs_gl_side from;
    uint32_t rules;
    Axis host_x;
    Axis host_y;
    uint8_t byte_sources[TXS_MAX_EL_SIZE_B];
    uint8_t constant[TXS_MAX_EL_SIZE_B];
    uint32_t pattern[TXS_PATTERN_CELLS];
};

// This has the layout of the uniform `job` in blit.comp.
#define BLIT_JOB_LOCATION 10
struct blit_job {
    Axis x;
    Axis y;
    Lane lanes[4];
    uint32_t from_origin[4]; // These are x, y, slice and level.
    uint32_t to_origin[3];
    uint32_t moves_bytes;
    uint32_t width_el;
    uint32_t height_el;
    uint32_t to_size_B;
    uint32_t four;
    uint8_t byte_sources[TXS_MAX_EL_SIZE_B];
    uint8_t constant[TXS_MAX_EL_SIZE_B];
};

#define SRGB_BINDING 3 // As in kernel.glsl.

static enum txs_status bind_srgb_steps(struct txs_gl_queue *queue)
{
    const struct txs_range bytes = {0, sizeof(uint32_t[TXS_SRGB_STEP_COUNT])};
    if (!queue->srgb_steps) {
        GLuint name;
        glCreateBuffers(1, &name);
        glNamedBufferStorage(name, (GLsizeiptr)bytes.size_B, txs_srgb_steps, 0);
        enum txs_status status = txs_gl_check(queue, TXS_OK, "making a buffer for sRGB values");
        if (status != TXS_OK) {
            glDeleteBuffers(1, &name);
            return status;
        }
        queue->srgb_steps = name;
        txs_gl_label_queue(queue);
    }
    uint32_t start_B;
    return txs_gl_bind_bytes(queue, SRGB_BINDING, queue->srgb_steps, bytes, &start_B);
}

static enum txs_status bind_job(struct txs_gl_queue *queue, const struct txs_resample *resample,
                                const struct txs_gl_scaling *scaling)
{
    struct job job = {
        .plan = txs_plan_resample(resample),
        .four = 4,
        .from_size_B = resample->from_el_size_B,
        .to_size_B = resample->to_el_size_B,
        .width_el = resample->width_el,
        .height_el = resample->height_el,
        .to = scaling->to,
        .from = scaling->from,
        .rules = scaling->rules,
    };
    if (scaling->rules & TXS_GL_KEEP_DETAIL) {
        struct txs_resample_plan host = txs_plan_resample(&scaling->host);
        job.host_x = host.x;
        job.host_y = host.y;
    }
    memcpy(job.byte_sources, resample->byte_sources, sizeof job.byte_sources);
    memcpy(job.constant, resample->constant, sizeof job.constant);
    memcpy(job.pattern, resample->operation.pattern, sizeof job.pattern);
    TXS_TRY(bind_srgb_steps(queue));

    return txs_gl_bind_table(queue, 2, &job, sizeof job);
}

static bool is_scaled(const struct txs_gl_side *side)
{
    return side->x.host != side->x.guest || side->y.host != side->y.guest || side->x.pixel_el > 1;
}

static bool scales(const struct txs_gl_scaling *scaling)
{
    return scaling->rules || is_scaled(&scaling->to) || is_scaled(&scaling->from);
}

enum txs_gl_shader txs_gl_resampling_shader(const struct txs_resample *resample)
{
    if (resample->mode == TXS_RESAMPLE_BYTES)
        return TXS_GL_RESAMPLE_BYTES;
    return txs_resample_operates(resample) ? TXS_GL_RESAMPLE_AND_OPERATE : TXS_GL_RESAMPLE_COLORS;
}

static enum txs_status use_kernel(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                  const struct txs_resample *resample, const struct txs_gl_scaling *scaling)
{
    struct txs_gl_variant variant = {txs_gl_resampling_shader(resample), txs_gl_shape_of(from.storage),
                                     .to = txs_gl_shape_of(to.storage)};
    if (from.storage)
        variant.facts = txs_gl_texel_facts(from.storage);
    variant.facts.el_size_B = 0; // The job has both sizes.
    if (resample->mode == TXS_RESAMPLE_BYTES && txs_resample_is_identity(resample))
        variant.facts.flags |= TXS_GL_COPIES;
    if (scales(scaling))
        variant.facts.flags |= TXS_GL_SCALES;
    return txs_gl_use_program(queue, variant);
}

// blit.comp branches on uniforms alone, as all kernels do under TXS_GL_WARM_SHADERS.
static bool is_plain_blit(const struct txs_gl *gl, struct txs_gl_end to, struct txs_gl_end from,
                          const struct txs_resample *resample, const struct txs_gl_scaling *scaling)
{
    return gl->routes[TXS_GL_WARM_SHADERS] && to.region && from.region && !scales(scaling) &&
           !txs_resample_operates(resample) &&
           txs_gl_joins(TXS_GL_BLIT, txs_gl_shape_of(from.storage), txs_gl_shape_of(to.storage));
}

static bool has_four_bytes(const struct txs_resample *resample, const struct txs_resample_plan *plan)
{
    for (uint32_t i = 0; i < TXS_LENGTH(plan->lanes) && resample->mode != TXS_RESAMPLE_BYTES; i++)
        if (!blends_as_integers(plan->lanes[i]) || plan->lanes[i].to.bits != 8)
            return false;
    return resample->from_el_size_B == 4 && resample->to_el_size_B == 4;
}

static struct txs_gl_variant choose_blit(struct txs_gl_end to, struct txs_gl_end from,
                                         const struct txs_resample *resample,
                                         const struct txs_resample_plan *plan)
{
    struct txs_gl_variant variant = {TXS_GL_BLIT_FOUR_BYTES, txs_gl_shape_of(from.storage),
                                     .to = txs_gl_shape_of(to.storage)};
    if (txs_gl_joins(variant.shader, variant.from, variant.to) &&
        txs_gl_has_raw_bits(&from.storage->plan.format) && has_four_bytes(resample, plan))
        return variant;
    variant.shader = TXS_GL_BLIT;
    variant.facts = txs_gl_texel_facts(from.storage);
    variant.facts.el_size_B = (uint8_t)resample->from_el_size_B;
    return variant;
}

static enum txs_status run_blit(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                const struct txs_resample *resample)
{
    const struct txs_resample_plan plan = txs_plan_resample(resample);
    struct blit_job job = {
        .x = plan.x,
        .y = plan.y,
        .from_origin = {from.region->x_el, from.region->y_el, from.region->slice, from.region->level},
        .to_origin = {to.region->x_el, to.region->y_el, to.region->slice},
        .moves_bytes = resample->mode == TXS_RESAMPLE_BYTES,
        .width_el = resample->width_el,
        .height_el = resample->height_el,
        .to_size_B = resample->to_el_size_B,
        .four = 4,
    };
    memcpy(job.lanes, plan.lanes, sizeof job.lanes);
    memcpy(job.byte_sources, resample->byte_sources, sizeof job.byte_sources);
    memcpy(job.constant, resample->constant, sizeof job.constant);
    const struct txs_gl_variant variant = choose_blit(to, from, resample, &plan);
    TXS_TRY(txs_gl_use_program(queue, variant));
    TXS_TRY(variant.shader == TXS_GL_BLIT ? bind_srgb_steps(queue) : TXS_OK);
    txs_gl_bind_texels(queue, from.storage);
    txs_gl_bind_output(queue, 0, to.storage, to.region->level);
    glUniform4uiv(BLIT_JOB_LOCATION, sizeof job / sizeof(GLuint[4]), (const GLuint *)&job);
    txs_gl_dispatch(true, txs_div_up32(job.width_el, GROUP_WIDTH_EL),
                    txs_div_up32(job.height_el, GROUP_HEIGHT_EL), 1);
    return TXS_OK;
}

enum txs_status txs_gl_run_resample(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                    const struct txs_resample *resample, const struct txs_gl_scaling *scaling)
{
    if (is_plain_blit(queue->gl, to, from, resample, scaling))
        return run_blit(queue, to, from, resample);
    const struct txs_region *read = &scaling->from.host;
    const struct txs_region *written = &scaling->to.host;
    TXS_TRY(use_kernel(queue, to, from, resample, scaling));
    if (from.storage)
        txs_gl_bind_texels(queue, from.storage);
    else
        TXS_TRY(txs_gl_bind_plane(queue, 0, 0, from.place, read->width_el * resample->from_el_size_B,
                                  read->height_el));
    if (to.storage)
        txs_gl_bind_output(queue, 0, to.storage, written->level);
    else
        TXS_TRY(txs_gl_bind_plane(queue, 1, 2, to.place, written->width_el * resample->to_el_size_B,
                                  written->height_el));
    TXS_TRY(bind_job(queue, resample, scaling));
    uint32_t groups =
        txs_div_up32(resample->width_el, GROUP_WIDTH_EL) * txs_div_up32(resample->height_el, GROUP_HEIGHT_EL);
    txs_gl_dispatch(to.storage, txs_min32(groups, MAX_GROUPS), txs_div_up32(groups, MAX_GROUPS), 1);
    return TXS_OK;
}

enum txs_status txs_gl_resample(void *user, const struct txs_buffer_place *to,
                                const struct txs_buffer_place *from, const struct txs_resample *resample)
{
    struct txs_gl_place to_place;
    struct txs_gl_place from_place;
    TXS_TRY(txs_gl_find_place(user, to, &to_place));
    TXS_TRY(txs_gl_find_place(user, from, &from_place));
    struct txs_resample simple = *resample;
    txs_simplify_resample(&simple);
    const struct txs_gl_scaling none = {
        .to.host = {.width_el = simple.width_el, .height_el = simple.height_el},
        .from.host = {.width_el = simple.from_width_el, .height_el = simple.from_height_el},
    };
    TXS_GL_COMMAND(user, TXS_QUEUE_MAIN, "resample to", to->buffer);
    struct txs_gl_queue *queue = txs_gl_begin(user, TXS_QUEUE_MAIN);
    return txs_gl_check(
        queue,
        txs_gl_run_resample(queue, txs_gl_in_plane(&to_place), txs_gl_in_plane(&from_place), &simple, &none),
        "resample");
}
