/* `sonde place`: the best rank placement, in the form that a launcher takes. */
#include "analysis/placement/rank_order.h"
#include "base/json_out.h"
#include "base/limits.h"
#include "base/memory.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/options.h"
#include "cli/place/machine.h"
#include "cli/place/outcome.h"
#include "cli/place/recorded_launch.h"
#include "cli/selection.h"
#include "cli/traffic_input.h"

#include <stdlib.h>
#include <string.h>

static const struct setting options[] = {
    {.name = "per-node",
     .type = SETTING_TEXT,
     .argument = "K",
     .help = "Ranks a node, or a list for unequal nodes, as in 16,16,8 or 16*2,8. The default is "
             "what the run had"},
    FORMAT_OPTION("cray|openmpi4|openmpi5|slurm|hydra|intel|pals|json", "cray",
                  "The launcher to write for"),
    OUTPUT_OPTION,
    {.name = "evaluate",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "Also compare this MPICH_RANK_ORDER file; may be repeated"},
    {.name = "nodes",
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 1,
     .max = LIMIT_HOSTS,
     .help = "How many nodes there are"},
    {.name = "hosts",
     .type = SETTING_TEXT,
     .argument = "LIST",
     .help = "The nodes, as in n[01-04] or a:16,b:8. The default is the job that this runs in, or "
             "else the run's"},
    {.name = "hostfile",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "The same from a file: HOST, HOST:COUNT or HOST slots=COUNT on each line"},
    {.name = "per-switch",
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 1,
     .max = LIMIT_HOSTS,
     .help = "Each N nodes in turn share a switch: keep traffic under it too"},
    {.name = "switch",
     .type = SETTING_TEXT,
     .argument = "LIST",
     .help = "The hosts under one switch; repeat it for each"},
    {.name = "fabric",
     .type = SETTING_TEXT,
     .argument = "FILE",
     .help = "Take each host's switch from this output of ibnetdiscover"},
    {.name = "threads",
     .letter = 't',
     .type = SETTING_INTEGER,
     .argument = "T",
     .fallback = "1",
     .min = 1,
     .max = 4096,
     .help = "Threads a rank"},
    {.name = "topology",
     .type = SETTING_TEXT,
     .argument = "FILE|TEXT",
     .help = "A node, as lstopo's XML or as in \"package:2 numa:4 core:16 pu:2\". The default is "
             "the recorded one"},
    {.name = "balance",
     .type = SETTING_CHOICE,
     .argument = "computation|memory",
     .help = "Even this out over nodes and NUMA domains, whatever the traffic"},
    {.name = "mixed", .type = SETTING_SWITCH, .help = "With --balance, keep the traffic low too"},
    {.name = "tolerance",
     .type = SETTING_NUMBER,
     .argument = "PERCENT",
     .fallback = "5",
     .min = 0,
     .max = 1000,
     .help = "With --mixed, how far the highest load may pass the best that was found"},
    {.name = "io-ranks",
     .type = SETTING_TEXT,
     .argument = "LIST|auto",
     .help = "The ranks that are I/O servers, as in 0,32,64-67"},
    {.name = "io-layout",
     .type = SETTING_CHOICE,
     .argument = "spread|gather",
     .help =
         "Spread the servers over the nodes (the default), or gather them on nodes of their own"},
    {.name = "io-per-node",
     .type = SETTING_INTEGER,
     .argument = "N",
     .fallback = "2",
     .min = 1,
     .max = LIMIT_RANKS,
     .help = "Gathered servers on one node"},
    {.name = "shapes",
     .type = SETTING_SWITCH,
     .help = "List the ranks x threads shapes worth trying, with the traffic of each"},
    {.name = "by-node", .type = SETTING_SWITCH, .help = "List each node's ranks, traffic and load"},
    {.name = "program",
     .type = SETTING_TEXT,
     .argument = "COMMAND",
     .help = "The program in the launch commands. The default is what each rank ran"},
    {.name = "quick", .type = SETTING_SWITCH, .help = "Search only as long as sonde report does"},
    {.name = "scotch",
     .type = SETTING_SWITCH,
     .fallback = "1",
     .help = "Take a starting point from Scotch, if Sonde was built with it; --no-scotch does not"},
    SELECTION_OPTIONS,
    {0},
};

