/* File I/O amid forks, threads, signals and floods. The first argument names the case. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static char data[1 << 20];
static long count;
static int shared_fd;
static FILE *shared_stream;

static int create(const char *name)
{
    return open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);
}

static void put(int fd, size_t size)
{
    if (write(fd, data, size) != (ssize_t)size)
        _exit(99);
}

static void forks(void)
{
    int fd = create("out");
    put(fd, 60);
    for (int i = 0; i < 4; i++) {
        if (fork() == 0) {
            put(fd, 10);
            _exit(0);
        }
        wait(NULL);
    }
    put(fd, 40);
}

static void vforks(void)
{
    int fd = create("out"), other = create("other");
    put(fd, 10);
    /* NOLINTBEGIN(clang-analyzer-unix.Vfork): as shells and Python do */
    if (vfork() == 0) {
        dup2(fd, STDOUT_FILENO);
        dup2(other, fd);
        close(other);
        execlp("printf", "printf", "12345", NULL);
        _exit(99);
    }
    /* NOLINTEND(clang-analyzer-unix.Vfork) */
    wait(NULL);
    put(fd, 10);
}

static void offsets(void)
{
    int fd = create("out"), copy = dup(fd), appending = open("out", O_WRONLY | O_APPEND);
    put(fd, 10);
    put(copy, 20);
    put(appending, 5);
    lseek(copy, 100, SEEK_SET);
    put(fd, 1);
    FILE *file = fopen("out", "r+");
    size_t items = fread(data, 1, 3, file) + fread(data, 1, 4, file);
    fseek(file, 50, SEEK_SET);
    items += fwrite(data, 1, 6, file);
    usleep(1000);
    items += fwrite(data, 1, 7, file);
    fclose(file);
    file = fopen("out", "a");
    printf("%zu\n", items + fwrite(data, 1, 2, file));
}

static void flood(void)
{
    int fd = create("out");
    for (long i = 0; i < count; i++)
        if (pwrite(fd, data, 8, i % 1000 * 8) != 8)
            _exit(99);
}

static void flood_and_die(void)
{
    flood();
    raise(SIGKILL);
}

static void *write_shared(void *unused)
{
    for (long i = 0; i < count; i++) {
        put(shared_fd, 3);
        fputs("ab", shared_stream);
        putc('c', shared_stream);
    }
    return unused;
}

static void threads(void)
{
    pthread_t writers[4];
    shared_fd = create("out");
    shared_stream = fopen("stream", "w");
    for (int i = 0; i < 4; i++)
        pthread_create(&writers[i], NULL, write_shared, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(writers[i], NULL);
}

static void *write_for_ever(void *unused)
{
    for (;;)
        put(shared_fd, 0);
    return unused;
}

static void cancelled(void)
{
    shared_fd = create("out");
    for (int i = 0; i < 20; i++) {
        pthread_t writer;
        pthread_create(&writer, NULL, write_for_ever, NULL);
        usleep(200);
        pthread_cancel(writer);
        pthread_join(writer, NULL);
    }
    count = 5;
    shared_stream = fopen("stream", "w");
    pthread_t writer; /* takes over a cancelled thread's state */
    pthread_create(&writer, NULL, write_shared, NULL);
    pthread_join(writer, NULL);
}

static void on_alarm(int signal)
{
    (void)signal;
    int fd = open("handler", O_WRONLY | O_CREAT | O_APPEND, 0600);
    put(fd, 1);
    close(fd);
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (long i = 0; i < count; i++) {
        int fd = open("out", O_WRONLY | O_CREAT | O_APPEND, 0600);
        put(fd, 2);
        close(fd);
    }
    signal(SIGALRM, SIG_IGN);
}

static void many_files(void)
{
    for (long i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "small-%ld", i);
        int fd = create(name);
        put(fd, 1);
        close(fd);
        unlink(name);
    }
    put(create("big"), sizeof data);
}

static void unseen(void)
{
    int fd = create("out");
    put(fd, 1000);
    put(open("/dev/null", O_WRONLY), 50000);
    printf("%ld\n", syscall(SYS_write, fd, data, 7000L));
    if (count && system("head -c 30000 /dev/zero >/dev/null") != 0)
        _exit(99);
}

static void put_characters(FILE *stream)
{
    for (int i = 0; i < 10; i++)
        putc_unlocked('x', stream);
}

static void rebuffers(void)
{
    static char buffers[2][256];
    FILE *stream = fopen("stream", "w"), *last = fopen("last", "w");
    put_characters(stream);
    setvbuf(stream, buffers[0], _IOFBF, sizeof buffers[0]);
    put_characters(stream);
    setbuffer(stream, buffers[1], sizeof buffers[1]);
    put_characters(stream);
    setbuf(stream, NULL);
    put_characters(stream);
    put_characters(last);
    fcloseall();
    _exit(0);
}

static void waits(void)
{
    put(create("out"), 10);
    pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"forks", forks},         {"vforks", vforks},   {"offsets", offsets},
        {"flood", flood},         {"threads", threads}, {"killed", flood_and_die},
        {"signals", signals},     {"unseen", unseen},   {"waits", waits},
        {"cancelled", cancelled}, {"many", many_files}, {"rebuffers", rebuffers},
    };
    count = argc > 2 ? atol(argv[2]) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof cases[0]; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
