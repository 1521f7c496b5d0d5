// Moves texels by GL's own calls: pixel transfers, image copies and clears.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include <limits.h>

#define SMALL_UPLOAD_B (16 * TXS_KIB)

// A region in GL's terms.
struct box {
    GLint level;
    GLint x, y, z;
    GLsizei width, height, depth;
};

// The texture that a pixel transfer goes through, and the format in which it does.
struct port {
    GLuint texture;
    GLenum target;
    struct txs_gl_format format;
};

// Drivers may convert signed and floating-point values, which loses NaNs and -128. They cannot convert
// integers.
static bool may_be_converted(const struct txs_gl_storage *storage)
{
    enum txs_numeric numeric = storage->info->numeric;
    return numeric == TXS_NUMERIC_SNORM || numeric == TXS_NUMERIC_SFLOAT || numeric == TXS_NUMERIC_UFLOAT;
}

static struct port open_port(struct txs_gl *gl, struct txs_gl_storage *storage)
{
    if (may_be_converted(storage) && txs_gl_has_raw_bits(&storage->plan.format) &&
        !gl->routes[TXS_GL_PARENT_TRANSFERS])
        return (struct port){txs_gl_raw_view(gl, storage), txs_gl_raw_target(storage),
                             txs_gl_raw_format(storage->plan.host_el_size_B)};
    return (struct port){storage->texture, storage->target, storage->plan.format};
}

// Converts elements to pixels. The last blocks of a compressed level may reach past its edge, and GL wants
// the box cut off there.
static struct box to_box(const struct txs_gl_storage *storage, const struct txs_region *region, GLenum target)
{
    const struct txs_gl_plan *plan = &storage->plan;
    uint32_t x_px = region->x_el * storage->info->block_width_px / plan->samples_x;
    uint32_t y_px = region->y_el * storage->info->block_height_px / plan->samples_y;
    uint32_t width_px = txs_min32(region->width_el * storage->info->block_width_px / plan->samples_x,
                                  txs_gl_minify(plan->width_px, region->level) - x_px);
    uint32_t height_px = txs_min32(region->height_el * storage->info->block_height_px / plan->samples_y,
                                   txs_gl_minify(plan->height_px, region->level) - y_px);
    bool layers_are_rows = target == GL_TEXTURE_1D_ARRAY;
    return (struct box){
        .level = (GLint)region->level,
        .x = (GLint)x_px,
        .y = (GLint)(layers_are_rows ? region->slice : y_px),
        .z = (GLint)(layers_are_rows ? 0 : region->slice),
        .width = (GLsizei)width_px,
        .height = (GLsizei)(layers_are_rows ? region->slice_count : height_px),
        .depth = (GLsizei)(layers_are_rows ? 1 : region->slice_count),
    };
}

static uint64_t size_B(const struct txs_gl_storage *storage, const struct txs_region *region)
{
    return (uint64_t)region->width_el * region->height_el * region->slice_count *
           storage->plan.host_el_size_B;
}

static uint32_t slices_per_call(const struct txs_gl *gl, GLenum target, const struct txs_region *region)
{
    return target == GL_TEXTURE_CUBE_MAP && gl->routes[TXS_GL_ONE_CUBE_FACE] ? 1 : region->slice_count;
}

static void write_box(const struct port *port, const struct box *b, GLsizei data_B, const void *data)
{
    const struct txs_gl_format *format = &port->format;
    bool is_flat = port->target == GL_TEXTURE_2D || port->target == GL_TEXTURE_1D_ARRAY;
    if (!format->transfer_format && is_flat)
        glCompressedTextureSubImage2D(port->texture, b->level, b->x, b->y, b->width, b->height,
                                      format->internal_format, data_B, data);
    else if (!format->transfer_format)
        glCompressedTextureSubImage3D(port->texture, b->level, b->x, b->y, b->z, b->width, b->height,
                                      b->depth, format->internal_format, data_B, data);
    else if (port->target == GL_TEXTURE_1D)
        glTextureSubImage1D(port->texture, b->level, b->x, b->width, format->transfer_format,
                            format->transfer_type, data);
    else if (is_flat)
        glTextureSubImage2D(port->texture, b->level, b->x, b->y, b->width, b->height, format->transfer_format,
                            format->transfer_type, data);
    else
        glTextureSubImage3D(port->texture, b->level, b->x, b->y, b->z, b->width, b->height, b->depth,
                            format->transfer_format, format->transfer_type, data);
}

// `address` is in client memory, or an offset in the bound pixel buffer.
static void write_boxes(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                        const struct txs_region *to, uintptr_t address)
{
    struct port port = open_port(queue->gl, storage);
    struct txs_region part = *to;
    part.slice_count = slices_per_call(queue->gl, port.target, to);
    for (; part.slice < to->slice + to->slice_count; part.slice += part.slice_count) {
        struct box box = to_box(storage, &part, port.target);
        write_box(&port, &box, (GLsizei)size_B(storage, &part), (const void *)address);
        address += (uintptr_t)size_B(storage, &part);
    }
}

