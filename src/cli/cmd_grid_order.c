/* `sonde grid-order`: a rank order for a grid, with the options of Cray's grid_order. */
#include "analysis/placement/grid_order.h"
#include "base/limits.h"
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>

static const struct setting options[] = {
    {.name = "row-major",
     .letter = 'R',
     .type = SETTING_SWITCH,
     .help = "The program numbers its ranks with the last dimension varying fastest"},
    {.name = "column-major",
     .letter = 'C',
     .type = SETTING_SWITCH,
     .help = "The program numbers its ranks with the first dimension varying fastest"},
    {.name = "grid",
     .letter = 'g',
     .type = SETTING_TEXT,
     .argument = "N,...",
     .help = "The grid's size in each dimension"},
    {.name = "cell",
     .letter = 'c',
     .type = SETTING_TEXT,
     .argument = "N,...",
     .help = "The size of a cell, whose ranks are listed together. A short list is for the last "
             "dimensions"},
    {.name = "rows",
     .letter = 'Z',
     .type = SETTING_SWITCH,
     .help = "Every row of cells runs the same way. This is the default"},
    {.name = "snake",
     .letter = 'P',
     .type = SETTING_SWITCH,
     .help = "Every second row of cells runs backward"},
    {.name = "hilbert",
     .letter = 'H',
     .type = SETTING_SWITCH,
     .help = "The cells follow a Hilbert curve"},
    {.name = "per-line",
     .letter = 'n',
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 1,
     .max = LIMIT_RANKS,
     .help = "Ranks on a line. The default is those of a cell"},
    {.name = "max-ranks",
     .letter = 'm',
     .type = SETTING_INTEGER,
     .argument = "N",
     .min = 1,
     .max = LIMIT_RANKS,
     .help = "List only the ranks below this"},
    {0},
};

static int read_extents(const struct settings *settings, const char *name, struct extents *extents,
                        struct error *err)
{
    const char *text = settings_text(settings, name);
    if (!text)
        return error_set(err, "-%c is needed: the %s's size in each dimension", name[0], name);
    return extents_parse(text, extents, err) < 0 ? error_prefix(err, "-%c", name[0]) : 0;
}

static int read_order(const struct settings *settings, struct grid_order *order, struct error *err)
{
    bool snake = settings_switch(settings, "snake"), hilbert = settings_switch(settings, "hilbert");
    *order = (struct grid_order){
        .row_major = settings_switch(settings, "row-major"),
        .walk = snake     ? WALK_SNAKE
                : hilbert ? WALK_HILBERT
                          : WALK_ROWS,
        .per_line = (int32_t)settings_integer(settings, "per-line"),
        .ranks = (int32_t)settings_integer(settings, "max-ranks"),
    };
    if (order->row_major == settings_switch(settings, "column-major"))
        return error_set(err, "give either -R (row-major ranks) or -C (column-major ranks)");
    if (settings_switch(settings, "rows") + snake + hilbert > 1)
        return error_set(err, "give only one of -Z, -P and -H");
    if (read_extents(settings, "grid", &order->grid, err) < 0 ||
        read_extents(settings, "cell", &order->cell, err) < 0)
        return -1;
    if (order->cell.count > order->grid.count)
        return error_set(err, "the cell has %d dimensions, but the grid only %d", order->cell.count,
                         order->grid.count);
    return 0;
}

static int run(const struct settings *settings, struct error *err)
{
    struct grid_order order;
    if (read_order(settings, &order, err) < 0)
        return EXIT_USAGE;
    struct buffer text = {0};
    grid_order_write(&order, &text);
    fputs(buffer_text(&text), stdout);
    free(text.data);
    return EXIT_SUCCESS;
}

const struct command cmd_grid_order = {
    .name = "grid-order",
    .summary = "Write a rank order for a grid, as Cray's grid_order does",
    .usage = "-R|-C -g N,... -c N,... [-Z|-P|-H] [-n N] [-m N]",
    .description = "Lists a grid's ranks cell by cell, in the format of MPICH_RANK_ORDER. Make a "
                   "cell hold a node's ranks. A link to sonde that is named grid_order runs this "
                   "command. sonde place finds the grid and the cell by itself.",
    .examples = "# Blocks of 4 x 4 x 8 for nodes of 128 ranks\n"
                "sonde grid-order -R -g 16,16,32 -c 4,4,8 > MPICH_RANK_ORDER",
    .options = options,
    .run = run,
};
