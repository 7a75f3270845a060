/* Wrappers of the stdio calls that read and write. */
#include "probe/io/libc.h"
#include "probe/io/stream.h"

#include <string.h>
#include <sys/types.h>

/* `length` and `failed` are in terms of `result`. */
#define MOVE(type, name, op, on, parameters, arguments, length, failed)                            \
    WRAPPER(type, name, parameters)                                                                \
    {                                                                                              \
        struct stream_call call;                                                                   \
        stream_begin(&call, on);                                                                   \
        type result = NEXT(name) arguments;                                                        \
        stream_moved(&call, op, length, failed);                                                   \
        return result;                                                                             \
    }

static uint64_t positive(ssize_t result)
{
    return result > 0 ? (uint64_t)result : 0;
}

static uint64_t text_length(const char *text, bool moved, size_t newline)
{
    return moved ? strlen(text) + newline : 0;
}

/* Tells a failed read from one at the end of the file. */
static bool in_error(const FILE *handle)
{
    return handle->_flags & _IO_ERR_SEEN;
}

#define ITEMS(name, op)                                                                            \
    MOVE(size_t, name, op, handle, (void *data, size_t size, size_t count, FILE *handle),          \
         (data, size, count, handle), result *size, result < count && in_error(handle))
#define CHECKED_ITEMS(name)                                                                        \
    MOVE(size_t, name, IO_READ, handle,                                                            \
         (void *data, size_t room, size_t size, size_t count, FILE *handle),                       \
         (data, room, size, count, handle), result *size, result < count && in_error(handle))
#define LINE(name, parameters, arguments)                                                          \
    MOVE(char *, name, IO_READ, handle, parameters, arguments, text_length(text, result, 0),       \
         !result && in_error(handle))
#define DELIMITED(name, parameters, arguments)                                                     \
    MOVE(ssize_t, name, IO_READ, handle, parameters, arguments, positive(result),                  \
         result < 0 && in_error(handle))
#define TEXT(name, on, newline, parameters, arguments)                                             \
    MOVE(int, name, IO_WRITE, on, parameters, arguments, text_length(text, result >= 0, newline),  \
         result < 0)
#define PRINT(name, on, parameters, arguments)                                                     \
    MOVE(int, name, IO_WRITE, on, parameters, arguments, positive(result), result < 0)

#define SCAN(name, on, parameters, arguments)                                                      \
    WRAPPER(int, name, parameters)                                                                 \
    {                                                                                              \
        struct stream_call call;                                                                   \
        stream_begin_scan(&call, on);                                                              \
        int result = NEXT(name) arguments;                                                         \
        stream_scanned(&call);                                                                     \
        return result;                                                                             \
    }

