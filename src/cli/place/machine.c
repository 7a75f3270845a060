/* Works out the nodes to plan for: how many, their capacities, names, switches and topologies. */
#include "cli/place/machine.h"

#include "analysis/placement/comparison.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/number.h"
#include "cli/command.h"
#include "cli/place/hosts.h"
#include "fabric/read.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_ASSUMED_CORES = 1 << 22
};

static void take_names(struct machine *machine, const struct hosts *listed)
{
    VEC_FOR (name, &listed->names.texts)
        VEC_PUSH(&machine->hosts, xstrdup(*name));
}

static bool take_count(const char **at, int32_t *count)
{
    uint64_t value = 0;
    bool valid = number_take_digits(at, LIMIT_RANKS, &value) && value > 0;
    *count = (int32_t)value;
    return valid;
}

/* Reads "16", or one capacity a node as in "16,16,8" and "16*2,8". */
static int read_capacities(const char *text, struct machine *machine, struct error *err)
{
    for (const char *at = text;; at++) {
        int32_t capacity, times = 1;
        bool valid = take_count(&at, &capacity);
        if (valid && *at == '*') {
            at++;
            valid = take_count(&at, &times);
        }
        if (!valid || (*at && *at != ',') || machine->capacities.count + times > LIMIT_RANKS)
            return error_set(
                err,
                "--per-node: \"%s\" is neither a count from 1 to %d nor a list such as "
                "16,16,8 or 16*2,8",
                text, LIMIT_RANKS);
        while (times--)
            VEC_PUSH(&machine->capacities, capacity);
        if (!*at)
            return 0;
    }
}

static int read_topology_option(const struct settings *settings, struct machine *machine,
                                struct error *err)
{
    const char *text = settings_text(settings, "topology");
    if (!text)
        return 0;
    struct node_topology *topology = topology_read(
        access(text, F_OK) == 0 ? TOPOLOGY_XML_FILE : TOPOLOGY_DESCRIPTION, text, err);
    if (!topology)
        return error_prefix(err, "--topology");
    VEC_PUSH(&machine->owned, topology);
    return 0;
}

/* The one capacity of all nodes where the user gave none, or 0. */
static int32_t implied_capacity(const struct settings *settings, const struct profile *profile,
                                const struct machine *machine, int32_t ranks, int32_t nodes)
{
    if (nodes)
        return (ranks + nodes - 1) / nodes;
    if (machine->owned.count) {
        int32_t fitting = machine->owned.items[0]->cores / settings_integer(settings, "threads");
        return fitting ? fitting : 1;
    }
    size_t most = 0;
    for (size_t i = 0; profile && i < profile->nodes.count; i++) {
        if (profile->nodes.items[i].ranks.count > most)
            most = profile->nodes.items[i].ranks.count;
    }
    return (int32_t)most;
}

static void take_recorded_capacities(const struct profile *profile, int32_t spare,
                                     struct machine *machine)
{
    for (size_t node = 0; node < profile->nodes.count + spare; node++)
        VEC_PUSH(&machine->capacities,
                 recorded_capacity(profile, node < profile->nodes.count ? node : 0));
}

/* Where full nodes would leave one of those that were asked for empty, the ranks are shared out. */
static void share_out(int32_t ranks, int32_t nodes, struct machine *machine)
{
    for (int32_t node = 0; node < nodes && node < ranks; node++)
        VEC_PUSH(&machine->capacities, ranks / nodes + (node < ranks % nodes));
}

static int size_nodes(const struct settings *settings, const struct profile *profile, int32_t ranks,
                      int32_t spare, const struct hosts *listed, struct machine *machine,
                      struct error *err)
{
    const char *per_node = settings_text(settings, "per-node");
    int32_t nodes = (int32_t)settings_integer(settings, "nodes");
    int32_t named = (int32_t)listed->slots.count;
    if (named && nodes > named)
        return error_set(err, "--nodes is %d, but only %d hosts are named", nodes, named);
    nodes = nodes ? nodes : named;
    if (per_node && read_capacities(per_node, machine, err) < 0)
        return -1;
    if (per_node && strpbrk(per_node, ",*")) {
        if (nodes && (size_t)nodes != machine->capacities.count)
            return error_set(err, "--per-node lists %zu nodes, but there are %d",
                             machine->capacities.count, nodes);
        return 0;
    }
    if (!per_node && listed->counted) {
        for (int32_t node = 0; node < nodes; node++)
            VEC_PUSH(&machine->capacities, listed->slots.items[node]);
        return 0;
    }
    bool whole_run = profile && profile->measured_ranks == profile->rank_count;
    if (!per_node && !nodes && whole_run) {
        take_recorded_capacities(profile, spare, machine);
        return 0;
    }
    int32_t each = per_node ? machine->capacities.items[0]
                            : implied_capacity(settings, profile, machine, ranks, nodes);
    if (!each)
        return error_set(err,
                         "a matrix does not say how many ranks a node takes: give --per-node K");
    if (!per_node && !spare && (int64_t)each * (nodes - 1) >= ranks) {
        share_out(ranks, nodes, machine);
        return 0;
    }
    nodes = nodes ? nodes : (ranks + each - 1) / each + spare;
    while (machine->capacities.count < (size_t)nodes)
        VEC_PUSH(&machine->capacities, each);
    return 0;
}

