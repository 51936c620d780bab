"""The HTTP routes that the app's page calls. Most change a project on disk, and return its new state."""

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
from rosenblatt.web.app.overview import EXPORT_ENDINGS, Overview
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.records import Choices, GivenLabel, ListChoices, ProjectRecord, RankedList
from rosenblatt.web.app.workspace import Project, Workspace, safe_name
from rosenblatt.web.listening import body_pieces, json_body_of, status_of
from rosenblatt.web.sent_rows import BadRow
from rosenblatt.wording.words import LANGUAGES, ON_PAGE, Words, sentences

_STATIC = files("rosenblatt.web.app") / "static"
# Windows takes these from its registry, where .js is often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"

routes = APIRouter()


class RequestContext:
    """What a route needs for one request: the workspace, the background workers, and the user's language."""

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
        """The project whose ID is in the request's path."""
        return self.workspace.project(self.request.path_params["id"])

    @property
    def labeller(self) -> labelling.Labeller:
        """The ``Labeller`` of the request's project, which is made on first use and then shared."""
        return self._labellers.setdefault(self.project.id, labelling.Labeller(self.project))

    @property
    def latest_run(self) -> training.TrainingRun | None:
        """The latest training run of the request's project since the server started, if there is one."""
        return self.trainer.runs.get(self.project.id)

    def project_json(self) -> dict:
        """Return the present state of the request's project, as the page's scripts expect it."""
        return self.overview.project(self.project, self.latest_run)

    async def receive_file(self, folder: Path) -> Path:
        """Save the request's body in ``folder``, under the file name in its query. Return the file's path."""
        path = folder / safe_name(self.request.query_params.get("name", ""))
        with destinations.replacing(path) as file:
            async for piece in body_pieces(self.request, limits.UPLOAD_BYTES, "large_upload"):
                file.write(piece)
        return path


Context = Annotated[RequestContext, Depends()]
Body = Annotated[bytes, Depends(json_body_of)]  # FastAPI's own reading of a body has no limit


class Row(BaseModel):
    """The body of a request from the step "Try a row": the form's values by column name."""

    cells: dict[str, JsonValue]


@routes.get("/static/{name}")
def static_file(name: str) -> Response:
    """Return one of the page's own files. ``name`` is compared with each file's, and never used as a path."""
    for file in _STATIC.iterdir():
        if file.name == name:
            return Response(file.read_bytes(), media_type=_MEDIA_TYPES[Path(name).suffix])
    return Response(status_code=404)


@routes.get("/")
def index_page() -> Response:
    return static_file("index.html")


