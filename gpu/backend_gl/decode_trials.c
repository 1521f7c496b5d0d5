// Tries the decoders on tiny textures at start-up. Drivers may put off compiling a kernel until it runs.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

#include <string.h>

// An ASTC block of one colour, and that colour. To the other decoders it is as good as any block.
static const uint8_t flat_block[16] = {0xfc, 0xfd, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
                                       0x21, 0x21, 0x82, 0x82, 0xc4, 0xc4, 0x77, 0x77};
static const uint8_t flat_texel[4] = {0x21, 0x82, 0xc4, 0x77};

static bool holds_flat_texel(struct txs_gl_queue *queue, GLuint texture)
{
    uint8_t texel[4] = {0};
    txs_gl_set_pack(queue, 0);
    glGetTextureImage(texture, 0, GL_RGBA, GL_UNSIGNED_BYTE, sizeof texel, texel);
    return memcmp(texel, flat_texel, sizeof texel) == 0;
}

// Uploads the block to a storage of one texel. Only a recompressed texel is checked.
static bool try_upload(struct txs_gl *gl, enum txs_format format, enum txs_target target, uint32_t flags)
{
    struct txs_gl_queue *queue = txs_gl_begin(gl, TXS_QUEUE_MAIN);
    const struct txs_storage_desc desc = {format, target, 1, 1, 1, 1, 1, .flags = flags};
    struct txs_gl_object object;
    if (txs_gl_make_storage(&gl->queues[TXS_QUEUE_MAIN], &desc, &object) != TXS_OK)
        return false;
    struct txs_gl_object buffer = txs_gl_make_buffer(sizeof flat_block, false);
    glNamedBufferSubData(buffer.name, 0, sizeof flat_block, flat_block);
    struct txs_region all = txs_gl_level(object.storage, 0);
    bool works =
        txs_gl_decode(queue, object.storage, &all, &(struct txs_gl_place){.buffer = buffer.name}) == TXS_OK &&
        (!txs_gl_is_recompressed(&object.storage->plan) || holds_flat_texel(queue, object.name));
    glDeleteBuffers(1, &buffer.name);
    txs_gl_delete_texture(&object);
    txs_gl_collect_errors(queue);
    return works && queue->error == GL_NO_ERROR;
}

bool txs_gl_try_recompression(struct txs_gl *gl)
{
    return try_upload(gl, TXS_FORMAT_ASTC_4X4_UNORM, TXS_TARGET_2D, 0);
}

// A program depends on the decoder and on the shape of its image, and on nothing else.
static const struct {
    enum txs_format format;
    enum txs_gl_shader shader;
} decoders[] = {{TXS_FORMAT_ASTC_4X4_UNORM, TXS_GL_DECODE_ASTC},
                {TXS_FORMAT_BC1_RGB_UNORM, TXS_GL_DECODE_S3TC},
                {TXS_FORMAT_ETC2_R8G8B8_UNORM, TXS_GL_DECODE_SAMPLED}};
static const enum txs_target targets[] = {
    [TXS_GL_1D_ARRAY] = TXS_TARGET_1D, [TXS_GL_2D_ARRAY] = TXS_TARGET_2D, [TXS_GL_VOLUME] = TXS_TARGET_3D};

void txs_gl_prepare_decoders(struct txs_gl *gl, bool runs)
{
    for (enum txs_gl_shape shape = TXS_GL_1D_ARRAY; shape <= TXS_GL_VOLUME; shape++) {
        for (size_t i = 0; i < TXS_LENGTH(decoders); i++) {
            if (txs_gl_is_native(gl, decoders[i].format, targets[shape]))
                continue;
            if (runs)
                try_upload(gl, decoders[i].format, targets[shape], TXS_STORAGE_DESC_OFF_GRID);
            else
                txs_gl_start_program(&gl->queues[TXS_QUEUE_MAIN],
                                     (struct txs_gl_variant){decoders[i].shader, .to = shape});
        }
    }
    bool decodes_levels = gl->routes[TXS_GL_LEVEL_KERNEL] && gl->routes[TXS_GL_ASTC_COMPUTE] &&
                          !txs_gl_is_native(gl, TXS_FORMAT_ASTC_4X4_UNORM, TXS_TARGET_2D);
    const struct txs_gl_variant levels = {TXS_GL_DECODE_ASTC_LEVELS, .to = TXS_GL_2D_ARRAY};
    // A new program's uniforms are zero, which gives it a band of no size.
    if (decodes_levels && !runs)
        txs_gl_start_program(&gl->queues[TXS_QUEUE_MAIN], levels);
    else if (decodes_levels && txs_gl_use_program(&gl->queues[TXS_QUEUE_MAIN], levels) == TXS_OK)
        txs_gl_dispatch(false, 1, 1, 1);
    if (runs && gl->routes[TXS_GL_RECOMPRESS_ASTC])
        txs_gl_try_recompression(gl);
}
