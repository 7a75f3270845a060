/* The screen of `sonde top`. */
#include "base/memory.h"
#include "base/nanoseconds.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "cli/top/options.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_DIAGNOSIS_LINES = 3,
    LEAST_COLUMNS = 20,
};

/* In the order of enum top_column. */
static const char sort_keys[] = "rhcmpsvaw";

static const char keys[] =
    "q quit  n nodes/ranks  < > sort column  i invert  arrows PgUp PgDn scroll";

struct screen {
    struct top top;
    bool nodes;
    long first, page; /* the first row shown, and how many fit */
};

static void put_line(int y, attr_t attributes, char *text)
{
    attrset(attributes);
    mvhline(y, 0, ' ' | attributes, COLS);
    mvaddstr(y, 0, text);
    attrset(A_NORMAL);
    free(text);
}

/* Returns the next free line. */
static int draw_diagnosis(int y, const char *diagnosis, size_t width)
{
    char *wrapped = NULL;
    size_t length = 0;
    FILE *memory = open_memstream(&wrapped, &length);
    if (!memory)
        return y;
    text_wrap(memory, "Stuck: ", diagnosis, width);
    fclose(memory);
    char *rest = wrapped;
    for (int i = 0; i < MOST_DIAGNOSIS_LINES && rest && *rest; i++)
        put_line(y++, A_BOLD | COLOR_PAIR(1), xstrdup(strsep(&rest, "\n")));
    free(wrapped);
    return y;
}

static void draw_rows(struct screen *screen, int y, size_t width)
{
    const struct top *top = &screen->top;
    const watch_rows *rows = screen->nodes ? &top->view->nodes : &top->view->ranks;
    long count = (long)rows->count;
    screen->page = LINES - 1 - y > 0 ? LINES - 1 - y : 0;
    if (screen->first > count - screen->page)
        screen->first = count - screen->page;
    if (screen->first < 0)
        screen->first = 0;
    long end = screen->first + screen->page < count ? screen->first + screen->page : count;
    for (long i = screen->first; i < end; i++)
        put_line(y++, A_NORMAL, top_row(top, &rows->items[i], screen->nodes, width));

    char *footer = count > screen->page
                       ? xformat("%ld-%ld of %ld  %s", screen->first + 1, end, count, keys)
                       : xstrdup(keys);
    put_line(LINES - 1, A_DIM, xstrndup(footer, width));
    free(footer);
}

static void draw(struct screen *screen)
{
    const struct top *top = &screen->top;
    size_t width = (size_t)COLS - 1;
    erase();
    if (COLS >= LEAST_COLUMNS) {
        put_line(0, A_BOLD, top_title(top, width));
        put_line(1, A_NORMAL, top_totals(top, width));
        int y = top->diagnosis ? draw_diagnosis(2, top->diagnosis, width) : 2;
        put_line(y + 1, A_REVERSE, top_headings(top, screen->nodes, width));
        draw_rows(screen, y + 2, width);
    }
    refresh();
}

static void choose_order(struct top *top, int key)
{
    struct top_order *order = &top->order;
    const char *letter = key > 0 && key < KEY_MIN ? strchr(sort_keys, key) : NULL;
    if (key == 'i' || (letter && (enum top_column)(letter - sort_keys) == order->column))
        order->reverse = !order->reverse;
    else if (letter)
        *order = (struct top_order){(enum top_column)(letter - sort_keys)};
    else if (key == '>' || key == KEY_RIGHT)
        *order = (struct top_order){(order->column + 1) % TOP_COLUMNS};
    else if (key == '<' || key == KEY_LEFT)
        *order = (struct top_order){(order->column + TOP_COLUMNS - 1) % TOP_COLUMNS};
    else
        return;
    top_sort(top);
}

static void press(struct screen *screen, int key)
{
    if (key == 'n' || key == '\t') {
        screen->nodes = !screen->nodes;
        screen->first = 0;
    } else if (key == KEY_DOWN || key == KEY_UP) {
        screen->first += key == KEY_DOWN ? 1 : -1;
    } else if (key == KEY_NPAGE || key == ' ' || key == KEY_PPAGE) {
        screen->first += key == KEY_PPAGE ? -screen->page : screen->page;
    } else if (key == KEY_HOME || key == KEY_END) {
        screen->first = key == KEY_HOME ? 0 : INT32_MAX;
    } else {
        choose_order(&screen->top, key);
    }
}

/* getch() cannot tell a lost terminal from a time-out, and would spin. */
static bool terminal_is_gone(void)
{
    struct pollfd input = {.fd = STDIN_FILENO};
    return poll(&input, 1, 0) > 0;
}

static int follow(struct screen *screen, double period, struct error *err)
{
    double due = seconds_on(CLOCK_MONOTONIC) + period;
    for (;;) {
        draw(screen);
        double left = due - seconds_on(CLOCK_MONOTONIC);
        timeout(left > 0 ? (int)(left * 1000) + 1 : 0);
        int key = getch();
        if (key == 'q' || terminal_is_gone())
            return 0;
        press(screen, key);
        if (seconds_on(CLOCK_MONOTONIC) < due)
            continue;
        if (top_refresh(&screen->top, err) != 0)
            return -1;
        due = seconds_on(CLOCK_MONOTONIC) + period;
    }
}

static int show(struct screen *screen, double period, struct error *err)
{
    setlocale(LC_CTYPE, "");
    terminal_release(); /* curses puts the terminal right only at signals that nobody handles */
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal) {
        command_say("this terminal's type (TERM) is unknown, so here is one snapshot");
        top_print(&screen->top, screen->nodes, stdout);
        return 0;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    if (!getenv("NO_COLOR") && start_color() == OK && use_default_colors() == OK)
        init_pair(1, COLOR_RED, -1);
    int result = follow(screen, period, err);
    endwin();
    delscreen(terminal);
    return result;
}

static int run(const struct settings *settings, struct error *err)
{
    int count;
    struct screen screen = {.nodes = settings_switch(settings, "nodes")};
    bool shown = top_open(&screen.top, settings_operands(settings, &count)[0],
                          settings_text(settings, "sort"), err) == 0 &&
                 top_refresh(&screen.top, err) == 0 &&
                 show(&screen, settings_number(settings, "refresh"), err) == 0;
    top_close(&screen.top);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command command = {
    .name = "top",
    .summary = "The screen of sonde top",
    .usage = "RUN",
    .description = "Started by sonde top.",
    .examples = "",
    .options = top_options,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

int main(int argc, char **argv)
{
    return command_main(&command, argc - 1, argv + 1);
}
