"""Training on a background thread, so that the page can show progress, cancel, and be reloaded meanwhile."""

import threading
import time
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import rosenblatt
from rosenblatt.api.persistence import predictor_from
from rosenblatt.display.reporter import Event
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables.text import TextColumn
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.records import Trained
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


def _train_into(folder: Path, plan: TrainingPlan, run: TrainingRun, lang: str) -> Trained:
    """Train as ``plan`` says, write the model and its report into ``folder``, and return their record."""
    if plan.page_labels.count:
        data_path = plan.write_labelled(folder, for_excel=False)
    else:
        data_path = Path(plan.sheet.table.name)
    model_path = folder / plan.model_name
    report_path = folder / plan.report_name
    estimator = rosenblatt.train(
        data_path,
        report=report_path,
        lang=lang + ON_PAGE,
        on_event=run.record_progress,
        cancel=run.cancel,
        **plan.keywords(),
    ).model
    # A model is passed on, so its notes must not tell where this user keeps the app's files.
    estimator.notes_ = [note.replace(str(data_path), data_path.name) for note in estimator.notes_]
    rosenblatt.save(estimator, model_path)
    return Trained(
        model=plan.project.relative(model_path),
        report=plan.project.relative(report_path),
        lang=lang,
        choices=plan.choices,
        labels_given=plan.page_labels.count,
        command=plan.command(),
    )


def _carry_out(plan: TrainingPlan, run: TrainingRun, lang: str) -> None:
    """Train a project, and give it the new model unless the run is cancelled. Keep any error in ``run``."""
    project = plan.project
    try:
        with _report_lock, project.new_folder() as folder:
            trained = _train_into(folder, plan, run, lang)
            with project.lock:  # so that a run is either cancelled or kept
                if run.cancel.is_set():
                    raise CancelledError
                project.update(trained=trained, ranked=None, list_choices=None)
                run.has_succeeded = True
    except Exception as error:
        run.error = error


class Trainer:
    """Starts and cancels the background training of projects, and remembers each project's latest run."""

    def __init__(self) -> None:
        self.runs: dict[str, TrainingRun] = {}  # by project ID

    def start(self, project: Project, lang: str) -> None:
        """Start training a project in the background, in place of any run that is still going.

        The project keeps its old model unless the new run succeeds.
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
            self.runs[project.id] = run
        threading.Thread(target=_carry_out, args=[plan, run, lang], daemon=True).start()

    def cancel(self, project: Project) -> None:
        """Tell a project's training to stop, if it is running. This does not wait for its thread."""
        with project.lock:
            run = self.runs.get(project.id)
            if run and run.state == "running":
                run.cancel.set()


def adopt_uploaded_model(project: Project, path: Path, lang: str) -> Trained:
    """Check an uploaded model file, write an ``inspect`` report beside it, and return the record of both."""
    _read_model(path)
    report = path.with_name(f"{path.stem}-report.html")
    with _report_lock:
        rosenblatt.inspect(path, lang=lang + ON_PAGE).save_report(report)
    command = command_line("inspect", path.name)
    return Trained(model=project.relative(path), report=project.relative(report), lang=lang, command=command)


@lru_cache(2)
def _read_model(path: Path) -> Model:
    """Return the model in a file, and refuse one that is not of a table or needs a pretrained encoder."""
    model = predictor_from(path)
    if model.layout.schema is None:
        raise Refusal("model_is_not_of_table", file=path.name)
    # Such a model names its encoder's folder, and no client may make the app open a path.
    if any(isinstance(column, TextColumn) and column.encoder for column in model.schema.columns):
        raise Refusal("model_has_encoder", file=path.name)
    return model


def trained_of(project: Project) -> tuple[Trained, Model]:
    """Return the record of a project's model, and the model itself. Refuse a project that has none."""
    trained = project.record.trained
    if trained is None:
        raise Refusal("project_has_no_model")
    return trained, _read_model(project.folder / trained.model)
