/* A record holds the links of one switch for one span of time, so that one link's past and one
 * moment's map are both quick to read. */
#include "server/fabric/traffic.h"

#include "base/memory.h"
#include "base/nanoseconds.h"
#include "server/jobs/sample.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum note {
    NOTE_SILENT = 1 << 0,
    NOTE_SATURATED = 1 << 1,
    NOTE_RESET = 1 << 2,
    NOTE_WRAPPED = 1 << 3,
};

/* Under GUID 0, one row sums up the fabric: the rate of its first side is what the hosts sent, and
 * that of its second is the highest load. */
#define SUMMARY_GUID 0

/* Side 0 is the record's own port, and side 1 its peer. */
struct stored_link {
    uint16_t port;
    uint8_t notes[2];
    float figures[2][LINK_FIGURES];
};

struct stored_record {
    struct span span;
    struct stored_link links[FABRIC_MOST_PORTS];
};

struct link_sum {
    double sums[2][LINK_FIGURES], seconds[2][LINK_FIGURES];
    uint8_t notes[2];
};

struct traffic {
    struct traffic_query query;
    struct names records; /* to be read */
    int only_port;        /* -1: all */

    struct index index; /* GUID, and step << 8 | port */
    VEC(struct link_sum) sums;

    struct span covered; /* from the first record's start to the last one's end */
    struct span part;    /* being read */
    ZSTD_DCtx *unpacker;
};

/* The end of a link whose record holds it: a switch's, if it has one. */
static uint32_t holder(const struct fabric *fabric, uint32_t link)
{
    const uint32_t *ends = fabric->links.items[link].ends;
    return ends[fabric->nodes.items[fabric->ports.items[ends[0]].node].kind != FABRIC_SWITCH];
}

static uint64_t guid_of(const struct fabric *fabric, uint32_t port)
{
    return fabric->nodes.items[fabric->ports.items[port].node].guid;
}

struct record_name {
    char text[FABRIC_NAME_BYTES + 17];
};

static struct record_name record_name(const char *fabric, uint64_t guid)
{
    struct record_name name;
    snprintf(name.text, sizeof name.text, "%s/%" PRIx64, fabric, guid);
    return name;
}

static void add_link(struct link_sum *sum, const struct stored_link *link, double seconds,
                     bool ends_here)
{
    for (int side = 0; side < 2; side++) {
        sum->notes[side] |= link->notes[side];
        for (int figure = 0; figure < LINK_FIGURES; figure++) {
            double value = link->figures[side][figure];
            if (isnan(value))
                continue;
            sum->sums[side][figure] += value * (figure == LINK_ERRORS ? ends_here : seconds);
            sum->seconds[side][figure] += seconds;
        }
    }
}

/* A rate counts in each step for as long as it lasted there; errors count where their span ends. */
static void add_record(void *state, const struct store_record *record)
{
    struct traffic *self = state;
    struct stored_record stored;
    size_t size =
        ZSTD_decompressDCtx(self->unpacker, &stored, sizeof stored, record->value, record->length);
    if (ZSTD_isError(size) || size < sizeof stored.span)
        return;
    size_t count = (size - sizeof stored.span) / sizeof *stored.links;
    uint64_t guid = strtoull(strrchr(record->name, '/') + 1, NULL, 16);
    int64_t origin = self->query.range.from, width = self->query.step;
    struct span within = span_intersect(stored.span, self->part);
    if (within.from < within.to)
        self->covered = self->covered.to ? span_hull(self->covered, within) : within;
    for (int64_t from = within.from, to; from < within.to; from = to) {
        int64_t step = (from - origin) / width, end = origin + (step + 1) * width;
        to = end < within.to ? end : within.to;
        for (const struct stored_link *link = stored.links; link < stored.links + count; link++) {
            if (self->only_port >= 0 && link->port != self->only_port)
                continue;
            uint32_t at = index_add(&self->index, guid, (uint64_t)step << 8 | link->port, NULL);
            VEC_EXTEND(&self->sums, at + 1);
            add_link(&self->sums.items[at], link, span_seconds((struct span){from, to}),
                     to == stored.span.to);
        }
    }
}

