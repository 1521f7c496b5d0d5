// The context state that commands depend on, GL's errors, and each context's own objects.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"

// GL keeps at most one flag for each kind of error, but a lost context may go on raising its own.
#define MAX_ERROR_FLAGS 16
#define STORAGE_BINDINGS 4
#define MIN_SCRATCH_SIZE_B (256 * TXS_KIB)

void txs_gl_collect_errors(struct txs_gl_queue *queue)
{
    for (int i = 0; i < MAX_ERROR_FLAGS && queue->error != GL_CONTEXT_LOST; i++) {
        GLenum error = glGetError();
        if (error == GL_NO_ERROR)
            break;
        if (queue->error == GL_NO_ERROR || error == GL_OUT_OF_MEMORY || error == GL_CONTEXT_LOST)
            queue->error = error;
    }
}

bool txs_gl_was_refused(struct txs_gl_queue *queue)
{
    GLenum error = glGetError();
    if (error == GL_OUT_OF_MEMORY || error == GL_CONTEXT_LOST) {
        queue->error = error;
        return false;
    }
    return error != GL_NO_ERROR;
}

// A lost context stays lost.
static void forget_errors(struct txs_gl_queue *queue)
{
    if (queue->error != GL_CONTEXT_LOST)
        queue->error = GL_NO_ERROR;
}

struct txs_gl_queue *txs_gl_begin(struct txs_gl *gl, enum txs_queue which)
{
    struct txs_gl_queue *queue = &gl->queues[which];
    txs_gl_collect_errors(queue);
    forget_errors(queue);
    queue->host_modes_suspended = queue->has_set_unpack = false;
    return queue;
}

enum txs_status txs_gl_check(struct txs_gl_queue *queue, enum txs_status status, const char *command)
{
    const struct txs_log *log = &queue->gl->params.log;
    txs_gl_collect_errors(queue);
    GLenum error = queue->error;
    forget_errors(queue);
    if (error == GL_CONTEXT_LOST)
        return txs_fail(log, TXS_ERR_CONTEXT_LOST, "%s: the OpenGL context is lost", command);
    if (error == GL_OUT_OF_MEMORY)
        return txs_fail(log, TXS_ERR_NO_GPU_MEMORY, "%s: the driver is out of memory", command);
    if (error != GL_NO_ERROR && status == TXS_OK)
        return txs_fail(log, TXS_ERR_BACKEND, "%s: OpenGL raised error 0x%04x", command, error);
    return status;
}

// With a block size of zero, the other parameters of compressed blocks are ignored.
struct pixel_store {
    GLenum binding;
    GLenum alignment;
    GLenum zeroed[7];
};

static void set_pixel_store(struct txs_gl_queue *queue, const struct pixel_store *store, GLuint buffer,
                            bool is_set)
{
    // Mesa transfers some formats by drawing, which the host's modes would affect. Other drivers do not, and
    // on NVIDIA the calls would slow a small transfer by half.
    if (queue->gl->limits.is_mesa)
        txs_gl_suspend_host_modes(queue);
    // NVIDIA's driver waits for the GPU at each transfer whose buffer is still bound as shader storage.
    if (queue->has_bound_storage) {
        glBindBuffersBase(GL_SHADER_STORAGE_BUFFER, 0, STORAGE_BINDINGS, NULL);
        queue->changed_state |= TXS_GL_STATE_STORAGE_BUFFERS;
        queue->has_bound_storage = false;
    }
    glBindBuffer(store->binding, buffer);
    if (is_set)
        return;
    glPixelStorei(store->alignment, 1);
    for (size_t i = 0; i < TXS_LENGTH(store->zeroed); i++)
        glPixelStorei(store->zeroed[i], 0);
    queue->changed_state |= TXS_GL_STATE_PIXEL_STORE;
}

void txs_gl_set_unpack(struct txs_gl_queue *queue, GLuint buffer)
{
    static const struct pixel_store unpack = {
        GL_PIXEL_UNPACK_BUFFER,
        GL_UNPACK_ALIGNMENT,
        {GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS, GL_UNPACK_SKIP_ROWS,
         GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES, GL_UNPACK_COMPRESSED_BLOCK_SIZE},
    };
    set_pixel_store(queue, &unpack, buffer, queue->has_set_unpack);
    queue->has_set_unpack = true;
}

