// Seeded guest programs against the reference model, in every way that the library can be set up.
#include "reference/rig/play.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FAKE_PROGRAMS = 100,
    GL_PROGRAMS = 12,
    SEEDS_PER_SETUP = 1000000
};

#define WITHOUT(shortcuts) .cache.disabled_shortcuts = TXS_SHORTCUT_##shortcuts
#define ON_COMPLETION .cache.fence_style = TXS_FENCE_ON_COMPLETION
#define NO_BUDGET .cache.budget_B = 1
#define DEVICE_ROUTE .fake.device_route = true
#define SCALED(by) .scale = (by), .scale_policy.decide = txs_scale_everything

static char running[128];

static void name_the_program(int signal_number)
{
    (void)!write(STDERR_FILENO, running, strlen(running));
    raise(signal_number);
}

// A crash leaves no verdict, so it names its seed.
static void watch_for_crashes(void)
{
    static const int signals[] = {SIGSEGV, SIGABRT, SIGFPE, SIGALRM};
    for (size_t i = 0; i < REF_LENGTH(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = name_the_program, .sa_flags = SA_RESETHAND},
                  NULL);
}

// Gives the next run of a program its own time limit.
static bool restart_alarm(void *user)
{
    (void)user;
    alarm(RIG_MOST_SECONDS);
    return true;
}

static void report(const struct setup *setup, struct ref_program *program, struct verdict *verdict)
{
    rig_shrink(setup, program, verdict, restart_alarm, NULL);
    fprintf(stderr, "# %s# %s\n", running, verdict->message);
    ref_print_trace(stderr, program);
}

static void run_programs(struct setup setup, uint64_t first_seed)
{
    const char *only = getenv("TEXSYNC_TEST_SEED");
    uint64_t count = (uint64_t)((setup.gl ? GL_PROGRAMS : FAKE_PROGRAMS) * test_scale());
    if (only) {
        first_seed = strtoull(only, NULL, 0);
        count = 1;
    }
    if (rig_obstacle(&setup))
        cr_skip_test("%s", rig_obstacle(&setup));
    watch_for_crashes();
    for (uint64_t seed = first_seed; seed < first_seed + count; seed++) {
        snprintf(running, sizeof running, "TEXSYNC_TEST_SEED=%" PRIu64 " test-engine --filter %s\n", seed,
                 setup.name);
        // Half of the time, the GPU never runs unasked.
        setup.fake.seed = seed % 2 * seed;
        struct ref_program program = ref_generate(seed);
        struct verdict verdict = {0};
        restart_alarm(NULL);
        bool passed = rig_passes(&setup, &program, &verdict);
        if (!passed)
            report(&setup, &program, &verdict);
        free(program.steps);
        if (!passed)
            cr_assert_fail("%s%s", running, verdict.message);
    }
}

// Its answers depend on everything, so draws keep mixing targets that may be scaled with some that may not.
static enum txs_scale_wish decide_by_chance(void *user, const struct txs_texture_desc *desc,
                                            enum txs_scale_use use, enum txs_scale_wish proposal)
{
    (void)user;
    uint64_t state = desc->address + desc->width_px + desc->format + use + proposal;
    return ref_one_in(&state, 6)   ? TXS_SCALE_NEVER
           : ref_one_in(&state, 2) ? TXS_SCALE_FOLLOW
                                   : TXS_SCALE_ALWAYS;
}

static uint64_t first_seed_of(const char *name)
{
    uint64_t state = 0;
    for (; *name; name++)
        state = ref_next(&state) + (uint8_t)*name;
    return (uint64_t)ref_below(&state, SEEDS_PER_SETUP) * SEEDS_PER_SETUP;
}

