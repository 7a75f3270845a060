/* What an agent records beside a made-up program's MPI calls. */
#include "synthetic/system.h"

#include "record/rows_health.h"
#include "record/rows_io.h"
#include "record/rows_samples.h"

#include <stdlib.h>

enum {
    FUNCTIONS = 24,
    SAMPLE_NS = 7299270,
    TICK_NS = 10000000, /* of /proc's CPU times */
    PAGE_BYTES = 4096,
    LINE_BYTES = 81,
    CHECKPOINT_WRITES = 4,
    CHECKPOINT_WRITE_BYTES = 1 << 20,
};

enum {
    FILE_INPUT = 1,
    FILE_LOG,
    FILE_CHECKPOINTS /* and on, one for each of the node's ranks */
};

/* Opens an object of hwloc's XML that holds the CPUs from `first` to `last`. */
static void open_object(struct buffer *xml, const char *type, int32_t first, int32_t last)
{
    buffer_printf(xml, "<object type=\"%s\" os_index=\"%d\"", type, first);
    for (int complete = 0; complete < 2; complete++) {
        buffer_printf(xml, " %snodeset=\"0x00000001\" %scpuset=\"", complete ? "complete_" : "",
                      complete ? "complete_" : "");
        for (int32_t word = last / 32; word >= 0; word--) {
            uint32_t bits = 0;
            for (int32_t bit = 0; bit < 32; bit++)
                bits |= (uint32_t)(32 * word + bit >= first && 32 * word + bit <= last) << bit;
            buffer_printf(xml, "0x%08x%c", bits, word ? ',' : '"');
        }
    }
    buffer_printf(xml, ">\n");
}

