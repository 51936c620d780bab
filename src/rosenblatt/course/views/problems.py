"""Each kind of exercise in words: its question, and its worked answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from rosenblatt.course.exercises import Sheet
from rosenblatt.course.views.traces import TraceView
from rosenblatt.course.views.variants import view_of
from rosenblatt.display.document import Document, Grid, Lines
from rosenblatt.wording.words import Words

# The lines left for an answer, besides any table to fill in.
ROOM = {"score": 5, "labels": 5, "update": 4, "order": 1, "average": 4, "separable": 7, "concepts": 12}
ROOM |= {"dual": 3, "forward": 2, "logistic": 2, "backprop": 5}


@dataclass
class Blank(Grid):
    """A table to fill in."""

    narrow: Sequence[int] = ()  # the columns that take only a sign or a tick

    @classmethod
    def of(cls, grid: Grid, given: int, narrow: Sequence[int] = ()) -> "Blank":
        """Empty all but the first ``given`` columns."""
        rows = [[*row[:given], *[""] * (len(row) - given)] for row in grid.rows]
        return cls(grid.header, rows, grid.left, narrow=narrow)


def rows_of(view: TraceView, label: str | None = None) -> Grid:
    """Return a problem's rows. ``label`` heads their labels: "t" makes them 0 and 1, and "" hides them."""
    setup = view.setup
    label = view.target if label is None else label
    rows = [[str(n), *map(view.show, x)] for n, x in enumerate(setup.X, 1)]
    if not label:
        return Grid([view.say("row"), "x1", "x2"], rows, ())
    labels = [str(max(y, 0)) if label == "t" else view.label(y) for y in setup.y]
    return Grid([view.say("row"), "x1", "x2", label], [[*row, y] for row, y in zip(rows, labels)], ())


def _labels(view: TraceView) -> tuple[Document, Document]:
    setup = view.setup
    say = view.say
    predicted = map(setup.rule.predict, view.run.scores)
    wrong = [str(n) for n, (sign, y) in enumerate(zip(predicted, setup.y), 1) if sign != y]
    ask = say("ask_labels", view.show(setup.weights), -setup.bias)
    answer = say("answer_labels", setup.bias, ", ".join(wrong) or say("none"))
    return [ask, rows_of(view, "t")], [answer, view.scores()]


def _separable(sheet: Sheet, say: Words) -> tuple[Document, Document]:
    view = view_of(sheet.points, say)
    ask = [say("ask_separable"), rows_of(view)]
    if view.run.stop_reason == "converged":
        return ask, [say("answer_separable", view.show(view.run.weights), view.run.bias), view.scores()]
    midpoint = [sum(column) / len(column) for column in zip(*view.setup.X)]
    return ask, [say("answer_inseparable", view.show(midpoint))]


def _other_rule(view: TraceView, kind: str) -> tuple[Document, Document]:
    say = view.say
    length = "ask_epochs" if view.setup.epochs else "ask_until_clean"
    rule = Lines([f"η = {view.show(view.rule.eta)}", *view.rule_lines()])
    ask = [say(length, view.held(view.setup), view.setup.epochs), rule]
    if kind == "dual":
        return [*ask, say("ask_gram")], [*view.preamble()[1:], view.table(), view.ending()]
    return ask, [view.table(), view.ending()]


def worded(kind: str, sheet: Sheet, kinds: Sequence[str], say: Words) -> tuple[Document, Document]:
    """Return the question of this kind on a sheet, and its worked answer."""
    main = view_of(sheet.main, say)
    run_number = kinds.index("trace") + 1 if "trace" in kinds else None
    if kind == "score":
        view = view_of(sheet.scored, say)
        ask = say("ask_score", view.show(view.setup.weights), view.setup.bias)
        return [ask, rows_of(view, "")], [view.scores(labelled=False), view.boundary()]
    if kind == "labels":
        return _labels(view_of(sheet.threshold, say))
    if kind == "update":
        view = view_of(sheet.single, say)
        setup = view.setup
        show = view.show
        ask = say("ask_update", show(setup.weights), setup.bias, show(setup.X[0]), view.label(setup.y[0]))
        return [ask], [Lines(view.explanation(0)[1:])]
    if kind == "trace":
        return [say("ask_trace"), rows_of(main)], [main.table(), main.ending()]
    if kind == "order":
        view = view_of(sheet.reordered, say)
        ask = say("ask_order", ", ".join(str(row + 1) for row in view.setup.order), run_number)
        verdict = say("answer_same_order" if sheet.ends_alike else "answer_order")
        return [ask], [view.table(), view.ending(), verdict]
    if kind == "average":
        return [say("ask_average", run_number)], [main.table(average=True), *main.average()]
    if kind == "separable":
        return _separable(sheet, say)
    if kind == "concepts":
        parts = list(zip("abcd", sheet.concepts))
        asked = [f"({letter}) {say(f'ask_{name}')}" for letter, name in parts]
        return asked, [f"({letter}) {say(f'answer_{name}')}" for letter, name in parts]
    return _other_rule(view_of(sheet.runs[kind], say), kind)
