#include "gpu/backend_gl/levels.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

// Pixel transfers are quicker for less than this in all, and for a part of more than that.
#define LEAST_TOTAL_B (16 * TXS_KIB)
#define LARGEST_PART_B TXS_MIB

// These must match levels.comp.
#define GROUP_SIZE 256
enum location {
    EL_SIZE = 0,
    PARTS = 1,
};
struct part {
    uint32_t origin[3];
    uint32_t group_count;
    uint32_t size_el[3];
    uint32_t first_el; // Its rows start at this element of the bound range.
};

// The host expects only image unit 0 to change, so the others are put back.
struct image_unit {
    GLint name, level, is_layered, layer, access, format;
};

static struct image_unit save_unit(GLuint index)
{
    struct image_unit unit = {.access = GL_READ_ONLY, .format = GL_R8};
    glGetIntegeri_v(GL_IMAGE_BINDING_NAME, index, &unit.name);
    if (!unit.name)
        return unit;
    glGetIntegeri_v(GL_IMAGE_BINDING_LEVEL, index, &unit.level);
    glGetIntegeri_v(GL_IMAGE_BINDING_LAYERED, index, &unit.is_layered);
    glGetIntegeri_v(GL_IMAGE_BINDING_LAYER, index, &unit.layer);
    glGetIntegeri_v(GL_IMAGE_BINDING_ACCESS, index, &unit.access);
    glGetIntegeri_v(GL_IMAGE_BINDING_FORMAT, index, &unit.format);
    return unit;
}

static void restore_unit(GLuint index, const struct image_unit *unit)
{
    glBindImageTexture(index, (GLuint)unit->name, unit->level, (GLboolean)unit->is_layered, unit->layer,
                       (GLenum)unit->access, (GLenum)unit->format);
}

static uint64_t element_count(const struct txs_region *region)
{
    return (uint64_t)region->width_el * region->height_el * region->slice_count;
}

// Returns the bytes of the buffer from the first part's to the last's.
static struct txs_range bytes_of(const struct txs_gl_levels *levels)
{
    const uint32_t last = levels->count - 1;
    return txs_range_between(txs_round_down(levels->places[0].offset_B, TXS_MAX_EL_SIZE_B),
                             levels->places[last].offset_B +
                                 element_count(&levels->regions[last]) * levels->storage->info->el_size_B);
}

static void dispatch_copies(const struct txs_gl_levels *levels, const uint32_t *firsts_B)
{
    const uint32_t el_size_B = levels->storage->info->el_size_B;
    struct part parts[TXS_GL_MOST_LEVELS_AT_ONCE];
    uint32_t groups = 0;
    for (uint32_t i = 0; i < levels->count; i++) {
        const struct txs_region *to = &levels->regions[i];
        parts[i] = (struct part){{to->x_el, to->y_el, to->slice},
                                 txs_div_up32((uint32_t)element_count(to), GROUP_SIZE),
                                 {to->width_el, to->height_el, to->slice_count},
                                 firsts_B[i] / el_size_B};
        groups += parts[i].group_count;
    }
    glUniform1ui(EL_SIZE, el_size_B);
    glUniform4uiv(PARTS, (GLsizei)(levels->count * sizeof *parts / sizeof(GLuint[4])), (const GLuint *)parts);
    txs_gl_dispatch(true, groups, 1, 1);
}

enum txs_status txs_gl_run_level_kernel(struct txs_gl_queue *queue, const struct txs_gl_levels *levels)
{
    struct txs_gl_storage *storage = levels->storage;
    const struct txs_range bytes = bytes_of(levels);
    const enum txs_gl_shader shader =
        storage->plan.decoded ? TXS_GL_DECODE_ASTC_LEVELS : TXS_GL_UPLOAD_LEVELS;
    uint32_t start_B = 0;
    TXS_TRY(txs_gl_use_program(queue, (struct txs_gl_variant){shader, .to = txs_gl_shape_of(storage)}));
    TXS_TRY(txs_gl_bind_bytes(queue, 0, levels->places[0].buffer, bytes, &start_B));

