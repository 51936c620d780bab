"""A row with several labels, or none: from files and frames to scores, reasons and further training."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.metrics import f1_score

import rosenblatt
from rosenblatt import AveragedPerceptron, TableClassifier
from rosenblatt.model.settings import DEFAULT_LEARNER
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.several_labels.calibration import LabelCalibration, choose_cutoffs
from rosenblatt.tasks.several_labels.names import LabelNames
from rosenblatt.tasks.several_labels.splitting import hold_several, labels_by_cell
from rosenblatt.tasks.several_labels.task import SeveralLabels

WORDS = {"billing": "refund", "log in": "password", "shipping": "parcel", "urgent": "hurry"}
NAMES = list(WORDS)


def messages(rows=150, seed=0, noise=0.0):
    """Return texts that have a word for each of their topics, and the topics as a frame of 0 and 1."""
    rng = np.random.default_rng(seed)
    has = rng.random((rows, len(WORDS))) < 0.35
    fillers = rng.choice(["please", "my", "the", "help", "with", "is", "a", "need"], (rows, 5))
    words = np.array(list(WORDS.values()))
    texts = [" ".join(rng.permutation([*words[row], *filler])) for row, filler in zip(has, fillers)]
    return texts, pd.DataFrame(has ^ (rng.random(has.shape) < noise), columns=NAMES).astype(int)


def as_lists(flags):
    return [list(flags.columns[row == 1]) for row in flags.to_numpy()]


def write_csv(name="t.csv", **keywords):
    texts, flags = messages(**keywords)
    pd.DataFrame({"text": texts, "tags": map(", ".join, as_lists(flags))}).to_csv(name, index=False)
    return flags


NEW = pd.DataFrame({"text": ["please hurry with my refund", "help with the is a", "my password is a need"]})
EXPECTED = [{"billing", "urgent"}, set(), {"log in"}]


def predicted(model="m"):
    return [set(labels) for labels in rosenblatt.predict(model, NEW)["prediction"].to_pylist()]


@pytest.mark.parametrize("form", [", ", ";", " | ", "python", "jsonl", "parquet", "columns", "repeated"])
def test_every_form_of_file_gives_the_same_labels(cli, form):
    texts, flags = messages()
    table = pd.DataFrame({"text": texts, "tags": as_lists(flags)})
    arguments = []
    if form == "jsonl":
        table.to_json("t", orient="records", lines=True)
    elif form == "parquet":
        table.to_parquet("t")
    elif form == "python":
        table.to_csv("t", index=False)
    elif form == "columns":
        flags.assign(text=texts).to_csv("t", index=False)
        arguments = ["--label", ",".join(NAMES)]
    elif form == "repeated":
        flags.replace({1: "Yes", 0: ""}).assign(text=texts).to_csv("t", index=False)
        arguments = [f"--label={name}" for name in NAMES]
    else:
        table.assign(tags=table.tags.map(form.join)).to_csv("t", index=False)
    facts = cli.json("train t -o m", *arguments)
    assert (facts["task"], facts["labels"], facts["training_rows"]) == ("labels", NAMES, 150)
    assert [column["name"] for column in facts["columns"]] == ["text"]
    assert predicted() == EXPECTED
    assert [entry["rows"] for entry in cli.json("evaluate m t")["by_label"]] == flags.sum().tolist()


def test_fasttext_lines_have_several_labels_unless_classes_are_asked_for(cli):
    texts, flags = messages()
    prefixes = ["".join(f"__label__{name.replace(' ', ',')} " for name in row) for row in as_lists(flags)]
    lines = sorted(f"{prefix}{text}\n" for prefix, text in zip(prefixes, texts))
    Path("t.txt").write_text("".join(lines))
    assert cli.json("train t.txt")["labels"] == ["billing", "log,in", "shipping", "urgent"]
    assert "the row has several labels" in cli.refusal("train t.txt --task classes")


@pytest.mark.parametrize(
    ("cells", "are_lists"),
    [
        (["a", "b", "c", "a, b", "B,c"], True),
        (["a", "b", "c", "a, b"], False),
        (["a;b", "b;c", "c;a", "b;a"], True),
        (["Food, drink", "Home, garden", "Toys"], False),
        (["Salem, OR", "Salem, MA", "Portland, OR", "Portland, ME", "Boston, MA", "Boston, OR"], False),
        (["1", "2", "5", "1,5", "2,5"], False),
        (["1", "2", "5", "1,5", "1,2,5"], True),
        (["[0, 10]", "[10, 20]"], False),
        (["[0, 10]", "[0, 20]"], True),
        (["['a' 'b']", "['c']"], True),
        (["['a']", "['c']"], False),
    ],
)
def test_lists_are_told_from_names_with_commas(cells, are_lists):
    assert hold_several(dict.fromkeys(cells, 3)) == are_lists


def test_a_name_with_a_comma_stays_whole_among_lists():
    lists = labels_by_cell({"a": 5, "b": 5, "c": 5, "a, b": 2, "b, c": 2, "Food, drink": 2, "x, y": 1})
    assert (lists["a, b"], lists["Food, drink"], lists["x, y"]) == (["a", "b"], ["Food, drink"], ["x", "y"])


def test_scores_are_those_of_scikit_learn(cli):
    write_csv(noise=0.1)
    truth = write_csv("test.csv", seed=1, noise=0.1)
    facts = cli.json("train t.csv -o m --test test.csv")
    model = rosenblatt.load("m")
    texts = pd.read_csv("test.csv")[["text"]]
    given = model.predict(texts)
    assert (given == (model.predict_proba(texts) >= model.cutoff_)).all()
    assert facts["f1_micro"] == pytest.approx(f1_score(truth, given, average="micro"))
    assert facts["f1_macro"] == pytest.approx(f1_score(truth, given, average="macro"))
    assert [entry["f1"] for entry in facts["by_label"]] == pytest.approx(f1_score(truth, given, average=None))
    assert facts["exact_match"] == pytest.approx(model.score(texts, truth))
    assert 0.6 < facts["f1_micro"] < 0.95


def test_an_unknown_label_counts_as_missed(cli):
    write_csv()
    cli("train t.csv -o m")
    NEW.assign(tags=["URGENT;billing;legal", "", "log in"]).to_csv("new.csv", index=False)
    facts = cli.json("evaluate m new.csv --against m")
    assert facts["f1_micro"] == pytest.approx(6 / 7)
    assert (facts["by_label"][-1]["label"], facts["against"]["changed"]) == ("legal", 0)


def test_one_pass_learns_what_a_perceptron_for_each_label_would():
    texts, flags = messages(noise=0.1)
    learner = AveragedPerceptron(min_margin=2, max_iter=3, shuffle=False)
    model = TableClassifier(learner, holdout=0).fit(texts, flags)
    X = model.transform(texts)
    alone = [learner.fit(X, flags[name]).decision_function(X) for name in NAMES]
    assert model.decision_function(texts) == pytest.approx(np.column_stack(alone))


def test_probabilities_are_true_for_common_and_rare_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 3))
    true = expit(scores * [1, 3, 2] + [0, -2, -6])
    calibration = LabelCalibration.fit(scores, rng.random(true.shape) < true, np.ones(len(true)))
    assert np.abs(calibration.probabilities(scores) - true).mean(axis=0).max() < 0.01


def test_probabilities_stay_true_where_people_leave_labels_out():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(10_000, 2))
    has_label = rng.random(scores.shape) < 0.85 * expit(5 * scores - 4)
    stated = LabelCalibration.fit(scores, has_label, np.ones(len(scores))).probabilities(scores)
    is_high = scores > 1.8
    assert stated[is_high].mean() == pytest.approx(has_label[is_high].mean(), abs=0.04)


@pytest.mark.parametrize(("rows", "epochs"), [(19_999, 10), (20_000, 5)])
def test_many_rows_take_fewer_epochs(rows, epochs):
    task = SeveralLabels(LabelNames(NAMES))
    assert task.suited(DEFAULT_LEARNER, rows).with_defaults(None, rows, 0).max_iter == epochs
    assert task.suited(replace(DEFAULT_LEARNER, max_iter=7), rows).max_iter == 7


@pytest.mark.parametrize(("rows", "has_own"), [(9, False), (10, True)])
def test_a_rare_label_shares_the_common_cutoff(rows, has_own):
    has_label = np.arange(100)[:, None] < [50, rows]
    probabilities = np.where(has_label, [0.9, 0.2], [0.3, 0.1])
    cutoffs, _ = choose_cutoffs(probabilities, has_label, np.ones(100), Goal("f1"))
    assert cutoffs == pytest.approx([0.6, 0.15 if has_own else 0.6])


def test_each_given_label_has_its_probability_and_reasons(cli):
    write_csv()
    cli("train t.csv -o m")
    NEW.to_csv("new.csv", index=False)
    both, none, _ = map(json.loads, cli("predict m new.csv --explain --json").splitlines())
    assert both["probabilities"] == sorted(both["probabilities"], reverse=True)
    for label, reason in zip(both["prediction"], both["explanation"].split("; "), strict=True):
        assert reason.startswith(f"{label}: ") and WORDS[label] in reason.split("(")[1]
    assert (none["prediction"], none["explanation"]) == ([], "")
    cli("predict m new.csv --explain --all-probabilities -o p.csv")
    first = pd.read_csv("p.csv").iloc[0]
    assert first.prediction == ", ".join(both["prediction"]) and first.probability_billing > 0.9
    cli("predict m new.csv --explain --all-probabilities -o p.xlsx")
    first = pd.read_excel("p.xlsx", engine="calamine").iloc[0]
    assert first.Prediction == ", ".join(both["prediction"]) and first["Chance of 'billing'"] > 0.9
    assert first.Chances.count("%") == 2 and first.Reasons.count("raises the chance") == 2
    model = rosenblatt.load("m")
    log_odds = model.base_score_ + model.contributions(NEW).sum(axis=1)
    assert expit(log_odds) == pytest.approx(model.predict_proba(NEW))


def test_a_goal_sets_every_cutoff(cli):
    write_csv(rows=400, noise=0.1)
    usual = cli.json("train t.csv")
    eager = cli.json("train t.csv --cutoff recall=0.98")
    assert eager["recall"] > 0.9 > usual["recall"]
    assert set(cli.json("train t.csv --cutoff 0.3")["label_cutoffs"].values()) == {0.3}


@pytest.mark.parametrize("form", ["frame", "array", "sparse", "nested", "lists"])
def test_a_two_dimensional_y_keeps_its_order_of_columns(form):
    texts, flags = messages()
    flags = flags[NAMES[::-1]]
    matrix = flags.to_numpy()
    forms = {"frame": flags, "array": matrix, "sparse": sparse.csr_array(matrix), "nested": matrix.tolist()}
    y = forms.get(form, as_lists(flags))
    model = TableClassifier().fit(texts, y)
    rosenblatt.save(model, "m")
    model = rosenblatt.load("m")
    assert model.classes_.tolist() == {"frame": NAMES[::-1], "lists": NAMES}.get(form, [0, 1, 2, 3])
    assert (model.predict(texts) == (matrix[:, ::-1] if form == "lists" else matrix)).all()
    assert model.score(texts, y) == 1


def test_training_goes_on_with_a_new_label_but_not_with_a_slip(cli):
    write_csv()
    cli("train t.csv -o m")
    table = pd.read_csv("t.csv", keep_default_na=False)
    table.loc[::3, "text"] += " lawyer"
    table.loc[::3, "tags"] += ", legal"
    table.to_csv("more.csv", index=False)
    assert cli.json("train more.csv --from m -o n --test more.csv")["labels"] == [*NAMES, "legal"]
    assert predicted("n") == EXPECTED
    assert rosenblatt.load("n").predict({"text": "my lawyer is a help"}).tolist() == [[0, 0, 0, 0, 1]]
    table.loc[0, "tags"] = "biling"
    table.to_csv("more.csv", index=False)
    assert "'biling'" in cli.refusal("train more.csv --from n")


def test_a_neuron_learns_the_labels_of_a_table_and_reports(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=400), "plan": rng.choice(["a", "b"], 400)})
    true = expit(np.column_stack([3 * table.x, 4 * (table.plan == "a") - 3]))
    table[["big", "basic"]] = rng.random(true.shape) < true
    table.to_csv("t.csv", index=False)
    assert "LogisticNeuron" in cli("train t.csv --label big,basic -o m --report r.html --suspects s.csv")
    assert np.abs(rosenblatt.load("m").predict_proba(table)[:, ::-1] - true).mean() < 0.05
    assert "Label by label" in Path("r.html").read_text("utf-8")
    assert pd.read_csv("s.csv").probability_wrong[0] > 0.9
    assert "micro F1" in cli("evaluate m t.csv --by plan")
    assert "reaches its cutoff" in cli("inspect m")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("train t.csv --positive urgent", "--positive"),
        ("train t.csv --balanced", "--balanced"),
        ("train t.csv --penalty l2", "--penalty"),
        ("train t.csv --algorithm pocket", "pocket"),
        ("train t.csv --cutoff accuracy=0.9", "accuracy="),
        ("train t.csv --label tags,text", "must hold 0 or 1"),
        ("train t.csv --label tags,text --task classes", "only --task labels"),
        ("trace t.csv --label text --label tags", "takes one column"),
        ("compare t.csv", "compare"),
        ("predict m t.csv --top 2", "--top"),
        ("export m -o m.sql", "several labels"),
    ],
)
def test_what_does_not_apply_is_refused_by_name(cli, line, named):
    write_csv(rows=60)
    if " m " in line:
        cli("train t.csv -o m")
    assert named in cli.refusal(line)
