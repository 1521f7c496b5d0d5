// A plan says where each byte of a surface is now. It is the first half of every transfer, and it lasts until
// a group is created or evicted. Thread: GPU.
#pragma once

#include "gpu/texture/flush/readback.h"
#include "gpu/texture/group/slice.h"
#include "gpu/texture/transfer/state.h"

enum txs_location {
    TXS_IN_MEMORY,          // All bytes are in guest memory, or in holes.
    TXS_GPU_DIRECT,         // Some are on the GPU, and reach a device buffer without a readback.
    TXS_GPU_NEEDS_READBACK, // Some are on the GPU, and need a readback unless an image copy serves.
};

// A source is a slice that owns some of the bytes, within `rect`.
struct txs_source {
    struct txs_slice *slice;
    struct txs_rect rect;
    const struct txs_span *spans;
    uint32_t span_count;
    struct txs_readback *readback;
};

// The host's buffer cache has a newer copy of these bytes than guest memory.
struct txs_buffer_source {
    struct txs_extent extent;
    struct txs_host_buffer buffer;
};

struct txs_plan {
    struct txs_transfer *transfer;
    struct txs_surface surface;
    struct txs_window window;
    // Guest memory, or one intact slice, has all the bytes. Until txs_plan_itemize, the footprint is empty,
    // and the only span is the whole window or the slice's first byte.
    bool is_outline;
    struct txs_extents footprint;
    struct txs_extents in_memory; // These include the holes.
    struct txs_spans owned;       // These are sorted by owner.
    struct {
        TXS_ARRAY(struct txs_source);
    } sources;
    struct {
        TXS_ARRAY(struct txs_buffer_source);
    } in_buffers;
};

// Declare a plan as TXS_SCOPED_PLAN and make it at once. It is then destroyed with its scope.
#define TXS_SCOPED_PLAN __attribute__((cleanup(txs_plan_destroy))) struct txs_plan
enum txs_status txs_plan_make(struct txs_transfer *transfer, const struct txs_surface *surface,
                              struct txs_plan *plan);
void txs_plan_destroy(struct txs_plan *plan);

// Says whether a slice owns any byte of a surface's window, padding included. It needs no plan.
bool txs_window_has_owner(struct txs_transfer *transfer, const struct txs_surface *surface);

// Lists all the spans of a plan, for a gather that moves them one by one.
enum txs_status txs_plan_itemize(struct txs_plan *plan);

// Says whether guest memory has every byte that is no hole.
static inline bool txs_plan_is_in_memory(const struct txs_plan *plan)
{
    return !plan->sources.count && !plan->in_buffers.count;
}

static inline bool txs_plan_is_unmapped(const struct txs_plan *plan)
{
    return txs_plan_is_in_memory(plan) && !txs_extents_hull(&plan->in_memory).size_B;
}

// Returns the window's bytes if they are all in guest memory and in one piece, or else NULL.
const uint8_t *txs_plan_guest_bytes(const struct txs_transfer *transfer, const struct txs_plan *plan);

// Says whether one slice owns all the bytes, each the same distance further on in its plane than in the
// surface's.
bool txs_plan_shift(const struct txs_plan *plan, uint64_t *shift_B);

// Finds the patch that holds exactly the surface, if there is one.
bool txs_plan_as_patch(const struct txs_plan *plan, struct txs_patch *patch);

enum txs_location txs_plan_location(const struct txs_transfer *transfer, const struct txs_plan *plan);

// Says whether the byte route of a group runs on the GPU.
static inline bool txs_has_device_route(const struct txs_transfer *transfer, const struct txs_group *group)
{
    return txs_uses(transfer->context, TXS_SHORTCUT_DEVICE_ROUTE) && group->storage &&
           group->traits.flags & TXS_STORAGE_DEVICE_ROUTE;
}

// Gathers just the bytes that lie in the host's buffers.
enum txs_status txs_gather_buffers(struct txs_transfer *transfer, const struct txs_plan *plan,
                                   txs_object buffer, uint64_t offset_B);
