// Makes the host's objects, and says how they hold the guest's formats.
#ifndef TXS_GPU_BACKEND_GL_STORAGES_H
#define TXS_GPU_BACKEND_GL_STORAGES_H

#include "gpu/backend_gl/private.h"

// formats.c

// Returns TXS_ERR_UNSUPPORTED, and logs nothing, if the driver cannot hold such a storage.
enum txs_status txs_gl_plan(const struct txs_gl *gl, const struct txs_storage_desc *desc,
                            struct txs_gl_plan *plan);
// How `format` is held in a storage, or in a view of one, with this target.
struct txs_gl_format txs_gl_format(enum txs_format format, enum txs_target target);
// The unsigned integer format with elements of this size.
struct txs_gl_format txs_gl_raw_format(uint32_t el_size_B);
// Says whether the driver holds this format with this target. Otherwise the backend decodes it.
bool txs_gl_is_native(const struct txs_gl *gl, enum txs_format format, enum txs_target target);
// Whether the format is an uncompressed one that an integer view can read.
bool txs_gl_has_raw_bits(const struct txs_gl_format *format);
bool txs_gl_is_renderable(const struct txs_gl_format *format);
bool txs_gl_has_depth(const struct txs_gl_format *format);
bool txs_gl_has_stencil(const struct txs_gl_format *format);

// These give the region that covers a whole level, in the host's elements or in the guest's. Its `storage` is
// zero.
struct txs_region txs_gl_level(const struct txs_gl_storage *storage, uint32_t level);
struct txs_region txs_gl_guest_level(const struct txs_gl_storage *storage, uint32_t level);
// Bit n is set if every renderable format can have exactly n samples.
uint32_t txs_gl_query_sample_counts(void);
enum txs_status txs_gl_describe(void *user, const struct txs_storage_desc *desc,
                                struct txs_storage_traits *traits);

// footprint.c

// The storage needs only its description and its plan.
uint64_t txs_gl_footprint_B(const struct txs_gl *gl, const struct txs_gl_storage *storage);

// objects.c

// These log an ID that is not in use, or names something else, and return TXS_ERR_HANDLE.
enum txs_status txs_gl_refuse_id(const struct txs_gl *gl, txs_object id, const char *wanted);
enum txs_status txs_gl_find_storage(const struct txs_gl *gl, txs_object id, struct txs_gl_storage **storage);
enum txs_status txs_gl_find_buffer(const struct txs_gl *gl, txs_object id, struct txs_gl_place *place);
enum txs_status txs_gl_find_place(const struct txs_gl *gl, const struct txs_buffer_place *given,
                                  struct txs_gl_place *place);
// Checks that the region lies in its storage.
enum txs_status txs_gl_find_region(const struct txs_gl *gl, const struct txs_region *region,
                                   struct txs_gl_storage **storage);
// Enters the object in the table under `id`. If that fails, or GL has raised an error, the object is deleted.
enum txs_status txs_gl_add(struct txs_gl_queue *queue, txs_object id, const struct txs_gl_object *object);
// The caller checks GL's errors.
struct txs_gl_object txs_gl_make_buffer(uint64_t size_B, bool mapped);
enum txs_status txs_gl_create_buffer(void *user, enum txs_queue queue, txs_object id,
                                     enum txs_buffer_kind kind, uint64_t size_B, void **mapping);
void txs_gl_destroy_object(void *user, txs_object id);
void txs_gl_destroy_objects(struct txs_gl *gl);

// textures.c, sampler.c

// Makes a storage and the name that the host binds. The caller checks
// GL's errors.
enum txs_status txs_gl_make_storage(struct txs_gl_queue *queue, const struct txs_storage_desc *desc,
                                    struct txs_gl_object *object);
