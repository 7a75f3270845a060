"""sonde fabric on a simulated fabric with a real opensm, compared with the standard tools."""

import json
import random
import re
import signal

import pytest

from support import BUILD, process, wait_until
from support.server import ADMIN_TOKEN, Server, free_port
from testbed.ibsim import Simulator, fabric_1428, fat_tree, three_tiers

# No query may time out because the machine is busy.
PATIENT = ("--timeout", "60")


def ask(sonde, fabric, *arguments):
    return sonde.json("fabric", *arguments, "--format", "json", *PATIENT, env=fabric.variables())


def links_of(topology):
    links = [frozenset((end["node"], end["port"]) for end in (link["from"], link["to"]))
             for link in topology["links"]]
    assert len(set(links)) == len(links)
    return set(links)


def cables_of(network):
    return {frozenset({(node, port), peer[:2]})
            for node, ports in network.links.items() for port, peer in ports.items()}


def ports_of(sonde, fabric, *flags):
    return {(port["node"], port["port"]): port
            for port in ask(sonde, fabric, "counters", *flags)["ports"]}


def save(sonde, fabric):
    """Options that read the fabric from the standard tools' output."""
    (sonde.directory / "topology").write_text(fabric.run("ibnetdiscover"))
    (sonde.directory / "tables").write_text(fabric.run("dump_fts"))
    return "--from", "topology", "--tables", "tables"


def traced(fabric, source, goal):
    """(switch, out port) for each hop that ibtracert prints between two LIDs."""
    hops = re.findall(r'^\[(\d+)\] -> .* "(.*)"$', fabric.run("ibtracert", source, goal), re.M)
    return [(name, int(port)) for (_, name), (port, _) in zip(hops, hops[1:])]


def hops_of(route):
    return [(hop["node"], hop["out_port"]) for hop in route["hops"]]


@pytest.fixture(scope="module")
def tiers():
    network = three_tiers(96, per_leaf=8, leaves_a_pod=4, uplinks=4, cores=2)
    network.set_rate("leaf002", 9, "1xQDR")
    with Simulator(network) as fabric:
        yield fabric


@pytest.fixture
def small():
    """leaf000 has node0000 to node0003, and uplinks on ports 5 and 6."""
    with Simulator(fat_tree(8, per_leaf=4, spines=2)) as fabric:
        yield fabric


def test_discovery_finds_every_cable_as_both_file_forms_do(sonde, tiers):
    live = ask(sonde, tiers, "discover")
    assert links_of(live) == cables_of(tiers.network)
    assert [host["name"] for host in live["hosts"]] == list(tiers.network.adapters)
    assert {(switch["node"][:4], switch["tier"]) for switch in live["switches"]} == {
        ("leaf", 1), ("midd", 2), ("core", 3)}
    (slow,) = live["findings"]
    assert slow["code"] == "link-slow" and "leaf002 port 9" in slow["text"]
    for flags in (), ("-p",), ("-g", "-f"):
        read = sonde.json("fabric", "discover", "--from", "-", "--format", "json",
                          stdin=tiers.run("ibnetdiscover", *flags))
        assert links_of(read) == links_of(live) and read["switches"] == live["switches"]
        assert flags == ("-p",) or read == live


def test_routes_equal_ibtracerts(sonde, tiers):
    lids = {host["name"]: host["adapters"][0]["lid"]
            for host in ask(sonde, tiers, "discover")["hosts"]}
    files = save(sonde, tiers)
    chance = random.Random(1)
    pairs = [("node0000", "node0001"), ("node0000", "node0009"),
             *(chance.sample(sorted(lids), 2) for _ in range(10))]
    lengths = set()
    for source, goal in pairs:
        expected = traced(tiers, lids[source], lids[goal])
        lengths.add(len(expected))
        assert hops_of(ask(sonde, tiers, "route", source, goal)) == expected
        assert hops_of(ask(sonde, tiers, "route", lids[source], goal, *files)) == expected
    assert lengths == {1, 3, 5}
    assert "did you mean node0001?" in sonde("fabric", "route", "Node0001", "2",
                                             *files).expect(1).stderr


def test_a_fabric_of_1428_hosts(sonde):
    with Simulator(fabric_1428()) as fabric:
        fabric.set_counter("leaf101", 20, "SymbolErrorCounter", 7)
        assert links_of(ask(sonde, fabric, "discover")) == cables_of(fabric.network)
        ports = ports_of(sonde, fabric)
        assert len(ports) == 2 * fabric.network.link_count
        assert all(port["answered"] for port in ports.values())
        assert [end for end, port in ports.items() if port["symbol_errors"]] == [("leaf101", 20)]
        route = ask(sonde, fabric, "route", "1500", "700")
        assert hops_of(route) == traced(fabric, 1500, 700)


