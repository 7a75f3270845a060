"""The server's counters over time, nodes, cluster I/O, /metrics and the Grafana dashboard."""

import json
import re
import socket
import struct
import tempfile
import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from support import ROOT, run
from support.process import wait_until
from support.sending import service
from support.server import Server, split_frames
from support.site import SYNTHETIC_START, live_job, synthetic, writer
from testbed.clickhouse import PASSWORD, USER, ClickHouse

SOLVER_LIFE = {"from_": SYNTHETIC_START - 10, "to": SYNTHETIC_START + 30}
SOLVER_BYTES = 64 * 6 * 100 * 32768
SHARED_MEMORY = "/dev/shm"


@pytest.fixture(scope="module")
def recordings(new_sonde):
    """Ada's solver, on four nodes in 2023, and three jobs that have just written files."""
    sonde = new_sonde()
    with tempfile.NamedTemporaryFile(dir=SHARED_MEMORY) as memory:
        return {("ada", "solver"): synthetic(sonde, "--ranks", "64", "--per-node", "16"),
                ("ada", "light"): writer(sonde, {memory.name: 2 * 10**6}),
                ("grace", "heavy"): writer(sonde, {memory.name: 7 * 10**6}),
                ("alan", "middling"): writer(sonde, {memory.name: 4 * 10**6})}


@pytest.fixture(scope="module", params=["sqlite", "shards"])
def site(request, recordings, tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("site"), []
    with ExitStack() as stack:
        if request.param == "shards":
            flags = [*stack.enter_context(ClickHouse(folder, shards=2)).flags, "--store-user", USER]
        server = stack.enter_context(Server(folder / "server", *flags,
                                            env={"SONDE_STORE_PASSWORD": PASSWORD}))
        yield SimpleNamespace(server=server, ada=server.user("ada"), grace=server.user("grace"), **{
            name: server.upload(recording.folder, owner=owner, name=name)
            for (owner, name), recording in recordings.items()})


def solver_memory(ranks):
    return sum(512 * 2**20 + 4096 * rank for rank in ranks)


def integral(answer, rates):
    """Of rates over the answer's steps, which its range cuts at either end."""
    return sum(rate * (min(answer["to"], begin + answer["step"]) - max(answer["from"], begin))
               for begin, rate in zip(answer["times"], rates, strict=True) if rate)


def peer_bytes(answer):
    return sum(integral(answer, answer["series"][name])
               for name in ("on_node_bytes", "off_node_bytes"))


def samples(client):
    """{name: [(labels, value)]} of /metrics, which promtool must accept."""
    text = client.request("GET", "/metrics").expect().text
    checked = run(["promtool", "check", "metrics"], stdin=text).expect()
    assert checked.stdout + checked.stderr == ""
    found = {name: [] for name in re.findall(r"^# TYPE (\w+)", text, re.MULTILINE)}
    for name, labels, value in re.findall(r"^(\w+)(?:\{(.*)\})? (\S+)$", text, re.MULTILINE):
        found[name].append((dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value)))
    return found


@pytest.mark.parametrize("points", [1, 7, 200])
def test_series_add_up_to_the_totals(site, points):
    whole = site.ada.get(f"jobs/{site.solver}/series", points=points)
    assert len(whole["times"]) <= points + 1
    assert peer_bytes(whole) == pytest.approx(SOLVER_BYTES, rel=1e-6)
    assert set(whole["series"]["gpu"]) == {None}
    for path, query, share in ((f"jobs/{site.solver}/series", {"host": "node00002"}, 1 / 4),
                               ("nodes/node00002/series", SOLVER_LIFE, 1 / 4),
                               ("series", SOLVER_LIFE, 1)):
        answer = site.ada.get(path, points=points, **query)
        assert peer_bytes(answer) == pytest.approx(SOLVER_BYTES * share, rel=1e-6)


