/* The one Nsight Compute command that profiles the kernels that matter in a recorded run. */
#include "analysis/predict/kernels/ncu_command.h"

#include "analysis/predict/kernels/counters.h"
#include "base/buffer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    WARM_UP_ITERATIONS = 2,
    MOST_IN_SET_UP = 64,
};

/* NCCL's kernels cannot be replayed, since they wait for other ranks. */
static uint64_t launches_a_rank(const struct gpu_summary *summary,
                                const struct gpu_kernel_summary *row)
{
    if (row->nccl || !*row->kernel->mangled)
        return 0;
    return (row->work.totals.count + summary->ranks.count - 1) / summary->ranks.count;
}

/* The launches of a kernel that is repeated and takes a twentieth of the time; else 0. */
static uint64_t weighty_launches(const struct gpu_summary *summary,
                                 const struct gpu_kernel_summary *row)
{
    uint64_t launches = launches_a_rank(summary, row);
    bool weighty = row->work.totals.ns >= summary->work[GPU_KERNEL].totals.ns / 20;
    return weighty && launches > WARM_UP_ITERATIONS ? launches : 0;
}

/* With no loop to go by: the count, near the fewest launches, that leaves least over for set-up. */
static uint64_t guess_iterations(const struct gpu_summary *summary)
{
    uint64_t fewest = 0, best = 1, least_over = UINT64_MAX;
    VEC_FOR (row, &summary->kernels) {
        uint64_t launches = weighty_launches(summary, row);
        if (launches && (!fewest || launches < fewest))
            fewest = launches;
    }
    for (uint64_t guess = fewest; guess > fewest / 2 && fewest - guess < MOST_IN_SET_UP; guess--) {
        uint64_t over = 0;
        VEC_FOR (row, &summary->kernels)
            over += weighty_launches(summary, row) % guess;
        if (over < least_over) {
            least_over = over;
            best = guess;
        }
    }
    return best;
}

/* Any odd character becomes a dot, which is safe in the shell's quotes and matches it. */
static void append_pattern(struct buffer *out, const char *name)
{
    for (; *name; name++)
        buffer_append(out, isalnum((unsigned char)*name) || *name == '_' ? name : ".", 1);
}

int ncu_command_for(struct analysis_context *context, double share, uint64_t iterations,
                    struct ncu_command *command, struct error *err)
{
    const struct gpu_summary *summary = analysis_get(context, &gpu_analysis);
    *command =
        (struct ncu_command){.iterations = iterations ? iterations : guess_iterations(summary)};
    iterations = command->iterations ? command->iterations : 1;
    double in_loop = 0, chosen = 0;
    VEC_FOR (row, &summary->kernels)
        in_loop += launches_a_rank(summary, row) >= iterations ? (double)row->work.totals.ns : 0;
    if (!(in_loop > 0))
        return error_set(err, "the run has no GPU kernel%s",
                         summary->kernels.count ? " that runs in every time step" : "");

    struct buffer text = {0};
    uint64_t each_iteration = 0, before_loop = 0;
    char *options = counters_ncu_options();
    buffer_printf(
        &text, "ncu %s --log-file kernels.csv --kernel-name-base mangled --kernel-name 'regex:^(",
        options);
    free(options);
    VEC_FOR (row, &summary->kernels) {
        uint64_t launches = launches_a_rank(summary, row);
        if (launches < iterations || (command->kernels && chosen >= share * in_loop))
            continue;
        buffer_append(&text, "|", command->kernels++ > 0);
        append_pattern(&text, row->kernel->mangled);
        chosen += (double)row->work.totals.ns;
        each_iteration += launches / iterations;
        before_loop += launches % iterations;
    }
    uint64_t skipped =
        iterations > WARM_UP_ITERATIONS + 1 ? before_loop + WARM_UP_ITERATIONS * each_iteration : 0;
    buffer_printf(&text, ")$' --launch-skip %" PRIu64 " --launch-count %" PRIu64 " %s", skipped,
                  each_iteration, context->profile->ranks[summary->ranks.items[0]].command);
    command->text = buffer_take(&text);
    command->share = chosen / in_loop;
    return 0;
}
