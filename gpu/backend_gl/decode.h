// Compressed formats that the driver lacks. Their storages hold another format, made at each upload.
#ifndef TXS_GPU_BACKEND_GL_DECODE_H
#define TXS_GPU_BACKEND_GL_DECODE_H

#include "gpu/backend_gl/levels.h"

// Rows of blocks of one slice, or the same rows of several. The size in pixels ends at the level's edge.
struct txs_gl_band {
    struct txs_gl_storage *storage;
    uint32_t level;
    uint32_t slice;
    uint32_t slice_count;
    uint32_t x_px;
    uint32_t y_px;
    uint32_t width_px;
    uint32_t height_px;
    uint32_t width_el;
    uint32_t height_el;
    GLuint buffer;
    struct txs_range blocks;
};

// What a kernel is told besides its band.
struct txs_gl_decode_job {
    uint32_t first_B;        // Of the band's blocks, in the range that is bound.
    uint32_t first_output_B; // The same for a kernel that writes to a buffer.
    uint32_t variant;
};

static inline bool txs_gl_is_recompressed(const struct txs_gl_plan *plan)
{
    return plan->decoded && !plan->format.transfer_format;
}

// decode.c

// The format that holds the texels of such a storage: a plain one, or BC7 for recompressed ASTC.
enum txs_format txs_gl_decoded_format(const struct txs_gl *gl, const struct txs_storage_desc *desc);
// `from` holds the region's blocks in tight rows, slice after slice. If it is mapped, the texels are not
// there until txs_gl_finish_decoding, which must come before the command ends.
enum txs_status txs_gl_decode(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                              const struct txs_region *to, const struct txs_gl_place *from);
enum txs_status txs_gl_finish_decoding(struct txs_gl_queue *queue);
// Runs the current kernel on a band.
void txs_gl_dispatch_band(struct txs_gl_queue *queue, const struct txs_gl_band *band,
                          struct txs_gl_decode_job job);
// Says whether an upload of ASTC is small enough to share a dispatch with other levels.
bool txs_gl_can_decode_with_others(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                   const struct txs_region *to);
// Runs the current kernel on such uploads, whose blocks start at `firsts_B` of the range that is bound.
void txs_gl_dispatch_levels(struct txs_gl_queue *queue, const struct txs_gl_levels *levels,
                            const uint32_t *firsts_B);
void txs_gl_decoder_destroy(struct txs_gl *gl);

// recompress.c

// TXS_ERR_EXTENT for a region with an edge inside a BC7 block, since the rest of that block is not at hand.
enum txs_status txs_gl_check_bc7_edges(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                       const struct txs_region *region);
// Leaves the band's BC7 blocks in scratch memory, from which txs_gl_store_recompressed takes all of them.
enum txs_status txs_gl_recompress(struct txs_gl_queue *queue, const struct txs_gl_band *band);
enum txs_status txs_gl_store_recompressed(struct txs_gl_queue *queue);
// As txs_gl_write_pixels, for a recompressed storage. The region counts blocks of BC7.
enum txs_status txs_gl_write_bc7(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                                 const struct txs_region *to, const struct txs_gl_place *from);

// decode_trials.c

// Whether an upload to a recompressed storage gives the right texels. It compiles the kernel.
bool txs_gl_try_recompression(struct txs_gl *gl);
// Starts to compile each kernel that a decoded storage can need with the routes as they stand, or else `runs`
// each once. A kernel that fails here fails the upload that needs it.
void txs_gl_prepare_decoders(struct txs_gl *gl, bool runs);

#endif
