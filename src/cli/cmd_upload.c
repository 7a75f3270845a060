/* `sonde upload`: sends a run folder to a server. */
#include "base/memory.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/run/node_files.h"
#include "client/label.h"
#include "client/upload.h"
#include "record/run_folder.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    RETRIES = 5
};

/* A run that `sonde run` did not make, such as an import, is named for its first stream. */
static void name_by_stream(const struct names *paths, const char *folder, struct buffer *label)
{
    for (size_t i = 0; i < paths->texts.count && !label->length; i++) {
        struct run_file *file = run_file_open(paths->texts.items[i], NULL);
        struct frame frame;
        enum run_file_result got = file ? RUN_FILE_DAMAGED : RUN_FILE_END;
        while (got == RUN_FILE_DAMAGED)
            got = run_file_next(file, &frame, NULL);
        run_file_close(file);
        if (got != RUN_FILE_FRAME)
            continue;
        char *name = xformat("%016" PRIx64, frame.header.stream), *path = realpath(folder, NULL);
        label_add(label, "Run", name);
        label_add(label, "Name", path ? basename(path) : NULL);
        free(path);
        free(name);
    }
}

static char *find_label(const char *folder, const struct names *paths, const char *owner)
{
    struct buffer label = {0};
    char *recorded = node_files_fact(folder, LABEL_FACT);
    label_add_run(&label, recorded ? recorded : "");
    free(recorded);
    name_by_stream(paths, folder, &label);
    if (!label.length) {
        free(label.data);
        return NULL;
    }
    label_add(&label, "Owner", owner);
    return buffer_take(&label);
}

static uint64_t total_bytes(const struct names *paths)
{
    uint64_t bytes = 0;
    VEC_FOR (path, &paths->texts) {
        struct stat status;
        bytes += stat(*path, &status) == 0 ? (uint64_t)status.st_size : 0;
    }
    return bytes;
}

static void show_progress(void *progress, uint64_t bytes)
{
    progress_update(progress, bytes);
}

static void warn_of_damage(const char *where)
{
    command_say("warning: %s", where);
}

static int send_files(struct upload *upload, const struct names *paths, struct error *err)
{
    struct progress progress = progress_begin("Sending the run", total_bytes(paths));
    upload->context = &progress;
    int result = 0;
    for (size_t i = 0; result == 0 && i < paths->texts.count; i++)
        result = upload_file(upload, paths->texts.items[i], NULL, err);
    if (result == 0)
        result = upload_finish(upload, err);
    progress_end(&progress);
    upload->context = NULL;
    return result;
}

static int send_run(struct client *client, const char *folder, const char *owner, struct error *err)
{
    struct names paths = {0};
    if (run_folder_list(folder, &paths, err) != 0)
        return -1;
    unsent_list marks = {0};
    unsent_find(folder, &marks);
    char *label = find_label(folder, &paths, owner);
    struct upload upload = {client, label, RETRIES, warn_of_damage, show_progress};
    int result =
        label ? send_files(&upload, &paths, err) : error_set(err, "%s holds no recording", folder);
    const struct receipt *receipt = &upload.receipt;
    uint64_t frames = receipt->stored + receipt->repeated;
    if (result == 0) {
        unsent_remove(&marks);
        command_say("sent %s: %s frame%s, %s, of which %s new to the server", folder,
                    units_exact(frames).text, text_plural((double)frames),
                    units_bytes((double)upload.bytes).text, units_exact(receipt->stored).text);
        printf("%s\n", receipt->job);
    } else if (frames) {
        command_say("%s was sent in part; the same command will add the rest", folder);
    }
    free(label);
    unsent_list_clear(&marks);
    names_clear(&paths);
    return result;
}

static int run(const struct settings *settings, struct error *err)
{
    struct client *client = client_create(settings, err);
    if (!client)
        return EXIT_USAGE;
    int result = 0;
    for (char **folder = settings_operands(settings, NULL); result == 0 && *folder; folder++)
        result = send_run(client, *folder, settings_text(settings, "owner"), err);
    client_destroy(client);
    return result == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct setting options[] = {
    {.name = "owner",
     .type = SETTING_TEXT,
     .argument = "USER",
     .help = "Whose job it is, if not the credential's user. For administrators and agents"},
    {0},
};

const struct command cmd_upload = {
    .name = "upload",
    .summary = "Send a run folder to a server",
    .usage = "RUN... --server URL",
    .description = "Sends each run, and prints the server's id of its job. Frames that the server "
                   "has already, from `sonde run --server` or an earlier upload, count once, so "
                   "it is always safe to upload again.",
    .examples = "# With a token\n"
                "SONDE_TOKEN=... sonde upload melt --server https://monitor:8740\n"
                "# With MUNGE, where the server shares the cluster's key\n"
                "sonde upload melt --server https://monitor:8740",
    .options = options,
    .min_operands = 1,
    .max_operands = -1,
    .run = run,
};
