/* Tokens and sessions. */
#include "base/json_out.h"
#include "base/nanoseconds.h"
#include "server/access/entries.h"
#include "server/jobs/job.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define SECRET_PREFIX "sonde_" /* so that a leaked one can be searched for */

void access_new_secret(char secret[SECRET_BYTES])
{
    uint8_t random[(SECRET_BYTES - sizeof SECRET_PREFIX) / 2];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(stpcpy(secret, SECRET_PREFIX), 2 * sizeof random + 1, random, sizeof random);
}

static json_t *fields_of(const struct grant *grant, struct index_key key)
{
    char id[TOKEN_ID_BYTES];
    entry_id(key, id);
    json_t *fields = json_object();
    json_put_text(fields, "id", id);
    json_put_text(fields, "user", grant->user);
    json_put_text(fields, "role", role_name(grant->role));
    json_put_text(fields, "label", grant->label ? grant->label : "");
    json_object_set_new(fields, "created", time_json(nanoseconds_on(CLOCK_REALTIME)));
    json_object_set_new(fields, "expires", time_json(grant->expires));
    if (grant->parent)
        json_put_text(fields, "parent", grant->parent);
    return fields;
}

json_t *access_grant(struct access *access, struct store *store, const struct grant *grant,
                     char secret[SECRET_BYTES], struct error *err)
{
    enum entry_kind kind = grant->session ? ENTRY_SESSION : ENTRY_TOKEN;
    access_new_secret(secret);
    struct index_key key = entry_key(kind, secret);
    json_t *fields = fields_of(grant, key);
    entry_list changes = {0};
    VEC_PUSH(&changes,
             (struct entry){key, kind, nanoseconds_on(CLOCK_REALTIME), json_deep_copy(fields)});
    if (entries_commit(access, store, &changes, err) == 0)
        return fields;
    json_decref(fields);
    return NULL;
}

void access_adopt(struct access *access, const char *secret, const char *user)
{
    struct index_key key = entry_key(ENTRY_ADOPTED, secret);
    json_t *fields = fields_of(&(struct grant){user, .role = ROLE_ADMIN}, key);
    entry_apply(access, (struct entry){key, ENTRY_ADOPTED, INT64_MAX, fields});
}

int access_revoke(struct access *access, struct store *store, const char *id, const char *owner,
                  struct error *err)
{
    struct index_key key;
    entry_list changes = {0};
    pthread_mutex_lock(&access->lock);
    const struct entry *entry = entry_parse_id(id, &key) ? entry_find(access, key) : NULL;
    if (entry && (entry->kind == ENTRY_TOKEN || entry->kind == ENTRY_SESSION) &&
        (!owner || strcmp(owner, entry_text(entry, "user")) == 0))
        VEC_PUSH(&changes, entry_change(access, entry->kind, key, NULL));
    pthread_mutex_unlock(&access->lock);
    if (changes.count)
        return entries_commit(access, store, &changes, err);
    error_set(err, "there is no token with that id");
    return 1;
}

/* The token that a session was started with, NULL if that has ended, or else the entry itself. */
static const struct entry *root_of(const struct access *access, const struct entry *entry)
{
    struct index_key parent;
    bool has_parent = entry && entry_parse_id(entry_text(entry, "parent"), &parent);
    return has_parent ? entry_find(access, parent) : entry;
}

bool access_still_holds(struct access *access, const struct caller *caller)
{
    struct index_key key;
    if (!entry_parse_id(caller->token, &key))
        return true;
    pthread_mutex_lock(&access->lock);
    bool holds = root_of(access, entry_find(access, key)) != NULL;
    pthread_mutex_unlock(&access->lock);
    return holds;
}

enum recognition access_recognise(struct access *access, const char *secret, bool session,
                                  struct caller *caller)
{
    struct index_key key = entry_key(session ? ENTRY_SESSION : ENTRY_TOKEN, secret);
    enum recognition result = SECRET_INVALID;
    pthread_mutex_lock(&access->lock);
    const struct entry *entry = entry_find(access, key), *root = root_of(access, entry);
    if (entry && root) {
        *caller = (struct caller){.role = entry_role(entry),
                                  .expires = root->kind == ENTRY_SESSION ? 0 : entry_expiry(root),
                                  .session = session};
        snprintf(caller->user, sizeof caller->user, "%s", entry_text(entry, "user"));
        snprintf(caller->token, sizeof caller->token, "%s", entry_text(entry, "id"));
        result = SECRET_VALID;
    } else if (index_find(&access->index, key.high, key.low) == INDEX_NONE &&
               strlen(secret) == SECRET_BYTES - 1 &&
               strncmp(secret, SECRET_PREFIX, strlen(SECRET_PREFIX)) == 0) {
        result = SECRET_UNSEEN;
    }
    pthread_mutex_unlock(&access->lock);
    return result;
}

static int by_age(const void *left, const void *right)
{
    return COMPARE(((const struct entry *)left)->version, ((const struct entry *)right)->version);
}

json_t *access_list_tokens(struct access *access, const char *owner)
{
    json_t *tokens = json_array();
    entry_list found = {0};
    pthread_mutex_lock(&access->lock);
    VEC_FOR (entry, &access->entries)
        if (entry->kind == ENTRY_TOKEN && entry_is_live(entry) &&
            (!owner || strcmp(owner, entry_text(entry, "user")) == 0))
            VEC_PUSH(&found, *entry);
    vec_sort(found.items, found.count, sizeof *found.items, by_age);
    VEC_FOR (entry, &found)
        json_array_append_new(tokens, json_deep_copy(entry->fields));
    pthread_mutex_unlock(&access->lock);
    free(found.items);
    return tokens;
}
