// Names GL's objects for debuggers such as RenderDoc and apitrace.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"

#include <texsync/scale.h>

#include <stdarg.h>
#include <stdio.h>

// RenderDoc adds the first extension, and apitrace the second.
bool txs_gl_is_being_debugged(void)
{
    return txs_gl_integer(GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_DEBUG_BIT || glIsEnabled(GL_DEBUG_OUTPUT) ||
           txs_gl_has_extension("GL_EXT_debug_tool") || txs_gl_has_extension("GL_GREMEDY_frame_terminator");
}

void txs_gl_label(const struct txs_gl *gl, GLenum kind, GLuint name, const char *format, ...)
{
    if (!gl->has_labels || !name)
        return;
    char label[TXS_GL_LABEL_SIZE_B];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label, sizeof label, format, arguments);
    va_end(arguments);
    glObjectLabel(kind, name, -1, label);
}

static void write_storage_label(const struct txs_gl_storage *storage, char label[TXS_GL_LABEL_SIZE_B])
{
    const struct txs_storage_desc *desc = &storage->desc;
    char slices[32] = "";
    char levels[32] = "";
    char samples[32] = "";
    char scale[32] = "";
    if (desc->slices > 1)
        snprintf(slices, sizeof slices, "x%u", desc->slices);
    if (desc->levels > 1)
        snprintf(levels, sizeof levels, ", %u levels", desc->levels);
    if (desc->samples > 1)
        snprintf(samples, sizeof samples, ", %u samples", desc->samples);
    if (desc->scale)
        snprintf(scale, sizeof scale, ", scale %g", (double)desc->scale / TXS_SCALE_ONE);
    snprintf(label, TXS_GL_LABEL_SIZE_B, "0x%" PRIx64 " %s %ux%u%s%s%s%s", desc->address, storage->info->name,
             desc->width_px, desc->height_px, slices, levels, samples, scale);
}

static void write_view_label(const struct txs_gl *gl, const struct txs_gl_object *view,
                             char label[TXS_GL_LABEL_SIZE_B])
{
    static const GLenum names[] = {GL_TEXTURE_VIEW_MIN_LEVEL, GL_TEXTURE_VIEW_NUM_LEVELS,
                                   GL_TEXTURE_VIEW_MIN_LAYER, GL_TEXTURE_VIEW_NUM_LAYERS};
    GLint part[TXS_LENGTH(names)] = {0};
    for (size_t i = 0; i < TXS_LENGTH(names); i++)
        glGetTextureParameteriv(view->name, names[i], &part[i]);
    const struct txs_gl_object *parent = txs_gl_object(gl, view->parent);
    *label = '\0';
    if (parent && parent->kind == TXS_GL_TEXTURE && parent->storage)
        write_storage_label(parent->storage, label);
    size_t length = strlen(label);
    snprintf(label + length, TXS_GL_LABEL_SIZE_B - length, ": view as %s, levels %d+%d, layers %d+%d",
             txs_describe_format(view->format)->name, part[0], part[1], part[2], part[3]);
}

static void write_sampler_label(const struct txs_sampler_desc *desc, char label[TXS_GL_LABEL_SIZE_B])
{
    static const char *const mips[] = {"no", "nearest", "linear"};
    snprintf(label, TXS_GL_LABEL_SIZE_B, "texsync sampler: %s min, %s mag, %s mips, anisotropy %g%s",
             desc->min_filter ? "linear" : "nearest", desc->mag_filter ? "linear" : "nearest",
             mips[txs_min32(desc->mip_filter, TXS_MIP_LINEAR)], desc->max_anisotropy,
             desc->compare_enabled ? ", comparing" : "");
}

static void write_label(const struct txs_gl *gl, const struct txs_gl_object *object,
                        char label[TXS_GL_LABEL_SIZE_B])
{
    if (object->kind == TXS_GL_BUFFER)
        snprintf(label, TXS_GL_LABEL_SIZE_B, "texsync %s buffer of %" PRIu64 " bytes",
                 object->mapping ? "staging" : "device", object->size_B);
    else if (object->kind == TXS_GL_SAMPLER)
        write_sampler_label(&object->sampler->desc, label);
    else if (object->storage)
        write_storage_label(object->storage, label);
    else
        write_view_label(gl, object, label);
}

