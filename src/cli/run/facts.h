/* The facts of a launch, which `sonde run` sends to its node's agent. */
#ifndef SONDE_CLI_RUN_FACTS_H
#define SONDE_CLI_RUN_FACTS_H

#include "base/settings.h"

/* The scheduler's id of the job that this process is in, or NULL. */
const char *facts_job_id(void);

/* What the server is told of this run (client/label.h), which the caller frees. `claim` names the
 * run, and `folder` stands in for a job's name. */
char *facts_label(const char *claim, const char *folder);

/* Nothing is sent for a NULL value. A failure shows in the agent's next answer, or its absence. */
void facts_send(int agent, const char *key, const char *value);
void facts_send_number(int agent, const char *key, int64_t value);

/* The command, user, scheduler job and settings. Secret settings are left out of all of them. */
void facts_send_launch(int agent, char **command, const struct settings *settings);

#endif
