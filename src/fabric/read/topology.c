/* Reads either form of ibnetdiscover's output, and checks that it is whole. */
#include "fabric/read.h"
#include "fabric/read/listing.h"
#include "fabric/read/scan.h"

#include <stdlib.h>

int listing_add_port(struct listing *listing, const struct fabric_end *own,
                     const struct fabric_end *peer, struct error *err)
{
    bool added;
    index_add(&listing->listed, own->guid, own->port, &added);
    if (!added && own->port)
        return error_set(err, "port %d of %s is listed twice", own->port,
                         fabric_guid_text(own->guid).text);
    if (!peer)
        return fabric_builder_add(listing->builder, own, err);
    VEC_PUSH(&listing->links,
             (struct listed_link){own->guid, peer->guid, own->port, peer->port, listing->line});
    return fabric_builder_link(listing->builder, own, peer, err);
}

static int read_lines(struct listing *listing, struct line_reader *reader, struct error *err)
{
    int (*read_line)(struct listing *, char *, struct error *) = NULL;
    struct line line;
    int status;
    while ((status = line_reader_next(reader, &line, err)) > 0) {
        char *text = line_trim(line.text), *rest = text;
        listing->line = line.number;
        if (scan_word(&rest, "# Initiated from node") && scan_hexadecimal(&rest, &listing->origin))
            listing->origin_line = line.number;
        if (scan_is_chatter(text))
            continue;
        if (!read_line)
            read_line =
                listing_is_port_line(text) ? listing_read_port_line : listing_read_record_line;
        const char *damage = scan_damage(text);
        struct error why;
        if (read_line(listing, text, &why) < 0)
            return line_reader_fail(reader, err, "%s%s", why.text, damage);
    }
    return status;
}

static bool is_listed(const struct listing *listing, uint64_t guid, uint8_t port)
{
    return index_find(&listing->listed, guid, port) != INDEX_NONE;
}

/* The tool gives every link from both ends. Only lines that somebody picked out of the form of -p,
 * where each says all of its link, may give one end. */
static int check_links(const struct listing *listing, const char *name, struct fabric *fabric,
                       struct error *err)
{
    struct index linked = {0};
    VEC_FOR (link, &listing->links)
        index_add(&linked, link->guid, link->port, NULL);
    bool excerpt = listing->has_picked && !listing->has_whole;
    int status = 0;
    VEC_FOR (link, &listing->links) {
        if (status < 0 || index_find(&linked, link->peer_guid, link->peer_port) != INDEX_NONE)
            continue;
        bool unlinked = is_listed(listing, link->peer_guid, link->peer_port);
        if (excerpt && !unlinked)
            fabric->half_links++;
        else
            status = error_set(err, "%s:%zu: this link leads to port %d of %s, which %s", name,
                               link->line, link->peer_port, fabric_guid_text(link->peer_guid).text,
                               unlinked ? "is listed without a link"
                                        : "is not listed: the file is cut or inconsistent");
    }
    index_clear(&linked);
    return status;
}

static int check_whole(const struct listing *listing, const char *name, struct fabric *fabric,
                       struct error *err)
{
    if (listing->open_line)
        return error_set(err, "%s:%zu: the file is cut: no node follows this line", name,
                         listing->open_line);
    if (!fabric->nodes.count)
        return error_set(err,
                         "%s:%zu: the file ends without a node; it should be the output of "
                         "ibnetdiscover",
                         name, listing->line ? listing->line : 1);
    if (check_links(listing, name, fabric, err) < 0)
        return -1;
    if (!listing->has_picked && listing->run > 1 && listing->previous.port > 1)
        return error_set(err, "%s:%zu: the file is cut: this switch's lower ports are missing",
                         name, listing->line);
    if (listing->origin_line && listing->in_node && !is_listed(listing, listing->origin, 0))
        return error_set(err,
                         "%s:%zu: the file is cut: the node that this line names is not listed",
                         name, listing->origin_line);
    return 0;
}

struct fabric *fabric_read(const char *path, struct error *err)
{
    struct line_reader *reader = line_reader_open(path, err);
    if (!reader)
        return NULL;
    struct listing listing = {.builder = fabric_builder_create()};
    struct fabric *fabric = NULL;
    if (read_lines(&listing, reader, err) < 0)
        fabric_builder_destroy(listing.builder);
    else
        fabric = fabric_builder_finish(listing.builder);
    if (fabric && check_whole(&listing, line_reader_name(reader), fabric, err) < 0) {
        fabric_destroy(fabric);
        fabric = NULL;
    }
    index_clear(&listing.listed);
    free(listing.links.items);
    line_reader_close(reader);
    return fabric;
}
