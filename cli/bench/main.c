// texsync bench: picks rows, runs them, and reports each against its target.
#include "bench.h"
#include "commands.h"

#include <cJSON.h>
#include <math.h>
#include <stdlib.h>

// A row misses its target if it takes more CPU time than this, as a multiple of the plain route's.
#define MOST_CPU_RATIO 1.25

#define DEFAULT_SECONDS 0.2
#define MOST_SECONDS 60

#define GAME_PREFIX "game/"
#define GAME_TARGET 2

static const struct family {
    const struct row *rows;
    bool needs_gl;
} families[] = {
    {tiling_rows, false}, {binding_rows, false}, {line_cache_rows, false},
    {scale_rows, false},  {astc_rows, true},     {load_rows, true},
    {draw_rows, true},    {target_rows, true},   {ue4_rows, true},
};

static const struct {
    const char *name;
    bool higher_is_better;
} units[] = {
    [UNIT_MEMCPYS] = {"x memcpy", false}, [UNIT_PERCENT] = {"%", false},
    [UNIT_RATIO] = {"x", false},          [UNIT_BYTES] = {"bytes", false},
    [UNIT_SPEEDUP] = {"x faster", true},  [UNIT_GTEXELS_PER_S] = {"Gtexel/s", true},
};

static const char about[] =
    "Runs the rows whose names start with a ROW-PREFIX, or all of them. Each is timed beside its baseline\n"
    "on random data, its bytes are checked, and its median is compared with its target. On OpenGL the\n"
    "baseline is a plain texture cache, and the targets are for an NVIDIA GPU. Such a row also misses its\n"
    "target if it takes over 1.25 times the baseline's CPU time.\n\n"
    "The row game/FILE runs only if it is named. It plays a recording of a game, such as\n"
    "scripts/record-game makes, and judges the load and a frame at p50 and at p99.\n\n"
    "Exit status: 0 every row gave the right bytes, whether it met its target or not; 1 a row failed;\n"
    "2 wrong usage; 3 rows were skipped for want of an OpenGL driver.\n";

struct session {
    int json;
    int list;
    double seconds;
    char *routes;
    cJSON *results;
    struct host *host;
    enum txs_status host_status;
    int exit_status;
};

static bool is_selected(const struct row *row, char **prefixes)
{
    for (char **prefix = prefixes; *prefix; prefix++)
        if (g_str_has_prefix(row->name, *prefix))
            return true;
    return !prefixes[0];
}

// Returns the file that a prefix names, or NULL if it names no game.
static const char *game_path(const char *prefix)
{
    return g_str_has_prefix(prefix, GAME_PREFIX) ? prefix + strlen(GAME_PREFIX) : NULL;
}

static bool names_a_row(const char *prefix)
{
    if (game_path(prefix))
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        for (const struct row *row = families[i].rows; row->name; row++)
            if (g_str_has_prefix(row->name, prefix))
                return true;
    return false;
}

static bool is_fast_enough(const struct row *row, const struct trial *trial)
{
    return row->target == 0 ||
           (units[row->unit].higher_is_better ? trial->value >= row->target : trial->value <= row->target);
}

static bool misses_on_cpu(const struct trial *trial)
{
    return trial->cpu_ratio > MOST_CPU_RATIO;
}

static const char *verdict(const struct row *row, const struct trial *trial)
{
    if (misses_on_cpu(trial))
        return is_fast_enough(row, trial) ? "MISSED on CPU" : "MISSED, on CPU too";
    return is_fast_enough(row, trial) ? "met" : "MISSED";
}

static void print_result(const struct row *row, const struct trial *trial)
{
    if (trial->failure)
        print_line(stdout, "%-32s FAILED: %s", row->name, trial->failure);
    if (isnan(trial->value))
        return;
    printf("%-32s %8.2f %-9s", trial->failure ? "" : row->name, trial->value, units[row->unit].name);
    if (trial->cpu_ratio != 0)
        printf(" %5.2f x CPU", trial->cpu_ratio);
    if (row->target != 0 && !trial->failure)
        printf("  target %s %-4g  %-*s", units[row->unit].higher_is_better ? ">=" : "<=", row->target,
               trial->cpu_ratio != 0 ? 18 : 6, verdict(row, trial));
    for (const cJSON *detail = trial->details->child; detail; detail = detail->next)
        printf(" %s=%.*f", detail->string,
               detail->valuedouble != detail->valueint && detail->valuedouble < 1000, detail->valuedouble);
    putchar('\n');
    fflush(stdout);
}