/* A record is filed under its end, so those that end a little later may reach into `part`. */
static int read_tier(struct traffic *self, struct store *store, int tier, struct span part,
                     struct error *err)
{
    const struct fabric_head *head = self->query.head;
    int64_t reach = tier ? 0 : 2 * span_length(head->latest) + 10 * SECOND;
    struct store_query query = {
        fabric_traffic_tables[tier], (const char *const *)self->records.texts.items,
        self->records.texts.count, part.from + 1,
        tier ? tier_slot(tier, part.to - 1) + tiers[tier].width : part.to + reach};
    self->part = part;
    return part.from < part.to ? store_select(store, &query, add_record, self, err) : 0;
}

/* Takes whole slots from `tier`, and the edges from finer ones as long as those are kept. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each tier */
static int read_range(struct traffic *self, struct store *store, int tier, struct span range,
                      struct error *err)
{
    if (!tier || range.from >= range.to)
        return read_tier(self, store, 0, range, err);
    int64_t width = tiers[tier].width,
            oldest = nanoseconds_on(CLOCK_REALTIME) - self->query.kept[tier - 1];
    int64_t closed = tier_slot(tier, self->query.head->latest.to);
    struct span whole = {range.from, range.to < closed ? range.to : closed};
    if (range.from >= oldest) {
        if (width > self->query.step)
            return read_range(self, store, tier - 1, range, err);
        whole.from = tier_slot(tier, range.from + width - 1);
    }
    if (whole.to >= oldest)
        whole.to = tier_slot(tier, whole.to);
    if (whole.from >= whole.to)
        return read_range(self, store, tier - 1, range, err);
    if (read_range(self, store, tier - 1, (struct span){range.from, whole.from}, err) != 0 ||
        read_tier(self, store, tier, whole, err) != 0)
        return -1;
    return read_range(self, store, tier - 1, (struct span){whole.to, range.to}, err);
}

static struct traffic *traffic_create(const struct traffic_query *query)
{
    struct traffic *self = xcalloc(1, sizeof *self);
    self->query = *query;
    if (!query->step)
        self->query.step = span_length(query->range) + 1;
    self->only_port = -1;
    self->unpacker = ZSTD_createDCtx();
    if (!self->unpacker)
        abort();
    return self;
}

void traffic_destroy(struct traffic *traffic)
{
    if (!traffic)
        return;
    names_clear(&traffic->records);
    index_clear(&traffic->index);
    free(traffic->sums.items);
    ZSTD_freeDCtx(traffic->unpacker);
    free(traffic);
}

static void want(struct traffic *self, uint64_t guid)
{
    names_add(&self->records, record_name(self->query.head->name, guid).text);
}

static void want_all(struct traffic *self)
{
    const struct fabric *fabric = self->query.fabric;
    want(self, SUMMARY_GUID);
    for (uint32_t link = 0; link < fabric->links.count; link++)
        want(self, guid_of(fabric, holder(fabric, link)));
}

static struct traffic *read_wanted(struct traffic *self, struct store *store, struct error *err)
{
    if (read_range(self, store, TIERS - 1, self->query.range, err) == 0)
        return self;
    traffic_destroy(self);
    return NULL;
}

struct traffic *traffic_of_all(struct store *store, const struct traffic_query *query,
                               struct error *err)
{
    struct traffic *self = traffic_create(query);
    want_all(self);
    return read_wanted(self, store, err);
}

struct traffic *traffic_of_link(struct store *store, const struct traffic_query *query,
                                uint32_t link, struct error *err)
{
    struct traffic *self = traffic_create(query);
    uint32_t port = holder(query->fabric, link);
    want(self, guid_of(query->fabric, port));
    self->only_port = query->fabric->ports.items[port].number;
    return read_wanted(self, store, err);
}

struct traffic *traffic_of_summary(struct store *store, const struct traffic_query *query,
                                   struct error *err)
{
    struct traffic *self = traffic_create(query);
    want(self, SUMMARY_GUID);
    return read_wanted(self, store, err);
}

