// Timing, checks and test data for the rows.
#include "bench.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MIN_ROUNDS = 5,
    MAX_ROUNDS = 2000,
};

void *(*volatile const opaque_memcpy)(void *, const void *, size_t) = memcpy;

bool check(struct trial *trial, bool holds, const char *format, ...)
{
    if (!holds && !trial->failure) {
        va_list arguments;
        va_start(arguments, format);
        trial->failure = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
    return holds;
}

bool check_status(struct trial *trial, enum txs_status status, const char *what)
{
    return status == TXS_OK || check(trial, false, "%s: %s", what, txs_status_text(status));
}

bool check_bytes(struct trial *trial, const void *got, const void *expected, size_t size_B, const char *what)
{
    return check(trial, memcmp(got, expected, size_B) == 0, "wrong bytes in %s", what);
}

void add_detail(struct trial *trial, const char *name, double value)
{
    cJSON_AddNumberToObject(trial->details, name, round(value * 100) / 100);
}

struct medians run_contest(struct trial *trial, const struct contest *contest)
{
    for (uint32_t i = 0; i < (contest->warm_ups ? contest->warm_ups : 2) && !trial->failure; i++) {
        contest->baseline(contest->user);
        contest->ours(contest->user);
    }
    double ours_ns[MAX_ROUNDS];
    double baseline_ns[MAX_ROUNDS];
    double end_ns = now_ns() + 1e6 * (contest->budget_ms ? contest->budget_ms : 300);
    size_t count = 0;
    for (; !trial->failure && count < MAX_ROUNDS && (count < MIN_ROUNDS || now_ns() < end_ns); count++) {
        baseline_ns[count] = contest->baseline(contest->user);
        ours_ns[count] = contest->ours(contest->user);
    }
    struct medians medians = {percentile(ours_ns, count, 50), percentile(baseline_ns, count, 50)};
    add_detail(trial, "ours_ns", medians.ours_ns);
    add_detail(trial, "baseline_ns", medians.baseline_ns);
    return medians;
}

static int compare_samples(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double percentile(double *samples, size_t count, double percent)
{
    if (!count)
        return NAN;
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[lround((double)(count - 1) * percent / 100)];
}

double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// One draw from GLib seeds a Weyl sequence with a multiplying mixer, which fills megabytes between rounds
// many times faster than GLib's own generator.
void fill_random(void *bytes, size_t size_B)
{
    uint64_t state = (uint64_t)g_random_int() << 32;
    for (size_t at = 0; at < size_B; at += sizeof state) {
        state += UINT64_C(0x9e3779b97f4a7c15);
        uint64_t word = (state ^ state >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
        word ^= word >> 29;
        if (size_B - at >= sizeof word)
            memcpy((uint8_t *)bytes + at, &word, sizeof word);
        else
            memcpy((uint8_t *)bytes + at, &word, size_B - at);
    }
}

uint8_t *random_pages(size_t size_B)
{
    size_t pages = (size_B + TXS_GUEST_PAGE_B - 1) / TXS_GUEST_PAGE_B;
    uint8_t *bytes = g_aligned_alloc(pages, TXS_GUEST_PAGE_B, TXS_GUEST_PAGE_B);
    fill_random(bytes, size_B);
    return bytes;
}
