#include "soak.h"

#include <string.h>

enum {
    LARGEST_SCALE = 8
};

static void add_option(struct soak *soak, const char *option)
{
    size_t length = strlen(soak->options);
    snprintf(soak->options + length, sizeof soak->options - length, "%s ", option);
}

static void disable_shortcuts(struct soak *soak, uint64_t *random)
{
    static const struct {
        uint32_t shortcuts;
        const char *option;
    } choices[] = {
        {TXS_SHORTCUT_VIEWS, "--disable=views"},
        {TXS_SHORTCUT_IMAGE_COPIES, "--disable=image-copies"},
        {TXS_SHORTCUT_VIEWS | TXS_SHORTCUT_IMAGE_COPIES, "--disable=views,image-copies"},
        {TXS_SHORTCUT_DEVICE_ROUTE, "--disable=device-route"},
        {TXS_SHORTCUT_PARTIAL, "--disable=partial"},
        {TXS_SHORTCUT_HASH | TXS_SHORTCUT_PREFETCH, "--disable=hash,prefetch"},
        {TXS_SHORTCUT_BATCHES | TXS_SHORTCUT_CACHED_BINDINGS, "--disable=batches,cached-bindings"},
        {TXS_SHORTCUT_DYNAMIC_TEXTURES, "--disable=dynamic-textures"},
        {TXS_SHORTCUT_ALL, "--no-shortcuts"},
    };
    uint32_t choice = ref_below(random, REF_LENGTH(choices));
    soak->setup.cache.disabled_shortcuts = choices[choice].shortcuts;
    add_option(soak, choices[choice].option);
}

// Changes each setting now and then.
static void depart_from_defaults(struct soak *soak, uint64_t *random)
{
    struct setup *setup = &soak->setup;
    if (ref_one_in(random, 2))
        disable_shortcuts(soak, random);
    if (ref_one_in(random, 4)) {
        bool is_tiny = ref_one_in(random, 2);
        setup->cache.budget_B = is_tiny ? 1 : 0x40000;
        add_option(soak, is_tiny ? "--budget=1" : "--budget=0x40000");
    }
    if (ref_one_in(random, 3)) {
        setup->one_context = true;
        add_option(soak, "--one-context");
    }
    if (ref_one_in(random, 3)) {
        setup->cache.fence_style = TXS_FENCE_ON_COMPLETION;
        add_option(soak, "--fences=on-completion");
    }
    if (ref_one_in(random, 6)) {
        setup->page_size_B = 16384;
        add_option(soak, "--page-size=16384");
    }
    if (ref_one_in(random, 6)) {
        setup->policy = TXS_CLEAN_STAGE_DISABLED;
        add_option(soak, "--policy=disabled");
    }
}

struct soak soak_choose(uint64_t seed, bool explicit_access)
{
    uint64_t random = seed;
    struct soak soak = {seed,
                        .setup = {.memory_B = ref_memory_B(LARGEST_SCALE), .gl = true, .guest_thread = true}};
    soak.setup.idles = ref_one_in(&random, 3);
    soak.setup.tracker = ref_one_in(&random, 2) && RIG_HAS_TRACKER && !explicit_access;
    if (!soak.setup.tracker)
        add_option(&soak, "--explicit-access");
    if (ref_one_in(&random, 3))
        depart_from_defaults(&soak, &random);
    soak.setup.never_pumps = !soak.setup.idles && !soak.setup.one_context && ref_one_in(&random, 4);
    return soak;
}

void soak_add_scaling(struct soak *soak, float scale, bool scales_all)
{
    char option[48];
    snprintf(option, sizeof option, "--scale=%.9g%s", (double)scale, scales_all ? " --scale-all" : "");
    add_option(soak, option);
    soak->setup.scale = scale;
    soak->setup.scale_policy.decide = scales_all ? txs_scale_everything : NULL;
}

// A program's cost grows with the square of its scale, so larger scales are rarer, and each gets a similar
// share of the time.
uint32_t soak_scale(uint64_t seed, uint32_t index)
{
    uint64_t turn = seed * 37 + index;
    return turn % 256 == 0 ? LARGEST_SCALE : turn % 32 == 0 ? SOAK_LARGE_SCALE : turn % 4 == 0 ? 2 : 1;
}

// Drivers' faults have mostly been in a texture's first few uses, which short programs reach most often.
struct ref_program soak_program(uint64_t seed, uint32_t index)
{
    uint64_t random = seed * SOAK_PROGRAMS + index;
    bool is_short = !ref_one_in(&random, 4);
    return ref_generate_at(random, (struct ref_size){soak_scale(seed, index), is_short});
}
