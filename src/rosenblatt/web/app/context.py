"""What every route of the app gets: the project that a request is about, and the user's language."""

from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from rosenblatt import limits
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.web.app import labelling, training
from rosenblatt.web.app.overview import Overview
from rosenblatt.web.app.records import RankedList
from rosenblatt.web.app.workspace import Project, Workspace, safe_name
from rosenblatt.web.listening import body_pieces, json_body_of
from rosenblatt.wording.words import LANGUAGES, ON_PAGE, Words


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

    @property
    def ranked(self) -> RankedList:
        """The project's ranked list of predictions whose ID is in the request's path."""
        for ranked in self.project.record.lists:
            if ranked.folder == self.request.path_params["list_id"]:
                return ranked
        raise Refusal("no_such_list")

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