    uint32_t firsts_B[TXS_GL_MOST_LEVELS_AT_ONCE];
    struct image_unit hosts[TXS_GL_MOST_LEVELS_AT_ONCE];
    for (uint32_t i = 0; i < levels->count; i++) {
        firsts_B[i] = (uint32_t)(start_B + levels->places[i].offset_B - bytes.address);
        hosts[i] = save_unit(i);
        txs_gl_bind_output(queue, i, storage, levels->regions[i].level);
    }
    if (storage->plan.decoded)
        txs_gl_dispatch_levels(queue, levels, firsts_B);
    else
        dispatch_copies(levels, firsts_B);
    for (uint32_t i = 1; i < levels->count; i++)
        restore_unit(i, &hosts[i]);
    return TXS_OK;
}

static bool is_worth_a_kernel(const struct txs_gl *gl, const struct txs_gl_levels *levels)
{
    if (levels->storage->plan.decoded)
        return levels->count > 1;
    // A new mip chain would start from a pixel buffer, and NVIDIA's driver then waits for kernels that read
    // it.
    return bytes_of(levels).size_B > LEAST_TOTAL_B || txs_gl_is_unplaced(gl, levels->storage);
}

enum txs_status txs_gl_finish_levels(struct txs_gl_queue *queue, struct txs_gl_levels *levels)
{
    enum txs_status status = TXS_OK;
    if (levels->count && is_worth_a_kernel(queue->gl, levels)) {
        status = txs_gl_place_for(queue, levels->storage, &levels->regions[0]);
        if (status == TXS_OK)
            status = txs_gl_run_level_kernel(queue, levels);
        levels->storage->is_placed |= status == TXS_OK;
    } else {
        for (uint32_t i = 0; i < levels->count && status == TXS_OK; i++)
            status = txs_gl_write_region(queue, levels->storage, &levels->regions[i], &levels->places[i]);
    }
    levels->count = 0;
    return status;
}

// On NVIDIA, a texture that is about to become a target loads sooner without the kernel.
static bool suits_kernel(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                         const struct txs_region *to, const struct txs_gl_place *from)
{
    uint32_t el_size_B = storage->info->el_size_B;
    if (!gl->routes[TXS_GL_LEVEL_KERNEL] || !from->mapping || from->x_B || from->y_el ||
        from->offset_B % el_size_B)
        return false;
    return txs_gl_can_decode_with_others(gl, storage, to) ||
           (txs_gl_is_image(storage) && !storage->was_attached && !storage->plan.format.conversion &&
            !storage->texel_buffer && element_count(to) * el_size_B <= LARGEST_PART_B &&
            txs_gl_joins(TXS_GL_UPLOAD_LEVELS, TXS_GL_PLANE, txs_gl_shape_of(storage)));
}

// A part may join if it is a later level whose rows follow closely.
static bool can_join(const struct txs_gl_levels *levels, const struct txs_gl_storage *storage,
                     const struct txs_region *to, const struct txs_gl_place *from)
{
    return levels->count && levels->count < TXS_GL_MOST_LEVELS_AT_ONCE && levels->storage == storage &&
           levels->regions[levels->count - 1].level < to->level && levels->places[0].buffer == from->buffer &&
           (!storage->plan.decoded || levels->regions[0].slice_count == to->slice_count) &&
           from->offset_B - txs_range_end(bytes_of(levels)) < LARGEST_PART_B;
}

enum txs_status txs_gl_write_level(struct txs_gl_queue *queue, struct txs_gl_levels *levels,
                                   struct txs_gl_storage *storage, const struct txs_region *to,
                                   const struct txs_gl_place *from)
{
    bool waits = suits_kernel(queue->gl, storage, to, from);
    if (!waits || !can_join(levels, storage, to, from))
        TXS_TRY(txs_gl_finish_levels(queue, levels));
    if (!waits)
        return txs_gl_write_region(queue, storage, to, from);
    levels->storage = storage;
    levels->regions[levels->count] = *to;
    levels->places[levels->count++] = *from;
    return TXS_OK;
}
