// NVIDIA's driver (580) has two faults with a new texture, which show while it is not yet in its final
// memory.
// - Until the GPU needs a mip chain, its uploads are kept in system memory. If the first need is an upload
// from a pixel buffer, other levels can be lost. So the top level comes first, from a pixel buffer
// (TXS_GL_TOP_LEVEL_FIRST). It comes whole, since for a part the driver would first fill the rest on the CPU.
// - A texture's first use as an attachment moves it. Until the main context has flushed that, the worker
// reads zeros. So it is attached once before the host writes it (TXS_GL_TARGET_FIRST), which cures the first
// fault too. That takes longer than a small texture's whole load, so it waits for the core's notice.
#include "gpu/backend_gl/context.h"
#include "gpu/backend_gl/decode.h"
#include "gpu/backend_gl/storages.h"
#include "gpu/backend_gl/transfers.h"

bool txs_gl_is_unplaced(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    // A texture that is merely decoded is never given a pixel buffer.
    return !storage->is_placed && gl->routes[TXS_GL_TOP_LEVEL_FIRST] && storage->desc.levels > 1 &&
           (!storage->plan.decoded || txs_gl_is_recompressed(&storage->plan));
}

static bool wants_attachment(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    return !storage->was_attached && gl->routes[TXS_GL_TARGET_FIRST] &&
           txs_gl_is_renderable(&storage->plan.format) && !storage->plan.decoded &&
           storage->desc.target != TXS_TARGET_BUFFER;
}

bool txs_gl_wants_notice(const struct txs_gl *gl, const struct txs_gl_storage *storage)
{
    return wants_attachment(gl, storage) || (txs_gl_is_unplaced(gl, storage) && !storage->plan.decoded);
}

enum txs_status txs_gl_place_storage(struct txs_gl_queue *queue, struct txs_gl_storage *storage)
{
    if (!txs_gl_is_unplaced(queue->gl, storage))
        return TXS_OK;
    // Junk fills the top level, or just one texel of a level that no scratch buffer could hold.
    struct txs_region top = txs_gl_level(storage, 0);
    uint64_t rows = (uint64_t)top.height_el * top.slice_count;
    if (storage->plan.decoded || rows * top.width_el * storage->plan.host_el_size_B > TXS_GL_BAND_B)
        rows = top.width_el = top.height_el = top.slice_count = 1;
    struct txs_gl_place junk;
    TXS_TRY(txs_gl_scratch(queue, TXS_GL_SCRATCH_JUNK,
                           txs_max32(top.width_el * storage->plan.host_el_size_B, TXS_MAX_EL_SIZE_B), rows,
                           &junk));
    storage->is_placed = true;
    return storage->plan.decoded ? txs_gl_write_bc7(queue, storage, &top, &junk)
                                 : txs_gl_write_pixels(queue, storage, &top, &junk);
}

enum txs_status txs_gl_place_for(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                 const struct txs_region *written)
{
    struct txs_region top = txs_gl_level(storage, 0);
    top.storage = written->storage;
    return TXS_IS_SAME(written, &top) ? TXS_OK : txs_gl_place_storage(queue, storage);
}

enum txs_status txs_gl_take_notice(struct txs_gl_queue *queue, struct txs_gl_storage *storage)
{
    if (wants_attachment(queue->gl, storage)) {
        txs_gl_touch_as_attachment(queue, storage);
        storage->was_attached = storage->is_placed = true;
    }
    return txs_gl_place_storage(queue, storage);
}
