/* Which ways of sampling this machine allows. */
#include "base/sampling.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* Filters and perf_event_paranoid above 2 refuse before the kernel looks at the attributes. */
static int try_perf(void)
{
    syscall(SYS_perf_event_open, NULL, 0, -1, -1, 0);
    return errno == EFAULT ? 0 : errno;
}

static bool has_line_with(const char *path, const char *text)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[1024];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, text) != NULL;
    fclose(file);
    return found;
}

int sampling_perf_refusal(void)
{
    if (has_line_with("/proc/self/status", "Seccomp:\t0"))
        return try_perf();
    /* An ignored SIGCHLD would take the child's status away. */
    struct sigaction before;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(try_perf());
    }
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    sigaction(SIGCHLD, &before, NULL);
    return child > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

/* Anybody may read the kernel's symbols' names, and this one exists only with that option. */
bool sampling_timer_is_harmless(void)
{
    struct utsname system;
    char path[sizeof "/boot/config-" + sizeof system.release];
    snprintf(path, sizeof path, "/boot/config-%s", uname(&system) == 0 ? system.release : "");
    return has_line_with(path, "CONFIG_POSIX_CPU_TIMERS_TASK_WORK=y") ||
           has_line_with("/proc/kallsyms", " posix_cpu_timers_work\n");
}
