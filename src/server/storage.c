/* Reads the settings of the store. */
#include "server/storage.h"

#include "base/memory.h"
#include "server/jobs/tables.h"

#include <curl/curl.h>
#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void setting_values(const struct settings *settings, const char *name, struct names *values)
{
    const char *text;
    for (size_t i = 0; (text = settings_text_at(settings, name, i)); i++) {
        char *copy = xstrdup(text), *rest = copy;
        for (const char *value; (value = strsep(&rest, ","));)
            if (*value)
                names_add(values, value);
        free(copy);
    }
}

int64_t setting_ns(const struct settings *settings, const char *name)
{
    return (int64_t)(settings_number(settings, name) * 1e9);
}

static char *choose_folder(const struct settings *settings, struct error *err)
{
    const char *given = settings_text(settings, "data");
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (given && *given)
        return xstrdup(given);
    if (state && *state == '/')
        return xformat("%s/sonde/server", state);
    if (home && *home)
        return xformat("%s/.local/state/sonde/server", home);
    error_set(err, "there is no home folder to keep the data in: give --data");
    return NULL;
}

static int make_folders(char *path, struct error *err)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        return error_system(err, errno, "cannot make the folder %s", path);
    return 0;
}

static void read_options(struct storage *storage, const struct settings *settings)
{
    setting_values(settings, "store", &storage->urls);
    storage->options = (struct store_options){
        .folder = storage->folder,
        .urls = (const char *const *)storage->urls.texts.items,
        .url_count = storage->urls.texts.count,
        .cluster = settings_text(settings, "store-cluster"),
        .user = settings_text(settings, "store-user"),
        .password = settings_text(settings, "store-password"),
    };
}

int storage_check_settings(const struct settings *settings, struct error *err)
{
    struct storage storage = {0};
    read_options(&storage, settings);
    int result = store_check_options(&storage.options, err);
    storage_clear(&storage);
    return result;
}

int storage_configure(struct storage *storage, const struct settings *settings, struct error *err)
{
    *storage = (struct storage){.folder = choose_folder(settings, err)};
    if (!storage->folder || make_folders(storage->folder, err) != 0)
        return -1;
    read_options(storage, settings);
    return 0;
}

void storage_clear(struct storage *storage)
{
    free(storage->folder);
    names_clear(&storage->urls);
}

struct store *storage_prepare(const struct storage *storage, struct error *err)
{
    /* Neither library may be started once there are threads. */
    if (sodium_init() < 0 || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        error_set(err, "cannot start libsodium or libcurl");
        return NULL;
    }
    struct store *store = store_open(&storage->options, err);
    if (store && tables_migrate(store, err) != 0) {
        store_close(store);
        return NULL;
    }
    return store;
}
