/* Gets a command's output, or a file whose reading may hang, within limits of time and size.
 * For one thread of a process. */
#ifndef SONDE_BASE_CAPTURE_H
#define SONDE_BASE_CAPTURE_H

#include "base/buffer.h"
#include "base/error.h"

struct capture_limits {
    int ms;
    size_t bytes;
};

/* Runs `argv`, found on PATH, with no shell and no input. `variables` ends with NULL, and each
 * entry is NAME=VALUE to set or NAME to unset. Returns 0, or with the cause in `err`: 1 if the
 * command failed, and -1 if it could not be started or passed a limit. */
int capture_command(const char *const *argv, const char *const *variables,
                    struct capture_limits limits, struct buffer *out, struct error *err);

/* Reads the file in a child process. Returns likewise. */
int capture_file(const char *path, struct capture_limits limits, struct buffer *out);

#endif
