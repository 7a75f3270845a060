/* Writes each launcher's file and command. */
#include "report/placement/launcher.h"

#include "analysis/placement/rank_order.h"
#include "base/memory.h"
#include "base/shell.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_RANK_MAP = 4096, /* ranks on a command line */
    LONGEST_HOST_LIST = 64,  /* a larger job has a scheduler to name its hosts */
    MOST_PROGRAMS = 64,
};

void launch_text_clear(struct launch_text *text)
{
    VEC_FOR (command, &text->commands)
        free(command->line);
    VEC_FOR (warning, &text->warnings)
        free(*warning);
    free(text->commands.items);
    free(text->warnings.items);
    free(text->file.data);
    *text = (struct launch_text){0};
}

static const struct node_cpu *cpus_of(const struct launch_plan *plan, int32_t rank)
{
    return plan->topologies[plan->placement->node_of[rank]]->cpus.items;
}

void launch_cpus(const struct launch_plan *plan, int32_t rank, const char *separator,
                 struct buffer *out)
{
    struct cpu_span span = plan->binding->spans[rank];
    for (int32_t i = span.first; i <= span.last; i++)
        buffer_printf(out, "%s%d", i > span.first ? separator : "", cpus_of(plan, rank)[i].cpu);
}

static void append_mask(const struct launch_plan *plan, int32_t rank, struct buffer *out)
{
    struct cpu_span span = plan->binding->spans[rank];
    VEC(uint8_t) digits = {0};
    for (int32_t i = span.first; i <= span.last; i++) {
        int32_t cpu = cpus_of(plan, rank)[i].cpu;
        VEC_EXTEND(&digits, (size_t)cpu / 4 + 1);
        digits.items[cpu / 4] |= 1 << cpu % 4;
    }
    for (size_t i = digits.count; i-- > 0;)
        buffer_printf(out, "%x", digits.items[i]);
    free(digits.items);
}

static int32_t fullest_node(const struct placement *placement)
{
    int32_t fullest = 0;
    for (int32_t node = 1; node < placement->node_count; node++) {
        if (placement->nodes[node].ranks > placement->nodes[fullest].ranks)
            fullest = node;
    }
    return fullest;
}

/* Whether one list of CPU numbers can be given for all nodes. */
static bool has_cpu_list(const struct launch_plan *plan)
{
    return plan->alike && !plan->topologies[0]->assumed && plan->binding->overloaded < 0;
}

/* An entry for each rank of the fullest node, lowest rank first: a mask after `mask_prefix`, or
 * without one, numbers joined by "+". */
static void append_cpu_list(const struct launch_plan *plan, const char *mask_prefix,
                            struct buffer *out)
{
    int32_t node = fullest_node(plan->placement), listed = 0;
    for (int32_t rank = 0; rank < plan->ranks; rank++) {
        if (plan->placement->node_of[rank] != node)
            continue;
        buffer_printf(out, "%s%s", listed++ ? "," : "", mask_prefix ? mask_prefix : "");
        if (mask_prefix)
            append_mask(plan, rank, out);
        else
            launch_cpus(plan, rank, "+", out);
    }
}

/* A command's start: OpenMP's variable, and `text`, which the file's name ends. */
static struct buffer begin(const struct launch_plan *plan, const char *text)
{
    struct buffer line = {0};
    if (plan->threads > 1)
        buffer_printf(&line, "OMP_NUM_THREADS=%d ", plan->threads);
    buffer_printf(&line, "%s", text);
    shell_word(plan->file, &line);
    return line;
}

static void finish(const char *launcher, struct buffer *line, struct launch_text *text)
{
    VEC_PUSH(&text->commands, (struct launch_command){launcher, buffer_take(line)});
}

