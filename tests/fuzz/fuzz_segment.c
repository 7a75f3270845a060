/* A live segment as the agent drains it, whatever its owner writes between two drains.
 *
 * A line is an offset and the 32-bit words to store from there on, or a colon and text. The line
 * "drain" lets the agent look. */
#include "harness.h"

#include "agent/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SEGMENT_BYTES = 4 << 20
};

static void store(int fd, char *line)
{
    char *end;
    unsigned long offset = strtoul(line, &end, 10);
    if (end == line || offset > SEGMENT_BYTES / 2)
        return;
    if (*end == ':') {
        REQUIRE(pwrite(fd, end + 1, strlen(end + 1), (off_t)offset) >= 0);
        return;
    }
    for (line = end;; line = end, offset += sizeof(uint32_t)) {
        uint32_t word = (uint32_t)strtoul(line, &end, 10);
        if (end == line)
            return;
        REQUIRE(pwrite(fd, &word, sizeof word, (off_t)offset) == sizeof word);
    }
}

static bool run(char *text, size_t length)
{
    (void)length;
    char *flags[] = {(char *)"--interval=3600", (char *)"--system-root=.", NULL};
    struct settings *settings = settings_parse("agent", NULL, 2, flags, false, NULL);
    struct loop *loop = loop_create(NULL);
    struct recording *recording = recording_create(loop, ".", settings);
    int fd = memfd_create("segment", MFD_ALLOW_SEALING);
    REQUIRE(ftruncate(fd, SEGMENT_BYTES) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);

    bool taken = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (strcmp(line, "drain") != 0) {
            store(fd, line);
            continue;
        }
        /* With no pid, the agent watches and samples no process. */
        taken = taken || recording_attach(recording, 0, dup(fd));
        recording_drain(recording);
    }
    recording_finish(recording, "finished");
    recording_destroy(recording);
    loop_destroy(loop);
    settings_destroy(settings);
    close(fd);
    return fuzz_sonde("report . --summary") && taken;
}

const struct fuzz_target fuzz_segment = {"segment", run};
