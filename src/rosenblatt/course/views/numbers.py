"""Writing the numbers of a trace as text: as fractions, as exact decimals, or rounded."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from rosenblatt.course.rules.values import Number, flattened
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup

_LARGE = 10**12  # from here, a rounded number is written with an exponent
_LISTED_TERMS = 8  # of a sum over a batch
LARGEST_FLOAT = 1e300  # a larger fraction might overflow if it were turned into a float


def _exact_decimals(value: Fraction) -> int | None:
    """Return how many decimals write a fraction exactly, or None if its decimals recur."""
    rest = value.denominator
    twos = 0
    while rest % 2 == 0:
        rest //= 2
        twos += 1
    fives = 0
    while rest % 5 == 0:
        rest //= 5
        fives += 1
    if rest != 1:
        return None
    return max(twos, fives)


def _with_decimals(value: Fraction, decimals: int) -> str:
    """Write a fraction with a fixed number of decimals. A half is rounded away from 0, as it is by hand."""
    units = int(abs(value) * 10**decimals + Fraction(1, 2))
    whole, part = divmod(units, 10**decimals)
    sign = "-" if value < 0 and units > 0 else ""
    if decimals == 0:
        return f"{sign}{whole}"
    return f"{sign}{whole}.{part:0{decimals}}"


class NumberFormat:
    """A callable that writes a number or a vector in the style of the numbers that the user gave.

    If the ``inputs`` are decimals such as 0.1, it writes exact decimals where it can, and else fractions.
    With ``decimals`` it rounds to that many, except that an input is always written in full.
    """

    def __init__(self, inputs: Iterable[Number] = (), decimals: int | None = None) -> None:
        self._inputs = {Fraction(value) for value in inputs}
        self._decimals = decimals
        denominators = {value.denominator for value in self._inputs} - {1}
        all_terminate = all(_exact_decimals(Fraction(1, d)) is not None for d in denominators)
        self._prefers_decimals = bool(denominators) and all_terminate

    @classmethod
    def of(cls, setup: AnySetup, decimals: int | None = None) -> "NumberFormat":
        """Return the format for a run's numbers. It rounds to ``decimals``, or else to the setup's."""
        if isinstance(setup, NetworkSetup):
            inputs = flattened([setup.X, setup.targets, setup.layers, setup.rule.eta])
        else:
            inputs = flattened([setup.X, setup.weights, setup.bias, setup.rule.eta, setup.rule.min_margin])
        if decimals is None:
            decimals = setup.decimals
        return cls(inputs, decimals)

    def _rounded(self, value: Number, decimals: int) -> str:
        """Write a number rounded to ``decimals``. An input, or a fraction that needs fewer, stays exact."""
        exact = Fraction(value)
        if not isinstance(value, float):
            needed = _exact_decimals(exact)
            is_short = needed is not None and needed <= decimals and abs(exact) < _LARGE
            if is_short or exact in self._inputs:
                return str(exact) if needed is None else _with_decimals(exact, needed)
        if _LARGE <= abs(exact) < LARGEST_FLOAT:
            return f"{float(exact):.{decimals}e}"
        return _with_decimals(exact, decimals)

    def __call__(self, value: Number | Sequence) -> str:
        """Write a number, or a vector as in "(1, 2)"."""
        if isinstance(value, Sequence):
            return f"({', '.join(map(self, value))})"
        if self._decimals is not None:
            return self._rounded(value, self._decimals)
        if isinstance(value, float):
            return f"{value + 0:.6g}"  # adding 0 turns -0.0 into 0.0
        if self._prefers_decimals:
            needed = _exact_decimals(Fraction(value))
            if needed:
                return _with_decimals(value, needed)
        return str(value)

    def factor(self, value: Number) -> str:
        """Write a number as a factor of a product: in brackets if it is negative or a fraction."""
        text = self(value)
        if text.startswith("-") or "/" in text:
            return f"({text})"
        return text

    def products(self, left: Sequence[Number], right: Sequence[Number]) -> list[str]:
        """Write each term of the dot product of two vectors, as in ["1·2", "(-1)·3"]."""
        return [f"{self.factor(a)}·{self.factor(b)}" for a, b in zip(left, right)]

    def combination(self, values: Sequence[Number], is_mean: bool) -> str:
        """Write a sum or a mean term by term, as in "(1 + (-2))/2". A long one loses its middle terms."""
        terms = list(map(self.factor, values))
        if len(terms) > _LISTED_TERMS:
            terms = [*terms[: _LISTED_TERMS - 2], "...", terms[-1]]
        if is_mean:
            return f"({' + '.join(terms)})/{len(values)}"
        return " + ".join(terms)

    def equation(self, weights: Sequence, bias: Number) -> str:
        """Write the boundary w·x + b = 0 as an equation, such as "2·x1 - x2 + 1 = 0"."""
        terms = []  # each as its coefficient, and its text without the sign
        for j, weight in enumerate(weights, 1):
            if abs(weight) == 1:
                terms.append((weight, f"x{j}"))
            elif weight != 0:
                terms.append((weight, f"{self.factor(abs(weight))}·x{j}"))
        if bias < 0:
            terms.append((bias, self(-bias)))
        elif bias > 0:
            terms.append((bias, self(bias)))
        text = ""
        for coefficient, term in terms:
            if text:
                sign = " - " if coefficient < 0 else " + "
            else:
                sign = "-" if coefficient < 0 else ""
            text += sign + term
        return f"{text} = 0"
