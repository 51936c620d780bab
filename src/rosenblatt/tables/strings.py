"""Many short strings in two arrays, as kernels take them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import uintp

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray


@part
def _crc_with(crc: int, byte: int, table: Array) -> int:
    return table[uintp((crc ^ byte) & 0xFF)] ^ (crc >> 8)


@kernel
def _checksums(points: Array, ends: Array, table: Array, found: Array) -> None:
    start = 0
    for n in range(len(ends)):
        crc = 0xFFFFFFFF
        for at in range(start, ends[n]):
            point = np.intp(points[at])
            more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)  # bytes of UTF-8 after the first
            lead_byte = point
            if more:
                lead_byte = (0xFF80 >> more) | (point >> 6 * more)
            crc = _crc_with(crc, lead_byte, table)
            for left in range(more - 1, -1, -1):
                crc = _crc_with(crc, 0x80 | (point >> 6 * left) & 0x3F, table)
        found[n] = crc ^ 0xFFFFFFFF
        start = ends[n]


@cache
def _crc_table() -> Array:
    table = np.arange(256)
    for _ in range(8):
        table = (table >> 1) ^ np.where(table & 1, 0xEDB88320, 0)
    return table


class Strings(NamedTuple):
    """Strings laid end to end as code points. String n ends at ``points[ends[n]]``, exclusive."""

    points: Array
    ends: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32).copy()
        return cls(points, np.fromiter(map(len, texts), np.intp, len(texts)).cumsum())

    @classmethod
    def joined(cls, parts: Sequence["Strings"]) -> Self:
        firsts = np.cumsum([0, *(len(part.points) for part in parts)])
        ends = [first + part.ends for first, part in zip(firsts, parts)]
        return cls(np.concatenate([part.points for part in parts]), np.concatenate(ends))

    def picked(self, which: Array) -> "Strings":
        sizes = np.diff(self.ends, prepend=0)[which]
        ends = sizes.cumsum()
        return Strings(self.points[np.repeat(self.ends[which] - ends, sizes) + np.arange(sizes.sum())], ends)

    def order(self) -> Array:
        """Return the positions that would sort the strings as Python does."""
        offsets = 4 * np.r_[0, self.ends]
        data = self.points.astype(">u4").tobytes()
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        strings = pa.Array.from_buffers(pa.large_binary(), len(self.ends), buffers)
        return pc.array_sort_indices(strings).to_numpy()

    def to_list(self) -> list[str]:
        """Return the strings as a list. None of them may contain a line break."""
        parted = np.insert(self.points, self.ends, ord("\n"))
        return parted.tobytes().decode("utf-32-le", "surrogatepass").split("\n")[:-1]

    def checksums(self) -> Array:
        """Return the CRC32 of each string's UTF-8 bytes."""
        found = np.empty(len(self.ends), np.intp)
        _checksums(*self, _crc_table(), found)
        return found
