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

    /* From census_read_io. Like CPU time, they include the children that it has waited for. */
    bool io_known;
    int64_t read_bytes, written_bytes;
};

/* A zeroed census is empty. */
struct census {
    VEC(struct resident) residents; /* oldest first, so parents come before their children */
    struct index pids;
};

void census_take(struct census *census, const char *root);
void census_clear(struct census *census);

/* If they cannot be read, `io_known` is false and the counts are those of `earlier`, if any. */
void census_read_io(const char *root, struct resident *resident, const struct resident *earlier);

/* The process with this pid, or NULL. */
struct resident *census_find(const struct census *census, int pid);

/* The same process in another census, or NULL. */
struct resident *census_find_same(const struct census *census, const struct resident *resident);

#endif
