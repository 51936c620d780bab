"""The settings of ``trace``, and the rule and the run that they ask for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

from rosenblatt import limits, rule
from rosenblatt.course import exact
from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.dual import Dual
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.rules.perceptron import Rule
from rosenblatt.course.rules.zero_one import ZeroOne
from rosenblatt.course.runs.neuron_run import MOST_EPOCHS, Setup
from rosenblatt.messages import Message, Refusal

Typed = int | float | Fraction | str  # a number, or text such as "1/3"
ALGORITHMS = ("perceptron", "adaline", "adaline-batch", "dual", "logistic", "backprop")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keywords of ``trace``, as the user gave them."""

    weights: Any = None
    bias: Any = None
    eta: Typed = 1
    update: str = "margin"
    tie: str = "positive"
    positive: object = None
    order: Sequence[int] | str | None = None
    max_iter: int = MOST_EPOCHS
    epochs: int | None = None
    fit_intercept: bool = True
    zero_one: bool = False
    min_margin: Typed = 0
    algorithm: str = "perceptron"
    kernel: str | None = None
    visit: Sequence[int] | str | None = None
    layer: Sequence | str | None = None
    activation: Sequence[str] | str | None = None
    loss: str | None = None
    fixed_biases: bool = False
    decimals: int | None = None

    def check(self) -> None:
        rule.check_choice("--update", self.update, rule.Update)
        rule.check_choice("--tie", self.tie, rule.Tie)
        rule.check_choice("--algorithm", self.algorithm, ALGORITHMS)
        rule.check_count("max_iter", self.max_iter)
        rule.check_count("epochs", 0 if self.epochs is None else self.epochs, 0)
        rule.check_flag("fit_intercept", self.fit_intercept)
        rule.check_flag("zero_one", self.zero_one)
        rule.check_flag("fixed_biases", self.fixed_biases)
        rule.check_count("--decimals", 0 if self.decimals is None else self.decimals, 0)
        limits.check(self.decimals or 0, limits.TRACED_DECIMALS, Message("many_decimals"))
        if exact.fraction(self.eta, "--eta") <= 0:
            raise Refusal("bad_rate", value=self.eta)
        if (margin := exact.fraction(self.min_margin, "--min-margin")) < 0:
            raise Refusal("bad_margin", value=self.min_margin)
        for flag, value in (("--activation", self.activation), ("--loss", self.loss)):
            if value is not None and not self.is_network:
                raise Refusal("for_networks", flag=flag)
        chooser = "--algorithm" if self.algorithm != "perceptron" else "--layer"
        descends = self.is_adaline or self.is_network  # follows a gradient, so no test decides on an update
        is_dual = self.algorithm == "dual" or self.kernel
        for clash, flag, other in (
            (self.visit is not None and self.order is not None, "--visit", "--order"),
            (self.zero_one and (descends or self.algorithm == "dual"), "--zero-one", chooser),
            (self.zero_one and self.kernel, "--zero-one", "--kernel"),
            (margin and self.zero_one, "--min-margin", "--zero-one"),
            (margin and self.update == "error", "--min-margin", "--update"),
            (descends and margin, "--min-margin", chooser),
            (descends and self.kernel, "--kernel", chooser),
            (descends and self.update == "error", "--update", chooser),
            (self.layer and self.algorithm not in ("perceptron", "backprop"), "--layer", "--algorithm"),
            (self.layer and self.weights is not None, "--weights", "--layer"),
            (is_dual and self.weights is not None, "--weights", "--kernel" if self.kernel else "--algorithm"),
        ):
            if clash:
                raise Refusal("not_together", flag=flag, other=other)

    @property
    def is_adaline(self) -> bool:
        return self.algorithm.startswith("adaline")

    @property
    def is_network(self) -> bool:
        """True for the logistic neuron and for backpropagation, which layers alone also ask for."""
        return self.algorithm in ("logistic", "backprop") or bool(self.layer)

    @property
    def learns_biases(self) -> bool:
        return bool(self.fit_intercept) and not self.fixed_biases


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def is_nested(weights: object) -> bool:
    """True if the weights are a list of vectors, one for each class."""
    return isinstance(weights, list | tuple) and len(weights) > 0 and all(map(is_list, weights))


def _degree(kernel: str | None) -> int | None:
    if kernel in (None, "linear"):
        return None
    found = re.fullmatch(r"poly:([1-9]\d?)", str(kernel))
    if not found or int(found[1]) > limits.DEGREE:
        raise Refusal("bad_kernel", value=kernel, limit=limits.DEGREE)
    return int(found[1])


