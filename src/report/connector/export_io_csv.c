/* I/O events as the LDMS stream store's CSV. */
#include "report/connector/writer.h"

static const struct connector_style style = {connector_csv_header, connector_format_csv};

static int write_csv(const struct export_request *request, struct analysis_context *context,
                     struct error *err)
{
    return connector_write(request, &style, context->profile, err);
}

static int follow_csv(const struct export_request *request, struct error *err)
{
    return connector_write(request, &style, NULL, err);
}

const struct export_format export_io_csv = {"io-csv", write_csv, follow_csv};
