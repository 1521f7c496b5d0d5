// What the files of the OpenGL backend share.
//
// transfer.c, copy.c and clear.c choose how bytes travel. Three kinds of GL work carry them: pixel transfers
// (pixels.c), compute shaders, here called kernels (kernels.c), and draws (draw.c).
//
// "Guest bits" are an element as it lies in guest memory. "Host bits" are the element as GL's pixel transfers
// take it, which differs for the few formats that have a conversion. A "band" is some rows of one slice.
#ifndef TXS_GPU_BACKEND_GL_PRIVATE_H
#define TXS_GPU_BACKEND_GL_PRIVATE_H

#include "gpu/backend_gl/bind.h"
#include "gpu/backend_gl/command.h"
#include "gpu/backend_gl/program.h"
#include "support/array.h"
#include "support/base.h"
#include "support/wait.h"

#include <texsync/gl.h>
#include <texsync/scale.h>

#include <GL/glew.h>
#include <stdatomic.h>

// The order is the order of probing: a probe may rely on the routes above its own.
enum txs_gl_route_id {
    TXS_GL_TOP_LEVEL_FIRST,
    TXS_GL_DEVICE_ROUTE,
    TXS_GL_DOUBLE_FENCES,
    TXS_GL_FINISH_BEFORE_READS,
    TXS_GL_SETTLE_TEXTURES,
    TXS_GL_FILL_BINDINGS,
    TXS_GL_CLIENT_READBACK,
    TXS_GL_WHOLE_LEVEL_READS,
    TXS_GL_WHOLE_LEVEL_DEPTH_READS,
    TXS_GL_NATIVE_S3TC,
    TXS_GL_ONE_CUBE_FACE,
    TXS_GL_CUBES_AS_ARRAYS,
    TXS_GL_CLIENT_UPLOADS,
    TXS_GL_PARENT_TRANSFERS,
    TXS_GL_FORMAT_VIEWS,
    TXS_GL_NATIVE_ETC2,
    TXS_GL_NATIVE_ASTC,
    TXS_GL_NATIVE_BPTC_VOLUMES,
    TXS_GL_ASTC_COMPUTE,
    TXS_GL_WARM_SHADERS,
    TXS_GL_LEVEL_KERNEL,
    TXS_GL_RECOMPRESS_ASTC,
    TXS_GL_DEPTH_TWIN,
    TXS_GL_SHADER_TRANSFERS,
    TXS_GL_DEPTH24_SHADERS,
    TXS_GL_FLOAT_DEPTH_SHADERS,
    TXS_GL_RESET_SCISSOR,
    TXS_GL_COLOR_IMAGE_COPIES,
    TXS_GL_DEPTH_IMAGE_COPIES,
    TXS_GL_COMPRESSED_IMAGE_COPIES,
    TXS_GL_UNCLAMPED_DEPTH_CLEARS,
    TXS_GL_DEPTH_ALPHA_SWIZZLE,
    TXS_GL_PREFER_PUMP,
    TXS_GL_NATIVE_MULTISAMPLE,
    TXS_GL_TARGET_FIRST,
    TXS_GL_BINDLESS,
    TXS_GL_ROUTE_COUNT,
};

// How an element's bits in a pixel transfer differ from the guest's. convert.comp has the same values.
enum txs_gl_conversion {
    TXS_GL_CONVERT_NONE,
    TXS_GL_CONVERT_NIBBLES,     // Each half of a byte becomes a byte.
    TXS_GL_CONVERT_ROTATE,      // The top byte becomes the low one.
    TXS_GL_CONVERT_FLOAT_DEPTH, // Out-of-range depths are replaced; see twin.c.
    TXS_GL_CONVERT_WIDEN,       // One or two components are padded to RGBA8.
};

// How the host holds a format.
struct txs_gl_format {
    GLenum internal_format;
    GLenum transfer_format; // Zero for compressed formats.
    GLenum transfer_type;
    uint8_t view_class;
    uint8_t conversion; // enum txs_gl_conversion
    bool swaps_red_and_blue;
};

// What is decided about a storage before it is made.
struct txs_gl_plan {
    struct txs_gl_format format; // A decoded storage has the format of its decoded texels.
    enum txs_format held_format; // The storage's own, unless it is decoded.
    uint32_t host_el_size_B;     // The size of an element's host bits.
    uint32_t width_px;           // This and what follows describe the GL texture.
    uint32_t height_px;
    uint32_t samples;
    uint8_t samples_x; // A pixel has samples_x by samples_y elements.
    uint8_t samples_y;
    bool decoded;
};

