/* Reads the sizes, terms and what-ifs of `sonde predict`. */
#include "cli/predict/choices.h"

#include "analysis/predict/expression.h"
#include "base/limits.h"
#include "base/number.h"

#include <string.h>

/* The position of the option's value among `choices`, which end with NULL; else their count. */
static int position_of(const struct settings *settings, const char *name,
                       const char *const *choices)
{
    int position = 0;
    while (choices[position] && strcmp(choices[position], settings_text(settings, name)) != 0)
        position++;
    return position;
}

static int read_ranks(const char *text, rank_counts *ranks, struct error *err)
{
    for (const char *at = text;; at++) {
        uint64_t count;
        at += strspn(at, " ");
        /* A zero in front is what "1,024" would leave. */
        if (*at == '0' || !number_take_digits(&at, LIMIT_RANKS, &count) || (*at && *at != ','))
            return error_set(err,
                             "--ranks takes numbers from 1 to %d with commas between, not '%s'",
                             LIMIT_RANKS, text);
        VEC_PUSH(ranks, (int32_t)count);
        if (!*at)
            return 0;
    }
}

static int read_grid(const char *text, struct predict_request *request, struct extents *grid,
                     struct error *err)
{
    if (extents_parse(text, grid, err) != 0)
        return error_prefix(err, "--grid");
    if (grid->count > GRID_MAX_AXES)
        return error_set(err, "--grid may have %d axes at most", GRID_MAX_AXES);
    int32_t ranks = 1;
    for (int axis = 0; axis < grid->count; axis++)
        ranks *= grid->lengths[axis];
    if (!request->ranks.count)
        VEC_PUSH(&request->ranks, ranks);
    if (request->ranks.count > 1 || request->ranks.items[0] != ranks)
        return error_set(err, "--grid has %d ranks, and --ranks may not say otherwise", ranks);
    request->growth.axes = grid->count;
    request->growth.dims = grid->lengths;
    return 0;
}

/* What follows "NAME=" in `text`, or NULL. */
static const char *value_for(const char *name, const char *text)
{
    size_t length = strlen(name);
    if (strncmp(text, name, length) != 0)
        return NULL;
    text += length + strspn(text + length, " ");
    return *text == '=' ? text + 1 + strspn(text + 1, " ") : NULL;
}

static int read_term(const char *text, struct predict_request *request, struct error *err)
{
    static const char *const synonyms[PARTS] = {
        [PART_COMPUTATION] = "overhead", [PART_COLLECTIVES] = "allreduce"};
    for (enum part part = 0; part < PARTS; part++) {
        const char *formula = value_for(part_name(part), text);
        if (!formula && synonyms[part])
            formula = value_for(synonyms[part], text);
        if (!formula)
            continue;
        if (request->terms[part])
            return error_set(err, "--term gives %s twice", part_name(part));
        request->terms[part] = formula;
        double unused;
        return expression_evaluate(formula, (struct job_size){1, 1, 1}, &unused, err) == 0
                   ? 0
                   : error_prefix(err, "--term %s", part_name(part));
    }
    return error_set(err,
                     "--term starts with computation, kernels, copies, halo, collectives, waiting "
                     "or other, and \"=\"; not '%s'",
                     text);
}

static int read_algorithm(const char *text, struct predict_request *request, struct error *err)
{
    for (enum collective_kind kind = 0; kind < COLLECTIVE_KINDS; kind++) {
        const char *name = value_for(collective_name(kind), text);
        if (name)
            return (request->algorithms[kind] = algorithm_named(kind, name, err)) ? 0 : -1;
    }
    return error_set(err,
                     "--algorithm starts with barrier, allreduce, broadcast, reduce, scan, "
                     "allgather, gather, scatter, reduce_scatter or alltoall, and \"=\"; not '%s'",
                     text);
}

int choices_read(const struct settings *settings, struct predict_request *request,
                 struct extents *grid, struct error *err)
{
    request->scaling =
        position_of(settings, "scaling", (const char *const[]){"auto", "weak", NULL});
    request->staging =
        position_of(settings, "staging", (const char *const[]){"auto", "host", NULL});
    request->growth.boundaries =
        position_of(settings, "boundaries", (const char *const[]){"auto", "open", NULL});
    request->placement =
        position_of(settings, "placement", (const char *const[]){"block", "cyclic", "tiles", NULL});
    request->growth.axes = (int)settings_integer(settings, "axes");
    request->per_node = (int32_t)settings_integer(settings, "per-node");
    request->iterations = (double)settings_integer(settings, "iterations");
    request->latency = settings_number(settings, "latency");
    request->bandwidth = settings_number(settings, "bandwidth");
    request->least_efficiency = settings_number(settings, "efficiency") / 100;

    const char *text;
    for (size_t i = 0; (text = settings_text_at(settings, "ranks", i)); i++)
        if (read_ranks(text, &request->ranks, err) != 0)
            return -1;
    for (size_t i = 0; (text = settings_text_at(settings, "term", i)); i++)
        if (read_term(text, request, err) != 0)
            return -1;
    for (size_t i = 0; (text = settings_text_at(settings, "algorithm", i)); i++)
        if (read_algorithm(text, request, err) != 0)
            return -1;
    if ((text = settings_text(settings, "grid")) && read_grid(text, request, grid, err) != 0)
        return -1;
    if (request->placement == LAYOUT_LISTED && request->ranks.count != 1)
        return error_set(err, "--placement is block, cyclic or tiles; or a rank order file, for "
                              "one number of --ranks");
    return 0;
}
