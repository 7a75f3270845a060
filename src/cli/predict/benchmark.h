/* Builds and runs one of the benchmarks that are installed as source. */
#ifndef SONDE_CLI_PREDICT_BENCHMARK_H
#define SONDE_CLI_PREDICT_BENCHMARK_H

#include "base/error.h"

#include <jansson.h>
#include <stdbool.h>

struct benchmark {
    bool gpu, quick;
    const char *compiler; /* for a shell; NULL for the default */
    char **launcher;      /* ends with NULL; empty for the default */
};

/* The caller frees the path. */
char *benchmark_source(const struct benchmark *benchmark, struct error *err);

/* Returns what it wrote, which the caller releases. It works in a folder of its own below the
 * current one, where other nodes can see it, and removes that. */
json_t *benchmark_run(const struct benchmark *benchmark, struct error *err);

#endif
