/* Requests to a server that holds a run and a fabric.
 *
 * An input is "METHOD PATH", headers, an empty line and a body. A body of frames is written as in
 * row_text.h. */
#include "harness.h"

#if SONDE_HAVE_SERVER
#include "row_text.h"
#include "server_fixture.h"

#include "base/hash.h"
#include "base/line_reader.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "fabric/read.h"
#include "fabric/wire.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define POST_FRAMES "POST /api/v1/frames"

static struct test_server *server;

/* The fixture's job is then the one that JOB stands for. */
static void send_run(void)
{
    struct buffer frames = {0};
    frames.data = fuzz_read(FIXTURE_RUN "/node1.sonde", &frames.length);
    REQUIRE(test_server_ask(server, POST_FRAMES, "Sonde-Run: a", &frames) == 200);
    free(frames.data);
}

static void send_fabric(void)
{
    struct fabric *fabric = fabric_read(SEED("topology", "records"), NULL);
    REQUIRE(fabric && fabric_read_tables(fabric, SEED("routes", "tables"), NULL) == 0);
    fabric->time_ns = nanoseconds_on(CLOCK_REALTIME);
    struct buffer message = {0};
    fabric_encode(fabric, &message);
    REQUIRE(test_server_ask(server, "POST /api/v1/fabric", "", &message) == 200);
    free(message.data);
    fabric_destroy(fabric);
}

static void look_at_new_job(void)
{
    static const char *const views[] = {
        "GET /api/v1/jobs/JOB", "GET /api/v1/jobs/JOB/series?counters=cpu",
        "GET /api/v1/jobs/JOB/report", "GET /api/v1/jobs/JOB/fabric"};
    for (size_t i = 0; i < COUNT_OF(views); i++)
        test_server_ask(server, views[i], "", NULL);
    send_run();
}

static bool run(char *text, size_t length)
{
    if (!server) {
        server = test_server_start("../server");
        send_run();
        send_fabric();
    }
    uint64_t stream = hash_bytes(text, length);
    char *body = strstr(text, "\n\n");
    if (body)
        *body = '\0';
    body = body ? body + 2 : text + length;
    const char *line = strsep(&text, "\n");
    char *headers = xformat("Sonde-Run: %" PRIu64 "%s%s", stream, text && *text ? "\n" : "",
                            text ? line_trim(text) : "");
    struct buffer bytes = {0};
    if (strncmp(body, "stream\n", strlen("stream\n")) == 0)
        row_text_to_frames(body, stream, &bytes);
    else
        buffer_append(&bytes, body, strlen(body));
    long status = test_server_ask(server, line, headers, &bytes);
    if (status == 200 && strcmp(line, POST_FRAMES) == 0)
        look_at_new_job();
    free(bytes.data);
    free(headers);
    return status == 200;
}

static void finish(void)
{
    test_server_stop(server);
}

const struct fuzz_target fuzz_requests = {"requests", run, finish};
#else
const struct fuzz_target fuzz_requests = {"requests"};
#endif
