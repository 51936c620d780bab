"""A list of strings stored in two NumPy arrays, so that compiled kernels can work on it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import uintp

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
_CRC_POLYNOMIAL = 0xEDB88320  # of CRC-32 as zlib computes it, with its bits reversed


@part
def _update_crc(crc: int, byte: int, table: Array) -> int:
    """Return a running CRC-32 after one more byte. ``table`` is the result of ``_crc_table``."""
    return table[uintp((crc ^ byte) & 0xFF)] ^ (crc >> 8)


@kernel
def _compute_checksums(points: Array, ends: Array, table: Array, checksums: Array) -> None:
    """Write the CRC-32 of each string's UTF-8 bytes into ``checksums``.

    ``points`` and ``ends`` are the fields of a ``Strings``. Each code point is encoded as it is read.
    """
    start = 0
    for n in range(len(ends)):
        crc = 0xFFFFFFFF
        for position in range(start, ends[n]):
            point = np.intp(points[position])
            # UTF-8 takes one more byte from each of these code points on.
            extra_bytes = int(point >= 0x80) + int(point >= 0x800) + int(point >= 0x10000)
            lead_byte = point
            if extra_bytes:
                lead_byte = (0xFF80 >> extra_bytes) | (point >> (6 * extra_bytes))
            crc = _update_crc(crc, lead_byte, table)
            for remaining in range(extra_bytes - 1, -1, -1):
                six_bits = (point >> (6 * remaining)) & 0x3F
                crc = _update_crc(crc, 0x80 | six_bits, table)
        checksums[n] = crc ^ 0xFFFFFFFF
        start = ends[n]


@cache
def _crc_table() -> Array:
    """Return the standard lookup table of CRC-32, with an entry for each byte."""
    table = np.arange(256)
    for _ in range(8):
        table = (table >> 1) ^ np.where(table & 1, _CRC_POLYNOMIAL, 0)
    return table


class Strings(NamedTuple):
    """A list of strings, laid end to end as code points. String n is ``points[ends[n - 1]:ends[n]]``."""

    points: Array
    ends: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Return Python strings in array form."""
        utf32 = "".join(texts).encode("utf-32-le", "surrogatepass")
        points = np.frombuffer(utf32, np.uint32).copy()
        lengths = np.fromiter(map(len, texts), np.intp, len(texts))
        return cls(points, lengths.cumsum())

    @classmethod
    def joined(cls, parts: Sequence["Strings"]) -> Self:
        """Return the concatenation of several lists of strings."""
        offsets = np.cumsum([0, *(len(part.points) for part in parts)])
        ends = [offset + part.ends for offset, part in zip(offsets, parts)]
        return cls(np.concatenate([part.points for part in parts]), np.concatenate(ends))

    def picked(self, which: Array) -> "Strings":
        """Return the strings that ``which`` selects. It is a boolean mask or an array of positions."""
        lengths = np.diff(self.ends, prepend=0)[which]
        new_ends = lengths.cumsum()
        shifts = self.ends[which] - new_ends  # from each string's new position back to its old one
        old_positions = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        return Strings(self.points[old_positions], new_ends)

    def order(self) -> Array:
        """Return the positions that would sort the strings by code point, as Python's ``sorted`` does."""
        data = self.points.astype(">u4").tobytes()  # big-endian bytes sort as their code points do
        byte_offsets = 4 * np.r_[0, self.ends]
        buffers = [None, pa.py_buffer(byte_offsets), pa.py_buffer(data)]
        strings = pa.Array.from_buffers(pa.large_binary(), len(self.ends), buffers)
        return pc.array_sort_indices(strings).to_numpy()

    def to_list(self) -> list[str]:
        """Return the strings as a Python list. None of them may contain a line break."""
        lines = np.insert(self.points, self.ends, ord("\n"))
        text = lines.tobytes().decode("utf-32-le", "surrogatepass")
        return text.split("\n")[:-1]

    def checksums(self) -> Array:
        """Return the CRC-32 of each string's UTF-8 bytes."""
        checksums = np.empty(len(self.ends), np.intp)
        _compute_checksums(self.points, self.ends, _crc_table(), checksums)
        return checksums
