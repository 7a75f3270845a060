/* The files that Open MPI's monitoring component writes, one a rank. */
#include "base/number.h"
#include "profile/graph/readers.h"

#include <string.h>

static const char blanks[] = " \t,;";

static bool has_tag(const char *line, const char *tags)
{
    return line[0] && strchr(tags, line[0]) && line[1] && strchr(blanks, line[1]);
}

bool graph_is_monitoring(const char *start, size_t length)
{
    static const char title[] = "# POINT TO POINT";
    if (memmem(start, length, title, sizeof title - 1))
        return true;
    return memmem(start, length, "msgs sent", strlen("msgs sent")) != NULL;
}

static bool take_number(const char **at, const char *unit, uint64_t *value)
{
    *at += strspn(*at, blanks);
    if (!number_take_digits(at, UINT64_MAX, value))
        return false;
    *at += strspn(*at, blanks);
    if (strncasecmp(*at, unit, strlen(unit)) != 0)
        return false;
    *at += strlen(unit);
    return true;
}

/* E is the program's sends, S its one-sided writes and R its reads. I and C are the messages inside
 * collectives, and the other lines describe communicators. */
static int read_line(const char *line, struct graph_builder *builder, struct error *err)
{
    if (!has_tag(line, "EISRC")) {
        bool known = !*line || *line == '#' || has_tag(line, "D") || strncmp(line, "O2A", 3) == 0 ||
                     strncmp(line, "A2O", 3) == 0 || strncmp(line, "A2A", 3) == 0;
        return known ? 0 : error_set(err, "this is not a line of a monitoring file");
    }
    const char *at = line + 1;
    uint64_t rank, peer, bytes, messages;
    if (!take_number(&at, "", &rank) || !take_number(&at, "", &peer) ||
        !take_number(&at, "bytes", &bytes) || !take_number(&at, "msgs", &messages))
        return error_set(err, "expected \"%c RANK PEER N bytes N msgs sent\"", *line);
    if (*line == 'I' || *line == 'C')
        return graph_builder_add(builder, rank, peer, 0, 0, err);
    bool fetched = *line == 'R';
    return graph_builder_add(builder, fetched ? peer : rank, fetched ? rank : peer, (double)bytes,
                             messages, err);
}

int graph_read_monitoring(struct line_reader *lines, struct graph_builder *builder,
                          struct error *err)
{
    struct line line;
    struct error cause;
    int status;
    builder->has_messages = true;
    while ((status = line_reader_next(lines, &line, err)) > 0)
        if (read_line(line_trim(line.text), builder, &cause) < 0)
            return line_reader_fail(lines, err, "%s", cause.text);
    return status;
}