#define PROGRAMS(backend, title, ...)                                                                        \
    Test(random_##backend, title)                                                                            \
    {                                                                                                        \
        struct setup setup = {.name = "random_" #backend "/" #title, __VA_ARGS__};                           \
        setup.gl = strcmp(#backend, "gl") == 0;                                                              \
        run_programs(setup, first_seed_of(setup.name));                                                      \
    }

PROGRAMS(fake, plain, .gl = false)
PROGRAMS(fake, device_route, DEVICE_ROUTE)
PROGRAMS(fake, device_route_forced, DEVICE_ROUTE, WITHOUT(VIEWS | TXS_SHORTCUT_IMAGE_COPIES))
PROGRAMS(fake, decoded, .fake.decodes = true)
PROGRAMS(fake, decoded_on_the_device, .fake.decodes = true, DEVICE_ROUTE)
PROGRAMS(fake, without_views, WITHOUT(VIEWS))
PROGRAMS(fake, without_image_copies, DEVICE_ROUTE, WITHOUT(IMAGE_COPIES))
PROGRAMS(fake, without_device_route, DEVICE_ROUTE, WITHOUT(DEVICE_ROUTE))
PROGRAMS(fake, without_partial, DEVICE_ROUTE, WITHOUT(PARTIAL))
PROGRAMS(fake, without_hash, WITHOUT(HASH))
PROGRAMS(fake, without_prefetch, WITHOUT(PREFETCH))
PROGRAMS(fake, without_threads, WITHOUT(THREADS))
PROGRAMS(fake, without_spare_storages, NO_BUDGET, WITHOUT(SPARE_STORAGES))
PROGRAMS(fake, without_dynamic_textures, WITHOUT(DYNAMIC_TEXTURES))
PROGRAMS(fake, without_shortcuts, DEVICE_ROUTE, WITHOUT(ALL))
PROGRAMS(fake, clean_stages_disabled, .policy = TXS_CLEAN_STAGE_DISABLED)
PROGRAMS(fake, no_budget, NO_BUDGET, .guest_thread = true)
PROGRAMS(fake, no_budget_on_the_device, NO_BUDGET, DEVICE_ROUTE, .fake.decodes = true)
PROGRAMS(fake, guest_thread, DEVICE_ROUTE, .guest_thread = true)
PROGRAMS(fake, on_completion, ON_COMPLETION, .guest_thread = true)
PROGRAMS(fake, large_pages, .page_size_B = 16384, .guest_thread = true)
PROGRAMS(fake, coarse_protection, .max_runs = 4, DEVICE_ROUTE)
PROGRAMS(fake, tracker, .tracker = true, .guest_thread = true)
PROGRAMS(fake, tracker_with_large_pages, .tracker = true, .page_size_B = 16384, DEVICE_ROUTE)
PROGRAMS(fake, idle, .idles = true, .guest_thread = true)
PROGRAMS(fake, idle_on_completion, .idles = true, .guest_thread = true, ON_COMPLETION)
PROGRAMS(fake, one_context, .one_context = true, .guest_thread = true)
PROGRAMS(fake, one_context_on_completion, .one_context = true, .guest_thread = true, ON_COMPLETION)
PROGRAMS(fake, spared_worker, .never_pumps = true, .fake.prefers_pump = true, NO_BUDGET, .guest_thread = true)
PROGRAMS(fake, blocks_only_loaded, .fake.loads_blocks = true, .guest_thread = true)
PROGRAMS(fake, blocks_only_loaded_on_the_device, .fake.loads_blocks = true, DEVICE_ROUTE, NO_BUDGET)
PROGRAMS(fake, threaded, .threaded = true, .guest_thread = true, DEVICE_ROUTE)
PROGRAMS(fake, threaded_with_one_context, .threaded = true, .one_context = true, .guest_thread = true)
PROGRAMS(fake, scaled, SCALED(2), .guest_thread = true)
PROGRAMS(fake, scaled_on_the_device, SCALED(1.5F), DEVICE_ROUTE, .threaded = true)
PROGRAMS(fake, scaled_without_budget, SCALED(3), NO_BUDGET, .guest_thread = true)
PROGRAMS(fake, scaled_by_chance, .rescales = true, .scale_policy.decide = decide_by_chance,
         .guest_thread = true)
PROGRAMS(gl, scaled, SCALED(2), .guest_thread = true)
PROGRAMS(gl, scaled_by_chance, .rescales = true, .scale_policy.decide = decide_by_chance)
PROGRAMS(gl, tracker, .tracker = true, .guest_thread = true)
PROGRAMS(gl, byte_route, WITHOUT(VIEWS | TXS_SHORTCUT_IMAGE_COPIES))
PROGRAMS(gl, without_shortcuts, WITHOUT(ALL), .policy = TXS_CLEAN_STAGE_DISABLED)
PROGRAMS(gl, no_budget, NO_BUDGET, .guest_thread = true)
PROGRAMS(gl, large_pages_on_completion, .page_size_B = 16384, .guest_thread = true, ON_COMPLETION)
PROGRAMS(gl, one_context, .one_context = true, .tracker = true, .guest_thread = true)
PROGRAMS(gl, threaded, .threaded = true, .guest_thread = true)
PROGRAMS(gl, never_pumps, .never_pumps = true, .guest_thread = true)

// Runs programs on OpenGL with some routes forced, unless the environment names others.
#define ROUTED_PROGRAMS(title, routes, ...)                                                                  \
    Test(random_gl, title)                                                                                   \
    {                                                                                                        \
        setenv("TEXSYNC_TEST_ROUTES", routes, false);                                                        \
        struct setup setup = {.name = "random_gl/" #title, .gl = true, __VA_ARGS__};                         \
        run_programs(setup, first_seed_of(setup.name));                                                      \
    }

ROUTED_PROGRAMS(blocks_only_loaded, "no-compressed-destinations", .guest_thread = true)
ROUTED_PROGRAMS(direct_depth_clears, "direct-depth-clears", .guest_thread = true)
ROUTED_PROGRAMS(early_uploads, "early-uploads", .guest_thread = true)

// NVIDIA's cure fills a new mip chain with junk, which must never land on anything that it holds.
ROUTED_PROGRAMS(placed_storages, "top-level-first,no-target-first", .guest_thread = false)
