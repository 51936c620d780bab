"""The second step of choosing: a table's terms, from a sample of the rows that are not held out."""

from collections.abc import Callable
from dataclasses import replace

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.layout import FileLayout
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.inference import CONSTANT
from rosenblatt.tables.schema import Schema
from rosenblatt.training.choosing.auto import AutoChooser, auto_for_features
from rosenblatt.training.choosing.chooser import Choice, Chooser, linear_choice
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.choosing.link import choose_link, choose_table_link
from rosenblatt.training.choosing.network import NetworkChooser, with_small_network_if_wide
from rosenblatt.training.choosing.neuron import NeuronChooser
from rosenblatt.training.choosing.perceptron import PerceptronChooser
from rosenblatt.training.choosing.time_terms import TimeChooser
from rosenblatt.training.choosing.vector_weight import VectorWeightChooser
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.watchers import keeping_alive

# The chooser for each value of ``Learner.recipe``.
_CHOOSERS: dict[str, type[Chooser]] = {
    "perceptron": PerceptronChooser,
    "neuron": NeuronChooser,
    "network": NetworkChooser,
}
_DIRECTIONS = {"--increasing": 1, "--decreasing": -1}


def _asked_directions(schema: Schema, examples: TableExamples) -> dict[str, int]:
    """Return 1 for each column that ``--increasing`` names and -1 for ``--decreasing``, by column name."""
    table = examples.table
    numeric_names = {column.name for column in schema.columns if isinstance(column, NumberColumn)}
    directions: dict[str, int] = {}
    for flag, columns in examples.request.settings.directions.items():
        direction = _DIRECTIONS[flag]
        for position in table.columns_named(columns):
            name = table.names[position]
            if name not in numeric_names and schema.left_out.get(name) != CONSTANT:
                raise Refusal("direction_needs_number", flag=flag, name=name)
            if name == schema.exposure:
                raise Refusal("bad_exposure", name=name)
            if directions.get(name) == -direction:
                raise Refusal("two_directions", name=name)
            directions[name] = direction
    return directions


def _with_directions(schema: Schema, examples: TableExamples) -> Schema:
    """Return the linear schema with a direction on each term that the user asked to only rise or fall."""
    directions = _asked_directions(schema, examples)
    if not directions:
        return schema
    sign = examples.task.sign  # the user speaks of the positive class, which may be the one that scores low
    terms = list(schema.terms)
    for n, name in enumerate(schema.names):
        if name in directions:
            terms[n] = replace(terms[n], direction=sign * directions[name])  # type: ignore[call-arg]
    return replace(schema, terms=terms)


def _choose_for_table(
    examples: TableExamples,
    schema: Schema,
    wanted: LearnerChoice,
    usable: Array | None,
    alive: Callable[[], None],
) -> Choice:
    """Return the choice for a table: the terms of its time, if it has one, and those of its other columns."""
    is_link_open = usable is None
    chooser_type = AutoChooser if wanted.tries_networks else _CHOOSERS[wanted.learner.recipe]

    def choose_for(linear: Schema) -> Choice:
        chooser = chooser_type(examples, linear, wanted, usable, alive)
        if is_link_open:
            chooser = choose_table_link(chooser)
        return chooser.choose()

    if schema.has_vectors and wanted.learner.recipe == "perceptron" and not examples.request.is_stream:
        schema = VectorWeightChooser(examples, schema, wanted, usable, alive).schema()
    directed = _with_directions(schema, examples)
    time_chooser = TimeChooser.of(examples, directed, wanted, usable, alive)
    if time_chooser:
        return time_chooser.choose(choose_for, is_link_open)
    return choose_for(directed)


def choose_terms(
    examples: Examples, layout: FileLayout, wanted: LearnerChoice, usable: Array | None = None
) -> Choice:
    """Return the linear ``layout`` with the ``wanted`` kind of terms, and the learner to fit to them.

    Only the rows in the mask ``usable`` take part in the choice: by default, those that are not held out.
    An amount's link is chosen together with the terms, and is put into ``examples.task``.
    """
    request = examples.request
    is_fold = usable is not None  # all folds of a cross-validation share the run's link
    if request.base:
        choose_link(examples, layout)
        return linear_choice(layout, wanted)
    title = "choosing_model" if wanted.tries_networks else "choosing_terms"
    with keeping_alive(request.progress, Message(title)) as alive:
        if layout.schema and isinstance(examples, TableExamples):
            choice = _choose_for_table(examples, layout.schema, wanted, usable, alive)
        else:
            if not is_fold:
                choose_link(examples, layout)
            choice = linear_choice(layout, wanted)
            if wanted.tries_networks:
                choice = auto_for_features(examples.encode(layout), wanted.learner, request, alive)
    if len(choice.tried) > 1 and choice.layout.schema:
        named = [scores | {"terms": Message(f"form_{scores['terms']}")} for scores in choice.tried]
        tried = tuple(examples.task.message("tried", **scores) for scores in named)
        chosen = Message(f"form_{choice.layout.schema.form}")
        request.notes.add("terms_chosen", option="--terms", chosen=chosen, tried=tried)
    choice = choice._replace(learner=examples.task.suited(choice.learner, examples.count))
    if wanted.tries_networks:
        return choice
    return with_small_network_if_wide(choice, request)
