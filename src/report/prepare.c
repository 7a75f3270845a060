/* Runs the analyses of a whole report side by side. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/functions/functions.h"
#include "analysis/io/events.h"
#include "analysis/placement/advice.h"
#include "analysis/threads/threads.h"
#include "profile/part.h"
#include "report/report.h"

void report_prepare(struct report *report)
{
    struct analysis_context *context = report->analysis;
    if (!report->profile->measured_ranks || !profile_keeps_events(report->profile))
        return;
    /* Sync time takes about as long as the others together, and none of them needs it. */
    analysis_start(context, &sync_analysis);
    analysis_get(context, &balance_analysis);
    analysis_get(context, &io_events_analysis);
    analysis_get(context, &placement_analysis);
    functions_of(context);
    threads_of(context);
}
