/* Which optional libraries this Sonde was built with. */
#include "cli/doctor/doctor.h"

static const struct library {
    const char *module, *feature;
    bool found;
} libraries[] = {
#include "optional_libraries.def"
    {0},
};

static enum check_status run(struct check_result *result)
{
    struct buffer *text = &result->found;
    for (const struct library *library = libraries; library->module; library++)
        if (library->found)
            buffer_printf(text, "%s%s", text->length ? ", " : "Built with ", library->module);
    buffer_printf(text, "%s", text->length ? "." : "Built with none.");
    for (const struct library *library = libraries; library->module; library++) {
        if (library->found)
            continue;
        buffer_printf(text, "\nWithout %s, for %s.", library->module, library->feature);
        result->remedy = "Install their development packages, which cmake names, and build again.";
    }
    return result->remedy ? CHECK_LIMITED : CHECK_OK;
}

const struct check check_libraries = {"libraries", "Optional libraries", 900, run};
