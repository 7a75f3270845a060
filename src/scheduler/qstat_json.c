/* Reads `qstat -f -F json`, which is not always JSON: PBS leaves some backslashes unescaped and
 * writes a variable's 005 as a number. One job's environment must not hide every job, so a line
 * whose value is malformed reads as null. qstat writes one value a line. */
#include "base/buffer.h"
#include "base/json_file.h"
#include "scheduler/qstat.h"

#include <stdlib.h>
#include <string.h>

static bool is_member(const char *text, size_t length, struct buffer *scratch)
{
    scratch->length = 0;
    buffer_printf(scratch, "{%.*s}", (int)length, text);
    json_t *object = json_text_parse(scratch->data, scratch->length, 0, NULL);
    json_decref(object);
    return object != NULL;
}

static void mend_line(char *line, struct buffer *out, struct buffer *scratch)
{
    const char *text = line_trim(line), *colon = *text == '"' ? strstr(text, "\":") : NULL;
    size_t length = strlen(text);
    bool has_comma = length && text[length - 1] == ',';
    const char *value = colon ? colon + 2 + strspn(colon + 2, " \t") : "";
    bool is_scalar = *value && *value != '{' && *value != '[';
    if (is_scalar && !is_member(text, length - has_comma, scratch))
        buffer_printf(out, "\"%zu\":null%s\n", out->length, has_comma ? "," : "");
    else
        buffer_printf(out, "%s\n", text);
}

static json_t *read_mended(struct line_reader *lines, struct error *err)
{
    struct buffer mended = {0}, scratch = {0};
    struct line line;
    int got;
    while ((got = line_reader_next(lines, &line, NULL)) > 0)
        mend_line(line.text, &mended, &scratch);
    json_t *document =
        got == 0 ? json_text_parse(buffer_text(&mended), mended.length, 0, NULL) : NULL;
    if (document && err)
        err->text[0] = '\0';
    free(mended.data);
    free(scratch.data);
    return document;
}

json_t *qstat_json_attributes(struct line_reader *lines, struct error *err)
{
    json_t *document = json_file_read(lines, err);
    if (!document && !(document = read_mended(lines, err)))
        return NULL;
    /* With no job to show, there is no "Jobs". */
    json_t *jobs = json_incref(json_object_get(document, "Jobs"));
    if (!jobs && json_object_get(document, "pbs_version"))
        jobs = json_object();
    json_decref(document);
    if (json_is_object(jobs))
        return jobs;
    json_decref(jobs);
    error_set(err, "%s is not the output of qstat -f -F json: it has no object \"Jobs\"",
              line_reader_name(lines));
    return NULL;
}