static void record_result(cJSON *results, const struct row *row, const struct trial *trial)
{
    cJSON *result = cJSON_CreateObject();
    cJSON_AddStringToObject(result, "name", row->name);
    cJSON_AddNumberToObject(result, "value", trial->failure ? NAN : trial->value);
    cJSON_AddStringToObject(result, "unit", units[row->unit].name);
    cJSON_AddNumberToObject(result, "target", row->target != 0 ? row->target : NAN);
    cJSON_AddBoolToObject(result, "met",
                          !trial->failure && is_fast_enough(row, trial) && !misses_on_cpu(trial));
    if (trial->cpu_ratio != 0) {
        cJSON_AddNumberToObject(result, "cpu_ratio", trial->cpu_ratio);
        cJSON_AddBoolToObject(result, "missed_on_cpu", misses_on_cpu(trial));
    }
    cJSON_AddItemToObject(result, "details", cJSON_Duplicate(trial->details, true));
    if (trial->failure)
        cJSON_AddStringToObject(result, "failure", trial->failure);
    cJSON_AddItemToArray(results, result);
}

// Only when a row needs it, and only once.
static bool open_host(struct session *session)
{
    if (!session->host && session->host_status == TXS_OK)
        session->host_status = host_open(&(struct host_params){.routes = session->routes}, &session->host);
    if (!session->host && session->exit_status == EXIT_PASSED)
        session->exit_status = session->host_status == TXS_ERR_ARGUMENT ? EXIT_BAD_INPUT : EXIT_NO_DRIVER;
    return session->host;
}

static void run_row(struct session *session, bool needs_gl, const struct row *row)
{
    if (session->list) {
        puts(row->name);
        return;
    }
    struct trial trial = {.routes = session->routes,
                          .seconds = session->seconds,
                          .value = NAN,
                          .details = cJSON_CreateObject()};
    if (check(&trial, !needs_gl || open_host(session), "OpenGL could not be set up")) {
        trial.host = session->host;
        g_random_set_seed(g_str_hash(row->name));
        row->run(&trial, row->argument);
        if (trial.failure)
            session->exit_status = EXIT_CHECK_FAILED;
    }
    if (session->json)
        record_result(session->results, row, &trial);
    else
        print_result(row, &trial);
    cJSON_Delete(trial.details);
    g_free(trial.failure);
}

static void run_rows(struct session *session, char **prefixes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        for (const struct row *row = families[i].rows; row->name; row++)
            if (is_selected(row, prefixes))
                run_row(session, families[i].needs_gl, row);
    for (char **name = prefixes; *name; name++)
        if (game_path(*name))
            run_row(session, true,
                    &(struct row){*name, UNIT_SPEEDUP, GAME_TARGET, run_game, game_path(*name)});
}

int bench_main(int argc, const char **argv)
{
    struct session session = {.seconds = DEFAULT_SECONDS, .exit_status = EXIT_PASSED};
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &session.json,
         "Print an array of {name, value, unit, target, met, details}, with cpu_ratio and missed_on_cpu on "
         "OpenGL",
         NULL},
        {"list", 0, 0, G_OPTION_ARG_NONE, &session.list, "Print the rows' names, and run nothing", NULL},
        {"routes", 0, 0, OPTION_TEXT, &session.routes, "Force routes of the OpenGL backend on or off",
         "NAME,no-NAME"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &session.seconds,
         "Time each row for up to this long: 0.2 by default", "S"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) prefixes =
        parse_command_line(argc, argv, &(struct command_line){"[ROW-PREFIX...]", about, options});
    if (!(session.seconds >= 0 && session.seconds <= MOST_SECONDS))
        exit(usage_error("--seconds is %g, expected 0 to %d", session.seconds, MOST_SECONDS));
    for (char **prefix = prefixes; *prefix; prefix++) {
        const char *path = game_path(*prefix);
        if (path && (!g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_DIR)))
            exit(usage_error("there is no file '%s', expected game/ and the path of a recording", path));
        if (!names_a_row(*prefix))
            exit(usage_error("no row starts with '%s'; --list names them", *prefix));
    }

    session.results = cJSON_CreateArray();
    run_rows(&session, prefixes);
    if (session.json && !session.list) {
        char *text = cJSON_Print(session.results);
        puts(text);
        cJSON_free(text);
    }
    cJSON_Delete(session.results);
    host_close(&session.host);
    g_free(session.routes);
    return session.exit_status;
}

#ifdef WITHOUT_LINE_CACHE
const struct row line_cache_rows[] = {{0}};
#endif
