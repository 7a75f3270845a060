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
#include "cli/fabric/journal.h"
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

/* `digest` is that of the last topology, and is kept up to date. */
static void pack(const struct fuzz_part *part, uint64_t *digest, struct buffer *message)
{
    const char *number = part->heading + strcspn(part->heading, " ");
    long long seconds = JOB_START + (int32_t)strtoll(number, NULL, 10);
    char *text =
        xformat("fabric_head\tis_sweep=%d\ttime=%lld000000000\trows=%zu\ttopology=%" PRIu64
                "\tseconds=0.1\n%s\nframe 1",
                *part->heading == 's', seconds, count_rows(part->body), *digest, part->body);
    row_text_to_frames(text, 0, message);
    struct fabric *fabric = fabric_decode(message->data, message->length, NULL);
    if (fabric)
        *digest = fabric_digest(fabric);
    fabric_destroy(fabric);
    free(text);
}

static bool run_server(char *text)
{
    struct test_server *server = test_server_start("data");
    REQUIRE(send_job(server));
    uint64_t digest = 0;
    bool taken = true;
    for (struct fuzz_part part; fuzz_next_part(&text, &part);) {
        struct buffer bytes = {0};
        if (*part.heading == '/') {
            buffer_printf(&bytes, "GET %s", part.heading);
            taken &= test_server_ask(server, bytes.data, "", NULL) == 200;
        } else if (strcmp(part.heading, "restart") == 0) {
            test_server_stop(server);
            server = test_server_start("data");
        } else {
            pack(&part, &digest, &bytes);
            taken &= test_server_ask(server, "POST /api/v1/fabric", "", &bytes) == 200;
        }
        free(bytes.data);
    }
    test_server_stop(server);
    return taken;
}

/* The same decoding, arithmetic and rules, without the cost of a server. */
static void run_journal(char *text)
{
    struct journal *journal = journal_create(true);
    struct fabric *fabric = NULL;
    uint64_t digest = 0;
    for (struct fuzz_part part; fuzz_next_part(&text, &part);) {
        if (*part.heading == '/')
            continue;
        struct buffer message = {0};
        pack(&part, &digest, &message);
        struct fabric *next = fabric_decode(message.data, message.length, NULL);
        struct fabric_sweep sweep = {0};
        if (next) {
            journal_topology(journal, fabric, next);
            fabric_destroy(fabric);
            fabric = next;
        } else if (fabric && fabric_sweep_decode(message.data, message.length, &sweep, NULL) == 0) {
            journal_sweep(journal, fabric, &sweep);
        }
        free(sweep.readings.items);
        free(message.data);
    }
    fabric_destroy(fabric);
    journal_destroy(journal);
}

static bool run(char *text, size_t length)
{
    char *copy = xstrndup(text, length);
    run_journal(copy);
    free(copy);
    return fuzz_has_turn(0, 8) && run_server(text);
}

const struct fuzz_target fuzz_sweeps = {"sweeps", run};
#else
const struct fuzz_target fuzz_sweeps = {"sweeps"};
#endif