/* Takes the names of the job that this runs in, or else of the run, if there are enough. */
static void guess_names(const struct profile *profile, size_t needed, struct machine *machine)
{
    const char *slurm = getenv("SLURM_JOB_NODELIST"), *pbs = getenv("PBS_NODEFILE");
    struct hosts listed = {0};
    int status = slurm ? hosts_parse(&listed, slurm, NULL)
                 : pbs ? hosts_read(&listed, pbs, NULL)
                       : -1;
    if (status == 0 && listed.slots.count >= needed) {
        take_names(machine, &listed);
        machine->hosts_from = "this job's allocation";
    } else if (profile && profile->nodes.count >= needed) {
        machine->hosts_from = "the recorded run";
        for (size_t i = 0; i < profile->nodes.count && hosts_is_name(profile->nodes.items[i].host);
             i++)
            VEC_PUSH(&machine->hosts, xstrdup(profile->nodes.items[i].host));
    }
    hosts_clear(&listed);
}

static int read_switch(const char *text, int32_t group, const struct names *known,
                       struct machine *machine, struct error *err)
{
    host_list hosts = {0};
    int status = hostlist_expand(text, &hosts, err);
    for (size_t i = 0; status == 0 && i < hosts.count; i++) {
        uint32_t node = names_find(known, hosts.items[i]);
        if (node >= machine->groups.count)
            continue;
        if (machine->groups.items[node] >= 0)
            status = error_set(err, "%s is listed twice", hosts.items[i]);
        machine->groups.items[node] = group;
    }
    hostlist_clear(&hosts);
    return status;
}

static int read_groups(const struct settings *settings, size_t needed, struct machine *machine,
                       struct error *err)
{
    int32_t each = (int32_t)settings_integer(settings, "per-switch"), group = 0;
    const char *text = settings_text(settings, "switch");
    if ((each != 0) + (text != NULL) + settings_given(settings, "fabric") > 1)
        return error_set(err, "give only one of --per-switch, --switch and --fabric");
    for (int32_t node = 0; (each || text) && (size_t)node < machine->capacities.count; node++)
        VEC_PUSH(&machine->groups, each ? node / each : -1);
    struct names known = {0};
    VEC_FOR (host, &machine->hosts)
        names_add(&known, *host);
    int status = 0;
    for (; status == 0 && (text = settings_text_at(settings, "switch", group)); group++)
        status = read_switch(text, group, &known, machine, err);
    names_clear(&known);
    for (size_t node = 0; status == 0 && node < machine->groups.count; node++) {
        if (machine->groups.items[node] < 0 && node < needed)
            status = error_set(err, "%s is under no switch",
                               node < machine->hosts.count ? machine->hosts.items[node]
                                                           : "a node without a name (see --hosts)");
        else if (machine->groups.items[node] < 0)
            machine->groups.items[node] = group;
    }
    return status < 0 ? error_prefix(err, "--switch") : 0;
}

/* A host with several rails is under the switch of its first. */
static int read_fabric(const char *path, size_t needed, struct machine *machine, struct error *err)
{
    if (machine->hosts.count < needed)
        return error_set(err, "--fabric needs the nodes' names: give --hosts or --hostfile");
    struct fabric *fabric = fabric_read(path, err);
    if (!fabric)
        return -1;
    struct index switches = {0};
    int status = 0;
    for (size_t node = 0; status == 0 && node < machine->capacities.count; node++) {
        const char *name = node < machine->hosts.count ? machine->hosts.items[node] : "";
        uint32_t host = fabric_host_by_name(fabric, name);
        uint32_t leaf = host == INDEX_NONE ? host : fabric_host_switch(fabric, host);
        if (leaf == INDEX_NONE && node < needed)
            status = error_set(err, "%s has no host %s under a switch", path, name);
        VEC_PUSH(&machine->groups, (int32_t)index_add(&switches, 0, leaf, NULL));
    }
    index_clear(&switches);
    fabric_destroy(fabric);
    return status;
}

