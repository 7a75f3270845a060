/* Well-formed frames with any values, through the profile, each analysis and each output. */
#include "harness.h"
#include "row_text.h"

#include "base/memory.h"
#include "profile/profile.h"

#include <stdlib.h>

static bool run(char *text, size_t length)
{
    static const char *const commands[] = {
        "report run",
        "report run --format json",
        "report run --format html",
        "report run --by node",
        "report run --node node1",
        "report run --rank 1",
        "report run --from 0.05 --to 0.5 --format json",
        "report run --region solve --summary",
        "export run --format io-json",
        "export run --format perfetto",
        "diff run run",
        "top run",
        "place run --quick --per-node 2 --format json",
        ("predict run --ranks 4 --machine " SEED("machine", "network")),
    };
    (void)length;
    struct buffer frames = {0};
    row_text_to_frames(text, 1, &frames);
    fuzz_write("run/node.sonde", frames.data, frames.length);
    free(frames.data);

    struct profile *profile = profile_load_folder("run", NULL, NULL);
    bool taken = profile && profile->rank_count > 0 && profile->rank_count <= FUZZ_MOST_RANKS;
    profile_destroy(profile);
    for (size_t i = 0; taken && i < COUNT_OF(commands); i++)
        if (fuzz_has_turn(i, COUNT_OF(commands)))
            fuzz_sonde(commands[i]);
    return taken;
}

const struct fuzz_target fuzz_rows = {"rows", run};
