/* What sections share: headings, and spreads, places and rows in each format. */
#include "report/render.h"

#include "analysis/findings/describe.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void render_heading(FILE *out, const char *title, const char *remark)
{
    fputc('\n', out);
    if (remark)
        text_paragraph(out, "", "%s  (%s)", title, remark);
    else
        text_paragraph(out, "", "%s", title);
}

void render_note(FILE *out, const char *text)
{
    text_wrap(out, "  ", text, TEXT_COLUMNS);
}

void render_spread(struct text_table *table, const struct spread *spread,
                   struct quantity (*units)(double))
{
    /* One rank has only a mean, and the table leaves out the columns that stay empty. */
    bool several = spread->ranks > 1;
    text_table_text(table, several ? units(spread->min).text : "");
    render_owned(table, several ? xformat("%d", spread->min_rank) : NULL);
    text_table_text(table, units(spread->ranks ? spread->mean : NAN).text);
    text_table_text(table, several ? units(spread->max).text : "");
    render_owned(table, several ? xformat("%d", spread->max_rank) : NULL);
}

void render_imbalance(struct text_table *table, struct imbalance imbalance)
{
    bool some = imbalance.seconds > 0;
    text_table_text(table, some ? units_seconds(imbalance.seconds).text : "");
    text_table_text(table, some ? units_percent(imbalance.percent / 100).text : "");
}

void render_bar(struct text_table *table, double fraction, int width)
{
    char *bar = xcalloc((size_t)width + 1, 1);
    if (isfinite(fraction)) {
        memset(bar, '.', (size_t)width);
        memset(bar, '#', (size_t)lround(fmax(0, fmin(1, fraction)) * width));
    }
    render_owned(table, bar);
}

void render_owned(struct text_table *table, char *text)
{
    text_table_text(table, text);
    free(text);
}

void render_rest(struct text_table *table, size_t shown, size_t total)
{
    if (shown < total)
        text_table_note(table, "... and %s more; --all shows them",
                        units_exact(total - shown).text);
}

void json_put_spread(json_t *object, const char *key, const struct spread *spread)
{
    if (!spread->ranks) {
        json_put_null(object, key);
        return;
    }
    json_t *value = json_put_object(object, key);
    json_put_number(value, "min", spread->min);
    json_put_number(value, "mean", spread->mean);
    json_put_number(value, "max", spread->max);
    json_put_integer(value, "min_rank", spread->min_rank);
    json_put_integer(value, "max_rank", spread->max_rank);
}

void json_put_known(json_t *object, const char *key, const char *text)
{
    json_put_text(object, key, text && *text ? text : NULL);
}

void json_put_owned(json_t *object, const char *key, char *text)
{
    json_put_text(object, key, text);
    free(text);
}

void json_put_imbalance(json_t *object, struct imbalance imbalance)
{
    json_put_number(object, "imbalance_seconds", imbalance.seconds);
    json_put_number(object, "imbalance_percent", imbalance.percent);
}

void json_put_totals(json_t *object, const struct profile_totals *totals)
{
    json_object_set_new(object, "count", totals ? json_out_count(totals->count) : json_null());
    json_object_set_new(object, "bytes_sent",
                        totals ? json_out_count(totals->bytes_sent) : json_null());
    json_object_set_new(object, "bytes_received",
                        totals ? json_out_count(totals->bytes_received) : json_null());
}

void json_put_traffic(json_t *object, const struct rank_traffic *traffic)
{
    json_object_set_new(object, "on_node_bytes",
                        traffic ? json_out_count(traffic->on_node_bytes) : json_null());
    json_object_set_new(object, "on_node_messages",
                        traffic ? json_out_count(traffic->on_node_messages) : json_null());
    json_object_set_new(object, "off_node_bytes",
                        traffic ? json_out_count(traffic->off_node_bytes) : json_null());
    json_object_set_new(object, "off_node_messages",
                        traffic ? json_out_count(traffic->off_node_messages) : json_null());
    json_object_set_new(object, "unplaced_bytes",
                        traffic ? json_out_count(traffic->unplaced_bytes) : json_null());
    json_object_set_new(object, "unplaced_messages",
                        traffic ? json_out_count(traffic->unplaced_messages) : json_null());
}