/* Ends a command of the mpiexec family. `each` has the options that hold for one program only. */
static void finish_mpiexec(const struct launch_plan *plan, const char *each, const char *launcher,
                           struct buffer *line, struct launch_text *text)
{
    VEC_FOR (program, &plan->programs)
        buffer_printf(line, "%s -n %d%s %s", program == plan->programs.items ? "" : " :",
                      program->ranks, each, program->command);
    finish(launcher, line, text);
}

/* Several programs would need another file for --multi-prog, so a shell chooses among them. */
static void append_srun_programs(const struct launch_plan *plan, struct buffer *line)
{
    const struct launch_program *last = &plan->programs.items[plan->programs.count - 1];
    if (plan->programs.count == 1) {
        buffer_printf(line, " %s", last->command);
        return;
    }
    struct buffer script = {0};
    int32_t end = 0;
    for (const struct launch_program *program = plan->programs.items; program < last; program++)
        buffer_printf(&script, "[ $SLURM_PROCID -lt %d ] && exec %s; ", end += program->ranks,
                      program->command);
    buffer_printf(&script, "exec %s", last->command);
    buffer_printf(line, " sh -c ");
    shell_word(buffer_text(&script), line);
    free(script.data);
}

static void append_host(const struct launch_plan *plan, int32_t node, const char *stand_in,
                        struct buffer *out)
{
    if (plan->hosts)
        buffer_printf(out, "%s", plan->hosts[node]);
    else
        buffer_printf(out, "%s%d", stand_in, node);
}

static void warn_of_names(const struct launch_plan *plan, struct launch_text *text)
{
    if (!plan->hosts)
        VEC_PUSH(&text->warnings,
                 xstrdup("The nodes' names are unknown, so node0, node1... stand for them. Give "
                         "--hosts, or run sonde place inside the job."));
}

/* With -c, a step gets only the CPUs that Slurm picks, and masks outside them are refused. */
static void add_cpus_a_task(const struct launch_plan *plan, struct buffer *line)
{
    if (plan->threads > 1 && !has_cpu_list(plan))
        buffer_printf(line, " -c %d", plan->threads);
}

static const char *srun_label(const struct launch_plan *plan)
{
    return has_cpu_list(plan) ? "Slurm, in a job that has whole nodes (--exclusive)"
                              : "Slurm, in a job";
}

/* Cray's MPICH */

#define CRAY_VARIABLES "MPICH_RANK_REORDER_METHOD=3 MPICH_RANK_REORDER_FILE="

/* Where the run of nodes that are filled like `node` ends. With `or_last`, a last node with fewer
 * ranks belongs to it. */
static int32_t end_of_run(const struct placement *placement, int32_t node, bool or_last)
{
    int32_t end = node, ranks = placement->nodes[node].ranks;
    while (end < placement->node_count && placement->nodes[end].ranks == ranks)
        end++;
    return end +
           (or_last && end + 1 == placement->node_count && placement->nodes[end].ranks < ranks);
}

/* One program for each run of equally filled nodes. */
static void add_segments(const struct launch_plan *plan, bool pals, struct launch_text *text)
{
    const struct placement *placement = plan->placement;
    struct buffer line = begin(plan, CRAY_VARIABLES);
    buffer_printf(&line, pals ? " mpiexec --cpu-bind depth" : " aprun");
    for (int32_t node = 0, end; node < placement->node_count; node = end) {
        end = end_of_run(placement, node, node == 0 && end_of_run(placement, 0, false) > 1);
        const int32_t *first = plan->binding->order.first;
        int32_t each = placement->nodes[node].ranks, numas = plan->topologies[node]->numas;
        if (node)
            buffer_printf(&line, " :");
        buffer_printf(&line, " -n %d %s %d -d %d", first[end] - first[node], pals ? "--ppn" : "-N",
                      each, plan->threads);
        if (!pals && numas > 1 && each % numas == 0)
            buffer_printf(&line, " -S %d", each / numas);
        buffer_printf(&line, " %s", plan->programs.items->command);
    }
    finish(pals ? "PALS" : "aprun", &line, text);
}

