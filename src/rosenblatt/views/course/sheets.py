"""Exercise sheets: the teacher's with fold-out answers, and the student's without."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rosenblatt.formats.writers import csv_output
from rosenblatt.lessons import exercises
from rosenblatt.lessons.classwork import RULES_FILE
from rosenblatt.lessons.exercises import MOST_EPOCHS, Sheet
from rosenblatt.lessons.rule import Rule
from rosenblatt.lessons.tracing import Run, setup_of, train
from rosenblatt.views.course import problems
from rosenblatt.views.course.variants import view_of
from rosenblatt.views.render import markdown, pages
from rosenblatt.views.render.document import Document, Foldout, Grid, Lines, Problem
from rosenblatt.wording.words import Words

_FOLDERS = ("teacher", "student")


def _stem(sheet: Sheet, kind: str = "trace") -> str:
    return f"sheet-{sheet.number:02}" if kind == "trace" else f"sheet-{sheet.number:02}-{kind}"


def _blank(run: Run, say: Words, average: bool = False) -> Grid:
    """Return a table to fill in. It is as long as any sheet's run, so as not to give away the epochs."""
    setup = setup_of(run)
    full = view_of(train(replace(setup, epochs=setup.epochs or MOST_EPOCHS)), say).table(average, split=True)
    given = len(("epoch", "row", *setup.X[0], "y"))
    return Grid(full.header, [[*row[:given], *[""] * (len(row) - given)] for row in full.rows], ())


def _documents(sheet: Sheet, kinds: Sequence[str], say: Words) -> dict[str, Document]:
    main = view_of(sheet.main, say)
    rule = Lines([f"η = {main.rule.eta}", *main.rule_lines()])
    opening: Document = [rule] if set(kinds) - set(exercises.OTHER_RULES) else []
    teacher, student = list(opening), list(opening)
    for n, kind in enumerate(kinds, 1):
        ask, answer = problems.worded(kind, sheet, kinds, say)
        title, tables = say("problem", n, say(f"title_{kind.replace('-', '_')}")), []
        if kind in sheet.runs:
            answer.append(say("to_mark", f"rosenblatt check student/{_stem(sheet, kind)}-data.csv ANSWERS"))
        average = kind == "trace" and "average" in kinds
        if kind in sheet.runs or kind == "order":
            tables = [_blank(sheet.reordered if kind == "order" else sheet.runs[kind], say, average)]
        teacher.append(Problem(title, [*ask, Foldout(say("answer"), answer)]))
        student.append(Problem(title, [*ask, *tables], problems.ROOM.get(kind, 0)))
    return {"teacher": teacher, "student": student}


def _tables(sheet: Sheet, kinds: Sequence[str], say: Words) -> Iterator[tuple[str, str]]:
    for kind in filter(sheet.runs.__contains__, kinds):
        view, stem = view_of(sheet.runs[kind], say), _stem(sheet, kind)
        average, rows = kind == "trace" and "average" in kinds, problems.rows_of(view)
        for name, grid in (
            (f"student/{stem}-data", Grid(rows.header[1:], [row[1:] for row in rows.rows])),
            (f"student/{stem}-table", _blank(view.run, say, average)),
            (f"teacher/{stem}-key", view.table(average, split=True)),
        ):
            yield f"{name}.csv", "\ufeff" + csv_output.from_rows([grid.header, *grid.rows])


def files(sheets: Sequence[Sheet], kinds: Sequence[str], rule: Rule, say: Words) -> Iterator[tuple[str, str]]:
    """Yield each file's path within the folder, and its text."""
    titles = [say("sheet_title", sheet.number) for sheet in sheets]
    documents = [_documents(sheet, kinds, say) for sheet in sheets]
    for folder in _FOLDERS:
        blanks = [say("name_line"), say("student_number")] if folder == "student" else []
        titled = [(title, versions[folder]) for title, versions in zip(titles, documents)]
        page = partial(pages.render, [], lang=say.lang, template="sheets.html", blanks=blanks)
        for sheet, (title, document) in zip(sheets, titled):
            yield f"{folder}/{_stem(sheet)}.html", page(title, sheets=[(title, document)])
            yield f"{folder}/{_stem(sheet)}.md", markdown.render([*blanks, *document], title)
        title = say("sheet_title", f"1-{len(sheets)}")
        yield f"{folder}/all-{len(sheets)}-sheets.html", page(title, sheets=titled)
    for sheet in sheets:
        yield from _tables(sheet, kinds, say)
    rules = {kind: exercises.keywords(kind, rule) for kind in ("trace", *exercises.OTHER_RULES)}
    yield RULES_FILE, json.dumps(rules, indent=2) + "\n"
