/* Parsers for diskstats, net/dev, NFS's mountstats and Lustre's stats. */
#include "agent/health/devices.h"

#include "agent/clock.h"
#include "agent/health/infiniband.h"
#include "agent/procfs.h"
#include "base/memory.h"
#include "base/number.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    READ_BYTES = 16384,
    MOST_FILE_BYTES = 16 << 20,
    SECTOR_BYTES = 512,
    LOOK_AGAIN = 8, /* readings between looks for a kind of file system that was not mounted */
};

char *health_read_file(struct buffer *text, const char *root, const char *path)
{
    char whole[PATH_MAX];
    snprintf(whole, sizeof whole, "%s/%s", root, path);
    text->length = 0;
    int fd = open(whole, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    for (ssize_t got; fd >= 0 && text->length < MOST_FILE_BYTES &&
                      (got = read(fd, buffer_reserve(text, READ_BYTES), READ_BYTES)) > 0;)
        text->length += (size_t)got;
    if (fd >= 0)
        close(fd);
    *buffer_reserve(text, 1) = '\0';
    return text->data;
}

size_t health_read_numbers(const char *text, int64_t *numbers, size_t most)
{
    size_t count = 0;
    for (uint64_t value; text && count < most; numbers[count++] = (int64_t)value) {
        text += strspn(text, " \t");
        if (!number_take_digits(&text, INT64_MAX, &value))
            break;
    }
    for (size_t i = count; i < most; i++)
        numbers[i] = -1;
    return count;
}

int64_t health_scale(int64_t count, int64_t unit)
{
    /* Wrapping keeps the increases right on a node whose sums have grown past 292 years. */
    return count < 0 ? -1 : (int64_t)((uint64_t)count * (uint64_t)unit & INT64_MAX);
}

int64_t health_add(int64_t sum, int64_t more)
{
    if (sum < 0 || more < 0)
        return sum < 0 ? more : sum;
    return (int64_t)(((uint64_t)sum + (uint64_t)more) & INT64_MAX);
}

struct health_device_row *device_reader_add(struct device_reader *reader, uint32_t kind,
                                            const char *name)
{
    VEC_PUSH(&reader->rows, (struct health_device_row){0, kind, names_keep(&reader->names, name),
                                                       -1, -1, -1, -1, -1, -1});
    return &reader->rows.items[reader->rows.count - 1];
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Partitions and stacked devices repeat a disk's traffic, and memory is no disk. */
static bool looks_like_whole_disk(const struct device_reader *reader, const char *name)
{
    static const char *const others[] = {"loop", "ram", "zram", "dm-", "md"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (starts_with(name, others[i]))
            return false;
    /* A partition follows its disk, and adds digits to its name, after a "p" if that ends in one.
     */
    const char *disk = reader->rows.count ? reader->rows.items[reader->rows.count - 1].name : "";
    if (!disk[0] || !starts_with(name, disk))
        return true;
    const char *rest = name + strlen(disk);
    if (strchr("0123456789", rest[-1]) && *rest++ != 'p')
        return true;
    return !*rest || rest[strspn(rest, "0123456789")];
}

/* The fields are those of the kernel's admin-guide/iostats. */
static void read_disks(struct device_reader *reader)
{
    enum {
        READS,
        SECTORS_READ = 2,
        READ_MS,
        WRITES,
        SECTORS_WRITTEN = 6,
        WRITE_MS,
        BUSY_MS = 9,
        FIELDS
    };
    char *rest = health_read_file(&reader->text, reader->root, "proc/diskstats");
    for (char *line; (line = strsep(&rest, "\n"));) {
        char name[64];
        int end = 0;
        int64_t fields[FIELDS];
        if (sscanf(line, "%*s %*s %63s%n", name, &end) != 1 ||
            !looks_like_whole_disk(reader, name) ||
            health_read_numbers(line + end, fields, FIELDS) != FIELDS)
            continue;
        struct health_device_row *row = device_reader_add(reader, HEALTH_DISK, name);
        row->read_bytes = health_scale(fields[SECTORS_READ], SECTOR_BYTES);
        row->written_bytes = health_scale(fields[SECTORS_WRITTEN], SECTOR_BYTES);
        row->operations = health_add(fields[READS], fields[WRITES]);
        row->wait_ns = health_scale(health_add(fields[READ_MS], fields[WRITE_MS]), MILLISECOND);
        row->busy_ns = health_scale(fields[BUSY_MS], MILLISECOND);
    }
}

/* Bonds, bridges and VLANs repeat the traffic of the interfaces below them. */
static enum interface_kind kind_of(const struct device_reader *reader, const char *name)
{
    char text[512];
    procfs_read(text, sizeof text, reader->root, "sys/class/net/%s/uevent", name);
    const char *type = procfs_field(text, "DEVTYPE=");
    if (type &&
        (starts_with(type, "bond") || starts_with(type, "bridge") || starts_with(type, "vlan")))
        return INTERFACE_STACKED;
    int64_t hardware;
    procfs_read(text, sizeof text, reader->root, "sys/class/net/%s/type", name);
    health_read_numbers(text, &hardware, 1);
    return hardware == ARPHRD_INFINIBAND ? INTERFACE_OVER_INFINIBAND : INTERFACE_PLAIN;
}

static void read_interfaces(struct device_reader *reader, bool has_infiniband)
{
    enum {
        BYTES,
        PACKETS,
        ERRORS,
        DROPS,
        SENT = 8,
        FIELDS = 12
    };
    char *rest = health_read_file(&reader->text, reader->root, "proc/net/dev");
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, ":");
        name += strspn(name, " ");
        int64_t fields[FIELDS];
        if (health_read_numbers(line, fields, FIELDS) != FIELDS || strcmp(name, "lo") == 0)
            continue;
        uint32_t id = names_add(&reader->names, name);
        VEC_EXTEND(&reader->interfaces, id + 1);
        enum interface_kind *kind = &reader->interfaces.items[id];
        if (*kind == INTERFACE_UNKNOWN)
            *kind = kind_of(reader, name);
        if (*kind == INTERFACE_STACKED || (*kind == INTERFACE_OVER_INFINIBAND && has_infiniband))
            continue;
        struct health_device_row *row = device_reader_add(reader, HEALTH_NETWORK, name);
        row->read_bytes = fields[BYTES];
        row->written_bytes = fields[SENT + BYTES];
        row->operations = health_add(fields[PACKETS], fields[SENT + PACKETS]);
        row->errors = health_add(health_add(fields[ERRORS], fields[DROPS]),
                                 health_add(fields[SENT + ERRORS], fields[SENT + DROPS]));
    }
}

/* A line of one NFS procedure, after its "NAME:". */
static void add_procedure(struct health_device_row *row, const char *numbers)
{
    enum {
        REQUESTS,
        TRANSMISSIONS,
        EXECUTE_MS = 7,
        FIELDS
    };
    int64_t fields[FIELDS];
    if (health_read_numbers(numbers, fields, FIELDS) != FIELDS)
        return;
    int64_t repeats = fields[TRANSMISSIONS] - fields[REQUESTS];
    row->operations = health_add(row->operations, fields[REQUESTS]);
    row->errors = health_add(row->errors, repeats > 0 ? repeats : 0);
    row->wait_ns = health_add(row->wait_ns, health_scale(fields[EXECUTE_MS], MILLISECOND));
}

/* Mounts that share a superblock show the very same counters, which must count once. */
static void drop_repeated_mount(struct device_reader *reader)
{
    const struct health_device_row *last = &reader->rows.items[reader->rows.count - 1];
    for (const struct health_device_row *row = reader->rows.items; row < last; row++) {
        if (row->kind == HEALTH_NFS && row->operations == last->operations &&
            row->wait_ns == last->wait_ns && row->read_bytes == last->read_bytes &&
            row->written_bytes == last->written_bytes) {
            reader->rows.count--;
            return;
        }
    }
}

static struct health_device_row *begin_mount(struct device_reader *reader, char *line)
{
    char *mount = strstr(line, " mounted on "), *type = strstr(line, " with fstype ");
    if (!mount || !type || type < mount + strlen(" mounted on "))
        return NULL;
    *type = '\0';
    type += strlen(" with fstype ");
    reader->has_lustre |= starts_with(type, "lustre");
    if (!starts_with(type, "nfs ") && !starts_with(type, "nfs4 "))
        return NULL;
    reader->has_nfs = true;
    return device_reader_add(reader, HEALTH_NFS, mount + strlen(" mounted on "));
}

/* The kernel prints this from memory: a server that is down cannot block it. */
static void read_mounts(struct device_reader *reader)
{
    enum {
        SERVER_READ = 4,
        SERVER_WRITTEN,
        FIELDS
    };
    char *rest = health_read_file(&reader->text, reader->root, "proc/self/mountstats");
    struct health_device_row *row = NULL;
    bool in_procedures = false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, " \t");
        if (starts_with(line, "device ") || starts_with(line, "no device ")) {
            if (row)
                drop_repeated_mount(reader);
            row = begin_mount(reader, line);
            in_procedures = false;
        } else if (row && starts_with(line, "bytes:")) {
            int64_t fields[FIELDS];
            health_read_numbers(line + strlen("bytes:"), fields, FIELDS);
            row->read_bytes = fields[SERVER_READ];
            row->written_bytes = fields[SERVER_WRITTEN];
        } else if (row && in_procedures && strchr(line, ':')) {
            add_procedure(row, strchr(line, ':') + 1);
        } else {
            in_procedures |= starts_with(line, "per-op statistics");
        }
    }
    if (row)
        drop_repeated_mount(reader);
}

