/* The form of `ibnetdiscover -p`: a line for each port. It gives adapters their ports' GUIDs. */
#include "fabric/read/listing.h"
#include "fabric/read/scan.h"

#include <string.h>

enum {
    FEWEST_SWITCH_PORTS = 4
};

bool listing_is_port_line(const char *line)
{
    return strcspn(line, " \t") == 2 &&
           (!strncmp(line, "SW", 2) || !strncmp(line, "CA", 2) || !strncmp(line, "RT", 2));
}

/* "SW LID PORT GUID" */
static bool scan_end(char **at, struct fabric_end *end)
{
    if (scan_word(at, "SW"))
        end->kind = FABRIC_SWITCH;
    else if (scan_word(at, "CA"))
        end->kind = FABRIC_ADAPTER;
    else if (scan_word(at, "RT"))
        end->kind = FABRIC_ROUTER;
    else
        return false;
    uint64_t lid, port;
    if (!scan_decimal(at, UINT16_MAX, &lid) || !scan_decimal(at, UINT8_MAX, &port) ||
        !scan_hexadecimal(at, &end->guid))
        return false;
    end->lid = (uint16_t)lid;
    end->port = (uint8_t)port;
    end->port_guid = end->guid;
    return port > 0;
}

/* "( 'NAME' - 'NAME' )" */
static bool scan_names(char *at, struct fabric_end *own, struct fabric_end *peer)
{
    static const char between[] = "' - '";
    char *names = scan_word(&at, "(") ? scan_quoted(&at, '\'') : NULL;
    char *middle = names ? strstr(names, between) : NULL;
    if (!middle || !scan_word(&at, ")"))
        return false;
    *middle = '\0';
    own->description = names;
    peer->description = middle + strlen(between);
    return true;
}

/* The tool prints each switch's ports from its last down to 1. */
static void note_order(struct listing *listing, const struct fabric_end *own)
{
    bool same = own->kind == FABRIC_SWITCH && own->guid == listing->previous.guid;
    bool next = same && own->port + 1 == listing->previous.port;
    listing->run = next ? listing->run + 1 : 1;
    listing->has_whole |= own->port == 1 && listing->run >= FEWEST_SWITCH_PORTS;
    listing->has_picked |= same && !next;
    listing->previous = (struct fabric_end){.guid = own->guid, .port = own->port};
}

int listing_read_port_line(struct listing *listing, char *line, struct error *err)
{
    struct fabric_end own = {0}, peer = {0};
    bool whole = scan_end(&line, &own) && scan_rate(&line, &own.rate);
    bool linked = whole && scan_word(&line, "-");
    if (linked)
        whole = scan_end(&line, &peer) && scan_names(line, &own, &peer);
    else if (whole)
        whole = (own.description = scan_quoted(&line, '\'')) != NULL;
    if (!whole)
        return error_set(err, "this line is cut or malformed; expected SW|CA LID PORT GUID WIDTH "
                              "SPEED, then a peer or none, and names in single quotes");
    if (!linked)
        own.rate = (struct fabric_rate){0};
    note_order(listing, &own);
    return listing_add_port(listing, &own, linked ? &peer : NULL, err);
}
