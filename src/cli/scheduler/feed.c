/* Lists one source's jobs, and sends them. */
#include "cli/scheduler/feed.h"

#include "cli/command.h"
#include "scheduler/qstat.h"

#include <time.h>

enum {
    RECORDS_A_REQUEST = 1000
};

int feed_list(const struct feed *feed, struct batch_list *list, struct error *err)
{
    if (feed->scheduler)
        return feed->scheduler->list(feed->where, list, err) == 0
                   ? 0
                   : error_prefix(err, "%s", feed->name);
    struct line_reader *lines = line_reader_open(feed->name, err);
    int result = lines ? qstat_read(lines, false, list, err) : -1;
    line_reader_close(lines);
    return result;
}

static int refresh(struct feed *feed, struct error *err)
{
    struct batch_list list = {0};
    struct names missing = {0};
    int result = feed_list(feed, &list, err);
    if (result == 0 && feed->scheduler && feed->scheduler->recall) {
        tracker_missing(feed->tracker, &list, &missing);
        feed->scheduler->recall(feed->where, &missing, &list);
    }
    if (result == 0)
        tracker_update(feed->tracker, &list, time(NULL));
    names_clear(&missing);
    batch_list_clear(&list);
    return result;
}

/* A request that is rejected is halved, so that one bad record holds up no other. */
static int send_due(struct feed *feed, struct client *client, size_t *sent, struct error *err)
{
    size_t most = RECORDS_A_REQUEST;
    int result = 0;
    for (json_t *request; result == 0 && (request = tracker_request(feed->tracker, most));) {
        struct error cause;
        enum client_result outcome =
            client_post_json(client, "/api/v1/scheduler", request, NULL, &cause);
        const json_t *jobs = json_object_get(request, "jobs");
        size_t count = json_array_size(jobs);
        if (outcome == CLIENT_LATER || outcome == CLIENT_DENIED) {
            result = error_set(err, "%s", cause.text);
        } else if (outcome == CLIENT_DONE) {
            tracker_settle(feed->tracker);
            *sent += count;
            most = most < RECORDS_A_REQUEST / 2 ? 2 * most : RECORDS_A_REQUEST;
        } else if (count > 1) {
            most = count / 2;
        } else {
            command_say("job %s was left out: %s",
                        json_string_value(json_object_get(json_array_get(jobs, 0), "id")),
                        cause.text);
            tracker_settle(feed->tracker);
        }
        json_decref(request);
    }
    return result;
}

int feed_send(struct feed *feed, struct client *client, size_t *sent, struct error *err)
{
    int listed = refresh(feed, err);
    return send_due(feed, client, sent, listed == 0 ? err : NULL) == 0 ? listed : -1;
}
