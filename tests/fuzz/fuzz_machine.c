/* Machine files, through a prediction. */
#include "harness.h"

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    return fuzz_sonde("predict " FIXTURE_RUN " --machine input --ranks 8 --per-node 4");
}

const struct fuzz_target fuzz_machine = {"machine", run};
