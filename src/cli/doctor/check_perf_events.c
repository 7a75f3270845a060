/* Whether this user may sample their own threads with perf events. */
#include "base/sampling.h"
#include "cli/doctor/doctor.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* 0, or the error. */
static int try_event(void)
{
    int refusal = sampling_perf_refusal();
    if (refusal)
        return refusal;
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
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

static enum check_status run(struct check_result *result)
{
    int refusal = try_event();
    if (!refusal) {
        buffer_printf(&result->found, "Allowed, so functions are sampled without signals.");
        return CHECK_OK;
    }
    buffer_printf(&result->found, "Refused: %s.", strerror(refusal));
    char *level = check_read_line("/proc/sys/kernel/perf_event_paranoid");
    if (level)
        buffer_printf(&result->found, " kernel.perf_event_paranoid is %s.", level);
    result->remedy = level && strtol(level, NULL, 10) > 2
                         ? "Ask the machine's staff for 'sysctl kernel.perf_event_paranoid=2'."
                         : "Ask the machine's staff to allow perf_event_open, which a container or "
                           "the kernel forbids.";
    free(level);
    bool harmless = sampling_timer_is_harmless();
    buffer_printf(&result->found, " %s",
                  harmless ? "A CPU-time timer samples functions instead."
                           : "Functions are sampled only with 'sonde run --sampler timer', whose "
                             "signal may interrupt a system call on this kernel.");
    return harmless ? CHECK_LIMITED : CHECK_MISSING;
}

const struct check check_perf_events = {"perf-events", "Perf events", 300, run};
