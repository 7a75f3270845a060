/* Spells a connector message as its JSON, or as a row of the LDMS store's CSV.
 *
 * Both layouts are fixed down to their blanks and six decimals, so they are written directly. */
#include "base/json_out.h"
#include "base/memory.h"
#include "base/text.h"
#include "report/connector/connector.h"

#include <stdlib.h>
#include <string.h>

const char connector_csv_header[] =
    "#schema,uid,exe,job_id,rank,ProducerName,file,record_id,module,type,max_byte,switches,flushes,"
    "cnt,op,seg:pt_sel,seg:irreg_hslab,seg:reg_hslab,seg:ndims,seg:npoints,seg:off,seg:len,"
    "seg:start,seg:dur,seg:total,seg:timestamp\n";

struct speller {
    struct buffer *line;
    bool json;
};

static void put(const struct speller *speller, const char *text)
{
    buffer_append(speller->line, text, strlen(text));
}

/* `key` is the JSON before the value, with its separator. */
static void put_key(const struct speller *speller, const char *key)
{
    put(speller, speller->json ? key : key[0] == ',' ? "," : "");
}

static void put_digits(const struct speller *speller, uint64_t value, int least)
{
    char digits[20], *end = digits + sizeof digits, *at = end;
    for (; value || least > 0; value /= 10, least--)
        *--at = (char)('0' + value % 10);
    buffer_append(speller->line, at, (size_t)(end - at));
}

static void put_integer(const struct speller *speller, const char *key, int64_t value)
{
    put_key(speller, key);
    if (value < 0)
        put(speller, "-1");
    else
        put_digits(speller, (uint64_t)value, 1);
}

static void put_seconds(const struct speller *speller, const char *key, int64_t ns)
{
    uint64_t microseconds = ns > 0 ? ((uint64_t)ns + 500) / 1000 : 0;
    put_key(speller, key);
    put_digits(speller, microseconds / 1000000, 1);
    put(speller, ".");
    put_digits(speller, microseconds % 1000000, 6);
}

static bool is_plain(const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
            return false;
    return true;
}

static void put_json_text(const struct speller *speller, const char *text)
{
    json_t *string = json_out_text(text);
    char *spelled = json_dumps(string, JSON_ENCODE_ANY);
    put(speller, spelled ? spelled : "\"\"");
    free(spelled);
    json_decref(string);
}

/* The store quotes all text. It escapes nothing, but a reader needs quotes doubled, and a
 * spreadsheet must not find a formula. */
static void put_csv_text(const struct speller *speller, const char *text)
{
    char *valid = text_valid(text);
    put(speller, valid[0] && strchr("=+-@\t\r", valid[0]) ? "\"'" : "\"");
    for (const char *at = valid; *at; at++)
        buffer_append(speller->line, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    put(speller, "\"");
    free(valid);
}

static void put_text(const struct speller *speller, const char *key, const char *text)
{
    put_key(speller, key);
    if (is_plain(text) && !strchr("=+-@", text[0])) {
        put(speller, "\"");
        put(speller, text);
        put(speller, "\"");
    } else if (speller->json) {
        put_json_text(speller, text);
    } else {
        put_csv_text(speller, text);
    }
}

static void spell(const struct speller *speller, const struct connector_message *message)
{
    bool names = message->names_file;
    put_text(speller, "{\"schema\":", names ? "darshan_data" : "N/A");
    put_integer(speller, ", \"uid\":", message->uid);
    put_text(speller, ", \"exe\":", names ? message->exe : "N/A");
    put_integer(speller, ",\"job_id\":", message->job_id);
    put_integer(speller, ",\"rank\":", message->rank);
    put_text(speller, ",\"ProducerName\":", message->host);
    put_text(speller, ",\"file\":", names ? message->file : "N/A");
    put_integer(speller, ",\"record_id\":", message->record_id);
    put_text(speller, ",\"module\":", message->module);
    put_text(speller, ",\"type\":", names ? "MET" : "MOD");
    put_integer(speller, ",\"max_byte\":", message->max_byte);
    put_integer(speller, ",\"switches\":", message->switches);
    put_integer(speller, ",\"flushes\":", message->flushes);
    put_integer(speller, ",\"cnt\":", message->cnt);
    put_text(speller, ",\"op\":", message->op);
    put_integer(speller, ",\"seg\":[{\"pt_sel\":", message->pt_sel);
    put_integer(speller, ",\"irreg_hslab\":", message->irreg_hslab);
    put_integer(speller, ",\"reg_hslab\":", message->reg_hslab);
    put_integer(speller, ",\"ndims\":", message->ndims);
    put_integer(speller, ",\"npoints\":", message->npoints);
    put_integer(speller, ",\"off\":", message->off);
    put_integer(speller, ",\"len\":", message->len);
    put_seconds(speller, ",\"start\":", message->start);
    put_seconds(speller, ",\"dur\":", message->dur);
    put_seconds(speller, ",\"total\":", message->total);
    put_seconds(speller, ",\"timestamp\":", message->timestamp);
    put(speller, speller->json ? "}]}\n" : "\n");
}

void connector_format_json(struct buffer *line, const struct connector_message *message)
{
    spell(&(struct speller){line, true}, message);
}

void connector_format_csv(struct buffer *line, const struct connector_message *message)
{
    spell(&(struct speller){line, false}, message);
}
