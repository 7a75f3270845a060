/* What the three sources of settings fill in. Private to the settings_*.c files. */
#ifndef SONDE_BASE_SETTINGS_STORE_H
#define SONDE_BASE_SETTINGS_STORE_H

#include "base/setting_value.h"
#include "base/vec.h"

/* Read in this order. A setting keeps the values of the first source that gives any. */
enum setting_source {
    SOURCE_NONE,
    SOURCE_FLAG,
    SOURCE_VARIABLE,
    SOURCE_NAMED_FILE,
    SOURCE_USER_FILE,
    SOURCE_SITE_FILE,
};

struct setting_slot {
    const struct setting *setting;
    bool shared;
    enum setting_source source;
    VEC(struct setting_value) values;
};

struct settings {
    VEC(struct setting_slot) slots;
    VEC(char *) operands; /* ends with NULL */
    VEC(char *) warnings;
};

struct setting_slot *settings_slot(const struct settings *settings, const char *name);

/* Checks and keeps a value, unless an earlier source has given one. */
int setting_slot_give(struct setting_slot *slot, enum setting_source source, const char *text,
                      struct error *err);

int settings_read_flags(struct settings *settings, int argc, char **argv, bool stop_at_operand,
                        struct error *err);
int settings_read_variables(struct settings *settings, struct error *err);
int settings_read_files(struct settings *settings, struct error *err);

#endif
