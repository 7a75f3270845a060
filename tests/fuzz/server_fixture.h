/* A server in this process, which listens on loopback. Only for builds with the server. */
#ifndef SONDE_TESTS_FUZZ_SERVER_FIXTURE_H
#define SONDE_TESTS_FUZZ_SERVER_FIXTURE_H

#include "base/buffer.h"

struct test_server;

/* With the data that is in `folder`, which is made if need be. */
struct test_server *test_server_start(const char *folder);
void test_server_stop(struct test_server *server);

/* Asks as the administrator. `line` is "METHOD PATH", where JOB stands for the last job that got
 * frames. `body` may be NULL. Returns the status, or 0 with none; a server's error is a fault. */
long test_server_ask(struct test_server *server, const char *line, const char *headers,
                     const struct buffer *body);

#endif
