// Experiments on the driver: our own transfers, run on small textures and compared byte by byte.
#ifndef TXS_GPU_BACKEND_GL_TRIALS_H
#define TXS_GPU_BACKEND_GL_TRIALS_H

#include "gpu/backend_gl/private.h"

#define TXS_GL_TRIAL_SIZE_EL 8
#define TXS_GL_TRIAL_SLICES 6
#define TXS_GL_TRIAL_VIEW_FORMAT TXS_FORMAT_R16G16_SNORM

struct txs_gl_lab {
    struct txs_gl *gl;
    struct txs_gl_queue *queue;
    struct txs_gl_object buffer;
    uint32_t random;
    bool failed;                    // OpenGL has raised an error during this trial.
    struct txs_gl_storage *storage; // The storage under trial.
    // The host bits that one of its levels should hold.
    uint8_t expected[TXS_GL_TRIAL_SLICES][TXS_GL_TRIAL_SIZE_EL][TXS_GL_TRIAL_SIZE_EL * TXS_MAX_EL_SIZE_B];
};

enum txs_status txs_gl_open_lab(struct txs_gl *gl, struct txs_gl_lab *lab);
void txs_gl_close_lab(struct txs_gl_lab *lab);

typedef bool txs_gl_trial(struct txs_gl_lab *lab);
txs_gl_trial txs_gl_try_transfers;
txs_gl_trial txs_gl_try_view_against_parent; // On TXS_GL_TRIAL_VIEW_FORMAT.
txs_gl_trial txs_gl_try_shader_transfers;
txs_gl_trial txs_gl_try_level_kernel;
txs_gl_trial txs_gl_try_early_upload;
txs_gl_trial txs_gl_try_reading_any_float; // On D32F without a twin.
txs_gl_trial txs_gl_try_high_stand_in;     // On a float depth format.
txs_gl_trial txs_gl_try_copy;
txs_gl_trial txs_gl_try_scissored_copy;
txs_gl_trial txs_gl_try_rendering_to_view;
txs_gl_trial txs_gl_try_changing_attachment;
txs_gl_trial txs_gl_try_direct_depth_clear; // On D24S8.

// Needs no storage.
bool txs_gl_try_idle_fence(struct txs_gl_lab *lab);

// Runs a trial on a new storage, with the routes as they are now. An OpenGL error fails it.
bool txs_gl_passes(struct txs_gl_lab *lab, txs_gl_trial *trial, enum txs_format format,
                   enum txs_target target);
// The best time of a few uploads or downloads of a square of at most 1 MiB.
uint64_t txs_gl_time_ns(struct txs_gl_lab *lab, enum txs_format format, uint32_t size_px, bool uploads);

#endif
