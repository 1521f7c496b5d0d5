// A buffer texture keeps the guest's bytes as they are, in a buffer of its own.
#include "gpu/backend_gl/storages.h"

void txs_gl_make_buffer_texture(struct txs_gl_storage *storage)
{
    storage->target = GL_TEXTURE_BUFFER;
    storage->texel_buffer =
        txs_gl_make_buffer((uint64_t)storage->desc.width_px * storage->info->el_size_B, false).name;
    glCreateTextures(GL_TEXTURE_BUFFER, 1, &storage->texture);
    // The buffer is rounded up, and a shader must not see that as further texels.
    glTextureBufferRange(storage->texture, storage->plan.format.internal_format, storage->texel_buffer, 0,
                         (GLsizeiptr)storage->desc.width_px * storage->info->el_size_B);
}

enum txs_status txs_gl_transfer_buffer_texture(const struct txs_gl_storage *storage,
                                               const struct txs_region *region,
                                               const struct txs_gl_place *place, bool writes)
{
    GLintptr ours_B = (GLintptr)region->x_el * storage->info->el_size_B;
    GLintptr theirs_B =
        (GLintptr)(place->offset_B + txs_plane_offset_B(&place->plane, place->x_B, place->y_el));
    GLsizeiptr size_B = (GLsizeiptr)region->width_el * storage->info->el_size_B;
    if (place->plane.block_stride_B)
        return TXS_ERR_UNSUPPORTED;
    if (writes)
        glCopyNamedBufferSubData(place->buffer, storage->texel_buffer, theirs_B, ours_B, size_B);
    else
        glCopyNamedBufferSubData(storage->texel_buffer, place->buffer, ours_B, theirs_B, size_B);
    return TXS_OK;
}

enum txs_status txs_gl_zero_buffer_texture(const struct txs_gl_storage *storage,
                                           const struct txs_region *region)
{
    glClearNamedBufferSubData(
        storage->texel_buffer, GL_R8UI, (GLintptr)region->x_el * storage->info->el_size_B,
        (GLsizeiptr)region->width_el * storage->info->el_size_B, GL_RED_INTEGER, GL_UNSIGNED_BYTE, NULL);
    return TXS_OK;
}
