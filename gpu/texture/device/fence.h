// The GPU thread orders its own work on the host GPU, and sometimes waits for it.
#pragma once

#include "gpu/texture/device/device.h"

// Makes the fence for a sync number, if that is still open.
static inline enum txs_status txs_fence_up_to(struct txs_device *device, uint64_t number)
{
    return number > device->context->timeline.closed ? txs_timeline_close(&device->context->timeline, number)
                                                     : TXS_OK;
}

// Waits for a sync number, and records why.
enum txs_status txs_stall_until(struct txs_device *device, uint64_t number, enum txs_stall_cause cause,
                                uint64_t address);

// Says that the next commands need a barrier, because the host is about to store to images.
static inline void txs_note_image_stores(struct txs_device *device)
{
    device->stores_pending = true;
}

enum txs_status txs_issue_barrier(struct txs_device *device);

// The host GPU orders draws by itself, except those that have images or sample their own target. So the
// guest's barrier is issued only after such a draw, or else put off until the next one begins.
enum txs_status txs_request_barrier(struct txs_device *device);
enum txs_status txs_begin_unordered_draw(struct txs_device *device);

static inline enum txs_status txs_await_image_stores(struct txs_device *device)
{
    return device->stores_pending ? txs_issue_barrier(device) : TXS_OK;
}
