/* What the probes of a run must know about sampling before they start. */
#include "cli/run/sampler.h"

#include "base/sampling.h"
#include "record/live_samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

void sampler_export(const struct settings *settings)
{
    /* Decided here, once, since trying perf events could get a probe's process killed. */
    struct utsname system;
    if (strcmp(settings_text(settings, "sampler"), "auto") == 0 && sampling_perf_refusal() &&
        sampling_timer_is_harmless() && uname(&system) == 0)
        setenv(TIMER_KERNEL_VARIABLE, system.release, 1);
    if (settings_switch(settings, "collective-messages"))
        setenv("OMPI_MCA_pml_monitoring_enable", "1", 0);
}