/* Everything that the command holds, so that one function releases it however far it got. */
struct work {
    const struct settings *settings;
    struct traffic_input input;
    struct servers servers;
    struct machine machine;
    VEC(struct order_file) files;
    double *load;
    struct level_goal level;
    struct place_traffic *traffic;
    struct pattern *pattern;
    struct comparison *comparison;
    struct binding *binding;
    struct output_file *output;
    struct outcome outcome;
};

static void work_clear(struct work *work)
{
    output_file_discard(work->output);
    launch_text_clear(&work->outcome.text);
    free(work->outcome.plan.programs.items);
    free(work->outcome.plan.srun_mpi);
    free(work->outcome.shapes.items);
    binding_destroy(work->binding);
    comparison_destroy(work->comparison);
    pattern_destroy(work->pattern);
    place_traffic_destroy(work->traffic);
    free(work->load);
    VEC_FOR (file, &work->files)
        free(file->order);
    free(work->files.items);
    machine_clear(&work->machine);
    free(work->servers.ranks.items);
    traffic_input_clear(&work->input);
}

static bool is_choice(const struct settings *settings, const char *name, const char *choice)
{
    const char *text = settings_text(settings, name);
    return text && strcmp(text, choice) == 0;
}

static int check_options(const struct settings *settings, struct error *err)
{
    if (settings_switch(settings, "mixed") && !settings_given(settings, "balance"))
        return error_set(err, "--mixed needs --balance computation or --balance memory");
    if (settings_given(settings, "tolerance") && !settings_switch(settings, "mixed"))
        return error_set(err, "--tolerance needs --mixed");
    if (settings_given(settings, "io-per-node") && !is_choice(settings, "io-layout", "gather"))
        return error_set(err, "--io-per-node needs --io-layout gather");
    return 0;
}

static void mention_servers(const range_set *ranks, const char *rest)
{
    struct buffer text = {0};
    ranges_format(ranks, &text);
    command_say("these ranks look like I/O servers: %.200s%s%s", buffer_text(&text),
                text.length > 200 ? "..." : "", rest);
    free(text.data);
}

static int read_servers(struct work *work, struct error *err)
{
    const struct settings *settings = work->settings;
    const char *list = settings_text(settings, "io-ranks");
    int32_t ranks = work->input.graph->ranks;
    struct servers *servers = &work->servers;
    servers->gathered = is_choice(settings, "io-layout", "gather");
    servers->per_node = (int32_t)settings_integer(settings, "io-per-node");
    if (list && strcmp(list, "auto") != 0) {
        if (ranges_parse(list, ranks - 1, &servers->ranks, err) < 0)
            error_prefix(err, "--io-ranks");
        else if (!servers->ranks.count || ranges_size(&servers->ranks) == (uint64_t)ranks)
            error_set(err, "--io-ranks must name some of the %d ranks, but not all", ranks);
        else
            return EXIT_SUCCESS;
        return EXIT_USAGE;
    }
    bool wanted = list || settings_given(settings, "io-layout");
    servers->ranks = servers_detect(work->input.graph, work->input.profile);
    if (servers->ranks.count)
        mention_servers(&servers->ranks,
                        wanted ? "" : "; --io-layout spread|gather places them so");
    if (wanted && !servers->ranks.count) {
        error_set(err, "no rank looks like an I/O server, which receives from several ranks and "
                       "sends little back: name them with --io-ranks");
        return EXIT_FAILURE;
    }
    if (!wanted)
        servers->ranks.count = 0;
    return EXIT_SUCCESS;
}

static int read_loads(struct work *work, struct error *err)
{
    const char *aim = settings_text(work->settings, "balance");
    work->load = recorded_load(work->input.profile, is_choice(work->settings, "balance", "memory"));
    if (aim && !work->load)
        return error_set(err, "--balance needs every rank's %s, which %s", aim,
                         work->input.profile ? "this run did not measure"
                                             : "a matrix does not hold");
    work->level = (struct level_goal){
        .load = aim ? work->load : NULL,
        .mixed = settings_switch(work->settings, "mixed"),
        .tolerance = settings_number(work->settings, "tolerance") / 100,
    };
    return 0;
}

static int read_orders(struct work *work, struct error *err)
{
    const char *path;
    for (size_t i = 0; (path = settings_text_at(work->settings, "evaluate", i)); i++) {
        struct line_reader *reader = line_reader_open(path, err);
        if (!reader)
            return -1;
        int32_t *order = rank_order_read(reader, work->input.graph->ranks, err);
        line_reader_close(reader);
        if (!order)
            return -1;
        VEC_PUSH(&work->files, (struct order_file){path, order});
    }
    return 0;
}

