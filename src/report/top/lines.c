/* The lines of `sonde top`. Columns have fixed widths, so that they stay put as figures change. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "report/top/top.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_HOST = 20,
    ROOM_FOR_CALL = 22,
};

static const struct {
    const char *heading;
    size_t width;
} columns[TOP_COLUMNS] = {
    {"Rank", 6}, {"Host", 5},     {"CPU", 6},   {"Memory", 8}, {"MPI", 5},
    {"Sent", 9}, {"Received", 9}, {"Calls", 8}, {"For", 10},
};

static size_t width_of(const struct top *top, enum top_column column)
{
    if (column != TOP_HOST)
        return columns[column].width;
    size_t width = top->longest_host < WIDEST_HOST ? top->longest_host : WIDEST_HOST;
    return width > columns[column].width ? width : columns[column].width;
}

/* A narrow screen drops columns, but never the one that it is sorted by. Gives 0 for those. */
static void choose_widths(const struct top *top, size_t room, size_t widths[TOP_COLUMNS])
{
    static const enum top_column dispensable[] = {TOP_CALLS, TOP_RECEIVED, TOP_SENT, TOP_MEMORY};
    size_t total = ROOM_FOR_CALL;
    for (enum top_column column = 0; column < TOP_COLUMNS; column++) {
        widths[column] = width_of(top, column);
        total += widths[column] + 1;
    }
    for (size_t i = 0; i < COUNT_OF(dispensable) && total > room; i++) {
        if (dispensable[i] == top->order.column)
            continue;
        total -= widths[dispensable[i]] + 1;
        widths[dispensable[i]] = 0;
    }
}

static char *fit_owned(char *text, size_t width)
{
    char *fitted = text_fit(text, width);
    free(text);
    return fitted;
}

static char *join_cells(const struct top *top, const char *const cells[TOP_COLUMNS],
                        const char *last, size_t room)
{
    size_t widths[TOP_COLUMNS];
    choose_widths(top, room, widths);
    struct buffer line = {0};
    for (enum top_column column = 0; column < TOP_COLUMNS; column++) {
        if (column == TOP_HOST) {
            char *host = text_fit(cells[column], widths[column]);
            buffer_printf(&line, "%s%*s ", host, (int)(widths[column] - text_width(host)), "");
            free(host);
        } else if (widths[column]) {
            buffer_printf(&line, "%*s ", (int)widths[column], cells[column]);
        }
    }
    size_t used = text_width(buffer_text(&line));
    if (used + strlen("....") < room) {
        char *fitted = text_fit(last, room - used);
        buffer_printf(&line, "%s", fitted);
        free(fitted);
    }
    return fit_owned(buffer_take(&line), room);
}

char *top_headings(const struct top *top, bool nodes, size_t width)
{
    const char *cells[TOP_COLUMNS];
    for (enum top_column column = 0; column < TOP_COLUMNS; column++)
        cells[column] = column == TOP_RANK && nodes ? "Ranks" : columns[column].heading;
    bool ascending = (top->order.column <= TOP_HOST) != top->order.reverse;
    char *marked = xformat("%s%c", cells[top->order.column], ascending ? '+' : '-');
    cells[top->order.column] = marked;
    char *line = join_cells(top, cells, nodes ? "Longest call" : "Call", width);
    free(marked);
    return line;
}

static struct quantity whole_percent(double fraction)
{
    struct quantity quantity = {"-"};
    if (!isnan(fraction))
        snprintf(quantity.text, sizeof quantity.text, "%.0f%%", fmin(100 * fraction, 1e9));
    return quantity;
}

/* The place is left out where it would cut the call's name. */
static char *doing_of(const struct watch_row *row, size_t width)
{
    static const char *const states[] = {"", "finished", "ended", "no news"};
    if (!row->call)
        return xstrdup(states[row->state]);
    if (row->state != WATCH_RUNNING)
        return xformat("%s in %s", states[row->state], row->call);
    bool room = *row->place && width >= TEXT_COLUMNS + strlen(row->call);
    return room ? xformat("%s in %s", row->call, row->place) : xstrdup(row->call);
}

