/* Users, tokens and sessions. All are kept in memory; any thread may call these functions.
 *
 * Only hashes of secrets are stored. Functions that take a store write to it before they return. */
#ifndef SONDE_SERVER_ACCESS_ACCESS_H
#define SONDE_SERVER_ACCESS_ACCESS_H

#include "store/store.h"

#include <jansson.h>

#define SESSION_LIFE (7 * INT64_C(86400000000000)) /* in ns */

enum role {
    ROLE_NONE = 0,
    ROLE_USER,
    ROLE_AGENT,
    ROLE_ADMIN,
};

enum {
    USER_BYTES = 256,
    SECRET_BYTES = 55,
    TOKEN_ID_BYTES = 33,
    PASSWORD_LEAST_BYTES = 8,
    PASSWORD_MOST_BYTES = 1024,
};

struct caller {
    char user[USER_BYTES];
    enum role role;
    char token[TOKEN_ID_BYTES]; /* the id of the token or session, or "" */
    int64_t expires; /* the token that was shown, also to start the session; 0 for never */
    bool session;
};

const char *role_name(enum role role);
int role_parse(const char *name, enum role *role, struct error *err);

/* Whether the caller may read what `owner` owns. */
bool caller_sees(const struct caller *caller, const char *owner);

struct access *access_create(void);
void access_destroy(struct access *access);

/* Takes in what others have written to the store. */
int access_refresh(struct access *access, struct store *store, struct error *err);

/* Whether these may be a name and a password. */
int access_check_name(const char *user, struct error *err);
int access_check_password(const char *password, struct error *err);

/* ROLE_NONE keeps the role and NULL the password. A new password ends the user's sessions, and a
 * role their tokens and sessions of a higher one. */
int access_set_user(struct access *access, struct store *store, const char *user, enum role role,
                    const char *password, struct error *err);

/* With their tokens and sessions. Returns 1, with `err` set, if there was nothing of theirs. */
int access_remove_user(struct access *access, struct store *store, const char *user,
                       struct error *err);

/* ROLE_USER for a user who has no entry. */
enum role access_role_of(struct access *access, const char *user);

/* As slow for a user who has no password. */
bool access_verify(struct access *access, const char *user, const char *password);

struct grant {
    const char *user, *label;
    enum role role;
    int64_t expires; /* 0 for never */
    bool session;
    const char *parent; /* the id of the token that a session ends with, or NULL */
};

void access_new_secret(char secret[SECRET_BYTES]);

/* Makes a token or a session, and describes it as access_list_tokens does. */
json_t *access_grant(struct access *access, struct store *store, const struct grant *grant,
                     char secret[SECRET_BYTES], struct error *err);

/* An administrator's token that is not stored, and lasts as long as this process. */
void access_adopt(struct access *access, const char *secret, const char *user);

/* Returns 1, with `err` set, if there is none, or if `owner` is not NULL and it is not theirs. */
int access_revoke(struct access *access, struct store *store, const char *id, const char *owner,
                  struct error *err);

enum recognition {
    SECRET_VALID,
    SECRET_INVALID,
    SECRET_UNSEEN, /* it may have been made since the last refresh */
};

enum recognition access_recognise(struct access *access, const char *secret, bool session,
                                  struct caller *caller);

/* For an answer that goes on for long: false once the caller's token or session has ended. */
bool access_still_holds(struct access *access, const struct caller *caller);

/* New arrays. `owner` may be NULL. */
json_t *access_list_users(struct access *access);
json_t *access_list_tokens(struct access *access, const char *owner);

#endif
