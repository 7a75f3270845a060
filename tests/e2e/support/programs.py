"""Compiles the programs in tests/programs, once for each compiler and set of flags."""

import contextlib
import hashlib
import os
import tempfile
from pathlib import Path

from .paths import BUILD, PROGRAMS
from .process import all_pids, kill, run

COMPILED = BUILD / "test-programs"
LANGUAGES = {".c": "c", ".cpp": "c++", ".f90": "fortran", ".F90": "fortran"}
SYSTEM_COMPILERS = {"c": ["gcc"], "c++": ["g++"], "fortran": ["gfortran"]}

# Without inlining and tail calls, each call keeps the function and line that the source shows.
FLAGS = ["-g", "-O0", "-pthread"]


def compile_program(source, *flags, compilers=None, env=None):
    """Returns the path of `source`, a name in tests/programs or a path, compiled with `flags`.

    The flags follow the source, so they may name libraries and objects. With -shared the result is
    a library, and with -c an object file.
    """
    source = PROGRAMS / source
    compiler = (compilers or SYSTEM_COMPILERS)[LANGUAGES[source.suffix]]
    command = [str(word) for word in (*compiler, *FLAGS, f"-I{PROGRAMS}", source, *flags)]
    name = source.stem
    if "-shared" in flags:
        name = f"lib{name}.so"
        command.append("-fPIC")
    elif "-c" in flags:
        name += ".o"

    digest = hashlib.sha256(repr(command).encode())
    for path in [source, *sorted(PROGRAMS.glob("*.h"))]:
        digest.update(path.read_bytes())
    program = COMPILED / digest.hexdigest()[:16] / name
    if not program.exists():
        program.parent.mkdir(parents=True, exist_ok=True)
        # Renamed into place, so that test runs side by side never see half a program.
        with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
            run([*command, "-o", name], cwd=scratch, env=env).expect()
            os.replace(Path(scratch) / name, program)
    return program


def end_strays(directory):
    """Kills the test programs that are still working in or below `directory`."""
    for pid in all_pids():
        with contextlib.suppress(OSError):
            program, working = (Path(os.readlink(f"/proc/{pid}/{link}")) for link in ("exe", "cwd"))
            if program.is_relative_to(COMPILED) and working.is_relative_to(directory):
                kill([pid])
