// texsync replay: its options, and the loop over files.
#include "replay.h"
#include "trace/words.h"

#include <errno.h>
#include <stdlib.h>

static const char about[] =
    "Runs each trace through texsync's public API on this machine's OpenGL driver, with or without a\n"
    "display, and stops it at its first failed check. A trace is checked whole before any of it runs.\n"
    "Errors read FILE:LINE: what, and what was expected. The last line counts the traces.\n"
    "\n"
    "A FILE may also be a recording of a host (docs/recording.md), whatever its name. That runs as it is\n"
    "read, up to its end or to where it was cut short. Its lines are those that `texsync inspect` prints.\n"
    "\n"
    "Shortcuts, for --disable: views, image-copies, device-route, partial, hash, prefetch, threads,\n"
    "batches, cached-bindings, spare-storages, dynamic-textures.\n"
    "`texsync inspect --routes` lists the routes. Only recompress-astc may change what a trace observes.\n"
    "\n"
    "A trace (docs/traces.md has the rest). DATA is hex=HEX, file=FILE, seed=N, or in a check xxh3=HASH.\n"
    "  texsync-trace 1                    memory SIZE\n"
    "  map VA PA SIZE [kind=pitch]        unmap VA SIZE\n"
    "  write|expect PA SIZE DATA          touch PA SIZE\n"
    "  gpu-write|gpu-expect VA SIZE DATA  syncpoint ID, wait ID VALUE, frame\n"
    "  method|data CLASS OFFSET VALUE...\n"
    "  texture NAME address=VA format=NAME size=WxH [KEY=VALUE...], or texture NAME tic=HEX\n"
    "  draw|store|sample|sample-rgba8 NAME [level=L] [layer=Z] [rect=X,Y,W,H] DATA\n"
    "\n"
    "Exit status: 0 every check holds, 1 a check failed, 2 a malformed trace or wrong usage,\n"
    "3 no usable driver.\n";

// The options as the parser leaves them. It allocates the strings.
struct arguments {
    int stats;
    int no_shortcuts;
    int one_context;
    int explicit_access;
    int scale_all;
    char *scale;
    char *dump;
    char *disable;
    char *routes;
    char *policy;
    char *budget;
    char *fences;
    char *page_size;
};

static bool read_shortcuts(const char *list, uint32_t *shortcuts, struct trace_error *error)
{
    static const char *const names[] = {"views",   "image-copies",    "device-route",   "partial",
                                        "hash",    "prefetch",        "threads",        "load-ahead",
                                        "batches", "cached-bindings", "spare-storages", "dynamic-textures",
                                        NULL};
    _Static_assert((1 << (G_N_ELEMENTS(names) - 1)) - 1 == TXS_SHORTCUT_ALL, "each shortcut has a name");
    g_auto(GStrv) words = g_strsplit(list ? list : "", ",", 0);
    for (char **word = words; *word; word++) {
        uint32_t bit = 0;
        if (!read_choice(*word, "shortcut", names, &bit, error))
            return false;
        *shortcuts |= 1U << bit;
    }
    return true;
}

static bool read_options(const struct arguments *given, struct replay_options *options,
                         struct trace_error *error)
{
    static const char *const policies[] = {"auto", "disabled", NULL};
    static const char *const fence_styles[] = {"at-once", "on-completion", NULL};
    struct machine_params *machine = &options->machine;
    uint32_t policy = TXS_CLEAN_STAGE_AUTO;
    uint32_t fence_style = TXS_FENCE_AT_ONCE;
    if (!read_shortcuts(given->disable, &machine->cache.disabled_shortcuts, error) ||
        !read_choice(given->policy, "policy", policies, &policy, error) ||
        !read_choice(given->fences, "fence style", fence_styles, &fence_style, error) ||
        !read_number(given->budget, "--budget", 0, UINT64_MAX, &machine->cache.budget_B, error) ||
        !read_number32(given->page_size, "--page-size", TXS_GUEST_PAGE_B, 65536, &machine->page_size_B,
                       error))
        return false;
    if (machine->page_size_B & (machine->page_size_B - 1))
        return trace_fail(error, "--page-size is %u, expected a power of two", machine->page_size_B);
    if (given->dump && g_mkdir_with_parents(given->dump, 0777) != 0)
        return trace_fail(error, "cannot make the folder '%.200s': %s", given->dump, g_strerror(errno));

