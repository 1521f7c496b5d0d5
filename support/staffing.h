// Learns how many helpers pay for one class of jobs. That depends on the machine: two threads on one core, or
// on a saturated memory bus, take twice the CPU time and finish no sooner. The guest needs those cores.
#pragma once

#include "support/base.h"

// All zeros is the state at the start, in which a job gets every helper that it can use.
struct txs_staffing {
    uint64_t jobs;
    uint64_t next_trial;   // The job of this number runs alone.
    uint64_t alone_ns;     // A MiB takes so long without helpers. It is zero until the first trial.
    uint32_t thread_limit; // This counts the caller. Zero means that there is none.
    uint32_t strikes;      // Helpers that do not pay raise this, and those that do lower it.
};

// Returns how many helpers the next job gets, of the `most` that it could use.
uint32_t txs_staffing_choose(struct txs_staffing *staffing, uint32_t most);

// Takes the time that all threads together have spent on each MiB of this job.
void txs_staffing_learn(struct txs_staffing *staffing, uint32_t helpers, uint64_t mib_ns);
