"""The MPI libraries under test: Debian's two, and the prefixes in SONDE_INTERNAL_TEST_MPIS."""

import os
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from .process import run
from .programs import compile_program

# Outside their own environment, conda's wrappers look in vain for conda's compilers.
COMPILER_ENVIRONMENT = {
    "OMPI_CC": "gcc", "OMPI_CXX": "g++", "OMPI_FC": "gfortran",
    "MPICH_CC": "gcc", "MPICH_CXX": "g++", "MPICH_FC": "gfortran",
}


@dataclass(frozen=True)
class Mpi:
    """One library. `features` is what a test may ask for with the `mpi_with` marker.

    "openmpi" or "mpich" names the family; "debian" its origin. The bindings are "mpif.h",
    "fortran" (the modules too) and "mpi4py". "mpi4" is MPI 4.0's calls (large counts, partitions,
    sessions), and "abi" the MPI-5 ABI.
    """

    name: str
    features: frozenset
    prefix: Path = Path("/usr")
    suffix: str = ""

    def __str__(self):
        return self.name

    def has(self, *features):
        return self.features.issuperset(features)

    def tool(self, name):
        return self.prefix / "bin" / (name + self.suffix)

    @property
    def python(self):
        return self.prefix / "bin" / "python3"

    @property
    def launcher(self):
        """mpiexec with the options that suit a small, shared machine, before any -n."""
        if self.has("mpich"):
            return [self.tool("mpiexec")]
        return [self.tool("mpiexec"), "--oversubscribe", "--bind-to", "none",
                "--mca", "mpi_yield_when_idle", "1", "--mca", "pml", "ob1,monitoring",
                "--mca", "btl", "self,vader", "--mca", "odls_base_sigkill_timeout", "0"]

    def launch(self, ranks, *command):
        return [*self.launcher, "-n", str(ranks), *command]

    def compile(self, source, *flags):
        """As compile_program, with this library's compiler wrappers."""
        abi = ["-mpi-abi"] if self.has("abi") else []
        compilers = {"c": [self.tool("mpicc"), *abi], "c++": [self.tool("mpicxx"), *abi],
                     "fortran": [self.tool("mpifort")]}
        if not self.has("debian") and "-c" not in flags:
            flags = (*flags, f"-Wl,-rpath,{self.prefix / 'lib'}")
        return compile_program(source, *flags, compilers=compilers, env=COMPILER_ENVIRONMENT)

    def job(self, source, *arguments, ranks=2):
        """The command that runs tests/programs/`source` on that many ranks."""
        return self.launch(ranks, self.compile(source), *arguments)


_DEBIAN = frozenset({"debian", "mpif.h", "fortran"})
OPENMPI = Mpi("openmpi", _DEBIAN | {"openmpi", "mpi4py"}, suffix=".openmpi")
MPICH = Mpi("mpich", _DEBIAN | {"mpich", "mpi4"}, suffix=".mpich")
DEBIAN_MPIS = [OPENMPI, MPICH]


def _modules_load(prefix):
    """A Fortran module file suits only some versions of gfortran."""
    command = ["gfortran", "-fsyntax-only", "-ffree-form", "-x", "f95",
               f"-I{prefix}/include", f"-I{prefix}/lib", "-"]
    return run(command, stdin="use mpi_f08\nend\n").status == 0


def _libraries_in(prefix):
    header = (prefix / "include" / "mpi.h").read_text()
    features = {"openmpi" if "OPEN_MPI" in header else "mpich", "mpif.h"}
    if _modules_load(prefix):
        features.add("fortran")
    if int(re.search(r"#define\s+MPI_VERSION\s+(\d+)", header)[1]) >= 4:
        features.add("mpi4")
    if any(prefix.glob("lib/python3*/site-packages/mpi4py")):
        features.add("mpi4py")
    native = Mpi(prefix.name, frozenset(features), prefix)
    yield native
    if (prefix / "lib" / "libmpi_abi.so").exists():
        yield replace(native, name=f"{prefix.name}-abi",
                      features=native.features - {"mpif.h", "fortran", "mpi4py"} | {"abi"})


@cache
def available_mpis():
    prefixes = filter(None, os.environ.get("SONDE_INTERNAL_TEST_MPIS", "").split(":"))
    return DEBIAN_MPIS + [mpi for prefix in prefixes for mpi in _libraries_in(Path(prefix))]
