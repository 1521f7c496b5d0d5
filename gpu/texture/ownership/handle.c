#include "gpu/texture/ownership/handle.h"

#include "gpu/texture/ownership/watch.h"

void txs_handle_gain_locked(struct txs_handle *handle, uint64_t size_B)
{
    assert(!handle->dormant_B);
    handle->owned_B += size_B;
    handle->watch->owned_B += size_B;
}

void txs_handle_lose_locked(struct txs_handle *handle, uint64_t size_B)
{
    assert(size_B <= handle->owned_B);
    handle->owned_B -= size_B;
    handle->watch->owned_B -= size_B;
}

void txs_handle_mark_dormant_locked(struct txs_handle *handle)
{
    handle->dormant_B = handle->owned_B;
    txs_handle_lose_locked(handle, handle->owned_B);
    txs_handle_mark_flushed_locked(handle);
    atomic_store_explicit(&handle->exclusive, false, memory_order_relaxed);
}

void txs_handle_wake_locked(struct txs_handle *handle)
{
    uint64_t size_B = handle->dormant_B;
    handle->dormant_B = 0;
    txs_handle_gain_locked(handle, size_B);
}

void txs_handle_mark_written_locked(struct txs_handle *handle, struct txs_write_mark write, bool covers_all)
{
    assert(txs_holds_state_lock && write.gen > handle->written.gen &&
           write.sync_number >= handle->written.sync_number);
    handle->written = write;
    if (covers_all)
        handle->whole_gen = write.gen;
}

void txs_handle_mark_signalled_locked(struct txs_handle *handle, bool covers_all)
{
    assert(txs_holds_state_lock && handle->written.gen > handle->signalled.gen);
    handle->signalled = handle->written;
    if (covers_all)
        handle->whole_gen = handle->written.gen;
}

void txs_handle_mark_flushed_locked(struct txs_handle *handle)
{
    assert(txs_holds_state_lock);
    handle->flushed = handle->signalled;
}

void txs_handle_mark_reloaded_locked(struct txs_handle *handle, uint64_t sync_number)
{
    assert(txs_holds_state_lock && handle->written.gen > handle->signalled.gen);
    handle->written.sync_number = sync_number;
}
