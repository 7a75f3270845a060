"""Traffic as each rank's own view of the report gives it."""


def peer_rows(recording, kind):
    for rank in range(recording.report["ranks"]):
        for row in recording.read("--rank", rank)["rank"]["peers"]:
            if row["kind"] == kind:
                yield rank, row


def received_matrix(recording):
    """{(src, dst): (bytes, messages)} as the receivers counted it."""
    return {(row["peer"], rank): (row["bytes_received"], row["messages_received"])
            for rank, row in peer_rows(recording, "point_to_point") if row["messages_received"]}


def rma_traffic(recording):
    """{(origin, target): (bytes put or accumulated, bytes fetched)}"""
    return {(rank, row["peer"]): (row["bytes_sent"], row["bytes_received"])
            for rank, row in peer_rows(recording, "rma")}
