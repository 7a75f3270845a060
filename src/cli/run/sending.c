/* `sonde run --server`. Schedulers kill a node's agent with its last rank, so the copy of
 * `sonde run` that leads the launch sends the last frames of every node that has not. */
#include "cli/run/sending.h"

#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/command.h"
#include "client/label.h"
#include "client/upload.h"
#include "client/worker.h"

#include <poll.h>
#include <stdlib.h>

#define HURRIED_SECONDS 0.5

enum {
    AGENTS_MS = 100, /* for the agents to finish by themselves */
    POLL_MS = 5,
    RETRIES = 2,
};

/* Settings that name a file. */
static const char *const files[] = {"server-ca", "token-file", "munge-socket"};

static bool is_sending(const struct settings *settings)
{
    const char *server = settings_text(settings, "server");
    return server && *server;
}

int sending_check(const struct settings *settings, struct error *err)
{
    return is_sending(settings) ? client_check_url(settings_text(settings, "server"), err) : 0;
}

void sending_export(const struct settings *settings, const char *label)
{
    unsetenv(LABEL_VARIABLE);
    if (!is_sending(settings))
        return;
    setenv(LABEL_VARIABLE, label, 1);
    /* Agents do not work in this folder. */
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *name = settings_text(settings, files[i]);
        char *path = name && *name != '/' ? realpath(name, NULL) : NULL;
        char *variable = setting_variable(&(struct setting){.name = files[i]});
        if (path)
            setenv(variable, path, 1);
        free(variable);
        free(path);
    }
}

struct remainder {
    struct worker worker;
    struct upload upload;
    unsent_list marks;
    int result;
    struct error cause;
};

static void send_remainder(void *state)
{
    struct remainder *rest = state;
    for (size_t i = 0; rest->result == 0 && i < rest->marks.count; i++) {
        const struct unsent *part = &rest->marks.items[i];
        rest->result = upload_file(&rest->upload, part->file, part, &rest->cause);
    }
    if (rest->result == 0)
        rest->result = upload_finish(&rest->upload, &rest->cause);
}

static void await_agents(const char *folder, int64_t until, unsent_list *marks)
{
    for (unsent_find(folder, marks); marks->count && worker_now() < until;
         unsent_find(folder, marks))
        poll(NULL, 0, POLL_MS);
}

static char *upload_command(const struct settings *settings, const struct folder *folder)
{
    struct buffer line = {0};
    buffer_printf(&line, "sonde upload ");
    shell_word(*folder->name == '-' ? folder->path : folder->name, &line);
    buffer_printf(&line, " --server ");
    shell_word(settings_text(settings, "server"), &line);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (settings_given(settings, files[i])) {
            buffer_printf(&line, " --%s ", files[i]);
            shell_word(settings_text(settings, files[i]), &line);
        }
    }
    return buffer_take(&line);
}

/* Returns why some is missing, or NULL. */
static const char *complete(struct remainder *rest, const struct settings *settings,
                            const char *label, int64_t until)
{
    worker_init(&rest->worker, client_create(settings, NULL));
    rest->upload = (struct upload){rest->worker.client, label, RETRIES};
    if (!worker_start(&rest->worker, send_remainder, rest))
        return "cannot start a thread";
    if (!worker_await(&rest->worker, until - worker_now()))
        return "it did not take them within --server-wait";
    return rest->result == 0 ? NULL : rest->cause.text;
}

void sending_conclude(const struct settings *settings, const struct folder *folder,
                      const char *label, struct sending_state state)
{
    if (!is_sending(settings))
        return;
    double seconds = settings_number(settings, "server-wait");
    if (state.hurried && seconds > HURRIED_SECONDS)
        seconds = HURRIED_SECONDS;
    int64_t now = worker_now(), until = now + (int64_t)(seconds * 1e9);
    int64_t soon = now + AGENTS_MS * INT64_C(1000000);

    static struct remainder rest;
    await_agents(folder->path, state.write_failed || until < soon ? until : soon, &rest.marks);
    size_t nodes = rest.marks.count;
    if (nodes && state.write_failed) {
        command_say("the server lacks the end of the run too: it did not take it in time");
        return;
    }
    const char *why = nodes ? complete(&rest, settings, label, until) : NULL;
    char *command = upload_command(settings, folder);
    if (why) {
        command_say("the server lacks frames from %zu node%s: %s", nodes,
                    text_plural((double)nodes), why);
        command_say("they are in the run folder; send them with: %s", command);
    } else if (nodes && state.unfinished) {
        command_say("should the server miss the end of the run, send it with: %s", command);
    } else {
        unsent_remove(&rest.marks);
    }
    free(command);
}
