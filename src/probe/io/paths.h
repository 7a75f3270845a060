/* Making paths absolute, and choosing those to record. Safe in a signal handler; keeps errno. */
#ifndef SONDE_PROBE_IO_PATHS_H
#define SONDE_PROBE_IO_PATHS_H

#include <stdbool.h>
#include <stdint.h>

enum path_verdict {
    PATH_RECORDED,
    PATH_EXCLUDED,
    PATH_REQUESTED, /* by --io-include */
};

/* Copies the user's rules from the environment. False if they are too long. */
bool paths_configure(void);

enum path_verdict path_judge(const char *absolute);

/* These fill `out`, which has PATH_MAX bytes. The first goes by the text alone, from `folder`, a
 * descriptor or AT_FDCWD. The second asks the kernel, so links are resolved; it is false for a pipe
 * or a socket, and without /proc. */
bool path_absolute(char *out, int folder, const char *path);
bool path_of_descriptor(char *out, int fd);

/* A hash of what follows the last slash or colon, never 0. MPI-IO's names may start with "nfs:". */
uint64_t path_name_hash(const char *path);

#endif
