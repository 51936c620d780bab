"""Scoring a model: on encoded rows, or on labelled files."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model, Verdicts
from rosenblatt.training.data.rows import RowSet
from rosenblatt.training.scoring.drift import Drift
from rosenblatt.training.scoring.metrics import Tally


class _Scored(NamedTuple):
    truth: Array
    verdicts: Verdicts
    numbers: Array
    weights: Array | None


def _scored(model: Model, rows: RowSet, held_only: bool) -> Iterator[_Scored]:
    for block in map(rows.load, range(rows.size)):
        chosen = np.arange(len(block.labels), dtype=np.uint32)
        if held_only:
            chosen = chosen[block.held]
        for start in range(0, len(chosen), model.rows_at_once):
            some = chosen[start : start + model.rows_at_once]
            numbers = some if block.numbers is None else block.numbers[some]
            weights = None if block.weights is None else block.weights[some]
            yield _Scored(block.labels[some], model.decide(model.score(block.rows, some)), numbers, weights)


def tally_rows(model: Model, rows: RowSet, held_only: bool) -> Tally:
    tally = Tally(model.labels)
    for scored in _scored(model, rows, held_only):
        tally.add(*scored)
    return tally


def held_out_error(model: Model, rows: RowSet) -> float:
    wrong = [scored.truth != scored.verdicts.predicted for scored in _scored(model, rows, held_only=True)]
    return float(np.concatenate(wrong).mean())


def _tally_file(tally: Tally, model: Model, data: Any, label: str | int | None, drift: Drift | None) -> None:
    for chunk, spellings, index in (model.layout.labelled(chunk, label) for chunk in data.chunks):
        if not len(chunk):
            continue
        numbers = np.zeros(len(spellings), int)
        for n in np.unique(index).tolist():
            numbers[n] = tally.number_of(spellings[n])
        truth = numbers[index]
        if (unseen := truth >= len(model.labels.names)).any():
            n = int(unseen.argmax())
            data.notes.count(
                "unseen_labels", data.place, unseen.sum(), chunk.at(n).showing(spellings[index[n]])
            )
        for part, encoded in model.encoded([chunk]):
            first_row, own, truth = tally.rows, truth[: len(part)], truth[len(part) :]
            tally.add(own, model.judge(encoded), first_row + np.arange(len(own)))
            tally.describe(part, first_row)
            if drift and encoded.typed:
                drift.see(encoded.typed.values)


def tally_files(
    model: Model, files: Iterable[Any], label: str | int | None, drift: Drift | None = None
) -> Tally:
    tally, name = Tally(model.labels), None
    for data in files:
        name = name or data.name
        _tally_file(tally, model.reading(data), data, label, drift)
    if not tally.rows:
        raise Refusal("no_labelled_rows", file=name)
    if tally.unseen == tally.rows:
        raise Refusal("no_known_label", file=name, names=model.labels.names)
    return tally
