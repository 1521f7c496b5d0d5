#include "rig.h"

enum {
    STORAGE = 1,
    MAPPED,
    DEVICE,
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
    CALL(rig, describe, &rig->desc, &rig->traits);
    cr_assert(rig->traits.flags & TXS_STORAGE_DECODED, "%s is not decoded in target %d", rig->info->name,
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

static enum txs_status upload_by_device(struct rig *rig, struct txs_region to, struct txs_plane rows)
{
    void *unused;
    uint64_t pitch_B = rows.width_B + 7 + rig->extra_pitch_B;
    CALL(rig, create_buffer, TXS_QUEUE_MAIN, DEVICE, TXS_BUFFER_DEVICE, pitch_B * (rows.height_el + 2),
         &unused);
    struct txs_buffer_place from = {DEVICE, .x_B = 3, .y_el = 1, .offset_B = 5,
                                    .plane = {rows.width_B + 3, rows.height_el + 1, .row_stride_B = pitch_B}};
    struct txs_buffer_span span = {.size_B = rows.width_B};
    uint32_t end = to.slice + to.slice_count;
    enum txs_status status = TXS_OK;
    for (to.slice_count = 1; status == TXS_OK && to.slice < end; to.slice++) {
        for (uint32_t y = 0; y < to.height_el; y++, span.from_B += span.size_B) {
            span.to_B = from.offset_B + txs_plane_offset_B(&from.plane, from.x_B, from.y_el + y);
            CALL(rig, copy_spans, DEVICE, MAPPED, &span, 1);
        }
        status = rig->backend->ops.upload(rig->backend->user, &to, &from);
    }
    rig->backend->ops.destroy(rig->backend->user, DEVICE);
    return status;
}

enum txs_status rig_try_upload(struct rig *rig, struct txs_region to, const uint8_t *blocks,
                               enum txs_buffer_kind kind)
{
    uint32_t width_B = to.width_el * rig->info->el_size_B;
    size_t size_B = (size_t)width_B * to.height_el * to.slice_count;
    struct txs_buffer_place from = {MAPPED, .offset_B = kind == TXS_BUFFER_DEVICE ? 0 : 48,
                                    .plane = {width_B, to.height_el, .row_stride_B = width_B}};
    void *mapping;
    CALL(rig, create_buffer, TXS_QUEUE_MAIN, MAPPED, TXS_BUFFER_UPLOAD, from.offset_B + size_B, &mapping);
    memcpy((uint8_t *)mapping + from.offset_B, blocks, size_B);
    enum txs_status status = kind == TXS_BUFFER_DEVICE
                                 ? upload_by_device(rig, to, from.plane)
                                 : rig->backend->ops.upload(rig->backend->user, &to, &from);
    rig->backend->ops.destroy(rig->backend->user, MAPPED);
    return status;
}

void rig_upload(struct rig *rig, struct txs_region to, const uint8_t *blocks, enum txs_buffer_kind kind)
{
    cr_assert_eq(rig_try_upload(rig, to, blocks, kind), TXS_OK, "upload failed");
}

void rig_upload_levels(struct rig *rig, uint8_t *const *blocks)
{
    g_autoptr(GArray) parts = g_array_new(false, false, sizeof(struct txs_upload_part));
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (uint32_t done = 0; done < rig->desc.levels; done++) {
        uint32_t index = rig->is_in_order ? done : rig->desc.levels - 1 - done;
        struct level level = rig_level(rig, index);
        struct txs_upload_part part = {level.all, {.buffer = MAPPED}};
        part.to.slice_count = rig->is_in_order ? level.all.slice_count : 1;
        for (; part.to.slice < level.all.slice_count; part.to.slice += part.to.slice_count) {
            part.from.offset_B = (bytes->len + 47) / 48 * 48;
            g_byte_array_set_size(bytes, part.from.offset_B);
            g_byte_array_append(bytes, blocks[index] + part.to.slice * level.slice_B,
                                part.to.slice_count * level.slice_B);
            g_array_append_val(parts, part);
        }
    }
    void *mapping;
    CALL(rig, create_buffer, TXS_QUEUE_MAIN, MAPPED, TXS_BUFFER_UPLOAD, bytes->len, &mapping);
    memcpy(mapping, bytes->data, bytes->len);
    CALL(rig, upload_parts, &g_array_index(parts, struct txs_upload_part, 0), parts->len);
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
