/* Logging in and out. */
#include "base/json_out.h"
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/access/credentials.h"
#include "server/access/throttle.h"

#include <stdlib.h>
#include <string.h>

#define LINK_LIFE DAY

static void set_cookie(struct request *request, const char *secret, int64_t life)
{
    const char *forwarded = request_header(request, "X-Forwarded-Proto");
    bool secure = settings_text(request->server->settings, "tls-certificate") ||
                  (forwarded && strcmp(forwarded, "https") == 0);
    char *cookie = xformat(SESSION_COOKIE "=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                           secret, (int)(life / SECOND), secure ? "; Secure" : "");
    request_set_header(request, "Set-Cookie", cookie);
    free(cookie);
}

static int tell_user(struct request *request)
{
    json_t *document = json_out_document();
    bool known = request->caller.role != ROLE_NONE;
    json_put_text(document, "user", known ? request->caller.user : NULL);
    json_put_text(document, "role", known ? role_name(request->caller.role) : NULL);
    return request_answer(request, document);
}

static int get_session(struct request *request)
{
    return credentials_check(request, tell_user);
}

static int start_session(struct request *request)
{
    const struct caller *caller = &request->caller;
    struct grant grant = {.user = caller->user,
                          .role = caller->role,
                          .expires = nanoseconds_on(CLOCK_REALTIME) + SESSION_LIFE,
                          .session = true,
                          .parent = *caller->token ? caller->token : NULL};
    char secret[SECRET_BYTES];
    json_t *session =
        access_grant(request->server->access, request->store, &grant, secret, &request->problem);
    if (!session)
        return STATUS_UNAVAILABLE;
    json_decref(session);
    set_cookie(request, secret, SESSION_LIFE);
    return tell_user(request);
}

static int enter_by_link(struct request *request)
{
    int status = start_session(request);
    if (status != STATUS_OK)
        return status;
    request_set_header(request, "Location", "./");
    return STATUS_SEE_OTHER;
}

static int refuse_link(struct request *request)
{
    const char *accepted = request_header(request, "Accept");
    if (!accepted || !strstr(accepted, "text/html"))
        return request_refuse(request, STATUS_UNAUTHORIZED,
                              "this link is wrong, over a day old, or from before the server's "
                              "last start");
    request_set_header(request, "Location", "./#login=expired");
    return STATUS_SEE_OTHER;
}

static int follow_link(struct request *request)
{
    const struct server *server = request->server;
    const char *key = request_parameter(request, "key");
    if (!key || !secrets_equal(key, server->login_key) ||
        nanoseconds_on(CLOCK_REALTIME) > server->started + LINK_LIFE)
        return refuse_link(request);
    request->caller.role = ROLE_ADMIN;
    memcpy(request->caller.user, server->user, USER_BYTES);
    return request_defer(request, LANE_STORE, enter_by_link);
}

static int identify(struct request *request, const json_t *body)
{
    struct access *access = request->server->access;
    const char *user = NULL, *password = NULL, *token = NULL;
    if (request_json_text(request, body, "user", &user) != 0 ||
        request_json_text(request, body, "password", &password) != 0 ||
        request_json_text(request, body, "token", &token) != 0)
        return STATUS_BAD_REQUEST;
    if (!token && !(user && password))
        return request_refuse(request, STATUS_BAD_REQUEST, "give a user and password, or a token");
    if (access_refresh(access, request->store, NULL) != 0)
        return request_refuse(request, STATUS_UNAVAILABLE, "the store cannot be read");
    if (token && access_recognise(access, token, false, &request->caller) != SECRET_VALID)
        return request_refuse(request, STATUS_UNAUTHORIZED,
                              "the token is unknown, revoked or expired");
    if (token)
        return STATUS_OK;
    int status = throttle_verify(request, user, password, STATUS_UNAUTHORIZED);
    if (status == STATUS_OK) {
        snprintf(request->caller.user, USER_BYTES, "%s", user);
        request->caller.role = access_role_of(access, user);
    }
    return status;
}

static int log_in(struct request *request)
{
    if (!credentials_from_page(request))
        return STATUS_FORBIDDEN;
    json_t *body = request_json(request);
    int status = body ? identify(request, body) : STATUS_BAD_REQUEST;
    json_decref(body);
    return status == STATUS_OK ? start_session(request) : status;
}

static int log_out(struct request *request)
{
    if (request->caller.session &&
        access_revoke(request->server->access, request->store, request->caller.token, NULL,
                      &request->problem) < 0)
        return STATUS_UNAVAILABLE;
    set_cookie(request, "", 0);
    return request_answer(request, json_out_document());
}

static const struct route table[] = {
    {"GET", "/login", ROLE_NONE, LANE_LOOP, follow_link},
    {"POST", "/api/v1/login", ROLE_NONE, LANE_PASSWORD, log_in},
    {"POST", "/api/v1/logout", ROLE_USER, LANE_STORE, log_out},
    {"GET", "/api/v1/session", ROLE_NONE, LANE_LOOP, get_session},
    {"GET", "/api/v1/me", ROLE_USER, LANE_LOOP, tell_user},
    {0},
};

const struct routes routes_login = {table};
