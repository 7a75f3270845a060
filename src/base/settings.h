/* Options and settings: one table feeds the parser, the help and the manual.
 *
 * A command's own options come from its flags alone. A shared setting, which is a row of a file in
 * base/settings/, comes from its flag, else from SONDE_<NAME>, else from the settings file. */
#ifndef SONDE_BASE_SETTINGS_H
#define SONDE_BASE_SETTINGS_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum setting_type {
    SETTING_SWITCH,  /* --name, --no-name */
    SETTING_TEXT,    /* may be repeated: see settings_text_at */
    SETTING_CHOICE,  /* `argument` lists the choices, as in "text|json" */
    SETTING_INTEGER, /* within min and max */
    SETTING_NUMBER,  /* within min and max */
    SETTING_SECONDS, /* 0.5, 200ms, 10s, 5m, 2h, 7d; within min and max */
    SETTING_BYTES,   /* 4096, 64k, 16MiB; within min and max */
};

struct setting {
    const char *name; /* the long flag without its dashes; NULL ends a table */
    char letter;      /* the short flag, or 0 */
    enum setting_type type;
    const char *argument; /* the value's name in the help */
    const char *fallback; /* the default, as a user would type it, or NULL */
    const char *help;
    double min, max;      /* unchecked when both are 0 */
    const char *commands; /* a shared setting's commands, as in "run agent" */
    bool secret;          /* never a flag, and never exported or recorded */
};

/* Every shared setting. */
extern const struct setting shared_settings[];

/* Whether a shared setting belongs to `command`. */
bool setting_applies(const struct setting *setting, const char *command);

/* A shared setting's variable, as in "SONDE_LIVE_BYTES". The caller frees it. */
char *setting_variable(const struct setting *setting);

struct settings;

/* Reads and checks the settings of `command`, whose own `options` may be NULL. `argv` holds only
 * the arguments after the command's name, and must outlive the result. With `stop_at_operand`,
 * the first operand ends the flags, as "--" always does. NULL means wrong usage.
 * Every command has the switch "help"; once it is met, nothing more is read or checked. */
struct settings *settings_parse(const char *command, const struct setting *options, int argc,
                                char **argv, bool stop_at_operand, struct error *err);
void settings_destroy(struct settings *settings);

/* The `index`th thing to warn of, such as a mistyped variable, or NULL after the last. */
const char *settings_warning_at(const struct settings *settings, size_t index);

/* Whether the user gave a value, by any means. */
bool settings_given(const struct settings *settings, const char *name);

/* The value or the default; NULL with neither. */
const char *settings_text(const struct settings *settings, const char *name);

/* The `index`th value of a repeated flag, or NULL after the last. */
const char *settings_text_at(const struct settings *settings, const char *name, size_t index);
bool settings_switch(const struct settings *settings, const char *name);

/* For integers and bytes; for numbers and seconds. 0 with no value and no default. */
int64_t settings_integer(const struct settings *settings, const char *name);
double settings_number(const struct settings *settings, const char *name);

/* What is left of the arguments, ending with NULL. */
char **settings_operands(const struct settings *settings, int *count);

/* Puts each shared setting that the user gave into the environment as SONDE_<NAME>, for the probe
 * and the agent: a switch as 1 or 0, seconds and bytes as plain numbers, repeats joined by commas.
 */
void settings_export(const struct settings *settings);

#endif
