"""What the server keeps: the same tests on SQLite, ClickHouse, and ClickHouse with two shards."""

import contextlib
import itertools
import json
import lzma
import sqlite3
import time

import pytest
from support import BUILD, OPENMPI, ROOT, run, wait_until
from support.server import Server, not_me, split_frames
from support.wire import Node, frame, table
from testbed.clickhouse import USER, ClickHouse

HOUR = 3600
PAST = 1_700_000_000 // HOUR * HOUR
FOR_EVER = [word for what in ("frames", "seconds", "minutes", "jobs")
            for word in (f"--keep-{what}", "1e9")]
databases = (f"test{number}" for number in itertools.count())


@pytest.fixture(scope="module")
def clickhouse(tmp_path_factory):
    with ClickHouse(tmp_path_factory.mktemp("clickhouse"), shards=2) as running:
        yield running


@pytest.fixture(scope="module", params=["sqlite", "clickhouse", "shards"])
def new_store(request):
    """Gives the options for an empty store."""
    if request.param == "sqlite":
        return list
    servers = request.getfixturevalue("clickhouse")
    if request.param == "shards":
        return lambda: servers.flags_for(next(databases))
    return lambda: ["--store", f"{servers.urls[0]}/{next(databases)}"]


@pytest.fixture(scope="module")
def server(new_store, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), *new_store()) as running:
        yield running


@pytest.fixture(scope="module")
def synthetic(new_sonde):
    sonde = new_sonde()
    run([BUILD / "tools" / "sonde-synth", "-n", "24", "--per-node", "8",
         sonde.directory / "solver"]).expect()
    return sonde.open(sonde.directory / "solver")


@pytest.fixture(scope="module")
def real(new_sonde):
    recording = new_sonde().record(OPENMPI.job("collectives.c", "plain", ranks=3),
                                   "--interval", "0.05")
    assert recording.report["ranks"] == 3
    return recording


def as_on_the_server(document, recording):
    """There, a run goes by its job's name, and not by its folder."""
    return json.loads(json.dumps(document).replace(str(recording.folder), "named"))


def test_the_report_is_that_of_the_folder(server, synthetic, real):
    for recording in synthetic, real:
        job = server.upload(recording.folder, name="named")
        assert server.get(f"jobs/{job}/report") == as_on_the_server(recording.report, recording)
        listed = server.get(f"jobs/{job}")
        assert (listed["state"], listed["ranks"]) == ("finished", recording.report["ranks"])
        assert listed["metrics"]["bytes"] == sum(recording.totals("bytes_sent").values())
        assert listed["metrics"]["efficiency"] == pytest.approx(
            recording.report["efficiency"]["parallel"], rel=1e-6)
        assert listed["metrics"]["gpu"] is None


def test_parts_and_forms_of_a_report(server, synthetic):
    path = f"jobs/{server.upload(synthetic.folder, name='named')}/report"
    for query, options in [({"rank": 3}, ["--rank", "3"]), ({"by": "node"}, ["--by", "node"]),
                           ({"from_": 1_700_000_002, "to": 5}, ["--from", "2", "--to", "5"])]:
        assert server.get(path, **query) == as_on_the_server(synthetic.read(*options), synthetic)
    assert server.get(path, format="page")["page"]
    csv = server.request("GET", path, format="csv", section="sites").expect().text
    assert csv == synthetic.text("--format", "csv", "--section", "sites")
    assert "999" in server.request("GET", path, rank=999).expect(400).json["error"]


