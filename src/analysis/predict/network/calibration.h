/* Turns the timings of share/calibrate/network.c into a machine file's "network". */
#ifndef SONDE_ANALYSIS_PREDICT_NETWORK_CALIBRATION_H
#define SONDE_ANALYSIS_PREDICT_NETWORK_CALIBRATION_H

#include "base/error.h"

#include <jansson.h>

/* A link that the timings lack is taken from `earlier`, which may be NULL. The caller releases the
 * result. */
json_t *calibration_fit(const json_t *timings, const json_t *earlier, struct error *err);

#endif
