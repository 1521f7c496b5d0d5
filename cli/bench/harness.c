// Timing, checks and test data for the rows.
#include "bench.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static double percentile_of(GArray *samples, double percent)
{
    return percentile((void *)samples->data, samples->len, percent);
}

static void summarize(struct trial *trial, const char *side, GArray *samples_ns, bool shows_tails)
{
    static const struct {
        const char *name;
        double percent;
    } marks[] = {{"p50", 50}, {"p95", 95}, {"p99", 99}, {"max", 100}};
    for (size_t i = 0; i < (shows_tails ? G_N_ELEMENTS(marks) : 1); i++) {
        g_autofree char *name = g_strdup_printf("%s_%s_ns", side, marks[i].name);
        add_detail(trial, name, percentile_of(samples_ns, marks[i].percent));
    }
}

struct timings run_contest(struct trial *trial, const struct contest *contest)
{
    for (uint32_t i = 0; i < (contest->warm_ups ? contest->warm_ups : 2) && !trial->failure; i++) {
        contest->baseline(contest->user);
        contest->ours(contest->user);
    }
    uint32_t max_rounds = contest->max_rounds ? contest->max_rounds : 2000;
    g_autoptr(GArray) ours_ns = g_array_sized_new(false, false, sizeof(double), max_rounds);
    g_autoptr(GArray) baseline_ns = g_array_sized_new(false, false, sizeof(double), max_rounds);
    uint32_t min_rounds = contest->min_rounds ? contest->min_rounds : 5;
    double end_ns = now_ns() + trial->seconds * 1e9;
    for (uint32_t i = 0; i < max_rounds && !trial->failure && (i < min_rounds || now_ns() < end_ns); i++) {
        g_array_append_vals(baseline_ns, &(double){contest->baseline(contest->user)}, 1);
        g_array_append_vals(ours_ns, &(double){contest->ours(contest->user)}, 1);
    }
    summarize(trial, "ours", ours_ns, contest->shows_tails);
    summarize(trial, "baseline", baseline_ns, contest->shows_tails);
    return (struct timings){percentile_of(ours_ns, 50), percentile_of(baseline_ns, 50),
                            percentile_of(ours_ns, 99), percentile_of(baseline_ns, 99)};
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
