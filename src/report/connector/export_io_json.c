/* I/O events as the Darshan-LDMS connector's messages, one a line. */
#include "report/connector/writer.h"

static const struct connector_style style = {"", connector_format_json};

static int write_json(const struct export_request *request, struct analysis_context *context,
                      struct error *err)
{
    return connector_write(request, &style, context->profile, err);
}

static int follow_json(const struct export_request *request, struct error *err)
{
    return connector_write(request, &style, NULL, err);
}

const struct export_format export_io_json = {"io-json", write_json, follow_json};
