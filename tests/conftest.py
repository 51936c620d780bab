import json
import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

# Kernels run with bounds checks, which users' runs do without, so they have a cache of their own.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".cache" / "numba"))
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.update(MPLBACKEND="Agg", LANGUAGE="en", COLUMNS="120")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the tests that import ONNX Runtime themselves

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    lines = (ROOT / "tests" / "slow.txt").read_text("utf-8").splitlines()
    slow = re.compile("|".join(line for line in lines if line and not line.startswith("#")))
    for item in items:
        if slow.search(item.nodeid):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("ROSENBLATT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set ROSENBLATT_DATA to the folder of public data sets")
    return folder


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Command:
    """Runs ``rosenblatt`` in this process. Arguments are one string split at spaces, and then any paths."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line, *paths, status=0):
        from rosenblatt.cli import run

        ended = run([*line.split(), *map(str, paths)])
        self.out, self.err = self._capsys.readouterr()
        assert ended == status, self.err
        return self.out

    def json(self, line, *paths):
        return json.loads(self(line, *paths, "--json"))

    def refusal(self, line, *paths):
        assert self(line, *paths, status=2) == ""
        return self.err.splitlines()[-1]


@pytest.fixture
def cli(capsys):
    return Command(capsys)


@pytest.fixture
def browser():
    """A page in headless Chromium, offline. Any script error or request fails the test."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    quiet = (
        "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync"
    )
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page, faults = (
            playwright.chromium.launch(executable_path=program, args=quiet.split()).new_page(offline=True),
            [],
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
        yield page
    assert not faults
