/* Whether the kernel says how long a process waited for a core. */
#include "cli/doctor/doctor.h"

#include <stdlib.h>

static enum check_status run(struct check_result *result)
{
    char *line = check_read_line("/proc/self/schedstat");
    bool found = line != NULL;
    free(line);
    buffer_printf(&result->found, "The kernel %s how long ranks wait for a core.",
                  found ? "reports" : "does not report");
    result->remedy = found ? NULL : "It takes a kernel built with CONFIG_SCHED_INFO.";
    return found ? CHECK_OK : CHECK_MISSING;
}

const struct check check_run_queue = {"run-queue", "Run-queue time", 550, run};
