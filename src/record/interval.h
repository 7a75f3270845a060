/* How long a recording's intervals are. */
#ifndef SONDE_RECORD_INTERVAL_H
#define SONDE_RECORD_INTERVAL_H

#include <stdint.h>

/* The interval at a given age of the recording, when the user has set none. All in nanoseconds. */
int64_t recording_default_interval(int64_t first, int64_t age);

#endif