def test_bytes_on_and_off_the_node(server, synthetic):
    metrics = server.get(f"jobs/{server.upload(synthetic.folder, name='named')}")["metrics"]
    off = sum(size for (src, dst), (size, _) in synthetic.matrix.items() if src // 8 != dst // 8)
    assert metrics["off_node_bytes"] == off > 0
    assert metrics["on_node_bytes"] == sum(size for size, _ in synthetic.matrix.values()) - off


def test_repeated_and_late_frames_count_once(server, synthetic):
    files = [split_frames(file.read_bytes()) for file in synthetic.files]
    for frames in files:
        job = server.send(b"".join(frames[::2]), run="shuffled", name="named").expect().json["job"]
    gappy = server.get(f"jobs/{job}")
    assert gappy["lost_frames"] > 0 and gappy["state"] != "finished"
    for frames in files:
        answer = server.send(b"".join(frames + frames[:1]), run="shuffled", name="named").json
        assert (answer["stored"], answer["repeated"]) == (len(frames[1::2]), len(frames[::2]) + 1)
    whole = server.get(f"jobs/{job}")
    assert (whole["state"], whole["lost_frames"]) == ("finished", 0)
    assert whole["metrics"]["bytes"] == sum(synthetic.totals("bytes_sent").values())
    assert server.get(f"jobs/{job}/report") == as_on_the_server(synthetic.report, synthetic)


def test_a_job_is_finished_if_its_ranks_did_even_without_the_agents_last_word(server):
    for name, last, state in [("cut", Node.finalizes, "finished"),
                              ("died", Node.frame, "incomplete")]:
        node = Node(started=PAST)
        job = server.send(node.sends(1) + last(node), run=name).json["job"]
        assert server.get(f"jobs/{job}")["state"] == state


def test_what_was_acknowledged_survives_sigkill(server):
    node = Node()
    frames = [node.sends(1000 + i) for i in range(30)] + [node.ends()]
    ada = server.user(not_me("ada"))
    job = ada.send(b"".join(frames[:20]), run="killed").expect().json["job"]
    server.kill()
    server.start()
    assert ada.get(f"jobs/{job}")["metrics"]["bytes"] == sum(range(1000, 1020))
    assert ada.send(b"".join(frames[10:]), run="killed").json["repeated"] == 10
    server.kill()
    server.start()
    [listed] = ada.jobs()
    assert (listed["state"], listed["metrics"]["bytes"]) == ("finished", sum(range(1000, 1030)))
    series = ada.get(f"jobs/{job}/series", counters="bytes", points=2000)
    rates = [rate for rate in series["series"]["bytes"] if rate]
    assert (len(rates), min(rates[:-1]), max(rates)) == (
        pytest.approx(300, abs=1), pytest.approx(100), pytest.approx(102.9))


def test_totals_over_any_range(server):
    node, sizes = Node(started=PAST + 7), [1000 * (i % 17) for i in range(1100)]
    server.send(b"".join(map(node.sends, sizes)) + node.ends(), run="long", name="long").expect()

    def sent(start, end):
        return sum(size * max(0, min(end, 17 + 10 * i) - max(start, 7 + 10 * i)) / 10
                   for i, size in enumerate(sizes))

    for start, end in [(-50, 20000), (12, 13), (0, 3600), (59, 3661), (3595, 7205), (3000, 11000),
                       (7200, 20000), (3540, 3601)]:
        [job] = server.jobs(q="long", from_=PAST + start, to=PAST + end)
        assert job["metrics"]["bytes"] == pytest.approx(sent(start, end)), (start, end)
    assert not server.jobs(q="long", from_=PAST + 12000, to=PAST + 13000)


def test_a_malformed_body_stores_nothing(server):
    good = Node().sends(1)
    for body, words in [(good + b"junk", "cut short"), (good[:-1], "cut short"),
                        (good + b"x" * 100, f"at byte {len(good)}"),
                        (good[:-2] + b"\xff\xff", "at byte 0"),
                        (good + frame(1, 0, 5, b"call\0\x7f"), "table"),
                        (frame(1, 0, 4 * 10**18 + 1, b""), "time"),
                        (frame(1, 0, -5, b""), "time"), (frame(1, 2**40, 5, b""), "sequence")]:
        assert words in server.send(body, run="bad", name="bad").expect(400).json["error"]
    huge = frame(1, 0, 5, table("x", {"y": "z" * (1 << 20)})) * 129
    server.send(huge, run="bad", name="bad").expect(413)
    assert not server.jobs(q="bad")


def test_the_longest_life_has_a_chart(tmp_path):
    with Server(tmp_path) as server:
        ends = frame(1, 0, 1, b"") + frame(2, 0, 4 * 10**18, b"")
        job = server.send(ends, run="long").expect().json["job"]
        assert server.get(f"jobs/{job}/series", points=1)["times"] == [0]


def test_frames_that_come_at_once_each_get_their_own_receipt(server):
    """More than a full batch, small and not, so that they take both ways to the store."""
    ballast = table("x", {"y": "z" * 40000})
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(contextlib.closing(server.connect())) for _ in range(250)]
        for number, link in enumerate(links):
            body = Node().frame(ballast * (number % 2), table("call", dict(
                process=1, site=1, count=1, ns=1, bytes_sent=number)))
            link.request("POST", "/api/v1/frames", body,
                         {**server.headers, "Sonde-Run": f"crowd{number % 3}"})
        receipts = [json.load(link.getresponse()) for link in links]
    assert {receipt["stored"] for receipt in receipts} == {1}
    for first in range(3):
        [job] = {receipt["job"] for receipt in receipts[first::3]}
        assert server.get(f"jobs/{job}")["metrics"]["bytes"] == sum(range(first, 250, 3))


