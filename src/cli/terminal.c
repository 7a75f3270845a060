/* Progress on a terminal, and a clean stop. */
#include "cli/terminal.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "base/progress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum {
    EXIT_SIGNAL_BASE = 128
};

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

static volatile sig_atomic_t progress_visible;

/* Asked each time, since a job can be sent to the background at any moment. */
static bool in_foreground(void)
{
    return tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void terminal_erase_progress(void)
{
    if (progress_visible && in_foreground() &&
        write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0)
        return;
    progress_visible = false;
}

static void show_progress(const char *what, uint64_t done, uint64_t total)
{
    if (!what || !in_foreground()) {
        terminal_erase_progress();
        return;
    }
    progress_visible = true;
    /* A total may be an estimate. */
    if (total)
        fprintf(stderr, ERASE_LINE "%s: %.0f%%", what,
                done < total ? 100.0 * (double)done / (double)total : 100);
    else
        fprintf(stderr, ERASE_LINE "%s: %" PRIu64, what, done);
}

/* Dying of the signal itself tells a shell to leave its loop or script too. */
static void stop(int number)
{
    output_file_remove_unfinished();
    terminal_erase_progress();
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &same, NULL);
    raise(number);
    _exit(EXIT_SIGNAL_BASE + number); /* a container's first process outlives that */
}

static void replace_handlers(sighandler_t before, sighandler_t after)
{
    struct sigaction action = {.sa_handler = after}, found;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (sigaction(endings[i], NULL, &found) == 0 && found.sa_handler == before)
            sigaction(endings[i], &action, NULL);
}

void terminal_take(void)
{
    const char *type = getenv("TERM");
    if (type && strcmp(type, "dumb") != 0 && isatty(STDERR_FILENO))
        progress_on_update(show_progress);
    replace_handlers(SIG_DFL, stop);
}

void terminal_release(void)
{
    terminal_erase_progress();
    progress_on_update(NULL);
    replace_handlers(stop, SIG_DFL);
}
