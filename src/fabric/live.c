/* Starts the poller, and asks it for a discovery and for sweeps. */
#include "fabric/live.h"

#include "base/install.h"
#include "base/line_reader.h"
#include "base/memory.h"
#include "fabric/talk.h"
#include "fabric/wire.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 900, /* for one answer */
    LAST_WORDS_BYTES = 400,
};

struct fabric_live {
    pid_t poller;
    int socket;
    int output; /* what the poller's libraries print */
    bool stuck, sweeping;
    struct buffer answer;
};

static int spawn(struct fabric_live *live, char *program, struct error *err)
{
    int ends[2];
    live->output = memfd_create("sonde-fabric", MFD_CLOEXEC);
    if (live->output < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_system(err, errno, "cannot start the poller");
    live->socket = ends[0];
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(live->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, live->output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, live->output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], TALK_POLLER_FD);
    int failure =
        posix_spawn(&live->poller, program, &actions, NULL, (char *[]){program, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return failure ? error_system(err, failure, "cannot start %s", program) : 0;
}

static int explain_end(const struct fabric_live *live, struct error *err)
{
    if (live->stuck)
        return error_set(err, "the poller has not answered for %d minutes", PATIENCE_SECONDS / 60);
    char text[LAST_WORDS_BYTES + 1] = "";
    off_t size = lseek(live->output, 0, SEEK_END);
    off_t start = size > LAST_WORDS_BYTES ? size - LAST_WORDS_BYTES : 0;
    char *words = pread(live->output, text, LAST_WORDS_BYTES, start) > 0 ? line_trim(text) : text;
    for (char *end; (end = strchr(words, '\n'));)
        *end = ' ';
    return error_set(err, "the poller ended without an answer%s%s", *words ? ": " : "",
                     line_trim(words));
}

/* A request that could not be sent shows here, as the poller's end. */
static int await_answer(struct fabric_live *live, struct error *err)
{
    errno = 0;
    enum talk_kind kind = talk_receive(live->socket, &live->answer);
    live->stuck = kind == TALK_ENDED && errno == EAGAIN;
    if (kind == TALK_FAILURE)
        return error_set(err, "%s", buffer_text(&live->answer));
    return kind == TALK_RESULT ? 0 : explain_end(live, err);
}

struct fabric_live *fabric_live_open(const struct live_options *options, struct fabric **fabric,
                                     struct error *err)
{
    *fabric = NULL;
    char *program = install_path(INSTALL_FABRIC, NULL);
    if (!program) {
        error_set(err, "this Sonde was built without the InfiniBand libraries (libibnetdisc-dev, "
                       "libibmad-dev and libibumad-dev); --from reads ibnetdiscover's output");
        return NULL;
    }
    struct fabric_live *live = xcalloc(1, sizeof *live);
    live->socket = live->output = -1;
    if (spawn(live, program, err) == 0) {
        talk_send(live->socket, TALK_DISCOVER, options, sizeof *options);
        if (await_answer(live, err) == 0)
            *fabric = fabric_decode(live->answer.data, live->answer.length, err);
    }
    free(program);
    if (*fabric)
        return live;
    fabric_live_close(live);
    return NULL;
}

void fabric_live_start_sweep(struct fabric_live *live)
{
    if (!live->sweeping)
        talk_send(live->socket, TALK_SWEEP, NULL, 0);
    live->sweeping = true;
}

int fabric_live_sweep(struct fabric_live *live, struct fabric_sweep *sweep, struct error *err)
{
    *sweep = (struct fabric_sweep){0};
    fabric_live_start_sweep(live);
    live->sweeping = false;
    if (await_answer(live, err) < 0)
        return -1;
    return fabric_sweep_decode(live->answer.data, live->answer.length, sweep, err);
}

/* The poller ends when its socket does. */
void fabric_live_close(struct fabric_live *live)
{
    if (!live)
        return;
    if (live->socket >= 0)
        close(live->socket);
    if (live->output >= 0)
        close(live->output);
    if (live->stuck)
        kill(live->poller, SIGKILL);
    while (live->poller > 0 && waitpid(live->poller, NULL, 0) < 0 && errno == EINTR)
        continue;
    free(live->answer.data);
    free(live);
}
