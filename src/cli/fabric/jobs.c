/* `sonde fabric jobs`: the links that recorded runs use, and which of them they share. */
#include "base/memory.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"
#include "cli/fabric/actions.h"
#include "cli/selection.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_PAIRS = 5
};

struct view {
    const struct fabric *fabric;
    const struct fabric_join *join;
    size_t top;
};

static double load_of(const struct fabric *fabric, const struct fabric_share *share)
{
    uint32_t link = fabric->ports.items[share->port].link;
    return share->rate / fabric_rate_bytes(fabric->links.items[link].rate);
}

static void put_pairs(json_t *object, const struct view *view, const struct fabric_share *share)
{
    struct fabric_pair pairs[MOST_PAIRS];
    size_t count = fabric_join_pairs(view->fabric, &view->join->jobs[share->job], share->port,
                                     pairs, MOST_PAIRS);
    json_put_count(object, "pair_count", count);
    json_t *array = json_put_array(object, "pairs");
    for (size_t i = 0; i < count && i < MOST_PAIRS; i++) {
        json_t *pair = json_push_object(array);
        json_put_integer(pair, "src", pairs[i].from);
        json_put_integer(pair, "dst", pairs[i].to);
        json_put_number(pair, "bytes_per_second", pairs[i].rate);
    }
}

static void put_link(json_t *object, const struct view *view, const struct fabric_share *share)
{
    const struct fabric_join *join = view->join;
    uint32_t peer = view->fabric->ports.items[share->port].peer;
    json_object_set_new(object, "from", fabric_port_json(view->fabric, share->port));
    json_object_set_new(object, "to", fabric_port_json(view->fabric, peer));
    json_put_number(object, "bytes", share->rate * join->jobs[share->job].seconds);
    json_put_number(object, "bytes_per_second", share->rate);
    json_put_number(object, "load", load_of(view->fabric, share));
    json_t *others = json_put_array(object, "shared_with");
    for (uint32_t i = join->first[share->port]; i < join->first[share->port + 1]; i++) {
        if (join->shares[i].job == share->job)
            continue;
        json_t *other = json_push_object(others);
        json_put_text(other, "name", join->jobs[join->shares[i].job].name);
        json_put_number(other, "bytes_per_second", join->shares[i].rate);
    }
    put_pairs(object, view, share);
}

static json_t *jobs_json(const struct view *view)
{
    json_t *document = json_out_document();
    json_put_bool(document, "estimate", true);
    json_t *jobs = json_put_array(document, "jobs");
    for (size_t i = 0; i < view->join->job_count; i++) {
        const struct fabric_job *job = &view->join->jobs[i];
        const struct fabric_job_links *links = &view->join->links[i];
        json_t *object = json_push_object(jobs);
        json_put_text(object, "name", job->name);
        json_put_number(object, "seconds", job->seconds);
        json_put_number(object, "routed_bytes", links->routed_rate * job->seconds);
        json_put_number(object, "local_bytes", links->local_rate * job->seconds);
        json_put_number(object, "unrouted_bytes", links->unrouted_rate * job->seconds);
        json_object_set_new(object, "caveats", fabric_caveats_json(links->caveats));
        json_put_count(object, "link_count", links->shares.count);
        json_t *array = json_put_array(object, "links");
        for (size_t k = 0; k < links->shares.count && k < view->top; k++)
            put_link(json_push_object(array), view, &links->shares.items[k]);
    }
    return document;
}

static void add_port(struct text_table *table, const struct fabric *fabric, uint32_t port)
{
    char *name = fabric_port_name(fabric, port);
    text_table_text(table, name);
    free(name);
}

static void add_link(struct text_table *table, const struct view *view,
                     const struct fabric_share *share)
{
    const struct fabric_join *join = view->join;
    add_port(table, view->fabric, share->port);
    add_port(table, view->fabric, view->fabric->ports.items[share->port].peer);
    text_table_text(table, units_byte_rate(share->rate).text);
    text_table_text(table, units_percent(load_of(view->fabric, share)).text);
    struct buffer text = {0};
    struct fabric_pair pair = {0};
    size_t pairs = fabric_join_pairs(view->fabric, &join->jobs[share->job], share->port, &pair, 1);
    buffer_printf(&text, "%d > %d", pair.from, pair.to);
    if (pairs > 1)
        buffer_printf(&text, " and %s more", units_count((double)pairs - 1).text);
    text_table_text(table, buffer_text(&text));
    text.length = 0;
    for (uint32_t i = join->first[share->port]; i < join->first[share->port + 1]; i++)
        if (join->shares[i].job != share->job)
            buffer_printf(&text, "%s%s", text.length ? ", " : "",
                          join->jobs[join->shares[i].job].name);
    text_table_text(table, buffer_text(&text));
    free(text.data);
}

static void print_job(const struct view *view, size_t number)
{
    const struct fabric_job *job = &view->join->jobs[number];
    const struct fabric_job_links *links = &view->join->links[number];
    puts("");
    text_paragraph(stdout, "", "%s sent %s over %zu link%s in %s; %s stayed within hosts.",
                   job->name, units_bytes(links->routed_rate * job->seconds).text,
                   links->shares.count, text_plural((double)links->shares.count),
                   units_duration(job->seconds).text,
                   units_bytes(links->local_rate * job->seconds).text);
    if (links->unrouted_rate > 0)
        printf("%s could be put on no link.\n",
               units_bytes(links->unrouted_rate * job->seconds).text);
    struct text_table *table = text_table_create("<From|<To|Mean rate|Load|?<Ranks|<Shared with");
    for (size_t i = 0; i < links->shares.count && i < view->top; i++)
        add_link(table, view, &links->shares.items[i]);
    text_table_finish(table, stdout);
    fabric_print_caveats(links->caveats);
}

static int load_job(const struct fabric_request *request, const char *run, struct fabric_job *job,
                    struct error *err)
{
    struct profile_options options = {.step = settings_integer(request->settings, "step")};
    struct profile *profile = profile_load_folder(run, &options, err);
    if (!profile)
        return -1;
    selection_mention(profile);
    fabric_job_from_profile(job, run, profile);
    profile_destroy(profile);
    return 0;
}

int fabric_show_jobs(const struct fabric_request *request, struct error *err)
{
    size_t count = (size_t)request->operand_count;
    struct fabric_job *jobs = xcalloc(count, sizeof *jobs);
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = load_job(request, request->operands[i], &jobs[i], err);
    struct fabric *fabric = status == 0 ? fabric_load(request, NULL, err) : NULL;
    struct fabric_join *join = fabric ? fabric_join_create(fabric, jobs, count) : NULL;
    struct view view = {fabric, join, (size_t)settings_integer(request->settings, "top")};
    if (!join) {
        status = -1;
    } else if (request->json) {
        status = fabric_print_json(jobs_json(&view), err);
    } else {
        puts("An estimate, from the ranks' traffic and the forwarding tables. Each direction is a "
             "link.");
        for (size_t i = 0; i < count; i++)
            print_job(&view, i);
    }
    fabric_join_destroy(join);
    fabric_destroy(fabric);
    for (size_t i = 0; i < count; i++)
        fabric_job_clear(&jobs[i]);
    free(jobs);
    return status;
}
