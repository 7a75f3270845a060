"""Builds and runs the programs that benchmarks time."""

import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

ROOT = Path(__file__).resolve().parents[2]
SONDE = ROOT / "build" / "bin" / "sonde"

Command = Sequence[str | Path]
Environment = Mapping[str, str] | None

OPEN_MPI_AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


class BenchError(Exception):
    """The measurement could not be made, or would mean nothing."""


class Killed(BenchError):
    """A signal ended the program."""

    def __init__(self, message: str, number: int) -> None:
        self.cause = signal.strsignal(number)
        super().__init__(f"{self.cause}: {message}")


def start(command: Command, env: Environment = None,
          stderr: int | IO[str] | None = None) -> "subprocess.Popen[str]":
    """Starts `command` with its output piped, and `env` added to the environment."""
    try:
        return subprocess.Popen(
            command, env={**os.environ, **OPEN_MPI_AS_ROOT, **(env or {})}, text=True,
            errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr)
    except OSError as error:
        raise BenchError(f"cannot run {command[0]}: {error.strerror}") from error


def run(command: Command, env: Environment = None, timeout: float = 600) -> str:
    """Returns the standard output of a command that must succeed."""
    shown = shlex.join(map(str, command))
    with start(command, env, stderr=subprocess.PIPE) as process:
        try:
            output, errors = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            process.terminate()  # a launcher that got SIGKILL would leave its ranks running
            raise BenchError(f"{shown} took over {timeout:g} s") from None
    if process.returncode < 0:
        raise Killed(f"{shown}:\n{output[-2000:]}{errors}", -process.returncode)
    if process.returncode:
        raise BenchError(f"{shown} exited with {process.returncode}:\n{output[-2000:]}{errors}")
    return output


def wall_seconds(command: Command, env: Environment = None) -> float:
    began = time.perf_counter()
    run(command, env)
    return time.perf_counter() - began


def _open_mpi(tool: str) -> str:
    return shutil.which(f"{tool}.openmpi") or tool


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def mpiexec(ranks: int) -> list[str]:
    """Open MPI's launcher, up to the program. Ranks get a core each where there are enough."""
    command = [_open_mpi("mpiexec"), "-n", str(ranks), "--oversubscribe"]
    if ranks > usable_cores():
        command += ["--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"]
    return command


def compile_program(name: str, *flags: str, mpi: bool = True) -> Path:
    """Builds bench/programs/`name`.c, or all of the folder `name` of the tree: examples/halo."""
    sources = sorted((ROOT / name).glob("*.c")) if "/" in name else [
        ROOT / "bench" / "programs" / f"{name}.c"]
    program = ROOT / "build" / "bench" / Path(name).name
    program.parent.mkdir(parents=True, exist_ok=True)
    run([_open_mpi("mpicc") if mpi else "cc", "-O2", "-g", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}",
         *sources, "-o", program, *flags, "-lm"])
    return program


def liquid(**variables: int | str) -> list[str | Path]:
    """LAMMPS on bench/programs/in.liquid, with some of its variables set."""
    return ["lmp", "-in", ROOT / "bench" / "programs" / "in.liquid", "-log", "none", "-nocite",
            *(word for name, value in variables.items() for word in ("-var", name, str(value)))]