def test_odd_names_stay_text(server):
    name = "'); DROP TABLE sonde_frames; --\\ \"<b>\n"
    job = server.send(Node(host=name).sends(5), run=name, name=name, owner="o'\\x").json["job"]
    server.stop()
    server.start()
    [listed] = server.jobs(user="o'\\x")
    assert (listed["id"], listed["name"]) == (job, name)


def test_a_job_id_is_not_a_unique_integer(server):
    now, bob = int(time.time()), not_me("bob")

    def record(job_id, started, **more):
        return {"id": job_id, "user": bob, "started": started, "state": "running", **more}

    first = record("123", now - 900, ended=now - 600, state="incomplete", attempt=0)
    server.post("scheduler", {"scheduler": "slurm", "jobs": [
        first, record("123", now - 300, attempt=1, hosts="b04-[09-10]"),
        record("123_4", now - 300, key="130"), record("123+1", now - 300, key="124")]})
    server.post("scheduler", {"scheduler": "pbs", "jobs": [record("123", now - 300)]})
    for size, started, key in [(1, now - 890, 123), (2, now - 290, 123), (4, now - 280, 123),
                               (8, now - 290, 130)]:
        server.send(Node("b04-09", started).sends(size), owner=bob, scheduler="slurm",
                    job=key).expect()
    server.post("scheduler", {"scheduler": "slurm", "jobs": [{**first, "state": "running"}]})
    jobs = server.jobs(user=bob, sort="bytes")
    assert [(job["job_id"], job["metrics"]["bytes"]) for job in jobs[:3]] == [
        ("123", 1), ("123", 6), ("123_4", 8)]
    assert sorted((job["scheduler"], job["job_id"], job["recorded"]) for job in jobs[3:]) == [
        ("pbs", "123", False), ("slurm", "123+1", False)]
    assert server.get(f"jobs/{jobs[0]['id']}")["record"] == first
    assert [job["hosts"] for job in server.jobs(host="b04-10")] == ["b04-[09-10]"]
    server.request("GET", f"jobs/{jobs[4]['id']}/report").expect(404)


def test_expired_frames_leave_the_report_and_coarser_counters(new_store, synthetic, tmp_path):
    with Server(tmp_path, *new_store()) as server:
        job = server.upload(synthetic.folder, name="named")
        server.stop()
        server.flags += ["--keep-frames", "1", "--keep-seconds", "1"]
        server.start()
        wait_until(lambda: server.request("GET", f"jobs/{job}/report", rank=0).status == 410,
                   "the frames to expire")
        assert server.get(f"jobs/{job}/report") == as_on_the_server(synthetic.report, synthetic)
        server.request("GET", f"jobs/{job}/io-stream").expect(410)
        series = server.get(f"jobs/{job}/series", counters="cpu")
        assert series["step"] == 60
        assert series["series"]["cpu"] == [pytest.approx(server.jobs()[0]["metrics"]["cpu"])]


def test_sqlite_forgets_all_of_an_old_job(synthetic, tmp_path):
    with Server(tmp_path, *[word.replace("1e9", "1") for word in FOR_EVER]) as server:
        job = server.upload(synthetic.folder)
        database = sqlite3.connect(f"file:{tmp_path}/sonde.db?mode=ro", uri=True)
        tables = "frames seconds minutes hours streams calendar arrivals reports".split()
        wait_until(lambda: server.request("GET", f"jobs/{job}").status == 404 and not any(
            database.execute(f"SELECT 1 FROM sonde_{name}").fetchall() for name in tables),
            "every table to be empty")
        database.close()


def test_clickhouse_drops_old_days_on_every_shard(clickhouse, tmp_path):
    with Server(tmp_path, *clickhouse.flags_for("days"), "--keep-seconds", "4"):
        for shard, written in itertools.product((0, 1), (PAST * 10**9, time.time_ns() + 10**12)):
            clickhouse.query(f"INSERT INTO days.sonde_seconds_shard VALUES "
                             f"('job', {written}, {shard}, 1, {written}, '')", shard)
        wait_until(lambda: clickhouse.query("SELECT count(), min(written) > 1.71e18 "
                                            "FROM days.sonde_seconds") == "2\t1", "a day to go")


