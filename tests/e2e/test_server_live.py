"""The server while jobs run: lists, alerts with their webhook, and the connector's stream."""

import http.server
import json
import sys
import threading
import time

import pytest
from support import OPENMPI, wait_until
from support.gpu import GpuNode
from support.server import Server
from support.wire import SECOND, Node, table
from testbed.clickhouse import ClickHouse


class Webhook(http.server.HTTPServer):
    """Keeps what is posted to it, once it has failed `failures` times."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), WebhookHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.failures = 0
        self.notices = []


class WebhookHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.failures -= 1
        if self.server.failures < 0:
            self.server.notices.append(notice)
        self.send_response(204 if self.server.failures < 0 else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def webhook():
    with Webhook() as listening:
        threading.Thread(target=listening.serve_forever, args=[0.02]).start()
        yield listening
        listening.shutdown()


def firing(client):
    return {(alert["rule"], alert["subject"])
            for alert in client.get("alerts", state="firing")["alerts"]}


def test_searching_sorting_and_paging(server):
    for number in range(1, 24):
        node = Node(f"n{number}", time.time() - 100)
        body = node.sends(number * 7 % 23, cores=number) + (node.ends() if number > 20 else b"")
        server.send(body, run=number, name=f"Melt {number}").expect()
    server.post("scheduler", {"scheduler": "pbs", "jobs": [
        {"id": "9.head", "user": "ada", "started": 5, "state": "running", "hosts": "c[08-12]"}]})
    for sort, expected in ("bytes", [*range(23), None]), ("-bytes", [*range(22, -1, -1), None]):
        seen, offset = [], 0
        while offset is not None:
            page = server.get("jobs", sort=sort, limit=5, offset=offset)
            seen += [job["metrics"]["bytes"] for job in page["jobs"]]
            offset = page["next"]
        assert (seen, page["total"]) == (expected, 24)
    assert server.jobs(sort="-now.cpu")[0]["now"]["cpu"] == 20
    assert [job["name"] for job in server.jobs(state="finished", sort="-name")] == [
        "Melt 23", "Melt 22", "Melt 21"]
    assert [job["name"] for job in server.jobs(q="melt  n17")] == ["Melt 17"]
    assert [job["job_id"] for job in server.jobs(q="c10")] == ["9.head"]


def test_a_threshold_fires_and_ends_and_the_webhook_misses_neither(tmp_path, webhook):
    webhook.failures = 1
    with Server(tmp_path, "--webhook", webhook.url, "--alert", "cpu<0.5:0", "--alert", "gpu<0.5:0",
                "--alert", "memory>1k:1h", "--alert", "node_memory>2k:0") as server:
        ada, node, host = server.user("ada"), Node(interval=100), Node(interval=100)
        job = ada.send(node.sends(1, cores=0.25), run="r", name="<!all>").json["job"]
        server.send(host.frame(table("health", dict(ns=100 * SECOND, memory_bytes=9000,
                                                    available_bytes=1000))),
                    source="node", host="n1").expect()
        wait_until(lambda: firing(ada) == {("cpu<0.5:0", job), ("node_memory>2k:0", "n1")}, "both")
        assert firing(server.user("bob")) == {("node_memory>2k:0", "n1")}
        ada.send(node.sends(1), run="r").expect()
        [ended] = wait_until(lambda: ada.get("alerts", state="resolved")["alerts"], "its end")
        wait_until(lambda: len(webhook.notices) == 3, "the webhook")
        assert [notice["alert"]["state"] for notice in webhook.notices
                if notice["alert"]["id"] == ended["id"]] == ["firing", "resolved"]
        assert webhook.notices[-1]["alert"] == ended
        assert webhook.notices[-1]["text"] == (
            "Resolved: Job &lt;!all&gt; of ada: CPU is 0.25 cores, below 0.5 cores.")
        server.kill()
        server.start()
        assert firing(ada) == {("node_memory>2k:0", "n1")}


def test_one_of_several_servers_raises_alerts(tmp_path, webhook):
    with ClickHouse(tmp_path / "clickhouse") as clickhouse:
        flags = [*clickhouse.flags, "--webhook", webhook.url, "--alert", "cpu>0.5:0"]
        with Server(tmp_path / "a", *flags) as one:
            node = Node(interval=100)
            job = one.send(node.sends(1), run="r").json["job"]
            wait_until(lambda: webhook.notices, "the alert")
            with Server(tmp_path / "b", *flags) as other:
                assert firing(other) == {("cpu>0.5:0", job)}
                other.send(node.ends(), run="r").expect()
                wait_until(lambda: len(webhook.notices) >= 2, "its end")
            assert [each["alert"]["state"] for each in webhook.notices] == ["firing", "resolved"]


def test_only_jobs_that_wait_or_waste_are_accused(server):
    def job(name, *tables):
        node = Node(started=time.time() - 2400, interval=100)
        return server.send(b"".join(node.frame(*tables) for _ in range(24)), run=name).json["job"]

    def gpus(*busy, used=("a", "b")):
        return (table("gpu_device", dict(gpu=1, uuid="GPU-a"), dict(gpu=2, uuid="GPU-b")) +
                table("gpu_use", *(dict(process=1, uuid=uuid) for uuid in used)) +
                table("gpu_sample", *(dict(gpu=gpu, ns=100 * SECOND, busy_percent=percent)
                                      for gpu, percent in enumerate(busy, 1))))

    inside = table("activity", dict(process=1, site=1, inside=1, ns=5))
    job("computing")
    job("communicating", inside, table("call", dict(process=1, site=1, count=1)))
    job("not measured", gpus(-1, -1))
    beside = job("beside an idle GPU", gpus(90, 0, used=["a"]))
    expected = {("stuck", job("waiting", inside)), ("idle-gpus", job("half idle", gpus(90, 0))),
                ("stuck", job("polling", table("call", dict(process=1, site=2, count=999))))}
    wait_until(lambda: firing(server) >= expected, "the alerts")
    assert firing(server) == expected
    assert server.get(f"jobs/{beside}")["metrics"]["gpu"] == pytest.approx(0.9)


def test_a_real_deadlock_and_a_starved_stand_in_gpu(sonde, tmp_path):
    with Server(tmp_path / "data", "--alert-stuck", "1", "--alert-idle-gpus", "0.5") as server:
        flags, env = ["--server", server.url, "--interval", "0.2"], {"SONDE_TOKEN": server.token}
        node = GpuNode(sonde.directory, fault="starved")
        stuck, _ = sonde.start(OPENMPI.job("stuck.c", "cycle"), *flags, env=env)
        idle, _ = sonde.start(node.command("2", "compute wait"), *flags, env={**env, **node.env})
        with stuck, idle:
            wait_until(lambda: {rule for rule, _ in firing(server)} == {"stuck", "idle-gpus"},
                       "both")


WRITER = """
import os, time
with open("out", "wb", buffering=0) as out:
    out.write(b"x" * 111)
    while not os.path.exists("go"):
        time.sleep(0.02)
    out.write(b"x" * 222)
"""


def test_the_connectors_messages_come_while_the_job_runs(server, sonde):
    job, recording = sonde.start([sys.executable, "-c", WRITER], "--server", server.url,
                                 "--interval", "0.1", env={"SONDE_TOKEN": server.token})
    with job:
        [listed] = wait_until(server.jobs, "the job")
        link = server.connect()
        link.request("GET", f"/api/v1/jobs/{listed['id']}/io-stream", headers=server.headers)
        stream, lines = link.getresponse(), []
        while not lines or json.loads(lines[-1])["seg"][0]["len"] != 111:
            lines.append(stream.readline())
        (sonde.directory / "go").touch()
        lines += stream.readlines()
        job.wait().expect()
    exported = sonde("export", recording.folder, "--format", "io-json", "--follow").expect().stdout
    assert b"".join(lines).decode() == exported and '"len":222' in exported.replace(" ", "")
