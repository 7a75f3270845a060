/* Running the user's command so that, from outside, `sonde run` behaves as the command would. */
#ifndef SONDE_CLI_RUN_CHILD_H
#define SONDE_CLI_RUN_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
    bool ran; /* false if the command could not be executed; the other fields are private */
    pid_t pid;
    pid_t witness;
    int witness_pipe;
    sigset_t caught;
    struct sightings {
        unsigned count;
        int64_t latest_ms;
    } seen[NSIG];
};

/* Replaces this process with `command`, or says why not and exits with 126 or 127. */
_Noreturn void child_exec(char **command);

/* Starts `command` with this process's descriptors, signal mask and dispositions. From here on,
 * signals wait for the functions below. False if no process could be made. */
bool child_start(struct child *child, char **command);

/* Passes signals on until the command ends, and returns its wait status. */
int child_wait(struct child *child);

/* Calls `task` in a process of its own, which a signal to end `sonde run` cuts short. Whatever
 * happens to it, the command's status survives. */
void child_epilogue(const struct child *child, void (*task)(const void *), const void *argument);

/* A wait status as a shell gives it. */
int child_shell_status(int status);

/* Exits with the same code, or dies of the same signal. */
_Noreturn void child_exit_alike(int status);

#endif
