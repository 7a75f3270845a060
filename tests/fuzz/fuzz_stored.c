/* What the server reads back: ClickHouse's rows, and a stream's saved state. */
#include "harness.h"

#if SONDE_HAVE_SERVER
#include "server/jobs/stream.h"
#include "store/engine.h"

#include <stdlib.h>

static bool read_stream(const struct store_record *record)
{
    stream_destroy(stream_load(record, false));
    struct stream *stream = stream_load(record, true);
    stream_destroy(stream);
    return stream != NULL;
}

static bool run(char *text, size_t length)
{
    bool taken = read_stream(&(struct store_record){"job", .value = text, .length = length});
    struct packed_reader rows = {text, text + length};
    while (packed_next(&rows))
        taken |= read_stream(&rows.record);
    REQUIRE(rows.at <= rows.end);
    free(rows.name.data);
    return taken;
}

const struct fuzz_target fuzz_stored = {"stored", run};
#else
const struct fuzz_target fuzz_stored = {"stored"};
#endif
