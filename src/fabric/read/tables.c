/* Reads the unicast forwarding tables that ibroute and dump_fts print. */
#include "base/limits.h"
#include "base/memory.h"
#include "fabric/builder.h"
#include "fabric/read.h"
#include "fabric/read/scan.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    PEEK_BYTES = 4096
};

static const char heading[] = "Unicast lids";

struct tables {
    struct fabric *fabric;
    uint64_t *lid_guids; /* by LID: an adapter port's GUID, or 0 */
    size_t read;

    /* The table at hand. */
    struct fabric_node *node;
    bool in_multicast;
    uint64_t top, next_lid, rows;
    uint8_t ports[LIMIT_SUBNET_LIDS + 1];
};

/* `announced`: the tool has said that the table ends here. */
static int end_table(struct tables *tables, bool announced, struct error *err)
{
    struct fabric_node *node = tables->node;
    tables->node = NULL;
    tables->in_multicast = false;
    if (!node)
        return 0;
    if (!announced && tables->next_lid <= tables->top)
        return error_set(err, "the table of %s is cut: it should go on to LID 0x%x",
                         fabric_guid_text(node->guid).text, (unsigned)tables->top);
    fabric_set_table(node, tables->ports, (uint32_t)tables->top + 1);
    tables->read++;
    return 0;
}

/* "[0x0-0x132] of switch Lid 1 guid 0x00066a02e8001310 (NAME):" */
static int begin_table(struct tables *tables, char *at, struct error *err)
{
    uint64_t first, guid;
    if (!scan_word(&at, "[") || !scan_hexadecimal(&at, &first) || !scan_word(&at, "-") ||
        !scan_hexadecimal(&at, &tables->top) || !(at = strstr(at, " guid ")) ||
        !scan_word(&at, "guid") || !scan_hexadecimal(&at, &guid) || !scan_word(&at, "("))
        return error_set(err, "this table's heading is cut or malformed");
    if (tables->top > LIMIT_SUBNET_LIDS)
        return error_set(err, "a subnet has at most %d LIDs", LIMIT_SUBNET_LIDS);
    uint32_t node = fabric_node_by_guid(tables->fabric, guid);
    if (node == INDEX_NONE || tables->fabric->nodes.items[node].kind != FABRIC_SWITCH)
        return error_set(err, "the topology has no switch %s", fabric_guid_text(guid).text);
    tables->node = &tables->fabric->nodes.items[node];
    tables->next_lid = first;
    tables->rows = 0;
    memset(tables->ports, FABRIC_NO_ROUTE, tables->top + 1);
    return 0;
}

/* "0x0002 019", and perhaps ": (Channel Adapter portguid 0x...: 'NAME')". */
static int read_row(struct tables *tables, char *at, struct error *err)
{
    uint64_t lid, port, guid;
    if (!scan_hexadecimal(&at, &lid) || strspn(at + strspn(at, " \t"), "0123456789") != 3 ||
        !scan_decimal(&at, UINT8_MAX, &port))
        return error_set(err,
                         "this row is cut or malformed; expected 0xLID and a port of 3 digits");
    if (lid < tables->next_lid || lid > tables->top)
        return error_set(err, "LID 0x%llx is out of order, or outside the table",
                         (unsigned long long)lid);
    if (port != FABRIC_NO_ROUTE && port > tables->node->port_count)
        return error_set(err, "%s has no port %d in the topology",
                         fabric_guid_text(tables->node->guid).text, (int)port);
    if (tables->lid_guids[lid] && (at = strstr(at, "portguid ")) && scan_word(&at, "portguid") &&
        scan_hexadecimal(&at, &guid) && guid != tables->lid_guids[lid])
        return error_set(err, "LID %d is %s here, but %s in the topology: take both at one time",
                         (int)lid, fabric_guid_text(guid).text,
                         fabric_guid_text(tables->lid_guids[lid]).text);
    tables->ports[lid] = (uint8_t)port;
    tables->next_lid = lid + 1;
    tables->rows++;
    return 0;
}

