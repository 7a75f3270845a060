/* One thing that `sonde doctor` looks at.
 *
 * A file check_NAME.c below src/cli that defines `const struct check check_NAME` is found by its
 * name. A check changes nothing on the machine, and takes moments. */
#ifndef SONDE_CLI_DOCTOR_DOCTOR_H
#define SONDE_CLI_DOCTOR_DOCTOR_H

#include "base/buffer.h"

#include <stdbool.h>

enum check_status {
    CHECK_OK,
    CHECK_LIMITED, /* it works, with less detail or at more cost */
    CHECK_MISSING, /* it cannot be measured here */
    CHECK_BROKEN,  /* nothing can be recorded; the exit status is 1 */
};

struct check_result {
    struct buffer found; /* what was seen, in sentences */
    const char *remedy;  /* how to get what is missing, or NULL */
};

struct check {
    const char *name; /* in the JSON document */
    const char *title;
    int order; /* 100 installation, 200 mpi, 300 perf-events ... 900 libraries */
    enum check_status (*run)(struct check_result *result);
};

/* The first line of a small file, or NULL. The caller frees it. */
char *check_read_line(const char *path);

#endif
