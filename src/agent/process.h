/* One program image that has sent its segment, and what sources need to read it. */
#ifndef SONDE_AGENT_PROCESS_H
#define SONDE_AGENT_PROCESS_H

#include "agent/recording.h"
#include "agent/segment.h"

struct process {
    /* For sources to read. */
    struct recording *recording;
    struct segment *segment;
    enum tick_source clock;
    struct process_row row; /* `row.process` is its id; `row.ended` is set before the last drain */
    bool replaced;          /* it ended by exec, so its pid is now another image's */

    /* The rest is private to recording.c and process.c. */
    struct watch exit_watch; /* a pidfd, or -1 */
    uint64_t start_stamp;    /* from /proc, to tell a reused pid where there is no pidfd */
    int64_t collect_by;
    bool row_changed;
    struct names gaps;
    VEC(void *) owns; /* each source's state, in the registry's order */
};

/* For sources. */

/* Conversions of this process's ticks, as in agent/clock.h. */
int64_t process_time(const struct process *process, uint64_t ticks);
uint64_t process_duration(const struct process *process, uint64_t ticks);
uint64_t process_increase(const struct process *process, struct tick_shadow *shadow,
                          const uint64_t *ticks);

/* The nanoseconds from `ticks` until now, or until the process ended. */
uint64_t process_since(const struct process *process, uint64_t ticks);

/* Says that something was not measured in this process. Repeats are left out. */
void process_gap(struct process *process, const char *what, const char *why);

/* Says that the segment holds something impossible, which was skipped. */
void process_damaged(struct process *process);

/* The stream's id for the live_region that `reference` names, or 0. */
uint32_t process_region(struct process *process, uint32_t reference);

/* The symbol id of `address` in the live_module that `module` names, or 0. */
uint32_t process_symbol(struct process *process, uint32_t module, uint64_t address);

void process_set_cpus(struct process *process, const char *cpus);

/* Asks for the sources' `collect` hooks to run within `ns`. */
void process_collect_within(struct process *process, int64_t ns);

/* For the recording and the channel. */

/* Takes the segment. If `pid` is a live process already, that one is marked as replaced. */
struct process *process_create(struct recording *recording, int pid, struct segment *segment);
void process_destroy(struct process *process);

/* Finds new records and empties rings; a drain then writes all that has changed too. */
void process_collect(struct process *process);
void process_drain(struct process *process);

void process_mark_gone(struct process *process);

/* Looks for the end of a process without a pidfd. Returns whether to look again later. */
bool process_poll(struct process *process);

#endif
