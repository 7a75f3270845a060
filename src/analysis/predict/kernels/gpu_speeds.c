/* Reads a GPU's speeds from a machine file or a gpuroofperf table. */
#include "analysis/predict/kernels/gpu_speeds.h"

#include "base/buffer.h"
#include "base/json_file.h"
#include "base/memory.h"
#include "base/table_reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A table's figures are in 10^9 a second. */
static const struct speed {
    const char *key, *heading;
    size_t offset;
    bool optional;
} speeds_read[] = {
    {"fp32_per_second", "GFLOPS - SP", offsetof(struct gpu_speeds, fp32)},
    {"fp64_per_second", "GFLOPS - DP", offsetof(struct gpu_speeds, fp64)},
    {"integer_multiply_add_per_second", "GIOPS - MAD",
     offsetof(struct gpu_speeds, integer_multiply_add)},
    {"integer_add_per_second", "GIOPS - ADD", offsetof(struct gpu_speeds, integer_add)},
    {"load_store_per_second", "GOPS - SHMEM", offsetof(struct gpu_speeds, load_store)},
    {"dram_bytes_per_second", "GBSEC - DRAM", offsetof(struct gpu_speeds, dram)},
    {"l2_bytes_per_second", "GBSEC - L2", offsetof(struct gpu_speeds, l2), true},
    {"empty_kernel_seconds", NULL, offsetof(struct gpu_speeds, empty_kernel_seconds), true},
    {"launch_seconds", NULL, offsetof(struct gpu_speeds, launch_seconds), true},
    {"to_device_bytes_per_second", NULL, offsetof(struct gpu_speeds, to_device), true},
    {"to_host_bytes_per_second", NULL, offsetof(struct gpu_speeds, to_host), true},
    {"copy_latency_seconds", NULL, offsetof(struct gpu_speeds, copy_latency_seconds), true},
};

static double *field_of(struct gpu_speeds *speeds, const struct speed *speed)
{
    return (double *)((char *)speeds + speed->offset);
}

int gpu_speeds_from_json(struct gpu_speeds *speeds, const json_t *gpu, struct error *err)
{
    if (!json_is_object(gpu))
        return error_set(err, "it describes no GPU: run \"sonde calibrate gpu\" on one");
    const char *name = json_string_value(json_object_get(gpu, "name"));
    snprintf(speeds->name, sizeof speeds->name, "%s", name ? name : "");
    for (const struct speed *speed = speeds_read; speed < speeds_read + COUNT_OF(speeds_read);
         speed++) {
        const json_t *value = json_object_get(gpu, speed->key);
        bool absent = !value || json_is_null(value);
        *field_of(speeds, speed) = absent ? NAN : json_number_value(value);
        if (!(absent && speed->optional) && !(*field_of(speeds, speed) > 0))
            return error_set(err, "gpu.%s must be a number above 0", speed->key);
    }
    return 0;
}

double gpu_empty_kernel_seconds(const struct gpu_speeds *speeds)
{
    const double usual = 2e-6;
    return speeds && !isnan(speeds->empty_kernel_seconds) ? speeds->empty_kernel_seconds : usual;
}

static int read_row(struct gpu_speeds *speeds, struct table_reader *table, struct error *err)
{
    snprintf(speeds->name, sizeof speeds->name, "%s",
             table_reader_text(table, table_reader_field(table, 0)));
    for (const struct speed *speed = speeds_read; speed < speeds_read + COUNT_OF(speeds_read);
         speed++) {
        double *value = field_of(speeds, speed);
        int column = speed->heading ? table_reader_column(table, speed->heading) : TABLE_NO_COLUMN;
        *value = NAN;
        if (speed->optional && table_reader_missing(table, column))
            continue;
        if (column == TABLE_NO_COLUMN)
            return table_reader_fail(table, err, "the table has no column \"%s\"", speed->heading);
        if (table_reader_number(table, column, value, err) != 0)
            return -1;
        *value *= 1e9;
        if (!(*value > 0) || isinf(*value))
            return table_reader_fail(table, err, "\"%s\" must be above 0", speed->heading);
    }
    return 0;
}

static int read_table(struct gpu_speeds *speeds, struct line_reader *lines, const char *choice,
                      struct error *err)
{
    static const struct table_field fields[] = {{"gpu|device|name"}, {"gflops sp"}};
    struct table_reader *table =
        table_reader_over(lines, &(struct table_request){fields, COUNT_OF(fields)}, err);
    struct buffer names = {0};
    size_t matches = 0;
    bool found_exact = false;
    int more = table ? 1 : -1;
    while (more == 1 && (more = table_reader_next(table, err)) == 1) {
        const char *name = table_reader_text(table, table_reader_field(table, 0));
        buffer_printf(&names, "%s%s", names.length ? ", " : "", name);
        /* A whole name wins over the longer ones that hold it. */
        bool exact = choice && strcasecmp(name, choice) == 0;
        if (exact && !found_exact)
            matches = 0;
        found_exact |= exact;
        if ((exact || (!found_exact && (!choice || strcasestr(name, choice)))) && !matches++ &&
            read_row(speeds, table, err) != 0)
            more = -1;
    }
    if (more == 0 && matches != 1)
        more = names.length ? error_set(err, "%s: choose one GPU with --gpu-name, from: %s",
                                        line_reader_name(lines), buffer_text(&names))
                            : error_set(err, "%s lists no GPU", line_reader_name(lines));
    free(names.data);
    table_reader_close(table);
    return more;
}

int gpu_speeds_load(struct gpu_speeds *speeds, const char *path, const char *choice,
                    struct error *err)
{
    struct line_reader *lines = line_reader_open(path, err);
    int is_json = lines ? json_file_follows(lines, err) : -1, result = -1;
    if (is_json == 0)
        result = read_table(speeds, lines, choice, err);
    json_t *machine = is_json == 1 ? json_file_read(lines, err) : NULL;
    if (machine &&
        (result = gpu_speeds_from_json(speeds, json_object_get(machine, "gpu"), err)) != 0)
        error_prefix(err, "%s", line_reader_name(lines));
    json_decref(machine);
    line_reader_close(lines);
    return result;
}
