// Sync numbers, syncpoints, and the actions that wait for them.
#include "scene.h"

#include <semaphore.h>

#define TARGET rgba8(0, 64, 64)
#define BRIEFLY_NS (TXS_SECOND_NS / 200)
#define FOREVER_NS UINT64_MAX

struct witness {
    sem_t ran;
    atomic_int runs;
    _Atomic enum txs_status status;
};

static void note_run(void *user, enum txs_status status)
{
    struct witness *witness = user;
    witness->status = status;
    witness->runs++;
    sem_post(&witness->ran);
}

static struct txs_action action_of(struct witness *witness)
{
    sem_init(&witness->ran, 0, 0);
    return (struct txs_action){note_run, witness};
}

static void assert_runs(struct witness *witness, enum txs_status status)
{
    sem_wait(&witness->ran);
    cr_assert_eq(witness->runs, 1);
    cr_assert_eq(witness->status, status);
}

static uint32_t syncpoint(uint32_t id)
{
    uint32_t value;
    ASSERT_OK(txs_syncpoint_read(rig.cache, id, &value));
    return value;
}

// Returns a sync number that the GPU will not pass until it is let go.
static uint64_t signal_a_stalled_draw(void)
{
    fake_stall_after(rig.fake, 0);
    return signal_a_draw(TARGET);
}

SCENE(signals, syncpoints_count_apart)
{
    ASSERT_OK(txs_syncpoint_increment(rig.cache, TXS_SYNCPOINT_COUNT - 1));
    cr_assert_eq(syncpoint(TXS_SYNCPOINT_COUNT - 1), 1);
    cr_assert_eq(syncpoint(0), 0);
    ASSERT_STATUS(txs_syncpoint_increment(rig.cache, TXS_SYNCPOINT_COUNT), TXS_ERR_INDEX);
    ASSERT_STATUS(txs_syncpoint_wait(rig.cache, TXS_SYNCPOINT_COUNT, 0, 0), TXS_ERR_INDEX);
}

SCENE(signals, values_wrap_around)
{
    signal_guest();
    static const uint32_t reached[] = {1, 0, UINT32_MAX, 0x80000002}, ahead[] = {2, 0x7fffffff, 0x80000001};
    for (size_t i = 0; i < REF_LENGTH(reached); i++) {
        ASSERT_OK(txs_syncpoint_wait(rig.cache, 0, reached[i], 0));
        ASSERT_OK(txs_syncpoint_acquire(rig.cache, 0, reached[i]));
    }
    for (size_t i = 0; i < REF_LENGTH(ahead); i++) {
        ASSERT_STATUS(txs_syncpoint_wait(rig.cache, 0, ahead[i], BRIEFLY_NS), TXS_ERR_TIMEOUT);
        ASSERT_STATUS(txs_syncpoint_acquire(rig.cache, 0, ahead[i]), TXS_BLOCKED);
    }
}

static void wait_for_first_increment(void *witness)
{
    note_run(witness, txs_syncpoint_wait(rig.cache, 0, 1, FOREVER_NS));
}

SCENE(signals, an_increment_wakes_waiters_and_runs_callbacks_once)
{
    static struct witness waiter, first, second, late;
    struct runner *guest = runner_create();
    runner_post(guest, wait_for_first_increment, action_of(&waiter).user);
    ASSERT_OK(txs_syncpoint_notify(rig.cache, 0, 2, action_of(&second)));
    ASSERT_OK(txs_syncpoint_notify(rig.cache, 0, 1, action_of(&first)));
    cr_assert_eq(first.runs, 0);
    signal_guest();
    assert_runs(&waiter, TXS_OK);
    assert_runs(&first, TXS_OK);
    cr_assert_eq(second.runs, 0);
    signal_guest();
    assert_runs(&second, TXS_OK);
    cr_assert_eq(first.runs, 1);
    ASSERT_OK(txs_syncpoint_notify(rig.cache, 0, 1, action_of(&late)));
    cr_assert_eq(late.runs, 1);
    runner_destroy(guest);
}

static void note_trap(void *trap, enum txs_status status)
{
    (void)status;
    *(enum txs_trap *)trap = txs_memory_trap(rig.guest.memory, 0);
}

SCENE(signals, pages_trap_before_the_guest_sees_the_value)
{
    enum txs_trap trap = TXS_TRAP_NONE;
    draw(TARGET);
    guest_reads(span(TARGET));
    ASSERT_OK(txs_syncpoint_notify(rig.cache, 0, 1, (struct txs_action){note_trap, &trap}));
    signal_guest();
    cr_assert_eq(trap, TXS_TRAP_ALL);
}

SCENE(signals, at_once_the_value_does_not_wait_for_the_gpu)
{
    signal_a_stalled_draw();
    signal_guest();
    cr_assert_eq(syncpoint(0), 1);
}

SCENE(signals, on_completion_it_does, .cache.fence_style = TXS_FENCE_ON_COMPLETION)
{
    signal_a_stalled_draw();
    signal_guest();
    ASSERT_STATUS(txs_syncpoint_wait(rig.cache, 0, 1, BRIEFLY_NS), TXS_ERR_TIMEOUT);
    ASSERT_OK(txs_syncpoint_acquire(rig.cache, 0, 1));
    fake_stall_after(rig.fake, FAKE_NO_STALL);
    ASSERT_OK(txs_syncpoint_wait(rig.cache, 0, 1, FOREVER_NS));
    cr_assert_eq(fake_stats(rig.fake).passed_fence, 1);
}

