"""How everything is measured: contenders run in turn, and the median and spread are kept."""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROSENBLATT = [sys.executable, "-m", "rosenblatt"]


@dataclass
class Timing:
    seconds: list
    result: object

    @property
    def median(self):
        return statistics.median(self.seconds)

    def __str__(self):
        spread = (max(self.seconds) - min(self.seconds)) / 2 / self.median
        return duration(self.median) + (f" ±{spread:.0%}" if len(self.seconds) > 1 else "")


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def race(*contenders, repeats=5, calls=1, warm=False):
    """Time each function in turn, ``repeats`` times over. A time is that of one of ``calls`` inner calls."""
    for contender in contenders if warm else ():
        contender()
    timings = [Timing([], None) for _ in contenders]
    for _ in range(repeats):
        for contender, timing in zip(contenders, timings):
            start = time.perf_counter()
            timing.result = contender()
            timing.seconds.append((time.perf_counter() - start) / calls)
    return timings


def ratio(peer, ours):
    return f"{peer.median / ours.median:.1f}×"


@dataclass
class Finished:
    out: str
    err: str
    peak_mb: float


def process(*command, env=None):
    """Run a whole process. GNU time reports its peak, which a child of this large process would inherit."""
    with tempfile.TemporaryDirectory() as folder:
        peak = Path(folder, "peak")
        timed = ["/usr/bin/time", "-f", "%M", "-o", peak, *command]
        done = subprocess.run(
            list(map(str, timed)), capture_output=True, text=True, env={**os.environ, **(env or {})}
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return Finished(done.stdout, done.stderr, int(peak.read_text()) / 1024)


def added_memory(function):
    """The megabytes by which a call raises this process's resident size at its peak (Linux)."""

    def status(field):
        lines = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS")
    function()
    return max(0, status("VmHWM") - before)


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"
