// Binds textures, samplers and images for the host, and puts a whole draw together.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"

// The backend's own commands use these. docs/opengl.md lists them.
#define OWN_UNITS 2U
#define OWN_IMAGE_UNITS 1U
#define OWN_STORAGE_BINDINGS 4U

#define MASK_STAGES 64U

static void forget_units(struct txs_gl_bound *bound, uint32_t first, uint32_t count)
{
    for (uint32_t unit = first; unit < first + count; unit++)
        bound->textures[unit] = bound->samplers[unit] = TXS_GL_UNKNOWN;
}

// Forgets some groups of bindings, but only so many of each kind.
static void forget(struct txs_gl_bound *bound, uint32_t groups, uint32_t units, uint32_t image_units,
                   uint32_t storage_bindings)
{
    if (groups & TXS_GL_STATE_TEXTURES)
        forget_units(bound, 0, units);
    for (uint32_t i = 0; groups & TXS_GL_STATE_IMAGES && i < image_units; i++)
        bound->images[i].object = TXS_GL_UNKNOWN;
    for (uint32_t i = 0; groups & TXS_GL_STATE_STORAGE_BUFFERS && i < storage_bindings; i++)
        bound->tables[i] = TXS_GL_UNKNOWN;
    if (groups & TXS_GL_STATE_DRAW)
        bound->framebuffers.bound = NULL;
}

void txs_gl_init_bound(struct txs_gl_bound *bound)
{
    bound->unit_count = txs_min32(txs_gl_integer(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS), TXS_GL_MAX_UNITS);
    bound->image_unit_count = txs_min32(txs_gl_integer(GL_MAX_IMAGE_UNITS), TXS_GL_MAX_IMAGE_UNITS);
    bound->storage_binding_count =
        txs_min32(txs_gl_integer(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS), TXS_GL_MAX_STORAGE_BINDINGS);
    forget(bound, UINT32_MAX, TXS_GL_MAX_UNITS, TXS_GL_MAX_IMAGE_UNITS, TXS_GL_MAX_STORAGE_BINDINGS);
}

void txs_gl_forget_bindings(struct txs_gl *gl, uint32_t groups)
{
    if (gl)
        forget(&gl->bound, groups, gl->bound.used_units, gl->bound.used_image_units,
               gl->bound.storage_binding_count);
}

void txs_gl_note_disturbances(struct txs_gl *gl)
{
    uint32_t *changed = &gl->queues[TXS_QUEUE_MAIN].changed_state;
    if (!*changed)
        return;
    forget(&gl->bound, *changed, OWN_UNITS, OWN_IMAGE_UNITS, OWN_STORAGE_BINDINGS);
    gl->bound.unreported_state |= *changed;
    *changed = 0;
}

uint32_t txs_gl_take_changed_state(struct txs_gl *gl)
{
    if (!gl)
        return 0;
    txs_gl_note_disturbances(gl);
    uint32_t changed = gl->bound.unreported_state;
    gl->bound.unreported_state = 0;
    return changed;
}

void txs_gl_unbind_object(struct txs_gl *gl, txs_object id, struct txs_gl_object *object)
{
    struct txs_gl_bound *bound = &gl->bound;
    txs_object *units = object->kind == TXS_GL_SAMPLER ? bound->samplers : bound->textures;
    for (uint32_t unit = 0; unit < bound->used_units; unit++)
        units[unit] = units[unit] == id ? TXS_GL_UNKNOWN : units[unit];
    for (uint32_t unit = 0; unit < bound->used_image_units; unit++)
        if (bound->images[unit].object == id)
            bound->images[unit].object = TXS_GL_UNKNOWN;
    if (object->was_attached)
        txs_gl_drop_framebuffers(gl, id);
    txs_gl_drop_handles(gl, object);
}

static bool are_same(const txs_object *wanted, const txs_object *held, uint32_t count)
{
    return memcmp(wanted, held, count * sizeof *wanted) == 0;
}

// Binds each run of neighbouring units that are to change with one call. `held` says what those units hold.
static inline enum txs_status bind_runs(const struct txs_gl *gl, enum txs_gl_object_kind kind,
                                        uint32_t first_unit, uint32_t count, const txs_object *wanted,
                                        txs_object *held)
{
    GLuint names[TXS_GL_MAX_UNITS];
    enum txs_status status = TXS_OK;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = i;
        for (; i < count && wanted[i] != held[i]; i++) {
            const struct txs_gl_object *object = txs_gl_object(gl, wanted[i]);
            bool is_valid = object ? object->kind == kind : !wanted[i];
            names[i] = object && is_valid ? object->name : 0;
            held[i] = is_valid ? wanted[i] : TXS_GL_UNKNOWN;
            if (!is_valid)
                status = txs_gl_refuse_id(gl, wanted[i], kind == TXS_GL_TEXTURE ? "a texture" : "a sampler");
        }
        if (i > first)
            (kind == TXS_GL_TEXTURE ? glBindTextures : glBindSamplers)(first_unit + first,
                                                                       (GLsizei)(i - first), names + first);
    }
    return status;
}

