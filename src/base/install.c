/* Finding Sonde's other files from the running executable. */
#include "base/install.h"

#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void drop_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
}

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text), end_length = strlen(end);
    return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

char *install_path(const char *relative, struct error *err)
{
    char prefix[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", prefix, sizeof prefix - 1);
    if (length < 0) {
        error_system(err, errno, "cannot find where Sonde is installed: /proc/self/exe");
        return NULL;
    }
    prefix[length] = '\0';
    drop_last_part(prefix);
    if (ends_with(prefix, "/libexec/sonde"))
        drop_last_part(prefix);
    drop_last_part(prefix);

    char *path = xformat("%s/%s", prefix, relative);
    if (access(path, F_OK) == 0)
        return path;
    error_system(err, errno, "this installation of Sonde lacks %s", path);
    free(path);
    return NULL;
}
