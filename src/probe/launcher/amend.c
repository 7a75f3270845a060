/* Adds the probe and its variables to the values that tell a launcher what to forward. */
#include "probe/launcher/forwarding.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD="

char *amend_join(const char *first, const char *second, const char *third)
{
    char *joined = NULL;
    return asprintf(&joined, "%s%s%s", first, second, third) < 0 ? NULL : joined;
}

const char *amend_probe_path(void)
{
    static const char anchor;
    Dl_info library;
    return dladdr(&anchor, &library) ? library.dli_fname : NULL;
}

char *amend_preload(const char *libraries)
{
    const char *probe = amend_probe_path();
    if (!probe || strstr(libraries, probe))
        return NULL;
    return amend_join(libraries, *libraries ? ":" : "", probe);
}

char *amend_assignment(const char *assignment)
{
    if (strncmp(assignment, PRELOAD, strlen(PRELOAD)) != 0)
        return NULL;
    char *libraries = amend_preload(assignment + strlen(PRELOAD));
    char *amended = libraries ? amend_join(PRELOAD, libraries, "") : NULL;
    free(libraries);
    return amended;
}

/* The item of a list that names the same variable as `item`, with or without a value. */
static const char *find_item(const char *list, const char *item)
{
    size_t length = strcspn(item, "=");
    for (; *list; list += strcspn(list, ","), list += *list == ',')
        if (strcspn(list, "=,") == length && strncasecmp(list, item, length) == 0)
            return list;
    return NULL;
}

static void add_item(FILE *out, const char *list, const char *item, size_t length)
{
    if (!find_item(list, item))
        fprintf(out, "%s%.*s", ftell(out) > 0 ? "," : "", (int)length, item);
}

static char *with_our_items(const char *list, const char *preload_item)
{
    char *amended = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&amended, &length);
    if (!out)
        return NULL;
    fputs(list, out);
    add_item(out, list, preload_item, strlen(preload_item));
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, SETTING_PREFIX, strlen(SETTING_PREFIX)) == 0)
            add_item(out, list, *entry, strcspn(*entry, "="));
    if (fclose(out) == 0 && length > strlen(list))
        return amended;
    free(amended);
    return NULL;
}

char *amend_names(const char *list)
{
    return with_our_items(list, "LD_PRELOAD");
}

/* For a list that gives LD_PRELOAD a value of its own. */
static char *with_probe_in_item(const char *list)
{
    const char *item = find_item(list, PRELOAD);
    if (!item)
        return NULL;
    size_t length = strcspn(item, ",");
    char *before = strndup(list, (size_t)(item - list));
    char *assignment = strndup(item, length);
    char *middle = before && assignment ? amend_assignment(assignment) : NULL;
    char *amended = middle ? amend_join(before, middle, item + length) : NULL;
    free(before);
    free(assignment);
    free(middle);
    return amended;
}

char *amend_slurm_export(const char *list)
{
    /* srun ignores whatever stands beside NONE. */
    if (find_item(list, "NONE") || find_item(list, "NIL"))
        list = "";
    char *amended = with_probe_in_item(list);
    if (find_item(list, "ALL"))
        return amended;

    /* By value, since the user has chosen not to export their own preloads. */
    char *preload = amend_assignment(PRELOAD);
    char *longer = preload ? with_our_items(amended ? amended : list, preload) : NULL;
    free(preload);
    if (!longer)
        return amended;
    free(amended);
    return longer;
}
