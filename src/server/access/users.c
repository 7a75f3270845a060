/* Roles, and users with their passwords. */
#include "base/json_out.h"
#include "base/memory.h"
#include "base/text.h"
#include "server/access/entries.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static const char *const role_names[] = {"none", "user", "agent", "admin"};

const char *role_name(enum role role)
{
    return role_names[role];
}

int role_parse(const char *name, enum role *role, struct error *err)
{
    for (int known = ROLE_USER; known <= ROLE_ADMIN; known++) {
        if (strcmp(name, role_names[known]) == 0) {
            *role = known;
            return 0;
        }
    }
    return error_set(err, "a role is user, agent or admin, not \"%.100s\"", name);
}

bool caller_sees(const struct caller *caller, const char *owner)
{
    return caller->role == ROLE_ADMIN ||
           (caller->role != ROLE_NONE && strcmp(caller->user, owner) == 0);
}

int access_check_name(const char *user, struct error *err)
{
    char *safe = text_safe(user);
    bool plain = strcmp(safe, user) == 0;
    free(safe);
    if (!*user || strlen(user) >= USER_BYTES || !plain)
        return error_set(err, "a user's name is 1 to %d bytes of UTF-8 with no control character",
                         USER_BYTES - 1);
    return 0;
}

int access_check_password(const char *password, struct error *err)
{
    size_t length = strlen(password);
    if (length < PASSWORD_LEAST_BYTES || length > PASSWORD_MOST_BYTES)
        return error_set(err, "a password has %d to %d bytes", PASSWORD_LEAST_BYTES,
                         PASSWORD_MOST_BYTES);
    return 0;
}

static int hash_password(const char *password, char hash[crypto_pwhash_STRBYTES])
{
    return crypto_pwhash_str_alg(hash, password, strlen(password),
                                 crypto_pwhash_OPSLIMIT_INTERACTIVE,
                                 crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13);
}

/* Adds the removal of a user's tokens and sessions above a role, and maybe of all sessions. */
static void end_grants(const struct access *access, const char *user, enum role above,
                       bool sessions, entry_list *changes)
{
    VEC_FOR (entry, &access->entries) {
        bool granted = entry->kind == ENTRY_TOKEN || entry->kind == ENTRY_SESSION;
        if (granted && entry_is_live(entry) && strcmp(entry_text(entry, "user"), user) == 0 &&
            (entry_role(entry) > above || (sessions && entry->kind == ENTRY_SESSION)))
            VEC_PUSH(changes, entry_change(access, entry->kind, entry->key, NULL));
    }
}

int access_set_user(struct access *access, struct store *store, const char *user, enum role role,
                    const char *password, struct error *err)
{
    char hash[crypto_pwhash_STRBYTES];
    if (password && hash_password(password, hash) != 0)
        return error_set(err, "there is too little memory to hash a password");
    struct index_key key = entry_key(ENTRY_USER, user);
    entry_list changes = {0};
    pthread_mutex_lock(&access->lock);
    const struct entry *old = entry_find(access, key);
    json_t *fields =
        old ? json_deep_copy(old->fields) : json_pack("{ssss}", "user", user, "role", "user");
    if (role != ROLE_NONE)
        json_put_text(fields, "role", role_name(role));
    if (password)
        json_put_text(fields, "hash", hash);
    end_grants(access, user, role != ROLE_NONE ? role : ROLE_ADMIN, password != NULL, &changes);
    VEC_PUSH(&changes, entry_change(access, ENTRY_USER, key, fields));
    pthread_mutex_unlock(&access->lock);
    return entries_commit(access, store, &changes, err);
}

int access_remove_user(struct access *access, struct store *store, const char *user,
                       struct error *err)
{
    struct index_key key = entry_key(ENTRY_USER, user);
    entry_list changes = {0};
    pthread_mutex_lock(&access->lock);
    end_grants(access, user, ROLE_NONE, true, &changes);
    if (entry_find(access, key))
        VEC_PUSH(&changes, entry_change(access, ENTRY_USER, key, NULL));
    pthread_mutex_unlock(&access->lock);
    if (changes.count)
        return entries_commit(access, store, &changes, err);
    error_set(err, "there is no user \"%s\"", user);
    return 1;
}

enum role access_role_of(struct access *access, const char *user)
{
    pthread_mutex_lock(&access->lock);
    const struct entry *entry = entry_find(access, entry_key(ENTRY_USER, user));
    enum role role = entry ? entry_role(entry) : ROLE_USER;
    pthread_mutex_unlock(&access->lock);
    return role;
}

bool access_verify(struct access *access, const char *user, const char *password)
{
    char hash[crypto_pwhash_STRBYTES] = "";
    pthread_mutex_lock(&access->lock);
    const struct entry *entry = entry_find(access, entry_key(ENTRY_USER, user));
    snprintf(hash, sizeof hash, "%s", entry ? entry_text(entry, "hash") : "");
    pthread_mutex_unlock(&access->lock);
    if (*hash)
        return crypto_pwhash_str_verify(hash, password, strlen(password)) == 0;
    hash_password(password, hash);
    return false;
}

static int by_user(const void *left, const void *right)
{
    return strcmp(entry_text(left, "user"), entry_text(right, "user"));
}

json_t *access_list_users(struct access *access)
{
    json_t *users = json_array();
    entry_list found = {0};
    pthread_mutex_lock(&access->lock);
    VEC_FOR (entry, &access->entries)
        if (entry->kind == ENTRY_USER && entry->fields)
            VEC_PUSH(&found, *entry);
    vec_sort(found.items, found.count, sizeof *found.items, by_user);
    VEC_FOR (entry, &found) {
        json_t *user = json_push_object(users);
        json_put_text(user, "user", entry_text(entry, "user"));
        json_put_text(user, "role", entry_text(entry, "role"));
        json_put_bool(user, "password", *entry_text(entry, "hash") != '\0');
    }
    pthread_mutex_unlock(&access->lock);
    free(found.items);
    return users;
}
