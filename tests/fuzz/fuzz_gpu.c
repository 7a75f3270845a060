/* A GPU's speeds, from a table or a machine file. */
#include "harness.h"

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    return fuzz_sonde("predict --gpu input --kernels " SEED("kernels", "raw"));
}

const struct fuzz_target fuzz_gpu = {"gpu", run};
