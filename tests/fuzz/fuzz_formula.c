/* The formulas of `predict --term`. Brackets around one must not change its value. */
#include "harness.h"

#include "analysis/predict/expression.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

static bool run(char *text, size_t length)
{
    (void)length;
    const struct job_size size = {8, 2, 4};
    double plain, bracketed;
    struct error err;
    if (expression_evaluate(text, size, &plain, &err) != 0)
        return false;
    char *longer = xformat("(%s)", text);
    if (expression_evaluate(longer, size, &bracketed, &err) == 0)
        REQUIRE(plain == bracketed || (isnan(plain) && isnan(bracketed)));
    free(longer);
    return true;
}

const struct fuzz_target fuzz_formula = {"formula", run};
