/* Settings that outlast one command: SONDE_* variables and the settings files. */
#include "base/settings_store.h"

#include "base/line_reader.h"
#include "base/memory.h"
#include "base/names.h"
#include "base/suggest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "SONDE_"
#define INTERNAL_PREFIX "SONDE_INTERNAL_"
#define FILE_VARIABLE "SONDE_CONFIG"

/* Ours, whether or not they are settings. */
static const char *const reserved_variables[] = {"SONDE_RUN", "SONDE_AGENT", FILE_VARIABLE,
                                                 "SONDE_TOKEN", "SONDE_ADMIN_TOKEN"};

/* An empty variable counts as unset. */
static const char *variable_text(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text ? text : NULL;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void warn_of_variable(struct settings *settings, const struct names *known, const char *name)
{
    struct error warning;
    struct suggestion suggestion = {.typed = name + strlen(PREFIX)};
    VEC_FOR (variable, &known->texts)
        suggestion_consider(&suggestion, *variable + strlen(PREFIX));
    error_set(&warning, "%s is not a setting, and is ignored", name);
    suggestion_explain(&suggestion, PREFIX, &warning);
    VEC_PUSH(&settings->warnings, xstrdup(warning.text));
}

static void warn_of_unknown_variables(struct settings *settings)
{
    struct names known = {0};
    for (size_t i = 0; i < COUNT_OF(reserved_variables); i++)
        names_add(&known, reserved_variables[i]);
    for (const struct setting *setting = shared_settings; setting->name; setting++) {
        char *variable = setting_variable(setting);
        names_add(&known, variable);
        free(variable);
    }
    for (char **entry = environ; entry && *entry; entry++) {
        if (!starts_with(*entry, PREFIX) || starts_with(*entry, INTERNAL_PREFIX))
            continue;
        char *name = xstrndup(*entry, strcspn(*entry, "="));
        if (names_find(&known, name) == INDEX_NONE)
            warn_of_variable(settings, &known, name);
        free(name);
    }
    names_clear(&known);
}

int settings_read_variables(struct settings *settings, struct error *err)
{
    int status = 0;
    warn_of_unknown_variables(settings);
    VEC_FOR (slot, &settings->slots) {
        if (!slot->shared || status < 0)
            continue;
        char *variable = setting_variable(slot->setting);
        const char *text = variable_text(variable);
        if (text && setting_slot_give(slot, SOURCE_VARIABLE, text, err) < 0)
            status = error_prefix(err, "%s", variable);
        free(variable);
    }
    return status;
}

/* A key may be spelled as its flag or as its variable. */
static const char *plain_key(char *key)
{
    for (char *at = key; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return starts_with(key, "sonde-") ? key + strlen("sonde-") : key + strspn(key, "-");
}

/* Without its quotes, or the comment that follows it. NULL if a quote is not closed. */
static const char *plain_value(char *value)
{
    if (*value == '"' || *value == '\'') {
        char *close = strchr(value + 1, *value);
        if (!close)
            return NULL;
        *close = '\0';
        const char *rest = line_trim(close + 1);
        return !*rest || *rest == '#' ? value + 1 : NULL;
    }
    for (char *hash = strchr(value, '#'); hash; hash = strchr(hash + 1, '#'))
        if (hash == value || isspace((unsigned char)hash[-1]))
            *hash = '\0';
    return line_trim(value);
}

static int check_key(const char *key, struct error *err)
{
    struct suggestion suggestion = {.typed = key};
    for (const struct setting *setting = shared_settings; setting->name; setting++) {
        if (strcmp(setting->name, key) == 0)
            return 0;
        suggestion_consider(&suggestion, setting->name);
    }
    error_set(err, "unknown setting \"%s\"", key);
    return suggestion_explain(&suggestion, "", err);
}

static int read_assignment(struct settings *settings, char *text, enum setting_source source,
                           struct error *err)
{
    if (!*text || *text == '#' || *text == ';')
        return 0;
    char *equals = strchr(text, '=');
    if (!equals)
        return error_set(err, "expected NAME = VALUE");
    *equals = '\0';
    const char *key = plain_key(line_trim(text)), *value = plain_value(line_trim(equals + 1));
    if (check_key(key, err) < 0)
        return -1;
    if (!value)
        return error_set(err, "%s: the quotes do not enclose the whole value", key);
    struct setting_slot *slot = settings_slot(settings, key);
    if (slot && slot->shared && *value && setting_slot_give(slot, source, value, err) < 0)
        return error_prefix(err, "%s", key);
    return 0;
}

static int read_file(struct settings *settings, const char *path, enum setting_source source,
                     struct error *err)
{
    if (!path || (source != SOURCE_NAMED_FILE && access(path, R_OK) < 0))
        return 0;
    struct line_reader *reader = line_reader_open(path, err);
    if (!reader)
        return error_prefix(err, "the settings file");
    struct line line;
    struct error cause;
    int status;
    while ((status = line_reader_next(reader, &line, err)) > 0) {
        if (read_assignment(settings, line_trim(line.text), source, &cause) < 0) {
            status = line_reader_fail(reader, err, "%s", cause.text);
            break;
        }
    }
    line_reader_close(reader);
    return status;
}

static char *user_file(void)
{
    const char *folder = variable_text("XDG_CONFIG_HOME"), *home = variable_text("HOME");
    if (folder)
        return xformat("%s/sonde/sonde.conf", folder);
    return home ? xformat("%s/.config/sonde/sonde.conf", home) : NULL;
}

int settings_read_files(struct settings *settings, struct error *err)
{
    bool any_shared = false;
    VEC_FOR (slot, &settings->slots)
        any_shared |= slot->shared;
    if (!any_shared)
        return 0;

    char *own = user_file();
    bool failed = read_file(settings, variable_text(FILE_VARIABLE), SOURCE_NAMED_FILE, err) < 0 ||
                  read_file(settings, own, SOURCE_USER_FILE, err) < 0 ||
                  read_file(settings, "/etc/sonde.conf", SOURCE_SITE_FILE, err) < 0;
    free(own);
    return failed ? -1 : 0;
}
