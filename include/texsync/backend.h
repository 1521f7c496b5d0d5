// The table through which the core sees the host GPU. texsync/gl.h fills it for OpenGL; a host with a
// threaded renderer, or a test, supplies its own.
//
// The core chooses the objects' IDs, and commands need no immediate answer: a backend may queue a command and
// return TXS_OK. Pointer arguments live only for the call. Commands of one queue take effect in order.
//
// A storage holds guest bits exactly: what is uploaded is downloaded, unless the host has drawn over it.
#ifndef TEXSYNC_BACKEND_H
#define TEXSYNC_BACKEND_H

#include <texsync/layout.h>
#include <texsync/resample.h>
#include <texsync/sampler.h>

// A storage, view, sampler or buffer. IDs are small, start at 1, and are used again after `destroy`.
typedef uint32_t txs_object;

// Marks a buffer of the host's own. The core passes it through; to OpenGL the other bits are its name.
#define TXS_HOST_BUFFER 0x80000000U

enum txs_queue {
    TXS_QUEUE_MAIN,   // Called on the GPU thread, in order with the host's draws.
    TXS_QUEUE_WORKER, // Called on the flush worker. It sees main-queue work whose fence has passed.
};

// The edges of an upload to a decoded storage lie on multiples of this many elements, or on its level's
// edges, as those of whole GOBs do. So the backend may hold it in blocks of another size.
#define TXS_UPLOAD_GRID_EL 4U

enum txs_storage_desc_flags {
    TXS_STORAGE_DESC_OFF_GRID = 1 << 0, // Its uploads need not keep to TXS_UPLOAD_GRID_EL.
};

// With TXS_TARGET_BUFFER, a storage is one row of texels in a buffer texture. It gets no views, and is
// cleared only to zero.
struct txs_storage_desc {
    enum txs_format format;
    enum txs_target target;
    uint32_t width_px;
    uint32_t height_px;
    uint32_t slices; // Layers, cube faces or depth.
    uint32_t levels;
    uint32_t samples;
    uint32_t flags;   // enum txs_storage_desc_flags
    uint64_t address; // The GPU address that it was first described at, or zero. It is only a label.
    // The scale in 4096ths, or zero for native size. It is always zero unless the backend has the scaling
    // commands. The sizes above, and all regions, stay the guest's: texsync/scale.h says which host pixels
    // they mean.
    uint32_t scale;
    uint32_t reserved;
};

enum txs_storage_flags {
    TXS_STORAGE_DECODED = 1 << 0,      // It is held in another format, and only uploaded to and sampled.
    TXS_STORAGE_DEVICE_ROUTE = 1 << 1, // The GPU can tile it to and from device buffers, and is faster at it.
    TXS_STORAGE_SWAPS_RED_AND_BLUE = 1 << 2, // Its views swizzle them back, which affects a sampler's border.
    TXS_STORAGE_SAMPLES_AS_TEXELS = 1 << 3,  // It is a plain texture, with a texel for each sample.
    // A view with the swizzle 0, 0, 0, R gives R in all four components (see TXS_BINDING_ALPHA_ONLY).
    TXS_STORAGE_SPREADS_ALPHA = 1 << 4,
    // Once its texture has died, the core may keep it for another of the same description.
    TXS_STORAGE_REUSABLE = 1 << 8,
    // The core calls `clear` with an empty mask before the first draw, image store or copy writes it.
    TXS_STORAGE_WANTS_NOTICE = 1 << 9,
    // It is compressed, and the worker must not download it. So it is only loaded, by uploads and copies, and
    // what an engine writes there goes to another storage first.
    TXS_STORAGE_ONLY_LOADED = 1 << 10,
};

struct txs_storage_traits {
    uint64_t size_B;     // Of host memory.
    uint32_t view_class; // Formats of one class can view each other's storages. Zero: only its own format.
    uint32_t copy_class; // `copy` works within a class, whose elements have one size. Zero: never.
    uint32_t flags;      // enum txs_storage_flags
    uint32_t reserved;
};

struct txs_view_desc {
    txs_object storage;
    enum txs_format format;
    enum txs_target target;
    uint32_t first_level;
    uint32_t level_count;
    uint32_t first_layer; // 0 and 1 for a volume.
    uint32_t layer_count;
    uint32_t flags;     // enum txs_texture_flags
    uint8_t swizzle[4]; // enum txs_swizzle
};

// Elements of one level of a storage. Each sample is an element, placed as in guest memory.
struct txs_region {
    txs_object storage;
    uint32_t level;
    uint32_t x_el;
    uint32_t y_el;
    uint32_t slice;
    uint32_t width_el;
    uint32_t height_el;
    uint32_t slice_count;
};

enum txs_buffer_kind {
    TXS_BUFFER_UPLOAD,   // Mapped; the CPU writes it.
    TXS_BUFFER_DOWNLOAD, // Mapped; the CPU reads it.
    TXS_BUFFER_DEVICE,
};

// A place in a plane that lies in a buffer.
// In a mapped buffer the plane is a region's rows, tightly packed, slice after slice; x_B and y_el are 0 and
// offset_B is a multiple of 48, so of every element size. In a device buffer it is any plane, for one slice,
// with nothing aligned.
struct txs_buffer_place {
    txs_object buffer;
    uint32_t x_B;
    uint32_t y_el;
    uint32_t reserved;
    uint64_t offset_B; // Of the plane's start.
    struct txs_plane plane;
};

struct txs_upload_part {
    struct txs_region to;
    struct txs_buffer_place from;
};

struct txs_buffer_span {
    uint64_t from_B;
    uint64_t to_B;
    uint64_t size_B;
};

