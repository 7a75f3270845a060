/* How large the messages are. */
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    BAR_WIDTH = 20,
    BUCKETS_A_ROW = 2, /* in text, so that each row spans a factor of four */
};

enum kind {
    KIND_SENDS,
    KIND_COLLECTIVES,
    KIND_RMA,
    KIND_PERSISTENT,
    KIND_COUNT,
};

static const char *const kind_keys[KIND_COUNT] = {"point_to_point", "collective", "rma",
                                                  "persistent"};

struct histograms {
    uint64_t counts[KIND_COUNT][SIZE_BUCKETS];
    uint64_t total;
};

/* KIND_COUNT for a receive, whose message its sender has counted. */
static enum kind kind_of(enum call_family family)
{
    switch (family) {
    case FAMILY_SEND:
    case FAMILY_SENDRECV:
        return KIND_SENDS;
    case FAMILY_ALL_TO_ALL:
    case FAMILY_FROM_ROOT:
    case FAMILY_TO_ROOT:
    case FAMILY_PREFIX:
    case FAMILY_OTHER_COLLECTIVE:
        return KIND_COLLECTIVES;
    case FAMILY_RMA:
        return KIND_RMA;
    case FAMILY_COMPLETION: /* only starting a persistent request has a payload */
        return KIND_PERSISTENT;
    default:
        return KIND_COUNT;
    }
}

static void add_count(struct histograms *histograms, const struct profile_call *call,
                      unsigned bucket, uint64_t count)
{
    enum kind kind = kind_of(call->family);
    if (kind == KIND_COUNT)
        return;
    histograms->counts[kind][bucket] += count;
    histograms->total += count;
}

static struct histograms job_histograms(const struct profile *profile)
{
    struct histograms histograms = {0};
    VEC_FOR (call, &profile->calls)
        for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++)
            add_count(&histograms, call, bucket, call->sizes[bucket]);
    return histograms;
}

static char *describe_buckets(unsigned first, unsigned last)
{
    if (first == 0)
        return xstrdup("empty");
    struct quantity least = units_binary_bytes((double)bucket_min_bytes(first));
    if (last + 1 >= SIZE_BUCKETS)
        return xformat("%s and up", least.text);
    return xformat("%s to <%s", least.text,
                   units_binary_bytes((double)bucket_min_bytes(last + 1)).text);
}

static void add_row(struct text_table *table, const struct histograms *histograms, unsigned first,
                    unsigned last)
{
    uint64_t counts[KIND_COUNT] = {0};
    uint64_t sum = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        for (unsigned bucket = first; bucket <= last && bucket < SIZE_BUCKETS; bucket++)
            counts[kind] += histograms->counts[kind][bucket];
        sum += counts[kind];
    }
    if (!sum)
        return;
    render_owned(table, describe_buckets(first, last));
    for (int kind = 0; kind < KIND_COUNT; kind++)
        text_table_text(table, counts[kind] ? units_count((double)counts[kind]).text : "");
    double share = (double)sum / (double)histograms->total;
    text_table_text(table, units_percent(share).text);
    render_bar(table, share, BAR_WIDTH);
}

static void print_histograms(const struct histograms *histograms, FILE *out)
{
    if (!histograms->total)
        return;
    render_heading(out, "Message sizes", NULL);
    struct text_table *table =
        text_table_create("<Payload|Sends|Collectives|RMA|Persistent|Share|<");
    add_row(table, histograms, 0, 0);
    for (unsigned first = 1; first < SIZE_BUCKETS; first += BUCKETS_A_ROW)
        add_row(table, histograms, first, first + BUCKETS_A_ROW - 1);
    text_table_finish(table, out);
}

static void print_text(struct report *report, FILE *out)
{
    struct histograms histograms = job_histograms(report->profile);
    print_histograms(&histograms, out);
}

static void print_rank(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    struct histograms histograms = {0};
    VEC_FOR (size, &profile->ranks[report->options.rank].sizes)
        add_count(&histograms, profile_site_call(profile, size->site), size->bucket, size->count);
    print_histograms(&histograms, out);
}

static void put_json(struct report *report, json_t *document)
{
    struct histograms histograms = job_histograms(report->profile);
    json_t *sizes = json_put_object(document, "sizes");
    for (int kind = 0; kind < KIND_COUNT; kind++)
        json_object_set_new(sizes, kind_keys[kind], render_sizes_json(histograms.counts[kind]));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    json_t *rows = json_array();
    VEC_FOR (call, &report->profile->calls) {
        json_t *buckets = render_sizes_json(call->sizes);
        for (size_t i = 0; i < json_array_size(buckets); i++)
            json_put_text(json_array_get(buckets, i), "call", call->name);
        json_array_extend(rows, buckets);
        json_decref(buckets);
    }
    render_csv(csv, "call min_bytes max_bytes count", rows);
}

const struct section section_sizes = {
    .name = "sizes",
    .order = 900,
    .missing = report_needs_mpi,
    .text = print_text,
    .rank_text = print_rank,
    .json = put_json,
    .csv = write_csv,
};
