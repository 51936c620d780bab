"""Building the setup of a run of the perceptron or one of its variants, from rows and options."""

import re
from dataclasses import asdict, replace
from typing import Any

from rosenblatt import limits
from rosenblatt.course.conventions import DEFAULT_MAX_ITER, RuleOptions
from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.exact import is_list, is_nested
from rosenblatt.course.inputs.labels import classes_for, classes_of, label_list, signs_of
from rosenblatt.course.rules.adaline import AdalineRule
from rosenblatt.course.rules.batch import BatchPerceptronRule
from rosenblatt.course.rules.dual import DualRule
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.perceptron import PerceptronRule
from rosenblatt.course.rules.zero_one import ZeroOneRule
from rosenblatt.course.runs import checks
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.messages import Message, Refusal


def _kernel_degree(kernel: str | None) -> int | None:
    """Return the degree of a kernel named as in "poly:2", or None for the linear kernel."""
    if kernel in (None, "linear"):
        return None
    match = re.fullmatch(r"poly:([1-9]\d?)", str(kernel))
    if not match or int(match[1]) > limits.DEGREE:
        raise Refusal("bad_kernel", value=kernel, limit=limits.DEGREE)
    return int(match[1])


def _two_class_rule(options: RuleOptions) -> PerceptronRule:
    """Return the rule that the options ask for: the plain, 0/1 or dual perceptron, or Adaline."""
    plain = PerceptronRule(
        eta=exact.fraction(options.eta, "--eta"),
        update=options.update,
        tie=options.tie,
        min_margin=exact.fraction(options.min_margin, "--min-margin"),
        fit_intercept=options.learns_biases,
    )
    if options.zero_one:
        return ZeroOneRule(**asdict(replace(plain, update="error")))
    by_mean = options.batch == "mean"
    if options.is_adaline:
        is_batch = options.algorithm == "adaline-batch" or options.batch is not None
        return AdalineRule(**asdict(plain), batch=is_batch, mean=by_mean)
    if options.batch:
        return BatchPerceptronRule(**asdict(plain), batch=True, mean=by_mean)
    if options.algorithm == "dual" or options.kernel is not None:
        return DualRule(**asdict(plain), degree=_kernel_degree(options.kernel))
    return plain


def _fixed_epochs(options: RuleOptions) -> int | None:
    """Return the exact number of epochs to run, or None to run until convergence, a cycle or ``max_iter``.

    Adaline, and a run with ``visit``, take one epoch unless the user gave a length.
    """
    length_is_given = options.epochs is not None or options.max_iter != DEFAULT_MAX_ITER
    if not length_is_given and (options.is_adaline or options.visit is not None):
        return 1
    return options.epochs


def _with_many_classes(setup: NeuronSetup, labels: list, options: RuleOptions) -> NeuronSetup:
    """Complete a setup for the multiclass perceptron: its labels, its rule, and each class's weights."""
    if type(setup.rule) is not PerceptronRule or options.positive is not None:
        classes = classes_of(labels)
        kind = "adaline_classes" if options.is_adaline else "trace_classes"
        raise Refusal(kind, classes=len(classes), names=classes)
    if options.weights is None:
        vectors = [None] * len(set(labels))
    elif is_list(options.weights) and all(map(is_list, options.weights)):
        vectors = list(options.weights)
    else:
        raise Refusal("weights_for_classes", count=1, names=classes_of(labels))
    limits.check(len(vectors), limits.TRACE_CLASSES, Message("many_trace_classes"))
    classes = classes_for(labels, len(vectors))

    given_biases = options.bias
    if not is_list(given_biases):
        given_biases = [given_biases or 0] * len(classes)
    biases = exact.vector(given_biases, "--bias")
    if len(biases) != len(classes):
        raise Refusal("bias_count", biases=len(biases), classes=len(classes))
    return replace(
        setup,
        y=[classes.index(label) for label in labels],
        weights=tuple(checks.starting_weights(vector, len(setup.X[0])) for vector in vectors),
        bias=biases,
        rule=ManyClassesRule(**asdict(setup.rule), classes=tuple(classes)),
    )


def _with_two_classes(setup: NeuronSetup, labels: list, options: RuleOptions) -> NeuronSetup:
    """Complete a setup for two classes: its labels as ±1, its starting weights and its bias."""
    signs = signs_of(labels, options.positive)
    weights = checks.starting_weights(options.weights, len(setup.X[0]))
    if isinstance(setup.rule, DualRule):
        limits.check(len(setup.X), limits.DUAL_ROWS, Message("many_dual_rows"))
        if setup.rule.degree:
            weights = ()  # under a kernel there is no weight for each feature
    bias = checks.starting_bias(options.bias)
    return replace(setup, y=[signs[label] for label in labels], signs=signs, weights=weights, bias=bias)


def set_up(X: Any, y: Any, options: RuleOptions) -> NeuronSetup:
    """Check the rows, labels and options, and return the setup of the perceptron's or Adaline's run."""
    checks.check_options(options)
    rows = exact.matrix(X)
    rule = _two_class_rule(options)
    labels = label_list(y, len(rows))
    # The labels and the starting values depend on the number of classes, and are filled in below.
    unfinished = NeuronSetup(
        X=rows,
        y=[],
        order=checks.visiting_order(options, len(rows)),
        signs={},
        weights=(),
        bias=0,
        rule=rule,
        max_iter=options.max_iter,
        epochs=_fixed_epochs(options),
        names=exact.column_names(X),
        decimals=options.decimals,
    )
    if is_list(options.weights):
        options = replace(options, weights=list(options.weights))
    has_many_vectors = is_nested(options.weights) and len(options.weights) > 1
    if has_many_vectors or len(classes_of(labels)) > 2:
        return _with_many_classes(unfinished, labels, options)
    return _with_two_classes(unfinished, labels, options)
