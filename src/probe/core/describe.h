/* What a process can say of itself before its program starts. */
#ifndef SONDE_PROBE_CORE_DESCRIBE_H
#define SONDE_PROBE_CORE_DESCRIBE_H

#include "record/live.h"

/* Fills in the clock, the launcher's identity, the sync mode, the executable and the command. */
void describe_process(struct live_header *header);

#endif
