/* A command's settings: gathering them from their sources, and looking them up. */
#include "base/settings_store.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct setting help_switch = {.name = "help", .letter = 'h', .type = SETTING_SWITCH};

struct setting_slot *settings_slot(const struct settings *settings, const char *name)
{
    VEC_FOR (slot, &settings->slots)
        if (strcmp(slot->setting->name, name) == 0)
            return slot;
    return NULL;
}

int setting_slot_give(struct setting_slot *slot, enum setting_source source, const char *text,
                      struct error *err)
{
    struct setting_value value;
    if (slot->source != SOURCE_NONE && slot->source != source)
        return 0;
    if (setting_value_parse(slot->setting, text, &value, err) < 0)
        return -1;
    slot->source = source;
    VEC_PUSH(&slot->values, value);
    return 0;
}

static int apply_defaults(struct settings *settings, struct error *err)
{
    VEC_FOR (slot, &settings->slots) {
        const char *fallback = slot->setting->fallback;
        if (fallback && setting_slot_give(slot, SOURCE_NONE, fallback, err) < 0)
            return error_prefix(err, "the default of --%s", slot->setting->name);
    }
    return 0;
}

static int read_sources(struct settings *settings, int argc, char **argv, bool stop_at_operand,
                        struct error *err)
{
    if (settings_read_flags(settings, argc, argv, stop_at_operand, err) < 0)
        return -1;
    VEC_PUSH(&settings->operands, NULL);
    if (settings_switch(settings, "help"))
        return 0;
    if (settings_read_variables(settings, err) < 0 || settings_read_files(settings, err) < 0)
        return -1;
    return apply_defaults(settings, err);
}

struct settings *settings_parse(const char *command, const struct setting *options, int argc,
                                char **argv, bool stop_at_operand, struct error *err)
{
    struct settings *settings = xcalloc(1, sizeof *settings);
    for (const struct setting *own = options; own && own->name; own++)
        VEC_PUSH(&settings->slots, (struct setting_slot){.setting = own});
    for (const struct setting *shared = shared_settings; shared->name; shared++)
        if (setting_applies(shared, command))
            VEC_PUSH(&settings->slots, (struct setting_slot){.setting = shared, .shared = true});
    VEC_PUSH(&settings->slots, (struct setting_slot){.setting = &help_switch});

    if (read_sources(settings, argc, argv, stop_at_operand, err) == 0)
        return settings;
    settings_destroy(settings);
    return NULL;
}

void settings_destroy(struct settings *settings)
{
    if (!settings)
        return;
    VEC_FOR (slot, &settings->slots) {
        VEC_FOR (value, &slot->values)
            free(value->text);
        free(slot->values.items);
    }
    VEC_FOR (warning, &settings->warnings)
        free(*warning);
    free(settings->slots.items);
    free((void *)settings->operands.items);
    free((void *)settings->warnings.items);
    free(settings);
}

const char *settings_warning_at(const struct settings *settings, size_t index)
{
    return index < settings->warnings.count ? settings->warnings.items[index] : NULL;
}

bool settings_given(const struct settings *settings, const char *name)
{
    const struct setting_slot *slot = settings_slot(settings, name);
    return slot && slot->source != SOURCE_NONE;
}

static struct setting_value last_value(const struct setting_slot *slot)
{
    if (!slot || !slot->values.count)
        return (struct setting_value){0};
    return slot->values.items[slot->values.count - 1];
}

const char *settings_text(const struct settings *settings, const char *name)
{
    return last_value(settings_slot(settings, name)).text;
}

const char *settings_text_at(const struct settings *settings, const char *name, size_t index)
{
    const struct setting_slot *slot = settings_slot(settings, name);
    return slot && index < slot->values.count ? slot->values.items[index].text : NULL;
}

bool settings_switch(const struct settings *settings, const char *name)
{
    return settings_integer(settings, name) != 0;
}

int64_t settings_integer(const struct settings *settings, const char *name)
{
    return last_value(settings_slot(settings, name)).integer;
}

double settings_number(const struct settings *settings, const char *name)
{
    return last_value(settings_slot(settings, name)).number;
}

char **settings_operands(const struct settings *settings, int *count)
{
    if (count)
        *count = (int)settings->operands.count - 1;
    return settings->operands.items;
}

static char *exported_text(const struct setting_slot *slot)
{
    struct buffer joined = {0};
    switch (slot->setting->type) {
    case SETTING_TEXT:
        VEC_FOR (value, &slot->values)
            buffer_printf(&joined, "%s%s", value == slot->values.items ? "" : ",", value->text);
        return buffer_take(&joined);
    case SETTING_CHOICE:
        return xstrdup(last_value(slot).text);
    case SETTING_NUMBER:
    case SETTING_SECONDS:
        return xformat("%.15g", last_value(slot).number);
    default:
        return xformat("%" PRId64, last_value(slot).integer);
    }
}

void settings_export(const struct settings *settings)
{
    VEC_FOR (slot, &settings->slots) {
        if (!slot->shared || slot->setting->secret || slot->source == SOURCE_NONE)
            continue;
        char *variable = setting_variable(slot->setting), *text = exported_text(slot);
        setenv(variable, text, 1);
        free(variable);
        free(text);
    }
}
