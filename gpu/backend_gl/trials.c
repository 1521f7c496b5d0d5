#include "gpu/backend_gl/trials.h"
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include "gpu/backend_gl/levels.h"

#include <string.h>

#define BUFFER_SIZE_B TXS_MIB
#define GUARD_SIZE_B 96
#define GUARD_BYTE 0xa5
#define TIMING_RUNS 3
#define FINISH_TIMEOUT_NS (10 * TXS_SECOND_NS)

// Faults with levels and layers do not show in the first ones, and faults with strides show only in a part of
// several slices.
#define LEVEL 1
static const struct txs_region whole = {
    0, LEVEL, 0, 0, 0, TXS_GL_TRIAL_SIZE_EL, TXS_GL_TRIAL_SIZE_EL, TXS_GL_TRIAL_SLICES};
static const struct txs_region part = {0, LEVEL, 0, 3, 2, TXS_GL_TRIAL_SIZE_EL, 4, 2};

enum txs_status txs_gl_open_lab(struct txs_gl *gl, struct txs_gl_lab *lab)
{
    *lab = (struct txs_gl_lab){.gl = gl, .queue = txs_gl_begin(gl, TXS_QUEUE_MAIN)};
    lab->buffer = txs_gl_make_buffer(BUFFER_SIZE_B, true);
    enum txs_status status = txs_gl_check(lab->queue, TXS_OK, "making the probes' buffer");
    if (status != TXS_OK)
        txs_gl_close_lab(lab);
    return status;
}

void txs_gl_close_lab(struct txs_gl_lab *lab)
{
    glDeleteBuffers(1, &lab->buffer.name);
}

// Waits for the GPU by a fence, since glFinish would lack TXS_GL_DOUBLE_FENCES. Like every command, that
// drops pending errors, so they are noted first.
static void finish(struct txs_gl_lab *lab)
{
    txs_gl_collect_errors(lab->queue);
    lab->failed |= lab->queue->error != GL_NO_ERROR;
    lab->failed |= txs_gl_finish(lab->gl, TXS_QUEUE_MAIN, FINISH_TIMEOUT_NS) != TXS_OK;
}

static uint32_t row_size_B(const struct txs_gl_lab *lab)
{
    return TXS_GL_TRIAL_SIZE_EL * lab->storage->plan.host_el_size_B;
}

static uint32_t row_count(const struct txs_region *region)
{
    return region->height_el * region->slice_count;
}

static uint8_t *expected_row(struct txs_gl_lab *lab, const struct txs_region *region, uint32_t row)
{
    return lab->expected[region->slice + row / region->height_el][region->y_el + row % region->height_el];
}

static void expect_copy(struct txs_gl_lab *lab, const struct txs_region *to, const struct txs_region *from)
{
    for (uint32_t row = 0; row < row_count(from); row++)
        memcpy(expected_row(lab, to, row), expected_row(lab, from, row), row_size_B(lab));
}

static struct txs_gl_place rows_place(const struct txs_gl_lab *lab)
{
    return (struct txs_gl_place){.buffer = lab->buffer.name,
                                 .mapping = lab->buffer.mapping,
                                 .offset_B = GUARD_SIZE_B,
                                 .plane.row_stride_B = row_size_B(lab)};
}

// Gives a random byte, but avoids the values that the storage is not expected to keep.
static uint8_t pattern_byte(struct txs_gl_lab *lab, uint32_t offset_B)
{
    lab->random = lab->random * 1664525 + 1013904223;
    uint8_t byte = (uint8_t)(lab->random >> 24);
    uint32_t index = offset_B % lab->storage->plan.host_el_size_B;
    if (lab->storage->desc.format == TXS_GL_TRIAL_VIEW_FORMAT)
        return byte | 1; // Never the most negative value, which a parent's transfer may change.
    if (lab->storage->twin && index == 3)
        return 1 + byte % 0x3e; // An exponent of a float below 1.
    return lab->storage->twin && index > 4 ? 0 : byte;
}

