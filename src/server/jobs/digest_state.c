/* What a digest remembers between frames, and its stored form. */
#include "base/memory.h"
#include "server/jobs/digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORT_TEXT_BYTES = 500,
    MOST_RANKS = 1 << 17, /* over the life of a stream, which may see many launches */
    MOST_THREADS = 1 << 18,
    MOST_TERMS = 1 << 20,
};

struct mount_name {
    const char *mount;
};

static const struct column facts_columns[] = {
    COLUMN(digest_facts, host),           COLUMN(digest_facts, command),
    COLUMN(digest_facts, executable),     COLUMN(digest_facts, began),
    COLUMN(digest_facts, time),           COLUMN(digest_facts, next),
    COLUMN(digest_facts, interval_ns),    COLUMN(digest_facts, measured),
    COLUMN(digest_facts, cpus),           COLUMN(digest_facts, memory_bytes),
    COLUMN(digest_facts, world),          COLUMN(digest_facts, ranks),
    COLUMN(digest_facts, ranks_here),     COLUMN(digest_facts, ended),
    COLUMN(digest_facts, failed),         COLUMN(digest_facts, longest_ns),
    COLUMN(digest_facts, counted_ns),     COLUMN(digest_facts, unfinished),
    COLUMN(digest_facts, progressed),     COLUMN(digest_facts, waiting),
    COLUMN(digest_facts, gpus),           COLUMN(digest_facts, gpus_allocated),
    COLUMN(digest_facts, gpu_idle_since),
};
static const struct column rank_columns[] = {
    COLUMN(digest_rank, process),
    COLUMN_STEPS(digest_rank, world),
    COLUMN(digest_rank, rank),
    COLUMN_STEPS(digest_rank, from),
    COLUMN_STEPS(digest_rank, to),
    COLUMN(digest_rank, leaving),
    COLUMN(digest_rank, finished),
    COLUMN_STEPS(digest_rank, counted_ns),
    COLUMN_STEPS(digest_rank, counted_mpi_ns),
};
static const struct column thread_columns[] = {
    COLUMN(digest_thread, process),
    COLUMN(digest_thread, thread),
    COLUMN_STEPS(digest_thread, completed_ns),
    COLUMN(digest_thread, pending_ns),
};
static const struct column term_columns[] = {
    COLUMN(digest_term, kind), COLUMN_STEPS(digest_term, id), COLUMN(digest_term, meaning)};
static const struct column mount_columns[] = {COLUMN(mount_name, mount)};

static const struct table_kind facts_table = TABLE_KIND("facts", digest_facts, facts_columns);
static const struct table_kind rank_table = TABLE_KIND("rank", digest_rank, rank_columns);
static const struct table_kind thread_table = TABLE_KIND("thread", digest_thread, thread_columns);
static const struct table_kind term_table = TABLE_KIND("term", digest_term, term_columns);
static const struct table_kind mount_table = TABLE_KIND("mount", mount_name, mount_columns);

const char *keep_short(struct names *texts, const char *text)
{
    if (!*text)
        return "";
    char *cut = xstrndup(text, strnlen(text, SHORT_TEXT_BYTES));
    const char *kept = names_keep(texts, cut);
    free(cut);
    return kept;
}

void digest_init(struct digest *digest)
{
    *digest = (struct digest){.facts = {"", "", "", .cpus = -1, .memory_bytes = -1}};
}

void digest_forget_ids(struct digest *digest)
{
    free(digest->ranks.items);
    free(digest->threads.items);
    free(digest->terms.items);
    names_clear(&digest->mounts);
    index_clear(&digest->rank_index);
    index_clear(&digest->thread_index);
    index_clear(&digest->term_index);
    index_clear(&digest->local_ranks);
    *digest = (struct digest){digest->facts, digest->texts};
}

void digest_clear(struct digest *digest)
{
    digest_forget_ids(digest);
    names_clear(&digest->texts);
    digest_init(digest);
}

