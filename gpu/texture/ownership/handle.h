// A texture group has a handle for each slice. The handle holds the slice's modified flag and its sync
// numbers, and handle.c alone changes them. The state lock guards all fields. The GPU thread reads `written`
// and `whole_gen` without it, since no other thread changes those.
#pragma once

#include <texsync/base.h>

// This is one write, as the ownership's clock and the host GPU's timeline count it.
struct txs_write_mark {
    uint64_t gen;
    uint64_t sync_number;
};

struct txs_handle {
    struct txs_watch *watch; // This is the watch of its group.
    uint64_t owned_B;
    // A slice that has been written back whole owns nothing, but its runs stay where they are, dormant, until
    // another write cuts them. This is their size. The next draw to the slice then need not list them again.
    uint64_t dormant_B;
    uint64_t whole_gen; // None of its runs counts as older than this, so a rewrite need not visit them.
    // These are its latest write, the latest that has been signalled, and the latest that has been flushed.
    struct txs_write_mark written;
    struct txs_write_mark signalled;
    struct txs_write_mark flushed;
    // Nothing has read or overwritten its bytes since it wrote them, so a second write need not notify
    // anyone. This is read without the lock.
    _Atomic bool exclusive;
};

// The modified flag is set while the host GPU holds the only current copy of some bytes.
static inline bool txs_handle_is_modified(const struct txs_handle *handle)
{
    return handle->owned_B != 0;
}

// Says whether a guest access to the handle's bytes must flush them first.
static inline bool txs_handle_needs_flush(const struct txs_handle *handle)
{
    return handle->signalled.gen > handle->flushed.gen;
}

// These two set the modified flag, and clear it when no byte is left.
void txs_handle_gain_locked(struct txs_handle *handle, uint64_t size_B);
void txs_handle_lose_locked(struct txs_handle *handle, uint64_t size_B);

// These two make all its runs dormant, and its own again.
void txs_handle_mark_dormant_locked(struct txs_handle *handle);
void txs_handle_wake_locked(struct txs_handle *handle);

// `covers_all` says that the latest write has reached every byte that the handle owns.
void txs_handle_mark_written_locked(struct txs_handle *handle, struct txs_write_mark write, bool covers_all);
void txs_handle_mark_signalled_locked(struct txs_handle *handle, bool covers_all);
void txs_handle_mark_flushed_locked(struct txs_handle *handle);

// A reload into an unsignalled slice must pass before the slice is read, so it takes over the write's number.
void txs_handle_mark_reloaded_locked(struct txs_handle *handle, uint64_t sync_number);