struct txs_backend_ops {
    // Thread: any. Pure. TXS_ERR_UNSUPPORTED if no such storage can be made.
    enum txs_status (*describe)(void *user, const struct txs_storage_desc *desc,
                                struct txs_storage_traits *traits);

    // A storage is also a view of all of itself. TXS_ERR_NO_GPU_MEMORY makes the core evict and try again.
    enum txs_status (*create_storage)(void *user, txs_object id, const struct txs_storage_desc *desc);
    enum txs_status (*create_view)(void *user, txs_object id, const struct txs_view_desc *desc);
    enum txs_status (*create_sampler)(void *user, txs_object id, const struct txs_sampler_desc *desc);
    // This must answer at once. It is called rarely, since the core keeps its buffers and subdivides them.
    // The mapping is coherent, and may be plain memory. The core rewrites it only after a later fence has
    // passed.
    enum txs_status (*create_buffer)(void *user, enum txs_queue queue, txs_object id,
                                     enum txs_buffer_kind kind, uint64_t size_B, void **mapping);
    void (*destroy)(void *user, txs_object id);

    enum txs_status (*upload)(void *user, const struct txs_region *to, const struct txs_buffer_place *from);
    // Writes no byte of the buffer but the region's.
    enum txs_status (*download)(void *user, enum txs_queue queue, const struct txs_buffer_place *to,
                                const struct txs_region *from);
    // The regions have one size and do not overlap.
    enum txs_status (*copy)(void *user, const struct txs_region *to, const struct txs_region *from);
    // Gives each element the `bits` where `mask` is set. A mask covers each component wholly or not at all,
    // except that it may pick single stencil bits.
    enum txs_status (*clear)(void *user, const struct txs_region *region,
                             const uint8_t bits[TXS_MAX_EL_SIZE_B], const uint8_t mask[TXS_MAX_EL_SIZE_B]);
    // Copies spans of any alignment between two buffers of any kind. If `from` is 0, writes zeros.
    enum txs_status (*copy_spans)(void *user, txs_object to, txs_object from,
                                  const struct txs_buffer_span *spans, uint32_t count);
    // Between device buffers. May be NULL if no storage has TXS_STORAGE_DEVICE_ROUTE.
    enum txs_status (*resample)(void *user, const struct txs_buffer_place *to,
                                const struct txs_buffer_place *from, const struct txs_resample *resample);
    // Makes the host's earlier draws and image stores visible to all later commands, its own included.
    enum txs_status (*barrier)(void *user);

    // Puts fence `number` on the main queue and submits it. Numbers go up by one, from 1.
    enum txs_status (*fence)(void *user, uint64_t number);
    // Returns TXS_OK once that fence has passed. Otherwise it returns TXS_ERR_TIMEOUT, also if the `fence`
    // command has not run yet.
    enum txs_status (*wait)(void *user, enum txs_queue queue, uint64_t number, uint64_t timeout_ns);
    // TXS_OK once the queue's own downloads have landed, else TXS_ERR_TIMEOUT. It may be asked again.
    enum txs_status (*finish)(void *user, enum txs_queue queue, uint64_t timeout_ns);

    // The worker's first and last call. NULL if there is no worker queue: the host then calls txs_pump.
    enum txs_status (*enter_worker)(void *user);
    void (*leave_worker)(void *user);

    // The commands below are used only if this is NULL or points to this very table. That protects a host
    // which copies a table to wrap its commands, and was written before these were added.
    const struct txs_backend_ops *origin;

    // An `upload` for each part, in any order: their regions do not overlap. May be NULL.
    enum txs_status (*upload_parts)(void *user, const struct txs_upload_part *parts, uint32_t count);
    // A storage that was kept now serves a texture at another address, which is only a label. May be NULL.
    void (*relabel)(void *user, txs_object storage, uint64_t address);

    // The next three may be NULL, but only a backend that has them all can scale. texsync/scale.h defines
    // block, fixed texel and detail. In a scaled storage, `upload` fills whole blocks, `download` takes their
    // fixed texels, and `clear` gets whole pixels. Between two scaled storages, `copy` keeps their detail,
    // and needs only elements of one size.

    // Resamples one slice into another, whose elements have the sizes that `resample` gives. It reads all
    // before it writes. Where the source's blocks have no detail, it fills blocks with the native result.
    enum txs_status (*blit)(void *user, const struct txs_region *to, const struct txs_region *from,
                            const struct txs_resample *resample);
    // As `upload` to a scaled storage, but it leaves a block alone if its fixed texel is right already.
    enum txs_status (*update)(void *user, const struct txs_region *to, const struct txs_buffer_place *from);
    // As `copy` between scaled storages, but only where the fixed texels are equal, and it changes none.
    enum txs_status (*copy_detail)(void *user, const struct txs_region *to, const struct txs_region *from);
};

enum txs_backend_flags {
    // A download on the worker queue may have to wait for the main queue. A cache with a `wake` callback then
    // starts no worker. A cache without one flushes everything at each signal, so that its worker never
    // downloads.
    TXS_BACKEND_PREFERS_PUMP = 1 << 0,
    // Its samplers cannot do these things, so the core asks the host's shaders to (enum txs_lookup_flags).
    TXS_BACKEND_LACKS_SEAMLESS_SAMPLERS = 1 << 1,
    TXS_BACKEND_LACKS_CLAMP = 1 << 2,
    TXS_BACKEND_LACKS_MIRROR_CLAMP = 1 << 3,
    TXS_BACKEND_LACKS_REDUCTION = 1 << 4,
};

struct txs_backend {
    uint32_t struct_size;
    uint32_t flags; // enum txs_backend_flags
    void *user;
    uint64_t memory_B; // The device's, or zero if unknown.
    struct txs_backend_ops ops;
};

#endif
