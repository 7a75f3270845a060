"""What the benchmarks share: running programs, timing them in pairs, and printing the figures."""

from .bench import Bench, main
from .programs import (ROOT, SONDE, BenchError, Command, Killed, compile_program, liquid, mpiexec,
                       run, start, wall_seconds)
from .timing import Estimate, SpoiltRound, estimate, interleave, paired_ratio, two_clock_reads

__all__ = [
    "ROOT", "SONDE", "Bench", "BenchError", "Command", "Estimate", "Killed", "SpoiltRound",
    "compile_program", "estimate", "interleave", "liquid", "main", "mpiexec", "paired_ratio", "run",
    "start", "two_clock_reads", "wall_seconds",
]
