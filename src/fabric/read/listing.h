/* What the readers of ibnetdiscover's two forms share. */
#ifndef SONDE_FABRIC_READ_LISTING_H
#define SONDE_FABRIC_READ_LISTING_H

#include "base/line_reader.h"
#include "fabric/builder.h"

/* A line that gives a link, from the end that `guid` and `port` name. */
struct listed_link {
    uint64_t guid, peer_guid;
    uint8_t port, peer_port;
    size_t line;
};

struct listing {
    struct fabric_builder *builder;
    size_t line;         /* the one at hand */
    struct index listed; /* GUID and port of each end that has a line of its own */
    VEC(struct listed_link) links;

    /* The default form. */
    struct fabric_end node; /* whose ports follow */
    bool in_node;
    size_t open_line; /* of a "vendid=" that no node has followed yet */
    uint64_t origin;  /* the node that the discovery started from */
    size_t origin_line;

    /* The form of -p. */
    struct fabric_end previous;
    int run;         /* lines of that switch so far, each for the port below the last */
    bool has_whole;  /* some switch has all its ports, as the tool prints them */
    bool has_picked; /* some switch has a choice of them */
};

/* Adds a port's own line. `peer` is NULL for a port without a link. */
int listing_add_port(struct listing *listing, const struct fabric_end *own,
                     const struct fabric_end *peer, struct error *err);

/* Each takes one trimmed line. The message of a failure lacks the file and line. */
int listing_read_record_line(struct listing *listing, char *line, struct error *err);
int listing_read_port_line(struct listing *listing, char *line, struct error *err);

/* Whether a line starts as those of -p do. */
bool listing_is_port_line(const char *line);

#endif
