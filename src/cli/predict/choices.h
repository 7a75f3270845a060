/* The part of a request for a prediction that is all in the options. */
#ifndef SONDE_CLI_PREDICT_CHOICES_H
#define SONDE_CLI_PREDICT_CHOICES_H

#include "analysis/placement/grid_order.h"
#include "analysis/predict/predict.h"
#include "base/settings.h"

/* A failure is wrong usage. The request then refers to `grid` and to the settings. */
int choices_read(const struct settings *settings, struct predict_request *request,
                 struct extents *grid, struct error *err);

#endif