enum txs_status txs_gl_write_pixels(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *to, const struct txs_gl_place *from)
{
    // NVIDIA's driver puts a small upload from client memory straight into the command stream, sooner than
    // it could set up a copy from a buffer. Mixing the two is safe only in a placed storage.
    bool is_small = from->mapping && !queue->gl->limits.is_software && size_B(storage, to) <= SMALL_UPLOAD_B;
    bool from_client =
        (is_small && !txs_gl_is_unplaced(queue->gl, storage)) || queue->gl->routes[TXS_GL_CLIENT_UPLOADS];
    storage->is_placed = true;
    txs_gl_set_unpack(queue, from_client ? 0 : from->buffer);
    if (!from_client || from->mapping) {
        write_boxes(queue, storage, to,
                    (from_client ? (uintptr_t)from->mapping : 0) + (uintptr_t)from->offset_B);
        return TXS_OK;
    }
    void *rows = malloc(size_B(storage, to));
    if (!rows)
        return TXS_ERR_NO_MEMORY;
    glGetNamedBufferSubData(from->buffer, (GLintptr)from->offset_B, (GLsizeiptr)size_B(storage, to), rows);
    write_boxes(queue, storage, to, (uintptr_t)rows);
    free(rows);
    return TXS_OK;
}

typedef bool reader(struct txs_gl_queue *queue, uintptr_t address, struct txs_gl_storage *storage,
                    const struct txs_region *from);

// Returns false if the driver refuses the read, as Intel's Arc driver is reported to.
static bool read_boxes(struct txs_gl_queue *queue, uintptr_t address, struct txs_gl_storage *storage,
                       const struct txs_region *from)
{
    struct port port = open_port(queue->gl, storage);
    struct txs_region part = *from;
    part.slice_count = slices_per_call(queue->gl, port.target, from);
    GLsizei part_B = (GLsizei)size_B(storage, &part);
    txs_gl_collect_errors(queue);
    for (; part.slice < from->slice + from->slice_count; part.slice += part.slice_count) {
        struct box b = to_box(storage, &part, port.target);
        if (port.format.transfer_format)
            glGetTextureSubImage(port.texture, b.level, b.x, b.y, b.z, b.width, b.height, b.depth,
                                 port.format.transfer_format, port.format.transfer_type, part_B,
                                 (void *)address);
        else
            glGetCompressedTextureSubImage(port.texture, b.level, b.x, b.y, b.z, b.width, b.height, b.depth,
                                           part_B, (void *)address);
        if (txs_gl_was_refused(queue))
            return false;
        address += (uintptr_t)part_B;
    }
    return true;
}

static bool read_level(struct txs_gl_queue *queue, uintptr_t address, struct txs_gl_storage *storage,
                       const struct txs_region *level)
{
    struct port port = open_port(queue->gl, storage);
    GLsizei room_B = (GLsizei)txs_min64(size_B(storage, level), INT_MAX);
    if (port.format.transfer_format)
        glGetTextureImage(port.texture, (GLint)level->level, port.format.transfer_format,
                          port.format.transfer_type, room_B, (void *)address);
    else
        glGetCompressedTextureImage(port.texture, (GLint)level->level, room_B, (void *)address);
    return true;
}

// Returns TXS_ERR_UNSUPPORTED if the driver refuses the read.
static enum txs_status read_with(reader *read, struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                 struct txs_gl_storage *storage, const struct txs_region *from)
{
    // A read into client memory blocks until the GPU is done. The main queue can afford that only on a
    // software renderer.
    const struct txs_gl *gl = queue->gl;
    bool may_wait = gl->limits.is_software || queue == &gl->queues[TXS_QUEUE_WORKER];
    // llvmpipe's buffers are plain memory, so a detour would only add a copy. zink needs it, since its reads
    // into a buffer change bits.
    bool is_detour = !to->mapping && gl->limits.is_software && !gl->limits.is_zink;
    bool to_client = may_wait && !is_detour && gl->routes[TXS_GL_CLIENT_READBACK];
    txs_gl_set_pack(queue, to_client ? 0 : to->buffer);
    if (!to_client || to->mapping) {
        uintptr_t address = (to_client ? (uintptr_t)to->mapping : 0) + (uintptr_t)to->offset_B;
        return read(queue, address, storage, from) ? TXS_OK : TXS_ERR_UNSUPPORTED;
    }
    void *rows = malloc(size_B(storage, from));
    if (!rows)
        return TXS_ERR_NO_MEMORY;
    bool done = read(queue, (uintptr_t)rows, storage, from);
    if (done)
        glNamedBufferSubData(to->buffer, (GLintptr)to->offset_B, (GLsizeiptr)size_B(storage, from), rows);
    free(rows);
    return done ? TXS_OK : TXS_ERR_UNSUPPORTED;
}

