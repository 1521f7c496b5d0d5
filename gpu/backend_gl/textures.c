// Storages and their views.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"

static GLenum gl_target(enum txs_target target, uint32_t samples)
{
    static const GLenum targets[] = {
        [TXS_TARGET_2D] = GL_TEXTURE_2D,
        [TXS_TARGET_2D_ARRAY] = GL_TEXTURE_2D_ARRAY,
        [TXS_TARGET_1D] = GL_TEXTURE_1D,
        [TXS_TARGET_1D_ARRAY] = GL_TEXTURE_1D_ARRAY,
        [TXS_TARGET_3D] = GL_TEXTURE_3D,
        [TXS_TARGET_CUBE] = GL_TEXTURE_CUBE_MAP,
        [TXS_TARGET_CUBE_ARRAY] = GL_TEXTURE_CUBE_MAP_ARRAY,
        [TXS_TARGET_BUFFER] = GL_TEXTURE_BUFFER,
    };
    if (samples > 1)
        return target == TXS_TARGET_2D ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D_MULTISAMPLE_ARRAY;
    return targets[target];
}

GLenum txs_gl_raw_target(const struct txs_gl_storage *storage)
{
    switch (storage->desc.target) {
    case TXS_TARGET_1D:
    case TXS_TARGET_1D_ARRAY:
        return GL_TEXTURE_1D_ARRAY;
    case TXS_TARGET_3D:
        return GL_TEXTURE_3D;
    default:
        return gl_target(TXS_TARGET_2D_ARRAY, storage->plan.samples);
    }
}

// With GL's default filters an integer or stencil texture is incomplete, and reads as zero.
static void make_complete(GLuint texture, const struct txs_gl_storage *storage)
{
    if (storage->plan.samples > 1)
        return;
    glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_NEAREST);
    glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

static struct txs_view_desc whole_view(const struct txs_storage_desc *desc)
{
    return (struct txs_view_desc){
        .format = desc->format,
        .target = desc->target,
        .level_count = desc->levels,
        .layer_count = desc->target == TXS_TARGET_3D ? 1 : desc->slices,
    };
}

static GLuint make_view(const struct txs_gl_storage *storage, GLenum target, GLenum internal_format,
                        const struct txs_view_desc *desc)
{
    GLuint name = 0;
    glGenTextures(1, &name); // A view needs a name that has no target yet.
    glTextureView(name, target, storage->texture, internal_format, desc->first_level, desc->level_count,
                  desc->first_layer, desc->layer_count);
    make_complete(name, storage);
    if (desc->flags & TXS_TEXTURE_SAMPLE_STENCIL && storage->plan.format.transfer_format == GL_DEPTH_STENCIL)
        glTextureParameteri(name, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_STENCIL_INDEX);
    return name;
}

// `channels` at most swaps red and blue, so the same table leads from a guest component to GL's channel.
static void set_swizzle(const struct txs_gl_texture *texture, const uint8_t swizzle[4])
{
    GLint sources[4];
    for (int i = 0; i < 4; i++) {
        int component = swizzle[i] == TXS_SWIZZLE_IDENTITY ? TXS_SWIZZLE_R + i : swizzle[i];
        if (component >= TXS_SWIZZLE_ZERO)
            sources[i] = component == TXS_SWIZZLE_ZERO ? GL_ZERO : GL_ONE;
        else
            sources[i] = GL_RED + texture->channels[component - TXS_SWIZZLE_R] - TXS_SWIZZLE_R;
    }
    glTextureParameteriv(texture->name, GL_TEXTURE_SWIZZLE_RGBA, sources);
}

GLuint txs_gl_view_as(const struct txs_gl_storage *storage, GLenum internal_format)
{
    struct txs_view_desc desc = whole_view(&storage->desc);
    return make_view(storage, txs_gl_raw_target(storage), internal_format, &desc);
}

