"""The marks of one student's table, in words and as JSON. ``grades`` shows a whole class's."""

from dataclasses import asdict, replace
from fractions import Fraction
from typing import Any, cast

from rosenblatt.course.marking.marks import Marks, WrongCell
from rosenblatt.course.marking.problems import ProblemToMark
from rosenblatt.course.runs import network_run, neuron_run
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.course.views.answer_forms import short_choices, short_place
from rosenblatt.course.views.networks import NetworkView, network_cell_heading
from rosenblatt.course.views.numbers import NumberFormat
from rosenblatt.course.views.traces import cell_heading
from rosenblatt.course.views.variants import view_of
from rosenblatt.display.document import Document, Grid, Lines
from rosenblatt.wording.words import Words

_LISTED_MISTAKES = 20  # in the text. JSON has them all
_COUNTS = ("cells", "right", "following", "credit", "points", "total")


def _rule_source(problem: ProblemToMark) -> str:
    """Return where a problem's rule came from: "sheet", "flags", or "not_found" for a sheet without one."""
    if problem.rule_folder:
        return "sheet"
    if problem.data_file:
        return "not_found"
    return "flags"


def as_json(problem: ProblemToMark, marks: Marks) -> dict[str, Any]:
    """Return the marks of one table as the data that ``check --json`` prints."""
    wrong_cells = [asdict(cell) for cell in marks.wrong]
    return {
        "correct": marks.is_perfect,
        **{name: getattr(marks, name) for name in _COUNTS},
        "first_wrong": next(iter(wrong_cells), None),
        "wrong": wrong_cells,
        "missing_steps": marks.missing_steps,
        "skipped_steps": marks.skipped_steps,
        "slips": marks.slips,
        "rule_from": _rule_source(problem),
    }


def _heading(cell_name: str, say: Words, setup: AnySetup) -> str:
    """Return the heading under which a cell stands in the table of the setup's run."""
    if isinstance(setup, NetworkSetup):
        return network_cell_heading(cell_name, say, setup)
    return cell_heading(cell_name, say)


def _value_text(value: object, say: Words, show: NumberFormat) -> str:
    """Write a cell's value for the reader of marks: "blank", "update" or "keep", a number, or its text."""
    if value is None:
        return say("blank")
    if isinstance(value, bool):
        return say("update") if value else say("keep")
    if isinstance(value, Fraction | int | float):
        return show(value)
    return str(value)


def describe_cell(cell: WrongCell, say: Words, setup: AnySetup) -> list[str]:
    """Return six texts on a wrong cell: its line, epoch, row and column, what it says, and the true value."""
    show = NumberFormat.of(setup)
    written = cell.typed
    if not written or written == "-":  # a dash repeats the step before, so show the value that it stands for
        written = _value_text(cell.given, say, show)
    place = [str(cell.line), str(cell.epoch), str(cell.row), _heading(cell.column, say, setup)]
    return [*place, written, _value_text(cell.expected, say, show)]


def wrong_cell_text(cell: WrongCell, say: Words, problem: ProblemToMark) -> str:
    """Return a sentence on a wrong cell of any problem: where it is, what it says, and what is right."""
    if not problem.short:
        return say("wrong_cell", *describe_cell(cell, say, problem.setup))
    choices = short_choices(cell.column, say)
    written = choices.get(str(cell.given)) or cell.typed or say("blank")
    expected = choices.get(str(cell.expected)) or NumberFormat()(cast(Any, cell.expected))
    sentence = "wrong_line" if cell.column == "line" else "wrong_value"
    return say(sentence, short_place(cell.column, say), written, expected)


def remarks(marks: Marks, say: Words) -> list[str]:
    """Return a sentence for each fault of a table as a whole: little work, missing steps, few decimals."""
    counts = {
        marks.unearned_because: marks.unearned,
        "skipped_steps": marks.skipped_steps,
        "unfinished": marks.missing_steps,
        "too_few_decimals": marks.too_few_decimals,
    }
    return [say(sentence, count) for sentence, count in counts.items() if count]


def _verdict_section(marks: Marks, say: Words, setup: AnySetup) -> Document:
    """Return a table's marks in words: its first wrong cell, points and slips, and a list of its mistakes."""
    if marks.is_perfect:
        return [Lines([say("all_right", marks.cells)])]
    lines = []
    if marks.wrong:
        lines.append(say("first_wrong", *describe_cell(marks.wrong[0], say, setup)))
    blank_count = marks.cells - marks.points - marks.mistaken - marks.unearned
    lines.append(say("tally", marks.right, marks.following, marks.mistaken, blank_count))
    lines.append(say("points_of", marks.points, marks.total))
    if marks.absent:
        headings = [_heading(name, say, setup) for name in marks.absent]
        lines.append(say("columns_left_out", headings, marks.points, marks.cells))
    lines += remarks(marks, say)
    # The remarks have already told of too few decimals.
    lines += [say("slip", say(f"slip_{slip}")) for slip in marks.slips if slip != "decimals"]
    mistakes = [cell for cell in marks.wrong if cell.given is not None and not cell.follows]
    if len(mistakes) < 2:
        return [Lines(lines)]
    header = list(map(say, ("line", "epoch", "row", "cell", "given", "expected")))
    table = [describe_cell(cell, say, setup) for cell in mistakes[:_LISTED_MISTAKES]]
    return [Lines(lines), Grid(header, table, left=(3,))]


def _rule_section(problem: ProblemToMark, say: Words, has_flags: bool) -> Document:
    """Return the lines that say which rule marked a table, and where that rule came from."""
    setup = problem.setup
    lines = []
    if setup.epochs != 0:
        lines.append(f"η = {NumberFormat.of(setup)(setup.rule.eta)}")
    if isinstance(setup, NetworkSetup):
        lines += NetworkView(network_run.train(setup), say).rule_lines()
    else:
        lines += view_of(neuron_run.train(replace(setup, epochs=0)), say).rule_lines()
    source = _rule_source(problem)
    if source == "sheet" and has_flags:
        source = "sheet_and_flags"
    return [say(f"marked_by_{source}"), Lines(lines)]


def document(problem: ProblemToMark, marks: Marks, say: Words, has_flags: bool) -> Document:
    """Return what ``check`` prints for one table. ``has_flags`` says whether the user changed the rule."""
    return [*_verdict_section(marks, say, problem.setup), *_rule_section(problem, say, has_flags)]
