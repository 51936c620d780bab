"""The perceptron of courses whose labels t and outputs y are 0 and 1: add η·(t - y)·(x, 1)."""

from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.lessons.rule import Rule


@dataclass(frozen=True)
class ZeroOne(Rule):
    """Like every rule it is handed labels of -1 and +1, and t is 1 where that is +1."""

    def predict(self, s: Fraction) -> int:
        return 1 if super().predict(s) == 1 else 0

    def label(self, y: int) -> int:
        return 1 if y == 1 else 0

    def fires(self, y: int, margin: Fraction, prediction: int) -> bool:
        return prediction != self.label(y)

    def factor(self, y: int) -> Fraction:
        """For a wrong output, t - y is +1 or -1."""
        return self.eta * y
