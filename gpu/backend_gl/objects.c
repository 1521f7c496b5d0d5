// Keeps the table from the core's IDs to GL's objects, and creates buffers.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"

// Shaders address buffers by words, so each of ours ends on a whole one.
#define BUFFER_GRAIN_B 16

enum txs_status txs_gl_refuse_id(const struct txs_gl *gl, txs_object id, const char *wanted)
{
    txs_fail(&gl->params.log, TXS_ERR_HANDLE, "object %u is not %s", id, wanted);
    return TXS_ERR_HANDLE;
}

enum txs_status txs_gl_find_storage(const struct txs_gl *gl, txs_object id, struct txs_gl_storage **storage)
{
    const struct txs_gl_object *object = txs_gl_object(gl, id);
    if (!object || object->kind != TXS_GL_TEXTURE || !object->storage)
        return txs_gl_refuse_id(gl, id, "a storage");
    *storage = object->storage;
    return TXS_OK;
}

static bool is_within(uint32_t first, uint32_t count, uint32_t limit)
{
    return count && txs_range_fits((struct txs_range){first, count}, limit);
}

enum txs_status txs_gl_find_region(const struct txs_gl *gl, const struct txs_region *region,
                                   struct txs_gl_storage **storage)
{
    TXS_TRY(txs_gl_find_storage(gl, region->storage, storage));
    if (region->level < (*storage)->desc.levels) {
        struct txs_region all = txs_gl_guest_level(*storage, region->level);
        if (is_within(region->x_el, region->width_el, all.width_el) &&
            is_within(region->y_el, region->height_el, all.height_el) &&
            is_within(region->slice, region->slice_count, all.slice_count))
            return TXS_OK;
    }
    return txs_fail(&gl->params.log, TXS_ERR_EXTENT,
                    "%ux%ux%u elements at %u,%u,%u are not in level %u of storage %u", region->width_el,
                    region->height_el, region->slice_count, region->x_el, region->y_el, region->slice,
                    region->level, region->storage);
}

enum txs_status txs_gl_find_buffer(const struct txs_gl *gl, txs_object id, struct txs_gl_place *place)
{
    if (id & TXS_HOST_BUFFER) {
        GLuint name = id & ~TXS_HOST_BUFFER;
        if (!glIsBuffer(name))
            return txs_gl_refuse_id(gl, name, "a buffer of the host's");
        GLint64 size_B = 0;
        glGetNamedBufferParameteri64v(name, GL_BUFFER_SIZE, &size_B);
        *place = (struct txs_gl_place){.buffer = name, .buffer_size_B = (uint64_t)size_B};
        return TXS_OK;
    }
    const struct txs_gl_object *object = txs_gl_object(gl, id);
    if (!object || object->kind != TXS_GL_BUFFER)
        return txs_gl_refuse_id(gl, id, "a buffer");
    *place = (struct txs_gl_place){
        .buffer = object->name, .mapping = object->mapping, .buffer_size_B = object->size_B};
    return TXS_OK;
}

enum txs_status txs_gl_find_place(const struct txs_gl *gl, const struct txs_buffer_place *given,
                                  struct txs_gl_place *place)
{
    TXS_TRY(txs_gl_find_buffer(gl, given->buffer, place));
    place->offset_B = given->offset_B;
    place->x_B = given->x_B;
    place->y_el = given->y_el;
    place->plane = given->plane;
    return TXS_OK;
}

static void delete_object(const struct txs_gl_object *object)
{
    if (object->kind == TXS_GL_TEXTURE)
        txs_gl_delete_texture(object);
    else if (object->kind == TXS_GL_SAMPLER)
        txs_gl_delete_sampler(object);
    else
        glDeleteBuffers(1, &object->name);
}