def test_servers_share_a_store(clickhouse, synthetic, tmp_path):
    flags = clickhouse.flags_for("both")
    with Server(tmp_path / "a", *flags) as one, Server(tmp_path / "b", *flags) as other:
        made = one.post("tokens", {"user": "ada"})
        clients = [server.client(made["token"]) for server in (one, other)]
        for file in synthetic.files:
            frames = split_frames(file.read_bytes())
            for client, at in zip(itertools.cycle(clients), range(0, len(frames), 4)):
                answer = client.send(b"".join(frames[at:at + 4]), run="both", name="named")
                job = answer.expect().json["job"]
        one.put("settings", {"interval": 30})
        for client in clients:
            wait_until(lambda: [(each["id"], each["state"], each["metrics"]["bytes"])
                                for each in client.jobs()] ==
                       [(job, "finished", sum(synthetic.totals("bytes_sent").values()))], "totals")
            assert client.get(f"jobs/{job}/report") == as_on_the_server(synthetic.report, synthetic)
            wait_until(lambda: client.get("settings")["interval"] == 30, "the interval")
        other.request("DELETE", f"tokens/{made['id']}").expect()
        wait_until(lambda: clients[0].request("GET", "me").status == 401, "the revocation")
        one.send(b"".join(Node(f"n{i}").sends(1) for i in range(32)), run="wide").expect()
    assert all(int(clickhouse.query("SELECT count() FROM both.sonde_frames_shard", shard))
               for shard in (0, 1))


def test_a_wrong_password_for_clickhouse_is_said_but_not_shown(clickhouse, sonde, tmp_path):
    result = sonde("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", *clickhouse.flags,
                   "--store-user", USER, env={"SONDE_STORE_PASSWORD": "hush"}).expect(1)
    assert "password" in result.stderr and "hush" not in result.stderr


def unpack_fixture(folder, version):
    packed = ROOT / "tests" / "data" / "server" / f"version{version}.db.xz"
    (folder / "sonde.db").write_bytes(lzma.decompress(packed.read_bytes()))


def test_a_database_of_version_1_opens(tmp_path):
    """See tests/data/server/README.md."""
    unpack_fixture(tmp_path, 1)
    with Server(tmp_path, *FOR_EVER) as server:
        answer = server.client().request("POST", "login", {"user": "ada", "password": "version 1"},
                                         {"Sonde-Page": "1"}).expect()
        ada = server.client(headers={"Cookie": answer.headers["Set-Cookie"].split(";")[0]})
        [job] = ada.jobs()
        assert (job["job_id"], job["state"], job["ranks"], job["hosts"]) == (
            "7_1", "finished", 4, "node[00000-00001]")
        calls = ada.get(f"jobs/{job['id']}/report")["mpi"]["calls"]
        assert job["metrics"]["bytes"] == sum(call["bytes_sent"] for call in calls) > 0
        [part] = ada.jobs(from_=1_700_000_002, to=1_700_000_004)
        assert part["metrics"]["messages"] == job["metrics"]["messages"] / 5
        assert ada.get("settings")["interval"] == 5 and len(ada.get("tokens")["tokens"]) == 1


def test_what_cannot_be_used_is_refused_at_the_start(sonde, tmp_path):
    unpack_fixture(tmp_path, 1)
    with Server(tmp_path) as server:
        assert "another server" in sonde("serve", "--data", tmp_path).expect(1).stderr
        taken = sonde("serve", "--data", tmp_path / "other", "--listen", server.listen)
        assert "already in use" in taken.expect(1).stderr
    with sqlite3.connect(tmp_path / "sonde.db") as database:
        database.execute("UPDATE sonde_schema SET version = 99")
    database.close()
    assert "newer Sonde" in sonde("serve", "--data", tmp_path).expect(1).stderr
    for flags, words in [(["--store", f"http://{server.listen}"], "ClickHouse at"),
                         (["--tls-certificate", "none.pem"], "No such file")]:
        assert words in sonde("serve", "--data", tmp_path / "other", "--listen", "127.0.0.1:0",
                              *flags).expect(1).stderr


@pytest.mark.parametrize("flags, words", [
    (["--store", "http://me:secret@127.0.0.1"], "must not hold a password"),
    (["--listen", "8740"], "HOST:PORT"), (["--alert", "cpus>1"], "no counter"),
    (["--tls-key", "key.pem"], "needs --tls-certificate"),
    (["--proxy-header", "X-User"], "SONDE_PROXY_SECRET")])
def test_wrong_usage_makes_no_folder(sonde, tmp_path, flags, words):
    listen = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
    assert words in sonde("serve", "--data", tmp_path / "data", *listen, *flags).expect(2).stderr
    assert not (tmp_path / "data").exists()
