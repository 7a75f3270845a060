"""Records commands with the `sonde` under test, and reads the runs back."""

import csv
import io
import itertools
import json
from functools import cached_property

from . import process
from .paths import BUILD


def _refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Recording:
    """A run folder. `result` is what `sonde run` gave, once it has ended."""

    def __init__(self, sonde, folder, result=None):
        self.sonde = sonde
        self.folder = folder
        self.result = result

    def read(self, *options):
        """The JSON report as it is now."""
        return self.sonde.json("report", self.folder, "--format", "json", *options)

    def text(self, *options):
        return self.sonde("report", self.folder, *options).expect().stdout

    @cached_property
    def report(self):
        return self.read()

    @cached_property
    def calls(self):
        """The report's MPI calls, by name."""
        return {call["name"]: call for call in (self.report["mpi"] or {"calls": []})["calls"]}

    @cached_property
    def counts(self):
        return {name: call["count"] for name, call in self.calls.items()}

    def totals(self, key):
        """{call: its `key`}, for the calls where that is neither 0 nor null."""
        return {name: call[key] for name, call in self.calls.items() if call[key]}

    @cached_property
    def matrix(self):
        """{(src, dst): (bytes, messages)}"""
        text = self.sonde("export", self.folder, "--format", "matrix").expect().stdout
        header, *rows = csv.reader(io.StringIO(text))
        assert header == ["src", "dst", "bytes", "messages"]
        matrix = {(int(row[0]), int(row[1])): (int(row[2]), int(row[3])) for row in rows}
        assert len(matrix) == len(rows), f"a pair is listed twice:\n{text}"
        return matrix

    @property
    def files(self):
        return sorted(self.folder.glob("*.sonde"))

    def agents(self):
        """The pids of the live agents that write this folder."""
        pids = []
        for pid in process.all_pids():
            words = process.command_line(pid)
            if words and words[0].endswith("sonde-agent") and str(self.folder) in words:
                pids.append(pid)
        return pids

    def await_report(self, condition, what):
        """Reads a running job's report until `condition(report)` holds, and returns that report."""
        def ready():
            result = self.sonde("report", self.folder, "--format", "json")
            report = json.loads(result.stdout) if result.status == 0 else None
            return report if report and condition(report) else None

        return process.wait_until(ready, what)


class Sonde:
    """The command under test, working in `directory`.

    Keyword options go to support.run: env, cwd, stdin, timeout.
    """

    path = BUILD / "bin" / "sonde"

    def __init__(self, directory):
        self.directory = directory
        self._numbers = itertools.count(1)

    def __call__(self, *arguments, **options):
        """Runs `sonde ARGUMENTS`, whatever its exit status."""
        return self.execute([self.path, *arguments], **options)

    def execute(self, command, **options):
        """Runs any other command in the same directory."""
        return process.run(command, **{"cwd": self.directory, **options})

    def json(self, *arguments, **options):
        text = self(*arguments, **options).expect().stdout
        document = json.loads(text, parse_constant=_refuse_constant)
        assert document["schema"] == 1
        return document

    def new_folder(self):
        return self.directory / f"run{next(self._numbers)}"

    def open(self, folder):
        return Recording(self, folder)

    def record(self, command, *flags, status=0, **options):
        """Runs `sonde run FLAGS -- COMMAND`, which must exit with `status` unless that is None."""
        folder = self.new_folder()
        result = self("run", "-o", folder, *flags, "--", *command, **options)
        if status is not None:
            result.expect(status)
        return Recording(self, folder, result)

    def start(self, command, *flags, **options):
        """Starts a recording. Returns its Job, for a `with` block, and its Recording."""
        folder = self.new_folder()
        job = process.start([self.path, "run", "-o", folder, *flags, "--", *command],
                            **{"cwd": self.directory, **options})
        return job, Recording(self, folder)

    def compare(self, command, *flags, status=0, **options):
        """Records `command`, and checks that it prints and exits as it does without Sonde."""
        bare = self.execute(command, **options)
        if status is not None:
            bare.expect(status)
        recording = self.record(command, *flags, status=bare.status, **options)
        assert recording.result.lines == bare.lines, f"{recording.result}\nbut alone: {bare}"
        return recording
