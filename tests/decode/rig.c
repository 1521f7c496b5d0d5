#include "rig.h"

enum {
    STORAGE = 1,
    MAPPED,
    DEVICE,
    BUFFER_SIZE_B = 1 << 21,
};

#define CALL(rig, command, ...)                                                                              \
    cr_assert_eq((rig)->backend->ops.command((rig)->backend->user, __VA_ARGS__), TXS_OK, #command " failed")

struct rig rig_open(const char *routes)
{
    struct rig rig = {0};
    enum txs_status status = host_open(&(struct host_params){.routes = routes}, &rig.host);
    cr_assert_neq(status, TXS_ERR_ARGUMENT, "bad routes: %s", routes);
    if (status != TXS_OK)
        cr_skip_test("no OpenGL 4.5 driver");
    rig.backend = txs_gl_backend(host_gl(rig.host));
    g_random_set_seed(1);
    return rig;
}

void rig_close(struct rig *rig)
{
    host_close(&rig->host);
}

void rig_create(struct rig *rig, struct txs_storage_desc desc)
{
    if (rig->info)
        rig->backend->ops.destroy(rig->backend->user, STORAGE);
    rig->desc = desc;
    rig->desc.samples = 1;
    rig->info = txs_describe_format(desc.format);
    struct txs_storage_traits traits;
    CALL(rig, describe, &rig->desc, &traits);
    cr_assert(traits.flags & TXS_STORAGE_DECODED, "%s is not decoded in target %d", rig->info->name,
              desc.target);
    CALL(rig, create_storage, STORAGE, &rig->desc);
}

struct txs_storage_desc rig_shape(enum txs_format format, size_t index)
{
    const struct txs_storage_desc shapes[RIG_SHAPES] = {
        {format, TXS_TARGET_3D, 29, 19, 5, .levels = 5},
        {format, TXS_TARGET_1D, 109, 1, 1, .levels = 7},
        {format, TXS_TARGET_1D_ARRAY, 37, 1, 3, .levels = 6},
        {format, TXS_TARGET_2D, 109, 53, 1, .levels = 7},
        {format, TXS_TARGET_2D_ARRAY, 19, 29, 3, .levels = 5},
        {format, TXS_TARGET_CUBE, 13, 13, 6, .levels = 4},
        {format, TXS_TARGET_CUBE_ARRAY, 13, 13, 12, .levels = 4},
    };
    return shapes[index];
}

struct level rig_level(const struct rig *rig, uint32_t level)
{
    uint32_t width_px = MAX(rig->desc.width_px >> level, 1);
    uint32_t height_px = MAX(rig->desc.height_px >> level, 1);
    struct txs_region all = {
        .storage = STORAGE,
        .level = level,
        .width_el = (width_px + rig->info->block_width_px - 1) / rig->info->block_width_px,
        .height_el = (height_px + rig->info->block_height_px - 1) / rig->info->block_height_px,
        .slice_count =
            rig->desc.target == TXS_TARGET_3D ? MAX(rig->desc.slices >> level, 1) : rig->desc.slices,
    };
    return (struct level){all, width_px, height_px, all.width_el * all.height_el * rig->info->el_size_B,
                          width_px * height_px};
}

static void upload_by_device(struct rig *rig, struct txs_region to, struct txs_plane rows)
{
    void *unused;
    CALL(rig, create_buffer, TXS_QUEUE_MAIN, DEVICE, TXS_BUFFER_DEVICE, BUFFER_SIZE_B, &unused);
    struct txs_buffer_place from = {
        DEVICE, .x_B = 3, .y_el = 1, .offset_B = 5,
        .plane = {rows.width_B + 3, rows.height_el + 1, .row_stride_B = rows.width_B + 7}};
    struct txs_buffer_span span = {.size_B = rows.width_B};
    uint32_t end = to.slice + to.slice_count;
    for (to.slice_count = 1; to.slice < end; to.slice++) {
        for (uint32_t y = 0; y < to.height_el; y++, span.from_B += span.size_B) {
            span.to_B = from.offset_B + txs_plane_offset_B(&from.plane, from.x_B, from.y_el + y);
            CALL(rig, copy_spans, DEVICE, MAPPED, &span, 1);
        }
        CALL(rig, upload, &to, &from);
    }
    rig->backend->ops.destroy(rig->backend->user, DEVICE);
}

void rig_upload(struct rig *rig, struct txs_region to, const uint8_t *blocks, enum txs_buffer_kind kind)
{
    uint32_t width_B = to.width_el * rig->info->el_size_B;
    size_t size_B = (size_t)width_B * to.height_el * to.slice_count;
    struct txs_buffer_place from = {MAPPED, .offset_B = kind == TXS_BUFFER_DEVICE ? 0 : 48,
                                    .plane = {width_B, to.height_el, .row_stride_B = width_B}};
    void *mapping;
    CALL(rig, create_buffer, TXS_QUEUE_MAIN, MAPPED, TXS_BUFFER_UPLOAD, from.offset_B + size_B, &mapping);
    memcpy((uint8_t *)mapping + from.offset_B, blocks, size_B);
    if (kind == TXS_BUFFER_DEVICE)
        upload_by_device(rig, to, from.plane);
    else
        CALL(rig, upload, &to, &from);
    rig->backend->ops.destroy(rig->backend->user, MAPPED);
}

void *rig_read(const struct rig *rig, uint32_t level, GLenum type)
{
    struct level shape = rig_level(rig, level);
    size_t size_B = shape.slice_px * shape.all.slice_count * 4 * (type == GL_FLOAT ? sizeof(float) : 1);
    void *texels = g_malloc0(size_B);
    glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
    glGetTextureImage(txs_gl_name(host_gl(rig->host), STORAGE), (GLint)level, GL_RGBA, type, (GLsizei)size_B,
                      texels);
    cr_assert_eq(glGetError(), GL_NO_ERROR);
    return texels;
}

uint8_t *random_bytes(size_t size_B)
{
    uint8_t *bytes = g_malloc(size_B);
    for (size_t i = 0; i < size_B; i++)
        bytes[i] = (uint8_t)g_random_int();
    return bytes;
}