static struct port_traffic side_of(const struct traffic *self, uint32_t at, int side)
{
    static const struct link_sum nothing;
    const struct link_sum *sum = at == INDEX_NONE ? &nothing : &self->sums.items[at];
    struct port_traffic result = {.notes = sum->notes[side]};
    for (int figure = 0; figure < LINK_FIGURES; figure++) {
        double seconds = sum->seconds[side][figure];
        result.figures[figure] =
            seconds > 0 ? sum->sums[side][figure] / (figure == LINK_ERRORS ? 1 : seconds) : NAN;
    }
    return result;
}

struct port_traffic traffic_sent(const struct traffic *traffic, uint32_t port, size_t step)
{
    const struct fabric *fabric = traffic->query.fabric;
    uint32_t own = holder(fabric, fabric->ports.items[port].link);
    uint64_t place = step << 8 | fabric->ports.items[own].number;
    return side_of(traffic, index_find(&traffic->index, guid_of(fabric, own), place), port != own);
}

void traffic_summary(const struct traffic *traffic, size_t step, double *rate, double *busiest)
{
    uint32_t at = index_find(&traffic->index, SUMMARY_GUID, step << 8);
    *rate = side_of(traffic, at, 0).figures[LINK_RATE];
    *busiest = side_of(traffic, at, 1).figures[LINK_RATE];
}

char *traffic_notes_text(unsigned notes)
{
    static const char *const texts[] = {
        "a port gave no reading",
        "a counter is saturated, so its rise is not known",
        "a counter was reset, so its rise is not known",
        "a counter wrapped round",
    };
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (notes >> i & 1)
            buffer_printf(&text, "%s%s", text.length ? "; " : "", texts[i]);
    return text.length ? buffer_take(&text) : NULL;
}

/* Gathers links into one record a GUID. */
struct writer {
    struct index guids;
    VEC(struct buffer) records;
};

static void writer_add(struct writer *writer, uint64_t guid, struct span span,
                       const struct stored_link *link)
{
    uint32_t at = index_add(&writer->guids, guid, 0, NULL);
    VEC_EXTEND(&writer->records, at + 1);
    struct buffer *record = &writer->records.items[at];
    if (!record->length)
        buffer_append(record, &span, sizeof span);
    buffer_append(record, link, sizeof *link);
}

static int writer_finish(struct writer *writer, struct store *store, const char *name, int tier,
                         int64_t end, struct error *err)
{
    char packed[ZSTD_COMPRESSBOUND(sizeof(struct stored_record))];
    ZSTD_CCtx *packer = ZSTD_createCCtx();
    if (!packer)
        abort();
    for (size_t i = 0; i < writer->records.count; i++) {
        struct buffer *plain = &writer->records.items[i];
        size_t size =
            ZSTD_compressCCtx(packer, packed, sizeof packed, plain->data, plain->length, 1);
        struct record_name key = record_name(name, writer->guids.keys.items[i].high);
        if (!ZSTD_isError(size))
            store_put(store, fabric_traffic_tables[tier],
                      &(struct store_record){key.text, end, 0, 0, packed, size});
        free(plain->data);
    }
    ZSTD_freeCCtx(packer);
    free(writer->records.items);
    index_clear(&writer->guids);
    return store_commit(store, err);
}

/* Fills the slot of `tier` that begins at `start` from the tier below. */
static int sum_up(struct store *store, const char *name, const struct fabric *fabric, int tier,
                  int64_t start, int64_t last, struct error *err)
{
    struct span slot = {start, start + tiers[tier].width};
    struct fabric_head head = {.latest = {start, last}};
    snprintf(head.name, sizeof head.name, "%s", name);
    struct traffic *sums =
        traffic_create(&(struct traffic_query){.head = &head, .fabric = fabric, .range = slot});
    want_all(sums);
    int result = read_tier(sums, store, tier - 1, slot, err);
    struct writer writer = {0};
    for (uint32_t at = 0; result == 0 && at < sums->sums.count; at++) {
        struct index_key key = sums->index.keys.items[at];
        struct stored_link link = {.port = (uint16_t)key.low};
        for (int side = 0; side < 2; side++) {
            struct port_traffic sum = side_of(sums, at, side);
            link.notes[side] = (uint8_t)sum.notes;
            for (int figure = 0; figure < LINK_FIGURES; figure++)
                link.figures[side][figure] = (float)sum.figures[figure];
        }
        writer_add(&writer, key.high, span_intersect(slot, sums->covered), &link);
    }
    traffic_destroy(sums);
    return result == 0 ? writer_finish(&writer, store, name, tier, slot.to, err) : -1;
}

