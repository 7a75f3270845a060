"""`sonde calibrate`: its fit, on made-up timings; and its running, on real MPI."""

import json
import shlex

import pytest
from pytest import approx
from support.machines import GPU, parts, synthetic_run
from support.mpi import COMPILER_ENVIRONMENT, OPENMPI

SIZES = [8 << power for power in range(20)]


def timings(link):
    """1 us and 2 GB/s, but 5 us and 8 GB/s from 16 kB; four ranks get twice one rank's rate."""
    def sample(test, ranks, messages, size, share=1):
        latency, rate = (1e-6, 2e9) if size < 16384 else (5e-6, 8e9)
        return {"test": test, "link": link, "ranks": ranks, "messages": messages, "bytes": size,
                "seconds": latency + share * messages * size / rate}

    samples = [sample(*series, size, share) for *series, share in [
        ("one_way", 2, 1, 1), ("exchange", 2, 1, 1), ("exchange", 2, 26, 1), ("crowd", 8, 4, 2)]
        for size in SIZES]
    return {"library": "made up", "ranks": 8, "nodes": 2, "ranks_per_node": 4, "samples": samples}


def calibrate(sonde, part, document):
    (sonde.directory / "timings.json").write_text(json.dumps(document))
    sonde("calibrate", part, "--timings", "timings.json", "-o", "m.json").expect()
    return json.loads((sonde.directory / "m.json").read_text())


def test_the_fit_finds_protocol_steps_and_the_injection_limit(sonde):
    link = calibrate(sonde, "network", timings("off_node"))["network"]["off_node"]
    assert [list(step.values()) for step in link["one_way"]["steps"]] == [
        approx([0, 1e-6, 2e9]), approx([16384, 5e-6, 8e9])]
    assert link["injection"]["steps"][-1]["bytes_per_second"] == approx(16e9)
    assert link["halo_fit"]["samples"] == 60 and link["halo_fit"]["max_error"] < 0.01


def test_a_collective_is_corrected_by_what_it_took(sonde):
    document = timings("on_node")
    document["samples"] += timings("off_node")["samples"]
    arguments = [synthetic_run(sonde), "--machine", "m.json", "--ranks", "8", "--per-node", "4"]
    calibrate(sonde, "network", document)
    plain = parts(sonde, *arguments)["collectives"]
    document["samples"].append({"test": "allreduce", "link": "", "ranks": 8, "messages": 1,
                                "bytes": 8, "seconds": 9e-6})
    [size] = calibrate(sonde, "network", document)["network"]["collectives"]["allreduce"]["sizes"]
    assert (size["algorithm"], size["model_seconds"]) == (
        "recursive-doubling", approx(3e-6, rel=0.02))
    assert parts(sonde, *arguments)["collectives"] - plain == approx(100 * 6e-6, rel=0.02)


def test_each_calibration_keeps_what_the_others_measured(sonde):
    calibrate(sonde, "network", timings("off_node"))
    calibrate(sonde, "gpu", GPU)
    machine = calibrate(sonde, "network", timings("on_node"))
    assert machine["schema"] == 1 and machine["gpu"] == GPU
    assert machine["network"]["on_node"] and machine["network"]["off_node"]


def test_a_later_calibration_of_one_node_keeps_the_collectives_between_two(sonde):
    def with_allreduce(link, seconds):
        document = timings(link)
        document["samples"].append({"test": "allreduce", "link": "", "ranks": 8, "messages": 1,
                                    "bytes": 8, "seconds": seconds})
        return calibrate(sonde, "network", document)["network"]["collectives"]

    assert with_allreduce("off_node", 9e-6) == with_allreduce("on_node", 1e-6)


def test_noise_cannot_make_further_messages_free(sonde):
    document = timings("off_node")
    for sample in document["samples"]:
        if (sample["test"], sample["messages"]) == ("exchange", 1) and sample["bytes"] > 1e5:
            sample["seconds"] *= 26
    link = calibrate(sonde, "network", document)["network"]["off_node"]
    assert link["further_message"]["steps"][-1]["bytes_per_second"] == approx(8e9, rel=0.15)


def test_a_message_that_is_quicker_alone_than_among_many_is_no_poor_fit(sonde):
    document = timings("on_node")
    document["samples"] = [sample for sample in document["samples"] if sample["test"] != "crowd"]
    for sample in document["samples"]:
        sample["seconds"] *= 4 if sample["messages"] > 1 else 1
    link = calibrate(sonde, "network", document)["network"]["on_node"]
    assert link["halo_fit"]["max_error"] < 0.01
    pair = [synthetic_run(sonde, "--ranks", "2"), "--machine", "m.json", "--ranks", "2"]
    [sent] = {size / count for size, count in sonde.open(pair[0]).matrix.values()}
    count = sonde.open(pair[0]).matrix[0, 1][1]
    assert parts(sonde, *pair)["halo"] == approx(count * (5e-6 + sent / 8e9), rel=0.01)


