/* The profilers' counters, and the kernel that they add up to. */
#include "analysis/predict/kernels/counters.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define THREAD_OP(kind) "smsp__sass_thread_inst_executed_op_" kind "_pred_on.sum"

enum {
    SECTOR_BYTES = 32,
    WARP_THREADS = 32,
};

/* A counter's first row has the names that Sonde asks for. */
static const struct spelling {
    enum counter counter;
    const char *ncu, *nvprof;
    double scale;
} spellings[] = {
    {COUNTER_FP16, THREAD_OP("fp16"), "inst_fp_16", 1},
    {COUNTER_FP32, THREAD_OP("fp32"), "inst_fp_32", 1},
    {COUNTER_FP64, THREAD_OP("fp64"), "inst_fp_64", 1},
    {COUNTER_INTEGER, THREAD_OP("integer"), "inst_integer", 1},
    {COUNTER_LOAD_STORE, THREAD_OP("memory"), "inst_compute_ld_st", 1},
    {COUNTER_FUSED_FP32, THREAD_OP("ffma"), "flop_count_sp_fma", 1},
    {COUNTER_FUSED_FP64, THREAD_OP("dfma"), "flop_count_dp_fma", 1},
    {COUNTER_WARP_INSTRUCTIONS, "smsp__inst_executed.sum", "inst_executed", 1},
    {COUNTER_DRAM_READ, "dram__sectors_read.sum", "dram_read_transactions", SECTOR_BYTES},
    {COUNTER_DRAM_WRITE, "dram__sectors_write.sum", "dram_write_transactions", SECTOR_BYTES},
    {COUNTER_L2_READ, "lts__t_sectors_op_read.sum", "l2_read_transactions", SECTOR_BYTES},
    {COUNTER_L2_WRITE, "lts__t_sectors_op_write.sum", "l2_write_transactions", SECTOR_BYTES},
    {COUNTER_L2_ATOMIC, "lts__t_sectors_op_atom.sum", "", SECTOR_BYTES},
    {COUNTER_L2_REDUCTION, "lts__t_sectors_op_red.sum", "", SECTOR_BYTES},
    {COUNTER_SECONDS, "gpu__time_duration.sum", "", 1},
    {COUNTER_DRAM_READ, "dram__bytes_read.sum", "dram_read_bytes", 1},
    {COUNTER_DRAM_WRITE, "dram__bytes_write.sum", "dram_write_bytes", 1},
    {COUNTER_WARP_INSTRUCTIONS, "Executed Instructions", "", 1},
    {COUNTER_SECONDS, "Duration", "", 1},
};

/* A sum over multiprocessors equals the sum over their partitions. */
static const char *without_unit_prefix(const char *metric)
{
    if (strncasecmp(metric, "sm__", 4) == 0)
        return metric + 4;
    return strncasecmp(metric, "smsp__", 6) == 0 ? metric + 6 : metric;
}

bool counter_named(const char *metric, enum counter *counter, double *scale)
{
    for (size_t i = 0; *metric && i < COUNT_OF(spellings); i++) {
        if (strcasecmp(without_unit_prefix(metric), without_unit_prefix(spellings[i].ncu)) == 0 ||
            strcasecmp(metric, spellings[i].nvprof) == 0) {
            *counter = spellings[i].counter;
            *scale = spellings[i].scale;
            return true;
        }
    }
    return false;
}

double counter_unit(const char *unit)
{
    static const char *const amounts[] = {"byte", "bytes", "b", "sector", "inst"};
    static const char large[] = "kmgt", small[] = "mun";
    if (strncmp(unit, "\xc2\xb5", 2) == 0)
        return counter_unit(unit + 2) * 1e-6;
    for (int skip = 0; skip <= 1 && unit[0]; skip++) {
        int prefix = unit[0] | ' ';
        const char *rest = unit + skip, *up = strchr(large, prefix), *down = strchr(small, prefix);
        if ((strcasecmp(rest, "s") == 0 || strcasecmp(rest, "second") == 0) && (!skip || down))
            return skip ? pow(1e-3, (double)(down - small + 1)) : 1;
        for (size_t i = 0; i < COUNT_OF(amounts); i++)
            if (strcasecmp(rest, amounts[i]) == 0 && (!skip || up))
                return skip ? pow(1e3, (double)(up - large + 1)) : 1;
    }
    return unit[0] ? NAN : 1;
}

void counter_set_add(struct counter_set *set, const char *kernel, uint64_t key,
                     enum counter counter, double sum, double launches)
{
    bool first;
    uint32_t id = names_add(&set->names, kernel);
    VEC_EXTEND(&set->kernels, (size_t)id + 1);
    if (counter == COUNTERS)
        return;
    index_add(&set->seen, key, (uint64_t)id * COUNTERS + counter, &first);
    if (first) {
        set->kernels.items[id].sums[counter] += sum;
        set->kernels.items[id].launches[counter] += launches;
    }
}

