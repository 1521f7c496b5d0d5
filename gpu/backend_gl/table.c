// Keeps a buffer of bindless handles in step with an array of textures.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"

// One more update of a buffer costs about as much as copying so many more handles.
#define HANDLES_PER_UPDATE 128U

struct txs_gl_table {
    struct txs_gl *gl;
    GLuint buffer;
    uint32_t count;
    uint64_t version;  // The buffer holds this version of its array. It is zero if that is not known.
    uint64_t *handles; // This is a copy of the buffer.
};

enum txs_status txs_gl_table_create(struct txs_gl *gl, struct txs_gl_table **table)
{
    TXS_TRY(gl && table ? txs_gl_check_bindless(gl) : TXS_ERR_ARGUMENT);
    *table = calloc(1, sizeof **table);
    if (!*table)
        return TXS_ERR_NO_MEMORY;
    (*table)->gl = gl;
    return TXS_OK;
}

static void release(struct txs_gl_table *table)
{
    glDeleteBuffers(1, &table->buffer);
    txs_gl_forget_bindings(table->gl, TXS_GL_STATE_STORAGE_BUFFERS); // Its name will be used again.
    free(table->handles);
    *table = (struct txs_gl_table){.gl = table->gl};
}

void txs_gl_table_destroy(struct txs_gl_table **table)
{
    if (!table || !*table)
        return;
    release(*table);
    free(*table);
    *table = NULL;
}

static enum txs_status resize(struct txs_gl_table *table, uint32_t count)
{
    release(table);
    table->handles = calloc(count, sizeof *table->handles);
    if (!table->handles)
        return TXS_ERR_NO_MEMORY;
    struct txs_gl_queue *queue = txs_gl_begin(table->gl, TXS_QUEUE_MAIN);
    table->buffer = txs_gl_make_buffer(count * sizeof *table->handles, false).name;
    TXS_TRY(txs_gl_check(queue, TXS_OK, "making a table of handles"));
    glObjectLabel(GL_BUFFER, table->buffer, -1, "texsync table of bindless handles");
    table->count = count;
    return TXS_OK;
}

static enum txs_status refresh(struct txs_gl_table *table, const struct txs_array_bindings *array,
                               uint32_t index)
{
    struct txs_gl_handle handle;
    if (index >= table->count)
        return TXS_ERR_ARGUMENT;
    TXS_TRY(txs_gl_find_handle(table->gl, array->objects[index], array->samplers[index], &handle));
    table->handles[index] = handle.value;
    return TXS_OK;
}

static void upload(const struct txs_gl_table *table, uint32_t first, uint32_t count)
{
    glNamedBufferSubData(table->buffer, (GLintptr)(first * sizeof *table->handles),
                         (GLsizeiptr)(count * sizeof *table->handles), table->handles + first);
}

static enum txs_status update_all(struct txs_gl_table *table, const struct txs_array_bindings *array)
{
    for (uint32_t i = 0; i < table->count; i++)
        TXS_TRY(refresh(table, array, i));
    upload(table, 0, table->count);
    return TXS_OK;
}

static enum txs_status update_changed(struct txs_gl_table *table, const struct txs_array_bindings *array)
{
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (uint32_t i = 0; i < array->changed_count; i++) {
        TXS_TRY(refresh(table, array, array->changed[i]));
        first = txs_min32(first, array->changed[i]);
        last = txs_max32(last, array->changed[i]);
    }
    if ((last - first) / HANDLES_PER_UPDATE < array->changed_count) {
        upload(table, first, last - first + 1);
        return TXS_OK;
    }
    for (uint32_t i = 0; i < array->changed_count; i++)
        upload(table, array->changed[i], 1);
    return TXS_OK;
}

enum txs_status txs_gl_bind_handles(struct txs_gl *gl, struct txs_gl_table *table, uint32_t binding,
                                    const struct txs_array_bindings *array)
{
    if (table->gl != gl || !array->count || !array->version)
        return txs_fail(&gl->params.log, TXS_ERR_ARGUMENT,
                        "a table needs its own backend, and an array that a draw has prepared");
    if (binding >= gl->bound.storage_binding_count)
        return txs_fail(&gl->params.log, TXS_ERR_LIMIT, "shader storage binding %u: the driver has %u",
                        binding, gl->bound.storage_binding_count);
    if (table->count != array->count)
        TXS_TRY(resize(table, array->count));
    txs_gl_note_disturbances(gl);
    // This comes before the update: NVIDIA's driver (580) may reorder the updates of a buffer that is
    // unbound.
    if (gl->bound.tables[binding] != table->buffer)
        glBindBufferRange(GL_SHADER_STORAGE_BUFFER, binding, table->buffer, 0,
                          (GLsizeiptr)(table->count * sizeof *table->handles));
    gl->bound.tables[binding] = table->buffer;
    if (table->version == array->version)
        return TXS_OK;
    bool follows = table->version && table->version == array->previous_version && array->changed_count;
    table->version = 0;
    TXS_TRY(follows ? update_changed(table, array) : update_all(table, array));
    table->version = array->version;
    return TXS_OK;
}
