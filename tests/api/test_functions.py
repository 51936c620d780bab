"""Python can do what the command does, with the same result."""

import datetime
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from samples import customers, noisy, write, write_csv, write_libsvm
from sklearn.base import clone

import rosenblatt
from rosenblatt import load, save


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    write_csv("t.csv", customers(300))
    write_libsvm("t.svm", *noisy(600, 9, classes=3))


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("t.csv", {}),
        (
            "t.csv --epochs 3 --balanced --seed 4",
            {"max_iter": 3, "class_weight": "balanced", "random_state": 4},
        ),
        ("t.csv --no-scale --no-shuffle --eta 0.5", {"scale": False, "shuffle": False, "eta0": 0.5}),
        ("t.csv --algorithm pocket --cv 3", {"algorithm": "pocket", "cv": 3}),
        ("t.svm --memory 20KB", {"memory": "20KB"}),
        ("t.svm --checkpoint c --resume", {"checkpoint": "c", "resume": True}),
        ("t.svm --dask local --shards 2 --epochs 2", {"dask": "local", "shards": 2, "max_iter": 2}),
    ],
)
def test_train_gives_the_commands_model_and_scores(cli, flags, keywords):
    printed = cli.json(f"train {flags} -o command")
    result = rosenblatt.train(Path(flags.split()[0]), **keywords)
    save(result.model, "python")
    assert Path("python").read_bytes() == Path("command").read_bytes()
    assert result.scores == printed and result.notes == printed["notes"]


def test_a_result_prints_and_writes_its_report(capsys):
    result = rosenblatt.train("t.csv")
    assert capsys.readouterr() == ("", "")
    assert "held-out rows" in repr(result) and "<table" in result._repr_html_()
    result.save_report("later.html")
    rosenblatt.train("t.csv", report="at-once.html")
    assert Path("later.html").read_bytes() == Path("at-once.html").read_bytes()


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, rosenblatt.read_table])
def test_a_frame_is_data_too(read):
    file = rosenblatt.train("t.csv")
    frame = rosenblatt.train(read("t.csv"), label="이탈")
    assert frame.model.estimator_.coef_ == pytest.approx(file.model.estimator_.coef_)
    assert rosenblatt.evaluate(frame.model, read("t.csv")).scores["accuracy"] > 0.9


def test_evaluate_and_compare(cli):
    model = rosenblatt.train("t.csv", output="m").model
    printed = cli.json("evaluate m t.csv --cutoff 0.3")
    assert rosenblatt.evaluate("m", "t.csv", cutoff=0.3).scores == printed
    assert rosenblatt.evaluate(model, ["t.csv", "t.csv"]).scores["rows"] == 600
    ours = rosenblatt.compare("iris", cv=2).scores
    theirs = cli.json("compare iris --cv 2")
    assert [own["accuracy"] for own in ours["learners"]] == [own["accuracy"] for own in theirs["learners"]]


def test_going_on_from_a_model_in_memory_leaves_it_alone():
    model = rosenblatt.train("t.csv", output="m", algorithm="averaged").model
    before = pickle.dumps(model)
    more = [rosenblatt.train("t.csv", from_=base, max_iter=1).model for base in (model, "m")]
    assert pickle.dumps(model) == before and more[0].estimator_.n_iter_ == 11
    assert np.array_equal(more[0].estimator_.coef_, more[1].estimator_.coef_)


def test_errors_name_keywords_in_python_and_flags_in_the_command(cli):
    write("d", "d,y\n03/04/2024,p\n05/06/2024,q\n")
    with pytest.raises(ValueError, match="Give date_order='dmy' or mdy"):
        rosenblatt.train("d")
    assert "Give --date-order dmy or mdy" in cli.refusal("train d")
    with pytest.raises(TypeError, match="unexpected keyword argument 'epochs'"):
        rosenblatt.train("d", epochs=3)


def test_read_table_tidies_and_types():
    rows = "12345678901234567;1.250,5;5.3.2024;Basic;7\n2;;25.3.2024; basic;8\n3;2,5;26.3.2024;Basic;9\n"
    write("t", "Report\n\nid;fee;day;plan;n\n" + rows, "cp1252")
    with pytest.warns(UserWarning, match="title rows"):
        table = rosenblatt.read_table("t", category="n").to_pydict()
    assert table == {
        "id": [12345678901234567, 2, 3],
        "fee": [1250.5, None, 2.5],
        "day": [datetime.datetime(2024, 3, day) for day in (5, 25, 26)],
        "plan": ["Basic"] * 3,
        "n": ["7", "8", "9"],
    }


def test_read_libsvm_and_read_corpus():
    X, y = rosenblatt.read_libsvm("t.svm")
    expected = noisy(600, 9, classes=3)
    assert np.array_equal(X.toarray(), expected[0]) and np.array_equal(y, expected[1])
    write("s", "+1 1:2 5:1\n")
    with pytest.warns(UserWarning, match="past the model's 3 features"):
        assert rosenblatt.read_libsvm("s", index_base=0, n_features=3)[0].toarray().tolist() == [[0, 2, 0]]
    write("c", "owls N x\nhunt V y\n\nmice N z\n")
    assert rosenblatt.read_corpus("c", column=2) == ([["owls", "hunt"], ["mice"]], [["N", "V"], ["N"]])


def test_exercise_and_check(cli):
    written = rosenblatt.exercise("python", count=2, random_state=3, lang="ko")
    cli("exercise -o command --count 2 --seed 3 --lang ko")
    assert all(path.read_bytes() == Path("command", *path.parts[1:]).read_bytes() for path in written)
    files = "python/student/sheet-02-data.csv", "python/teacher/sheet-02-key.csv"
    result = rosenblatt.check(*files, eta=2)
    assert result.scores == json.loads(cli("check --eta 2 --json", *files)) and not result.scores["correct"]
    assert rosenblatt.check(*files).scores["correct"]


@pytest.mark.parametrize(
    "flags", ["--epochs 10", "--balanced", "--hash-bits 1", "--match-case --missing Jeju --seed 2"]
)
def test_a_clone_of_the_commands_model_refits_alike(cli, flags):
    cli(f"train t.csv {flags} -o m")
    frame = pd.read_csv("t.csv")
    model = load("m")
    again = clone(model).fit(frame.drop(columns="이탈"), frame["이탈"])
    assert again.estimator_.get_params() == model.estimator_.get_params()
    assert again.estimator_.coef_ == pytest.approx(model.estimator_.coef_)
