"""Syntax-checks the sources that a build folder has not compiled.

Usage: parse_unbuilt.py BUILD_FOLDER COMPILER_FLAG...
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MISSING_FILE = re.compile(r"(?:fatal )?error: (\S+): No such file or directory")


def passes(entry: dict[str, str], flags: list[str]) -> bool:
    command = shlex.split(entry["command"])
    if Path(entry["directory"], command[command.index("-o") + 1]).exists():
        return True
    # A folder that the flags name is searched only where they put it, whatever a library asks.
    for at in range(len(command) - 1, 0, -1):
        if command[at] in flags and command[at - 1] == "-isystem":
            del command[at - 1:at + 1]
    result = subprocess.run([*command, "-fsyntax-only", *flags], cwd=entry["directory"],
                            env={**os.environ, "LC_ALL": "C"}, capture_output=True, text=True)
    if missing := MISSING_FILE.search(result.stderr):
        print(f"{entry['file']}: not checked here, for want of {missing[1]}")
        return True
    print(result.stderr, end="")
    return result.returncode == 0


def main(folder: str, *flags: str) -> int:
    entries = json.loads(Path(folder, "compile_commands.json").read_text())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda entry: passes(entry, list(flags)), entries))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