def test_a_calibration_that_was_short_of_cpus_says_so_first_and_so_do_its_predictions(sonde):
    calibrate(sonde, "network", timings("on_node"))
    document = timings("off_node")
    for sample in document["samples"]:
        sample["cpu_wait"] = 0.5 if sample["test"] == "crowd" else 0
    assert calibrate(sonde, "network", document)["network"]["off_node"]["cpu_wait"] == 0.5
    said = sonde("calibrate", "network", "--timings", "timings.json").expect().stderr
    assert said.startswith("The calibration between nodes is spoilt")
    options = ["predict", synthetic_run(sonde, "--ranks", "8"), "--machine", "m.json", "--ranks"]
    assert sonde(*options, "64").expect().stdout.startswith(
        "Do not rely on this prediction\n  - The calibration between nodes is spoilt")
    assert sonde(*options, "8").expect().stdout.startswith("Weak scaling")


def test_one_node_is_measured_and_the_rest_said_not_to_be(sonde, mpi):
    compiler = shlex.join([str(mpi.tool("mpicc")), *["-mpi-abi"] * mpi.has("abi"),
                           f"-Wl,-rpath,{mpi.prefix / 'lib'}"])
    result = sonde("calibrate", "network", "--quick", "-o", "m.json", "--compiler", compiler, "--",
                   *mpi.launch(2), env=COMPILER_ENVIRONMENT).expect()
    network = json.loads((sonde.directory / "m.json").read_text())["network"]
    assert network["off_node"] is None and "Between nodes: not measured" in result.stderr
    assert network["on_node"]["one_way"]["fit"]["samples"] >= 4 and len(network["collectives"]) == 6
    assert 0 <= network["on_node"]["cpu_wait"] <= 1
    assert not result.stdout and [path.name for path in sonde.directory.iterdir()] == ["m.json"]


def test_two_hosts_give_a_file_that_predicts(sonde, cluster):
    sonde.execute(cluster.on("node1", sonde.path, "calibrate", "network", "--quick", "-o", "m.json",
                             "--compiler", OPENMPI.tool("mpicc"), "--",
                             *cluster.openmpi(slots=2))).expect()
    network = json.loads((sonde.directory / "m.json").read_text())["network"]
    assert (network["nodes"], network["ranks_per_node"]) == (2, 2)
    assert network["on_node"]["senders"] == network["off_node"]["senders"] == 2
    assert network["off_node"]["injection"]["steps"]
    assert parts(sonde, synthetic_run(sonde), "--machine", "m.json", "--ranks", "512")["halo"] > 0


def test_the_gpus_driver_with_a_stand_in_for_nvcc(sonde):
    """The stand-in builds a program that prints made-up speeds under the benchmark's own keys."""
    source = sonde("calibrate", "gpu", "--source").expect().stdout.strip()
    with open(source) as file:
        text = file.read()
    assert all(f'"{key}"' in text for key in GPU.keys() - {"name"})
    (sonde.directory / "speeds").write_text(json.dumps(GPU))
    (sonde.directory / "nvcc").write_text(
        f'[ "$2" = {shlex.quote(source)} ] && echo "cat speeds" >"$4" && chmod +x "$4"\n')
    result = sonde("calibrate", "gpu", env={"NVCC": "sh nvcc"}).expect()
    assert json.loads(result.stdout) == {"schema": 1, "gpu": GPU} and "800 GB/s" in result.stderr


@pytest.mark.parametrize("arguments, status, cause", [
    (["disk"], 2, '"network" or "gpu"'),
    (["gpu", "--compiler", "no-such-compiler"], 1, "--compiler"),
    (["network", "--compiler", "false"], 1, "building the benchmark failed"),
    (["network", "--compiler", "true", "--", "no-such-launcher"], 1, "launcher was not found"),
    (["network", "--compiler", "true", "--", "true"], 1, "left no results"),
    (["network", "--timings", "m.json"], 1, "not the network benchmark's"),
    (["gpu", "--timings", "m.json"], 1, "fp32_per_second"),
], ids=range(7))
def test_a_failure_names_its_cause_and_changes_nothing(sonde, arguments, status, cause):
    path = sonde.directory / "m.json"
    path.write_text(json.dumps({"gpu": GPU}))
    assert cause in sonde("calibrate", "-o", path, *arguments).expect(status).stderr
    assert list(sonde.directory.iterdir()) == [path]
    assert json.loads(path.read_text()) == {"gpu": GPU}


def test_another_kind_of_file_is_not_replaced(sonde):
    (sonde.directory / "notes.json").write_text('{"mine": 1}')
    assert "left as it is" in sonde("calibrate", "network", "-o", "notes.json").expect(1).stderr
    assert (sonde.directory / "notes.json").read_text() == '{"mine": 1}'
