"""The exercises on the perceptron and its variants in words: each one's question, and its worked answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rosenblatt.course.exercises.drawing import MOST_EPOCHS, Sheet
from rosenblatt.course.rules.zero_one import as_zero_one
from rosenblatt.course.runs.neuron_run import NeuronRun, setup_of, train
from rosenblatt.course.views.traces import TraceView
from rosenblatt.course.views.variants import DualView, view_of
from rosenblatt.display.document import Document, Grid, Lines, Problem
from rosenblatt.wording.words import Words


class WordedProblem(NamedTuple):
    """An exercise as the student reads it, and its worked answer for the teacher."""

    question: Document
    answer: Document


@dataclass(kw_only=True)
class StudentProblem(Problem):
    """An exercise on a student's sheet. Its ``blocks`` are the question, and then what only paper has."""

    kind: str
    worded: WordedProblem


@dataclass
class BlankTable(Grid):
    """A table on an exercise sheet for the student to fill in."""

    narrow: Sequence[int] = ()  # the columns that take only a sign or a tick

    @classmethod
    def of(cls, grid: Grid, kept_columns: int, narrow: Sequence[int] = ()) -> "BlankTable":
        """Return a copy of a filled table in which all but the first ``kept_columns`` are empty."""
        rows = [[*row[:kept_columns], *[""] * (len(row) - kept_columns)] for row in grid.rows]
        return cls(grid.header, rows, grid.left, narrow=narrow)


def asks_averages(kind: str, kinds: Sequence[str]) -> bool:
    """Return whether the table of a ``kind`` of problem has columns for averages, on a sheet of ``kinds``."""
    return kind == "trace" and "average" in kinds


def longest_run(run: NeuronRun) -> NeuronRun:
    """Return a run extended to the most epochs that any sheet has, unless its length is part of the task.

    A blank table of that length does not tell the student when the perceptron converges.
    """
    setup = setup_of(run)
    return train(replace(setup, epochs=setup.epochs or MOST_EPOCHS))


def _feature_table(view: TraceView) -> Grid:
    """Return a table of a problem's rows without their labels: each row's number and its two features."""
    lines = [[str(number), *map(view.show, x)] for number, x in enumerate(view.setup.X, 1)]
    return Grid([view.say("row"), "x1", "x2"], lines, left=())


def _with_column(table: Grid, heading: str, texts: list[str]) -> Grid:
    """Return a table of numbers with one more column at its right."""
    lines = [[*line, text] for line, text in zip(table.rows, texts)]
    return Grid([*table.header, heading], lines, left=())


def data_table(view: TraceView) -> Grid:
    """Return a table of a problem's rows: each row's number, its two features and its label."""
    return _with_column(_feature_table(view), view.label_letter, [view.label_text(y) for y in view.setup.y])


def _score_problem(view: TraceView) -> WordedProblem:
    """Return the exercise of scoring rows under given weights."""
    ask = view.say("ask_score", view.show(view.setup.weights), view.setup.bias)
    w1, w2 = view.setup.weights
    solved = f"x2 = {view.show.factor(-w1 / w2)}·x1 + {view.show.factor(-view.setup.bias / w2)}"
    answer = [view.score_table(labelled=False), f"{view.boundary()} ({solved})"]
    return WordedProblem([ask, _feature_table(view)], answer)


def _labels_problem(view: TraceView) -> WordedProblem:
    """Return the exercise of turning 0/1 labels and a threshold into ±1 labels and a bias."""
    setup = view.setup
    say = view.say
    predictions = map(setup.rule.predict, view.run.scores)
    wrong_rows = [str(n) for n, (prediction, y) in enumerate(zip(predictions, setup.y), 1) if prediction != y]
    ask = say("ask_labels", view.show(setup.weights), -setup.bias)
    rows = _with_column(_feature_table(view), "t", [str(as_zero_one(y)) for y in setup.y])
    answer = say("answer_labels", setup.bias, ", ".join(wrong_rows) or say("none"))
    return WordedProblem([ask, rows], [answer, view.score_table()])


def _update_problem(view: TraceView) -> WordedProblem:
    """Return the exercise of making one perceptron update."""
    setup = view.setup
    label = view.label_text(setup.y[0])
    ask = view.say("ask_update", view.show(setup.weights), setup.bias, view.show(setup.X[0]), label)
    working = view.explanation(0)[1:]  # its first line would repeat the question
    return WordedProblem([ask], [Lines(working)])


def _order_problem(sheet: Sheet, full_run_number: int, say: Words) -> WordedProblem:
    """Return the exercise of repeating the full run, problem ``full_run_number``, in another order."""
    view = view_of(sheet.reordered, say)
    ask = say("ask_order", ", ".join(str(row + 1) for row in view.setup.order), full_run_number)
    verdict = say("answer_same_order") if sheet.ends_alike else say("answer_order")
    return WordedProblem([ask], [view.table(), view.ending(), verdict])


def _separable_problem(view: TraceView) -> WordedProblem:
    """Return the exercise of deciding whether four rows are linearly separable."""
    say = view.say
    question = [say("ask_separable"), data_table(view)]
    if view.run.stop_reason == "converged":
        boundary = say("answer_separable", view.show(view.run.weights), view.run.bias)
        return WordedProblem(question, [boundary, view.score_table()])
    midpoint = [sum(column) / len(column) for column in zip(*view.setup.X)]
    return WordedProblem(question, [say("answer_inseparable", view.show(midpoint))])


def _concepts_problem(concepts: Sequence[str], say: Words) -> WordedProblem:
    """Return the exercise that is answered in words, with a lettered part for each of four concepts."""
    problem = WordedProblem([], [])
    for letter, concept in zip("abcd", concepts):
        problem.question.append(f"({letter}) {say(f'ask_{concept}')}")
        problem.answer.append(f"({letter}) {say(f'answer_{concept}')}")
    return problem


def _variant_problem(view: TraceView) -> WordedProblem:
    """Return the exercise of running the 0/1, multiclass or dual perceptron, or Adaline."""
    say = view.say
    sentence = "ask_epochs" if view.setup.epochs else "ask_until_clean"
    rule = Lines([f"η = {view.show(view.rule.eta)}", *view.rule_lines()])
    question = [say(sentence, view.weights_text(view.setup), view.setup.epochs), rule]
    answer = [view.table(), view.ending()]
    if isinstance(view, DualView):
        return WordedProblem([*question, say("ask_gram")], [*view.gram_section(), *answer])
    return WordedProblem(question, answer)


def worded(kind: str, sheet: Sheet, kinds: Sequence[str], say: Words) -> WordedProblem:
    """Return a sheet's exercise of the given kind in words. ``kinds`` lists all the sheet's, in order."""
    match kind:
        case "score":
            return _score_problem(view_of(sheet.scored, say))
        case "labels":
            return _labels_problem(view_of(sheet.threshold, say))
        case "update":
            return _update_problem(view_of(sheet.single_update, say))
        case "trace":
            view = view_of(sheet.full_run, say)
            return WordedProblem([say("ask_trace"), data_table(view)], [view.table(), view.ending()])
        case "order":
            return _order_problem(sheet, kinds.index("trace") + 1, say)
        case "average":
            view = view_of(sheet.full_run, say)
            ask = say("ask_average", kinds.index("trace") + 1)
            return WordedProblem([ask], [view.table(average=True), *view.average_section()])
        case "separable":
            return _separable_problem(view_of(sheet.separability, say))
        case "concepts":
            return _concepts_problem(sheet.concepts, say)
        case _:
            return _variant_problem(view_of(sheet.runs[kind], say))
