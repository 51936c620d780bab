"""What only a whole process shows."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import customers, write, write_csv

import rosenblatt


def python(*arguments, stdin=None, **env):
    return subprocess.run(
        [sys.executable, *arguments], input=stdin, capture_output=True, env={**os.environ, **env}, check=True
    )


@pytest.mark.parametrize("line", ["--help", "trace worksheet --lang ko"])
def test_help_and_trace_load_nothing_heavy(line):
    done = python("-X", "importtime", "-m", "rosenblatt", *line.split(), PYTHONIOENCODING="utf-8")
    loaded = {line.split()[-1].split(b".")[0] for line in done.stderr.splitlines()}
    assert b"rosenblatt" in loaded and not loaded & {b"numba", b"sklearn"}
    assert ("갱신 횟수: 3, 1, 0" if "trace" in line else "Example") in done.stdout.decode()


@pytest.mark.parametrize(("encoding", "expected"), [("ascii", "y*s <= 0"), ("cp949", "키")])
def test_output_suits_the_locale(encoding, expected):
    done = python(
        "-m", "rosenblatt", "trace", "-", "--explain", stdin="키,y\n1,1\n".encode(), PYTHONIOENCODING=encoding
    )
    assert expected in done.stdout.decode(encoding) and b"\x1b" not in done.stdout


def test_the_first_run_says_why_it_waits_and_the_second_compiles_nothing(tmp_path):
    first, second = (
        python("-m", "rosenblatt", "train", "and", NUMBA_CACHE_DIR=str(tmp_path)).stderr for _ in range(2)
    )
    assert b"Compiling" in first and b"Compiling" not in second


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    shutil.copytree(
        Path(rosenblatt.__file__).parent, "site/rosenblatt", ignore=shutil.ignore_patterns("__pycache__")
    )
    for blocked in [
        *(path.parent / "__pycache__" for path in Path("site").rglob("__init__.py")),
        Path("home"),
    ]:
        blocked.touch()  # a file where the folder would go, which stops even root
    home = str(tmp_path / "home")
    program = (
        "import rosenblatt as r; print(r.__file__, r.Perceptron(shuffle=False).fit([[0], [1]], [0, 1]).coef_)"
    )
    done = python("-c", program, PYTHONPATH="site", NUMBA_CACHE_DIR="", HOME=home, XDG_CACHE_HOME=home)
    assert b"[[2.]]" in done.stdout and str(tmp_path).encode() in done.stdout


def test_a_closed_pipe_ends_quietly(cli):
    write_csv("t", customers(5000))
    cli("train t -o m")
    with subprocess.Popen(
        [sys.executable, "-m", "rosenblatt", "predict", "m", "t"], stdout=-1, stderr=-1
    ) as running:
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 0)


def test_control_characters_never_reach_the_terminal(cli):
    write("t", "a,y\n1,\x1b[31mred\n2,b\n")
    assert "\x1b" not in cli("train t") + cli.err and "\\x1b[31mred" in cli.out


def test_an_input_is_never_overwritten(cli):
    write("t", "a,y\n1,a\n2,b\n")
    assert "overwritten" in cli.refusal("train t -o t") and Path("t").read_text().startswith("a,y")


def test_an_edit_to_a_part_in_another_file_is_compiled_anew():
    shutil.copytree(
        Path(rosenblatt.__file__).parent, "site/rosenblatt", ignore=shutil.ignore_patterns("__pycache__")
    )
    program = "import rosenblatt as r; print(r.Perceptron(shuffle=False).fit([[0], [1]], [0, 1]).coef_)"
    assert b"[[2.]]" in python("-c", program, PYTHONPATH="site", NUMBA_CACHE_DIR="cache").stdout
    part = Path("site/rosenblatt/engine/row_ops.py")
    write(part, part.read_text("utf-8").replace("like(model.weights, step)", "like(model.weights, 2 * step)"))
    assert b"[[4.]]" in python("-c", program, PYTHONPATH="site", NUMBA_CACHE_DIR="cache").stdout


@pytest.mark.parametrize(("encoding", "written_in"), [("cp1252", "utf-8"), ("cp949", "cp949")])
def test_korean_help_survives_a_redirection(encoding, written_in):
    done = python("-m", "rosenblatt", "serve", "--help", "--lang", "ko", PYTHONIOENCODING=encoding)
    assert "옵션" in done.stdout.decode(written_in)
