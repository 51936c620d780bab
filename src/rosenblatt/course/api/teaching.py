"""``exercise`` and ``check``."""

import json
import os
from itertools import islice
from pathlib import Path

from rosenblatt import limits, rule
from rosenblatt.api.result import Result, finish
from rosenblatt.course.api.options import CheckOptions, ExerciseOptions
from rosenblatt.course.exercises import drawing
from rosenblatt.course.exercises.kinds import chosen_kinds
from rosenblatt.course.marking import classwork, homework, matching
from rosenblatt.course.marking.problems import ExerciseSet, problems_on
from rosenblatt.course.rules.perceptron import PerceptronRule
from rosenblatt.course.views import grades as grades_view
from rosenblatt.course.views import homework as homework_view
from rosenblatt.course.views import marks as marks_view
from rosenblatt.course.views import sheets as sheets_view
from rosenblatt.display import pages
from rosenblatt.display.document import Document
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.data import check_exists, only_path
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.options.declaring import takes
from rosenblatt.wording.words import Words


def _write_unless_different(texts: dict[Path, str]) -> None:
    """Write each text to its path. If any of the files exists with other content, refuse and write none."""
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise Refusal("sheet_exists", file=str(path))
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        destinations.write_text(path, text)


@takes(ExerciseOptions)
def exercise(options: ExerciseOptions) -> list[Path]:
    """Write exercise sheets into ``folder/student``, and the same with answers into ``folder/teacher``.

    Each sheet comes as HTML and Markdown, with the data, blank tables and rules that ``check`` reads. A
    student's page takes the answers, and saves them as one file to hand in. A file that exists with other
    content is never overwritten.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    list of Path
        Every file that was written.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     paths = exercise(folder, count=2, kinds=["update"])
    >>> [path.name for path in paths if path.match("student/*.html")]
    ['sheet-01.html', 'sheet-02.html', 'all-2-sheets.html']
    """
    rule.check_choice("--update", options.update, rule.Update)
    rule.check_choice("--tie", options.tie, rule.Tie)
    rule.check_count("--count", options.count)
    rule.check_count("--seed", options.random_state, 0)
    rule.check_flag("practice", options.practice)
    limits.check(options.count, limits.SHEETS, Message("many_sheets"))
    kinds = chosen_kinds(options.kinds)
    course_rule = PerceptronRule(update=options.update, tie=options.tie)
    sheets = list(islice(drawing.sheets(int(options.random_state), course_rule, kinds), options.count))
    files = sheets_view.files(sheets, kinds, course_rule, Words(options.lang), options.practice)
    texts = {Path(options.folder, name): text for name, text in files}
    _write_unless_different(texts)
    return list(texts)


@takes(CheckOptions)
def check(options: CheckOptions) -> Result:
    """Mark a student's homework or table of steps, or a whole class's, as ``rosenblatt check`` does.

    A cell earns a point if it is right, or if it follows from the student's own earlier cells.

    A sheet that ``exercise`` wrote brings its own rule. For any other problem, give the rule as to ``trace``.
    Here a list may also be the command's text, as in ``order="4,3,2,1"``, which counts the rows from 1.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Result
        It prints the marks in words. For one table, its ``scores`` have ``correct``, ``points``, ``total``,
        the ``wrong`` cells and the ``slips`` that explain them. For homework, they have such an entry for
        each of its ``problems``. For a class, they have those entries in ``students``, each student's
        ``totals``, and the counts of ``slips``. Both have the answers in free text as ``texts``.

    Examples
    --------
    This student slips in w2 of the second step, and goes on correctly from there:

    >>> table = {"score": [0, 1, 1, -7], "w1": [1, -1, -1, -1], "w2": [2, 4, 4, 4], "b": [1, 0, 0, 0]}
    >>> scores = check("worksheet", table, epochs=1).scores
    >>> scores["points"], scores["cells"], scores["first_wrong"]["column"]
    (15, 16, 'w2')
    """
    reporter = Reporter(options.lang, options.verbose)
    reading = Options.given_in(options)
    data = only_path(options.data)
    answers = only_path(options.answers)
    if isinstance(answers, str) and os.path.isdir(answers):
        check_exists(data)
        return _check_class(Path(data), Path(answers), options, reading, reporter)
    if homework.is_homework(answers):
        return _check_homework(data, Path(answers), options, reporter)
    is_exercise_set = isinstance(data, str) and os.path.isdir(Path(data, "student"))
    if is_exercise_set or options.output is not None:
        check_exists(answers)
        raise Refusal("needs_two_folders")
    overrides = options.changed()
    problems = problems_on(data, overrides, reading, reporter.notes)
    problem, marks = matching.mark_file(answers, problems, reading, reporter.notes)
    document = marks_view.document(problem, marks, reporter.say, has_flags=bool(overrides))
    return _result(marks_view.as_json(problem, marks), document, reporter)


def _grades_path(options: CheckOptions) -> Path | None:
    """Return the path to which the grades are to be written, if any. Refuse one that is no spreadsheet's."""
    if options.output is None:
        return None
    output = Path(options.output)
    rule.check_choice("The ending of -o", output.suffix.lower(), (".xlsx", ".csv"))
    return output


def _check_homework(data: object, path: Path, options: CheckOptions, reporter: Reporter) -> Result:
    """Mark the file that a sheet's page saved. ``data`` is the folder of its set, or any file in that."""
    if not isinstance(data, str) or not os.path.exists(data):
        raise Refusal("homework_needs_set", file=path.name)
    output = _grades_path(options)
    destinations.check_targets([output], [str(path)])
    sheets = ExerciseSet(Path(data) if os.path.isdir(data) else Path(data).parent, options.changed())
    grades = classwork.grade_homework(path, path.name, sheets)
    if output is not None:
        totals = classwork.totals(grades, sheets)
        spreadsheet.write(output, grades_view.spreadsheet_parts(grades, totals, reporter.say))
    return _result(
        homework_view.as_json(grades, reporter.say), homework_view.document(grades, reporter.say), reporter
    )


def _check_class(
    sheet_folder: Path, answer_folder: Path, options: CheckOptions, reading: Options, reporter: Reporter
) -> Result:
    """Mark every file in ``answer_folder`` against its sheet, and write the grades if an output is named."""
    output = _grades_path(options)
    sheets = ExerciseSet(sheet_folder, options.changed())
    paths = classwork.answer_files(answer_folder, output)
    destinations.check_targets([output], list(map(str, paths)))
    grades = list(classwork.mark_folder(paths, answer_folder, sheets, reading))
    totals = classwork.totals(grades, sheets)
    if output is not None:
        spreadsheet.write(output, grades_view.spreadsheet_parts(grades, totals, reporter.say))
    document = grades_view.document(grades, totals, reporter.say)
    return _result(grades_view.as_json(grades, totals, reporter.say), document, reporter)


def _result(facts: dict, document: Document, reporter: Reporter) -> Result:
    """Return what ``check`` gives its caller, from the marks as JSON data and as a document."""
    reporter.show_notes(but=("text_form",))
    scores = json.loads(json.dumps(facts, default=str))  # fractions and labels become text

    def page() -> str:
        return pages.render(document, reporter.say("marks_title"), reporter.say.lang)

    return finish(reporter, scores, document, page, noted=False)
