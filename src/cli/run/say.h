/* The lines that `sonde run` adds to its command's standard error. */
#ifndef SONDE_CLI_RUN_SAY_H
#define SONDE_CLI_RUN_SAY_H

/* Prints "sonde: " and one line in a single write, so that ranks' lines do not mix. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
