/* Settings files, the server's alert rules in them, and each line as a typed set of ranks. */
#include "harness.h"

#include "base/limits.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "base/settings.h"

#if SONDE_HAVE_SERVER
#include "server/alerts/alerts.h"
#endif

#include <stdlib.h>
#include <string.h>

static bool read_as_ranks(const char *line)
{
    range_set ranks = {0};
    bool is_set = *line && ranges_parse(line, LIMIT_RANKS, &ranks, NULL) == 0;
    free(ranks.items);
    return is_set;
}

static void check_alerts(const struct settings *settings)
{
#if SONDE_HAVE_SERVER
    extern const struct alert_rule alert_thresholds;
    alert_thresholds.validate(settings, NULL);
#else
    (void)settings;
#endif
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
        if (settings && strcmp(commands[i], "serve") == 0)
            check_alerts(settings);
        settings_destroy(settings);
    }
    unsetenv("SONDE_CONFIG");
    for (const char *line; (line = strsep(&text, "\n"));)
        taken |= read_as_ranks(line);
    return taken;
}

const struct fuzz_target fuzz_settings = {"settings", run};
