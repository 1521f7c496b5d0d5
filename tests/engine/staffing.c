// The tiling threads help only where they pay, on made-up machines whose times are known.
#include "support/staffing.h"

#include <criterion/criterion.h>

#define MOST_HELPERS 3U
#define ALONE_NS 120000U
#define JOBS 1000U

struct tally {
    uint32_t jobs[MOST_HELPERS + 1]; // So many have had each number of helpers.
    uint64_t cpu_ns;
};

// On the machine, no more than `useful` threads make a job faster. Every `upset`th job is interrupted.
static struct tally run_jobs(struct txs_staffing *staffing, uint32_t useful, uint32_t upset)
{
    struct tally tally = {0};
    for (uint32_t job = 1; job <= JOBS; job++) {
        uint32_t helpers = txs_staffing_choose(staffing, MOST_HELPERS);
        cr_assert_leq(helpers, MOST_HELPERS);
        uint64_t cost_ns = ALONE_NS * (helpers + 1) / txs_min32(helpers + 1, useful);
        txs_staffing_learn(staffing, helpers, upset && job % upset == 0 ? 10 * cost_ns : cost_ns);
        tally.jobs[helpers]++;
        tally.cpu_ns += cost_ns;
    }
    return tally;
}

Test(staffing, threads_that_pay_get_nearly_every_job_and_the_first)
{
    struct txs_staffing staffing = {0};
    cr_assert_eq(txs_staffing_choose(&(struct txs_staffing){0}, MOST_HELPERS), MOST_HELPERS);
    cr_assert_geq(run_jobs(&staffing, 4, 0).jobs[MOST_HELPERS], JOBS * 99 / 100);
}

Test(staffing, threads_that_gain_nothing_cost_next_to_nothing)
{
    struct txs_staffing staffing = {0};
    cr_assert_leq(run_jobs(&staffing, 1, 0).cpu_ns, (uint64_t)JOBS * ALONE_NS * 104 / 100);
}

Test(staffing, the_last_helper_goes_if_two_threads_fill_the_bus)
{
    struct txs_staffing staffing = {0};
    struct tally tally = run_jobs(&staffing, 2, 0);
    cr_assert_leq(tally.jobs[MOST_HELPERS], JOBS / 50);
    cr_assert_leq(tally.jobs[0], JOBS / 50);
}

Test(staffing, helpers_come_back_when_cores_are_free_again)
{
    struct txs_staffing staffing = {0};
    run_jobs(&staffing, 1, 0);
    run_jobs(&staffing, 4, 0);
    cr_assert_geq(run_jobs(&staffing, 4, 0).jobs[MOST_HELPERS], JOBS * 99 / 100);
}

Test(staffing, interruptions_change_neither_verdict)
{
    for (uint32_t upset = 3; upset < 20; upset++) {
        cr_assert_geq(run_jobs(&(struct txs_staffing){0}, 4, upset).jobs[MOST_HELPERS], JOBS * 99 / 100);
        cr_assert_geq(run_jobs(&(struct txs_staffing){0}, 1, upset).jobs[0], JOBS * 9 / 10, "every %u",
                      upset);
    }
}
