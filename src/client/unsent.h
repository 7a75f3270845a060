/* Marks in a run folder for streams that the server does not have in full.
 *
 * An agent that sends keeps a hidden file with the first sequence number that the server lacks, and
 * removes it when all has arrived. So an agent that is killed still leaves word of what to send. */
#ifndef SONDE_CLIENT_UNSENT_H
#define SONDE_CLIENT_UNSENT_H

#include "base/vec.h"

#include <stdint.h>

struct unsent {
    char *mark, *file; /* paths: the mark's, and that of the node's file */
    uint64_t stream, sequence;
};

typedef VEC(struct unsent) unsent_list;

/* The path of the mark for a stream in the node's file `file`. The caller frees it. */
char *unsent_mark_path(const char *file, uint64_t stream);

/* Updates an open mark. A failure only means that more is sent again. */
void unsent_note(int mark, uint64_t sequence);

/* Replaces the list's contents with the folder's marks. */
void unsent_find(const char *folder, unsent_list *list);
void unsent_list_clear(unsent_list *list);

/* Removes the marks that are in the list. */
void unsent_remove(const unsent_list *list);

#endif
