#include "shell.h"

#include <sys/wait.h>
#include <unistd.h>

static char *folder;
static char *output;
static char *contents;

void enter_scratch_folder(void)
{
    folder = g_dir_make_tmp("texsync-XXXXXX", NULL);
    cr_assert(folder && chdir(folder) == 0);
}

void leave_scratch_folder(void)
{
    run(0, "cd .. && rm -r '%s'", folder);
    g_clear_pointer(&folder, g_free);
    g_clear_pointer(&output, g_free);
    g_clear_pointer(&contents, g_free);
}

void put_file(const char *path, const char *text)
{
    cr_assert(g_file_set_contents(path, text, -1, NULL));
}

const char *get_file(const char *path)
{
    g_free(contents);
    cr_assert(g_file_get_contents(path, &contents, NULL, NULL), "%s is missing", path);
    return contents;
}

const char *run(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *script = g_strconcat("exec 2>&1; texsync() { '" TEXSYNC "' \"$@\"; }; "
                                          "faulty() { '" TEXSYNC_FAULTY "' \"$@\"; }; ",
                                          command, NULL);
    int result = 0;
    g_free(output);
    cr_assert(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", script, NULL}, NULL, 0, NULL, NULL, &output,
                           NULL, &result, NULL));
    cr_assert(WIFEXITED(result) && WEXITSTATUS(result) == status, "`%s` gave %d, expected %d:\n%s", command,
              WEXITSTATUS(result), status, output);
    return output;
}

const char *replay(int status, const char *text)
{
    put_file("t.trace", text);
    return run(status, "texsync replay t.trace");
}
