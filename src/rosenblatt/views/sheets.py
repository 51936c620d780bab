"""Exercise sheets: the teacher's with fold-out answers, and the student's without."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rosenblatt.formats import csv_output
from rosenblatt.lessons.exercises import MOST_EPOCHS, Sheet
from rosenblatt.lessons.tracing import Setup, run, setup_of
from rosenblatt.views import markdown, pages
from rosenblatt.views.document import Document, Foldout, Grid, Lines, Title
from rosenblatt.views.numbers import Numbers
from rosenblatt.views.traces import TraceView
from rosenblatt.views.words import Words

_show = Numbers()


def _rows(setup: Setup, say: Words, label: str | None = "y") -> Grid:
    labels = [[f"{y:+}" if label == "y" else str(max(y, 0))] * bool(label) for y in setup.y]
    rows = [[str(n), *map(_show, x), *y] for n, (x, y) in enumerate(zip(setup.X, labels), 1)]
    return Grid([say("row"), "x1", "x2", *filter(None, [label])], rows, ())


def _blank(sheet: Sheet, say: Words, average: bool) -> Grid:
    """Always of the longest run's length, so that it does not give away the number of epochs."""
    full = TraceView(run(replace(setup_of(sheet.main), epochs=MOST_EPOCHS)), say).table(average, split=True)
    return Grid(full.header, [[*row[:5], *[""] * (len(row) - 5)] for row in full.rows], ())


def _problem(kind: str, sheet: Sheet, say: Words) -> tuple[Document, Document]:
    """A question and its worked answer."""
    main = TraceView(sheet.main, say)
    if kind == "score":
        view = TraceView(sheet.scored, say)
        ask = say("ask_score", _show(view.setup.weights), view.setup.bias)
        return [ask, _rows(view.setup, say, None)], [view.scores(labelled=False), view.boundary()]
    if kind == "labels":
        view = TraceView(sheet.threshold, say)
        setup = view.setup
        wrong = [
            str(n) for n, (s, y) in enumerate(zip(view.done.scores, setup.y), 1) if setup.rule.predict(s) != y
        ]
        answer = say("answer_labels", setup.bias, ", ".join(wrong) or say("none"))
        return [say("ask_labels", _show(setup.weights), -setup.bias), _rows(setup, say, "t")], [
            answer,
            view.scores(),
        ]
    if kind == "update":
        view = TraceView(sheet.single, say)
        setup = view.setup
        ask = say("ask_update", _show(setup.weights), setup.bias, _show(setup.X[0]), f"{setup.y[0]:+}")
        return [ask], [Lines(view.explanation(0)[1:])]
    if kind == "trace":
        return [say("ask_trace"), _rows(main.setup, say)], [main.table(), main.ending()]
    if kind == "order":
        view = TraceView(sheet.reordered, say)
        ask = say("ask_order", ", ".join(str(row + 1) for row in view.setup.order))
        return [ask], [view.table(), view.ending(), say("answer_order")]
    if kind == "average":
        return [say("ask_average")], main.average()
    if kind == "separable":
        ask_about = [say("ask_separable"), _rows(sheet.points, say)]
        if done := sheet.separator:
            return ask_about, [
                say("answer_separable", _show(done.weights), done.bias),
                TraceView(done, say).scores(),
            ]
        return ask_about, [
            say("answer_inseparable", _show([sum(column) / 4 for column in zip(*sheet.points.X)]))
        ]
    asked, answered = (
        [f"({a}) {say(f'{part}_{name}')}" for a, name in zip("abcd", sheet.concepts)]
        for part in ("ask", "answer")
    )
    return asked, answered


def files(sheet: Sheet, kinds: Sequence[str], say: Words) -> Iterator[tuple[str, str]]:
    """Each file's path within the folder, and its text."""
    main, title = TraceView(sheet.main, say), say("sheet_title", sheet.number)
    stem, check_flags = f"sheet-{sheet.number:02}", ""
    if main.setup.rule.update == "error":
        check_flags += " --update error"
    if main.setup.rule.tie == "negative":
        check_flags += " --tie negative"
    rule = Lines([f"η = {main.setup.rule.eta}", *main.rule_lines()])
    teacher: Document = [rule]
    student: Document = [say("name_line"), rule]
    blank = _blank(sheet, say, "average" in kinds)
    for n, kind in enumerate(kinds, 1):
        ask, answer = _problem(kind, sheet, say)
        heading = Title(say("problem", n, say(f"title_{kind}")))
        if kind == "trace":
            answer.append(
                say(
                    "to_mark",
                    f"rosenblatt check student/{stem}-data.csv student/{stem}-table.csv{check_flags}",
                )
            )
        teacher += [heading, *ask, Foldout(say("answer"), answer)]
        student += [heading, *ask, *[_blank(sheet, say, False)] * (kind == "trace")]
    for folder, document in (("teacher", teacher), ("student", student)):
        yield f"{folder}/{stem}.html", pages.render(document, title, say.lang)
        yield f"{folder}/{stem}.md", markdown.render(document, title)
    if "trace" in kinds:
        data = Grid(["x1", "x2", "y"], [row[1:] for row in _rows(main.setup, say).rows])
        key = main.table("average" in kinds, split=True)
        for name, grid in (
            (f"student/{stem}-data", data),
            (f"student/{stem}-table", blank),
            (f"teacher/{stem}-key", key),
        ):
            yield f"{name}.csv", "\ufeff" + csv_output.from_rows([grid.header, *grid.rows])
