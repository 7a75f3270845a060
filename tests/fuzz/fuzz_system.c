/* The text of /proc and /sys, as the agent samples a node and finds its jobs.
 *
 * The line "== PATH" starts a file, and "== sample" lets the agent look. A $ stands for NUL. */
#include "harness.h"

#include "agent/node/membership.h"
#include "agent/recording.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static bool finds_a_job(void)
{
    struct census census = {0};
    census_take(&census, "root");
    bool found = false;
    VEC_FOR (resident, &census.residents) {
        found |= membership_find("root", &census, resident, &(int){60000}, &(struct membership){0});
        census_read_io("root", resident, NULL);
    }
    census_clear(&census);
    return found;
}

static void put_file(const char *name, char *text)
{
    if (strstr(name, ".."))
        return;
    size_t length = fuzz_put_nuls(text);
    char *path = xformat("root/%s", name);
    fuzz_write(path, text, length);
    free(path);
}

static bool run(char *text, size_t length)
{
    (void)length;
    char *flags[] = {(char *)"--interval=3600", (char *)"--system-root=root", NULL};
    struct settings *settings = settings_parse("agent", NULL, 2, flags, false, NULL);
    struct loop *loop = loop_create(NULL);
    struct recording *recording = NULL;
    for (struct fuzz_part part; fuzz_next_part(&text, &part);) {
        if (strcmp(part.heading, "sample") != 0)
            put_file(part.heading, part.body);
        else if (recording)
            recording_drain(recording);
        else
            recording = recording_create(loop, ".", settings);
    }
    if (recording)
        recording_finish(recording, "finished");
    recording_destroy(recording);
    loop_destroy(loop);
    settings_destroy(settings);
    return fuzz_has_turn(0, 4) && finds_a_job();
}

const struct fuzz_target fuzz_system = {"system", run};
