"""What a test may ask for that a fresh clone lacks. Each skips with its reason when absent."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

# One thread each lets pytest-xdist use the cores, and no test may download anything.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", PLENARY_OFFLINE="1")

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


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


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])), None)
    if not executable:
        pytest.skip("Chromium is not on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def explorer(browser, tmp_path_factory):
    """Opens an explorer's own markup, with a chapter's stored export, on a phone-sized page."""
    from plenary_utils.book.chapters import read_chapter

    @contextmanager
    def open_explorer(name, chapter):
        site = tmp_path_factory.mktemp("site")
        static = shutil.copytree(ROOT / "book/_static/explorers", site / "_static/explorers")
        (export,) = read_chapter(ROOT, f"notebooks/{chapter}").stored("export")
        (static / f"{name}-data.js").write_text(f"PLENARY_{name.upper()} = {json.dumps(export['data'])};", "utf-8")
        markup = re.search(r"<link.*</script>", (ROOT / f"book/explore_{name}.md").read_text("utf-8"), re.S)[0]
        (site / "book").mkdir()
        (site / "book/page.html").write_text(f'<!doctype html><meta charset="utf-8">{markup}', "utf-8")
        page, trouble = browser.new_page(viewport={"width": 390, "height": 800}), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("requestfailed", lambda request: trouble.append(request))
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request))
        page.goto((site / "book/page.html").as_uri())
        yield page
        assert not trouble

    return open_explorer
