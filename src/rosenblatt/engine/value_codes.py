"""Keeping values in two bytes each, with no loss: as their positions in a table of the distinct ones.

The features of a large sparse file are mostly ones, counts or rounded numbers, of which few are distinct.
"""

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import kernel
from rosenblatt.engine.shuffle import mix

Array = np.ndarray
CODE = np.uint16
CODES = 2**16  # the length of every table, so that no code can lie outside one
_SLOTS = 4 * CODES  # of the hash table. With most of them free, a search seldom needs a second look
_FREE = -1


@kernel
def _encode(values: Array, codes: Array, table: Array, slots: Array, known: int) -> int:
    """Fill ``codes``, and add new values to the ``known`` ones in ``table``. Values are given by their bits.

    ``slots`` is a hash table of the known values' codes. Return their new number, or -1 if it is too large.
    """
    last_slot = uint64(_SLOTS - 1)
    for p in range(len(values)):
        bits = values[p]
        slot = mix(bits) & last_slot
        while slots[slot] != _FREE and table[uint64(slots[slot])] != bits:
            slot = (slot + uint64(1)) & last_slot
        if slots[slot] == _FREE:
            if known == CODES:
                return -1
            table[known] = bits
            slots[slot] = known
            known += 1
        codes[p] = slots[slot]
    return known


class ValueCoder:
    """Gives each distinct float a code, in the order in which they come. ``table[code]`` is the float."""

    def __init__(self) -> None:
        self.table = np.zeros(CODES)
        self._slots = np.full(_SLOTS, _FREE, np.int32)
        self._known = 0

    def encode(self, values: Array, codes: Array) -> bool:
        """Write the values' codes into ``codes``. Return False if there are more values than codes."""
        if codes.shape != values.shape or codes.dtype != CODE:
            raise ValueError("There must be one code of two bytes for each value.")
        bits = np.require(values, float, ("C", "W")).view(np.uint64)
        known = _encode(bits, codes, self.table.view(np.uint64), self._slots, self._known)
        self._known = CODES if known < 0 else known
        return known >= 0
