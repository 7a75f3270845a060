/* Prints a line for each real-time signal, which the kernel never merges, until SIGUSR1 comes. */
#include <signal.h>
#include <stdio.h>

int main(void)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGRTMIN);
    sigaddset(&awaited, SIGRTMIN + 1);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (int number = 0; sigwait(&awaited, &number) == 0 && number != SIGUSR1;)
        printf("signal %d\n", number - SIGRTMIN);
    return 0;
}
