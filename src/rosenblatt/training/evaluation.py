"""Scoring a model: on encoded rows, or on a labelled file."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model, Verdicts
from rosenblatt.training.metrics import Tally
from rosenblatt.training.rows import RowSet


class _Scored(NamedTuple):
    truth: Array
    verdicts: Verdicts
    numbers: Array


def _scored(model: Model, rows: RowSet, held_only: bool) -> Iterator[_Scored]:
    for block in map(rows.load, range(rows.size)):
        chosen = np.arange(len(block.labels), dtype=np.uint32)
        if held_only:
            chosen = chosen[block.held]
        for start in range(0, len(chosen), model.rows_at_once):
            some = chosen[start : start + model.rows_at_once]
            numbers = some if block.numbers is None else block.numbers[some]
            yield _Scored(block.labels[some], Verdicts(*model.score(block.rows, some), None), numbers)


def tally_rows(model: Model, rows: RowSet, held_only: bool) -> Tally:
    tally = Tally(model.labels.names)
    for scored in _scored(model, rows, held_only):
        tally.add(*scored)
    return tally


def held_out_error(model: Model, rows: RowSet) -> float:
    wrong = [scored.truth != scored.verdicts.predicted for scored in _scored(model, rows, held_only=True)]
    return float(np.concatenate(wrong).mean())


def _tally_file(tally: Tally, model: Model, data: Any, label: str | int | None, cutoff: float | None) -> None:
    for chunk, spellings, index in (model.layout.labelled(chunk, label) for chunk in data.chunks):
        if not len(chunk):
            continue
        truth = np.array([model.labels.find(text) for text in spellings], int)[index]
        if (truth < 0).any():
            n = int(truth.argmin())
            first = chunk.at(n).showing(spellings[index[n]])
            data.notes.count("unseen_labels", data.place, (truth < 0).sum(), first)
        for part, encoded in model.encoded([chunk]):
            first_row, own, truth = tally.rows, truth[: len(part)], truth[len(part) :]
            tally.add(own, model.judge(encoded, cutoff), first_row + np.arange(len(own)))
            tally.describe(part, first_row)


def tally_files(
    model: Model, files: Iterable[Any], label: str | int | None, cutoff: float | None = None
) -> Tally:
    tally, name = Tally(model.labels.names), None
    for data in files:
        name = name or data.name
        _tally_file(tally, model.reading(data), data, label, cutoff)
    if not tally.rows:
        raise Refusal("no_labelled_rows", file=name)
    if tally.unseen == tally.rows:
        raise Refusal("no_known_label", file=name, names=model.labels.names)
    return tally
