/* The communication matrix as CSV: a row for each pair of ranks with traffic. */
#include "base/csv_out.h"
#include "base/settings.h"
#include "base/text.h"
#include "report/export.h"

#include <inttypes.h>
#include <string.h>

static enum peer_traffic chosen_traffic(const struct settings *settings)
{
    const char *name = settings ? settings_text(settings, "traffic") : "";
    if (strcmp(name, "rma") == 0)
        return PEER_RMA;
    if (strcmp(name, "neighbour") == 0)
        return PEER_NEIGHBOUR;
    return strcmp(name, "internal") == 0 ? PEER_INTERNAL : PEER_POINT_TO_POINT;
}

/* NCCL's sends are point-to-point traffic too. Gives a pair's sum at the first of its rows. */
static bool pair_of(const struct profile_rank *rank, const struct rank_peer *row,
                    enum peer_traffic traffic, struct rank_peer *pair)
{
    *pair = *row;
    if (traffic != PEER_POINT_TO_POINT)
        return row->traffic == traffic;
    if (row->traffic == PEER_NCCL)
        return !profile_rank_peer(rank, traffic, row->peer);
    const struct rank_peer *nccl = profile_rank_peer(rank, PEER_NCCL, row->peer);
    pair->bytes_sent += nccl ? nccl->bytes_sent : 0;
    pair->messages_sent += nccl ? nccl->messages_sent : 0;
    return row->traffic == traffic;
}

static void write_pair(struct csv_out *csv, int32_t rank, const struct rank_peer *peer)
{
    csv_out_integer(csv, rank);
    csv_out_integer(csv, peer->peer);
    csv_out_count(csv, peer->bytes_sent);
    csv_out_count(csv, peer->messages_sent);
    csv_out_end_row(csv);
}

static int write_matrix(const struct export_request *request, struct analysis_context *context,
                        struct error *err)
{
    (void)err;
    const struct profile *profile = context->profile;
    enum peer_traffic traffic = chosen_traffic(request->settings);
    struct csv_out csv = {.file = request->out};
    uint64_t lacking_bytes = 0, lacking_messages = 0;

    fputs("src,dst,bytes,messages\n", request->out);
    for (int32_t rank = 0; rank < profile->rank_count; rank++) {
        if (!profile_has_rank(profile, rank))
            continue;
        VEC_FOR (row, &profile->ranks[rank].peers) {
            struct rank_peer pair, *peer = &pair;
            if (!pair_of(&profile->ranks[rank], row, traffic, &pair) ||
                (!peer->messages_sent && !peer->bytes_sent))
                continue;
            if (peer->peer >= 0) {
                write_pair(&csv, rank, peer);
            } else {
                lacking_bytes += peer->bytes_sent;
                lacking_messages += peer->messages_sent;
            }
        }
    }
    if (lacking_messages)
        fprintf(request->notes,
                "sonde: the matrix lacks %" PRIu64 " message%s (%" PRIu64
                " bytes) to processes of another step, or to peers that were folded together\n",
                lacking_messages, text_plural((double)lacking_messages), lacking_bytes);
    return 0;
}

const struct export_format export_matrix = {.name = "matrix", .write = write_matrix};
