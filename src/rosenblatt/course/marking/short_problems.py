"""The problems whose answer is a few values, and no table of steps: their right values, slips and marks.

Each is a function that passes its values through a ``Write`` hook, as the learning rules do. So a value that
follows from the student's earlier ones earns its point here too. A row's cell is named as in "score 2". Yes
and no are 1 and 0. A name such as "trace: w1" is no cell, but the last w1 in the student's table for trace.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

from rosenblatt.course.marking.answers import StepAnswer
from rosenblatt.course.marking.marks import Marks, WrongCell
from rosenblatt.course.rules.perceptron import score
from rosenblatt.course.rules.slips import slips_of
from rosenblatt.course.rules.values import Vector, Write, are_proportional
from rosenblatt.course.runs import neuron_run, worktable
from rosenblatt.course.runs.neuron_run import NeuronSetup
from rosenblatt.course.runs.worktable import StepCells

Work = Callable[[Write], None]
WEIGHT_NAMES = ("w1", "w2", "b")
LINE_NAMES = ("line w1", "line w2", "line b")  # the evidence that rows are separable
POINT_NAMES = ("point x1", "point x2")  # and that they are not


def cells_of(work: Work, written: StepCells) -> StepCells:
    """Return the value that each cell of a short problem should have, by the cell's name.

    ``work`` solves the problem. Wherever ``written`` has the student's number for a cell, the later cells are
    worked out from that. So with nothing written, the result is the answer key.
    """
    cells = {}

    def write(name: str, due: Fraction | int) -> object:
        if ":" not in name:
            cells[name] = Fraction(due)
        number = written.get(name)
        return number if isinstance(number, Fraction) else due

    work(write)
    return cells


def _wrong_cell(name: str, given: object, expected: object, follows: bool, typed: str | None) -> WrongCell:
    """Describe a wrong cell of a short problem, which has no line, epoch or row."""
    return WrongCell(0, 0, 0, name, given, expected, follows, typed)


@dataclass(frozen=True)
class ShortProblem:
    """An exercise whose answer is a few values, worth a point each, and no table of steps."""

    kind: str
    setup: NeuronSetup
    work: Work
    slips: Sequence[tuple[str, Work]] = ()  # the name of each slip, and the working that makes it

    @property
    def key(self) -> StepCells:
        """The right value of each cell."""
        return cells_of(self.work, {})

    def _explaining_slips(self, answer: StepAnswer, due: StepCells) -> list[str]:
        """Return the names of the common mistakes that would give just what the student wrote.

        A mistake counts if it changes some answered cell from its ``due`` value, and the student's answer
        matches it in every answered cell that it changes.
        """
        names = []
        for slip, work in self.slips:
            slipped = cells_of(work, answer.cells)
            changed = [name for name in due if name in answer.cells and slipped[name] != due[name]]
            if changed and all(answer.reads_as(name, slipped[name]) for name in changed):
                names.append(slip)
        return list(dict.fromkeys(names))

    def mark(self, answer: StepAnswer) -> Marks:
        """Mark a student's values. Each earns a point if it is right, or follows from the earlier ones."""
        key = self.key
        due = cells_of(self.work, answer.cells)
        marks = Marks(total=len(key), cells=len(key))
        for name, expected in key.items():
            is_written = name in answer.cells
            if is_written and answer.reads_as(name, expected):
                marks.right += 1
                continue
            follows = is_written and answer.reads_as(name, due[name])
            if follows:
                marks.following += 1
            elif is_written:
                marks.mistaken += 1
            given = answer.cells.get(name)
            marks.wrong.append(_wrong_cell(name, given, expected, follows, answer.typed.get(name)))
        if marks.mistaken:
            marks.slips = self._explaining_slips(answer, due)
        return marks


class SeparableProblem(ShortProblem):
    """The question whether rows are separable, with a point for the verdict and one for its evidence."""

    @property
    def signed_rows(self) -> list[Vector]:
        """Each row as y·(x, 1). A line (w, b) separates the rows if its product with each is above 0."""
        return [tuple(y * value for value in (*x, Fraction(1))) for x, y in zip(self.setup.X, self.setup.y)]

    @property
    def evidence(self) -> StepCells:
        """One line that separates the rows, or else the point at which the two classes' segments cross."""
        run = neuron_run.train(self.setup)
        if run.stop_reason == "converged":
            return dict(zip(LINE_NAMES, (*run.weights, run.bias)))
        return dict(zip(POINT_NAMES, (sum(column) / len(column) for column in zip(*self.setup.X))))

    def _holds(self, given: tuple) -> bool:
        """Return whether a student's evidence is right. Any line will do that separates the rows."""
        if not all(isinstance(number, Fraction) for number in given):
            return False
        if self.key["separable"]:
            return all(score(given, Fraction(0), row) > 0 for row in self.signed_rows)
        return given == tuple(self.evidence.values())

    def mark(self, answer: StepAnswer) -> Marks:
        marks = super().mark(answer)
        marks.total += 1
        marks.cells += 1
        evidence = self.evidence
        given = tuple(answer.cells.get(name) for name in evidence)
        if self._holds(given):
            marks.right += 1
            return marks
        typed = None
        if any(name in answer.cells for name in evidence):
            marks.mistaken += 1
            typed = f"({', '.join(answer.typed.get(name, '?') for name in evidence)})"
        name = "line" if self.key["separable"] else "point"
        marks.wrong.append(_wrong_cell(name, typed, tuple(evidence.values()), False, typed))
        return marks


