/* The one-screen summary that `sonde run` prints when its command ends. */
#include "report/summary.h"

int report_summary(const char *run, FILE *out, struct error *err)
{
    (void)out;
    return error_set(err, "cannot summarise %s: this build has no report", run);
}
