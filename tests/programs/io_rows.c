/* Prints the I/O tables of a run folder as they are stored: a row a line, as name=value with tabs
 * between. Usage: io_rows FOLDER TABLE */
#include "record/rows_io.h"
#include "record/run_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_row(const struct table_kind *kind, const char *row)
{
    for (size_t i = 0; i < kind->column_count; i++) {
        const struct column *column = &kind->columns[i];
        const void *field = row + column->offset;
        printf("%s%s=", i ? "\t" : "", column->name);
        if (column->type == COLUMN_TEXT)
            printf("'%s", *(const char *const *)field);
        else if (column->type == COLUMN_U32 || column->type == COLUMN_I32)
            printf("%" PRId32, *(const int32_t *)field);
        else
            printf("%" PRId64, *(const int64_t *)field);
    }
    putchar('\n');
}

static void print_file(struct run_file *file, const struct table_kind *kind)
{
    static struct table_cursor cursor;
    struct frame frame;
    struct table table;
    struct error err;
    while (file && run_file_next(file, &frame, &err) == RUN_FILE_FRAME) {
        while (table_split(&frame.at, frame.end, &table, &err) > 0) {
            if (!table_is(&table, kind))
                continue;
            table_open(&cursor, &table, kind);
            for (const void *row; (row = table_next(&cursor));)
                print_row(kind, row);
        }
    }
}

int main(int argc, char **argv)
{
    const struct table_kind *kinds[] = {&io_file_table, &io_total_table,  &io_event_table,
                                        &io_fold_table, &io_unseen_table, NULL};
    const struct table_kind **kind = kinds;
    while (argc == 3 && *kind && strcmp((*kind)->name, argv[2]) != 0)
        kind++;
    struct names paths = {0};
    struct error err;
    if (argc != 3 || !*kind || run_folder_list(argv[1], &paths, &err) != 0)
        return 2;
    for (size_t i = 0; i < paths.texts.count; i++) {
        struct run_file *file = run_file_open(paths.texts.items[i], &err);
        print_file(file, *kind);
        run_file_close(file);
    }
    names_clear(&paths);
    return 0;
}
