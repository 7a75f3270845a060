"""Machine files with round figures, and predictions on them."""

import json

from .paths import BUILD, ROOT

# Its network is SMPI's simulation and its GPU a real H100. Every later release must read it.
FIRST_RELEASE = ROOT / "tests" / "data" / "machines" / "release-0.1.json"

GPU = {"name": "Made up", "fp32_per_second": 1e13, "fp64_per_second": 5e12,
       "integer_multiply_add_per_second": 1e13, "integer_add_per_second": 1e13,
       "load_store_per_second": 4e12, "dram_bytes_per_second": 8e11, "l2_bytes_per_second": 3e12,
       "empty_kernel_seconds": 2e-6, "launch_seconds": 4e-6, "to_device_bytes_per_second": 1e10,
       "to_host_bytes_per_second": 1e10, "copy_latency_seconds": 5e-6}

ON, OFF = 1e-6, 10e-6  # latencies
BYTE = 1e-9  # on both links


def link(latency, rate=1 / BYTE):
    return {"one_way": {"steps": [
        {"from_bytes": 0, "latency_seconds": latency, "bytes_per_second": rate}]}}


def machine(sonde, gpu=None, **links):
    path = sonde.new_folder().with_suffix(".json")
    network = {"on_node": link(ON), "off_node": link(OFF), **links}
    path.write_text(json.dumps({"schema": 1, "network": network, "gpu": gpu}))
    return path


def predict(sonde, *arguments):
    """On the usual machine, unless the arguments name another."""
    usual = [] if "--machine" in arguments else ["--machine", machine(sonde)]
    return sonde.json("predict", *arguments, *usual, "--format", "json")


def parts(sonde, *arguments):
    """The components at the one size that the arguments ask for."""
    [row] = predict(sonde, *arguments)["predictions"]
    return row["components"]


def synthetic_run(sonde, *options):
    folder = sonde.new_folder()
    sonde.execute([BUILD / "tools" / "sonde-synth", "--jitter", "0", *options, folder]).expect()
    return folder