struct lustre_counter {
    int64_t samples, sum;
};

/* "NAME 12 samples [UNIT] MIN MAX SUM". Lustre leaves out a counter that is still zero. */
static struct lustre_counter lustre_counter(const char *text, const char *key)
{
    const char *line = procfs_field(text, key);
    const char *unit_end = line ? line + strcspn(line, "]\n") : "";
    int64_t samples, range[3];
    if (*unit_end != ']' || !health_read_numbers(line, &samples, 1) ||
        health_read_numbers(unit_end + 1, range, 3) != 3)
        return (struct lustre_counter){0, 0};
    return (struct lustre_counter){samples, range[2]};
}

/* The folder of `path` is FS-ADDRESS for a mount, or FS-OST0000-osc-ADDRESS for a server. */
static struct health_device_row *lustre_row(struct device_reader *reader, const char *path,
                                            bool is_mount)
{
    char *folder = xstrndup(path, (size_t)(strrchr(path, '/') - path));
    char *name = strrchr(folder, '/') + 1;
    for (int parts = is_mount ? 1 : 3; parts > 0 && strrchr(name, '-'); parts--)
        *strrchr(name, '-') = '\0';
    const char *kept = names_keep(&reader->names, name);
    free(folder);
    VEC_FOR (row, &reader->rows)
        if (row->kind == HEALTH_LUSTRE && row->name == kept)
            return row;
    return device_reader_add(reader, HEALTH_LUSTRE, kept);
}

