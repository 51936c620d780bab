"""The disk cache of kernels, tried on one tiny kernel in processes of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from samples import write

TINY = """
from rosenblatt.engine.jit import kernel
from far import constants
from far.parts import doubled

@kernel
def tiny(x):
    return doubled(x) + constants.OFFSET
"""
PARTS = """
from rosenblatt.engine.jit import part

@part
def doubled(x):
    return 2 * x
"""
RUN = """
from rosenblatt.display.progress import announce_compiling
from rosenblatt.wording.words import Words
from near.tiny import tiny
announce_compiling(Words("en"))
print(tiny(10))
"""
# Root may write anywhere, so this refuses as a read-only file system does.
READ_ONLY = """
import os, sys
def refuse(event, args):
    if event == "os.mkdir" or event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""
# While the first process is about to rename a file into place, a second one does all its work.
RACE = """
import os, subprocess, sys
from near.tiny import tiny
rename = os.replace
def replace(*paths):
    os.replace = rename
    subprocess.run([sys.executable, "-c", "from near.tiny import tiny; tiny(0.25)"], check=True)
    rename(*paths)
    os.replace = lambda draft, target: os.remove(draft)  # the other's data comes last, if they share a name
os.replace = replace
tiny(10)
"""


@pytest.fixture(autouse=True)
def sources(monkeypatch):
    for folder in ("near", "far"):
        os.mkdir(folder)
    write("near/tiny.py", TINY)
    write("far/parts.py", PARTS)
    write("far/constants.py", "OFFSET = 1\n")
    for name in ("NUMBA_CACHE_LOCATOR_CLASSES", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("home"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


def run(program=RUN):
    """Return what a program prints, and what it says about compiling."""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize("folder", ["", "kernels"])
def test_a_read_only_install_uses_its_warm_cache(folder, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", folder)
    answer, said = run()
    assert answer == "21" and "the first time only" in said
    assert run(READ_ONLY + RUN) == ("21", "")


def test_a_cold_read_only_install_does_not_promise_that_it_compiles_once():
    answer, said = run(READ_ONLY + RUN)
    assert answer == "21" and "rosenblatt compile" in said and "first time" not in said


def test_two_processes_that_compile_at_once_both_leave_sound_kernels():
    run(RACE)
    assert run(RUN + "print(tiny(0.25))") == ("21\n1.5", "")


def test_a_damaged_file_is_compiled_anew():
    run()
    for path in Path("near/__pycache__").iterdir():
        path.write_bytes(path.read_bytes()[:50])
    assert run()[0] == "21"
    assert run() == ("21", "")


def test_an_edit_to_a_part_or_a_constant_in_another_folder_is_compiled_anew():
    assert run()[0] == "21"
    write("far/parts.py", PARTS.replace("2 * x", "3 * x"))
    assert run()[0] == "31"
    write("far/constants.py", "OFFSET = 5\n")
    assert run()[0] == "35"


def test_a_numba_without_the_private_parts_only_costs_time():
    without = """
import numba.core.caching, numba.core.compiler, numba.core.runtime, numba.core.options, numba.core.datamodel
import numba.core.registry
numba.core.registry.cpu_target.target_context.refresh()
del numba.core.caching.FunctionCache, numba.core.compiler.CompileResult._rebuild
del numba.core.options.DefaultOptions._nrt, numba.core.datamodel.DataModelManager
import rosenblatt.engine.network.product
"""
    assert run(without + RUN)[0] == "21"