static void add_cray_srun(const struct launch_plan *plan, struct launch_text *text)
{
    const struct members *order = &plan->binding->order;
    int32_t each = plan->placement->nodes[0].ranks;
    struct buffer line = begin(plan, CRAY_VARIABLES);
    buffer_printf(&line, " srun -N %d -n %d", plan->placement->node_count, plan->ranks);
    /* Slurm ignores --ntasks-per-node unless every node is full. */
    if (plan->ranks % each)
        buffer_printf(&line, " --distribution=plane=%d", each);
    else
        buffer_printf(&line, " --ntasks-per-node=%d --distribution=block:block", each);
    add_cpus_a_task(plan, &line);
    for (int32_t slot = 0; has_cpu_list(plan) && slot < each; slot++) {
        buffer_printf(&line, slot ? ",0x" : " --cpu-bind=mask_cpu:0x");
        append_mask(plan, order->items[slot], &line);
    }
    append_srun_programs(plan, &line);
    finish(srun_label(plan), &line, text);
}

static void write_cray(const struct launch_plan *plan, struct launch_text *text)
{
    const struct members *order = &plan->binding->order;
    for (int32_t node = 0; node < plan->placement->node_count; node++)
        rank_order_line(order->items + order->first[node], members_count(order, node), &text->file);
    if (plan->programs.count > 1) {
        VEC_PUSH(&text->warnings,
                 xstrdup("The run had several programs. Which of them a rank gets under a rank "
                         "order is up to the launcher, so no command is given. Use --format slurm "
                         "or pals, which place each rank by its number."));
        return;
    }
    if (end_of_run(plan->placement, 0, true) == plan->placement->node_count)
        add_cray_srun(plan, text);
    else
        VEC_PUSH(&text->warnings,
                 xstrdup("The nodes hold different numbers of ranks, which the file alone does not "
                         "say: launch it as shown. For srun, use --format slurm; if PALS takes "
                         "only one --ppn, use --format pals."));
    add_segments(plan, false, text);
    add_segments(plan, true, text);
}

static void write_pals(const struct launch_plan *plan, struct launch_text *text)
{
    for (int32_t rank = 0; rank < plan->ranks; rank++) {
        buffer_printf(&text->file, "%d %d ", rank, plan->placement->node_of[rank]);
        launch_cpus(plan, rank, ",", &text->file);
        buffer_printf(&text->file, "\n");
    }
    struct buffer line = begin(plan, "mpiexec --rankfile ");
    finish_mpiexec(plan, "", "PALS", &line, text);
}

/* Open MPI, which needs rank 0 first and a slot on every line */

static void write_rankfile(const struct launch_plan *plan, struct launch_text *text)
{
    for (int32_t rank = 0; rank < plan->ranks; rank++) {
        struct cpu_span span = plan->binding->spans[rank];
        int32_t first = cpus_of(plan, rank)[span.first].core;
        int32_t last = cpus_of(plan, rank)[span.last].core;
        buffer_printf(&text->file, "rank %d=", rank);
        append_host(plan, plan->placement->node_of[rank], "+n", &text->file);
        buffer_printf(&text->file, " slot=%d", first);
        if (last > first)
            buffer_printf(&text->file, "-%d", last);
        buffer_printf(&text->file, "\n");
    }
    if (!plan->hosts)
        VEC_PUSH(&text->warnings,
                 xstrdup("The nodes' names are unknown, so +n0, +n1... count through the job's "
                         "allocation. Without a scheduler, give --hosts."));
}

static const char *openmpi_exports(const struct launch_plan *plan)
{
    return plan->threads > 1 ? " -x OMP_NUM_THREADS" : "";
}

static void write_openmpi4(const struct launch_plan *plan, struct launch_text *text)
{
    write_rankfile(plan, text);
    struct buffer line = begin(plan, "mpirun --rankfile ");
    if (plan->binding->shares_cores)
        buffer_printf(&line, " --oversubscribe");
    finish_mpiexec(plan, openmpi_exports(plan), "Open MPI 4", &line, text);
}