void txs_gl_write_label(const struct txs_gl *gl, txs_object id, char label[TXS_GL_LABEL_SIZE_B])
{
    const struct txs_gl_object *object = txs_gl_object(gl, id);
    *label = '\0';
    if (object)
        write_label(gl, object, label);
}

void txs_gl_label_parts(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    if (!gl->has_labels)
        return;
    char label[TXS_GL_LABEL_SIZE_B];
    write_storage_label(storage, label);
    txs_gl_label(gl, GL_TEXTURE, storage->raw, "%s: view for transfers", label);
    txs_gl_label(gl, GL_TEXTURE, storage->stencil, "%s: stencil view for transfers", label);
    txs_gl_label(gl, GL_FRAMEBUFFER, storage->framebuffer, "%s: framebuffer for clears", label);
    txs_gl_label(gl, GL_BUFFER, storage->twin, "%s: twin", label);
    txs_gl_label(gl, GL_BUFFER, storage->texel_buffer, "%s: texels", label);
}

void txs_gl_label_object(const struct txs_gl *gl, const struct txs_gl_object *object)
{
    static const GLenum kinds[] = {
        [TXS_GL_TEXTURE] = GL_TEXTURE, [TXS_GL_SAMPLER] = GL_SAMPLER, [TXS_GL_BUFFER] = GL_BUFFER};
    if (!gl->has_labels)
        return;
    char label[TXS_GL_LABEL_SIZE_B];
    write_label(gl, object, label);
    txs_gl_label(gl, kinds[object->kind], object->name, "%s", label);
    for (size_t i = 0; object->kind == TXS_GL_SAMPLER && i < TXS_LENGTH(object->sampler->stand_ins); i++)
        txs_gl_label(gl, GL_SAMPLER, object->sampler->stand_ins[i], "%s, for handles", label);
    if (object->kind != TXS_GL_TEXTURE || !object->storage)
        return;
    if (object->storage->texture != object->name)
        txs_gl_label(gl, GL_TEXTURE, object->storage->texture, "%s: faces as an array", label);
    txs_gl_label_parts(gl, object->storage);
}

void txs_gl_relabel(void *user, txs_object id, uint64_t address)
{
    struct txs_gl *gl = user;
    struct txs_gl_storage *storage;
    if (txs_gl_find_storage(gl, id, &storage) != TXS_OK)
        return;
    storage->desc.address = address;
    txs_gl_label_object(gl, txs_gl_object(gl, id));
    txs_gl_label_framebuffers(gl);
}

void txs_gl_label_queue(const struct txs_gl_queue *queue)
{
    const struct txs_gl *gl = queue->gl;
    for (size_t i = 0; i < TXS_LENGTH(queue->scratch); i++)
        txs_gl_label(gl, GL_BUFFER, queue->scratch[i].name, "texsync scratch buffer %zu", i);
    txs_gl_label(gl, GL_BUFFER, queue->tables.name, "texsync kernel parameters");
    txs_gl_label(gl, GL_BUFFER, queue->srgb_steps, "texsync sRGB values");
    txs_gl_label(gl, GL_QUERY, queue->query, "texsync query that ends conditional rendering");
    txs_gl_label(gl, GL_FRAMEBUFFER, queue->framebuffer, "texsync framebuffer for uploads");
    txs_gl_label(gl, GL_FRAMEBUFFER, queue->blank_framebuffer, "texsync framebuffer for restarting queries");
    txs_gl_label(gl, GL_VERTEX_ARRAY, queue->vertex_array, "texsync vertex array");
}

// The lock keeps the worker from adding buffers and views meanwhile.
void txs_gl_set_labels(struct txs_gl *gl, bool has_labels)
{
    if (!gl || atomic_exchange(&gl->has_labels, has_labels) || !has_labels)
        return;
    pthread_mutex_lock(&gl->view_lock);
    for (txs_object id = 1; id <= gl->last_id; id++)
        if (txs_gl_object(gl, id))
            txs_gl_label_object(gl, txs_gl_object(gl, id));
    pthread_mutex_unlock(&gl->view_lock);
    txs_gl_label_queue(&gl->queues[TXS_QUEUE_MAIN]);
    txs_gl_label_programs(&gl->queues[TXS_QUEUE_MAIN]);
    txs_gl_label_framebuffers(gl);
}
