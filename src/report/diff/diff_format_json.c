/* The difference between two runs as JSON. */
#include "base/json_out.h"
#include "report/diff/diff_report.h"

static int write_json(const struct diff_request *request, FILE *out, struct error *err)
{
    json_t *document = diff_document(request->diff);
    int status = json_out_write(document, out, err);
    json_decref(document);
    return status;
}

const struct diff_format diff_format_json = {.name = "json", .write = write_json};
