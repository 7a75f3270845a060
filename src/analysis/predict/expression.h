/* A time as a formula of the job's size, as in "max(0, 66.4us * nodes - 68us)". */
#ifndef SONDE_ANALYSIS_PREDICT_EXPRESSION_H
#define SONDE_ANALYSIS_PREDICT_EXPRESSION_H

#include "base/error.h"

struct job_size {
    double ranks, nodes, per_node;
};

/* It has + - * / ^, brackets, the names of `size`'s fields, log2, sqrt, ceil, min and max. A number
 * is seconds, or ends in s, ms, us or ns. The result may be negative, or not finite. */
int expression_evaluate(const char *text, struct job_size size, double *seconds, struct error *err);

#endif
