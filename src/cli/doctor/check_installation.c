/* Whether the probe and the agent are where sonde run looks for them. */
#include "base/install.h"
#include "base/memory.h"
#include "cli/doctor/doctor.h"
#include "version.h"

#include <stdlib.h>

static enum check_status run(struct check_result *result)
{
    static const char *const needed[] = {INSTALL_PROBE, INSTALL_AGENT};
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        struct error err;
        char *path = install_path(needed[i], &err);
        if (!path) {
            buffer_printf(&result->found, "%s.", err.text);
            result->remedy = "Install Sonde again, and move its folder only as a whole.";
            return CHECK_BROKEN;
        }
        free(path);
    }
    buffer_printf(&result->found, "Sonde " SONDE_VERSION ", with its probe and agent.");
    return CHECK_OK;
}

const struct check check_installation = {"installation", "Installation", 100, run};
