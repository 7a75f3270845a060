"""What the server keeps of a fabric, on both engines, from messages with known times and counts."""

import itertools
import time

import pytest

from support.paths import BUILD, ROOT
from support.process import run, wait_until
from support.programs import compile_program
from support.server import Server
from testbed.clickhouse import ClickHouse

# Two leaves under a spine, with a host each.
LINKS = [("s1", 1, "h11", 1), ("s2", 1, "h12", 1), ("s1", 2, "s3", 1), ("s2", 2, "s3", 2)]
UPLINK, UPLINK_FAR_END = "0x0000000000000001:2", "0x0000000000000003:1"
CAPACITY = 12.5e9
HOUR = 3600
names = itertools.count()


@pytest.fixture(scope="module")
def encoder():
    libraries = [BUILD / "src" / part / f"libsonde_{part}.a"
                 for part in ("fabric", "record", "base")]
    # The definition makes a new program for a new library.
    return compile_program("fabric_messages.c", f"-I{ROOT / 'src'}", *libraries, "-lzstd", "-lm",
                           f"-DBUILT={max(file.stat().st_mtime_ns for file in libraries)}")


@pytest.fixture(scope="module", params=["sqlite", "clickhouse"])
def engine(request, tmp_path_factory):
    """Gives the flags for a store of that name."""
    if request.param == "sqlite":
        yield lambda _: []
        return
    with ClickHouse(tmp_path_factory.mktemp("clickhouse")) as clickhouse:
        yield clickhouse.flags_for


@pytest.fixture(scope="module")
def site(engine, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("site"), *engine("fabrics")) as server:
        yield server


