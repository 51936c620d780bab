"""What a killed or stopped run leaves behind, and what the next run makes of it."""

import os
import subprocess
import sys

import pytest
from samples import customers, write, write_csv

from rosenblatt.formats.writers.destinations import write_text

WRITER = """
from rosenblatt.formats.writers.destinations import replacing
with replacing("out[1].csv"):
    print(flush=True)
    input()
"""


def test_a_killed_runs_draft_is_cleared_and_a_running_ones_is_not():
    write(".out[1].csv.part", "another program's")
    with subprocess.Popen([sys.executable, "-c", WRITER], stdin=-1, stdout=-1) as writer:
        try:
            writer.stdout.readline()
            while_it_runs = set(os.listdir())
            write_text("out[1].csv", "first")
            assert set(os.listdir()) == while_it_runs | {"out[1].csv"}
        finally:
            writer.kill()
    write_text("out[1].csv", "second")
    assert sorted(os.listdir()) == [".out[1].csv.part", "out[1].csv"]


@pytest.mark.parametrize(
    ("first", "then", "said"),
    [
        ("", "--ignore rate", "--ignore was added"),
        ("--no-scale", "", "--no-scale was left out"),
        ("--terms linear", "--terms curves", "--terms changed from linear to curves"),
        ("", "--group 지역", "--group was added"),
        ("", "--seed 1", "--seed changed from 0 to 1"),
        ("--epochs 2", "--epochs 3", "--epochs changed from 2 to 3"),
    ],
)
def test_a_refused_resume_names_the_flag_that_changed(cli, first, then, said):
    write_csv("t", customers())
    line = "train t --algorithm averaged --checkpoint c --resume"
    cli(f"{line} {first}")
    assert f": {said}. Undo" in cli.refusal(f"{line} {then}")
    write_csv("t", customers()[:-5])
    assert "the data" in cli.refusal(f"{line} {first}")
