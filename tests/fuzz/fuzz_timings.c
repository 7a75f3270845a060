/* What calibration's benchmarks write. The machine file that is made of it must be usable. */
#include "harness.h"

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    if (fuzz_sonde("calibrate gpu --timings input -o machine.json"))
        return fuzz_sonde("predict --gpu machine.json --kernels " SEED("kernels", "raw"));
    if (!fuzz_sonde("calibrate network --timings input -o machine.json"))
        return false;
    REQUIRE(fuzz_sonde("calibrate network --timings input -o machine.json"));
    return fuzz_has_turn(0, 8) &&
           fuzz_sonde("predict " FIXTURE_RUN " --machine machine.json --ranks 8 --per-node 4");
}

const struct fuzz_target fuzz_timings = {"timings", run};
