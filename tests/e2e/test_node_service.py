"""`sonde agent` on a made-up /proc, so that every figure is known, against the real server."""

import os
import re
import shutil
import signal
import struct
import time
from collections import Counter

import pytest
from support import ROOT, is_alive, kill, run, wait_until
from support.mounts import filled, on_small_disk
from support.process import descendants
from support.sending import await_log, mock_server, receipt, service

TICKS = os.sysconf("SC_CLK_TCK")
PAGE = os.sysconf("SC_PAGE_SIZE")
LATER = 1 << 40  # a start after the service's
DAEMON, BIN = 1, 2  # uids that every Debian has


class Node:
    """The files that the service reads. Each change appears at once."""

    def __init__(self, folder):
        self.root = folder / "root"
        self.spool = folder / "spool"
        (self.root / "proc").mkdir(parents=True)
        for name in "stat", "meminfo":
            (self.root / "proc" / name).symlink_to(f"/proc/{name}")
        self._stats = {}

    def add(self, pid, name="app", parent=1, uid=DAEMON, group="/", title="", start=LATER,
            env=None, **counts):
        draft = self.root / "draft"
        draft.mkdir()
        (draft / "status").write_text(f"Name:\t{name}\nUid:\t{uid}\t0\t0\t0\n")
        (draft / "cgroup").write_text(f"0::{group}\n")
        (draft / "cmdline").write_text(title + "\0")
        if env == "hangs":
            os.mkfifo(draft / "environ")
        else:
            (draft / "environ").write_text("".join(f"{k}={v}\0" for k, v in (env or {}).items()))
        self._stats[pid] = (name, parent, start)
        (draft / "stat").write_text(self._stat(pid, **counts))
        draft.rename(self.root / "proc" / str(pid))

    def _stat(self, pid, seconds=0, children=0, pages=1):
        name, parent, start = self._stats[pid]
        return (f"{pid} ({name}) S {parent} 0 0 0 0 0 0 0 0 0 {seconds * TICKS} 0 "
                f"{children * TICKS} 0 20 0 1 0 {start} {1 << 30} {pages}{' 0' * 28}\n")

    def count(self, pid, **counts):
        (self.root / "draft").write_text(self._stat(pid, **counts))
        (self.root / "draft").rename(self.root / "proc" / str(pid) / "stat")

    def move(self, pid, read, written):
        (self.root / "draft").write_text(f"rchar: {read}\nwchar: {written}\nread_bytes: 1\n")
        (self.root / "draft").rename(self.root / "proc" / str(pid) / "io")

    def orphan(self, pid):
        """From its next count on."""
        name, _, start = self._stats[pid]
        self._stats[pid] = (name, 1, start)

    def end(self, pid):
        (self.root / "proc" / str(pid)).rename(self.root / "gone")
        shutil.rmtree(self.root / "gone")

    def serve(self, url, *flags, **options):
        return service(url, self.spool, "--system-root", self.root, *flags, **options)

    def spooled_frames(self):
        """The stream and time of each, but for the spool's own."""
        files = b"".join(file.read_bytes() for file in self.spool.glob("*/*"))
        headers = re.findall(rb"SNDF\x01\0\0\0(.{24})", files, re.DOTALL)
        frames = [struct.unpack("<Q8xq", header) for header in headers]
        return [(stream, when) for stream, when in frames if stream]

    def spooled(self):
        return sum(file.stat().st_size for file in self.spool.glob("*/*.sonde"))


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


def slurm_group(job):
    return f"/system.slice/slurmstepd.scope/job_{job}/step_batch/user/task_0"


def await_cpu(server, expected, state="running"):
    """Waits until the jobs are exactly {(user, id): CPU seconds}, and returns them likewise."""
    def arrived():
        jobs = {(job["user"], job["job_id"]): job for job in server.jobs(limit=100)}
        seconds = {key: round(cpu_seconds(server, job), 3) for key, job in jobs.items()}
        return seconds == expected and {job["state"] for job in jobs.values()} == {state} and jobs

    return wait_until(arrived, f"jobs with {expected}")


def cpu_seconds(server, job):
    return (job["metrics"]["cpu"] or 0) * job["seconds"]


def test_an_idle_node_shows(node, server):
    with node.serve(server.url) as agent:
        (seen,) = wait_until(lambda: [each for each in server.get("nodes")["nodes"]
                                      if each["metrics"]["node_memory"]], "the node")
        assert (seen["host"], seen["service"], seen["jobs"]) == (os.uname().nodename, True, [])
        kill([agent.pid], signal.SIGTERM)
        assert len(agent.wait().expect().notices) == 1
    assert not server.jobs()


