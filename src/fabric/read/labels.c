/* Reads the node-name map of the InfiniBand tools and of opensm. */
#include "fabric/read.h"
#include "fabric/read/scan.h"

#include <string.h>

/* The tools also take a name without quotes, which ends at a comment. */
static char *scan_label(char *at)
{
    if (scan_word(&at, "\u201c"))
        return NULL;
    if (!scan_word(&at, "\"")) {
        at[strcspn(at, "#")] = '\0';
        return line_trim(at);
    }
    char *end = strchr(at, '"');
    if (!end)
        return NULL;
    *end = '\0';
    return at;
}

/* A topology from `ibnetdiscover -p` knows an adapter by its port's GUID, and one map may serve
 * several subnets, so a GUID that is not there is no error. */
int fabric_read_labels(struct fabric *fabric, const char *path, struct error *err)
{
    struct line_reader *reader = line_reader_open(path, err);
    if (!reader)
        return -1;
    struct line line;
    int status;
    while ((status = line_reader_next(reader, &line, err)) > 0) {
        char *at = line_trim(line.text), *label = NULL;
        uint64_t guid;
        if (!*at || *at == '#')
            continue;
        const char *damage = scan_damage(at);
        if (strncasecmp(at, "0x", 2) == 0 && scan_hexadecimal(&at, &guid) && strspn(at, " \t"))
            label = scan_label(at);
        if (!label || !*label) {
            status = line_reader_fail(reader, err, "expected 0xGUID \"NAME\"%s", damage);
            break;
        }
        if (strlen(label) > FABRIC_MOST_NAME_BYTES) {
            status = line_reader_fail(reader, err, "a node's name has at most %d bytes",
                                      FABRIC_MOST_NAME_BYTES);
            break;
        }
        fabric_set_label(fabric, guid, label);
    }
    line_reader_close(reader);
    fabric_find_hosts(fabric);
    return status;
}
