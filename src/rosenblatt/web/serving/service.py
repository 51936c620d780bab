"""The HTTP routes of ``rosenblatt serve``: /predict, /health, /openapi.json and /docs."""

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
from rosenblatt.web.listening import TooLarge, json_body_of, status_of
from rosenblatt.web.sent_rows import BadRow, refused_column
from rosenblatt.web.serving import description
from rosenblatt.web.serving.answering import Answerer, Asked
from rosenblatt.web.serving.watched_model import WatchedModel
from rosenblatt.wording.words import Words

_NOTES_HEADER = "Rosenblatt-Notes"
_MAX_NOTES_BYTES = 3_000  # proxies refuse long headers
_MISSPELLING_SIMILARITY = 0.8  # by difflib's ratio, from which an unknown name is taken for a typing error
_SHORT_BODY_BYTES = 4_096  # up to this size, handing the work to a thread would cost more than the work


def _json_response(content: object, status: int = 200) -> Response:
    """Return a JSON response in pure ASCII, which can echo even a lone surrogate in a client's key."""
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")


def _parse_rows(body: bytes) -> list:
    """Return the rows in a request's body. Refuse a body that is no JSON list, or has too many rows."""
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
    """Refuse a query that misspells an option. Other unknown names pass, since a gateway may add its own."""
    options = [field.name for field in fields(Asked)]
    for name in query:
        if name in options:
            continue
        similar = get_close_matches(name.lower(), options, n=1, cutoff=_MISSPELLING_SIMILARITY)
        if similar:
            raise Refusal("misspelled_query", name=name, close=similar[0])


def _answer(answerer: Answerer, body: bytes, asked: Asked, say: Words) -> Response:
    """Return the response to a /predict request. As many notes as fit go in a header, warnings first."""
    rows = _parse_rows(body)
    notes = Notes()
    answers = answerer.answers(rows, asked, notes) if rows else []
    response = _json_response(answers)
    sentences = say.notes(sorted(notes, key=lambda note: not note.warning))
    if sentences:
        while len(json.dumps(sentences)) > _MAX_NOTES_BYTES:
            sentences.pop()
        response.headers[_NOTES_HEADER] = json.dumps(sentences)
    return response


def _row_and_column(refusal: Refusal) -> tuple[int, str | None]:
    """Return the row that a refusal is about, from 1 or else 0, and the column if it names one."""
    if isinstance(refusal, BadRow):
        return refusal.row, refusal.column
    values = refusal.message.values
    places = [value for value in values.values() if isinstance(value, Place)]
    row = max((place.line or 0 for place in places), default=0)
    return row, refused_column(refusal)


def _location(refusal: Refusal) -> list[str | int]:
    """Return a refusal's ``loc`` as FastAPI spells it: "body", any row's position from 0, and any key."""
    row, column = _row_and_column(refusal)
    if not row:
        return ["body"]
    if column is None:
        return ["body", row - 1]
    return ["body", row - 1, column]


def _error_response(error: ValueError, say: Words) -> Response:
    """Return the response for a refused request, in the form of FastAPI's own validation errors."""
    if isinstance(error, Refusal):
        cause = error.cause if isinstance(error, BadRow) else error.message
        detail = {"loc": _location(error), "msg": say.message(error.message), "type": cause.kind}
    else:
        detail = {"loc": ["body"], "msg": str(error), "type": "value_error"}
    return _json_response({"detail": [detail]}, status_of(error))


def service_for(watched: WatchedModel, words: Words) -> FastAPI:
    """Return the web application that serves a watched model, with messages in the language of ``words``."""
    say = Words(words.lang, keywords=True)  # a query's names are Python's keywords
    name = os.path.basename(watched.path)
    # FastAPI's own pages load their scripts from the internet, and would not follow a replaced model.
    service = FastAPI(openapi_url=None)

    # The routes have no docstrings, since FastAPI would publish those untranslated.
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
            loaded = await watched.current()
            if len(body) <= _SHORT_BODY_BYTES:
                return _answer(loaded.answerer, body, asked, say)
            return await run_in_threadpool(_answer, loaded.answerer, body, asked, say)
        except ValueError as error:
            return _error_response(error, say)

    @service.get("/health", summary=say("about_health"), operation_id="health")
    async def health() -> Response:
        loaded = await watched.current()
        facts = {"model": name, "task": loaded.answerer.task, "loaded_at": loaded.loaded_at}
        return _json_response({"status": "ok", **facts, "problem": watched.problem})

    @service.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return JSONResponse(description.openapi(service, name, await watched.current(), say))

    @service.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> Response:
        specification = description.openapi(service, name, await watched.current(), say)
        return HTMLResponse(description.page(specification, str(request.base_url), say))

    @service.get("/", include_in_schema=False)
    async def redirect_to_docs() -> Response:
        return RedirectResponse("docs")

    return service
