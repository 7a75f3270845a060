/* Decides whose time a sample is.
 *
 * Code in libc works for its caller: memcpy is MPI's time under MPI_Send, and the user's under
 * solve(). So the copied stack is unwound until it leaves the system's libraries. */
#include "agent/sampler/counter.h"

#include <stdlib.h>
#include <string.h>

#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1) /* above them, arm64 signs return addresses */

enum {
    MOST_FRAMES = 16,
    LOG_MARGIN = 1024, /* the oldest changes may be overwritten while they are searched */
};

static bool read_stack(const struct thread_state *sample, uint64_t address, uint64_t *value)
{
    uint64_t at = address - sample->stack_pointer;
    if (at > sample->stack_bytes || sample->stack_bytes - at < sizeof *value)
        return false;
    memcpy(value, sample->stack + at, sizeof *value);
    return true;
}

/* Moves `frame` to its caller. Its address is then within the call instruction. */
static bool climb(const struct thread_state *sample, struct thread_state *frame,
                  const struct frame_rule *rule)
{
    if (!rule)
        return false;
    uint64_t top = (rule->from_frame_pointer ? frame->frame_pointer : frame->stack_pointer) +
                   (uint64_t)rule->size;
    uint64_t back = frame->link;
    if (rule->return_address && !read_stack(sample, top + (uint64_t)rule->return_address, &back))
        return false;
    if (rule->frame_pointer) /* below the stack pointer once an epilogue has restored it */
        read_stack(sample, top + (uint64_t)rule->frame_pointer, &frame->frame_pointer);
    frame->stack_pointer = top;
    frame->address = (back & ADDRESS_BITS) - 1;
    frame->link = 0;
    return back != 0;
}

static bool works_for_caller(const struct image *image)
{
    return image && (image_owner(image) == OWNER_SYSTEM || image_owner(image) == OWNER_PROBE);
}

/* The first frame outside the system's libraries, or NULL if the copy does not reach that far. */
static struct image *find_caller(struct sample_counter *counter, const struct thread_state *sample,
                                 struct image *image, uint64_t *offset)
{
    struct thread_state frame = *sample;
    for (int depth = 0; works_for_caller(image); depth++) {
        if (depth == MOST_FRAMES || !sample->stack ||
            !climb(sample, &frame, image_frame_rule(image, *offset)))
            return NULL;
        image = code_map_find(&counter->map, frame.address, sample->time, offset);
    }
    return image;
}

static int64_t monotonic_time(const struct process *process, const uint64_t *ticks)
{
    return process_time(process, LIVE_LOAD(*ticks)) - process->recording->clock.epoch_offset;
}

static bool within(const struct process *process, int64_t time, const uint64_t *began,
                   const uint64_t *ended)
{
    return LIVE_LOAD(*began) && time >= monotonic_time(process, began) &&
           (!LIVE_LOAD(*ended) || time <= monotonic_time(process, ended));
}

/* Loading libraries makes stacks too deep to climb, so start-up is told by its time. */
static bool starts_or_ends_mpi(const struct process *process, int64_t time)
{
    const struct live_header *header = segment_header(process->segment);
    return within(process, time, &header->init_began, &header->init_ended) ||
           within(process, time, &header->finalize_began, &header->finalize_ended);
}

/* Sets the row's kind, symbol and caller. */
static void place(struct sample_counter *counter, const struct thread_state *sample,
                  struct sample_row *row)
{
    uint64_t offset;
    struct image *image = code_map_find(&counter->map, sample->address, sample->time, &offset);
    counter->map_is_stale |= !image;
    uint64_t caller_offset = offset;
    struct image *caller = find_caller(counter, sample, image, &caller_offset);
    enum image_owner owner = caller ? image_owner(caller) : OWNER_SYSTEM;
    bool uses_mpi = LIVE_LOAD(segment_header(counter->process->segment)->init_began) != 0;