def test_jobs_on_a_shared_node_stay_apart_whatever_their_processes_claim(node, server):
    claim = {"SLURM_JOB_ID": "11", "SLURM_JOB_UID": DAEMON, "SLURM_JOB_USER": "daemon",
             "PBS_JOBID": "5.pbs", "SLURM_JOB_NAME": "x\r\nSonde-Owner: root", "SLURM_PROCID": -4,
             "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 1 << 40}
    node.add(100, group=slurm_group(11), seconds=1, pages=100)
    node.add(101, parent=100, uid=0, name="sudo) S 1 (", seconds=2, pages=50)
    node.add(110, group="/slurm/uid_2/job_12/step_0", uid=BIN, env=claim, seconds=4)
    node.add(120, name="slurmstepd", uid=0, title="slurmstepd: [13.0]", seconds=64)
    node.add(121, parent=120, uid=BIN, seconds=8)
    node.add(122, parent=120, uid=0, seconds=64)  # root's helper
    node.add(130, name="pbs_mom", uid=0, seconds=64)
    node.add(131, parent=130, env={"PBS_JOBID": "5[2].pbs"}, seconds=16)
    node.add(140, group="/pbs_jobs.service/jobid/6.pbs", uid=54321, seconds=32)
    # None of these is in a job.
    node.add(150, env=claim, seconds=64)
    node.add(151, name="slurmstepd", title="slurmstepd: [11.0]", seconds=64)
    node.add(152, parent=151, env=claim, seconds=64)
    node.add(153, group="/user.slice/user-1.slice/slurm/job_11", seconds=64)
    expected = {("daemon", "11"): 3, ("bin", "12"): 4, ("bin", "13"): 8, ("daemon", "5[2].pbs"): 16,
                ("54321", "6.pbs"): 32}
    with node.serve(server.url):
        jobs = await_cpu(server, expected)
    assert jobs["daemon", "11"]["metrics"]["memory"] == 150 * PAGE
    assert {(job["recorded"], job["metrics"]["bytes"]) for job in jobs.values()} == {(False, None)}


def test_a_steps_tasks_are_its_ranks(node, sonde):
    for rank in range(2):
        node.add(100 + rank, group=slurm_group(11), seconds=1 + rank, env={
            "SLURM_STEP_ID": 0, "SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": 2})
    with mock_server(lambda body: (200, receipt(body))) as (url, requests), node.serve(url):
        frames = wait_until(lambda: [body for _, headers, body in requests
                                     if headers["Sonde-Source"] == "service"], "the job")
    recording = sonde.open(sonde.new_folder())
    recording.folder.mkdir()
    (recording.folder / "node.sonde").write_bytes(b"".join(frames))
    assert (recording.report["ranks"], recording.report["mpi"]) == (2, None)
    assert any("without `sonde run`" in gap["why"] for gap in recording.report["not_measured"])


def test_children_count_once_and_orphans_stay_with_their_job(node, server):
    job = "daemon", "13"
    node.add(120, name="slurmstepd", uid=0, title="slurmstepd: [13.batch]")
    node.add(121, parent=120, seconds=1)
    node.add(122, parent=121, seconds=2)
    node.add(123, parent=121, seconds=4)
    with node.serve(server.url):
        await_cpu(server, {job: 7})
        node.end(122)
        wait_until(lambda: (server.jobs()[0]["now"] or {}).get("memory") == 2 * PAGE, "its end")
        node.count(121, seconds=1, children=3)
        await_cpu(server, {job: 8})
        node.orphan(123)
        node.count(123, seconds=5)
        node.end(121)
        await_cpu(server, {job: 9})
        node.count(123, seconds=6)
        await_cpu(server, {job: 10})
        node.end(123)
        await_cpu(server, {job: 10}, "finished")


def test_reads_and_writes_count_once_and_not_as_file_io(node, server):
    def await_bytes(expected):
        return wait_until(lambda: [job for job in server.jobs(user="daemon") if expected == (
            job["metrics"]["kernel_read_bytes"], job["metrics"]["kernel_written_bytes"])], "bytes")

    node.add(100, group=slurm_group(11))
    node.add(101, parent=100)
    node.add(110, group=slurm_group(12), uid=BIN)
    node.move(100, 1, 10)
    node.move(101, 2, 20)
    with node.serve(server.url):
        await_cpu(server, {("daemon", "11"): 0, ("bin", "12"): 0})
        await_bytes((3, 30))
        (node.root / "proc" / "101" / "io").unlink()  # reaped in the middle of a sample
        node.count(101, seconds=1)
        await_cpu(server, {("daemon", "11"): 1, ("bin", "12"): 0})
        node.move(100, 6, 60)  # with its child's
        await_bytes((6, 60))
        node.end(101)
        node.move(100, 7, 70)
        (job,) = await_bytes((7, 70))
    assert job["metrics"]["io_bytes"] is None
    assert server.jobs(user="bin")[0]["metrics"]["kernel_read_bytes"] is None


def test_an_environment_that_hangs_hides_no_other_job(node, server):
    node.add(100, group=slurm_group(11), env="hangs")
    node.add(101, group=slurm_group(12), uid=BIN, seconds=4)
    with node.serve(server.url) as agent:
        await_cpu(server, {("bin", "12"): 4})
        readers = wait_until(lambda: descendants(agent.pid), "another attempt to read it")
        kill([agent.pid])
        wait_until(lambda: not any(map(is_alive, readers)), "the reader to end with the agent")


def test_the_spool_outlasts_a_killed_agent_and_nothing_counts_twice(node, server):
    node.add(100, group=slurm_group(11), start=1, seconds=1000)
    with node.serve(server.url) as agent:
        await_cpu(server, {("daemon", "11"): 0})
        server.kill()
        await_log(agent, "frames are kept")
        node.count(100, seconds=1005)
        counted = time.time_ns()

        def is_spooled():
            frames = Counter(stream for stream, when in node.spooled_frames() if when > counted)
            return len(frames) == 2 and min(frames.values()) >= 2

        wait_until(is_spooled, "samples of the node and the job")
    server.start()
    with node.serve(server.url):
        await_cpu(server, {("daemon", "11"): 5})
        wait_until(lambda: not list(node.spool.glob("*/*")), "the spool to empty")


def test_a_spool_at_its_bound_costs_detail_but_no_totals(node, server):
    node.add(100, group=slurm_group(11))
    with node.serve(server.url, "--spool-bytes", "4096") as agent:
        await_cpu(server, {("daemon", "11"): 0})
        server.kill()
        await_log(agent, "has reached --spool-bytes")
        node.count(100, seconds=5)
        await_log(agent, "no room is left")
        assert node.spooled() <= 4096
        server.start()
        (job,) = await_cpu(server, {("daemon", "11"): 5}).values()
        assert job["lost_frames"] == 0


def test_a_spool_on_a_full_disk(node, server):
    node.add(100, group=slurm_group(11))
    with node.serve(server.url, prefix=on_small_disk(node.spool, "64k")) as agent:
        await_cpu(server, {("daemon", "11"): 0})
        with filled(agent.pid, node.spool):
            server.kill()
            await_log(agent, "No space left on device; frames wait in memory")
            node.count(100, seconds=5)
            server.start()
            await_log(agent, "takes frames again")
            (job,) = await_cpu(server, {("daemon", "11"): 5}).values()
        assert job["lost_frames"] == 0


def test_a_spool_that_others_can_write_is_not_read(node):
    with mock_server(lambda body: (503, [])) as (url, _), \
            node.serve(url, "--server-wait", "0") as agent:
        await_log(agent, "frames are kept")
        kill([agent.pid], signal.SIGTERM)
        assert "wait in the spool" in agent.wait().expect().stderr
    (old,) = {stream for stream, _ in node.spooled_frames()}
    node.spool.chmod(0o777)
    with mock_server(lambda body: (200, receipt(body))) as (url, requests), \
            node.serve(url) as agent:
        wait_until(lambda: requests, "frames")
        assert "this user alone can write" in agent.stderr
    assert struct.unpack_from("<Q", requests[0][2], 8) != (old,)


def test_the_interval_follows_the_server(node, server):
    node.add(100, group=slurm_group(11))
    server.put("settings", {"interval": 1})
    with node.serve(server.url, "--interval", "3000"):
        await_cpu(server, {("daemon", "11"): 0})
        node.count(100, seconds=5)
        await_cpu(server, {("daemon", "11"): 5})


def test_the_sample_settings_are_valid_with_every_line_switched_on(sonde):
    sample = (ROOT / "packaging" / "systemd" / "agent.conf").read_text()
    lines = [line.lstrip("#") for line in sample.splitlines() if " = " in line]
    (sonde.directory / "agent.conf").write_text("\n".join(lines))
    assert len(lines) >= 8
    result = run([sonde.path, "agent", "--server", "nowhere"],
                 env={"SONDE_CONFIG": sonde.directory / "agent.conf"})
    assert '"nowhere" is not a URL' in result.expect(2).stderr
