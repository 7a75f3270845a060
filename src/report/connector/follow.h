/* Reads a run folder's frames as they are appended, until the run is over. */
#ifndef SONDE_REPORT_CONNECTOR_FOLLOW_H
#define SONDE_REPORT_CONNECTOR_FOLLOW_H

#include "record/frame.h"

struct follower {
    /* Sees a new file's first frames, ahead of any more frames of other files. */
    void (*preview)(void *state, const struct frame *frame);
    void (*frame)(void *state, const struct frame *frame);
    void (*problem)(void *state, const char *text); /* frames were skipped */

    /* There is nothing more for now. Returns false to stop. */
    bool (*caught_up)(void *state);
    void *state;
};

/* Ends when every writer has ended or has long been silent. A run that has not begun is waited for,
 * for a while. */
int follow_run(const char *folder, const struct follower *follower, struct error *err);

#endif
