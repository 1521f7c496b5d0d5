// The texture cache: its life, its settings and its counters.
#ifndef TEXSYNC_CACHE_H
#define TEXSYNC_CACHE_H

#include <texsync/backend.h>
#include <texsync/memory.h>

struct txs_cache;

// These are the optimisations. Each can be switched off, and the results stay the same.
enum txs_shortcut {
    TXS_SHORTCUT_VIEWS = 1 << 0,           // Descriptions that fit each other share a storage.
    TXS_SHORTCUT_IMAGE_COPIES = 1 << 1,    // Bytes move from image to image where their texels line up.
    TXS_SHORTCUT_DEVICE_ROUTE = 1 << 2,    // Aliases are retiled on the GPU, without a readback.
    TXS_SHORTCUT_PARTIAL = 1 << 3,         // Uploads and readbacks move parts of slices.
    TXS_SHORTCUT_HASH = 1 << 4,            // Bytes that were rewritten unchanged are not uploaded.
    TXS_SHORTCUT_PREFETCH = 1 << 5,        // Slices that the guest reads are copied to staging at the signal.
    TXS_SHORTCUT_THREADS = 1 << 6,         // Large slices are tiled on several threads.
    TXS_SHORTCUT_LOAD_AHEAD = 1 << 7,      // It has no effect: texsync loads only what a call uses.
    TXS_SHORTCUT_BATCHES = 1 << 8,         // A texture's slices are uploaded together.
    TXS_SHORTCUT_CACHED_BINDINGS = 1 << 9, // A pool entry remembers that its texture was up to date.
    TXS_SHORTCUT_SPARE_STORAGES = 1 << 10, // A new texture takes the storage of a dead one.
    // A texture that the guest rewrites in every frame is reloaded without trapping those stores.
    TXS_SHORTCUT_DYNAMIC_TEXTURES = 1 << 11,
    TXS_SHORTCUT_ALL = (1 << 12) - 1,
};

enum txs_fence_style {
    TXS_FENCE_AT_ONCE,       // A syncpoint advances at once; a guest that touches results waits for them.
    TXS_FENCE_ON_COMPLETION, // A syncpoint advances when the host GPU has done the work.
};

// A place in a buffer of the host's own.
struct txs_host_buffer {
    txs_object buffer; // TXS_HOST_BUFFER | its name.
    uint32_t reserved;
    uint64_t offset_B;
};

// All are optional. Ranges are backing addresses.
struct txs_cache_callbacks {
    void *user;
    // Says that a thread is waiting for txs_pump. Set it only if you will pump. If there is a flush worker,
    // it is called only while txs_set_idle is on. Any thread; must not call texsync.
    void (*wake)(void *user);
    // texsync is about to read these bytes from guest memory. If the host's buffer cache has newer ones, it
    // stores them through the always-writable view and returns false; or it returns true with a buffer that
    // holds the whole range. GPU thread, no lock held; must not call texsync.
    bool (*make_current)(void *user, struct txs_range range, struct txs_host_buffer *source);
    // The guest's GPU wrote these bytes through texsync, so the host's copies are stale. Repeated draws to
    // the same bytes report them only once, unless something reads them in between. State lock held; must not
    // call texsync.
    void (*gpu_wrote)(void *user, struct txs_range range);
    // Bytes that were reported by gpu_wrote have reached guest memory. This is no new write: do not pass it
    // to txs_memory_invalidate. Any thread, state lock held; must not call texsync.
    void (*wrote_back)(void *user, struct txs_range range);
    void *reserved[4];
};

struct txs_cache_params {
    uint32_t struct_size;
    uint32_t disabled_shortcuts; // enum txs_shortcut
    struct txs_memory *memory;   // A memory can have only one cache.
    const struct txs_backend *backend;
    uint64_t budget_B;   // For textures, staging and views. Default: half the device's memory, or 2 GiB.
    uint64_t timeout_ns; // For each wait on the host GPU. Default: 10 s.
    enum txs_fence_style fence_style;
    uint32_t tiling_threads; // This counts the caller. Default: half of the processors plus one, at most 4.
    struct txs_log log;
    struct txs_cache_callbacks callbacks;
};

// The thread that calls this becomes the cache's GPU thread.
TXS_API enum txs_status txs_cache_create(const struct txs_cache_params *params, struct txs_cache **cache);

// Thread: any. Wakes all waiters and releases all protection. Afterwards guest memory is never touched, and
// calls return TXS_ERR_STOPPED.
TXS_API void txs_cache_stop(struct txs_cache *cache);

// Thread: any. Lock-free. TXS_OK while the cache can be used; else TXS_ERR_STOPPED or TXS_ERR_CONTEXT_LOST,
// which also releases all protection.
TXS_API enum txs_status txs_cache_health(const struct txs_cache *cache);

