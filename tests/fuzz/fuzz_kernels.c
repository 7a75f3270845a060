/* Profilers' files of kernels' counters. */
#include "harness.h"

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    return fuzz_sonde("predict --kernels input --gpu " SEED("gpu", "table")) &&
           fuzz_sonde("predict --format json --kernels input --gpu " SEED("gpu", "machine"));
}

const struct fuzz_target fuzz_kernels = {"kernels", run};
