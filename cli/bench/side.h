// The two sides of a contest on OpenGL. Each keeps the same RGBA8 images coherent between a guest memory of
// its own and host textures: one through texsync, the other by the plain route.
#ifndef CLI_BENCH_SIDE_H
#define CLI_BENCH_SIDE_H

#include "bench.h"

#include <GL/glew.h>

// Images of one layout, back to back from address 0. Each takes whole pages.
struct images {
    struct txs_layout layout;
    uint32_t count;
    bool gpu_thread_is_busy; // For texsync, whose flush worker then serves the guest.
    bool read_every_frame;   // The plain route then copies a target to staging at the signal.
};

struct side {
    const char *name;
    struct trial *trial;
    const struct images *images;
    uint8_t *guest; // Loads and stores may fault, so only the guest thread makes them.

    // These three prepare a draw, and return the texture that it uses; or 0, having failed the trial.
    GLuint (*sample)(struct side *side, uint32_t image);
    GLuint (*sample_as_rg32)(struct side *side, uint32_t image); // The same bytes, half as many texels.
    GLuint (*overwrite)(struct side *side, uint32_t image);

    void (*signal)(struct side *side);
    void (*run_guest)(struct side *side, void (*run)(void *user), void *user);
    void (*close)(struct side *side);
};

// NULL, having failed the trial. The plain side's fault handler chains to texsync's, so it opens second and
// closes first.
struct side *open_texsync_side(struct trial *trial, const struct images *images);
struct side *open_plain_side(struct trial *trial, const struct images *images);

// In texsync's place: the least that any tracker by mprotect must do for a store to one page between two
// binds of one image. It takes the fault, opens and closes the page and uploads its texels, and keeps no
// books.
struct side *open_floor_side(struct trial *trial, const struct images *images);

GLuint create_texture(GLenum internal_format, uint32_t width_px, uint32_t height_px);

// Between one whole image and its rows, tightly packed, on the calling thread.
size_t image_rows_B(const struct images *images);
void untile_image(const struct images *images, void *rows, const void *tiled);
void tile_image(const struct images *images, void *tiled, const void *rows);

#endif
