/* Writes what `sonde fabric watch` would post, for any times and counters. Lines of input:
 *
 *   link NAME PORT NAME PORT   a 4x EDR link for the next topology. A name is a letter, s for a
 *                              switch, and a number, which is the GUID
 *   lanes NUMBER               of the links that follow, in place of 4
 *   topology SECONDS FILE
 *   set NAME PORT KEY VALUE    a counter, by its key in JSON, for the sweeps that follow
 *   sweep SECONDS FILE */
#include "fabric/builder.h"
#include "fabric/wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORDS = 5
};

static struct fabric_builder *builder;
static struct fabric *fabric;
static struct fabric_sweep sweep;
static uint8_t lanes = 4;

static struct fabric_end end_of(const char *name, const char *port)
{
    bool is_switch = *name == 's';
    return (struct fabric_end){.guid = strtoull(name + 1, NULL, 10),
                               .kind = is_switch ? FABRIC_SWITCH : FABRIC_ADAPTER,
                               .description = name,
                               .port_count = is_switch ? 64 : 1,
                               .port = (uint8_t)strtol(port, NULL, 10),
                               .rate = {lanes, SPEED_EDR}};
}

static int save(struct buffer *message, const char *path)
{
    FILE *file = fopen(path, "w");
    if (file)
        fwrite(message->data, 1, message->length, file);
    free(message->data);
    return file ? fclose(file) : -1;
}

static struct fabric_reading *find_reading(uint64_t guid, uint8_t port)
{
    VEC_FOR (reading, &sweep.readings)
        if (reading->guid == guid && reading->port == port)
            return reading;
    return NULL;
}

/* Ports keep their readings, and new ones start at 0. */
static void finish_topology(int64_t time)
{
    fabric_destroy(fabric);
    fabric = fabric_builder_finish(builder);
    builder = fabric_builder_create();
    fabric->time_ns = time;
    struct fabric_sweep next = {.topology = fabric_digest(fabric)};
    VEC_FOR (port, &fabric->ports) {
        struct fabric_reading fresh = {fabric->nodes.items[port->node].guid, port->number,
                                       (1U << FABRIC_COUNTERS) - 1, (1U << COUNTER_WAIT) - 1};
        const struct fabric_reading *old = find_reading(fresh.guid, fresh.port);
        if (port->link != INDEX_NONE)
            VEC_PUSH(&next.readings, old ? *old : fresh);
    }
    free(sweep.readings.items);
    sweep = next;
}

static int set_counter(struct fabric_end end, const char *key, const char *value)
{
    struct fabric_reading *reading = find_reading(end.guid, end.port);
    for (int counter = 0; reading && counter < FABRIC_COUNTERS; counter++) {
        if (strcmp(fabric_counters[counter].key, key) == 0) {
            reading->values[counter] =
                strtoull(value, NULL, 10) / (uint64_t)fabric_counters[counter].scale;
            return 0;
        }
    }
    return -1;
}

static int obey(char words[WORDS][256])
{
    struct buffer message = {0};
    struct fabric_end end = end_of(words[1], words[2]), peer = end_of(words[3], words[4]);
    if (strcmp(words[0], "link") == 0)
        return fabric_builder_link(builder, &end, &peer, NULL);
    if (strcmp(words[0], "lanes") == 0) {
        lanes = (uint8_t)strtol(words[1], NULL, 10);
        return 0;
    }
    if (strcmp(words[0], "set") == 0)
        return set_counter(end, words[3], words[4]);
    int64_t time = strtoll(words[1], NULL, 10) * 1000000000;
    if (strcmp(words[0], "topology") == 0) {
        finish_topology(time);
        fabric_encode(fabric, &message);
    } else {
        sweep.time_ns = time;
        VEC_FOR (reading, &sweep.readings)
            reading->time_ns = time;
        fabric_sweep_encode(&sweep, &message);
    }
    return save(&message, words[2]);
}

int main(void)
{
    builder = fabric_builder_create();
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        char words[WORDS][256] = {0};
        if (sscanf(line, "%255s %255s %255s %255s %255s", words[0], words[1], words[2], words[3],
                   words[4]) < 2 ||
            obey(words) != 0) {
            fprintf(stderr, "cannot do: %s", line);
            return 1;
        }
    }
    return 0;
}
