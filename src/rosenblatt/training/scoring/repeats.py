"""Finding scored rows that repeat training rows. A model may get those right just by remembering them."""

from collections.abc import Collection

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.model.digest import Overlap
from rosenblatt.model.model import Model
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.row_keys import row_keys
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.dataset import Dataset
from rosenblatt.training.scoring.file_scorer import Judged

_TEST_SHARE = 0.05  # of the rows of test files, from which repeats are worth a warning
_NEGLIGIBLE_SHARE = 0.02  # of rows that match another by chance
_STANDARD_ERRORS = 3  # by which repeats in test files must exceed those of chance
_CHECKED_TEST_ROWS = 100_000


def _dates_and_ids(schema: Schema | None) -> list[str]:
    """Return the names of the date and ID columns, in which a copy of a row often differs from the row."""
    if not schema:
        return []
    return [column.name for column in schema.columns if column.kind == "date" or ID_NAME.search(column.name)]


def _may_repeat_by_chance(data: Dataset, ignored: Collection[str] = ()) -> bool:
    """Return True if the columns that are not ``ignored`` are so coarse that different cases look alike."""
    schema = data.layout.schema
    if not schema or not data.sample:
        return True
    chance_of_match = 1.0  # between two random rows, if the columns are independent
    for name, values in zip(schema.names, data.sample.values):
        if name not in ignored:
            _, counts = np.unique(values, return_counts=True)
            chance_of_match *= ((counts / len(values)) ** 2).sum()
        if chance_of_match * data.store.count < _NEGLIGIBLE_SHARE:
            return False
    return all(column.name in ignored for column in schema.text_columns)


class _Fingerprints:
    """Hashes encoded rows, as random weighted sums of their features, so that equal rows can be found.

    A row's first fingerprint covers all its features. If the table has dates or IDs and its other columns
    can tell rows apart, a second fingerprint leaves the dates and IDs out.
    """

    def __init__(self, data: Dataset) -> None:
        schema = data.layout.schema
        self._dates_and_ids = _dates_and_ids(schema)
        all_features = np.random.RandomState(0).random_sample(data.layout.width)
        factors = [all_features]
        if schema and self._dates_and_ids and not _may_repeat_by_chance(data, self._dates_and_ids):
            other_features = all_features.copy()
            for term, span in zip(schema.terms, schema.spans):
                if any(name in self._dates_and_ids for name in term.names):
                    other_features[span] = 0
            factors.append(other_features)
        self._factors = np.column_stack(factors)

    def of(self, X: Array | sparse.csr_array) -> Array:
        """Return the fingerprints of the rows of a matrix of features, with shape (rows, 1 or 2)."""
        return X @ self._factors

    def warn(self, kind: str, shares: Array, threshold: float, notes: Notes) -> None:
        """Warn of exact repeats, with the note ``kind``, or else of near ones, if they reach ``threshold``.

        ``shares`` has the share of repeated rows by each of the one or two fingerprints.
        """
        if shares[0] >= threshold:
            notes.warn(kind, share=float(shares[0]))
        elif shares[-1] >= threshold:
            notes.warn("near_duplicates", share=float(shares[-1]), names=tuple(self._dates_and_ids))


def _occur_in(wanted: Array, others: Array) -> Array:
    """Return whether each fingerprint in ``wanted`` occurs in the same column of ``others``."""
    return np.column_stack([np.isin(wanted[:, n], others[:, n]) for n in range(wanted.shape[1])])


class LearnedRows:
    """Estimates how many of the rows being evaluated were training rows, which would flatter the score.

    Pass it the scored rows with ``see``. It looks them up in the row hashes ("digests") that the model keeps.
    """

    def __init__(self, model: Model) -> None:
        digests = model.profile.digests if model.profile else []
        self._overlaps = [Overlap(digest) for digest in digests]

    def see(self, judged: Judged) -> None:
        """Compare some scored rows with each digest."""
        if not self._overlaps or not judged.encoded.typed:
            return
        keys = row_keys(judged.encoded.typed)
        for overlap in self._overlaps:
            overlap.add(keys, judged.truth)

    def share(self) -> float | None:
        """Return about what share of the rows were training rows, or None if the model has no digest."""
        if not self._overlaps:
            return None
        return min(1.0, sum(overlap.share() for overlap in self._overlaps))


class RepeatsInTest:
    """Collects the rows of test files with ``see``, and looks for them among the training rows ``data``."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._fingerprints = _Fingerprints(data)
        self._tested: list[Array] = []  # the fingerprints of the test rows

    def see(self, judged: Judged) -> None:
        """Keep the fingerprints of some scored test rows, unless there are enough already."""
        if sum(len(part) for part in self._tested) < _CHECKED_TEST_ROWS:
            self._tested.append(self._fingerprints.of(judged.encoded.X))

    def check(self, notes: Notes) -> None:
        """Warn if more of the test rows repeat training rows than chance would explain."""
        data = self._data
        tested = np.concatenate(self._tested)
        is_repeat = np.zeros(tested.shape, bool)
        twins = 0  # training rows that equal another row of their block
        for block in data.rows.blocks():
            trained = self._fingerprints.of(block.rows.matrix())
            is_repeat |= _occur_in(tested, trained)
            _, counts = np.unique(trained[:, 0], return_counts=True)
            twins += int(counts[counts > 1].sum())
        threshold = _TEST_SHARE
        if _may_repeat_by_chance(data):  # then new rows repeat as often as the training rows do
            chance = 1 - (1 - twins / data.store.count) ** data.rows.size
            variance = chance * (1 - chance) * (1 / len(tested) + 2 / data.store.count)
            threshold += chance + _STANDARD_ERRORS * np.sqrt(variance)
        self._fingerprints.warn("test_repeats_training", is_repeat.mean(axis=0), threshold, notes)
