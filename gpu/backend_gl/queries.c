// Keeps the backend's own draws out of the host's queries.
//
// OpenGL cannot pause a query, and beginning one again sets it to zero. So a query that is running is ended
// and read, and afterwards begun again and brought back to its count by draws that write nothing. A host that
// can add up several queries spares the wait for that count by pausing them itself.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/transfers.h"

// A query may have run for hours, and counting to that again would take as long as a frame. These are more
// than a guest that looks at its results ever has.
#define MAX_SAMPLES (UINT64_C(1) << 27)
#define MAX_PRIMITIVES (UINT64_C(1) << 24)

#define BLANK_SIDE_PX 4096U

void txs_gl_set_query_callback(struct txs_gl *gl, void (*pause)(void *user, bool pauses), void *user)
{
    if (gl)
        gl->queues[TXS_QUEUE_MAIN].queries = (struct txs_gl_queries){.pause = pause, .user = user};
}

void txs_gl_pause_queries(struct txs_gl_queue *queue)
{
    struct txs_gl_queries *queries = &queue->queries;
    if (!queries->pause || queries->is_paused || !queue->open_commands)
        return;
    queries->is_paused = true;
    queries->pause(queries->user, true);
}

// While a buffer is bound for query results, GL takes the result's address for an offset into it.
static uint64_t read_count(GLuint query)
{
    GLuint64 count = 0;
    GLuint hosts_buffer = txs_gl_integer(GL_QUERY_BUFFER_BINDING);
    glBindBuffer(GL_QUERY_BUFFER, 0);
    glGetQueryObjectui64v(query, GL_QUERY_RESULT, &count);
    glBindBuffer(GL_QUERY_BUFFER, hosts_buffer);
    return count;
}

static void end_if_running(GLenum target, struct txs_gl_held_query *held)
{
    GLint name = 0;
    glGetQueryiv(target, GL_CURRENT_QUERY, &name);
    if (!name)
        return;
    glEndQuery(target);
    *held = (struct txs_gl_held_query){target, (GLuint)name, read_count((GLuint)name)};
}

void txs_gl_hold_queries(struct txs_gl_queue *queue)
{
    // At most one of these can be running.
    static const GLenum occlusion_targets[] = {GL_SAMPLES_PASSED, GL_ANY_SAMPLES_PASSED,
                                               GL_ANY_SAMPLES_PASSED_CONSERVATIVE};
    struct txs_gl_queries *queries = &queue->queries;
    txs_gl_pause_queries(queue);
    if (queries->are_held)
        return;
    queries->are_held = true;
    for (size_t i = 0; i < TXS_LENGTH(occlusion_targets); i++)
        end_if_running(occlusion_targets[i], &queries->samples);
    end_if_running(GL_PRIMITIVES_GENERATED, &queries->primitives);
}

static enum txs_status prepare_blank_draws(struct txs_gl_queue *queue)
{
    TXS_TRY(txs_gl_use_program(queue, (struct txs_gl_variant){.shader = TXS_GL_DRAW_BLANK}));
    if (!queue->blank_framebuffer) {
        glCreateFramebuffers(1, &queue->blank_framebuffer);
        glNamedFramebufferParameteri(queue->blank_framebuffer, GL_FRAMEBUFFER_DEFAULT_WIDTH, BLANK_SIDE_PX);
        glNamedFramebufferParameteri(queue->blank_framebuffer, GL_FRAMEBUFFER_DEFAULT_HEIGHT, BLANK_SIDE_PX);
        txs_gl_label_queue(queue);
    }
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, queue->blank_framebuffer);
    txs_gl_set_draw_state(queue);
    glDisable(GL_RASTERIZER_DISCARD);
    glEnablei(GL_SCISSOR_TEST, 0);
    glViewportIndexedf(0, 0, 0, BLANK_SIDE_PX, BLANK_SIDE_PX);
    queue->changed_state |= TXS_GL_STATE_DRAW | TXS_GL_STATE_SCISSOR;
    return TXS_OK;
}

static void pass_samples(uint64_t count)
{
    while (count) {
        uint64_t width_px = txs_min64(count, BLANK_SIDE_PX);
        uint64_t height_px = txs_min64(count / width_px, BLANK_SIDE_PX);
        glScissorIndexed(0, 0, 0, (GLsizei)width_px, (GLsizei)height_px);
        glDrawArrays(GL_TRIANGLES, 0, 3);
        count -= width_px * height_px;
    }
}

static void generate_primitives(uint64_t count)
{
    glEnable(GL_RASTERIZER_DISCARD);
    glDrawArrays(GL_POINTS, 0, (GLsizei)count);
    glDisable(GL_RASTERIZER_DISCARD);
}

// The samples come first, since they take primitives, while the primitives take no samples.
static void restart_held_queries(struct txs_gl_queue *queue)
{
    const struct txs_gl_held_query *samples = &queue->queries.samples;
    const struct txs_gl_held_query *primitives = &queue->queries.primitives;
    bool draws = (samples->count || primitives->count) && prepare_blank_draws(queue) == TXS_OK;
    if (samples->name)
        glBeginQuery(samples->target, samples->name);
    if (draws)
        pass_samples(txs_min64(samples->count, MAX_SAMPLES));
    if (primitives->name)
        glBeginQuery(primitives->target, primitives->name);
    if (draws && primitives->count)
        generate_primitives(txs_min64(primitives->count, MAX_PRIMITIVES));
}

void txs_gl_resume_queries(struct txs_gl_queue *queue)
{
    struct txs_gl_queries *queries = &queue->queries;
    if (queries->are_held)
        restart_held_queries(queue);
    if (queries->is_paused)
        queries->pause(queries->user, false);
    *queries = (struct txs_gl_queries){.pause = queries->pause, .user = queries->user};
}
