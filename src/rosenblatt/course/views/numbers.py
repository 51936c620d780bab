"""The numbers of a trace as text."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from rosenblatt.course.exact import Number, leaves
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup

_LARGE = 10**12  # from here, a rounded number is written with an exponent


def _places(value: Fraction) -> int | None:
    """Return how many decimals write the value exactly, or None if it recurs."""
    rest = value.denominator
    counts = [0, 0]
    for n, prime in enumerate((2, 5)):
        while rest % prime == 0:
            rest = rest // prime
            counts[n] = counts[n] + 1
    return max(counts) if rest == 1 else None


def _with_places(value: Fraction, places: int) -> str:
    """Write so many decimals. A half is rounded away from 0, as it is by hand."""
    units = int(abs(value) * 10**places + Fraction(1, 2))
    whole, part = divmod(units, 10**places)
    sign = "-" if value < 0 and units else ""
    return f"{sign}{whole}.{part:0{places}}" if places else f"{sign}{whole}"


class Numbers:
    """Writes numbers as decimals if the ``given`` ones were decimals, and else as fractions.

    With ``decimals`` it rounds to so many, except that a given number is always written whole.
    """

    def __init__(self, given: Iterable[Number] = (), decimals: int | None = None) -> None:
        self._given = {Fraction(value) for value in given}
        self._decimals = decimals
        denominators = {value.denominator for value in self._given}
        self._decimal = bool(denominators - {1})
        self._decimal &= all(_places(Fraction(1, d)) is not None for d in denominators)

    @classmethod
    def of(cls, setup: AnySetup, decimals: int | None = None) -> "Numbers":
        if isinstance(setup, NetworkSetup):
            given = leaves([setup.X, setup.targets, setup.layers, setup.rule.eta])
        else:
            given = leaves([setup.X, setup.weights, setup.bias, setup.rule.eta, setup.rule.min_margin])
        return cls(given, setup.decimals if decimals is None else decimals)

    def _rounded(self, value: Number, decimals: int) -> str:
        exact = Fraction(value)
        if not isinstance(value, float):
            places = _places(exact)
            if exact in self._given or (places is not None and places <= decimals and abs(exact) < _LARGE):
                return str(exact) if places is None else _with_places(exact, places)
        return (
            f"{float(exact):.{decimals}e}" if _LARGE <= abs(exact) < 1e300 else _with_places(exact, decimals)
        )

    def __call__(self, value: Number | Sequence) -> str:
        if isinstance(value, Sequence):
            return f"({', '.join(map(self, value))})"
        if self._decimals is not None:
            return self._rounded(value, self._decimals)
        if isinstance(value, float):
            return f"{value + 0:.6g}"
        places = self._decimal and _places(Fraction(value))
        return _with_places(value, places) if places else str(value)

    def term(self, value: Number) -> str:
        """Write a factor of a product, in brackets if it is negative or a fraction."""
        text = self(value)
        return f"({text})" if text[0] == "-" or "/" in text else text

    def equation(self, weights: Sequence, bias: Number) -> str:
        """Write a boundary's equation, such as 2·x1 - x2 + 1 = 0."""
        text = ""
        for j, w in enumerate(weights, 1):
            factor = "" if abs(w) == 1 else f"{self.term(abs(w))}·"
            text += f" {'-' if w < 0 else '+'} {factor}x{j}" if w else ""
        text += f" {'-' if bias < 0 else '+'} {self(-bias if bias < 0 else bias)}" if bias else ""
        return f"{'-' * text.startswith(' -')}{text[3:]} = 0"