// A unit that is left to the host parts the runs, and holds something unknown afterwards.
static enum txs_status bind_changed_textures(struct txs_gl *gl, uint32_t first_unit, uint32_t count,
                                             const txs_object *textures, const txs_object *samplers)
{
    struct txs_gl_bound *bound = &gl->bound;
    bound->used_units = txs_max32(bound->used_units, first_unit + count);
    for (uint32_t first = 0, end = 0; first < count; first = ++end) {
        uint32_t unit = first_unit + first;
        while (end < count && textures[end])
            end++;
        TXS_TRY(bind_runs(gl, TXS_GL_TEXTURE, unit, end - first, textures + first, bound->textures + unit));
        if (!are_same(samplers + first, bound->samplers + unit, end - first))
            TXS_TRY(
                bind_runs(gl, TXS_GL_SAMPLER, unit, end - first, samplers + first, bound->samplers + unit));
        forget_units(bound, first_unit + end, end < count);
    }
    return TXS_OK;
}

enum txs_status txs_gl_bind_textures(struct txs_gl *gl, uint32_t first_unit, uint32_t count,
                                     const txs_object *textures, const txs_object *samplers)
{
    static const txs_object no_samplers[TXS_GL_MAX_UNITS];
    if (!gl || !textures)
        return TXS_ERR_ARGUMENT;
    struct txs_gl_bound *bound = &gl->bound;
    if (!txs_range_fits((struct txs_range){first_unit, count}, bound->unit_count))
        return txs_fail(&gl->params.log, TXS_ERR_LIMIT,
                        "%u textures from unit %u on: the driver has %u units", count, first_unit,
                        bound->unit_count);
    txs_gl_note_disturbances(gl);
    samplers = samplers ? samplers : no_samplers;
    if (are_same(textures, bound->textures + first_unit, count) &&
        are_same(samplers, bound->samplers + first_unit, count))
        return TXS_OK;
    return bind_changed_textures(gl, first_unit, count, textures, samplers);
}

static bool is_disabled(const struct txs_draw *draw, uint32_t stage)
{
    uint32_t bank = stage / MASK_STAGES;
    return (bank ? draw->later_disabled_stages[bank - 1] : draw->disabled_stages) >> stage % MASK_STAGES & 1;
}

// Takes together the enabled stages that lie on neighbouring units.
static enum txs_status bind_stages(struct txs_gl *gl, const struct txs_draw *draw,
                                   const struct txs_bindings *bindings, const uint32_t *units)
{
    if (!units && !(draw->disabled_stages | draw->later_disabled_stages[0] | draw->later_disabled_stages[1]))
        return txs_gl_bind_textures(gl, 0, draw->stage_count, bindings->objects, bindings->samplers);
    for (uint32_t first = 0, end; first < draw->stage_count; first = end) {
        end = first + 1;
        if (is_disabled(draw, first))
            continue;
        while (end < draw->stage_count && !is_disabled(draw, end) &&
               (!units || units[end] == units[end - 1] + 1))
            end++;
        TXS_TRY(txs_gl_bind_textures(gl, units ? units[first] : first, end - first, bindings->objects + first,
                                     bindings->samplers + first));
    }
    return TXS_OK;
}

static bool takes_one_slice(enum txs_shape shape, const struct txs_binding *image)
{
    return shape == TXS_SHAPE_ANY
               ? image->layer_count == 1
               : shape == TXS_SHAPE_1D || shape == TXS_SHAPE_2D || shape == TXS_SHAPE_2D_MULTISAMPLE;
}

// Of the formats that storages have, these are the ones in table 8.26 of the OpenGL 4.5 specification.
static bool is_image_format(const struct txs_gl_format *format)
{
    return txs_gl_has_raw_bits(format) && txs_gl_is_renderable(format) &&
           format->internal_format != GL_SRGB8_ALPHA8;
}

