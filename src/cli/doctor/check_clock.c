/* Which clock the probe will time calls with. */
#include "cli/doctor/doctor.h"

#include <stdlib.h>
#include <string.h>

static bool offers_counter(char *offered)
{
    for (const char *name; (name = strsep(&offered, " "));)
        if (strcmp(name, "tsc") == 0 || strcmp(name, "arch_sys_counter") == 0)
            return true;
    return false;
}

static enum check_status run(struct check_result *result)
{
    char *offered =
        check_read_line("/sys/devices/system/clocksource/clocksource0/available_clocksource");
    bool counter = offers_counter(offered);
    free(offered);
    if (counter) {
        buffer_printf(&result->found,
                      "The kernel trusts the CPU's counter, so calls are timed with it.");
        return CHECK_OK;
    }
    buffer_printf(&result->found, "The kernel does not offer the CPU's counter, so calls are timed "
                                  "with clock_gettime, which costs more.");
    result->remedy = "Times are still right. 'dmesg | grep clocksource' says why it was dropped.";
    return CHECK_LIMITED;
}

const struct check check_clock = {"clock", "Clock", 500, run};
