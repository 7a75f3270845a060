"""Diffusion with a cubic reaction on a periodic square, by FFTs of slabs and MPI_Alltoall.

Usage: spectral.py EDGE STEPS. The square has EDGE^2 points, whatever the ranks.
"""

import sys
from typing import Any

import numpy
from mpi4py import MPI

WORLD = MPI.COMM_WORLD


def transposed(slab: Any) -> Any:
    rows = len(slab)
    blocks = numpy.ascontiguousarray(slab.reshape(rows, WORLD.size, rows).transpose(1, 2, 0))
    arrived = numpy.empty_like(blocks)
    WORLD.Alltoall(blocks, arrived)
    return arrived.transpose(1, 0, 2).reshape(rows, -1)


def main(edge: int, steps: int) -> None:
    rows = edge // WORLD.size
    squares = numpy.fft.fftfreq(edge, 1.0) ** 2
    decay = numpy.exp(-numpy.add.outer(squares[WORLD.rank * rows:][:rows], squares))
    field = numpy.random.default_rng(WORLD.rank).random((rows, edge))
    for _ in range(steps):
        spectrum = numpy.fft.fft(transposed(numpy.fft.fft(field)))
        field = numpy.fft.ifft(transposed(numpy.fft.ifft(spectrum * decay))).real
        field += 0.1 * (field - field ** 3)
        total = WORLD.allreduce(field.sum())
    if WORLD.rank == 0:
        print("mean", total / edge ** 2)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
