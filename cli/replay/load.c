// Reads a trace and its data files.
#include "run.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <inttypes.h>

static char *data_path(const char *trace_path, const struct data *data)
{
    g_autofree char *folder = g_path_get_dirname(trace_path);
    return g_build_filename(folder, data->text, NULL);
}

static bool check_file(const char *trace_path, const struct statement *statement, bool size_known,
                       struct trace_error *error)
{
    const char *name = statement->data.text;
    g_autofree char *path = data_path(trace_path, &statement->data);
    GStatBuf file;
    if (g_path_is_absolute(name))
        return trace_fail(error, "file is '%.200s', expected a path relative to the trace", name);
    if (g_stat(path, &file) != 0)
        return trace_fail(error, "cannot read '%.200s': %s, expected a file beside the trace", name,
                          g_strerror(errno));
    if (!S_ISREG(file.st_mode))
        return trace_fail(error, "'%.200s' is a folder or a device, expected a plain file", name);
    if (size_known && (uint64_t)file.st_size != statement->size_B)
        return trace_fail(error, "'%.200s' has %" PRIu64 " bytes, expected %" PRIu64, name,
                          (uint64_t)file.st_size, statement->size_B);
    return true;
}

static uint8_t *load_file(const char *trace_path, const struct statement *statement,
                          struct trace_error *error)
{
    if (!check_file(trace_path, statement, true, error))
        return NULL;
    g_autofree char *path = data_path(trace_path, &statement->data);
    g_autoptr(GError) problem = NULL;
    g_autoptr(GString) contents = read_file(path, statement->size_B, &problem);
    if (contents && contents->len == statement->size_B)
        return (uint8_t *)g_string_free(g_steal_pointer(&contents), false);
    trace_fail(error, "cannot read '%.200s': %s", statement->data.text,
               problem ? problem->message : "it has changed");
    return NULL;
}

uint8_t *load_data(const char *trace_path, const struct statement *statement, struct trace_error *error)
{
    const struct data *data = &statement->data;
    if (data->kind == DATA_FILE)
        return load_file(trace_path, statement, error);
    uint8_t *bytes = g_malloc(statement->size_B + 1);
    if (data->kind == DATA_SEED)
        trace_seed_bytes(bytes, statement->size_B, data->number);
    else
        memcpy(bytes, data->text, statement->size_B);
    return bytes;
}

struct trace *replay_load(const char *path, const struct replay_options *options)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(GString) text = read_file(path, TRACE_MAX_TEXT_B, &problem);
    if (!text) {
        report_at(options, path, 0, "cannot read the trace: %s", problem->message);
        return NULL;
    }
    struct trace_error error;
    struct trace *trace = trace_parse(text->str, text->len, &error);
    for (uint32_t i = 0; trace && i < trace->statement_count; i++) {
        const struct statement *statement = &trace->statements[i];
        bool from_pool = statement->name && !statement->desc;
        error.line = statement->line;
        if (statement->data.kind == DATA_FILE && !check_file(path, statement, !from_pool, &error))
            g_clear_pointer(&trace, trace_free);
    }
    if (!trace)
        report_at(options, path, error.line, "%s", error.message);
    return trace;
}
