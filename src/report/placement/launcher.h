/* A placement in the form that a launcher takes, with the commands that use it. */
#ifndef SONDE_REPORT_PLACEMENT_LAUNCHER_H
#define SONDE_REPORT_PLACEMENT_LAUNCHER_H

#include "analysis/placement/binding.h"
#include "base/buffer.h"

/* What the next `ranks` ranks run. */
struct launch_program {
    const char *command; /* with its arguments, ready for a shell */
    int32_t ranks;
};

typedef VEC(struct launch_program) program_list;

struct launch_plan {
    int32_t ranks, threads;
    const struct placement *placement;
    const struct binding *binding;
    const struct node_topology *const *topologies; /* by node */
    bool alike;                                    /* all the nodes have one topology */
    char *const *hosts;                            /* by node; NULL if their names are unknown */
    const char *file;                              /* where the text will be */
    program_list programs;                         /* one or more, in rank order */
    bool open_mpi;                                 /* the program is known to use it */
    char *srun_mpi;                                /* the --mpi option that the run had, or "" */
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

/* Gives the file, the commands that start the plan's programs with it, and warnings. */
void launcher_write(const struct launcher *launcher, const struct launch_plan *plan,
                    struct launch_text *text);
void launch_text_clear(struct launch_text *text);

/* Appends the operating system's numbers of a rank's CPUs. */
void launch_cpus(const struct launch_plan *plan, int32_t rank, const char *separator,
                 struct buffer *out);

#endif
