/* Manual pages and shell completion. */
#include "cli/manual.h"

#include "cli/help.h"
#include "version.h"

#include <stdlib.h>
#include <string.h>

static void put_line(FILE *out, const char *text, size_t length)
{
    fputs("\\&", out); /* so that a leading dot or quote is no request */
    for (size_t i = 0; i < length; i++) {
        const char *special = text[i] == '\\'   ? "\\e"
                              : text[i] == '-'  ? "\\-"
                              : text[i] == '\'' ? "\\(aq"
                                                : NULL;
        if (special)
            fputs(special, out);
        else
            fputc(text[i], out);
    }
    fputc('\n', out);
}

/* Writes `before` ahead of each line that is not empty, and `between` in place of one that is. */
static void put_lines(FILE *out, const char *text, const char *before, const char *between)
{
    for (; *text; text += *text == '\n') {
        size_t length = strcspn(text, "\n");
        fputs(length ? before : between, out);
        if (length)
            put_line(out, text, length);
        text += length;
    }
}

static void put_title(FILE *out, const char *suffix, const char *summary)
{
    fprintf(out,
            ".TH SONDE%s%s 1 \"\" \"Sonde " SONDE_VERSION
            "\"\n.ad l\n.nh\n.SH NAME\nsonde%s%s \\- %s\n",
            *suffix ? "-" : "", suffix, *suffix ? "-" : "", suffix, summary);
}

void manual_overview(FILE *out, const struct command *const *list)
{
    put_title(out, "", "record an unmodified parallel program and say where its time went");
    fputs(".SH SYNOPSIS\nsonde COMMAND [OPTION...]\n.SH COMMANDS\n", out);
    for (; *list; list++) {
        fprintf(out, ".TP\n.BR sonde-%s (1)\n", (*list)->name);
        put_lines(out, (*list)->summary, "", "");
    }
    fputs(
        ".SH EXIT STATUS\n0 for success, 1 for a failure, 2 for wrong usage.\n"
        "sonde run exits as its command did.\n"
        ".SH FILES\n$SONDE_CONFIG, ~/.config/sonde/sonde.conf and /etc/sonde.conf hold settings,\n"
        "as lines of NAME = VALUE. The manual is in share/doc/sonde.\n",
        out);
}

static void put_option(void *out, const struct setting *setting, const char *label,
                       const char *text)
{
    (void)setting;
    put_lines(out, label + strspn(label, " "), ".TP\n.B ", "");
    put_lines(out, text, "", "");
}

void manual_command(FILE *out, const struct command *command)
{
    char *usage = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&usage, &length);
    put_title(out, command->name, command->summary);
    if (stream) {
        help_usage(stream, command);
        fclose(stream);
        fputs(".SH SYNOPSIS\n", out);
        put_lines(out, usage, ".br\n", "");
        free(usage);
    }
    fputs(".SH DESCRIPTION\n", out);
    put_lines(out, command->description ? command->description : command->summary, ".br\n",
              ".PP\n");
    fputs(".SH OPTIONS\n", out);
    help_each_option(command, put_option, out);
    if (command->examples) {
        fputs(".SH EXAMPLES\n", out);
        put_lines(out, command->examples, ".br\n", "");
    }
    fputs(".SH SEE ALSO\n.BR sonde (1)\n", out);
}

static void put_flag(void *out, const struct setting *setting, const char *label, const char *text)
{
    (void)label, (void)text;
    if (setting->secret)
        return;
    fprintf(out, " --%s", setting->name);
    if (setting->type == SETTING_SWITCH && setting->fallback)
        fprintf(out, " --no-%s", setting->name);
}

static void put_choices(void *out, const struct setting *setting, const char *label,
                        const char *text)
{
    (void)label, (void)text;
    if (setting->type != SETTING_CHOICE)
        return;
    fprintf(out, "        --%s", setting->name);
    if (setting->letter)
        fprintf(out, " | -%c", setting->letter);
    fprintf(out, ") choices='%s' ;;\n", setting->argument);
}

/* A form of the usage that starts in lower case starts with an action, or several as in "a|b". */
static void put_actions(FILE *out, const struct command *command)
{
    fprintf(out, "        %s) choices='", command->name);
    for (const char *form = command->usage; form && *form; form += *form == '\n') {
        int length = (int)strspn(form, "abcdefghijklmnopqrstuvwxyz-|");
        if (*form != '-' && length)
            fprintf(out, "%.*s ", length, form);
        form += strcspn(form, "\n");
    }
    fputs("' ;;\n", out);
}

void manual_completion(FILE *out, const struct command *const *list)
{
    fputs("# Completion of sonde for bash. In zsh, run bashcompinit first.\n_sonde() {\n"
          "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} flags= "
          "choices=\n"
          "    COMPREPLY=()\n"
          "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" != *' -- '* ]] || return 0\n"
          "    [[ $COMP_CWORD != 1 ]] || flags='--help --version'\n"
          "    case ${COMP_WORDS[1]} in\n",
          out);
    for (const struct command *const *command = list; *command; command++) {
        fprintf(out, "    %s)\n        flags='--help", (*command)->name);
        help_each_option(*command, put_flag, out);
        fputs("'\n        case $before in\n", out);
        put_actions(out, *command);
        help_each_option(*command, put_choices, out);
        fputs("        esac ;;\n", out);
    }
    fputs("    esac\n    [[ $COMP_CWORD != 1 && $before != help ]] || choices='help", out);
    for (; *list; list++)
        fprintf(out, " %s", (*list)->name);
    fputs("'\n    [[ $word != -* ]] || choices=$flags\n"
          "    COMPREPLY=($(compgen -W \"${choices//|/ }\" -- \"$word\"))\n}\n"
          "complete -o default -F _sonde sonde\n",
          out);
}
