/* What `fabric watch` posts, in sequence, to a new server that holds a job on the same hosts.
 *
 * The line "== topology SECONDS" or "== sweep SECONDS" starts a message of rows, as in row_text.h.
 * Its head gets the right count of rows and the digest of the last topology. "== restart" restarts
 * the server, and "== /PATH" asks for that. SECONDS count from the job's start. */
#include "harness.h"

#if SONDE_HAVE_SERVER
#include "row_text.h"
#include "server_fixture.h"

#include "base/memory.h"
#include "fabric/wire.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define JOB_START 1700000000LL

static bool send_job(struct test_server *server)
{
    struct buffer frames = {0};
    char *rows = fuzz_read(SEED("rows", "two-nodes"), &(size_t){0});
    row_text_to_frames(rows, 1, &frames);
    long status = test_server_ask(server, "POST /api/v1/frames", "Sonde-Run: a", &frames);
    free(frames.data);
    free(rows);
    return status == 200;
}

static size_t count_rows(const char *rows)
{
    size_t count = 0;
    for (const char *at = rows; (at = strstr(at, "fabric_")); at++)
        count += at == rows || at[-1] == '\n';
    return count;
}

static bool send_message(struct test_server *server, const char *heading, const char *rows,
                         uint64_t *digest)
{
    long long seconds = JOB_START + (int32_t)strtoll(heading + strcspn(heading, " "), NULL, 10);
    char *text = xformat("fabric_head\tis_sweep=%d\ttime=%lld000000000\trows=%zu\ttopology=%" PRIu64
                         "\tseconds=0.1\n%s\nframe 1",
                         *heading == 's', seconds, count_rows(rows), *digest, rows);
    struct buffer message = {0};
    row_text_to_frames(text, 0, &message);
    bool taken = test_server_ask(server, "POST /api/v1/fabric", "", &message) == 200;
    struct fabric *fabric = taken ? fabric_decode(message.data, message.length, NULL) : NULL;
    if (fabric)
        *digest = fabric_digest(fabric);
    fabric_destroy(fabric);
    free(message.data);
    free(text);
    return taken;
}

static bool run(char *text, size_t length)
{
    (void)length;
    struct test_server *server = test_server_start("data");
    REQUIRE(send_job(server));
    uint64_t digest = 0;
    bool taken = true;
    for (struct fuzz_part part; fuzz_next_part(&text, &part);) {
        if (*part.heading == '/') {
            char *line = xformat("GET %s", part.heading);
            taken &= test_server_ask(server, line, "", NULL) == 200;
            free(line);
        } else if (strcmp(part.heading, "restart") == 0) {
            test_server_stop(server);
            server = test_server_start("data");
        } else {
            taken &= send_message(server, part.heading, part.body, &digest);
        }
    }
    test_server_stop(server);
    return taken;
}

const struct fuzz_target fuzz_sweeps = {"sweeps", run};
#else
const struct fuzz_target fuzz_sweeps = {"sweeps"};
#endif
