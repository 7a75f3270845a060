"""Two real jobs share an uplink of a simulated fabric: the API, the alerts and the pages say so."""

import contextlib
import http.server
import json
import shlex
import threading
import time
from dataclasses import dataclass
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest

from support import Sonde, available_mpis
from support.paths import ROOT
from support.process import run, start, wait_until
from support.server import Server
from testbed import Cluster, Unavailable
from testbed.ibsim import Simulator, fat_tree
from testbed.relay import Relay
from testbed.routes import Routes

CAPACITY = 12.5e9
HEAVY_RATE = 8e6


class Webhook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.texts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def in_thread(work, stop):
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop()
        thread.join()


@dataclass
class Flood:
    """Keeps a port's counter rising at the link's rate. The lock is for the simulator's console."""

    fabric: Simulator
    port: tuple
    lock: threading.Lock
    ended: threading.Event
    paused: bool = False

    def __call__(self):
        words, now = 0, time.monotonic()
        while not self.ended.wait(0.02):
            before, now = now, time.monotonic()
            with self.lock:
                if not self.paused:
                    words += int((now - before) * CAPACITY / 4)
                    self.fabric.set_counter(*self.port, "PortXmitData", words)


@pytest.fixture(scope="module")
def shift():
    open_mpi = next(mpi for mpi in available_mpis() if mpi.has("openmpi", "debian"))
    return open_mpi.compile(ROOT / "examples" / "shift" / "main.c")


