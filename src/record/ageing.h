/* The pace of a recording, which keeps less detail as it grows older. */
#ifndef SONDE_RECORD_AGEING_H
#define SONDE_RECORD_AGEING_H

#include <stdint.h>

/* The interval at a given age of the recording, when the user has set none. All in nanoseconds. */
int64_t recording_default_interval(int64_t first, int64_t age);

/* The collective instances that a process of this age keeps each second. */
uint32_t recording_instance_rate(int64_t age);

/* How long a writer may be silent before it is taken for dead. */
int64_t recording_patience(int64_t interval);

#endif
