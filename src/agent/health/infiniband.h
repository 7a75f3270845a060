/* The node's InfiniBand and RoCE ports as network devices. RDMA passes the kernel by, so no
 * interface counts it. */
#ifndef SONDE_AGENT_HEALTH_INFINIBAND_H
#define SONDE_AGENT_HEALTH_INFINIBAND_H

#include "agent/health/devices.h"

/* Adds a row for each active port that has counters. Only a `thorough` reading looks for new ports
 * and reads the errors. Returns whether the data of an InfiniBand port was read. */
bool infiniband_read(struct device_reader *reader, bool thorough);

#endif
