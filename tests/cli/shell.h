// Runs the texsync command as a user would, in a scratch folder.
#ifndef TESTS_CLI_SHELL_H
#define TESTS_CLI_SHELL_H

#include <criterion/criterion.h>
#include <glib.h>
#include <stdint.h>

#define HEADER "texsync-trace 1\nmemory 0x100000\nmap 0x200000000 0 0x100000\n"
#define TARGET "texture t address=0x200000000 format=r8g8b8a8_unorm size=64x64 block=3\n"

// A suite's fixtures.
void enter_scratch_folder(void);
void leave_scratch_folder(void);

void put_file(const char *path, const char *text);
// Valid until the next call.
const char *get_file(const char *path);

// Runs a shell command, in which `texsync` and `faulty` stand for the two programs, and asserts its exit
// status. Returns all that it printed, valid until the next call.
__attribute__((format(printf, 2, 3))) const char *run(int status, const char *format, ...);

// Replays a trace as t.trace.
const char *replay(int status, const char *text);

#define assert_has(text, part)                                                                               \
    do {                                                                                                     \
        const char *text_ = (text);                                                                          \
        cr_assert(strstr(text_, (part)), "no \"%s\" in:\n%s", (part), text_);                                \
    } while (0)

#endif
