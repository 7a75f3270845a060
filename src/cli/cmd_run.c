/* sonde run: records a command. */
#include "base/install.h"
#include "base/launch.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/run/child.h"
#include "cli/run/facts.h"
#include "cli/run/folder.h"
#include "cli/run/node_files.h"
#include "cli/run/preload.h"
#include "cli/run/sampler.h"
#include "cli/run/sending.h"
#include "client/label.h"
#include "record/channel.h"
#include "report/summary.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    FLUSH_MS = 2000,
    RELEASE_MS = 30000, /* the agent may have much debug information to read */
    OTHER_NODES_MS = 2000,
    OTHER_RANKS_MS = 5000,
    AFTER_FAILURE_MS = 200, /* the launcher must soon hear that a rank has failed */
    WARNING_MS = 500,       /* for a launch's other copies to start, and find the warning given */
};

struct recording {
    const struct settings *settings;
    char **command;
    struct launch launch;
    const struct launch *shared; /* &launch if other ranks may run `sonde run` too, or NULL */
    struct folder folder;
    char *label;
    int agent;
    int unanswered; /* requests to the agent */
    bool write_failed;
    int status;
};

/* In a shell that srun started, each command is a run of its own, whatever the shell's rank. */
static bool is_one_of_several(struct launch *launch, const char *program)
{
    if (!launch_identify(launch) || launch->ranks == 1 || launch_is_launcher(program))
        return false;
    return !(getenv("SLURM_PTY_PORT") && getsid(0) != getpid() && isatty(STDIN_FILENO));
}

/* Binds a name that only one of the launch's copies on this node can have, until it exits. */
static bool is_first_on_node(const struct launch *launch)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "sonde-warning-%016" PRIx64,
             launch->world);
    int token = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return token < 0 || bind(token, (struct sockaddr *)&name, sizeof(name)) == 0;
}

static _Noreturn void run_unrecorded(const struct recording *run, const struct error *why)
{
    if (run->shared && !is_first_on_node(run->shared))
        child_exec(run->command);
    command_say("%s; running without recording", why->text);
    int64_t warned = nanoseconds_on(CLOCK_REALTIME);
    struct child child;
    if (!run->shared || !child_start(&child, run->command))
        child_exec(run->command);
    int status = child_wait(&child);
    if (status == 0 && nanoseconds_on(CLOCK_REALTIME) - warned < WARNING_MS * INT64_C(1000000))
        poll(NULL, 0, WARNING_MS);
    child_exit_alike(status);
}

/* Takes the folder and holds the node's agent. The environment changes only if all goes well. */
static int prepare(struct recording *run, struct error *err)
{
    const char *output = settings_text(run->settings, "output");
    char *fallback = folder_default_name(run->shared);
    char *preload = preload_value(err);
    char *agent = preload ? install_path(INSTALL_AGENT, err) : NULL;
    int result = -1;
    if (agent && folder_claim(&run->folder, output ? output : fallback, run->shared, err) == 0) {
        settings_export(run->settings);
        sampler_export(run->settings);
        run->label = facts_label(run->folder.claim, run->folder.path);
        sending_export(run->settings, run->label);
        run->agent = channel_connect(run->folder.path, agent);
        result = run->agent < 0 ? error_system(err, -run->agent, "cannot start %s", agent) : 0;
    }
    if (result == 0) {
        channel_send(run->agent, CHANNEL_HOLD, NULL, 0, -1);
        facts_send(run->agent, FOLDER_CLAIM_FACT, run->folder.claim);
        facts_send(run->agent, LABEL_FACT, run->label);
        setenv("LD_PRELOAD", preload, 1);
        setenv(CHANNEL_RUN_VARIABLE, run->folder.path, 1);
        setenv(CHANNEL_AGENT_VARIABLE, agent, 1);
        if (output && run->folder.moved && run->folder.leader)
            command_say("%s is taken; recording in %s", output, run->folder.name);
    }
    free(fallback);
    free(preload);
    free(agent);
    return result;
}

/* Returns 0 when all is on disk, the agent's errno if it cannot write, or -errno for no answer. */
static int ask_agent(struct recording *run, enum channel_request request, int timeout_ms)
{
    int result = channel_send(run->agent, request, NULL, 0, -1);
    run->unanswered += result == 0;
    struct channel_answer answer = {0};
    while (result == 0 && run->unanswered > 0) {
        result = channel_await(run->agent, &answer, timeout_ms);
        if (result < 0)
            break;
        run->unanswered--;
        run->write_failed |= answer.error != 0;
        if (answer.first_to_hear)
            command_say("cannot write in %s: %s; the command is not affected", run->folder.name,
                        strerror(answer.error));
    }
    return result < 0 ? result : answer.error;
}

static void release_agent(struct recording *run)
{
    facts_send_number(run->agent, "launch_ended", nanoseconds_on(CLOCK_REALTIME));
    /* One rank's success must not hide another's failure. */
    if (!run->shared || run->status != 0)
        facts_send_number(run->agent, "exit_status", child_shell_status(run->status));
    int result = ask_agent(run, CHANNEL_RELEASE, RELEASE_MS);
    if (result < 0 && run->folder.leader)
        command_say("lost this node's agent: %s; the end of the run may be missing",
                    strerror(-result));
    close(run->agent);
}

