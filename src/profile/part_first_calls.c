/* How rank 0's calls began. */
#include "base/memory.h"
#include "profile/first_calls.h"
#include "profile/loader.h"
#include "record/rows_samples.h"

#include <stdlib.h>

extern const struct profile_part part_first_calls;

const struct first_calls *profile_first_calls(const struct profile *profile)
{
    return profile_part_state(profile, &part_first_calls);
}

static void *create(struct profile *profile)
{
    (void)profile;
    return xcalloc(1, sizeof(struct first_calls));
}

static void read_table(void *state, const struct scan *scan, const struct table *table)
{
    struct first_calls *first = state;
    struct table_cursor cursor;
    if (!scan_open(&cursor, table, &first_call_table))
        return;
    for (const struct first_call_row *row; (row = scan_next(scan, &cursor));) {
        if (scan_rank(scan, row->process) != 0)
            continue;
        uint32_t site = scan_site(scan, row->other ? row->other : row->site);
        double time = (double)(bounded_time(row->time) - scan->origin) / SECOND;
        if (site != INDEX_NONE)
            VEC_PUSH(&first->list, (struct first_call){site, row->calls, time});
    }
}

static void destroy(void *state)
{
    struct first_calls *first = state;
    free(first->list.items);
    free(first);
}

const struct profile_part part_first_calls = {create, read_table, NULL, NULL, destroy};
