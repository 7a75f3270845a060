/* The parts of a machine file, in brief. Each takes an object that its reader accepts. */
#ifndef SONDE_REPORT_MACHINE_VIEW_H
#define SONDE_REPORT_MACHINE_VIEW_H

#include <jansson.h>
#include <stdio.h>

void machine_view_network(const json_t *object, FILE *out);
void machine_view_gpu(const json_t *object, FILE *out);

#endif
