/* Writes a made-up run through the real frame writer. */
#include "synthetic/synthetic.h"

#include "base/limits.h"
#include "record/live_mpi.h"
#include "record/run_folder.h"
#include "synthetic/node.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* As near a cube as the count allows; slowest axis first. */
static void choose_extents(int32_t ranks, int32_t extents[3])
{
    for (int axis = 0; axis < 3; axis++) {
        int32_t extent = (int32_t)(pow(ranks, 1.0 / (3 - axis)) + 1e-6);
        while (ranks % extent)
            extent--;
        extents[axis] = extent;
        ranks /= extent;
    }
}

static int write_node(struct node *node, const char *folder, struct error *err)
{
    snprintf(node->host, sizeof node->host, "node%05d", node->number);
    char *path = run_folder_path(folder, node->host);
    node->file = fopen(path, "wxe");
    int status = node->file ? 0 : error_system(err, errno, "cannot create %s", path);
    if (node->file) {
        node->writer = frame_writer_create(hash_text(node->host));
        node->draws = hash_text(node->host);
        status = node->run->dynamics ? dynamics_write(node, err) : solver_write(node, err);
        frame_writer_destroy(node->writer);
        if (fclose(node->file) != 0 && status == 0)
            status = error_system(err, errno, "cannot write %s", path);
    }
    free(path);
    return status;
}

int synthetic_write(const struct synthetic *run, const char *folder, struct error *err)
{
    if (run->ranks < 1 || run->ranks > LIMIT_RANKS || run->per_node < 1 || run->seconds < 1 ||
        run->rate < 1)
        return error_set(err, "a run needs 1 to %d ranks, a node, a second and an iteration",
                         LIMIT_RANKS);
    if (run->late_rank < SYNTHETIC_TURNS || run->late_rank >= run->ranks)
        return error_set(err, "the late rank, %d, is not among the %d ranks", run->late_rank,
                         run->ranks);
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_system(err, errno, "cannot create %s", folder);
    struct node node = {.run = run};
    choose_extents(run->ranks, node.extents);
    for (; node.first < run->ranks; node.first += node.count, node.number++) {
        node.count =
            run->ranks - node.first < run->per_node ? run->ranks - node.first : run->per_node;
        if (write_node(&node, folder, err) != 0)
            return -1;
    }
    return 0;
}
