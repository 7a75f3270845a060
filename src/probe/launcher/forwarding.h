/* Getting the probe and its settings from a launcher to ranks on other nodes.
 *
 * This runs inside the launcher, before its main, so it works wherever a script calls one. Unlike
 * the rest of the probe it may allocate. Functions that return text return NULL for "no change",
 * which is also what a failure means; the caller frees anything else. */
#ifndef SONDE_PROBE_LAUNCHER_FORWARDING_H
#define SONDE_PROBE_LAUNCHER_FORWARDING_H

#include <stdbool.h>

enum launcher {
    LAUNCHER_OTHER,
    LAUNCHER_ORTE,  /* Open MPI up to 4 */
    LAUNCHER_PRTE,  /* Open MPI from 5 */
    LAUNCHER_HYDRA, /* MPICH, MVAPICH, Intel MPI */
    LAUNCHER_SRUN,
};

#define SETTING_PREFIX "SONDE_"

/* amend.c: values with Sonde's needs added. A value that has them already is not changed. */

/* Joins three texts. */
char *amend_join(const char *first, const char *second, const char *third);

/* The probe's path as it stands in LD_PRELOAD, or NULL. */
const char *amend_probe_path(void);

char *amend_preload(const char *libraries);
char *amend_assignment(const char *assignment); /* NAME=VALUE, of which only LD_PRELOAD matters */
char *amend_names(const char *list);            /* variables' names, separated by commas */
char *amend_slurm_export(const char *list);

/* options.c: the launcher's arguments with its own options amended, or NULL for no change. */
char **options_amend(enum launcher launcher, int count, char **arguments);

/* orte.c */

/* Amends the command that starts a remote node's daemon, whose environment its ranks inherit. */
char *orte_amend_daemon(const char *command);

/* In mpirun, whose executable is `path`. */
void orte_send_settings(const char *path);

/* In orted. */
void orte_receive_settings(void);

/* In any process. Allocates nothing. */
void orte_receive_token(void);

#endif
