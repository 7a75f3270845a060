/* The file formats behind comm_graph_read. Each adds the pairs of what is left of `lines`. */
#ifndef SONDE_PROFILE_GRAPH_READERS_H
#define SONDE_PROFILE_GRAPH_READERS_H

#include "base/line_reader.h"
#include "profile/graph/graph_builder.h"

/* `start` is the beginning of a file. */
bool graph_is_market(const char *start, size_t length);
bool graph_is_monitoring(const char *start, size_t length);

int graph_read_market(struct line_reader *lines, struct graph_builder *builder, struct error *err);
int graph_read_monitoring(struct line_reader *lines, struct graph_builder *builder,
                          struct error *err);

/* An edge list or a dense matrix. */
int graph_read_table(struct line_reader *lines, struct graph_builder *builder, struct error *err);

#endif