static uint8_t notes_of(const struct fabric_port_usage *usage)
{
    unsigned notes = usage->states[COUNTER_DATA_SENT] == STATE_NOT_MEASURED ? NOTE_SILENT : 0;
    for (int counter = 0; counter < FABRIC_COUNTERS; counter++) {
        if (counter > COUNTER_WAIT && !fabric_counters[counter].fault)
            continue;
        enum fabric_state state = usage->states[counter];
        notes |= state == STATE_SATURATED ? NOTE_SATURATED
                 : state == STATE_RESET   ? NOTE_RESET
                 : state == STATE_WRAPPED ? NOTE_WRAPPED
                                          : 0;
    }
    return (uint8_t)notes;
}

static struct stored_link link_of(const struct fabric *fabric, const struct fabric_usage *usage,
                                  uint32_t own)
{
    struct stored_link link = {.port = fabric->ports.items[own].number};
    for (int side = 0; side < 2; side++) {
        uint32_t port = side ? fabric->ports.items[own].peer : own;
        const struct fabric_port_usage *used = &usage->ports[port];
        float *figures = link.figures[side];
        link.notes[side] = notes_of(used);
        figures[LINK_RATE] = (float)fabric_usage_sent(fabric, usage, port);
        figures[LINK_PACKETS] = (float)fabric_usage_rate(used, COUNTER_PACKETS_SENT);
        figures[LINK_WAIT] = (float)fabric_usage_rate(used, COUNTER_WAIT);
        figures[LINK_ERRORS] = (float)fabric_usage_faults(used);
    }
    return link;
}

static struct stored_link summary_of(const struct fabric *fabric, const struct fabric_usage *usage)
{
    double rate = NAN, busiest = NAN;
    for (uint32_t port = 0; port < fabric->ports.count; port++) {
        const struct fabric_port *end = &fabric->ports.items[port];
        double sent = end->link == INDEX_NONE ? NAN : fabric_usage_sent(fabric, usage, port);
        if (isnan(sent))
            continue;
        busiest = fmax(busiest, fabric_usage_load(fabric, usage, port));
        if (fabric->nodes.items[end->node].kind == FABRIC_ADAPTER)
            rate = fmax(rate, 0) + sent;
    }
    return (struct stored_link){.figures = {{(float)rate}, {(float)busiest}}};
}

int traffic_store(struct store *store, const char *name, const struct fabric *fabric,
                  const struct fabric_usage *usage, struct span span, struct error *err)
{
    struct writer writer = {0};
    struct stored_link summary = summary_of(fabric, usage);
    writer_add(&writer, SUMMARY_GUID, span, &summary);
    for (uint32_t link = 0; link < fabric->links.count; link++) {
        uint32_t own = holder(fabric, link);
        struct stored_link stored = link_of(fabric, usage, own);
        writer_add(&writer, guid_of(fabric, own), span, &stored);
    }
    int result = writer_finish(&writer, store, name, 0, span.to, err);
    for (int tier = 1; tier < TIERS; tier++)
        for (int64_t start = tier_slot(tier, span.from);
             result == 0 && start + tiers[tier].width <= span.to; start += tiers[tier].width)
            result = sum_up(store, name, fabric, tier, start, span.to, err);
    return result;
}

int traffic_close(struct store *store, const char *name, const struct fabric *fabric, int64_t last,
                  struct error *err)
{
    for (int tier = 1; tier < TIERS; tier++)
        if (sum_up(store, name, fabric, tier, tier_slot(tier, last), last, err) != 0)
            return -1;
    return 0;
}
