"""Training on a background thread, so that the page can show progress, cancel, and be reloaded meanwhile."""

import threading
import time
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import rosenblatt
from rosenblatt.api.train import train_in_full
from rosenblatt.display.reporter import Event, Reporter
from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal
from rosenblatt.model import storage
from rosenblatt.options.commands import TrainOptions
from rosenblatt.web.app import history
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.models import main_scores, may_leak, read_model
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.problems import in_each_language
from rosenblatt.web.app.records import Trained
from rosenblatt.web.app.sheet import read_sheet
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import ON_PAGE

_report_lock = threading.Lock()  # held by work that draws a report, since Matplotlib's settings are global


@dataclass
class TrainingRun:
    """The status of one background training. Its thread writes the fields, and requests read them."""

    cancel: threading.Event = field(default_factory=threading.Event)
    started: float = field(default_factory=time.monotonic)
    progress: Event | None = None  # the latest
    error: Exception | None = None
    has_succeeded: bool = False

    @property
    def state(self) -> str:
        """The run's state as the page spells it: "running", "done", "failed" or "cancelled"."""
        if self.cancel.is_set():
            return "cancelled"
        if self.error:
            return "failed"
        return "done" if self.has_succeeded else "running"

    def record_progress(self, event: Event) -> None:
        """Keep an event from ``train`` as the run's latest progress. Other kinds of events are ignored."""
        if event.kind == "progress":
            self.progress = event


def _lines_in_upload(plan: TrainingPlan, data_path: Path, lines: Array) -> Array:
    """Return where rows stand in the uploaded file, given their ``lines`` in the file that training read."""
    if not plan.needs_copy:
        return lines
    copy = read_sheet(data_path, Options(**plan.chosen.reading.of_tidy_copy.keywords))
    return plan.copy_to_train_on.lines[np.searchsorted(copy.lines, lines)]


def _train_into(folder: Path, plan: TrainingPlan, run: TrainingRun, lang: str) -> Trained:
    """Train as ``plan`` says, write the model and its report into ``folder``, and return their record."""
    data_path = Path(plan.sheet.table.name)
    if plan.needs_copy:
        data_path = plan.write_labelled(folder, for_excel=False)
    model_path = folder / plan.model_name
    report_path = folder / plan.report_name
    reporter = Reporter(lang + ON_PAGE, verbose=False, on_event=run.record_progress, cancel=run.cancel)
    options = TrainOptions(data_path, report=report_path, **plan.keywords())
    _, outcome = train_in_full(options, reporter, keeps_lines=True)
    model = outcome.model
    # A model is passed on, so its notes must not tell where this user keeps the app's files.
    model.notes = [note.replace(str(data_path), data_path.name) for note in model.notes]
    storage.write(model, model_path)
    assert outcome.lines is not None
    history.keep_tested_rows(folder, outcome, _lines_in_upload(plan, data_path, outcome.lines))
    warnings = [note.without_folder() for note in reporter.notes if note.warning]
    return Trained(
        number=len(plan.project.record.models) + 1,
        model=plan.project.relative(model_path),
        report=plan.project.relative(report_path),
        lang=lang,
        choices=plan.choices,
        labels_given=plan.page_labels.count,
        labels_digest=plan.page_labels.digest,
        command=plan.command(),
        warnings=[in_each_language(note.in_words) for note in warnings],
        scores=main_scores(model),
        may_leak=may_leak(model),
    )


def _carry_out(plan: TrainingPlan, run: TrainingRun, lang: str) -> None:
    """Train a project, and add the new model to it unless the run is cancelled. Keep any error in ``run``."""
    project = plan.project
    try:
        with _report_lock, project.new_folder() as folder:
            trained = history.with_comparisons(project, _train_into(folder, plan, run, lang))
            with project.lock:  # so that a run is either cancelled or kept
                if run.cancel.is_set():
                    raise CancelledError
                models = [*project.record.models, trained]
                project.update(models=models, in_use=trained.number, is_training=False)
                run.has_succeeded = True
    except Exception as error:
        with project.lock, suppress(OSError):  # the project may be gone
            run.error = error
            if not run.cancel.is_set():  # else a later run may have begun
                project.update(is_training=False)


class Trainer:
    """Starts and cancels the background training of projects, and remembers each project's latest run."""

    def __init__(self) -> None:
        self.runs: dict[str, TrainingRun] = {}  # by project ID

    def start(self, project: Project, lang: str) -> None:
        """Start training a project in the background, in place of any run that is still going.

        The project keeps using its old model unless the new run succeeds.
        """
        plan = TrainingPlan.of(project)
        run = TrainingRun()
        if not plan.class_sizes:
            raise Refusal("nothing_is_labelled", name=plan.label)
        for column in plan.preview.columns:  # the labelled rows alone might hide what is wrong with it
            if column.problem:
                raise Refusal(column.problem.kind, **column.problem.values)
        with project.lock:
            self.cancel(project)
            project.update(is_training=True)
            self.runs[project.id] = run
        threading.Thread(target=_carry_out, args=[plan, run, lang], daemon=True).start()

    def cancel(self, project: Project) -> None:
        """Tell a project's training to stop, if it is running. This does not wait for its thread."""
        with project.lock:
            run = self.runs.get(project.id)
            if run and run.state == "running":
                run.cancel.set()
                project.update(is_training=False)


def adopt_uploaded_model(project: Project, path: Path, lang: str) -> Trained:
    """Check an uploaded model file, write an ``inspect`` report beside it, and return the record of both."""
    read_model(path)
    report = path.with_name(f"{path.stem}-report.html")
    with _report_lock:
        rosenblatt.inspect(path, lang=lang + ON_PAGE).save_report(report)
    command = command_line("inspect", path.name)
    return Trained(model=project.relative(path), report=project.relative(report), lang=lang, command=command)


def go_back_to(project: Project, number: int) -> None:
    """Use one of a project's models from now on, and restore the choices that it was trained with."""
    with project.lock:
        record = project.record
        if not 1 <= number <= len(record.models):
            raise Refusal("project_has_no_model")
        project.update(in_use=number, choices=record.models[number - 1].choices or record.choices)
