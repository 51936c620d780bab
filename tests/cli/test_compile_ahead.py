"""The second process that compiles during a first ``train``."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from numba.core import event
from samples import customers, write_csv

from rosenblatt.cli import compile_ahead


@pytest.fixture
def started(monkeypatch):
    """The processes started in a first run on two cores. Each only sleeps."""
    processes = []
    popen = subprocess.Popen

    def start(command, **streams):
        processes.append(popen([sys.executable, "-c", "import time; time.sleep(60)"], **streams))
        return processes[-1]

    unused_kernel = SimpleNamespace(signatures=[], stats=SimpleNamespace(cache_path="kernels"))
    monkeypatch.setattr(compile_ahead, "encode_rows", unused_kernel)
    monkeypatch.setattr(compile_ahead, "usable_cores", lambda: 2)
    monkeypatch.setattr(subprocess, "Popen", start)
    return processes


def compile_something():
    with event.trigger_event("numba:compile", data={"dispatcher": compile_ahead.encode_rows}):
        pass


def test_one_process_starts_and_ends_with_the_run_even_after_ctrl_c(started):
    with pytest.raises(KeyboardInterrupt), compile_ahead.compiling_ahead("auto"):
        assert not started
        compile_something()
        compile_something()
        (process,) = started
        assert process.poll() is None
        raise KeyboardInterrupt
    assert process.returncode not in (None, 0)
    compile_something()
    assert len(started) == 1


@pytest.mark.parametrize("cause", ["one core", "no cache", "not a first run"])
def test_none_starts_where_it_could_not_help(started, monkeypatch, cause):
    if cause == "one core":
        monkeypatch.setattr(compile_ahead, "usable_cores", lambda: 1)
    elif cause == "no cache":
        compile_ahead.encode_rows.stats.cache_path = None
    else:
        compile_ahead.encode_rows.signatures.append("loaded")
    with compile_ahead.compiling_ahead("auto"):
        compile_something()
    assert not started


def test_it_compiles_ahead_the_very_kernels_that_train_needs(monkeypatch):
    def kernels(folder, *arguments):
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path(folder).absolute()))
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
        return {path.name for path in Path(folder).rglob("*.kernel")}

    monkeypatch.delenv("NUMBA_CACHE_LOCATOR_CLASSES", raising=False)
    write_csv("t", customers())
    needed = kernels("needed", "-c", "import rosenblatt; rosenblatt.train('t', algorithm='auto')")
    for algorithm, costliest in (("auto", "descend"), ("None", "score_rows")):
        ahead = kernels(algorithm, "-m", compile_ahead.__name__, algorithm)
        assert ahead <= needed
        assert any(name.startswith(costliest) for name in ahead)
