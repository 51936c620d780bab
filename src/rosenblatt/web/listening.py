"""HTTP plumbing for ``serve`` and ``app``: listening on a port, and reading bodies of a limited size."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Self

import uvicorn
from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rosenblatt import limits
from rosenblatt.messages import Refusal

_BACKLOG = 2_048  # connections that may wait to be accepted
_SECONDS_TO_FINISH = 5  # that running requests get after Ctrl-C
_SECONDS_TO_LINGER = 30  # for which the rest of a refused body is read and dropped


class TooLarge(Refusal):
    """The refusal of a request that has more bytes or rows than the limit."""


def status_of(error: Exception) -> int:
    """Return the HTTP status for a refused request: 413 if it is too large, and otherwise 422."""
    return 413 if isinstance(error, TooLarge) else 422


def _host_in_url(host: str) -> str:
    """Return the host by which a browser on this computer reaches a server that listens on ``host``."""
    if host == "0.0.0.0":
        return "127.0.0.1"
    if host == "::":
        return "[::1]"
    is_ipv6 = ":" in host
    return f"[{host}]" if is_ipv6 else host


def _will_close(scope: Scope) -> bool:
    """Return whether a request's connection is closed after the response."""
    asks = any(name == b"connection" and b"close" in value.lower() for name, value in scope["headers"])
    return asks or scope["http_version"] == "1.0"


class _Lingering:
    """ASGI middleware that keeps a connection open after an early response, until the upload ends.

    Closing a socket with unread data resets the connection, and the client would never see the refusal.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not _will_close(scope):
            await self._app(scope, receive, send)
            return
        has_more = True

        async def receive_and_note() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def send_and_linger(message: Message) -> None:
            is_last = message["type"] == "http.response.body" and not message.get("more_body")
            if not (is_last and has_more):
                await send(message)
                return
            await send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS_TO_LINGER):
                    while has_more:
                        await receive_and_note()
            await send({"type": "http.response.body"})

        await self._app(scope, receive_and_note, send_and_linger)


class Listener:
    """A listening socket on which a web application can be run. As a context manager, it closes the socket.

    It binds the port when it is made. So a port in use is refused before any slow work, and ``address`` has
    the real port even if 0 was asked for.
    """

    def __init__(self, host: str, port: int) -> None:
        """Listen on ``host`` and ``port``, or raise a ``Refusal`` that says why that is not possible."""
        is_ipv6 = ":" in host
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=_BACKLOG)
        except OSError as error:
            kind = "port_taken" if error.errno == errno.EADDRINUSE else "cannot_listen"
            raise Refusal(kind, host=host, port=port, cause=error.strerror) from None
        # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound_port = self._socket.getsockname()[1]
        self.address = f"http://{_host_in_url(host)}:{bound_port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._socket.close()

    def run(self, application: ASGIApp) -> None:
        """Serve ``application`` on the socket until the process is told to stop."""
        config = uvicorn.Config(
            _Lingering(application),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        uvicorn.Server(config).run([self._socket])


async def body_pieces(request: Request, max_bytes: int, refusal_kind: str) -> AsyncIterator[bytes]:
    """Yield a request's body in pieces, and raise ``TooLarge`` once it is known to exceed ``max_bytes``.

    A body whose declared length is too large is not read at all. ``refusal_kind`` names the error's sentence.
    """
    size = 0
    try:
        if int(request.headers.get("content-length", 0)) > max_bytes:
            raise TooLarge(refusal_kind, megabytes=max_bytes // 2**20)
        async for piece in request.stream():
            size += len(piece)
            if size > max_bytes:
                raise TooLarge(refusal_kind, megabytes=max_bytes // 2**20)
            yield piece
    except ClientDisconnect:
        raise Refusal("request_cut_off") from None


async def json_body_of(request: Request) -> bytes:
    """Return a request's whole body, unparsed, and refuse one that exceeds the limit for JSON."""
    pieces = [piece async for piece in body_pieces(request, limits.REQUEST_BYTES, "large_request")]
    return b"".join(pieces)
