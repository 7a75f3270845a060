/* The profilers' counters, by their several names, and the kernel that they add up to. */
#ifndef SONDE_ANALYSIS_PREDICT_KERNELS_COUNTERS_H
#define SONDE_ANALYSIS_PREDICT_KERNELS_COUNTERS_H

#include "analysis/predict/kernels/kernels.h"
#include "base/line_reader.h"

enum counter {
    COUNTER_FP16,
    COUNTER_FP32,
    COUNTER_FP64,
    COUNTER_INTEGER,
    COUNTER_LOAD_STORE,
    COUNTER_FUSED_FP32,
    COUNTER_FUSED_FP64,
    COUNTER_WARP_INSTRUCTIONS,
    COUNTER_DRAM_READ, /* bytes, as are the next five */
    COUNTER_DRAM_WRITE,
    COUNTER_L2_READ,
    COUNTER_L2_WRITE,
    COUNTER_L2_ATOMIC,
    COUNTER_L2_REDUCTION,
    COUNTER_SECONDS,
    COUNTERS,
};

/* A kernel's counters, each with the number of launches that it covers. */
struct kernel_counters {
    double sums[COUNTERS], launches[COUNTERS];
};

struct counter_set {
    struct names names;
    VEC(struct kernel_counters) kernels; /* by name */
    struct index seen;                   /* a launch's counter counts once, whatever it is called */
    char *device;
    bool from_nvprof;
};

/* False for a metric that the model does not use. `scale` gives bytes for sectors. */
bool counter_named(const char *metric, enum counter *counter, double *scale);

/* What turns a value in `unit`, such as "Kbyte" or "usecond", into base units; NaN if unknown. */
double counter_unit(const char *unit);

/* `sum` covers `launches` launches, which `key` tells from the kernel's others. */
void counter_set_add(struct counter_set *set, const char *kernel, uint64_t key,
                     enum counter counter, double sum, double launches);

/* Reads every table of a profiler's CSV output. */
int counter_set_read(struct counter_set *set, struct line_reader *lines, struct error *err);

/* Adds the kernels to `profile`. Fails, naming a counter and the command, if one is missing. */
int counter_set_finish(const struct counter_set *set, struct kernel_profile *profile,
                       struct error *err);
void counter_set_clear(struct counter_set *set);

/* The ncu options that give every counter. The caller frees them. */
char *counters_ncu_options(void);

#endif
