"""The ring of ring.c through mpi4py, which loads the MPI library with local scope."""

import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
following, previous = (world.rank + 1) % world.size, (world.rank - 1) % world.size
for lap in range(10):
    out, received = array("i", [world.rank, lap, 0]), array("i", [0, 0, 0])
    MPI.Request.Waitall([world.Irecv(received, previous), world.Isend(out, following)])
    assert list(received) == [previous, lap, 0]

total = array("i", [world.rank + 1])
world.Allreduce(MPI.IN_PLACE, total)
world.Barrier()
sys.stdout.write(f"total {total[0]}\n")
