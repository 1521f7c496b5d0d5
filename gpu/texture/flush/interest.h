// A slice's interest is the rectangle of it that the guest has been reading, which its next signals prefetch.
#pragma once

#include "gpu/texture/group/group.h"

// A small flush costs about as much as reading this much more would.
#define TXS_FLUSH_COST_B (256 * TXS_KIB)

// Takes a rectangle that is being written back for a guest's read.
void txs_interest_note_locked(struct txs_slice *slice, struct txs_rect rect);

// Thread: GPU. A real driver signals many times while it draws one image. So if the guest last read a slice
// after n signals, prefetching starts at the nth.
static inline bool txs_interest_is_due(const struct txs_slice *slice)
{
    return atomic_load_explicit(&slice->interest_signals, memory_order_relaxed) &&
           slice->unread_signals + 1 >= slice->signals_before_read;
}

// Thread: GPU. Counts a signal at which the interest is due, and returns what to prefetch.
struct txs_rect txs_interest_spend_locked(struct txs_slice *slice);

// The first read of a prefetch gets all of it, so no fault shows whether the guest still needs the rest. Now
// and then this returns true, and reads then get no more than they would without the prefetch.
bool txs_interest_is_on_trial_locked(const struct txs_slice *slice);
