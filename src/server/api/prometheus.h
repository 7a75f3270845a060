/* Prometheus's text format. A family's samples must follow its heading together. */
#ifndef SONDE_SERVER_API_PROMETHEUS_H
#define SONDE_SERVER_API_PROMETHEUS_H

#include "base/buffer.h"

/* `type` is "gauge" or "counter". */
void prometheus_family(struct buffer *out, const char *name, const char *type, const char *help);

/* Adds one to a set of labels, whatever bytes the value has. */
void prometheus_label(struct buffer *labels, const char *name, const char *value);

/* `labels` may be NULL. NaN, which is not measured, gives no line. */
void prometheus_sample(struct buffer *out, const char *name, const struct buffer *labels,
                       double value);

#endif
