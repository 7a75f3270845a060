/* sonde-agent: records one run on one node and ends with the job, or serves the whole node. */
#include "agent/node/node_service.h"
#include "agent/service.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/channel.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    EXIT_USAGE = 2
};

static const struct setting options[] = {
    {.name = "run", .type = SETTING_TEXT, .argument = "FOLDER", .help = "The run folder"},
    {.name = "node", .type = SETTING_SWITCH, .help = "Serve the node, for `sonde agent`"},
    {0},
};

/* Schedulers send these to every process of a job, to stop it or to warn it. */
static const struct {
    int number;
    const char *name;
} warnings[] = {
    {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"},   {SIGHUP, "SIGHUP"},   {SIGQUIT, "SIGQUIT"},
    {SIGUSR1, "SIGUSR1"}, {SIGUSR2, "SIGUSR2"}, {SIGXCPU, "SIGXCPU"}, {SIGALRM, "SIGALRM"},
};

struct signals {
    struct watch watch;
    struct service *service; /* NULL in the node's service */
    const char *latest;
};

static void on_signal(void *context)
{
    struct signals *signals = context;
    struct signalfd_siginfo info;
    while (read(signals->watch.fd, &info, sizeof info) == sizeof info)
        for (size_t i = 0; i < COUNT_OF(warnings); i++)
            if (warnings[i].number == (int)info.ssi_signo)
                signals->latest = warnings[i].name;
    if (signals->service && signals->latest)
        service_signalled(signals->service, signals->latest);
}

static void block_signals(sigset_t *set)
{
    sigemptyset(set);
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        sigaddset(set, warnings[i].number);
    sigprocmask(SIG_SETMASK, set, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Each process takes up to three descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static int serve(const struct settings *settings, const sigset_t *blocked, struct error *err)
{
    struct loop *loop = loop_create(err);
    if (!loop)
        return -1;
    struct recording *recording = recording_create(loop, settings_text(settings, "run"), settings);
    struct service *service = service_create(recording, CHANNEL_LISTENER_FD, err);
    int result = service ? 0 : -1;
    if (service) {
        int fd = signalfd(-1, blocked, SFD_NONBLOCK | SFD_CLOEXEC);
        struct signals signals = {{fd, on_signal, &signals}, service};
        loop_watch(loop, &signals.watch);
        int64_t deadline = 0;
        do
            loop_wait(loop, deadline);
        while (service_advance(service, &deadline));
        loop_close(loop, &signals.watch);
    }
    service_destroy(service);
    recording_destroy(recording);
    loop_destroy(loop);
    return result;
}

static void say(const char *text)
{
    char *safe = text_safe(text);
    fprintf(stderr, "sonde: %s\n", safe);
    free(safe);
}

static int serve_node(const struct settings *settings, const sigset_t *blocked, struct error *err)
{
    struct loop *loop = loop_create(err);
    struct node_service *service = loop ? node_service_create(loop, settings, say, err) : NULL;
    if (service) {
        int fd = signalfd(-1, blocked, SFD_NONBLOCK | SFD_CLOEXEC);
        struct signals signals = {{fd, on_signal, &signals}};
        loop_watch(loop, &signals.watch);
        while (!signals.latest)
            loop_wait(loop, node_service_advance(service));
        loop_close(loop, &signals.watch);
        node_service_destroy(service, signals.latest);
    }
    loop_destroy(loop);
    return service ? 0 : -1;
}

/* `sonde run` has put the user's settings into the environment, so a settings file that is missing
 * or wrong on this node is no reason to lose the run. */
static struct settings *read_settings(int argc, char **argv, struct error *err)
{
    struct settings *settings = settings_parse("agent", options, argc, argv, false, err);
    if (settings)
        return settings;
    unsetenv("SONDE_CONFIG");
    unsetenv("XDG_CONFIG_HOME");
    unsetenv("HOME");
    return settings_parse("agent", options, argc, argv, false, err);
}

int main(int argc, char **argv)
{
    sigset_t blocked;
    block_signals(&blocked);
    raise_descriptor_limit();

    struct error err = {"usage: sonde-agent --run FOLDER; `sonde run` starts it for you"};
    struct settings *settings = read_settings(argc - 1, argv + 1, &err);
    int status = EXIT_USAGE;
    if (settings && settings_given(settings, "run"))
        status = serve(settings, &blocked, &err) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    else if (settings && settings_switch(settings, "node"))
        status = serve_node(settings, &blocked, &err) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    if (status != EXIT_SUCCESS)
        fprintf(stderr, "sonde-agent: %s\n", err.text);
    settings_destroy(settings);
    return status;
}
