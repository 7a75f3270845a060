"""Messages are counted once, with the bytes that really moved, between the right ranks.

The bytes that a request moves belong to the call that made it, or that started a persistent one.
"""

import pytest

from support.views import received_matrix


def record(sonde, mpi, *modes, ranks=2, source="point_to_point.c"):
    recording = sonde.compare(mpi.job(source, *modes, ranks=ranks))
    assert recording.report["complete"] is True
    return recording


def check_traffic(recording, matrix, sent, received):
    assert recording.matrix == matrix
    assert recording.totals("bytes_sent") == sent
    assert recording.totals("bytes_received") == received
    assert received_matrix(recording) == matrix


def test_send_modes(sonde, mpi):
    recording = record(sonde, mpi, "send-modes")
    sent = {"MPI_Send": 1, "MPI_Ssend": 2, "MPI_Bsend": 4, "MPI_Rsend": 8,
            "MPI_Isend": 16, "MPI_Issend": 32, "MPI_Ibsend": 64, "MPI_Irsend": 128}
    check_traffic(recording, {(0, 1): (255, 8)}, sent, {"MPI_Irecv": 255})
    assert [recording.counts[call] for call in sent] == [1] * 8
    assert recording.counts["MPI_Irecv"] == 8


def test_exchanges_with_self_and_empty_messages(sonde, mpi):
    totals = {"MPI_Sendrecv": 10 + 11 + 2 * 3, "MPI_Sendrecv_replace": 200}
    check_traffic(record(sonde, mpi, "exchanges"),
                  {(0, 1): (110, 3), (1, 0): (111, 3), (0, 0): (3, 1), (1, 1): (3, 1)},
                  totals, totals)


def test_probes_move_nothing_and_matched_receives_do(sonde, mpi):
    recording = record(sonde, mpi, "probes")
    check_traffic(recording, {(0, 1): (100, 4)}, {"MPI_Send": 100},
                  {"MPI_Recv": 30, "MPI_Mrecv": 30, "MPI_Imrecv": 40})
    assert recording.counts["MPI_Probe"] == 1
    assert recording.counts["MPI_Mprobe"] == 2
    assert recording.counts["MPI_Iprobe"] >= 1
    assert recording.counts["MPI_Improbe"] >= 1


def test_persistent_sends_count_at_each_start(sonde, mpi):
    recording = record(sonde, mpi, "persistent")
    check_traffic(recording, {(0, 1): (45, 12)}, {"MPI_Start": 45}, {"MPI_Irecv": 45})
    assert recording.counts["MPI_Start"] == 12
    made = {"MPI_Send_init": 2, "MPI_Ssend_init": 1, "MPI_Bsend_init": 1, "MPI_Rsend_init": 1}
    assert {call: recording.counts[call] for call in made} == made


def test_persistent_halo_sends_nothing_over_the_boundary(sonde, mpi):
    recording = record(sonde, mpi, "halo")
    check_traffic(recording, {(0, 1): (2400, 100), (1, 0): (1600, 100)},
                  {"MPI_Startall": 4000}, {"MPI_Startall": 4000})
    assert recording.counts["MPI_Startall"] == 200


def test_any_source_with_ignored_status_finds_the_sender(sonde, mpi):
    check_traffic(record(sonde, mpi, "any-source", ranks=3), {(1, 0): (101, 2), (2, 0): (202, 2)},
                  {"MPI_Send": 303}, {"MPI_Recv": 300, "MPI_Irecv": 3})


def test_derived_datatypes_and_their_reused_handles(sonde, mpi):
    strided = 2 * 8 * (1 + 2 + 3 + 4)
    check_traffic(record(sonde, mpi, "datatypes"), {(0, 1): (strided + 12, 5)},
                  {"MPI_Isend": strided, "MPI_Send": 12}, {"MPI_Irecv": strided, "MPI_Recv": 12})


def test_threads_that_end_before_finalize(sonde, mpi):
    recording = record(sonde, mpi, "threads")
    check_traffic(recording, {(0, 1): (16000, 2000)}, {"MPI_Send": 16000}, {"MPI_Irecv": 16000})
    assert recording.counts["MPI_Send"] == recording.counts["MPI_Wait"] == 2000


def test_requests_completed_by_another_thread(sonde, mpi):
    check_traffic(record(sonde, mpi, "threads-hand-over"), {(0, 1): (2100, 300)},
                  {"MPI_Send": 2100}, {"MPI_Irecv": 2100})


def test_calls_from_a_callback_are_harmless_and_count_as_the_outer_call(sonde, mpi):
    recording = record(sonde, mpi, "callback")
    assert recording.counts["MPI_Finalize"] == 2
    assert "MPI_Sendrecv_replace" not in recording.counts


def test_message_of_over_two_gibibytes(sonde, mpi):
    size = 2**31 + 2**20
    check_traffic(sonde.record(mpi.job("point_to_point.c", "huge")), {(0, 1): (size, 1)},
                  {"MPI_Send": size}, {"MPI_Recv": size})


