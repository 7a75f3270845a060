/* What the exports io-json and io-csv share: they differ in how a message is spelled. */
#ifndef SONDE_REPORT_CONNECTOR_WRITER_H
#define SONDE_REPORT_CONNECTOR_WRITER_H

#include "report/connector/connector.h"
#include "report/export.h"

struct connector_style {
    const char *header;
    void (*format)(struct buffer *line, const struct connector_message *message);
};

/* Follows the run if `profile` is NULL. */
int connector_write(const struct export_request *request, const struct connector_style *style,
                    const struct profile *profile, struct error *err);

#endif
