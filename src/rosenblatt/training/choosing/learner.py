"""The first step of choosing: from the options and the task to a learner and a kind of terms."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rosenblatt import rule
from rosenblatt.engine.learner import Learner
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.model import Model
from rosenblatt.model.settings import DEFAULT_LEARNER, Settings
from rosenblatt.options.declaring import flag_of
from rosenblatt.options.groups import LearnerOptions
from rosenblatt.tasks.registry import TASKS, task_named
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.request import Request

AUTO = "auto"  # no learner itself: it starts from the task's neuron, and tries networks against that
_FEW_ROWS_WITH_VECTORS = 1_500  # with more, the perceptron is as accurate as the neuron, and far quicker
# A setting that only one learner has asks for that learner.
_IMPLIED_ALGORITHMS = {"penalty": "perceptron", "hidden_layer_sizes": "multilayer"}


@dataclass(frozen=True)
class LearnerChoice:
    """A run's learner and its kind of terms, before the rows have settled any setting that is "auto"."""

    learner: Learner
    terms: str  # "linear", "curves", "pairs" or "auto"
    tries_networks: bool  # a network takes the learner's place if it is clearly better
    settings: Settings  # the settings that would give this choice again. A saved model keeps them


def _layer_sizes(given: str | Sequence[int] | None) -> Sequence[int] | None:
    """Parse the sizes of the hidden layers from a text such as "128,128". Anything else passes unchanged."""
    if not isinstance(given, str):
        return given
    if not re.fullmatch(r" *[1-9][0-9]{0,8}([ ,x]+[1-9][0-9]{0,8})*[ ,]*", given):
        raise Refusal("bad_hidden", value=given)
    return tuple(map(int, re.findall("[0-9]+", given)))


def possible_tasks(request: Request) -> list[type[Task]]:
    """Return the tasks that the options leave open, for a file's labels to decide among."""
    algorithm = request.settings.algorithm
    named = None if request.target.task is None else task_named(request.target.task)
    rule.check_choice("--algorithm", algorithm or AUTO, [*algorithms.by_name(), AUTO])
    if request.base:
        if named and named.name != request.base.task.name:
            raise Refusal("base_task", task=request.base.task.name)
        return [task_named(request.base.task.name)]
    tasks = [named] if named else list(TASKS.values())
    if request.settings.amount_flag and not named:
        tasks = [task for task in tasks if task.has_link]
    if algorithm is None or algorithm == AUTO:
        return tasks
    asked = algorithms.named(algorithm)
    learnable = [task for task in tasks if asked.can_learn(task)]
    if not learnable:
        raise Refusal(tasks[0].message("cannot_learn", algorithm=asked.class_name))
    return learnable


def _given_settings(overrides: LearnerOptions) -> dict[str, Any]:
    """Return the learner's settings that the user gave, by name."""
    defaults = vars(LearnerOptions())
    given = {name: value for name, value in vars(overrides).items() if value is not defaults[name]}
    if "hidden_layer_sizes" in given:
        given["hidden_layer_sizes"] = _layer_sizes(given["hidden_layer_sizes"])
    return given


def implied_algorithm(given: Collection[str], task: type[Task]) -> str | None:
    """Return the algorithm that the names of ``given`` settings ask for, or None if the neuron will do."""
    for setting, name in _IMPLIED_ALGORITHMS.items():
        if setting in given and algorithms.named(name).can_learn(task):
            return name
    of_neuron = set(algorithms.named(task.neuron).learner_type.setting_names())
    if "max_iter" in given or not of_neuron.issuperset(given):  # a neuron has steps, but no epochs
        return task.default_algorithm
    return None


def _learner_of_base(base: Model, asked: str | None) -> Learner:
    """Return the learner that continues a saved model on a file. Asking for another algorithm is refused."""
    algorithm = algorithms.of(base.learner)
    if asked not in (None, AUTO, algorithm.name):
        raise Refusal("base_algorithm", algorithm=algorithm.class_name)
    if base.learner.stops_by_error:
        return replace(base.learner, early_stopping=False)
    return base.learner


def _overridden(learner: Learner, given: dict[str, Any], shown_name: str) -> Learner:
    """Return a copy of the learner with the ``given`` settings, and refuse any setting that it lacks.

    ``shown_name`` is what the refusal calls the learner.
    """
    given = dict(given)
    if "eta0" in given and "learning_rate_init" in learner.setting_names():
        given["learning_rate_init"] = given.pop("eta0")
    for setting in given:
        if setting not in learner.setting_names():
            flag = "--no-shuffle" if setting == "shuffle" else flag_of(setting)
            raise Refusal("not_for_algorithm", flag=flag, algorithm=shown_name)
    rule.check_number("--eta", given.get("eta0", 1))
    rule.check_number("--min-margin", given.get("min_margin", 0), zero=True)
    learner = replace(learner, **given)
    if "alpha" in given and not learner.settings().get("penalty", True):
        raise Refusal("needs_flag", flag="--alpha", other="--penalty")
    return learner


def learner_named(algorithm: str, overrides: LearnerOptions, task: type[Task]) -> Learner:
    """Return the learner that a value of ``--algorithm`` names, with the user's settings in ``overrides``."""
    named = algorithms.named(task.neuron if algorithm == AUTO else algorithm)
    if not named.can_learn(task):
        raise Refusal(task.message("cannot_learn", algorithm=named.class_name))
    learner = DEFAULT_LEARNER if named == algorithms.of(DEFAULT_LEARNER) else named.learner_type()
    shown_name = AUTO if algorithm == AUTO else named.class_name_for(task.estimator_kind)
    return _overridden(learner, _given_settings(overrides), shown_name)


