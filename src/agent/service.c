/* The agent's side of the channel: requests, answers, and when to leave. */
#include "agent/service.h"

#include "agent/message.h"
#include "agent/process.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define FIRST_LINGER SECOND         /* for the first process or hold */
#define LINGER (200 * MILLISECOND)  /* for a script's next command */
#define SILENCE_LIMIT (10 * SECOND) /* for a new connection's first message */

enum {
    MESSAGES_A_TURN = 64,
    ACCEPTS_A_TURN = 256,
    CATCH_UP_TURNS = 64,
};

struct client {
    struct service *service;
    struct watch watch; /* its descriptor is -1 once it has closed */
    int pid;
    int64_t silent_until; /* it keeps the agent until then, or until its first message */
    bool holds;
    bool wants_drain;
    unsigned answers_owed;
};

struct service {
    struct recording *recording;
    struct watch listener;
    int spare; /* given up to turn a connection away when descriptors have run out */
    VEC(struct client *) clients;
    int64_t leave_after; /* if nothing keeps the agent; NEVER while something does */
    bool releasing;      /* a RELEASE has not had its answer */
    bool wants_drain;
    bool error_told;
    const char *signal;
    uint32_t killed_before_signal;
    struct message message;
};

static void hang_up(struct client *client)
{
    loop_close(client->service->recording->loop, &client->watch);
    client->holds = false;
    client->silent_until = 0;
}

static void take_segment(struct client *client, struct message *message)
{
    struct recording *recording = client->service->recording;
    if (message->descriptor < 0) {
        recording_gap(recording, "process", "a process was left out: its counters did not arrive");
        return;
    }
    recording_attach(recording, client->pid, message->descriptor);
    message->descriptor = -1;
    client->service->leave_after = NEVER;
}

static void take_facts(struct recording *recording, const struct message *message)
{
    const char *end = message->body + message->length;
    for (const char *key = message->body; key < end;) {
        const char *key_end = memchr(key, '\0', (size_t)(end - key));
        const char *value_end =
            key_end ? memchr(key_end + 1, '\0', (size_t)(end - key_end - 1)) : NULL;
        if (!value_end)
            break;
        recording_add(recording, &fact_table, &(struct fact_row){0, key, key_end + 1});
        key = value_end + 1;
    }
    recording_write_soon(recording);
}

static void obey(struct client *client, struct message *message)
{
    struct service *service = client->service;
    switch (message->request) {
    case CHANNEL_SEGMENT:
        take_segment(client, message);
        break;
    case CHANNEL_HOLD:
        client->holds = true;
        service->leave_after = NEVER;
        break;
    case CHANNEL_FACTS:
        take_facts(service->recording, message);
        break;
    case CHANNEL_WAKE:
        client->wants_drain = true;
        break;
    case CHANNEL_FLUSH:
        client->wants_drain = true;
        client->answers_owed++;
        break;
    case CHANNEL_RELEASE:
        client->holds = false;
        client->answers_owed++;
        service->releasing = service->wants_drain = true;
        break;
    default:
        break; /* perhaps from a newer probe */
    }
}

static void read_client(void *context)
{
    struct client *client = context;
    struct message *message = &client->service->message;
    for (int i = 0; i < MESSAGES_A_TURN; i++) {
        enum message_result result = message_receive(client->watch.fd, message);
        if (result == MESSAGE_CLOSED)
            hang_up(client);
        if (result != MESSAGE_TAKEN)
            return;
        client->silent_until = 0;
        obey(client, message);
        if (message->descriptor >= 0)
            close(message->descriptor);
    }
}

static void welcome(struct service *service, int fd)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 || peer.uid != geteuid()) {
        close(fd);
        return;
    }
    /* What this pid sent before an exec must be heard before what it sends after. */
    VEC_FOR (other, &service->clients)
        if ((*other)->pid == peer.pid && (*other)->watch.fd >= 0)
            read_client(*other);

    struct client *client = xcalloc(1, sizeof *client);
    *client = (struct client){.service = service,
                              .watch = {fd, read_client, client},
                              .pid = peer.pid,
                              .silent_until = clock_monotonic() + SILENCE_LIMIT};
    VEC_PUSH(&service->clients, client);
    read_client(client);
    if (client->watch.fd >= 0 && loop_watch(service->recording->loop, &client->watch) != 0)
        hang_up(client);
}

/* Without this, a connection that cannot be accepted would keep the loop spinning. */
static void turn_away(struct service *service)
{
    if (service->spare >= 0)
        close(service->spare);
    int fd = accept4(service->listener.fd, NULL, NULL, SOCK_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        recording_gap(service->recording, "process",
                      "a process was left out: the agent reached its limit of open files");
    }
    service->spare = fcntl(service->listener.fd, F_DUPFD_CLOEXEC, 0);
}

/* Returns whether more may be waiting. */
static bool accept_some(struct service *service)
{
    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(service->listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd < 0) {
            if (errno == EMFILE || errno == ENFILE)
                turn_away(service);
            return false;
        }
        welcome(service, fd);
    }
    return true;
}

static void on_connection(void *service)
{
    accept_some(service);
}

