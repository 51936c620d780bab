"""Lanes bypass Numba's bounds checks. Here each array of a kernel lies against an unreadable page."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="fences memory in Linux's way")

FENCED = """
import ctypes, mmap, resource, warnings
import numpy as np
from numba.core.dispatcher import Dispatcher
from scipy import sparse
from rosenblatt import Adaline, AveragedPerceptron, KernelPerceptron, Perceptron, Tagger
from rosenblatt.engine import jit, lanes, rows, scoring
from rosenblatt.engine.learners import dual, gaussian, similarity, steps
from rosenblatt.tagging.perceptron import frozen, learning

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
warnings.simplefilter("ignore")
protect, PAGE, calls = ctypes.CDLL(None).mprotect, mmap.PAGESIZE, 0

def fenced(value, copies):
    if isinstance(value, tuple):
        items = [fenced(item, copies) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    if not isinstance(value, np.ndarray) or not value.size or not value.flags.forc:
        return value
    size = -(-value.nbytes // PAGE) * PAGE
    room = np.frombuffer(mmap.mmap(-1, size + 2 * PAGE), np.uint8)
    for start in (0, PAGE + size):
        assert protect(ctypes.c_void_p(room.ctypes.data + start), PAGE, 0) == 0
    start = PAGE + size - value.nbytes if AT_END else PAGE
    order = "C" if value.flags.c_contiguous else "F"
    copy = room[start : start + value.nbytes].view(value.dtype).reshape(value.shape, order=order)
    copy[...] = value
    copy.flags.writeable = value.flags.writeable
    copies.append((value, copy, value.tobytes()))
    return copy

def between_fences(kernel):
    def call(*arguments):
        global calls
        calls, copies = calls + 1, []
        result = kernel(*fenced(arguments, copies))
        for value, copy, before in copies:
            if copy.tobytes() != before:
                value[...] = copy
        return result
    return call

import sys
for module in [own for name, own in sys.modules.items() if name.startswith("rosenblatt.")]:
    for name, value in list(vars(module).items()):
        if isinstance(value, Dispatcher):
            setattr(module, name, between_fences(value))
"""

WORK = """
rng = np.random.default_rng(0)
for AT_END in (True, False):
    for width in (1, 15, 16, 17, 33):
        for classes in (2, 5, 17):
            X, y = rng.standard_normal((80, width)), np.arange(80) % classes
            shuffled = sparse.csr_array(X)[:, ::-1]
            for model in (AveragedPerceptron(), Perceptron(penalty="l1"), Adaline(), KernelPerceptron()):
                for given in (X, shuffled):
                    model.set_params(max_iter=2).fit(given, y).predict(given)
    for tags in (1, 15, 16, 17, 70):
        words = [[f"w{n}" for n in rng.integers(9, size=8)] for _ in range(30)]
        gold = [[f"T{(8 * n + k) % tags}" for k in range(8)] for n in range(30)]
        Tagger(max_iter=1).fit(words, gold).confidence(words)
print(calls)
"""

OVERRUN = """
from numba import njit
AT_END = True
print(between_fences(njit(lambda X: lanes.fold(lanes.load(X, 1, 16))))(np.ones(16)))
"""


def run(program):
    return subprocess.run([sys.executable, "-c", FENCED + program], capture_output=True, text=True)


def test_no_lane_reaches_outside_its_array():
    done = run(WORK)
    assert done.returncode == 0 and int(done.stdout) > 1000, done.stderr


def test_the_fence_would_catch_one():
    assert run(OVERRUN).returncode < 0
