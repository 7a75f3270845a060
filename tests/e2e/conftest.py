"""Fixtures of the end-to-end tests. Run them with Debian's /usr/bin/python3 -m pytest.

A test that takes `mpi` runs once for each MPI library; @pytest.mark.mpi_with("fortran") keeps to
the libraries with those features (see support.Mpi).
"""

import pytest

pytest.register_assert_rewrite("support")

from support import SHARED, Sonde, available_mpis  # noqa: E402
from support.programs import end_strays  # noqa: E402
from support.browser import Browser  # noqa: E402
from support.server import Server  # noqa: E402
from testbed.fixtures import cluster, new_cluster, slurm  # noqa: E402,F401


def pytest_configure(config):
    config.addinivalue_line("markers", "mpi_with(*features): only the MPIs that have them all")


def pytest_generate_tests(metafunc):
    if "mpi" in metafunc.fixturenames:
        markers = metafunc.definition.iter_markers("mpi_with")
        features = [feature for marker in markers for feature in marker.args]
        metafunc.parametrize("mpi", [mpi for mpi in available_mpis() if mpi.has(*features)],
                             ids=str)


@pytest.fixture(scope="module", autouse=True)
def no_stray_ranks(tmp_path_factory):
    """After an abort, a launcher may exit and leave some of its ranks spinning for ever."""
    yield
    end_strays(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def new_sonde(tmp_path_factory):
    """Makes a Sonde with a folder of its own, for fixtures that outlive one test."""
    return lambda: _built_sonde(tmp_path_factory.mktemp("sonde"))


@pytest.fixture
def sonde(tmp_path):
    """The command under test, working in the test's temporary folder."""
    return _built_sonde(tmp_path)


@pytest.fixture(scope="session")
def recorded(new_sonde):
    """Sonde.compare, done once for each command, for tests that read the same run."""
    recordings = {}

    def record(command, *flags):
        key = repr((command, flags))
        if key not in recordings:
            recordings[key] = new_sonde().compare(command, *flags)
        return recordings[key]

    return record


@pytest.fixture
def server(tmp_path):
    """A `sonde serve` of the test's own, on SQLite."""
    with Server(tmp_path / "server") as running:
        yield running


@pytest.fixture(scope="session")
def shared():
    """The folder of public sample files beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("../shared, the folder of public sample files, is absent")
    return SHARED


@pytest.fixture(scope="session")
def browser():
    """One Chromium for all tests."""
    shared_browser = Browser()
    yield shared_browser
    shared_browser.close()


@pytest.fixture
def visit(browser):
    """Opens a URL. The test fails if the page logs an error or requests anything from elsewhere."""
    pages = []

    def open_page(url, **options):
        pages.append(browser.open(url, **options))
        return pages[-1]

    yield open_page
    faults = [fault for page in pages for fault in page.faults()]
    for page in pages:
        page.close()
    assert not faults


def _built_sonde(directory):
    assert Sonde.path.exists(), f"{Sonde.path} is missing: run ./dev build"
    return Sonde(directory)