int machine_read(const struct settings *settings, const struct profile *profile, int32_t ranks,
                 int32_t spare, struct machine *machine, struct error *err)
{
    struct hosts listed = {0};
    const char *text, *file = settings_text(settings, "hostfile");
    int status = EXIT_SUCCESS;
    for (size_t i = 0; !status && (text = settings_text_at(settings, "hosts", i)); i++)
        status = hosts_parse(&listed, text, err) < 0 ? EXIT_USAGE : EXIT_SUCCESS;
    if (!status && file && hosts_read(&listed, file, err) < 0)
        status = EXIT_FAILURE;
    if (!status && (file || settings_given(settings, "hosts")) && !listed.slots.count) {
        error_set(err, "%s names no host", file ? file : "--hosts");
        status = file ? EXIT_FAILURE : EXIT_USAGE;
    }
    if (!status && read_topology_option(settings, machine, err) < 0)
        status = EXIT_FAILURE;
    if (!status && size_nodes(settings, profile, ranks, spare, &listed, machine, err) < 0)
        status = EXIT_USAGE;
    take_names(machine, &listed);
    hosts_clear(&listed);
    if (status)
        return status;

    int32_t *sizes, needed = nodes_fill(machine_nodes(machine), ranks, &sizes, err);
    free(sizes);
    if (needed < 0)
        return EXIT_FAILURE;
    if (!machine->hosts.count)
        guess_names(profile, needed, machine);
    if (read_groups(settings, needed, machine, err) < 0)
        return EXIT_USAGE;
    file = settings_text(settings, "fabric");
    return file && read_fabric(file, needed, machine, err) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A recorded host has its own; any other is taken to be like the first. Nodes with as many CPUs
 * share one, since reading thousands would take long. */
static bool use_recorded(const struct profile *profile, int32_t nodes, struct machine *machine)
{
    struct names recorded = {0};
    struct index kinds = {0};
    VEC_FOR (node, &profile->nodes)
        names_add(&recorded, node->host);
    bool found = true;
    for (int32_t node = 0; found && node < nodes; node++) {
        uint32_t id = (size_t)node < machine->hosts.count
                          ? names_find(&recorded, machine->hosts.items[node])
                          : INDEX_NONE;
        id = id == INDEX_NONE ? 0 : id;
        bool added;
        uint32_t kind = index_add(&kinds, 0, (uint64_t)profile->nodes.items[id].cpus, &added);
        if (added) {
            const char *xml = profile_node_fact(profile, id, "topology");
            struct error why;
            VEC_PUSH(&machine->owned, xml ? topology_read(TOPOLOGY_XML, xml, &why) : NULL);
            if (xml && !machine->owned.items[kind])
                command_say("%s", why.text);
        }
        found = (machine->topologies[node] = machine->owned.items[kind]) != NULL;
    }
    machine->alike = machine->owned.count == 1;
    names_clear(&recorded);
    index_clear(&kinds);
    return found;
}

/* Other hosts that take more threads than a recorded one had CPUs for are of another kind. */
static bool are_like_recorded(const struct profile *profile, int64_t threads,
                              const struct machine *machine)
{
    if (!profile || !profile->nodes.count)
        return false;
    VEC_FOR (node, &profile->nodes) {
        if (machine->hosts.count && strcmp(node->host, machine->hosts.items[0]) == 0)
            return true;
    }
    return threads <= profile->nodes.items[0].cpus;
}

int machine_find_topologies(const struct settings *settings, const struct profile *profile,
                            int32_t nodes, int32_t most, struct machine *machine, struct error *err)
{
    int64_t threads = most * settings_integer(settings, "threads");
    machine->topologies = xcalloc(nodes, sizeof(struct node_topology *));
    bool given = machine->owned.count > 0;
    size_t cpus = given ? machine->owned.items[0]->cpus.count : MOST_ASSUMED_CORES;
    if ((size_t)threads > cpus)
        return error_set(err,
                         "the job does not fit its nodes: %d ranks of %lld threads need %lld CPUs, "
                         "and a node has %s%zu",
                         most, (long long)(threads / most), (long long)threads,
                         given ? "" : "at most ", cpus);
    if (!given && are_like_recorded(profile, threads, machine) &&
        use_recorded(profile, nodes, machine))
        return 0;
    if (!given)
        VEC_PUSH(&machine->owned, topology_assume((int32_t)threads));
    for (int32_t node = 0; node < nodes; node++)
        machine->topologies[node] = machine->owned.items[machine->owned.count - 1];
    machine->alike = true;
    return 0;
}

struct node_set machine_nodes(const struct machine *machine)
{
    return (struct node_set){(int32_t)machine->capacities.count, machine->capacities.items,
                             machine->groups.items};
}

void machine_clear(struct machine *machine)
{
    VEC_FOR (topology, &machine->owned)
        topology_destroy(*topology);
    free(machine->owned.items);
    free(machine->topologies);
    free(machine->capacities.items);
    free(machine->groups.items);
    hostlist_clear(&machine->hosts);
}
