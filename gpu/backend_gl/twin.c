// Float depths that a depth texture cannot hold, such as 2.0 or -1.0 in recycled memory.
//
// A buffer beside the texture, its twin, keeps the guest's bits, and the texture holds a stand-in for each
// such depth. A download takes the twin's bits wherever it still finds the stand-in. So the host must never
// draw a stand-in:
// - The one for depths above 1 is itself above 1, where no draw reaches. Only a clear can write it.
// - The one for all others is a depth so near to 0 that no projection gives it. It is picked by chance among
//   2^27, so that no guest meets it by design.
//
// Most D32F textures never hold a stand-in. While that is known, transfers leave the twin alone.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include <string.h>

#define SMALLEST_NORMAL 0x00800000U
#define ONE 0x3f800000U
#define SIGN 0x80000000U

static uint64_t element_count(const struct txs_region *region)
{
    return (uint64_t)region->width_el * region->height_el * region->slice_count;
}

static uint64_t elements_before(const struct txs_gl_storage *storage, uint32_t level)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < level; i++) {
        struct txs_region all = txs_gl_level(storage, i);
        count += element_count(&all);
    }
    return count;
}

uint64_t txs_gl_twin_size_B(const struct txs_gl_storage *storage)
{
    return elements_before(storage, storage->desc.levels) * storage->info->el_size_B;
}

void txs_gl_make_twin(struct txs_gl_storage *storage)
{
    storage->twin = txs_gl_make_buffer(txs_gl_twin_size_B(storage), false).name;
    glClearNamedBufferData(storage->twin, GL_R32UI, GL_RED_INTEGER, GL_UNSIGNED_INT, NULL);
}

struct txs_gl_place txs_gl_twin_place(const struct txs_gl_storage *storage, const struct txs_region *region)
{
    uint32_t el_size_B = storage->info->el_size_B;
    struct txs_region level = txs_gl_level(storage, region->level);
    struct txs_gl_place start = {
        .buffer = storage->twin,
        .offset_B = (elements_before(storage, region->level) + region->x_el) * el_size_B,
        .plane.row_stride_B = level.width_el * el_size_B,
    };
    return txs_gl_place_band(&start, &level, region);
}

uint32_t txs_gl_pick_low_stand_in(void)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return SMALLEST_NORMAL + (uint32_t)(txs_now_ns() * golden_ratio >> 37);
}

// A driver that cannot write a depth above 1 uses the low stand-in for these too, since a draw may give any
// depth near 1.
uint32_t txs_gl_high_stand_in(const struct txs_gl *gl)
{
    return gl->routes[TXS_GL_UNCLAMPED_DEPTH_CLEARS] ? ONE + 3 : gl->low_stand_in;
}

// Says whether a texture holds all these depths as they are, and none could be taken for a stand-in.
static bool are_plain(const struct txs_gl *gl, const uint8_t *depths, uint64_t count)
{
    uint32_t others = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint32_t depth;
        memcpy(&depth, depths + i * sizeof depth, sizeof depth);
        others |= (depth - SMALLEST_NORMAL > ONE - SMALLEST_NORMAL && depth) || depth == gl->low_stand_in;
    }
    return !others;
}

static bool is_whole(const struct txs_gl_storage *storage, const struct txs_region *region)
{
    return element_count(region) == elements_before(storage, storage->desc.levels);
}

// With stencil, the twin keeps the padding too.
static bool has_only_depths(const struct txs_gl_storage *storage)
{
    return storage->twin && !txs_gl_has_stencil(&storage->plan.format);
}

bool txs_gl_needs_conversion(const struct txs_gl_storage *storage)
{
    return has_only_depths(storage) ? storage->twin_in_use : storage->plan.format.conversion;
}

