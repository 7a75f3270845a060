/* Host lists and host files. A list must survive being compressed and expanded again. */
#include "harness.h"

#include "base/hostlist.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HOSTS = 5000 /* more are only slower */
};

static void check_round_trip(const host_list *hosts)
{
    struct buffer list = {0};
    host_list again = {0};
    hostlist_compress((const char *const *)hosts->items, hosts->count, &list);
    REQUIRE(hostlist_expand(buffer_text(&list), &again, NULL) == 0);
    REQUIRE(again.count == hosts->count);
    for (size_t i = 0; i < hosts->count; i++)
        REQUIRE(strcmp(again.items[i], hosts->items[i]) == 0);
    hostlist_clear(&again);
    free(list.data);
}

static bool run(char *text, size_t length)
{
    (void)length;
    host_list hosts = {0};
    bool expands = hostlist_expand(text, &hosts, NULL) == 0, small = hosts.count <= MOST_HOSTS;
    if (expands && small)
        check_round_trip(&hosts);
    hostlist_clear(&hosts);
    return small && fuzz_sonde("place " SEED("matrix", "edges") " --quick --hostfile input "
                                                                "--format openmpi5");
}

const struct fuzz_target fuzz_hosts = {"hosts", run};
