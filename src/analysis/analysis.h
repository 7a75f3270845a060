/* Computes each analysis of a profile once, so that report sections and findings share results. */
#ifndef SONDE_ANALYSIS_ANALYSIS_H
#define SONDE_ANALYSIS_ANALYSIS_H

#include "profile/profile.h"

struct settings;

struct analysis_result {
    const struct analysis *analysis;
    void *result;
};

struct analysis_context {
    const struct profile *profile;
    const struct settings *settings;     /* the command's; may be NULL */
    VEC(struct analysis_result) results; /* private */
    struct analysis_aside *aside;        /* likewise */
};

/* A function from a profile to a result struct, which the analysis's header names. */
struct analysis {
    void *(*compute)(struct analysis_context *context); /* may get other analyses */
    void (*destroy)(void *result);                      /* not called for a NULL result */
};

/* Both arguments must outlive the context. */
struct analysis_context *analysis_create(const struct profile *profile,
                                         const struct settings *settings);
void analysis_destroy(struct analysis_context *context);

/* The result, which lives as long as the context. */
const void *analysis_get(struct analysis_context *context, const struct analysis *analysis);

/* Starts on a result on another thread, if there is one to be had; analysis_get then waits for it.
 * Only for one analysis at a time that gets no other, and changes nothing but its own result. */
void analysis_start(struct analysis_context *context, const struct analysis *analysis);

#endif
