"""sonde fabric without a fabric: real captures, this node's sysfs, and what is missing."""

import itertools
import re

import pytest
from support import ROOT


def discover(sonde, path, *flags):
    return sonde.json("fabric", "discover", "--from", path, "--format", "json", *flags)


def test_a_real_ndr_fabric_with_several_adapters_a_host(sonde, shared):
    path = shared / "data/fabric/topograph-ndr-40sw.out"
    fabric = discover(sonde, path)
    assert len(fabric["switches"]) == 40 and {s["tier"] for s in fabric["switches"]} == {1, 2}
    assert [node["kind"] for node in fabric["other_nodes"]] == ["aggregator"] * 40
    assert 2 * len(fabric["links"]) == len(re.findall(r"^\[", path.read_text(), re.M))
    hosts = {host["name"]: host for host in fabric["hosts"]}
    assert sum(len(host["adapters"]) for host in hosts.values()) == 542
    assert len(hosts["a08-p1-dgx-04-c01"]["adapters"]) == 4
    assert not {"MT4129", "Mellanox", "localhost"} & set(hosts)
    assert {link["bytes_per_second"] for link in fabric["links"]} == {50e9}


def test_a_real_fabric_with_its_tables(sonde, shared):
    folder = shared / "data/fabric/avakas"
    fabric = discover(sonde, folder / "ports-0000.txt")
    assert (len(fabric["switches"]), len(fabric["hosts"])) == (25, 281)
    assert ["node008" in finding["text"] for finding in fabric["findings"]] == [True]
    lids = {node["guid"]: node["lid"] for node in fabric["switches"]}
    for source, goal in itertools.permutations(("node001", "node200", "visu01"), 2):
        hops = sonde.json("fabric", "route", source, goal, "--from", folder / "ports-0000.txt",
                          "--tables", folder, "--format", "json")["hops"]
        assert len(hops) == 3
        for hop in hops:
            table = (folder / f"ibroute-0000-lid{lids[hop['guid']]}.txt").read_text()
            assert re.search(rf"^0x\w+ {hop['out_port']:03} .*'{goal} HCA-1'", table, re.M)


@pytest.mark.parametrize("name", ["topograph-ndr-40sw.out", "avakas/ports-0000.txt"])
def test_cut_captures_are_refused_by_line(sonde, shared, name):
    text = (shared / "data/fabric" / name).read_text()
    middle = len(text) * 2 // 3
    for length in middle, text.index("\n", middle) + 1, text.rstrip().rindex("\n") + 1:
        result = sonde("fabric", "discover", "--from", "-", stdin=text[:length]).expect(1)
        assert re.match(r"sonde: standard input:\d+: .*cut", result.stderr) and not result.stdout


def test_odd_captures(sonde, shared):
    folder = shared / "data/fabric"
    assert len(discover(sonde, folder / "topograph-isolated-hca.out")["hosts"]) == 1
    (sonde.directory / "map").write_text('0x7cfe9003009ce5b0 "rack \x1b1"\n')
    excerpt = ("--from", folder / "exporter/ibnetdiscover-test.out", "--names", "map")
    result = sonde("fabric", "discover", *excerpt).expect()
    assert "Hosts: 3" in result.stdout and "Links: 4" in result.stdout
    assert "rack" in result.stdout and "\x1b" not in result.stdout and "excerpt" in result.stderr
    for name, line in ("ibnetdiscover-test2.out", 5), ("ibnetdiscover-test3.out", 1):
        result = sonde("fabric", "discover", "--from", folder / "exporter" / name).expect(1)
        assert f"{name}:{line}: " in result.stderr


@pytest.mark.parametrize("flag, seed, old, new, cause", [
    ("--from", "topology/seed-ports", "' - '", "\u2019 - \u2018", "curly quotes"),
    ("--from", "topology/seed-records", "Switch", "\x1b[31mSwitch\x1b[m", "colour codes"),
    ("--tables", "routes/seed-tables", "Unicast lids", "Unicast\xa0lids", "no-break spaces"),
    ("--names", "routes/seed-names", '"rack 1"', "\u201crack 1\u201d", "curly quotes")])
def test_what_an_editor_or_a_terminal_did_to_a_file_is_named(sonde, flag, seed, old, new, cause):
    inputs = ROOT / "tests/fuzz/inputs"
    (sonde.directory / "odd").write_text((inputs / seed).read_text().replace(old, new), "utf-8")
    whole = [] if flag == "--from" else ["--from", inputs / "topology/seed-records"]
    result = sonde("fabric", "discover", *whole, flag, "odd").expect(1)
    assert re.match(rf"sonde: odd:\d+: .*{cause}", result.stderr)


def test_a_switch_without_a_lid_shows_none(sonde):
    text = 'Switch 4 "S-0000000000200001" # "leaf1" base port 0 lid 0 lmc 0\n'
    shown = sonde("fabric", "discover", "--from", "-", stdin=text).expect().stdout
    assert re.search(r"leaf1 +0x0+200001 +- ", shown, re.M)


def write_port(root, device, layer="InfiniBand", rate="100 Gb/sec (4X EDR)", **groups):
    """A port as sysfs shows it, with all that libibumad reads."""
    guid = "0002:c903:0000:0001"
    files = {"node_type": "1: CA", "node_guid": guid, "sys_image_guid": guid, "fw_ver": "1",
             "hw_rev": "0", "hca_type": "MT4119"}
    port = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": layer, "rate": rate,
            "lid": "0x1", "sm_lid": "0x1", "sm_sl": "0", "lid_mask_count": "0", "cap_mask": "0x0",
            "gids/0": f"fe80:0000:0000:0000:{guid}", "pkeys/0": "0xffff"}
    for group, counters in groups.items():
        port.update({f"{group}/{name}": value for name, value in counters.items()})
    files.update({f"ports/1/{name}": value for name, value in port.items()})
    for name, value in files.items():
        path = root / "sys/class/infiniband" / device / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")


