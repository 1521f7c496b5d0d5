#include "gpu/texture/refresh.h"

#define BATCH_B (8 * TXS_MIB)
#define SMALL_GROUP_B (256 * TXS_KIB)
#define NEIGHBOURHOOD_CHUNKS 32

static void watch_pages(struct txs_cache *cache, struct txs_range range)
{
    txs_ownership_watch_pages(&cache->ownership, range);
}

void txs_slice_watch(struct txs_cache *cache, const struct txs_slice *slice)
{
    struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    txs_surface_visit(&surface, watch_pages, cache);
}

static bool continues(struct txs_rect upper, struct txs_rect lower)
{
    return upper.x_B == lower.x_B && upper.width_B == lower.width_B &&
           upper.y_el + upper.height_el == lower.y_el;
}

enum txs_status txs_rects_append(struct txs_rects *rects, struct txs_rect rect)
{
    if (!rects->count || !continues(rects->items[rects->count - 1], rect))
        return TXS_PUSH(rects, rect);
    rects->items[rects->count - 1].height_el += rect.height_el;
    return TXS_OK;
}

// What reloading keeps from slice to slice.
struct lists {
    struct txs_extents footprint;
    struct txs_spans spans;
    struct txs_rects stale;
    struct txs_rects changed;
    // Neighbouring slices that wait to be loaded whole, together.
    struct txs_slice *batch;
    uint32_t batch_count;
};

// One rectangle for each band that has lost bytes, and those joined that line up.
static enum txs_status bound_losses(const struct txs_slice *slice, const struct txs_spans *spans,
                                    struct txs_rects *rects)
{
    // A write leaves texels in the holes, which must read as zero again.
    bool holes_lost = slice->write_gen > slice->current_gen;
    struct txs_rect pending = {0};
    TXS_EACH (span, spans) {
        if (txs_span_is_home(span, slice) || (span->extent.address == TXS_UNMAPPED && !holes_lost))
            continue;
        struct txs_rect rect = txs_plane_bounds(
            txs_slice_plane(slice), (struct txs_range){span->extent.offset_B, span->extent.size_B},
            slice->group->el_size_B);
        if (pending.height_el && rect.y_el >= pending.y_el + pending.height_el) {
            TXS_TRY(txs_rects_append(rects, pending));
            pending.height_el = 0;
        }
        pending = txs_rect_union(pending, rect);
    }
    return pending.height_el ? txs_rects_append(rects, pending) : TXS_OK;
}

static enum txs_status find_stale(struct txs_cache *cache, struct txs_slice *slice, struct lists *lists)
{
    struct txs_surface surface = txs_slice_surface(slice, txs_slice_rect(slice));
    if (!slice->current_gen || txs_rect_contains(slice->moved, surface.rect))
        return TXS_PUSH(&lists->stale, surface.rect);
    TXS_TRY(txs_surface_footprint(&surface, &lists->footprint));
    txs_lock(cache);
    enum txs_status status =
        txs_ownership_query(&cache->ownership, &lists->footprint, slice->current_gen, &lists->spans);
    txs_unlock(cache);
    TXS_TRY(status);
    TXS_TRY(bound_losses(slice, &lists->spans, &lists->stale));
    if (slice->moved.height_el)
        TXS_TRY(TXS_PUSH(&lists->stale, slice->moved));
    if (lists->stale.count && !txs_uses(cache, TXS_SHORTCUT_PARTIAL)) {
        lists->stale.items[0] = surface.rect;
        lists->stale.count = 1;
    }
    return TXS_OK;
}

static enum txs_status load_rects(struct txs_cache *cache, struct txs_slice *slice,
                                  const struct txs_rects *rects)
{
    TXS_EACH (rect, rects) {
        struct txs_surface surface = txs_slice_surface(slice, *rect);
        TXS_TRY(txs_transfer_to_patch(cache, (struct txs_patch){slice, *rect}, &surface));
    }
    return TXS_OK;
}

// The worker may read a modified slice at any time after its signal, so a reload into it is fenced like a
// draw.
static enum txs_status load_modified(struct txs_cache *cache, struct txs_slice *slice,
                                     const struct txs_rects *rects)
{
    struct txs_group *group = slice->group;
    txs_lock(cache);
    bool due = slice->owner.owned_B && txs_owner_is_due(&slice->owner);
    uint64_t before = group->reloaded;
    group->reloaded = due ? TXS_RELOADING : before;
    txs_unlock(cache);

    enum txs_status status = load_rects(cache, slice, rects);
    enum txs_status fenced = due ? txs_cache_fence(cache) : TXS_OK;

    txs_lock(cache);
    group->reloaded = due ? cache->timeline.closed : before;
    if (!due && txs_slice_is_unsignalled(cache, slice))
        slice->owner.written = cache->latest_write = txs_timeline_open(&cache->timeline);
    txs_unlock(cache);
    return status == TXS_OK ? fenced : status;
}

