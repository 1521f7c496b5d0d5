// What the host's draws and samples share: they work on a bound texture in bands of rows.
//
// Drivers may convert in colour pixel transfers (NVIDIA does, for NaNs and SNORM), so colours travel as
// integers, through a view.
#ifndef CLI_HOST_BAND_H
#define CLI_HOST_BAND_H

#include "codec.h"

// Rows of one slice of a GL texture.
struct band {
    struct host *host;
    const struct txs_binding *binding;
    struct txs_gl_texture texture;
    enum txs_format guest_format;
    const struct txs_format_info *format;
    uint32_t flags; // enum txs_binding_flags
    struct codec codec;
    struct texel_rect rect; // Its level and layer count from the texture's own.
    size_t first_texel;     // How many texels the earlier bands of the rectangle hold.
    size_t texel_count;
};

// Calls `work` for each band of the rectangle, and then checks GL's errors.
enum txs_status band_for_each(struct host *host, const struct txs_binding *binding, struct texel_rect rect,
                              void (*work)(struct band *band, void *user), void *user);

struct shader_run band_describe_run(const struct band *band, enum shader_job job, GLenum target);

// The caller deletes what these return.

// A view of just the slice, or of its level if that is a volume.
GLuint band_make_view(const struct band *band, GLenum *target);
// Makes a framebuffer with the slice attached. If that takes a view, `view` is set to it, and else to zero.
GLuint band_make_framebuffer(const struct band *band, GLenum attachment, GLuint *view);
// A plain texture as large as the band.
GLuint band_make_staging(const struct band *band);

#endif
