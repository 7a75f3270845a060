/* What `sonde run` needs to know from the files in a run folder, without loading the run. */
#ifndef SONDE_CLI_RUN_NODE_FILES_H
#define SONDE_CLI_RUN_NODE_FILES_H

#include "base/launch.h"

#include <stddef.h>

/* The path of this node's file, which the caller frees. */
char *node_files_own_path(const char *folder);

/* The value of the first fact named `key` near the start of any file, or NULL. The caller frees. */
char *node_files_fact(const char *folder, const char *key);

/* Whether this node's file already holds a process of this launch and rank. */
bool node_files_have_rank(const char *folder, const struct launch *launch);

/* Waits until each file ends with its writer's end row, and returns how many nodes are still at
 * work. This node counts only `with_own`. */
size_t node_files_await(const char *folder, bool with_own, int timeout_ms);

#endif
