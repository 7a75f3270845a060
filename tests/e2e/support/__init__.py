"""What the end-to-end tests share: processes, MPI libraries, test programs and Sonde itself."""

from .mpi import DEBIAN_MPIS, MPICH, OPENMPI, Mpi, available_mpis
from .paths import BUILD, PROGRAMS, ROOT, SHARED
from .process import Job, Result, environment, is_alive, kill, run, start, wait_until
from .programs import compile_program
from .sonde import Recording, Sonde

__all__ = [
    "BUILD", "DEBIAN_MPIS", "MPICH", "OPENMPI", "PROGRAMS", "ROOT", "SHARED",
    "Job", "Mpi", "Recording", "Result", "Sonde",
    "available_mpis", "compile_program", "environment", "is_alive", "kill", "run", "start",
    "wait_until",
]
