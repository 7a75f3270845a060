/* What a command owes its user during long work: progress on a terminal, and a clean stop. */
#ifndef SONDE_CLI_TERMINAL_H
#define SONDE_CLI_TERMINAL_H

/* From now on, progress is shown if standard error is a terminal with this job in its foreground.
 * SIGINT, SIGTERM and SIGHUP, unless ignored, erase it and remove unfinished output files, and then
 * end the process as they would have. */
void terminal_take(void);

/* Undoes that, for a command that draws the screen and handles those signals itself. */
void terminal_release(void);

/* Makes room for a message. */
void terminal_erase_progress(void);

#endif
