/* Hosts and their room for ranks, as people and schedulers list them. */
#ifndef SONDE_CLI_PLACE_HOSTS_H
#define SONDE_CLI_PLACE_HOSTS_H

#include "base/error.h"
#include "base/names.h"

/* A zeroed list is empty. A host that is listed again gains more room, as in PBS's node file. */
struct hosts {
    struct names names;
    VEC(int32_t) slots;
    bool counted; /* some host has a count, or is repeated */
};

/* Each adds to the list: from a text such as "n[01-04]" or "a:16,b:8", or a file of such lines. */
int hosts_parse(struct hosts *hosts, const char *text, struct error *err);
int hosts_read(struct hosts *hosts, const char *path, struct error *err);
void hosts_clear(struct hosts *hosts);

/* Anything else could be taken for a launcher's own syntax, or a shell's. */
bool hosts_is_name(const char *name);

#endif
