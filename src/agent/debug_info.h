/* Functions and source lines from DWARF. Only for builds with libdw. */
#ifndef SONDE_AGENT_DEBUG_INFO_H
#define SONDE_AGENT_DEBUG_INFO_H

#include "agent/binary.h"

struct Elf;
struct debug_info;

/* NULL if the file describes no code. `elf` must outlive the result. */
struct debug_info *debug_info_open(struct Elf *elf);
void debug_info_close(struct debug_info *debug);

struct place debug_info_find(struct debug_info *debug, uint64_t address);

#endif
