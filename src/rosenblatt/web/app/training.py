"""Training in the background, so that the page can show progress, cancel, and be reloaded meanwhile."""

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
from rosenblatt.web.app.plan import Plan
from rosenblatt.web.app.records import Trained
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import ON_PAGE

_one_at_a_time = threading.Lock()  # Matplotlib's settings belong to the whole process


@dataclass
class Run:
    """One training. Its thread writes the fields, and requests read them."""

    cancel: threading.Event = field(default_factory=threading.Event)
    started: float = field(default_factory=time.monotonic)
    progress: Event | None = None
    error: Exception | None = None
    has_ended: bool = False

    @property
    def state(self) -> str:
        if self.cancel.is_set():
            return "cancelled"
        return "failed" if self.error else "done" if self.has_ended else "running"

    def hear(self, event: Event) -> None:
        if event.kind == "progress":
            self.progress = event


def _train(plan: Plan, run: Run, lang: str) -> None:
    project = plan.project
    keywords = plan.keywords()
    with _one_at_a_time, project.new_folder() as folder:
        data = (
            plan.write_labelled(folder, for_excel=False) if plan.given.count else Path(plan.sheet.table.name)
        )
        model = folder / plan.model_name
        report = folder / plan.report_name
        result = rosenblatt.train(
            data,
            report=report,
            lang=lang + ON_PAGE,
            on_event=run.hear,
            cancel=run.cancel,
            **keywords,
        )
        # A model is passed on, so its notes must not tell where this user keeps the page's files.
        result.model.notes_ = [note.replace(str(data), data.name) for note in result.model.notes_]
        rosenblatt.save(result.model, model)
        trained = Trained(
            model=project.relative(model),
            report=project.relative(report),
            lang=lang,
            choices=plan.choices,
            labels_given=plan.given.count,
            command=plan.command(),
        )
        with project.lock:  # so that a run is either cancelled or kept
            if run.cancel.is_set():
                raise CancelledError
            project.update(trained=trained, ranked=None, list_choices=None)
            run.has_ended = True


class Trainer:
    def __init__(self) -> None:
        self.runs: dict[str, Run] = {}  # each project's latest

    def start(self, project: Project, lang: str) -> None:
        """Begin to train. The project keeps its old model unless the run succeeds."""
        plan = Plan.of(project)
        run = Run()
        if not plan.class_sizes:
            raise Refusal("nothing_is_labelled", name=plan.label)
        for column in plan.columns.columns:  # the labelled rows alone might hide what is wrong with it
            if column.problem:
                raise Refusal(column.problem.kind, **column.problem.values)

        def work() -> None:
            try:
                _train(plan, run, lang)
            except Exception as error:
                run.error = error

        with project.lock:
            self.cancel(project)
            self.runs[project.id] = run
        threading.Thread(target=work, daemon=True).start()

    def cancel(self, project: Project) -> None:
        with project.lock:
            if (run := self.runs.get(project.id)) and run.state == "running":
                run.cancel.set()


def describe_saved(project: Project, path: Path, lang: str) -> Trained:
    """Check an uploaded model, and write a page about it in place of its training report."""
    _read(path)
    report = path.with_name(f"{path.stem}-report.html")
    with _one_at_a_time:
        rosenblatt.inspect(path, lang=lang + ON_PAGE).save_report(report)
    command = command_line("inspect", path.name)
    return Trained(model=project.relative(path), report=project.relative(report), lang=lang, command=command)


@lru_cache(2)
def _read(path: Path) -> Model:
    model = predictor_from(path)
    if model.layout.schema is None:
        raise Refusal("model_is_not_of_table", file=path.name)
    # Such a model names its encoder's folder, and no client may make the page open a path.
    if any(isinstance(column, TextColumn) and column.encoder for column in model.schema.columns):
        raise Refusal("model_has_encoder", file=path.name)
    return model


def trained_of(project: Project) -> tuple[Trained, Model]:
    trained = project.record.trained
    if trained is None:
        raise Refusal("project_has_no_model")
    return trained, _read(project.folder / trained.model)
