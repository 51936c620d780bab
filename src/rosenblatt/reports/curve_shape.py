"""Finding the shape of a drawn curve, so that the sentence above it is true of it."""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array

# A move against the curve's direction, as a share of the curve's height.
_VISIBLE = 0.02  # a smaller one cannot be seen
_TURN = 0.15  # a larger one is a turn, and one between the two is a wobble


class Shape(NamedTuple):
    """The shape of a curve, and the points of it that a sentence should quote."""

    name: str  # "rises", "falls", "mostly_rises", "mostly_falls", "peaks", "dips" or "zigzags"
    points: list[int]  # the ends, with any one turn between them. Of a zigzag, the highest and the lowest


def _largest_fall(ys: Array) -> float:
    """Return the most by which any point lies below an earlier one."""
    return float((np.maximum.accumulate(ys) - ys).max())


def shape_of(ys: Array) -> Shape:
    """Return whether a curve rises, falls, peaks, dips or zigzags, with the points that show it.

    ``ys`` are its heights from left to right, which must not all be equal. Small moves against the main
    direction are ignored.
    """
    height = np.ptp(ys)
    last = len(ys) - 1
    for name, upright in (("rises", ys), ("falls", -ys)):
        if _largest_fall(upright) <= _VISIBLE * height:
            return Shape(name, [0, last])
        if _largest_fall(upright) <= _TURN * height:
            return Shape(f"mostly_{name}", [0, last])
    for name, upright in (("peaks", ys), ("dips", -ys)):
        top = int(upright.argmax())
        wobble = max(_largest_fall(upright[: top + 1]), _largest_fall(-upright[top:]))
        if wobble <= _TURN * height:
            return Shape(name, [0, top, last])
    return Shape("zigzags", [int(ys.argmax()), int(ys.argmin())])
