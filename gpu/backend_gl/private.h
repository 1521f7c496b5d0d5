// The state that the files of the OpenGL backend share.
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
    TXS_GL_SHARED_FRAMEBUFFER,
    TXS_GL_COMPRESSED_DESTINATIONS,
    TXS_GL_DIRECT_DEPTH_CLEARS,
    TXS_GL_EARLY_UPLOADS,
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
    GLuint framebuffer; // It is made by the first clear that needs one, and holds the following slice.
    uint32_t attached_level;
    uint32_t attached_slice;
    bool is_placed; // This and the next are for placement.c.
    bool was_attached;
    GLuint texel_buffer; // Only a buffer texture has one.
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
    GLuint framebuffer;       // It holds a storage for the length of one draw.
    GLuint blank_framebuffer; // It has no attachments.
    GLuint vertex_array;
    uint32_t open_commands;
    struct txs_gl_queries queries;
    uint64_t submitted_ns;        // At this time the backend last flushed the context.
    uint64_t submit_gap_ns;       // Uploads wait so long before they flush it again.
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

#endif
