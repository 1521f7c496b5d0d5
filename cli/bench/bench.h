// The benchmark's harness. A row times texsync beside its baseline, and checks what both produced.
#ifndef CLI_BENCH_H
#define CLI_BENCH_H

#include "host.h"
#include "system.h"

#include <glib.h>

enum unit {
    UNIT_MEMCPYS, // Lower is better, for these four.
    UNIT_PERCENT,
    UNIT_RATIO,
    UNIT_BYTES,
    UNIT_SPEEDUP, // Higher is better, for these two.
    UNIT_GTEXELS_PER_S,
};

// One run of one row.
struct trial {
    struct host *host;  // Open, if the row's family needs OpenGL.
    const char *routes; // Those that were forced on its backend.
    double seconds;     // A contest is timed for so long, unless it runs out of rounds.
    double value;       // In the row's unit.
    double cpu_ratio;   // Its CPU time over the plain route's, for a row that has that baseline.
    struct cJSON *details;
    char *failure;
};

struct row {
    const char *name;
    enum unit unit;
    double target; // Zero: it has none.
    void (*run)(struct trial *trial, const void *argument);
    const void *argument;
};

// Each family has a file, and a line in main.c. Its rows end with one that has no name.
extern const struct row tiling_rows[];
extern const struct row astc_rows[];
extern const struct row binding_rows[];
extern const struct row line_cache_rows[];
extern const struct row load_rows[];
extern const struct row draw_rows[];
extern const struct row target_rows[];
extern const struct row ue4_rows[];
extern const struct row scale_rows[];

// This runs the row game/FILE, whose argument is the path of a recording.
void run_game(struct trial *trial, const void *path);

// Fails the trial unless the condition holds, and returns the condition. The first message is kept.
__attribute__((format(printf, 3, 4))) bool check(struct trial *trial, bool holds, const char *format, ...);
bool check_status(struct trial *trial, enum txs_status status, const char *what);
bool check_bytes(struct trial *trial, const void *got, const void *expected, size_t size_B, const char *what);

// Reports a figure beside the row's value. Its name ends in its unit.
void add_detail(struct trial *trial, const char *name, double value);

// Each side does one round of the work, and returns the nanoseconds that count.
struct contest {
    double (*ours)(void *user);
    double (*baseline)(void *user);
    void *user;
    uint32_t warm_ups;   // Rounds that do not count. Default: 2.
    uint32_t min_rounds; // Default: 5. Further rounds follow until the contest has lasted 0.2 s.
    uint32_t max_rounds; // Default: 2000.
    bool shows_tails;    // Adds the 95th and 99th percentile and the maximum to the details.
};

struct timings {
    double ours_ns; // The medians.
    double baseline_ns;
    double ours_p99_ns;
    double baseline_p99_ns;
};

// Lets the sides take turns, so that noise strikes both alike, and adds their medians to the details.
struct timings run_contest(struct trial *trial, const struct contest *contest);

// Sorts the samples. `percent` is 50 for the median and 100 for the maximum.
double percentile(double *samples, size_t count, double percent);

// Different bytes at each call, and the same in each run.
void fill_random(void *bytes, size_t size_B);

// Whole pages of random bytes. Release them with g_aligned_free.
uint8_t *random_pages(size_t size_B);

// A memcpy that the compiler cannot shorten or remove.
extern void *(*volatile const opaque_memcpy)(void *, const void *, size_t);

#endif
