/* Notes how far the other call sites had got when each was first called. */
#include "probe/mpi/first_call.h"

#include "record/live_samples.h"

enum {
    MOST_SITES = 512
};

static const struct caller *noted_caller;
static struct {
    const struct live_site *site;
    uint64_t calls;
} noted[MOST_SITES];
static uint32_t noted_count;

void first_call_note(const struct caller *caller, const struct live_site *site)
{
    const struct caller *first = NULL;
    __atomic_compare_exchange_n(&noted_caller, &first, caller, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    if ((first && first != caller) || probe_process->segment->rank != 0 ||
        noted_count == MOST_SITES)
        return;
    uint32_t changed = 0;
    for (uint32_t i = 0; i < noted_count; i++)
        changed += noted[i].site->count != noted[i].calls;
    struct live_first_call *live = segment_add(sizeof *live + changed * sizeof *live->others);
    if (!live)
        return;
    live->ticks = probe_now();
    live->site = segment_offset(site);
    for (uint32_t i = 0; i < noted_count && live->count < changed; i++) {
        uint64_t calls = noted[i].site->count;
        if (calls != noted[i].calls)
            live->others[live->count++] =
                (struct live_calls_before){segment_offset(noted[i].site), calls - noted[i].calls};
        noted[i].calls = calls;
    }
    noted[noted_count++].site = site;
    segment_publish(&live->record, LIVE_FIRST_CALL);
}
