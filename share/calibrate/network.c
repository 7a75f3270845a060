/* Times MPI on one or two nodes for `sonde calibrate network`, which fits the results.
 *
 * Usage: network OUTPUT.json [quick]. Two ranks on a node measure what is on it, and a rank on each
 * of two nodes what is between them. More ranks a node show the limits that they share. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT_OF(array) (int)(sizeof(array) / sizeof((array)[0]))
#define BATCH_SECONDS 0.001
#define SIZE_SECONDS 0.2
#define AGREEMENT 1.2
#define SLOW_SECONDS 0.12 /* a series ends with the first size that takes longer */

enum {
    MOST_NEIGHBOURS = 26,
    MOST_BYTES = 4 << 20,    /* of a message */
    BUFFER_BYTES = 16 << 20, /* of all that a rank sends at once */
    MOST_BATCHES = 15,
    MOST_REPEATS = 50,
    FEWEST_SIZES = 4,
    CROWD_NEIGHBOURS = 4,
};

struct test {
    const char *name;
    void (*run)(const struct test *test, int bytes);
    int messages; /* of `bytes` each, that a rank's buffer must hold */
    int apart;    /* a barrier separates the calls, which would otherwise overlap */
    MPI_Comm comm;
    int partner;
};

/* On the slowest rank; and the share of the time that the worst one waited for a CPU, or -1. */
struct timing {
    double seconds, cpu_wait;
};

static char *out, *in;
static int quick, rank, ranks;
static FILE *results; /* rank 0's; it takes part in every test */
static const char *separator = "";

static void ping_pong(const struct test *test, int bytes)
{
    if (rank < test->partner)
        MPI_Send(out, bytes, MPI_BYTE, test->partner, 0, MPI_COMM_WORLD);
    MPI_Recv(in, bytes, MPI_BYTE, test->partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank > test->partner)
        MPI_Send(out, bytes, MPI_BYTE, test->partner, 0, MPI_COMM_WORLD);
}

/* One partner stands for all the neighbours, so that two nodes are enough. */
static void exchange(const struct test *test, int bytes)
{
    MPI_Request requests[2 * MOST_NEIGHBOURS];
    int count = test->messages;
    for (int i = 0; i < count; i++)
        MPI_Irecv(in + (size_t)i * (size_t)bytes, bytes, MPI_BYTE, test->partner, i, MPI_COMM_WORLD,
                  &requests[i]);
    for (int i = 0; i < count; i++)
        MPI_Isend(out + (size_t)i * (size_t)bytes, bytes, MPI_BYTE, test->partner, i,
                  MPI_COMM_WORLD, &requests[count + i]);
    /* NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): only those posted are waited for */
    MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
}

static void barrier(const struct test *test, int bytes)
{
    (void)bytes;
    MPI_Barrier(test->comm);
}

static void allreduce(const struct test *test, int bytes)
{
    MPI_Allreduce(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, test->comm);
}

static void broadcast(const struct test *test, int bytes)
{
    MPI_Bcast(in, bytes, MPI_BYTE, 0, test->comm);
}

static void reduce(const struct test *test, int bytes)
{
    MPI_Reduce(out, in, bytes / 8, MPI_DOUBLE, MPI_SUM, 0, test->comm);
}

static void allgather(const struct test *test, int bytes)
{
    MPI_Allgather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, test->comm);
}

static void alltoall(const struct test *test, int bytes)
{
    MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, test->comm);
}

/* Seconds so far that this process was ready to run but had no CPU, or -1 if Linux does not say. */
static double cpu_wait_seconds(void)
{
    char line[128], *second = NULL;
    FILE *file = fopen("/proc/self/schedstat", "r");
    if (!file)
        return -1;
    if (fgets(line, sizeof line, file))
        second = strchr(line, ' ');
    fclose(file);
    return second ? strtod(second, NULL) / 1e9 : -1;
}

