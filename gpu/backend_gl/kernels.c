// Runs the compute kernels that move and convert a rectangle of elements.
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

// These numbers must match the shaders.
#define GROUP_WIDTH 32
#define GROUP_HEIGHT 8
enum binding {
    FROM_BINDING,
    TO_BINDING,
    TWIN_BINDING
};
enum location {
    FROM_PLANE = 0,
    TO_PLANE = 2,
    SIZE = 4,
    FROM_ORIGIN = 5,
    TWIN_PLANE = 5,
    TO_ORIGIN = 6,
    CONSTANT = 7,
    STAND_INS = 7,
    MASK = 8,
};

bool txs_gl_is_image(const struct txs_gl_storage *storage)
{
    const struct txs_gl_plan *plan = &storage->plan;
    return txs_gl_has_raw_bits(&plan->format) && !plan->decoded && plan->samples == 1 &&
           plan->host_el_size_B != 12;
}

// A program may have both samplers and read only one. The other gets a texture too, or else it would depend
// on what the host has left there.
void txs_gl_bind_texels(struct txs_gl_queue *queue, struct txs_gl_storage *storage)
{
    GLuint raw = txs_gl_raw_view(queue->gl, storage);
    bool has_both = storage->plan.format.transfer_format == GL_DEPTH_STENCIL;
    glBindTextures(0, 2, (GLuint[]){raw, has_both ? txs_gl_stencil_view(queue->gl, storage) : raw});
    glBindSamplers(0, 2, NULL);
    queue->changed_state |= TXS_GL_STATE_TEXTURES;
}

void txs_gl_bind_output(struct txs_gl_queue *queue, GLuint unit, struct txs_gl_storage *storage,
                        uint32_t level)
{
    glBindImageTexture(unit, txs_gl_raw_view(queue->gl, storage), (GLint)level, GL_TRUE, 0, GL_WRITE_ONLY,
                       txs_gl_raw_format(storage->plan.host_el_size_B).internal_format);
    queue->changed_state |= TXS_GL_STATE_IMAGES;
}

static enum txs_status bind_source(struct txs_gl_queue *queue, struct txs_gl_end from, uint32_t width_B,
                                   uint32_t height_el)
{
    if (!from.storage)
        return txs_gl_bind_plane(queue, FROM_BINDING, FROM_PLANE, from.place, width_B, height_el);
    txs_gl_bind_texels(queue, from.storage);
    const struct txs_region *at = from.region;
    glUniform4i(FROM_ORIGIN, (GLint)at->x_el, (GLint)at->y_el, (GLint)at->slice, (GLint)at->level);
    return TXS_OK;
}

static enum txs_status run_move(struct txs_gl_queue *queue, struct txs_gl_end to, uint32_t el_size_B,
                                uint32_t width_B, uint32_t height_el)
{
    if (to.storage) {
        txs_gl_bind_output(queue, 0, to.storage, to.region->level);
        glUniform3i(TO_ORIGIN, (GLint)to.region->x_el, (GLint)to.region->y_el, (GLint)to.region->slice);
    } else {
        TXS_TRY(txs_gl_bind_plane(queue, TO_BINDING, TO_PLANE, to.place, width_B, height_el));
    }
    glUniform2ui(SIZE, width_B, height_el);
    txs_gl_dispatch(to.storage, txs_div_up32(width_B, GROUP_WIDTH * txs_max32(el_size_B, sizeof(uint32_t))),
                    txs_div_up32(height_el, GROUP_HEIGHT), 1);
    return TXS_OK;
}

enum txs_status txs_gl_move(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                            uint32_t width_B, uint32_t height_el)
{
    struct txs_gl_variant variant = {TXS_GL_MOVE, txs_gl_shape_of(from.storage), txs_gl_shape_of(to.storage),
                                     .facts.el_size_B =
                                         to.storage ? (uint8_t)to.storage->plan.host_el_size_B : 1};
    if (from.storage)
        variant.facts = txs_gl_texel_facts(from.storage);
    TXS_TRY(txs_gl_use_program(queue, variant));
    TXS_TRY(bind_source(queue, from, width_B, height_el));
    return run_move(queue, to, variant.facts.el_size_B, width_B, height_el);
}

