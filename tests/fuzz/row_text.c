/* Turns lines of text into frames through the real writer, and back. */
#include "row_text.h"

#include "harness.h"

#include "base/memory.h"
#include "record/run_folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define KIND(name) extern const struct table_kind name;
#include "table_kinds.def"
#undef KIND

static const struct table_kind *const kinds[] = {
#define KIND(name) &(name),
#include "table_kinds.def"
};

static const struct table_kind *find_kind(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return NULL;
}

static void set_field(const struct column *column, char *row, const char *value)
{
    void *field = row + column->offset;
    if (column->type == COLUMN_TEXT)
        *(const char **)field = value;
    else if (column->type == COLUMN_DOUBLE)
        *(double *)field = strtod(value, NULL);
    else if (column->type == COLUMN_U32 || column->type == COLUMN_I32)
        *(uint32_t *)field = (uint32_t)strtoull(value, NULL, 10);
    else
        *(uint64_t *)field = strtoull(value, NULL, 10);
}

static void add_row(struct frame_writer *writer, const struct table_kind *kind, char *fields)
{
    char *row = xcalloc(1, kind->row_size);
    for (char *value; (value = strsep(&fields, "\t"));) {
        const char *name = strsep(&value, "=");
        for (size_t i = 0; value && i < kind->column_count; i++)
            if (strcmp(kind->columns[i].name, name) == 0)
                set_field(&kind->columns[i], row, value);
    }
    frame_writer_add(writer, kind, row);
    free(row);
}

void row_text_to_frames(char *text, uint64_t stream, struct buffer *frames)
{
    struct frame_writer *writer = frame_writer_create(stream);
    for (char *line; (line = strsep(&text, "\n"));) {
        const char *name = strsep(&line, "\t ");
        const struct table_kind *kind = find_kind(name);
        if (kind) {
            add_row(writer, kind, line);
        } else if (line && strcmp(name, "frame") == 0) {
            REQUIRE(frame_writer_finish(writer, strtoll(line, NULL, 10), frames, NULL) == 0);
        } else if (strcmp(name, "stream") == 0) {
            frame_writer_destroy(writer);
            writer = frame_writer_create(++stream);
        }
    }
    frame_writer_destroy(writer);
}

static void print_field(const struct column *column, const char *row, FILE *out)
{
    const void *field = row + column->offset;
    fprintf(out, "\t%s=", column->name);
    if (column->type == COLUMN_TEXT)
        for (const char *at = *(const char *const *)field; *at; at++)
            fputc(strchr("\t\n", *at) ? ' ' : *at, out);
    else if (column->type == COLUMN_DOUBLE)
        fprintf(out, "%.9g", *(const double *)field);
    else if (column->type == COLUMN_U32 || column->type == COLUMN_I32)
        fprintf(out, "%" PRId32, *(const int32_t *)field);
    else
        fprintf(out, "%" PRId64, *(const int64_t *)field);
}

static void print_table(const struct table *table, FILE *out)
{
    static struct table_cursor cursor;
    const struct table_kind *kind = find_kind(table->name);
    REQUIRE(kind);
    table_open(&cursor, table, kind);
    for (const char *row; (row = table_next(&cursor)); fputc('\n', out)) {
        fputs(kind->name, out);
        for (size_t i = 0; i < kind->column_count; i++)
            print_field(&kind->columns[i], row, out);
    }
}

void row_text_print(const char *node_file, FILE *out)
{
    struct run_file *file = run_file_open(node_file, NULL);
    REQUIRE(file);
    struct frame frame;
    while (run_file_next(file, &frame, NULL) == RUN_FILE_FRAME) {
        if (frame.header.sequence == 0)
            fputs("stream\n", out);
        for (struct table table; table_split(&frame.at, frame.end, &table, NULL) > 0;)
            print_table(&table, out);
        fprintf(out, "frame %" PRId64 "\n", frame.header.time);
    }
    run_file_close(file);
}
