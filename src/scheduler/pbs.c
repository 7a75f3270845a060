/* Asks PBS. JSON comes first, since in the text form a user's variable can pass for a job. */
#include "base/memory.h"
#include "scheduler/qstat.h"
#include "scheduler/scheduler.h"

#include <stdlib.h>

enum {
    KEYS_A_QUERY = 500
};

static int run_qstat(const char *const *argv, struct buffer *out, struct error *err)
{
    static const char *const variables[] = {"TZ=UTC0", "LC_ALL=C", NULL};
    out->length = 0;
    return capture_command(argv, variables, SCHEDULER_LIMITS, out, err);
}

static int read_output(struct buffer *out, struct batch_list *list, struct error *err)
{
    const char *text = buffer_text(out);
    struct line_reader *lines = line_reader_from_memory("qstat's output", text, out->length, err);
    int result = lines ? qstat_read(lines, true, list, err) : -1;
    line_reader_close(lines);
    return result;
}

/* Torque has no JSON. */
static int list_jobs(const char *where, struct batch_list *list, struct error *err)
{
    char *server = where ? xformat("@%s", where) : NULL;
    struct buffer out = {0};
    int result =
        run_qstat((const char *[]){"qstat", "-f", "-t", "-F", "json", server, NULL}, &out, err);
    if (result > 0)
        result = run_qstat((const char *[]){"qstat", "-f", "-t", server, NULL}, &out, err);
    if (result == 0)
        result = read_output(&out, list, err);
    free(out.data);
    free(server);
    return result == 0 ? 0 : -1;
}

/* qstat fails if it has forgotten any of the jobs, but still shows the others. */
static void recall(const char *where, const struct names *keys, struct batch_list *list)
{
    for (size_t first = 0; first < keys->texts.count; first += KEYS_A_QUERY) {
        const char *argv[KEYS_A_QUERY + 6] = {"qstat", "-x", "-f", "-F", "json"};
        struct names texts = {0};
        for (size_t i = 0; i < KEYS_A_QUERY && first + i < keys->texts.count; i++) {
            char *id = xformat("%s%s%s", keys->texts.items[first + i], where ? "@" : "",
                               where ? where : "");
            argv[5 + i] = names_keep(&texts, id);
            free(id);
        }
        struct buffer out = {0};
        bool has_answered = run_qstat(argv, &out, NULL) >= 0;
        if (has_answered)
            read_output(&out, list, NULL);
        free(out.data);
        names_clear(&texts);
        if (!has_answered)
            break;
    }
}

const struct scheduler scheduler_pbs = {"pbs", list_jobs, recall};
