/* A placement in the form that a launcher takes, with the commands that use it. */
#ifndef SONDE_REPORT_PLACEMENT_LAUNCHER_H
#define SONDE_REPORT_PLACEMENT_LAUNCHER_H

#include "analysis/placement/binding.h"
#include "base/buffer.h"

struct launch_plan {
    int32_t ranks, threads;
    const struct placement *placement;
    const struct binding *binding;
    const struct node_topology *const *topologies; /* by node */
    bool alike;                                    /* all the nodes have one topology */
    char *const *hosts;                            /* by node; NULL if their names are unknown */
    const char *file;                              /* where the text will be */
    const char *program;                           /* and its arguments, ready for a shell */
    bool open_mpi;                                 /* the program is known to use it */
    const char *srun_mpi;                          /* the --mpi option that the run had, or "" */
};

struct launch_command {
    const char *launcher;
    char *line;
};

struct launch_text {
    struct buffer file;
    VEC(struct launch_command) commands;
    VEC(char *) warnings;
};

struct launcher {
    const char *format;
    const char *usual_file;
    bool same_on_all_nodes; /* see struct binding_request */
    void (*write)(const struct launch_plan *plan, struct launch_text *text);
};

/* Ends with one whose format is NULL. */
extern const struct launcher launchers[];

void launch_text_clear(struct launch_text *text);

/* Appends the operating system's numbers of a rank's CPUs. */
void launch_cpus(const struct launch_plan *plan, int32_t rank, const char *separator,
                 struct buffer *out);

#endif
