/* Runs the analyses behind the findings side by side. */
#include "analysis/balance/balance.h"
#include "analysis/balance/sync.h"
#include "analysis/findings/findings.h"
#include "analysis/functions/functions.h"
#include "analysis/io/totals.h"
#include "analysis/placement/advice.h"
#include "analysis/threads/threads.h"
#include "analysis/waiting/partners.h"
#include "analysis/waiting/slow_node.h"
#include "profile/part.h"

bool findings_prepare(struct analysis_context *context)
{
    if (!context->profile->measured_ranks || !profile_keeps_events(context->profile))
        return false;
    /* Sync time takes about as long as the others together, and none of them needs it. */
    analysis_start(context, &sync_analysis);
    analysis_get(context, &balance_analysis);
    analysis_get(context, &io_totals_analysis);
    analysis_get(context, &placement_analysis);
    analysis_get(context, &partners_analysis);
    analysis_get(context, &slow_node_analysis);
    functions_of(context);
    threads_of(context);
    return true;
}
