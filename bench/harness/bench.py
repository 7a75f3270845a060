"""One benchmark's command line, scratch folder and printed results."""

import argparse
import itertools
import json
import os
import platform
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from .programs import SONDE, BenchError, Command, run, usable_cores
from .timing import Estimate


class Bench:
    """What a benchmark is given. It runs in `scratch`, which is removed afterwards."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.peers: list[Path] = options.peer
        self.quick: bool = options.quick
        self.missed = 0
        self._numbers = itertools.count(1)

    def rounds(self, usual: int) -> int:
        return int(self.options.rounds or (1 if self.quick else usual))

    def new_folder(self) -> Path:
        """A path for a run, which does not exist yet."""
        return self.scratch / f"run{next(self._numbers)}"

    def recorded(self, command: Command, *flags: str, folder: Path | None = None) -> Command:
        """`command` under `sonde run`, without the summary."""
        return [SONDE, "run", "--quiet", "-o", folder or self.new_folder(), *flags, "--", *command]

    def report(self, folder: Path) -> Any:
        return json.loads(run([SONDE, "report", folder, "--format", "json"]))

    def call_counts(self, folder: Path) -> dict[str, int]:
        """The MPI calls of a run, to prove that the probe was at work while it was timed."""
        mpi = self.report(folder)["mpi"]
        if not mpi:
            raise BenchError("Sonde recorded no MPI call, so its cost was not measured")
        return {call["name"]: call["count"] for call in mpi["calls"]}

    def figure(self, what: str, text: str) -> None:
        print(f"  {what:<46} {text}", flush=True)

    def goal(self, what: str, value: float | Estimate, *, at_most: float | None = None,
             at_least: float | None = None, unit: str = "") -> None:
        """An estimate is judged by its median, with a warning if its interval spans the goal."""
        def meets(number: float) -> bool:
            return ((at_most is None or number <= at_most) and
                    (at_least is None or number >= at_least))

        bounds = [f"{word} {bound:g}{unit}" for word, bound in
                  (("at least", at_least), ("at most", at_most)) if bound is not None]
        met = meets(value.value if isinstance(value, Estimate) else value)
        self.missed += not met
        verdict = "met" if met else "MISSED"
        if isinstance(value, Estimate) and meets(value.low) != meets(value.high):
            verdict += ", but within the noise (try more --rounds)"
        self.figure(what, f"{value:.2f}{unit}; goal {' and '.join(bounds)}: {verdict}")


def hardware() -> str:
    processors = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", processors, re.MULTILINE)
    virtual = ", virtual machine" if " hypervisor" in processors else ""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"{model[1] if model else platform.machine()}, {usable_cores()} CPUs, {memory:.0f} GiB"
            f"{virtual}, Linux {platform.release()}; load {os.getloadavg()[0]:.1f}")


def _library(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).resolve()


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def main(measure: Callable[[Bench], None], about: str | None,
         add_options: Callable[[argparse.ArgumentParser], None] | None = None) -> NoReturn:
    """Runs a benchmark, which `about` describes. Paths in its own options must be made absolute."""
    name = Path(sys.argv[0]).stem
    parser = argparse.ArgumentParser(prog=f"./dev bench {name}", description=about)
    parser.add_argument("--peer", type=_library, action="append", default=[], metavar="LIBRARY",
                        help="another tool's preloadable library to compare with; may be repeated")
    parser.add_argument("--rounds", type=_positive, help="how often to repeat each measurement")
    parser.add_argument("--quick", action="store_true", help="only show that the benchmark runs")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a goal is missed")
    if add_options:
        add_options(parser)
    options = parser.parse_args()

    title = (about or "").partition("\n")[0]
    print(f"\n{name}: {title}\n  on {hardware()}", flush=True)
    if options.quick:
        print("  --quick: too few samples to rely on", flush=True)
    with tempfile.TemporaryDirectory(prefix="sonde-bench-") as scratch:
        os.chdir(scratch)
        bench = Bench(options, Path(scratch))
        try:
            measure(bench)
        except BenchError as error:
            sys.exit(f"{name}: {error}")
    sys.exit(1 if options.check and bench.missed else 0)
