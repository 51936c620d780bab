"""A digest of training rows, by which ``evaluate`` can tell that it has been given them again.

It holds no row. One checksum covers all rows together. A table of bits is marked by a sample of the rows'
cells, without their labels, and is so small that about a fifth of all other rows hit a marked bit too. So it
shows what share of many rows were learned, but cannot confirm a single one.
"""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import Any, ClassVar

import numpy as np

from rosenblatt.tables.row_keys import scrambled, with_targets

Array = np.ndarray
_SAMPLED_ROWS = 4_000
_ROWS_A_BYTE = 2
_CHECKSUMS = 2**52  # a checksum is below this, so that any reader of JSON keeps it exact
_STANDARD_ERRORS = 4  # by which rows must hit more marked bits than chance explains
_NOTABLE_SHARE = 0.05


def _checksum(keys: Array, targets: Array) -> int:
    """Return a checksum of rows that does not depend on their order, and adds up over parts of them."""
    return int(with_targets(keys, targets).sum()) % _CHECKSUMS


def _sampled(keys: Array, stride: int) -> Array:
    """Return about one key in ``stride``. The keys themselves decide, so equal rows are sampled alike."""
    return keys[keys % np.uint64(stride) == 0]


def _bit_numbers(keys: Array, bits: int) -> Array:
    return (scrambled(keys) % np.uint64(bits)).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Digest:
    """A checksum and a one-hash Bloom filter of a run's training rows, to notice if they are evaluated."""

    STORED: ClassVar[dict[str, Any]] = {"checksum": int, "stride": int, "marks": Array, "twin_share": float}
    checksum: int
    stride: int  # one row in this many has marked a bit
    marks: Array  # the bits, packed into bytes
    twin_share: float  # of the training rows that equal another by chance, as that share of new rows will

    def is_sound(self) -> bool:
        """Return whether a digest read from a model file is valid."""
        has_bits = self.marks.dtype == np.uint8 and self.marks.ndim == 1 and self.marks.size > 0
        return has_bits and 0 < self.stride < _CHECKSUMS and 0 <= self.twin_share <= 1


class Digester:
    """Makes the digest of about ``rows`` training rows, which are added a part at a time."""

    def __init__(self, rows: int) -> None:
        self._stride = ceil(rows / _SAMPLED_ROWS)
        self._checksum = 0
        self._sampled: list[Array] = []

    def add(self, keys: Array, targets: Array) -> None:
        """Add some rows, given the keys of their cells and their targets."""
        self._checksum = (self._checksum + _checksum(keys, targets)) % _CHECKSUMS
        self._sampled.append(_sampled(keys, self._stride))

    def digests(self, has_copies: bool) -> list[Digest]:
        """Return a list of the one digest, or an empty list if no row was added.

        ``has_copies`` says that equal training rows are true copies. New rows are then not expected to equal
        training rows by chance.
        """
        if not self._sampled:
            return []
        keys, sizes = np.unique(np.concatenate(self._sampled), return_counts=True)
        bits = np.zeros(8 * (1 + len(keys) // _ROWS_A_BYTE), bool)
        bits[_bit_numbers(keys, len(bits))] = True
        twin_share = 1.0  # with no sampled row, the bits show nothing
        if len(keys):
            twin_share = 0.0 if has_copies else float(sizes[sizes > 1].sum() / sizes.sum())
        return [Digest(self._checksum, self._stride, np.packbits(bits), twin_share)]


class Overlap:
    """Estimates what share of some rows were training rows, by looking them up in the model's digest."""

    def __init__(self, digest: Digest) -> None:
        self._digest = digest
        self._bits = np.unpackbits(digest.marks)
        self._checksum = 0
        self._hits = np.zeros(len(self._bits), np.int64)  # the number of sampled rows that fell on each bit

    def add(self, keys: Array, targets: Array) -> None:
        """Add some rows, given the keys of their cells and their targets."""
        self._checksum = (self._checksum + _checksum(keys, targets)) % _CHECKSUMS
        bit_numbers = _bit_numbers(_sampled(keys, self._digest.stride), len(self._bits))
        self._hits += np.bincount(bit_numbers, minlength=len(self._bits))

    def share(self) -> float:
        """Return about what share of the rows were training rows, or 0 if chance explains their hits."""
        if self._checksum == self._digest.checksum:
            return 1.0
        rows = self._hits.sum()
        marked = int(self._bits.sum())
        chance = 1 - (1 - marked / len(self._bits)) * (1 - self._digest.twin_share)
        if not rows or chance == 1:
            return 0.0
        excess = float(self._hits @ self._bits / rows - chance)
        # Equal rows hit the same bit, and so count for less. The share of twins is an estimate too.
        variance = chance * (1 - chance) * float(((self._hits / rows) ** 2).sum())
        variance += 2 * self._digest.twin_share * (1 - self._digest.twin_share) / max(marked, 1)
        share = excess / (1 - chance)
        if excess <= _STANDARD_ERRORS * sqrt(variance) or share < _NOTABLE_SHARE:
            return 0.0
        return share
