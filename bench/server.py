"""`sonde serve`: 2,000 nodes of 32 ranks, the limit of ingest, and the cost of its views.

Every node replays the frames of a real recording of examples/halo on 32 ranks, all on loopback.
Large frames are 10 s of it, medium ones 0.5 s, and small ones 1 s of it without collectives.
The limit is found for each size. The 2,000 nodes send large frames, the history medium ones.
"""

import argparse
import functools
import importlib
import os
import resource
import shutil
import sqlite3
import statistics
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness
from harness import Bench, BenchError, estimate
from harness.serving import HEADER_BYTES, TOKEN, Links, Node, Server, fetch, split_frames

PARTS = ["delay", "hold", "sqlite", "clickhouse", "history"]
INTERVAL = 10
NODES, NODES_A_JOB = 2000, 2
BATCH = 500  # frames in a bare insert, and in flight to the server
FLYING_BYTES = 96 << 20  # the server answers "busy" when 128 MiB are waiting
ROUND_BYTES = 160 << 20  # large frames come from fewer nodes, and small ones in more turns
MOST_TURNS = 5
# For each size of frame, the recording's interval and halo's options.
SIZES: dict[str, tuple[float, list[str]]] = {
    "large": (INTERVAL, []), "medium": (0.5, []), "small": (1, ["--check-every", "1000000"])}


@dataclass
class Frames:
    size: str
    opening: list[bytes]  # they define the ranks and call sites
    steady: bytes
    closing: list[bytes]


def borrow(name: str) -> Any:
    """A module of the end-to-end tests."""
    folder = str(harness.ROOT / "tests" / "e2e")
    if folder not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(name)


def opening(frames: Frames, number: int) -> list[bytes]:
    """A first frame gives the node a name of its own."""
    wire = borrow("support.wire")
    row = {"host": f"node{number % NODES:04}", "interval_ns": INTERVAL * 10**9}
    return [wire.frame(0, 0, 1, wire.table("node", row)), *frames.opening]


def is_working(bench: Bench, folder: Path) -> bool:
    try:
        return bench.call_counts(folder).get("MPI_Waitall", 0) >= 32
    except BenchError:
        return False


def frames_in(folder: Path) -> list[bytes]:
    return split_frames(next(folder.glob("*.sonde")).read_bytes())


def cut_at(bench: Bench, size: str, folder: Path, steady: int) -> Frames:
    frames = frames_in(folder)
    if bench.report(folder)["ranks"] != 32 or not 0 < steady < len(frames):
        raise BenchError("the recording needs 32 ranks on one node, and several frames")
    content = struct.unpack_from("<I", frames[steady], 36)[0]
    bench.figure(f"{size} frames, bytes",
                 f"{len(frames[steady]) - HEADER_BYTES} ({content} unpacked)")
    return Frames(size, frames[:steady], frames[steady], frames[steady + 1:])


def record(bench: Bench, size: str) -> Frames:
    """The steady frame is the first to end after the ranks have worked for a second."""
    folder, (interval, options) = bench.new_folder(), SIZES[size]
    halo = [*harness.mpiexec(32), str(harness.compile_program("examples/halo")), *options]
    command = bench.recorded([*halo, "--steps", "1000000"], "--interval",
                             str(min(1, interval) if bench.quick else interval), folder=folder)
    with harness.start(command, stderr=subprocess.DEVNULL) as job:
        while job.poll() is None and not is_working(bench, folder):
            time.sleep(0.5)
        time.sleep(1)
        steady = len(frames_in(folder))
        while job.poll() is None and len(frames_in(folder)) == steady:
            time.sleep(0.1)
        job.terminate()
    return cut_at(bench, size, folder, steady)


def recordings(bench: Bench) -> Callable[[str], Frames]:
    """Gives the frames of a size, which are recorded when first wanted."""
    folder = bench.options.run
    if not folder:
        return functools.cache(lambda size: record(bench, size))
    frames = frames_in(folder)
    steady = max(range(len(frames))[-6:-1], key=lambda at: len(frames[at]), default=0)
    given = cut_at(bench, "given", folder, steady)
    return lambda _: given