// Thread: the one that may call the backend's main queue, once no other call runs and its channels are
// destroyed. Stops first. Safe after context loss. No callback follows.
TXS_API void txs_cache_destroy(struct txs_cache **cache);

// Thread: GPU. Ends a frame: frees what has died or gone unused.
TXS_API enum txs_status txs_cache_end_frame(struct txs_cache *cache);

// Thread: GPU. Sets the budget (zero: the default) and evicts down to it.
TXS_API enum txs_status txs_cache_set_budget(struct txs_cache *cache, uint64_t budget_B);

// Thread: GPU. Writes everything that only the host GPU holds to guest memory, for a save state. Blocks.
TXS_API enum txs_status txs_cache_flush_all(struct txs_cache *cache);

// Thread: GPU. Drops every texture without writing it back. Call it before loading a state.
TXS_API enum txs_status txs_cache_reset(struct txs_cache *cache);

enum txs_counter {
    TXS_COUNT_GROUPS_CREATED,
    TXS_COUNT_GROUPS_MERGED,
    TXS_COUNT_GROUPS_EVICTED,
    TXS_COUNT_VIEWS_CREATED,
    TXS_COUNT_LIVE_GROUPS,
    TXS_COUNT_LIVE_HOST_B,
    TXS_COUNT_SIGNALS,
    TXS_COUNT_FENCES,
    TXS_COUNT_UPLOADS, // From the CPU.
    TXS_COUNT_UPLOADED_B,
    TXS_COUNT_UPLOAD_NS,
    TXS_COUNT_HASHED_B,
    TXS_COUNT_HASH_NS,
    TXS_COUNT_HASH_SKIPPED_B,
    TXS_COUNT_IMAGE_COPIES,
    TXS_COUNT_IMAGE_COPIED_B,
    TXS_COUNT_DEVICE_ROUTES,
    TXS_COUNT_DEVICE_ROUTED_B,
    TXS_COUNT_READBACKS, // Of every cause.
    TXS_COUNT_READ_BACK_B,
    TXS_COUNT_PREFETCHES, // Readbacks issued at a signal.
    TXS_COUNT_GPU_STALLS, // Readbacks that the GPU thread waited for.
    TXS_COUNT_WRITTEN_BACK_B,
    TXS_COUNT_GUEST_READS, // Trapped accesses.
    TXS_COUNT_GUEST_WRITES,
    TXS_COUNT_EARLY_FLUSHES, // Guest accesses to a slice whose latest write had no signal yet.
    TXS_COUNT_LOST_STORES,   // Trapped stores that raced with a GPU write, which overwrites them.
    TXS_COUNT_DRAWS,
    TXS_COUNT_SLOW_BINDS, // Draws that could not simply reuse the previous draw's bindings.
    TXS_COUNT_STAGE_CHECKS,
    TXS_COUNT_STAGES_ELIGIBLE, // Stages that were found clean. This is the sum of the next two.
    TXS_COUNT_STAGES_SKIPPED,
    TXS_COUNT_STAGES_FORCED,
    // These count stages that were not clean, by the first guard that failed. See docs/drawing.md.
    TXS_COUNT_GUARD_STATE,
    TXS_COUNT_GUARD_DUMMY,
    TXS_COUNT_GUARD_DESCRIPTOR,
    TXS_COUNT_GUARD_MAPPING,
    TXS_COUNT_GUARD_ENTRY_DIRTY,
    TXS_COUNT_GUARD_RENDER_TARGET,
    TXS_COUNT_GUARD_PAGES,
    TXS_COUNT_GUARD_OVERLAP,
    TXS_COUNT_PAGE_TESTS, // Views whose pages were examined and protected again.
    TXS_COUNT_BIND_FAILURES,
    TXS_COUNT_FEEDBACK_SNAPSHOTS,
    TXS_COUNT_OVERHEAD_B, // Staging, views and bookkeeping, which TXS_COUNT_LIVE_HOST_B leaves out.
    TXS_COUNT_LIVE_SCALED_GROUPS,
    TXS_COUNT_RESCALES,       // Storages that have changed their scale.
    TXS_COUNT_SCALES_REFUSED, // Times that the driver or the budget forced a lower scale.
    TXS_COUNT_IMAGE_BLITS,    // Blits and copies that were resampled from texture to texture.
    TXS_COUNTER_COUNT,
};

// Thread: any. Lock-free. Zero for a value that is no counter.
TXS_API uint64_t txs_cache_counter(const struct txs_cache *cache, enum txs_counter counter);

// Thread: any. Lower case, as "uploaded_bytes"; NULL for a value that is no counter.
TXS_API const char *txs_counter_name(enum txs_counter counter);

#endif
