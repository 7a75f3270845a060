"""`sonde scheduler` on a real Slurm, on saved PBS output, and on a stand-in for qstat."""

import contextlib
import http.client
import json
import os
from datetime import datetime, timezone

import pytest
from support import OPENMPI, Sonde, run, start, wait_until
from support.sending import PATIENT, TOKEN, await_log, service, upload
from support.server import Server
from testbed import Cluster, Slurm, Unavailable

ODD_NAME = "a|b\n7 c@é"


def seconds(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp())


def listed(sonde, *words, **options):
    jobs = sonde.json("scheduler", "list", "--format", "json", *words, **options)["jobs"]
    return {job["id"]: job for job in jobs}


def test_real_pbs_text(sonde, shared):
    jobs = listed(sonde, "--from", shared / "data/pbs/qstat-f-pbspro.txt", env={"TZ": "CET-2"})
    assert [job["state"] for job in jobs.values()] == [
        "waiting", "waiting", "running", "waiting", "running", "waiting"]
    job = jobs["69301.mycluster"]
    assert [job[key] for key in ("user", "name", "queue", "account", "hosts", "started")] == [
        "user02", "Cu-dbp", "P_lsu", "lsu", "b[141-144]", seconds("2013-04-19 23:36:59")]


def test_real_pbs_json(sonde, shared, server):
    path = shared / "data/pbs/qstat-xf-aurora.json"
    sonde("scheduler", "send", "--from", path, "--server", server.url,
          env={**TOKEN, "TZ": "UTC0"}).expect()
    jobs = {job["job_id"][:7]: job for job in server.jobs()}
    assert {key: job["state"] for key, job in jobs.items()} == {
        "6617175": "incomplete", "6617182": "incomplete", "6631289": "finished"}
    assert [jobs["6617175"][key] for key in ("user", "nodes", "started", "ended")] == [
        "user2", 40, seconds("2025-07-23 15:35:36"), seconds("2025-07-23 21:37:59")]


def pbs_job(state="R", stime="Thu Jan  1 10:00:00 2026", **others):
    return {"Job_Name": 42, "Job_Owner": "ada@login", "job_state": state, "stime": stime,
            "exec_host": "b04-09/0*2+b04-09/1*2+b04-10/0", "run_count": 1, **others}


