/* Managing users and tokens. */
#include "base/json_out.h"
#include "base/nanoseconds.h"
#include "server/access/throttle.h"

#include <string.h>

#define LONGEST_SECONDS 1e9

enum {
    LABEL_BYTES = 200,
    TOKENS_EACH = 100,
};

static int outcome(struct request *request, int result)
{
    if (result == 0)
        return request_answer(request, json_out_document());
    return result > 0 ? STATUS_NOT_FOUND : STATUS_UNAVAILABLE;
}

static int with_body(struct request *request, int (*handle)(struct request *, const json_t *))
{
    json_t *body = request_json(request);
    int status = body ? handle(request, body) : STATUS_BAD_REQUEST;
    json_decref(body);
    return status;
}

static int read_role(struct request *request, const json_t *body, enum role *role)
{
    const char *name = NULL;
    if (request_json_text(request, body, "role", &name) != 0)
        return -1;
    return name ? role_parse(name, role, &request->problem) : 0;
}

static int list_users(struct request *request)
{
    struct page page;
    if (request_page(request, &page) != 0)
        return STATUS_BAD_REQUEST;
    return request_answer_page(request, page, "users", access_list_users(request->server->access));
}

static int change_user(struct request *request, const json_t *body)
{
    struct access *access = request->server->access;
    const char *user = request->operand, *password = NULL, *old = NULL;
    enum role role = ROLE_NONE;
    if (access_check_name(user, &request->problem) != 0 || read_role(request, body, &role) != 0 ||
        request_json_text(request, body, "password", &password) != 0 ||
        request_json_text(request, body, "old_password", &old) != 0 ||
        (password && access_check_password(password, &request->problem) != 0))
        return STATUS_BAD_REQUEST;
    if (request->caller.role != ROLE_ADMIN) {
        if (strcmp(user, request->caller.user) != 0 || role != ROLE_NONE || !old)
            return request_refuse(request, STATUS_FORBIDDEN,
                                  "you may only change your own password, given old_password");
        int status = throttle_verify(request, user, old, STATUS_FORBIDDEN);
        if (status != STATUS_OK)
            return status;
    }
    if (access_refresh(access, request->store, &request->problem) != 0 ||
        access_set_user(access, request->store, user, role, password, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    json_t *document = json_out_document();
    json_put_text(document, "user", user);
    json_put_text(document, "role", role_name(access_role_of(access, user)));
    return request_answer(request, document);
}

static int put_user(struct request *request)
{
    return with_body(request, change_user);
}

static int delete_user(struct request *request)
{
    struct access *access = request->server->access;
    if (access_refresh(access, request->store, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    return outcome(request,
                   access_remove_user(access, request->store, request->operand, &request->problem));
}

static const char *owner_for(const struct request *request)
{
    return request->caller.role == ROLE_ADMIN ? NULL : request->caller.user;
}

static int list_tokens(struct request *request)
{
    struct page page;
    if (request_page(request, &page) != 0)
        return STATUS_BAD_REQUEST;
    return request_answer_page(request, page, "tokens",
                               access_list_tokens(request->server->access, owner_for(request)));
}

static int read_grant(struct request *request, const json_t *body, struct grant *grant)
{
    const struct caller *caller = &request->caller;
    *grant = (struct grant){caller->user, ""};
    if (request_json_text(request, body, "user", &grant->user) != 0 ||
        access_check_name(grant->user, &request->problem) != 0 ||
        request_json_text(request, body, "label", &grant->label) != 0 ||
        read_role(request, body, &grant->role) != 0)
        return -1;
    if (strlen(grant->label) > LABEL_BYTES)
        return error_set(&request->problem, "a label has %d bytes at most", LABEL_BYTES);
    if (grant->role == ROLE_NONE)
        grant->role = strcmp(grant->user, caller->user) == 0 ? caller->role : ROLE_USER;
    const json_t *life = json_object_get(body, "seconds");
    double seconds = json_number_value(life);
    if (life && !json_is_null(life) && !(seconds > 0 && seconds <= LONGEST_SECONDS))
        return error_set(&request->problem, "seconds must be above 0 and at most 1e9");
    grant->expires = seconds > 0 ? nanoseconds_on(CLOCK_REALTIME) + (int64_t)(seconds * 1e9) : 0;
    /* A token that expires cannot be traded for one that lasts longer. */
    if (caller->expires && (!grant->expires || grant->expires > caller->expires))
        grant->expires = caller->expires;
    return 0;
}

static int make_token(struct request *request, const json_t *body)
{
    struct access *access = request->server->access;
    const struct caller *caller = &request->caller;
    struct grant grant;
    if (read_grant(request, body, &grant) != 0)
        return STATUS_BAD_REQUEST;
    if (!caller_sees(caller, grant.user) || grant.role > caller->role)
        return request_refuse(request, STATUS_FORBIDDEN,
                              "only an administrator may name another user or a higher role");
    json_t *own = access_list_tokens(access, caller->user);
    size_t count = json_array_size(own);
    json_decref(own);
    if (caller->role != ROLE_ADMIN && count >= TOKENS_EACH)
        return request_refuse(request, STATUS_FORBIDDEN, "you have %d tokens: revoke one first",
                              TOKENS_EACH);
    char secret[SECRET_BYTES];
    json_t *token = access_grant(access, request->store, &grant, secret, &request->problem);
    if (!token)
        return STATUS_UNAVAILABLE;
    json_t *document = json_out_document();
    json_object_update(document, token);
    json_decref(token);
    json_put_text(document, "token", secret);
    return request_answer(request, document);
}

static int post_token(struct request *request)
{
    return with_body(request, make_token);
}

static int delete_token(struct request *request)
{
    struct access *access = request->server->access;
    if (access_refresh(access, request->store, &request->problem) != 0)
        return STATUS_UNAVAILABLE;
    return outcome(request, access_revoke(access, request->store, request->operand,
                                          owner_for(request), &request->problem));
}

static const struct route table[] = {
    {"GET", "/api/v1/users", ROLE_ADMIN, LANE_STORE, list_users},
    {"PUT", "/api/v1/users/{user}", ROLE_USER, LANE_PASSWORD, put_user},
    {"DELETE", "/api/v1/users/{user}", ROLE_ADMIN, LANE_STORE, delete_user},
    {"GET", "/api/v1/tokens", ROLE_USER, LANE_STORE, list_tokens},
    {"POST", "/api/v1/tokens", ROLE_USER, LANE_STORE, post_token},
    {"DELETE", "/api/v1/tokens/{id}", ROLE_USER, LANE_STORE, delete_token},
    {0},
};

const struct routes routes_access = {table};
