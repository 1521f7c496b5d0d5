// A pool holds descriptors in guest memory. The channel remembers what each entry last resolved to. Thread:
// GPU.
#pragma once

#include "gpu/texture/binding/samplers.h"
#include "gpu/texture/lookup/view.h"

// A pool grows, and learns of writes, by pages of so many entries.
#define TXS_POOL_PAGE_ENTRIES (TXS_GUEST_PAGE_B / TXS_DESCRIPTOR_SIZE_B)

struct txs_pool_entry {
    uint64_t read_version;    // At this version of the pool, `bytes` were last compared with guest memory.
    uint64_t changed_version; // At this one they last differed or had moved.
    // The bytes last resolved to this. The reference keeps nothing alive, and is cleared when they change.
    union {
        struct txs_view *view;
        struct txs_sampler *sampler;
    };
    uint32_t serial;  // This is the view's serial, or the binding layer's sampler_serial.
    uint16_t variant; // The view was made for a request of this variant.
    uint8_t junk;     // This enum txs_status says why there can be no such view, or is TXS_OK.
    uint8_t bytes[TXS_DESCRIPTOR_SIZE_B];
};

// A cached binding says that an entry's view was up to date. It holds for as long as the group's version and
// the entry's state stay the same.
struct txs_cached_binding {
    struct txs_summary *summary;
    struct txs_view *view;
    uint32_t view_serial;
    uint32_t entry_state;
    uint32_t version;
    txs_object object;
    uint16_t variant;
    uint8_t mismatches;
    bool plain; // The view belongs to no render target.
};

struct txs_pool {
    uint64_t version; // This goes up whenever any entry may have changed.
    struct txs_pool_entry *entries;
    struct txs_cached_binding *cached_bindings; // They lie apart from the entries, to be dense.
    uint64_t *page_versions; // At these versions each page of entries was last found written.
    uint32_t usable;         // Entries below this index are within the pool, watched and allocated.
    uint32_t allocated;
    uint32_t count;
    uint64_t address;
    uint64_t moved_version;
    uint64_t mapping_generation;
    uint64_t current_gen;
    bool on_gpu; // The host GPU owns some of its bytes.
    struct txs_watch watch;
};

// Points the pool elsewhere. Entries whose bytes turn out the same keep what they resolved to.
void txs_pool_move(struct txs_binder *binder, struct txs_pool *pool, uint64_t address, uint32_t count);

// Thread: any. Forgets all entries, too.
void txs_pool_clear(struct txs_binder *binder, struct txs_pool *pool);

enum txs_status txs_pool_catch_up(struct txs_binder *binder, struct txs_space *space, struct txs_pool *pool);

// Advances the version if the pool has been written or remapped. Each operation calls it before it reads
// entries.
static inline enum txs_status txs_pool_check(struct txs_binder *binder, struct txs_space *space,
                                             struct txs_pool *pool)
{
    if (!pool->usable || (pool->current_gen >= txs_watch_gen(&pool->watch) &&
                          pool->mapping_generation == txs_space_head(space)->generation))
        return TXS_OK;
    return txs_pool_catch_up(binder, space, pool);
}

// This changes whenever a usable entry or a mapping may have. It is never zero, so it never matches an empty
// cache.
static inline uint32_t txs_pool_entry_state(const struct txs_pool *pool, uint32_t index)
{
    uint64_t written_version = pool->page_versions[index / TXS_POOL_PAGE_ENTRIES];
    return (uint32_t)(written_version + pool->moved_version + pool->mapping_generation) << 1 | 1;
}

// Returns an entry's cached binding, if that still holds.
static inline const struct txs_cached_binding *txs_pool_cached_binding(const struct txs_pool *pool,
                                                                       uint32_t index)
{
    if (index >= pool->usable)
        return NULL;
    const struct txs_cached_binding *cached = &pool->cached_bindings[index];
    bool holds = cached->entry_state == txs_pool_entry_state(pool, index) &&
                 cached->version == cached->summary->version;
    return holds ? cached : NULL;
}

// Says whether an index is past the pool and all ones, as either half of an unbound handle is.
static inline bool txs_pool_is_unbound(const struct txs_pool *pool, uint32_t index)
{
    return index >= pool->count && (index == UINT32_MAX || index == 0xfffff || index == 0xfff);
}

// Compares an entry with guest memory, and forgets what it resolved to if its bytes have changed.
enum txs_status txs_pool_read(struct txs_binder *binder, struct txs_space *space, struct txs_pool *pool,
                              uint32_t index);
