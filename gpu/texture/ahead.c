#include "gpu/texture/ahead.h"

#define SMALL_GROUP_B (256 * TXS_KIB)
#define NEIGHBOURHOOD_CHUNKS 32

// Whether a group that the present draw has not asked for will probably need a reload in this frame.
static bool is_worth_loading_ahead(const struct txs_cache *cache, const struct txs_group *group)
{
    return group->size_B <= SMALL_GROUP_B && group->views && !group->rendered &&
           group->watch.memory_gen > group->loaded_gen && group->watch.overlap_gen <= group->loaded_gen &&
           group->watch.pulse->used_tick >= cache->frame_ticks[1] &&
           group->ahead_frame != (uint16_t)cache->frame;
}

enum txs_status txs_list_ahead(struct txs_cache *cache, struct txs_group *group, struct txs_slices *slices)
{
    if (!txs_uses(cache, TXS_SHORTCUT_LOAD_AHEAD) || cache->frame < 2 ||
        !is_worth_loading_ahead(cache, group) || !txs_watch_has_open_pages(&cache->ownership, &group->watch))
        return TXS_OK;
    group->ahead_frame = (uint16_t)cache->frame;
    uint64_t first = txs_round_down(group->watch.links->chunk, NEIGHBOURHOOD_CHUNKS);
    uint64_t end = txs_min64(first + NEIGHBOURHOOD_CHUNKS, cache->ownership.chunk_count);
    for (uint64_t chunk = first; chunk < end; chunk++) {
        for (const struct txs_link *link = txs_ownership_links(&cache->ownership, chunk); link;
             link = link->next) {
            struct txs_group *other = txs_group_of(link);
            if (!other || !is_worth_loading_ahead(cache, other))
                continue;
            other->ahead_frame = (uint16_t)cache->frame;
            for (struct txs_slice *slice = other->slices; slice < other->slices + other->slice_count; slice++)
                if (slice->current_gen)
                    TXS_TRY(TXS_PUSH(slices, slice));
        }
    }
    return TXS_OK;
}
