/* A starting point from Scotch, which is linked statically so that `sonde` starts anywhere. */
#include "analysis/placement/partition/steps.h"

#if SONDE_HAVE_SCOTCH
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <scotch.h>

/* Scotch leaves these two to its caller. A failure shows in its return values. */
void SCOTCH_errorPrint(const char *const format, ...)
{
    (void)format;
}

void SCOTCH_errorPrintW(const char *const format, ...)
{
    (void)format;
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* Scotch 7.0 loses a strategy of 200 bytes when it rebalances. */
const char *__lsan_default_suppressions(void)
{
    return "leak:scotchyyparse\n";
}
#endif

struct arrays {
    SCOTCH_Num *first, *to, *weight, *sizes, *part;
};

/* Scotch sums weights in 32 bits. */
static struct arrays convert(const struct cut_graph *graph, struct parts parts)
{
    size_t count = graph->vertices, edges = graph->first[count];
    struct arrays arrays = {
        xcalloc(count + 1, sizeof(SCOTCH_Num)), xcalloc(edges, sizeof(SCOTCH_Num)),
        xcalloc(edges, sizeof(SCOTCH_Num)),     xcalloc(parts.count, sizeof(SCOTCH_Num)),
        xcalloc(count, sizeof(SCOTCH_Num)),
    };
    double total = 0;
    for (size_t edge = 0; edge < edges; edge++)
        total += (double)graph->weight[edge];
    for (size_t edge = 0; edge < edges; edge++) {
        arrays.to[edge] = graph->to[edge];
        arrays.weight[edge] = (SCOTCH_Num)ceil((double)graph->weight[edge] / total * 0x1p27);
    }
    for (size_t v = 0; v <= count; v++)
        arrays.first[v] = (SCOTCH_Num)graph->first[v];
    for (int32_t p = 0; p < parts.count; p++)
        arrays.sizes[p] = parts.sizes[p];
    return arrays;
}

/* One thread and a generator of its own make the result repeatable. */
static bool open_context(SCOTCH_Context *context)
{
    if (SCOTCH_contextOptionSetNum(context, SCOTCH_OPTIONNUMDETERMINISTIC, 1) ||
        SCOTCH_contextRandomClone(context) || SCOTCH_contextThreadSpawn(context, 1, NULL))
        return false;
    SCOTCH_contextRandomSeed(context, 1);
    return true;
}

static bool map(const struct cut_graph *graph, int32_t parts, const struct arrays *arrays)
{
    SCOTCH_Context context;
    SCOTCH_Graph source, bound;
    SCOTCH_Arch machine;
    SCOTCH_Strat strategy;
    SCOTCH_contextInit(&context);
    SCOTCH_graphInit(&source);
    SCOTCH_graphInit(&bound);
    SCOTCH_archInit(&machine);
    SCOTCH_stratInit(&strategy);
    bool done = open_context(&context) &&
                !SCOTCH_graphBuild(&source, 0, graph->vertices, arrays->first, NULL, NULL, NULL,
                                   arrays->first[graph->vertices], arrays->to, arrays->weight) &&
                !SCOTCH_contextBindGraph(&context, &source, &bound) &&
                !SCOTCH_archCmpltw(&machine, parts, arrays->sizes) &&
                !SCOTCH_stratGraphMapBuild(&strategy, SCOTCH_STRATQUALITY | SCOTCH_STRATBALANCE,
                                           parts, 0) &&
                !SCOTCH_graphMap(&bound, &machine, &strategy, arrays->part);
    SCOTCH_stratExit(&strategy);
    SCOTCH_archExit(&machine);
    SCOTCH_graphExit(&bound);
    SCOTCH_graphExit(&source);
    SCOTCH_contextExit(&context);
    return done;
}

bool start_by_scotch(const struct cut_graph *graph, struct parts parts, int32_t *part)
{
    for (int32_t p = 0; p < parts.count; p++) {
        if (!parts.sizes[p])
            return false;
    }
    struct arrays arrays = convert(graph, parts);
    bool done = map(graph, parts.count, &arrays);
    for (int32_t v = 0; done && v < graph->vertices; v++) {
        part[v] = (int32_t)arrays.part[v];
        done = part[v] >= 0 && part[v] < parts.count;
    }
    free(arrays.first);
    free(arrays.to);
    free(arrays.weight);
    free(arrays.sizes);
    free(arrays.part);
    if (done)
        restore_sizes(graph, parts, part);
    return done;
}
#else
bool start_by_scotch(const struct cut_graph *graph, struct parts parts, int32_t *part)
{
    (void)graph;
    (void)parts;
    (void)part;
    return false;
}
#endif
