#include "gpu/texture/binding/pool.h"

#include "gpu/texture/layout/extents.h"
#include "gpu/texture/transfer/transfer.h"

static void unlink_pool(struct txs_binder *binder, struct txs_pool *pool)
{
    // Its pages stay watched, since a guest may well switch between pools from draw to draw.
    txs_lock(binder->context);
    txs_watch_unlink_locked(binder->ownership, &pool->watch, true);
    txs_unlock(binder->context);
    pool->usable = 0;
    pool->watch.extents.count = 0;
    pool->moved_version = ++pool->version;
}

void txs_pool_move(struct txs_binder *binder, struct txs_pool *pool, uint64_t address, uint32_t count)
{
    unlink_pool(binder, pool);
    pool->address = address;
    pool->count = count;
}

void txs_pool_clear(struct txs_binder *binder, struct txs_pool *pool)
{
    unlink_pool(binder, pool);
    free(pool->entries);
    free(pool->cached_bindings);
    free(pool->page_versions);
    free(pool->watch.extents.items);
    pool->entries = NULL;
    pool->cached_bindings = NULL;
    pool->page_versions = NULL;
    pool->allocated = 0;
    pool->watch.extents = (struct txs_extents){0};
}

static struct txs_range addresses(const struct txs_pool *pool, uint32_t count)
{
    return (struct txs_range){pool->address, (uint64_t)count * TXS_DESCRIPTOR_SIZE_B};
}

// Points the watch at the first `count` entries, as they are mapped now.
static enum txs_status locate(struct txs_binder *binder, struct txs_space *space, struct txs_pool *pool,
                              uint32_t count)
{
    TXS_SCOPED struct txs_extents extents = {0};
    uint64_t generation = txs_space_head(space)->generation;
    TXS_TRY(txs_space_translate(space, addresses(pool, count), &extents));
    if (pool->usable &&
        !txs_extents_equal(&extents, 0, &pool->watch.extents, 0, addresses(pool, pool->usable).size_B))
        pool->moved_version = ++pool->version;
    txs_lock(binder->context);
    enum txs_status status = txs_watch_move_locked(binder->ownership, &pool->watch, &extents);
    txs_unlock(binder->context);
    TXS_TRY(status);
    pool->mapping_generation = generation;
    pool->usable = count;
    return TXS_OK;
}

// Drivers write a few headers in most frames, and the cached bindings on all other pages outlast that.
static enum txs_status note_writes_locked(const struct txs_binder *binder, struct txs_pool *pool)
{
    TXS_SCOPED struct txs_spans written = {0};
    pool->version++;
    TXS_TRY(txs_ownership_query_locked(binder->ownership, &pool->watch.extents, pool->current_gen, &written));
    TXS_EACH (span, &written)
        for (uint64_t page = span->extent.offset_B / TXS_GUEST_PAGE_B;
             page * TXS_GUEST_PAGE_B < span->extent.offset_B + span->extent.size_B; page++)
            pool->page_versions[page] = pool->version;
    return TXS_OK;
}

static enum txs_status watch_again(struct txs_binder *binder, struct txs_pool *pool)
{
    struct txs_span span;
    txs_lock(binder->context);
    uint64_t gen = txs_ownership_tick_locked(binder->ownership);
    pool->on_gpu = false;
    TXS_EACH (extent, &pool->watch.extents) {
        txs_ownership_watch_pages_locked(binder->ownership, txs_extent_range(extent));
        pool->on_gpu |= txs_ownership_find_locked(binder->ownership, txs_extent_range(extent), false, &span);
    }
    enum txs_status status = note_writes_locked(binder, pool);
    if (status == TXS_OK)
        status = txs_memory_commit_locked(binder->context->memory);
    txs_unlock(binder->context);
    if (status == TXS_OK)
        pool->current_gen = gen;
    return status;
}

enum txs_status txs_pool_catch_up(struct txs_binder *binder, struct txs_space *space, struct txs_pool *pool)
{
    uint64_t generation = txs_space_head(space)->generation;
    if (pool->mapping_generation != generation &&
        !txs_space_matches(space, addresses(pool, pool->usable), &pool->watch.extents))
        TXS_TRY(locate(binder, space, pool, pool->usable));
    else
        pool->mapping_generation = generation;
    return pool->current_gen < txs_watch_gen(&pool->watch) ? watch_again(binder, pool) : TXS_OK;
}

