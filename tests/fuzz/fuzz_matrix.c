/* Traffic matrices in each of their forms, through pattern search and placement. */
#include "harness.h"

#include "profile/graph/comm_graph.h"

static bool run(char *text, size_t length)
{
    (void)text, (void)length;
    struct comm_graph *graph = comm_graph_read((const char *[]){"input"}, 1, NULL);
    bool small = graph && graph->ranks <= FUZZ_MOST_RANKS;
    comm_graph_destroy(graph);
    return small && fuzz_sonde("pattern input") &&
           fuzz_sonde("place input --per-node 4 --quick --format json");
}

const struct fuzz_target fuzz_matrix = {"matrix", run};
