/* The run in one sentence. */
#include "analysis/findings/verdict.h"

#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/findings/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/gpu/gpu.h"
#include "analysis/io/totals.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The POP centre's line for an acceptable efficiency. */
static const double acceptable = 0.8;

/* The least share of an inefficient run that a finding must cost to be its headline. */
static const double notable = 0.05;

/* A run is I/O-bound from these shares of the average rank's time, or of any rank's. */
static const double io_bound_mean = 0.4, io_bound_max = 0.5;

/* Work shorter than this, and than start-up, is too brief to judge. */
static const double brief_seconds = 0.1;

static struct verdict without_mpi(const struct profile *profile, const struct balance *balance)
{
    struct verdict verdict = {.code = "no-mpi", .headline = "No MPI calls recorded"};
    if (profile_fact(profile, "imported"))
        verdict.headline = "An imported trace of I/O";
    if (balance->job.cpu.sum > 0)
        verdict.text =
            xformat("It ran for %s and used %s of CPU time.", units_duration(profile->elapsed).text,
                    units_duration(balance->job.cpu.sum).text);
    else
        verdict.text = xformat("It ran for %s.", units_duration(profile->elapsed).text);
    return verdict;
}

static struct verdict startup_bound(const struct profile *profile, const struct balance *balance)
{
    bool finished = profile->finished_ranks == profile->measured_ranks;
    return (struct verdict){
        .code = "startup-bound",
        .headline = "Mostly start-up",
        .text = xformat("%s took %s and the work only %s%s.",
                        finished ? "Starting and ending" : "Starting",
                        units_seconds(balance->job.startup.mean).text,
                        units_seconds(balance->job.elapsed.mean).text,
                        finished ? ", so a longer run would say more" : ""),
    };
}

static struct verdict imbalanced(const struct profile *profile, const struct balance *balance)
{
    const struct spread *computation = &balance->job.computation;
    char *busiest = describe_rank(profile, computation->max_rank);
    char *text = xformat("The average rank computes for %s of the time, and waits for the busiest, "
                         "%s.",
                         units_percent(balance->efficiency.parallel).text, busiest);
    free(busiest);
    return (struct verdict){.code = "imbalanced", .headline = "Imbalanced", .text = text};
}

static struct verdict communication_bound(struct analysis_context *context,
                                          const struct balance *balance)
{
    const struct sync *sync = analysis_get(context, &sync_analysis);
    double half = balance->job.mpi.mean / 2;
    struct buffer text = {0};
    buffer_printf(&text, "Even the busiest rank spends %s of the time in MPI.",
                  units_percent(1 - balance->efficiency.communication).text);
    VEC_FOR (row, &balance->calls) {
        const struct profile_call *call = &context->profile->calls.items[row->id];
        if (call->family != FAMILY_STARTUP && row->seconds.mean > half)
            buffer_printf(&text, " Most of it is %s.", call->name);
    }
    if (sync->total.measured && sync->total.seconds.mean > half)
        buffer_printf(&text, " The ranks mostly wait for a late one, instead of moving data.");
    return (struct verdict){
        .code = "communication-bound", .headline = "MPI-bound", .text = buffer_take(&text)};
}

static struct verdict compute_bound(const struct balance *balance, const struct io_totals *io)
{
    if (io && io->seconds.mean >= notable * io->elapsed)
        return (struct verdict){
            .code = "compute-bound",
            .headline = "Compute-bound",
            .text =
                xformat("The average rank spends %s of the time outside MPI, and %s in file I/O.",
                        units_percent(balance->efficiency.parallel).text,
                        units_percent(io->seconds.mean / io->elapsed).text),
        };
    return (struct verdict){
        .code = "compute-bound",
        .headline = "Compute-bound",
        .text = xformat("The average rank spends %s of the time outside MPI.",
                        units_percent(balance->efficiency.parallel).text),
    };
}

/* Time in I/O lies within "computation" or MPI, and must not be taken for either. */
static bool is_io_bound(const struct profile *profile, const struct io_totals *io)
{
    if (!io || profile->elapsed < brief_seconds)
        return false;
    return io->seconds.mean >= io_bound_mean * io->elapsed ||
           io->seconds.max >= io_bound_max * io->elapsed;
}