static void add_topology(struct node *node)
{
    int32_t last = node->run->per_node - 1;
    struct buffer xml = {0};
    buffer_printf(&xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n");
    open_object(&xml, "Machine", 0, last);
    buffer_printf(&xml, "<info name=\"HostName\" value=\"%s\"/>\n", node->host);
    open_object(&xml, "Package", 0, last);
    open_object(&xml, "NUMANode", 0, last);
    buffer_printf(&xml, "</object>\n");
    for (int32_t cpu = 0; cpu <= last; cpu++) {
        open_object(&xml, "Core", cpu, cpu);
        open_object(&xml, "PU", cpu, cpu);
        buffer_printf(&xml, "</object>\n</object>\n");
        frame_writer_add(node->writer, &cpu_table,
                         &(struct cpu_row){(uint32_t)cpu, (uint32_t)cpu, 1});
    }
    buffer_printf(&xml, "</object>\n</object>\n</topology>\n");
    frame_writer_add(node->writer, &fact_table, &(struct fact_row){0, "topology", xml.data});
    free(xml.data);
}

static void add_file(struct node *node, uint32_t file, enum io_layer layer, const char *path)
{
    frame_writer_add(node->writer, &io_file_table,
                     &(struct io_file_row){file, layer, IO_FILE, path, "/scratch", "lustre", "", "",
                                           -1, -1, -1});
}

void system_describe(struct node *node, uint32_t first_function)
{
    char text[64];
    add_topology(node);
    for (uint32_t i = 0; i < FUNCTIONS; i++) {
        snprintf(text, sizeof text, "Dynamics::Forces::compute_term_%u(int, int)", i);
        frame_writer_add(node->writer, &symbol_table,
                         &(struct symbol_row){first_function + i, "/opt/lib/libdynamics.so.0",
                                              0x400000 + 0x1d30 * i, text, "forces.cpp",
                                              90 * i + 7});
    }
    add_file(node, FILE_INPUT, IO_STDIO, "/scratch/melt/input");
    if (!node->number)
        add_file(node, FILE_LOG, IO_STDIO, "/scratch/melt/log");
    for (int32_t i = 0; i < node->count; i++) {
        snprintf(text, sizeof text, "/scratch/melt/restart.%d", node->first + i);
        add_file(node, FILE_CHECKPOINTS + (uint32_t)i, IO_POSIX, text);
    }
    frame_writer_order(node->writer, &health_table);
}

/* Adds `count` operations like `event`, one after another, and moves it on past them. */
static void add_operations(struct node *node, struct io_event_row *event, enum io_op op,
                           uint64_t count, uint64_t bytes)
{
    struct io_total_row total = {event->process, event->file, 0, op, 0, count, count * bytes};
    for (uint64_t i = 0; i < count; i++) {
        event->op = op;
        event->length = bytes;
        event->ns = node_about(node, 40000 + (double)bytes / 2, 0.5);
        struct io_event_row row = *event;
        row.offset = bytes ? event->offset : -1;
        frame_writer_add(node->writer, &io_event_table, &row);
        event->began += (int64_t)(event->ns + node_about(node, 2000, 0.5));
        event->offset += (int64_t)bytes;
        total.ns += event->ns;
    }
    frame_writer_add(node->writer, &io_total_table, &total);
}

static void use_file(struct node *node, struct io_event_row event, enum io_op op, uint64_t count,
                     uint64_t bytes)
{
    event.began += (int64_t)node_about(node, 1e6, 1);
    add_operations(node, &event, IO_OPEN, 1, 0);
    add_operations(node, &event, op, count, bytes);
    add_operations(node, &event, IO_CLOSE, 1, 0);
    uint64_t unseen = node_about(node, 71000, 0.01);
    frame_writer_add(node->writer, &io_unseen_table,
                     &(struct io_unseen_row){event.process, unseen + 26000, count * bytes, unseen});
}

void system_add_start(struct node *node, int32_t rank)
{
    uint32_t process = process_of(node, rank);
    frame_writer_add(node->writer, &sampler_table,
                     &(struct sampler_row){process, "perf", SAMPLE_NS});
    use_file(node,
             (struct io_event_row){process, .file = FILE_INPUT,
                                   .began = clock_at(node, SYNTHETIC_INIT_SECONDS)},
             IO_READ, 2, LINE_BYTES);
}

void system_add_log(struct node *node, double seconds)
{
    struct io_event_row event = {process_of(node, 0), .file = FILE_LOG,
                                 .began = clock_at(node, seconds),
                                 .offset = LINE_BYTES * (int64_t)seconds};
    add_operations(node, &event, IO_WRITE, 1, LINE_BYTES);
}

void system_add_checkpoint(struct node *node, int32_t rank, double seconds)
{
    uint32_t process = process_of(node, rank);
    use_file(node,
             (struct io_event_row){process, .file = FILE_CHECKPOINTS + process - 1,
                                   .began = clock_at(node, seconds)},
             IO_WRITE, CHECKPOINT_WRITES, CHECKPOINT_WRITE_BYTES);
}

/* Each function has 0.6 times the time of the one before, so the rare ones come and go. */
static void add_samples(struct node *node, struct sample_row row, double seconds, double mpi_share)
{
    double samples = seconds * 1e9 / SAMPLE_NS, expected = samples * (1 - mpi_share) * 0.4;
    for (uint32_t i = 0; i <= FUNCTIONS; i++, row.symbol++) {
        if (i == FUNCTIONS) {
            row.kind = SAMPLE_MPI;
            row.symbol = 0;
            expected = samples * mpi_share;
        }
        row.count = (uint64_t)(expected + node_random(node));
        row.ns = row.count * SAMPLE_NS;
        expected *= 0.6;
        if (row.count)
            frame_writer_add(node->writer, &sample_table, &row);
    }
}

static int64_t about(struct node *node, double value, double share, int64_t unit)
{
    return (int64_t)node_about(node, value, share) / unit * unit;
}

void system_add_use(struct node *node, int32_t rank, struct stretch stretch, double mpi_share,
                    uint32_t first_function)
{
    uint32_t process = process_of(node, rank), thread = (uint32_t)pid_of(node, rank);
    double ns = stretch.seconds * 1e9;
    int64_t queued = about(node, ns / 2000, 0.9, 1), running = (int64_t)ns - queued;
    int64_t system = about(node, ns / 80, 1, TICK_NS), peak = 480000000 + PAGE_BYTES * (rank % 997);
    char cpus[16];
    snprintf(cpus, sizeof cpus, "%d", rank - node->first);
    frame_writer_add(node->writer, &usage_table,
                     &(struct usage_row){process, (running - system) / TICK_NS * TICK_NS, system,
                                         queued, about(node, 4 * stretch.seconds, 1, 1),
                                         peak - about(node, 1e5, 1, PAGE_BYTES), 2 * peak, peak,
                                         3});
    frame_writer_add(node->writer, &thread_table,
                     &(struct thread_row){process, thread, running, queued, cpus});
    add_samples(node, (struct sample_row){process, thread, 0, SAMPLE_USER, first_function},
                stretch.seconds, mpi_share);
}

void system_add_health(struct node *node, struct stretch stretch)
{
    double seconds = stretch.seconds, core_ns = seconds * 1e9 * node->count;
    struct health_row row = {
        .time = clock_at(node, stretch.from + seconds),
        .ns = ns_of(seconds),
        .user_ns = about(node, 0.98 * core_ns, 0.005, TICK_NS),
        .system_ns = about(node, 0.01 * core_ns, 0.3, TICK_NS),
        .idle_ns = (int64_t)(seconds * 1e9 * (node->run->per_node - node->count)),
        .running = node->count + 1,
        .cpu_stall_ns = about(node, seconds * 1e6, 1, 1000),
        .memory_bytes = INT64_C(256) << 30,
        .available_bytes = about(node, 2.4e11, 0.001, PAGE_BYTES),
        .dirty_bytes = about(node, 4e6, 0.5, PAGE_BYTES),
    };
    frame_writer_add(node->writer, &health_table, &row);
    static const char *const names[] = {[HEALTH_DISK] = "nvme0n1", [HEALTH_NETWORK] = "eth0"};
    for (uint32_t kind = HEALTH_DISK; kind <= HEALTH_NETWORK; kind++)
        frame_writer_add(node->writer, &health_device_table,
                         &(struct health_device_row){row.time, kind, names[kind],
                                                     about(node, 2e4 * seconds, 1, 1),
                                                     about(node, 5e4 * seconds, 1, 1),
                                                     about(node, 40 * seconds, 1, 1), 0, -1, -1});
}