@pytest.fixture(scope="module")
def scene(shift, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    with contextlib.ExitStack() as stack:
        try:
            cluster = stack.enter_context(Cluster(hosts=6))
        except Unavailable as reason:
            pytest.skip(f"missing privilege: {reason}")
        hook = stack.enter_context(http.server.HTTPServer(("127.0.0.1", 0), Webhook))
        hook.texts = []
        stack.enter_context(in_thread(hook.serve_forever, hook.shutdown))
        server = stack.enter_context(
            Server(folder / "data", "--webhook", f"http://127.0.0.1:{hook.server_port}/",
                   "--alert-congested", "1ms"))
        fabric = stack.enter_context(Simulator(fat_tree(cluster.hosts, per_leaf=3, spines=2)))
        routes = Routes(fabric)
        heavy, light, uplink = routes.sharing_an_uplink(cluster.hosts[:3], cluster.hosts[3:])
        stack.enter_context(Relay(cluster, urlsplit(server.url).port, [*heavy, *light]))
        users = {name: server.user(name) for name in ("ada", "ben")}
        # The lighter starts first, and has the first name, so that no order picks the right one.
        for name, user, hosts, rate in [("gentle", "ada", light, HEAVY_RATE / 8),
                                        ("heavy", "ben", heavy, HEAVY_RATE)]:
            launcher = [*cluster.openmpi()[:-1], ",".join(hosts)]
            stack.enter_context(start(
                cluster.on(hosts[0], Sonde.path, "run", "--server", server.url, "-o", name, "--",
                           *launcher, shift, 1, rate / 1e6, 3600),
                env={"SONDE_TOKEN": users[user].token}, cwd=folder))
        watch = stack.enter_context(start(
            [Sonde.path, "fabric", "watch", "--server", server.url, "--interval", 1,
             "--rediscover", 1, "--timeout", 20], cwd=fabric.folder,
            env={**fabric.variables(), "SONDE_TOKEN": server.user("poller", "agent").token}))
        flood = Flood(fabric, uplink, threading.Lock(), threading.Event())
        stack.enter_context(in_thread(flood, flood.ended.set))
        scene = SimpleNamespace(server=server, fabric=fabric, routes=routes, heavy=heavy,
                                light=light, uplink=uplink, cluster=cluster, folder=folder,
                                flood=flood, watch=watch, hook=hook, **users)
        wait_until(lambda: server.get("fabric")["fabrics"], "the fabric")
        scene.link = wait_until(lambda: blamed(server, "heavy"), "the congestion")["link"]
        yield scene


def findings(client, code):
    return [found for found in client.get("fabric/findings")["findings"] if found["code"] == code]


def blamed(client, name):
    return next((found for found in findings(client, "link-congested")
                 if found["job"] and found["job"]["name"] == name), None)


def end(port):
    return port["name"], port["port"]


def ends_text(scene):
    node, port = scene.uplink
    peer, peer_port, _ = scene.fabric.network.links[node][port]
    return f"{node} port {port}", f"{peer} port {peer_port}"


def upward(client, scene, jobs):
    """The uplink's answer, once it has that many jobs whose traffic is known."""
    def known():
        answer = client.get(f"fabric/links/{scene.link}")
        (way,) = [each for each in answer["directions"] if end(each["from"]) == scene.uplink]
        rates = [job["rate"] for job in way["jobs"]] + [way["other_rate"]] * way["other_jobs"]
        return way["rate"] and len(rates) == jobs and all(rates) and {**answer, **way}

    return wait_until(known, "both jobs on the uplink")


def alert(client, rule):
    return wait_until(lambda: next((each for each in client.get("alerts")["alerts"]
                                    if each["rule"] == rule), None), rule)


def served_route(scene, pair, **query):
    hops = scene.server.get("fabric/route", source=pair[0], destination=pair[1], **query)["hops"]
    return [end(hop["from"]) for hop in hops]


def open_page(visit, scene, **state):
    return visit(f"{scene.server.link}#{urlencode(state)}")


def test_the_api_names_the_link_and_the_heavier_job(scene):
    found = wait_until(lambda: blamed(scene.server, "heavy"), "the congestion")
    assert end(found["a"]) == scene.uplink and found["job"]["user"] == "ben"
    assert all(text in found["text"] for text in ends_text(scene))

    link = upward(scene.server, scene, jobs=2)
    jobs = {job["name"]: job for job in link["jobs"]}
    (pair,) = jobs["heavy"]["pairs"]
    assert (pair["from"], pair["to"], pair["from_host"], pair["to_host"]) == (0, 1, *scene.heavy)
    explained = sum(job["rate"] for job in link["jobs"])
    assert link["unexplained"] == pytest.approx(max(0, 1 - explained / link["rate"]))
    assert link["estimate"] is True

    there, back = scene.routes.between(*scene.light), scene.routes.between(*scene.light[::-1])

    def both_ways():
        """Each host's frames come in their own time."""
        answer = scene.server.get(f"jobs/{jobs['gentle']['id']}/fabric")
        ends = [end(each["from"]) for each in answer["links"]]
        return back[0] in ends and ends[0] == scene.uplink and answer["links"][0]["jobs"] and answer

    job = wait_until(both_ways, "its links")
    assert {end(each["from"]) for each in job["links"]} == {*there, *back}
    assert [other["name"] for other in job["links"][0]["jobs"]] == ["heavy"]
    assert served_route(scene, scene.light) == there

    def names_heavy():
        """An alert keeps its first text, so one from before the job's first frames must end."""
        firing = scene.server.get("alerts", state="firing")["alerts"]
        named = next((each for each in firing if "heavy of ben" in each["text"]), None)
        scene.flood.paused = not named and "fabric_congested" in [each["rule"] for each in firing]
        return named

    congested = wait_until(names_heavy, "an alert that names the job")
    assert congested["job"] == jobs["heavy"]["id"]
    assert all(text in congested["text"] for text in ends_text(scene))


def test_users_see_only_their_own_jobs_by_name(scene):
    link = upward(scene.ada, scene, jobs=2)
    assert [job["name"] for job in link["jobs"]] == ["gentle"] and link["other_jobs"] == 1
    wait_until(lambda: any(found["other_job"] for found in findings(scene.ada, "link-congested")),
               "another user's congestion")
    (own,), (other,) = scene.ada.jobs(), scene.ben.jobs()
    scene.ada.request("GET", f"jobs/{other['id']}/fabric").expect(404)
    for path in ["fabric/findings", f"fabric/links/{scene.link}", f"jobs/{own['id']}/fabric",
                 "alerts", "/metrics"]:
        text = scene.ada.request("GET", path).expect().text
        assert not any(secret in text for secret in ("heavy", '"ben"', "of ben", other["id"])), path


def test_metrics_have_each_port(scene):
    text = scene.server.request("GET", "/metrics").expect().text
    run(["promtool", "check", "metrics"], stdin=text).expect()
    loads = [line for line in text.splitlines() if line.startswith("sonde_fabric_port_load_ratio{")]
    assert len(loads) == 2 * scene.fabric.network.link_count
    assert sum('node="%s",port="%d"' % scene.uplink in line for line in loads) == 1


def test_the_pages_lead_from_the_finding_to_ranks_job_and_switch(scene, visit):
    page = open_page(visit, scene, page="fabric")
    row = page.until(lambda: next((row for row in page.rows("findings")
                                   if "heavy" in row.get("Heaviest job", "")), None), "the finding")
    assert all(text in row["Link"] for text in ends_text(scene))
    assert "4 switches · 6 hosts · 10 links" in page.text()

    nodes = {node["name"]: node for node in scene.server.get("fabric/topology")["nodes"]}
    for text in ("NODE5", str(nodes["node5"]["lids"][0]), nodes["node5"]["guid"]):
        page.getByLabel("Find a name, LID or GUID").fill("nothing")
        page.until(lambda: "No node" in page.text(".matches"), "no match")
        page.getByLabel("Find a name, LID or GUID").fill(text)
        page.until(lambda: "node5" in page.text(".matches"), f"a match for {text}")

    page.locator('[data-table="links"]').getByRole("link", name=ends_text(scene)[0]).click()
    way = "forward" if scene.link.startswith(nodes["leaf000"]["guid"]) else "backward"
    page.until(lambda: [row["Job"] for row in page.rows(f"{way}-jobs")] == ["heavy", "gentle"],
               "the link's jobs")
    assert f"rank 0 on {scene.heavy[0]}" in page.text() and "An estimate" in page.text()

    page.locator(f'[data-table="{way}-jobs"]').getByRole("link", name="gentle").click()
    page.until(lambda: [row["Shared with"] for row in page.rows("job-links")][:1] == ["heavy"],
               "the job's links")

    page.goto(f"{scene.server.url}/#page=fabric-node&guid={nodes['leaf000']['guid']}")
    assert page.rows("ports")[scene.uplink[1] - 1]["Peer"] == ends_text(scene)[1]
    page.goto(f"{scene.server.url}/#page=fabric-node&guid={nodes['leaf001']['guid']}")
    page.until(lambda: page.text("h1") == "leaf001", "the other leaf")
    page.getByLabel("Label (empty for none)").fill("<i>rack 2</i>")
    page.getByRole("button", name="Save the label").click()
    page.until(lambda: page.text("h1") == "<i>rack 2</i>", "the label, as text")
    scene.server.put(f"fabric/labels/{nodes['leaf001']['guid']}", {"label": ""})


def test_a_past_job_of_two_steps_puts_all_its_bytes_on_its_route(scene, shift):
    """Each step's ranks send 1 MB in 0.5 s, and the second has its hosts the other way round."""
    pair = (scene.heavy[0], scene.light[1])
    steps = [shlex.join(map(str, [*scene.cluster.openmpi()[:-1], ",".join(hosts), "--mca", "rmaps",
                                  "seq", shift, 1, 2, 0.5])) for hosts in (pair, pair[::-1])]
    user = scene.server.user("cy")
    run(scene.cluster.on(pair[0], Sonde.path, "run", "-o", "twice", "--",
                         "sh", "-c", ";".join(steps)), cwd=scene.folder).expect()
    job = user.get(f"jobs/{user.upload(scene.folder / 'twice')}/fabric")
    assert not job["live"]
    carried = {end(link["from"]): link["job_rate"] * (job["to"] - job["from"])
               for link in job["links"]}
    ports = scene.routes.between(*pair) + scene.routes.between(*pair[::-1])
    assert carried == pytest.approx(dict.fromkeys(ports, 2e6), rel=0.01)

    (first,) = [link["link"] for link in job["links"] if link["from"]["name"] == pair[0]]
    ways = user.get(f"fabric/links/{first}", from_=job["from"], to=job["to"])["directions"]
    assert all({(each["from"], each["to"]) for each in way["jobs"][0]["pairs"]} == {(0, 1), (1, 0)}
               and way["other_jobs"] == 1 for way in ways)


def test_a_job_without_a_recording_is_listed_with_no_traffic(scene):
    hosts = [host for host in scene.cluster.hosts if host not in scene.heavy + scene.light]
    scene.server.post("scheduler", {"scheduler": "slurm", "jobs": [
        {"id": "7", "user": "di", "started": int(time.time()) - 60, "state": "running",
         "name": "plain", "hosts": ",".join(hosts)}]})
    user = scene.server.user("di")
    job = user.get(f"jobs/{user.jobs()[0]['id']}/fabric")
    assert job["total"] == 8 and all(link["job_rate"] is None for link in job["links"])
    assert "not-recorded" in [caveat["code"] for caveat in job["caveats"]]
    (edge,) = [link["link"] for link in job["links"] if link["from"]["name"] == hosts[0]]
    for way in user.get(f"fabric/links/{edge}")["directions"]:
        assert [(each["name"], each["rate"]) for each in way["jobs"]] == [("plain", None)]
    scene.server.post("scheduler", {"scheduler": "slurm", "jobs": [
        {"id": "7", "user": "di", "started": int(user.jobs()[0]["started"]), "state": "finished",
         "ended": int(time.time()), "hosts": ",".join(hosts)}]})


def test_an_unlinked_uplink_gives_an_alert_and_a_new_route_and_can_be_played_back(scene, visit):
    first = scene.server.get("fabric")["fabrics"][0]["first"]
    wait_until(lambda: scene.server.get("fabric/load")["from"] > first + 5, "a past to play back")
    old, before = served_route(scene, scene.heavy), time.time()
    assert old[1] == scene.uplink
    with scene.flood.lock:
        scene.flood.paused = True
        scene.fabric.unlink(*scene.uplink)
    down = alert(scene.server, "fabric_down")
    assert down["state"] == "firing" and all(text in down["text"] for text in ends_text(scene))
    wait_until(lambda: any(down["text"] in json.dumps(json.loads(text), ensure_ascii=False)
                           for text in scene.hook.texts), "the webhook")
    new = wait_until(lambda: (route := served_route(scene, scene.heavy)) != old and route,
                     "a new route")
    assert scene.uplink not in new and new == scene.routes.between(*scene.heavy)
    assert served_route(scene, scene.heavy, to=before) == old

    page = open_page(visit, scene, page="fabric", nodes=",".join(scene.heavy))
    page.until(lambda: "%s port %d" % new[1] in page.text(".hops"), "the new route")
    page.goto(f"{scene.server.url}/#page=fabric")
    page.until(lambda: "Down" in [row["Finding"] for row in page.rows("findings")], "the finding")
    assert "9 links" in page.text() and ends_text(scene)[0] in page.text('[data-table="changes"]')

    wait_until(lambda: scene.server.get("fabric/load")["from"] > down["since"], "a later sweep")
    scene.watch.stop()
    past = {"from": int(first), "to": int(time.time()) + 1}
    step = scene.server.get("fabric/series", points=120, **past)["step"]
    page.goto(f"{scene.server.url}/#page=fabric&{urlencode({**past, 'at': before - 2 * step})}")
    page.until(lambda: "10 links" in page.text(), "a step before the change")
    page.getByRole("button", name="Play").click()
    page.until(lambda: "9 links" in page.text(), "the step with the change")