class Poller:
    """Writes a script for the encoder, and posts what it makes under a name of its own."""

    def __init__(self, encoder, folder):
        self.encoder, self.folder = encoder, folder
        self.name = f"subnet{next(names)}"
        self.lines, self.files, self.sent = [], [], 0
        self.began = (int(time.time()) // HOUR - 3) * HOUR

    def _message(self, kind, seconds):
        self.files.append(self.folder / f"message{len(self.files)}")
        self.lines.append(f"{kind} {self.began + seconds} {self.files[-1].name}")

    def topology(self, seconds, links=LINKS):
        self.lines += ["link %s %d %s %d" % link for link in links]
        self._message("topology", seconds)

    def sweep(self, seconds, node="s1", port=2, **counters):
        self.lines += [f"set {node} {port} {key} {int(value)}" for key, value in counters.items()]
        self._message("sweep", seconds)

    def new_messages(self):
        run([self.encoder], stdin="\n".join(self.lines) + "\n", cwd=self.folder).expect()
        files, self.sent = self.files[self.sent:], len(self.files)
        return [file.read_bytes() for file in files]

    def post(self, client, message):
        return client.request("POST", "fabric", message, {"Sonde-Fabric": self.name})

    def send(self, client):
        for message in self.new_messages():
            self.post(client, message).expect()

    def get(self, client, path, start=None, end=None, **query):
        times = {key: self.began + value for key, value in (("from", start), ("to", end))
                 if value is not None}
        return client.get(f"fabric/{path}", fabric=self.name, **times, **query)

    def uplink(self, client, *times):
        """What s1 sends to the spine."""
        return self.get(client, f"links/{UPLINK}", *times)["directions"][0]

    def codes(self, client, end=None):
        return [found["code"] for found in self.get(client, "findings", None, end)["findings"]]


@pytest.fixture
def poller(encoder, tmp_path):
    return Poller(encoder, tmp_path)


def send_two_hours(poller, client):
    """1 GB/s for an hour and then 3 GB/s, with an error in each sweep, off the round times."""
    poller.topology(-70)
    for number, second in enumerate([-70, 0, 20, 50, 70, 1000, 3000, 3600, 3630, 7000, 7210]):
        poller.sweep(second, bytes_sent=1e9 * (second + 70 + 2 * max(0, second - HOUR)),
                     symbol_errors=number)
    poller.send(client)


def test_means_and_counts_are_the_same_from_sweeps_minutes_and_hours(site, poller):
    send_two_hours(poller, site)
    for start, end, rate, errors in [(0, 50, 1e9, 2), (0, 120, 1e9, 3), (0, HOUR, 1e9, 6),
                                     (0, 2 * HOUR, 2e9, 8), (3590, 3610, 2e9, 1),
                                     (-10, 7210, 2e9, 10), (None, None, 3e9, 1)]:
        sent = poller.uplink(site, start, end)
        assert (sent["rate"], sent["errors"]) == (pytest.approx(rate, 1e-6), errors), (start, end)
        assert sent["load"] == pytest.approx(rate / CAPACITY, 1e-6) and sent["unexplained"] == 1
    assert poller.uplink(site, -900, -600)["rate"] is None

    history = poller.get(site, f"links/{UPLINK_FAR_END}/series", -HOUR / 2, 2 * HOUR, points=5)
    assert history["step"] == 1800
    assert history["series"]["forward_rate"] == pytest.approx([1e9, 1e9, 1e9, 3e9, 3e9], 1e-6)
    assert history["series"]["backward_rate"] == [0] * 5
    assert history["series"]["forward_errors"] == [1, 4, 2, 1, 1]
    busiest = poller.get(site, "series", 0, 2 * HOUR, points=2)["series"]["busiest"]
    assert busiest == pytest.approx([0.08, 0.24], 1e-6)

    load, topology = poller.get(site, "load", 0, HOUR), poller.get(site, "topology")
    carried = {(topology["nodes"][link["a"]]["name"], link["a_port"]): rate
               for link, rate in zip(topology["links"], load["forward"])}
    assert carried == pytest.approx(
        {("s1", 1): 0, ("s1", 2): 1e9, ("s2", 1): 0, ("s2", 2): 0}, 1e-6)


def test_one_sweep_a_reset_and_a_long_break_are_not_measured(site, poller):
    poller.topology(0)
    poller.sweep(0, packets_sent=500)
    poller.send(site)
    first = poller.get(site, "load")
    assert not first["measured"] and first["forward"] == [None] * 4

    poller.sweep(10, packets_sent=100, symbol_errors=65535)
    poller.send(site)
    sent = poller.uplink(site)
    assert sent["packets"] is None and "reset" in sent["note"] and "saturated" in sent["note"]
    assert list(poller.get(site, "load")["notes"].values()) == [sent["note"]]

    poller.sweep(2 * HOUR, bytes_sent=8e12)
    poller.send(site)
    assert poller.uplink(site, 60, 2 * HOUR)["rate"] is None
    assert poller.uplink(site, 0, HOUR)["rate"] == 0


def test_changes_findings_and_topologies_have_a_past_that_survives_a_kill(site, poller):
    poller.topology(0)
    poller.sweep(0)
    poller.sweep(10, bytes_sent=10 * 0.9 * CAPACITY)
    poller.sweep(20)
    poller.topology(25, LINKS[:2] + LINKS[3:])
    poller.sweep(30)
    poller.send(site)
    site.kill()
    site.start()
    poller.sweep(40, "s2", bytes_sent=4000)
    poller.send(site)

    assert [poller.codes(site, end) for end in (5, 15, 22, 27, None)] == [
        [], ["link-congested"], [], ["link-down"], ["link-down"]]
    assert sorted(poller.get(site, "load")["forward"]) == [0, 0, 400]
    assert [len(poller.get(site, "topology", None, end)["links"]) for end in (20, None)] == [4, 3]
    (change,) = poller.get(site, "changes", link=UPLINK)["changes"]
    assert change["code"] == "link-down" and change["time"] == poller.began + 25
    assert "s1 port 2" in change["text"] and "s3 port 1" in change["text"]
    down = poller.get(site, f"links/{UPLINK_FAR_END}")
    assert (down["link"], down["up"], down["directions"][0]["rate"]) == (UPLINK, False, None)

    poller.topology(45)
    poller.send(site)
    assert poller.codes(site) == []


def test_flapping_slowness_and_silence_raise_alerts_that_end(site, poller):
    def alerts(*rules):
        def firing():
            found = {alert["rule"]: alert["text"]
                     for alert in site.get("alerts", state="firing")["alerts"]
                     if alert["subject"].split()[0] == poller.name}
            return [found] if set(found) == set(rules) else None
        return wait_until(firing, f"just the alerts {rules}")[0]

    poller.topology(0)
    poller.sweep(0)
    poller.sweep(10, link_downed=3)
    poller.lines += ["lanes 1", "link %s %d %s %d" % LINKS[3], "lanes 4"]
    poller.topology(15, LINKS[:3])
    poller.sweep(20)
    poller.send(site)
    texts = alerts("fabric_flapping", "fabric_slow", "fabric_silent")
    assert "s1 port 2 and s3 port 1 is flapping: it went down 3 times" in texts["fabric_flapping"]
    assert "s2 port 2 and s3 port 2 runs at 1x EDR, but it has run at 4x" in texts["fabric_slow"]
    assert f'"{poller.name}" has not been swept since' in texts["fabric_silent"]

    now = int(time.time()) - poller.began
    poller.topology(now - 600)
    poller.sweep(now - 600)
    poller.sweep(now)
    poller.send(site)
    alerts()


def test_messages_count_once_and_wrong_ones_are_refused(site, poller):
    poller.topology(0)
    poller.sweep(0)
    poller.sweep(10, symbol_errors=3)
    poller.topology(20, LINKS[:3])
    poller.sweep(20)
    poller.sweep(5 * HOUR)
    topology, first, second, _, of_another, early = poller.new_messages()
    poller.post(site, first).expect(409)
    poller.post(site.user("ada"), topology).expect(403)
    poller.post(site.client(), topology).expect(401)
    agent = site.user("poller", "agent")
    for message in (topology, first, second, second, topology, first):
        poller.post(agent, message).expect()
    poller.post(site, of_another).expect(409)
    assert "the server's clock" in poller.post(site, early).expect(400).json["error"]
    for damaged in (b"", topology[:-1], second[:20], second + b"x"):
        poller.post(site, damaged).expect(400)
    site.request("POST", "fabric", topology, {"Sonde-Fabric": "a/b"}).expect(400)
    assert poller.uplink(site, 0, 60)["errors"] == 3
    assert poller.get(site, "changes")["changes"] == []

    for path, status, query in [("links/leaf", 400, {}), ("links/0x1:9", 404, {}),
                                ("load", 400, {"from": "x"}), ("topology", 404, {"id": 7}),
                                ("route", 400, {"source": "h11"}), ("selection", 400, {}),
                                ("selection", 400, {"nodes": "n[1-9999]"}),
                                ("load", 404, {"fabric": "none"})]:
        site.request("GET", f"fabric/{path}", **{"fabric": poller.name, **query}).expect(status)
    assert "no LID" in poller.get(site, "route", source="h11", destination="h12")["problem"]


def test_labels_are_for_administrators_and_name_the_ends_of_findings(site, poller):
    def label(client, text, guid="0x3"):
        return client.request("PUT", f"fabric/labels/{guid}", {"label": text}, fabric=poller.name)

    poller.topology(0)
    poller.sweep(0)
    poller.send(site)
    label(site.user("ada"), "mine").expect(403)
    label(site, "two\nlines").expect(400)
    label(site, "x" * 65).expect(400)
    label(site, "nothing", "0x99").expect(404)
    label(site, 'rack "7" <b>').expect()
    poller.sweep(10, symbol_errors=100)
    poller.send(site)
    (found,) = poller.get(site, "findings")["findings"]
    assert found["code"] == "link-errors" and 'rack "7" <b> port 1' in found["text"]
    label(site, "").expect()
    assert "s3" in [node["name"] for node in poller.get(site, "topology")["nodes"]]


def test_two_servers_on_clickhouse_take_turns(engine, site, poller, tmp_path):
    """On SQLite, which has one server, the second takes over when the first has stopped."""
    shared = bool(engine("fabrics"))
    poller.topology(0)
    poller.sweep(0)
    poller.send(site)
    if not shared:
        site.stop()
    with Server(tmp_path / "other" if shared else site.folder, *engine("fabrics")) as other:
        poller.sweep(10, symbol_errors=1, bytes_sent=1000)
        poller.send(other)
    if not shared:
        site.start()
    wait_until(lambda: 100 in poller.get(site, "load")["forward"], "the other server's sweep")
    poller.sweep(20, symbol_errors=2)
    poller.send(site)
    assert poller.uplink(site, 0, 20)["errors"] == 2


def test_sweeps_expire_and_leave_their_minutes_and_hours(poller, tmp_path):
    """ClickHouse removes whole days, so only SQLite can show this in a test's time."""
    with Server(tmp_path / "data") as server:
        send_two_hours(poller, server)
    with Server(tmp_path / "data", "--keep-seconds", "1") as server:
        wait_until(lambda: poller.uplink(server, 7205, 7210)["rate"] is None, "the sweeps to go")
        assert poller.uplink(server, 10, 3590)["rate"] == pytest.approx(1e9, 1e-6)
        assert poller.get(server, "series", 0, 600)["step"] >= 60
    with Server(tmp_path / "data", "--keep-seconds", "1", "--keep-minutes", "1") as server:
        assert poller.uplink(server, 1800, 5400)["rate"] == pytest.approx(2e9, 1e-6)
    with Server(tmp_path / "data", "--keep-jobs", "1", "--keep-seconds", "1") as server:
        wait_until(lambda: not server.get("fabric")["fabrics"], "the fabric to be forgotten")