static enum txs_status allocate(struct txs_pool *pool, uint32_t count)
{
    // Fresh zeroed memory costs nothing until it is touched, however high the index.
    struct txs_pool_entry *entries = calloc(count, sizeof *entries);
    struct txs_cached_binding *cached_bindings = calloc(count, sizeof *cached_bindings);
    uint64_t *page_versions = calloc(txs_div_up32(count, TXS_POOL_PAGE_ENTRIES), sizeof *page_versions);
    if (!entries || !cached_bindings || !page_versions) {
        free(entries);
        free(cached_bindings);
        free(page_versions);
        return TXS_ERR_NO_MEMORY;
    }
    for (uint32_t i = 0; i < pool->allocated; i++)
        if (pool->entries[i].read_version)
            entries[i] = pool->entries[i];
    for (uint32_t page = 0; page * TXS_POOL_PAGE_ENTRIES < pool->allocated; page++)
        page_versions[page] = pool->page_versions[page];
    free(pool->entries);
    free(pool->cached_bindings);
    free(pool->page_versions);
    pool->entries = entries;
    pool->cached_bindings = cached_bindings;
    pool->page_versions = page_versions;
    pool->allocated = count;
    return TXS_OK;
}

// Only the part of a pool that is in use is watched: its stated size is often just the largest possible.
static enum txs_status grow(struct txs_binder *binder, struct txs_space *space, struct txs_pool *pool,
                            uint32_t index)
{
    uint32_t count =
        txs_min32((uint32_t)txs_round_up(index + 1 + index / 4, TXS_POOL_PAGE_ENTRIES), pool->count);
    if (count > pool->allocated)
        TXS_TRY(allocate(pool, count));
    TXS_TRY(locate(binder, space, pool, count));
    return watch_again(binder, pool);
}

static enum txs_status read_bytes(struct txs_binder *binder, const struct txs_pool *pool, uint32_t index,
                                  uint8_t *bytes)
{
    uint64_t offset_B = (uint64_t)index * TXS_DESCRIPTOR_SIZE_B;
    struct txs_extent extent = txs_extents_at(&pool->watch.extents, offset_B);
    if (pool->on_gpu || binder->context->params.callbacks.make_current || binder->context->observer ||
        extent.address == TXS_UNMAPPED || extent.size_B < TXS_DESCRIPTOR_SIZE_B) {
        struct txs_surface surface =
            txs_linear_surface(&pool->watch.extents, offset_B, TXS_DESCRIPTOR_SIZE_B);
        return txs_transfer_to_rows(binder->transfer, bytes, TXS_DESCRIPTOR_SIZE_B, &surface);
    }
    TXS_TRY(txs_guest_enter(binder->context));
    memcpy(bytes, binder->context->guest + extent.address, TXS_DESCRIPTOR_SIZE_B);
    txs_guest_leave(binder->context);
    return TXS_OK;
}

enum txs_status txs_pool_read(struct txs_binder *binder, struct txs_space *space, struct txs_pool *pool,
                              uint32_t index)
{
    if (txs_pool_is_unbound(pool, index))
        return TXS_ERR_INDEX;
    if (index >= pool->count)
        return txs_fail(binder->context->log, TXS_ERR_INDEX, "entry %u of a pool of %u", index, pool->count);
    if (index >= pool->usable)
        TXS_TRY(grow(binder, space, pool, index));
    uint8_t bytes[TXS_DESCRIPTOR_SIZE_B];
    TXS_TRY(read_bytes(binder, pool, index, bytes));

    struct txs_pool_entry *entry = &pool->entries[index];
    if (memcmp(entry->bytes, bytes, sizeof bytes) != 0) {
        *entry = (struct txs_pool_entry){0};
        memcpy(entry->bytes, bytes, sizeof bytes);
    }
    if (entry->read_version < pool->moved_version)
        entry->changed_version = pool->version;
    entry->read_version = pool->version;
    return TXS_OK;
}
