/* Checks each kind of credential. */
#include "server/access/credentials.h"

#include "base/memory.h"

#include <munge.h>
#include <pwd.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MUNGE_PAYLOAD "sonde" /* so that a credential meant for Slurm is of no use here */

enum {
    PASSWD_BYTES = 16384,
    LEAST_PROXY_SECRET = 16,
};

static void name_user(uid_t uid, char user[USER_BYTES])
{
    struct passwd entry, *found = NULL;
    char *space = xcalloc(1, PASSWD_BYTES);
    getpwuid_r(uid, &entry, space, PASSWD_BYTES, &found);
    if (found && access_check_name(found->pw_name, NULL) == 0)
        snprintf(user, USER_BYTES, "%s", found->pw_name);
    else
        snprintf(user, USER_BYTES, "%u", (unsigned)uid);
    free(space);
}

int credentials_check_settings(const struct settings *settings, struct error *err)
{
    const char *secret = settings_text(settings, "proxy-secret");
    if (settings_text(settings, "proxy-header") && (!secret || strlen(secret) < LEAST_PROXY_SECRET))
        return error_set(err,
                         "--proxy-header needs SONDE_PROXY_SECRET, of %d characters or more: "
                         "anybody on the proxy's host could send the header",
                         LEAST_PROXY_SECRET);
    return 0;
}

void credentials_configure(struct server *server)
{
    const char *token = settings_text(server->settings, "admin-token");
    name_user(geteuid(), server->user);
    if (token && *token)
        access_adopt(server->access, token, server->user);
    if (settings_switch(server->settings, "login-link"))
        access_new_secret(server->login_key);
}

bool secrets_equal(const char *given, const char *known)
{
    return *known && strlen(given) == strlen(known) &&
           sodium_memcmp(given, known, strlen(known)) == 0;
}

bool credentials_from_page(struct request *request)
{
    if (strcmp(request->route->method, "GET") == 0 || request_header(request, "Sonde-Page"))
        return true;
    error_set(&request->problem, "this request needs the header Sonde-Page: 1");
    return false;
}

static const char *authorization(const struct request *request, const char *scheme)
{
    const char *header = request_header(request, "Authorization");
    size_t length = strlen(scheme);
    if (!header || strncasecmp(header, scheme, length) != 0 || header[length] != ' ')
        return NULL;
    return header + length + strspn(header + length, " ");
}

/* The caller frees it. */
static char *session_cookie(const struct request *request)
{
    for (const char *at = request_header(request, "Cookie"); at && *at; at += strcspn(at, ";")) {
        at += strspn(at, "; ");
        if (strncmp(at, SESSION_COOKIE "=", sizeof SESSION_COOKIE) == 0)
            return xstrndup(at + sizeof SESSION_COOKIE, strcspn(at, ";") - sizeof SESSION_COOKIE);
    }
    return NULL;
}

static int proceed(struct request *request)
{
    return request_defer(request, LANE_LOOP, request->admitted);
}

static int check_secret(struct request *request)
{
    struct access *access = request->server->access;
    if (request->store && access_refresh(access, request->store, &request->problem) != 0)
        return request_refuse(request, STATUS_UNAVAILABLE, "the store cannot be read");
    const char *token = authorization(request, "Bearer");
    char *cookie = token ? NULL : session_cookie(request);
    const char *secret = token ? token : cookie;
    const char *why = token    ? "the token is unknown, revoked or expired"
                      : cookie ? "the session has ended: log in again"
                               : "this needs a credential: log in, or send Authorization: Bearer";
    enum recognition found =
        secret ? access_recognise(access, secret, !token, &request->caller) : SECRET_INVALID;
    free(cookie);
    if (found == SECRET_UNSEEN && !request->store)
        return request_defer(request, LANE_TOKEN, check_secret);
    if (found != SECRET_VALID && request->route->role != ROLE_NONE)
        return request_refuse(request, STATUS_UNAUTHORIZED, "%s", why);
    return token || credentials_from_page(request) ? proceed(request) : STATUS_FORBIDDEN;
}

static int check_munge(struct request *request)
{
    const struct settings *settings = request->server->settings;
    const char *socket = settings_text(settings, "munge-socket");
    munge_ctx_t context = munge_ctx_create();
    if (context && socket)
        munge_ctx_set(context, MUNGE_OPT_SOCKET, socket);
    void *payload = NULL;
    int length = 0;
    uid_t uid;
    munge_err_t code =
        munge_decode(authorization(request, "Munge"), context, &payload, &length, &uid, NULL);
    bool ours = length == (int)strlen(MUNGE_PAYLOAD) && memcmp(payload, MUNGE_PAYLOAD, length) == 0;
    free(payload);
    if (context)
        munge_ctx_destroy(context);
    if (code != EMUNGE_SUCCESS)
        return request_refuse(request, STATUS_UNAUTHORIZED, "%s: %s",
                              code == EMUNGE_SOCKET ? "the server cannot reach munged"
                                                    : "MUNGE refuses the credential",
                              munge_strerror(code));
    if (!ours)
        return request_refuse(request, STATUS_UNAUTHORIZED,
                              "the MUNGE credential's payload must be \"" MUNGE_PAYLOAD "\"");
    struct caller *caller = &request->caller;
    const char *agent = settings_text(settings, "agent-user");
    name_user(uid, caller->user);
    caller->role = access_role_of(request->server->access, caller->user);
    if (caller->role < ROLE_AGENT && (uid == 0 || (agent && strcmp(agent, caller->user) == 0)))
        caller->role = ROLE_AGENT;
    return proceed(request);
}

static int check_proxy(struct request *request, const char *user)
{
    const char *given = request_header(request, "Sonde-Proxy-Secret");
    if (!given || !secrets_equal(given, settings_text(request->server->settings, "proxy-secret")))
        return request_refuse(request, STATUS_UNAUTHORIZED, "the proxy's secret is wrong");
    if (access_check_name(user, &request->problem) != 0)
        return STATUS_UNAUTHORIZED;
    snprintf(request->caller.user, sizeof request->caller.user, "%s", user);
    request->caller.role = access_role_of(request->server->access, user);
    return credentials_from_page(request) ? proceed(request) : STATUS_FORBIDDEN;
}

int credentials_check(struct request *request, request_handler *admitted)
{
    request->admitted = admitted;
    if (authorization(request, "Munge"))
        return request_defer(request, LANE_MUNGE, check_munge);
    const char *header = settings_text(request->server->settings, "proxy-header");
    const char *user = header ? request_header(request, header) : NULL;
    if (user && !authorization(request, "Bearer"))
        return check_proxy(request, user);
    return check_secret(request);
}
