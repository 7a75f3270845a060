/* How a process that is not the agent's child has ended. */
#ifndef SONDE_AGENT_ENDING_H
#define SONDE_AGENT_ENDING_H

/* As in "SIGSEGV" or "exit 5", for the caller to free; NULL if the kernel does not say. Before
 * Linux 6.15 it says only until the parent has waited. `pidfd` may be -1. */
char *ending_describe(int pid, int pidfd);

#endif