def _score(setup: NeuronSetup, write: Write, bias_factor: int = 1, side: int = -1) -> None:
    """Solve the exercise "score": each row's score and prediction, and the boundary's slope and intercept.

    Each value goes to ``write``. The defaults give the right answer. A ``bias_factor`` of 0 or -1 imitates a
    student who drops or subtracts the bias, and a ``side`` of 1 one who forgets the sign in solving for x2.
    """
    for number, x in enumerate(setup.X, 1):
        s = write(f"score {number}", score(setup.weights, bias_factor * setup.bias, x))
        write(f"prediction {number}", setup.rule.predict(s))
    w1, w2 = setup.weights
    write("boundary slope", side * w1 / w2)
    write("boundary intercept", side * setup.bias / w2)


def _labels(setup: NeuronSetup, write: Write, bias_factor: int = 1) -> None:
    """Turn a threshold into a bias and 0/1 labels into ±1, and find the misclassified rows.

    Each value goes to ``write``. A ``bias_factor`` of -1 imitates a student who takes the threshold itself
    for the bias.
    """
    bias = write("b", bias_factor * setup.bias)
    for number, (x, label) in enumerate(zip(setup.X, setup.y), 1):
        y = write(f"y {number}", label)
        s = write(f"score {number}", score(setup.weights, bias, x))
        write(f"misclassified {number}", setup.rule.predict(s) != y)


def _update(setup: NeuronSetup, write: Write, scores_again: bool = True) -> None:
    """Solve the exercise "update": the weights after one update, and the row's score under them.

    Each value goes to ``write``. ``scores_again=False`` imitates a student who repeats the old score.
    """
    step = next(setup.steps())
    *weights, bias = map(write, WEIGHT_NAMES, (*step.weights, step.bias))
    write("new score", score(tuple(weights), bias, setup.X[0]) if scores_again else step.score)


def _average(setup: NeuronSetup, write: Write, updates_only: bool = False) -> None:
    """Solve the exercise "average": the mean of the weights over all steps of the sheet's full run.

    Each value goes to ``write``, and may be copied from the last line of the student's own table of steps.
    ``updates_only`` imitates a student who averages only the steps that updated.
    """
    table = worktable.work_out(setup, len(neuron_run.train(setup).steps))
    last_cells = worktable.with_averages(setup, table, updates_only=updates_only)[-1]
    for name in worktable.average_names(setup):
        if updates_only:
            write(name, last_cells[name])
        else:
            write(name, write(f"trace: {name}", last_cells[name]))


def _comparison(setups: dict[str, NeuronSetup], write: Write) -> None:
    """Solve the question whether two orders of the same rows end at the same boundary.

    The final weights pass through ``write``, so that the student's own tables can stand in for the true ones.
    """
    ends = []
    for kind in ("trace", "order"):
        run = neuron_run.train(setups[kind])
        names = [f"{kind}: {name}" for name in WEIGHT_NAMES]
        ends.append(tuple(map(write, names, (*run.weights, run.bias))))
    write("same boundary", are_proportional(*ends))


def _gram(setup: NeuronSetup, write: Write, added: int = 0) -> None:
    """Solve the dual exercise's Gram matrix: K(i, j) = x_i·x_j for i ≤ j, since it is symmetric.

    Each value goes to ``write``. ``added=1`` imitates a student who includes the bias's constant input.
    """
    for (i, x), (j, z) in combinations_with_replacement(enumerate(setup.X, 1), 2):
        write(f"K({i}, {j})", score(x, Fraction(added), z))


def _separable(setup: NeuronSetup, write: Write) -> None:
    """Solve the question whether a sheet's rows are separable, and pass the answer to ``write``.

    Separable rows are drawn so that the perceptron converges within a few epochs, so running it decides.
    """
    write("separable", neuron_run.train(setup).stop_reason == "converged")


def short_problem(kind: str, setups: dict[str, Any]) -> ShortProblem | None:
    """Return the part of a sheet's exercise that is answered with a few values, or None if it has none.

    It comes with its solution and its common mistakes. ``setups`` has the run of each ``kind`` on the sheet.
    """
    if kind == "concepts":
        return None
    setup = setups["trace" if kind == "average" else kind]
    match kind:
        case "score":
            slips = [
                ("bias_left_out", partial(_score, setup, bias_factor=0)),
                ("bias_subtracted", partial(_score, setup, bias_factor=-1)),
                ("boundary_sign", partial(_score, setup, side=1)),
            ]
            return ShortProblem(kind, setup, partial(_score, setup), slips)
        case "labels":
            other_tie = replace(setup, rule=replace(setup.rule, tie="negative"))
            slips = [
                ("threshold", partial(_labels, setup, bias_factor=-1)),
                ("tie", partial(_labels, other_tie)),
            ]
            return ShortProblem(kind, setup, partial(_labels, setup), slips)
        case "update":
            slips = [
                (slip, partial(_update, replace(setup, rule=rule))) for slip, rule in slips_of(setup.rule)
            ]
            slips.append(("old_score", partial(_update, setup, scores_again=False)))
            return ShortProblem(kind, setup, partial(_update, setup), slips)
        case "average":
            slips = [("average", partial(_average, setup, updates_only=True))]
            return ShortProblem(kind, setup, partial(_average, setup), slips)
        case "order":
            return ShortProblem("comparison", setup, partial(_comparison, setups))
        case "dual":
            slips = [("gram_bias", partial(_gram, setup, added=1))]
            return ShortProblem("gram", setup, partial(_gram, setup), slips)
        case "separable":
            return SeparableProblem(kind, setup, partial(_separable, setup))
    return None