/* Not MPI_Wtime, which a simulator replaces. */
static double wall_seconds(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Of one call. */
static struct timing time_batch(const struct test *test, int bytes, int repeats)
{
    double began = wall_seconds(), waited = cpu_wait_seconds(), own[2] = {0, -1}, most[2];
    for (int done = 0; done < repeats;) {
        MPI_Barrier(test->comm);
        double start = MPI_Wtime();
        do
            test->run(test, bytes);
        while (++done < repeats && !test->apart);
        own[0] += MPI_Wtime() - start;
    }
    if (waited >= 0) {
        waited = cpu_wait_seconds() - waited;
        own[1] = waited > 0 ? waited / (wall_seconds() - began) : 0;
    }
    MPI_Allreduce(own, most, 2, MPI_DOUBLE, MPI_MAX, test->comm);
    return (struct timing){most[0] / repeats, most[1] < 1 ? most[1] : 1};
}

static int compare(const void *left, const void *right)
{
    double a = ((const struct timing *)left)->seconds, b = ((const struct timing *)right)->seconds;
    return (a > b) - (a < b);
}

/* The second quickest batch, after one that warms up. Other work on the nodes only ever adds time,
 * so batches go on until the three quickest agree. */
static struct timing time_size(const struct test *test, int bytes)
{
    struct timing batches[MOST_BATCHES];
    double quickest = time_batch(test, bytes, 1).seconds, spent = 0;
    for (int count = 0; count < (quick ? 3 : MOST_BATCHES);) {
        int repeats = quickest * MOST_REPEATS < BATCH_SECONDS ? MOST_REPEATS
                                                              : 1 + (int)(BATCH_SECONDS / quickest);
        batches[count] = time_batch(test, bytes, repeats);
        spent += batches[count++].seconds * repeats;
        qsort(batches, (size_t)count, sizeof *batches, compare);
        quickest = batches[0].seconds;
        if (count >= 3 && (batches[2].seconds < AGREEMENT * quickest || spent > SIZE_SECONDS))
            break;
    }
    return batches[1];
}

/* From 1 kB, where protocols begin to change, there is also a size between the powers of two. */
static int next_size(int bytes, int coarse)
{
    if (coarse)
        return bytes * (quick ? 16 : 4);
    if (bytes < 1024)
        return bytes * 2;
    return bytes & (bytes - 1) ? bytes / 3 * 4 : bytes / 2 * 3;
}

static void run_series(const struct test *test, const char *link)
{
    int members, sizes = 0;
    MPI_Comm_size(test->comm, &members);
    for (int bytes = 8; bytes <= MOST_BYTES && bytes <= BUFFER_BYTES / test->messages;
         bytes = next_size(bytes, quick || !link)) {
        struct timing timing = time_size(test, bytes);
        if (results)
            fprintf(results,
                    "%s\n  {\"test\": \"%s\", \"link\": \"%s\", \"ranks\": %d, \"messages\": %d, "
                    "\"bytes\": %d, \"seconds\": %.6e, \"cpu_wait\": %.3f}",
                    separator, test->name, link ? link : "", members, test->messages, bytes,
                    timing.seconds / (test->run == ping_pong ? 2 : 1), timing.cpu_wait);
        separator = ",";
        if (test->run == barrier || (++sizes >= FEWEST_SIZES && timing.seconds > SLOW_SECONDS))
            break;
    }
}

/* Ranks with nothing to do sleep, so as not to disturb the others. */
static void wait_for_all(void)
{
    MPI_Request request;
    int done = 0;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
        struct timespec nap = {0, 2000000};
        nanosleep(&nap, NULL);
    }
}

static void run_among(int member, struct test test, const char *link)
{
    MPI_Comm_split(MPI_COMM_WORLD, member ? 0 : MPI_UNDEFINED, rank, &test.comm);
    if (member) {
        run_series(&test, link);
        MPI_Comm_free(&test.comm);
    }
    wait_for_all();
}

