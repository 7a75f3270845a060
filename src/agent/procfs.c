/* Parsers for the text files of /proc. */
#include "agent/procfs.h"

#include "agent/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_USER = 14,
    STAT_SYSTEM = 15,
    STAT_CHILDREN_USER = 16,
    STAT_CHILDREN_SYSTEM = 17,
    STAT_THREADS = 20,
    STAT_START = 22,
    STAT_VIRTUAL = 23,
    STAT_RESIDENT = 24,
    STAT_IGNORED = 33,
    STAT_WAIT_STATUS = 52,
};

bool procfs_read(char *text, size_t size, const char *root, const char *format, ...)
{
    char below[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(below, sizeof below, format, arguments);
    va_end(arguments);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, below);

    text[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    size_t length = 0;
    ssize_t got = 0;
    while (length < size - 1 && (got = read(fd, text + length, size - 1 - length)) > 0)
        length += (size_t)got;
    int failure = errno;
    close(fd);
    text[length] = '\0';
    errno = failure;
    return got >= 0;
}

const char *procfs_field(const char *text, const char *key)
{
    for (const char *at = text; (at = strstr(at, key)); at++) {
        if (at == text || at[-1] == '\n') {
            at += strlen(key);
            return at + strspn(at, " \t");
        }
    }
    return NULL;
}

int64_t procfs_number(const char *text, const char *key)
{
    const char *field = procfs_field(text, key);
    if (!field || *field < '0' || *field > '9')
        return -1;
    char *end;
    int64_t number = strtoll(field, &end, 10);
    if (strncmp(end, " kB", 3) != 0)
        return number;
    return number <= INT64_MAX / 1024 ? number * 1024 : -1;
}

static int64_t jiffies_to_ns(uint64_t jiffies)
{
    return (int64_t)(jiffies * (uint64_t)(SECOND / sysconf(_SC_CLK_TCK)) & INT64_MAX);
}

bool procfs_stat(const char *root, int pid, struct proc_stat *stat)
{
    char text[2048];
    if (!procfs_read(text, sizeof text, root, "proc/%d/stat", pid))
        return false;

    /* The name before the state may hold anything, brackets included. */
    errno = EINVAL;
    char *at = strrchr(text, ')');
    const char *name = strchr(text, '(');
    if (!at || !name || name > at || strlen(at) < 4)
        return false;
    int name_length = (int)(at - ++name);
    char state = at[2];
    at += 3;
    uint64_t fields[STAT_WAIT_STATUS + 1];
    for (int i = STAT_PARENT; i <= STAT_WAIT_STATUS; i++) {
        const char *start = at;
        fields[i] = strtoull(start, &at, 10);
        if (at == start && i <= STAT_START)
            return false;
    }
    *stat = (struct proc_stat){
        .dead = (state == 'Z' || state == 'X') && fields[STAT_THREADS] <= 1,
        .wait_status = (int)(fields[STAT_WAIT_STATUS] & UINT16_MAX),
        .parent = (int)fields[STAT_PARENT],
        .threads = (int32_t)fields[STAT_THREADS],
        .user_ns = jiffies_to_ns(fields[STAT_USER]),
        .system_ns = jiffies_to_ns(fields[STAT_SYSTEM]),
        .start_stamp = fields[STAT_START],
        .children_user_ns = jiffies_to_ns(fields[STAT_CHILDREN_USER]),
        .children_system_ns = jiffies_to_ns(fields[STAT_CHILDREN_SYSTEM]),
        .resident_bytes = (int64_t)(fields[STAT_RESIDENT] * (uint64_t)getpagesize() & INT64_MAX),
        .virtual_bytes = (int64_t)(fields[STAT_VIRTUAL] & INT64_MAX),
        .ignores_children = fields[STAT_IGNORED] >> (SIGCHLD - 1) & 1,
    };
    snprintf(stat->name, sizeof stat->name, "%.*s", name_length, name);
    return true;
}
