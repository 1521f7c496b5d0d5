// The one transfer routine: it moves the latest bytes of a surface from their owners to where they are
// needed. Thread: GPU, with no lock held, after txs_cache_begin. It skips sync, and never looks at
// protection.
#ifndef TXS_TEXTURE_TRANSFER_H
#define TXS_TEXTURE_TRANSFER_H

#include "gpu/texture/group.h"

// A rectangle of a slice, in whole elements.
struct txs_patch {
    struct txs_slice *slice;
    struct txs_rect rect;
};

static inline bool txs_patch_is_whole(struct txs_patch patch)
{
    return txs_rect_contains(patch.rect, txs_slice_rect(patch.slice));
}

// Where a surface's bytes are.
enum txs_whereabouts {
    TXS_IN_MEMORY, // All in guest memory, or holes.
    TXS_ON_DEVICE, // Some on the GPU, and txs_transfer_to_device needs no readback.
    TXS_ON_GPU,    // Some on the GPU, where only an image copy keeps them.
};

enum txs_status txs_transfer_whereabouts(struct txs_cache *cache, const struct txs_surface *surface,
                                         enum txs_whereabouts *whereabouts);

// Into rows, of which `rows` is the first. Blocks if some bytes are on the GPU.
enum txs_status txs_transfer_to_rows(struct txs_cache *cache, uint8_t *rows, int64_t pitch_B,
                                     const struct txs_surface *from);

// Into a device buffer, which `place` describes. The caller releases `staging`, even after a failure.
enum txs_status txs_transfer_to_device(struct txs_cache *cache, struct txs_staging *staging,
                                       struct txs_buffer_place *place, const struct txs_surface *from);

// Into any buffer, so that the rectangle's window starts at `offset_B`.
enum txs_status txs_transfer_to_buffer(struct txs_cache *cache, txs_object buffer, uint64_t offset_B,
                                       const struct txs_surface *from);

// Into a patch of the same size, by an image copy or by the byte route. It changes no owner.
enum txs_status txs_transfer_to_patch(struct txs_cache *cache, struct txs_patch to,
                                      const struct txs_surface *from);

// Whether loading a whole slice is no more than untiling guest memory, which is then ready to be read.
enum txs_status txs_transfer_only_untiles(struct txs_cache *cache, struct txs_slice *slice,
                                          bool *only_untiles);

// The writes that follow take the bytes from their owners. What falls into holes vanishes.

// Writes rows into guest memory.
enum txs_status txs_write_rows(struct txs_cache *cache, const struct txs_surface *to, const uint8_t *rows,
                               int64_t pitch_B);

// Writes from a device buffer into a host texture, creating one if none holds the surface.
// TXS_ERR_UNSUPPORTED, not logged, if none can: use txs_write_rows.
enum txs_status txs_write_from_device(struct txs_cache *cache, const struct txs_surface *to,
                                      const struct txs_buffer_place *from);

// Copies between surfaces of one size, as if all were read first. Bytes that are on the GPU stay there, and
// those in guest memory create no texture.
enum txs_status txs_write_copy(struct txs_cache *cache, const struct txs_surface *to,
                               const struct txs_surface *from);

#endif