    // To the library, zero means its default.
    if (given->budget && !machine->cache.budget_B)
        machine->cache.budget_B = 1;
    if (given->no_shortcuts)
        machine->cache.disabled_shortcuts = TXS_SHORTCUT_ALL;
    machine->cache.fence_style = fence_style;
    machine->explicit_access = given->explicit_access;
    options->policy = policy;
    options->stats = given->stats;
    options->dump_folder = given->dump;
    return true;
}

// The driver starts with the first well-formed trace, so that a malformed one needs none.
static int replay_files(char **paths, const struct host_params *driver, const struct replay_options *options)
{
    struct host *host = NULL;
    enum exit_status worst = EXIT_PASSED;
    uint32_t failed = 0;
    for (char **path = paths; *path; path++) {
        struct replay_input *input = replay_load(*path, options);
        enum exit_status opened = input && !host ? open_driver(driver, &host) : EXIT_PASSED;
        enum exit_status result = input && host ? replay_run(host, input, options) : EXIT_BAD_INPUT;
        replay_free(input);
        if (opened != EXIT_PASSED)
            return (int)opened;
        print_line(stdout, "%s %s", result == EXIT_PASSED ? "ok  " : "FAIL", *path);
        failed += result != EXIT_PASSED;
        worst = MAX(worst, result);
    }
    host_close(&host);
    printf("%u passed, %u failed\n", g_strv_length(paths) - failed, failed);
    return (int)worst;
}

int replay_main(int argc, const char **argv)
{
    // Static, since the strings live as long as the process.
    static struct arguments given;
    const GOptionEntry table[] = {
        {"stats", 0, 0, G_OPTION_ARG_NONE, &given.stats, "Print the cache's counters after each trace", NULL},
        {"dump", 0, 0, OPTION_TEXT, &given.dump, "Write the texels of each draw and sample as PNG", "DIR"},
        {"no-shortcuts", 0, 0, G_OPTION_ARG_NONE, &given.no_shortcuts, "Switch every shortcut off", NULL},
        {"disable", 0, 0, OPTION_TEXT, &given.disable, "Switch these shortcuts off", "NAME,..."},
        {"routes", 0, 0, OPTION_TEXT, &given.routes, "Force the backend's routes on or off", "[no-]NAME,..."},
        {"policy", 0, 0, OPTION_TEXT, &given.policy, "Whether clean stages keep their bindings",
         "auto|disabled"},
        {"budget", 0, 0, OPTION_TEXT, &given.budget, "Evict host textures above this size", "BYTES"},
        {"one-context", 0, 0, G_OPTION_ARG_NONE, &given.one_context,
         "Serve faults by pumping, with no worker", NULL},
        {"fences", 0, 0, OPTION_TEXT, &given.fences, "When syncpoints advance", "at-once|on-completion"},
        {"page-size", 0, 0, OPTION_TEXT, &given.page_size, "Track host pages of 4096 to 65536 bytes",
         "BYTES"},
        {"explicit-access", 0, 0, G_OPTION_ARG_NONE, &given.explicit_access,
         "Announce guest accesses by calls, not faults", NULL},
        {"scale", 0, 0, OPTION_TEXT, &given.scale,
         "Render at 0.5 to 8 times the size; below 1, checks may fail", "S"},
        {"scale-all", 0, 0, G_OPTION_ARG_NONE, &given.scale_all,
         "Scale all that the GPU writes, however small", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) paths = parse_command_line(argc, argv, &(struct command_line){"FILE...", about, table});
    if (!paths[0])
        return usage_error("no trace is given, expected FILE...");
    struct replay_options options = {0};
    struct trace_error error;
    if (!read_scaling(given.scale, given.scale_all, TXS_LEAST_SCALE, &options.scaling))
        return EXIT_BAD_INPUT;
    if (!read_options(&given, &options, &error))
        return usage_error("%s", error.message);
    g_autoptr(GHashTable) dumped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    options.dumped = dumped;
    return replay_files(paths, &(struct host_params){given.routes, .one_context = given.one_context},
                        &options);
}