def test_levels_are_means_and_a_range_takes_its_share(site):
    middle = {"from_": SYNTHETIC_START + 2, "to": SYNTHETIC_START + 7}
    answer = site.ada.get(f"jobs/{site.solver}/series", **middle)
    assert answer["times"] == list(range(SYNTHETIC_START + 2, SYNTHETIC_START + 7))
    assert answer["series"]["memory"] == pytest.approx([solver_memory(range(64))] * 5)
    assert peer_bytes(answer) == pytest.approx(SOLVER_BYTES / 2)

    nodes = site.ada.get("nodes", sort="-host", limit=3, **middle)
    assert (nodes["total"], nodes["next"]) == (4, 3)
    assert [node["host"] for node in nodes["nodes"]] == ["node00003", "node00002", "node00001"]
    node = nodes["nodes"][0]
    assert (node["state"], [job["id"] for job in node["jobs"]]) == ("busy", [site.solver])
    rates = node["metrics"]
    assert rates["memory"] == pytest.approx(solver_memory(range(48, 64)))
    assert rates["on_node_bytes"] + rates["off_node_bytes"] == pytest.approx(SOLVER_BYTES / 40)


def test_another_user_sees_the_nodes_but_not_the_job(site):
    site.grace.request("GET", f"jobs/{site.solver}/series").expect(404)
    for path in ("series", "nodes/node00002/series"):
        answer = site.grace.get(path, counters="bytes,memory", **SOLVER_LIFE)
        assert {value for values in answer["series"].values() for value in values} == {None}
    [node] = site.grace.get("nodes", host="node00002", **SOLVER_LIFE)["nodes"]
    assert (node["jobs"], node["other_jobs"], node["metrics"]["bytes"]) == ([], 1, None)


def test_the_nodes_of_ended_jobs_stay_listed(site):
    def listed():
        return {node["host"]: (node["state"], node["seen"], node["cpus"], node["jobs"])
                for node in site.ada.get("nodes", q="node0000")["nodes"]}

    site.ada.get("series", **SOLVER_LIFE)  # which waits until the ended jobs are put by
    past = site.ada.get("nodes", **SOLVER_LIFE)["nodes"]
    assert len(past) == 4
    assert listed() == {node["host"]: ("silent", node["seen"], node["cpus"], []) for node in past}
    assert {labels["host"] for labels, _ in samples(site.ada)["sonde_node_last_seen_seconds"]} == {
        *listed(), socket.gethostname()}


def test_io_by_job_and_file_system(site):
    def written(client, **query):
        answer = client.get("io", file_system=SHARED_MEMORY, **query)
        for row in answer["jobs"] + answer["file_systems"]:
            assert integral(answer, row["write_rate"]) == pytest.approx(row["written_bytes"], 1e-4)
        [system] = [row for row in answer["file_systems"] if row["mount"] == SHARED_MEMORY]
        assert system["written_bytes"] == 13e6
        return [(row["name"], row["written_bytes"]) for row in answer["jobs"]]

    assert written(site.server) == [("heavy", 7e6), ("middling", 4e6), ("light", 2e6)]
    assert written(site.server, limit=1, offset=1) == [("middling", 4e6)]
    assert written(site.server, limit=1, job=site.light) == [("light", 2e6)]
    assert written(site.ada) == written(site.ada, job=site.heavy) == [(None, 11e6), ("light", 2e6)]
    assert site.server.get("io", file_system="/nowhere")["jobs"] == []
    assert site.server.get("io", **SOLVER_LIFE)["file_systems"] == []


@pytest.mark.parametrize("path, query, cause", [
    ("series", {"counters": "cpu,speed"}, '"speed"'),
    ("series", {"counters": "node_cpu"}, '"node_cpu"'),
    ("series", {"points": 0}, "points"), ("io", {"points": 2001}, "points"),
    ("io", {"from_": -1, "to": -2}, "later"), ("nodes/a/series", {"from_": "noon"}, "from"),
    ("nodes", {"sort": "colour"}, '"colour"'), ("nodes", {"state": "down"}, "silent")])
def test_a_wrong_question_is_told_why(site, path, query, cause):
    assert cause in site.ada.request("GET", path, **query).expect(400).json["error"]


def test_the_longest_range_has_few_steps(site):
    for path in ("series", "io", "nodes/node00000/series"):
        assert len(site.server.get(path, from_=0, to=4e9)["times"]) <= 201


