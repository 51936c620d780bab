"""The HTTP routes of ``rosenblatt serve``: /predict, /health, /openapi.json and /docs."""

import os
from collections.abc import Iterable
from dataclasses import fields
from difflib import get_close_matches
from typing import Annotated

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool

from rosenblatt import limits
from rosenblatt.messages import Refusal
from rosenblatt.web.listening import TooLarge, body_pieces
from rosenblatt.web.serving import description, proxies
from rosenblatt.web.serving.answering import Answerer, Asked
from rosenblatt.web.serving.replies import Reply, json_reply, refusal_reply, reply_to_rows, rows_in
from rosenblatt.web.serving.watched_model import WatchedModel
from rosenblatt.web.serving.workers import Workers
from rosenblatt.wording.words import Words

_MISSPELLING_SIMILARITY = 0.8  # by difflib's ratio, from which an unknown name is taken for a typing error
_TINY_BYTES = 4_096  # for one row up to this size, handing the work to a thread would cost more than the work
# Up to these sizes, a request's Python code takes a few milliseconds, and may share the interpreter.
_SMALL_BYTES = 32_768
_SMALL_ROWS = 64


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, reply.headers, media_type="application/json")


def _check_spelling(query: Iterable[str]) -> None:
    """Refuse a query that misspells an option. Other unknown names pass, since a gateway may add its own."""
    options = [field.name for field in fields(Asked)]
    for name in query:
        if name in options:
            continue
        similar = get_close_matches(name.lower(), options, n=1, cutoff=_MISSPELLING_SIMILARITY)
        if similar:
            raise Refusal("misspelled_query", name=name, close=similar[0])


async def _reply(
    answerer: Answerer, pieces: list[bytes], asked: Asked, say: Words, workers: Workers
) -> Reply:
    """Return the reply to a request whose body is in ``pieces``, without holding up other requests.

    One tiny row is answered on the event loop, a small request on a thread, and a large one in a worker
    process.
    """
    size = sum(map(len, pieces))
    if size > _SMALL_BYTES:
        return await workers.reply(answerer, pieces, asked)
    try:
        rows = rows_in(b"".join(pieces), _SMALL_ROWS)
    except TooLarge:
        return await workers.reply(answerer, pieces, asked)
    if size <= _TINY_BYTES and len(rows) <= 1 and answerer.is_quick:
        return reply_to_rows(answerer, rows, asked, say)
    return await run_in_threadpool(reply_to_rows, answerer, rows, asked, say)


def service_for(watched: WatchedModel, words: Words) -> FastAPI:
    """Return the web application that serves a watched model, with messages in the language of ``words``."""
    say = Words(words.lang, keywords=True)  # a query's names are Python's keywords
    name = os.path.basename(watched.path)
    # FastAPI's own pages load their scripts from the internet, and would not follow a replaced model.
    service = FastAPI(openapi_url=None, redirect_slashes=False)
    service.add_middleware(proxies.UnderPrefix)
    workers = Workers(say.lang)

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
            pieces = [piece async for piece in body_pieces(request, limits.REQUEST_BYTES, "large_request")]
            loaded = await watched.current()
            reply = await _reply(loaded.answerer, pieces, asked, say, workers)
        except ValueError as error:
            reply = refusal_reply(error, say)
        return _response(reply)

    @service.get("/health", summary=say("about_health"), operation_id="health")
    async def health() -> Response:
        loaded = await watched.current()
        facts = {"model": name, "task": loaded.answerer.task, "loaded_at": loaded.loaded_at}
        return _response(json_reply({"status": "ok", **facts, "problem": watched.problem}))

    @service.get("/openapi.json", include_in_schema=False)
    async def openapi(request: Request) -> Response:
        specification = description.openapi(service, name, await watched.current(), say)
        specification["servers"] = [{"url": proxies.prefix_of(request.headers) or "."}]
        return JSONResponse(specification)

    @service.get("/docs", include_in_schema=False)
    async def docs(request: Request) -> Response:
        specification = description.openapi(service, name, await watched.current(), say)
        return HTMLResponse(description.page(specification, proxies.public_address(request), say))

    @service.get("/", include_in_schema=False)
    async def redirect_to_docs(request: Request) -> Response:
        prefix = proxies.prefix_of(request.headers)
        return RedirectResponse(f"{prefix}/docs" if prefix else "docs")

    return service
