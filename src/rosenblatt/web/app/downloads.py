"""The routes that hand out a project's files. Those that are not kept on disk are written on demand."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

import rosenblatt
from rosenblatt.web.app import guesses, ranking
from rosenblatt.web.app.context import Context
from rosenblatt.web.app.models import trained_of
from rosenblatt.web.app.overview import EXPORT_ENDINGS
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import ON_PAGE

routes = APIRouter()


def _attachment(path: Path, afterwards: BackgroundTask | None = None) -> Response:
    """Return a response that has the browser download a file. ``afterwards`` runs once it has been sent."""
    return FileResponse(
        path, filename=path.name, media_type="application/octet-stream", background=afterwards
    )


def _written_now(project: Project, write: Callable[[Path], Path]) -> Response:
    """Return as a download the file that ``write`` puts in a folder, which is deleted afterwards."""
    with project.new_folder() as folder:
        path = write(folder)
    return _attachment(path, BackgroundTask(shutil.rmtree, folder, ignore_errors=True))


@routes.get("/projects/{id}/files/{kind}")
def download(
    kind: Literal["model", "report", "labelled", "filled", "scorecard", "sql", "onnx"], context: Context
) -> Response:
    """Return one of a project's files as a download.

    "labelled" is the training table with the labels that the user gave on the page, and "filled" also has a
    model's guesses for the other rows. Any other ``kind`` is the model in use, its report or an export of it.
    """
    project = context.project
    if kind == "labelled":
        return _written_now(
            project, lambda folder: TrainingPlan.of(project).write_labelled(folder, for_excel=True)
        )
    if kind == "filled":
        return _written_now(
            project, lambda folder: guesses.write_filled(TrainingPlan.of(project), folder, context.say)
        )
    trained, _ = trained_of(project)
    model_path = project.folder / trained.model
    if kind == "model":
        return _attachment(model_path)
    if kind == "report":
        return _attachment(project.folder / trained.report)

    def export(folder: Path) -> Path:
        path = folder / (model_path.stem + EXPORT_ENDINGS[kind])
        rosenblatt.export(model_path, path, lang=context.lang + ON_PAGE)
        return path

    return _written_now(project, export)


@routes.get("/projects/{id}/lists/{list_id}/workbook")
def download_list(context: Context) -> Response:
    return _attachment(context.project.folder / context.ranked.workbook)


@routes.get("/projects/{id}/lists/{list_id}/source")
def download_rows_of_list(context: Context) -> Response:
    """Return the input rows of a ranked list, for the user to run its ``predict`` command on."""
    project = context.project
    ranked = context.ranked
    return _written_now(
        project,
        lambda folder: ranking.rows_to_rank(project, ranked.order, folder, ranked.lang, for_excel=True).path,
    )
