/* The progress of long work. Libraries report it; the executable decides whether it is shown. */
#ifndef SONDE_BASE_PROGRESS_H
#define SONDE_BASE_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* `total` is 0 when it is not known. `what` is NULL when the work has ended. */
typedef void progress_display(const char *what, uint64_t done, uint64_t total);

/* Only the work of the calling thread is shown. */
void progress_on_update(progress_display *display);

struct progress {
    const char *what; /* as in "Reading the run" */
    uint64_t total;
    int64_t next_ms;
    bool shown;
};

/* Work that ends within half a second shows nothing; after that, ten updates a second at most.
 * An update costs a coarse clock read, or nothing without a display. */
struct progress progress_begin(const char *what, uint64_t total);
void progress_update(struct progress *progress, uint64_t done);
void progress_end(struct progress *progress);

#endif
