/* Keeps the entries in memory and in the store alike. The higher version of an entry wins. */
#include "server/access/entries.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/jobs/sample.h"
#include "server/jobs/tables.h"
#include "server/stored_json.h"

#include <endian.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define REFRESH_OVERLAP (5 * MINUTE) /* for slow commits and clocks that differ */

static const struct {
    const char *table, *name;
} places[] = {[ENTRY_USER] = {TABLE_ACCESS, "users"},
              [ENTRY_TOKEN] = {TABLE_ACCESS, "tokens"},
              [ENTRY_SESSION] = {TABLE_SESSIONS, "sessions"}};

struct access *access_create(void)
{
    struct access *access = xcalloc(1, sizeof *access);
    pthread_mutex_init(&access->lock, NULL);
    return access;
}

void access_destroy(struct access *access)
{
    if (!access)
        return;
    VEC_FOR (entry, &access->entries)
        json_decref(entry->fields);
    free(access->entries.items);
    index_clear(&access->index);
    pthread_mutex_destroy(&access->lock);
    free(access);
}

/* The kind is hashed too, so that a user's name is never anybody's secret. */
struct index_key entry_key(enum entry_kind kind, const char *text)
{
    uint8_t prefix = kind == ENTRY_ADOPTED ? ENTRY_TOKEN : kind;
    uint64_t hash[2];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    crypto_generichash_update(&state, &prefix, 1);
    crypto_generichash_update(&state, (const uint8_t *)text, strlen(text));
    crypto_generichash_final(&state, (uint8_t *)hash, sizeof hash);
    return (struct index_key){le64toh(hash[0]), le64toh(hash[1])};
}

void entry_id(struct index_key key, char id[TOKEN_ID_BYTES])
{
    snprintf(id, TOKEN_ID_BYTES, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
}

bool entry_parse_id(const char *id, struct index_key *key)
{
    uint64_t halves[2];
    size_t length;
    if (sodium_hex2bin((uint8_t *)halves, sizeof halves, id, strlen(id), NULL, &length, NULL) !=
            0 ||
        length != sizeof halves)
        return false;
    *key = (struct index_key){be64toh(halves[0]), be64toh(halves[1])};
    return true;
}

const char *entry_text(const struct entry *entry, const char *field)
{
    return member_text(entry->fields, field);
}

enum role entry_role(const struct entry *entry)
{
    enum role role = ROLE_NONE;
    role_parse(entry_text(entry, "role"), &role, NULL);
    return role;
}

int64_t entry_expiry(const struct entry *entry)
{
    return (int64_t)(json_number_value(json_object_get(entry->fields, "expires")) * 1e9);
}

bool entry_is_live(const struct entry *entry)
{
    return entry->fields &&
           (!entry_expiry(entry) || entry_expiry(entry) > nanoseconds_on(CLOCK_REALTIME));
}

const struct entry *entry_find(const struct access *access, struct index_key key)
{
    uint32_t at = index_find(&access->index, key.high, key.low);
    return at != INDEX_NONE && entry_is_live(&access->entries.items[at])
               ? &access->entries.items[at]
               : NULL;
}

struct entry entry_change(const struct access *access, enum entry_kind kind, struct index_key key,
                          json_t *fields)
{
    uint32_t at = index_find(&access->index, key.high, key.low);
    int64_t now = nanoseconds_on(CLOCK_REALTIME),
            last = at == INDEX_NONE ? 0 : access->entries.items[at].version;
    return (struct entry){key, kind, now > last ? now : last + 1, fields};
}

void entry_apply(struct access *access, struct entry entry)
{
    pthread_mutex_lock(&access->lock);
    uint32_t at = index_add(&access->index, entry.key.high, entry.key.low, NULL);
    VEC_EXTEND(&access->entries, at + 1);
    struct entry *known = &access->entries.items[at];
    if (entry.version > known->version) {
        json_decref(known->fields);
        *known = entry;
    } else {
        json_decref(entry.fields);
    }
    pthread_mutex_unlock(&access->lock);
}

int entries_commit(struct access *access, struct store *store, entry_list *changes,
                   struct error *err)
{
    VEC_FOR (entry, changes) {
        struct store_record key = {places[entry->kind].name, (int64_t)entry->key.high,
                                   (int64_t)entry->key.low, entry->version};
        stored_json_put(store, places[entry->kind].table, key, entry->fields);
    }
    int result = store_commit(store, err);
    VEC_FOR (entry, changes) {
        if (result == 0)
            entry_apply(access, *entry);
        else
            json_decref(entry->fields);
    }
    free(changes->items);
    *changes = (entry_list){0};
    return result;
}

static void take_record(void *access, const struct store_record *record)
{
    for (size_t kind = 0; kind < COUNT_OF(places); kind++)
        if (strcmp(record->name, places[kind].name) == 0)
            entry_apply(access, (struct entry){{(uint64_t)record->at, (uint64_t)record->id},
                                               (enum entry_kind)kind,
                                               record->version,
                                               stored_json(record)});
}

/* With the lock held. The key stays, so that the store is not asked about it again. */
static void forget_expired(struct access *access)
{
    VEC_FOR (entry, &access->entries) {
        if (entry_is_live(entry))
            continue;
        json_decref(entry->fields);
        entry->fields = NULL;
    }
}

int access_refresh(struct access *access, struct store *store, struct error *err)
{
    int64_t now = nanoseconds_on(CLOCK_REALTIME);
    pthread_mutex_lock(&access->lock);
    int64_t since = access->refreshed - REFRESH_OVERLAP;
    pthread_mutex_unlock(&access->lock);
    if (store_select_written(store, TABLE_ACCESS, since, INT32_MAX, take_record, access, err) ||
        store_select_written(store, TABLE_SESSIONS, since, INT32_MAX, take_record, access, err))
        return -1;
    pthread_mutex_lock(&access->lock);
    if (now / HOUR != access->refreshed / HOUR)
        forget_expired(access);
    access->refreshed = now;
    pthread_mutex_unlock(&access->lock);
    return 0;
}
