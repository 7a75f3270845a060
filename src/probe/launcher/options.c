/* Amends the launcher's options that would keep the probe from the ranks.
 *
 * The program's own arguments must never be touched, and no table here could list every option of
 * every launcher. So the options are taken to end at the first word that may be the program. A
 * mistake then leaves an option as it was, which costs a measurement and not the job. */
#include "probe/launcher/forwarding.h"

#include "base/launch.h"
#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_MPI (1U << LAUNCHER_ORTE | 1U << LAUNCHER_PRTE)
#define ORTE (1U << LAUNCHER_ORTE)
#define HYDRA (1U << LAUNCHER_HYDRA)
#define SRUN (1U << LAUNCHER_SRUN)

struct option_rule {
    unsigned launchers;
    const char *names; /* without dashes, each between blanks */

    /* If not NULL, the option takes a key and a value, and only this key's is amended. */
    const char *key;
    char *(*amend)(const char *value);
};

static const struct option_rule rules[] = {
    {OPEN_MPI, " x ", NULL, amend_assignment},
    {ORTE, " launch-agent ", NULL, orte_amend_daemon},
    {ORTE, " mca gmca ", "orte_launch_agent", orte_amend_daemon},
    {HYDRA, " genvlist envlist ", NULL, amend_names},
    {HYDRA, " genv env ", "LD_PRELOAD", amend_preload},
    {SRUN, " export ", NULL, amend_slurm_export},

    /* Values that could pass for the program. */
    {OPEN_MPI, " mca gmca omca prtemca pmixmca ", ""},
    {OPEN_MPI, " H host hostfile machinefile launch-agent "},
    {HYDRA, " launcher launcher-exec bootstrap bootstrap-exec demux hosts host f machinefile "},
    {SRUN, " J job-name p partition q qos A account w nodelist prolog epilog task-prolog "
           "task-epilog "},
};

struct rewrite {
    enum launcher launcher;
    char **in;  /* the next word to read */
    char **out; /* where the next word goes */
    bool changed;
};

static bool is_named(const char *option, const char *names)
{
    char padded[32];
    option += strspn(option, "-");
    snprintf(padded, sizeof(padded), " %.*s ", (int)strcspn(option, "="), option);
    return strstr(names, padded) != NULL;
}

static bool is_executable(const char *folder, size_t length, const char *file)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof(path), "%.*s%s%s", (int)length, folder, length ? "/" : "", file);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool may_be_program(const char *word)
{
    const char *path = launch_variable("PATH");
    for (; path && *path; path += strcspn(path, ":"), path += *path == ':')
        if (is_executable(path, strcspn(path, ":"), word))
            return true;
    return is_executable("", 0, word);
}

static void copy_word(struct rewrite *rewrite)
{
    if (*rewrite->in)
        *rewrite->out++ = *rewrite->in++;
}

/* Copies the next word, with what follows its first `skip` bytes amended. */
static void amend_word(struct rewrite *rewrite, size_t skip, char *(*amend)(const char *))
{
    const char *word = *rewrite->in;
    char *value = word && amend ? amend(word + skip) : NULL;
    char *amended = NULL;
    copy_word(rewrite);
    if (value && asprintf(&amended, "%.*s%s", (int)skip, word, value) >= 0) {
        rewrite->out[-1] = amended;
        rewrite->changed = true;
    }
    free(value);
}

static void apply_rule(struct rewrite *rewrite, const struct option_rule *rule)
{
    const char *equals = strchr(*rewrite->in, '=');
    if (equals) {
        size_t skip = (size_t)(equals + 1 - *rewrite->in);
        amend_word(rewrite, skip, rule->key ? amend_assignment : rule->amend);
        return;
    }
    copy_word(rewrite);
    const char *key = *rewrite->in;
    if (!rule->key || !key) {
        amend_word(rewrite, 0, rule->amend);
    } else if (rewrite->launcher == LAUNCHER_HYDRA && strchr(key, '=')) {
        amend_word(rewrite, 0, amend_assignment);
    } else {
        copy_word(rewrite);
        amend_word(rewrite, 0, strcmp(key, rule->key) == 0 ? rule->amend : NULL);
    }
}

/* Hydra's "none" becomes a list of only Sonde's variables. */
static void replace_none(struct rewrite *rewrite)
{
    static char global[] = "-genvlist", local[] = "-envlist";
    bool is_global = is_named(*rewrite->in, " genvnone ");
    char *names = amend_names("");
    copy_word(rewrite);
    if (names) {
        rewrite->out[-1] = is_global ? global : local;
        *rewrite->out++ = names;
        rewrite->changed = true;
    }
}

static void take_option(struct rewrite *rewrite)
{
    const char *option = *rewrite->in;
    if (rewrite->launcher == LAUNCHER_HYDRA && is_named(option, " genvnone envnone ")) {
        replace_none(rewrite);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if ((rules[i].launchers & 1U << rewrite->launcher) && is_named(option, rules[i].names)) {
            apply_rule(rewrite, &rules[i]);
            return;
        }
    }
    copy_word(rewrite);
    const char *next = *rewrite->in;
    if (next && *next != '-' && !strchr(option, '=') && !may_be_program(next))
        copy_word(rewrite);
}

char **options_amend(enum launcher launcher, int count, char **arguments)
{
    char **amended = calloc(2 * (size_t)count + 1, sizeof(char *));
    if (!amended)
        return NULL;
    struct rewrite rewrite = {.launcher = launcher, .in = arguments, .out = amended};

    /* Each turn takes the launcher's name or a ":", and then one program of an MPMD job. */
    while (*rewrite.in) {
        copy_word(&rewrite);
        while (*rewrite.in && **rewrite.in == '-' && strcmp(*rewrite.in, "--") != 0)
            take_option(&rewrite);
        while (*rewrite.in && strcmp(*rewrite.in, ":") != 0)
            copy_word(&rewrite);
    }
    if (rewrite.changed)
        return amended;
    free(amended);
    return NULL;
}