static uint32_t place_in(struct index *index, uint32_t high, uint32_t low, size_t most)
{
    return index->keys.count < most ? index_add(index, high, low, NULL)
                                    : index_find(index, high, low);
}

struct digest_rank *digest_rank(struct digest *digest, uint32_t process)
{
    uint32_t at = place_in(&digest->rank_index, 0, process, MOST_RANKS);
    if (at == INDEX_NONE)
        return NULL;
    VEC_EXTEND(&digest->ranks, at + 1);
    digest->ranks.items[at].process = process;
    return &digest->ranks.items[at];
}

struct digest_thread *digest_thread(struct digest *digest, uint32_t process, uint32_t thread)
{
    uint32_t at = place_in(&digest->thread_index, process, thread, MOST_THREADS);
    if (at == INDEX_NONE)
        return NULL;
    if (at == digest->threads.count)
        VEC_PUSH(&digest->threads, (struct digest_thread){process, thread});
    return &digest->threads.items[at];
}

void digest_define(struct digest *digest, struct digest_term term)
{
    uint32_t at = place_in(&digest->term_index, term.kind, term.id, MOST_TERMS);
    if (at == INDEX_NONE)
        return;
    VEC_EXTEND(&digest->terms, at + 1);
    digest->terms.items[at] = term;
}

uint32_t digest_meaning(const struct digest *digest, uint32_t kind, uint32_t id)
{
    uint32_t at = index_find(&digest->term_index, kind, id);
    return at == INDEX_NONE ? INDEX_NONE : digest->terms.items[at].meaning;
}

void digest_encode(const struct digest *digest, struct buffer *out)
{
    table_encode(out, &facts_table, &digest->facts, 1);
    if (digest->ranks.count)
        table_encode(out, &rank_table, digest->ranks.items, digest->ranks.count);
    if (digest->threads.count)
        table_encode(out, &thread_table, digest->threads.items, digest->threads.count);
    if (digest->terms.count)
        table_encode(out, &term_table, digest->terms.items, digest->terms.count);
    if (digest->mounts.texts.count)
        table_encode(out, &mount_table, digest->mounts.texts.items, digest->mounts.texts.count);
}

void digest_copy_facts(struct digest *digest, const struct digest_facts *facts)
{
    digest->facts = *facts;
    digest->facts.host = keep_short(&digest->texts, facts->host);
    digest->facts.command = keep_short(&digest->texts, facts->command);
    digest->facts.executable = keep_short(&digest->texts, facts->executable);
}

static void restore_facts(struct digest *digest, const void *row)
{
    digest_copy_facts(digest, row);
}

static void restore_rank(struct digest *digest, const void *row)
{
    const struct digest_rank *rank = row;
    struct digest_rank *own = digest_rank(digest, rank->process);
    if (own)
        *own = *rank;
    index_add(&digest->local_ranks, rank->world, (uint32_t)rank->rank, NULL);
}

static void restore_thread(struct digest *digest, const void *row)
{
    const struct digest_thread *thread = row;
    struct digest_thread *own = digest_thread(digest, thread->process, thread->thread);
    if (own)
        *own = *thread;
}

static void restore_term(struct digest *digest, const void *row)
{
    digest_define(digest, *(const struct digest_term *)row);
}

static void restore_mount(struct digest *digest, const void *row)
{
    names_add(&digest->mounts, ((const struct mount_name *)row)->mount);
}

void digest_restore(struct digest *digest, const struct table *table)
{
    static const struct {
        const struct table_kind *kind;
        void (*restore)(struct digest *digest, const void *row);
    } readers[] = {{&facts_table, restore_facts},
                   {&rank_table, restore_rank},
                   {&thread_table, restore_thread},
                   {&term_table, restore_term},
                   {&mount_table, restore_mount}};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        if (!table_is(table, readers[i].kind))
            continue;
        struct table_cursor cursor;
        table_open(&cursor, table, readers[i].kind);
        for (const void *row; (row = table_next(&cursor));)
            readers[i].restore(digest, row);
    }
}
