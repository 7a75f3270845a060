/* The one-screen summary that `sonde run` prints when its command ends. */
#ifndef SONDE_REPORT_SUMMARY_H
#define SONDE_REPORT_SUMMARY_H

#include "base/error.h"

#include <stdio.h>

/* Loads the run folder `run` and prints the summary of its longest step. */
int report_summary(const char *run, FILE *out, struct error *err);

#endif
