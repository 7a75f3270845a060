/* `sonde run --server`: tells the agents where to send, and sees to what they have left unsent. */
#ifndef SONDE_CLI_RUN_SENDING_H
#define SONDE_CLI_RUN_SENDING_H

#include "base/settings.h"
#include "cli/run/folder.h"

/* Each does nothing without a server. */
int sending_check(const struct settings *settings, struct error *err);

/* Call after settings_export. */
void sending_export(const struct settings *settings, const char *label);

struct sending_state {
    bool hurried;      /* a launcher is waiting to hear of a failure */
    bool unfinished;   /* some nodes are still recording */
    bool write_failed; /* the folder lacks frames */
};

/* Within --server-wait. Says what the server still lacks, and how to send it. Only for a process
 * that then calls _exit, since it may leave a thread behind. */
void sending_conclude(const struct settings *settings, const struct folder *folder,
                      const char *label, struct sending_state state);

#endif
