"""What a test may ask for that a fresh clone lacks. Each skips with its reason when absent."""

import os
from pathlib import Path

import pytest

# One thread each lets pytest-xdist use the cores, and no test may download anything.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PLENARY_OFFLINE="1")

SHARED = Path(__file__).parents[2] / "shared"


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="fail the run if any test is skipped")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--forbid-skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_configure(config):
    config.addinivalue_line("markers", "data(*names): needs these data sets from `plenary fetch`")


def pytest_runtest_setup(item):
    from plenary_utils import datasets

    for marker in item.iter_markers("data"):
        for name in marker.args:
            if not datasets.available(name):
                pytest.skip(f"the data set {name!r} is absent: run `plenary fetch`")


@pytest.fixture(scope="session")
def shared():
    """Reference material that the project may not redistribute, kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("there is no folder of reference material beside this checkout")
    return SHARED