void txs_gl_set_pack(struct txs_gl_queue *queue, GLuint buffer)
{
    static const struct pixel_store pack = {
        GL_PIXEL_PACK_BUFFER,
        GL_PACK_ALIGNMENT,
        {GL_PACK_ROW_LENGTH, GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS,
         GL_PACK_SKIP_IMAGES, GL_PACK_SWAP_BYTES, GL_PACK_COMPRESSED_BLOCK_SIZE},
    };
    set_pixel_store(queue, &pack, buffer, false);
}

// GL cannot be asked whether conditional rendering is active, but beginning it fails if it is. Testing that
// way, a host that left it off sees no error in its debug output.
static void end_conditional_render(struct txs_gl_queue *queue)
{
    txs_gl_collect_errors(queue);
    glBeginConditionalRender(queue->query, GL_QUERY_NO_WAIT);
    if (txs_gl_was_refused(queue))
        queue->changed_state |= TXS_GL_STATE_CONDITIONAL_RENDER;
    glEndConditionalRender();
}

static void pause_transform_feedback(struct txs_gl_queue *queue)
{
    GLboolean active = GL_FALSE;
    GLboolean paused = GL_FALSE;
    glGetBooleanv(GL_TRANSFORM_FEEDBACK_ACTIVE, &active);
    if (active)
        glGetBooleanv(GL_TRANSFORM_FEEDBACK_PAUSED, &paused);
    if (active && !paused) {
        glPauseTransformFeedback();
        queue->changed_state |= TXS_GL_STATE_TRANSFORM_FEEDBACK;
    }
}

void txs_gl_suspend_host_modes(struct txs_gl_queue *queue)
{
    if (queue->host_modes_suspended || queue != &queue->gl->queues[TXS_QUEUE_MAIN])
        return;
    if (!queue->query) {
        glCreateQueries(GL_ANY_SAMPLES_PASSED, 1, &queue->query);
        txs_gl_label_queue(queue);
    }
    end_conditional_render(queue);
    pause_transform_feedback(queue);
    queue->host_modes_suspended = true;
}

void txs_gl_bind_texture(struct txs_gl_queue *queue, GLuint unit, GLuint texture)
{
    glBindTextureUnit(unit, texture);
    glBindSampler(unit, 0);
    queue->changed_state |= TXS_GL_STATE_TEXTURES;
}

void txs_gl_disable_scissor(struct txs_gl_queue *queue)
{
    glDisable(GL_SCISSOR_TEST);
    queue->changed_state |= TXS_GL_STATE_SCISSOR;
}

enum txs_status txs_gl_scratch(struct txs_gl_queue *queue, enum txs_gl_scratch which, uint32_t width_B,
                               uint64_t rows, struct txs_gl_place *place)
{
    GLuint *name = &queue->scratch[which].name;
    uint64_t *size_B = &queue->scratch[which].size_B;
    if (*size_B < width_B * rows) {
        uint64_t grown_B = txs_min64(*size_B + *size_B / 2, TXS_GL_BAND_B);
        uint64_t wanted_B = txs_round_up(txs_max64(width_B * rows, grown_B), MIN_SCRATCH_SIZE_B);
        glDeleteBuffers(1, name);
        *name = txs_gl_make_buffer(wanted_B, false).name;
        *size_B = 0;
        TXS_TRY(txs_gl_check(queue, TXS_OK, "making a scratch buffer"));
        *size_B = wanted_B;
        txs_gl_label_queue(queue);
    }
    *place = (struct txs_gl_place){.buffer = *name, .plane = {.width_B = width_B, .row_stride_B = width_B}};
    return TXS_OK;
}

void txs_gl_trim_scratch(struct txs_gl_queue *queue, enum txs_gl_scratch which)
{
    if (queue->scratch[which].size_B <= TXS_GL_BAND_B)
        return;
    glDeleteBuffers(1, &queue->scratch[which].name);
    queue->scratch[which].name = 0;
    queue->scratch[which].size_B = 0;
}

void txs_gl_release_queue(struct txs_gl_queue *queue)
{
    txs_gl_delete_programs(queue);
    for (size_t i = 0; i < TXS_LENGTH(queue->scratch); i++)
        glDeleteBuffers(1, &queue->scratch[i].name);
    glDeleteBuffers(2, (GLuint[]){queue->tables.name, queue->srgb_steps});
    glDeleteQueries(1, &queue->query);
    glDeleteFramebuffers(2, (GLuint[]){queue->framebuffer, queue->blank_framebuffer});
    glDeleteVertexArrays(1, &queue->vertex_array);
    txs_gl_delete_sync(&queue->finishing);
    *queue = (struct txs_gl_queue){.gl = queue->gl};
}