// Makes up new bytes for a region, notes them as expected, and lays them out for an upload.
static struct txs_gl_place invent(struct txs_gl_lab *lab, const struct txs_region *region)
{
    struct txs_gl_place place = rows_place(lab);
    finish(lab);
    for (uint32_t row = 0; row < row_count(region); row++) {
        uint8_t *bytes = expected_row(lab, region, row);
        for (uint32_t i = 0; i < row_size_B(lab); i++)
            bytes[i] = pattern_byte(lab, i);
        memcpy(place.mapping + place.offset_B + row * row_size_B(lab), bytes, row_size_B(lab));
    }
    return place;
}

static bool upload(struct txs_gl_lab *lab, const struct txs_region *region)
{
    struct txs_gl_place place = invent(lab, region);
    return txs_gl_write_pixels(lab->queue, lab->storage, region, &place) == TXS_OK;
}

static struct txs_gl_place guard(struct txs_gl_lab *lab, const struct txs_region *region)
{
    finish(lab);
    memset(lab->buffer.mapping, GUARD_BYTE, row_count(region) * row_size_B(lab) + 2 * GUARD_SIZE_B);
    return rows_place(lab);
}

// Whether the buffer holds the region, and nothing has been written around it.
static bool has_arrived(struct txs_gl_lab *lab, const struct txs_region *region)
{
    const uint8_t *rows = lab->buffer.mapping + GUARD_SIZE_B;
    uint32_t el_size_B = lab->storage->plan.host_el_size_B;
    uint32_t used_B = lab->storage->twin && el_size_B == 8 ? 5 : el_size_B;
    bool same = true;
    finish(lab);
    for (uint32_t i = 0; i < GUARD_SIZE_B; i++)
        same &= lab->buffer.mapping[i] == GUARD_BYTE &&
                rows[row_count(region) * row_size_B(lab) + i] == GUARD_BYTE;
    for (uint32_t row = 0; row < row_count(region); row++) {
        for (uint32_t x_B = 0; x_B < row_size_B(lab); x_B += el_size_B)
            same &=
                memcmp(rows + row * row_size_B(lab) + x_B, expected_row(lab, region, row) + x_B, used_B) == 0;
    }
    return same;
}

static bool reads_back(struct txs_gl_lab *lab, const struct txs_region *region)
{
    struct txs_gl_place place = guard(lab, region);
    return txs_gl_read_pixels(lab->queue, &place, lab->storage, region) == TXS_OK && has_arrived(lab, region);
}

static bool kernel_reads_back(struct txs_gl_lab *lab, const struct txs_region *slice)
{
    struct txs_gl_place place = guard(lab, slice);
    return txs_gl_move(lab->queue, txs_gl_in_plane(&place), txs_gl_in_texture(lab->storage, slice),
                       row_size_B(lab), slice->height_el) == TXS_OK &&
           has_arrived(lab, slice);
}

// The part that is checked goes second, after a texel of the top level.
bool txs_gl_try_level_kernel(struct txs_gl_lab *lab)
{
    struct txs_gl_levels levels = {2, lab->storage, .regions = {{0, 0, 0, 0, 0, 1, 1, 1}, part}};
    levels.places[0] = levels.places[1] = invent(lab, &part);
    return txs_gl_run_level_kernel(lab->queue, &levels) == TXS_OK && reads_back(lab, &whole);
}

bool txs_gl_try_transfers(struct txs_gl_lab *lab)
{
    return upload(lab, &part) && reads_back(lab, &part) && reads_back(lab, &whole);
}

// The same rows go to two places that overlap, with a flush in between. The second must win.
bool txs_gl_try_early_upload(struct txs_gl_lab *lab)
{
    struct txs_region later = part;
    later.y_el--;
    struct txs_gl_place place = invent(lab, &part);
    bool works = txs_gl_write_pixels(lab->queue, lab->storage, &part, &place) == TXS_OK;
    txs_gl_submit(lab->queue);
    works = works && txs_gl_write_pixels(lab->queue, lab->storage, &later, &place) == TXS_OK;
    expect_copy(lab, &later, &part);
    return works && reads_back(lab, &whole);
}

// A view that reads and writes the same wrong place would pass a round trip, so this checks it against its
// parent.
bool txs_gl_try_view_against_parent(struct txs_gl_lab *lab)
{
    bool *by_parent = &lab->gl->routes[TXS_GL_PARENT_TRANSFERS];
    bool was_by_parent = *by_parent;
    bool works = txs_gl_try_transfers(lab);
    *by_parent = true;
    works = works && reads_back(lab, &whole);
    *by_parent = was_by_parent;
    return works;
}

