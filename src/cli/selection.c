/* The options that choose which part of a run a command reads, and loading that part. */
#include "cli/selection.h"

#include "base/units.h"
#include "cli/command.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>

int selection_read(const struct settings *settings, struct profile_options *options,
                   struct error *err)
{
    *options = (struct profile_options){
        .step = (uint32_t)settings_integer(settings, "step"),
        .region = settings_text(settings, "region"),
        .from = settings_number(settings, "from"),
        .to = settings_number(settings, "to"),
    };
    if (options->to > 0 && options->to <= options->from) {
        error_set(err, "--to (%s) must be later than --from (%s)", units_seconds(options->to).text,
                  units_seconds(options->from).text);
        return EXIT_USAGE;
    }
    return EXIT_SUCCESS;
}

static bool is_unlimited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/* glibc grows a second thread's heap a page at a time, with a system call for each. Padding stops
 * that, and takes only address space. */
static void pad_heaps(void)
{
    if (is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA))
        mallopt(M_TOP_PAD, 64 << 20);
}

static int load(const struct settings *settings, const char *run, size_t event_bytes,
                struct profile **profile, struct error *err)
{
    struct profile_options options;
    *profile = NULL;
    int status = selection_read(settings, &options, err);
    if (status != EXIT_SUCCESS)
        return status;
    options.event_bytes = event_bytes;
    pad_heaps();
    *profile = profile_load_folder(run, &options, err);
    return *profile ? EXIT_SUCCESS : EXIT_FAILURE;
}

int selection_load(const struct settings *settings, const char *run, struct profile **profile,
                   struct error *err)
{
    return load(settings, run, 0, profile, err);
}

int selection_load_events(const struct settings *settings, const char *run,
                          struct profile **profile, struct error *err)
{
    return load(settings, run, PROFILE_EVENT_BYTES, profile, err);
}

void selection_mention(const struct profile *profile)
{
    const char *run = profile->name;
    if (!profile->step) {
        command_say("%s holds no recorded process", run);
        return;
    }
    if (profile->steps.count > 1 && !profile->options.step)
        command_say("%s has %zu steps; this is step %u, and --step N chooses another", run,
                    profile->steps.count, profile->step->number);
    if (profile->running)
        command_say("%s is incomplete: it is still running", run);
    else if (profile->finished_ranks < profile->rank_count)
        command_say("%s is incomplete: %d of its %d ranks did not finish or were not recorded", run,
                    profile->rank_count - profile->finished_ranks, profile->rank_count);
    if (profile->problems.count)
        command_say("%s is damaged%s: %s", run,
                    profile->problems.count > 1 ? " in several places, the first of them" : "",
                    profile->problems.items[0]);
}