void json_put_symbol(json_t *object, const struct profile *profile, uint32_t symbol)
{
    static const struct profile_symbol unknown = {0};
    bool known = symbol != INDEX_NONE;
    const struct profile_symbol *place = known ? &profile->symbols.items[symbol] : &unknown;
    json_put_owned(object, "place", describe_symbol(profile, symbol));
    json_put_known(object, "function", place->function);
    json_put_known(object, "file", place->file);
    json_put_natural(object, "line", place->line ? (int64_t)place->line : -1);
    json_put_known(object, "module", place->module);
    json_put_owned(object, "address", known ? xformat("0x%" PRIx64, place->address) : NULL);
    json_put_known(object, "note", place->note);
}

uint64_t bucket_min_bytes(unsigned bucket)
{
    return bucket ? 1ULL << (bucket - 1) : 0;
}

static uint64_t bucket_max_bytes(unsigned bucket)
{
    return bucket + 1 < SIZE_BUCKETS ? (1ULL << bucket) - 1 : UINT64_MAX;
}

json_t *render_sizes_json(const uint64_t sizes[SIZE_BUCKETS])
{
    json_t *buckets = json_array();
    for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++) {
        if (!sizes[bucket])
            continue;
        json_t *entry = json_push_object(buckets);
        json_put_count(entry, "min_bytes", bucket_min_bytes(bucket));
        if (bucket_max_bytes(bucket) == UINT64_MAX)
            json_put_null(entry, "max_bytes");
        else
            json_put_count(entry, "max_bytes", bucket_max_bytes(bucket));
        json_put_count(entry, "count", sizes[bucket]);
    }
    return buckets;
}

struct csv_column {
    const char *key, *inner; /* `inner` may be NULL */
};

struct csv_columns {
    VEC(struct csv_column) list;
};

/* The columns point into `text`, which is cut up. */
static struct csv_columns parse_columns(char *text)
{
    static const char *const spread_keys[] = {"min", "mean", "max", "min_rank", "max_rank"};
    struct csv_columns columns = {0};
    while (text) {
        char *inner = strsep(&text, " ");
        const char *key = strsep(&inner, ".");
        if (inner && strcmp(inner, "*") == 0)
            for (size_t i = 0; i < COUNT_OF(spread_keys); i++)
                VEC_PUSH(&columns.list, (struct csv_column){key, spread_keys[i]});
        else
            VEC_PUSH(&columns.list, (struct csv_column){key, inner});
    }
    return columns;
}

static void write_value(struct csv_out *csv, const json_t *value)
{
    if (json_is_integer(value))
        csv_out_integer(csv, json_integer_value(value));
    else if (json_is_real(value))
        csv_out_number(csv, json_real_value(value));
    else if (json_is_boolean(value))
        csv_out_text(csv, json_is_true(value) ? "true" : "false");
    else
        csv_out_text(csv, json_string_value(value));
}

void render_csv(struct csv_out *csv, const char *columns, json_t *rows)
{
    char *copy = xstrdup(columns);
    struct csv_columns parsed = parse_columns(copy);
    VEC_FOR (column, &parsed.list) {
        char *heading =
            column->inner ? xformat("%s_%s", column->key, column->inner) : xstrdup(column->key);
        csv_out_text(csv, heading);
        free(heading);
    }
    csv_out_end_row(csv);

    for (size_t row = 0; row < json_array_size(rows); row++) {
        VEC_FOR (column, &parsed.list) {
            const json_t *value = json_object_get(json_array_get(rows, row), column->key);
            write_value(csv, column->inner ? json_object_get(value, column->inner) : value);
        }
        csv_out_end_row(csv);
    }
    json_decref(rows);
    free(parsed.list.items);
    free(copy);
}