static int read_line(struct tables *tables, char *line, struct error *err)
{
    uint64_t count;
    if (tables->node && line[0] == '0' && line[1] == 'x')
        return read_row(tables, line, err);
    if (scan_word(&line, heading))
        return end_table(tables, false, err) < 0 ? -1 : begin_table(tables, line, err);
    if (scan_word(&line, "Multicast mlids")) {
        int status = end_table(tables, false, err);
        tables->in_multicast = true;
        return status;
    }
    if (tables->in_multicast || scan_is_chatter(line))
        return 0;
    /* Some releases of ibroute ask for a block past the table's end, and fail after its last row.
     */
    if (strstr(line, "iberror:"))
        return end_table(tables, false, err);
    if (tables->node && (scan_word(&line, "Lid") || scan_word(&line, "Port")))
        return 0;
    if (!tables->node || !strstr(line, "lids dumped") || !scan_decimal(&line, UINT32_MAX, &count))
        return error_set(err, "this line is cut, or is not from ibroute or dump_fts: %.60s", line);
    if (count != tables->rows)
        return error_set(err, "the table should have %d rows, but has %d", (int)count,
                         (int)tables->rows);
    return end_table(tables, true, err);
}

static int read_lines(struct tables *tables, struct line_reader *reader, struct error *err)
{
    struct line line;
    struct error why;
    int more;
    while ((more = line_reader_next(reader, &line, err)) > 0) {
        const char *damage = scan_damage(line.text);
        if (read_line(tables, line_trim(line.text), &why) < 0)
            return line_reader_fail(reader, err, "%s%s", why.text, damage);
    }
    if (more == 0 && end_table(tables, false, &why) < 0)
        return line_reader_fail(reader, err, "%s", why.text);
    return more;
}

/* A folder may hold other files too, such as the topology. */
static int read_file(struct tables *tables, const char *path, bool in_folder, struct error *err)
{
    struct stat about;
    if (in_folder && (stat(path, &about) != 0 || !S_ISREG(about.st_mode)))
        return 0;
    struct line_reader *reader = line_reader_open(path, err);
    if (!reader)
        return -1;
    size_t length = 0;
    const char *start = in_folder ? line_reader_peek(reader, PEEK_BYTES, &length, NULL) : NULL;
    bool wanted = !in_folder || (start && memmem(start, length, heading, strlen(heading)));
    int status = wanted ? read_lines(tables, reader, err) : 0;
    line_reader_close(reader);
    return status;
}

static int read_folder(struct tables *tables, const char *path, struct error *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort), status = 0;
    if (count < 0)
        return error_system(err, errno, "cannot read %s", path);
    for (int i = 0; i < count; i++) {
        char *file = xformat("%s/%s", path, entries[i]->d_name);
        if (status == 0 && entries[i]->d_name[0] != '.')
            status = read_file(tables, file, true, err);
        free(file);
        free(entries[i]);
    }
    free((void *)entries);
    return status;
}

int fabric_read_tables(struct fabric *fabric, const char *path, struct error *err)
{
    struct tables *tables = xcalloc(1, sizeof *tables);
    tables->fabric = fabric;
    tables->lid_guids = xcalloc(LIMIT_SUBNET_LIDS + 1, sizeof *tables->lid_guids);
    VEC_FOR (port, &fabric->ports)
        if (port->lid)
            tables->lid_guids[port->lid] = port->guid;
    struct stat about;
    bool folder = strcmp(path, "-") != 0 && stat(path, &about) == 0 && S_ISDIR(about.st_mode);
    int status = folder ? read_folder(tables, path, err) : read_file(tables, path, false, err);
    if (status == 0 && !tables->read)
        status = error_set(err, "%s holds no unicast table from ibroute or dump_fts", path);
    free(tables->lid_guids);
    free(tables);
    return status;
}
