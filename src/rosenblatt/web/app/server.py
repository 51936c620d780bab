"""The routes that the page calls. Each changes a project on disk, and answers with what is to be shown."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from pydantic import BaseModel, JsonValue
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

import rosenblatt
from rosenblatt import limits
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.web.app import labelling, ranking, training, trying
from rosenblatt.web.app.access import Access, Guard
from rosenblatt.web.app.examples import write_example
from rosenblatt.web.app.overview import EXPORTS, Overview
from rosenblatt.web.app.plan import Plan
from rosenblatt.web.app.records import Choices, GivenLabel, ListChoices, RankedList, Record
from rosenblatt.web.app.workspace import Project, Workspace, safe_name
from rosenblatt.web.listening import TooLarge, json_body_of, pieces_of
from rosenblatt.web.sent_rows import BadRow
from rosenblatt.wording.words import LANGUAGES, ON_PAGE, Words, sentences

_STATIC = files("rosenblatt.web.app") / "static"
# Windows takes these from its registry, where .js is often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"

routes = APIRouter()


class Visit:
    """What a request needs: the server's workspace and background work, and the reader's language."""

    def __init__(self, request: Request) -> None:
        state = request.app.state
        lang = request.query_params.get("lang", "")
        self.request = request
        self.lang = lang if lang in LANGUAGES else "en"
        self.workspace: Workspace = state.workspace
        self.trainer: training.Trainer = state.trainer
        self._labellers: dict[str, labelling.Labeller] = state.labellers
        self.say = Words(self.lang + ON_PAGE)
        self.overview = Overview(self.say, self.workspace.without_folders)

    @property
    def project(self) -> Project:
        return self.workspace.project(self.request.path_params["id"])

    @property
    def labeller(self) -> labelling.Labeller:
        return self._labellers.setdefault(self.project.id, labelling.Labeller(self.project))

    def shown(self) -> dict:
        return self.overview.project(self.project, self.trainer.runs.get(self.project.id))

    async def receive_file(self, folder: Path) -> Path:
        """Store the request's body under the name that the user's file had."""
        path = folder / safe_name(self.request.query_params.get("name", ""))
        with destinations.replacing(path) as file:
            async for piece in pieces_of(self.request, limits.UPLOAD_BYTES, "large_upload"):
                file.write(piece)
        return path


This = Annotated[Visit, Depends()]
Body = Annotated[bytes, Depends(json_body_of)]  # FastAPI's own reading of a body has no limit


class Row(BaseModel):
    cells: dict[str, JsonValue]


@routes.get("/static/{name}")
def static(name: str) -> Response:
    for file in _STATIC.iterdir():
        if file.name == name:
            return Response(file.read_bytes(), media_type=_MEDIA_TYPES[Path(name).suffix])
    return Response(status_code=404)


@routes.get("/")
def page() -> Response:
    return static("index.html")


@routes.get("/settings")
def settings(visit: This) -> dict:
    column = LANGUAGES.index(visit.lang)
    own = {name[4:]: texts[column] for name, texts in sentences("app").items() if name.startswith("app_")}
    too_large = visit.say("large_upload", megabytes=limits.UPLOAD_BYTES // 2**20)
    return {
        "sentences": {**own, "too_large": too_large},
        "upload_bytes": limits.UPLOAD_BYTES,
        "folder": str(visit.workspace.folder),
    }


@routes.get("/projects")
def projects(visit: This) -> list[dict]:
    return visit.workspace.summaries()


def _begin_with_data(project: Project, path: Path) -> None:
    """A file that cannot be read is refused, unless a reading option might mend it."""
    project.save(Record(name=path.name, data=project.relative(path)))
    try:
        Plan.of(project)
    except Refusal as refusal:
        names_an_option = " --" in Words("en").message(refusal.message)
        if refusal.message.kind == "binary_data" or not names_an_option:
            raise


@routes.post("/projects/from-data")
async def from_data(visit: This) -> dict:
    with visit.workspace.new_project() as project, project.new_folder() as folder:
        await run_in_threadpool(_begin_with_data, project, await visit.receive_file(folder))
    return {"id": project.id}


@routes.post("/projects/from-example/{name}")
def from_example(name: Literal["customers", "homes"], visit: This) -> dict:
    with visit.workspace.new_project() as project, project.new_folder() as folder:
        _begin_with_data(project, write_example(name, folder, visit.say))
    return {"id": project.id}


@routes.post("/projects/from-model")
async def from_model(visit: This) -> dict:
    with visit.workspace.new_project() as project, project.new_folder() as folder:
        path = await visit.receive_file(folder)
        trained = await run_in_threadpool(training.describe_saved, project, path, visit.lang)
        project.save(Record(name=path.name, trained=trained))
    return {"id": project.id}


@routes.get("/projects/{id}")
def show(visit: This) -> dict:
    return visit.shown()


@routes.delete("/projects/{id}")
def delete(visit: This) -> None:
    visit.trainer.cancel(visit.project)
    visit.workspace.delete(visit.project)


@routes.put("/projects/{id}/choices")
def choose(body: Body, visit: This) -> dict:
    choices = Choices.model_validate_json(body)
    choices.label = choices.label and " ".join(choices.label.split())  # as a header's cell is read
    visit.project.update(choices=choices)
    return visit.shown()


@routes.post("/projects/{id}/run")
def start_run(visit: This) -> dict:
    visit.trainer.start(visit.project, visit.lang)
    return visit.shown()


@routes.get("/projects/{id}/run")
def show_run(visit: This) -> dict | None:
    return visit.overview.run(visit.trainer.runs.get(visit.project.id))


@routes.delete("/projects/{id}/run")
def cancel_run(visit: This) -> dict:
    visit.trainer.cancel(visit.project)
    return visit.shown()


@routes.get("/projects/{id}/report")
def report(visit: This) -> Response:
    path = visit.project.folder / training.trained_of(visit.project)[0].report
    return HTMLResponse(path.read_bytes(), headers={"Content-Security-Policy": _REPORT_POLICY})


@routes.get("/projects/{id}/form")
def form(visit: This) -> list[dict]:
    return trying.form_for(training.trained_of(visit.project)[1])


@routes.post("/projects/{id}/form")
def try_row(body: Body, visit: This) -> dict:
    return trying.try_row(
        training.trained_of(visit.project)[1], Row.model_validate_json(body).cells, visit.say
    )


@routes.put("/projects/{id}/new-rows")
async def take_new_rows(visit: This) -> dict:
    project = visit.project
    with project.new_folder() as folder:
        project.update(new_rows=project.relative(await visit.receive_file(folder)), ranked=None)
    return await run_in_threadpool(visit.shown)


@routes.put("/projects/{id}/list")
def make_list(body: Body, visit: This) -> dict:
    ranking.make_list(visit.project, ListChoices.model_validate_json(body), visit.lang)
    return visit.shown()


@routes.get("/projects/{id}/labels")
def show_labelling(visit: This) -> dict:
    return visit.overview.labelling(visit.labeller)


@routes.post("/projects/{id}/labels")
def give_label(body: Body, visit: This) -> dict:
    labelling.give(Plan.of(visit.project), GivenLabel.model_validate_json(body))
    return visit.overview.labelling(visit.labeller)


@routes.delete("/projects/{id}/labels")
def undo_label(visit: This) -> dict:
    undone = labelling.undo(Plan.of(visit.project))
    return visit.overview.labelling(visit.labeller, again=undone)


def _attachment(path: Path, then: BackgroundTask | None = None) -> Response:
    return FileResponse(path, filename=path.name, media_type="application/octet-stream", background=then)


def _list_of(record: Record) -> tuple[ListChoices, RankedList]:
    if record.list_choices is None or record.ranked is None:
        raise Refusal("model_has_changed")
    return record.list_choices, record.ranked


@routes.get("/projects/{id}/files/{kind}")
def download(
    kind: Literal["model", "report", "list", "rows", "labelled", "scorecard", "sql", "onnx"], visit: This
) -> Response:
    project = visit.project
    if kind == "list":
        return _attachment(project.folder / _list_of(project.record)[1].workbook)
    if kind in ("model", "report"):
        trained = training.trained_of(project)[0]
        return _attachment(project.folder / (trained.model if kind == "model" else trained.report))
    with project.new_folder() as folder:
        if kind == "labelled":
            path = Plan.of(project).write_labelled(folder, for_excel=True)
        elif kind == "rows":
            choices, ranked = _list_of(project.record)
            path = ranking.write_own_rows(project, choices.rows, folder, ranked.lang, for_excel=True)
        else:
            model = project.folder / training.trained_of(project)[0].model
            rosenblatt.export(model, path := folder / (model.stem + EXPORTS[kind]), lang=visit.lang + ON_PAGE)
    return _attachment(path, BackgroundTask(shutil.rmtree, folder, ignore_errors=True))


def _refused(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    if isinstance(error, BadRow):  # the form shows it beside its field
        return JSONResponse({"problem": visit.say.message(error.cause), "column": error.column}, 422)
    return JSONResponse(
        {"problem": visit.overview.problem(error)}, 413 if isinstance(error, TooLarge) else 422
    )


def page_server(workspace: Workspace, access: Access) -> FastAPI:
    server = FastAPI(openapi_url=None)
    server.state.workspace = workspace
    server.state.trainer = training.Trainer()
    server.state.labellers = {}
    server.include_router(routes)
    server.add_middleware(Guard, access=access)
    for kind in (ValueError, OSError, MemoryError):
        server.add_exception_handler(kind, _refused)
    return server
