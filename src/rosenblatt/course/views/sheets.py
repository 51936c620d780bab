"""Exercise sheets: the teacher's with fold-out answers, and the student's without."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from rosenblatt.course import exercises
from rosenblatt.course.exercises import MOST_EPOCHS, Sheet
from rosenblatt.course.marking.classwork import RULE_ENDING, RULES_FILE
from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.perceptron import Rule
from rosenblatt.course.runs import network_run
from rosenblatt.course.runs.neuron_run import Run, setup_of, train
from rosenblatt.course.views import network_problems, problems
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.problems import Blank
from rosenblatt.course.views.variants import view_of
from rosenblatt.display import markdown, pages
from rosenblatt.display.document import Document, Foldout, Grid, Lines, Problem
from rosenblatt.formats.writers import csv_output
from rosenblatt.wording.words import Words

_FOLDERS = ("teacher", "student")


def _stem(sheet: Sheet, kind: str = "trace") -> str:
    return f"sheet-{sheet.number:02}" if kind == "trace" else f"sheet-{sheet.number:02}-{kind}"


def _blank(run: Run, say: Words, average: bool) -> Blank:
    """Return a table to fill in. It is as long as any sheet's run, so as not to give away the epochs."""
    setup = setup_of(run)
    full = view_of(train(replace(setup, epochs=setup.epochs or MOST_EPOCHS)), say).table(average, split=True)
    short = (
        [] if isinstance(setup.rule, Adaline) else list(map(say, ("score", "margin", "prediction", "update")))
    )
    narrow = [j for j, heading in enumerate(full.header) if heading in short]
    return Blank.of(full, len(("epoch", "row", *setup.X[0], "y")), narrow)


def _network(sheet: Sheet, kind: str, say: Words) -> NetworkView:
    return NetworkView(network_run.train(sheet.networks[kind]), say)


def _documents(sheet: Sheet, kinds: Sequence[str], say: Words) -> dict[str, Document]:
    main = view_of(sheet.main, say)
    rule = Lines([f"η = {main.rule.eta}", *main.rule_lines()])
    opening: Document = [rule] if set(kinds) & set(exercises.KINDS) else []
    teacher = list(opening)
    student = list(opening)
    for n, kind in enumerate(kinds, 1):
        if kind in sheet.networks:
            view = _network(sheet, kind, say)
            (ask, answer) = network_problems.worded(kind, view)
            tables = network_problems.blanks(view)
        else:
            ask, answer = problems.worded(kind, sheet, kinds, say)
            average = kind == "trace" and "average" in kinds
            tables = [_blank(sheet.runs[kind], say, average)] if kind in sheet.runs else []
        if tables:
            answer.append(say("to_mark", f"rosenblatt check student/{_stem(sheet, kind)}-data.csv ANSWERS"))
            tables.append(say("to_hand_in", f"{_stem(sheet, kind)}-table.csv"))
        title = say("problem", n, say(f"title_{kind.replace('-', '_')}"))
        teacher.append(Problem(title, [*ask, Foldout(say("answer"), answer)]))
        student.append(Problem(title, [*ask, *tables], problems.ROOM.get(kind, 0)))
    return {"teacher": teacher, "student": student}


def _grids(sheet: Sheet, kind: str, average: bool, say: Words) -> tuple[Grid, Grid, Grid]:
    """Return a problem's data, its blank table and its key."""
    if kind in sheet.networks:
        network = _network(sheet, kind, say)
        setup = network.setup
        rows = []
        for n, x in enumerate(setup.X):
            rows.append(list(map(network.show, (*x, *(setup.targets[n] if setup.targets else ())))))
        data = Grid(["x1", "x2", "t"][: len(rows[0])], rows)
        return data, network_problems.upright(network, False), network_problems.upright(network, True)
    view = view_of(sheet.runs[kind], say)
    numbered = problems.rows_of(view)
    data = Grid(numbered.header[1:], [row[1:] for row in numbered.rows])
    return data, _blank(view.run, say, average), view.table(average, split=True)


def _tables(sheet: Sheet, kinds: Sequence[str], rule: Rule, say: Words) -> Iterator[tuple[str, str]]:
    for kind in (kind for kind in kinds if kind in sheet.runs or kind in sheet.networks):
        stem = _stem(sheet, kind)
        grids = _grids(sheet, kind, kind == "trace" and "average" in kinds, say)
        for name, grid in zip(
            (f"student/{stem}-data", f"student/{stem}-table", f"teacher/{stem}-key"), grids
        ):
            yield f"{name}.csv", "\ufeff" + csv_output.from_rows([grid.header, *grid.rows])
        whole_rule = exercises.keywords(kind, rule) | sheet.keywords.get(kind, {})
        yield f"student/{stem}-{RULE_ENDING}", json.dumps(whole_rule) + "\n"
        if kind in sheet.keywords:
            yield f"teacher/{stem}-{RULE_ENDING}", json.dumps(sheet.keywords[kind]) + "\n"


def files(sheets: Sequence[Sheet], kinds: Sequence[str], rule: Rule, say: Words) -> Iterator[tuple[str, str]]:
    """Yield each file's path within the folder, and its text."""
    titles = [say("sheet_title", sheet.number) for sheet in sheets]
    documents = [_documents(sheet, kinds, say) for sheet in sheets]
    for folder in _FOLDERS:
        blanks = [say("name_line"), say("student_number")] if folder == "student" else []
        numbers = [say("sheet_short", sheet.number) for sheet in sheets]
        titled = list(zip(titles, numbers, (versions[folder] for versions in documents)))
        page = partial(
            pages.render, [], lang=say.lang, template="rosenblatt.course:sheets.html", blanks=blanks
        )
        for sheet, (title, number, document) in zip(sheets, titled):
            yield f"{folder}/{_stem(sheet)}.html", page(title, sheets=[(title, number, document)])
            yield f"{folder}/{_stem(sheet)}.md", markdown.render([*blanks, *document], title)
        title = say("sheet_title", f"1-{len(sheets)}")
        yield f"{folder}/all-{len(sheets)}-sheets.html", page(title, sheets=titled)
    for sheet in sheets:
        yield from _tables(sheet, kinds, rule, say)
    marked = ("trace", "order", *exercises.OTHER_RULES, *exercises.NETWORKS)
    rules = {kind: exercises.keywords(kind, rule) for kind in marked}
    yield RULES_FILE, json.dumps(rules, indent=2) + "\n"
