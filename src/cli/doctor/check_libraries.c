/* Which optional libraries this Sonde was built with. */
#include "cli/doctor/doctor.h"

static const struct library {
    const char *feature, *packages;
    bool found;
} libraries[] = {
#include "optional_libraries.def"
    {0},
};

static enum check_status run(struct check_result *result)
{
    struct buffer *text = &result->found;
    for (const struct library *library = libraries; library->feature; library++)
        if (library->found)
            buffer_printf(text, "%s%s", text->length ? ", " : "Built for ", library->feature);
    buffer_printf(text, "%s", text->length ? "." : "Built with none.");
    for (const struct library *library = libraries; library->feature; library++) {
        if (library->found)
            continue;
        buffer_printf(text, "\nWithout %s: needs %s.", library->feature, library->packages);
        result->remedy = "Install those Debian packages, or their equivalents, and build again.";
    }
    return result->remedy ? CHECK_LIMITED : CHECK_OK;
}

const struct check check_libraries = {"libraries", "Optional libraries", 900, run};
