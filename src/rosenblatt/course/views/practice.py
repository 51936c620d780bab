"""What a practice sheet has beyond homework: each box's right values and hints, and each problem's run."""

import re
from dataclasses import replace
from typing import Any

from rosenblatt.course.exercises.drawing import Sheet
from rosenblatt.course.exercises.kinds import DECIMALS
from rosenblatt.course.inputs.examples import ExactRows, as_labels
from rosenblatt.course.marking import expectations
from rosenblatt.course.marking.expectations import Expectation
from rosenblatt.course.marking.short_problems import LINE_NAMES, POINT_NAMES, SeparableProblem, ShortProblem
from rosenblatt.course.runs import network_run, neuron_run
from rosenblatt.course.views import network_player, play, player
from rosenblatt.course.views.answer_forms import Box, Form, boxes_in, network_stages
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.variants import view_of
from rosenblatt.wording.words import Words

_PLAIN_HINTS = ("minus", "kept", "rounding")  # which describe the value, and name no mistaken rule
# The reminder for a cell whose value fits no slip, by the letters with which the cell's name begins.
_REMINDERS = {"w": "weights", "b": "weights", "alpha": "weights", "dw": "change", "db": "change", "K": "gram"}


class PracticeKey:
    """The answer key that is embedded in a practice sheet, so that its script can judge answers at once.

    ``boxes`` maps each input field's ID to its right values, the values of common mistakes, and its hints'
    names.
    """

    def __init__(self, say: Words) -> None:
        self._say = say
        self.boxes: dict[str, dict[str, Any]] = {}
        self.hints: dict[str, str] = {}  # the sentences that ``boxes`` refers to by name

    def _slip_hint(self, slip: str) -> str:
        """Add the sentence that explains a common mistake to ``hints``, and return its name there."""
        if slip in _PLAIN_HINTS:
            self.hints[slip] = self._say(f"hint_{slip}", DECIMALS)
        else:
            self.hints[slip] = self._say("likely_slip", self._say(f"slip_{slip}"))
        return slip

    def _reminder(self, topic: str) -> str:
        """Add the sentence on how a kind of value is worked out to ``hints``, and return its name there."""
        name = f"recall_{topic}"
        self.hints[name] = self._say(name)
        return name

    def _add(self, box: Box, expected: Expectation, topic: str | None = None) -> None:
        """Record an input field's right values, its common mistakes, and a hint for any other wrong answer.

        ``topic`` chooses that last hint. By default it follows from the cell's name.
        """
        if topic is None:
            letters = re.split("[^A-Za-z]", box.name)[0]
            topic = _REMINDERS.get(letters, letters)
        # With buttons, the only wrong answer says nothing about a sign.
        slips = [(slip, values) for slip, values in expected.slips if not (box.choices and slip == "minus")]
        self.boxes[box.id] = {
            "right": [list(map(float, values)) for values in expected.right],
            "slips": [[*map(float, values), self._slip_hint(slip)] for slip, values in slips],
            "reminder": self._reminder(topic),
        }

    def add_short(self, form: Form, problem: ShortProblem) -> None:
        """Record the answers for the input fields of a problem that has a few values and no table."""
        expected = expectations.of_short_problem(problem)
        if isinstance(problem, SeparableProblem):
            expected |= {name: Expectation([]) for name in (*LINE_NAMES, *POINT_NAMES)}
            for name, value in problem.evidence.items():
                expected[name] = Expectation(expectations.exact_ranges(name, value))
        for box in boxes_in(form):
            is_threshold = problem.kind == "labels" and box.name == "b"
            self._add(box, expected[box.name], "threshold" if is_threshold else None)
            if isinstance(problem, SeparableProblem) and box.name in LINE_NAMES:
                # Many lines are right: those whose product with each of these is above 0.
                rows = [list(map(int, row)) for row in problem.signed_rows]
                self.boxes[box.id].update(right=[], positive=rows)

    def add_table(self, form: Form, run: neuron_run.NeuronRun) -> None:
        """Record the answers for the input fields of a perceptron's or Adaline's table of steps."""
        table = expectations.of_exact_table(neuron_run.setup_of(run))
        for box in boxes_in(form):
            self._add(box, table[box.step][box.name])

    def add_network(self, form: Form, view: NetworkView) -> None:
        """Record the answers for the input fields of an exercise on a network."""
        table = expectations.of_network(view.setup, DECIMALS)
        stages = network_stages(view)
        for box in boxes_in(form):
            self._add(box, table[box.step][box.name], stages[box.name])


def run_page(sheet: Sheet, kind: str, say: Words) -> str | None:
    """Return an HTML page that animates the solution of a sheet's problem, or None if it cannot be drawn."""
    if kind in sheet.networks:
        return network_player.page(NetworkView(network_run.train(sheet.networks[kind]), say))
    if kind == "separable":
        setup = neuron_run.setup_of(sheet.separability)
        rows = ExactRows(list(map(list, setup.X)), as_labels([f"{y:+}" for y in setup.y]), ["x1", "x2"])
        return play.page(rows, None, say)
    run = {"update": sheet.single_update, "average": sheet.full_run, **sheet.runs}.get(kind)
    if run is None or kind in ("adaline", "many-class"):
        return None
    if kind == "dual":  # the plain perceptron makes the same updates, and has a boundary to draw
        plain_rule = neuron_run.setup_of(sheet.full_run).rule
        run = neuron_run.train(replace(neuron_run.setup_of(run), rule=plain_rule))
    return player.page(view_of(run, say), average=kind == "average", pocket=False)
