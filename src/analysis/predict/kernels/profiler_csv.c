/* Reads the CSV of Nsight Compute (details, raw and summary pages) and of nvprof (metrics, events
 * and times). A file may hold several tables, among the profiler's notes and the program's output.
 */
#include "analysis/predict/kernels/counters.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/table_reader.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct profiler_table {
    struct counter_set *set;
    struct table_reader *reader;
    int kernel, launch, process, device, launches;
    bool started;      /* a row with a kernel has been seen */
    VEC(double) units; /* by column, where a row of units follows the header */
};

static const char *cell(const struct profiler_table *table, int column)
{
    return table_reader_text(table->reader, column);
}

/* nvprof names the device as in "Tesla K20c (0)"; ncu gives only its number. */
static void note_device(struct profiler_table *table, const char *text)
{
    const char *number = strrchr(text, '(');
    if (!table->set->device && isalpha((unsigned char)*text))
        table->set->device =
            xstrndup(text, number && number > text ? (size_t)(number - 1 - text) : strlen(text));
}

/* Adds the row's value in `column`: of one launch, or the mean of several. */
static int add_value(struct profiler_table *table, enum counter counter, int column, double factor,
                     struct error *err)
{
    double value = 0, launches = 1;
    if (counter != COUNTERS && table_reader_missing(table->reader, column))
        counter = COUNTERS;
    if (counter != COUNTERS &&
        (table_reader_number(table->reader, column, &value, err) != 0 ||
         (table->launches != TABLE_NO_COLUMN &&
          table_reader_number(table->reader, table->launches, &launches, err) != 0)))
        return -1;
    if (counter != COUNTERS && isnan(factor))
        return table_reader_fail(table->reader, err,
                                 "the unit of %s is unknown; ncu's --print-units base avoids that",
                                 cell(table, column));
    if (counter != COUNTERS && (value < 0 || launches < 0 || !isfinite(value * factor * launches)))
        return table_reader_fail(table->reader, err, "%s cannot be a counter's value",
                                 cell(table, column));
    uint64_t key = hash_text(cell(table, table->launch));
    const int parts[] = {table->process, table->device,
                         table_reader_column(table->reader, "block size"),
                         table_reader_column(table->reader, "grid size")};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = hash_combine(key, hash_text(cell(table, parts[i])));
    note_device(table, cell(table, table->device));
    counter_set_add(table->set, cell(table, table->kernel), key, counter, value * factor * launches,
                    launches);
    return 0;
}

/* A row for each kernel or launch, and metric. */
static int read_metric_row(struct profiler_table *table, int metric, struct error *err)
{
    enum counter counter = COUNTERS;
    double scale = 1;
    if (!*cell(table, metric) || !*cell(table, table->kernel))
        return 0;
    counter_named(cell(table, metric), &counter, &scale);
    double unit = counter_unit(cell(table, table_reader_column(table->reader, "metric unit")));
    return add_value(table, counter, table_reader_column(table->reader, "metric value|average|avg"),
                     scale * unit, err);
}

/* Units follow the header, in a row without a kernel. Returns whether this row has none. */
static bool take_units(struct profiler_table *table)
{
    if (*cell(table, table->kernel)) {
        table->started = true;
        return false;
    }
    if (table->started)
        return true;
    table->units.count = 0;
    for (size_t column = 0; column < table_reader_width(table->reader); column++)
        VEC_PUSH(&table->units, counter_unit(cell(table, (int)column)));
    return true;
}

static double unit_of(const struct profiler_table *table, int column)
{
    if (!table->units.count)
        return NAN;
    return (size_t)column < table->units.count ? table->units.items[column] : 1;
}

/* A row for each launch, and a column for each metric. */
static int read_launch_row(struct profiler_table *table, struct error *err)
{
    if (take_units(table) || !isdigit((unsigned char)*cell(table, table->launch)))
        return 0;
    note_device(table,
                cell(table, table_reader_column(table->reader, "device__attribute_display_name")));
    const char *heading;
    for (int column = 0; (heading = table_reader_heading(table->reader, column)); column++) {
        enum counter counter;
        double scale;
        if (counter_named(heading, &counter, &scale) &&
            add_value(table, counter, column, scale * unit_of(table, column), err) != 0)
            return -1;
    }
    return add_value(table, COUNTERS, TABLE_NO_COLUMN, 1, err);
}

