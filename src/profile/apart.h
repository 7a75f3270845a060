/* Runs a part on a thread of its own while the others load. Private to this folder. */
#ifndef SONDE_PROFILE_APART_H
#define SONDE_PROFILE_APART_H

#include "profile/part.h"

struct apart;

/* NULL if the part must run with the others: it asks to, or a thread would not pay or cannot be
 * had. The results are the same either way. */
struct apart *apart_start(struct profile_loader *loader, const struct profile_part *part,
                          void *state);

/* In place of the part's own functions. */
void apart_table(struct apart *apart, const struct scan *scan, const struct table *table);
void apart_frame_end(struct apart *apart, const struct scan *scan);

/* Waits until the part has seen everything. */
void apart_stop(struct apart *apart);

#endif
