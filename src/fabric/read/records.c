/* ibnetdiscover's default form: a record for each node, with a line for each linked port. */
#include "base/memory.h"
#include "fabric/read/listing.h"
#include "fabric/read/scan.h"

#include <string.h>

/* As in "S-0002c9020040f160", with its quotes. */
static bool scan_node(char **at, struct fabric_end *end)
{
    if (scan_word(at, "\"S-"))
        end->kind = FABRIC_SWITCH;
    else if (scan_word(at, "\"H-"))
        end->kind = FABRIC_ADAPTER;
    else if (scan_word(at, "\"R-"))
        end->kind = FABRIC_ROUTER;
    else
        return false;
    return scan_hexadecimal(at, &end->guid) && scan_word(at, "\"");
}

/* "[3]", then perhaps "[ext 7]" and "(PORT GUID)". */
static bool scan_port(char **at, struct fabric_end *end)
{
    uint64_t number, outer;
    if (!scan_word(at, "[") || !scan_decimal(at, UINT8_MAX, &number) || !scan_word(at, "]"))
        return false;
    end->port = (uint8_t)number;
    if (scan_word(at, "[ext") && !(scan_decimal(at, UINT16_MAX, &outer) && scan_word(at, "]")))
        return false;
    return !scan_word(at, "(") || (scan_hexadecimal(at, &end->port_guid) && scan_word(at, ")"));
}

/* "lid 12", then perhaps "lmc 0". */
static bool scan_lid(char **at, struct fabric_end *end)
{
    uint64_t lid, lmc = 0;
    if (!scan_word(at, "lid") || !scan_decimal(at, UINT16_MAX, &lid) ||
        (scan_word(at, "lmc") && !scan_decimal(at, 7, &lmc)))
        return false;
    end->lid = (uint16_t)lid;
    end->lmc = (uint8_t)lmc;
    return true;
}

static int read_node(struct listing *listing, enum fabric_kind kind, char *at, struct error *err)
{
    struct fabric_end node = {0};
    uint64_t ports;
    bool whole = scan_decimal(&at, UINT8_MAX, &ports) && scan_node(&at, &node) &&
                 node.kind == kind && scan_word(&at, "#") &&
                 (node.description = scan_quoted(&at, '"'));
    if (whole && kind == FABRIC_SWITCH)
        whole = (scan_word(&at, "enhanced") || scan_word(&at, "base")) &&
                scan_word(&at, "port 0") && scan_lid(&at, &node);
    if (!whole)
        return error_set(err, "this node's line is cut or malformed; expected %s",
                         kind == FABRIC_SWITCH
                             ? "Switch PORTS \"S-GUID\" # \"NAME\" base port 0 lid LID"
                             : "Ca PORTS \"H-GUID\" # \"NAME\"");
    bool added;
    index_add(&listing->listed, node.guid, 0, &added);
    if (!added)
        return error_set(err, "%s is listed twice", fabric_guid_text(node.guid).text);
    node.port_count = (uint8_t)ports;
    listing->node = (struct fabric_end){.guid = node.guid, .kind = kind};
    listing->in_node = true;
    listing->open_line = 0;
    return fabric_builder_add(listing->builder, &node, err);
}

static int read_link(struct listing *listing, char *at, struct error *err)
{
    if (!listing->in_node)
        return error_set(err, "a port comes before its node");
    struct fabric_end own = listing->node, peer = {0};
    if (!scan_port(&at, &own) || !scan_node(&at, &peer) || !scan_port(&at, &peer) ||
        !scan_word(&at, "#") || (own.kind != FABRIC_SWITCH && !scan_lid(&at, &own)) ||
        !scan_quoted(&at, '"') || !scan_lid(&at, &peer) || !scan_rate(&at, &own.rate))
        return error_set(err, "this port's line is cut or malformed; expected [PORT] "
                              "\"S-GUID\"[PORT] # \"NAME\" lid LID 4xEDR");
    return listing_add_port(listing, &own, &peer, err);
}

int listing_read_record_line(struct listing *listing, char *line, struct error *err)
{
    static const struct {
        const char *word;
        enum fabric_kind kind;
    } kinds[] = {{"Switch", FABRIC_SWITCH},
                 {"Ca", FABRIC_ADAPTER},
                 {"Hca", FABRIC_ADAPTER},
                 {"Rt", FABRIC_ROUTER}};
    if (*line == '[')
        return read_link(listing, line, err);
    size_t length = strcspn(line, " \t=");
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (length == strlen(kinds[i].word) && scan_word(&line, kinds[i].word))
            return read_node(listing, kinds[i].kind, line, err);
    listing->in_node = false;
    if (strncmp(line + length, "=0x", 3) == 0) {
        listing->open_line = listing->open_line ? listing->open_line : listing->line;
        return 0;
    }
    /* The headings of --grouping. */
    if (scan_word(&line, "Chassis ") || scan_word(&line, "Non-Chassis Nodes") ||
        scan_word(&line, "Hostname:"))
        return 0;
    return error_set(err, "this line is cut, or is not from ibnetdiscover: %.60s", line);
}
