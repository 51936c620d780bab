"""From what the user asks for to the rule that it means, and the run that it sets up."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.lessons import exact
from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.rule import Rule
from rosenblatt.lessons.tracing import MOST_EPOCHS, Setup, Trace, check_order, run
from rosenblatt.lessons.zero_one import ZeroOne
from rosenblatt.messages import Message, Refusal

ALGORITHMS = ("perceptron", "adaline", "adaline-batch", "dual")


@dataclass(frozen=True, kw_only=True)
class Asked:
    """The keywords of ``trace``."""

    weights: Any = None
    bias: Any = None
    eta: Any = 1
    update: str = "margin"
    tie: str = "positive"
    positive: Any = None
    order: Any = None
    max_iter: int = MOST_EPOCHS
    epochs: int | None = None
    fit_intercept: bool = True
    zero_one: bool = False
    min_margin: Any = 0
    algorithm: str = "perceptron"
    kernel: str | None = None
    visit: Any = None

    def check(self) -> None:
        rule.check_choice("update", self.update, rule.Update)
        rule.check_choice("tie", self.tie, rule.Tie)
        rule.check_choice("--algorithm", self.algorithm, ALGORITHMS)
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("epochs", 0 if self.epochs is None else self.epochs, 0)
        rule.check_flag("fit_intercept", self.fit_intercept)
        rule.check_flag("zero_one", self.zero_one)
        margin, is_dual = (
            exact.fraction(self.min_margin, "--min-margin") != 0,
            self.algorithm == "dual" or self.kernel,
        )
        for clash, flag, other in (
            (self.visit is not None and self.order is not None, "--visit", "--order"),
            (self.zero_one and self.algorithm != "perceptron", "--zero-one", "--algorithm"),
            (self.zero_one and self.kernel, "--zero-one", "--kernel"),
            (margin and self.zero_one, "--min-margin", "--zero-one"),
            (margin and self.update == "error", "--min-margin", "--update"),
            (self.is_adaline and margin, "--min-margin", "--algorithm"),
            (self.is_adaline and self.kernel, "--kernel", "--algorithm"),
            (self.is_adaline and self.update == "error", "--update", "--algorithm"),
            (is_dual and self.weights is not None, "--weights", "--kernel" if self.kernel else "--algorithm"),
        ):
            if clash:
                raise Refusal("not_together", flag=flag, other=other)

    @property
    def is_adaline(self) -> bool:
        return self.algorithm.startswith("adaline")


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _degree(kernel: Any) -> int | None:
    if kernel in (None, "linear"):
        return None
    found = re.fullmatch(r"poly:([1-9]\d?)", str(kernel))
    if not found or int(found[1]) > limits.DEGREE:
        raise Refusal("bad_kernel", value=kernel, limit=limits.DEGREE)
    return int(found[1])


def _rule(asked: Asked) -> Rule:
    eta, margin = exact.fraction(asked.eta, "eta"), exact.fraction(asked.min_margin, "--min-margin")
    if eta <= 0:
        raise ValueError(f"eta must be above 0, not {eta}.")
    if margin < 0:
        raise ValueError(f"min_margin must be 0 or more, not {margin}.")
    plain = Rule(eta, asked.update, asked.tie, margin, bool(asked.fit_intercept))
    if asked.zero_one:
        return ZeroOne(**asdict(replace(plain, update="error")))
    if asked.is_adaline:
        return Adaline(**asdict(plain), batch=asked.algorithm == "adaline-batch")
    if asked.algorithm == "dual" or asked.kernel is not None:
        return Dual(**asdict(plain), degree=_degree(asked.kernel))
    return plain


def _start(weights: Any, width: int) -> exact.Vector:
    start = (Fraction(0),) * width if weights is None else exact.vector(weights, "weights")
    if len(start) != width:
        raise ValueError(
            f"There are {len(start)} weights for {width} features. Give one for each, and the bias apart."
        )
    return start


def _classes(labels: list, count: int) -> list:
    """Where weights are given for classes that no row has, the labels must number them."""
    classes = exact.classes_of(labels)
    if len(classes) == count:
        return classes
    present = {str(label): label for label in classes}
    numbered = range(count) if "0" in present else range(1, count + 1)
    if not present.keys() <= set(map(str, numbered)):
        raise Refusal("weights_for_classes", count=count, names=classes)
    return [present.get(str(number), number) for number in numbered]


def _of_many_classes(setup: Setup, labels: list, asked: Asked) -> Setup:
    if type(setup.rule) is not Rule or asked.positive is not None:
        classes = exact.classes_of(labels)
        raise Refusal("trace_classes", classes=len(classes), names=classes)
    vectors = [None] * len(set(labels)) if asked.weights is None else list(asked.weights)
    if asked.weights is not None and not all(map(_is_list, vectors)):
        raise Refusal("weights_for_classes", count=1, names=exact.classes_of(labels))
    limits.check(len(vectors), limits.TRACE_CLASSES, Message("many_trace_classes"))
    classes = _classes(labels, len(vectors))
    bias = exact.vector(asked.bias if _is_list(asked.bias) else [asked.bias or 0] * len(classes), "bias")
    if len(bias) != len(classes):
        raise ValueError(f"There are {len(bias)} biases for {len(classes)} classes.")
    return replace(
        setup,
        y=list(map(classes.index, labels)),
        weights=tuple(_start(own, len(setup.X[0])) for own in vectors),
        bias=bias,
        rule=ManyClasses(**asdict(setup.rule), classes=tuple(classes)),
    )


def _visits(asked: Asked, rows: int) -> tuple[int, ...]:
    if asked.visit is None:
        return check_order(range(rows) if asked.order is None else asked.order, rows, 0)
    visits = list(asked.visit)
    if not visits or not all(isinstance(n, Integral) and 0 <= int(n) < rows for n in visits):
        raise Refusal("bad_visit", rows=rows)
    return tuple(map(int, visits))


def set_up(X: Any, y: Any, asked: Asked) -> Setup:
    asked.check()
    rows, chosen, epochs = exact.matrix(X), _rule(asked), asked.epochs
    labels, names = exact.labels_of(y, len(rows)), tuple(map(str, getattr(X, "columns", ())))
    if epochs is None and asked.max_iter == MOST_EPOCHS and (asked.is_adaline or asked.visit is not None):
        epochs = 1
    setup = Setup(
        rows, [], {}, (), Fraction(0), chosen, _visits(asked, len(rows)), asked.max_iter, epochs, names
    )
    if _is_list(asked.weights):
        asked = replace(asked, weights=list(asked.weights))
    nested = isinstance(asked.weights, list) and len(asked.weights) > 1 and all(map(_is_list, asked.weights))
    if nested or len(exact.classes_of(labels)) > 2:
        return _of_many_classes(setup, labels, asked)
    signs, weights = exact.signs(labels, asked.positive), _start(asked.weights, len(rows[0]))
    if isinstance(chosen, Dual):
        limits.check(len(rows), limits.DUAL_ROWS, Message("many_dual_rows"))
        weights = () if chosen.degree else weights
    bias = exact.fraction(0 if asked.bias is None else asked.bias, "bias")
    return replace(setup, y=[signs[label] for label in labels], signs=signs, weights=weights, bias=bias)


def trace(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    bias: Any = 0,
    eta: Any = 1,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    positive: Any = None,
    order: Any = None,
    max_iter: int = MOST_EPOCHS,
    epochs: int | None = None,
    fit_intercept: bool = True,
    zero_one: bool = False,
    min_margin: Any = 0,
    algorithm: str = "perceptron",
    kernel: str | None = None,
    visit: Any = None,
    lang: str | None = None,
) -> Trace:
    """Run the perceptron in fractions, until it converges, provably cycles, or has run ``max_iter`` epochs.

    Numbers may be text such as "1/3". ``order`` and ``visit`` list row positions from 0. ``epochs=N`` runs
    exactly N. docs/teaching.md has the other courses' rules.

    >>> run = trace([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1])
    >>> run.updates, str(run.average_weights[1]), run.stop_reason
    ([3, 1, 0], '13/3', 'converged')
    """
    asked = Asked(**{name: value for name, value in locals().items() if name not in ("X", "y", "lang")})
    rule.check_choice("lang", lang or "en", rule.Language)
    return replace(run(set_up(X, y, asked)), _lang=lang)