void txs_gl_note_upload(const struct txs_gl *gl, struct txs_gl_storage *storage, const struct txs_region *to,
                        const struct txs_gl_place *from)
{
    if (!storage->twin || (storage->twin_in_use && !is_whole(storage, to)))
        return;
    storage->twin_in_use =
        !has_only_depths(storage) || !from->mapping ||
        !are_plain(gl, from->mapping + txs_gl_place_band(from, to, to).offset_B, element_count(to));
}

void txs_gl_note_clear(const struct txs_gl *gl, struct txs_gl_storage *storage,
                       const struct txs_region *region, const uint8_t *bits)
{
    if (has_only_depths(storage) && is_whole(storage, region) && are_plain(gl, bits, 1))
        storage->twin_in_use = false;
}

bool txs_gl_may_have_high_depths(const struct txs_gl_storage *storage, const struct txs_region *band,
                                 const struct txs_gl_place *rows)
{
    if (!rows->mapping)
        return true;
    bool found = false;
    for (uint64_t i = 0; i < element_count(band); i++) {
        uint32_t depth;
        memcpy(&depth, rows->mapping + rows->offset_B + i * storage->info->el_size_B, sizeof depth);
        found |= depth > ONE && depth < SIGN;
    }
    return found;
}

// Drivers disagree on where an image copy finds the layers of a 1D array, so it goes to a view of the one
// layer.
static void copy_to_line(const struct txs_gl_storage *to_storage, const struct txs_region *to,
                         const struct txs_gl_storage *from_storage)
{
    GLuint line;
    glGenTextures(1, &line);
    glTextureView(line, GL_TEXTURE_1D, to_storage->texture, to_storage->plan.format.internal_format,
                  to->level, 1, to->slice, 1);
    glCopyImageSubData(from_storage->texture, from_storage->target, 0, 0, 0, 0, line, GL_TEXTURE_1D, 0,
                       (GLint)to->x_el, 0, 0, (GLsizei)to->width_el, 1, 1);
    glDeleteTextures(1, &line);
}

// Mesa clears part of a texture by drawing, which clamps. So this clears all of another, and copies that.
enum txs_status txs_gl_fill_with_high_stand_in(struct txs_gl_queue *queue,
                                               const struct txs_gl_storage *storage,
                                               const struct txs_region *band)
{
    const struct txs_gl_plan *plan = &storage->plan;
    const struct txs_storage_desc desc = {storage->desc.format,
                                          TXS_TARGET_2D,
                                          band->width_el / plan->samples_x,
                                          band->height_el / plan->samples_y,
                                          .slices = 1,
                                          .levels = 1,
                                          .samples = plan->samples};
    struct txs_gl_storage cleared = {desc, storage->info, .plan = *plan};
    cleared.plan.width_px = desc.width_px;
    cleared.plan.height_px = desc.height_px;
    txs_gl_allocate_texels(&cleared, plan->samples > 1 ? GL_TEXTURE_2D_MULTISAMPLE : GL_TEXTURE_2D);
    struct txs_region all = txs_gl_level(&cleared, 0);

    uint32_t bits = txs_gl_high_stand_in(queue->gl);
    float depth;
    memcpy(&depth, &bits, sizeof depth);
    txs_gl_attach(queue, &cleared, &all);
    glDisablei(GL_SCISSOR_TEST, 0);
    if (queue->gl->limits.has_unclamped_depth) {
        GLdouble hosts_depth;
        glGetDoublev(GL_DEPTH_CLEAR_VALUE, &hosts_depth);
        glClearDepthdNV(depth);
        glClear(GL_DEPTH_BUFFER_BIT);
        glClearDepthdNV(hosts_depth);
    } else {
        glClearBufferfv(GL_DEPTH, 0, &depth);
    }
    txs_gl_detach(queue, &cleared);
    if (storage->target == GL_TEXTURE_1D_ARRAY)
        copy_to_line(storage, band, &cleared);
    else
        txs_gl_copy_pixels(queue, storage, band, &cleared, &all);
    glDeleteTextures(2, (GLuint[]){cleared.texture, cleared.raw});
    return txs_gl_check(queue, TXS_OK, "writing depths above 1");
}
