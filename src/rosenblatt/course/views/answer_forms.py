"""The boxes in which a student answers each problem on a sheet's page. Nothing here knows an answer."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from rosenblatt.course.exercises.drawing import Sheet
from rosenblatt.course.marking.short_problems import LINE_NAMES, POINT_NAMES, ShortProblem
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.zero_one import as_zero_one
from rosenblatt.course.runs import network_table, worktable
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.views.networks import NetworkView, network_cell_heading
from rosenblatt.course.views.traces import TraceView, cell_heading
from rosenblatt.wording.words import Words

_SIGNS = {"1": "+1", "-1": "-1"}
_YES_OR_NO = ("misclassified", "same boundary", "separable")
_ROW_CELL = re.compile(r"(.+) (\d+)$")  # a short problem's cell that belongs to a row, as in "score 2"
_GRAM_DIAGONAL = re.compile(r"K\((\d+), \1\)")
_VECTOR_START = re.compile(r"(average )?(w1|w1_1|dw1|alpha1)")
# The title of the boxes for each kind of vector in a network's step.
_NETWORK_STAGES = {
    "sums": "stage_forward",
    "outputs": "stage_forward",
    "loss": "stage_forward",
    "deltas": "stage_backward",
    "gradients": "stage_gradient",
    "batch": "stage_batch_mean",
    "layer": "stage_update",
}


@dataclass
class Box:
    """An input field on an exercise page, for the cell ``name`` in one ``step`` of a ``kind`` of problem."""

    kind: str
    step: int
    name: str
    label: str
    choices: dict[str, str] = field(default_factory=dict)  # each button's number and word. None for typing
    starts_line: bool = False  # on a narrow screen, so that a vector's numbers stand together

    @property
    def id(self) -> str:
        """The name of the box on the page."""
        return f"{self.kind}|{self.step}|{self.name}"


@dataclass
class BoxGroup:
    """Input fields that stand together under a title on an exercise page.

    If ``when`` is given as (ID, value), they are shown only while the field with that ID has that value.
    """

    title: str
    boxes: list[Box]
    when: tuple[str, str] | None = None
    notes: Sequence[str] = ()  # given numbers that the boxes need, since the question may be off the screen


@dataclass
class BoxTable:
    """A table with a line of boxes for each step. Where it is too wide, the page shows a step at a time."""

    steps: list[BoxGroup]
    start: dict[str, str] = field(default_factory=dict)  # the cells that carry over, as they begin


@dataclass
class TextBox:
    """The place for an answer in free text."""

    question: str
    label: str


Form = list[BoxGroup | BoxTable | TextBox]


def short_label(name: str, say: Words) -> str:
    """Return the label of a short problem's cell, without the row that it may belong to."""
    stem = _ROW_CELL.sub(r"\1", name)
    if stem in LINE_NAMES or stem in POINT_NAMES:
        return stem.split()[1]
    if stem in (*_YES_OR_NO, "new score", "boundary slope", "boundary intercept", "line", "point"):
        return say(f"box_{stem.replace(' ', '_')}")
    return cell_heading(stem, say)


def short_place(name: str, say: Words) -> str:
    """Return the label of a short problem's cell, after its row if it belongs to one."""
    row_cell = _ROW_CELL.fullmatch(name)
    if row_cell:
        return f"{say('row')} {row_cell[2]}, {short_label(name, say)}"
    return short_label(name, say)


def short_choices(name: str, say: Words) -> dict[str, str]:
    """Return the buttons with which a cell is answered, as {value: caption}, or {} if it is typed.

    ``name`` is a cell of a short problem, which is one with a few values and no table of steps.
    """
    stem = _ROW_CELL.sub(r"\1", name)
    if stem in _YES_OR_NO:
        return {"1": say("box_yes"), "0": say("box_no")}
    if stem in ("prediction", "y"):
        return _SIGNS
    return {}


def short_form(problem: ShortProblem, view: TraceView) -> Form:
    """Return the input fields for a problem that is answered with a few values, grouped under titles.

    ``view`` formats the problem's given rows and weights, which are repeated beside the fields.
    """
    say = view.say
    setup = problem.setup
    names = list(problem.key)
    row_lines = [say("row_is", number, view.show(x)) for number, x in enumerate(setup.X, 1)]

    def group(
        title: str, names: Iterable[str], when: tuple[str, str] | None = None, notes: Sequence[str] = ()
    ) -> BoxGroup:
        boxes = [
            Box(problem.kind, 0, name, short_label(name, say), short_choices(name, say)) for name in names
        ]
        for box in boxes:
            box.starts_line = bool(_GRAM_DIAGONAL.fullmatch(box.name))
        return BoxGroup(title, boxes, when, notes)

    def row_group(number: int, note: str) -> BoxGroup:
        return group(
            row_lines[number - 1], [name for name in names if name.endswith(f" {number}")], notes=[note]
        )

    match problem.kind:
        case "score":
            weights = view.weights_text(setup)
            rows = [row_group(number, weights) for number in range(1, len(setup.X) + 1)]
            return [*rows, group(say("boxes_boundary"), names[-2:], notes=[weights])]
        case "labels":
            weights = f"w = {view.show(setup.weights)}"  # without the bias, which is asked for
            rows = [
                row_group(number, f"t = {as_zero_one(y)}, {weights}") for number, y in enumerate(setup.y, 1)
            ]
            return [group(say("boxes_bias"), ["b"]), *rows]
        case "gram":
            return [group(say("boxes_gram"), names, notes=row_lines)]
        case "separable":
            verdict = group("", names)
            line = group(say("boxes_line"), LINE_NAMES, when=(verdict.boxes[0].id, "1"))
            point = group(say("boxes_point"), POINT_NAMES, when=(verdict.boxes[0].id, "0"))
            return [verdict, line, point, TextBox("reason", say("ask_reason"))]
    return [group(say(f"boxes_{problem.kind}"), names)]


