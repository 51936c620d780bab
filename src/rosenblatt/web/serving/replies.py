"""From the body of a /predict request to the reply, in the server or in one of its worker processes."""

import json
import re
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place, Refusal
from rosenblatt.web.listening import TooLarge, status_of
from rosenblatt.web.sent_rows import BadRow, refused_column
from rosenblatt.web.serving.answering import Answerer, Asked
from rosenblatt.wording.words import Words

_NOTES_HEADER = "Rosenblatt-Notes"
_MAX_NOTES_BYTES = 3_000  # proxies refuse long headers
_NOT_SPACE = re.compile(r"[^ \t\n\r]|\Z")
_DECODER = json.JSONDecoder()


class Reply(NamedTuple):
    """An HTTP response whose body is JSON."""

    body: bytes
    status: int
    headers: dict[str, str]


def json_reply(content: object, status: int = 200) -> Reply:
    """Return a reply in pure ASCII, which can echo even a lone surrogate in a client's key."""
    return Reply(json.dumps(content, allow_nan=False).encode(), status, {})


def _next_mark(text: str, position: int) -> tuple[str, int]:
    """Return the first character from ``position`` that is no space, or "" at the end, and where it is."""
    found = _NOT_SPACE.search(text, position)
    assert found
    return found[0], found.start()


def _items_in(text: str, most_rows: int) -> list | None:
    """Return the items of a JSON list, or None if the text is some other JSON value.

    The items are parsed one at a time, and ``TooLarge`` is raised as soon as there are over ``most_rows``.
    """
    mark, position = _next_mark(text, 0)
    if mark != "[":
        if mark != "{":  # an object could take as much memory as a list, and would be refused anyway
            _DECODER.decode(text)
        return None
    rows: list = []
    mark, position = _next_mark(text, position + 1)
    while mark != "]":
        if rows:
            if mark != ",":
                raise json.JSONDecodeError("Expecting ',' delimiter", text, position)
            _, position = _next_mark(text, position + 1)
        row, position = _DECODER.raw_decode(text, position)
        rows.append(row)
        if len(rows) > most_rows:
            raise TooLarge("many_request_rows", limit=most_rows)
        mark, position = _next_mark(text, position)
    mark, position = _next_mark(text, position + 1)
    if mark:
        raise json.JSONDecodeError("Extra data", text, position)
    return rows


def rows_in(body: bytes, most_rows: int) -> list:
    """Return the rows in a request's body. Refuse a body that is no JSON list, or has too many rows.

    The rows are parsed one by one, since millions of empty ones would take 25 times the body's size.
    """
    try:
        rows = _items_in(body.decode(json.detect_encoding(body), "surrogatepass"), most_rows)
    except TooLarge:
        raise
    except (ValueError, RecursionError) as error:
        raise Refusal("request_is_no_json", cause=str(error)) from None
    if rows is None:
        raise Refusal("request_is_no_list")
    return rows


def reply_to_rows(answerer: Answerer, rows: list, asked: Asked, say: Words) -> Reply:
    """Return the reply to a request's rows. As many notes as fit go in a header, warnings first."""
    notes = Notes()
    try:
        reply = json_reply(answerer.answers(rows, asked, notes) if rows else [])
    except ValueError as error:
        return refusal_reply(error, say)
    sentences = say.notes(sorted(notes, key=lambda note: not note.warning))
    if sentences:
        while len(json.dumps(sentences)) > _MAX_NOTES_BYTES:
            sentences.pop()
        reply.headers[_NOTES_HEADER] = json.dumps(sentences)
    return reply


def reply_to_body(answerer: Answerer, body: bytes, asked: Asked, say: Words) -> Reply:
    """Return the reply to a request whose body is not parsed yet."""
    try:
        rows = rows_in(body, limits.REQUEST_ROWS)
    except Refusal as refusal:
        return refusal_reply(refusal, say)
    return reply_to_rows(answerer, rows, asked, say)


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


def refusal_reply(error: ValueError, say: Words) -> Reply:
    """Return the reply to a refused request, in the form of FastAPI's own validation errors."""
    if isinstance(error, Refusal):
        cause = error.cause if isinstance(error, BadRow) else error.message
        detail = {"loc": _location(error), "msg": say.message(error.message), "type": cause.kind}
    else:
        detail = {"loc": ["body"], "msg": str(error), "type": "value_error"}
    return json_reply({"detail": [detail]}, status_of(error))
