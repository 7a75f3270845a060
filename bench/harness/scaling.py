"""What the two validations of `sonde predict` share: the solver, and the table of errors."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from .bench import Bench
from .programs import SONDE, BenchError, run


@dataclass(frozen=True)
class Problem:
    """The arguments of bench/programs/fe_solver.c."""

    scaling: str
    edge: int
    seconds_a_point: float

    def arguments(self, warm_ups: int, steps: int) -> list[str]:
        return [self.scaling, str(self.edge), str(warm_ups), str(steps), str(self.seconds_a_point)]

    def predict(self, folder: Path, ranks: list[int], *options: str) -> list[Any]:
        """The rows for the solver's loop, on machine.json."""
        return list(json.loads(run([
            SONDE, "predict", folder, "--region", "solve", "--machine", "machine.json", "--ranks",
            ",".join(map(str, ranks)), "--scaling", self.scaling, "--format", "json", *options,
        ]))["predictions"])


def step_times(output: str) -> tuple[float, float]:
    """A step's seconds by the solver's own clock, and its kernels'."""
    found = re.search(r"a step takes (\S+) s, of which (\S+) s", output)
    if not found:
        raise BenchError(f"the solver printed no time:\n{output}")
    return float(found[1]), float(found[2])


class Scores:
    """Prints each prediction beside the run that it was made for."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.errors: list[float] = []
        self.communication_errors: list[float] = []
        self.in_range = 0

    def add(self, problem: Problem, row: Any, seconds: float, kernels: float) -> None:
        predicted = row["step_seconds"]
        a_step = predicted / row["seconds"]
        error = 100 * (predicted / seconds - 1)
        self.errors.append(abs(error))
        self.communication_errors.append(100 * abs(predicted - seconds) / (seconds - kernels))
        self.in_range += row["low_seconds"] * a_step <= seconds <= row["high_seconds"] * a_step
        self.bench.figure(
            f"{problem.scaling}, {row['ranks']} ranks on {row['nodes']} hosts",
            f"{1e3 * seconds:.4g} ms a step, {1 - kernels / seconds:.0%} outside kernels; "
            f"predicted {1e3 * predicted:.4g} ms, {error:+.1f}%")

    def finish(self, goal: float) -> None:
        self.bench.figure("within the range", f"{self.in_range} of {len(self.errors)}")
        self.bench.figure("mean error of the time outside kernels",
                          f"{mean(self.communication_errors):.1f}%")
        self.bench.goal("mean error", mean(self.errors), at_most=goal, unit="%")