char *top_row(const struct top *top, const struct watch_row *row, bool nodes, size_t width)
{
    struct quantity figures[TOP_COLUMNS] = {
        [TOP_CPU] = whole_percent(row->cpu),
        [TOP_MEMORY] = units_binary_bytes(row->resident_bytes),
        [TOP_MPI] = whole_percent(row->mpi_share),
        [TOP_SENT] = units_byte_rate(row->sent_rate),
        [TOP_RECEIVED] = units_byte_rate(row->received_rate),
        [TOP_CALLS] = units_rate(row->call_rate),
    };
    snprintf(figures[TOP_RANK].text, sizeof figures->text, "%d", nodes ? row->ranks : row->rank);
    if (row->call)
        figures[TOP_WAIT] = units_duration(row->call_seconds);
    const char *cells[TOP_COLUMNS];
    for (enum top_column column = 0; column < TOP_COLUMNS; column++)
        cells[column] = column == TOP_HOST ? row->host : figures[column].text;
    char *doing = doing_of(row, width);
    char *line = join_cells(top, cells, doing, width);
    free(doing);
    return line;
}

char *top_title(const struct top *top, size_t width)
{
    const struct watch_view *view = top->view;
    if (!view->ranks.count)
        return fit_owned(xformat("%s: no process has been recorded yet", top->run), width);
    return fit_owned(xformat("%s: %s", top->run, view->command), width);
}

char *top_totals(const struct top *top, size_t width)
{
    const struct watch_view *view = top->view;
    struct buffer text = {0};
    if (!view->ranks.count)
        return buffer_take(&text);
    double mpi = 0, known = 0;
    bool finished = true;
    VEC_FOR (rank, &view->ranks) {
        finished &= rank->state == WATCH_FINISHED;
        known += !isnan(rank->mpi_share);
        mpi += fmax(0, rank->mpi_share);
    }
    const char *past = finished ? "Finished after" : "Stopped after";
    buffer_printf(&text, "%s %s, ", view->running ? "Running for" : past,
                  units_duration(view->seconds).text);
    if (view->ranks.count != (size_t)view->rank_count)
        buffer_printf(&text, "%zu of ", view->ranks.count);
    buffer_printf(&text, "%d rank%s on %zu node%s", view->rank_count, text_plural(view->rank_count),
                  view->nodes.count, text_plural((double)view->nodes.count));
    if (known > 0)
        buffer_printf(&text, ", %s in MPI", whole_percent(mpi / known).text);
    buffer_printf(&text, "%s%s", view->running ? "" : " (whole-run means)",
                  view->damaged ? "; part of the recording is damaged" : "");
    return fit_owned(buffer_take(&text), width);
}

static void print_owned(char *line, FILE *out)
{
    size_t length = strlen(line);
    while (length && line[length - 1] == ' ')
        line[--length] = '\0';
    fprintf(out, "%s\n", line);
    free(line);
}

static void print_rows(const struct top *top, bool nodes, FILE *out)
{
    fputc('\n', out);
    print_owned(top_headings(top, nodes, TEXT_COLUMNS), out);
    VEC_FOR (row, nodes ? &top->view->nodes : &top->view->ranks)
        print_owned(top_row(top, row, nodes, TEXT_COLUMNS), out);
}

void top_print(const struct top *top, bool nodes_only, FILE *out)
{
    print_owned(top_title(top, TEXT_COLUMNS), out);
    print_owned(top_totals(top, TEXT_COLUMNS), out);
    if (top->diagnosis)
        text_wrap(out, "Stuck: ", top->diagnosis, TEXT_COLUMNS);
    print_rows(top, true, out);
    if (!nodes_only)
        print_rows(top, false, out);
}
