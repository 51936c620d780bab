"""The random choices from which exercise sheets are drawn."""

import random
from collections.abc import Iterable, Iterator
from fractions import Fraction

from rosenblatt.course.rules.values import Vector


class Dice:
    """A seeded source of random numbers for exercise sheets, which gives the same ones in any Python.

    It uses only ``random()``, the one method whose sequence Python promises to keep.
    """

    def __init__(self, seed: int | str) -> None:
        self._random = random.Random(seed).random

    def integer(self, low: int, high: int) -> int:
        """Draw an integer from ``low`` to ``high``, both included."""
        return low + int(self._random() * (high - low + 1))

    def sign(self) -> int:
        """Draw -1 or +1."""
        return 2 * self.integer(0, 1) - 1

    def point(self, largest: int = 3, off_axes: bool = False) -> Vector:
        """Draw two integers within ±``largest``, not both 0. With ``off_axes``, neither is 0."""
        while True:
            point = Fraction(self.integer(-largest, largest)), Fraction(self.integer(-largest, largest))
            if all(point) or (any(point) and not off_axes):
                return point

    def distinct_points(self, point_count: int) -> list[Vector]:
        """Draw a number of different points with small integer coordinates."""
        points: list[Vector] = []
        while len(points) < point_count:
            point = self.point()
            if point not in points:
                points.append(point)
        return points

    def typed_weights(self, weight_count: int) -> str:
        """Draw weights from -0.9 to 0.9, none of them 0, and return them as text such as "0.3,-0.7"."""
        return ",".join(str(self.integer(1, 9) * self.sign() / 10) for _ in range(weight_count))

    def shuffled(self, items: Iterable) -> list:
        """Return the items in a random order."""
        return sorted(items, key=lambda _: self._random())

    def balanced_booleans(self) -> Iterator[bool]:
        """Yield one True and one False in every two draws, so that neither answer is the usual one."""
        while True:
            yield from self.shuffled([True, False])
