/* Settings from the command line. */
#include "base/settings_store.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <stdlib.h>
#include <string.h>

struct arguments {
    char **next, **end;
};

/* `attached` is the value written in the same argument, or NULL. */
static int give_flag(struct setting_slot *slot, const char *attached, struct arguments *rest,
                     struct error *err)
{
    const struct setting *setting = slot->setting;
    const char *text = attached;
    if (!text && setting->type == SETTING_SWITCH)
        text = "1";
    else if (!text && rest->next < rest->end && strncmp(*rest->next, "--", 2) != 0)
        text = *rest->next++;
    if (!text)
        return error_set(err, "--%s needs a value: %s", setting->name,
                         setting->argument ? setting->argument : "VALUE");
    if (setting_slot_give(slot, SOURCE_FLAG, text, err) < 0)
        return error_prefix(err, "--%s", setting->name);
    return 0;
}

static int unknown_flag(const struct settings *settings, const char *dashes, const char *name,
                        struct error *err)
{
    struct suggestion suggestion = {.typed = name};
    VEC_FOR (slot, &settings->slots)
        if (!slot->setting->secret)
            suggestion_consider(&suggestion, slot->setting->name);
    error_set(err, "unknown option %s%s", dashes, name);
    return suggestion_explain(&suggestion, "--", err);
}

static int refuse_secret(const struct setting *setting, struct error *err)
{
    char *variable = setting_variable(setting);
    error_set(err, "other users can read a command line: set %s instead of --%s", variable,
              setting->name);
    free(variable);
    return -1;
}

static int read_named(struct settings *settings, const char *name, const char *attached,
                      struct arguments *rest, struct error *err)
{
    struct setting_slot *slot = settings_slot(settings, name);
    if (slot && slot->setting->secret)
        return refuse_secret(slot->setting, err);
    if (slot)
        return give_flag(slot, attached, rest, err);
    slot = strncmp(name, "no-", 3) == 0 ? settings_slot(settings, name + 3) : NULL;
    if (!slot || slot->setting->type != SETTING_SWITCH)
        return unknown_flag(settings, "--", name, err);
    if (attached)
        return error_set(err, "--%s takes no value", name);
    return give_flag(slot, "0", rest, err);
}

static int read_long(struct settings *settings, const char *flag, struct arguments *rest,
                     struct error *err)
{
    const char *equals = strchr(flag, '=');
    char *name = xstrndup(flag, strcspn(flag, "="));
    int status = read_named(settings, name, equals ? equals + 1 : NULL, rest, err);
    free(name);
    return status;
}

static struct setting_slot *slot_of_letter(const struct settings *settings, char letter)
{
    VEC_FOR (slot, &settings->slots)
        if (slot->setting->letter == letter && !slot->setting->secret)
            return slot;
    return NULL;
}

static int read_letters(struct settings *settings, const char *letters, struct arguments *rest,
                        struct error *err)
{
    /* "-output x" would otherwise mean "-o utput x". */
    if (letters[1] && settings_slot(settings, letters))
        return unknown_flag(settings, "-", letters, err);
    for (const char *at = letters; *at; at++) {
        struct setting_slot *slot = slot_of_letter(settings, *at);
        if (!slot)
            return unknown_flag(settings, "-", letters, err);
        if (slot->setting->type != SETTING_SWITCH)
            return give_flag(slot, at[1] ? at + 1 + (at[1] == '=') : NULL, rest, err);
        if (give_flag(slot, NULL, rest, err) < 0)
            return -1;
    }
    return 0;
}

int settings_read_flags(struct settings *settings, int argc, char **argv, bool stop_at_operand,
                        struct error *err)
{
    struct arguments rest = {argv, argv + argc};
    bool flags_ended = false;
    while (rest.next < rest.end && !settings_switch(settings, "help")) {
        char *argument = *rest.next++;
        int status = 0;
        if (flags_ended || argument[0] != '-' || !argument[1]) {
            VEC_PUSH(&settings->operands, argument);
            flags_ended |= stop_at_operand;
        } else if (argument[1] != '-') {
            status = read_letters(settings, argument + 1, &rest, err);
        } else if (argument[2]) {
            status = read_long(settings, argument + 2, &rest, err);
        } else {
            flags_ended = true;
        }
        if (status < 0)
            return -1;
    }
    return 0;
}
