#include "gpu/texture/device/fence.h"

enum txs_status txs_issue_barrier(struct txs_device *device)
{
    TXS_TRY(device->backend.ops.barrier(device->backend.user));
    device->stores_pending = device->has_unordered_draw = device->owes_barrier = false;
    return TXS_OK;
}

enum txs_status txs_request_barrier(struct txs_device *device)
{
    device->owes_barrier = true;
    return device->stores_pending || device->has_unordered_draw ? txs_issue_barrier(device) : TXS_OK;
}

enum txs_status txs_begin_unordered_draw(struct txs_device *device)
{
    TXS_TRY(device->owes_barrier ? txs_issue_barrier(device) : TXS_OK);
    device->has_unordered_draw = true;
    return TXS_OK;
}

enum txs_status txs_stall_until(struct txs_device *device, uint64_t number, enum txs_stall_cause cause,
                                uint64_t address)
{
    TXS_TRY(txs_fence_up_to(device, number));
    uint64_t start_ns = txs_now_ns();
    enum txs_status status = txs_timeline_reach(&device->context->timeline, TXS_QUEUE_MAIN, number,
                                                device->context->params.timeout_ns);
    uint64_t duration_ns = txs_now_ns() - start_ns;
    txs_lock(device->context);
    device->last_stall = (struct txs_stall){.cause = cause, .address = address, .duration_ns = duration_ns};
    txs_unlock(device->context);
    if (status == TXS_ERR_TIMEOUT)
        txs_fail(device->context->log, status, "the host GPU has not answered for %.1f s",
                 (double)duration_ns / 1e9);
    return status;
}
