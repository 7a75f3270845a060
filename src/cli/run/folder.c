/* Choosing the run folder: never another launch's, and the same for all copies in one launch.
 *
 * The copies cannot talk, so they agree through the folder. The first makes a marker, a symbolic
 * link whose target is its claim, since that is one atomic step on network file systems too. Each
 * copy repeats the claim as a fact in its node's file. The marker goes as soon as the first copy's
 * fact is written, so a killed job leaves none behind. */
#include "cli/run/folder.h"

#include "base/hash.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "cli/run/facts.h"
#include "cli/run/node_files.h"
#include "client/unsent.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define MARKER ".claim"

enum {
    MOST_SIBLINGS = 100000,
    WORLD_DIGITS = 16,
};

enum outcome {
    FAILED = -1,
    TAKEN,
    OURS,
};

char *folder_default_name(const struct launch *shared)
{
    const char *job = facts_job_id();
    if (job && strchr(job, '/'))
        job = NULL;
    /* Clocks and commands differ between the copies in a launch. */
    if (shared)
        return xformat("sonde-%s%s%08" PRIx32, job ? job : "", job ? "-" : "",
                       (uint32_t)shared->world);
    if (job)
        return xformat("sonde-%s", job);
    char stamp[32] = "run";
    time_t now = time(NULL);
    struct tm local;
    if (localtime_r(&now, &local))
        strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", &local);
    return xformat("sonde-%s", stamp);
}

static char *own_claim(const struct launch *shared)
{
    if (shared)
        return xformat("%016" PRIx64 ":%d", shared->world, shared->rank);
    struct utsname system = {0};
    uname(&system);
    uint64_t unique = hash_combine(hash_text(system.nodename), (uint64_t)getpid());
    return xformat("%016" PRIx64 ":0",
                   hash_combine(unique, (uint64_t)nanoseconds_on(CLOCK_REALTIME)));
}

/* Whether the folder holds anything but a marker. One that cannot be listed might. */
static bool has_contents(const char *name)
{
    DIR *listing = opendir(name);
    if (!listing)
        return true;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));)
        found = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
                strcmp(entry->d_name, MARKER) != 0;
    closedir(listing);
    return found;
}

static char *marker_path(const struct folder *folder)
{
    return xformat("%s/" MARKER, folder->name);
}

/* The files are read after the marker, because the marker goes only when they have the claim. */
static char *standing_claim(const struct folder *folder, const char *marker)
{
    char target[64];
    ssize_t length = readlink(marker, target, sizeof(target));
    char *written = node_files_fact(folder->name, FOLDER_CLAIM_FACT);
    return written || length <= 0 ? written : xstrndup(target, (size_t)length);
}

static enum outcome try_folder(struct folder *folder, const char *claim,
                               const struct launch *shared, struct error *err)
{
    folder->created = mkdir(folder->name, 0777) == 0;
    if (!folder->created && errno != EEXIST)
        return error_system(err, errno, "cannot create %s", folder->name);
    bool empty = !has_contents(folder->name);
    if (!empty && !shared)
        return TAKEN;

    char *marker = marker_path(folder);
    int cause = empty && symlink(claim, marker) < 0 ? errno : 0;
    folder->marked = empty && cause == 0;
    folder->claim = standing_claim(folder, marker);
    free(marker);
    if (cause == EPERM || cause == EOPNOTSUPP || cause == ENOSYS) {
        /* A file system without links: rank 0 leads. */
        if (!folder->claim)
            folder->claim = xformat("%.*s:0", WORLD_DIGITS, claim);
    } else if (cause != 0 && cause != EEXIST) {
        return error_system(err, cause, "cannot write in %s", folder->name);
    }

    if (!folder->claim || strncmp(folder->claim, claim, WORLD_DIGITS) != 0)
        return TAKEN;
    /* A rank's second `sonde run` is another run. */
    return shared && node_files_have_rank(folder->name, shared) ? TAKEN : OURS;
}

static int without_final_slashes(const char *name)
{
    size_t length = strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    return (int)length;
}

static char *sibling_name(const char *name, int number)
{
    int length = without_final_slashes(name);
    if (number == 1)
        return xstrndup(name, (size_t)length);
    /* "." and ".." have no name to add to, and a sibling of theirs would be a surprise. */
    const char *slash = memrchr(name, '/', (size_t)length);
    const char *last = slash ? slash + 1 : name;
    if (last + strspn(last, ".") >= name + length)
        return xformat("%.*s/sonde-%d", length, name, number);
    return xformat("%.*s-%d", length, name, number);
}

int folder_claim(struct folder *folder, const char *name, const struct launch *shared,
                 struct error *err)
{
    *folder = (struct folder){0};
    char *claim = own_claim(shared);
    enum outcome outcome = TAKEN;
    for (int number = 1; outcome == TAKEN && number <= MOST_SIBLINGS; number++) {
        folder_clear(folder);
        folder->name = sibling_name(name, number);
        folder->moved = number > 1;
        outcome = try_folder(folder, claim, shared, err);
    }
    folder->leader = outcome == OURS && strcmp(folder->claim, claim) == 0;
    free(claim);

    if (outcome == TAKEN)
        error_set(err, "%s and its first %d siblings are taken", name, MOST_SIBLINGS);
    if (outcome == OURS) {
        folder->path = realpath(folder->name, NULL);
        if (folder->path)
            return 0;
        error_system(err, errno, "cannot resolve %s", folder->name);
    }
    folder_clear(folder);
    return -1;
}

void folder_unmark(struct folder *folder)
{
    if (!folder->marked)
        return;
    char *marker = marker_path(folder);
    unlink(marker);
    free(marker);
    folder->marked = false;
}

void folder_discard(struct folder *folder)
{
    char *file = node_files_own_path(folder->path);
    unlink(file);
    free(file);
    unsent_list marks = {0};
    unsent_find(folder->path, &marks);
    unsent_remove(&marks);
    unsent_list_clear(&marks);
    folder_unmark(folder);
    if (folder->created)
        rmdir(folder->path);
}

void folder_clear(struct folder *folder)
{
    folder_unmark(folder);
    free(folder->name);
    free(folder->path);
    free(folder->claim);
    memset(folder, 0, sizeof(*folder));
}

bool folder_stands_for(const char *path, const char *name)
{
    char *wanted = realpath(name, NULL);
    bool same = wanted && strncmp(path, wanted, strlen(wanted)) == 0;
    if (same) {
        const char *rest = path + strlen(wanted);
        same = !*rest || (*rest == '-' && rest[1] && !rest[1 + strspn(rest + 1, "0123456789")]);
    }
    free(wanted);
    return same;
}
