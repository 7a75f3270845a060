/* Names places in programs, and defines each one's symbol row once in the stream.
 *
 * Only local files are read. A name is given only if the file is the one that was loaded and the
 * function really contains the address; otherwise the row has module, address and a note. */
#ifndef SONDE_AGENT_SYMBOLS_H
#define SONDE_AGENT_SYMBOLS_H

#include "record/frame.h"

struct symbols;

struct symbols *symbols_create(struct frame_writer *writer);
void symbols_destroy(struct symbols *symbols);

/* A number, never 0, for the executable or library. A file without a build id is trusted only if
 * it is older than `loaded`, its process's start in ns since the epoch. */
uint32_t symbols_module(struct symbols *symbols, const char *path, const uint8_t *build_id,
                        size_t build_id_length, int64_t loaded);

/* The symbol id of `address`, which is less the module's load bias. For a call, pass the return
 * address less 1. */
uint32_t symbols_resolve(struct symbols *symbols, uint32_t module, uint64_t address);

/* The symbol id of the whole function around `address`. Where no symbol covers it, the function is
 * taken to begin at `start`. `name`, unless NULL, is used in place of the file's own. */
uint32_t symbols_function(struct symbols *symbols, uint32_t module, uint64_t address,
                          uint64_t start, const char *name);

/* The symbol id of a place in no file that can be read. It has a `name`, or else a `note`. */
uint32_t symbols_describe(struct symbols *symbols, const char *path, uint64_t address,
                          const char *name, const char *note);

#endif