struct txs_gl_storage {
    struct txs_storage_desc desc;
    const struct txs_format_info *info;
    struct txs_gl_plan plan;
    GLuint texture; // It owns the texels. The host binds this name too, unless cubes are held as arrays.
    GLenum target;
    // The backend's own views of the whole storage, with a 3D or array target. They are made on first use.
    // `raw` shows an uncompressed colour format as unsigned integers, and any other format as it is.
    GLuint raw;
    GLuint stencil;
    // A buffer with the guest's bits, level after level, for TXS_GL_CONVERT_FLOAT_DEPTH.
    GLuint twin;
    // Only the main queue changes this. While it is false, no texel depends on the twin.
    _Atomic bool twin_in_use;
    bool is_placed; // This and the next are for placement.c.
    bool was_attached;
    GLuint texel_buffer; // Only a buffer texture has one.
    GLuint framebuffer;  // It is made for the backend's first clear or draw, and holds this slice.
    uint32_t attached_level;
    uint32_t attached_slice;
};

enum txs_gl_object_kind {
    TXS_GL_UNUSED,
    TXS_GL_TEXTURE, // A storage or a view.
    TXS_GL_SAMPLER,
    TXS_GL_BUFFER,
};

struct txs_gl_sampler {
    struct txs_sampler_desc desc;
    // These copies have a border that a bindless handle allows. The second is for textures of integers.
    GLuint stand_ins[2];
};

struct txs_gl_object {
    uint8_t kind;      // enum txs_gl_object_kind
    bool is_integer;   // A shader gets integers from this texture.
    bool was_attached; // A framebuffer of the host's may hold it.
    uint8_t format;    // A texture has this enum txs_format.
    GLuint name;
    struct txs_gl_resident *handles;
    union {
        struct {
            struct txs_gl_texture texture;
            txs_object parent;              // This is a view's storage.
            struct txs_gl_storage *storage; // Owned; NULL for a view.
        };
        struct {
            uint8_t *mapping; // NULL for a device buffer.
            uint64_t size_B;
        };
        struct txs_gl_sampler *sampler; // Owned.
    };
};

// A txs_buffer_place whose buffer has been looked up. It can hold several slices only if its rows are tightly
// packed.
struct txs_gl_place {
    GLuint buffer;
    uint8_t *mapping;
    uint64_t buffer_size_B; // It is zero for a scratch buffer.
    uint64_t offset_B;
    uint32_t x_B;
    uint32_t y_el;
    struct txs_plane plane;
};

// Transfers go in bands of about this size. That bounds the scratch buffers, and keeps a band's offsets
// within what a shader can address.
#define TXS_GL_BAND_B (16 * TXS_MIB)

// Device buffers for bytes in transit. Each step of a transfer has its own, so that one step can call
// another.
enum txs_gl_scratch {
    TXS_GL_SCRATCH_REGION, // Between the download and the upload that make a copy or a clear.
    TXS_GL_SCRATCH_STAGE,  // The device's copy of rows in a mapped buffer.
    TXS_GL_SCRATCH_SOURCE, // The host's elements that a resample reads,
    TXS_GL_SCRATCH_OUTPUT, // and those that it writes.
    TXS_GL_SCRATCH_ROWS,   // A plane's bytes as tightly packed rows.
    TXS_GL_SCRATCH_HOST,   // Rows of converted bits.
    TXS_GL_SCRATCH_BC7,    // Recompressed blocks.
    TXS_GL_SCRATCH_LEVEL,  // A whole level, of which a part is wanted.
    TXS_GL_SCRATCH_JUNK,   // For commands whose bytes do not matter.
    TXS_GL_SCRATCH_COUNT,
};

// One fence, or two for TXS_GL_DOUBLE_FENCES. It has passed when both have.
struct txs_gl_sync {
    GLsync first;
    GLsync second;
};

// The kernels of one upload command run side by side, between one pair of barriers. See decode.h.
struct txs_gl_decoding {
    bool is_under_way;
    uint32_t bc7_count; // Regions whose blocks wait in TXS_GL_SCRATCH_BC7, one after another.
    uint64_t bc7_size_B;
    struct txs_gl_bc7_region {
        const struct txs_gl_storage *storage;
        struct txs_region to; // In blocks of BC7.
        uint64_t offset_B;
    } bc7_regions[TXS_MAX_LEVELS];
};

// What belongs to one context. Only that context's thread touches it.
struct txs_gl_queue {
    struct txs_gl *gl;
    GLenum error;              // The most serious error during this command.
    bool host_modes_suspended; // This command has called txs_gl_suspend_host_modes.
    bool has_set_unpack;       // This command has set the unpack parameters.
    bool has_bound_storage;    // A buffer was bound as shader storage since the last pixel transfer.
    uint32_t changed_state;    // enum txs_gl_state
    // Each shader has a list of programs. Uniforms live in programs, so queues do not share them.
    struct txs_gl_program *programs[TXS_GL_SHADER_COUNT];
    struct {
        GLuint name;
        uint64_t size_B;
    } scratch[TXS_GL_SCRATCH_COUNT];
    struct {
        GLuint name;
        uint32_t used_B;
    } tables;          // A buffer for the parameters of kernels.
    GLuint srgb_steps; // A buffer with txs_srgb_steps.
    GLuint query;      // Never run; it only serves to end the host's conditional rendering.
    struct txs_gl_decoding decoding;
    GLuint framebuffer;       // It serves txs_gl_touch_as_attachment.
    GLuint blank_framebuffer; // It has no attachments.
    GLuint vertex_array;
    uint32_t open_commands;
    struct txs_gl_queries queries;
    struct txs_gl_sync finishing; // A fence after the downloads that came before the latest `finish`.
    bool has_new_downloads;       // There has been a download since that fence.
};

