"""The exercises on sigmoid units in words: a forward pass, a logistic step and a step of backpropagation."""

from rosenblatt.course.runs import worktable
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.problems import BlankTable, WordedProblem
from rosenblatt.display.document import Document, Grid, Lines

_NOT_ASKED = "loss after"  # it would take a second forward pass


def _forward_answer(view: NetworkView) -> Document:
    """Return the worked answer to a forward pass: a table of all the values, and each row's arithmetic."""
    answer: Document = [view.table()]
    for n in range(len(view.setup.X)):
        lines = [line for stage in view.working(n).stages() for line in stage.lines]
        answer += [view.step_line(n), Lines(lines)]
    return answer


def _backprop_answer(view: NetworkView) -> Document:
    """Return the worked answer to one step of backpropagation: its tables, and the arithmetic of each δ."""
    # With every sum and update written out too, the answer would not fit on its page.
    deltas = [line for stage in view.working(0).stages() if stage.kind == "backward" for line in stage.lines]
    loss = view.say("loss_is", view.show(view.run.steps[0].loss or 0))
    return [view.unit_table(0), loss, Lines(deltas), view.weight_table(0)]


def worded(kind: str, view: NetworkView) -> WordedProblem:
    """Return an exercise of the kind forward, logistic or backprop in words, with its worked answer."""
    setup = view.setup
    say = view.say
    show = view.show
    facts = [
        Lines(view.weight_lines(setup.layers)),
        Lines(view.rule_lines()),
        say("rounding_rule", setup.decimals),
    ]
    if kind == "forward":
        return WordedProblem([say("ask_forward", *map(show, setup.X)), *facts], _forward_answer(view))
    ask = say(f"ask_{kind}_step", show(setup.X[0]), show(setup.targets[0][0]), show(setup.rule.eta))
    if kind == "logistic":
        return WordedProblem([ask, *facts], view.explanation(0))
    return WordedProblem([ask, *facts], _backprop_answer(view))


def printed_blanks(view: NetworkView) -> Document:
    """Return the empty tables in which a student answers a network's exercise on paper."""
    if view.setup.epochs == 0:
        row_and_features = 1 + len(view.setup.X[0])
        return [BlankTable.of(view.table(), kept_columns=row_and_features)]
    return [
        BlankTable.of(view.unit_table(0), kept_columns=1),
        BlankTable([view.say("loss_word")], [[""]], left=()),
        BlankTable.of(view.weight_table(0), kept_columns=2),
    ]


def data_file_table(view: NetworkView) -> Grid:
    """Return a network's exercise's rows as its data file has them: x1, x2 and any target t."""
    setup = view.setup
    header = ["x1", "x2", "t"] if setup.targets else ["x1", "x2"]
    return Grid(header, [list(map(view.show, (*x, *setup.targets_of(row)))) for row, x in enumerate(setup.X)])


def transposed_table(view: NetworkView, filled: bool) -> Grid:
    """Return a network's table to hand in as a file, with a line for each number and a column for each step.

    The inputs and targets are always filled in, and the numbers to work out only if ``filled``.
    """
    table = view.table()
    say = view.say
    cell_names = worktable.cell_names(view.setup)
    given_count = len(table.header) - len(cell_names)
    lines = [list(line) for line in zip(table.header, *table.rows)]
    given = [line for line in lines[:given_count] if line[0] not in (say("epoch"), say("row"))]
    asked = [line for name, line in zip(cell_names, lines[given_count:]) if name != _NOT_ASKED]
    if not filled:
        asked = [[line[0], *[""] * len(table.rows)] for line in asked]
    if len(table.rows) == 1:
        step_headings = [say("value_word")]
    else:
        step_headings = [f"{say('row')} {row[0]}" for row in table.rows]
    return Grid([say("quantity"), *step_headings], given + asked)
