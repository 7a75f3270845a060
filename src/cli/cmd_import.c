/* `sonde import`: a run from Darshan's and LDMS's I/O traces. */
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "profile/import/import.h"

#include <signal.h>
#include <stdlib.h>

enum {
    MOST_COMPLAINTS = 20
};

static const struct setting options[] = {
    {.name = "output",
     .letter = 'o',
     .type = SETTING_TEXT,
     .argument = "RUN",
     .help = "The run folder to make. It must be absent or empty"},
    {.name = "skip-bad-lines",
     .type = SETTING_SWITCH,
     .help = "Import the rest if some lines cannot be read. The report then says so"},
    {0},
};

static void complain(void *state, const char *text)
{
    size_t *said = state;
    if (++*said <= MOST_COMPLAINTS)
        command_say("%s", text);
}

static const int endings[] = {SIGINT, SIGTERM, SIGHUP};

/* A signal that is ignored stays pending while it is blocked. */
static bool is_ending(void)
{
    sigset_t pending;
    sigpending(&pending);
    struct sigaction action;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (sigismember(&pending, endings[i]) && sigaction(endings[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            return true;
    return false;
}

/* Ctrl-C takes effect once the part of the run that was written has been removed. */
static int write_whole(struct import *import, const char *folder, struct error *err)
{
    sigset_t held, before;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(SIG_BLOCK, &held, &before);
    int status = import_write(import, folder, is_ending, err);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

static int import_files(struct import *import, const struct settings *settings, struct error *err)
{
    const char *folder = settings_text(settings, "output");
    int count;
    char **paths = settings_operands(settings, &count);
    if (import_check_folder(folder, err) != 0)
        return -1;
    for (int i = 0; i < count; i++)
        if (import_read(import, paths[i], err) != 0)
            return -1;

    struct import_counts counts = import_counts(import);
    const char *lines = text_plural((double)counts.bad_lines);
    if (!counts.events)
        return error_set(err, "found no I/O event in %s", count > 1 ? "these files" : paths[0]);
    if (counts.bad_lines && !settings_switch(settings, "skip-bad-lines"))
        return error_set(err,
                         "%zu bad line%s, so no run was made: --skip-bad-lines imports the rest",
                         counts.bad_lines, lines);
    if (write_whole(import, folder, err) != 0)
        return -1;
    if (counts.bad_lines)
        command_say("passed over %zu bad line%s", counts.bad_lines, lines);
    command_say("imported %s record%s of %zu job%s into %s", units_exact(counts.events).text,
                text_plural((double)counts.events), counts.jobs, text_plural((double)counts.jobs),
                folder);
    return 0;
}

static int run(const struct settings *settings, struct error *err)
{
    if (!settings_text(settings, "output")) {
        error_set(err, "say where the run goes, with -o RUN");
        return EXIT_USAGE;
    }
    size_t said = 0;
    struct import *import = import_create(complain, &said);
    int result = import_files(import, settings, err);
    import_destroy(import);
    return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command cmd_import = {
    .name = "import",
    .summary = "Make a run from Darshan or LDMS I/O traces",
    .usage = "FILE... -o RUN",
    .description =
        "Reads the Darshan-LDMS connector's JSON messages, the LDMS store's CSV, and the "
        "text of darshan-dxt-parser, and tells them apart by their contents. The file - "
        "is standard input. Each job becomes a step of the run, which report, diff and "
        "export then read like any other.",
    .examples = "# Analyse a Darshan log that has DXT data\n"
                "darshan-dxt-parser job.darshan | sonde import - -o job\n"
                "# The files that an LDMS store rolled over\n"
                "sonde import darshanConnector.* -o job",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