// Makes just the `texture` of a storage that has its description and its plan.
void txs_gl_allocate_texels(struct txs_gl_storage *storage, GLenum target);
void txs_gl_delete_texture(const struct txs_gl_object *object);
// Makes a view of the whole storage, with its raw target. The caller deletes it.
GLuint txs_gl_view_as(const struct txs_gl_storage *storage, GLenum internal_format);
GLuint txs_gl_raw_view(struct txs_gl *gl, struct txs_gl_storage *storage);
GLuint txs_gl_stencil_view(struct txs_gl *gl, struct txs_gl_storage *storage);
GLenum txs_gl_raw_target(const struct txs_gl_storage *storage);
enum txs_status txs_gl_create_storage(void *user, txs_object id, const struct txs_storage_desc *desc);
enum txs_status txs_gl_create_view(void *user, txs_object id, const struct txs_view_desc *desc);
// The enum txs_backend_flags that say what this driver's samplers lack.
uint32_t txs_gl_sampler_flags(const struct txs_gl_limits *limits);
GLuint txs_gl_make_sampler(const struct txs_gl_limits *limits, const struct txs_sampler_desc *desc);
void txs_gl_delete_sampler(const struct txs_gl_object *object);
enum txs_status txs_gl_create_sampler(void *user, txs_object id, const struct txs_sampler_desc *desc);

// placement.c

// Says whether the backend must hear of the host's first write, and so needs TXS_STORAGE_WANTS_NOTICE.
bool txs_gl_wants_notice(const struct txs_gl *gl, const struct txs_gl_storage *storage);
enum txs_status txs_gl_take_notice(struct txs_gl_queue *queue, struct txs_gl_storage *storage);
// Says whether a storage has yet to be placed, which an upload of its whole top level from a pixel buffer
// does too.
bool txs_gl_is_unplaced(const struct txs_gl *gl, const struct txs_gl_storage *storage);
// Call this before any other first write. What an unplaced storage holds is lost.
enum txs_status txs_gl_place_storage(struct txs_gl_queue *queue, struct txs_gl_storage *storage);

// Does that too, unless the write that follows is of the whole top level and places the storage itself.
enum txs_status txs_gl_place_for(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                                 const struct txs_region *written);

// settle.c

// Call this before any other use of a new texture.
enum txs_status txs_gl_settle(struct txs_gl_queue *queue, struct txs_gl_storage *storage);

// buffer_textures.c

void txs_gl_make_buffer_texture(struct txs_gl_storage *storage);
enum txs_status txs_gl_transfer_buffer_texture(const struct txs_gl_storage *storage,
                                               const struct txs_region *region,
                                               const struct txs_gl_place *place, bool writes);
enum txs_status txs_gl_zero_buffer_texture(const struct txs_gl_storage *storage,
                                           const struct txs_region *region);

// twin.c

uint64_t txs_gl_twin_size_B(const struct txs_gl_storage *storage);
void txs_gl_make_twin(struct txs_gl_storage *storage);
struct txs_gl_place txs_gl_twin_place(const struct txs_gl_storage *storage, const struct txs_region *region);
// These give the bits that a texture holds in place of a depth above 1, and of any other depth out of range.
uint32_t txs_gl_high_stand_in(const struct txs_gl *gl);
uint32_t txs_gl_pick_low_stand_in(void);
// Says whether the storage's host bits may differ from its guest bits now.
bool txs_gl_needs_conversion(const struct txs_gl_storage *storage);
// These keep `twin_in_use` up to date. The first comes before an upload, and the second after a clear of
// whole elements.
void txs_gl_note_upload(const struct txs_gl *gl, struct txs_gl_storage *storage, const struct txs_region *to,
                        const struct txs_gl_place *from);
void txs_gl_note_clear(const struct txs_gl *gl, struct txs_gl_storage *storage,
                       const struct txs_region *region, const uint8_t *bits);
// Looks for a depth above 1 in a band's guest bits. It cannot look into a device buffer, and then says yes.
bool txs_gl_may_have_high_depths(const struct txs_gl_storage *storage, const struct txs_region *band,
                                 const struct txs_gl_place *rows);
// The band must have whole pixels. Its stencil is lost.
enum txs_status txs_gl_fill_with_high_stand_in(struct txs_gl_queue *queue,
                                               const struct txs_gl_storage *storage,
                                               const struct txs_region *band);

#endif
