"""Weights that count rows, copies of rows, and training rows that come back to be scored."""

import numpy as np
import pandas as pd
import pytest

from rosenblatt import TableClassifier, TableRegressor, evaluate, train

pytestmark = pytest.mark.filterwarnings("ignore")


def numbers(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)).round(4), columns=[*"abc"])
    return table.assign(y=np.where(rng.logistic(size=rows) < table.a, "yes", "no"))


def frequency_table(rows_a_cell):
    """Return a table with a row for each cell and label, and each cell's true rate of "yes"."""
    cells = pd.DataFrame([(band, region) for band in "abcd" for region in "pqr"], columns=["band", "region"])
    rates = 1 / (1 + np.exp(2 - np.arange(12) // 3 + np.arange(12) % 3 / 2))
    bought = (rates * rows_a_cell).round()
    return pd.concat([cells.assign(n=bought, y="yes"), cells.assign(n=rows_a_cell - bought, y="no")]), rates


def notes_of(result):
    return " ".join(result.notes)


@pytest.mark.parametrize(("algorithm", "rows_a_cell"), [("logistic", 500), (None, 500), (None, 10**9)])
def test_a_frequency_table_gives_the_rates_of_its_cells(algorithm, rows_a_cell, monkeypatch):
    monkeypatch.setattr("rosenblatt.training.data.counted_rows._MOST_ROWS", 8_000)
    table, rates = frequency_table(rows_a_cell)
    result = train(table, weight="n", algorithm=algorithm)
    assert result.model.predict_proba(table[:12])[:, 1] == pytest.approx(rates, abs=0.02)
    assert f"stand for {12 * rows_a_cell:,}" in notes_of(result)
    assert result.scores["training_rows"] <= 8_000
    assert evaluate(result.model, table, weight="n").scores["training_share"] == 1


@pytest.mark.parametrize("model", [TableClassifier(), TableClassifier("averaged"), TableRegressor()])
def test_counts_give_the_model_of_the_repeated_rows(model):
    table = numbers(60)
    X = table[["a", "b"]]
    y = table.c if isinstance(model, TableRegressor) else table.y
    counts = np.arange(60) % 4
    repeated = table.index.repeat(counts)
    answer = getattr(model, "predict_proba", model.predict)
    model.fit(X, y, sample_weight=counts)
    weighted = answer(X)
    model.fit(X.loc[repeated], y.loc[repeated])
    assert (weighted == answer(X)).all()


@pytest.mark.parametrize(
    ("weights", "weighting", "rows"),
    [
        ([50, 50], "auto", 2000),
        ([51, 51], "auto", 40),
        ([1.5, 2], "auto", 40),
        ([51, 51], "counts", 2040),
        ([1, 2], "relative", 40),
    ],
)
def test_which_weights_are_counts(weights, weighting, rows):
    table = numbers(40).assign(w=weights * 20)
    result = train(table, label="y", weight="w", weighting=weighting, terms="linear")
    assert result.scores["training_rows"] == rows


def test_the_command_takes_weights_as_counts_when_told(cli):
    numbers(40).assign(w=51).to_csv("t", index=False)
    assert cli.json("train t --label y --weight w --weighting counts --terms linear")["training_rows"] == 2040


def test_weighting_needs_weights_and_a_known_value():
    with pytest.raises(ValueError, match="weight"):
        train(numbers(20), weighting="counts")
    with pytest.raises(ValueError, match="relative"):
        train(numbers(20), weight="a", weighting="shares")


@pytest.mark.parametrize("first_rows", [5, 100])
@pytest.mark.parametrize("kind", [TableClassifier, TableRegressor])
def test_a_stream_takes_weights_even_for_single_rows(kind, first_rows):
    X = numbers(first_rows)[["a"]]
    y = np.arange(first_rows) % 2
    row = {"a": 0.5}

    def score_after(weight):
        model = kind("logistic" if kind is TableClassifier else None).partial_fit(X, y)
        model.partial_fit(row, 1, sample_weight=weight)
        model.partial_fit(X, y)  # a young stream starts over here, from its rows and their weights
        return getattr(model, "decision_function", model.predict)(row)[0]

    assert score_after(0) < score_after(1) < score_after(30)
    assert score_after(1) == pytest.approx(score_after(None))


def test_later_weights_have_the_unit_of_the_first():
    table = numbers(100)

    def amounts(unit):
        model = TableRegressor(terms="linear").fit(table[["a"]], table.b, sample_weight=np.full(100, unit))
        return model.partial_fit({"a": 0.5}, 1.0, sample_weight=10 * unit).predict(table[["a"]])

    assert amounts(0.001) == pytest.approx(amounts(1000.5))


@pytest.mark.parametrize(("copies", "are_kept"), [(4, False), (6, True)])
def test_copies_stay_together_from_a_twentieth_of_the_rows(copies, are_kept):
    table = numbers(200)
    notes = notes_of(train(pd.concat([table, table[:copies]]), terms="linear"))
    assert (f"{copies} rows are copies" in notes) == are_kept


def test_remembering_copies_gives_no_score():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.integers(3000, size=8)) for _ in range(300)]
    table = pd.DataFrame({"text": texts * 3, "y": list(rng.choice(["p", "q"], 300)) * 3})
    scores = train(table).scores
    low, high = scores["accuracy_interval"]
    assert low < 0.5 < high and high - low > 0.2  # as for 60 rows, and not for 180
    assert train(table, group="none").scores["accuracy"] > 0.9
    assert train(table.assign(g=np.arange(900) // 2), label="y", group="g").scores["accuracy"] < 0.65


def test_copies_are_found_by_one_fine_column_but_a_common_row_is_none():
    table = numbers(300)[["a", "y"]]
    assert "copies" in notes_of(train(pd.concat([table, table]), terms="linear"))
    texts = pd.DataFrame({"text": [f"note {n} on w{n % 7} today" for n in range(300)], "y": table.y})
    texts[:100] = ["nothing to say", "no"]
    assert "copies" not in notes_of(train(texts, text=["text"]))


def test_rows_that_are_equal_by_chance_or_differ_in_their_label_are_no_copies():
    coarse = (numbers(400)[["a", "b"]] * 2).round()
    assert "copies" not in notes_of(train(coarse.assign(y=coarse.a > 0), terms="linear"))
    shops = pd.concat([numbers(40)] * 5).assign(y=numbers(200, 1).y.to_numpy())
    assert "copies" not in notes_of(train(shops, terms="linear"))


@pytest.mark.parametrize(("groups", "folds"), [(6, 6), (20, None)])
def test_a_few_groups_are_all_scored(groups, folds):
    table = numbers(120).assign(g=np.arange(120) % groups)
    scores = train(table, label="y", group="g", terms="linear").scores
    assert scores.get("cv", {}).get("folds") == folds
    assert "cv" not in train(table, label="y", group="g", terms="linear", holdout=0.3).scores


def test_a_class_with_no_held_out_row_is_scored_on_folds():
    result = train(numbers(60).assign(y=["yes"] * 2 + ["no"] * 58), terms="linear")
    assert [entry["rows"] for entry in result.scores["classes"]] == [58, 2]
    assert "was scored" not in notes_of(result)


@pytest.mark.parametrize("rows", [30, 9000])
def test_evaluate_knows_the_training_rows_and_no_others(rows, tmp_path):
    table = numbers(rows)
    train(table, terms="linear", output=tmp_path / "m")
    table[::-1].to_csv(tmp_path / "t.csv", index=False)
    result = evaluate(tmp_path / "m", tmp_path / "t.csv")
    assert f"{rows:,} training rows" in str(result) and "was trained on" in notes_of(result)
    assert evaluate(tmp_path / "m", numbers(rows, 1)).scores["training_share"] == 0


def test_evaluate_knows_a_part_of_the_training_rows_and_those_of_a_later_batch():
    first = numbers(1000)
    later = numbers(300, 1)
    model = train(later, from_=train(first, terms="linear").model).model
    mixed = evaluate(model, pd.concat([first[:400], numbers(600, 2)]))
    assert mixed.scores["training_share"] == pytest.approx(0.4, abs=0.06)
    assert "of these are rows that the model was trained on" in notes_of(mixed)
    assert evaluate(model, later).scores["training_share"] == 1
    assert evaluate(model, first[:50]).scores["training_share"] == 1


def test_new_rows_of_a_coarse_table_are_not_taken_for_training_rows():
    def coarse(seed):
        return numbers(1000, seed).round(0 if seed % 2 else 1)

    for seed in (0, 1):
        model = train(coarse(seed), terms="linear").model
        assert evaluate(model, coarse(seed)).scores["training_share"] == 1
        assert evaluate(model, coarse(seed + 2)).scores["training_share"] == 0
