/* Keeps the rows of `sonde top` fresh and sorted, and asks why when the ranks stand still. */
#include "report/top/top.h"

#include "analysis/stuck/stuck.h"
#include "base/memory.h"
#include "base/nanoseconds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The diagnosis reads the whole run, so it gets at most a twentieth of the time. */
static const double diagnosis_pause = 3, diagnosis_rest = 20;

static const double long_call_seconds = 0.5;

int top_open(struct top *top, const char *run, const char *sort, struct error *err)
{
    *top = (struct top){.run = run, .watch = watch_open(run, err)};
    const char *choices = TOP_SORT_CHOICES, *chosen = strstr(choices, sort);
    for (const char *at = choices; chosen && at < chosen; at++)
        top->order.column += *at == '|';
    return top->watch ? 0 : -1;
}

void top_close(struct top *top)
{
    watch_close(top->watch);
    free(top->diagnosis);
}

static double figure_of(const struct watch_row *row, enum top_column column)
{
    const double figures[TOP_COLUMNS] = {
        [TOP_CPU] = row->cpu,
        [TOP_MEMORY] = row->resident_bytes,
        [TOP_MPI] = row->mpi_share,
        [TOP_SENT] = row->sent_rate,
        [TOP_RECEIVED] = row->received_rate,
        [TOP_CALLS] = row->call_rate,
        [TOP_WAIT] = row->call_seconds,
    };
    return isnan(figures[column]) ? -1 : figures[column];
}

static int compare_rows(const void *left, const void *right, void *argument)
{
    const struct watch_row *a = left, *b = right;
    const struct top_order *by = argument;
    int order = by->column == TOP_RANK ? COMPARE(a->rank, b->rank)
                : by->column == TOP_HOST
                    ? strverscmp(a->host, b->host)
                    : COMPARE(figure_of(b, by->column), figure_of(a, by->column));
    return order ? (by->reverse ? -order : order) : COMPARE(a->rank, b->rank);
}

void top_sort(struct top *top)
{
    watch_rows *lists[] = {&top->view->ranks, &top->view->nodes};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (lists[i]->count)
            qsort_r(lists[i]->items, lists[i]->count, sizeof(struct watch_row), compare_rows,
                    &top->order);
}

/* A long call, or calls that move nothing, as polling does. */
static bool may_be_stuck(const struct watch_view *view)
{
    bool polls = false, moves = false;
    VEC_FOR (node, &view->nodes) {
        if (node->call_seconds >= long_call_seconds || node->state >= WATCH_ENDED)
            return true;
        polls |= node->state == WATCH_RUNNING && node->call_rate > 0;
        moves |= node->sent_rate > 0 || node->received_rate > 0;
    }
    return polls && !moves;
}

/* The profile's default is the longest step, and the view's is the latest. */
static struct profile *load_shown_step(const struct top *top)
{
    struct profile *profile = profile_load_folder(top->run, NULL, NULL);
    if (!profile || !profile->step)
        return profile;
    struct profile_options options = {.step = profile->step->number};
    VEC_FOR (step, &profile->steps)
        if (step->kind == STEP_MPI)
            options.step = step->number;
    if (options.step == profile->step->number)
        return profile;
    profile_destroy(profile);
    return profile_load_folder(top->run, &options, NULL);
}

static char *diagnose(const struct top *top)
{
    struct profile *profile = load_shown_step(top);
    if (!profile)
        return NULL;
    struct analysis_context *context = analysis_create(profile, NULL);
    const struct stuck *stuck = analysis_get(context, &stuck_analysis);
    char *text = stuck->text ? xstrdup(stuck->text) : NULL;
    analysis_destroy(context);
    profile_destroy(profile);
    return text;
}

int top_refresh(struct top *top, struct error *err)
{
    double began = seconds_on(CLOCK_REALTIME);
    top->view = watch_update(top->watch, (int64_t)(began * 1e9), err);
    if (!top->view)
        return -1;
    top_sort(top);
    VEC_FOR (node, &top->view->nodes)
        if (strlen(node->host) > top->longest_host)
            top->longest_host = strlen(node->host);
    bool suspect = may_be_stuck(top->view);
    bool unchanged = top->view->seconds == top->diagnosed_at;
    if (suspect && (unchanged || began < top->next_diagnosis))
        return 0;
    free(top->diagnosis);
    top->diagnosis = suspect ? diagnose(top) : NULL;
    top->diagnosed_at = suspect ? top->view->seconds : NAN;
    if (suspect)
        top->next_diagnosis =
            began + diagnosis_pause + diagnosis_rest * (seconds_on(CLOCK_REALTIME) - began);
    return 0;
}
