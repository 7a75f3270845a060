/* Whether this user may sample their own threads with perf events. */
#include "cli/doctor/doctor.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static enum check_status run(struct check_result *result)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 10000000,
        .sample_type = PERF_SAMPLE_IP,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int descriptor = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor >= 0) {
        close(descriptor);
        buffer_printf(&result->found, "Allowed, so functions are sampled without signals.");
        return CHECK_OK;
    }
    buffer_printf(&result->found, "Refused: %s.", strerror(errno));
    char *level = check_read_line("/proc/sys/kernel/perf_event_paranoid");
    if (level)
        buffer_printf(&result->found, " kernel.perf_event_paranoid is %s.", level);
    result->remedy = level && strtol(level, NULL, 10) > 2
                         ? "Ask for 'sysctl kernel.perf_event_paranoid=2'. Until then a CPU-time "
                           "timer can sample functions: see 'sonde run --help'."
                         : "A container or the kernel forbids perf_event_open: ask for it to be "
                           "allowed. Until then a CPU-time timer can sample functions: see "
                           "'sonde run --help'.";
    free(level);
    return CHECK_LIMITED;
}

const struct check check_perf_events = {"perf-events", "Perf events", 300, run};
