/* Prints the median cost of two reads of the probe's clock, as JSON. */
#include "record/ticks.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    BLOCKS = 501,
    PAIRS = 2000
};

static volatile uint64_t total;

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

int main(void)
{
    double costs[BLOCKS];
    for (int block = 0; block < BLOCKS; block++) {
        uint64_t began = ticks_monotonic();
        for (int pair = 0; pair < PAIRS; pair++) {
            uint64_t first = ticks_counter();
            total += ticks_counter() - first;
        }
        costs[block] = (double)(ticks_monotonic() - began) / PAIRS;
    }
    qsort(costs, BLOCKS, sizeof *costs, compare_doubles);
    printf("{\"two_reads_ns\": %.2f}\n", costs[BLOCKS / 2]);
    return 0;
}
