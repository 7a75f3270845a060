/* Where the settings say that the data is, and how long it is kept. */
#ifndef SONDE_SERVER_STORAGE_H
#define SONDE_SERVER_STORAGE_H

#include "base/names.h"
#include "base/settings.h"
#include "store/store.h"

struct storage {
    char *folder;
    struct names urls;
    struct store_options options;
};

int storage_check_settings(const struct settings *settings, struct error *err);

/* Also makes the folder. Clear the storage even after a failure. */
int storage_configure(struct storage *storage, const struct settings *settings, struct error *err);
void storage_clear(struct storage *storage);

/* Opens the store and brings its data to the current version. */
struct store *storage_prepare(const struct storage *storage, struct error *err);

/* Every value of a repeated setting, whether it came as flags or joined by commas. */
void setting_values(const struct settings *settings, const char *name, struct names *values);

/* A setting of seconds, in ns. */
int64_t setting_ns(const struct settings *settings, const char *name);

#endif