struct service *service_create(struct recording *recording, int listener, struct error *err)
{
    struct service *service = xcalloc(1, sizeof *service);
    service->recording = recording;
    service->listener = (struct watch){listener, on_connection, service};
    service->spare = fcntl(listener, F_DUPFD_CLOEXEC, 0);
    service->leave_after = clock_monotonic() + FIRST_LINGER;

    int listening = 0;
    socklen_t length = sizeof listening;
    getsockopt(listener, SOL_SOCKET, SO_ACCEPTCONN, &listening, &length);
    if (!listening || fcntl(listener, F_SETFL, O_NONBLOCK) != 0 ||
        loop_watch(recording->loop, &service->listener) != 0) {
        error_set(err, "descriptor %d is not a listening socket", listener);
        service_destroy(service);
        return NULL;
    }
    return service;
}

static void close_listener(struct service *service)
{
    loop_close(service->recording->loop, &service->listener);
    if (service->spare >= 0)
        close(service->spare);
    service->spare = -1;
}

void service_destroy(struct service *service)
{
    if (!service)
        return;
    close_listener(service);
    VEC_FOR (client, &service->clients) {
        hang_up(*client);
        free(*client);
    }
    free(service->clients.items);
    free(service);
}

void service_signalled(struct service *service, const char *name)
{
    service->signal = name;
    service->killed_before_signal = service->recording->killed_count;
    service->wants_drain = true;
}

/* A process that asks is drained alone, so ranks that end together cost one drain between them. */
static void drain_as_asked(struct service *service)
{
    struct recording *recording = service->recording;
    VEC_FOR (entry, &service->clients) {
        struct client *client = *entry;
        if (!client->wants_drain)
            continue;
        client->wants_drain = false;
        struct process *process = recording_find(recording, client->pid);
        if (!process) {
            service->wants_drain = true;
        } else if (!service->wants_drain) {
            clock_calibrate(&recording->clock);
            process_drain(process);
            recording_write_soon(recording);
        }
    }
    if (service->wants_drain)
        recording_drain(recording);
}

static bool owes_answers(const struct service *service)
{
    VEC_FOR (client, &service->clients)
        if ((*client)->answers_owed)
            return true;
    return false;
}

static void answer(struct client *client)
{
    struct service *service = client->service;
    for (; client->answers_owed > 0; client->answers_owed--) {
        int error = recording_error(service->recording);
        struct channel_answer reply = {error, error && !service->error_told};
        if (send(client->watch.fd, &reply, sizeof reply, MSG_DONTWAIT | MSG_NOSIGNAL) > 0)
            service->error_told |= error != 0;
    }
}

static void answer_and_prune(struct service *service)
{
    size_t kept = 0;
    VEC_FOR (client, &service->clients) {
        answer(*client);
        if ((*client)->watch.fd >= 0)
            service->clients.items[kept++] = *client;
        else
            free(*client);
    }
    service->clients.count = kept;
}

/* When the agent may leave, as things stand. */
static int64_t leaving_time(struct service *service, int64_t now)
{
    bool kept = service->recording->processes.count > 0;
    int64_t silent_until = 0;
    VEC_FOR (client, &service->clients) {
        kept |= (*client)->holds;
        if ((*client)->silent_until > silent_until)
            silent_until = (*client)->silent_until;
    }
    if (kept)
        service->leave_after = NEVER;
    else if (service->releasing || service->listener.fd < 0)
        service->leave_after = now;
    else if (service->leave_after == NEVER)
        service->leave_after = now + LINGER;
    return silent_until > service->leave_after ? silent_until : service->leave_after;
}

/* From here on, connecting fails and starts another agent. Those who got in first are served. */
static void stop_listening(struct service *service)
{
    shutdown(service->listener.fd, SHUT_RD);
    while (accept_some(service))
        continue;
    close_listener(service);
}

static const char *end_reason(const struct service *service)
{
    bool stopped = service->recording->killed_count > service->killed_before_signal;
    return service->signal && stopped ? service->signal : "finished";
}

bool service_advance(struct service *service, int64_t *deadline)
{
    struct recording *recording = service->recording;
    /* Whoever releases has seen its children end, and expects the agent to know that too. */
    for (int i = 0; service->releasing && i < CATCH_UP_TURNS; i++)
        if (loop_wait(recording->loop, 0) == 0)
            break;
    if (service->releasing)
        recording->next_poll = 0;

    *deadline = recording_advance(recording);
    int64_t now = clock_monotonic();
    if (service->listener.fd >= 0 && leaving_time(service, now) <= now) {
        stop_listening(service);
        *deadline = recording_advance(recording);
    }
    int64_t leaving = leaving_time(service, now);
    if (service->listener.fd < 0 && leaving <= now) {
        recording_finish(recording, end_reason(service));
        answer_and_prune(service);
        return false;
    }

    drain_as_asked(service);
    bool urgent = service->wants_drain || owes_answers(service);
    if (urgent) {
        recording_write(recording);
        recording_publish_soon(recording);
    }
    answer_and_prune(service);
    service->wants_drain = service->releasing = false;
    *deadline =
        urgent ? 0 : clock_earlier(*deadline, clock_earlier(leaving, recording->next_write));
    return true;
}