static GLuint own_view(struct txs_gl *gl, struct txs_gl_storage *storage, GLuint *view, uint32_t flags)
{
    pthread_mutex_lock(&gl->view_lock);
    if (!*view) {
        const struct txs_gl_plan *plan = &storage->plan;
        struct txs_gl_format format =
            txs_gl_has_raw_bits(&plan->format) ? txs_gl_raw_format(plan->host_el_size_B) : plan->format;
        struct txs_view_desc desc = whole_view(&storage->desc);
        desc.flags = flags;
        *view = make_view(storage, txs_gl_raw_target(storage), format.internal_format, &desc);
        // A view may inherit its parent's swizzle.
        glTextureParameteriv(*view, GL_TEXTURE_SWIZZLE_RGBA, (GLint[]){GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA});
        txs_gl_label_parts(gl, storage);
    }
    GLuint name = *view;
    pthread_mutex_unlock(&gl->view_lock);
    return name;
}

GLuint txs_gl_raw_view(struct txs_gl *gl, struct txs_gl_storage *storage)
{
    return own_view(gl, storage, &storage->raw, 0);
}

GLuint txs_gl_stencil_view(struct txs_gl *gl, struct txs_gl_storage *storage)
{
    return own_view(gl, storage, &storage->stencil, TXS_TEXTURE_SAMPLE_STENCIL);
}

static struct txs_gl_object present(const struct txs_gl_storage *storage, GLuint name,
                                    const struct txs_gl_format *format, const struct txs_view_desc *desc)
{
    // A float depth within 0 to 1 has the guest's bits, and the host can draw no other.
    bool moves_guest_bits = !storage->plan.decoded && (format->conversion == TXS_GL_CONVERT_NONE ||
                                                       format->conversion == TXS_GL_CONVERT_FLOAT_DEPTH);
    struct txs_gl_texture texture = {
        .name = name,
        .target = gl_target(desc->target, storage->plan.samples),
        .internal_format = format->internal_format,
        .transfer_format = moves_guest_bits ? format->transfer_format : 0,
        .transfer_type = moves_guest_bits ? format->transfer_type : 0,
        .samples = storage->plan.samples,
        .channels = {format->swaps_red_and_blue ? TXS_SWIZZLE_B : TXS_SWIZZLE_R, TXS_SWIZZLE_G,
                     format->swaps_red_and_blue ? TXS_SWIZZLE_R : TXS_SWIZZLE_B, TXS_SWIZZLE_A},
    };
    bool is_swizzled = format->swaps_red_and_blue || !txs_is_zero(desc->swizzle, sizeof desc->swizzle);
    // A view may inherit its parent's swizzle, but a new texture has none.
    if (is_swizzled || name != storage->texture)
        set_swizzle(&texture, desc->swizzle);
    enum txs_numeric numeric = txs_describe_format(desc->format)->numeric;
    bool is_integer = numeric == TXS_NUMERIC_UINT || numeric == TXS_NUMERIC_SINT ||
                      desc->flags & TXS_TEXTURE_SAMPLE_STENCIL;
    return (struct txs_gl_object){.kind = TXS_GL_TEXTURE,
                                  .is_integer = is_integer,
                                  .format = (uint8_t)desc->format,
                                  .name = name,
                                  .texture = texture};
}

void txs_gl_allocate_texels(struct txs_gl_storage *storage, GLenum target)
{
    storage->target = target;
    GLenum format = storage->plan.format.internal_format;
    GLsizei width = (GLsizei)storage->plan.width_px;
    GLsizei height = (GLsizei)storage->plan.height_px;
    GLsizei slices = (GLsizei)storage->desc.slices;
    GLsizei levels = (GLsizei)storage->desc.levels;
    GLsizei samples = (GLsizei)storage->plan.samples;

    glCreateTextures(storage->target, 1, &storage->texture);
    switch (storage->target) {
    case GL_TEXTURE_1D:
        glTextureStorage1D(storage->texture, levels, format, width);
        break;
    case GL_TEXTURE_1D_ARRAY:
        glTextureStorage2D(storage->texture, levels, format, width, slices);
        break;
    case GL_TEXTURE_2D:
    case GL_TEXTURE_CUBE_MAP:
        glTextureStorage2D(storage->texture, levels, format, width, height);
        break;
    case GL_TEXTURE_2D_MULTISAMPLE:
        glTextureStorage2DMultisample(storage->texture, samples, format, width, height, GL_TRUE);
        break;
    case GL_TEXTURE_2D_MULTISAMPLE_ARRAY:
        glTextureStorage3DMultisample(storage->texture, samples, format, width, height, slices, GL_TRUE);
        break;
    default:
        glTextureStorage3D(storage->texture, levels, format, width, height, slices);
    }
    make_complete(storage->texture, storage);
}

