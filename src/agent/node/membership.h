/* Which scheduler's job a process belongs to.
 *
 * Whether it is in a job, and whose it is, comes from the kernel and from root's daemons. Its
 * environment only adds names and numbers, so a user can at worst mislabel their own job. */
#ifndef SONDE_AGENT_NODE_MEMBERSHIP_H
#define SONDE_AGENT_NODE_MEMBERSHIP_H

#include "agent/node/census.h"

enum {
    MEMBERSHIP_TEXT_BYTES = 256
};

struct membership {
    const char *scheduler;
    uint32_t uid;
    char job[MEMBERSHIP_TEXT_BYTES], cluster[MEMBERSHIP_TEXT_BYTES], name[MEMBERSHIP_TEXT_BYTES];
    int32_t attempt;           /* -1 if it is not known */
    int32_t step, rank, ranks; /* of a task that srun started; otherwise `ranks` is 0 */
};

/* For a process whose parent is in no job. Reading an environment can hang, so all that reading
 * takes its time out of `*patience_ms`; once that is spent, the answer is false for now. */
bool membership_find(const char *root, const struct census *census, const struct resident *resident,
                     int *patience_ms, struct membership *found);

#endif
