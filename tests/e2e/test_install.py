"""An installed tree that has been moved, used as an ordinary user."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support import BUILD, OPENMPI, Sonde, run


@pytest.fixture(scope="module")
def prefix():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        run(["cmake", "--install", BUILD, "--prefix", folder / "first"]).expect()
        yield (folder / "first").rename(folder / "moved")


def commands():
    overview = run([Sonde.path, "help"]).expect().stdout
    return re.findall(r"^  ([a-z-]+)  ", overview.split("Commands:")[1], re.M)


def test_the_main_job_runs(prefix):
    home = prefix.parent / "home"
    home.mkdir()
    home.chmod(0o777)
    ring = shutil.copy(OPENMPI.compile("ring.c"), home)
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.geteuid() == 0)

    def sonde(*arguments):
        return run([*user, prefix / "bin/sonde", *arguments], cwd=home, env={"HOME": home}).expect()

    sonde("run", "-o", "ring.run", "--", *OPENMPI.launch(2, ring))
    report = json.loads(sonde("report", "ring.run", "--format", "json").stdout)
    assert (report["ranks"], report["complete"]) == (2, True)
    assert sonde("report", "ring.run", "--format", "html").stdout.lower().startswith("<!doctype")
    assert json.loads((prefix / "share/sonde/grafana.json").read_text())["panels"]


@pytest.mark.parametrize("part", ["network", "gpu"])
def test_the_benchmarks_sources_move_with_it(prefix, part):
    source = run([prefix / "bin/sonde", "calibrate", part, "--source"]).expect().stdout
    assert source.startswith(f"{prefix}/share/sonde/calibrate/{part}.")


def test_every_command_has_examples_and_a_clean_manual_page(prefix):
    assert {"run", "report", "pattern", "place", "predict"} <= set(commands())
    for name in commands():
        assert f"sonde {name}" in run([Sonde.path, name, "--help"]).stdout.split("Examples:")[1]
        page = run(["groff", "-man", "-Tascii", "-ww", "-P-cbou",
                    prefix / f"share/man/man1/sonde-{name}.1"]).expect()
        assert page.stderr == ""
        assert "EXAMPLES" in page.stdout and f"sonde {name}" in page.stdout


@pytest.mark.parametrize("typed, offered", [
    ("sonde rep", "report"), ("sonde help pat", "pattern"), ("sonde run --interv", "--interval"),
    ("sonde run --sync b", "barrier"), ("sonde run -- ls --interv", "")])
def test_completion(prefix, typed, offered):
    script = ('. "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sonde; '
              'echo "${COMPREPLY[*]}"')
    completions = prefix / "share/bash-completion/completions/sonde"
    assert run(["bash", "-c", script, "-", completions, typed]).expect().stdout.strip() == offered


def test_the_module_file_finds_the_moved_tree(prefix):
    script = '. /usr/share/modules/init/bash; module use "$1"; module load sonde; command -v sonde'
    found = run(["bash", "-c", script, "-", prefix / "share/modulefiles"]).expect().stdout
    assert found.strip() == str(prefix / "bin/sonde")
