"""The halo example solves its equation, and Sonde finds what was planted in it."""

import math
import re

import pytest
from support import OPENMPI, ROOT, run


@pytest.fixture(scope="module")
def halo(tmp_path_factory):
    program = tmp_path_factory.mktemp("halo") / "halo"
    sources = sorted((ROOT / "examples" / "halo").glob("*.c"))
    run([OPENMPI.tool("mpicc"), "-O2", "-g", *sources, "-o", program, "-lm"]).expect()
    return program


@pytest.mark.parametrize("ranks, options, intervals", [
    (1, [], 12),
    (3, ["--grid", "1,1,3", "--imbalance", "150"], 12),
    (8, ["--periodic"], 11),
])
def test_error_is_the_discretisations_on_any_grid_of_ranks(halo, ranks, options, intervals):
    job = OPENMPI.launch(ranks, halo, "--size", "11", "--steps", "150", *options)
    error = float(re.search(r"error (\S+)", run(job).expect().stdout)[1])

    # The sine is an eigenvector of the discrete operator, so the exact error is known.
    angle = math.pi / intervals
    peak = max(abs(math.sin(2 * angle * i)) for i in range(intervals)) ** 3
    assert error == pytest.approx(peak * ((angle / math.sin(angle)) ** 2 - 1), rel=1e-5)


@pytest.mark.parametrize("options, cause", [
    (["--size", "8,8"], "--size is unknown or lacks a valid value"),
    (["--grid", "2,0,0"], "--grid does not fit"),
    (["--slow-rank", "1"], "--slow-rank is not a rank"),
])
def test_wrong_options_are_named(halo, options, cause):
    assert cause in run(OPENMPI.launch(1, halo, *options)).expect(2).stderr


def test_recording_shows_the_faces_and_the_slow_rank(halo, sonde):
    recording = sonde.record(OPENMPI.launch(2, halo, "--size", "32", "--steps", "20",
                                            "--imbalance", "20000"))
    faces = (20 * 32 * 32 * 8, 20)
    assert recording.matrix == {(0, 1): faces, (1, 0): faces}
    assert recording.calls["MPI_Allreduce"]["sync_seconds"]["max_rank"] == 0
    assert recording.report["pattern"]["meaning"].startswith("Too few pairs exchange messages")
