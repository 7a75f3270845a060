/* Keeps the server's token out of the command lines that are recorded. */
#ifndef SONDE_BASE_TOKEN_TEXT_H
#define SONDE_BASE_TOKEN_TEXT_H

/* A copy, which the caller frees, with "..." for the value in SONDE_TOKEN=VALUE, for `token` unless
 * that is NULL, and for the token's start where the text was cut within it. */
char *token_hidden(const char *text, const char *token);

#endif
