/* Choosing the run folder: never another launch's, and the same for all copies in one launch. */
#ifndef SONDE_CLI_RUN_FOLDER_H
#define SONDE_CLI_RUN_FOLDER_H

#include "base/error.h"
#include "base/launch.h"

/* The fact that holds `claim`, by which later copies recognise their launch's folder. */
#define FOLDER_CLAIM_FACT "launch"

struct folder {
    char *name;   /* as the user would type it */
    char *path;   /* absolute, and free of links */
    char *claim;  /* "WORLD:RANK" of the copy that came first */
    bool moved;   /* the name asked for was taken, so this is a sibling */
    bool leader;  /* this copy came first, and speaks for the launch */
    bool created; /* by this copy */
    bool marked;  /* this copy's marker is still there */
};

/* The default name, which the caller frees. `shared` is the launch whose ranks each run a copy of
 * `sonde run`, or NULL for a copy on its own. */
char *folder_default_name(const struct launch *shared);

/* Takes or joins `name`, or else the first of NAME-2, NAME-3... that is free. Never waits. */
int folder_claim(struct folder *folder, const char *name, const struct launch *shared,
                 struct error *err);

/* Removes the marker. Call it once the claim is in a node's file, or when the run is over. */
void folder_unmark(struct folder *folder);

/* Takes back what a launch that never began has left, so that its name is free for the next try. */
void folder_discard(struct folder *folder);
void folder_clear(struct folder *folder);

/* Whether `path` is what folder_claim may have made of `name`. */
bool folder_stands_for(const char *path, const char *name);

#endif