class Qstat:
    """A stand-in that prints what the test has put in files."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {**TOKEN, "PATH": f"{folder}:{os.environ['PATH']}"}
        (folder / "qstat").write_text(f'#!/bin/sh\ncd "{folder}"; echo "$TZ $*" >>calls\n'
                                      'case "$*" in -x*) cat past ;; *json*) cat now ;; '
                                      '*) cat text ;; esac\n')
        (folder / "qstat").chmod(0o755)

    def show(self, jobs, file="now"):
        text = json.dumps({"pbs_version": "23", "Jobs": jobs}, indent=4, separators=(",", ":"))
        (self.folder / "draft").write_text(text.replace('"BROKEN"', "005"))
        (self.folder / "draft").rename(self.folder / file)


def await_jobs(server, expected):
    wait_until(lambda: sorted((job["job_id"], job["state"]) for job in server.jobs()) == expected,
               f"the jobs {expected}")


def test_pbs_jobs_are_followed_to_their_ends_while_the_server_is_away(sonde, server):
    qstat = Qstat(sonde.directory)
    qstat.show({"1.p": pbs_job(Variable_List={"N": "BROKEN"}), "2[].p": pbs_job("B"),
                "2[1].p": pbs_job(), "2[2].p": pbs_job(), "3.p": pbs_job("Q")})
    command = [sonde.path, "scheduler", "watch", "pbs:p", "--every", "0.1", "--server", server.url]
    with start(command, env=qstat.env) as watcher:
        await_jobs(server, [("1.p", "running"), ("2[1].p", "running"), ("2[2].p", "running")])
        assert {(job["hosts"], job["name"]) for job in server.jobs()} == {("b04-[09-10]", "42")}
        server.kill()
        qstat.show({"2[1].p": pbs_job("F", Exit_status=271, obittime="Thu Jan  1 11:00:00 2026")},
                   "past")
        qstat.show({"1.p": pbs_job(stime="Fri Jan  2 10:00:00 2026", run_count=2)})
        await_log(watcher, "trying again")
        server.start()
        await_jobs(server, [("1.p", "incomplete"), ("1.p", "running"), ("2[1].p", "incomplete"),
                            ("2[2].p", "finished")])
    assert {"UTC0 -f -t -F json @p", "UTC0 -x -f -F json 2[1].p@p 2[2].p@p"} == set(
        (sonde.directory / "calls").read_text().splitlines())


def test_a_qstat_without_json_and_one_that_fails(sonde):
    qstat = Qstat(sonde.directory)
    failure = sonde("scheduler", "list", "pbs", env=qstat.env).expect(1)
    assert "pbs: qstat: cat: text: No such file" in failure.stderr
    (sonde.directory / "text").write_text(
        "Job Id: 8.t\n    Job_Owner = ada@l\n    job_state = C\n    exec_host = n1/0-3,8+n\n\t2/0\n"
        "    start_time = Thu Jan  1 10:00:00 2026\n    comp_time = Thu Jan  1 10:00:09 2026\n"
        "    exit_status = 0\n    Variable_List = F=() {\n    job_state = R\n\n}\n")
    job = listed(sonde, "pbs", env={**qstat.env, "TZ": "CET-1"})["8.t"]
    assert [job[key] for key in ("state", "hosts", "started", "ended")] == [
        "finished", "n[1-2]", seconds("2026-01-01 10:00:00"), seconds("2026-01-01 10:00:09")]
    assert "is not a scheduler" in sonde("scheduler", "list", "lsf").expect(2).stderr
    assert "not the output of qstat" in sonde("scheduler", "list", "--from", "calls").stderr


def test_a_listing_that_needs_mending_is_not_nested_without_limit(sonde):
    def listing(depth):
        (sonde.directory / "saved").write_text(
            '{"Jobs": {},\n"odd": 005,\n"deep": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}")
        return sonde("scheduler", "list", "--from", "saved")

    listing(64).expect()
    assert "limit of 64" in listing(65).expect(1).stderr


class ServerOnNode1(Server):
    def __init__(self, cluster):
        self.cluster = cluster
        super().__init__(cluster.directory / "server", listen=f"{cluster.address('node1')}:8740",
                         prefix=cluster.on("node1"))

    def connect(self):
        link = http.client.HTTPConnection(self.listen)
        link.sock = self.cluster.connect("node1", 8740)
        return link

    def client(self, token=None, headers=None):
        """The server's address means nothing outside the cluster."""
        client = super().client(token, headers)
        client.connect = self.connect
        return client

    def find(self, job_id, state, count=1, **others):
        def found():
            jobs = [job for job in self.jobs(limit=100) if job["job_id"] == job_id
                    and {**job, **others, "state": state} == job]
            return len(jobs) == count and jobs

        return wait_until(found, f"job {job_id} to be {state} with {others}")[0]


@pytest.fixture(scope="module")
def site():
    """Slurm, a stand-in for PBS beside it, a server, and the services. Other users can run jobs."""
    if os.geteuid():
        pytest.skip("missing privilege: slurmd needs root")
    with contextlib.ExitStack() as stack:
        try:
            cluster = stack.enter_context(Cluster())
        except Unavailable as reason:
            pytest.skip(f"missing privilege: {reason}")
        cluster.directory.chmod(0o755)
        slurm = stack.enter_context(Slurm(cluster, cpus=16))
        server = stack.enter_context(ServerOnNode1(cluster))
        agent = {"SONDE_TOKEN": server.user("node", "agent").token}
        qstat = Qstat(cluster.directory)
        qstat.show({"1": pbs_job()})
        stack.enter_context(start(
            cluster.on("node2", Sonde.path, "scheduler", "watch", f"slurm:{slurm.configuration}",
                       "pbs", "--every", "0.2", "--server", server.url),
            env={**qstat.env, **agent, "SQUEUE_USERS": "bin", "SQUEUE_FORMAT": "%i"}))
        for host in cluster.hosts:
            root = stack.enter_context(cluster.system_root(host))
            stack.enter_context(service(server.url, cluster.directory / "spool", "--system-root",
                                        root, prefix=cluster.on(host), env=agent))
        yield slurm, server


