/* Programs without MPI that try function sampling and regions hard. */
#define _GNU_SOURCE
#include "work.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sonde.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **arguments;
static volatile sig_atomic_t caught;

static void solve(void)
{
    work(0.3);
}

static void *in_thread(void *unused)
{
    work(0.3);
    return unused;
}

static void in_child(void)
{
    work(0.3);
}

static void family(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        in_child();
        _exit(0);
    }
    wait(NULL);
}

/* Nothing but the kernel's records can say what was mapped, since the process is killed. */
static void plugin(void)
{
    solve();
    void (*run)(void) = (void (*)(void))dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "in_plugin");
    run();
    raise(SIGKILL);
}

void in_plugin(void)
{
    work(0.3);
}

static void replaced(void)
{
    rename(getenv("REPLACEMENT"), arguments[0]);
    solve();
}

/* These calls fail with EINTR after any handler, even one with SA_RESTART. */
static void sleeps(void)
{
    int interrupted = 0;
    for (double until = cpu_seconds() + 0.3; cpu_seconds() < until;) {
        interrupted += nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL) != 0;
        interrupted += poll(NULL, 0, 0) != 0;
    }
    sigset_t all, none, pending;
    sigfillset(&all);
    sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    work(0.05);
    sigpending(&pending);
    interrupted += ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, &none) != 0;
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    printf("%d interrupted, %s pending\n", interrupted, sigisemptyset(&pending) ? "none" : "some");
}

static void count_signal(int number)
{
    (void)number;
    caught++;
}

static void handlers(void)
{
    int changed = 0;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction before = {0};
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, &before);
        changed += before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN;
    }
    work(0.1);
    raise(SIGURG);
    printf("%d handlers found, %d caught\n", changed, (int)caught);
}

static void exec(void)
{
    work(0.05);
    execve(arguments[0], (char *[]){arguments[0], "solve", NULL}, (char *[]){NULL});
}

static void *mark_often(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        sonde_region_begin("shared");
        sonde_region_end("shared");
    }
    return unused;
}

static void disorder(void)
{
    errno = 0;
    sonde_region_end("never begun");
    sonde_region_begin(NULL);
    sonde_region_begin("");
    sonde_region_begin("outer");
    sonde_region_begin("left open");
    if (fork() == 0) {
        sonde_region_begin("child");
        sonde_region_end("child");
        _exit(0);
    }
    sonde_region_end("outer");
    printf("errno %d\n", errno);
    wait(NULL);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, mark_often, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 1000; i++)
        sonde_region_begin("deep");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"solve", solve},       {"family", family},    {"plugin", plugin},
                 {"replaced", replaced}, {"sleeps", sleeps},    {"handlers", handlers},
                 {"exec", exec},         {"disorder", disorder}};
    arguments = argv;
    for (int i = 1; i < argc; i++)
        for (size_t mode = 0; mode < sizeof modes / sizeof *modes; mode++)
            if (strcmp(argv[i], modes[mode].name) == 0)
                modes[mode].run();
    return 0;
}
