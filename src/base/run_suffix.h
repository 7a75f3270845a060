/* How the name of a node's file in a run folder ends. */
#ifndef SONDE_BASE_RUN_SUFFIX_H
#define SONDE_BASE_RUN_SUFFIX_H

#define RUN_FILE_SUFFIX ".sonde"

#endif
