"""Reads a recording's file I/O: the report's totals, and the rows as they are stored."""

import os
from functools import cache

from .paths import BUILD, ROOT
from .process import run
from .programs import compile_program

LAYERS = ["posix", "stdio", "mpiio", "hdf5"]
OPS = ["open", "close", "read", "write", "flush", "seek", "stat", "meta"]
INNER = 2


@cache
def _printer():
    libraries = [BUILD / "src" / part / f"libsonde_{part}.a" for part in ("record", "base")]
    return compile_program("io_rows.c", "-D_GNU_SOURCE", f"-I{ROOT / 'src'}", *libraries,
                           "-lzstd")


def rows(recording, table):
    lines = run([_printer(), recording.folder, table]).expect().stdout.splitlines()
    return [{name: value[1:] if value.startswith("'") else int(value)
             for name, value in (field.split("=", 1) for field in line.split("\t"))}
            for line in lines]


def events(recording, name, layer, *ops):
    """The events of those operations on the file with that last name, in order of time."""
    files = {row["file"] for row in rows(recording, "io_file")
             if os.path.basename(row["path"]) == name and LAYERS[row["layer"]] == layer}
    return sorted((event for event in rows(recording, "io_event")
                   if event["file"] in files and OPS[event["op"]] in ops),
                  key=lambda event: event["began"])


def extents(recording, name, layer, *ops):
    return [(event["offset"], event["length"]) for event in events(recording, name, layer, *ops)]


def files(recording, report=None):
    """{(path within the working folder, layer): the report's entry}"""
    prefix = f"{recording.sonde.directory.resolve()}/"
    section = (report or recording.report)["io"] or {"files": []}
    return {(file["path"].removeprefix(prefix), file["layer"]): file for file in section["files"]}


def moved(recording, key):
    """{(path, layer): bytes} for "bytes_read" or "bytes_written", where there are any."""
    return {name: file[key] for name, file in files(recording).items() if file[key]}
