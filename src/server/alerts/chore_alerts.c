/* Asks the rules what is wrong, and stores which alerts have begun and ended.
 *
 * Of servers that share a store, the one that holds the board does this. Another takes over when it
 * has not been renewed for a while. */
#include "base/hash.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "server/alerts/alerts.h"
#include "server/alerts/board.h"
#include "server/api/prometheus.h"
#include "server/chore.h"
#include "server/stored_json.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define RENEWAL (5 * SECOND)
#define LEASE (30 * SECOND)
#define SETTLING MINUTE /* after a start, until agents have been heard from again */

extern const struct alert_rule *const alert_rules[];
extern const struct chore chore_alerts;

/* Objects here are keyed by rule and subject. */
struct watch {
    json_int_t self;
    atomic_bool holds;
    atomic_size_t firing;
    json_t *raised; /* at the last check */
};

struct alert_check {
    const json_t *before;
    json_t *raised, *due; /* all, and those that have been raised for long enough */
    double now;
};

static double number_of(const json_t *object, const char *field)
{
    return json_number_value(json_object_get(object, field));
}

static char *key_of(const json_t *alert)
{
    return xformat("%s\n%s", member_text(alert, "rule"), member_text(alert, "subject"));
}

void alert_raise(struct alert_check *check, struct alert alert, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    json_t *entry = json_object();
    json_put_text(entry, "rule", alert.rule);
    json_put_text(entry, "subject", alert.subject);
    char *key = key_of(entry), id[JOB_ID_BYTES];
    const json_t *before = json_object_get(check->before, key);
    double since = before ? number_of(before, "since") : check->now;
    job_format_id(hash_combine(hash_text(key), (uint64_t)(since * 1e3)), id);
    json_put_text(entry, "id", id);
    json_put_text(entry, "state", "firing");
    json_put_text(entry, "text", text);
    json_put_text(entry, "job", alert.job ? alert.job->id : NULL);
    json_put_text(entry, "user", alert.job ? alert.job->origin->owner : NULL);
    json_put_number(entry, "since", since);
    json_put_null(entry, "until");
    json_object_set_new(check->raised, key, entry);
    if (check->now - since >= (double)alert.hold / 1e9)
        json_object_set(check->due, key, entry);
    free(key);
    free(text);
}

static void destroy(void *state)
{
    struct watch *watch = state;
    json_decref(watch->raised);
    free(watch);
}

int alerts_check_settings(const struct settings *settings, struct error *err)
{
    for (const struct alert_rule *const *rule = alert_rules; *rule; rule++)
        if ((*rule)->validate && (*rule)->validate(settings, err) != 0)
            return -1;
    return 0;
}

static void *create(struct server *server, struct store *store, struct error *err)
{
    (void)server;
    (void)store;
    (void)err;
    struct watch *watch = xcalloc(1, sizeof *watch);
    randombytes_buf(&watch->self, sizeof watch->self);
    watch->raised = json_object();
    return watch;
}

bool board_is_held(const struct server *server)
{
    return ((struct watch *)chore_state(server, &chore_alerts))->holds;
}

/* Stages the changes, and returns whether there are any. */
static bool compare(struct server *server, struct alert_check *check, json_t *board,
                    struct store *store)
{
    bool notify = settings_text(server->settings, "webhook"), changed = false;
    double started = (double)server->started / 1e9;
    json_t *firing = json_array(), *alert;
    size_t i;
    json_array_foreach(json_object_get(board, "alerts"), i, alert)
    {
        char *key = key_of(alert);
        bool too_soon =
            number_of(alert, "since") < started && check->now < started + SETTLING / 1e9;
        if (json_object_get(check->raised, key) || too_soon) {
            json_array_append(firing, alert);
        } else {
            json_put_text(alert, "state", "resolved");
            json_put_number(alert, "until", check->now);
            board_put_change(store, alert, notify);
            changed = true;
        }
        json_object_del(check->due, key);
        free(key);
    }
    const char *key;
    json_object_foreach(check->due, key, alert)
    {
        json_array_append(firing, alert);
        board_put_change(store, alert, notify);
        changed = true;
    }
    json_object_set_new(board, "alerts", firing);
    return changed;
}

static int check_rules(struct server *server, struct watch *watch, json_t *board,
                       struct store *store, struct error *err)
{
    struct alert_check check = {watch->raised, json_object(), json_object(),
                                (double)nanoseconds_on(CLOCK_REALTIME) / 1e9};
    for (const struct alert_rule *const *rule = alert_rules; *rule; rule++)
        (*rule)->check(server, &check);
    bool changed = compare(server, &check, board, store);
    json_decref(watch->raised);
    json_decref(check.due);
    watch->raised = check.raised;
    bool shared = server->storage.options.url_count > 0;
    if (!changed && !(shared && check.now - number_of(board, "renewed") > RENEWAL / 1e9))
        return 0;
    json_put_integer(board, "holder", watch->self);
    json_put_number(board, "renewed", check.now);
    board_put(store, board);
    return store_commit(store, err);
}

static int tend(struct server *server, void *state, struct store *store, struct error *err)
{
    struct watch *watch = state;
    json_t *board = board_read(store, err);
    bool own = json_integer_value(json_object_get(board, "holder")) == watch->self;
    bool vacant =
        (double)(nanoseconds_on(CLOCK_REALTIME) - LEASE) / 1e9 > number_of(board, "renewed");
    watch->holds = board && (own || !server->storage.options.url_count);
    if (!board)
        return -1;
    int result = 0;
    if (watch->holds) {
        result = check_rules(server, watch, board, store, err);
    } else if (vacant) {
        /* Several may claim it at once. The next look shows whose claim came last. */
        json_object_clear(watch->raised);
        json_put_integer(board, "holder", watch->self);
        json_put_number(board, "renewed", (double)nanoseconds_on(CLOCK_REALTIME) / 1e9);
        board_put(store, board);
        result = store_commit(store, err);
    }
    watch->firing = json_array_size(json_object_get(board, "alerts"));
    json_decref(board);
    return result;
}

static void metrics(struct server *server, void *state, const struct caller *caller,
                    struct buffer *out)
{
    (void)server;
    if (caller->role != ROLE_ADMIN)
        return;
    prometheus_family(out, "sonde_alerts_firing", "gauge", "Alerts that are firing.");
    prometheus_sample(out, "sonde_alerts_firing", NULL, (double)((struct watch *)state)->firing);
}

const struct chore chore_alerts = {"checking alerts", create, destroy, tend, SECOND, metrics};
