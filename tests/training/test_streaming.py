"""Runs whose rows go to disk, come from several files, or are interrupted and resumed."""

import _thread
import errno
import gzip
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from samples import bits, customers, noisy, write_csv, write_libsvm

from rosenblatt import load
from rosenblatt.formats import files
from rosenblatt.training.data import scratch


def weights(path):
    model = load(path)
    return bits(getattr(model, "estimator_", model))


@pytest.mark.parametrize("kind", ["libsvm", "table"])
def test_streamed_in_order_equals_in_memory(cli, kind, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 9_000)
    monkeypatch.setattr(files, "_TAIL", 500)
    write_libsvm("t", *noisy(900, classes=3)) if kind == "libsvm" else write_csv("t", customers(900))
    os.mkdir("temp")
    whole = cli.json("train t --no-shuffle --balanced -o whole")
    streamed = cli.json("train t --no-shuffle --balanced --memory 20KB --temp temp -o streamed")
    assert "blocks" in cli.err and not os.listdir("temp")
    assert weights("whole") == weights("streamed") and whole["confusion"] == streamed["confusion"]
    assert "all rows at once" in cli.refusal("train t --memory 20KB --algorithm pocket")


def test_several_files_are_one_table(cli):
    rows = customers()
    write_csv("all", rows)
    write_csv("a", rows[:50])
    write_csv("b", [row[::-1] for row in rows[:1] + rows[50:]], delimiter=";")
    cli("train all -o one")
    cli("train a b -o two")
    assert load("two").estimator_.coef_ == pytest.approx(load("one").estimator_.coef_)


@pytest.mark.parametrize("flags", ["--memory 2MB", "--dask local --shards 8"])
def test_a_file_sorted_by_label_trains_well(cli, data, flags):
    Path("t").write_bytes(
        b"\n".join(sorted(gzip.decompress((data / "a9a/a9a.gz").read_bytes()).splitlines()))
    )
    assert cli.json(f"train t {flags} --test", data / "a9a/a9a.t.gz")["accuracy"] >= 0.845
    assert "dask" in flags or "in 11 blocks" in cli.err


@pytest.mark.skipif(os.name != "posix", reason="sends Unix signals")
@pytest.mark.parametrize("memory", ["1GB", "100KB"])
def test_a_killed_run_resumes_to_the_same_weights(cli, memory):
    write_libsvm("t", *noisy(2000, 8))
    line = f"train t --epochs {400 if memory == '1GB' else 30} --memory {memory}"
    cli(f"{line} -o unbroken")
    line += " --checkpoint c --checkpoint-every 0 --resume -o m"
    for saves, number in (
        (1, signal.SIGKILL),
        (40, signal.SIGKILL),
        (9, signal.SIGTERM),
        (90, signal.SIGKILL),
    ):
        with subprocess.Popen(
            [sys.executable, "-m", "rosenblatt", *line.split()], stderr=subprocess.PIPE
        ) as running:
            seen = {os.path.exists("c") and os.stat("c").st_mtime_ns}
            while len(seen) <= saves and running.poll() is None:
                seen.add(os.path.exists("c") and os.stat("c").st_mtime_ns)
                time.sleep(0.0002)
            running.send_signal(number)
            assert running.wait() == (-9 if number == signal.SIGKILL else 143) and not os.path.exists("m")
    assert "--seed changed from 0 to 1" in cli.refusal(f"{line} --seed 1")
    assert "unfinished" in cli.refusal(line.replace("--resume", ""))
    cli(line.replace("every 0", "every 99"))
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()
    write_libsvm("t", *noisy(2000, 8, seed=1))
    assert "the data" in cli.refusal(line)


def test_ctrl_c_also_ends_the_trial_on_its_thread(cli):
    write_libsvm("t", *noisy(2000, 8))
    cli("train t")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, _thread.interrupt_main).start()
    cli("train t --epochs 1000000000 -o m", status=130)
    assert "Interrupted" in cli.err and not os.path.exists("m")


def test_going_on_from_a_model(cli):
    rows = customers()
    write_csv("old", rows)
    write_csv("new", [*rows, *([*row[:3], "Mars", row[4], "gone"] for row in rows[1:])])
    cli("train old -o m")
    result = cli.json("train new --from m -o m --test new")
    assert result["labels"] == ["gone", "아니오", "예"] and result["accuracy"] > 0.9


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_a_clear_error(cli, monkeypatch):
    write_libsvm("t", *noisy())
    Path("m").touch()
    monkeypatch.setattr(scratch.tempfile, "TemporaryFile", lambda **_: open("/dev/full", "w+b"))  # noqa: SIM115
    assert (
        os.strerror(errno.ENOSPC)[1:] in cli.refusal("train t --memory 10KB -o m")
        and not Path("m").read_bytes()
    )
