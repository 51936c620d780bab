"""The HTTP routes that the app's page calls. Most change a project on disk, and return its new state."""

from importlib.resources import files
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel, JsonValue
from starlette.concurrency import run_in_threadpool

from rosenblatt import limits
from rosenblatt.messages import Refusal
from rosenblatt.web.app import downloads, label_routes, ranking, training, trying
from rosenblatt.web.app.access import Access, Guard
from rosenblatt.web.app.context import Body, Context, RequestContext
from rosenblatt.web.app.examples import write_example
from rosenblatt.web.app.models import trained_of
from rosenblatt.web.app.new_file import NewFile
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.records import Choices, ListChoices, ProjectRecord
from rosenblatt.web.app.workspace import Project, Workspace
from rosenblatt.web.listening import status_of
from rosenblatt.web.sent_rows import BadRow
from rosenblatt.wording.words import LANGUAGES, Words, sentences

_STATIC = files("rosenblatt.web.app") / "static"
# Windows takes these from its registry, where .js is often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"

_PDF_MARK = b"%PDF-"

routes = APIRouter()
ROUTERS = (routes, label_routes.routes, downloads.routes)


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


def _refuse_documents(path: Path) -> None:
    """Refuse a PDF, which has enough text to pass for a table that some reading option might mend."""
    with path.open("rb") as file:
        if file.read(len(_PDF_MARK)) == _PDF_MARK:
            raise Refusal("binary_data", file=path.name)


def _set_training_file(project: Project, path: Path, say: Words) -> None:
    """Make ``path`` a new project's training file. Refuse it if no reading option can make it readable."""
    _refuse_documents(path)
    new_label = say("app_new_column_default")
    project.save(ProjectRecord(name=path.name, data=project.relative(path), new_label=new_label))
    try:
        TrainingPlan.of(project)
    except Refusal as refusal:
        # If the message names a flag, the user can mend the fault with the page's reading options.
        suggests_an_option = " --" in Words("en").message(refusal.message)
        if refusal.message.kind == "binary_data" or not suggests_an_option:
            raise


@routes.post("/projects/from-data")
async def create_from_data(context: Context) -> dict:
    """Create a project from an uploaded table, and return its ID."""
    with context.workspace.new_project() as project, project.new_folder() as folder:
        path = await context.receive_file(folder)
        await run_in_threadpool(_set_training_file, project, path, context.say)
    return {"id": project.id}


@routes.post("/projects/from-example/{name}")
def create_from_example(name: Literal["customers", "homes"], context: Context) -> dict:
    """Create a project from one of the made-up example tables, and return its ID."""
    with context.workspace.new_project() as project, project.new_folder() as folder:
        _set_training_file(project, write_example(name, folder, context.say), context.say)
    return {"id": project.id}


@routes.post("/projects/from-model")
async def create_from_model(context: Context) -> dict:
    """Create a project from an uploaded model file, with no training data, and return its ID."""
    with context.workspace.new_project() as project, project.new_folder() as folder:
        path = await context.receive_file(folder)
        trained = await run_in_threadpool(training.adopt_uploaded_model, project, path, context.lang)
        project.save(ProjectRecord(name=path.name, models=[trained], in_use=trained.number))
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


@routes.put("/projects/{id}/model/{number}")
def use_model(number: int, context: Context) -> dict:
    training.go_back_to(context.project, number)
    return context.project_json()


@routes.get("/projects/{id}/report")
def show_report(context: Context) -> Response:
    """Return the HTML report on a project's model, for a frame of the page in which no script may run."""
    trained, _ = trained_of(context.project)
    path = context.project.folder / trained.report
    return HTMLResponse(path.read_bytes(), headers={"Content-Security-Policy": _REPORT_POLICY})


@routes.get("/projects/{id}/form")
def show_form(context: Context) -> list[dict]:
    _, model = trained_of(context.project)
    return trying.form_for(model)


@routes.post("/projects/{id}/form")
def try_row(body: Body, context: Context) -> dict:
    _, model = trained_of(context.project)
    return trying.try_row(model, Row.model_validate_json(body).cells, context.say)


@routes.get("/projects/{id}/rows")
def find_rows(context: Context, query: str = "") -> list[dict]:
    """Return some rows for the form: of the training file, or of the new rows if there is none."""
    project = context.project
    trained, model = trained_of(project)
    if trained.choices:
        return trying.find_rows(model, TrainingPlan.of(project, trained.choices).sheet, query)
    record = project.record
    file = NewFile(project, record.order_for(record.list_choices or ListChoices()))
    return trying.find_rows(model, file.with_models_names, query)


@routes.put("/projects/{id}/new-rows")
async def upload_new_rows(context: Context) -> dict:
    """Store an uploaded file of rows to rank, with fresh options, and return the project's state."""
    project = context.project
    with project.new_folder() as folder:
        path = await context.receive_file(folder)
        _refuse_documents(path)
        shown = await run_in_threadpool(context.project_json)
        limit = shown.get("list_choices", {}).get("limit")
        project.update(new_rows=project.relative(path), list_choices=ListChoices(limit=limit))
    return await run_in_threadpool(context.project_json)


@routes.put("/projects/{id}/list-choices")
def set_list_choices(body: Body, context: Context) -> dict:
    context.project.update(list_choices=ListChoices.model_validate_json(body))
    return context.project_json()


@routes.post("/projects/{id}/lists")
def make_list(body: Body, context: Context) -> dict:
    ranking.make_list(context.project, ListChoices.model_validate_json(body), context.lang)
    return context.project_json()


@routes.get("/projects/{id}/lists/{list_id}/rows/{rank}")
def show_listed_row(rank: int, context: Context) -> dict:
    return ranking.cells_of_listed_row(context.project, context.ranked, rank)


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
    for router in ROUTERS:
        server.include_router(router)
    server.add_middleware(Guard, access=access)
    for error_class in (ValueError, OSError, MemoryError):
        server.add_exception_handler(error_class, _error_response)
    return server
