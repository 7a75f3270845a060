/* Every way to reach a file through the C library. Each case moves 10 bytes to or from a file named
 * after it: "w-" files are written, and "r-" files read. What each call returns is printed. */
#define _GNU_SOURCE
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define SHOW(call) (errno = EDOM, show(#call, (long)(call)))

/* Volatile, so that a fortified build cannot prove its checks needless. */
static volatile size_t ten = 10;
static volatile int read_only = O_RDONLY;
static char text[] = "123456789\n", buffer[64];
static const char *volatile unknown_text = text;
static struct iovec out = {text, 10}, in = {buffer, 10};

static void show(const char *call, long result)
{
    printf("%s = %ld, errno %d\n", call, result, errno);
}

/* Made behind the wrappers' backs. */
static const char *prepared(const char *name)
{
    long fd = syscall(SYS_openat, AT_FDCWD, name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    syscall(SYS_write, fd, text, 10L);
    syscall(SYS_close, fd);
    return name;
}

static int to(const char *name)
{
    return open(name, O_WRONLY | O_CREAT | O_TRUNC, 0600);
}

static int from(const char *name)
{
    return open(prepared(name), read_only);
}

static FILE *onto(const char *name)
{
    return fopen(name, "w");
}

static FILE *out_of(const char *name)
{
    return fopen(prepared(name), "r");
}

static void complete(int (*start)(struct aiocb *), int fd, char *data)
{
    struct aiocb request = {.aio_fildes = fd, .aio_buf = data, .aio_nbytes = 10};
    const struct aiocb *list[] = {&request};
    start(&request);
    while (aio_error(&request) == EINPROGRESS)
        aio_suspend(list, 1, NULL);
    SHOW(aio_return(&request));
}

static void descriptors(void)
{
    SHOW(write(to("w-write"), text, ten));
    SHOW(pwrite(to("w-pwrite"), text, ten, 0));
    SHOW(writev(to("w-writev"), &out, 1));
    SHOW(pwritev(to("w-pwritev"), &out, 1, 0));
    SHOW(pwritev2(to("w-pwritev2"), &out, 1, -1, 0));
    SHOW(dprintf(to("w-dprintf"), "%s", text));
    SHOW(write(creat("w-creat", 0600), text, ten));
    SHOW(write(openat(open(".", O_PATH), "w-openat", O_WRONLY | O_CREAT, 0600), text, ten));
    SHOW(write(dup(to("w-dup")), text, ten));
    SHOW(write(dup2(to("w-dup2"), to("replaced")), text, ten));
    SHOW(write(dup3(to("w-dup3"), 900, O_CLOEXEC), text, ten));
    SHOW(write(fcntl(to("w-fcntl"), F_DUPFD_CLOEXEC, 0), text, ten));
    SHOW(write(fileno(onto("w-fileno")), text, ten));
    complete(aio_write, to("w-aio"), text);

    SHOW(read(from("r-read"), buffer, ten + 5));
    SHOW(pread(from("r-pread"), buffer, ten, 0));
    SHOW(readv(from("r-readv"), &in, 1));
    SHOW(preadv(from("r-preadv"), &in, 1, 0));
    SHOW(preadv2(from("r-preadv2"), &in, 1, 0, 0));
    SHOW(read(openat(AT_FDCWD, prepared("r-openat"), read_only), buffer, ten));
    complete(aio_read, from("r-aio"), buffer);

    SHOW(sendfile(to("w-sendfile"), from("r-sendfile"), NULL, ten));
    SHOW(copy_file_range(from("r-copy"), NULL, to("w-copy"), NULL, ten, 0));
    int ends[2];
    SHOW(pipe(ends));
    SHOW(splice(from("r-splice"), NULL, ends[1], NULL, ten, 0));
    SHOW(splice(ends[0], NULL, to("w-splice"), NULL, ten, 0));
}

__attribute__((format(printf, 2, 3))) static int print_with_list(FILE *file, const char *format,
                                                                 ...)
{
    va_list values;
    va_start(values, format);
    int length = vfprintf(file, format, values);
    va_end(values);
    return length;
}

static void characters(void)
{
    FILE *put[] = {onto("s-w-putc"), onto("s-w-putc_unlocked"), onto("s-w-by-line")};
    FILE *got[] = {out_of("s-r-getc"), out_of("s-r-getc_unlocked"), out_of("s-r-ungetc")};
    setvbuf(put[2], NULL, _IOLBF, 0);
    for (int i = 0; i < 10; i++) {
        SHOW(putc(text[i], put[0]));
        SHOW(putc_unlocked(text[i], put[1]));
        SHOW(fputc(text[i], put[2]));
        SHOW(getc(got[0]));
        SHOW(getc_unlocked(got[1]));
        if (i == 4)
            SHOW(fflush(NULL));
    }
    SHOW(ungetc(fgetc(got[2]), got[2]));
    SHOW(fgets(buffer, (int)ten + 5, got[2]) != NULL);
    SHOW(fclose(put[0])); /* the others are left for exit */
}

static void streams(void)
{
    char *line = NULL;
    size_t room = 0;
    SHOW(fwrite(text, 2, 5, onto("s-w-fwrite")));
    SHOW(fwrite_unlocked(text, 1, ten, onto("s-w-fwrite_unlocked")));
    SHOW(fputs(unknown_text, onto("s-w-fputs")));
    SHOW(fputs_unlocked(unknown_text, onto("s-w-fputs_unlocked")));
    SHOW(fprintf(onto("s-w-fprintf"), "%9.1f\n", 0.5));
    SHOW(print_with_list(onto("s-w-vfprintf"), "%9d\n", 1));
    SHOW(fwrite(text, 1, ten, fdopen(to("s-w-fdopen"), "w")));
    SHOW(fwrite(text, 1, ten, freopen("s-w-freopen", "w", onto("reopened"))));

    SHOW(fread(buffer, 1, ten + 5, out_of("s-r-fread")));
    SHOW(fread_unlocked(buffer, 1, ten, out_of("s-r-fread_unlocked")));
    SHOW(fgets(buffer, (int)ten + 5, out_of("s-r-fgets")) != NULL);
    SHOW(fgets_unlocked(buffer, (int)ten + 5, out_of("s-r-fgets_unlocked")) != NULL);
    SHOW(getline(&line, &room, out_of("s-r-getline")));
    SHOW(getdelim(&line, &room, '\n', out_of("s-r-getdelim")));
    FILE *scanned = out_of("s-r-fscanf");
    SHOW(fscanf(scanned, "%4s", buffer));
    SHOW(fscanf(scanned, "%2s", buffer));
    SHOW(fscanf(scanned, "%9s ", buffer));
    free(line);

    FILE *memory = open_memstream(&line, &room);
    SHOW(fputs(unknown_text, memory) + putc('x', memory) + fclose(memory));
    free(line);
}

static void metadata(void)
{
    struct stat status;
    struct statx more;
    int fd = to("meta");
    SHOW(stat("meta", &status) + lstat("./meta", &status) + fstat(fd, &status));
    SHOW(fstatat(AT_FDCWD, "meta", &status, 0) + statx(fd, "", AT_EMPTY_PATH, STATX_SIZE, &more));
    SHOW(access("meta", F_OK));
    SHOW(fsync(fd) + fdatasync(fd));
    SHOW(lseek(fd, 7, SEEK_SET));
    SHOW(ftruncate(fd, 3) + truncate("meta", 0));
    SHOW(read(fd, buffer, ten));
    SHOW(close(fd));
    SHOW(close(fd));
    SHOW(unlink("meta"));
    SHOW(open("absent", read_only));
    SHOW(syscall(SYS_umask, 0) >= 0 && fstat(open(".", O_TMPFILE | O_RDWR, 0640), &status) == 0
             ? status.st_mode
             : 0);
}

/* Descriptors that are closed unseen, and whose numbers then go to pipes. */
static void reused(void)
{
    int ends[2];
    closefrom(100);
    int fd = to("w-closed-by-range");
    SHOW(write(fd, text, ten) + close_range((unsigned)fd, (unsigned)fd, 0));
    SHOW(pipe(ends) == 0 && ends[0] == fd && write(ends[1], text, 5) + read(fd, buffer, 5) == 10);
    fd = to("w-closed-raw");
    SHOW(write(fd, text, ten) + syscall(SYS_close, fd));
    usleep(1000);
    SHOW(pipe(ends) == 0 && ends[0] == fd && write(ends[1], text, 5) + read(fd, buffer, 5) == 10);
}

int main(void)
{
    descriptors();
    streams();
    characters();
    metadata();
    reused();
    return 0;
}
