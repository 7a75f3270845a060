"""An installed tree that has been moved, used as an ordinary user."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from support import BUILD, OPENMPI, ROOT, Sonde, run
from support.server import Server
from testbed.ibsim import Simulator, fat_tree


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


def test_the_server_serves_its_pages(prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(Sonde, "path", prefix / "bin/sonde")
    with Server(tmp_path / "data") as server:
        assert os.readlink(f"/proc/{server.job.pid}/exe") == f"{prefix}/libexec/sonde/sonde-server"
        assert server.request("GET", "/app.js").expect().body


def test_the_poller_finds_a_simulated_fabric(prefix):
    with Simulator(fat_tree(4, per_leaf=2, spines=1), manager=False) as fabric:
        found = run([prefix / "bin/sonde", "fabric", "discover", "--format", "json"],
                    env=fabric.env(), cwd=prefix.parent).expect()
    assert len(json.loads(found.stdout)["hosts"]) == 4


@pytest.mark.parametrize("arguments, package", [
    (["serve", "--listen", "127.0.0.1:0"], "libevent-dev"),
    (["access", "token", "ada"], "libevent-dev"), (["fabric", "discover"], "libibnetdisc-dev")])
def test_a_part_that_was_not_built_names_its_packages(tmp_path, arguments, package):
    (tmp_path / "bin").mkdir()
    alone = shutil.copy(Sonde.path, tmp_path / "bin")
    assert package in run([alone, *arguments], env={"HOME": tmp_path}).expect(1).stderr


def test_doctor_the_recipe_and_the_manual_know_every_optional_library():
    cache = (BUILD / "CMakeCache.txt").read_text()
    options = dict(re.findall(r"^SONDE_HAVE_(\w+):INTERNAL=(.*)", cache, re.M))
    assert options["SCOTCH"] == "1"
    answer = json.loads(run([Sonde.path, "doctor", "--format", "json"]).stdout)
    [check] = [check for check in answer["checks"] if check["name"] == "libraries"]
    assert check["status"] == "ok" and "Scotch" in check["found"]
    assert len(check["found"].split(", ")) == len(options)

    recipe = (ROOT / "packaging/spack/package.py").read_text()
    variants = re.findall(r'^    "(\w+)": \("(\w+)"', recipe, re.M)
    assert {option for _, option in variants} == set(options)
    manual = (ROOT / "docs/install.md").read_text()
    for variant, option in variants:
        assert f"| `{option}` | `{variant}` |" in manual


def test_every_command_has_examples_and_a_clean_manual_page(prefix):
    assert {"run", "report", "pattern", "place", "predict"} <= set(commands())
    for name in commands():
        assert f"sonde {name}" in run([Sonde.path, name, "--help"]).stdout.split("Examples:")[1]
        page = run(["groff", "-man", "-Tascii", "-ww", "-P-cbou",
                    prefix / f"share/man/man1/sonde-{name}.1"]).expect()
        assert page.stderr == ""
        assert "EXAMPLES" in page.stdout and f"sonde {name}" in page.stdout


def complete(prefix, typed):
    script = ('. "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sonde; '
              'echo "${COMPREPLY[*]}"')
    completions = prefix / "share/bash-completion/completions/sonde"
    return run(["bash", "-c", script, "-", completions, typed]).expect().stdout.strip()


def test_every_command_and_its_options_complete(prefix):
    for name in commands():
        assert name in complete(prefix, f"sonde {name[:3]}").split()
        described = re.findall(r"^ +(?:-\w, )?(--[a-z][\w-]*)(?: \S+)?(?:  |$)",
                               run([Sonde.path, name, "--help"]).stdout, re.M)
        assert described and set(described) <= set(complete(prefix, f"sonde {name} --").split())


@pytest.mark.parametrize("typed, offered", [
    ("sonde rep", "report"), ("sonde help pat", "pattern"), ("sonde run --interv", "--interval"),
    ("sonde run --sync b", "barrier"), ("sonde run -- ls --interv", ""),
    ("sonde report run --format h", "html"), ("sonde fabric di", "discover"),
    ("sonde calibrate g", "gpu"), ("sonde --v", "--version")])
def test_completion(prefix, typed, offered):
    assert complete(prefix, typed) == offered


def test_the_module_file_finds_the_moved_tree(prefix):
    script = '. /usr/share/modules/init/bash; module use "$1"; module load sonde; command -v sonde'
    found = run(["bash", "-c", script, "-", prefix / "share/modulefiles"]).expect().stdout
    assert found.strip() == str(prefix / "bin/sonde")


@pytest.mark.parametrize("before, after", [(None, "unset"), ("/site/man:", "{}:/site/man:")])
def test_the_module_file_hides_no_manual_page(prefix, before, after):
    script = 'eval "$(modulecmd bash load "$1"/*)"; echo "${MANPATH-unset}"'
    found = run(["bash", "-c", script, "-", prefix / "share/modulefiles/sonde"],
                env={"MANPATH": before}).expect()
    assert found.stdout.strip() == after.format(prefix / "share/man") and not found.stderr
