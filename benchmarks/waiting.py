"""What users wait for: text, single rows, small processes, a wide table, and a class's marks."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import peers
from harness import ROSENBLATT, process, race, ratio, table
from river import compose, linear_model, preprocessing

import rosenblatt
from rosenblatt import TableClassifier, TableRegressor

STUDENTS = 60


def row(what, peer, ours, theirs):
    return [what, ours, peer, theirs, ratio(theirs, ours)]


def text(data, folder):
    import fasttext

    train, test = (
        pd.read_csv(data / "nsmc" / name, sep="\t", quoting=3, keep_default_na=False)
        for name in ("nsmc_train.tsv.gz", "nsmc_test.tsv")
    )
    lines = folder / "nsmc.txt"
    lines.write_text("".join(f"__label__{y} {x}\n" for x, y in zip(train.document, train.label)), "utf-8")
    settings = {"epoch": 5, "wordNgrams": 2, "minn": 1, "maxn": 3, "thread": 2, "verbose": 0}
    fit = race(
        lambda: TableClassifier().fit(train[["document"]], train.label),
        lambda: fasttext.train_supervised(str(lines), **settings),
        repeats=9,
        warm=True,
    )
    X, texts = test[["document"]], test.document.tolist()
    ours, theirs = race(
        lambda: fit[0].result.predict(X), lambda: fit[1].result.predict(texts), repeats=7, warm=True
    )
    guesses = ours.result, np.array([int(labels[0][-1]) for labels in theirs.result[0]])
    scores = " / ".join(f"{100 * np.mean(own == test.label):.1f}" for own in guesses)
    yield row(f"`TableClassifier.fit`, {len(train):,} reviews of nsmc (accuracy {scores})", "fastText", *fit)
    yield row(f"`predict`, {len(test):,} reviews", "fastText", ours, theirs)


def river_features(X):
    numbers = compose.Select(*X.select_dtypes("number")) | preprocessing.StandardScaler()
    words = compose.Select(*X.select_dtypes(exclude="number")) | preprocessing.OneHotEncoder()
    return numbers + words


def row_by_row(ours, theirs, records):
    return race(
        lambda: list(map(ours, records)), lambda: list(map(theirs, records)), calls=len(records), warm=True
    )


def single_rows(data):
    X = pd.read_csv(data / "tables/telco.csv.gz", na_values=" ").dropna()
    y, records = X.pop("class").tolist(), X.to_dict("records")
    flags = [label == max(y[:100]) for label in y]

    def their_stream():
        model = river_features(X) | linear_model.LogisticRegression()
        for record, flag in zip(records, flags):
            model.learn_one(record, flag)
        return model

    def our_stream():
        model = TableClassifier()
        for record, label in zip(records, y):
            model.partial_fit(record, [label])
        return model

    learn = race(our_stream, their_stream, calls=len(y), repeats=3, warm=True)
    their_classifier = learn[1].result
    default = TableClassifier().fit(X, y)
    with_pairs = TableClassifier(terms="pairs").fit(X, y)
    for what, our_call, their_call in [
        ("`predict`, one dict row of telco", default.predict, their_classifier.predict_one),
        ('`predict`, one such row, `terms="pairs"`', with_pairs.predict, their_classifier.predict_one),
        ("`predict_proba`, one such row", default.predict_proba, their_classifier.predict_proba_one),
    ]:
        yield row(what, "river", *row_by_row(our_call, their_call, records))
    amounts = X[X.columns[-1]]
    others = X.drop(columns=amounts.name)
    other_records = others.to_dict("records")
    regressor = TableRegressor().fit(others, amounts)
    their_regressor = river_features(others) | linear_model.LinearRegression()
    for record, amount in zip(other_records, amounts):
        their_regressor.learn_one(record, amount)
    timings = row_by_row(regressor.predict, their_regressor.predict_one, other_records)
    yield row("`TableRegressor.predict`, one such row", "river", *timings)
    yield row(f"`partial_fit`, one such row, in a new stream of {len(y):,}", "river", *learn)
    ours, theirs = (timing.result for timing in learn)
    going_on = race(
        lambda: [ours.partial_fit(record, [label]) for record, label in zip(records, y)],
        lambda: [theirs.learn_one(record, flag) for record, flag in zip(records, flags)],
        calls=len(y),
    )
    yield row("`partial_fit`, one such row, later in that stream", "river", *going_on)


def small_processes(data, folder):
    telco, model = folder / "telco.csv", folder / "telco.model"
    pd.read_csv(data / "tables/telco.csv.gz", na_values=" ").dropna().to_csv(telco, index=False)
    pd.read_csv(telco, nrows=1).to_csv(folder / "one.csv", index=False)
    script = sys.executable, peers.__file__
    train, their_train, predict, their_predict = race(
        lambda: process(*ROSENBLATT, "train", telco, "-o", model),
        lambda: process(*script, "pipeline", telco, folder / "pickle"),
        lambda: process(*ROSENBLATT, "predict", model, folder / "one.csv"),
        lambda: process(*script, "predict", folder / "one.csv", folder / "pickle"),
        warm=True,
    )
    yield row("`rosenblatt train`, telco", "pandas and scikit-learn", train, their_train)
    yield row("`rosenblatt predict`, one row", "pandas and scikit-learn", predict, their_predict)


def wide(folder):
    rng, path = np.random.default_rng(0), folder / "wide.csv"
    X = pd.DataFrame(rng.standard_normal((100, 5000)).round(4)).add_prefix("g")
    X.assign(income=np.where(X.g0 > 0, "high", "low")).to_csv(path, index=False)
    timings = race(
        lambda: process(*ROSENBLATT, "train", path, "-o", folder / "ours"),
        lambda: process(sys.executable, peers.__file__, "pipeline", path, folder / "theirs"),
        warm=True,
    )
    yield row("`rosenblatt train`, 100 rows × 5,000 columns", "pandas and scikit-learn", *timings)


def marking(folder):
    sheets, answers = folder / "sheets", folder / "answers"
    rosenblatt.exercise(sheets, count=STUDENTS)
    answers.mkdir()
    for key in sheets.glob("teacher/sheet-??-key.csv"):
        cells = pd.read_csv(key, dtype=str).assign(b="0")
        cells.to_excel(answers / f"{key.stem}.xlsx", index=False)
    command = *ROSENBLATT, "check", sheets, answers, "-o", folder / "grades.xlsx"
    (timing,) = race(lambda: process(*command), repeats=3)
    yield [f"`rosenblatt check`, {STUDENTS} workbooks", timing, "", "", ""]


def run(data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [
            *text(data, folder),
            *single_rows(data),
            *small_processes(data, folder),
            *wide(folder),
            *marking(folder),
        ]
    return {"waiting": table(["work", "ours", "peer", "theirs", "ratio"], rows)}
