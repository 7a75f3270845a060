/* The progress of long work. */
#include "base/progress.h"

#include "base/nanoseconds.h"

#include <stddef.h>

enum {
    QUIET_MS = 500,
    PERIOD_MS = 100,
};

static _Thread_local progress_display *installed;

void progress_on_update(progress_display *display)
{
    installed = display;
}

static int64_t now_ms(void)
{
    return nanoseconds_on(CLOCK_MONOTONIC_COARSE) / MILLISECOND;
}

/* Stages that follow one another closely are one piece of work, with one quiet start. */
static _Thread_local int64_t quiet_until_ms, ended_ms = -QUIET_MS;

struct progress progress_begin(const char *what, uint64_t total)
{
    if (now_ms() - ended_ms >= QUIET_MS)
        quiet_until_ms = now_ms() + QUIET_MS;
    return (struct progress){.what = what, .total = total, .next_ms = quiet_until_ms};
}

void progress_update(struct progress *progress, uint64_t done)
{
    if (!installed || now_ms() < progress->next_ms)
        return;
    progress->next_ms = now_ms() + PERIOD_MS;
    progress->shown = true;
    installed(progress->what, done, progress->total);
}

void progress_end(struct progress *progress)
{
    if (installed && progress->shown)
        installed(NULL, 0, 0);
    progress->shown = false;
    ended_ms = now_ms();
}
