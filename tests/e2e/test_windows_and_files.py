"""One-sided communication is counted by target, and MPI-IO without the library's inner calls."""

import pytest

from support.views import rma_traffic


def test_one_sided(sonde, mpi):
    recording = sonde.compare(mpi.job("windows_and_files.c", "one-sided"))
    sent = {"MPI_Put": 4, "MPI_Accumulate": 12, "MPI_Get_accumulate": 16, "MPI_Fetch_and_op": 4,
            "MPI_Rput": 24, "MPI_Raccumulate": 32, "MPI_Rget_accumulate": 36}
    fetched = {"MPI_Get": 8, "MPI_Get_accumulate": 16 + 20, "MPI_Fetch_and_op": 4, "MPI_Rget": 28,
               "MPI_Rget_accumulate": 36}
    assert recording.totals("bytes_sent") == sent
    assert recording.totals("bytes_received") == fetched
    assert rma_traffic(recording) == {(0, 1): (sum(sent.values()), sum(fetched.values()))}
    assert recording.matrix == {}

    counts = {"MPI_Put": 2, "MPI_Win_allocate": 2, "MPI_Win_fence": 4, "MPI_Win_lock": 1,
              "MPI_Win_flush": 1, "MPI_Win_unlock_all": 1, "MPI_Win_free": 2, "MPI_Barrier": 2}
    assert {call: recording.counts.get(call) for call in counts} == counts


def test_files(sonde, mpi):
    recording = sonde.compare(mpi.job("windows_and_files.c", "files"))
    written = {"MPI_File_write": 8, "MPI_File_write_all": 16, "MPI_File_write_at": 24,
               "MPI_File_write_at_all": 32, "MPI_File_iwrite_at": 40}
    read = {"MPI_File_read": 48, "MPI_File_read_at": 56, "MPI_File_read_at_all": 64}
    assert recording.totals("bytes_sent") == written
    assert recording.totals("bytes_received") == read
    for call in *written, *read, "MPI_File_open", "MPI_File_sync", "MPI_File_close", "MPI_Wait":
        assert recording.counts[call] == 2

    own_calls = {"MPI_Init", "MPI_Finalize", "MPI_Wait", "MPI_Comm_rank", "MPI_Comm_size"}
    assert {call for call in recording.counts if not call.startswith("MPI_File_")} <= own_calls
    assert recording.matrix == {}


@pytest.mark.mpi_with("mpi4")
def test_large_count_forms(sonde, mpi):
    recording = sonde.compare(mpi.job("windows_and_files.c", "large-counts"))
    assert recording.totals("bytes_sent") == {"MPI_File_write_at_c": 40, "MPI_Put_c": 56}
    assert recording.totals("bytes_received") == {"MPI_File_read_at_c": 24}
    assert rma_traffic(recording) == {(0, 1): (28, 0), (1, 0): (28, 0)}
