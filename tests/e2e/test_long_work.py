"""Large runs: threads change no result, progress shows on a terminal, and Ctrl-C is clean."""

import contextlib
import fcntl
import os
import select
import shutil
import signal
import subprocess
import termios

import pytest
from support import process
from support.paths import BUILD, ROOT
from support.programs import compile_program

ERASE = "\r\033[K"


def synthetic(sonde, *options):
    folder = sonde.new_folder()
    sonde.execute([BUILD / "tools/sonde-synth", "--program", "dynamics", *options, folder]).expect()
    return folder


@pytest.fixture(scope="module")
def large(new_sonde):
    """Past the size at which threads read ahead, and in enough files to be slow on a slow disk."""
    return synthetic(new_sonde(), "-n", "1000", "--per-node", "8", "--late-rank", "777")


@pytest.fixture(scope="module")
def small(new_sonde):
    return synthetic(new_sonde(), "-n", "27", "--per-node", "9", "--seconds", "2")


def slow_disk(fault):
    return {"LD_PRELOAD": compile_program("slow_disk.c", "-shared"), fault: "1", "TERM": "xterm"}


class Terminal:
    """A command in the foreground of a terminal of its own."""

    def __init__(self, command, env):
        self.master, self.slave = os.openpty()
        self.modes = termios.tcgetattr(self.slave)
        self.text = ""
        self.child = subprocess.Popen(
            command, env=process.environment(env), stdin=self.slave, stdout=self.slave,
            stderr=self.slave, start_new_session=True, preexec_fn=self._take_over)

    @staticmethod
    def _take_over():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.text += os.read(self.master, 65536).decode(errors="replace")
        return self.text

    def await_text(self, text):
        process.wait_until(lambda: text in self.read(), repr(text))

    def interrupt(self):
        os.write(self.master, b"\3")
        process.wait_until(lambda: self.read() and self.child.poll() is not None, "its end")
        return self.child.returncode

    def close(self):
        self.child.kill()
        self.child.wait()
        os.close(self.master)
        os.close(self.slave)


def test_the_dynamics_holds_what_a_recording_does(sonde, large):
    report = sonde.open(large).report
    assert report["complete"] and report["ranks"] == 1000
    assert all(report[key] for key in ("mpi", "functions", "io", "health", "pattern"))
    text = sonde("report", large).expect().stdout
    assert "rank 777 on node00097" in text and "10x10x10, periodic" in text
    assert sonde("place", large).expect().notices == []


def test_one_cpu_and_many_give_one_report_of_a_damaged_run(sonde, large):
    run = shutil.copytree(large, sonde.new_folder())
    files = sorted(run.iterdir())
    files[3].write_bytes(files[3].read_bytes()[:-2000])
    files[4].write_bytes(b"")
    files[9].write_bytes(files[9].read_bytes()[:9000] + bytes(99) + files[9].read_bytes()[9099:])
    os.mkfifo(run / "pipe.sonde")
    command = [sonde.path, "report", run, "--format", "json", "--all"]
    one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    many, one = (sonde.execute([*start, *command]).expect().stdout for start in ([], one_cpu))
    same = many == one
    assert same
    for words in ("ends within the frame", "skipped bytes", "is not a regular file"):
        assert words in many


def test_a_long_run_is_recorded_in_longer_intervals(sonde):
    run = synthetic(sonde, "-n", "2", "--seconds", "7300", "--rate", "1")
    frames = next(run.iterdir()).read_bytes().count(b"SNDF\1\0\0\0")
    assert frames == 1 + 1800 + 900 + 900 + 13 + 3
    assert sonde.open(run).counts["MPI_Send"] == 2 * 12 * 7300


def test_a_long_run_keeps_fewer_collectives_and_the_same_sync_time(sonde):
    def allreduce(seconds):
        run = synthetic(sonde, "-n", "4", "--seconds", str(seconds), "--late-rank", "2")
        call = sonde.open(run).calls["MPI_Allreduce"]
        return call, call["sync_seconds"]["mean"] / seconds, next(run.iterdir()).stat().st_size

    (short, exact, short_bytes), (long, estimate, long_bytes) = allreduce(1000), allreduce(20000)
    assert long["sync_estimated"] and not short["sync_estimated"]
    assert estimate == pytest.approx(exact, rel=0.005)
    assert long["sync_seconds"]["min_rank"] == 2
    assert long_bytes < 7 * short_bytes


