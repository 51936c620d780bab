"""Finding which problem a student's table answers, and which tab of a file holds it, and then marking it."""

from collections.abc import Sequence

from rosenblatt.course.marking import tables
from rosenblatt.course.marking.answer_files import (
    AnswerTable,
    count_known_headings,
    open_table,
    options_for_tabs,
)
from rosenblatt.course.marking.answers import read_answers
from rosenblatt.course.marking.headings import cells_under
from rosenblatt.course.marking.marks import Marks
from rosenblatt.course.marking.problems import DATA_FILE_NAME, ProblemToMark, sibling_name
from rosenblatt.course.rules.values import flattened
from rosenblatt.course.rules.zero_one import ZeroOneRule
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message, Refusal

UNUSED_TAB_FAULTS = ("no_answers", "nothing_to_mark", "no_rows")  # the student wrote no answers on the tab
# Refusals that the table which was handed out would have avoided.
_LAYOUT_FAULTS = ("nothing_to_mark", "no_table", "document_as_answers", "printed_layout", "stacked_tables")


def _likeness(problem: ProblemToMark, headings: list[str]) -> tuple[int, bool, int]:
    """Return a sort key for how well a student's headings fit a problem. A larger key is a better fit.

    Its parts are the number of recognised headings, whether there is a t column just if the problem has one,
    and minus the number of the handed-out table's cells that the student's table lacks.
    """
    names_by_heading = cells_under(headings, problem.setup)
    # Every problem's table has a y, which is the output or the label, so it is not counted as recognised.
    known = [heading for heading, names in zip(headings, names_by_heading) if names and key(heading) != "y"]
    # Adaline's headings differ from those of the rule with 0/1 labels only in lacking t, the target.
    expects_t = isinstance(problem.setup.rule, ZeroOneRule) or problem.kind in (
        "logistic",
        "backprop",
        "batch",
    )
    has_t = "t" in map(key, headings)
    handed_out = set(flattened(cells_under(problem.headings, problem.setup)))
    missing = handed_out - set(flattened(names_by_heading))
    return len(known), has_t == expects_t, -len(missing)


def mark_table(table: AnswerTable, problems: Sequence[ProblemToMark]) -> tuple[ProblemToMark, Marks]:
    """Find which of the problems a student's table answers, and return that problem with the marks."""
    likeliest = max(problems, key=lambda problem: _likeness(problem, table.headings))
    candidates = [likeliest]
    # These two kinds have the same columns, so the table answers the one under which it does better.
    twin_kinds = ("trace", "order")
    if likeliest.kind in twin_kinds:
        candidates = [problem for problem in problems if problem.kind in twin_kinds]
    marked = []
    refusals = []
    for problem in candidates:
        try:
            filled = read_answers(table, problem.setup)
            marks = tables.mark(problem.setup, filled, table.table.where, problem.asked_names)
            marked.append((problem, marks))
        except Refusal as refusal:
            refusals.append(refusal)
    if not marked:
        raise refusals[0]
    return max(marked, key=lambda pair: (pair[1].points, pair[1].credit))


def with_advice(fault: Message, problems: Sequence[ProblemToMark]) -> Message:
    """Return an error message, adding which blank table to fill in if the student's layout is at fault."""
    data_file = problems[0].data_file
    if fault.kind not in _LAYOUT_FAULTS or not data_file:
        return fault
    if all(problem.kind in (problems[0].kind, "order") for problem in problems):
        blank_table = sibling_name(data_file, "table.csv")
    else:
        blank_table = DATA_FILE_NAME.sub(r"sheet-\g<sheet>-*table.csv", data_file.name)
    return Message("fill_in_table", cause=fault, table=blank_table)


def _tab_fitness(source: object, tab: Options, problems: Sequence[ProblemToMark]) -> tuple[bool, bool, int]:
    """Return a sort key by which to pick the tab of a student's workbook that holds the answers.

    Its parts are whether the tab can be marked, whether it has any answers, and its number of known headings.
    """
    known_count = 0
    try:
        table = open_table(source, tab, Notes())
        known_count = count_known_headings(table.headings, [problem.setup for problem in problems])
        mark_table(table, problems)
    except Refusal as refusal:
        return False, refusal.message.kind not in UNUSED_TAB_FAULTS, known_count
    return True, True, known_count


def mark_file(
    source: object, problems: Sequence[ProblemToMark], options: Options, notes: Notes
) -> tuple[ProblemToMark, Marks]:
    """Mark the one table in a student's file that best answers one of the problems. Return that one too."""
    tabs = options_for_tabs(source, options, [problem.setup for problem in problems])
    best_tab = tabs[0]
    if len(tabs) > 1:
        best_tab = max(tabs, key=lambda tab: _tab_fitness(source, tab, problems))
    try:
        return mark_table(open_table(source, best_tab, notes), problems)
    except Refusal as refusal:
        raise Refusal(with_advice(refusal.message, problems)) from None
