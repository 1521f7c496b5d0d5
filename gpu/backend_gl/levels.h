// Uploads the smaller levels of a mip chain together, by one kernel (TXS_GL_LEVEL_KERNEL). NVIDIA's driver
// copies an uncompressed upload of up to some hundred KiB on the CPU, and takes 2 to 3 µs for each call.
// Levels of ASTC go to its decoder in the same way.
#ifndef TXS_GPU_BACKEND_GL_LEVELS_H
#define TXS_GPU_BACKEND_GL_LEVELS_H

#include "gpu/backend_gl/private.h"

#define TXS_GL_MOST_LEVELS_AT_ONCE 8 // Every driver has so many image units.

// These uploads to one storage, from one mapped buffer, have been put off. It starts with a count of zero.
struct txs_gl_levels {
    uint32_t count;
    struct txs_gl_storage *storage;
    struct txs_region regions[TXS_GL_MOST_LEVELS_AT_ONCE];
    struct txs_gl_place places[TXS_GL_MOST_LEVELS_AT_ONCE];
};

// Does what txs_gl_write_region does, now or in txs_gl_finish_levels.
enum txs_status txs_gl_write_level(struct txs_gl_queue *queue, struct txs_gl_levels *levels,
                                   struct txs_gl_storage *storage, const struct txs_region *to,
                                   const struct txs_gl_place *from);
enum txs_status txs_gl_finish_levels(struct txs_gl_queue *queue, struct txs_gl_levels *levels);

// Runs the kernel, however little there is to do.
enum txs_status txs_gl_run_level_kernel(struct txs_gl_queue *queue, const struct txs_gl_levels *levels);

#endif
