// What a slice remembers of the guest's reads, in orders that only a race between threads gives.
#include "gpu/texture/flush/interest.h"

#include <criterion/criterion.h>

Test(interest, a_read_may_end_it_while_a_signal_is_about_to_prefetch)
{
    struct txs_slice slice = {.unread_signals = 1};
    txs_interest_note_locked(&slice, (struct txs_rect){0, 0, 64, 64});
    slice.unread_signals = 1;
    cr_assert(txs_interest_is_due(&slice));
    txs_interest_note_locked(&slice, (struct txs_rect){4096, 1024, 64, 64});
    txs_interest_spend_locked(&slice);
    slice.unread_signals = 1;
    cr_assert_not(txs_interest_is_due(&slice));
}
