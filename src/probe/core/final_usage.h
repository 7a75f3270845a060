/* A process's last word on its CPU time and memory. */
#ifndef SONDE_PROBE_CORE_FINAL_USAGE_H
#define SONDE_PROBE_CORE_FINAL_USAGE_H

/* Safe in a signal handler and in a vfork's child. */
void final_usage_store(void);

#endif
