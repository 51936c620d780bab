"""The exercises on networks in words: a forward pass, or one step on a row or on a whole batch."""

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
    working = view.working(0)
    deltas = [line for stage in working.stages() if stage.kind == "backward" for line in stage.lines]
    if view.rule.is_softmax:
        deltas = [*working.softmax_lines(), *deltas]
    loss = view.say("loss_is", view.show(view.run.steps[0].loss or 0))
    return [view.unit_table(0), loss, Lines(deltas), view.weight_table(0)]


def _row_table(view: NetworkView) -> Grid:
    """Return the table of a batch's rows, up to their gradients: without the epoch and the update."""
    table = view.table()
    # The update's columns are blank in every row but a batch's last, so the first blank marks their start.
    end = table.rows[0].index(" ")
    return Grid(table.header[1:end], [line[1:end] for line in table.rows], left=())


def _batch_update_table(view: NetworkView) -> Grid:
    """Return the table of a batch's update: each weight's old value, combined gradient and new value."""
    table = view.weight_table(len(view.run.steps) - 1)
    header, *lines = ([name, old, *update] for name, old, _, *update in (table.header, *table.rows))
    return Grid(header, lines)


def _batch_answer(view: NetworkView) -> Document:
    """Return the worked answer to one step on a batch: its rows, and the arithmetic of its update."""
    document: Document = [_row_table(view)]
    for stage in view.working(len(view.run.steps) - 1).stages():
        if stage.kind in ("batch", "update"):
            document += [f"{stage.title}:", Lines(stage.lines)]
    return document


def worded(kind: str, view: NetworkView) -> WordedProblem:
    """Return an exercise of one of the ``NETWORK_KINDS`` in words, with its worked answer."""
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
    if kind == "batch":
        return WordedProblem([say("ask_batch_step", show(setup.rule.eta)), *facts], _batch_answer(view))
    targets = setup.targets[0]
    t = show(targets) if len(targets) > 1 else show(targets[0])
    ask = say(f"ask_{kind}_step", show(setup.X[0]), t, show(setup.rule.eta))
    if kind == "logistic":
        return WordedProblem([ask, *facts], view.explanation(0))
    return WordedProblem([ask, *facts], _backprop_answer(view))


def printed_blanks(view: NetworkView) -> Document:
    """Return the empty tables in which a student answers a network's exercise on paper."""
    if view.setup.epochs == 0:
        row_and_features = 1 + len(view.setup.X[0])
        return [BlankTable.of(view.table(), kept_columns=row_and_features)]
    if view.setup.is_batch:
        row_features_and_target = 2 + len(view.setup.X[0])
        return [
            BlankTable.of(_row_table(view), kept_columns=row_features_and_target),
            BlankTable.of(_batch_update_table(view), kept_columns=2),
        ]
    return [
        BlankTable.of(view.unit_table(0), kept_columns=1),
        BlankTable([view.say("loss_word")], [[""]], left=()),
        BlankTable.of(view.weight_table(0), kept_columns=2),
    ]


def data_file_table(view: NetworkView) -> Grid:
    """Return a network's exercise's rows as its data file has them: x1, x2 and any targets."""
    setup = view.setup
    header = ["x1", "x2", *view.names.targets] if setup.targets else ["x1", "x2"]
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
        # A batch has its update in the last column only.
        asked = [[name, *("-" if text == " " else "" for text in texts)] for name, *texts in asked]
    if len(table.rows) == 1:
        step_headings = [say("value_word")]
    else:
        step_headings = [f"{say('row')} {row + 1}" for row in view.setup.order]
    return Grid([say("quantity"), *step_headings], given + asked)
