/* Reads files of /proc and /sys below a replaceable root. */
#ifndef SONDE_AGENT_PROCFS_H
#define SONDE_AGENT_PROCFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Reads the start of the file at `root`/`format` as a string. False, with errno, if it cannot. */
bool procfs_read(char *text, size_t size, const char *root, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* What follows `key`, such as "VmRSS:", and any blanks, on the line that starts with it; or NULL.
 */
const char *procfs_field(const char *text, const char *key);

/* That field's number, in bytes if it is given in kB; or -1. */
int64_t procfs_number(const char *text, const char *key);

struct proc_stat {
    bool dead;       /* a zombie with no thread left */
    int wait_status; /* of a zombie; 0 also where it may not be read */
    int parent;
    int32_t threads;
    int64_t user_ns, system_ns; /* of all its threads, those that have ended too */
    uint64_t start_stamp;       /* differs between two processes with one pid */

    char name[16];                                /* as the process chose it */
    int64_t children_user_ns, children_system_ns; /* of those that it has waited for */
    int64_t resident_bytes, virtual_bytes;        /* 0 for a zombie or a kernel thread */
    bool ignores_children;                        /* so their times are not added to its own */
};

bool procfs_stat(const char *root, int pid, struct proc_stat *stat);

#endif