def _rule(settings: Settings) -> Rule:
    eta = exact.fraction(settings.eta, "--eta")
    margin = exact.fraction(settings.min_margin, "--min-margin")
    plain = Rule(eta, settings.update, settings.tie, margin, settings.learns_biases)
    if settings.zero_one:
        return ZeroOne(**asdict(replace(plain, update="error")))
    if settings.is_adaline:
        return Adaline(**asdict(plain), batch=settings.algorithm == "adaline-batch")
    if settings.algorithm == "dual" or settings.kernel is not None:
        return Dual(**asdict(plain), degree=_degree(settings.kernel))
    return plain


def starting_weights(weights: object, width: int) -> exact.Vector:
    start = (Fraction(0),) * width if weights is None else exact.vector(weights, "--weights")
    if len(start) != width:
        raise Refusal("weight_count", weights=len(start), features=width)
    return start


def _classes(labels: list, count: int) -> list:
    """Return the classes of ``count`` weight vectors. If a class has no row, labels must be class numbers."""
    classes = exact.classes_of(labels)
    if len(classes) == count:
        return classes
    present = {str(label): label for label in classes}
    numbered = range(count) if "0" in present else range(1, count + 1)
    if not present.keys() <= set(map(str, numbered)):
        raise Refusal("weights_for_classes", count=count, names=classes)
    return [present.get(str(number), number) for number in numbered]


def _of_many_classes(setup: Setup, labels: list, settings: Settings) -> Setup:
    if type(setup.rule) is not Rule or settings.positive is not None:
        classes = exact.classes_of(labels)
        kind = "adaline_classes" if settings.is_adaline else "trace_classes"
        raise Refusal(kind, classes=len(classes), names=classes)
    vectors = [None] * len(set(labels)) if settings.weights is None else list(settings.weights)
    if settings.weights is not None and not all(map(is_list, vectors)):
        raise Refusal("weights_for_classes", count=1, names=exact.classes_of(labels))
    limits.check(len(vectors), limits.TRACE_CLASSES, Message("many_trace_classes"))
    classes = _classes(labels, len(vectors))
    biases = settings.bias if is_list(settings.bias) else [settings.bias or 0] * len(classes)
    bias = exact.vector(biases, "--bias")
    if len(bias) != len(classes):
        raise Refusal("bias_count", biases=len(bias), classes=len(classes))
    weights = tuple(starting_weights(vector, len(setup.X[0])) for vector in vectors)
    chosen = ManyClasses(**asdict(setup.rule), classes=tuple(classes))
    return replace(setup, y=list(map(classes.index, labels)), weights=weights, bias=bias, rule=chosen)


def check_order(order: Iterable, rows: int, first: int) -> tuple[int, ...]:
    """Return an order of the rows counted from 0, given one that counts them from ``first``."""
    order = list(order)
    if not all(isinstance(n, Integral) for n in order) or sorted(order) != list(range(first, rows + first)):
        raise Refusal("bad_order", first=first, last=rows + first - 1)
    return tuple(int(n) - first for n in order)


def visiting_order(settings: Settings, rows: int) -> tuple[int, ...]:
    if settings.visit is None:
        return check_order(range(rows) if settings.order is None else settings.order, rows, 0)
    visits: list = list(settings.visit)
    if not visits or not all(isinstance(n, Integral) and 0 <= int(n) < rows for n in visits):
        raise Refusal("bad_visit", rows=rows)
    return tuple(map(int, visits))


def set_up(X: Any, y: Any, settings: Settings) -> Setup:
    settings.check()
    rows = exact.matrix(X)
    chosen = _rule(settings)
    epochs = settings.epochs
    labels = exact.labels_of(y, len(rows))
    names = tuple(map(str, getattr(X, "columns", ())))
    one_pass = settings.is_adaline or settings.visit is not None
    if epochs is None and settings.max_iter == MOST_EPOCHS and one_pass:
        epochs = 1
    order = visiting_order(settings, len(rows))
    setup = Setup(rows, [], order, {}, (), 0, chosen, settings.max_iter, epochs, names, settings.decimals)
    if is_list(settings.weights):
        settings = replace(settings, weights=list(settings.weights))
    if (is_nested(settings.weights) and len(settings.weights) > 1) or len(exact.classes_of(labels)) > 2:
        return _of_many_classes(setup, labels, settings)
    signs = exact.signs(labels, settings.positive)
    weights = starting_weights(settings.weights, len(rows[0]))
    if isinstance(chosen, Dual):
        limits.check(len(rows), limits.DUAL_ROWS, Message("many_dual_rows"))
        weights = () if chosen.degree else weights
    bias = exact.fraction(0 if settings.bias is None else settings.bias, "--bias")
    return replace(setup, y=[signs[label] for label in labels], signs=signs, weights=weights, bias=bias)
