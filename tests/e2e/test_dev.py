"""The parts of ./dev whose faults would go unseen: the layer check and the benchmarks' figures."""

import sys

import pytest
from support import ROOT, run


def check_layers(folder, includes):
    for name, included in includes.items():
        for path in (folder / name, folder / included):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        (folder / name).write_text(f'#include "{included}"\n')
    return run([sys.executable, ROOT / "scripts/lint/layers.py", folder])


def test_layers_allow_includes_toward_base(tmp_path):
    check_layers(tmp_path, {"cli/a.c": "report/b.h", "report/b.h": "base/c.h"}).expect()


@pytest.mark.parametrize("includes, fault", [
    ({"base/a.c": "record/b.h"}, "a.c:1: base/ may not include record/"),
    ({"probe/mpi/a.c": "agent/b.h"}, "probe/ may not include agent/"),
    ({"agent/a.h": "store/b.h", "store/b.h": "agent/a.h"}, "cycle"),
])
def test_layers_name_the_fault(tmp_path, includes, fault):
    assert fault in check_layers(tmp_path, includes).expect(1).stderr


@pytest.mark.parametrize("count, expected", [
    (1, (1, 1, 1)), (8, (4.5, 1, 8)), (9, (5, 2, 8)), (21, (11, 6, 16)), (100, (50.5, 40, 61)),
])
def test_median_interval_has_the_sign_tests_ranks(monkeypatch, count, expected):
    monkeypatch.syspath_prepend(ROOT / "bench")
    from harness import Estimate, estimate

    assert estimate(range(count, 0, -1)) == Estimate(*expected)


def test_a_round_in_which_the_peer_crashes_is_repeated_whole(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import fabric
    import harness

    peer = tmp_path / "peer"
    peer.write_text('#!/bin/sh\n[ -e "$0.ran" ] || { touch "$0.ran"; kill -KILL $$; }\n')
    peer.chmod(0o755)
    monkeypatch.setattr(fabric.ibsim, "tool", lambda name: peer)
    ours = iter(range(9))
    variants = {"ours": lambda: next(ours), "theirs": lambda: fabric.peer_seconds({})}
    samples = harness.interleave(variants, 2, warm_up=False)
    assert samples["ours"] == [1, 2] and len(samples["theirs"]) == 2
    assert "ibqueryerrors itself crashed" in capsys.readouterr().out

    peer.write_text("#!/bin/sh\nkill -KILL $$\n")
    with pytest.raises(harness.BenchError, match="crashed"):
        harness.interleave(variants, 1)


def test_unknown_target_lists_the_known_ones():
    result = run([ROOT / "dev", "tset"]).expect(2)
    assert 'no target "tset"' in result.stderr
    assert "test-conda" in result.stderr


def test_the_fuzz_targets_name_files_that_exist():
    lines = (ROOT / "tests/fuzz/parsers.txt").read_text().splitlines()
    patterns = " ".join(line.split(None, 1)[1] for line in lines if not line.startswith("#"))
    listed = run(["bash", "-c", f"ls {patterns}"], cwd=ROOT / "src").expect()
    assert "record/frame.c" in listed.stdout
