/* How a sender proves who it is: a token, a token's file, or else MUNGE. */
#include "client/credential.h"

#include "base/line_reader.h"
#include "base/memory.h"
#include "client/library.h"

#include <stdlib.h>
#include <string.h>

#if SONDE_HAVE_SENDING_MUNGE
#include <munge.h>

#define MUNGE_PAYLOAD "sonde"

struct munge_functions {
    __typeof__(munge_ctx_create) *ctx_create;
    __typeof__(munge_ctx_destroy) *ctx_destroy;
    __typeof__(munge_ctx_set) *ctx_set;
    __typeof__(munge_ctx_strerror) *ctx_strerror;
    __typeof__(munge_encode) *encode;
};

#define FUNCTION(name) "munge_" #name, offsetof(struct munge_functions, name)

static char *munge_header(const char *socket, struct error *err)
{
    static const char *const files[] = {"libmunge.so.2", NULL};
    static const struct library_function functions[] = {
        {FUNCTION(ctx_create)},   {FUNCTION(ctx_destroy)}, {FUNCTION(ctx_set)},
        {FUNCTION(ctx_strerror)}, {FUNCTION(encode)},      {0},
    };
    struct munge_functions munge;
    if (library_open(files, functions, &munge, err) != 0)
        return NULL;
    munge_ctx_t context = munge.ctx_create();
    if (!context) {
        error_set(err, "out of memory");
        return NULL;
    }
    char *sealed = NULL, *header = NULL;
    if ((!socket || munge.ctx_set(context, MUNGE_OPT_SOCKET, socket) == EMUNGE_SUCCESS) &&
        munge.encode(&sealed, context, MUNGE_PAYLOAD, sizeof MUNGE_PAYLOAD - 1) == EMUNGE_SUCCESS)
        header = xformat("Authorization: Munge %.*s", (int)strcspn(sealed, "\r\n"), sealed);
    else
        error_set(err, "%s", munge.ctx_strerror(context) ? munge.ctx_strerror(context) : "failed");
    free(sealed);
    munge.ctx_destroy(context);
    return header;
}
#else
static char *munge_header(const char *socket, struct error *err)
{
    (void)socket;
    error_set(err, "this Sonde was built without it (libmunge-dev)");
    return NULL;
}
#endif

struct credential {
    char *token, *token_file, *munge_socket; /* each may be NULL */
};

static char *copy_setting(const struct settings *settings, const char *name)
{
    const char *value = settings_text(settings, name);
    return value && *value ? xstrdup(value) : NULL;
}

struct credential *credential_create(const struct settings *settings)
{
    struct credential *credential = xcalloc(1, sizeof *credential);
    credential->token = copy_setting(settings, "token");
    credential->token_file = copy_setting(settings, "token-file");
    credential->munge_socket = copy_setting(settings, "munge-socket");
    return credential;
}

void credential_destroy(struct credential *credential)
{
    if (!credential)
        return;
    free(credential->token);
    free(credential->token_file);
    free(credential->munge_socket);
    free(credential);
}

static char *bearer_header(char *text, const char *source, struct error *err)
{
    const char *token = line_trim(text);
    for (const unsigned char *at = (const unsigned char *)token; *at; at++) {
        if (*at < ' ' || *at == 0x7f) {
            error_set(err, "the token in %s holds a control character", source);
            return NULL;
        }
    }
    return xformat("Authorization: Bearer %s", token);
}

static char *file_header(const char *path, struct error *err)
{
    struct line_reader *reader = line_reader_open(path, err);
    if (!reader)
        return NULL;
    struct line line;
    int got;
    while ((got = line_reader_next(reader, &line, err)) > 0 && !*line_trim(line.text))
        continue;
    char *header = got > 0 ? bearer_header(line.text, path, err) : NULL;
    if (got == 0)
        error_set(err, "%s holds no token", path);
    line_reader_close(reader);
    return header;
}

char *credential_header(struct credential *credential, struct error *err)
{
    if (credential->token)
        return bearer_header(credential->token, "SONDE_TOKEN", err);
    if (credential->token_file)
        return file_header(credential->token_file, err);
    char *header = munge_header(credential->munge_socket, err);
    if (!header)
        error_prefix(err, "no credential for the server: SONDE_TOKEN is not set, and MUNGE failed");
    return header;
}