enum txs_status txs_gl_make_storage(struct txs_gl_queue *queue, const struct txs_storage_desc *desc,
                                    struct txs_gl_object *object)
{
    struct txs_gl *gl = queue->gl;
    struct txs_gl_plan plan;
    TXS_TRY(txs_gl_plan(gl, desc, &plan));
    struct txs_gl_storage *storage = malloc(sizeof *storage);
    if (!storage)
        return TXS_ERR_NO_MEMORY;
    GLenum target = gl_target(desc->target, plan.samples);
    bool as_array = gl->routes[TXS_GL_CUBES_AS_ARRAYS] &&
                    (target == GL_TEXTURE_CUBE_MAP || target == GL_TEXTURE_CUBE_MAP_ARRAY);
    *storage = (struct txs_gl_storage){
        .desc = *desc,
        .info = txs_describe_format(desc->format),
        .plan = plan,
    };
    if (target == GL_TEXTURE_BUFFER)
        txs_gl_make_buffer_texture(storage);
    else
        txs_gl_allocate_texels(storage, as_array ? GL_TEXTURE_2D_ARRAY : target);
    if (plan.format.conversion == TXS_GL_CONVERT_FLOAT_DEPTH)
        txs_gl_make_twin(storage);

    struct txs_view_desc whole = whole_view(desc);
    GLuint name =
        as_array ? make_view(storage, target, plan.format.internal_format, &whole) : storage->texture;
    *object = present(storage, name, &plan.format, &whole);
    object->storage = storage;
    // Neither of these is written by way of txs_gl_write_region, which places the others.
    bool places = txs_gl_is_recompressed(&storage->plan) || desc->scale;
    enum txs_status status = txs_gl_settle(queue, storage);
    if (status == TXS_OK && places)
        status = txs_gl_take_notice(queue, storage);
    if (status != TXS_OK)
        txs_gl_delete_texture(object);
    return status;
}

void txs_gl_delete_texture(const struct txs_gl_object *object)
{
    struct txs_gl_storage *storage = object->storage;
    glDeleteTextures(1, &object->name);
    if (!storage)
        return;
    GLuint others[] = {storage->raw, storage->stencil,
                       storage->texture == object->name ? 0 : storage->texture};
    glDeleteFramebuffers(1, &storage->framebuffer);
    glDeleteTextures(TXS_LENGTH(others), others);
    glDeleteBuffers(2, (GLuint[]){storage->twin, storage->texel_buffer});
    free(storage);
}

enum txs_status txs_gl_create_storage(void *user, txs_object id, const struct txs_storage_desc *desc)
{
    struct txs_gl *gl = user;
    TXS_GL_COMMAND(gl, TXS_QUEUE_MAIN, "create a texture", 0);
    if (txs_describe_format(desc->format) &&
        txs_describe_format(desc->format)->family == TXS_FAMILY_DEPTH_STENCIL)
        txs_gl_probe_depth_shaders(gl);
    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    struct txs_gl_object object;
    enum txs_status status = txs_gl_make_storage(queue, desc, &object);
    if (status != TXS_OK)
        return txs_fail(&gl->params.log, status, "cannot make a texture of %ux%ux%u pixels in format %u",
                        desc->width_px, desc->height_px, desc->slices, desc->format);
    return txs_gl_add(queue, id, &object);
}

enum txs_status txs_gl_create_view(void *user, txs_object id, const struct txs_view_desc *desc)
{
    struct txs_gl *gl = user;
    struct txs_gl_storage *storage = NULL;
    TXS_TRY(txs_gl_find_storage(gl, desc->storage, &storage));
    if (!txs_describe_format(desc->format) || (uint32_t)desc->target >= TXS_TARGET_BUFFER)
        return txs_fail(&gl->params.log, TXS_ERR_FORMAT, "no view has format %u and target %u", desc->format,
                        desc->target);

    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    struct txs_gl_format format = desc->format == storage->desc.format
                                      ? storage->plan.format
                                      : txs_gl_format(desc->format, desc->target);
    GLuint name =
        make_view(storage, gl_target(desc->target, storage->plan.samples), format.internal_format, desc);
    struct txs_gl_object object = present(storage, name, &format, desc);
    object.parent = desc->storage;
    return txs_gl_add(queue, id, &object);
}
