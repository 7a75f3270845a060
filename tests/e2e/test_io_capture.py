"""POSIX and stdio: every byte is counted once, under its file, and the program is unchanged."""

import ctypes.util
import time

import pytest

from support import compile_program
from support.io_tables import events, extents, files, moved, rows

BUILDS = {"plain": [], "fortified": ["-O2", "-D_FORTIFY_SOURCE=2"],
          "large-files": ["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]}


def life(*arguments):
    return [compile_program("io_life.c", "-O2"), *map(str, arguments)]


def size(sonde, name):
    return (sonde.directory / name).stat().st_size


def written(recording, name, layer="posix"):
    return files(recording)[name, layer]["bytes_written"]


@pytest.mark.parametrize("build", BUILDS)
def test_every_call_of_the_c_library(sonde, build):
    recording = sonde.compare([compile_program("io_calls.c", *BUILDS[build])])

    def expected(way):
        return {(path.name, layer): 10 for prefix, layer in (("", "posix"), ("s-", "stdio"))
                for path in sonde.directory.glob(f"{prefix}{way}-*")}

    assert len(expected("w")) == 30 and len(expected("r")) == 20
    printed = {("<STDOUT>", "stdio"): len(recording.result.stdout)}
    assert moved(recording, "bytes_written") == expected("w") | printed
    assert moved(recording, "bytes_read") == expected("r")
    meta = files(recording)["meta", "posix"]
    counts = {"opens": 1, "closes": 1, "stats": 6, "flushes": 2, "seeks": 1, "changes": 3,
              "failed": 1}
    assert {key: meta[key] for key in counts} == counts
    assert recording.report["io"]["unseen"]["bytes_written"] == 10 * len(expected("r"))


def test_everyday_tools(sonde):
    recording = sonde.record(["sh", "-ec", """
        dd if=/dev/urandom of=dd bs=1000 count=300; cp --reflink=never dd cp; gzip -k dd
        seq 50000 >seq; cut -c1-3 <seq >cut; cat seq cut >cat"""])
    totals = {}
    for (name, _), count in moved(recording, "bytes_written").items():
        totals[name] = totals.get(name, 0) + count
    del totals["<STDERR>"]
    assert totals == {name: size(sonde, name)
                      for name in ("dd", "cp", "dd.gz", "seq", "cut", "cat")}
    assert files(recording)["dd", "posix"]["bytes_read"] == 2 * 300000
    assert files(recording)["seq", "stdio"]["bytes_read"] == size(sonde, "seq")
    assert files(recording)["cut", "stdio"]["streams"] == ["stdout"]
    assert files(recording)["dd", "posix"]["fs_type"]


def test_numpy(sonde):
    code = ("import numpy, subprocess; numpy.save('out', numpy.ones(10**6)); numpy.load('out.npy');"
            "subprocess.run(['echo', 'hello'], stdout=open('child', 'w'))")
    recording = sonde.record(["/usr/bin/python3", "-c", code])
    by_layer = moved(recording, "bytes_written")
    assert by_layer.pop(("child", "stdio")) == 6
    assert {name for name, _ in by_layer} == {"out.npy"}
    assert sum(by_layer.values()) == size(sonde, "out.npy")


def test_cpp_streams(sonde):
    recording = sonde.compare([compile_program("io_streams.cpp")])
    assert moved(recording, "bytes_written") == {
        ("out", "posix"): size(sonde, "out"), ("<STDOUT>", "stdio"): len(recording.result.stdout)}
    assert moved(recording, "bytes_read") == {("out", "posix"): size(sonde, "out")}


def test_fortran(sonde):
    recording = sonde.record([compile_program("io_units.f90")])
    assert moved(recording, "bytes_written") == {
        (name, "posix"): size(sonde, name) for name in ("text", "binary")}


def test_offsets_with_duplicates_appending_and_buffers(sonde):
    began = time.time_ns()
    recording = sonde.compare(life("offsets"))
    assert extents(recording, "out", "posix", "write") == [(0, 10), (10, 20), (30, 5), (100, 1)]
    assert extents(recording, "out", "stdio", "read", "write") == [
        (0, 3), (3, 4), (50, 6), (56, 7), (101, 2)]
    assert all(began < event["began"] < event["began"] + event["ns"] < time.time_ns()
               for event in events(recording, "out", "posix", "write"))


def test_forked_children_count_once_and_share_the_offset(sonde):
    recording = sonde.record(life("forks"))
    assert written(recording, "out") == 140
    assert extents(recording, "out", "posix", "write") == [
        (0, 60), (60, 10), (70, 10), (80, 10), (90, 10), (100, 40)]


def test_a_child_of_vfork_leaves_the_parents_descriptors_alone(sonde):
    recording = sonde.record(life("vforks"))
    assert moved(recording, "bytes_written") == {("out", "posix"): 20, ("out", "stdio"): 5}
    assert extents(recording, "out", "posix", "write") == [(0, 10), (15, 10)]


def test_threads_share_a_descriptor_and_a_stream(sonde):
    recording = sonde.record(life("threads", 5000))
    assert moved(recording, "bytes_written") == {
        ("out", "posix"): 60000, ("stream", "stdio"): 60000}


def test_characters_count_when_their_buffer_is_replaced(sonde):
    assert moved(sonde.record(life("rebuffers")), "bytes_written") == {
        ("stream", "stdio"): 40, ("last", "stdio"): 10}
    assert (size(sonde, "stream"), size(sonde, "last")) == (40, 10)


def test_cancelled_threads(sonde):
    assert moved(sonde.record(life("cancelled")), "bytes_written") == {
        ("out", "posix"): 15, ("stream", "stdio"): 15}


def test_signal_handlers_that_write(sonde):
    recording = sonde.record(life("signals", 20000))
    assert moved(recording, "bytes_written") == {
        (name, "posix"): size(sonde, name) for name in ("out", "handler")}


@pytest.mark.parametrize("order", ['"$0:$LD_PRELOAD"', '"$LD_PRELOAD:$0"'], ids=["first", "last"])
@pytest.mark.parametrize("allocator", ["locking", "jemalloc"])
def test_allocators_that_read_files_under_their_lock(sonde, allocator, order):
    library = (compile_program("locking_allocator.c", "-shared") if allocator == "locking"
               else ctypes.util.find_library("jemalloc"))
    command = ["sh", "-c", f'LD_PRELOAD={order} exec "$@"', library, *life("forks")]
    assert written(sonde.record(command), "out") == 140


def test_a_burst_is_kept_whole_and_in_order(sonde):
    began = time.time_ns()
    recording = sonde.record(life("flood", 100000))
    assert recording.report["io"]["folded"] == 0
    kept = rows(recording, "io_event")
    offsets = [event["offset"] for event in kept if event["length"]]
    times = [(event["began"], event["ns"]) for event in kept]
    layer = recording.report["io"]["layers"][0]
    assert began < times[0][0] and sum(times[-1]) < time.time_ns()
    assert 0 < layer["seconds"] < (sum(times[-1]) - times[0][0]) / 1e9
    assert offsets == [i % 1000 * 8 for i in range(100000)]
    assert sum(path.stat().st_size for path in recording.files) < 16 * 100000


@pytest.mark.parametrize("case, status", [("flood", 0), ("killed", None)])
def test_totals_stay_exact_when_events_are_folded(sonde, case, status):
    recording = sonde.record(life(case, 400000), "--live-bytes", "2MiB", "--io-event-rate", "1",
                             status=status)
    out, section = files(recording)["out", "posix"], recording.report["io"]
    assert (out["writes"], out["bytes_written"]) == (400000, 3200000)
    assert section["folded"] > 0 and section["folded"] + section["events"] == 400001
    assert rows(recording, "io_fold")[-1]["max_byte"] == 7999


def test_100000_files_are_all_named(sonde):
    recording = sonde.record(life("many", 100000), timeout=120)
    section = recording.report["io"]
    assert section["file_count"] == 100001
    assert section["layers"][0]["bytes_written"] == 100000 + 2**20
    assert written(recording, "big") == 2**20


def test_without_room_small_files_are_folded_and_the_big_one_is_named(sonde):
    recording = sonde.record(life("many", 20000), "--live-bytes", "1MiB")
    assert recording.report["io"]["layers"][0]["bytes_written"] == 20000 + 2**20
    assert written(recording, "big") == 2**20
    assert written(recording, "<OTHER FILES>") > 10000
    assert "some file names" in [gap["what"] for gap in recording.report["not_measured"]]


@pytest.mark.parametrize("children", [0, 1])
def test_raw_system_calls_show_as_unseen(sonde, children):
    recording = sonde.record(life("unseen", children))
    assert written(recording, "out") == 1000
    assert recording.report["io"]["unseen"]["bytes_written"] == 7000


def test_events_arrive_while_the_program_runs(sonde):
    job, recording = sonde.start(life("waits"), "--interval", "0.1")
    with job:
        report = recording.await_report(lambda report: report["io"] and report["io"]["events"] == 2,
                                        "the open and the write")
        assert files(recording, report)["out", "posix"]["bytes_written"] == 10


@pytest.mark.parametrize("flags, names", [
    ([], {"a/1.log", "a/b/2", "ab/3"}),
    (["--io-exclude", "{}/a"], {"ab/3"}),
    (["--io-exclude", "{}/a/", "--io-include", "{}/a/b"], {"a/b/2", "ab/3"}),
    (["--io-exclude", "*.log", "--io-exclude", "ab"], {"a/b/2"}),
    (["--io-exclude", "/", "--io-include", "/etc/passwd"], {"/etc/passwd"}),
    (["--no-io"], set()),
])
def test_choosing_paths(sonde, flags, names):
    for folder in ("a/b", "ab"):
        (sonde.directory / folder).mkdir(parents=True)
    command = ["sh", "-c", "read line </etc/passwd; echo >a/1.log; echo >a/b/2; echo >a/../ab/3"]
    recording = sonde.record(command, *(flag.format(sonde.directory.resolve()) for flag in flags))
    assert {name for key in ("bytes_read", "bytes_written")
            for name, _ in moved(recording, key)} == names
