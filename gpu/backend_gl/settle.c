// zink gives a new texture a Vulkan image with few abilities. The first use in another format, and the first
// use as a shader image, each move the texture to a new Vulkan image. In Mesa 22.3 that has two faults.
// - If the use is an attachment, the caller's thread records the move into the command buffer that the
// driver's thread is filling, and commands are lost (quirk/move-loses-commands).
// - The second move can get the first image's handle again. A view that was made before both then passes for
// a current one, and shows freed memory (quirk/view-outlives-moves).
// So each new texture is used in both ways at once, before it has other views, and the caller waits for that
// (TXS_GL_SETTLE_TEXTURES). It never moves again, whatever the host does with it.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

// Returns zero if the format can be viewed as no other.
static GLenum other_view_format(const struct txs_gl_format *own)
{
    for (enum txs_format format = 0; own->view_class && format < TXS_FORMAT_COUNT; format++) {
        struct txs_gl_format other = txs_gl_format(format, TXS_TARGET_2D);
        if (other.view_class == own->view_class && other.internal_format != own->internal_format)
            return other.internal_format;
    }
    return 0;
}

// Returns a view that is sampled in another format than the texture's own, or zero if there can be none.
static GLuint make_foreign_view(const struct txs_gl_storage *storage)
{
    GLenum other_format = other_view_format(&storage->plan.format);
    if (other_format)
        return txs_gl_view_as(storage, other_format);
    // To the driver, sRGB that is not decoded is another format too.
    if (storage->info->numeric != TXS_NUMERIC_SRGB || !txs_gl_has_extension("GL_EXT_texture_sRGB_decode"))
        return 0;
    GLuint view = txs_gl_view_as(storage, storage->plan.format.internal_format);
    glTextureParameteri(view, GL_TEXTURE_SRGB_DECODE_EXT, GL_SKIP_DECODE_EXT);
    return view;
}

static void use_in_both_ways(struct txs_gl_queue *queue, struct txs_gl_storage *storage, GLuint view)
{
    txs_gl_bind_texture(queue, 0, view);
    if (txs_gl_has_raw_bits(&storage->plan.format) && storage->plan.host_el_size_B != 12)
        txs_gl_bind_output(queue, 0, storage, 0);
    else
        glBindImageTextures(0, 1, NULL);
    queue->changed_state |= TXS_GL_STATE_IMAGES;
    glDispatchCompute(1, 1, 1);
    glFinish();
}

enum txs_status txs_gl_settle(struct txs_gl_queue *queue, struct txs_gl_storage *storage)
{
    if (!queue->gl->routes[TXS_GL_SETTLE_TEXTURES] || storage->target == GL_TEXTURE_BUFFER)
        return TXS_OK;
    GLuint view = make_foreign_view(storage);
    if (!view)
        return TXS_OK;
    enum txs_status status =
        txs_gl_use_program(queue, (struct txs_gl_variant){TXS_GL_SETTLE, .from = txs_gl_shape_of(storage)});
    if (status == TXS_OK)
        use_in_both_ways(queue, storage, view);
    glDeleteTextures(1, &view);
    return status;
}
