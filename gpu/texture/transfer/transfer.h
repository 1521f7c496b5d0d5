// The one transfer routine moves the latest bytes of a surface from their owners to where they are needed. It
// asks who owns each byte, so it finds GPU writes that have had no signal or lie on unprotected pages.
// Thread: GPU.
#pragma once

#include "gpu/texture/transfer/plan.h"

// Any driver may read an upload of up to this size with the CPU.
#define TXS_LARGEST_UNSTREAMED_B (16 * TXS_KIB)

// Says whether only a GPU will read the rows of an upload. A software renderer reads them with the CPU.
static inline bool txs_upload_streams(const struct txs_group *group, uint64_t size_B)
{
    return group->traits.flags & TXS_STORAGE_DEVICE_ROUTE && size_B > TXS_LARGEST_UNSTREAMED_B;
}

enum txs_status txs_transfer_location(struct txs_transfer *transfer, const struct txs_surface *surface,
                                      enum txs_location *location);

// Moves them into rows, of which `rows` is the first. It blocks if some bytes are on the GPU.
enum txs_status txs_transfer_to_rows(struct txs_transfer *transfer, uint8_t *rows, int64_t pitch_B,
                                     const struct txs_surface *from);

// Moves them into a device buffer that `place` describes. The caller releases `staging`, even after a
// failure.
enum txs_status txs_transfer_to_device(struct txs_transfer *transfer, struct txs_staging *staging,
                                       struct txs_buffer_place *place, const struct txs_surface *from);

// Moves them into a patch of the same size, by an image copy or by the byte route. It changes no owner. With
// `keeps_detail`, a scaled patch keeps the detail of the texels that it has right already.
enum txs_status txs_transfer_to_patch(struct txs_transfer *transfer, struct txs_patch to,
                                      const struct txs_surface *from, bool keeps_detail);
