/* The one-screen summary that `sonde run` prints when its command ends. */
#include "report/summary.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "report/section.h"

#include <errno.h>
#include <stdlib.h>

/* The path as one argument of a shell command. */
static char *as_argument(const char *path)
{
    char *word = xformat("%s%s", *path == '-' ? "./" : "", path);
    struct buffer argument = {0};
    shell_word(word, &argument);
    free(word);
    char *safe = text_safe(buffer_text(&argument));
    free(argument.data);
    return safe;
}

void report_print_summary(struct report *report, FILE *out)
{
    VEC_FOR (section, &report->sections)
        if ((*section)->summary && !report_missing(report, *section))
            (*section)->summary(report, out);

    /* Not wrapped, so that it can be pasted. */
    char *run = as_argument(report->profile->name);
    fprintf(out, "Full report: sonde report %s\n", run);
    free(run);
}

int report_summary(const char *run, FILE *out, struct error *err)
{
    struct profile *profile = profile_load_folder(
        run, &(struct profile_options){.event_bytes = PROFILE_EVENT_BYTES}, err);
    struct report *report = profile ? report_create(profile, NULL, err) : NULL;
    int result = report ? 0 : -1;
    if (report) {
        report_print_summary(report, out);
        if (fflush(out) != 0)
            result = error_system(err, errno, "cannot write the summary");
    }
    report_destroy(report);
    profile_destroy(profile);
    return result;
}
