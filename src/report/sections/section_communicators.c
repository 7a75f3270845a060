/* The communicators, with their members and Cartesian topologies. */
#include "analysis/findings/describe.h"
#include "base/buffer.h"
#include "base/memory.h"
#include "report/render.h"

#include <stdlib.h>

enum {
    MOST_IN_TEXT = 6,
    MOST_IN_JSON = 1000,
    RANGES_IN_TEXT = 4,
    RANGES_IN_JSON = 64,
};

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const int32_t *)left, *(const int32_t *)right);
}

static char *describe_members(const struct profile_comm *comm, size_t most)
{
    int32_t *ranks = xcalloc(comm->members.count, sizeof *ranks);
    for (size_t i = 0; i < comm->members.count; i++)
        ranks[i] = comm->members.items[i].rank;
    vec_sort(ranks, comm->members.count, sizeof *ranks, ascending);
    char *text = describe_ranks(ranks, comm->members.count, most);
    free(ranks);
    return text;
}

static bool is_periodic(const struct profile_comm *comm, uint32_t axis)
{
    return comm->periodic >> axis & 1;
}

static char *describe_topology(const struct profile_comm *comm)
{
    struct buffer text = {0};
    if (comm->remote_size)
        buffer_printf(&text, "joins %d and %d ranks", comm->size, comm->remote_size);
    for (uint32_t axis = 0; axis < comm->dimensions; axis++)
        buffer_printf(&text, "%s%d", axis ? "x" : "", comm->extents[axis]);
    if (comm->dimensions && comm->periodic == (1U << comm->dimensions) - 1) {
        buffer_printf(&text, ", periodic");
        return buffer_take(&text);
    }
    for (uint32_t axis = 0; comm->periodic && axis < comm->dimensions; axis++)
        buffer_printf(&text, "%s%s", axis ? "," : ", periodic ",
                      is_periodic(comm, axis) ? "yes" : "no");
    return buffer_take(&text);
}

static bool worth_a_line(const struct profile_comm *comm)
{
    return comm->id != COMM_WORLD && (comm->size > 1 || comm->remote_size);
}

static void print_text(struct report *report, FILE *out)
{
    const struct profile *profile = report->profile;
    size_t most = report->options.all ? SIZE_MAX : MOST_IN_TEXT;
    size_t total = 0;
    struct text_table *table = text_table_create("<Communicator|Size|<World ranks|<Topology");
    for (uint32_t id = 0; id < profile->comms.count; id++) {
        const struct profile_comm *comm = &profile->comms.items[id];
        if (!worth_a_line(comm) || total++ >= most)
            continue;
        render_owned(table, describe_comm(profile, id));
        text_table_cell(table, "%d", comm->size);
        render_owned(table, describe_members(comm, RANGES_IN_TEXT));
        render_owned(table, describe_topology(comm));
    }
    render_rest(table, most, total);
    if (total)
        render_heading(out, "Communicators", NULL);
    text_table_finish(table, out);
}

static void put_grid(json_t *row, const struct profile_comm *comm)
{
    if (!comm->dimensions) {
        json_put_null(row, "dims");
        json_put_null(row, "periodic");
        return;
    }
    json_t *dims = json_put_array(row, "dims");
    json_t *periodic = json_put_array(row, "periodic");
    for (uint32_t axis = 0; axis < comm->dimensions; axis++) {
        json_array_append_new(dims, json_integer(comm->extents[axis]));
        json_array_append_new(periodic, json_boolean(is_periodic(comm, axis)));
    }
}

static json_t *rows_of(struct report *report)
{
    const struct profile *profile = report->profile;
    json_t *rows = json_array();
    size_t shown = report_limit(report, "communicators", profile->comms.count, MOST_IN_JSON);
    for (uint32_t id = 0; id < shown; id++) {
        const struct profile_comm *comm = &profile->comms.items[id];
        uint32_t parent = profile_find_comm(profile, comm->parent);
        json_t *row = json_push_object(rows);
        json_put_count(row, "id", id);
        json_put_owned(row, "name", describe_comm(profile, id));
        json_put_natural(row, "parent", parent == INDEX_NONE ? -1 : (int64_t)parent);
        json_put_known(row, "made_by", comm->made_by);
        json_put_integer(row, "size", comm->size);
        json_put_natural(row, "remote_size", comm->remote_size ? comm->remote_size : -1);
        json_put_owned(row, "members",
                       describe_members(comm, report->options.all ? SIZE_MAX : RANGES_IN_JSON));
        put_grid(row, comm);
    }
    return rows;
}

static void put_json(struct report *report, json_t *document)
{
    json_object_set_new(document, "communicators", rows_of(report));
}

static void write_csv(struct report *report, struct csv_out *csv)
{
    render_csv(csv, "id name parent made_by size remote_size members", rows_of(report));
}

const struct section section_communicators = {
    .name = "communicators",
    .order = 1050,
    .missing = report_needs_mpi,
    .text = print_text,
    .json = put_json,
    .early = true,
    .csv = write_csv,
};
