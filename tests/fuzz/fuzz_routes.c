/* A fabric's forwarding tables and node-name maps. */
#include "harness.h"

#define FROM " --from " SEED("topology", "records")

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    bool as_tables = fuzz_sonde("fabric route node1 node2 --tables input" FROM);
    return fuzz_sonde("fabric discover --names input" FROM) || as_tables;
}

const struct fuzz_target fuzz_routes = {"routes", run};