def test_own_ports_are_read_whatever_one_of_them_holds(sonde):
    root = sonde.directory / "root"
    write_port(root, "bnxt_re0", "Ethernet", hw_counters={"tx_bytes": 4000})
    write_port(root, "mlx4_0", rate="2.5 Gb/sec (1X SDR)",
               counters={"port_xmit_data": "N/A (no PMA)", "symbol_error": "N/A (no PMA)"})
    write_port(root, "mlx5_0", counters={"port_xmit_data": 2**40, "port_xmit_wait": 2**32 - 1,
                                         "symbol_error": 7})
    write_port(root, "mlx5_1", "Ethernet", counters={"port_xmit_data": 250})
    options = ("fabric", "counters", "--local", "--system-root", root)
    ports = sonde.json(*options, "--format", "json")["ports"]
    assert [(port["node"], port["link_layer"], port["bytes_sent"], port["symbol_errors"],
             port["saturated"]) for port in ports] == [
        ("bnxt_re0:1", "RoCE", 4000, None, []), ("mlx4_0:1", "InfiniBand", None, None, []),
        ("mlx5_0:1", "InfiniBand", 2**42, 7, ["wait_ticks"]), ("mlx5_1:1", "RoCE", 1000, None, [])]
    assert (ports[1]["bits_per_second"], ports[1]["guid"]) == (2.5e9, "0x0002c90300000001")
    assert "saturated" in sonde(*options).expect().stdout


def test_the_agent_counts_own_ports_as_network_traffic(sonde):
    root = sonde.directory / "root"
    zeros = dict.fromkeys(["port_xmit_data", "port_rcv_data", "symbol_error"], 0)
    write_port(root, "mlx4_0", counters=dict.fromkeys(zeros, "N/A (no PMA)"))
    write_port(root, "mlx4_1", counters={**zeros, "port_xmit_data": 2**32 - 1})
    write_port(root, "mlx5_0", counters=zeros)
    write_port(root, "mlx5_1", "Ethernet", counters=zeros)
    for name, text in ("sys/class/net/ib0/type", "32\n"), ("proc/net/dev", "ib0:" + " 0" * 16):
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
    raise_counters = "; ".join(f"echo {value} > new && mv new root/{path}" for path, value in [
        ("sys/class/infiniband/mlx4_1/ports/1/counters/port_rcv_data", 1),
        ("sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data", 1000),
        ("sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error", 7),
        ("sys/class/infiniband/mlx5_1/ports/1/counters/port_rcv_data", 25),
        ("proc/net/dev", "ib0:" + " 9" * 16)])
    job, recording = sonde.start(["sh", "-c", "until [ -e done ]; do sleep 0.05; done"],
                                 "--system-root", root, "--interval", "0.05")
    with job:
        recording.await_report(lambda report: report["health"], "a sample")
        sonde.execute(["sh", "-c", raise_counters]).expect()
        (sonde.directory / "done").touch()
        job.wait().expect()
    (node,) = recording.report["health"]["nodes"]
    assert {device["name"]: (device["bytes_read"], device["bytes_written"], device["errors"])
            for device in node["devices"]} == {
        "mlx4_1:1": (4, None, 0), "mlx5_0:1": (0, 4000, 7), "mlx5_1:1": (100, 0, 0)}
    assert any("saturated" in gap["why"] for gap in recording.report["not_measured"])


@pytest.mark.parametrize("layer, device, message", [
    (None, False, "no InfiniBand adapter"), ("Ethernet", False, "RoCE"),
    ("InfiniBand", False, "ib_umad"), ("InfiniBand", True, "no permission")])
def test_what_is_missing_is_named(sonde, layer, device, message):
    """The real libraries, in a namespace whose /sys/class and /dev are made up."""
    if sonde.execute(["unshare", "-Urm", "unshare", "-U", "true"]).status:
        pytest.skip("missing privilege: user namespaces")
    root = sonde.directory
    (root / "sys/class/infiniband_mad/umad0").mkdir(parents=True)
    (root / "dev/infiniband").mkdir(parents=True)
    if layer:
        write_port(root, "mlx5_0", layer)
        for name, value in {"abi_version": 5, "umad0/ibdev": "mlx5_0", "umad0/port": 1}.items():
            (root / "sys/class/infiniband_mad" / name).write_text(f"{value}\n")
    if device:
        (root / "dev/infiniband/umad0").touch(mode=0)
    script = 'mount --bind sys/class /sys/class && mount --bind dev /dev && exec unshare -U "$@"'
    result = sonde.execute(["unshare", "-Urm", "sh", "-c", script, "sh", sonde.path, "fabric",
                            "counters"]).expect(1)
    assert message in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("arguments, message", [
    (["discovery"], "did you mean discover?"), (["route", "a"], "FROM and TO"),
    (["counters", "--from", "f"], "--from is not for"),
    (["route", "a", "b", "--from", "f"], "--tables"),
    (["watch", "--subnet", "a\r\nb"], "--subnet takes"),
    (["discover", "--device", "../x"], "--device")])
def test_wrong_usage(sonde, arguments, message):
    assert message in sonde("fabric", *arguments).expect(2).stderr
