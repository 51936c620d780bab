"""The files of a set of exercise sheets: the teacher's with fold-out answers, and the student's without."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rosenblatt.course.exercises import outlines
from rosenblatt.course.exercises.drawing import Sheet
from rosenblatt.course.exercises.kinds import (
    MARKED_KINDS,
    OUTLINE_ENDING,
    PERCEPTRON_KINDS,
    RULE_ENDING,
    RULES_FILE,
    rule_keywords,
    title_key,
)
from rosenblatt.course.rules.adaline import AdalineRule
from rosenblatt.course.rules.perceptron import PerceptronRule
from rosenblatt.course.runs import network_run, neuron_run
from rosenblatt.course.runs.neuron_run import NeuronRun
from rosenblatt.course.views import answer_page, network_problems, problems
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.problems import BlankTable, StudentProblem, WordedProblem
from rosenblatt.course.views.variants import view_of
from rosenblatt.display import markdown, pages
from rosenblatt.display.document import Document, Foldout, Grid, Lines, Problem
from rosenblatt.formats.writers import csv_output
from rosenblatt.wording.words import Words

_TEMPLATE = "rosenblatt.course:sheets.html"
_PHONE_COLUMNS = 5  # the most that a table of answers can have, and still fit a phone
# How many ruled lines each kind of problem gets for its answer, besides any table to fill in.
_ANSWER_LINES = {
    "score": 5,
    "labels": 5,
    "update": 4,
    "order": 1,
    "average": 4,
    "separable": 7,
    "concepts": 12,
    "dual": 3,
    "forward": 2,
    "logistic": 2,
    "backprop": 5,
    "softmax": 3,
    "batch": 3,
}


def _file_stem(sheet: Sheet, kind: str = "trace") -> str:
    """Return how a problem's file names begin, as in "sheet-07-dual". The full run's are just "sheet-07"."""
    if kind == "trace":
        return f"sheet-{sheet.number:02}"
    return f"sheet-{sheet.number:02}-{kind}"


def _blank_steps(run: NeuronRun, say: Words, average: bool) -> BlankTable:
    """Return a table of steps to fill in. It is as long as any sheet's run, so as to give nothing away."""
    setup = neuron_run.setup_of(run)
    table = view_of(problems.longest_run(run), say).table(average, split=True)
    narrow = []
    if not isinstance(setup.rule, AdalineRule):  # whose scores are long decimals
        short_headings = [say("score"), say("margin"), say("prediction"), say("update")]
        narrow = [j for j, heading in enumerate(table.header) if heading in short_headings]
    given_columns = len(setup.X[0]) + 3  # the features, with the epoch, the row and the label
    return BlankTable.of(table, given_columns, narrow)


def _network_view(sheet: Sheet, kind: str, say: Words) -> NetworkView:
    """Run a sheet's problem on sigmoid units, and return the view of that run."""
    return NetworkView(network_run.train(sheet.networks[kind]), say)


def _problem_and_blanks(
    sheet: Sheet, kind: str, kinds: Sequence[str], say: Words
) -> tuple[WordedProblem, Document]:
    """Return one problem of a sheet in words, and the empty tables, if any, that are printed below it."""
    if kind in sheet.networks:
        view = _network_view(sheet, kind, say)
        return network_problems.worded(kind, view), network_problems.printed_blanks(view)
    problem = problems.worded(kind, sheet, kinds, say)
    if kind in sheet.runs:
        return problem, [_blank_steps(sheet.runs[kind], say, problems.asks_averages(kind, kinds))]
    return problem, []


def _fitted_to_phones(answer: Document) -> Document:
    """Return a worked answer in which each wide table is marked to fold on a phone, and so lose no column."""
    return [
        replace(block, wide=len(block.header) > _PHONE_COLUMNS) if isinstance(block, Grid) else block
        for block in answer
    ]


def _documents(sheet: Sheet, kinds: Sequence[str], say: Words) -> dict[str, Document]:
    """Return one sheet's two versions, under "teacher" and "student", with a problem of each kind."""
    opening: Document = []
    if any(kind in PERCEPTRON_KINDS for kind in kinds):
        view = view_of(sheet.full_run, say)
        opening = [Lines([f"η = {view.rule.eta}", *view.rule_lines()])]
    teacher = list(opening)
    student = list(opening)
    for number, kind in enumerate(kinds, 1):
        worded, blanks = _problem_and_blanks(sheet, kind, kinds, say)
        worded = worded._replace(answer=_fitted_to_phones(worded.answer))
        answer = list(worded.answer)
        if blanks:
            stem = _file_stem(sheet, kind)
            answer.append(say("to_mark", f"rosenblatt check student/{stem}-data.csv ANSWERS"))
            blanks.append(say("to_hand_in", f"{stem}-table.csv"))
        title = say("problem", number, say(title_key(kind)))
        teacher.append(Problem(title, [*worded.question, Foldout(say("answer"), answer)]))
        room = _ANSWER_LINES.get(kind, 0)
        student.append(StudentProblem(title, [*worded.question, *blanks], room, kind=kind, worded=worded))
    return {"teacher": teacher, "student": student}