/* nvprof's times, which also list copies and the host's calls. */
static int read_time_row(struct profiler_table *table, struct error *err)
{
    int mean = table_reader_column(table->reader, "avg");
    if (take_units(table) || *cell(table, table->kernel) == '[' ||
        strcasestr(cell(table, table_reader_column(table->reader, "type")), "API"))
        return 0;
    return add_value(table, COUNTER_SECONDS, mean, unit_of(table, mean), err);
}

static int read_rows(struct profiler_table *table, struct error *err)
{
    struct table_reader *reader = table->reader;
    int metric = table_reader_column(reader, "metric name|event name");
    bool times =
        metric == TABLE_NO_COLUMN && table_reader_column(reader, "calls") != TABLE_NO_COLUMN;
    table->kernel = table_reader_field(reader, 0);
    table->launch = table_reader_column(reader, "id");
    table->process = table_reader_column(reader, "process id");
    table->device = table_reader_column(reader, "device");
    table->launches = table_reader_column(reader, "invocations|calls");
    table->set->from_nvprof |= table_reader_column(reader, "kernel name") == TABLE_NO_COLUMN;
    int more;
    while ((more = table_reader_next(reader, err)) == 1) {
        int result = metric != TABLE_NO_COLUMN ? read_metric_row(table, metric, err)
                     : times                   ? read_time_row(table, err)
                                               : read_launch_row(table, err);
        if (result != 0)
            return -1;
    }
    return more;
}

static int read_table(struct counter_set *set, const char *name, const struct buffer *text,
                      struct error *err)
{
    static const struct table_field fields[] = {{"kernel name|kernel|name"},
                                                {"metric name|event name|calls|id"}};
    const struct table_request request = {fields, COUNT_OF(fields), .ragged = true};
    struct line_reader *lines = line_reader_from_memory(name, text->data, text->length, err);
    struct profiler_table table = {set, lines ? table_reader_over(lines, &request, err) : NULL};
    int result = table.reader ? read_rows(&table, err) : -1;
    table_reader_close(table.reader);
    line_reader_close(lines);
    free(table.units.items);
    return result;
}

static bool is_header(const char *line)
{
    if (strcasestr(line, "kernel") && strcasestr(line, "name") &&
        (strcasestr(line, "invocations") || strcasestr(line, "process") ||
         strcasestr(line, "metric")))
        return true;
    return strcasestr(line, "calls") && strcasestr(line, "avg") && strcasestr(line, "name");
}

/* nvprof's row of units may start with "%", which would make it a comment. And text that has been
 * through a web page has no-break spaces, also within a kernel's name. */
static void append_row(struct buffer *text, const char *line)
{
    size_t tabs = strspn(line, "\t");
    if (line[tabs] == '%' && line[tabs + 1] && strchr(",;\t", line[tabs + 1])) {
        buffer_append(text, line, tabs);
        line += tabs + 1;
    }
    for (const char *space; (space = strstr(line, "\xc2\xa0")); line = space + 2) {
        buffer_append(text, line, (size_t)(space - line));
        buffer_append(text, " ", 1);
    }
    buffer_append(text, line, strlen(line));
}

/* Each table is read from a copy, in which the lines before it are empty, so its own keep their
 * numbers. */
int counter_set_read(struct counter_set *set, struct line_reader *lines, struct error *err)
{
    struct buffer text = {0};
    struct line line;
    bool in_table = false;
    int more, result = 0;
    while (result == 0 && (more = line_reader_next(lines, &line, err)) == 1) {
        bool note = strncmp(line.text, "==", 2) == 0, header = !note && is_header(line.text);
        if (header && in_table)
            result = read_table(set, line_reader_name(lines), &text, err);
        if (header) {
            text.length = 0;
            memset(buffer_reserve(&text, line.number), '\n', line.number);
            text.length = line.number - 1;
            in_table = true;
        }
        if (in_table) {
            append_row(&text, note ? "" : line.text);
            buffer_append(&text, "\n", 1);
        }
    }
    if (result == 0 && more == 0)
        result =
            in_table
                ? read_table(set, line_reader_name(lines), &text, err)
                : error_set(err,
                            "%s is not the CSV of ncu or nvprof, nor gpuroofperf's JSON: no line "
                            "is a header with a kernel's name",
                            line_reader_name(lines));
    free(text.data);
    return result != 0 || more < 0 ? -1 : 0;
}
