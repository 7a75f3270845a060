/* The columns of the tables of function samples and threads. */
#include "record/rows_samples.h"

static const struct column sampler_columns[] = {
    COLUMN_STEPS(sampler_row, process),
    COLUMN(sampler_row, method),
    COLUMN(sampler_row, period_ns),
};
const struct table_kind sampler_table = TABLE_KIND("sampler", sampler_row, sampler_columns);

static const struct column sample_columns[] = {
    COLUMN_STEPS(sample_row, process), COLUMN_STEPS(sample_row, thread), COLUMN(sample_row, region),
    COLUMN(sample_row, kind),          COLUMN(sample_row, symbol),       COLUMN(sample_row, caller),
    COLUMN(sample_row, count),         COLUMN(sample_row, ns),
};
const struct table_kind sample_table = TABLE_KIND("sample", sample_row, sample_columns);

static const struct column thread_columns[] = {
    COLUMN_STEPS(thread_row, process), COLUMN_STEPS(thread_row, thread),
    COLUMN(thread_row, running_ns),    COLUMN(thread_row, run_queue_ns),
    COLUMN(thread_row, cpus),
};
const struct table_kind thread_table = TABLE_KIND("thread", thread_row, thread_columns);

static const struct column cpu_columns[] = {
    COLUMN_STEPS(cpu_row, cpu),
    COLUMN_STEPS(cpu_row, core),
    COLUMN(cpu_row, allowed),
};
const struct table_kind cpu_table = TABLE_KIND("cpu", cpu_row, cpu_columns);

static const struct column first_call_columns[] = {
    COLUMN_STEPS(first_call_row, process), COLUMN_STEPS(first_call_row, site),
    COLUMN(first_call_row, other),         COLUMN(first_call_row, calls),
    COLUMN_STEPS(first_call_row, time),
};
const struct table_kind first_call_table =
    TABLE_KIND("first_call", first_call_row, first_call_columns);