static void write_openmpi5(const struct launch_plan *plan, struct launch_text *text)
{
    write_rankfile(plan, text);
    struct buffer line =
        begin(plan, plan->binding->shares_cores ? "mpirun --bind-to core:overload-allowed --map-by "
                                                  "rankfile:OVERSUBSCRIBE:FILE="
                                                : "mpirun --map-by rankfile:FILE=");
    /* Unlike Open MPI 4, it does not take the rankfile for a list of hosts. */
    int32_t nodes = plan->placement->node_count;
    for (int32_t node = 0; plan->hosts && nodes <= LONGEST_HOST_LIST && node < nodes; node++)
        buffer_printf(&line, "%s%s:%d", node ? "," : " --host ", plan->hosts[node],
                      plan->placement->nodes[node].ranks);
    finish_mpiexec(plan, openmpi_exports(plan), "Open MPI 5", &line, text);
    if (strchr(plan->file, ':'))
        VEC_PUSH(&text->warnings, xstrdup("Open MPI 5 cannot take a file name with a colon."));
}

/* Slurm, Hydra and Intel MPI, which take hosts in the order of ranks */

static int32_t run_length(const struct launch_plan *plan, int32_t rank)
{
    const int32_t *node_of = plan->placement->node_of;
    int32_t end = rank;
    while (end < plan->ranks && node_of[end] == node_of[rank])
        end++;
    return end - rank;
}

/* The ranks after which the hosts repeat, each having had one run of ranks; or 0 if they do not. */
static int32_t period_of(const struct launch_plan *plan)
{
    const int32_t *node_of = plan->placement->node_of;
    bool *seen = xcalloc(plan->placement->node_count, sizeof *seen);
    int32_t period = 0;
    for (; period < plan->ranks && !seen[node_of[period]]; period += run_length(plan, period))
        seen[node_of[period]] = true;
    free(seen);
    for (int32_t rank = period; rank < plan->ranks; rank++) {
        if (node_of[rank] != node_of[rank - period])
            return 0;
    }
    return period;
}

static void write_slurm(const struct launch_plan *plan, struct launch_text *text)
{
    for (int32_t rank = 0; rank < plan->ranks; rank++) {
        append_host(plan, plan->placement->node_of[rank], "node", &text->file);
        buffer_printf(&text->file, "\n");
    }
    struct buffer line = begin(plan, "SLURM_HOSTFILE=");
    buffer_printf(&line, " srun%s%s -n %d --distribution=arbitrary", *plan->srun_mpi ? " " : "",
                  plan->srun_mpi, plan->ranks);
    add_cpus_a_task(plan, &line);
    if (has_cpu_list(plan)) {
        buffer_printf(&line, " --cpu-bind=mask_cpu:");
        append_cpu_list(plan, "0x", &line);
    } else if (plan->binding->overloaded < 0) {
        buffer_printf(&line, " --cpu-bind=cores");
    }
    append_srun_programs(plan, &line);
    finish(srun_label(plan), &line, text);
    warn_of_names(plan, text);
    if (!plan->open_mpi && period_of(plan) != plan->ranks)
        VEC_PUSH(
            &text->warnings,
            xstrdup("Under this layout, MPICH and libraries built on it may take each rank for "
                    "a node of its own, and lose shared memory; Open MPI with --mpi=pmix keeps "
                    "it. On a Cray, use --format cray."));
}

/* Returns whether some host has lines that are apart. The file wraps round if it is short. */
static bool write_machine_file(const struct launch_plan *plan, bool wrap, struct launch_text *text)
{
    int32_t period = period_of(plan), listed = wrap && period ? period : plan->ranks;
    for (int32_t rank = 0; rank < listed; rank += run_length(plan, rank)) {
        append_host(plan, plan->placement->node_of[rank], "node", &text->file);
        buffer_printf(&text->file, ":%d\n", run_length(plan, rank));
    }
    warn_of_names(plan, text);
    return period != listed;
}

