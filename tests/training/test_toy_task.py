"""A task from outside the package, with its own loss, trains, saves, reports and exports."""

import sqlite3
from dataclasses import dataclass
from math import exp, log1p
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit

import rosenblatt
from rosenblatt.display.document import Cards
from rosenblatt.engine.losses import Loss
from rosenblatt.exports import sql
from rosenblatt.messages import Message
from rosenblatt.tasks import registry
from rosenblatt.tasks.decision import Unit
from rosenblatt.tasks.presenter import Presenter
from rosenblatt.tasks.scoring import Surprises, Tally
from rosenblatt.tasks.targets import Targets
from rosenblatt.tasks.task import Task


class CrossEntropy(Loss):
    @staticmethod
    def formula(row):
        score = row.scores[0]
        share = 1 / (1 + exp(-score))
        row.gradients[0] = row.weight * (share - row.targets[0])
        row.curvatures[0] = row.weight * share * (1 - share)
        return row.weight * (log1p(exp(-abs(score))) + max(score, 0.0) - row.targets[0] * score)

    def inverse_link(self, scores):
        return expit(scores)


class ShareTally(Tally):
    misses = 0.0

    def truth_of(self, labelled, notes, file):
        return np.array(labelled.spellings, float)[labelled.spelling_of]

    def spelling(self, target):
        return f"{target:.0%}"

    def add(self, truth, verdicts, weights=None):
        self.rows += len(truth)
        self.misses += np.abs(truth - verdicts.predicted).sum()

    def brief(self):
        return {"rows": self.rows, "miss": self.misses / self.rows}

    def summary(self, sample):
        return {"task": "share", "beats_guessing": None, **self.brief()}


def headline(facts, say):
    return [f"The shares are off by {facts['miss']:.1%}.", "They lie between 0 and 1."]


def sql_expressions(model, formula):
    return {'"logit"': sql.score_of(formula, 0)}, {"prediction": '1 / (1 + EXP(-"logit"))'}


def add_onnx_outputs(inputs, scores, model):
    graph = inputs.graph
    graph.add_output("prediction", graph("Sigmoid", graph("Squeeze", scores, [1])), float)


def nothing(*given):
    return []


class SharePresenter(Presenter):
    def part(self, name):
        """One object serves as every part."""
        return SimpleNamespace(
            headline=headline,
            summary=headline,
            learned_from=lambda facts, say: "It learned shares.",
            cards=lambda facts, say: Cards([("Miss", f"{facts['miss']:.1%}", "on average")]),
            colours=lambda facts: [0],
            is_nearly_perfect=lambda facts: False,
            **dict.fromkeys(("tables", "decisions", "scores", "glossary"), nothing),
            ANSWERS=("prediction",),
            expressions=sql_expressions,
            add_outputs=add_onnx_outputs,
        )


@dataclass(frozen=True, eq=False)
class Share(Task):
    """Predicts a proportion, which stays between 0 and 1 however extreme the row."""

    name = "share"
    estimator_kind = "regressor"
    neuron = default_algorithm = "linear"
    default_terms = "auto"
    presenter = SharePresenter("")
    loss = CrossEntropy()
    unit = Unit("score", 1.0)
    output_names = ("share",)
    measure = "miss"
    measures = "misses"

    @classmethod
    def from_file(cls, labels):
        parts = [np.array(cells.texts(), float)[cells.index] for cells in labels.cells()]
        return Targets(cls(), np.concatenate(parts))

    @classmethod
    def message(cls, topic, **values):
        return Message("as_said", said=f"{topic}: {values}")

    @classmethod
    def unpack(cls, saved):
        return cls()

    def pack(self):
        return {}

    def describe(self):
        return {"task": self.name}

    def fits(self, width, labels):
        return True

    def grown(self, newer, state, width, moved):
        return self, state

    def texts_of(self, targets):
        return list(map(repr, targets.tolist()))

    def targets_of(self, texts):
        return np.array(texts, float)

    targets_from = targets_of

    def as_classes(self, targets):
        return (targets > 0.5).astype(int)

    def predicted(self, scores, tie_positive):
        return self.loss.inverse_link(scores)[:, 0]

    def columns(self, verdicts, top):
        return {"prediction": pa.array(verdicts.predicted)}

    def sort_keys(self, verdicts):
        return verdicts.predicted

    def leanings(self, verdicts):
        return np.sign(verdicts.scores[:, 0])

    def tally(self):
        return ShareTally()

    def quick_scores(self, scores, truth, losses):
        return {"loss": float(losses.mean())}

    def error_sizes(self, truth, verdicts):
        return np.full(len(truth), np.nan)

    def error_kinds(self, truth, verdicts):
        return np.zeros(len(truth), int)

    def surprises(self, truth, verdicts):
        return Surprises(np.abs(truth - verdicts.predicted) > 0.5, np.zeros(len(truth)))

    def doubts(self, sample):
        return self.losses(sample.scores, sample.truth), {}


NEW = pd.DataFrame({"dose": [-2.0, 0.0, 1.0, 2.5], "ward": ["a", "b", "a", "b"]})


def true_shares(table):
    return expit(2 * table.dose + (table.ward == "a")).to_numpy()


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(registry.TASKS, Share.name, Share)
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"dose": rng.normal(size=400), "ward": rng.choice(["a", "b"], 400)})
    table.assign(cured=rng.binomial(200, true_shares(table)) / 200).to_csv("t.csv", index=False)


def test_it_trains_by_its_own_loss_and_reports(cli):
    assert "The shares are off by 2." in cli("train t.csv --task share -o m --report r.html")
    assert "off by 2." in Path("r.html").read_text("utf-8") and "dose" in Path("r.html").read_text("utf-8")
    assert rosenblatt.load("m").predict(NEW) == pytest.approx(true_shares(NEW), abs=0.03)
    assert cli.json("evaluate m t.csv")["miss"] < 0.03
    assert "not_for" in cli.refusal("train t.csv --task share --cutoff 0.5")


def test_its_exports_answer_as_it_does(cli):
    cli("train t.csv --task share -o m")
    expected = rosenblatt.predict("m", NEW)["prediction"].to_numpy()
    cli("export m -o m.sql")
    database = sqlite3.connect(":memory:")
    database.create_function("EXP", 1, exp)
    NEW.to_sql("data", database)
    assert pd.read_sql(Path("m.sql").read_text("utf-8"), database).prediction.values == pytest.approx(
        expected
    )
    cli("export m -o m.onnx")
    inputs = {name: NEW[name].to_numpy() for name in NEW}
    assert onnxruntime.InferenceSession("m.onnx").run(None, inputs)[0] == pytest.approx(expected)
