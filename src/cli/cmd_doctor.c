/* `sonde doctor`: what this machine can measure. */
#include "base/json_out.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/command.h"
#include "cli/doctor/doctor.h"
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>

extern const struct check *const doctor_checks[];

static const char *const status_names[] = {"ok", "limited", "missing", "broken"};

static const struct setting options[] = {
    FORMAT_OPTION("text|json", "text", "The form of the answer"),
    {0},
};

char *check_read_line(const char *path)
{
    char line[512];
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    bool read = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    return read ? xstrndup(line, strcspn(line, "\n")) : NULL;
}

static void print_result(const struct check *check, enum check_status status,
                         struct check_result *result)
{
    char *lead = xformat("%-19s %-8s ", check->title, status_names[status]);
    char *lines = buffer_take(&result->found), *rest = lines;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        text_wrap(stdout, lead, line, TEXT_COLUMNS);
        memset(lead, ' ', strlen(lead));
    }
    if (result->remedy)
        text_wrap(stdout, lead, result->remedy, TEXT_COLUMNS);
    free(lines);
    free(lead);
}

static void put_result(json_t *row, const struct check *check, enum check_status status,
                       struct check_result *result)
{
    json_put_text(row, "name", check->name);
    json_put_text(row, "status", status_names[status]);
    json_put_text(row, "found", buffer_text(&result->found));
    json_put_text(row, "remedy", result->remedy);
}

static int in_order(const void *left, const void *right)
{
    const struct check *a = left, *b = right;
    return a->order != b->order ? COMPARE(a->order, b->order) : strcmp(a->name, b->name);
}

static int run(const struct settings *settings, struct error *err)
{
    VEC(struct check) checks = {0};
    for (const struct check *const *check = doctor_checks; *check; check++)
        VEC_PUSH(&checks, **check);
    vec_sort(checks.items, checks.count, sizeof *checks.items, in_order);

    bool as_json = strcmp(settings_text(settings, "format"), "json") == 0, broken = false;
    json_t *document = json_out_document(), *rows = json_put_array(document, "checks");
    VEC_FOR (check, &checks) {
        struct check_result result = {0};
        enum check_status status = check->run(&result);
        broken |= status == CHECK_BROKEN;
        if (as_json)
            put_result(json_push_object(rows), check, status, &result);
        else
            print_result(check, status, &result);
        free(result.found.data);
    }
    json_put_bool(document, "can_record", !broken);
    int written = as_json ? json_out_write(document, stdout, err) : 0;
    json_decref(document);
    free(checks.items);
    if (written == 0 && broken)
        error_set(err, "this machine cannot record a run");
    return written == 0 && !broken ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command cmd_doctor = {
    .name = "doctor",
    .summary = "Say what this machine can measure, and how to get what is missing",
    .usage = "[--format text|json]",
    .description = "Looks for MPI libraries, perf events, shared memory, a fast clock, GPUs, "
                   "InfiniBand and the optional libraries. It changes nothing. The exit status is "
                   "1 only if nothing could be recorded here.",
    .examples = "# Compute nodes often differ from the login node\nsrun -N 1 sonde doctor",
    .options = options,
    .run = run,
};
