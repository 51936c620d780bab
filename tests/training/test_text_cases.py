"""Text as it arrives: with several labels, with few examples, or about none of the classes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rosenblatt
from rosenblatt import TableClassifier
from rosenblatt.formats.notes import Notes
from rosenblatt.tasks.calibration import EXACT
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.sample import ScoreSample

CASES = Path(__file__).parent.parent / "cases/text"
FEW = pd.read_csv(CASES / "few-shot-4.csv")
MANY = pd.read_csv(CASES / "few-shot-new.csv")
UNRELATED = pd.read_csv(CASES / "unrelated.csv", keep_default_na=False)
# Its known words all point to one class, so only its unknown ones can tell that it is on another subject.
MOSTLY_UNKNOWN = "emanoc oitobb tastoo zebras gallop swiftly over frozen vineyards"


def predicted(model, rows, **options):
    return rosenblatt.predict(model, pd.DataFrame(rows), **options).to_pandas()


@pytest.mark.parametrize("name", ["tags.csv", "tags.txt"])
def test_tags_are_four_labels_with_several_for_a_row(name, cli):
    facts = cli.json("train", CASES / name)
    assert (facts["task"], sorted(facts["labels"])) == ("labels", ["billing", "login", "shipping", "urgent"])
    assert facts["f1_micro"] > 0.95


@pytest.mark.parametrize("algorithm", [None, "logistic"])
@pytest.mark.parametrize(("rows", "least"), [(48, 0.9), (12, 0.8)])
def test_few_labels_that_are_all_right_get_high_probabilities(algorithm, rows, least):
    few = FEW[:rows]
    new = MANY[MANY.intent.isin(few.intent)]
    model = TableClassifier(algorithm, text=["text"]).fit(few[["text"]], few.intent)
    assert model.score(new[["text"]], new.intent) > 0.97
    assert model.predict_proba(new[["text"]]).max(axis=1).mean() > least


def test_unrelated_texts_are_not_sure_under_a_model_of_banking77(data):
    model = rosenblatt.train(data / "banking77/train.csv.gz", cutoff="accuracy=0.9").model
    assert predicted(model, UNRELATED).sure.tolist() == [False] * 7


@pytest.mark.parametrize("flags", ["", "--hash-bits 16", "--algorithm logistic"])
def test_a_text_unlike_the_training_texts_is_not_sure_even_if_the_model_beats_its_goal(flags, cli):
    cli(f"train --cutoff accuracy=0.9 -o m {flags}", CASES / "few-shot-new.csv")
    assert predicted("m", FEW[["text"]]).sure.mean() > 0.8
    assert not predicted("m", UNRELATED).sure.any()
    cli(f"train --cutoff sure=0.2 -o m {flags}", CASES / "few-shot-new.csv")
    odd = predicted("m", {"text": [MOSTLY_UNKNOWN, "emanoc oitobb tastoo"]})
    assert odd.probability.min() > 0.2
    assert odd.sure.tolist() == [False, True]


def test_an_empty_text_is_sure_only_if_other_columns_speak():
    rows = MANY.assign(desk=MANY.intent.str[-1])
    model = TableClassifier(cutoff="sure=0.01").fit(rows[["text", "desk"]], rows.intent)
    new = {"text": ["", MOSTLY_UNKNOWN, "emanoc oitobb"], "desk": ["a"] * 3}
    assert predicted(model, new).sure.tolist() == [True, False, True]
    model = TableClassifier(cutoff="sure=0.01").fit(rows[["text"]], rows.intent)
    assert predicted(model, new).sure.tolist() == [False, False, True]


def test_copies_of_the_training_texts_do_not_make_new_texts_unfamiliar():
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("bcdfghjklmqvwxz"), 12)) for _ in range(len(MANY))]
    rows = MANY.assign(text=MANY.text + " " + names).sample(frac=1, random_state=0)
    copied = pd.concat([rows[:100]] * 3)
    model = TableClassifier(cutoff="sure=0.01").fit(copied[["text"]], copied.intent)
    assert predicted(model, rows[100:][["text"]]).sure.mean() > 0.9


@pytest.mark.parametrize(
    ("is_for_texts", "level", "sure_from"), [(False, 0.9, 0.5), (True, 0.9, 0.58), (True, 0.55, 0.55)]
)
def test_a_text_needs_the_goal_as_its_own_probability_while_that_costs_few_rows(
    is_for_texts, level, sure_from
):
    task = TableClassifier("logistic").fit([{"x": 0}, {"x": 1}], ["a", "b"])._fitted().task
    probabilities = np.linspace(0.5001, 0.9999, 1_000)
    log_odds = np.log(probabilities / (1 - probabilities))
    all_right = GivenScores(ScoreSample.of(log_odds[:, None], np.ones(1_000, int), np.arange(1_000)))
    notes = Notes()
    tuned = replace(task, calibration=EXACT).calibrated(
        all_right, Goal("accuracy", level, is_for_texts), notes
    )
    assert tuned.sure_from == pytest.approx(sure_from, abs=0.002)
    assert [note.kind for note in notes] == ["sure_raised"] * is_for_texts


@pytest.mark.parametrize("flags", ["", "--cv 3"])
def test_training_on_text_alone_raises_the_threshold(flags, cli):
    facts = cli.json(f"train --cutoff accuracy=0.9 {flags}", CASES / "few-shot-new.csv")
    (in_use,) = [line for line in facts["coverages"] if line["in_use"]]
    assert facts["sure_from"] == in_use["sure_from"] == 0.9


def test_unrelated_test_rows_count_against_the_sure_rows(cli):
    odd = pd.DataFrame({"text": [MOSTLY_UNKNOWN, "asdfgh qwerty", "???", MANY.text[0]], "intent": "none"})
    pd.concat([FEW, odd]).to_csv("test.csv", index=False)
    command = "train --cutoff accuracy=0.9 --test test.csv"
    facts = cli.json(command, CASES / "few-shot-new.csv")
    (in_use,) = [line for line in facts["coverages"] if line["in_use"]]
    sure_rows = round(in_use["share"] * facts["rows"])
    assert (facts["unseen_labels"], facts["unseen_sure"]) == (4, 1)
    assert in_use["accuracy"] == pytest.approx(1 - 1 / sure_rows)
    assert "it wrongly marks 25.0% as sure" in cli(command, CASES / "few-shot-new.csv")


def test_unrelated_training_rows_are_a_class_that_can_be_sure():
    subjects = ["the match", "an egg", "the weather", "a film", "your dog", "the moon"]
    chat = [
        f"{start} {subject}" for start in ("who saw", "how long for", "tell me of") for subject in subjects
    ]
    rows = pd.concat([MANY, pd.DataFrame({"text": chat, "intent": "other"})])
    model = TableClassifier(cutoff="accuracy=0.9").fit(rows[["text"]], rows.intent)
    answer = predicted(model, {"text": ["who saw the weather and a film"]})
    assert (answer.prediction[0], answer.sure[0]) == ("other", True)


@pytest.mark.parametrize("bits", [None, 18])
def test_only_known_words_are_quoted_as_reasons(bits):
    texts = ["please refund the invoice now", "영화가 정말 재미있다 또 보자", "where is the parcel today"]
    model = TableClassifier(text=["text"], hash_bits=bits).fit(
        pd.DataFrame({"text": texts * 5}), list("abc") * 5
    )
    new = {"text": ["prefund voice", "prefund invoices", "재미있었어요 날씨"]}
    unknown, known, inflected = predicted(model, new, explain=True).explanation
    assert '"' not in unknown
    assert '("invoices")' in known
    assert '("재미있었어요")' in inflected