static enum txs_status set_image_unit(struct txs_gl *gl, uint32_t unit,
                                      const struct txs_gl_image_unit *wanted, const struct txs_binding *image)
{
    struct txs_gl_texture texture = {.internal_format = GL_R8};
    if (wanted->object) {
        TXS_TRY(txs_gl_describe_texture(gl, wanted->object, &texture));
        const struct txs_format_info *info = txs_describe_format(image->format);
        struct txs_gl_format format =
            info ? txs_gl_format(image->format, image->target) : (struct txs_gl_format){0};
        if (!is_image_format(&format))
            return txs_fail(&gl->params.log, TXS_ERR_FORMAT,
                            "OpenGL has no %s images; an image that names its shape gets integers instead",
                            info ? info->name : "such");
    }
    bool is_layered = wanted->layer == TXS_GL_UNKNOWN;
    glBindImageTexture(unit, texture.name, (GLint)wanted->level, is_layered,
                       is_layered ? 0 : (GLint)wanted->layer, wanted->access, texture.internal_format);
    gl->bound.images[unit] = *wanted;
    gl->bound.used_image_units = txs_max32(gl->bound.used_image_units, unit + 1);
    return TXS_OK;
}

enum txs_status txs_gl_bind_image(struct txs_gl *gl, uint32_t unit, const struct txs_attachment *asked,
                                  const struct txs_binding *image)
{
    if (!gl || !asked || !image)
        return TXS_ERR_ARGUMENT;
    if (unit >= gl->bound.image_unit_count)
        return txs_fail(&gl->params.log, TXS_ERR_LIMIT, "image unit %u: the driver has %u", unit,
                        gl->bound.image_unit_count);
    txs_gl_note_disturbances(gl);
    if (!image->object && image->target == TXS_TARGET_BUFFER) {
        gl->bound.images[unit].object = TXS_GL_UNKNOWN;
        return TXS_OK;
    }
    const struct txs_gl_image_unit wanted = {
        .object = image->object,
        .level = image->level,
        .layer = takes_one_slice(asked->type.shape, image) ? image->layer : TXS_GL_UNKNOWN,
        .access = asked->flags & TXS_ATTACHMENT_READ_ONLY ? GL_READ_ONLY : GL_READ_WRITE,
    };
    return memcmp(&wanted, &gl->bound.images[unit], sizeof wanted) != 0
               ? set_image_unit(gl, unit, &wanted, image)
               : TXS_OK;
}

enum txs_status txs_gl_bind_array(struct txs_gl *gl, const struct txs_gl_array_slot *slot,
                                  const struct txs_array_bindings *array)
{
    if (!gl || !slot || !array)
        return TXS_ERR_ARGUMENT;
    TXS_CHECK_RESERVED(&gl->params.log, slot->reserved);
    if (slot->table)
        return txs_gl_bind_handles(gl, slot->table, slot->index, array);
    if (!txs_range_fits((struct txs_range){slot->index, array->count}, gl->bound.unit_count))
        return txs_fail(&gl->params.log, TXS_ERR_LIMIT,
                        "an array of %u textures from unit %u on does not fit the driver's %u units, and %s",
                        array->count, slot->index, gl->bound.unit_count,
                        txs_gl_has_bindless(gl) ? "so needs a table of handles"
                                                : "this driver has no bindless textures");
    return txs_gl_bind_textures(gl, slot->index, array->count, array->objects, array->samplers);
}

static enum txs_status bind_arrays(struct txs_gl *gl, const struct txs_draw *draw,
                                   const struct txs_gl_array_slot *slots)
{
    struct txs_gl_array_slot next = {.index = draw->stage_count};
    for (uint32_t i = 0; i < draw->array_count; i++) {
        const struct txs_array_bindings *array = txs_array_get_bindings(draw->arrays[i]);
        TXS_TRY(txs_gl_bind_array(gl, slots ? &slots[i] : &next, array));
        next.index += array->count;
    }
    return TXS_OK;
}

enum txs_status txs_gl_bind_dispatch(struct txs_gl *gl, const struct txs_draw *draw,
                                     const struct txs_bindings *bindings, const struct txs_gl_slots *slots)
{
    if (!gl || !draw || !bindings || draw->stage_count > TXS_MAX_STAGES ||
        draw->image_count > (draw->images ? TXS_MAX_IMAGES : 0) || (draw->array_count && !draw->arrays))
        return TXS_ERR_ARGUMENT;
    TXS_TRY(bind_stages(gl, draw, bindings, slots ? slots->stage_units : NULL));
    for (uint32_t i = 0; i < draw->image_count; i++)
        TXS_TRY(txs_gl_bind_image(gl, slots && slots->image_units ? slots->image_units[i] : i,
                                  &draw->images[i], &bindings->images[i]));
    return bind_arrays(gl, draw, slots ? slots->arrays : NULL);
}

enum txs_status txs_gl_bind_draw(struct txs_gl *gl, const struct txs_draw *draw,
                                 const struct txs_bindings *bindings, const struct txs_gl_slots *slots)
{
    TXS_TRY(txs_gl_bind_dispatch(gl, draw, bindings, slots));
    return txs_gl_bind_targets(gl, bindings->colors, draw->color_count, &bindings->depth,
                               slots ? &slots->framebuffer : NULL);
}
