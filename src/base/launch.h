/* Which launch a process belongs to, from what its launcher left for it. Safe in the probe: no
 * allocation, no stdio, and raw system calls only. */
#ifndef SONDE_BASE_LAUNCH_H
#define SONDE_BASE_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>

/* Given to each mpiexec of a recording, because Hydra may use one port for several launches. */
#define LAUNCH_ID_VARIABLE "SONDE_INTERNAL_LAUNCH"

/* What the probe's path cannot hold. The loader splits LD_PRELOAD at blanks and colons, with no way
 * to quote them, and launchers pass it through their own lists and through remote shells. */
#define LAUNCH_UNSAFE_IN_PATH " \t\n:;,$\"'`\\()[]{}<>&|*?!#"

struct launch {
    uint64_t world; /* the same in all ranks, different for each launch or spawn, and never 0 */
    int32_t rank, ranks; /* `ranks` is 0 where the launcher does not say */
};

/* False when no launcher started this process or an ancestor as a rank. */
bool launch_identify(struct launch *launch);

/* Whether the executable at `path` starts ranks, as mpirun and its daemons do, or is Sonde's own.
 * Such a process is not part of the program. */
bool launch_is_launcher(const char *path);

/* As getenv, which a program may replace with one that does not work before main, as bash does. */
const char *launch_variable(const char *name);

/* Copies a value of LD_PRELOAD, or NULL, without the probe. `others` needs as much room. */
void launch_other_preloads(const char *preloads, char *others);

#endif
