"""Jobs for a server's views: made-up ones whose every figure is known, and real ones."""

import sys
from contextlib import contextmanager

from .paths import BUILD
from .process import wait_until
from .wire import SECOND, Node, table

SYNTHETIC_START = 1_700_000_000

# Writes each PATH BYTES of its arguments.
WRITER = """
import sys
for path, size in zip(sys.argv[1::2], sys.argv[2::2]):
    with open(path, "wb") as file:
        file.write(bytes(int(size)))
"""

# Writes 5 MB once the file "go" appears, then makes "written", and ends with "stop".
OBEDIENT = """
import os, time
def until(name):
    while not os.path.exists(name):
        time.sleep(0.02)
until("go")
with open("data", "wb") as file:
    file.write(bytes(5 * 10**6))
os.mkdir("written")
until("stop")
"""


def synthetic(sonde, *options):
    folder = sonde.new_folder()
    sonde.execute([BUILD / "tools" / "sonde-synth", "--jitter", "0", *options, folder]).expect()
    return sonde.open(folder)


def writer(sonde, sizes):
    """Records a program that writes {path: bytes}."""
    return sonde.record([sys.executable, "-IS", "-c", WRITER,
                         *(str(word) for pair in sizes.items() for word in pair)])


@contextmanager
def live_job(sonde, client):
    """A job that reports to the server as the client's user. See OBEDIENT. Gives its id."""
    job, _ = sonde.start([sys.executable, "-IS", "-c", OBEDIENT], "--server", client.url,
                         "--interval", "0.2", env={"SONDE_TOKEN": client.token})
    with job:
        yield wait_until(lambda: [found for found in client.jobs(state="running")
                                  if found["now"]["memory"]], "the job to report")[0]["id"]
        for name in ("go", "stop"):
            (sonde.directory / name).touch()
        job.wait().expect()


def held_back(sonde, waited, cpu):
    """A made-up run of one rank and 10 s, with so many seconds without a CPU and on one."""
    folder, node = sonde.new_folder(), Node(interval=10)
    folder.mkdir()
    (folder / "n1.sonde").write_bytes(node.finalizes(
        table("usage", dict(process=1, user_ns=cpu * SECOND, system_ns=0,
                            run_queue_ns=waited * SECOND)),
        table("end", dict(reason="finished"))))
    return sonde.open(folder)
