// Makes compressed texels viewable. They go through the decoders, into a texture that lives for one call.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"

#include <texsync/debug.h>

// Gives the storage the plan of one that the driver cannot hold, whether or not it could.
static enum txs_status plan_as_decoded(const struct txs_gl *gl, struct txs_gl_storage *storage)
{
    struct txs_storage_desc plain = storage->desc;
    plain.format = txs_gl_decoded_format(gl, &storage->desc);
    if (txs_gl_plan(gl, &plain, &storage->plan) != TXS_OK)
        return txs_fail(&gl->params.log, TXS_ERR_UNSUPPORTED, "the driver has no texture of %ux%u pixels",
                        plain.width_px, plain.height_px);
    storage->plan.decoded = true;
    return TXS_OK;
}

static enum txs_status decode(struct txs_gl_queue *queue, struct txs_gl_storage *storage, const void *blocks,
                              void *texels, uint64_t texels_B)
{
    const struct txs_region all = txs_gl_level(storage, 0);
    uint64_t blocks_B = (uint64_t)all.width_el * all.height_el * storage->info->el_size_B;
    GLuint buffer = txs_gl_make_buffer(blocks_B, false).name;
    glNamedBufferSubData(buffer, 0, (GLsizeiptr)blocks_B, blocks);
    txs_gl_allocate_texels(storage, GL_TEXTURE_2D);
    enum txs_status status = txs_gl_settle(queue, storage);
    if (status == TXS_OK)
        status = txs_gl_decode(queue, storage, &all, &(struct txs_gl_place){.buffer = buffer});
    txs_gl_set_pack(queue, 0);
    glGetTextureImage(storage->texture, 0, storage->plan.format.transfer_format,
                      storage->plan.format.transfer_type, (GLsizei)txs_min64(texels_B, INT32_MAX), texels);
    glDeleteTextures(2, (GLuint[]){storage->texture, storage->raw});
    glDeleteBuffers(1, &buffer);
    return txs_gl_check(queue, status, "decoding a picture");
}

enum txs_status txs_gl_convert_to_rgba8(struct txs_gl *gl, enum txs_format format, uint32_t width_px,
                                        uint32_t height_px, const void *rows, uint8_t *rgba8)
{
    struct txs_gl_storage storage = {.desc = {.format = format,
                                              .width_px = width_px,
                                              .height_px = height_px,
                                              .slices = 1,
                                              .levels = 1,
                                              .samples = 1,
                                              .flags = TXS_STORAGE_DESC_OFF_GRID},
                                     .info = txs_describe_format(format)};
    enum txs_status status =
        gl ? txs_convert_to_rgba8(format, width_px, height_px, rows, rgba8) : TXS_ERR_ARGUMENT;
    if (status != TXS_ERR_FORMAT || !storage.info)
        return status;
    TXS_TRY(plan_as_decoded(gl, &storage));
    uint64_t texels_B = (uint64_t)width_px * height_px * storage.plan.host_el_size_B;
    void *texels = malloc(texels_B);
    if (!texels)
        return TXS_ERR_NO_MEMORY;
    TXS_GL_COMMAND(gl, TXS_QUEUE_MAIN, "decode a picture", 0);
    status = decode(txs_gl_begin(gl, TXS_QUEUE_MAIN), &storage, rows, texels, texels_B);
    if (status == TXS_OK)
        status = txs_convert_to_rgba8(storage.plan.held_format, width_px, height_px, texels, rgba8);
    free(texels);
    return status;
}