/* Pair i is the ranks left[i] and right[i]. */
static void measure_link(const char *link, const int *left, const int *right, int pairs)
{
    static const int neighbours[] = {1, 2, 6, MOST_NEIGHBOURS};
    int pair = -1, partner = -1;
    for (int i = 0; i < pairs; i++) {
        if (rank == left[i] || rank == right[i]) {
            pair = i;
            partner = left[i] + right[i] - rank;
        }
    }
    if (!pairs)
        return;
    run_among(pair == 0, (struct test){"one_way", ping_pong, 1, .partner = partner}, link);
    for (int i = 0; i < COUNT_OF(neighbours); i++)
        run_among(pair == 0, (struct test){"exchange", exchange, neighbours[i], .partner = partner},
                  link);
    if (pairs > 1)
        run_among(pair >= 0, (struct test){"crowd", exchange, CROWD_NEIGHBOURS, .partner = partner},
                  link);
}

static void measure_collectives(void)
{
    const struct test tests[] = {
        {"barrier", barrier, 1},  {"allreduce", allreduce, 1},     {"broadcast", broadcast, 1, 1},
        {"reduce", reduce, 1, 1}, {"allgather", allgather, ranks}, {"alltoall", alltoall, ranks},
    };
    for (int i = 0; i < COUNT_OF(tests); i++)
        run_among(1, tests[i], NULL);
}

/* Sorts the ranks into those on rank 0's node and the others. Returns how many nodes there are. */
static int find_nodes(int *near, int *near_count, int *far, int *far_count)
{
    MPI_Comm node;
    int lowest, nodes = 0, *leaders = calloc((size_t)ranks, sizeof *leaders);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Allreduce(&rank, &lowest, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    MPI_Allgather(&lowest, 1, MPI_INT, leaders, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < ranks; i++) {
        nodes += leaders[i] == i;
        if (leaders[i] == 0)
            near[(*near_count)++] = i;
        else
            far[(*far_count)++] = i;
    }
    free(leaders);
    return nodes;
}

static void write_head(int nodes, int per_node)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    library[strcspn(library, ",\n")] = 0;
    for (char *at = library; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            *at = ' ';
    fprintf(results,
            "{\"library\": \"%s\", \"ranks\": %d, \"nodes\": %d, \"ranks_per_node\": %d, "
            "\"samples\": [",
            library, ranks, nodes, per_node);
}

/* Every rank returns the same: NULL, or why nothing was measured. */
static const char *measure(const char *path, int *near, int *far)
{
    int near_count = 0, far_count = 0, nodes = find_nodes(near, &near_count, far, &far_count);
    if (ranks < 2 || nodes > 2)
        return "it needs two ranks or more, on one node or two";
    results = rank == 0 ? fopen(path, "w") : NULL;
    int ready = out && in && (rank != 0 || results), all_ready;
    MPI_Allreduce(&ready, &all_ready, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (!all_ready || !out || !in)
        return "it lacks memory, or cannot create its output";
    memset(out, 0, BUFFER_BYTES);
    memset(in, 0, BUFFER_BYTES);
    if (results)
        write_head(nodes, near_count > far_count ? near_count : far_count);
    measure_link("on_node", near, near + near_count / 2, near_count / 2);
    measure_link("off_node", near, far, near_count < far_count ? near_count : far_count);
    measure_collectives();
    if (results) {
        fputs("\n]}\n", results);
        fclose(results);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    quick = argc > 2 && strcmp(argv[2], "quick") == 0;
    out = malloc(BUFFER_BYTES);
    in = malloc(BUFFER_BYTES);
    int *lists = calloc(2 * (size_t)ranks, sizeof *lists);
    const char *fault =
        argc < 2 ? "usage: network OUTPUT.json [quick]" : measure(argv[1], lists, lists + ranks);
    if (fault && rank == 0)
        fprintf(stderr, "The network benchmark cannot run: %s\n", fault);
    free(lists);
    free(out);
    free(in);
    MPI_Finalize();
    return fault != NULL;
}
