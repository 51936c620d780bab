"""``exercise`` and ``check``."""

import json
import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Unpack

from rosenblatt import limits, rule
from rosenblatt.api import keywords
from rosenblatt.api.result import Result, finish
from rosenblatt.course import exact, exercises
from rosenblatt.course.marking import classwork
from rosenblatt.course.rules.perceptron import Rule
from rosenblatt.course.runs import from_data as conventions
from rosenblatt.course.runs.neuron_setup import Typed
from rosenblatt.course.views import marks, sheets
from rosenblatt.display import pages
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.data import check_exists, only_path
from rosenblatt.formats.table import Options
from rosenblatt.formats.writers import destinations, spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.wording.words import Words

_KINDS = (*exercises.KINDS, *exercises.OTHER_RULES, *exercises.NETWORKS)
_CONVENTIONS = conventions.Conventions.__dataclass_fields__


def exercise(
    folder: str | os.PathLike,
    *,
    count: int = 1,
    kinds: str | Sequence[str] | None = None,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    random_state: int = 0,
    lang: str | None = None,
) -> list[Path]:
    """Write exercise sheets into ``folder/student``, and with answers into ``folder/teacher``."""
    rule.check_choice("--update", update, rule.Update)
    rule.check_choice("--tie", tie, rule.Tie)
    rule.check_count("--count", count)
    rule.check_count("--seed", random_state, 0)
    limits.check(count, limits.SHEETS, Message("many_sheets"))
    wanted = set((exact.items(kinds) if isinstance(kinds, str) else kinds) or exercises.KINDS)
    for kind in wanted:
        rule.check_choice("--kinds", kind, _KINDS)
    if wanted & {"order", "average"}:  # both ask about the full run's rows
        wanted.add("trace")
    chosen = [kind for kind in _KINDS if kind in wanted]
    taught = Rule(update=update, tie=tie)
    drawn = list(islice(exercises.sheets(int(random_state), taught, chosen), count))
    texts = {Path(folder, name): text for name, text in sheets.files(drawn, chosen, taught, Words(lang))}
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise Refusal("sheet_exists", file=str(path))
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        destinations.write_text(path, text)
    return list(texts)


@keywords.spelled_out
def check(
    data: Any,
    answers: Any,
    *,
    weights: Any = None,
    bias: Any = None,
    threshold: Typed | None = None,
    eta: Typed = 1,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    order: Sequence[int] | str | None = None,
    epochs: int | None = None,
    max_iter: int = 1000,
    fit_intercept: bool = True,
    zero_one: bool = False,
    min_margin: Typed = 0,
    algorithm: str = "perceptron",
    kernel: str | None = None,
    visit: Sequence[int] | str | None = None,
    layer: Sequence | str | None = None,
    activation: Sequence[str] | str | None = None,
    loss: str | None = None,
    fixed_biases: bool = False,
    decimals: int | None = None,
    targets: int | None = None,
    label: str | int | None = None,
    positive: object = None,
    ignore: keywords.Columns = (),
    output: str | os.PathLike | None = None,
    lang: str | None = None,
    verbose: bool = False,
    **options: Unpack[keywords.Reading],
) -> Result:
    """Mark a table of steps, as ``rosenblatt check`` does. The rule is given as to ``trace``.

    Given a folder of sheets and one of answers, mark them all, and write the grades to ``output``.
    """
    given = _changed({name: value for name, value in locals().items() if name in _CONVENTIONS})
    reporter = Reporter(lang, verbose)
    reading = Options(**keywords.for_reading(options))
    data = only_path(data)
    answers = only_path(answers)
    if isinstance(answers, str) and os.path.isdir(answers):
        check_exists(data)
        grades = None if output is None else Path(output)
        return _check_class(Path(data), Path(answers), given, grades, reading, reporter)
    if output is not None or (isinstance(data, str) and os.path.isdir(Path(data, "student"))):
        check_exists(answers)
        raise Refusal("needs_two_folders")
    problems = classwork.problems_of(data, given, reading, reporter.notes)
    problem, marked = classwork.mark_file(answers, problems, reading, reporter.notes)
    document = marks.document(problem, marked, reporter.say, has_flags=bool(given))
    return _result(marks.as_json(problem, marked), document, reporter)


def _changed(given: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords that are not at their defaults. They are compared as text, as the command's are."""
    return {
        name: value
        for name, value in given.items()
        if value is not None and str(value) != str(_CONVENTIONS[name].default)
    }


def _check_class(
    folder: Path, answers: Path, given: dict, output: Path | None, reading: Options, reporter: Reporter
) -> Result:
    if output is not None:
        rule.check_choice("The ending of -o", output.suffix.lower(), (".xlsx", ".csv"))
    found = classwork.Sheets(folder, given)
    paths = classwork.answer_files(answers, output)
    destinations.check_targets([output], list(map(str, paths)))
    grades = list(classwork.mark_folder(paths, answers, found, reading))
    totals = classwork.totals(grades, found)
    say = reporter.say
    if output is not None:
        spreadsheet.write(output, marks.class_columns(grades, totals, say))
    return _result(marks.class_json(grades, totals), marks.class_document(grades, totals, say), reporter)


def _result(facts: dict, document: list, reporter: Reporter) -> Result:
    reporter.show_notes(but=("text_form",))
    scores = json.loads(json.dumps(facts, default=str))
    say = reporter.say
    return finish(
        reporter, scores, document, lambda: pages.render(document, say("marks_title"), say.lang), noted=False
    )
