/* JSON as the content of a page's script element. */
#ifndef SONDE_REPORT_PAGE_SCRIPT_DATA_H
#define SONDE_REPORT_PAGE_SCRIPT_DATA_H

#include <jansson.h>
#include <stdio.h>

/* Without blanks, with numbers of 15 significant digits, and with no "<": only that can end a
 * script element or start a comment in it. */
void script_data_write(const json_t *value, FILE *out);

#endif
