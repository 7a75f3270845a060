/* Loading the fabric that the options name, and printing. */
#include "cli/fabric/actions.h"

#include "base/text.h"
#include "fabric/read.h"

#include <unistd.h>

/* This node's own map is for its own fabric, and one that is faulty stops nothing. */
static int add_labels(const struct settings *settings, struct fabric *fabric, struct error *err)
{
    const char *given = settings_text(settings, "names");
    if (given)
        return fabric_read_labels(fabric, given, err);
    static const char *const places[] = {"/etc/infiniband-diags/ib-node-name-map",
                                         "/etc/rdma/ib-node-name-map",
                                         "/etc/opensm/ib-node-name-map", NULL};
    const char *const *place = places;
    while (*place && access(*place, R_OK) != 0)
        place++;
    struct error why;
    if (*place && !settings_given(settings, "from") && fabric_read_labels(fabric, *place, &why) < 0)
        command_say("warning: %s", why.text);
    return 0;
}

struct fabric *fabric_load(const struct fabric_request *request, struct fabric_live **live,
                           struct error *err)
{
    const struct settings *settings = request->settings;
    const char *path = settings_text(settings, "from");
    struct fabric *fabric = NULL;
    struct fabric_live *poller = NULL;
    if (path)
        fabric = fabric_read(path, err);
    else
        poller = fabric_live_open(&request->live, &fabric, err);
    int status = fabric ? add_labels(settings, fabric, err) : -1;
    for (size_t i = 0; status == 0 && (path = settings_text_at(settings, "tables", i)); i++)
        status = fabric_read_tables(fabric, path, err);
    if (status == 0 && live)
        *live = poller;
    else
        fabric_live_close(poller);
    if (status < 0) {
        fabric_destroy(fabric);
        return NULL;
    }
    VEC_FOR (node, &fabric->nodes)
        node->adaptive = node->kind == FABRIC_SWITCH && settings_switch(settings, "adaptive");
    if (fabric->half_links)
        command_say("warning: %s is an excerpt: it lists %zu link%s from one end only",
                    settings_text(settings, "from"), fabric->half_links,
                    text_plural((double)fabric->half_links));
    return fabric;
}

int fabric_print_json(json_t *document, struct error *err)
{
    int status = json_out_write(document, stdout, err);
    json_decref(document);
    return status;
}

void fabric_print_caveats(unsigned caveats)
{
    for (unsigned flag = 1; flag < CAVEAT_END; flag <<= 1)
        if (caveats & flag)
            text_wrap(stdout, "  - ", fabric_caveat_text(flag), TEXT_COLUMNS);
}
