/* Asks the kernel for another process's wait status. */
#include "agent/ending.h"

#include "agent/procfs.h"
#include "base/memory.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

/* The first version of the kernel's pidfd_info, which older headers lack. */
struct pidfd_answer {
    uint64_t mask;
    uint32_t unused[13];
    int32_t status;
};

#define ASK_PIDFD _IOWR(0xff, 11, struct pidfd_answer)

enum {
    ANSWER_HAS_STATUS = 1 << 3
};

/* /proc comes first: it knows until the parent has waited, and the pidfd from then on. */
static int wait_status(int pid, int pidfd)
{
    struct proc_stat stat;
    if (procfs_stat("/", pid, &stat) && stat.dead && stat.wait_status > 0)
        return stat.wait_status;
    struct pidfd_answer answer = {ANSWER_HAS_STATUS};
    bool answered = pidfd >= 0 && ioctl(pidfd, ASK_PIDFD, &answer) == 0;
    return answered && answer.mask & ANSWER_HAS_STATUS ? answer.status : -1;
}

char *ending_describe(int pid, int pidfd)
{
    static const char *const names[] = {
        [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",
        [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",
        [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV", [SIGPIPE] = "SIGPIPE", [SIGTERM] = "SIGTERM",
        [SIGXCPU] = "SIGXCPU", [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS",
    };
    int status = wait_status(pid, pidfd);
    if (status < 0)
        return NULL;
    if (!WIFSIGNALED(status))
        return xformat("exit %d", WEXITSTATUS(status));
    size_t number = (size_t)WTERMSIG(status);
    return number < COUNT_OF(names) && names[number] ? xstrdup(names[number])
                                                     : xformat("signal %zu", number);
}