@routes.get("/settings")
def settings(context: Context) -> dict:
    """Return what the page needs at its start: its translated sentences, the upload limit and the folder."""
    language_index = LANGUAGES.index(context.lang)
    translated = {}
    for key, translations in sentences("app").items():
        if key.startswith("app_"):
            translated[key.removeprefix("app_")] = translations[language_index]
    translated["too_large"] = context.say("large_upload", megabytes=limits.UPLOAD_BYTES // 2**20)
    return {
        "sentences": translated,
        "upload_bytes": limits.UPLOAD_BYTES,
        "folder": str(context.workspace.folder),
    }


@routes.get("/projects")
def list_projects(context: Context) -> list[dict]:
    return context.workspace.summaries()


def _set_training_file(project: Project, path: Path) -> None:
    """Make ``path`` a new project's training file. Refuse it if no reading option can make it readable."""
    project.save(ProjectRecord(name=path.name, data=project.relative(path)))
    try:
        TrainingPlan.of(project)
    except Refusal as refusal:
        suggests_an_option = " --" in Words("en").message(refusal.message)
        if refusal.message.kind == "binary_data" or not suggests_an_option:
            raise


@routes.post("/projects/from-data")
async def create_from_data(context: Context) -> dict:
    """Create a project from an uploaded table, and return its ID."""
    with context.workspace.new_project() as project, project.new_folder() as folder:
        path = await context.receive_file(folder)
        await run_in_threadpool(_set_training_file, project, path)
    return {"id": project.id}


@routes.post("/projects/from-example/{name}")
def create_from_example(name: Literal["customers", "homes"], context: Context) -> dict:
    """Create a project from one of the made-up example tables, and return its ID."""
    with context.workspace.new_project() as project, project.new_folder() as folder:
        _set_training_file(project, write_example(name, folder, context.say))
    return {"id": project.id}


@routes.post("/projects/from-model")
async def create_from_model(context: Context) -> dict:
    """Create a project from an uploaded model file, with no training data, and return its ID."""
    with context.workspace.new_project() as project, project.new_folder() as folder:
        path = await context.receive_file(folder)
        trained = await run_in_threadpool(training.adopt_uploaded_model, project, path, context.lang)
        project.save(ProjectRecord(name=path.name, trained=trained))
    return {"id": project.id}


@routes.get("/projects/{id}")
def show_project(context: Context) -> dict:
    return context.project_json()


@routes.delete("/projects/{id}")
def delete_project(context: Context) -> None:
    context.trainer.cancel(context.project)
    context.workspace.delete(context.project)


@routes.put("/projects/{id}/choices")
def set_choices(body: Body, context: Context) -> dict:
    """Store the user's choices for training, and return the project's new state."""
    choices = Choices.model_validate_json(body)
    if choices.label:
        choices.label = " ".join(choices.label.split())  # as a header's cell is read
    context.project.update(choices=choices)
    return context.project_json()


@routes.post("/projects/{id}/run")
def start_run(context: Context) -> dict:
    context.trainer.start(context.project, context.lang)
    return context.project_json()


@routes.get("/projects/{id}/run")
def show_run(context: Context) -> dict | None:
    return context.overview.run(context.latest_run)


@routes.delete("/projects/{id}/run")
def cancel_run(context: Context) -> dict:
    context.trainer.cancel(context.project)
    return context.project_json()


@routes.get("/projects/{id}/report")
def show_report(context: Context) -> Response:
    """Return the HTML report on a project's model, for a frame of the page in which no script may run."""
    trained, _ = training.trained_of(context.project)
    path = context.project.folder / trained.report
    return HTMLResponse(path.read_bytes(), headers={"Content-Security-Policy": _REPORT_POLICY})


@routes.get("/projects/{id}/form")
def show_form(context: Context) -> list[dict]:
    _, model = training.trained_of(context.project)
    return trying.form_for(model)


@routes.post("/projects/{id}/form")
def try_row(body: Body, context: Context) -> dict:
    _, model = training.trained_of(context.project)
    return trying.try_row(model, Row.model_validate_json(body).cells, context.say)


@routes.put("/projects/{id}/new-rows")
async def upload_new_rows(context: Context) -> dict:
    """Store an uploaded file of rows to rank, discard the old ranked list, and return the project's state."""
    project = context.project
    with project.new_folder() as folder:
        path = await context.receive_file(folder)
        project.update(new_rows=project.relative(path), ranked=None)
    return await run_in_threadpool(context.project_json)


@routes.put("/projects/{id}/list")
def make_list(body: Body, context: Context) -> dict:
    ranking.make_list(context.project, ListChoices.model_validate_json(body), context.lang)
    return context.project_json()


@routes.get("/projects/{id}/labels")
def show_labelling(context: Context) -> dict:
    return context.overview.labelling(context.labeller)


@routes.post("/projects/{id}/labels")
def give_label(body: Body, context: Context) -> dict:
    labelling.give(TrainingPlan.of(context.project), GivenLabel.model_validate_json(body))
    return context.overview.labelling(context.labeller)


@routes.delete("/projects/{id}/labels")
def undo_label(context: Context) -> dict:
    undone = labelling.undo(TrainingPlan.of(context.project))
    return context.overview.labelling(context.labeller, undone)


def _attachment(path: Path, afterwards: BackgroundTask | None = None) -> Response:
    """Return a response that has the browser download a file. ``afterwards`` runs once it has been sent."""
    return FileResponse(
        path, filename=path.name, media_type="application/octet-stream", background=afterwards
    )


def _ranked_list_of(project: Project) -> tuple[ListChoices, RankedList]:
    """Return a project's ranked list with the choices behind it. Refuse if a new model has discarded it."""
    record = project.record
    if record.list_choices is None or record.ranked is None:
        raise Refusal("model_has_changed")
    return record.list_choices, record.ranked


def _stored_file(project: Project, kind: str) -> Path:
    """Return the path of a project's "list", "model" or "report", which are kept on disk."""
    if kind == "list":
        _, ranked = _ranked_list_of(project)
        return project.folder / ranked.workbook
    trained, _ = training.trained_of(project)
    if kind == "model":
        return project.folder / trained.model
    return project.folder / trained.report


def _write_download(project: Project, kind: str, folder: Path, lang: str) -> Path:
    """Write a project's "labelled" table, the "rows" of its list, or an export into ``folder``. Return it."""
    if kind == "labelled":
        return TrainingPlan.of(project).write_labelled(folder, for_excel=True)
    if kind == "rows":
        choices, ranked = _ranked_list_of(project)
        return ranking.write_subset(project, choices.rows, folder, ranked.lang, for_excel=True)
    model_path = _stored_file(project, "model")
    path = folder / (model_path.stem + EXPORT_ENDINGS[kind])
    rosenblatt.export(model_path, path, lang=lang + ON_PAGE)
    return path


@routes.get("/projects/{id}/files/{kind}")
def download(
    kind: Literal["model", "report", "list", "rows", "labelled", "scorecard", "sql", "onnx"], context: Context
) -> Response:
    """Return one of a project's files as a download. One that is written on demand is deleted afterwards."""
    project = context.project
    if kind in ("list", "model", "report"):
        return _attachment(_stored_file(project, kind))
    with project.new_folder() as folder:
        path = _write_download(project, kind, folder, context.lang)
    return _attachment(path, BackgroundTask(shutil.rmtree, folder, ignore_errors=True))


def _error_response(request: Request, error: Exception) -> Response:
    """Return the JSON response that tells the page why a request failed, in the user's language."""
    context = RequestContext(request)
    if isinstance(error, BadRow):  # the form shows it beside its field
        content = {"problem": context.say.message(error.cause), "column": error.column}
    else:
        content = {"problem": context.overview.problem(error)}
    return JSONResponse(content, status_of(error))


def page_server(workspace: Workspace, access: Access) -> FastAPI:
    """Return the web application behind the page, which keeps its projects in ``workspace``."""
    server = FastAPI(openapi_url=None)
    server.state.workspace = workspace
    server.state.trainer = training.Trainer()
    server.state.labellers = {}  # by project ID
    server.include_router(routes)
    server.add_middleware(Guard, access=access)
    for error_class in (ValueError, OSError, MemoryError):
        server.add_exception_handler(error_class, _error_response)
    return server
