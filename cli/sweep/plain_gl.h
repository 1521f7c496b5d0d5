// Textures made and read by the plainest GL calls, with nothing of texsync's in between.
#ifndef CLI_SWEEP_PLAIN_GL_H
#define CLI_SWEEP_PLAIN_GL_H

#include "report.h"

#include <GL/glew.h>

// Every texture is square and has these levels and slices. Faults show only away from the first of each.
#define PLAIN_SIZE_PX 16
#define PLAIN_LEVELS 5
#define PLAIN_SLICES 6
#define PLAIN_MAX_LEVEL_B (PLAIN_SIZE_PX * PLAIN_SIZE_PX * PLAIN_SLICES * TXS_MAX_EL_SIZE_B)

struct plain_format {
    enum txs_format guest; // Has the same bits as a transfer.
    GLenum internal_format;
    GLenum format; // Zero if compressed.
    GLenum type;
};

struct plain_texture {
    GLuint name;
    GLenum target; // A 2D array, a cube or a volume.
    const struct plain_format *format;
    uint8_t levels[PLAIN_LEVELS][PLAIN_MAX_LEVEL_B]; // What it should hold.
};

// One quirk's attempt. It owns the textures, and starts with GL's default state for transfers.
struct trial {
    struct host *host;
    struct result *result;
    GPtrArray *textures;
    uint64_t seed;
    uint8_t found[2 * PLAIN_MAX_LEVEL_B]; // Room for a read.
};

struct trial *trial_start(struct host *host, struct result *result);
// Fails the result if GL has raised an error.
void trial_check_errors(struct trial *trial);
void trial_end(struct trial *trial);

// Each slice is filled with other random bits, which a float depth keeps within 0 to 1.
struct plain_texture *plain_create(struct trial *trial, const struct plain_format *format, GLenum target);
// A 2D view of one slice.
GLuint plain_view(struct trial *trial, const struct plain_texture *texture, GLenum internal_format,
                  GLuint level, GLuint slice);
GLsizei plain_size_px(GLint level);
GLsizei plain_slice_size_B(const struct plain_texture *texture, GLint level);
uint8_t *plain_slice(struct plain_texture *texture, GLint level, GLint slice);
// Gives a slice new expected bits, and returns them.
uint8_t *plain_renew(struct trial *trial, struct plain_texture *texture, GLint level, GLint slice);
// Uploads the expected bits of a level.
void plain_upload(struct plain_texture *texture, GLint level);

// Compare `found` with some slices; or read the whole level and compare that.
void plain_expect_found(struct trial *trial, struct plain_texture *texture, GLint level, GLint slice,
                        GLint count);
void plain_expect_level(struct trial *trial, struct plain_texture *texture, GLint level);

#endif
