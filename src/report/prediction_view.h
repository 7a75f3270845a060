/* A prediction at scale, as text and as JSON. */
#ifndef SONDE_REPORT_PREDICTION_VIEW_H
#define SONDE_REPORT_PREDICTION_VIEW_H

#include "analysis/predict/predict.h"

#include <stdio.h>

json_t *prediction_view_json(const struct prediction *prediction);
void prediction_view_text(const struct prediction *prediction, FILE *out);

#endif