char *counters_ncu_options(void)
{
    struct buffer text = {0};
    buffer_printf(&text, "--csv --print-units base --clock-control none --metrics ");
    for (size_t i = 0; i < COUNTERS; i++)
        buffer_printf(&text, "%s%s", i ? "," : "", spellings[i].ncu);
    return buffer_take(&text);
}

static int refuse(const struct counter_set *set, const char *kernel, enum counter counter,
                  struct error *err)
{
    const struct spelling *spelling = &spellings[counter];
    const char *other = counter == COUNTER_DRAM_READ    ? "dram__bytes_read.sum"
                        : counter == COUNTER_DRAM_WRITE ? "dram__bytes_write.sum"
                                                        : "";
    char *options = counters_ncu_options();
    error_set(err, "kernel %.80s lacks the counter %s%s%s%s%s. Profile it with:\n  ncu %s PROGRAM",
              kernel, set->from_nvprof ? spelling->nvprof : "", set->from_nvprof ? ", in ncu " : "",
              spelling->ncu, *other ? " or " : "", other, options);
    free(options);
    return -1;
}

static enum kernel_operation dominant(const double *totals)
{
    double most = fmax(fmax(totals[COUNTER_FP32], totals[COUNTER_FP64]), totals[COUNTER_FP16]);
    if (!(most > 0))
        return OPERATION_INTEGER;
    if (most == totals[COUNTER_FP64])
        return OPERATION_FP64;
    return most == totals[COUNTER_FP32] ? OPERATION_FP32 : OPERATION_FP16;
}

static double or_zero(double value)
{
    return isnan(value) ? 0 : value;
}

/* Each total is the counter's mean over the launches that it covers, times all the launches. */
static int derive(const struct counter_set *set, uint32_t id, struct kernel *kernel,
                  struct error *err)
{
    static const enum counter main_counters[] = {COUNTER_INTEGER, COUNTER_FP16, COUNTER_FP32,
                                                 COUNTER_FP64};
    const struct kernel_counters *counters = &set->kernels.items[id];
    double totals[COUNTERS];
    for (size_t i = 0; i < COUNTERS; i++)
        kernel->launches = fmax(kernel->launches, counters->launches[i]);
    for (size_t i = 0; i < COUNTERS; i++)
        totals[i] = counters->launches[i] > 0
                        ? counters->sums[i] * (kernel->launches / counters->launches[i])
                        : NAN;

    kernel->operation = dominant(totals);
    enum counter own = main_counters[kernel->operation];
    enum counter fused = own == COUNTER_FP32   ? COUNTER_FUSED_FP32
                         : own == COUNTER_FP64 ? COUNTER_FUSED_FP64
                                               : own;
    const enum counter needed[] = {COUNTER_FP32,
                                   COUNTER_FP64,
                                   own,
                                   fused,
                                   COUNTER_LOAD_STORE,
                                   COUNTER_WARP_INSTRUCTIONS,
                                   COUNTER_DRAM_READ,
                                   COUNTER_DRAM_WRITE};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (isnan(totals[needed[i]]))
            return refuse(set, kernel->name, needed[i], err);

    double slots = WARP_THREADS * totals[COUNTER_WARP_INSTRUCTIONS];
    kernel->operations = totals[own] + (fused == own ? 0 : totals[fused]);
    kernel->fused_efficiency = totals[own] > 0 ? kernel->operations / (2 * totals[own]) : 0.5;
    kernel->compute_share = slots > 0 ? totals[own] / slots : 0;
    kernel->memory_share = slots > 0 ? totals[COUNTER_LOAD_STORE] / slots : 0;
    kernel->dram_bytes = totals[COUNTER_DRAM_READ] + totals[COUNTER_DRAM_WRITE];
    kernel->l2_bytes =
        totals[COUNTER_L2_READ] + totals[COUNTER_L2_WRITE] +
        2 * (or_zero(totals[COUNTER_L2_ATOMIC]) + or_zero(totals[COUNTER_L2_REDUCTION]));
    kernel->measured_seconds = totals[COUNTER_SECONDS];
    return 0;
}

int counter_set_finish(const struct counter_set *set, struct kernel_profile *profile,
                       struct error *err)
{
    if (set->device)
        profile->device = names_keep(&profile->texts, set->device);
    for (uint32_t id = 0; id < set->kernels.count; id++) {
        struct kernel kernel = {.name = names_keep(&profile->texts, set->names.texts.items[id])};
        if (derive(set, id, &kernel, err) != 0)
            return -1;
        VEC_PUSH(&profile->kernels, kernel);
    }
    return 0;
}

void counter_set_clear(struct counter_set *set)
{
    names_clear(&set->names);
    index_clear(&set->seen);
    free(set->kernels.items);
    free(set->device);
    *set = (struct counter_set){0};
}
