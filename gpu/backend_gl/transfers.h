// Moves bytes between storages and buffers.
#ifndef TXS_GPU_BACKEND_GL_TRANSFERS_H
#define TXS_GPU_BACKEND_GL_TRANSFERS_H

#include "gpu/backend_gl/private.h"

// program.c

// Binds bytes of a buffer as shader storage, and gives how far into the bound range they start.
enum txs_status txs_gl_bind_bytes(struct txs_gl_queue *queue, GLuint binding, GLuint buffer,
                                  struct txs_range bytes, uint32_t *start_B);
// Binds a rectangle that starts at `place`, and sets the `Plane` uniform (plane.glsl) at `location`.
enum txs_status txs_gl_bind_plane(struct txs_gl_queue *queue, GLuint binding, GLint location,
                                  const struct txs_gl_place *place, uint32_t width_B, uint32_t height_el);
// Copies a kernel's parameters, at most 64 KiB of them, and binds them as shader storage.
enum txs_status txs_gl_bind_table(struct txs_gl_queue *queue, GLuint binding, const void *table,
                                  uint32_t size_B);
// Runs the current kernel after all earlier work, and makes its writes visible to all later work.
void txs_gl_dispatch(bool writes_image, uint32_t groups_x, uint32_t groups_y, uint32_t groups_z);
// Submits a copy's or a blit's kernels, as glBlitFramebuffer submits its own work. The next draw will wait
// for them, and NVIDIA's driver would hold them back while the GPU is idle.
void txs_gl_start_kernels(const struct txs_gl *gl);

// pixels.c: between a texture and tightly packed rows of host bits. Not for multisampled textures.

enum txs_status txs_gl_write_pixels(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *to, const struct txs_gl_place *from);
enum txs_status txs_gl_read_pixels(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                   struct txs_gl_storage *storage, const struct txs_region *from);
// These say whether a region has all the samples of its pixels, and whether all its blocks lie wholly inside
// the level.
bool txs_gl_has_whole_pixels(const struct txs_gl_storage *storage, const struct txs_region *region);
void txs_gl_copy_pixels(struct txs_gl_queue *queue, const struct txs_gl_storage *to_storage,
                        const struct txs_region *to, const struct txs_gl_storage *from_storage,
                        const struct txs_region *from);

// Clears whole pixels of a storage that has depth, and their stencil if it has that too.
void txs_gl_clear_depth_pixels(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                               const struct txs_region *region, float depth, uint32_t stencil);

// kernels.c, draw.c: one slice at a time.

// The source or the destination of a move: a place in a buffer or, if `storage` is set, the first slice of a
// region.
struct txs_gl_end {
    const struct txs_gl_place *place;
    struct txs_gl_storage *storage;
    const struct txs_region *region;
};

static inline struct txs_gl_end txs_gl_in_plane(const struct txs_gl_place *place)
{
    return (struct txs_gl_end){.place = place};
}

static inline struct txs_gl_end txs_gl_in_texture(struct txs_gl_storage *storage,
                                                  const struct txs_region *region)
{
    return (struct txs_gl_end){.storage = storage, .region = region};
}

// Whether a kernel can write the storage. Kernels can read every uncompressed one.
bool txs_gl_is_image(const struct txs_gl_storage *storage);
// The shapes of the ends must be a pair that txs_gl_joins allows. The same holds for the next.
enum txs_status txs_gl_move(struct txs_gl_queue *queue, struct txs_gl_end to, struct txs_gl_end from,
                            uint32_t width_B, uint32_t height_el);
// Gives each element `bits` where `mask` is set. In a texture all of it must be.
enum txs_status txs_gl_fill(struct txs_gl_queue *queue, struct txs_gl_end to, uint32_t el_size_B,
                            uint32_t width_el, uint32_t height_el, const uint8_t *bits, const uint8_t *mask);
// Converts a region between guest bits and host bits. Its format must have a conversion.
enum txs_status txs_gl_convert(struct txs_gl_queue *queue, const struct txs_gl_storage *storage,
                               const struct txs_region *region, const struct txs_gl_place *guest,
                               const struct txs_gl_place *host, bool to_host);
// These bind a storage for fetch.glsl, and one of its levels for image.glsl.
void txs_gl_bind_texels(struct txs_gl_queue *queue, struct txs_gl_storage *storage);
void txs_gl_bind_output(struct txs_gl_queue *queue, GLuint unit, struct txs_gl_storage *storage,
                        uint32_t level);
// Writes host bits into a region by drawing: the only way into a multisampled texture.
enum txs_status txs_gl_draw(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                            const struct txs_region *to, const struct txs_gl_place *from);
// Binds a draw framebuffer with a slice, scissors it to the region, and sets the state that clears
// obey. Call txs_gl_detach afterwards.
void txs_gl_attach(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                   const struct txs_region *region);
// The same with the storage's own framebuffer, in which the slice stays. That suits what is done in every
// frame.
void txs_gl_attach_for_good(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                            const struct txs_region *region);
// Sets the rest of the state that a draw obeys, so that it writes just what its shader gives.
void txs_gl_set_draw_state(struct txs_gl_queue *queue);
// Makes the driver check the storage as an attachment. It changes no state of the context.
void txs_gl_touch_as_attachment(struct txs_gl_queue *queue, const struct txs_gl_storage *storage);
void txs_gl_detach(const struct txs_gl_queue *queue, const struct txs_gl_storage *storage);

// transfer.c, copy.c, clear.c, spans.c

// The commands of the backend table, on objects that have been looked up.
enum txs_status txs_gl_write_region(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *to, const struct txs_gl_place *from);
enum txs_status txs_gl_read_region(struct txs_gl_queue *queue, const struct txs_gl_place *to,
                                   struct txs_gl_storage *storage, const struct txs_region *from);
// The same for a scaled storage and a region of the guest's, with enum txs_gl_rules.
enum txs_status txs_gl_transfer_scaled(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                       const struct txs_region *region, const struct txs_gl_place *place,
                                       bool writes, uint32_t rules);
enum txs_status txs_gl_copy_region(struct txs_gl_queue *queue, struct txs_gl_storage *to_storage,
                                   const struct txs_region *to, struct txs_gl_storage *from_storage,
                                   const struct txs_region *from);
enum txs_status txs_gl_clear_region(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                    const struct txs_region *region, const uint8_t *bits,
                                    const uint8_t *mask);
// Says whether shaders can move the host bits of a single-sampled texture exactly.
bool txs_gl_can_use_shader(const struct txs_gl *gl, const struct txs_gl_storage *storage, bool writes);
bool txs_gl_allows_image_copies(const struct txs_gl *gl, const struct txs_gl_storage *storage,
                                const struct txs_region *region);
// Given the place of a region, this finds the place of one of its bands.
struct txs_gl_place txs_gl_place_band(const struct txs_gl_place *place, const struct txs_region *region,
                                      const struct txs_region *band);
// Steps `band` through a region, and returns false after the last. Start with it zeroed. A band fits into a
// scratch buffer, and into a shader's reach if each row takes `row_span_B` of a buffer.
bool txs_gl_next_band(const struct txs_gl_storage *storage, const struct txs_region *region,
                      uint64_t row_span_B, struct txs_region *band);
enum txs_status txs_gl_copy_spans(void *user, txs_object to, txs_object from,
                                  const struct txs_buffer_span *spans, uint32_t count);

#endif
