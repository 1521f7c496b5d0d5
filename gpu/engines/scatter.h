// The copy engines write a surface that they know only by its address. The bytes go into guest memory, or
// into whichever slice holds the surface, and what falls into holes vanishes. Thread: GPU.
#pragma once

#include "gpu/texture/cache.h"

// Writes bytes into one stretch of guest memory.
enum txs_status txs_write_line(struct txs_cache *cache, struct txs_range to, const uint8_t *bytes);

// Writes rows into guest memory.
enum txs_status txs_write_rows(struct txs_cache *cache, const struct txs_surface *to, const uint8_t *rows,
                               int64_t pitch_B);

// Writes from a device buffer into a host texture, and creates one if none holds the surface. If none can, it
// returns TXS_ERR_UNSUPPORTED without a message, and the caller uses txs_write_rows.
enum txs_status txs_write_from_device(struct txs_cache *cache, const struct txs_surface *to,
                                      const struct txs_buffer_place *from);

// Copies between surfaces of one size, as if all were read first. Bytes that are on the GPU stay there, and
// those in guest memory create no texture.
enum txs_status txs_write_copy(struct txs_cache *cache, const struct txs_surface *to,
                               const struct txs_surface *from);

// Creates a group of one slice, which is a surface's window, or covers the unwritable slice that holds it. No
// description leads to it. It has the preferred format if the rectangle holds that in whole elements.
// TXS_ERR_UNSUPPORTED is not logged.
enum txs_status txs_create_patch(struct txs_cache *cache, const struct txs_surface *surface,
                                 enum txs_format preferred, struct txs_patch *patch);