def test_counters_are_bytes_and_are_never_reset(sonde, small):
    small.set_counter("leaf000", 3, "PortXmitData", 10**12)
    small.set_counter("leaf000", 3, "SymbolErrorCounter", 7)
    small.set_counter("leaf000", 2, "PortXmitWait", 2**32 - 1)
    for _ in range(2):
        ports = ports_of(sonde, small)
        assert len(ports) == 24
        assert 0 <= ports["leaf000", 3]["bytes_sent"] - 4 * 10**12 < 10**6
        assert (ports["leaf000", 3]["symbol_errors"], ports["leaf000", 3]["saturated"]) == (7, [])
        assert ports["leaf000", 2]["saturated"] == ["wait_ticks"]
    assert ports_of(sonde, small, "--data-only")["leaf000", 3]["symbol_errors"] is None
    text = sonde("fabric", "counters", *PATIENT, env=small.variables()).expect().stdout
    assert re.search(r"leaf000 +2 .* saturated", text) and "symbol errors: 7" in text


def test_a_dead_port_stops_nothing_and_a_lossy_one_is_asked_again(sonde, small):
    extended_counters = 0x1d
    small.console('Error "node0001"[1] 100 1', f'Error "node0002"[1] 50 {extended_counters}',
                  'Error "node0003"[1] 100')
    ports = ports_of(sonde, small, "--retries", "60")
    assert [end for end, port in ports.items() if port["bytes_sent"] is None] == [("node0001", 1)]
    assert not ports["node0001", 1]["answered"] and ("leaf000", 4) in ports
    silent = ask(sonde, small, "discover")["silent_ports"]
    assert [(port["node"], port["port"]) for port in silent] == [("leaf000", 4)]


def test_a_port_that_lost_its_link_keeps_its_counters(sonde):
    network = fat_tree(3, per_leaf=4, spines=0)
    with Simulator(network) as fabric:
        assert len(ports_of(sonde, fabric)) == 6
        fabric.unlink("leaf000", 2)
        fabric.set_counter("leaf000", 2, "SymbolErrorCounter", 9)
        ports = ports_of(sonde, fabric)
    assert [(end, port["symbol_errors"]) for end, port in ports.items()
            if not port["linked"]] == [(("leaf000", 2), 9)]


def test_a_lost_description_is_asked_for_again(sonde, small):
    description = 0x10
    small.console(*(f'Error "node{host:04}"[1] 70 {description}' for host in range(7)))
    hosts = ask(sonde, small, "discover", "--retries", "100")["hosts"]
    assert [host["name"] for host in hosts] == [f"node{host:04}" for host in range(8)]


def test_sweeps_that_are_overdue_each_come_once_and_in_order(sonde, tiers):
    result = sonde("fabric", "watch", "--interval", "1ms", "--count", "6", "--format", "json",
                   *PATIENT, env=tiers.variables()).expect()
    sweeps = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(sweep["ports"], sweep["unanswered"]) for sweep in sweeps] == [
        (2 * tiers.network.link_count, 0)] * 6
    assert all(a["time"] < b["time"] for a, b in zip(sweeps, sweeps[1:]))


def test_without_a_subnet_manager_there_are_links_but_no_counters(sonde):
    with Simulator(fat_tree(2, per_leaf=2, spines=0), manager=False) as fabric:
        assert len(ask(sonde, fabric, "discover")["links"]) == 2
        for action in ["counters"], ["route", "node0000", "node0001"]:
            result = sonde("fabric", *action, *PATIENT, env=fabric.variables()).expect(1)
            assert "subnet manager" in result.stderr


class Watch:
    """A running `sonde fabric watch`."""

    def __init__(self, sonde, fabric, *flags, env=None):
        self.job = process.start(
            [sonde.path, "fabric", "watch", "--interval", "0.05", "--rediscover", "0.1", "--format",
             "json", *PATIENT, *flags], env={**fabric.variables(), **(env or {})},
            cwd=sonde.directory)

    def __enter__(self):
        self.job.await_output("\n")
        return self

    def __exit__(self, failure, *_):
        with self.job:
            if not failure:
                process.kill([self.job.pid], signal.SIGTERM)
                self.job.wait().expect()

    def sees(self, key, **wanted):
        def found():
            assert self.job.running, self.job.wait()
            lines = self.job.stdout.split("\n")[:-1]
            return [item for line in lines for item in json.loads(line)[key]
                    if wanted.items() <= item.items()]

        return wait_until(found, f"{wanted} among the {key}")[0]


