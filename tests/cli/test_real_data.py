"""Default settings on the public data sets."""

import pytest


@pytest.mark.parametrize(
    ("line", "least"),
    [
        ("a9a/a9a.gz --test a9a/a9a.t.gz", 0.846),
        ("a1a/a1a --test a1a/a1a.t.gz", 0.82),
        ("heart_scale/heart_scale", 0.7),
        ("iris/iris.data", 0.85),
        ("sonar/sonar.all-data", 0.65),
        ("banknote/data_banknote_authentication.txt", 0.96),
        ("nsmc/nsmc_train.tsv.gz --label label --test nsmc/nsmc_test.tsv", 0.85),
        ("penguins/penguins.csv --label species --cv 5", 0.95),
        ("breast_cancer_wisconsin/breast-cancer-wisconsin.data --cv 5", 0.95),
        ("wine_quality/winequality-red.csv", 0.5),
    ],
)
def test_accuracy(cli, data, monkeypatch, line, least):
    monkeypatch.chdir(data)
    result = cli.json(f"train {line}")
    assert result["accuracy"] >= least
    assert sum(column["kind"] == "left out" for column in result["columns"]) == line.startswith(
        ("nsmc", "breast")
    )


def test_adult_over_five_seeds(cli, data, monkeypatch):
    monkeypatch.chdir(data / "adult")
    results = [cli.json(f"train adult.data.gz --test adult.test.gz --seed {seed}") for seed in range(5)]
    accuracies = [result["accuracy"] for result in results]
    assert min(accuracies) >= 0.85 and max(accuracies) - min(accuracies) <= 0.004
    assert max(result["log_loss"] for result in results) <= 0.34


def test_separability(cli, data):
    sonar = cli.json("separable", data / "sonar/sonar.all-data")
    assert (sonar["radius"] ** 2, sonar["gamma"]) == pytest.approx((16.4306, 0.00107931), rel=1e-5)
    assert (sonar["separable"], sonar["updates"]) == (True, 2_729_231)
    assert cli.json("separable", data / "banknote/data_banknote_authentication.txt")["separable"] is False


def test_the_scorer_agrees_with_the_shared_task(cli, data):
    result = cli.json("tagger score", data / "wnut17/emerging.test.annotated", data / "wnut17/uh_ritual")
    assert (round(100 * result["f1"], 2), *result["entities"].values()) == (41.86, 355, 617, 1079)