@pytest.mark.mpi_with("mpi4")
def test_large_count_forms(sonde, mpi):
    check_traffic(record(sonde, mpi, "large-counts"), {(0, 1): (52, 3), (1, 0): (4, 1)},
                  {"MPI_Send_c": 20, "MPI_Isend_c": 28, "MPI_Sendrecv_c": 8},
                  {"MPI_Recv_c": 20, "MPI_Irecv_c": 28, "MPI_Sendrecv_c": 8})


@pytest.mark.mpi_with("mpi4")
def test_nonblocking_exchanges(sonde, mpi):
    totals = {"MPI_Isendrecv": 60, "MPI_Isendrecv_replace": 100}
    check_traffic(record(sonde, mpi, "nonblocking-exchanges"),
                  {(0, 1): (80, 2), (1, 0): (80, 2)}, totals, totals)


@pytest.mark.mpi_with("mpi4")
def test_partitioned(sonde, mpi):
    recording = record(sonde, mpi, "partitioned")
    check_traffic(recording, {(0, 1): (240, 3)}, {"MPI_Start": 240}, {"MPI_Start": 240})
    for call in "MPI_Pready", "MPI_Pready_range", "MPI_Pready_list":
        assert recording.counts[call] == 3


def test_every_wait_and_test_call_completes_receives(sonde, mpi):
    recording = record(sonde, mpi, "completions", source="requests.c")
    rounds = 9 * 2  # ways to complete, with and without statuses
    check_traffic(recording, {(0, 1): (7 * rounds, 3 * rounds)},
                  {"MPI_Send": 7 * rounds}, {"MPI_Irecv": 7 * rounds})
    exact = {"MPI_Wait": 12, "MPI_Waitall": 2, "MPI_Waitany": 6}
    assert {call: recording.counts[call] for call in exact} == exact
    at_least = {"MPI_Test": 6, "MPI_Testall": 2, "MPI_Testany": 6, "MPI_Testsome": 2,
                "MPI_Waitsome": 2}
    for call, count in at_least.items():
        assert recording.counts[call] >= count


def test_cancelled_receives_bring_nothing(sonde, mpi):
    recording = record(sonde, mpi, "cancelled", source="requests.c")
    check_traffic(recording, {(0, 1): (9, 1)}, {"MPI_Isend": 9}, {"MPI_Irecv": 9})
    assert recording.counts["MPI_Irecv"] == 3


def test_persistent_receive_cancelled_and_restarted(sonde, mpi):
    check_traffic(record(sonde, mpi, "restarted", source="requests.c"), {(0, 1): (12, 2)},
                  {"MPI_Send": 12}, {"MPI_Start": 12})


def test_thousands_of_requests_at_once(sonde, mpi):
    check_traffic(record(sonde, mpi, "finished-sends", "many", source="requests.c"),
                  {(0, 1): (20000, 5000), (0, 0): (0, 100), (1, 1): (0, 100)},
                  {"MPI_Isend": 20000}, {"MPI_Irecv": 20000})


def test_one_site_with_changing_arguments(sonde, mpi):
    each = 3 * 6 * (1 + 2 + 2 + 3)  # counts of 0, 1 and 2, in 6 rounds of each type's size
    check_traffic(record(sonde, mpi, "changing", source="requests.c"),
                  {(0, 0): (each, 72), (1, 1): (each, 72),
                   (0, 1): (4 * each, 288), (1, 0): (4 * each, 288)},
                  {"MPI_Isend": 4 * each, "MPI_Sendrecv": 6 * each},
                  {"MPI_Irecv": 4 * each, "MPI_Sendrecv": 6 * each})


def test_errors_come_back_unchanged_and_failed_calls_send_nothing(sonde, mpi):
    recording = record(sonde, mpi, "errors", source="requests.c")
    assert "rank 0: a bad rank gives class 6" in recording.result.lines  # MPI_ERR_RANK
    check_traffic(recording, {}, {}, {})


def test_error_handler_runs_as_often_as_without_sonde(sonde, mpi):
    recording = record(sonde, mpi, "handler", source="requests.c")
    assert "rank 0: the handler ran 10 times" in recording.result.lines


def test_truncated_receives_fail_as_they_do_without_sonde(sonde, mpi):
    if mpi.has("openmpi") and not mpi.has("debian"):
        # A documented limit: Open MPI 5 itself overlooks the last truncation unless it has
        # statuses to fill, and the probe gives it some.
        command = mpi.job("requests.c", "truncations")
        alone, recording = sonde.execute(command).expect(), sonde.record(command)
        differing = set(alone.lines) ^ set(recording.result.lines)
        assert all("with no status" in line for line in differing)
    else:
        recording = record(sonde, mpi, "truncations", source="requests.c")
    assert recording.matrix == {(0, 1): (60, 3)}


@pytest.mark.mpi_with("debian")  # other builds crash on these by themselves
def test_null_pointers_are_left_for_the_library_to_refuse(sonde, mpi):
    recording = record(sonde, mpi, "null-pointers", source="requests.c")
    assert "class 0" not in recording.result.stdout
    assert recording.matrix == {}