static enum txs_status load_batch(struct txs_cache *cache, struct lists *lists)
{
    uint32_t count = lists->batch_count;
    lists->batch_count = 0;
    return count ? txs_transfer_to_slices(cache, lists->batch, count) : TXS_OK;
}

static enum txs_status add_to_batch(struct txs_cache *cache, struct txs_slice *slice, struct lists *lists)
{
    if (!slice->index || (lists->batch_count && slice != lists->batch + lists->batch_count) ||
        (lists->batch_count + 1) * txs_rect_size_B(txs_slice_rect(slice)) > BATCH_B)
        TXS_TRY(load_batch(cache, lists));
    if (!lists->batch_count++)
        lists->batch = slice;
    return TXS_OK;
}

static enum txs_status reload(struct txs_cache *cache, struct txs_slice *slice, struct lists *lists)
{
    lists->spans.count = lists->stale.count = lists->changed.count = 0;
    TXS_TRY(find_stale(cache, slice, lists));
    TXS_EACH (rect, &lists->stale)
        TXS_TRY(txs_hashes_filter(cache, slice, *rect, &lists->changed));
    if (!lists->changed.count)
        return TXS_OK;
    if (slice->write_gen)
        return load_modified(cache, slice, &lists->changed);
    if (txs_rect_contains(lists->changed.items[0], txs_slice_rect(slice)))
        return add_to_batch(cache, slice, lists);
    return load_rects(cache, slice, &lists->changed);
}

// Guests rewrite small textures in batches, and changing protection costs more than loading one. So close, in
// the same request, those nearby that have been written and that the last frame used. State lock held.
static void watch_neighbours(struct txs_cache *cache, const struct txs_group *group)
{
    if (group->size_B > SMALL_GROUP_B || cache->frame < 2 ||
        !txs_watch_has_open_pages(&cache->ownership, &group->watch))
        return;
    uint64_t first = txs_round_down(group->watch.links->chunk, NEIGHBOURHOOD_CHUNKS);
    for (uint64_t chunk = first;
         chunk < txs_min64(first + NEIGHBOURHOOD_CHUNKS, cache->ownership.chunk_count); chunk++) {
        for (const struct txs_link *link = txs_ownership_links(&cache->ownership, chunk); link;
             link = link->next) {
            const struct txs_group *other = txs_group_of(link);
            if (!other || other->size_B > SMALL_GROUP_B || other->watch.memory_gen <= other->loaded_gen ||
                other->watch.pulse->used_tick < cache->frame_ticks[1])
                continue;
            TXS_EACH (extent, &other->watch.extents)
                watch_pages(cache, txs_extent_range(extent));
        }
    }
}

// Reloads `first` and the slices after it that are older than `needed_gen`.
static enum txs_status reload_from(struct txs_cache *cache, const struct txs_subresource *range,
                                   struct txs_slice *first, uint64_t needed_gen)
{
    // The pages close before their bytes are read, so a store is either seen or makes the slice stale again.
    txs_lock(cache);
    uint64_t gen = ++cache->ownership.clock;
    if (first->current_gen)
        watch_neighbours(cache, range->group);
    for (const struct txs_slice *slice = first; slice; slice = txs_next_slice(range, slice))
        if (slice->current_gen < needed_gen)
            txs_slice_watch(cache, slice);
    enum txs_status status = txs_memory_commit(cache->params.memory);
    txs_unlock(cache);
    txs_count(cache, TXS_COUNT_PAGE_TESTS, 1);

    struct lists lists = {0};
    for (struct txs_slice *slice = first; slice && status == TXS_OK; slice = txs_next_slice(range, slice))
        if (slice->current_gen < needed_gen)
            status = reload(cache, slice, &lists);
    if (status == TXS_OK)
        status = load_batch(cache, &lists);
    for (struct txs_slice *slice = first; slice; slice = txs_next_slice(range, slice)) {
        if (slice->current_gen >= needed_gen)
            continue;
        // A store between hashing and loading would leave a hash of other bytes than the slice holds.
        if (status != TXS_OK || txs_watch_gen(&range->group->watch) > gen)
            txs_hashes_forget(slice);
        if (status == TXS_OK) {
            slice->current_gen = range->group->loaded_gen = gen;
            slice->moved = (struct txs_rect){0};
        }
    }
    free(lists.footprint.items);
    free(lists.spans.items);
    free(lists.stale.items);
    free(lists.changed.items);
    return status;
}

enum txs_status txs_refresh(struct txs_cache *cache, const struct txs_subresource *range, uint64_t *gen)
{
    uint64_t needed_gen = txs_max64(txs_watch_gen(&range->group->watch), 1);
    struct txs_slice *slice = txs_next_slice(range, NULL);
    while (slice && slice->current_gen >= needed_gen)
        slice = txs_next_slice(range, slice);
    enum txs_status status = slice ? reload_from(cache, range, slice, needed_gen) : TXS_OK;
    if (gen)
        *gen = status == TXS_OK ? needed_gen : 0;
    return status;
}
