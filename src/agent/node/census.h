/* Every process of the node, as /proc shows it now. */
#ifndef SONDE_AGENT_NODE_CENSUS_H
#define SONDE_AGENT_NODE_CENSUS_H

#include "agent/procfs.h"
#include "base/index.h"

struct task;

struct resident {
    int pid;
    struct proc_stat stat;
    struct task *task; /* for the caller to set; NULL outside any job */
};

/* A zeroed census is empty. */
struct census {
    VEC(struct resident) residents; /* oldest first, so parents come before their children */
    struct index pids;
};

void census_take(struct census *census, const char *root);
void census_clear(struct census *census);

/* The process with this pid, or NULL. */
struct resident *census_find(const struct census *census, int pid);

/* The same process in another census, or NULL. */
struct resident *census_find_same(const struct census *census, const struct resident *resident);

#endif