static void summarise(const struct recording *run, size_t unfinished)
{
    /* In one piece, so that other ranks' output does not cut into it. */
    static char screen[1 << 16];
    setvbuf(stderr, screen, _IOFBF, sizeof(screen));
    struct error err;
    if (report_summary(run->folder.name, stderr, &err) < 0)
        command_say("%s", err.text);
    if (unfinished > 0)
        command_say("%zu node%s had not finished; `sonde report` will show what came later",
                    unfinished, text_plural((double)unfinished));
    fflush(stderr);
}

static void conclude(const void *argument)
{
    const struct recording *run = argument;
    int patience = OTHER_NODES_MS;
    if (run->shared)
        patience = run->status == 0 ? OTHER_RANKS_MS : AFTER_FAILURE_MS;
    /* A launcher that fails may leave before the ranks that it has killed. */
    bool with_own = run->shared || run->status != 0;
    size_t unfinished =
        run->write_failed ? 0 : node_files_await(run->folder.path, with_own, patience);
    if (!run->write_failed && !settings_switch(run->settings, "quiet"))
        summarise(run, unfinished);
    sending_conclude(run->settings, &run->folder, run->label,
                     (struct sending_state){.hurried = run->shared && run->status != 0,
                                            .unfinished = unfinished > 0,
                                            .write_failed = run->write_failed});
    fflush(stderr);
}

static _Noreturn void record(struct recording *run)
{
    int64_t started = nanoseconds_on(CLOCK_REALTIME);
    struct child child;
    if (!child_start(&child, run->command)) {
        folder_unmark(&run->folder);
        command_say("cannot make a process for the command, so there will be no summary");
        child_exec(run->command);
    }
    if (run->folder.leader) {
        facts_send_number(run->agent, "launch_started", started);
        facts_send_launch(run->agent, run->command, run->settings);
    }
    if (run->folder.marked && ask_agent(run, CHANNEL_FLUSH, FLUSH_MS) == 0)
        folder_unmark(&run->folder);

    run->status = child_wait(&child);
    release_agent(run);
    if (run->folder.leader && child.ran)
        child_epilogue(&child, conclude, run);
    if (!child.ran && !run->shared)
        folder_discard(&run->folder);
    folder_clear(&run->folder);
    child_exit_alike(run->status);
}

/* A `sonde run` within another adds to the outer one's run, unless it names a different folder. */
static bool belongs_to_outer_run(const struct settings *settings)
{
    const char *outer = getenv(CHANNEL_RUN_VARIABLE);
    const char *output = settings_text(settings, "output");
    return outer && *outer && (!output || folder_stands_for(outer, output));
}

static _Noreturn void join_outer_run(const struct recording *run)
{
    char *preload = preload_value(NULL);
    if (preload)
        setenv("LD_PRELOAD", preload, 1);
    settings_export(run->settings);
    child_exec(run->command);
}

/* A rank that waits in a barrier which another never enters hangs the job. */
static bool barrier_is_unsafe(const struct recording *run)
{
    if (!run->shared || strcmp(settings_text(run->settings, "sync"), "barrier") != 0)
        return false;
    const char *inherited = getenv("SONDE_SYNC");
    return !(getenv(CHANNEL_RUN_VARIABLE) && inherited && strcmp(inherited, "barrier") == 0);
}

static int run_command(const struct settings *settings, struct error *err)
{
    int count = 0;
    struct recording run = {.settings = settings, .command = settings_operands(settings, &count)};
    if (is_one_of_several(&run.launch, run.command[0]))
        run.shared = &run.launch;
    if (barrier_is_unsafe(&run)) {
        error_set(err, "--sync barrier needs every rank measured, so Sonde must wrap the whole "
                       "launch: sonde run --sync barrier -- LAUNCHER PROGRAM");
        return EXIT_USAGE;
    }
    const char *output = settings_text(settings, "output");
    if (output && !*output) {
        error_set(err, "the run folder's name is empty");
        return EXIT_USAGE;
    }

    if (sending_check(settings, err) != 0)
        return EXIT_USAGE;

    if (belongs_to_outer_run(settings))
        join_outer_run(&run);
    if (prepare(&run, err) < 0) {
        folder_clear(&run.folder);
        run_unrecorded(&run, err);
    }
    record(&run);
}

static const struct setting options[] = {
    {.name = "output",
     .letter = 'o',
     .type = SETTING_TEXT,
     .argument = "RUN",
     .help = "The run folder, which every node must see. If it holds anything, RUN-2 is used. "
             "The default is named for the scheduler's job, or the time"},
    {.name = "quiet", .letter = 'q', .type = SETTING_SWITCH, .help = "Print no summary"},
    {0},
};

const struct command cmd_run = {
    .name = "run",
    .summary = "Record a command, and print a summary",
    .usage = "[OPTION]... -- COMMAND...",
    .description =
        "Runs COMMAND unchanged and records it in a run folder, one file a node. COMMAND may be a "
        "launcher such as mpirun or srun, a script with several launches, or a program without "
        "MPI. `sonde run` may also stand under a launcher, once for each rank.\n\n"
        "The summary goes to standard error, and the exit status is COMMAND's. If the run cannot "
        "be recorded, COMMAND runs all the same, after one warning.\n\n"
        "With --server, the run also goes to that server while it is made. The command never "
        "waits for the server, and what could not be delivered is said at the end.",
    .examples = "# Around a launcher\n"
                "sonde run -o melt -- mpirun -n 4 lmp -in in.melt\n"
                "# Under a launcher\n"
                "srun sonde run -o melt -- lmp -in in.melt\n"
                "# A script, each of whose launches becomes a step\n"
                "sonde run -- ./job.sh\n",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .stop_at_operand = true,
    .run = run_command,
};
