/* Well-formed frames with any values, through the profile, each analysis and each output. */
#include "harness.h"
#include "row_text.h"

#include "base/memory.h"
#include "report/report.h"

#include <stdlib.h>

enum {
    MOST_RANKS = 300 /* more are only slower */
};

static void write_report(const struct profile *profile, struct report_options options)
{
    struct report *report = report_create(profile, &options, NULL);
    const char *const formats[] = {"text", "json", "html"};
    for (size_t i = 0; report && i < (options.view == VIEW_JOB ? 3 : 2); i++)
        report_format_find(formats[i], NULL)->write(report, stdout, NULL);
    report_destroy(report);
}

static bool run(char *text, size_t length)
{
    static const char *const commands[] = {
        "report run --from 0.05 --to 0.5",
        "report run --region solve --summary",
        "export run --format io-json",
        "export run --format perfetto",
        "diff run run",
        "top run",
        "place run --quick --per-node 2 --format json",
        ("predict run --ranks 8 --machine " SEED("machine", "network")),
    };
    (void)length;
    struct buffer frames = {0};
    row_text_to_frames(text, 1, &frames);
    fuzz_write("run/node.sonde", frames.data, frames.length);
    free(frames.data);

    struct profile *profile = profile_load_folder("run", NULL, NULL);
    bool taken = profile && profile->rank_count > 0 && profile->rank_count <= MOST_RANKS;
    for (enum report_view view = VIEW_JOB; taken && view <= VIEW_RANK; view++) {
        const char *node = profile->nodes.count ? profile->nodes.items[0].host : "";
        write_report(profile, (struct report_options){view, view == VIEW_NODE ? node : NULL});
    }
    profile_destroy(profile);
    for (size_t i = 0; taken && i < COUNT_OF(commands); i++)
        fuzz_sonde(commands[i]);
    return taken;
}

const struct fuzz_target fuzz_rows = {"rows", run};
