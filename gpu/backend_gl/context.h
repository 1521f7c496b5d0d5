// Asks the driver what it is, and manages the state, the errors and the fences of a context.
#ifndef TXS_GPU_BACKEND_GL_CONTEXT_H
#define TXS_GPU_BACKEND_GL_CONTEXT_H

#include "gpu/backend_gl/private.h"

// backend.c

uint32_t txs_gl_integer(GLenum name);
bool txs_gl_has_extension(const char *name);
bool txs_gl_string_has(GLenum name, const char *part);

// state.c

// Every command starts with txs_gl_begin, which drops the errors that the host left pending, and ends with
// txs_gl_check, which returns `status` unless GL has raised an error since.
struct txs_gl_queue *txs_gl_begin(struct txs_gl *gl, enum txs_queue which);
enum txs_status txs_gl_check(struct txs_gl_queue *queue, enum txs_status status, const char *command);
// Clears GL's error flags, and keeps the gravest for txs_gl_check.
void txs_gl_collect_errors(struct txs_gl_queue *queue);
// Says whether GL refused the one call made since txs_gl_collect_errors. Such a refusal does not fail the
// command.
bool txs_gl_was_refused(struct txs_gl_queue *queue);
// Set up tightly packed transfers from or to a buffer; zero for client memory.
void txs_gl_set_unpack(struct txs_gl_queue *queue, GLuint buffer);
void txs_gl_set_pack(struct txs_gl_queue *queue, GLuint buffer);
// Stops the host's conditional rendering and transform feedback from applying to our shaders and clears.
void txs_gl_suspend_host_modes(struct txs_gl_queue *queue);
void txs_gl_bind_texture(struct txs_gl_queue *queue, GLuint unit, GLuint texture);
void txs_gl_disable_scissor(struct txs_gl_queue *queue);
// Reserves tightly packed rows at the start of a scratch buffer, whose earlier contents are lost.
enum txs_status txs_gl_scratch(struct txs_gl_queue *queue, enum txs_gl_scratch which, uint32_t width_B,
                               uint64_t rows, struct txs_gl_place *place);
// Frees a scratch buffer that has had to grow beyond a band.
void txs_gl_trim_scratch(struct txs_gl_queue *queue, enum txs_gl_scratch which);
void txs_gl_release_queue(struct txs_gl_queue *queue);

// fences.c

void txs_gl_submit(struct txs_gl_queue *queue);
// Lets the GPU start on the latest uploads while the next ones are untiled, if that is worth a flush.
void txs_gl_submit_uploads(struct txs_gl_queue *queue);
void txs_gl_delete_sync(struct txs_gl_sync *sync);
void txs_gl_init_fences(struct txs_gl_fences *fences);
void txs_gl_note_worker(struct txs_gl_fences *fences, bool enters);
void txs_gl_release_fences(struct txs_gl_fences *fences);
enum txs_status txs_gl_fence(void *user, uint64_t number);
enum txs_status txs_gl_wait(void *user, enum txs_queue queue, uint64_t number, uint64_t timeout_ns);
enum txs_status txs_gl_finish(void *user, enum txs_queue queue, uint64_t timeout_ns);

// routes.c, probes.c

enum txs_status txs_gl_choose_routes(struct txs_gl *gl, const char *forced);
// Decides each route that is not forced.
enum txs_status txs_gl_probe_routes(struct txs_gl *gl);
// Decides TXS_GL_DEPTH24_SHADERS and TXS_GL_FLOAT_DEPTH_SHADERS, unless that is done. It compiles shaders, so
// without TXS_GL_WARM_SHADERS it waits for the first depth texture.
void txs_gl_probe_depth_shaders(struct txs_gl *gl);

#endif
