/* The message that a failed call leaves for its caller. */
#ifndef SONDE_BASE_ERROR_H
#define SONDE_BASE_ERROR_H

struct error {
    char text[1024];
};

/* Each of these accepts a NULL `err` and returns -1, so that a caller can return the result. */
int error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends ": " and the system's text for `errnum`. */
int error_system(struct error *err, int errnum, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts context and ": " before the message already there. */
int error_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
