/* What sections share: headings, and spreads, places and rows in each format. */
#ifndef SONDE_REPORT_RENDER_H
#define SONDE_REPORT_RENDER_H

#include "analysis/balance/spread.h"
#include "base/json_out.h"
#include "base/text.h"
#include "base/text_table.h"
#include "base/units.h"
#include "report/section.h"

/* Text */

/* A blank line and a title, with an optional remark (NULL for none) such as the unit. */
void render_heading(FILE *out, const char *title, const char *remark);

/* A paragraph under a table. */
void render_note(FILE *out, const char *text);

/* Headings for the cells of render_spread and render_imbalance. */
#define SPREAD_HEADINGS "Min|rank|Mean|Max|rank"
#define IMBALANCE_HEADINGS "Imb.|Imb.%"

void render_spread(struct text_table *table, const struct spread *spread,
                   struct quantity (*units)(double));
void render_imbalance(struct text_table *table, struct imbalance imbalance);

/* A cell with a bar of `width` columns for a fraction from 0 to 1. */
void render_bar(struct text_table *table, double fraction, int width);

/* A cell with `text`, which is then freed. */
void render_owned(struct text_table *table, char *text);

/* The table's last line if only `shown` of `total` rows were. */
void render_rest(struct text_table *table, size_t shown, size_t total);

/* JSON */

/* Each sets null for what was not measured. */
void json_put_spread(json_t *object, const char *key, const struct spread *spread);
void json_put_known(json_t *object, const char *key, const char *text); /* "" is unknown */
void json_put_owned(json_t *object, const char *key, char *text);       /* which is then freed */

/* Sets imbalance_seconds and imbalance_percent. */
void json_put_imbalance(json_t *object, struct imbalance imbalance);

/* Sets count, bytes_sent and bytes_received; to null if `totals` is NULL. */
void json_put_totals(json_t *object, const struct profile_totals *totals);

/* Sets the keys that TRAFFIC_COLUMNS lists; to null if `traffic` is NULL. */
void json_put_traffic(json_t *object, const struct rank_traffic *traffic);

#define TRAFFIC_COLUMNS                                                                            \
    "on_node_bytes on_node_messages off_node_bytes off_node_messages unplaced_bytes "              \
    "unplaced_messages"

/* Sets place (as people read it), function, file, line, module, address and note. */
void json_put_symbol(json_t *object, const struct profile *profile, uint32_t symbol);

/* The buckets that are not empty, as an array of {min_bytes, max_bytes, count}. */
json_t *render_sizes_json(const uint64_t sizes[SIZE_BUCKETS]);

/* The least bytes of a size_bucket(). */
uint64_t bucket_min_bytes(unsigned bucket);

/* CSV */

/* Writes a header and a row for each object of the array `rows`, and releases it. `columns` lists
 * keys, separated by spaces. "a.b" is the key b within a, headed a_b; "a.*" is a whole spread. */
void render_csv(struct csv_out *csv, const char *columns, json_t *rows);

#endif
