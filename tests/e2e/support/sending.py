"""Jobs that send to a server, and checks of what arrived."""

import contextlib
import http.server
import json
import re
import threading

from .mpi import OPENMPI
from .process import start, wait_until
from .server import ADMIN_TOKEN, split_frames
from .sonde import Sonde

TOKEN = {"SONDE_TOKEN": ADMIN_TOKEN}
PATIENT = ["--server-wait", "100"]


def marks(recording):
    """{host: the first frame that the server lacks}, for the hosts whose agents are not done."""
    return {mark.stem.split("-", 2)[2]: int(mark.read_text() or 0)
            for mark in recording.folder.glob(".unsent-*")}


class LiveJob:
    """Two ranks that run, and send to `url`, until finish(). Use it in `with`."""

    def __init__(self, sonde, url, *flags, launcher=None, prefix=(), env=TOKEN):
        self.recording = sonde.open(sonde.new_folder())
        self.directory = sonde.directory
        command = [*(launcher or OPENMPI.launch(2)), OPENMPI.compile("until_told.c")]
        self.job = start([*prefix, sonde.path, "run", "-q", "-o", self.recording.folder, "--server",
                          url, "--interval", "0.1", *flags, "--", *command],
                         cwd=sonde.directory, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.job.__exit__()

    def go_on(self, rounds=25):
        """Returns once the program has done that many more rounds, of 20 ms or more each."""
        self.job.await_output(".", self.job.stdout.count(".") + rounds)

    def await_delivery(self):
        """Returns once each node has delivered some more frames."""
        self.go_on(1)
        before = marks(self.recording)
        wait_until(lambda: all(now > before.get(host, 0) + 1
                               for host, now in marks(self.recording).items()), "frames to arrive")

    def finish(self):
        (self.directory / "stop").touch()
        self.recording.result = self.job.wait().expect()
        wait_until(lambda: not self.recording.agents(), "the agents to leave")
        return self.recording


def upload(recording, url, *flags, env=TOKEN, prefix=()):
    """Returns the job's id, and how many frames were new to the server."""
    command = [*prefix, Sonde.path, "upload", recording.folder, "--server", url, *flags]
    result = recording.sonde.execute(command, env=env).expect()
    new = re.search(r"sent .* frames?, .* of which (\S+) new", result.stderr)[1]
    return result.stdout.strip(), int(new.replace(",", ""))


def assert_arrived(recording, server, *upload_flags):
    """The server's one job has the totals of the run folder, and all of its frames."""
    (job,) = server.jobs()
    own, served = recording.report, server.get(f"jobs/{job['id']}/report")
    assert (job["state"], job["ranks"], job["lost_frames"]) == ("finished", own["ranks"], 0)
    for section in "complete", "efficiency", "mpi", "io":
        assert served[section] == own[section]
    rounds = recording.result.stdout.count(".")
    assert recording.counts["MPI_Sendrecv"] == 2 * rounds
    assert job["metrics"]["bytes"] == sum(recording.totals("bytes_sent").values())
    assert job["metrics"]["on_node_bytes"] + job["metrics"]["off_node_bytes"] == 2000 * rounds
    assert marks(recording) == {}
    assert upload(recording, server.url, *upload_flags) == (job["id"], 0)


@contextlib.contextmanager
def service(url, spool, *flags, prefix=(), env=TOKEN):
    """`sonde agent`, as a Job."""
    command = [*prefix, Sonde.path, "agent", "--server", url, "--spool", spool, "--gpu", "off",
               "--interval", "0.1", *flags]
    with start(command, env=env) as job:
        await_log(job, "samples to")
        yield job


def await_log(job, text, count=1):
    def arrived():
        assert job.running, job.wait()
        return job.stderr.count(text) >= count

    wait_until(arrived, f"{text!r} in the log")


def receipt(body, **others):
    """What a server answers to frames."""
    return {"schema": 1, "job": "1", "stored": len(split_frames(body)), "repeated": 0, **others}


@contextlib.contextmanager
def mock_server(answer):
    """Yields a URL and the list of (path, headers, body) posted to it. `answer(body)` gives a
    status, a document or an iterable of bytes, and perhaps headers."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            requests.append((self.path, self.headers, body))
            status, reply, *headers = answer(body)
            with contextlib.suppress(OSError):
                self.send_response(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()
                for piece in [json.dumps(reply).encode()] if isinstance(reply, dict) else reply:
                    self.wfile.write(piece)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{mock.server_port}", requests
        finally:
            mock.shutdown()
