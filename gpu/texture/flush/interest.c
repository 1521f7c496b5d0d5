#include "gpu/texture/flush/interest.h"

#include "gpu/texture/flush/flush.h"

// A slice that the guest has read is prefetched at this many of its next signals.
#define PREFETCHED_SIGNALS 3

// A trial costs a guest that does read everything a few more faults.
#define PREFETCHES_PER_TRIAL 32U

void txs_interest_note_locked(struct txs_slice *slice, struct txs_rect rect)
{
    uint16_t signals = atomic_exchange(&slice->unread_signals, 0);
    if (signals)
        slice->signals_before_read = signals;
    // What was read before the last signal may have been the guest's last look at it. If that counted, reads
    // that wander would widen the interest to the whole slice.
    uint64_t known_B = signals ? 0 : txs_rect_size_B(slice->interest);
    struct txs_rect both = txs_rect_union(slice->interest, rect);
    bool joins = txs_rect_size_B(both) <= 2 * (known_B + txs_rect_size_B(rect)) + TXS_FLUSH_COST_B;
    if (!joins && txs_rect_size_B(rect) <= known_B)
        return;
    slice->interest = joins ? both : rect;
    bool wanders = signals && !joins;
    slice->interest_signals =
        !wanders && txs_rect_size_B(slice->interest) <= 2 * TXS_LARGEST_READBACK_B ? PREFETCHED_SIGNALS : 0;
}

struct txs_rect txs_interest_spend_locked(struct txs_slice *slice)
{
    // A read may have ended the interest since the GPU thread, without the lock, found it due.
    slice->interest_signals -= slice->interest_signals != 0;
    slice->prefetches = (slice->prefetches + 1) % PREFETCHES_PER_TRIAL;
    return slice->interest;
}

bool txs_interest_is_on_trial_locked(const struct txs_slice *slice)
{
    return slice->prefetches == PREFETCHES_PER_TRIAL - 1 && slice->group->size_B > TXS_FLUSH_COST_B;
}
