"""A student's sheet as a page to answer on: as homework to hand in, or for practice with answers at once."""

from dataclasses import dataclass, field
from typing import Any

from rosenblatt.course.exercises.drawing import Sheet
from rosenblatt.course.exercises.outlines import Outline
from rosenblatt.course.marking import homework
from rosenblatt.course.marking.short_problems import short_problem
from rosenblatt.course.runs import network_run, neuron_run
from rosenblatt.course.views import answer_forms, practice
from rosenblatt.course.views.answer_forms import Form
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.problems import StudentProblem, asks_averages, longest_run
from rosenblatt.course.views.variants import view_of
from rosenblatt.display import pages
from rosenblatt.display.document import Document
from rosenblatt.wording.words import Words

_TEMPLATE = "rosenblatt.course:answer_page.html"
_SENTENCES = (
    "before_step box_not_number needs_name answers_saved answers_copied not_copied unanswered_problems "
    "all_answered confirm_clear earlier_wrong right_so_far all_solved"
)


@dataclass
class _Answering:
    """What a sheet's page shows below one problem: its input fields and, for practice, its solution."""

    form: Form = field(default_factory=list)
    worked: Document = field(default_factory=list)  # the worked answer, for practice only
    has_run: bool = False


def _form(sheet: Sheet, kind: str, outline: Outline, say: Words, key: practice.PracticeKey | None) -> Form:
    """Return the input fields for a sheet's problem of the given ``kind``.

    ``key`` is given only for a practice sheet, and is filled with the fields' right values. Homework gets a
    table as long as the longest possible run, so that its length gives nothing away.
    """
    if kind == "concepts":
        return answer_forms.concepts_form(sheet, say)
    if kind in sheet.networks:
        view = NetworkView(network_run.train(sheet.networks[kind]), say)
        form = answer_forms.network_form(kind, view)
        if key:
            key.add_network(form, view)
        return form
    table: Form = []
    if kind in sheet.runs:
        run = sheet.runs[kind] if key else longest_run(sheet.runs[kind])
        table = answer_forms.table_form(kind, view_of(run, say), asks_averages(kind, outline.kinds))
        if key:
            key.add_table(table, run)
    setups = outline.setups | {name: neuron_run.setup_of(run) for name, run in sheet.runs.items()}
    problem = short_problem(kind, setups)
    if problem is None:
        return table
    form = answer_forms.short_form(problem, view_of(neuron_run.train(problem.setup), say))
    if key:
        key.add_short(form, problem)
    if kind == "dual":  # whose Gram matrix comes first
        return form + table
    return table + form


def page(sheet: Sheet, outline: Outline, document: Document, say: Words, is_practice: bool) -> str:
    """Return the page of a student's sheet. It prints as ``document``, which is the sheet on paper."""
    key = practice.PracticeKey(say) if is_practice else None
    answering = {}
    runs = {}
    for problem in document:
        if not isinstance(problem, StudentProblem):
            continue
        kind = problem.kind
        answering[kind] = _Answering(_form(sheet, kind, outline, say, key))
        if is_practice:
            runs[kind] = practice.run_page(sheet, kind, say)
            answering[kind].worked = problem.worded.answer
            answering[kind].has_run = runs[kind] is not None
    script_data: dict[str, Any] = {
        "file": {
            "format": homework.FORMAT,
            "version": homework.VERSION,
            "sheet": sheet.number,
            "id": outline.id,
        },
        "words": {name: say(name, "{0}", "{1}") for name in _SENTENCES.split()},
    }
    if key:
        script_data.update(key=key.boxes, hints=key.hints, runs=runs)
    title = say("sheet_title", sheet.number)
    return pages.render(
        [],
        title,
        say.lang,
        _TEMPLATE,
        blanks=[say("name_line"), say("student_number")],
        sheets=[(title, say("sheet_short", sheet.number), document)],
        answering=answering,
        is_practice=is_practice,
        longest_text=homework.LONGEST_TEXT,
        given=script_data,
        say=say,
    )
