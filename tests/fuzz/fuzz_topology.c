/* A fabric's topology as ibnetdiscover prints it. It must survive being sent. */
#include "harness.h"

#include "fabric/read.h"
#include "fabric/wire.h"

#include <stdlib.h>

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    struct fabric *fabric = fabric_read("input", NULL);
    if (!fabric)
        return false;
    struct buffer message = {0};
    fabric_encode(fabric, &message);
    struct fabric *again = fabric_decode(message.data, message.length, NULL);
    REQUIRE(again && fabric_digest(again) == fabric_digest(fabric));
    fabric_destroy(again);
    fabric_destroy(fabric);
    free(message.data);
    fuzz_sonde("fabric route node1 node2 --from input --tables " SEED("routes", "tables"));
    return fuzz_sonde("fabric discover --from input --format json") &&
           fuzz_sonde("fabric discover --from input --since " SEED("topology", "records"));
}

const struct fuzz_target fuzz_topology = {"topology", run};