static void set_element(GLint location, const uint8_t *element, uint32_t el_size_B)
{
    GLuint words[4] = {0};
    for (uint32_t i = 0; i < sizeof words; i++)
        words[i / 4] |= (GLuint)element[i % el_size_B] << i % 4 * 8;
    glUniform4uiv(location, 1, words);
}

enum txs_status txs_gl_fill(struct txs_gl_queue *queue, struct txs_gl_end to, uint32_t el_size_B,
                            uint32_t width_el, uint32_t height_el, const uint8_t *bits, const uint8_t *mask)
{
    const struct txs_gl_variant variant = {TXS_GL_FILL, .to = txs_gl_shape_of(to.storage),
                                           .facts.el_size_B = (uint8_t)el_size_B};
    TXS_TRY(txs_gl_use_program(queue, variant));
    set_element(CONSTANT, bits, el_size_B);
    if (!to.storage)
        set_element(MASK, mask, el_size_B);
    return run_move(queue, to, el_size_B, width_el * el_size_B, height_el);
}

static struct txs_gl_variant converter(const struct txs_gl_storage *storage, bool to_host)
{
    const struct txs_gl_format *format = &storage->plan.format;
    const struct txs_component *components = storage->info->components;
    struct txs_gl_facts facts = {
        .el_size_B = storage->info->el_size_B,
        .conversion = format->conversion,
        .flags = (to_host ? TXS_GL_TO_HOST : 0) | (txs_gl_has_stencil(format) ? TXS_GL_HAS_STENCIL : 0),
    };
    if (format->conversion == TXS_GL_CONVERT_NIBBLES) {
        facts.field_shifts[0] = components[0].shift;
        facts.field_shifts[1] = components[1].shift;
    } else if (format->conversion == TXS_GL_CONVERT_WIDEN) {
        facts.field_shifts[1] = components[3].bits ? 24 : 8;
    }
    return (struct txs_gl_variant){storage->twin ? TXS_GL_CONVERT_BY_TWIN : TXS_GL_CONVERT, .facts = facts};
}

enum txs_status txs_gl_convert(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                               const struct txs_region *region, const struct txs_gl_place *guest,
                               const struct txs_gl_place *host, bool to_host)
{
    const struct txs_gl_plan *plan = &storage->plan;
    TXS_TRY(txs_gl_use_program(queue, converter(storage, to_host)));

    TXS_TRY(txs_gl_bind_plane(queue, to_host ? FROM_BINDING : TO_BINDING, to_host ? FROM_PLANE : TO_PLANE,
                              guest, region->width_el * storage->info->el_size_B, region->height_el));
    TXS_TRY(txs_gl_bind_plane(queue, to_host ? TO_BINDING : FROM_BINDING, to_host ? TO_PLANE : FROM_PLANE,
                              host, region->width_el * plan->host_el_size_B, region->height_el));
    if (storage->twin) {
        struct txs_gl_place twin = txs_gl_twin_place(storage, region);
        glUniform2ui(STAND_INS, queue->gl->low_stand_in, txs_gl_high_stand_in(queue->gl));
        TXS_TRY(txs_gl_bind_plane(queue, TWIN_BINDING, TWIN_PLANE, &twin,
                                  region->width_el * storage->info->el_size_B, region->height_el));
    }
    glUniform2ui(SIZE, region->width_el, region->height_el);
    txs_gl_dispatch(false, txs_div_up32(region->width_el, GROUP_WIDTH),
                    txs_div_up32(region->height_el, GROUP_HEIGHT), 1);
    return TXS_OK;
}
