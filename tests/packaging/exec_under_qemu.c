// Criterion runs each test by executing its own program again. Under qemu-user that reaches the real kernel,
// which cannot run a foreign program unless binfmt_misc is set up. Linked into a test program, this puts
// qemu in between. qemu's options come along in the environment.
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((visibility("default"))) int execve(const char *path, char *const argv[], char *const envp[])
{
    size_t count = 0;
    while (argv[count])
        count++;
    const char *command[count + 3];
    command[0] = QEMU;
    command[1] = path;
    for (size_t i = 1; i <= count; i++)
        command[i + 1] = argv[i];
    return (int)syscall(SYS_execve, QEMU, command, envp);
}