SCENE(signals, deferred_actions_wait_for_their_number)
{
    static struct witness early, late;
    uint64_t number = signal_a_stalled_draw();
    ASSERT_OK(txs_sync_defer(rig.cache, number, action_of(&early)));
    ASSERT_STATUS(txs_sync_wait(rig.cache, number, 0), TXS_ERR_TIMEOUT);
    ASSERT_STATUS(txs_sync_wait(rig.cache, number, BRIEFLY_NS), TXS_ERR_TIMEOUT);
    cr_assert_eq(early.runs, 0);
    fake_stall_after(rig.fake, FAKE_NO_STALL);
    assert_runs(&early, TXS_OK);
    ASSERT_OK(txs_sync_wait(rig.cache, number, FOREVER_NS));
    ASSERT_OK(txs_sync_defer(rig.cache, number, action_of(&late)));
    cr_assert_eq(late.runs, 1);
}

SCENE(signals, without_a_worker_the_pump_runs_them, .one_context = true, .fake.seed = 1)
{
    static struct witness witness;
    ASSERT_OK(txs_sync_defer(rig.cache, signal_a_stalled_draw(), action_of(&witness)));
    ASSERT_STATUS(txs_pump(rig.cache), TXS_BLOCKED);
    fake_stall_after(rig.fake, FAKE_NO_STALL);
    while (txs_pump(rig.cache) == TXS_BLOCKED)
        continue;
    cr_assert_eq(witness.runs, 1);
}

struct poll {
    uint64_t number;
    enum txs_status status;
};

static void poll_once(void *user)
{
    struct poll *poll = user;
    poll->status = txs_sync_wait(rig.cache, poll->number, 0);
}

SCENE(signals, the_pump_serves_a_thread_that_only_polls, .one_context = true)
{
    struct poll poll = {signal_a_draw(ONE_PAGE), TXS_ERR_TIMEOUT};
    struct runner *guest = runner_create();
    for (int round = 0; round < 1000 && poll.status == TXS_ERR_TIMEOUT; round++) {
        runner_post(guest, poll_once, &poll);
        runner_drain(guest);
        ASSERT_OK(txs_pump(rig.cache));
    }
    runner_destroy(guest);
    ASSERT_OK(poll.status);
}

SCENE(signals, stopping_ends_every_wait)
{
    static struct witness waiter, notified, deferred;
    struct runner *guest = runner_create();
    runner_post(guest, wait_for_first_increment, action_of(&waiter).user);
    ASSERT_OK(txs_syncpoint_notify(rig.cache, 0, 1, action_of(&notified)));
    ASSERT_OK(txs_sync_defer(rig.cache, signal_a_stalled_draw(), action_of(&deferred)));
    txs_cache_stop(rig.cache);
    assert_runs(&waiter, TXS_ERR_STOPPED);
    assert_runs(&notified, TXS_ERR_STOPPED);
    assert_runs(&deferred, TXS_ERR_STOPPED);
    runner_destroy(guest);
}

SCENE(signals, a_hung_gpu_times_out_and_loses_nothing, .guest_thread = true,
      .cache.timeout_ns = 10 * BRIEFLY_NS)
{
    signal_a_stalled_draw();
    signal_guest();
    ASSERT_STATUS(rig_try(&rig, &(struct ref_step){REF_GUEST_READ, .range = {0, 4}}), TXS_ERR_TIMEOUT);
    ASSERT_STATUS(rig_try(&rig, &(struct ref_step){REF_GPU_READ, .range = {REF_BASE, 4}}), TXS_ERR_TIMEOUT);
    cr_assert_eq(txs_memory_trap(rig.guest.memory, 0), TXS_TRAP_ALL);
    fake_stall_after(rig.fake, FAKE_NO_STALL);
    // So short a timeout may strike again on a busy machine.
    while (rig_try(&rig, &(struct ref_step){REF_GUEST_READ, .range = span(TARGET)}) == TXS_ERR_TIMEOUT)
        continue;
    guest_reads(span(TARGET));
}

// With one context the fake's waits end at once, so none of them is over even this limit.
SCENE(signals, the_time_limit_is_not_for_a_whole_access, .one_context = true, .cache.timeout_ns = 1)
{
    for (uint64_t page = 0; page < 8; page++)
        draw(pitch_rgba8(page * PAGE_B, 32, 32));
    signal_guest();
    RUN(REF_GUEST_READ, REF_BY_BRACKET, {0, 8 * PAGE_B});
}

SCENE(signals, an_early_access_waits_for_no_fence_yet_to_come, .guest_thread = true)
{
    draw(TARGET);
    guest_reads(span(TARGET));
    signal_guest();
    draw(TARGET);
    guest_reads(span(TARGET));
    cr_assert_eq(fake_stats(rig.fake).calls[CALL_FENCE], 1);
    gpu_reads(span(TARGET));
    check_all_memory();
}
