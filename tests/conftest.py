import hashlib
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

# Numba notices an edit to a kernel's own file, but not to a part that it takes from another. So the
# cache is named after all compiled source. Kernels run with bounds checks, which users' runs do without.
_sources = [path.read_bytes() for path in sorted((ROOT / "src").rglob("*.py"))]
_compiled = [text for text in _sources if b"numba" in text or b"engine.jit" in text]
_digest = hashlib.sha256(b"".join(_compiled)).hexdigest()[:12]
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".cache" / f"numba-{_digest}"))
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.update(MPLBACKEND="Agg", LANGUAGE="en", COLUMNS="120")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
