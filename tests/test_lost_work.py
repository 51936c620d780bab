"""Closed pipes, unwritable destinations, threads and Ctrl-C cost no work."""

import errno
import io
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from samples import bits, corpus, customers, noisy, write, write_csv

import rosenblatt
from rosenblatt import AveragedPerceptron, TableClassifier, Tagger, load
from rosenblatt.cli import run
from rosenblatt.formats.writers import destinations

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
COMMAND = [sys.executable, "-m", "rosenblatt"]


def test_a_closed_pipe_never_costs_the_model():
    write_csv("t", customers())
    with subprocess.Popen(
        [*COMMAND, "train", "t", "-o", "m"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as running:
        running.stdout.close()
    assert running.returncode == 0 and len(load("m").classes_) == 2


def test_windows_calls_a_closed_pipe_an_invalid_argument(monkeypatch):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(sys, "stdout", Closed())
    monkeypatch.setattr(sys, "stderr", Closed())
    assert run(["train", "and", "-o", "m"]) == 0 and Path("m").exists()


def test_a_broken_pipe_as_the_target_is_no_success(cli, monkeypatch):
    def broken(_):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr(os, "fsync", broken)
    assert "m: broken pipe" in cli.refusal("train and -o m")


@linux
def test_an_unwritable_target_is_refused_before_the_work(cli):
    assert "/proc/m" in cli.refusal("train iris -o /proc/m") and "Note" not in cli.err


def test_a_target_that_excel_holds_open(cli, monkeypatch):
    def denied(path, mode):
        if mode == "r+b":
            raise PermissionError(errno.EACCES, "Permission denied")
        return open(path, mode)

    def replace(source, target, replace=os.replace):
        if Path(target).name == "out.csv":
            raise PermissionError(errno.EACCES, "Permission denied")
        replace(source, target)

    cli("train and -o m")
    write("out.csv", "old")
    with monkeypatch.context() as patch:
        patch.setattr(destinations, "open", denied, raising=False)
        assert "open in Excel" in cli.refusal("predict m and -o out.csv")
    monkeypatch.setattr(os, "replace", replace)  # it was opened after the work began
    assert "was written to" in cli.refusal("predict m and -o out.csv")
    assert Path("out.csv").read_text() == "old" and "prediction" in next(Path().glob("out-*.csv")).read_text(
        "utf-8"
    )


def test_the_guard_compares_files_not_spellings(cli):
    write_csv("t", customers())
    os.link("t", "T.other")
    assert "overwritten" in cli.refusal("train t -o T.other")


def test_wildcards_are_expanded(cli):
    for name in ("a.csv", "b.csv"):
        write_csv(name, customers())
    assert cli.json("train *.csv -o m")["training_rows"] == 240 == cli.json("evaluate m ?.csv")["rows"]
    assert "overwritten" in cli.refusal("train *.csv -o b.csv") and "one file" in cli.refusal(
        "predict m *.csv"
    )


LIMITED = """
import resource, sys
from rosenblatt.cli import run
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
status = run(sys.argv[1:])
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
sys.exit(status)
"""


def peak_megabytes(line):
    return int(subprocess.check_output([sys.executable, "-c", LIMITED, *line.split()]).split()[-1]) / 1024


@linux
def test_more_files_than_may_be_open():
    for n in range(150):
        write(f"{n}.csv", f"a,y\n{n},p\n-{n},q\n")
    peak_megabytes("train *.csv -o m")
    assert load("m").predict({"a": [99, -99]}).tolist() == ["p", "q"]


@linux
def test_many_classes_do_not_fill_the_memory(cli):
    write("t", "a,y\n" + "".join(f"{n % 1000},{n % 1000}\n" for n in range(6000)))
    write("new", "a\n" + "7\n" * 80_000)
    cli("train t --epochs 1 -o m")
    cli("predict m t")  # so that compiling is not measured
    assert peak_megabytes("predict m new -o out.csv") < 600


def learn_while_predicting(learn, predict):
    done, faults = threading.Event(), []

    def keep_predicting():
        while not done.is_set():
            try:
                predict()
            except Exception as error:
                faults.append(error)

    interval, thread = sys.getswitchinterval(), threading.Thread(target=keep_predicting)
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        learn()
    finally:
        done.set()
        thread.join()
        sys.setswitchinterval(interval)
    assert not faults


@pytest.mark.parametrize("size", [1, 50])
def test_an_average_is_never_stale(size):
    X, y = noisy(3000, 300, classes=3)
    alone, shared = (AveragedPerceptron().partial_fit(X[:9], y[:9]) for _ in range(2))

    def learn(model):
        seen = []
        for n in range(0, 60 * size, size):
            seen.append(bits(model.partial_fit(X[n : n + size], y[n : n + size])))
        return seen

    expected, seen = learn(alone), []
    learn_while_predicting(lambda: seen.extend(learn(shared)), lambda: shared.predict(X[:2]))
    assert seen == expected


def test_a_table_model_and_a_tagger_learn_while_they_predict():
    table, words = TableClassifier().fit({"a": ["x", "y"]}, ["p", "q"]), corpus(60)[0]
    learn_while_predicting(
        lambda: [table.partial_fit({"a": [f"k{n}"]}, [f"c{n}"]) for n in range(15)],
        lambda: table.predict({"a": ["x"]}),
    )
    alone, shared = (Tagger().partial_fit([["a"]], [["X"]]) for _ in range(2))

    def learn(tagger):
        for n, sentence in enumerate(words):
            tagger.partial_fit([sentence], [[f"T{n}"] * len(sentence)])

    learn(alone)
    learn_while_predicting(lambda: learn(shared), lambda: shared.predict(words[:3]))
    assert shared.confidence(words) == alone.confidence(words)


def test_ctrl_c_anywhere_leaves_a_usable_tagger():
    words, tags = corpus(20)
    new = [["brand", "new", "words"]], [["P", "Q", "R"]]
    Tagger().partial_fit(words, tags).predict(words)
    for stop in range(1, 10_000):
        tagger, lines = Tagger().partial_fit(words[:1], tags[:1]), 0

        def interrupt(frame, event, _, stop=stop):
            nonlocal lines
            if "tagging" not in frame.f_code.co_filename or "templates" in frame.f_code.co_filename:
                return None
            lines += event == "line"
            if lines == stop:
                raise KeyboardInterrupt
            return interrupt

        sys.settrace(interrupt)
        try:
            tagger.partial_fit(*new)
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(None)
        rosenblatt.save(tagger, "m")
        assert load("m").predict(words[:2]) == tagger.predict(words[:2])
        assert np.shape(tagger.partial_fit(*new).predict(new[0])) == (1, 3)
    assert 20 < stop < 9_999
