/* Reads a node's topology with hwloc, which is opened only here so that `sonde` starts without. */
#include "analysis/placement/topology.h"

#include "base/buffer.h"
#include "base/line_reader.h"
#include "base/memory.h"

#include <stdlib.h>

struct node_topology *topology_assume(int32_t cores)
{
    struct node_topology *topology = xcalloc(1, sizeof *topology);
    *topology = (struct node_topology){.cores = cores, .numas = 1, .sockets = 1, .assumed = true};
    for (int32_t core = 0; core < cores; core++)
        VEC_PUSH(&topology->cpus, (struct node_cpu){.cpu = core, .core = core});
    return topology;
}

void topology_destroy(struct node_topology *topology)
{
    if (topology)
        free(topology->cpus.items);
    free(topology);
}

#if SONDE_HAVE_HWLOC
#include <hwloc.h>
#endif

#if SONDE_HAVE_HWLOC && HWLOC_API_VERSION >= 0x20000 && HWLOC_API_VERSION < 0x30000
#include <dlfcn.h>
#include <string.h>

#define LIBRARY "libhwloc.so.15"

enum {
    MOST_CPUS = 16384,
    MOST_XML_BYTES = 64 << 20,
};

#define HWLOC_FUNCTIONS(X)                                                                         \
    X(topology_init)                                                                               \
    X(topology_set_xmlbuffer)                                                                      \
    X(topology_set_synthetic)                                                                      \
    X(topology_load)                                                                               \
    X(topology_destroy)                                                                            \
    X(get_type_depth)                                                                              \
    X(get_obj_by_depth)

struct hwloc {
#define DECLARE(name) __typeof__(hwloc_##name) *name;
    HWLOC_FUNCTIONS(DECLARE)
};

static int open_hwloc(struct hwloc *hwloc, struct error *err)
{
    setenv("HWLOC_HIDE_ERRORS", "2", 0);
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool found = library;
#define FIND(name) found = found && (hwloc->name = dlsym(library, "hwloc_" #name));
    HWLOC_FUNCTIONS(FIND)
    if (found)
        return 0;
    error_set(err, "hwloc 2 (" LIBRARY ") is not installed on this machine");
    return -1;
}

/* hwloc would build all that a description asks for, however much. */
static bool is_modest(const char *description)
{
    double cpus = 1;
    int depth = 0;
    for (const char *at = description; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (!depth && *at >= '0' && *at <= '9' && (at == description || strchr(": ", at[-1])))
            cpus *= (double)strtoull(at, NULL, 0);
    }
    return cpus <= MOST_CPUS;
}

static int choose_source(const struct hwloc *hwloc, hwloc_topology_t tree,
                         enum topology_source source, const char *text)
{
    if (source != TOPOLOGY_DESCRIPTION)
        return hwloc->topology_set_xmlbuffer(tree, text, (int)strlen(text) + 1);
    return is_modest(text) ? hwloc->topology_set_synthetic(tree, text) : -1;
}

/* Numbers the objects that hold CPUs from 0, by counting where they change. */
static int32_t number_of(const void *object, const void **last, int32_t *count)
{
    if (!*count || object != *last)
        (*count)++;
    *last = object;
    return *count - 1;
}

static struct node_topology *flatten(const struct hwloc *hwloc, hwloc_topology_t tree)
{
    struct node_topology *topology = xcalloc(1, sizeof *topology);
    const void *last_core = NULL, *last_numa = NULL, *last_socket = NULL;
    hwloc_obj_t pu = hwloc->get_obj_by_depth(tree, hwloc->get_type_depth(tree, HWLOC_OBJ_PU), 0);
    for (; pu; pu = pu->next_cousin) {
        hwloc_obj_t core = pu, numa = NULL, socket = NULL;
        for (hwloc_obj_t above = pu; above; above = above->parent) {
            core = above->type == HWLOC_OBJ_CORE ? above : core;
            socket = above->type == HWLOC_OBJ_PACKAGE ? above : socket;
            numa = !numa && above->memory_arity ? above : numa;
        }
        VEC_PUSH(&topology->cpus,
                 (struct node_cpu){(int32_t)pu->os_index,
                                   number_of(core, &last_core, &topology->cores),
                                   number_of(numa, &last_numa, &topology->numas),
                                   number_of(socket, &last_socket, &topology->sockets)});
    }
    return topology;
}

static bool is_usable(const struct node_topology *topology)
{
    VEC_FOR (cpu, &topology->cpus) {
        if (cpu->cpu < 0 || cpu->cpu >= MOST_CPUS)
            return false;
    }
    return topology->cpus.count > 0;
}

/* hwloc's own parser takes neither another encoding nor another system's line ends. */
static int read_xml(const char *path, struct buffer *xml, struct error *err)
{
    struct line_reader *reader = line_reader_open(path, err);
    struct line line;
    int status = -1;
    while (reader && (status = line_reader_next(reader, &line, err)) > 0) {
        buffer_printf(xml, "%s\n", line_trim(line.text));
        if (xml->length > MOST_XML_BYTES) {
            status = error_set(err, "%s is past the limit of %d MiB", path, MOST_XML_BYTES >> 20);
            break;
        }
    }
    line_reader_close(reader);
    return status;
}

struct node_topology *topology_read(enum topology_source source, const char *text,
                                    struct error *err)
{
    struct hwloc hwloc;
    hwloc_topology_t tree;
    struct buffer xml = {0};
    bool in_file = source == TOPOLOGY_XML_FILE;
    if (open_hwloc(&hwloc, err) < 0 || (in_file && read_xml(text, &xml, err) < 0)) {
        free(xml.data);
        return NULL;
    }
    struct node_topology *topology = NULL;
    if (hwloc.topology_init(&tree) == 0) {
        if (choose_source(&hwloc, tree, source, in_file ? buffer_text(&xml) : text) == 0 &&
            hwloc.topology_load(tree) == 0)
            topology = flatten(&hwloc, tree);
        hwloc.topology_destroy(tree);
    }
    free(xml.data);
    if (topology && is_usable(topology))
        return topology;
    topology_destroy(topology);
    if (source == TOPOLOGY_DESCRIPTION)
        error_set(err,
                  "\"%s\" is neither a file nor a description of at most %d CPUs, such as "
                  "\"package:2 numa:4 core:16 pu:2\"",
                  text, MOST_CPUS);
    else
        error_set(err, "hwloc cannot read %s as the XML that `lstopo node.xml` writes",
                  source == TOPOLOGY_XML ? "the recorded topology" : text);
    return NULL;
}
#else
struct node_topology *topology_read(enum topology_source source, const char *text,
                                    struct error *err)
{
    (void)source;
    (void)text;
    error_set(err, "Sonde was built without hwloc 2: install libhwloc-dev and build it again");
    return NULL;
}
#endif
