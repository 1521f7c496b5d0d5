// The clock, timed waits and the processor count: all that the core needs beyond C17 and plain pthreads.
#include "support/base.h"

#include <time.h>
#include <unistd.h>

// winpthreads times its waits by the wall clock alone.
#ifdef _WIN32
#define WAIT_CLOCK CLOCK_REALTIME
#else
#define WAIT_CLOCK CLOCK_MONOTONIC
#endif

static uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * TXS_SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t txs_now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t txs_deadline_ns(uint64_t timeout_ns)
{
    uint64_t now_ns = txs_now_ns();
    return now_ns + txs_min64(timeout_ns, UINT64_MAX - now_ns);
}

void txs_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, WAIT_CLOCK);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool txs_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline_ns)
{
    const uint64_t longest_ns = 3600 * TXS_SECOND_NS;
    uint64_t now_ns = txs_now_ns();
    if (now_ns >= deadline_ns)
        return false;
    uint64_t until_ns = clock_ns(WAIT_CLOCK) + txs_min64(deadline_ns - now_ns, longest_ns);
    struct timespec until = {(time_t)(until_ns / TXS_SECOND_NS), (long)(until_ns % TXS_SECOND_NS)};
    pthread_cond_timedwait(condition, mutex, &until);
    return true;
}

uint32_t txs_processor_count(void)
{
#ifdef _WIN32
    long count = pthread_num_processors_np();
#else
    long count = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    return count > 0 ? (uint32_t)count : 1;
}
