/* Putting the probe into LD_PRELOAD. */
#include "cli/run/preload.h"

#include "base/hash.h"
#include "base/install.h"
#include "base/launch.h"
#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_loadable(const char *path)
{
    return path[0] == '/' && !strpbrk(path, LAUNCH_UNSAFE_IN_PATH);
}

/* A library is loaded from here, so nobody else may be able to write to it. */
static bool make_private_folder(const char *path)
{
    struct stat status;
    mkdir(path, S_IRWXU);
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/* The link stays, one for each installation: other jobs may be using it. */
static char *link_below(const char *parent, const char *probe)
{
    if (!parent || !is_loadable(parent))
        return NULL;
    mkdir(parent, S_IRWXU);
    char *home = xformat("%s/sonde-%u", parent, (unsigned)geteuid());
    char *folder = xformat("%s/%016" PRIx64, home, hash_text(probe));
    char *link = xformat("%s%s", folder, strrchr(probe, '/'));
    bool made = make_private_folder(home) && make_private_folder(folder) &&
                (symlink(probe, link) == 0 || errno == EEXIST);
    free(home);
    free(folder);
    if (made)
        return link;
    free(link);
    return NULL;
}

/* The user's cache comes first because the other nodes usually see it too. */
static char *loadable_link(const char *probe, struct error *err)
{
    char *link = link_below(getenv("XDG_CACHE_HOME"), probe);
    const char *home = getenv("HOME");
    if (!link && home) {
        char *cache = xformat("%s/.cache", home);
        link = link_below(cache, probe);
        free(cache);
    }
    if (!link)
        link = link_below("/tmp", probe);
    if (!link)
        error_set(err, "LD_PRELOAD cannot hold the path %s, and no link to it could be made",
                  probe);
    return link;
}

char *preload_value(struct error *err)
{
    char *probe = install_path(INSTALL_PROBE, err);
    if (probe && !is_loadable(probe)) {
        char *link = loadable_link(probe, err);
        free(probe);
        probe = link;
    }
    if (!probe)
        return NULL;

    /* AddressSanitizer's runtime, for one, insists on coming first. */
    const char *preloads = getenv("LD_PRELOAD");
    char *others = xstrdup(preloads ? preloads : "");
    launch_other_preloads(preloads, others);
    char *value = xformat("%s%s%s", others, *others ? ":" : "", probe);
    free(others);
    free(probe);
    return value;
}
