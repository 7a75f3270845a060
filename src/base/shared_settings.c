/* The table of shared settings, gathered from the files in base/settings/. */
#include "base/settings.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>

const struct setting shared_settings[] = {
#include "all_settings.def"
    {NULL},
};

bool setting_applies(const struct setting *setting, const char *command)
{
    for (const char *at = setting->commands; at && *at; at += strspn(at, " ")) {
        size_t length = strcspn(at, " ");
        if (length == strlen(command) && strncmp(at, command, length) == 0)
            return true;
        at += length;
    }
    return false;
}

char *setting_variable(const struct setting *setting)
{
    char *variable = xformat("SONDE_%s", setting->name);
    for (char *at = variable; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return variable;
}