    if (starts_or_ends_mpi(counter->process, sample->time)) {
        row->kind = SAMPLE_STARTUP;
    } else if (owner == OWNER_MPI && uses_mpi) {
        row->kind = SAMPLE_MPI;
    } else if (image && image_owner(image) == OWNER_PROBE) {
        row->kind = SAMPLE_PROBE;
    } else if (owner == OWNER_OPENMP) {
        row->kind = SAMPLE_SPIN;
    } else {
        row->symbol = images_function(counter->images, image, offset);
        if (caller && caller != image)
            row->caller = images_function(counter->images, caller, caller_offset);
    }
}

/* False if the log no longer reaches back to `time`. */
static bool region_at(const struct sample_counter *counter, int64_t time, uint32_t *reference)
{
    const struct live_region_log *log = counter->region_log;
    uint64_t above = LIVE_LOAD(log->written);
    uint64_t kept = LIVE_REGION_CHANGES - LOG_MARGIN;
    uint64_t oldest = above > kept ? above - kept : 0;
    uint64_t below = oldest;
    while (below < above) {
        uint64_t middle = below + (above - below) / 2;
        if (monotonic_time(counter->process, &log->slots[middle % LIVE_REGION_CHANGES].ticks) <=
            time)
            below = middle + 1;
        else
            above = middle;
    }
    *reference =
        below > oldest ? LIVE_LOAD(log->slots[(below - 1) % LIVE_REGION_CHANGES].region) : 0;
    return below > oldest || oldest == 0;
}

static uint32_t find_region(struct sample_counter *counter, const struct sample_row *row,
                            int64_t time)
{
    uint32_t number = index_add(&counter->places, row->kind, row->symbol, NULL);
    VEC_EXTEND(&counter->last_regions, (size_t)number + 1);
    uint32_t reference;
    if (region_at(counter, time, &reference))
        counter->last_regions.items[number] = process_region(counter->process, reference);
    else
        process_gap(counter->process, "some samples' regions",
                    "regions changed too often, so a function's last known region was assumed");
    return counter->last_regions.items[number];
}

static void count(struct sample_counter *counter, struct sample_row row, uint64_t ns)
{
    bool added;
    uint32_t number = index_add(&counter->keys,
                                (uint64_t)row.thread << 32 | (row.region * SAMPLE_KINDS + row.kind),
                                (uint64_t)row.symbol << 32 | row.caller, &added);
    if (added)
        VEC_PUSH(&counter->rows, row);
    counter->rows.items[number].count++;
    counter->rows.items[number].ns += ns;
}

void counter_add_perf(struct sample_counter *counter, int tid, struct thread_state state,
                      uint64_t ns)
{
    struct sample_row row = {.process = counter->process->row.process, .thread = (uint32_t)tid};
    place(counter, &state, &row);
    if (counter->region_log)
        row.region = find_region(counter, &row, state.time);
    count(counter, row, ns);
}

void counter_add_timer(struct sample_counter *counter, const struct live_timer_sample *sample,
                       uint64_t ns)
{
    struct sample_row row = {
        .process = counter->process->row.process,
        .thread = sample->thread,
        .region = process_region(counter->process, sample->region),
    };
    if (sample->kind != SAMPLE_USER)
        row.kind = sample->kind == SAMPLE_STARTUP ? SAMPLE_STARTUP : SAMPLE_MPI;
    else
        place(counter, &(struct thread_state){.address = sample->address}, &row);
    count(counter, row, ns);
}

void counter_drain(struct sample_counter *counter)
{
    VEC_FOR (row, &counter->rows)
        recording_add(counter->process->recording, &sample_table, row);
    counter->rows.count = 0;
    index_clear(&counter->keys);
}

void counter_clear(struct sample_counter *counter)
{
    index_clear(&counter->keys);
    index_clear(&counter->places);
    free(counter->rows.items);
    free(counter->last_regions.items);
    free(counter->map.list.items);
}
