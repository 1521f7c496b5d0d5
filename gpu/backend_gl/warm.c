// Compiles all programs at start-up, so that no frame waits for the compiler. Each is run once too, since a
// driver may put off part of the work until then.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

// No kernel's parameters take more.
#define IDLE_TABLE_SIZE_B (4 * TXS_KIB)
#define KERNEL_BINDINGS 4
#define COMPILER_THREADS 8

static bool is_needed(struct txs_gl_variant variant, enum txs_queue which)
{
    uint32_t flags = txs_gl_describe_shader(variant.shader)->flags;
    return txs_gl_joins(variant.shader, variant.from, variant.to) && !(flags & TXS_GL_IS_OPTIONAL) &&
           (which == TXS_QUEUE_MAIN || (flags & TXS_GL_DOWNLOADS && variant.to == TXS_GL_PLANE));
}

typedef enum txs_status visitor(struct txs_gl_queue *queue, struct txs_gl_variant variant);

static enum txs_status visit_programs(struct txs_gl *gl, enum txs_queue which, visitor *visit)
{
    struct txs_gl_variant variant = {0};
    for (; variant.shader < TXS_GL_SHADER_COUNT; variant.shader++) {
        for (variant.from = 0; variant.from < TXS_GL_SHAPE_COUNT; variant.from++) {
            for (variant.to = 0; variant.to < TXS_GL_SHAPE_COUNT; variant.to++)
                TXS_TRY(is_needed(variant, which) ? visit(&gl->queues[which], variant) : TXS_OK);
        }
    }
    return TXS_OK;
}

static enum txs_status start(struct txs_gl_queue *queue, struct txs_gl_variant variant)
{
    txs_gl_start_program(queue, variant);
    return TXS_OK;
}

// A new program's uniforms are zero, and so are the buffers. That gives each kernel a rectangle of no size.
static enum txs_status run_idle(struct txs_gl_queue *queue, struct txs_gl_variant variant)
{
    uint32_t flags = txs_gl_describe_shader(variant.shader)->flags;
    TXS_TRY(txs_gl_use_program(queue, variant));
    if (!(flags & TXS_GL_DRAWS) && !(flags & TXS_GL_IS_LARGE && queue->gl->limits.is_software))
        txs_gl_dispatch(false, 1, 1, 1);
    return TXS_OK;
}

static enum txs_status run_kernels(struct txs_gl *gl, enum txs_queue which)
{
    static const uint8_t zeros[IDLE_TABLE_SIZE_B];
    glBindImageTextures(0, 1, NULL); // A program that a probe has run keeps its uniforms.
    gl->queues[which].changed_state |= TXS_GL_STATE_IMAGES;
    for (GLuint binding = 0; binding < KERNEL_BINDINGS; binding++)
        TXS_TRY(txs_gl_bind_table(&gl->queues[which], binding, zeros, sizeof zeros));
    return visit_programs(gl, which, run_idle);
}

static enum txs_status draw_pixel(struct txs_gl_queue *queue, enum txs_format format, uint32_t samples)
{
    const struct txs_storage_desc desc = {format, TXS_TARGET_2D, 1, 1, 1, 1, .samples = samples};
    struct txs_gl_object object;
    TXS_TRY(txs_gl_make_storage(queue, &desc, &object));
    const struct txs_region all = txs_gl_level(object.storage, 0);
    struct txs_gl_place junk;
    enum txs_status status = txs_gl_scratch(
        queue, TXS_GL_SCRATCH_JUNK, all.width_el * object.storage->plan.host_el_size_B, all.height_el, &junk);
    if (status == TXS_OK && !txs_gl_is_image(object.storage))
        status = txs_gl_draw(queue, object.storage, &all, &junk);
    txs_gl_delete_texture(&object);
    return status;
}

static enum txs_status run_draws(struct txs_gl_queue *queue)
{
    static const enum txs_format formats[] = {TXS_FORMAT_R8G8B8A8_UNORM, TXS_FORMAT_B5G6R5_UNORM,
                                              TXS_FORMAT_D24_UNORM_S8_UINT};
    for (size_t i = 0; i < TXS_LENGTH(formats); i++) {
        TXS_TRY(draw_pixel(queue, formats[i], 1));
        TXS_TRY(draw_pixel(queue, formats[i], 4));
    }
    return TXS_OK;
}

// Returns the number that was set before. NVIDIA's driver compiles on one thread until it is given a number.
static GLuint set_compiler_threads(GLuint count)
{
    GLint before = 0;
    if (txs_gl_has_extension("GL_ARB_parallel_shader_compile")) {
        glGetIntegerv(GL_MAX_SHADER_COMPILER_THREADS_ARB, &before);
        glMaxShaderCompilerThreadsARB(count);
    }
    return (GLuint)before;
}

bool txs_gl_warm_up(struct txs_gl *gl, enum txs_queue which)
{
    struct txs_gl_queue *queue = txs_gl_begin(gl, which);
    bool is_main = which == TXS_QUEUE_MAIN;
    // All programs are started before any is awaited, so that a driver can compile them side by side.
    GLuint hosts_threads = set_compiler_threads(COMPILER_THREADS);
    if (is_main)
        txs_gl_prepare_decoders(gl, false);
    visit_programs(gl, which, start);
    enum txs_status status = run_kernels(gl, which);
    if (is_main && status == TXS_OK)
        status = run_draws(queue);
    status = txs_gl_check(queue, status, "compiling shaders");
    if (is_main)
        txs_gl_prepare_decoders(gl, true);
    set_compiler_threads(hosts_threads);
    glFlush();
    return status == TXS_OK;
}
