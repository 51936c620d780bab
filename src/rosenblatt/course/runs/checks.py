"""Checking the options that every rule shares, and turning them into starting values and a row order."""

from collections.abc import Iterable
from fractions import Fraction
from numbers import Integral

from rosenblatt import limits, rule
from rosenblatt.course.conventions import ALGORITHMS, RuleOptions
from rosenblatt.course.inputs import exact
from rosenblatt.course.rules.values import Vector
from rosenblatt.messages import Message, Refusal


def check_options(options: RuleOptions) -> None:
    """Refuse an option of ``trace`` that has a bad value, and options that contradict each other."""
    _check_values(options)
    if not options.is_network:
        if options.activation is not None:
            raise Refusal("for_networks", flag="--activation")
        if options.loss is not None:
            raise Refusal("for_networks", flag="--loss")
    _check_combinations(options)


def _check_values(options: RuleOptions) -> None:
    """Refuse an option of ``trace`` whose value has the wrong type or is out of range."""
    rule.check_choice("--update", options.update, rule.Update)
    rule.check_choice("--tie", options.tie, rule.Tie)
    rule.check_choice("--algorithm", options.algorithm, ALGORITHMS)
    if options.batch is not None:
        rule.check_choice("--batch", options.batch, ("mean", "sum"))
    rule.check_count("max_iter", options.max_iter)
    if options.epochs is not None:
        rule.check_count("epochs", options.epochs, 0)
    rule.check_flag("fit_intercept", options.fit_intercept)
    rule.check_flag("zero_one", options.zero_one)
    rule.check_flag("fixed_biases", options.fixed_biases)
    if options.decimals is not None:
        rule.check_count("--decimals", options.decimals, 0)
        limits.check(options.decimals, limits.TRACED_DECIMALS, Message("many_decimals"))
    if exact.fraction(options.eta, "--eta") <= 0:
        raise Refusal("bad_rate", value=options.eta)
    if exact.fraction(options.min_margin, "--min-margin") < 0:
        raise Refusal("bad_margin", value=options.min_margin)


def _check_combinations(options: RuleOptions) -> None:
    """Refuse the first pair of options of ``trace`` that cannot be used together."""
    algorithm = options.algorithm
    kernel = options.kernel
    zero_one = options.zero_one
    has_margin = exact.fraction(options.min_margin, "--min-margin") > 0
    has_weights = options.weights is not None
    updates_on_error = options.update == "error"
    # A rule that follows a gradient updates on every row, so it has no test to set.
    follows_gradient = options.is_adaline or options.is_network
    # The flag that chose such a rule. Layers alone choose backpropagation.
    rule_flag = "--layer" if algorithm == "perceptron" else "--algorithm"
    clashes = (
        (options.visit is not None and options.order is not None, "--visit", "--order"),
        (zero_one and (follows_gradient or algorithm == "dual"), "--zero-one", rule_flag),
        (zero_one and kernel, "--zero-one", "--kernel"),
        (has_margin and zero_one, "--min-margin", "--zero-one"),
        (has_margin and updates_on_error, "--min-margin", "--update"),
        (has_margin and follows_gradient, "--min-margin", rule_flag),
        (kernel and follows_gradient, "--kernel", rule_flag),
        (updates_on_error and follows_gradient, "--update", rule_flag),
        (options.layer and algorithm not in ("perceptron", "backprop"), "--layer", "--algorithm"),
        (options.batch and zero_one, "--batch", "--zero-one"),
        (options.batch and kernel, "--batch", "--kernel"),
        (options.batch and algorithm == "dual", "--batch", "--algorithm"),
        (has_weights and options.layer, "--weights", "--layer"),
        (has_weights and kernel, "--weights", "--kernel"),
        (has_weights and algorithm == "dual", "--weights", "--algorithm"),
    )
    for clashing, flag, other in clashes:
        if clashing:
            raise Refusal("not_together", flag=flag, other=other)


def starting_weights(weights: object, feature_count: int) -> Vector:
    """Return the user's starting weights as fractions, one for each feature. None gives zeros."""
    if weights is None:
        return (Fraction(0),) * feature_count
    start = exact.vector(weights, "--weights")
    if len(start) != feature_count:
        raise Refusal("weight_count", weights=len(start), features=feature_count)
    return start


def starting_bias(bias: object) -> Fraction:
    """Return the user's starting bias as a fraction. None gives 0."""
    if bias is None:
        return Fraction(0)
    return exact.fraction(bias, "--bias")


def row_order(order: Iterable, row_count: int, first: int) -> tuple[int, ...]:
    """Check that ``order`` has every row once, counting from ``first``, and return it counted from 0."""
    order = list(order)
    are_integers = all(isinstance(n, Integral) for n in order)
    if not are_integers or sorted(order) != list(range(first, row_count + first)):
        raise Refusal("bad_order", first=first, last=row_count + first - 1)
    return tuple(int(n) - first for n in order)


def visiting_order(options: RuleOptions, row_count: int) -> tuple[int, ...]:
    """Return the positions of the rows that an epoch visits: by ``visit``, by ``order``, or all in turn."""
    if options.visit is not None:
        visits: list = list(options.visit)
        are_rows = all(isinstance(n, Integral) and 0 <= int(n) < row_count for n in visits)
        if not visits or not are_rows:
            raise Refusal("bad_visit", rows=row_count)
        return tuple(map(int, visits))
    if options.order is not None:
        return row_order(options.order, row_count, first=0)
    return tuple(range(row_count))
