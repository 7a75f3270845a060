/* Host lists as schedulers write them: "login,b04-[09-10],r[1-2]n[01-02]". */
#ifndef SONDE_BASE_HOSTLIST_H
#define SONDE_BASE_HOSTLIST_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

/* In order, repeats included. A zeroed list is empty. */
typedef VEC(char *) host_list;

/* Appends the hosts in `text`, which commas or blanks separate. More than LIMIT_HOSTS in all are
 * refused before they are made. On failure the list is unchanged. */
int hostlist_expand(const char *text, host_list *hosts, struct error *err);
void hostlist_clear(host_list *hosts);

/* Appends a text that expands to the same hosts in the same order. */
void hostlist_compress(const char *const *hosts, size_t count, struct buffer *out);

#endif
