"""The server's join for a synthetic job that is too long to read whole for every answer."""

import pytest

from support import Sonde
from support.paths import BUILD
from support.process import run
from testbed.ibsim import Simulator, fat_tree


def test_a_late_range_of_a_long_job_has_its_rates_and_says_what_weakens_them(server, tmp_path):
    run([BUILD / "tools" / "sonde-synth", "-n", 256, "--per-node", 64, "--seconds", 800,
         "--rate", 2, tmp_path / "long"]).expect()
    adapters = [f"node{host:05} mlx5_{rail}" for host in range(4) for rail in range(2)]
    with Simulator(fat_tree(adapters, per_leaf=4, spines=2)) as fabric:
        run([Sonde.path, "fabric", "watch", "--count", 1, "--timeout", 20, "--adaptive",
             "--server", server.url],
            env={**fabric.variables(), "SONDE_TOKEN": server.token}, cwd=fabric.folder).expect()
    path = f"jobs/{server.upload(tmp_path / 'long')}/fabric"
    whole = server.get(path)
    late = server.get(path, from_=whole["from"] + 600, to=whole["from"] + 700)

    def rates(answer):
        return {(link["link"], link["from"]["name"]): link["job_rate"] for link in answer["links"]}

    def codes(answer):
        return {caveat["code"] for caveat in answer["caveats"]}

    assert min(rates(whole).values()) > 0 and rates(late) == pytest.approx(rates(whole), rel=0.03)
    assert all(link["rate"] is None for link in late["links"])
    assert codes(late) - codes(whole) == {"partly-read"}
    assert {"several-rails", "adaptive-routing"} <= codes(whole)
