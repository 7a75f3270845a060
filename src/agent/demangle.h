/* Turns a linker's name for a function into the one that its author would know. */
#ifndef SONDE_AGENT_DEMANGLE_H
#define SONDE_AGENT_DEMANGLE_H

/* The caller frees the result. A name that is not understood comes back as it is. */
char *demangle(const char *name);

#endif