/* Each C standard has its own four. */
#define SCANS(prefix)                                                                              \
    SCAN(prefix##vfscanf, handle, (FILE * handle, const char *format, va_list values),             \
         (handle, format, values))                                                                 \
    SCAN(prefix##vscanf, stdin, (const char *format, va_list values), (format, values))            \
    VARIADIC(prefix##fscanf, (FILE * handle, const char *format, ...),                             \
             wrap_##prefix##vfscanf(handle, format, values))                                       \
    VARIADIC(prefix##scanf, (const char *format, ...), wrap_##prefix##vscanf(format, values))

static bool put_is_gathered(const FILE *handle, int character)
{
    const int line_begun = STREAM_LINE_BUFFERED | STREAM_PUTTING;
    bool stays = handle->_IO_write_ptr < handle->_IO_write_end ||
                 ((handle->_flags & line_begun) == line_begun && (char)character != '\n' &&
                  character != EOF && handle->_IO_write_ptr < handle->_IO_buf_end);
    return stays && stream_gathers(handle);
}

static bool get_is_gathered(const FILE *handle)
{
    return handle->_IO_read_ptr < handle->_IO_read_end && stream_gathers(handle);
}

/* The counted form is a function of its own, so that the usual one needs no stack frame. */
#define CHARACTER(name, op, on, gathered, moved, parameters, arguments)                            \
    LIBC_FUNCTION(int, name, parameters);                                                          \
    __attribute__((noinline)) static int counted_##name parameters                                 \
    {                                                                                              \
        struct stream_call call;                                                                   \
        stream_begin_character(&call, on, op);                                                     \
        int result = NEXT(name) arguments;                                                         \
        stream_moved(&call, op, moved, result == EOF && in_error(on));                             \
        return result;                                                                             \
    }                                                                                              \
    EXPORTED(int, name, parameters)                                                                \
    {                                                                                              \
        return (gathered) ? NEXT(name) arguments : counted_##name arguments;                       \
    }

#define PUT(name, on, parameters, arguments)                                                       \
    CHARACTER(name, IO_WRITE, on, put_is_gathered(on, character), result != EOF, parameters,       \
              arguments)
#define PUT_TO(name) PUT(name, handle, (int character, FILE *handle), (character, handle))
#define GET(name, on, parameters, arguments)                                                       \
    CHARACTER(name, IO_READ, on, get_is_gathered(on), result != EOF, parameters, arguments)
#define GET_FROM(name) GET(name, handle, (FILE * handle), (handle))

/* clang-format off */
ITEMS(fread, IO_READ)
ITEMS(fread_unlocked, IO_READ)
ITEMS(fwrite, IO_WRITE)
ITEMS(fwrite_unlocked, IO_WRITE)
CHECKED_ITEMS(__fread_chk)
CHECKED_ITEMS(__fread_unlocked_chk)
MOVE(int, getw, IO_READ, handle, (FILE *handle), (handle),
     handle->_flags & (_IO_EOF_SEEN | _IO_ERR_SEEN) ? 0 : sizeof(int), in_error(handle))
MOVE(int, putw, IO_WRITE, handle, (int word, FILE *handle), (word, handle),
     result == 0 ? sizeof word : 0, result != 0)

LINE(fgets, (char *text, int size, FILE *handle), (text, size, handle))
LINE(fgets_unlocked, (char *text, int size, FILE *handle), (text, size, handle))
LINE(__fgets_chk, (char *text, size_t room, int size, FILE *handle), (text, room, size, handle))
LINE(__fgets_unlocked_chk, (char *text, size_t room, int size, FILE *handle),
     (text, room, size, handle))
DELIMITED(getline, (char **text, size_t *room, FILE *handle), (text, room, handle))
DELIMITED(getdelim, (char **text, size_t *room, int end, FILE *handle), (text, room, end, handle))
DELIMITED(__getdelim, (char **text, size_t *room, int end, FILE *handle), (text, room, end, handle))

TEXT(fputs, handle, 0, (const char *text, FILE *handle), (text, handle))
TEXT(fputs_unlocked, handle, 0, (const char *text, FILE *handle), (text, handle))
TEXT(puts, stdout, 1, (const char *text), (text))

PRINT(vfprintf, handle, (FILE *handle, const char *format, va_list values),
      (handle, format, values))
PRINT(vprintf, stdout, (const char *format, va_list values), (format, values))
PRINT(__vfprintf_chk, handle, (FILE *handle, int level, const char *format, va_list values),
      (handle, level, format, values))
PRINT(__vprintf_chk, stdout, (int level, const char *format, va_list values),
      (level, format, values))
VARIADIC(fprintf, (FILE *handle, const char *format, ...), wrap_vfprintf(handle, format, values))
VARIADIC(printf, (const char *format, ...), wrap_vprintf(format, values))
VARIADIC(__fprintf_chk, (FILE *handle, int level, const char *format, ...),
         wrap___vfprintf_chk(handle, level, format, values))
VARIADIC(__printf_chk, (int level, const char *format, ...),
         wrap___vprintf_chk(level, format, values))

SCANS()
SCANS(__isoc99_)
SCANS(__isoc23_)

PUT_TO(fputc)
PUT_TO(fputc_unlocked)
PUT_TO(putc)
PUT_TO(putc_unlocked)
PUT_TO(_IO_putc)
PUT(putchar, stdout, (int character), (character))
PUT(putchar_unlocked, stdout, (int character), (character))
GET_FROM(fgetc)
GET_FROM(fgetc_unlocked)
GET_FROM(getc)
GET_FROM(getc_unlocked)
GET_FROM(_IO_getc)
GET(getchar, stdin, (void), ())
GET(getchar_unlocked, stdin, (void), ())

/* What the inlined forms call when the buffer is full, or empty. */
CHARACTER(__overflow, IO_WRITE, handle,
          handle->_IO_write_ptr >= handle->_IO_write_end && put_is_gathered(handle, character),
          result != EOF && character != EOF, (FILE *handle, int character), (handle, character))
GET_FROM(__uflow)
CHARACTER(__underflow, IO_READ, handle, false, 0, (FILE *handle), (handle))
/* clang-format on */
