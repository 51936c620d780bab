"""``--from`` must not let a bad batch spoil a good model, nor stand in the way of a good batch."""

from pathlib import Path

import numpy as np
import pytest
from samples import churn, houses

from rosenblatt import TableClassifier, load, train


@pytest.fixture
def saved(cli):
    """The bytes of the model m, which has a cutoff."""
    churn()
    cli("train t --cutoff share=0.1 -o m")
    return Path("m").read_bytes()


def batch(rows=200):
    return churn(rows, seed=1, path="batch")


def relabel(table, labels):
    table.assign(y=labels).to_csv("batch", index=False)


def test_a_good_batch_goes_on_quietly_and_keeps_the_cutoff(cli, saved):
    cutoff = load("m").cutoff_
    batch(100)
    said = cli("train batch --from m -o m")
    assert "Warning" not in cli.err and Path("m").read_bytes() != saved and load("m").cutoff_ == cutoff
    assert "not clearly better" not in said  # which twenty held-out rows could not show


def test_mistyped_labels_are_refused_unless_forced(cli, saved):
    table = batch()
    relabel(table, ["yse", "yse", *table.y[2:]])
    for output in ("m", "other"):
        error = cli.refusal(f"train batch --from m -o {output}")
        assert "'yse'" in error and "--force" in error
    assert Path("m").read_bytes() == saved and not Path("other").exists()
    cli("train batch --from m -o m --force")
    assert load("m").classes_.tolist() == ["no", "yes", "yse"]
    assert "slip in typing" in cli.err and "is dropped" in cli.err


def test_a_common_new_class_needs_no_force_but_the_lost_cutoff_is_said(cli, saved):
    table = batch()
    relabel(table, table.y.mask(table.b < -0.7, "moved"))
    cli("train batch --from m -o m")
    assert len(load("m").classes_) == 3 and "slip" not in cli.err and "is dropped" in cli.err


def test_a_contradicting_batch_may_not_replace_the_model(cli, saved):
    table = batch()
    relabel(table, table.y.map({"yes": "no", "no": "yes"}))
    assert "contradict" in cli.refusal("train batch --from m -o m")
    assert Path("m").read_bytes() == saved
    cli("train batch --from m -o other")
    assert "Warning: The new rows contradict" in cli.err and Path("other").exists()
    cli("train batch --from m -o m --force")
    assert "Warning: The new rows contradict" in cli.err and Path("m").read_bytes() != saved


def test_amounts_in_another_unit_may_not_replace_the_model(cli):
    for seed, (name, factor) in enumerate((("t", 1), ("same", 1), ("cents", 100))):
        X, prices = houses(300, seed)
        X.assign(price=factor * prices).to_csv(name, index=False)
    cli("train t --terms linear -o m")
    assert "Check their unit" in cli.refusal("train cents --from m -o m")
    cli("train same --from m -o m")
    assert "Warning" not in cli.err


def test_a_batch_that_makes_the_model_clearly_worse_may_not_replace_it(cli):
    """The model gets as many of these rows right as it expects to, but they teach it the wrong column."""
    churn(2000, seed=2, path="test")
    churn(200)
    cli("train t --algorithm logistic -o m")
    before = Path("m").read_bytes()
    table = batch(6000)
    relabel(table, np.where(table.b > 1.3, "yes", "no"))
    assert "clearly worse" in cli.refusal("train batch --from m -o m --test test")
    assert Path("m").read_bytes() == before
    batch(6000)
    cli("train batch --from m -o m --test test")
    assert "worse" not in cli.err


def test_force_needs_from(cli):
    assert "--from" in cli.refusal("train iris --force")


def shifted(rows, seed):
    """Half of the rows now leave, where one in eight did."""
    table = churn(rows, seed, path=None)
    leaves = table.a + 0.3 * table.b + np.random.default_rng(seed + 9).logistic(size=rows) > 0
    return table[["a", "b"]], np.where(leaves, "yes", "no")


def test_probabilities_and_cutoff_keep_up_with_a_stream_of_small_batches():
    first = churn(1000)
    (X, y) = shifted(8800, 1)
    (later, truth) = shifted(4000, 2)
    model = TableClassifier(cutoff="share=0.1").fit(first[["a", "b"]], first.y)
    assert model.predict_proba(later)[:, 1].mean() < 0.2
    for start in range(0, 8800, 88):
        model.partial_fit(X[start : start + 88], y[start : start + 88])
    assert model.predict_proba(later)[:, 1].mean() == pytest.approx(np.mean(truth == "yes"), abs=0.04)
    assert np.mean(model.predict(later) == "yes") == pytest.approx(0.1, abs=0.04)


def test_a_neuron_that_lags_behind_its_stream_says_so():
    model = train(churn(5000), algorithm="logistic").model
    (X, y) = shifted(1200, 1)
    with pytest.warns(UserWarning, match="still remembers older rows"):
        for start in range(0, 1200, 80):
            model.partial_fit(X[start : start + 80], y[start : start + 80])