// Takes the rows of `wanted` out of those of `wider`.
static void extract(const struct txs_gl_place *to, const struct txs_region *wanted,
                    const struct txs_gl_place *from, const struct txs_region *wider, uint32_t el_size_B)
{
    uint32_t run_rows = wanted->width_el == wider->width_el ? wanted->height_el : 1;
    uint64_t run_B = (uint64_t)wanted->width_el * el_size_B * run_rows;
    uint64_t to_B = to->offset_B;
    for (struct txs_region run = *wanted; run.slice < wanted->slice + wanted->slice_count; run.slice++) {
        for (run.y_el = wanted->y_el; run.y_el < wanted->y_el + wanted->height_el; run.y_el += run_rows) {
            uint64_t from_B =
                txs_gl_place_band(from, wider, &run).offset_B + (wanted->x_el - wider->x_el) * el_size_B;
            glCopyNamedBufferSubData(from->buffer, to->buffer, (GLintptr)from_B, (GLintptr)to_B,
                                     (GLsizeiptr)run_B);
            to_B += run_B;
        }
    }
}

// ARB_get_texture_sub_image lets a read end inside a block only if it spans the level in that direction.
static struct txs_region widen_to_blocks(const struct txs_gl_storage *storage,
                                         const struct txs_region *region)
{
    struct txs_region wider = *region;
    struct box box = to_box(storage, region, GL_TEXTURE_3D);
    if (box.width % storage->info->block_width_px) {
        wider.width_el += wider.x_el;
        wider.x_el = 0;
    }
    if (box.height % storage->info->block_height_px) {
        wider.height_el += wider.y_el;
        wider.y_el = 0;
    }
    return wider;
}

static enum txs_status read_wider(reader *read, struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                  struct txs_gl_storage *storage, const struct txs_region *wanted,
                                  const struct txs_region *wider)
{
    uint32_t el_size_B = storage->plan.host_el_size_B;
    if (size_B(storage, wider) == size_B(storage, wanted))
        return read_with(read, queue, to, storage, wanted);
    struct txs_gl_place rows;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_LEVEL, wider->width_el * el_size_B,
                           (uint64_t)wider->height_el * wider->slice_count, &rows));
    enum txs_status status = read_with(read, queue, &rows, storage, wider);
    if (status == TXS_OK)
        extract(to, wanted, &rows, wider, el_size_B);
    txs_gl_trim_scratch(queue, TXS_GL_SCRATCH_LEVEL);
    return status;
}

enum txs_status txs_gl_read_pixels(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                   struct txs_gl_storage *storage, const struct txs_region *from)
{
    const bool *routes = queue->gl->routes;
    bool has_depth = txs_gl_has_depth(&storage->plan.format);
    if (!routes[TXS_GL_WHOLE_LEVEL_READS] && !(routes[TXS_GL_WHOLE_LEVEL_DEPTH_READS] && has_depth)) {
        struct txs_region blocks = widen_to_blocks(storage, from);
        enum txs_status status = read_wider(read_boxes, queue, to, storage, from, &blocks);
        if (status != TXS_ERR_UNSUPPORTED)
            return status;
    }
    struct txs_region level = txs_gl_level(storage, from->level);
    return read_wider(read_level, queue, to, storage, from, &level);
}

void txs_gl_clear_depth_pixels(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                               const struct txs_region *region, float depth, uint32_t stencil)
{
    const struct {
        float depth;
        uint32_t stencil;
    } value = {depth, stencil};
    const struct txs_gl_format *format = &storage->plan.format;
    struct box b = to_box(storage, region, storage->target);
    txs_gl_suspend_host_modes(queue); // A driver may clear by drawing.
    glClearTexSubImage(storage->texture, b.level, b.x, b.y, b.z, b.width, b.height, b.depth,
                       format->transfer_format,
                       txs_gl_has_stencil(format) ? GL_FLOAT_32_UNSIGNED_INT_24_8_REV : GL_FLOAT, &value);
}

bool txs_gl_has_whole_pixels(const struct txs_gl_storage *storage, const struct txs_region *region)
{
    struct box box = to_box(storage, region, GL_TEXTURE_3D);
    return (region->x_el | region->width_el) % storage->plan.samples_x == 0 &&
           (region->y_el | region->height_el) % storage->plan.samples_y == 0 &&
           box.width % storage->info->block_width_px == 0 && box.height % storage->info->block_height_px == 0;
}

void txs_gl_copy_pixels(struct txs_gl_queue *queue, const struct txs_gl_storage *to_storage,
                        const struct txs_region *to, const struct txs_gl_storage *from_storage,
                        const struct txs_region *from)
{
    // Unlike pixel transfers, image copies count a 1D array's layers along z.
    struct box target = to_box(to_storage, to, GL_TEXTURE_3D);
    struct box source = to_box(from_storage, from, GL_TEXTURE_3D);
    if (queue->gl->routes[TXS_GL_RESET_SCISSOR])
        txs_gl_disable_scissor(queue);
    if (queue->gl->limits.is_mesa) // Mesa copies between some formats by drawing.
        txs_gl_suspend_host_modes(queue);
    glCopyImageSubData(from_storage->texture, from_storage->target, source.level, source.x, source.y,
                       source.z, to_storage->texture, to_storage->target, target.level, target.x, target.y,
                       target.z, source.width, source.height, source.depth);
}