def open_nodes(server: Server, frames: Frames, count: int, when: float) -> list[Node]:
    nodes = [Node(number, number // NODES_A_JOB) for number in range(count)]
    with Links(server, 50) as links:
        links.flood([node.request((frame, when) for frame in opening(frames, node.number))
                     for node in nodes])
    return nodes


def check_totals(server: Server, jobs: int) -> None:
    """Every node sent the same, so a frame that was lost or counted twice shows."""
    page = server.get("jobs?limit=1000")
    totals = {job["metrics"]["bytes"] for job in page["jobs"]}
    if page["total"] != jobs or len(totals) != 1 or not totals.pop():
        raise BenchError("the server's totals are not what was sent")


def hold(bench: Bench, frames: Frames) -> None:
    """Each node has a connection and reports in its turn, while a jobs page is read."""
    count, intervals = (200, 1) if bench.quick else (NODES, 6)
    with Server(bench.new_folder()) as server:
        nodes = open_nodes(server, frames, count, time.time() - INTERVAL)
        waits: list[list[float]] = [[] for _ in range(intervals)]
        pages: list[float] = []
        files: list[float] = []
        with Links(server, count) as links, server.connect() as reader:
            began, cpu = time.time(), server.cpu_seconds()
            due: dict[int, float] = {}

            def collect(timeout: float) -> None:
                for place in links.answered(max(0, timeout)):
                    was_due = due.pop(place)
                    waits[int((was_due - began) / INTERVAL + 1e-6)].append(time.time() - was_due)

            for turn in range(intervals * count):
                when, place = began + turn * INTERVAL / count, turn % count
                collect(0)
                while time.time() < when or place in due:
                    collect(1 if place in due else when - time.time())
                links.links[place].sendall(nodes[place].request([(frames.steady, when)]))
                due[place] = when
                if turn % 40 == 0:
                    pair = [("/api/v1/jobs", pages), ("/api/v1/openapi.yaml", files)]
                    for path, seconds in pair[::1 if turn % 80 else -1]:
                        seconds.append(fetch(reader, path)[0])
            while due:
                collect(1)
            share = (server.cpu_seconds() - cpu) / (time.time() - began)
            check_totals(server, count // NODES_A_JOB)
            sizes = [fetch(reader, path)[1] for path in ("/api/v1/jobs", "/api/v1/openapi.yaml")]
        bench.figure(f"{count} nodes every {INTERVAL} s: server's CPU, %", f"{100 * share:.1f}")
        bench.figure("median wait to be durable by interval, ms",
                     " ".join(f"{1e3 * statistics.median(each):.1f}" for each in waits))
        bench.goal("backlog: longest wait, last interval", max(waits[-1]), at_most=1, unit=" s")
        bench.goal("peak memory", server.peak_bytes() / 2**20, at_most=1024, unit=" MiB")
        bench.figure(f"jobs page of {sizes[0]} bytes, under that load, ms",
                     f"{estimate([1e3 * each for each in pages]):.3f}")
        bench.figure(f"static file of {sizes[1]} bytes, ms",
                     f"{estimate([1e3 * each for each in files]):.3f}")
        bench.goal("jobs page / that smaller static file", harness.paired_ratio(pages, files),
                   at_most=5)
    stored = sum(path.stat().st_size for path in server.folder.iterdir())
    sent = count * (sum(map(len, frames.opening)) + intervals * len(frames.steady))
    bench.figure("bytes in SQLite / bytes of frames", f"{stored / sent:.2f}")
    shutil.rmtree(server.folder)  # or writing it back would slow the next part


def bare_sqlite(path: Path, frame: bytes, count: int) -> float:
    """The server's table and settings, and a durable commit for each batch."""
    database = sqlite3.connect(path)
    database.executescript(
        "PRAGMA secure_delete = FAST;"
        "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 4096;"
        "CREATE TABLE t (name TEXT, at, id, version, written, value BLOB, UNIQUE (name, at, id));"
        "CREATE INDEX w ON t (written)")
    rows = [(f"{i % NODES // NODES_A_JOB:016x}", i // NODES, i % NODES, i, i, frame)
            for i in range(count)]
    began = time.perf_counter()
    for at in range(0, count, BATCH):
        with database:
            database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", rows[at:at + BATCH])
    seconds = time.perf_counter() - began
    database.close()
    path.unlink()
    return seconds


def bare_clickhouse(clickhouse: Any, frame: bytes, count: int) -> float:
    clickhouse.query("DROP TABLE IF EXISTS sonde.bare")
    clickhouse.query("CREATE TABLE sonde.bare AS sonde.sonde_frames")
    length, rest = bytearray(), len(frame)
    while rest:
        length.append(rest & 0x7f | (0x80 if rest > 0x7f else 0))
        rest >>= 7
    now = time.time_ns()
    batches = [b"INSERT INTO sonde.bare FORMAT RowBinary\n" + b"".join(
        b"\x10%016x" % (i % NODES // NODES_A_JOB) +
        struct.pack("<qqqq", i // NODES, i % NODES, now, now) + length + frame
        for i in range(at, min(count, at + BATCH))) for at in range(0, count, BATCH)]
    began = time.perf_counter()
    for batch in batches:
        clickhouse.query(batch)
    return time.perf_counter() - began


def in_flight(most: int, frames: Sequence[bytes]) -> int:
    """How many requests of these frames to have under way at once."""
    return max(1, min(most, FLYING_BYTES // sum(map(len, frames))))


def limit(bench: Bench, frames: Frames, engine: str, flags: Sequence[str],
          bare: Callable[[bytes, int], float]) -> None:
    count = min(200 if bench.quick else NODES, ROUND_BYTES // len(frames.steady))
    count -= count % NODES_A_JOB
    turns = min(MOST_TURNS, ROUND_BYTES // (count * len(frames.steady)))
    with Server(bench.new_folder(), flags) as server:
        rounds = bench.rounds(5)
        began = time.time() - INTERVAL * (turns * (rounds + 1) + len(frames.opening))
        nodes = open_nodes(server, frames, count, began)
        cpu, sending = server.cpu_seconds(), []

        def ingest() -> float:
            requests = [node.request([(frames.steady, began + INTERVAL * node.sequence)])
                        for _ in range(turns) for node in nodes]
            with Links(server, in_flight(min(BATCH, count), [frames.steady])) as links:
                before = time.process_time()
                seconds = links.flood(requests)
                sending.append((time.process_time() - before) / len(requests))
            return seconds

        seconds = harness.interleave(
            {"server": ingest, "bare": lambda: bare(frames.steady, count * turns)}, rounds)
        check_totals(server, count // NODES_A_JOB)
        sent = sum(node.sequence - len(frames.opening) - 1 for node in nodes)
        cost = (server.cpu_seconds() - cpu) / sent
    rates = {name: estimate([count * turns / each for each in samples])
             for name, samples in seconds.items()}
    title = f"{engine}, {frames.size}:"
    bench.figure(f"{title} limit, frames/s",
                 f"{rates['server']:.0f}, or {rates['server'].value * INTERVAL:.0f} nodes")
    bench.figure(f"{title} CPU a frame, us",
                 f"server {1e6 * cost:.0f}, senders {1e6 * statistics.median(sending):.0f}")
    bench.figure(f"{title} bare inserts, /s", f"{rates['bare']:.0f}")
    bench.goal(f"{title} ingest / bare inserts",
               harness.paired_ratio(seconds["bare"], seconds["server"]), at_least=0.5)
    shutil.rmtree(server.folder)


def fill(server: Server, frames: Frames, hours: int, jobs: int, now: float) -> None:
    """Each hour has `jobs` ended jobs of two nodes, the newest sent last."""
    whole = [*frames.opening, *[frames.steady] * 3, *frames.closing]
    with Links(server, in_flight(50, whole)) as links:
        for hour in reversed(range(hours)):
            requests = []
            for number in range(hour * jobs * NODES_A_JOB, (hour + 1) * jobs * NODES_A_JOB):
                job = number // NODES_A_JOB
                began = now - 3600 * (hour + 1) + 3000 * (job % jobs) / jobs
                sent = [*opening(frames, number % (jobs * NODES_A_JOB)), *[frames.steady] * 3,
                        *frames.closing]
                requests.append(Node(number, job).request(
                    (frame, began + INTERVAL * at) for at, frame in enumerate(sent)))
            links.flood(requests)


def history(bench: Bench, frames: Frames) -> None:
    jobs, now = 10 if bench.quick else 30, time.time()
    with Server(bench.new_folder()) as short, Server(bench.new_folder()) as long:
        for server, hours in (short, 2), (long, 20):
            fill(server, frames, hours, jobs, now)
        time.sleep(2)
        job = short.get("jobs?sort=job_id")["jobs"][0]
        past = f"from={now - 3000}&to={now - 1500}"
        views = {"jobs": "jobs", "jobs in a range": f"jobs?{past}", "a job": f"jobs/{job['id']}",
                 "its series": f"jobs/{job['id']}/series", "its report": f"jobs/{job['id']}/report",
                 "nodes": "nodes", "nodes in a range": f"nodes?{past}",
                 "cluster series": f"series?{past}", "I/O": f"io?{past}", "alerts": "alerts"}
        with short.connect() as one, long.connect() as ten:
            for name, path in views.items():
                def timer(link: Any, path: str = path) -> Callable[[], float]:
                    return lambda: fetch(link, f"/api/v1/{path}")[0]

                seconds = harness.interleave({"1": timer(one), "10": timer(ten)}, bench.rounds(31))
                bench.goal(f"10 x history: {name} ({1e3 * estimate(seconds['1']).value:.2f} ms)",
                           harness.paired_ratio(seconds["10"], seconds["1"]), at_most=2)


def delay(bench: Bench) -> None:
    """A real job writes a byte when told to; the jobs view is read until it has counted it."""
    interval, scratch = 1, bench.new_folder()
    scratch.mkdir(exist_ok=True)
    os.mkfifo(scratch / "orders")
    with Server(bench.new_folder()) as server:
        def written() -> float:
            return sum(job["metrics"]["written_bytes"] or 0 for job in server.get("jobs")["jobs"])

        command = bench.recorded(["dd", "bs=1", "status=none", f"if={scratch}/orders",
                                  f"of={scratch}/data"],
                                 "--interval", str(interval),
                                 "--server", f"http://127.0.0.1:{server.port}")
        seconds: list[float] = []
        with harness.start(command, {"SONDE_TOKEN": TOKEN}, stderr=subprocess.DEVNULL) as job, \
                open(scratch / "orders", "wb", buffering=0) as orders:
            for count in range(1, 2 + bench.rounds(10)):
                began = time.perf_counter()
                orders.write(b"x")  # just after a frame, which is the worst moment
                while written() < count:
                    if job.poll() is not None or time.perf_counter() > began + 60:
                        raise BenchError("the job's writing did not show")
                    time.sleep(0.01)
                seconds.append(time.perf_counter() - began)
    bench.goal("longest wait for a write to show", max(seconds) / interval, at_most=2,
               unit=" intervals")


def measure(bench: Bench) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    parts = bench.options.only or PARTS
    if "delay" in parts:
        delay(bench)
    frames = recordings(bench)
    sizes = ["given"] if bench.options.run else bench.options.size or SIZES
    if "hold" in parts:
        hold(bench, frames("large"))
    for size in sizes:
        if "sqlite" in parts:
            limit(bench, frames(size), "SQLite", [],
                  functools.partial(bare_sqlite, bench.scratch / "bare.db"))
        if "clickhouse" in parts:
            chosen, folder = frames(size), bench.new_folder()
            with borrow("testbed.clickhouse").ClickHouse(folder) as engine:
                limit(bench, chosen, "ClickHouse", engine.flags,
                      functools.partial(bare_clickhouse, engine))
            shutil.rmtree(folder)
    if "history" in parts:
        history(bench, frames("medium"))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=PARTS, help="may be repeated")
    parser.add_argument("--size", action="append", choices=SIZES,
                        help="find the limit for these frames only; may be repeated")
    parser.add_argument("--run", type=lambda text: Path(text).resolve(),
                        help="replay this recording of one node with 32 ranks")


if __name__ == "__main__":
    harness.main(measure, __doc__, add_options)
