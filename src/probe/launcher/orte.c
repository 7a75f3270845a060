/* Forwarding under Open MPI up to version 4, whose ssh launches take no environment along.
 *
 * Each obvious way can break a job. -x and mca_base_env_list abort it when both are used, and a
 * site may have set the latter. mca_base_env_list_internal also replaces the user's --tune file.
 * orte_fork_agent changes how the program is looked up. So the remote daemon is started with the
 * probe instead, and its ranks inherit that. The command passes through a shell under ssh and
 * through none under Slurm, so the settings are encoded in characters that need no quotes. */
#include "probe/launcher/forwarding.h"

#include "base/launch.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PARAMETER "orte_launch_agent"
#define PACKED_VARIABLE "SONDE_INTERNAL_SETTINGS"
#define PRELUDE "/usr/bin/env " PACKED_VARIABLE "="

/* A command line is public, so the token goes in a variable that mpirun forwards for its prefix. */
#define TOKEN_VARIABLE "SONDE_TOKEN"
#define FORWARDED_PREFIX "OMPI_"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_public_setting(const char *entry)
{
    const char *token = strstr(entry, "TOKEN=");
    return starts_with(entry, SETTING_PREFIX) && !starts_with(entry, PACKED_VARIABLE) &&
           !(token && token < strchr(entry, '='));
}

/* Writes NAME=VALUE entries, each followed by a comma, with %XX for anything else unusual. */
static void pack_settings(FILE *out)
{
    for (char **entry = environ; *entry; entry++) {
        if (!is_public_setting(*entry))
            continue;
        for (const unsigned char *at = (const unsigned char *)*entry; *at; at++) {
            if (isalnum(*at) || strchr("_-./=", *at))
                fputc(*at, out);
            else
                fprintf(out, "%%%02x", *at);
        }
        fputc(',', out);
    }
}

char *orte_amend_daemon(const char *command)
{
    const char *probe = amend_probe_path();
    if (!probe || strpbrk(probe, LAUNCH_UNSAFE_IN_PATH))
        return NULL;
    /* An mpirun that a rank started has inherited a prelude, of three words. */
    const char *daemon = command;
    for (int words = starts_with(command, PRELUDE) ? 3 : 0; words > 0; words--) {
        daemon += strcspn(daemon, " ");
        daemon += *daemon == ' ';
    }

    char *amended = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&amended, &length);
    if (!out)
        return NULL;
    fputs(PRELUDE, out);
    pack_settings(out);
    fprintf(out, " LD_PRELOAD=%s %s", probe, daemon);
    if (fclose(out) == 0 && strcmp(amended, command) != 0)
        return amended;
    free(amended);
    return NULL;
}

/* The parameter's value in a file of "name = value" lines, or NULL. */
static char *read_parameter(const char *folder, size_t length, const char *name)
{
    char line[PATH_MAX];
    snprintf(line, sizeof(line), "%.*s%s", (int)length, folder, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return NULL;
    char *value = NULL;
    while (fgets(line, sizeof(line), file)) {
        const char *at = line + strspn(line, " \t");
        if (strcspn(at, " \t=") == strlen(PARAMETER) && starts_with(at, PARAMETER)) {
            at += strlen(PARAMETER);
            at += strspn(at, " \t=\"");
            free(value);
            value = strndup(at, strcspn(at, "\"\r\n"));
        }
    }
    fclose(file);
    return value;
}

/* A variable overrides the parameter files, so it must repeat what they say. */
static char *configured_daemon(const char *path)
{
    char *value = NULL;
    const char *files = launch_variable("OMPI_MCA_mca_base_param_files");
    if (files) {
        for (; !value && *files; files += strcspn(files, ",:"), files += *files != '\0')
            value = read_parameter(files, strcspn(files, ",:"), "");
        return value;
    }
    const char *home = launch_variable("HOME");
    if (home)
        value = read_parameter(home, strlen(home), "/.openmpi/mca-params.conf");
    if (!value)
        value = read_parameter(path, (size_t)(strrchr(path, '/') - path),
                               "/../etc/openmpi-mca-params.conf");
    if (!value && starts_with(path, "/usr/bin/"))
        value = read_parameter("", 0, "/etc/openmpi/openmpi-mca-params.conf");
    return value;
}

void orte_send_settings(const char *path)
{
    const char *given = launch_variable("OMPI_MCA_" PARAMETER);
    char *daemon = given ? strdup(given) : configured_daemon(path);
    char *amended = orte_amend_daemon(daemon && *daemon ? daemon : "orted");
    if (amended)
        setenv("OMPI_MCA_" PARAMETER, amended, 1);
    free(amended);
    free(daemon);

    const char *token = launch_variable(TOKEN_VARIABLE);
    if (token)
        setenv(FORWARDED_PREFIX TOKEN_VARIABLE, token, 1);
}

static void decode(char *text)
{
    char *out = text;
    for (; *text; text++) {
        if (*text == '%' && text[1] && text[2]) {
            char digits[] = {text[1], text[2], '\0'};
            *out++ = (char)strtol(digits, NULL, 16);
            text += 2;
        } else {
            *out++ = *text;
        }
    }
    *out = '\0';
}

void orte_receive_settings(void)
{
    const char *packed = launch_variable(PACKED_VARIABLE);
    char *copy = packed ? strdup(packed) : NULL;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, ",");
        decode(value);
        const char *name = strsep(&value, "=");
        if (value && starts_with(name, SETTING_PREFIX))
            setenv(name, value, 1);
    }
    free(copy);
    unsetenv(PACKED_VARIABLE);
}

void orte_receive_token(void)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (starts_with(*entry, FORWARDED_PREFIX TOKEN_VARIABLE "=") &&
            !launch_variable(TOKEN_VARIABLE))
            *entry += strlen(FORWARDED_PREFIX);
}
