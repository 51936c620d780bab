"""The exercises on sigmoid units in words: a forward pass, a logistic step and a step of backpropagation."""

from rosenblatt.course.runs import worktable
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.problems import Blank
from rosenblatt.display.document import Document, Grid, Lines

_NOT_ASKED = "loss after"  # it would take a second forward pass


def worded(kind: str, view: NetworkView) -> tuple[Document, Document]:
    """Return the question, and its worked answer."""
    setup = view.setup
    say = view.say
    show = view.show
    rules = Lines(view.rule_lines())
    rounding = say("rounding_rule", setup.decimals)
    weights = Lines(view.held(setup.layers))
    if kind == "forward":
        steps: Document = []
        for n in range(len(setup.X)):
            lines = [line for stage in view.working(n).stages() for line in stage.lines]
            steps += [view.step_line(n), Lines(lines)]
        return [say("ask_forward", *map(show, setup.X)), weights, rules, rounding], [view.table(), *steps]
    ask = say(f"ask_{kind}_step", show(setup.X[0]), show(setup.targets[0][0]), show(setup.rule.eta))
    if kind == "logistic":
        return [ask, weights, rules, rounding], view.explanation(0)
    # With every sum and update written out, the answer would not fit on its page.
    deltas = [line for stage in view.working(0).stages() if stage.kind == "backward" for line in stage.lines]
    loss = say("loss_is", show(view.run.steps[0].loss or 0))
    return [ask, weights, rules, rounding], [view.units(0), loss, Lines(deltas), view.changes(0)]


def blanks(view: NetworkView) -> Document:
    """Return the tables that a student fills in on paper."""
    if not view.setup.epochs:
        return [Blank.of(view.table(), given=1 + len(view.setup.X[0]))]
    units = view.units(0)
    changes = view.changes(0)
    loss = Blank([view.say("loss_word")], [[""]], ())
    return [Blank.of(units, given=1), loss, Blank.of(changes, given=2)]


def upright(view: NetworkView, filled: bool) -> Grid:
    """Return the table to hand in as a file: a line for each number, and a column for each step."""
    table = view.table()
    say = view.say
    names = worktable.cell_names(view.setup)
    given = len(table.header) - len(names)
    lines = [list(line) for line in zip(table.header, *table.rows)]
    facts = [line for line in lines[:given] if line[0] not in (say("epoch"), say("row"))]
    asked = [line for name, line in zip(names, lines[given:]) if name != _NOT_ASKED]
    if not filled:
        asked = [[line[0], *[""] * len(table.rows)] for line in asked]
    steps = [say("value_word")] if len(table.rows) == 1 else [f"{say('row')} {row[0]}" for row in table.rows]
    return Grid([say("quantity"), *steps], facts + asked)