struct txs_gl_fence {
    struct txs_gl_sync sync;
    uint64_t number;
};

struct txs_gl_fences {
    pthread_mutex_t lock; // Guards the rest. Never held while waiting for the GPU.
    pthread_cond_t created;
    struct {
        TXS_ARRAY(struct txs_gl_fence);
    } pending; // Oldest first.
    uint64_t latest;
    uint64_t passed;
    bool abandoned; // The cache that numbered these fences has ended, and its worker has left.
    GLsync awaited; // The worker is waiting on this one, so it must not be deleted yet.
};

struct txs_gl_limits {
    uint32_t size_px;
    uint32_t volume_size_px;
    uint32_t cube_size_px;
    uint32_t buffer_size_px;
    uint32_t layers;
    uint32_t storage_alignment_B;
    uint32_t storage_size_B;
    uint32_t clip_distances;
    uint32_t sample_counts; // The result of txs_gl_query_sample_counts.
    float anisotropy;       // Zero without the extension.
    bool has_mirror_clamp;
    bool has_min_max_filter;
    bool has_seamless_samplers;
    bool has_stencil_export;
    bool has_depth_bounds;
    bool has_unclamped_depth;
    bool has_bindless;
    bool has_any_handle_border;
    bool is_compatibility;
    bool is_software;
    bool is_mesa;
    bool is_zink;
};

// Chunks never move, so the worker can look an object up while the main queue adds others.
#define TXS_GL_CHUNK_OBJECTS 1024U
#define TXS_GL_CHUNKS 16384U

struct txs_gl {
    struct txs_backend backend;
    struct txs_gl_params params;
    struct txs_gl_limits limits;
    bool routes[TXS_GL_ROUTE_COUNT];
    bool forced_routes[TXS_GL_ROUTE_COUNT];
    const char *route_reasons[TXS_GL_ROUTE_COUNT];
    bool has_probed_depth_shaders;
    uint32_t low_stand_in;         // See twin.c.
    struct txs_gl_queue queues[2]; // By enum txs_queue.
    struct txs_gl_fences fences;
    struct txs_gl_bound bound;
    struct txs_gl_decoder *decoder;
    _Atomic bool has_labels;
    pthread_mutex_t view_lock; // Guards the making of each storage's `raw` and `stencil`, and new IDs.
    txs_object last_id;        // No higher one has been in use.
    struct txs_gl_object *_Atomic chunks[TXS_GL_CHUNKS];
};

static inline uint32_t txs_gl_minify(uint32_t size_px, uint32_t level)
{
    return txs_max32(size_px >> level, 1);
}

// Returns NULL if the ID is not in use.
static inline struct txs_gl_object *txs_gl_object(const struct txs_gl *gl, txs_object id)
{
    if (id / TXS_GL_CHUNK_OBJECTS >= TXS_GL_CHUNKS)
        return NULL;
    struct txs_gl_object *chunk = atomic_load(&gl->chunks[id / TXS_GL_CHUNK_OBJECTS]);
    struct txs_gl_object *object = chunk ? &chunk[id % TXS_GL_CHUNK_OBJECTS] : NULL;
    return object && object->kind != TXS_GL_UNUSED ? object : NULL;
}

// A pixel with so many samples has so many elements across, and down.
static inline uint8_t txs_gl_samples_x(uint32_t samples)
{
    return samples >= 8 ? 4 : samples >= 2 ? 2 : 1;
}

static inline uint8_t txs_gl_samples_y(uint32_t samples)
{
    return samples >= 16 ? 4 : samples >= 4 ? 2 : 1;
}

// backend.c

uint32_t txs_gl_integer(GLenum name);
bool txs_gl_has_extension(const char *name);
bool txs_gl_string_has(GLenum name, const char *part);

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
// obey.
void txs_gl_attach(struct txs_gl_queue *queue, struct txs_gl_storage *storage,
                   const struct txs_region *region);
// Sets the rest of the state that a draw obeys, so that it writes just what its shader gives.
void txs_gl_set_draw_state(struct txs_gl_queue *queue);
// Makes the driver check the storage as an attachment. It changes no state of the context.
void txs_gl_touch_as_attachment(struct txs_gl_queue *queue, const struct txs_gl_storage *storage);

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

// fences.c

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
