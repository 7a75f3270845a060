"""Spack's recipe for Sonde. It builds the release tarball that is in the current folder."""

import os

from spack.package import depends_on, variant, version  # type: ignore[import]
from spack_repo.builtin.build_systems.cmake import CMakePackage  # type: ignore[import]

# A variant, the Spack packages that it needs, and the build options that it sets.
OPTIONAL = {
    "symbols": (["elfutils"], ["DW"]),
    "hwloc": (["hwloc"], ["HWLOC"]),
    "top": (["ncurses"], ["NCURSES"]),
}


class Sonde(CMakePackage):  # type: ignore[misc]
    """Records an unmodified parallel program and says where its time went."""

    url = f"file://{os.getcwd()}/sonde-0.1.0.tar.gz"
    manual_download = True

    version("0.1.0")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.9:", type="build")
    depends_on("zstd")
    depends_on("jansson")

    for _name, (_packages, _) in OPTIONAL.items():
        variant(_name, default=True, description=f"Build with {', '.join(_packages)}")
        for _package in _packages:
            depends_on(_package, when=f"+{_name}")

    def cmake_args(self) -> list[str]:
        return [self.define("SONDE_TESTS", False),
                *(self.define_from_variant(f"SONDE_WITH_{option}", name)
                  for name, (_, options) in OPTIONAL.items() for option in options)]
