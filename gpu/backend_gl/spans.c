// Copies spans of bytes between buffers.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include <inttypes.h>

#define PIECE_SIZE_B (16 * TXS_KIB) // One work group's share.
#define BATCH_PIECES 1024

struct batch {
    struct txs_gl_queue *queue;
    GLuint to;
    GLuint from; // Zero means that the span is filled with zeros.
    struct txs_range to_bounds;
    struct txs_range from_bounds;
    uint32_t count;
    struct txs_buffer_span pieces[BATCH_PIECES];
};

static enum txs_status run(struct batch *batch)
{
    struct txs_gl_queue *queue = batch->queue;
    uint32_t from_start_B = 0;
    uint32_t to_start_B = 0;
    TXS_TRY(txs_gl_use_program(
        queue, (struct txs_gl_variant){.shader = batch->from ? TXS_GL_COPY_SPANS : TXS_GL_ZERO_SPANS}));
    if (batch->from)
        TXS_TRY(txs_gl_bind_bytes(queue, 0, batch->from, batch->from_bounds, &from_start_B));
    TXS_TRY(txs_gl_bind_bytes(queue, 1, batch->to, batch->to_bounds, &to_start_B));

    uint32_t table[BATCH_PIECES][3];
    for (uint32_t i = 0; i < batch->count; i++) {
        table[i][0] = from_start_B + (uint32_t)(batch->pieces[i].from_B - batch->from_bounds.address);
        table[i][1] = to_start_B + (uint32_t)(batch->pieces[i].to_B - batch->to_bounds.address);
        table[i][2] = (uint32_t)batch->pieces[i].size_B;
    }
    TXS_TRY(txs_gl_bind_table(queue, 2, table, batch->count * (uint32_t)sizeof table[0]));
    txs_gl_dispatch(false, batch->count, 1, 1);
    batch->count = 0;
    return TXS_OK;
}

static enum txs_status add(struct batch *batch, struct txs_buffer_span piece)
{
    struct txs_range to = {piece.to_B, piece.size_B};
    struct txs_range from = {batch->from ? piece.from_B : 0, piece.size_B};
    uint64_t reach_B = batch->queue->gl->limits.storage_size_B / 2;
    if (batch->count == BATCH_PIECES ||
        (batch->count && (txs_range_hull(batch->to_bounds, to).size_B > reach_B ||
                          txs_range_hull(batch->from_bounds, from).size_B > reach_B)))
        TXS_TRY(run(batch));
    batch->to_bounds = batch->count ? txs_range_hull(batch->to_bounds, to) : to;
    batch->from_bounds = batch->count ? txs_range_hull(batch->from_bounds, from) : from;
    batch->pieces[batch->count++] = piece;
    return TXS_OK;
}

static enum txs_status copy_by_kernel(struct txs_gl_queue *queue, GLuint to, GLuint from,
                                      const struct txs_buffer_span *spans, uint32_t count)
{
    struct batch batch;
    batch.queue = queue;
    batch.to = to;
    batch.from = from;
    batch.count = 0;
    for (const struct txs_buffer_span *span = spans; span < spans + count; span++) {
        for (uint64_t done_B = 0; done_B < span->size_B; done_B += PIECE_SIZE_B)
            TXS_TRY(add(&batch, (struct txs_buffer_span){span->from_B + done_B, span->to_B + done_B,
                                                         txs_min64(PIECE_SIZE_B, span->size_B - done_B)}));
    }
    return batch.count ? run(&batch) : TXS_OK;
}

static void copy_one_by_one(GLuint to, GLuint from, const struct txs_buffer_span *spans, uint32_t count)
{
    for (const struct txs_buffer_span *span = spans; span < spans + count; span++) {
        if (from)
            glCopyNamedBufferSubData(from, to, (GLintptr)span->from_B, (GLintptr)span->to_B,
                                     (GLsizeiptr)span->size_B);
        else
            glClearNamedBufferSubData(to, GL_R8UI, (GLintptr)span->to_B, (GLsizeiptr)span->size_B,
                                      GL_RED_INTEGER, GL_UNSIGNED_BYTE, NULL);
    }
}

static enum txs_status check_spans(const struct txs_gl *gl, const struct txs_gl_place *to,
                                   const struct txs_gl_place *from, const struct txs_buffer_span *spans,
                                   uint32_t count)
{
    for (const struct txs_buffer_span *span = spans; span < spans + count; span++) {
        if (!txs_range_fits((struct txs_range){span->to_B, span->size_B}, to->buffer_size_B) ||
            (from->buffer &&
             !txs_range_fits((struct txs_range){span->from_B, span->size_B}, from->buffer_size_B)))
            return txs_fail(&gl->params.log, TXS_ERR_EXTENT,
                            "%" PRIu64 " bytes from offset %" PRIu64 " to offset %" PRIu64 " leave a buffer",
                            span->size_B, span->from_B, span->to_B);
    }
    return TXS_OK;
}

enum txs_status txs_gl_copy_spans(void *user, txs_object to, txs_object from,
                                  const struct txs_buffer_span *spans, uint32_t count)
{
    struct txs_gl *gl = user;
    TXS_GL_COMMAND(gl, TXS_QUEUE_MAIN, "copy spans to", to);
    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    struct txs_gl_place target = {0};
    struct txs_gl_place source = {0};
    TXS_TRY(txs_gl_find_buffer(gl, to, &target));
    if (from)
        TXS_TRY(txs_gl_find_buffer(gl, from, &source));
    TXS_TRY(check_spans(gl, &target, &source, spans, count));
    queue->has_new_downloads |= target.mapping != NULL;
    if ((to | from) & TXS_HOST_BUFFER)
        glMemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT); // The host's shaders may have written it.

    // A shader cannot reach the last bytes of a host buffer that ends within a word.
    bool has_whole_words = (target.buffer_size_B | source.buffer_size_B) % sizeof(uint32_t) == 0;
    enum txs_status status = TXS_OK;
    // One stretch crosses the bus fastest by the GPU's copy engine.
    bool is_one_upload = count == 1 && source.mapping;
    if (gl->routes[TXS_GL_DEVICE_ROUTE] && has_whole_words && !is_one_upload)
        status = copy_by_kernel(queue, target.buffer, source.buffer, spans, count);
    else
        copy_one_by_one(target.buffer, source.buffer, spans, count);
    return txs_gl_check(queue, status, "copying between buffers");
}
