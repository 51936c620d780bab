"""An encoder leaves nothing behind, keeps to its cores, and survives a fork."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from tiny_encoder import write_encoder

from rosenblatt.vectors import encoder, network
from rosenblatt.vectors.opening import open_encoder

# The first import of ONNX Runtime fails unless its telemetry is off, so that this test can never send any.
PROGRAM = """
import os, signal, sys

def guard(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"

sys.addaudithook(guard)
from rosenblatt.vectors.opening import open_encoder

encoder = open_encoder("encoder")
encoder.text_vectors([f"good {n}" for n in range(500)])
if child := os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
signal.alarm(20)
print(len(encoder.text_vectors([f"bad {n}" for n in range(500)])))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_telemetry_starts_and_a_forked_child_encodes_and_exits():
    write_encoder()
    home = Path("home").absolute()
    home.mkdir()
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "OMP_"))
    }
    environment = kept | {"HOME": str(home), "TMPDIR": str(home)}
    ended = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "500\n"), ended.stderr
    assert not list(home.iterdir())


@pytest.mark.parametrize(("cores", "limit", "threads"), [(1, "", 1), (1, "8", 1), (2, "1", 1), (2, "", 2)])
def test_batches_run_on_the_usable_cores(cores, limit, threads, monkeypatch):
    def run_together(self, rows, by_piece):
        if threading.get_ident() not in seen:
            seen.add(threading.get_ident())
            everyone.wait(timeout=10)
        return run(self, rows, by_piece)

    opened = open_encoder(write_encoder())
    seen = set()
    everyone = threading.Barrier(threads)
    run = network.OnnxNetwork.run
    monkeypatch.setattr(network.OnnxNetwork, "run", run_together)
    monkeypatch.setattr(encoder, "usable_cores", lambda: cores)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    opened.text_vectors([f"good {n}" for n in range(500)])
    assert len(seen) == threads
    assert opened.network.session.get_session_options().intra_op_num_threads == 1