def _page_files(
    folder: str,
    sheets: Sequence[Sheet],
    documents: list[Document],
    say: Words,
    kinds: Sequence[str],
    practice: bool,
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each sheet as HTML and Markdown, and then of one page with all sheets.

    ``folder`` is "teacher" or "student", and ``documents`` holds that version of each sheet. A student's own
    page takes answers, and with ``practice`` judges them.
    """
    name_lines = [say("name_line"), say("student_number")] if folder == "student" else []

    def page(title: str, entries: list[tuple[str, str, Document]]) -> str:
        return pages.render([], title, say.lang, _TEMPLATE, blanks=name_lines, sheets=entries)

    entries = []
    for sheet, document in zip(sheets, documents):
        title = say("sheet_title", sheet.number)
        entry = (title, say("sheet_short", sheet.number), document)
        entries.append(entry)
        stem = f"{folder}/{_file_stem(sheet)}"
        if folder == "student":
            outline = outlines.outline_of(sheet, kinds)
            yield f"{stem}.html", answer_page.page(sheet, outline, document, say, practice)
            yield f"{stem}-{OUTLINE_ENDING}", outlines.as_text(outline)
        else:
            yield f"{stem}.html", page(title, [entry])
        yield f"{stem}.md", markdown.render([*name_lines, *document], title)
    yield f"{folder}/all-{len(sheets)}-sheets.html", page(say("sheet_title", f"1-{len(sheets)}"), entries)


def _csv_tables(sheet: Sheet, kind: str, average: bool, say: Words) -> tuple[Grid, Grid, Grid]:
    """Return the three tables that a problem has as CSV files: its data, its blank table and its key."""
    if kind in sheet.networks:
        network = _network_view(sheet, kind, say)
        blank = network_problems.transposed_table(network, filled=False)
        key = network_problems.transposed_table(network, filled=True)
        return network_problems.data_file_table(network), blank, key
    view = view_of(sheet.runs[kind], say)
    numbered = problems.data_table(view)
    data = Grid(numbered.header[1:], [row[1:] for row in numbered.rows])
    return data, _blank_steps(view.run, say, average), view.table(average, split=True)


def _csv_text(table: Grid) -> str:
    """Return a table as CSV, after the byte order mark by which Excel knows UTF-8."""
    return "\ufeff" + csv_output.from_rows([table.header, *table.rows])


def _marking_files(
    sheet: Sheet, kinds: Sequence[str], rule: PerceptronRule, say: Words
) -> Iterator[tuple[str, str]]:
    """Yield the path and text of the files for a sheet's marked problems: data, blank, key and rule."""
    for kind in kinds:
        if kind not in MARKED_KINDS:
            continue
        stem = _file_stem(sheet, kind)
        data, blank, key = _csv_tables(sheet, kind, problems.asks_averages(kind, kinds), say)
        yield f"student/{stem}-data.csv", _csv_text(data)
        yield f"student/{stem}-table.csv", _csv_text(blank)
        yield f"teacher/{stem}-key.csv", _csv_text(key)
        sheet_keywords = sheet.keywords.get(kind, {})
        yield f"student/{stem}-{RULE_ENDING}", json.dumps(rule_keywords(kind, rule) | sheet_keywords) + "\n"
        if sheet_keywords:
            yield f"teacher/{stem}-{RULE_ENDING}", json.dumps(sheet_keywords) + "\n"


def files(
    sheets: Sequence[Sheet], kinds: Sequence[str], rule: PerceptronRule, say: Words, practice: bool
) -> Iterator[tuple[str, str]]:
    """Yield every file of a set of exercise sheets, as its path within the set's folder and its text."""
    versions = [_documents(sheet, kinds, say) for sheet in sheets]
    for folder in ("teacher", "student"):
        yield from _page_files(
            folder, sheets, [documents[folder] for documents in versions], say, kinds, practice
        )
    for sheet in sheets:
        yield from _marking_files(sheet, kinds, rule, say)
    keywords_by_kind = {kind: rule_keywords(kind, rule) for kind in kinds if kind in MARKED_KINDS}
    yield RULES_FILE, json.dumps(keywords_by_kind, indent=2) + "\n"
