// Resamples elements, for blits and for scaled storages.
#ifndef TXS_GPU_BACKEND_GL_RESAMPLE_H
#define TXS_GPU_BACKEND_GL_RESAMPLE_H

#include "gpu/backend_gl/transfers.h"

// scale.c: its regions count the guest's elements. One end of a move may be a plane, with a region for its
// size.

// What the kernel does with a block of the output. resample.comp has the same values.
enum txs_gl_rules {
    TXS_GL_KEEP_DETAIL = 1 << 0,   // If the source has any, each host element is resampled by itself.
    TXS_GL_KEEP_FIXED = 1 << 1,    // The fixed element gets the native result even then.
    TXS_GL_ONLY_IF_EQUAL = 1 << 2, // These two compare the fixed elements of the two ends first.
    TXS_GL_ONLY_IF_DIFFERENT = 1 << 3,
};

enum txs_status txs_gl_move_blocks(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                   uint32_t rules);
enum txs_status txs_gl_copy_scaled(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from);
enum txs_status txs_gl_clear_scaled(struct txs_gl_queue *queue, struct txs_gl_end to, const uint8_t *bits,
                                    const uint8_t *mask);
enum txs_status txs_gl_blit_region(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                   const struct txs_resample *resample);

// resample.c

// Along one axis, a region of the guest's starts at `first_el`, and takes these elements of the host's.
struct txs_gl_blocks {
    uint32_t host; // These two are a struct txs_ratio.
    uint32_t guest;
    uint32_t pixel_el;
    uint32_t first_el;
    uint32_t first_host_el;
    uint32_t host_size_el;
};

struct txs_gl_side {
    struct txs_gl_blocks x;
    struct txs_gl_blocks y;
    struct txs_region host;
};

struct txs_gl_scaling {
    struct txs_gl_side to;
    struct txs_gl_side from;
    uint32_t rules;           // enum txs_gl_rules
    struct txs_resample host; // For TXS_GL_KEEP_DETAIL, this is the resample between the host's elements.
};

// Picks the shader for a resample that has been simplified.
enum txs_gl_shader txs_gl_resampling_shader(const struct txs_resample *resample);
// The ends hold the host's elements of the two sides, in shapes that the shader joins.
// The resample has been simplified.
enum txs_status txs_gl_run_resample(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                                    const struct txs_resample *resample,
                                    const struct txs_gl_scaling *scaling);

enum txs_status txs_gl_resample(void *user, const struct txs_buffer_place *to,
                                const struct txs_buffer_place *from, const struct txs_resample *resample);

#endif
