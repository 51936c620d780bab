"""``rosenblatt compile``."""

import os
import re
import subprocess
import sys
from pathlib import Path

from samples import customers, noisy, write_csv, write_libsvm

import rosenblatt
from rosenblatt.engine.caching.store import KernelCache
from rosenblatt.engine.scoring import score_rows


def test_it_refuses_if_nothing_can_be_stored(cli, monkeypatch):
    assert isinstance(score_rows._cache, KernelCache)
    monkeypatch.setattr(score_rows._cache, "cache_path", None)
    assert "cannot be stored" in cli.refusal("compile")


def test_after_compile_nothing_is_compiled(monkeypatch):
    def said(line):
        command = [sys.executable, "-m", "rosenblatt", *line.split()]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    monkeypatch.delenv("NUMBA_CACHE_LOCATOR_CLASSES", raising=False)
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.path.abspath("kernels"))
    assert "Compiled" in said("compile")
    sources = [path.read_text("utf-8") for path in Path(rosenblatt.__file__).parent.rglob("*.py")]
    kernels = set(re.findall(r"^@kernel\ndef (\w+)", "\n".join(sources), re.M))
    stored = {path.name.partition("-")[0] for path in Path("kernels").rglob("*.kernel")}
    assert len(kernels) > 50 and kernels - stored == set()

    write_csv("t", customers())
    write_libsvm("rows.svm", *noisy(60, 5))
    for data in ("t", "t --algorithm auto", "iris --algorithm kernel", "diabetes", "rows.svm"):
        assert "Compiling" not in said(f"train {data} -o m"), data
        assert "Compiling" not in said(f"predict m {data.split()[0]}"), data
