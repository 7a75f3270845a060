/* Help text, made from the tables that the parser uses. */
#include "cli/help.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    SUMMARY_COLUMN = 14,
    OPTION_COLUMN = 28,
};

/* Prints `label`, then `text` from column `indent`. A long label gets a line of its own. */
static void print_wrapped(FILE *out, const char *label, int indent, const char *text)
{
    bool fits = (int)strlen(label) + 2 <= indent;
    if (!fits)
        fprintf(out, "%s\n", label);
    char *lead = xformat("%-*s", indent, fits ? label : "");
    text_wrap(out, lead, text, TEXT_COLUMNS);
    free(lead);
}

/* Wraps each line by itself, keeping its indentation. */
static void print_paragraphs(FILE *out, const char *text)
{
    for (; *text; text += *text == '\n') {
        size_t indent = strspn(text, " "), length = strcspn(text, "\n");
        char *lead = xstrndup(text, indent), *line = xstrndup(text + indent, length - indent);
        if (*line)
            text_wrap(out, lead, line, TEXT_COLUMNS);
        else
            fputc('\n', out);
        free(lead);
        free(line);
        text += length;
    }
}

void help_overview(FILE *out, const struct command *const *list)
{
    fputs("Sonde records an unmodified parallel program and says where its time went.\n\n"
          "Usage: sonde COMMAND [OPTION...]\n\nCommands:\n",
          out);
    for (; *list; list++) {
        char label[TEXT_COLUMNS];
        snprintf(label, sizeof label, "  %s", (*list)->name);
        print_wrapped(out, label, SUMMARY_COLUMN, (*list)->summary);
    }
    fputs("\nTo start:\n"
          "  sonde run -o melt -- mpirun -n 4 lmp -in in.melt\n"
          "  sonde report melt\n\n"
          "'sonde help COMMAND' gives a command's options and examples, and\n"
          "'sonde --version' the version.\n",
          out);
}

void help_usage(FILE *out, const struct command *command)
{
    const char *form = command->usage ? command->usage : "", *lead = "Usage:";
    do {
        int length = (int)strcspn(form, "\n");
        fprintf(out, "%6s sonde %s%s%.*s\n", lead, command->name, length ? " " : "", length, form);
        form += length + (form[length] == '\n');
        lead = "or:";
    } while (*form);
}

static void describe_flag(struct buffer *label, const struct setting *setting)
{
    if (setting->letter)
        buffer_printf(label, "  -%c, --", setting->letter);
    else
        buffer_printf(label, "      --");
    if (setting->type == SETTING_SWITCH)
        buffer_printf(label, "%s%s", setting->fallback ? "[no-]" : "", setting->name);
    else
        buffer_printf(label, "%s %s", setting->name,
                      setting->argument ? setting->argument : "VALUE");
}

static void visit_option(const struct setting *setting, bool shared, help_option_fn *visit,
                         void *context)
{
    struct buffer label = {0}, text = {0};
    char *variable = setting_variable(setting);
    if (setting->secret)
        buffer_printf(&label, "      %s", variable);
    else
        describe_flag(&label, setting);
    buffer_printf(&text, "%s", setting->help ? setting->help : "");
    bool on =
        setting->type == SETTING_SWITCH && setting->fallback && strcmp(setting->fallback, "1") == 0;
    if (setting->fallback)
        buffer_printf(&text, " (default: %s)", on ? "on" : setting->fallback);
    if (shared && !setting->secret)
        buffer_printf(&text, " [%s]", variable);
    visit(context, setting, buffer_text(&label), buffer_text(&text));
    free(variable);
    free(label.data);
    free(text.data);
}

void help_each_option(const struct command *command, help_option_fn *visit, void *context)
{
    for (const struct setting *own = command->options; own && own->name; own++)
        visit_option(own, false, visit, context);
    for (const struct setting *shared = shared_settings; shared->name; shared++)
        if (setting_applies(shared, command->name))
            visit_option(shared, true, visit, context);
}

static void print_option(void *out, const struct setting *setting, const char *label,
                         const char *text)
{
    (void)setting;
    print_wrapped(out, label, OPTION_COLUMN, text);
}

static void print_options(FILE *out, const struct command *command)
{
    bool any_shared = false;
    for (const struct setting *shared = shared_settings; shared->name; shared++)
        any_shared |= setting_applies(shared, command->name);
    fputs("\nOptions:\n", out);
    help_each_option(command, print_option, out);
    print_wrapped(out, "  -h, --help", OPTION_COLUMN, "Show this help");
    if (any_shared)
        print_paragraphs(
            out, "\nAn option with a [VARIABLE] comes from its flag, else from that variable, "
                 "else from a line NAME = VALUE in $SONDE_CONFIG, "
                 "~/.config/sonde/sonde.conf or /etc/sonde.conf.");
}

static void print_examples(FILE *out, const char *examples)
{
    fputs("\nExamples:\n", out);
    for (const char *line = examples; *line; line += *line == '\n') {
        int length = (int)strcspn(line, "\n");
        if (length)
            fprintf(out, "%s  %.*s\n", *line == '#' && line != examples ? "\n" : "", length, line);
        line += length;
    }
}

void help_command(FILE *out, const struct command *command)
{
    help_usage(out, command);
    fputc('\n', out);
    print_paragraphs(out, command->description ? command->description : command->summary);
    print_options(out, command);
    if (command->examples)
        print_examples(out, command->examples);
}
