"""The service's routes: /predict, /health, and the two that describe them."""

import json
import os
from collections.abc import Iterable
from dataclasses import fields
from difflib import get_close_matches
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Refusal
from rosenblatt.web.listening import TooLarge, json_body_of
from rosenblatt.web.sent_rows import BadRow
from rosenblatt.web.serving import description
from rosenblatt.web.serving.answering import Answerer, Asked
from rosenblatt.web.serving.watched_model import WatchedModel
from rosenblatt.wording.words import Words

_NOTES_HEADER = "Rosenblatt-Notes"
_NOTES_BYTES = 3_000  # proxies refuse long headers
_ALIKE = 0.8  # of two names, by difflib's measure
_SHORT_BODY = 4_096  # bytes, up to which handing the work to a thread would cost more than the work


def _json(content: object, status: int = 200) -> Response:
    """Pure ASCII, so that even half of a character in a client's key can be sent back."""
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")


def _rows_in(body: bytes) -> list:
    try:
        rows = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Refusal("request_is_no_json", cause=str(error)) from None
    if not isinstance(rows, list):
        raise Refusal("request_is_no_list")
    if len(rows) > limits.REQUEST_ROWS:
        raise TooLarge("many_request_rows", count=len(rows), limit=limits.REQUEST_ROWS)
    return rows


def _check_spelling(query: Iterable[str]) -> None:
    """Refuse a misspelled option. Other unknown names are ignored, since a gateway may add its own."""
    known = [field.name for field in fields(Asked)]
    for name in query:
        if name not in known and (close := get_close_matches(name.lower(), known, 1, _ALIKE)):
            raise Refusal("misspelled_query", name=name, close=close[0])


def _answer(answerer: Answerer, body: bytes, asked: Asked, say: Words) -> Response:
    rows = _rows_in(body)
    notes = Notes()
    response = _json(answerer.answers(rows, asked, notes) if rows else [])
    if said := say.notes(sorted(notes, key=lambda note: not note.warning)):
        while len(json.dumps(said)) > _NOTES_BYTES:
            said.pop()
        response.headers[_NOTES_HEADER] = json.dumps(said)
    return response


def _location(refusal: Refusal) -> list[str | int]:
    """Return where a fault is, as FastAPI gives it: the row's position from 0, and then its key."""
    if isinstance(refusal, BadRow):
        row = refusal.row
        column = refusal.column
    else:
        places = [value for value in refusal.message.values.values() if isinstance(value, Place)]
        row = max((place.line or 0 for place in places), default=0)
        column = next((place.column for place in places if place.column), refusal.message.values.get("name"))
    if not row:
        return ["body"]
    return ["body", row - 1] if column is None else ["body", row - 1, column]


def _refused(error: ValueError, say: Words) -> Response:
    if isinstance(error, Refusal):
        kind = (error.cause if isinstance(error, BadRow) else error.message).kind
        detail = {"loc": _location(error), "msg": say.message(error.message), "type": kind}
    else:
        detail = {"loc": ["body"], "msg": str(error), "type": "value_error"}
    return _json({"detail": [detail]}, 413 if isinstance(error, TooLarge) else 422)


def service_for(watched: WatchedModel, words: Words) -> FastAPI:
    say = Words(words.lang, keywords=True)  # a query's names are Python's keywords
    name = os.path.basename(watched.path)
    # FastAPI's own pages load their scripts from the internet, and would not follow a replaced model.
    service = FastAPI(openapi_url=None)

    @service.post("/predict", summary=say("about_predict"), operation_id="predict")
    async def predict(
        request: Request,
        explain: Annotated[bool, Query(description=say("query_explain"))] = False,
        top: Annotated[int, Query(ge=1, description=say("query_top"))] = 1,
        cutoff: Annotated[float | None, Query(ge=0, le=1, description=say("query_cutoff"))] = None,
        allow_missing: Annotated[bool, Query(description=say("query_allow_missing"))] = False,
    ) -> Response:
        asked = Asked(explain, top, cutoff, allow_missing)
        try:
            _check_spelling(request.query_params)
            body = await json_body_of(request)
            answerer = (await watched.current()).answerer
            if len(body) <= _SHORT_BODY:
                return _answer(answerer, body, asked, say)
            return await run_in_threadpool(_answer, answerer, body, asked, say)
        except ValueError as error:
            return _refused(error, say)

    @service.get("/health", summary=say("about_health"), operation_id="health")
    async def health() -> Response:
        loaded = await watched.current()
        facts = {"model": name, "task": loaded.answerer.task, "loaded_at": loaded.loaded_at}
        return _json({"status": "ok", **facts, "problem": watched.problem})

    @service.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return JSONResponse(description.openapi(service, name, await watched.current(), say))

    @service.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> Response:
        specification = description.openapi(service, name, await watched.current(), say)
        return HTMLResponse(description.page(specification, str(request.base_url), say))

    @service.get("/", include_in_schema=False)
    async def start() -> Response:
        return RedirectResponse("docs")

    return service
