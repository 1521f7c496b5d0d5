#include "support/staffing.h"

// Helpers pay if all the threads together take at most this share of the time that the caller would alone.
#define MOST_COST_PERCENT 130U

// With so many strikes, later jobs get one helper less.
#define MOST_STRIKES 2U

// A trial runs a job alone, and lets the next ones have one more helper. The first comes once buffers are
// warm, and the gaps then grow up to a limit. They are uneven, so that trials meet different jobs of a frame.
#define FIRST_TRIAL 3U
#define GAP_FACTOR 3U
#define LONGEST_GAP 251U

uint32_t txs_staffing_choose(struct txs_staffing *staffing, uint32_t most)
{
    if (++staffing->jobs < txs_max64(staffing->next_trial, FIRST_TRIAL))
        return staffing->thread_limit ? txs_min32(most, staffing->thread_limit - 1) : most;
    staffing->next_trial = staffing->jobs + txs_min64(staffing->jobs * GAP_FACTOR + 1, LONGEST_GAP);
    staffing->thread_limit += staffing->thread_limit != 0;
    return 0;
}

void txs_staffing_learn(struct txs_staffing *staffing, uint32_t helpers, uint64_t mib_ns)
{
    if (!helpers) {
        // An interruption only ever makes a job slower, so the estimate is quick to fall and slow to rise.
        uint64_t limit_ns = staffing->alone_ns ? staffing->alone_ns + staffing->alone_ns / 4 : UINT64_MAX;
        staffing->alone_ns = txs_min64(mib_ns, limit_ns);
    } else if (!staffing->alone_ns || mib_ns * 100 <= staffing->alone_ns * MOST_COST_PERCENT) {
        staffing->strikes -= staffing->strikes != 0;
    } else if (++staffing->strikes == MOST_STRIKES) {
        staffing->strikes = 0;
        staffing->thread_limit = helpers;
    }
}