static enum txs_status insert(struct txs_gl *gl, txs_object id, const struct txs_gl_object *object)
{
    if (!id || id / TXS_GL_CHUNK_OBJECTS >= TXS_GL_CHUNKS || txs_gl_object(gl, id))
        return txs_gl_refuse_id(gl, id, "free");
    struct txs_gl_object *_Atomic *slot = &gl->chunks[id / TXS_GL_CHUNK_OBJECTS];
    struct txs_gl_object *chunk = atomic_load(slot);
    if (!chunk) {
        struct txs_gl_object *fresh = calloc(TXS_GL_CHUNK_OBJECTS, sizeof *fresh);
        if (!fresh)
            return TXS_ERR_NO_MEMORY;
        if (atomic_compare_exchange_strong(slot, &chunk, fresh))
            chunk = fresh;
        else
            free(fresh); // The other queue has added this chunk meanwhile.
    }
    pthread_mutex_lock(&gl->view_lock);
    chunk[id % TXS_GL_CHUNK_OBJECTS] = *object;
    gl->last_id = txs_max32(gl->last_id, id);
    txs_gl_label_object(gl, object);
    pthread_mutex_unlock(&gl->view_lock);
    return TXS_OK;
}

enum txs_status txs_gl_add(struct txs_gl_queue *queue, txs_object id, const struct txs_gl_object *object)
{
    enum txs_status status = txs_gl_check(queue, TXS_OK, "making an object");
    if (status == TXS_OK)
        status = insert(queue->gl, id, object);
    if (status != TXS_OK)
        delete_object(object);
    return status;
}

struct txs_gl_object txs_gl_make_buffer(uint64_t size_B, bool mapped)
{
    // Asking for readable client storage gives cached system memory. The CPU reads write-combined memory
    // slowly.
    GLbitfield access = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    GLsizeiptr rounded_B = (GLsizeiptr)txs_round_up(size_B, BUFFER_GRAIN_B);
    struct txs_gl_object object = {.kind = TXS_GL_BUFFER, .size_B = (uint64_t)rounded_B};
    glCreateBuffers(1, &object.name);
    glNamedBufferStorage(object.name, rounded_B, NULL,
                         mapped ? access | GL_CLIENT_STORAGE_BIT : GL_DYNAMIC_STORAGE_BIT);
    if (mapped)
        object.mapping = glMapNamedBufferRange(object.name, 0, rounded_B, access);
    return object;
}

enum txs_status txs_gl_create_buffer(void *user, enum txs_queue queue, txs_object id,
                                     enum txs_buffer_kind kind, uint64_t size_B, void **mapping)
{
    struct txs_gl_queue *context = txs_gl_begin(user, queue);
    struct txs_gl_object object = txs_gl_make_buffer(size_B, kind != TXS_BUFFER_DEVICE);
    glFlush(); // The other context can use it only after a flush.
    TXS_TRY(txs_gl_add(context, id, &object));
    if (mapping)
        *mapping = object.mapping;
    return TXS_OK;
}

void txs_gl_destroy_object(void *user, txs_object id)
{
    struct txs_gl *gl = user;
    struct txs_gl_object *object = txs_gl_object(gl, id);
    if (!object)
        return;
    if (object->kind == TXS_GL_TEXTURE && gl->params.deleting)
        gl->params.deleting(gl->params.user, object->name);
    txs_gl_unbind_object(gl, id, object);
    delete_object(object);
    object->kind = TXS_GL_UNUSED;
}

void txs_gl_destroy_objects(struct txs_gl *gl)
{
    txs_gl_drop_framebuffers(gl, 0);
    for (txs_object id = 1; id <= gl->last_id; id++)
        txs_gl_destroy_object(gl, id);
    for (uint32_t chunk = 0; chunk < TXS_GL_CHUNKS; chunk++)
        free(gl->chunks[chunk]);
}

uint32_t txs_gl_name(const struct txs_gl *gl, txs_object id)
{
    const struct txs_gl_object *object = gl ? txs_gl_object(gl, id) : NULL;
    return object ? object->name : 0;
}

enum txs_status txs_gl_describe_texture(const struct txs_gl *gl, txs_object id,
                                        struct txs_gl_texture *texture)
{
    if (!gl || !texture)
        return TXS_ERR_ARGUMENT;
    const struct txs_gl_object *object = txs_gl_object(gl, id);
    if (!object || object->kind != TXS_GL_TEXTURE)
        return txs_gl_refuse_id(gl, id, "a texture");
    *texture = object->texture;
    return TXS_OK;
}
