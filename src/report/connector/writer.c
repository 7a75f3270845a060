/* Writes the connector's messages to an export's output. */
#include "report/connector/writer.h"

#include "base/text.h"
#include "base/units.h"
#include "report/connector/follow.h"

#include <stdlib.h>

struct writer {
    const struct export_request *request;
    const struct connector_style *style;
    struct connector *connector;
    struct buffer line;
    uint64_t messages;
};

static void write_message(void *state, const struct connector_message *message)
{
    struct writer *writer = state;
    writer->line.length = 0;
    writer->style->format(&writer->line, message);
    fwrite(writer->line.data, 1, writer->line.length, writer->request->out);
    writer->messages++;
}

static void preview(void *state, const struct frame *frame)
{
    connector_add_facts(((struct writer *)state)->connector, frame);
}

static void take_frame(void *state, const struct frame *frame)
{
    connector_add_frame(((struct writer *)state)->connector, frame);
}

static void note(void *state, const char *text)
{
    char *safe = text_safe(text);
    fprintf(((struct writer *)state)->request->notes, "sonde: %s\n", safe);
    free(safe);
}

static bool flush(void *state)
{
    return fflush(((struct writer *)state)->request->out) == 0;
}

static void note_omissions(const struct writer *writer)
{
    struct connector_omissions left = connector_omissions(writer->connector);
    FILE *notes = writer->request->notes;
    if (left.folded)
        fprintf(notes, "sonde: %s folded operations have no message; the counters include them\n",
                units_exact(left.folded).text);
    if (left.without_op)
        fprintf(notes,
                "sonde: %s seeks, syncs, other metadata calls and failed calls have no message in "
                "this format; perfetto has them\n",
                units_exact(left.without_op).text);
    if (!writer->messages && !left.folded && !left.without_op)
        fputs("sonde: no file I/O was recorded\n", notes);
}

int connector_write(const struct export_request *request, const struct connector_style *style,
                    const struct profile *profile, struct error *err)
{
    struct writer writer = {request, style};
    writer.connector = connector_create(write_message, &writer);
    fputs(style->header, request->out);
    int result =
        profile ? connector_add_profile(writer.connector, profile, err)
                : follow_run(request->run,
                             &(struct follower){preview, take_frame, note, flush, &writer}, err);
    if (result == 0)
        note_omissions(&writer);
    connector_destroy(writer.connector);
    free(writer.line.data);
    return result;
}