static int read_inputs(struct work *work, struct error *err)
{
    int status = traffic_input_load(work->settings, &work->input, err);
    if (status)
        return status;
    if (!work->input.graph->ranks) {
        error_set(err, "there are no ranks to place");
        return EXIT_FAILURE;
    }
    if ((status = read_servers(work, err)))
        return status;
    int32_t spare = work->servers.gathered ? (int32_t)ranges_size(&work->servers.ranks) : 0;
    status = machine_read(work->settings, work->input.profile, work->input.graph->ranks, spare,
                          &work->machine, err);
    if (status)
        return status;
    if (read_loads(work, err) < 0 || read_orders(work, err) < 0 ||
        !(work->output = output_file_open(settings_text(work->settings, "output"), err)))
        return EXIT_FAILURE;
    return EXIT_SUCCESS;
}

static int compare(struct work *work, struct error *err)
{
    const struct settings *settings = work->settings;
    work->pattern = pattern_find(work->input.graph, &(struct pattern_options){.quick = true});
    work->traffic = place_traffic_create(work->input.graph);
    struct comparison_request request = {
        .place = {.traffic = work->traffic,
                  .pattern = work->pattern,
                  .nodes = machine_nodes(&work->machine),
                  .effort = settings_switch(settings, "quick") ? EFFORT_QUICK : EFFORT_FULL,
                  .no_library = !settings_switch(settings, "scotch"),
                  .level = work->level,
                  .servers = work->servers},
        .profile = work->input.profile,
        .load = work->load,
        .load_is_memory = is_choice(settings, "balance", "memory"),
        .files = work->files.items,
        .file_count = work->files.count,
    };
    work->comparison = comparison_create(&request, err);
    return work->comparison ? 0 : -1;
}

static program_list programs_of(const struct work *work)
{
    const char *given = settings_text(work->settings, "program");
    program_list programs =
        recorded_programs(given ? NULL : work->input.profile, work->input.graph->ranks);
    if (given)
        programs.items->command = given;
    return programs;
}

/* How many CPUs a rank of the run kept busy, on average. */
static double busy_cpus(const struct profile *profile)
{
    double used = 0, passed = 0;
    for (int32_t i = 0; profile && i < profile->rank_count; i++) {
        const struct profile_rank *rank = &profile->ranks[i];
        if (rank->state != RANK_MISSING && rank->user_seconds >= 0) {
            used += rank->user_seconds;
            passed += rank->elapsed + rank->startup;
        }
    }
    return passed > 0 ? used / passed : 0;
}

/* Nodes are filled in turn, and a run that left room on each can be better than any such way. */
static bool is_worse_than_present(const struct work *work)
{
    const struct placement *before = work->comparison->before, *after = work->comparison->after;
    return work->comparison->already_good &&
           (work->level.load ? after->max_load > 1.01 * before->max_load
                             : after->off_node_bytes > 1.01 * before->off_node_bytes) &&
           !work->level.mixed;
}

static void add_warnings(struct work *work, const struct launcher *launcher)
{
    const struct launch_plan *plan = &work->outcome.plan;
    struct launch_text *text = &work->outcome.text;
    int32_t crowded = work->binding->overloaded;
    if (crowded >= 0)
        VEC_PUSH(&text->warnings,
                 xformat("A recorded node has %zu CPUs, and would run %d ranks x %d threads. For "
                         "other nodes, give --topology.",
                         plan->topologies[crowded]->cpus.count,
                         plan->placement->nodes[crowded].ranks, plan->threads));
    double busy = busy_cpus(work->input.profile);
    if (busy > 1.5 && !settings_given(work->settings, "threads"))
        VEC_PUSH(&text->warnings, xformat("Each rank kept %.1f CPUs busy, but is given one core "
                                          "here. Give --threads.",
                                          busy));
    if (is_worse_than_present(work))
        VEC_PUSH(
            &text->warnings,
            xstrdup("This placement fills the nodes in turn, and is worse than the run's, which "
                    "left room on them. Keep that one, or leave out --per-node."));
    if (launcher && launcher->same_on_all_nodes && !work->machine.alike)
        VEC_PUSH(&text->warnings, xstrdup("The nodes differ, and this launcher takes one list of "
                                          "CPUs for all, so it is left to choose the cores."));
    if (launcher && plan->hosts && work->machine.hosts_from &&
        strcmp(launcher->format, "cray") != 0)
        command_say("the hosts are those of %s; --hosts names others", work->machine.hosts_from);
    if (work->comparison->after->node_count == 1)
        command_say("all ranks fit on one node; %s plans for several",
                    settings_given(work->settings, "per-node") ? "a smaller --per-node"
                                                               : "--per-node K");
}