def test_watch_reports_faults_changes_and_new_routes(sonde, small):
    (sonde.directory / "before").write_text(small.run("ibnetdiscover"))
    uplink = hops_of(ask(sonde, small, "route", "node0000", "node0004"))[0][1]
    small.set_counter("leaf000", 2, "PortRcvData", 10**9)
    with Watch(sonde, small) as watch:
        small.set_counter("leaf000", 1, "SymbolErrorCounter", 70)
        small.set_counter("leaf000", 2, "LinkDownedCounter", 4)
        small.set_counter("leaf000", 3, "PortXmitData", 10**15)
        small.set_counter("leaf000", 2, "PortRcvData", 0)
        assert "leaf000 port 1 counted 70" in watch.sees("findings", code="link-errors")["text"]
        assert "node0001 port 1" in watch.sees("findings", code="link-flapping")["text"]
        assert "from leaf000 port 3 to node0002" in watch.sees("findings",
                                                               code="link-congested")["text"]
        watch.sees("odd_counters", node="leaf000", port=2, counter="bytes_received", state="reset")

        small.unlink("leaf000", uplink)
        down = watch.sees("findings", code="link-down")
        assert f"leaf000 port {uplink} and spine" in down["text"]
        watch.sees("changes", code="routes")
        (change,) = ask(sonde, small, "discover", "--since", "before")["changes"]
        assert change["code"] == "link-down"

        def rerouted():
            result = sonde("fabric", "route", "node0000", "node0004", "--format", "json", *PATIENT,
                           env=small.variables())
            return result.status == 0 and hops_of(json.loads(result.stdout))

        assert wait_until(rerouted, "a new route")[0] == ("leaf000", 11 - uplink)
        small.relink("leaf000", uplink)
        watch.sees("changes", code="link-up")


def test_watch_waits_for_a_server_and_stops_for_a_bad_token(sonde, tiers):
    address = f"127.0.0.1:{free_port()}"
    flags = ("--server", f"http://{address}", "--subnet", "lab")
    with Watch(sonde, tiers, *flags, env={"SONDE_TOKEN": ADMIN_TOKEN}) as watch:
        wait_until(lambda: "trying again" in watch.job.stderr, "a complaint")
        with Server(sonde.directory / "server", listen=address):
            wait_until(lambda: "the server answers again" in watch.job.stderr, "a delivery")
            refused = sonde("fabric", "watch", *flags, *PATIENT,
                            env={**tiers.variables(), "SONDE_TOKEN": "wrong"})
            assert "refused the credential" in refused.expect(1).stderr


def test_runs_are_put_on_the_links_of_their_routes(sonde):
    for name, ranks in ("wide", 8), ("narrow", 4):
        sonde.execute([BUILD / "tools/sonde-synth", "-n", ranks, "--per-node", "2", "--seconds",
                       "1", name]).expect()
    hosts = [file.stem for file in sonde.open(sonde.directory / "wide").files]
    with Simulator(fat_tree(hosts, per_leaf=1, spines=1)) as fabric:
        wide, narrow = ask(sonde, fabric, "jobs", "wide", "narrow", "--top", "99")["jobs"]
        files = save(sonde, fabric)
    matrix = sonde.open("wide").matrix
    leaving = sum(size for (source, goal), (size, _) in matrix.items() if source < 2 <= goal)
    (uplink,) = [link for link in wide["links"] if link["from"]["node"] == "leaf000"
                 and link["to"]["node"] == "spine00"]
    # The run's MPI_Allreduce adds a few bytes.
    assert leaving <= uplink["bytes"] <= leaving * 1.01
    assert [other["name"] for other in uplink["shared_with"]] == ["narrow"]
    assert {(pair["src"], pair["dst"]) for pair in uplink["pairs"]} >= {
        pair for pair in matrix if pair[0] < 2 <= pair[1]}
    assert (wide["link_count"], narrow["link_count"], wide["unrouted_bytes"]) == (16, 8, 0)
    text = sonde("fabric", "jobs", "wide", "narrow", "--adaptive", *files).expect().stdout
    assert "An estimate" in text and "route adaptively" in text and "Shared with" in text


def test_place_keeps_heavy_traffic_under_one_switch(sonde, small):
    hosts = [f"node000{number}" for number in (0, 4, 1, 5)]
    save(sonde, small)
    matrix = "src,dst,bytes,messages\n0,1,9000,1\n2,3,9000,1\n1,2,10,1\n"
    options = ("place", "-", "--per-node", "1", "--format", "slurm", "--fabric", "topology")
    order = sonde(*options, "--hosts", ",".join(hosts), stdin=matrix).expect().stdout.split()
    leaves = [int(host[-1]) // 4 for host in order]
    assert sorted(order) == sorted(hosts) and leaves[0] == leaves[1] != leaves[2] == leaves[3]
    assert "topology has no host x1" in sonde(*options, "--hosts", "x[1-4]",
                                              stdin=matrix).expect(1).stderr
