"""Exact numbers as text."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain

from rosenblatt.lessons.tracing import Setup


def _places(value: Fraction) -> int | None:
    """Return how many decimals write the value exactly, or None if it recurs."""
    rest, counts = value.denominator, [0, 0]
    for n, prime in enumerate((2, 5)):
        while rest % prime == 0:
            rest, counts[n] = rest // prime, counts[n] + 1
    return max(counts) if rest == 1 else None


class Numbers:
    """Writes exact numbers: as decimals if the given ones were decimals, and else as fractions."""

    def __init__(self, given: Iterable[Fraction] = ()) -> None:
        denominators = {value.denominator for value in given}
        self._decimal = bool(denominators - {1})
        self._decimal &= all(_places(Fraction(1, d)) is not None for d in denominators)

    @classmethod
    def of(cls, setup: Setup) -> "Numbers":
        many = isinstance(setup.bias, tuple)
        start = chain(*setup.weights, setup.bias) if many else (*setup.weights, setup.bias)
        return cls(chain(*setup.X, start, (setup.rule.eta, setup.rule.min_margin)))

    def __call__(self, value: Fraction | float | Sequence) -> str:
        if isinstance(value, Sequence):
            return f"({', '.join(map(self, value))})"
        if isinstance(value, float):
            return f"{value + 0:.6g}"
        if not (self._decimal and (places := _places(Fraction(value)))):
            return str(value)
        whole, part = divmod(int(abs(value) * 10**places), 10**places)
        return f"{'-' * (value < 0)}{whole}.{part:0{places}}"

    def term(self, value: Fraction | float) -> str:
        """Write a factor of a product, in brackets if it is negative or a fraction."""
        text = self(value)
        return f"({text})" if value < 0 or "/" in text else text

    def equation(self, weights: Sequence, bias: Fraction | float) -> str:
        """Write a boundary's equation, such as 2·x1 - x2 + 1 = 0."""
        text = ""
        for j, w in enumerate(weights, 1):
            factor = "" if abs(w) == 1 else f"{self.term(abs(w))}·"
            text += f" {'-' if w < 0 else '+'} {factor}x{j}" if w else ""
        text += f" {'-' if bias < 0 else '+'} {self(-bias if bias < 0 else bias)}" if bias else ""
        return f"{'-' * text.startswith(' -')}{text[3:]} = 0"