def test_a_node_is_idle_then_busy_and_its_metrics_follow(server, sonde):
    def node(client=server):
        return (client.get("nodes", host=socket.gethostname())["nodes"] or [None])[0]

    ada, grace = server.user("ada"), server.user("grace")
    # The machine's counters without its processes, which may belong to some scheduler's jobs.
    proc = sonde.directory / "root" / "proc"
    proc.mkdir(parents=True)
    for name in ("stat", "meminfo"):
        (proc / name).symlink_to(f"/proc/{name}")
    with service(server.url, sonde.directory / "spool", "--system-root", proc.parent):
        wait_until(lambda: node() and node()["metrics"]["node_memory"], "the service to report")
        idle = node(grace)
        assert (idle["state"], idle["service"], idle["metrics"]["cpu"]) == ("idle", True, None)
        assert 0 < idle["metrics"]["node_memory"] < idle["memory_bytes"]

        with live_job(sonde, ada) as job:
            assert [(seen["state"], len(seen["jobs"]), seen["other_jobs"])
                    for seen in (node(ada), node(grace))] == [("busy", 1, 0), ("busy", 0, 1)]
            (sonde.directory / "go").touch()
            wait_until(lambda: ada.get(f"jobs/{job}")["metrics"]["written_bytes"], "the writing")
            own, other = samples(ada), samples(grace)
    [(labels, value)] = own["sonde_job_written_bytes_total"]
    assert (labels["id"], labels["user"], value) == (job, "ada", 5e6)
    assert own["sonde_job_gpu_ratio"] == other["sonde_job_written_bytes_total"] == []
    assert {labels["state"]: value for labels, value in other["sonde_nodes"]} == {
        "busy": 1, "idle": 0, "silent": 0}
    assert other["sonde_node_memory_bytes"][0][1] > 0


def test_data_shows_within_two_intervals(server, sonde):
    """Counted in frames: the second after a write has it, and shows it once acknowledged."""
    def until_second_after(moment):
        (file,) = sonde.directory.glob("*/[!.]*.sonde")
        frames = split_frames(file.read_bytes())[:-1]  # the last may be half written
        later = [at for at, frame in enumerate(frames)
                 if struct.unpack_from("<q", frame, 24)[0] > moment]
        return len(later) >= 2 and b"".join(frames[:later[1] + 1])

    with live_job(sonde, server):
        (sonde.directory / "go").touch()
        wait_until((sonde.directory / "written").exists, "the writing")
        moment = time.time_ns()
        frames = wait_until(lambda: until_second_after(moment), "two more intervals")
        job = server.send(frames, run="copy").expect().json["job"]
        assert server.get(f"jobs/{job}")["metrics"]["written_bytes"] == 5e6


def test_names_stay_text_in_metrics(server):
    name = 'a"} 1\nsonde_forged{b="\\'
    server.post("scheduler", {"scheduler": "pbs", "jobs": [
        {"id": "7.x", "user": "ada", "started": int(time.time()), "state": "running",
         "name": name, "hosts": "n[1-3]"}]})
    [(labels, nodes)] = samples(server)["sonde_job_nodes"]
    assert (set(labels), labels["job_id"], nodes) == ({"id", "job_id", "name", "user"}, "7.x", 3)
    server.client().request("GET", "/metrics").expect(401)


def test_the_dashboard_asks_for_metrics_that_exist_in_valid_promql(site, tmp_path):
    text = (ROOT / "packaging" / "grafana.json").read_text()
    assert set(re.findall(r"\bsonde_\w+", text)) <= set(samples(site.server))
    queries = [target["expr"] for panel in json.loads(text)["panels"]
               for target in panel.get("targets", [])]
    assert len(queries) >= 30
    rules = [{"record": f"panel:{i}", "expr": query.replace("$__rate_interval", "1m")}
             for i, query in enumerate(queries)]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))
    checked = run(["promtool", "check", "rules", tmp_path / "rules.json"]).expect()
    assert f"{len(queries)} rules found" in checked.stdout