static struct verdict io_bound(const struct profile *profile, const struct io_totals *io)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s spends %s of the time in file I/O",
                  io->seconds.ranks > 1 ? "The average rank" : "It",
                  units_percent(io->seconds.mean / io->elapsed).text);
    if (io->seconds.ranks > 1) {
        char *busiest = describe_rank(profile, io->seconds.max_rank);
        buffer_printf(&text, ", and %s %s", busiest,
                      units_percent(fmin(1, io->seconds.max / io->elapsed)).text);
        free(busiest);
    }
    buffer_printf(&text, ". The costliest file is %s.",
                  io->io->files.items[io->files.items[0]].path);
    return (struct verdict){
        .code = "io-bound", .headline = "I/O-bound", .text = buffer_take(&text)};
}

/* Time outside MPI says little about a job whose work is on GPUs. */
static bool is_gpu_bound(const struct profile *profile, const struct gpu_summary *gpu)
{
    return gpu && gpu->computing.ranks &&
           gpu->work[GPU_KERNEL].seconds.mean >= profile->elapsed / 2;
}

static struct verdict gpu_bound(const struct profile *profile, const struct gpu_summary *gpu)
{
    double computing = gpu->computing.mean;
    double in_nccl = fmax(0, gpu->work[GPU_KERNEL].seconds.mean - computing);
    struct buffer text = {0};
    buffer_printf(&text, "In %s, the average rank's GPU computes for %s",
                  units_seconds(profile->elapsed).text, units_seconds(computing).text);
    if (in_nccl > 0)
        buffer_printf(&text, " and is in NCCL's kernels for %s", units_seconds(in_nccl).text);
    buffer_printf(&text, ".");
    if (in_nccl > computing)
        return (struct verdict){"nccl-bound", "NCCL-bound", buffer_take(&text)};
    return (struct verdict){"gpu-bound", "GPU-bound", buffer_take(&text)};
}

/* In an inefficient run, the first finding says more than "MPI-bound" even if it is not large. */
static const struct finding *leading_finding(struct analysis_context *context)
{
    const struct findings *findings = analysis_get(context, &findings_analysis);
    const struct finding *first = findings->list.items;
    if (!findings->list.count || !first->headline)
        return NULL;
    const struct balance *balance = analysis_get(context, &balance_analysis);
    double share = balance->efficiency.parallel < acceptable ? notable : 1 - acceptable;
    bool large = first->seconds >= share * context->profile->elapsed &&
                 context->profile->elapsed >= brief_seconds;
    return large || first->relevance == FINDING_URGENT ? first : NULL;
}

static bool imbalance_leads(struct analysis_context *context)
{
    const struct findings *findings = analysis_get(context, &findings_analysis);
    return findings->list.count && strcmp(findings->list.items[0].code, "uneven-computation") == 0;
}

static struct verdict judge(struct analysis_context *context)
{
    const struct profile *profile = context->profile;
    if (!profile->measured_ranks)
        return (struct verdict){
            "empty", "Nothing recorded",
            xstrdup("The launcher started no program, or it is linked statically or setuid.")};
    const struct finding *finding = leading_finding(context);
    if (finding)
        return (struct verdict){finding->code, finding->headline, xstrdup(finding->text)};

    const struct balance *balance = analysis_get(context, &balance_analysis);
    const struct efficiency *efficiency = &balance->efficiency;
    const struct io_totals *io = analysis_get(context, &io_totals_analysis);
    if (is_io_bound(profile, io))
        return io_bound(profile, io);
    const struct gpu_summary *gpu = analysis_get(context, &gpu_analysis);
    if (is_gpu_bound(profile, gpu) && !imbalance_leads(context))
        return gpu_bound(profile, gpu);
    if (!profile_communicates(profile))
        return without_mpi(profile, balance);
    if (balance->job.startup.mean > balance->job.elapsed.mean && profile->elapsed < brief_seconds)
        return startup_bound(profile, balance);
    if (!(profile->elapsed > 0))
        return (struct verdict){"empty", "Nothing recorded",
                                xstrdup("No time was recorded after MPI started.")};
    if (efficiency->parallel >= acceptable)
        return compute_bound(balance, io);
    if (efficiency->load_balance < efficiency->communication || imbalance_leads(context))
        return imbalanced(profile, balance);
    return communication_bound(context, balance);
}

static void *compute(struct analysis_context *context)
{
    struct verdict *verdict = xcalloc(1, sizeof *verdict);
    *verdict = judge(context);
    return verdict;
}

static void destroy(void *result)
{
    struct verdict *verdict = result;
    free(verdict->text);
    free(verdict);
}

const struct analysis verdict_analysis = {.compute = compute, .destroy = destroy};
