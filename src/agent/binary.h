/* An executable or library on disk, with its symbols and debugging information. */
#ifndef SONDE_AGENT_BINARY_H
#define SONDE_AGENT_BINARY_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define BINARY_CHANGED "the file was rebuilt or replaced after the program loaded it"

/* Its text belongs to the binary. What is unknown is NULL or 0. */
struct place {
    const char *function; /* the innermost one, inlined or not; may be mangled */
    const char *file;
    uint32_t line;
    const char *note; /* why there is no function */
};

struct binary;

/* Fails if the file's build id is not the one given, where one is. */
struct binary *binary_open(const char *path, const uint8_t *build_id, size_t build_id_length,
                           struct error *err);
void binary_close(struct binary *binary);

struct place binary_find(struct binary *binary, uint64_t address);

/* The whole function around `address`, with whatever was inlined into it. If there is one, `start`
 * is set to its first address. */
struct place binary_function(struct binary *binary, uint64_t address, uint64_t *start);

#endif