static void write_hydra(const struct launch_plan *plan, struct launch_text *text)
{
    bool apart = write_machine_file(plan, true, text);
    struct buffer line = begin(plan, "mpiexec -f ");
    /* A list of CPUs starts again with each line of a host, and would pile ranks on one core. */
    if (!apart && has_cpu_list(plan)) {
        buffer_printf(&line, " -bind-to user:");
        append_cpu_list(plan, NULL, &line);
    } else if (!apart && plan->binding->overloaded < 0) {
        buffer_printf(&line, " -bind-to core:%d", plan->threads);
    }
    finish_mpiexec(plan, "", "Hydra", &line, text);
    if (!apart)
        return;
    VEC_PUSH(&text->warnings,
             xstrdup("Hydra takes a host that is on lines apart from each other for several nodes, "
                     "so with this file its ranks lose shared memory and cannot be bound. That can "
                     "cost more than the placement gains. With -rankmap, which MPICH 5 has and 4.0 "
                     "lacks, both are kept."));
    if (plan->ranks > LONGEST_RANK_MAP)
        return;
    if (plan->threads > 1)
        buffer_printf(&line, "OMP_NUM_THREADS=%d ", plan->threads);
    buffer_printf(&line, "mpiexec");
    for (int32_t node = 0; node < plan->placement->node_count; node++) {
        buffer_printf(&line, node ? "," : " -hosts ");
        append_host(plan, node, "node", &line);
    }
    for (int32_t rank = 0; rank < plan->ranks; rank++)
        buffer_printf(&line, "%s%d", rank ? "," : " -rankmap ", plan->placement->node_of[rank]);
    if (has_cpu_list(plan)) {
        buffer_printf(&line, " -bind-to user:");
        append_cpu_list(plan, NULL, &line);
    }
    finish_mpiexec(plan, "", "Hydra with -rankmap", &line, text);
}

static void write_intel(const struct launch_plan *plan, struct launch_text *text)
{
    bool apart = write_machine_file(plan, false, text);
    struct buffer line = begin(plan, "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT=0 mpiexec -machinefile ");
    if (has_cpu_list(plan)) {
        buffer_printf(&line, " -genv I_MPI_PIN_DOMAIN '[");
        append_cpu_list(plan, "", &line);
        buffer_printf(&line, "]'");
    }
    finish_mpiexec(plan, "", "Intel MPI", &line, text);
    if (apart)
        VEC_PUSH(&text->warnings,
                 xstrdup("Intel MPI's launcher descends from Hydra, which takes a host that is on "
                         "lines apart from each other for several nodes; its ranks then lose "
                         "shared memory. Check the nodes and the pinning with I_MPI_DEBUG=4."));
}

void launcher_write(const struct launcher *launcher, const struct launch_plan *plan,
                    struct launch_text *text)
{
    struct launch_plan shown = *plan;
    struct launch_program stand_in = {"./program", plan->ranks};
    if (plan->programs.count > MOST_PROGRAMS) {
        shown.programs = (program_list){&stand_in, 1};
        VEC_PUSH(
            &text->warnings,
            xformat("The ranks ran %zu commands in turn, too many to list, so ./program stands "
                    "for them. Give --program the script that chose each rank's command.",
                    plan->programs.count));
    }
    launcher->write(&shown, text);
}

const struct launcher launchers[] = {
    {"cray", "MPICH_RANK_ORDER", false, write_cray},
    {"openmpi4", "rankfile", false, write_openmpi4},
    {"openmpi5", "rankfile", false, write_openmpi5},
    {"slurm", "hostfile", true, write_slurm},
    {"hydra", "machinefile", true, write_hydra},
    {"intel", "machinefile", true, write_intel},
    {"pals", "rankfile", false, write_pals},
    {0},
};
