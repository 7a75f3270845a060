"""Spack's recipe for Sonde. It builds the release tarball that is in the current folder."""

import os

from spack.package import depends_on, license, variant, version  # type: ignore[import]
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import]

# A variant: its build option, what it gives, and the Spack packages that it needs.
OPTIONAL = {
    "symbols": ("DW", "Function names and source lines", ["elfutils"]),
    "hwloc": ("HWLOC", "Node topology", ["hwloc@2"]),
    "top": ("NCURSES", "The live screen of sonde top", ["ncurses"]),
    "scotch": ("SCOTCH", "Scotch's help in placements", ["scotch@7: ~shared ~mpi ~compression"]),
    "sending": ("SENDING", "Sending to a server", ["curl"]),
    "munge": ("SENDING_MUNGE", "MUNGE credentials for senders", ["munge"]),
    "server": ("SERVER", "The server",
               ["libevent@2.1: +openssl", "openssl", "libsodium", "munge", "sqlite", "curl"]),
    "fabric": ("INFINIBAND", "Queries to an InfiniBand fabric", ["rdma-core@25:"]),
}


class Sonde(CMakePackage):  # type: ignore[misc]
    """Records an unmodified parallel program and says where its time went."""

    url = f"file://{os.getcwd()}/sonde-0.1.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    version("0.1.0")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("zstd")
    depends_on("jansson")

    for _name, (_, _description, _packages) in OPTIONAL.items():
        variant(_name, default=True, description=_description)
        for _package in _packages:
            depends_on(_package, when=f"+{_name}")

    def cmake_args(self) -> "list[str]":
        return [self.define("SONDE_TESTS", False),
                *(self.define_from_variant(f"SONDE_WITH_{option}", name)
                  for name, (option, _, _) in OPTIONAL.items())]
