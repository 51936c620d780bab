"""The second step of choosing: a table's terms, from a sample of the rows that are not held out."""

from dataclasses import replace

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.layout import FileLayout
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.inference import CONSTANT
from rosenblatt.tables.schema import Schema
from rosenblatt.training.choosing.chooser import Choice, Chooser, linear_choice
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.choosing.network import AutoChooser, NetworkChooser, auto_for_features, narrowed
from rosenblatt.training.choosing.neuron import NeuronChooser
from rosenblatt.training.choosing.perceptron import PerceptronChooser
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.table_examples import TableExamples
from rosenblatt.training.watchers import keeping_alive

_CHOOSERS: dict[str, type[Chooser]] = {
    "perceptron": PerceptronChooser,
    "neuron": NeuronChooser,
    "network": NetworkChooser,
}
_DIRECTIONS = {"--increasing": 1, "--decreasing": -1}


def _with_directions(schema: Schema, examples: TableExamples) -> Schema:
    """Return the linear schema with the lines that were asked to rise or to fall marked so."""
    table = examples.table
    directions = dict[str, int]()
    numbers = {column.name for column in schema.columns if isinstance(column, NumberColumn)}
    for flag, columns in examples.request.settings.directions.items():
        for name in (table.names[n] for n in table.columns_named(columns)):
            if name not in numbers and schema.left_out.get(name) != CONSTANT:
                raise Refusal("direction_needs_number", flag=flag, name=name)
            if directions.setdefault(name, _DIRECTIONS[flag]) != _DIRECTIONS[flag]:
                raise Refusal("two_directions", name=name)
    if not directions:
        return schema
    sign = examples.task.sign  # the user speaks of the positive class
    terms = [
        replace(term, direction=sign * directions[name]) if name in directions else term  # type: ignore[call-arg]
        for name, term in zip(schema.names, schema.terms)
    ]
    return replace(schema, terms=terms)


def choose_terms(
    examples: Examples, layout: FileLayout, wanted: LearnerChoice, usable: Array | None = None
) -> Choice:
    """Return the ``wanted`` terms, as judged on the ``usable`` rows, or else on those not held out."""
    request = examples.request
    schema = layout.schema
    if request.base:
        return linear_choice(layout, wanted)
    title = Message("choosing_model" if wanted.tries_networks else "choosing_terms")
    with keeping_alive(request.progress, title) as alive:
        if schema and isinstance(examples, TableExamples):
            chooser = AutoChooser if wanted.tries_networks else _CHOOSERS[wanted.learner.recipe]
            choice = chooser(examples, _with_directions(schema, examples), wanted, usable, alive).choose()
        elif wanted.tries_networks:
            choice = auto_for_features(examples.encode(layout), wanted.learner, request, alive)
        else:
            choice = linear_choice(layout, wanted)
    if choice.tried and choice.layout.schema:
        tried = tuple(examples.task.message("tried", **scores) for scores in choice.tried)
        request.notes.add("terms_chosen", option="--terms", chosen=choice.layout.schema.form, tried=tried)
    return choice if wanted.tries_networks else narrowed(choice, request)