static void read_lustre_file(struct device_reader *reader, const char *path, bool is_mount)
{
    const char *text = health_read_file(&reader->text, "", path);
    if (!text[0])
        return;
    struct health_device_row *row = lustre_row(reader, path, is_mount);
    reader->lacks_lustre = false;
    if (is_mount) {
        row->read_bytes = health_add(row->read_bytes, lustre_counter(text, "read_bytes ").sum);
        row->written_bytes =
            health_add(row->written_bytes, lustre_counter(text, "write_bytes ").sum);
    } else {
        struct lustre_counter waits = lustre_counter(text, "req_waittime ");
        row->operations = health_add(row->operations, waits.samples);
        row->wait_ns = health_add(row->wait_ns, health_scale(waits.sum, 1000));
    }
}

/* Releases differ in which of these files they keep in proc, and which in debugfs. */
static void read_lustre(struct device_reader *reader)
{
    static const char *const places[] = {"proc/fs/lustre", "sys/kernel/debug/lustre"};
    static const char *const clients[] = {"llite", "osc", "mdc"};
    reader->lacks_lustre = reader->has_lustre;
    for (size_t client = 0; client < COUNT_OF(clients); client++) {
        bool found = false;
        for (size_t place = 0; place < COUNT_OF(places) && !found; place++) {
            char *pattern =
                xformat("%s/%s/%s/*/stats", reader->root, places[place], clients[client]);
            glob_t paths = {0};
            found = glob(pattern, 0, NULL, &paths) == 0;
            for (size_t i = 0; found && i < paths.gl_pathc; i++)
                read_lustre_file(reader, paths.gl_pathv[i], client == 0);
            reader->has_lustre |= found;
            globfree(&paths);
            free(pattern);
        }
    }
}

void device_reader_read(struct device_reader *reader)
{
    bool look = reader->readings++ % LOOK_AGAIN == 0;
    reader->rows.count = 0;
    read_disks(reader);
    read_interfaces(reader, infiniband_read(reader, look));
    if (reader->has_nfs || look)
        read_mounts(reader);
    if (reader->has_lustre || look)
        read_lustre(reader);
}

void device_reader_clear(struct device_reader *reader)
{
    free(reader->rows.items);
    free(reader->text.data);
    free(reader->interfaces.items);
    local_ports_clear(&reader->ports);
    names_clear(&reader->names);
}