def submit(slurm, *words):
    command = slurm.command("sbatch", "--parsable", "-o", "/dev/null", *words)
    return run(command, cwd="/").expect().stdout.strip()


def test_slurm_arrays_steps_parts_and_requeues_stay_distinct(site):
    slurm, server = site
    array = submit(slurm, "--array=4-9%1", "--uid=daemon", "--wrap", "while :; do :; done")
    steps = submit(slurm, "-N2", "-n4", "-J", ODD_NAME, "--wrap",
                   "srun -n2 --overlap sleep 999 & srun -n2 --overlap sleep 999")
    parts = submit(slurm, "--wrap", "sleep 999", "-n1", ":", "-n1")
    again = submit(slurm, "--uid=bin", "--wrap", "sleep 999")
    never = submit(slurm, "--hold", "--wrap", "true")
    slurm.output("scancel", never)

    # The service's figures and the scheduler's record meet in one job, which is its user's.
    def measured(job_id, user, counter):
        return wait_until(lambda: (job := server.find(job_id, "running", user=user, queue="main"))
                          and job["metrics"][counter] and job, f"job {job_id}'s {counter}")

    busy = measured(f"{array}_4", "daemon", "cpu")
    assert measured(again, "bin", "memory")["metrics"]["cpu"] < busy["metrics"]["cpu"]
    assert [job["id"] for job in server.user("daemon").jobs()] == [busy["id"]]
    listing = json.loads(slurm.output(Sonde.path, "scheduler", "list", "slurm", "--format", "json"))
    states = {job["id"]: job["state"] for job in listing["jobs"]}
    assert (states[f"{array}_[5-9%1]"], states[never]) == ("waiting", "waiting")
    slurm.output("scancel", array)

    job = server.find(steps, "running", hosts="node[1-2]", name=ODD_NAME, queue="main")
    wait_until(lambda: {step["id"] for step in server.get(f"jobs/{job['id']}")["record"]["steps"]}
               == {f"{steps}.batch", f"{steps}.0", f"{steps}.1"}, "the steps")
    assert server.find(f"{parts}+0", "running")["id"] != server.find(f"{parts}+1", "running")["id"]

    slurm.output("scontrol", "requeue", again)
    first = server.find(again, "incomplete")
    slurm.output("scontrol", "update", f"job={again}", "starttime=now")
    assert measured(again, "bin", "memory")["id"] != first["id"]
    slurm.output("scancel", steps, parts, again)
    server.find(again, "incomplete", count=2)
    server.find(f"{array}_4", "incomplete")
    server.find("1", "running", scheduler="pbs")
    assert len(server.jobs()) == 7


def test_a_recording_under_srun_joins_its_job_with_every_frame(site, sonde):
    slurm, server = site
    root = {"SONDE_TOKEN": server.user("root").token}
    result = sonde.execute(slurm.command(
        "srun", "-N2", "--mpi=pmix", "-J", "ring", sonde.path, "run", "-q", "-o", "run", "--server",
        server.url, *PATIENT, "--", OPENMPI.compile("ring.c")), env=root).expect()
    assert result.notices == []
    recording = sonde.open(sonde.directory / "run")
    job = server.find(recording.report["run"]["job_id"], "finished", queue="main", ranks=2)
    assert server.get(f"jobs/{job['id']}/report")["mpi"] == recording.report["mpi"]
    assert upload(recording, server.url, env=root, prefix=slurm.command()) == (job["id"], 0)
