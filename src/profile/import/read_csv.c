/* Reads the LDMS stream store's CSV, as stored or as tidied for publication. */
#include "profile/import/message.h"

#include <math.h>

static int read_row(struct import *import, struct table_reader *table, struct error *problem)
{
    struct message message;
    for (size_t key = 0; key < MESSAGE_KEYS; key++) {
        int column = table_reader_field(table, key);
        message.numbers[key] = NAN;
        if (key < TEXT_KEYS)
            message.texts[key] = table_reader_text(table, column);
        else if (!table_reader_missing(table, column) &&
                 table_reader_number(table, column, &message.numbers[key], problem) != 0)
            return -1;
    }
    struct error cause;
    if (import_message(import, &message, &cause) != 0)
        return table_reader_fail(table, problem, "%s", cause.text);
    return 0;
}

int import_read_csv(struct import *import, struct line_reader *lines, struct error *err)
{
    const struct table_request request = {.fields = message_fields, .field_count = MESSAGE_KEYS};
    struct table_reader *table = table_reader_over(lines, &request, err);
    if (!table)
        return -1;
    struct error problem;
    size_t failed_at = 0;
    int result = 0;
    for (int got; result == 0 && (got = table_reader_next(table, &problem)) != 0;) {
        /* A failure that takes no line is the file's, and would come again. */
        if (got < 0 && table_reader_line(table) == failed_at)
            result = error_set(err, "%s", problem.text);
        else if (got < 0 || read_row(import, table, &problem) != 0)
            import_reject(import, &problem);
        failed_at = got < 0 ? table_reader_line(table) : failed_at;
    }
    table_reader_close(table);
    return result;
}
