"""Finding scored rows that repeat training rows. A model may get those right just by remembering them."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.scoring.file_scorer import Judged

_HELD_OUT_SHARE, _TEST_SHARE = 0.2, 0.05  # from which repeats are worth a warning
_FEWEST_ROWS = 5
_CHECKED_ROWS = 2_000
_CHECKED_TEST_ROWS = 100_000


def _stamps(schema: Schema | None) -> list[str]:
    """Return the names of the dates and IDs, in which a copy of a row often differs from it."""
    columns = schema.columns if schema else []
    return [column.name for column in columns if column.kind == "date" or ID_NAME.search(column.name)]


def _may_repeat_by_chance(data: Dataset, without: list[str]) -> bool:
    """True if the other columns are so few and coarse that different cases would look the same."""
    if not (data.layout.schema and data.sample):
        return True
    chance = 1.0
    for name, values in zip(data.layout.schema.names, data.sample.values):
        if name not in without:
            chance *= ((np.unique(values, return_counts=True)[1] / len(values)) ** 2).sum()
        if chance * data.store.count < _HELD_OUT_SHARE / 10:
            return False
    return all(column.name in without for column in data.layout.schema.text_columns)


class _Fingerprints:
    """A row's fingerprints are random sums of its features: of all, and of all but dates and IDs."""

    def __init__(self, data: Dataset) -> None:
        schema = data.layout.schema
        self.stamps = _stamps(data.layout.schema)
        factors = [np.random.RandomState(0).random_sample(data.layout.width)]
        if schema and self.stamps and not _may_repeat_by_chance(data, self.stamps):
            factors.append(factors[0].copy())
            for term, span in zip(schema.terms, schema.spans):
                if not set(term.names).isdisjoint(self.stamps):
                    factors[1][span] = 0
        self.factors = np.column_stack(factors)

    def warn(self, kind: str, shares: Array, least: float, notes: Notes) -> None:
        if shares[0] >= least:
            notes.warn(kind, share=float(shares[0]))
        elif shares[-1] >= least:
            notes.warn("near_duplicates", share=float(shares[-1]), names=tuple(self.stamps))


def check_held_out(data: Dataset, notes: Notes) -> None:
    if (
        not data.rows.in_memory
        or data.rows.counts.held.sum() < _FEWEST_ROWS
        or _may_repeat_by_chance(data, [])
    ):
        return
    block = data.rows.load(0)
    fingerprints = _Fingerprints(data)
    assert block.held is not None
    prints = block.rows.matrix() @ fingerprints.factors
    held = prints[block.held][:: 1 + int(block.held.sum()) // _CHECKED_ROWS]
    shares = np.array([np.isin(some, others).mean() for some, others in zip(held.T, prints[~block.held].T)])
    fingerprints.warn("duplicate_rows", shares, _HELD_OUT_SHARE, notes)


class RepeatsInTest:
    """Sees the rows of the test files, and then looks for them among the training rows."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._fingerprints = _Fingerprints(data)
        self._prints = list[Array]()

    def see(self, judged: Judged) -> None:
        if sum(map(len, self._prints)) < _CHECKED_TEST_ROWS:
            self._prints.append(judged.encoded.X @ self._fingerprints.factors)

    def check(self, notes: Notes) -> None:
        data = self._data
        tested = np.concatenate(self._prints)
        found = np.zeros(tested.shape, bool)
        twins = 0
        for block in map(data.rows.load, range(data.rows.size)):
            prints = block.rows.matrix() @ self._fingerprints.factors
            found |= np.column_stack([np.isin(some, others) for some, others in zip(tested.T, prints.T)])
            counts = np.unique(prints[:, 0], return_counts=True)[1]
            twins += int(counts[counts > 1].sum())
        least = _TEST_SHARE
        if _may_repeat_by_chance(data, []):  # then new rows repeat as often as the training rows do
            chance = 1 - (1 - twins / data.store.count) ** data.rows.size
            least += chance + 3 * np.sqrt(chance * (1 - chance) * (1 / len(tested) + 2 / data.store.count))
        self._fingerprints.warn("test_repeats_training", found.mean(axis=0), least, notes)