def _table_choices(name: str, setup: NeuronSetup, say: Words) -> dict[str, str]:
    """Return the buttons for a cell of a table of steps, as {value: caption}, or {} if it is typed."""
    if name == "update":
        return {"1": say("update"), "0": say("keep")}
    if name != "prediction":
        return {}
    if isinstance(setup.rule, ManyClassesRule):
        return {str(label): str(label) for label in setup.rule.classes}
    if setup.zero_one:
        return {"1": "1", "0": "0"}
    return _SIGNS


def table_form(kind: str, view: TraceView, average: bool) -> Form:
    """Return a table of input fields with a line for each step of a run, and any ``average`` weights."""
    setup = view.setup
    names = worktable.cell_names(setup)
    if average:
        names += worktable.average_names(setup)
    steps = []
    for n in range(len(view.run.steps)):
        boxes = [
            Box(kind, n, name, view.heading(name), _table_choices(name, setup, view.say)) for name in names
        ]
        for box in boxes:
            box.starts_line = bool(_VECTOR_START.fullmatch(box.name))
        steps.append(BoxGroup(view.step_line(n), boxes))
    start = {name: view.show(value) for name, value in worktable.starting_cells(setup).items()}
    return [BoxTable(steps, start)]


def network_stages(view: NetworkView) -> dict[str, str]:
    """Map each cell that a network's exercise asks for to its kind of vector, such as "deltas"."""
    groups = network_table.cell_groups(view.setup)
    groups.pop("loss after", None)
    return {name: group.split()[0] for group, names in groups.items() for name in names}


def network_form(kind: str, view: NetworkView) -> Form:
    """Return the input fields for an exercise on a network.

    With several rows, a table has a line of fields for each row. Any remaining fields are grouped by stage:
    forward pass, backward pass, gradients and update.
    """
    setup = view.setup
    stages = network_stages(view)
    first_names = [names[0] for names in network_table.cell_groups(setup).values() if len(names) > 1]
    weights = view.weight_lines(setup.layers)
    row = f"x = {view.show(setup.X[0])}"
    targets = setup.targets_of(0)
    target = f"t = {view.show(targets[0] if len(targets) == 1 else targets)}"
    notes = {
        "stage_forward": [f"{row}, {target}", *weights],
        "stage_backward": [target, *weights],
        "stage_gradient": [row],
        "stage_update": [f"η = {view.show(setup.rule.eta)}", *weights],
    }

    def boxes(step: int, names: Sequence[str]) -> list[Box]:
        labels = {name: network_cell_heading(name, view.say, setup) for name in names}
        return [Box(kind, step, name, labels[name], starts_line=name in first_names) for name in names]

    form: Form = []
    if setup.step_count > 1:
        row_names = [name for name, stage in stages.items() if stage not in ("batch", "layer")]
        form.append(
            BoxTable(
                [
                    BoxGroup(view.step_line(n), boxes(n, row_names), notes=weights)
                    for n in range(setup.step_count)
                ]
            )
        )
        stages = {name: stage for name, stage in stages.items() if name not in row_names}
    for title in dict.fromkeys(_NETWORK_STAGES[stage] for stage in stages.values()):
        names = [name for name, stage in stages.items() if _NETWORK_STAGES[stage] == title]
        last_step = setup.step_count - 1
        form.append(BoxGroup(view.say(title), boxes(last_step, names), notes=notes.get(title, [])))
    return form


def concepts_form(sheet: Sheet, say: Words) -> Form:
    """Return a place for the answer to each question that is answered in words."""
    return [TextBox(name, f"({letter}) {say(f'ask_{name}')}") for letter, name in zip("abcd", sheet.concepts)]


def boxes_in(form: Form) -> list[Box]:
    """Return all of a form's boxes for values, in order."""
    groups: list[BoxGroup] = []
    for block in form:
        if isinstance(block, BoxTable):
            groups += block.steps
        elif isinstance(block, BoxGroup):
            groups.append(block)
    return [box for group in groups for box in group.boxes]
