"""The probe's memory and the agent's CPU, with 16 ranks at 1,000 collectives a second.

Memory is a rank's resident size with Sonde less that without, so it includes the probe's code.
The agent's CPU is read over the steady part of the run.
"""

import ctypes
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import Bench, BenchError, Command

RANKS = 16
RATE = 1000


@dataclass(frozen=True)
class Footprint:
    rate: float
    resident_bytes: int
    agent_cores: float


def find_agent(folder: Path) -> int:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it may have ended since it was listed
            words = (process / "cmdline").read_bytes().split(b"\0")
            if words[0].endswith(b"sonde-agent") and bytes(folder.resolve()) in words:
                return int(process.name)
    raise BenchError(f"no agent is writing {folder}")


def cpu_seconds(pid: int) -> float:
    """Of all threads, to the nanosecond: /proc's ticks are too coarse for 1% of a few seconds."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)):
        raise BenchError("the agent ended before the job")
    return time.clock_gettime(clock.value)


def watch(command: Command, folder: Path | None) -> Footprint:
    """Runs the paced program, and follows the agent of `folder` if there is one."""
    with harness.start(command) as job:
        assert job.stdout
        if job.stdout.readline() != "steady\n":
            raise BenchError("the job did not start")
        agent = find_agent(folder) if folder else None
        began, cpu_before = time.perf_counter(), cpu_seconds(agent) if agent else 0
        words = job.stdout.readline().split()
        seconds, cpu_after = time.perf_counter() - began, cpu_seconds(agent) if agent else 0
    if job.returncode or len(words) != 3:
        raise BenchError(f"the job ended early, with status {job.returncode}")
    return Footprint(float(words[1]), int(words[2]), (cpu_after - cpu_before) / seconds)


def measure(bench: Bench) -> None:
    seconds = 2 if bench.quick else 20
    job = [*harness.mpiexec(RANKS), str(harness.compile_program("paced")), str(seconds)]
    folder = bench.new_folder()
    alone = watch(job, None)
    recorded = watch(bench.recorded(job, folder=folder), folder)
    if bench.call_counts(folder).get("MPI_Allreduce") != RANKS * RATE * (seconds + 1):
        raise BenchError("Sonde did not count every collective")

    bench.figure("collectives a second a rank", f"{recorded.rate:.0f}")
    bench.goal("memory that the probe adds to a rank",
               (recorded.resident_bytes - alone.resident_bytes) / 2**20, at_most=4, unit=" MiB")
    if recorded.rate < 0.95 * RATE:
        bench.figure("the agent's CPU", "not measured: this machine could not keep up the rate")
    else:
        bench.goal("the agent's CPU, of one core", 100 * recorded.agent_cores, at_most=1, unit="%")


if __name__ == "__main__":
    harness.main(measure, __doc__)
