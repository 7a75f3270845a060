/* Writes lines of metrics. */
#include "server/api/prometheus.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>

void prometheus_family(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void prometheus_label(struct buffer *labels, const char *name, const char *value)
{
    char *safe = text_safe(value);
    buffer_printf(labels, "%s%s=\"", labels->length ? "," : "", name);
    for (const char *at = safe; *at; at++) {
        buffer_append(labels, "\\", *at == '"' || *at == '\\');
        buffer_append(labels, at, 1);
    }
    buffer_append(labels, "\"", 1);
    free(safe);
}

void prometheus_sample(struct buffer *out, const char *name, const struct buffer *labels,
                       double value)
{
    if (isnan(value))
        return;
    if (labels && labels->length)
        buffer_printf(out, "%s{%.*s} %.16g\n", name, (int)labels->length, labels->data, value);
    else
        buffer_printf(out, "%s %.16g\n", name, value);
}