@pytest.mark.parametrize("command", ["report", "pattern", "place", "diff", "top"])
def test_progress_shows_on_a_terminal_and_ctrl_c_erases_it(sonde, large, command):
    runs = [large] * (2 if command == "diff" else 1)
    with contextlib.closing(Terminal([sonde.path, command, *runs],
                                     slow_disk("SLOW_READS"))) as terminal:
        terminal.await_text(ERASE + "Reading the run: ")
        assert terminal.interrupt() == -signal.SIGINT
        process.wait_until(lambda: terminal.read().replace("^C", "").endswith(ERASE), "the erasing")
        assert termios.tcgetattr(terminal.slave) == terminal.modes


@pytest.mark.parametrize("words, stages", [
    ("pattern", ["Searching for patterns: "]),
    ("place --per-node 16", ["Searching for patterns: ", "the placement: ", "Choosing cores: "])])
def test_reading_a_matrix_and_searching_show_progress(sonde, words, stages):
    """The matrix comes until its reading shows, so that later stages have no quiet start."""
    path, rows = sonde.directory / "matrix", "".join(f"{i},{i + 1},9\n" for i in range(63)) * 200
    os.mkfifo(path)
    command = [sonde.path, *words.split(), path, "-o", sonde.directory / "result"]
    with contextlib.closing(Terminal(command, slow_disk("STUCK_RENAME"))) as terminal:
        with open(path, "w") as matrix:
            matrix.write("src,dst,bytes\n")
            process.wait_until(lambda: matrix.write(rows) and "Pairs read: " in terminal.read(),
                               "progress")
        terminal.await_text("renaming")
        assert all(stage in terminal.text for stage in stages)
        assert terminal.interrupt() == -signal.SIGINT
    assert os.listdir(sonde.directory) == ["matrix"]


def test_no_progress_goes_to_a_file(sonde, small):
    result = sonde("report", small, env=slow_disk("SLOW_READS")).expect()
    assert result.stderr == "" and "\033" not in result.stdout


def test_ctrl_c_on_the_screen_of_top_puts_the_terminal_right(sonde, small):
    with contextlib.closing(Terminal([sonde.path, "top", small], {"TERM": "xterm"})) as terminal:
        terminal.await_text("q quit")
        assert termios.tcgetattr(terminal.slave) != terminal.modes
        terminal.interrupt()
        terminal.await_text("\033[?1049l")  # back from the alternative screen
        assert termios.tcgetattr(terminal.slave) == terminal.modes


@pytest.mark.parametrize("words, number", [
    ("report RUN", signal.SIGINT), ("report RUN --format html", signal.SIGTERM),
    ("pattern RUN", signal.SIGINT), ("place RUN", signal.SIGINT), ("diff RUN RUN", signal.SIGHUP),
    ("export RUN --format perfetto", signal.SIGINT)])
def test_an_interrupted_command_leaves_the_old_file_alone(sonde, small, words, number):
    output = sonde.directory / "result"
    output.write_text("good")
    arguments = [small if word == "RUN" else word for word in words.split()]
    with process.start(["env", "--default-signal", sonde.path, *arguments, "-o", output],
                       env=slow_disk("STUCK_RENAME")) as job:
        job.await_output("renaming")
        assert len(os.listdir(sonde.directory)) == 2
        os.kill(job.pid, number)
        job.wait().expect(128 + number)
    assert os.listdir(sonde.directory) == ["result"] and output.read_text() == "good"


def test_an_interrupted_import_leaves_no_run(sonde):
    """The signal waits, blocked, from the start, so the import is sure to meet it as it writes."""
    trace = ROOT / "tests/fuzz/inputs/import/seed-dxt"
    result = sonde.execute(["env", "--default-signal=INT", "--block-signal=INT", "bash", "-c",
                            'kill -INT $$; exec "$0" import "$1" -o imported', sonde.path, trace])
    assert "no run was made" in result.expect(1).stderr and not os.listdir(sonde.directory)


def test_a_signal_that_was_ignored_stays_ignored(sonde, small):
    with process.start(["env", "--default-signal=TERM", "--ignore-signal=HUP", sonde.path, "report",
                        small, "-o", sonde.directory / "result"],
                       env=slow_disk("STUCK_RENAME")) as job:
        job.await_output("renaming")
        os.kill(job.pid, signal.SIGHUP)
        os.kill(job.pid, signal.SIGTERM)
        job.wait().expect(128 + signal.SIGTERM)