bool txs_gl_try_shader_transfers(struct txs_gl_lab *lab)
{
    bool works = true;
    struct txs_region slice = whole;
    slice.slice_count = 1;
    for (; works && slice.slice < TXS_GL_TRIAL_SLICES; slice.slice++) {
        struct txs_gl_place place = invent(lab, &slice);
        works = txs_gl_draw(lab->queue, lab->storage, &slice, &place) == TXS_OK && reads_back(lab, &slice) &&
                kernel_reads_back(lab, &slice);
    }
    return works;
}

bool txs_gl_try_reading_any_float(struct txs_gl_lab *lab)
{
    // Random bits seldom give these: -0, two denormals, both infinities and three NaNs.
    static const uint32_t rare[TXS_GL_TRIAL_SIZE_EL] = {0x80000000, 0x00000001, 0x807fffff, 0x7f800000,
                                                        0xff800000, 0x7f800001, 0x7fc12345, 0xffffffff};
    struct txs_region slice = whole;
    slice.slice_count = 1;
    struct txs_gl_place place = invent(lab, &slice);
    memcpy(expected_row(lab, &slice, 0), rare, sizeof rare);
    memcpy(place.mapping + place.offset_B, rare, sizeof rare);
    return txs_gl_write_pixels(lab->queue, lab->storage, &slice, &place) == TXS_OK &&
           kernel_reads_back(lab, &slice);
}

bool txs_gl_try_high_stand_in(struct txs_gl_lab *lab)
{
    const uint32_t stand_in = txs_gl_high_stand_in(lab->gl);
    struct txs_region band = part;
    band.slice_count = 1;
    struct txs_gl_place place = guard(lab, &band);
    bool works = txs_gl_fill_with_high_stand_in(lab->queue, lab->storage, &band) == TXS_OK &&
                 txs_gl_read_pixels(lab->queue, &place, lab->storage, &band) == TXS_OK;
    finish(lab);
    return works && memcmp(place.mapping + place.offset_B, &stand_in, sizeof stand_in) == 0;
}

bool txs_gl_try_copy(struct txs_gl_lab *lab)
{
    struct txs_region to = part;
    to.y_el--;
    to.slice += part.slice_count;
    txs_gl_copy_pixels(lab->queue, lab->storage, &to, lab->storage, &part);
    expect_copy(lab, &to, &part);
    return reads_back(lab, &whole);
}

bool txs_gl_try_scissored_copy(struct txs_gl_lab *lab)
{
    glEnable(GL_SCISSOR_TEST);
    glScissorIndexed(0, 0, 0, 1, 1);
    lab->queue->changed_state |= TXS_GL_STATE_DRAW;
    bool works = txs_gl_try_copy(lab);
    txs_gl_disable_scissor(lab->queue);
    return works;
}

static void expect_everywhere(struct txs_gl_lab *lab, const struct txs_region *region, uint32_t texel)
{
    for (uint32_t row = 0; row < row_count(region); row++) {
        for (uint32_t x_B = 0; x_B < row_size_B(lab); x_B += sizeof texel)
            memcpy(expected_row(lab, region, row) + x_B, &texel, sizeof texel);
    }
}

// Clears some slices in turn, each to its own colour, with one framebuffer that stays bound.
static bool clears_slices(struct txs_gl_lab *lab, uint32_t count)
{
    struct txs_region slice = whole;
    slice.slice_count = 1;
    for (slice.slice = part.slice; slice.slice < part.slice + count; slice.slice++) {
        const GLuint color[4] = {0x80402010 + slice.slice};
        txs_gl_attach(lab->queue, lab->storage, &slice);
        glClearBufferuiv(GL_COLOR, 0, color);
        expect_everywhere(lab, &slice, color[0]);
    }
    txs_gl_detach(lab->queue, lab->storage);
    return reads_back(lab, &whole);
}

bool txs_gl_try_rendering_to_view(struct txs_gl_lab *lab)
{
    return clears_slices(lab, 1);
}