static int plan_launch(struct work *work, const struct launcher *launcher, struct error *err)
{
    const struct placement *best = work->comparison->after;
    struct machine *machine = &work->machine;
    int32_t most = 0, threads = (int32_t)settings_integer(work->settings, "threads");
    for (int32_t node = 0; node < best->node_count; node++)
        most = best->nodes[node].ranks > most ? best->nodes[node].ranks : most;
    if (machine_find_topologies(work->settings, work->input.profile, best->node_count, most,
                                machine, err) < 0)
        return -1;
    work->binding = binding_create(&(struct binding_request){
        .traffic = work->traffic,
        .placement = best,
        .topologies = machine->topologies,
        .threads = threads,
        .level = work->level,
        .same_on_all_nodes = launcher && launcher->same_on_all_nodes && machine->alike,
    });
    const char *path = settings_text(work->settings, "output");
    bool file_made = path && strcmp(path, "-") != 0;
    work->outcome = (struct outcome){
        .comparison = work->comparison,
        .servers = &work->servers.ranks,
        .plan = {.ranks = work->comparison->ranks,
                 .threads = threads,
                 .placement = best,
                 .binding = work->binding,
                 .topologies = machine->topologies,
                 .alike = machine->alike,
                 .hosts =
                     machine->hosts.count >= (size_t)best->node_count ? machine->hosts.items : NULL,
                 .file = file_made || !launcher ? path : launcher->usual_file,
                 .programs = programs_of(work),
                 .open_mpi =
                     work->input.profile && strstr(work->input.profile->library, "Open MPI"),
                 .srun_mpi = recorded_srun_mpi(work->input.profile)},
        .by_node = settings_switch(work->settings, "by-node"),
        .file_made = file_made,
    };
    if (launcher)
        launcher_write(launcher, &work->outcome.plan, &work->outcome.text);
    add_warnings(work, launcher);
    const struct node_topology *topology = machine->topologies[0];
    if (settings_switch(work->settings, "shapes"))
        work->outcome.shapes =
            shapes_list(work->traffic, work->pattern, most, threads,
                        topology->numas > 1 ? topology->cores / topology->numas : 0);
    return 0;
}

static int place(struct work *work, struct error *err)
{
    const struct launcher *launcher = launchers;
    while (launcher->format && !is_choice(work->settings, "format", launcher->format))
        launcher++;
    if (compare(work, err) < 0 || plan_launch(work, launcher->format ? launcher : NULL, err) < 0)
        return -1;
    FILE *out = output_file_stream(work->output);
    if (launcher->format) {
        fputs(buffer_text(&work->outcome.text.file), out);
    } else {
        json_t *document = outcome_json(&work->outcome);
        int status = json_out_write(document, out, err);
        json_decref(document);
        if (status < 0)
            return -1;
    }
    struct output_file *output = work->output;
    work->output = NULL;
    if (output_file_commit(output, err) < 0)
        return -1;
    outcome_print(&work->outcome, stderr);
    return 0;
}

static int run(const struct settings *settings, struct error *err)
{
    if (check_options(settings, err) < 0)
        return EXIT_USAGE;
    struct work work = {.settings = settings};
    int status = read_inputs(&work, err);
    if (status == EXIT_SUCCESS && place(&work, err) < 0)
        status = EXIT_FAILURE;
    work_clear(&work);
    return status;
}

const struct command cmd_place = {
    .name = "place",
    .summary = "Find the best rank placement, and write it for a launcher",
    .usage = "RUN|MATRIX [--per-node K] [--format LAUNCHER] [-o FILE]",
    .description =
        "Finds which ranks should share a node, so that few bytes cross the network, and "
        "which cores they get. The launcher's file goes to standard output. A comparison "
        "with the usual placements, and the command that uses the file, go to standard "
        "error. The same input always gives the same result.",
    .examples = "# A rankfile for the nodes that the run had\n"
                "sonde place melt --format openmpi5 -o rankfile\n"
                "# How good is an existing order, at 128 ranks a node?\n"
                "sonde place melt --per-node 128 --evaluate MPICH_RANK_ORDER -o better\n"
                "# Even out the computation, and keep the traffic low\n"
                "sonde place climate --balance computation --mixed -o MPICH_RANK_ORDER",
    .options = options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
