"""Checks that includes point toward base/ and form no cycle. Usage: layers.py SOURCE_FOLDER"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A folder may include its own layer and those before it.
LAYERS = [
    {"base"},
    {"record"},
    {"client"},
    {"profile", "agent", "probe", "cuda", "fabric", "scheduler", "store", "synthetic"},
    {"analysis"},
    {"report"},
    {"server"},
    {"cli"},
]
DEPTH = {folder: depth for depth, layer in enumerate(LAYERS) for folder in layer}

# The probe lives in other people's processes.
PROBE_MAY_INCLUDE = {"base", "record"}

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


@dataclass(frozen=True)
class Include:
    """One #include of a file in another folder."""

    place: str
    source: str
    target: str


def includes_between_folders(root: Path) -> Iterator[Include]:
    for path in sorted(root.glob("*/**/*")):
        if path.suffix not in {".c", ".h", ".def"}:
            continue
        source = path.relative_to(root).parts[0]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            target = folder_of(match[1], path, root) if match else None
            if target and target != source:
                yield Include(f"{path}:{number}", source, target)


def folder_of(name: str, includer: Path, root: Path) -> str | None:
    """The folder of the file that the compiler would find, or None for one outside `root`."""
    for start in (includer.parent, root):
        header = (start / name).resolve()
        if header.is_file() and header.is_relative_to(root.resolve()):
            return header.relative_to(root.resolve()).parts[0]
    return None


def is_allowed(include: Include) -> bool:
    if include.source == "probe":
        return include.target in PROBE_MAY_INCLUDE
    # A folder without a layer sits just below the command line, and the cycle check holds it.
    if include.target not in DEPTH:
        return include.source not in PROBE_MAY_INCLUDE
    return DEPTH[include.target] <= DEPTH.get(include.source, DEPTH["cli"] - 1)


def faults(root: Path) -> Iterator[str]:
    graph: TopologicalSorter[str] = TopologicalSorter()
    for include in includes_between_folders(root):
        if is_allowed(include):
            graph.add(include.source, include.target)
        else:
            yield f"{include.place}: {include.source}/ may not include {include.target}/"
    try:
        graph.prepare()
    except CycleError as cycle:
        yield "includes form a cycle: " + " -> ".join(reversed(cycle.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or 0)
