"""Runs commands with a time limit, and ends nothing but what it started."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Generous, because it only matters when something hangs, and the machine may be loaded.
TIMEOUT = 120


def environment(extra=None):
    """The caller's environment without its Sonde settings, plus `extra`; None removes a name."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("SONDE_")}
    env.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    env.update(extra or {})
    return {name: str(value) for name, value in env.items() if value is not None}


def wait_until(condition, what, timeout=TIMEOUT, pause=0.02):
    """Polls `condition` and returns its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s in vain for {what}"
        time.sleep(pause)
    return value


def _stat_fields(pid):
    """The fields of /proc/PID/stat from the state on, or None if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None


def all_pids():
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def command_line(pid):
    """Empty if the process has ended."""
    try:
        return os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
    except OSError:
        return []


def kill(pids, number=signal.SIGKILL):
    """Signals those of the test's own processes that are still there."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def is_alive(pid):
    fields = _stat_fields(pid)
    return bool(fields) and fields[0] != b"Z"


def descendants(ancestor):
    children = {}
    for pid in all_pids():
        if fields := _stat_fields(pid):
            children.setdefault(int(fields[1]), []).append(pid)
    found = [ancestor]
    for pid in found:
        found.extend(children.get(pid, []))
    return found[1:]


@dataclass
class Result:
    argv: list
    status: int  # as a shell gives it: 128 + N after signal N
    stdout: str
    stderr: str

    def __str__(self):
        return (f"{shlex.join(self.argv)}\nexit status {self.status}\n"
                f"--- stdout\n{self.stdout[-4000:]}\n--- stderr\n{self.stderr[-4000:]}")

    def expect(self, status=0):
        assert self.status == status, f"expected exit status {status} from {self}"
        return self

    @property
    def notices(self):
        """Sonde's warnings and errors."""
        return [line for line in self.stderr.splitlines() if line.startswith("sonde:")]

    @property
    def lines(self):
        """Standard output's lines, sorted, since ranks print in any order."""
        return sorted(self.stdout.splitlines())


class Job:
    """A command running in a session of its own. Leaving a `with` block ends it."""

    def __init__(self, argv, env=None, cwd=None, stdin=None):
        self.argv = [str(word) for word in argv]
        self._stdout = tempfile.TemporaryFile("a+b")
        self._stderr = tempfile.TemporaryFile("a+b")
        with tempfile.TemporaryFile() as source:
            source.write(stdin.encode() if isinstance(stdin, str) else stdin or b"")
            source.seek(0)
            self._process = subprocess.Popen(
                self.argv, env=environment(env), cwd=cwd, start_new_session=True,
                stdin=source, stdout=self._stdout, stderr=self._stderr)
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._stdout.close()
        self._stderr.close()

    @staticmethod
    def _text(file):
        size = os.fstat(file.fileno()).st_size
        return os.pread(file.fileno(), size, 0).decode(errors="surrogateescape")

    @property
    def stdout(self):
        return self._text(self._stdout)

    @property
    def stderr(self):
        return self._text(self._stderr)

    @property
    def running(self):
        return self._process.poll() is None

    def await_output(self, text, count=1, timeout=TIMEOUT):
        """Waits until standard output holds `text` that many times, and returns it all."""
        def arrived():
            running = self.running
            found = self.stdout.count(text) >= count
            assert found or running, f"ended without printing {text!r}: {self.wait()}"
            return found

        wait_until(arrived, f"{text!r} from {shlex.join(self.argv)}", timeout)
        return self.stdout

    def wait(self, timeout=TIMEOUT):
        try:
            code = self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.stop()
            raise AssertionError(f"still running after {timeout} s: {self.wait()}") from None
        return Result(self.argv, code if code >= 0 else 128 - code, self.stdout, self.stderr)

    def stop(self):
        """Kills the command's process group, and its descendants: launchers regroup their ranks."""
        if not self.running:
            return
        kill(descendants(self.pid))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self._process.wait()


def start(argv, **options):
    return Job(argv, **options)


def run(argv, timeout=TIMEOUT, **options):
    """Runs a command to its end, whatever its exit status. Options: env, cwd, stdin."""
    with Job(argv, **options) as job:
        return job.wait(timeout)
