/* Reads `qstat -f` as text: "Job Id: ID", then indented lines of "name = value". A long value goes
 * on, even within a word, in lines that start with a tab. A value may also hold bare line ends. */
#include "base/buffer.h"
#include "base/json_out.h"
#include "base/memory.h"
#include "scheduler/qstat.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define HEADING "Job Id:"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-"

struct parser {
    json_t *jobs, *job;
    char *name; /* of the attribute being read, or NULL */
    struct buffer value;
};

/* The first value counts, so that a line within a user's variable changes no attribute. */
static void end_attribute(struct parser *parser)
{
    buffer_text(&parser->value);
    if (parser->name && !json_object_get(parser->job, parser->name))
        json_object_set_new(parser->job, parser->name,
                            json_out_text(line_trim(parser->value.data)));
    free(parser->name);
    parser->name = NULL;
    parser->value.length = 0;
}

/* Returns where the value starts, or NULL. */
static const char *assignment(const char *text, size_t *name_length)
{
    *name_length = strspn(text, NAME_CHARACTERS);
    const char *rest = text + *name_length;
    size_t blanks = strspn(rest, " ");
    return *name_length && blanks && rest[blanks] == '=' ? rest + blanks + 1 : NULL;
}

static void start_job(struct parser *parser, const char *id)
{
    json_decref(parser->job);
    parser->job = json_object();
    if (!json_object_get(parser->jobs, id))
        json_object_set(parser->jobs, id, parser->job);
}

/* Copies lose their tabs, or their indentation, so only a line's words say what it is. */
static void read_line(struct parser *parser, char *line)
{
    bool goes_on = *line == '\t';
    char *text = line_trim(line);
    size_t length;
    const char *value = goes_on ? NULL : assignment(text, &length);
    if (!goes_on && strncasecmp(text, HEADING, strlen(HEADING)) == 0) {
        end_attribute(parser);
        start_job(parser, line_trim(text + strlen(HEADING)));
    } else if (value && parser->job) {
        end_attribute(parser);
        parser->name = xstrndup(text, length);
        buffer_printf(&parser->value, "%s", value);
    } else if (!*text) {
        end_attribute(parser);
    } else {
        buffer_printf(&parser->value, "%s", text);
    }
}

json_t *qstat_text_attributes(struct line_reader *lines, struct error *err)
{
    struct parser parser = {.jobs = json_object()};
    struct line line;
    bool has_text = false;
    int got;
    while ((got = line_reader_next(lines, &line, err)) > 0) {
        has_text |= line.text[strspn(line.text, " \t")] != '\0';
        read_line(&parser, line.text);
    }
    end_attribute(&parser);
    if (got == 0 && has_text && !parser.job)
        got =
            error_set(err, "%s is not the output of qstat -f: no line starts with \"" HEADING "\"",
                      line_reader_name(lines));
    free(parser.value.data);
    json_decref(parser.job);
    if (got == 0)
        return parser.jobs;
    json_decref(parser.jobs);
    return NULL;
}