bool txs_gl_try_changing_attachment(struct txs_gl_lab *lab)
{
    return clears_slices(lab, TXS_GL_TRIAL_SLICES - part.slice);
}

// None of the host's state may affect it.
bool txs_gl_try_direct_depth_clear(struct txs_gl_lab *lab)
{
    glEnable(GL_SCISSOR_TEST);
    glScissorIndexed(0, 0, 0, 1, 1);
    glEnable(GL_RASTERIZER_DISCARD);
    glDepthMask(GL_FALSE);
    glStencilMask(0);
    txs_gl_clear_depth_pixels(lab->queue, lab->storage, &part, 1, 0x5a);
    glStencilMask(UINT32_MAX);
    glDepthMask(GL_TRUE);
    glDisable(GL_RASTERIZER_DISCARD);
    txs_gl_disable_scissor(lab->queue);
    lab->queue->changed_state |= TXS_GL_STATE_DRAW;
    expect_everywhere(lab, &part, 0xffffff5a);
    return reads_back(lab, &whole);
}

bool txs_gl_try_idle_fence(struct txs_gl_lab *lab)
{
    const GLsizeiptr half_B = BUFFER_SIZE_B / 2;
    uint8_t *mapping = lab->buffer.mapping;
    mapping[0] = GUARD_BYTE;
    mapping[BUFFER_SIZE_B - 1] = 0;
    for (int i = 0; i < 16; i++)
        glCopyNamedBufferSubData(lab->buffer.name, lab->buffer.name, 0, half_B, half_B - 1);
    glCopyNamedBufferSubData(lab->buffer.name, lab->buffer.name, 0, BUFFER_SIZE_B - 1, 1);
    glFlush();
    finish(lab);
    return mapping[BUFFER_SIZE_B - 1] == GUARD_BYTE;
}

static bool make_storage(struct txs_gl_lab *lab, const struct txs_storage_desc *desc,
                         struct txs_gl_object *object)
{
    if (txs_gl_make_storage(txs_gl_begin(lab->gl, TXS_QUEUE_MAIN), desc, object) != TXS_OK)
        return false;
    lab->storage = object->storage;
    lab->failed = false;
    return true;
}

bool txs_gl_passes(struct txs_gl_lab *lab, txs_gl_trial *trial, enum txs_format format,
                   enum txs_target target)
{
    uint32_t size_px = (uint32_t)TXS_GL_TRIAL_SIZE_EL * txs_describe_format(format)->block_width_px << LEVEL;
    uint32_t slices = target == TXS_TARGET_3D ? TXS_GL_TRIAL_SLICES << LEVEL : TXS_GL_TRIAL_SLICES;
    struct txs_gl_object object;
    if (!make_storage(
            lab,
            &(struct txs_storage_desc){format, target, size_px, size_px, slices, LEVEL + 1, .samples = 1},
            &object))
        return false;
    bool works = upload(lab, &whole) && trial(lab);
    txs_gl_delete_texture(&object);
    return works && !lab->failed;
}

uint64_t txs_gl_time_ns(struct txs_gl_lab *lab, enum txs_format format, uint32_t size_px, bool uploads)
{
    struct txs_gl_object object;
    uint64_t best_ns = UINT64_MAX;
    if (!make_storage(lab,
                      &(struct txs_storage_desc){format, TXS_TARGET_2D, size_px, size_px, 1, 1, .samples = 1},
                      &object))
        return best_ns;
    struct txs_region level = txs_gl_level(lab->storage, 0);
    struct txs_gl_place place = {.buffer = lab->buffer.name, .mapping = lab->buffer.mapping};
    txs_gl_write_pixels(lab->queue, lab->storage, &level, &place);
    for (int i = 0; i < TIMING_RUNS; i++) {
        finish(lab);
        uint64_t start_ns = txs_now_ns();
        if (uploads)
            txs_gl_write_pixels(lab->queue, lab->storage, &level, &place);
        else
            txs_gl_read_pixels(lab->queue, &place, lab->storage, &level);
        finish(lab);
        best_ns = txs_min64(best_ns, txs_now_ns() - start_ns);
    }
    txs_gl_delete_texture(&object);
    return best_ns;
}
