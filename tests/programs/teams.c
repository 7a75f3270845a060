/* OpenMP teams with known shares of work. Compile with -fopenmp. */
#include "modes.h"
#include "work.h"

#include <omp.h>
#include <pthread.h>

static void relax(double first_thread, double other_threads)
{
#pragma omp parallel
    work(omp_get_thread_num() == 0 ? first_thread : other_threads);
}

static void even(void)
{
    for (int step = 0; step < 5; step++)
        relax(0.08, 0.08);
}

static void uneven(void)
{
    for (int step = 0; step < 5; step++)
        relax(0.1, 0.02);
}

static void *help(void *unused)
{
    work(0.015);
    return unused;
}

/* As an interpreter's background threads do: the same functions, and next to no work. */
static void helped(void)
{
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    work(0.8);
    pthread_join(helper, NULL);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"even", even}, {"uneven", uneven}, {"helped", helped}, {0}};
    return run_modes(argc, argv, modes);
}
