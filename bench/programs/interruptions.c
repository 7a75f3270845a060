/* Prints the share of its time that a busy thread loses to short interruptions.
 *
 * It reads the clock without pause, so whatever takes the CPU away shows as a gap. That resolves a
 * hundredth of a percent in a second, which comparing run times cannot. */
#include "record/ticks.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SHORTEST_GAP_NS = 500,
    LONGEST_GAP_NS = 100000, /* longer ones are other programs' turns */
};

int main(int argc, char **argv)
{
    uint64_t length = (uint64_t)((argc > 1 ? strtod(argv[1], NULL) : 1) * 1e9);
    uint64_t lost = 0;
    uint64_t running = 0;
    for (uint64_t before = ticks_monotonic(); running < length;) {
        uint64_t now = ticks_monotonic();
        uint64_t gap = now - before;
        before = now;
        running += gap < LONGEST_GAP_NS ? gap : 0;
        lost += gap >= SHORTEST_GAP_NS && gap < LONGEST_GAP_NS ? gap : 0;
    }
    printf("%.9f\n", (double)lost / (double)running);
    return 0;
}
