// A child process of the sweep: the only place where it meets the driver.
#include "cases.h"
#include "replay/replay.h"

#include <GL/glew.h>
#include <pthread.h>

// What texsync said during the current case.
struct notes {
    pthread_mutex_t lock;
    char text[1024];
    struct result *result;
};

static void add_note(void *user, const char *line)
{
    struct notes *notes = user;
    pthread_mutex_lock(&notes->lock);
    g_strlcat(notes->text, notes->text[0] ? "; " : "", sizeof notes->text);
    g_strlcat(notes->text, line, sizeof notes->text);
    pthread_mutex_unlock(&notes->lock);
}

static void log_note(void *notes, enum txs_status id, const char *message)
{
    (void)id;
    add_note(notes, message);
}

static void keep_pictures(void *user, const struct picture *expected, const struct picture *found)
{
    result_add_pictures(((struct notes *)user)->result, expected, found);
}

static void run_trace(struct host *host, const char *path, bool explicit_access, struct notes *notes)
{
    const struct replay_options options = {.machine.explicit_access = explicit_access,
                                           .report = add_note,
                                           .mismatch = keep_pictures,
                                           .user = notes};
    struct trace *trace = replay_load(path, &options);
    if (!trace || replay_run(host, path, trace, &options) != EXIT_PASSED)
        result_fail(notes->result, "the trace fails");
    trace_free(trace);
}

// A blank line first, in case the driver has left one of its own unfinished.
static void send(cJSON *json)
{
    char *line = cJSON_PrintUnformatted(json);
    printf("\n%s\n", line);
    fflush(stdout);
    cJSON_free(line);
    cJSON_Delete(json);
}

static struct report *describe_driver(struct host *host)
{
    struct report *report = report_new();
    report->texsync_version = printable(txs_version());
    report->vendor = printable((const char *)glGetString(GL_VENDOR));
    report->renderer = printable((const char *)glGetString(GL_RENDERER));
    report->version = printable((const char *)glGetString(GL_VERSION));
    struct txs_gl_route route;
    for (uint32_t i = 0; txs_gl_describe_route(host_gl(host), i, &route) == TXS_OK; i++) {
        struct route_choice choice = {g_strdup(route.name), g_strdup(route.reason), route.on};
        g_array_append_val(report->routes, choice);
    }
    return report;
}

static void run_case(struct host *host, struct worker *worker, const struct report *driver,
                     const struct sweep_case *which, const struct sweep_options *options, struct notes *notes)
{
    struct result result = {g_strdup(which->name), .verdict = VERDICT_PASSED};
    notes->result = &result;
    notes->text[0] = '\0';
    if (which->kind != CASE_MATRIX)
        worker_stop(worker);
    if (which->kind == CASE_QUIRK)
        run_quirk(host, driver, which->index, &result);
    else if (which->kind == CASE_MATRIX)
        run_operation(host, worker, which, &result);
    else if (which->kind == CASE_TRACE)
        run_trace(host, which->path, options->explicit_access, notes);
    else
        run_timing(host, driver, which->index, &result);

    if (result.verdict == VERDICT_TEXSYNC_WRONG && notes->text[0]) {
        g_autofree char *reason = result.detail;
        g_autofree char *with_notes = g_strconcat(reason, ": ", notes->text, NULL);
        result.detail = printable(with_notes);
    }
    send(result_to_json(&result));
    result_clear(&result);
    notes->result = NULL;
}

enum exit_status run_child(const GArray *cases, uint32_t first, uint32_t end,
                           const struct sweep_options *options)
{
    struct notes notes = {.lock = PTHREAD_MUTEX_INITIALIZER};
    struct host *host;
    enum exit_status status =
        open_driver(&(struct host_params){options->routes, .log = {log_note, &notes}}, &host);
    if (status != EXIT_PASSED) {
        if (notes.text[0])
            print_line(stderr, "texsync: %s", notes.text);
        return status;
    }
    struct report *driver = describe_driver(host);
    send(report_to_json(driver));
    struct worker worker = {.backend = txs_gl_backend(host_gl(host))};
    for (uint32_t i = first; i < MIN(end, cases->len); i++)
        run_case(host, &worker, driver, CASE(cases, i), options, &notes);
    worker_stop(&worker);
    report_free(driver);
    host_close(&host);
    return EXIT_PASSED;
}
