/* Settings files, and each line as a typed set of ranks or a formula. */
#include "harness.h"

#include "analysis/predict/expression.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "base/settings.h"

#include <stdlib.h>
#include <string.h>

static bool read_as_value(const char *line)
{
    range_set ranks = {0};
    double seconds;
    bool is_set = *line && ranges_parse(line, LIMIT_RANKS, &ranks, NULL) == 0;
    free(ranks.items);
    return expression_evaluate(line, (struct job_size){8, 2, 4}, &seconds, NULL) == 0 || is_set;
}

static bool run(char *text, size_t length)
{
    static const char *const commands[] = {"run", "agent", "serve"};
    (void)length;
    bool taken = false;
    setenv("SONDE_CONFIG", "input", 1);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        struct settings *settings =
            settings_parse(commands[i], NULL, 0, (char *[]){NULL}, false, NULL);
        taken |= settings != NULL;
        settings_destroy(settings);
    }
    unsetenv("SONDE_CONFIG");
    for (const char *line; (line = strsep(&text, "\n"));)
        taken |= read_as_value(line);
    return taken;
}

const struct fuzz_target fuzz_settings = {"settings", run};