def _learner_of_stream(base: Model, settings: Settings) -> Learner:
    """Return the learner that a stream has used so far, with any settings that have been changed since.

    A change to another kind of learner is refused, since it could not take effect.
    """
    asked = settings.learner or DEFAULT_LEARNER
    learner_type = type(base.learner)
    asked_before = base.settings.learner if base.settings else None
    if type(asked) is not learner_type:
        is_new_wish = (
            settings.learner and settings.algorithm != AUTO and type(asked) is not type(asked_before)
        )
        if is_new_wish:
            running = algorithms.of(base.learner).class_name_for(base.task.estimator_kind)
            raise Refusal("stream_algorithm", running=running, asked=algorithms.of(asked).name)
        return base.learner
    if asked_before is None:
        asked_before = DEFAULT_LEARNER if learner_type is type(DEFAULT_LEARNER) else learner_type()
    if type(asked_before) is not learner_type:
        return base.learner
    before = asked_before.settings()
    changes = {name: value for name, value in asked.settings().items() if value not in (before[name], "auto")}
    return replace(base.learner, **changes)


def _check_compatible(settings: Settings, learner: Learner, task: type[Task]) -> None:
    """Refuse the settings that the task or the learner cannot follow."""
    settings.check()
    if settings.amount_flag and not task.has_link:
        raise Refusal("only_for_amount", flag=settings.amount_flag)
    task.check_learner(learner, algorithms.of(learner).name)
    if settings.positive is not None and not task.has_classes:
        raise task.refusal_of("--positive")
    if settings.cutoff is not None and not (task.has_classes or task.takes_several):
        raise task.refusal_of("--cutoff")
    if settings.directions and task.takes_several:
        raise task.refusal_of(next(iter(settings.directions)))
    if settings.directions and learner.recipe != "neuron":
        flag = next(iter(settings.directions))
        raise Refusal("cannot_hold_direction", flag=flag, algorithm=algorithms.of(learner).class_name)


def _continued(request: Request, base: Model, task: type[Task]) -> Learner:
    """Return the learner that goes on from a base model, with any settings that were given anew."""
    settings = request.settings
    if request.is_stream:
        return _learner_of_stream(base, settings)
    learner = _learner_of_base(base, settings.algorithm)
    shown_name = algorithms.of(learner).class_name_for(task.estimator_kind)
    return _overridden(learner, _given_settings(request.overrides), shown_name)


def _learner_and_terms(
    request: Request, task: type[Task], layout: FileLayout | None, rows: int
) -> tuple[Learner, str]:
    """Return a new model's learner, and the kind of terms that it has unless the user names another."""
    settings = request.settings
    terms = "auto" if settings.algorithm == AUTO else task.default_terms
    if settings.learner:
        return settings.learner, terms
    algorithm = settings.algorithm or implied_algorithm(_given_settings(request.overrides), task)
    if algorithm is None:
        algorithm = task.default_algorithm
        if _has_more_than_text(layout) and not request.is_stream:
            algorithm = task.neuron
            terms = "auto"
        elif task.has_classes and _has_few_vectors(layout, rows) and not request.is_stream:
            algorithm = task.neuron
    return learner_named(algorithm, request.overrides, task), terms


def _has_more_than_text(layout: FileLayout | None) -> bool:
    """Return whether the data is a table with a number, a date or a category, or has not been read yet."""
    if layout is None:
        return True
    schema = layout.schema
    return schema is not None and len(schema.columns) > len(schema.text_columns)


def _has_few_vectors(layout: FileLayout | None, rows: int) -> bool:
    """Return whether the rows have pretrained vectors, and are so few that the neuron learns those best."""
    return bool(layout and layout.schema and layout.schema.has_vectors) and rows < _FEW_ROWS_WITH_VECTORS


def choose_learner(
    request: Request, task: type[Task], layout: FileLayout | None = None, rows: int = 0
) -> LearnerChoice:
    """Return the learner and the terms that were asked for, or else those that suit the task and the data.

    ``layout`` has the data's columns, or is None before the data has been read. ``rows`` is its size.
    """
    settings = request.settings
    if request.base:
        learner = _continued(request, request.base, task)
        terms = "linear"  # so that none are chosen: the model keeps those that it has
    else:
        learner, default_terms = _learner_and_terms(request, task, layout, rows)
        terms = settings.terms or default_terms
    tries_networks = settings.algorithm == AUTO and not request.base
    is_left_to_default = not (settings.learner or settings.algorithm or _given_settings(request.overrides))
    settled = replace(
        settings,
        learner=None if is_left_to_default else learner,
        terms=terms,
        algorithm=AUTO if tries_networks else None,
    )
    _check_compatible(settled, learner, task)
    return LearnerChoice(learner, terms, tries_networks, settled)


def first_possible_choice(request: Request) -> LearnerChoice:
    """Return the choice for the first task that the options suit, before any label has been read.

    Options that suit no task are refused.
    """
    refusals = []
    for task in possible_tasks(request):
        try:
            return choose_learner(request, task)
        except ValueError as refusal:
            refusals.append(refusal)
    raise refusals[0]
