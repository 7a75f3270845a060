"""Interleaved runs and their statistics.

A machine's speed drifts, so only figures taken side by side are compared.
"""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from .programs import BenchError, compile_program, run

Result = TypeVar("Result")

MOST_TRIES = 3


class SpoiltRound(BenchError):
    """A variant failed through no fault of Sonde's, and `interleave` may try the round again."""


@dataclass(frozen=True)
class Estimate:
    """A median, and its 95% confidence interval; under 9 samples, that is their whole range."""

    value: float
    low: float
    high: float

    def excess_percent(self) -> "Estimate":
        """A ratio as the percentage by which it passes 1."""
        return Estimate(*(100 * (ratio - 1) for ratio in (self.value, self.low, self.high)))

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def estimate(samples: Sequence[float]) -> Estimate:
    """Assumes no distribution: the number of samples below the true median is binomial."""
    ordered = sorted(samples)
    count = len(ordered)
    skip = 0
    tail = 1 + count
    while tail * 40 <= 2 ** count:
        skip += 1
        tail += math.comb(count, skip + 1)
    return Estimate(median(ordered), ordered[skip], ordered[-1 - skip])


def _one_round(variants: Mapping[str, Callable[[], Result]],
               order: Sequence[str]) -> dict[str, Result]:
    for _ in range(MOST_TRIES - 1):
        try:
            return {name: variants[name]() for name in order}
        except SpoiltRound as spoilt:
            print(f"  {spoilt}; that round is repeated", flush=True)
    return {name: variants[name]() for name in order}


def interleave(variants: Mapping[str, Callable[[], Result]], rounds: int,
               warm_up: bool = True) -> dict[str, list[Result]]:
    """Runs every variant once a round, each round in the opposite order to the last."""
    order = list(variants)
    results: dict[str, list[Result]] = {name: [] for name in order}
    if warm_up:
        _one_round(variants, order)
    for _ in range(rounds):
        for name, result in _one_round(variants, order).items():
            results[name].append(result)
        order.reverse()
    return results


def paired_ratio(samples: Sequence[float], baseline: Sequence[float]) -> Estimate:
    """The median of the rounds' own ratios."""
    return estimate([sample / base for sample, base in zip(samples, baseline, strict=True)])


def two_clock_reads() -> float:
    """Nanoseconds for two reads of the probe's clock: the least that timing a call can cost."""
    return float(json.loads(run([compile_program("clock_reads", mpi=False)]))["two_reads_ns"])
