// A plan says where each byte of a surface is now. It is the first half of every transfer.
// Thread: GPU, with no lock held. A plan lasts until a group is created or evicted.
#ifndef TXS_TEXTURE_PLAN_H
#define TXS_TEXTURE_PLAN_H

#include "gpu/texture/transfer.h"

// A slice that owns some of the bytes.
struct txs_source {
    struct txs_slice *slice;
    struct txs_rect rect; // Around them.
    const struct txs_span *spans;
    uint32_t span_count;
    struct txs_readback *readback; // Once it has been asked for.
};

// Bytes of which the host's buffer cache has a newer copy than guest memory.
struct txs_supply {
    struct txs_extent extent;
    struct txs_host_buffer buffer;
};

struct txs_plan {
    struct txs_surface surface;
    struct txs_window window;
    struct txs_extents footprint;
    struct txs_extents in_memory; // With the holes.
    struct txs_spans owned;       // By owner.
    struct {
        TXS_ARRAY(struct txs_source);
    } sources;
    struct {
        TXS_ARRAY(struct txs_supply);
    } supplies;
};

// Destroy it even after a failure.
enum txs_status txs_plan_make(struct txs_cache *cache, const struct txs_surface *surface,
                              struct txs_plan *plan);
void txs_plan_destroy(struct txs_cache *cache, struct txs_plan *plan);

// Whether guest memory has every byte that is no hole.
static inline bool txs_plan_is_in_memory(const struct txs_plan *plan)
{
    return !plan->sources.count && !plan->supplies.count;
}

// The window's bytes, if they are all in guest memory and in one piece; else NULL.
const uint8_t *txs_plan_guest_bytes(const struct txs_cache *cache, const struct txs_plan *plan);

// Whether one slice owns all the bytes, each the same distance further on in its plane than in the surface's.
bool txs_plan_shift(const struct txs_plan *plan, uint64_t *shift_B);

// The patch that holds exactly the surface, if there is one.
bool txs_plan_as_patch(const struct txs_plan *plan, struct txs_patch *patch);

enum txs_whereabouts txs_plan_whereabouts(const struct txs_cache *cache, const struct txs_plan *plan);

// Whether the byte route of a group runs on the GPU.
static inline bool txs_has_device_route(const struct txs_cache *cache, const struct txs_group *group)
{
    return txs_uses(cache, TXS_SHORTCUT_DEVICE_ROUTE) && group->storage &&
           group->traits.flags & TXS_STORAGE_DEVICE_ROUTE;
}

// The two halves of the byte route that gather the bytes into a window in the guest's layout. The first
// blocks if some are on the GPU. Neither writes outside the footprint.
enum txs_status txs_gather_on_cpu(struct txs_cache *cache, struct txs_plan *plan, uint8_t *window_bytes);
enum txs_status txs_gather_into_buffer(struct txs_cache *cache, struct txs_plan *plan, txs_object buffer,
                                       uint64_t offset_B);

// The first, untiled.
enum txs_status txs_gather_rows(struct txs_cache *cache, struct txs_plan *plan, uint8_t *rows,
                                int64_t pitch_B);

// Just the bytes that the host supplies.
enum txs_status txs_gather_supplies(struct txs_cache *cache, const struct txs_plan *plan, txs_object buffer,
                                    uint64_t offset_B);

// All of them, into a device buffer of its own choosing. The caller releases `staging`, even after a failure.
enum txs_status txs_gather_on_device(struct txs_cache *cache, struct txs_plan *plan,
                                     struct txs_staging *staging, struct txs_buffer_place *place);

#endif
