/* The entries that users, tokens and sessions are kept in. */
#ifndef SONDE_SERVER_ACCESS_ENTRIES_H
#define SONDE_SERVER_ACCESS_ENTRIES_H

#include "base/index.h"
#include "server/access/access.h"

#include <pthread.h>

enum entry_kind {
    ENTRY_USER,
    ENTRY_TOKEN,
    ENTRY_SESSION,
    ENTRY_ADOPTED,
};

/* Its key is the hash of the user's name or of the secret. */
struct entry {
    struct index_key key;
    enum entry_kind kind;
    int64_t version;
    json_t *fields; /* NULL once it is removed */
};

typedef VEC(struct entry) entry_list;

struct access {
    pthread_mutex_t lock;
    struct index index;
    entry_list entries;
    int64_t refreshed;
};

struct index_key entry_key(enum entry_kind kind, const char *text);
void entry_id(struct index_key key, char id[TOKEN_ID_BYTES]);
bool entry_parse_id(const char *id, struct index_key *key);
const char *entry_text(const struct entry *entry, const char *field); /* "" without it */
enum role entry_role(const struct entry *entry);
int64_t entry_expiry(const struct entry *entry);

/* With the lock held. NULL if there is none, or it was removed or has expired. */
const struct entry *entry_find(const struct access *access, struct index_key key);
bool entry_is_live(const struct entry *entry);

/* With the lock held: the next version of an entry, which takes `fields`. */
struct entry entry_change(const struct access *access, enum entry_kind kind, struct index_key key,
                          json_t *fields);

/* Without the lock. Each takes the entries' fields, and the second empties the list. */
void entry_apply(struct access *access, struct entry entry);
int entries_commit(struct access *access, struct store *store, entry_list *changes,
                   struct error *err);

#endif
