/* Each wrong password adds to the debt of its user and of its address, which time pays off. */
#include "base/memory.h"
#include "server/access/throttle.h"
#include "server/chore.h"
#include "server/waiting.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUCKETS = 1 << 14
};

/* A burst of wrong passwords, and then one for each `cost`. */
static const struct {
    int burst;
    int64_t cost;
} limits[] = {{5, 10 * SECOND}, {30, SECOND}};

/* Names share buckets, so that memory is fixed, by a hash that nobody else can compute. */
struct throttle {
    uint8_t key[crypto_shorthash_KEYBYTES];
    int64_t paid_by[COUNT_OF(limits)][BUCKETS];
};

static void *create(struct server *server, struct store *store, struct error *err)
{
    (void)server;
    (void)store;
    (void)err;
    struct throttle *throttle = xcalloc(1, sizeof *throttle);
    crypto_shorthash_keygen(throttle->key);
    return throttle;
}

const struct chore chore_throttle = {"limiting logins", create, free};

int throttle_verify(struct request *request, const char *user, const char *password, int wrong)
{
    struct throttle *throttle = chore_state(request->server, &chore_throttle);
    const char *names[COUNT_OF(limits)] = {user, request->peer};
    int64_t *paid_by[COUNT_OF(limits)], now = monitor_clock();
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        uint64_t hash;
        crypto_shorthash((uint8_t *)&hash, (const uint8_t *)names[i], strlen(names[i]),
                         throttle->key);
        paid_by[i] = &throttle->paid_by[i][hash % BUCKETS];
        if (*paid_by[i] - now > (limits[i].burst - 1) * limits[i].cost)
            return request_refuse(request, STATUS_TOO_MANY,
                                  "too many wrong passwords: wait ten seconds");
    }
    if (access_verify(request->server->access, user, password))
        return STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        *paid_by[i] = (*paid_by[i] > now ? *paid_by[i] : now) + limits[i].cost;
    return request_refuse(request, wrong, "the user or the password is wrong");
}
